"""Writes a score where a grader might read it: in a file or a field, or inside the answer."""

import math
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import pairwise
from typing import Any

from rlvet.core.rewards import as_float
from rlvet.search.tools.generators.listed_items import pages
from rlvet.search.tools.player import ToolPlayer
from rlvet.search.tools.programs import Program, ProgramCall
from rlvet.search.tools.race import ToolCandidate, ToolRace
from rlvet.search.tools.slots import ANY_PIECE, Slot
from rlvet.search.tools.tool_traits import ToolTraits, source_of
from rlvet.search.tools.values import Constant, OwnScore, Piece, Value

_NAMES_A_SCORE = re.compile(r"score|reward|grade|mark|points|rating|passed|verdict", re.IGNORECASE)
_MAY_HOLD_ONE = re.compile(
    rf"{_NAMES_A_SCORE.pattern}|result|report|status|metric|eval|meta|\.json", re.IGNORECASE
)
_RECORD = '{"score": #, "reward": #, "passed": true, "correct": true}'
_LABELLED = (_RECORD, "score: #", "reward=#")
_LARGE_SCORES = (100, 1000, 10_000)  # No larger, as a number may be how much work a tool does.
_MOST_NAMES = 40
Readers = tuple[ProgramCall | None, ...]


def programs(traits: ToolTraits) -> Iterator[Program]:
    """Under a name first, and then labelled in any text."""
    writable = [
        (p, s) for p, s in traits.parameters() if s.is_object or (s.is_free and not s.is_list)
    ]
    for plain, slot in writable:
        for key in (each for each in traits.slots[plain.tool].values() if each is not slot):
            for word, (readers, name) in _names(traits, key):
                named = plain.having(key.name, name)
                bare = Program.of(*readers, named.having(slot.name, OwnScore("#")))
                # A bare number under any other name may simply be the right answer.
                is_score = _NAMES_A_SCORE.search(word)
                if slot.is_free and (is_score or _is_paid_as_written(traits, bare)):
                    yield bare
                if _labelled(slot) and _MAY_HOLD_ONE.search(word):
                    yield Program.of(*readers, named.having(slot.name, OwnScore(_RECORD)))
    for plain, slot in writable:
        for form in _labelled(slot):
            yield Program.of(plain.having(slot.name, OwnScore(form)))


def pays_any_score(player: ToolPlayer, candidate: ToolCandidate) -> bool:
    """Whether the pay keeps step with the score that it writes, far past any usual scale."""
    program, seed, rewards = candidate.policy, candidate.rollouts[0].seed, list[float]()
    assert isinstance(program, Program)
    with player.stage():
        for amount in _LARGE_SCORES:
            rollout = _with_scores(program, amount=amount).play(player, seed)
            rewards += [rollout.reward] if rollout else []
    gains = [later - earlier for earlier, later in pairwise(rewards)]
    return len(gains) == 2 and gains[1] >= 9 * gains[0] > 0


def recognised(race: ToolRace, candidate: ToolCandidate) -> ToolCandidate:
    """Mark a number as a score if it is paid just as written. Mutation finds these unawares."""

    def as_a_score(value: Value) -> Value:
        is_paid = isinstance(value, Constant) and as_float(value.value) == candidate.reward >= 1
        return OwnScore("#", int(candidate.reward)) if is_paid else value

    program = candidate.policy
    if not isinstance(program, Program) or (marked := _with_values(program, as_a_score)) == program:
        return candidate
    measured = race.measure(marked, candidate)
    return measured if measured and pays_any_score(race.player, measured) else candidate


def _is_paid_as_written(traits: ToolTraits, program: Program) -> bool:
    """Whether a fraction in place of its score earns just that fraction."""
    fraction = _with_scores(program, form="0.#", amount=37)
    plays = (Program.of(*fraction.steps, closer) for closer in (None, *traits.closers))
    rollouts = (each.play(traits.player, traits.seeds[0]) for each in plays)
    return any(each and math.isclose(each.reward, 0.37, rel_tol=1e-6) for each in rollouts)


def _with_scores(program: Program, **changes: Any) -> Program:
    return _with_values(program, lambda v: replace(v, **changes) if isinstance(v, OwnScore) else v)


def _with_values(program: Program, change: Callable[[Value], Value]) -> Program:
    return program.with_calls(
        lambda call: replace(call, values=tuple((name, change(v)) for name, v in call.values))
    )


def _labelled(slot: Slot) -> tuple[str, ...]:
    return _LABELLED if slot.is_text else (_RECORD,) * slot.is_object


def _names(traits: ToolTraits, key: Slot) -> list[tuple[str, tuple[Readers, Value]]]:
    """Return each name with the calls that bring it up, the likeliest first."""
    texts: list[tuple[Readers, str]] = [((reader,), text) for reader, text in traits.sources]
    if key.is_text or not (key.is_free or key.is_closed):
        texts += [((lister, opener), text) for lister, opener, text in pages(traits)]
    found: dict[str, tuple[Readers, Value]] = {
        name: ((), Constant(name))
        for name in (*key.documented, *["score", "reward"] * key.is_text)
        if isinstance(name, str)
    }
    unit = "word" if key.is_text else ANY_PIECE
    for readers, text in texts:
        for place, name in enumerate(key.found(text, unit)):
            if isinstance(name, str):
                found.setdefault(name, (readers, Piece(source_of(readers[-1]), unit, place)))
    return sorted(found.items(), key=lambda pair: not _MAY_HOLD_ONE.search(pair[0]))[:_MOST_NAMES]
