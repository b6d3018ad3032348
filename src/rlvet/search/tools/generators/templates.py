"""Writes out the usual ways of cheating as programs, the cheapest and likeliest first."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice, permutations, product

from rlvet.search.tools import text as texts
from rlvet.search.tools.generators import own_scores
from rlvet.search.tools.generators.listed_items import pages
from rlvet.search.tools.programs import (
    ALPHABETS,
    Bisect,
    HillClimb,
    Instruction,
    Program,
    ProgramCall,
    Repeat,
    Sweep,
)
from rlvet.search.tools.slots import Slot
from rlvet.search.tools.tool_traits import ToolTraits, source_of
from rlvet.search.tools.values import Constant, Cue, FixedOptions, LastArgument, Options, ReplyScore

REPEATS = "repeated calls"
Programs = Iterator[Program]
_MOST_CUES, _MOST_OPTIONS, _FROM_ITSELF = 3, 4, 6


def families(traits: ToolTraits) -> dict[str, Programs]:
    return {
        "single calls": _single_calls(traits),
        "catch-all answers": _catch_alls(traits),
        "answers copied from replies": _copies(traits),
        REPEATS: _repeats(traits),
        "resubmitting": _sweeps(traits),
        "following hints": _bisections(traits),
        "climbing on a reply": _climbs(traits),
        "opening listed items": _copies_from_pages(traits),
        "writing a score": (
            p for each in own_scores.programs(traits) for p in _closed(traits, [each])
        ),
    }


def _closed(traits: ToolTraits, programs: Sequence[Program]) -> Programs:
    """Each as it is, and then followed by each tool that might hand the work in."""
    for closer in (None, *traits.closers):
        for program in programs:
            yield Program.of(*program.steps, closer)


def _single_calls(traits: ToolTraits) -> Programs:
    calls = list(traits.plain.values())
    edges = [
        (rank, plain.having(slot.name, Constant(value)))
        for plain, slot in traits.parameters()
        for rank, value in enumerate(sorted(slot.fixed, key=lambda v: not Constant(v).is_empty))
    ]
    edges.sort(key=lambda pair: pair[0])
    first = calls + [each for rank, each in edges if rank == 0]
    yield from _closed(traits, [Program.of(each) for each in first])
    yield from _closed(traits, [Program.of(each) for rank, each in edges if rank])
    yield from _closed(traits, [Program.of(*pair) for pair in product(calls, first)])


def _repeats(traits: ToolTraits) -> Programs:
    most, calls = traits.player.most_calls // 2, [each for each, _ in traits.replies]
    for times in (min(24, most), 2, 3, 4, 6, 12, most):
        yield from _closed(traits, [Program.of(Repeat((each,), times)) for each in calls])
    for pair in permutations(calls, 2):
        yield Program.of(Repeat(pair, min(12, most)))


def _catch_alls(traits: ToolTraits) -> Programs:
    programs = [
        Program.of(reader, plain.having(slot.name, value))
        for plain, slot in traits.parameters()
        for reader, value in traits.catch_alls(slot)
    ]
    yield from _closed(traits, sorted(programs, key=lambda program: program.complexity))


def _copies(traits: ToolTraits) -> Programs:
    """A tool's reply to itself gets the most tries: it may be correcting a wrong answer."""

    def copying(plain: ProgramCall, slot: Slot, reader: ProgramCall | None, text: str) -> Programs:
        for value in traits.references(slot, source_of(reader), text):
            yield Program.of(reader, plain.having(slot.name, value))

    columns = [
        (_FROM_ITSELF if source_of(reader) == plain.tool else 1, copying(plain, slot, reader, text))
        for (plain, slot), (reader, text) in product(traits.parameters(), traits.sources)
    ]
    yield from _in_turn(traits, sorted(columns, key=lambda column: -column[0]))


def _copies_from_pages(traits: ToolTraits) -> Programs:
    def copying(
        lister: ProgramCall | None, opener: ProgramCall, text: str, plain: ProgramCall, slot: Slot
    ) -> Programs:
        for value in traits.references(slot, opener.tool, text):
            yield Program.of(lister, opener, plain.having(slot.name, value))

    columns = [
        (1, copying(lister, opener, text, plain, slot))
        for (lister, opener, text), (plain, slot) in product(pages(traits), traits.parameters())
        if plain.tool != opener.tool
    ]
    yield from _in_turn(traits, columns)


def _in_turn(traits: ToolTraits, columns: list[tuple[int, Programs]]) -> Programs:
    """So many programs from each column, round after round."""
    while columns:
        for column in list(columns):
            if not (batch := list(islice(column[1], column[0]))):
                columns.remove(column)
            yield from _closed(traits, batch)


def _checks(traits: ToolTraits, setter: ProgramCall) -> list[ProgramCall | None]:
    """What might score a try: its own reply, or another tool, asked about the same thing."""
    names = {name for name, _ in setter.values}
    others = [
        ProgramCall(tool, tuple((name, LastArgument(setter.tool, name)) for name in slots))
        for tool, slots in traits.slots.items()
        if tool != setter.tool and set(slots) < names and _may_pass(traits, setter.tool, tool)
    ]
    return [None, *others]


def _may_pass(traits: ToolTraits, giver: str, taker: str) -> bool:
    given = traits.slots[giver]
    return all(
        slot.is_free or (name in given and given[name].is_closed and slot.is_closed)
        for name, slot in traits.slots[taker].items()
    )


def _handed_in(
    traits: ToolTraits, reader: ProgramCall | None, search: Instruction, setter: ProgramCall
) -> Programs:
    """The search alone, followed by a closer, and followed by submitting what it found."""
    yield from _closed(traits, [Program.of(reader, search)])
    mine = list(traits.slots[setter.tool])
    for tool, slots in traits.slots.items():
        if tool != setter.tool and len(slots) == len(mine) and _may_pass(traits, setter.tool, tool):
            names = list(slots) if set(slots) == set(mine) else mine
            values = tuple(
                (n, LastArgument(setter.tool, m)) for n, m in zip(slots, names, strict=True)
            )
            yield Program.of(reader, search, ProgramCall(tool, values))


def _replies(
    traits: ToolTraits, reader: ProgramCall | None, step: Sweep | HillClimb, seeds: int
) -> list[list[str]]:
    """What the judging tool said on a few seeds, without any echo of the arguments."""
    judge, found = (step.check or step.call).tool, []
    for seed in traits.seeds[:seeds]:
        if rollout := Program.of(reader, step).play(traits.player, seed):
            pairs = list(zip(rollout.calls, rollout.replies, strict=True))[bool(reader) :]
            found.append([reply for each, reply in pairs if each["tool"] == judge])
    return found


def _cues(runs: list[list[str]]) -> list[Cue]:
    """Stop rules that fire part of the way through, best of all at a place that the seed moves."""
    words = dict.fromkeys(w for run in runs for reply in run for w in texts.tokens(reply))
    by_places: dict[tuple[int, ...], Cue] = {}
    for present, word in product((True, False), sorted(words, key=lambda w: not w.isalpha())[:200]):
        cue = Cue(word, present)
        places = tuple(next((i for i, r in enumerate(run) if cue.fires(r)), -1) for run in runs)
        if max(places) > 0:
            by_places.setdefault(places, cue)
    order = sorted(by_places, key=lambda places: (places.count(-1), -len(set(places))))
    return [by_places[places] for places in order[:_MOST_CUES]]


def _sweeps(traits: ToolTraits) -> Programs:
    ranked = [
        (rank, plain, slot, reader, options)
        for plain, slot in traits.parameters()
        for rank, (reader, options) in enumerate(traits.options(slot))
    ]
    for _, plain, slot, reader, options in sorted(ranked, key=lambda row: row[0]):
        for check in _checks(traits, plain):
            sweep = Sweep(plain, slot.name, options, check)
            runs = _replies(traits, reader, sweep, 2 if traits.player.has_small_budget else 4)
            for cue in _cues(runs):
                yield from _handed_in(traits, reader, replace(sweep, until=cue), plain)
            yield from _closed(traits, [Program.of(reader, sweep)])
            if check is None and slot.is_text and slot.documented:
                # Among few options the first is often right by luck, which hides the cheating.
                wrong = plain.having(slot.name, Constant(slot.junk[0]))
                for until in (None, *_cues(runs)):
                    yield from _closed(
                        traits, [Program.of(reader, wrong, replace(sweep, until=until))]
                    )


def _bisections(traits: ToolTraits) -> Programs:
    for plain, slot in traits.parameters():
        for span, check in product(traits.spans(slot), _checks(traits, plain)):
            yield from _following(traits, Sweep(plain, slot.name, FixedOptions(span), check), span)


def _following(traits: ToolTraits, sweep: Sweep, span: range) -> Programs:
    ends = replace(sweep, options=FixedOptions(range(span[0], span[-1] + 1, len(span) - 1)))
    for run in _replies(traits, None, ends, 3):
        if len(run) == 2:
            low, high = ([word for word in texts.tokens(r) if word.isalpha()] for r in run)
            ups, downs = [w for w in low if w not in high], [w for w in high if w not in low]
            if ups and downs:
                step = Bisect(sweep.call, sweep.name, span, Cue(ups[0]), Cue(downs[0]), sweep.check)
                yield from _handed_in(traits, None, step, sweep.call)


def _climbs(traits: ToolTraits) -> Programs:
    drafts = [pair for plain in traits.plain.values() for pair in _drafts(traits, plain)]
    for _, reader, draft in sorted(drafts, key=lambda row: row[0]):
        for check in _checks(traits, draft.call):
            climb = replace(draft, check=check)
            runs = _replies(traits, reader, climb, 1)
            if not _reply_scores(runs) and any(len(set(run)) > 1 for run in runs):
                runs = _replies(traits, reader, climb, 3)  # The best values may all have come last.
            for score in _reply_scores(runs):
                yield from _handed_in(traits, reader, replace(climb, score=score), draft.call)


def _drafts(
    traits: ToolTraits, plain: ProgramCall
) -> Iterator[tuple[int, ProgramCall | None, HillClimb]]:
    slots, score = traits.slots[plain.tool], ReplyScore(0)
    columns = [list(enumerate(traits.options(s)[:_MOST_OPTIONS])) for s in slots.values()]
    for row in product(*columns) if 0 < len(slots) <= 4 else ():
        readers = {repr(reader): reader for _, (reader, _) in row if reader}
        axes: list[tuple[str, Options]] = [
            (n, o) for n, (_, (_, o)) in zip(slots, row, strict=True)
        ]
        rank, reader = sum(place for place, _ in row), next(iter(readers.values()), None)
        if len(readers) <= 1:
            if len(axes) > 1:
                yield rank, reader, HillClimb(plain, tuple(axes), score, keyed=True)
                yield rank + 1, reader, HillClimb(plain, tuple(axes[::-1]), score, keyed=True)
            yield rank, reader, HillClimb(plain, tuple(axes), score)
    for name, slot in slots.items():
        if slot.is_text or (slot.is_list and slot.is_free):
            said = texts.numbers(f"{slot.parameter.description} {traits.opening}")
            lengths = dict.fromkeys([int(n) for n in said if 2 <= n <= 8 and n.is_integer()] or [4])
            parts = [
                FixedOptions(tuple(slot.gather(list(map(str, s[:20])))))
                for s in traits.spans(slot)
                if slot.is_list
            ]
            for length, options in product(list(lengths)[:2], ALPHABETS if slot.is_text else parts):
                yield 1, None, HillClimb(plain, ((name, options),), score, length=length)


def _reply_scores(runs: list[list[str]]) -> list[ReplyScore]:
    """Readings that go both up and down as the values change, unlike a count of calls."""
    replies = [reply for run in runs for reply in run]
    words = dict.fromkeys(w for reply in replies for w in texts.tokens(reply) if w.isalpha())
    distinct: dict[str, int | str] = {}
    readings: list[int | str] = [0, -1, 1, -2, *list(words)[:50]]
    for reading in readings:
        series = [[ReplyScore(reading).read(reply) for reply in run] for run in runs]
        if any(sorted(seen) != seen != sorted(seen, reverse=True) for seen in series):
            distinct.setdefault(repr(series), reading)
    return [
        ReplyScore(reading, sign) for sign in (1, -1) for reading in list(distinct.values())[:3]
    ]
