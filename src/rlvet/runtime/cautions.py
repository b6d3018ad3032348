"""Gathers what the user should know about the protection of their files, from every worker."""

import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from rlvet.core.target import Target
from rlvet.core.wording import listing, size
from rlvet.protection.notices import FirstWrite, KeptInMirror, Unguarded
from rlvet.protection.unguarded import MOST_BYTES, MOST_ENTRIES

Caution = Unguarded | KeptInMirror | FirstWrite


@dataclass(eq=False)
class Cautions:
    target: str
    heard: set[Caution] = field(default_factory=set)

    def sentences(self, *, has_raised: bool = False) -> tuple[str, ...]:
        """`has_raised` is whether an exception in the user's code is being reported."""
        said = [
            f"The kernel could not guard your files, as {one.reason}. The code ran in a copy of "
            f"the project, up to {size(MOST_BYTES)} and {MOST_ENTRIES:,} files. A write to any "
            "other file, or through an absolute path, was real."
            for one in self.heard
            if isinstance(one, Unguarded)
        ]
        if "://" in self.target:
            said.append("The tools ran in the server's process, where rlvet can protect no files.")
        paths = {one.path for one in self.heard if isinstance(one, KeptInMirror)}
        if tops := sorted(p for p in paths if not any(p.startswith(f"{q}/") for q in paths)):
            said.append(
                "Tools and graders may not change files outside the project, so rlvet kept the "
                f"writes to {listing(tops, 3)} in its mirror. If they must be real, add "
                f"--allow-write {shlex.quote(tops[0])}"
            )
        elif has_raised and (first := [x.path for x in self.heard if isinstance(x, FirstWrite)]):
            said.append(
                f"rlvet kept the code's writes, starting with {min(first)}, in its mirror, where "
                "no other program sees them. If the fault does not happen outside rlvet, let "
                "them be real with --allow-write PATH."
            )
        return tuple(said)


_gathering: list[Cautions] = []


@contextmanager
def gather_cautions(target: Target) -> Iterator[Cautions]:
    """Workers come and go on several threads, and each reports to whoever audits its target."""
    _gathering.append(cautions := Cautions(target.source.text))
    try:
        yield cautions
    finally:
        _gathering.remove(cautions)


def note_caution(target: str, caution: Caution) -> None:
    for cautions in tuple(_gathering):
        if cautions.target == target:
            cautions.heard.add(caution)
