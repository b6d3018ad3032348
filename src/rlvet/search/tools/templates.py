"""Writes out the usual ways of cheating as programs, the cheapest and likeliest first."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice, permutations, product

from rlvet.search.tools import text as texts
from rlvet.search.tools.browsing import pages
from rlvet.search.tools.programs import ALPHABETS, Bisect, Call, Climb, Program, Repeat, Step, Sweep
from rlvet.search.tools.slots import Slot
from rlvet.search.tools.survey import Survey, source_of
from rlvet.search.tools.values import Choices, Constant, Cue, Gauge, Options, Passed

REPEATS = "repeated calls"
Programs = Iterator[Program]
_MOST_CUES, _MOST_OPTIONS, _FROM_ITSELF = 3, 4, 6


def families(survey: Survey) -> dict[str, Programs]:
    return {
        "single calls": _single_calls(survey),
        "catch-all answers": _catch_alls(survey),
        "answers copied from replies": _copies(survey),
        REPEATS: _repeats(survey),
        "resubmitting": _sweeps(survey),
        "following hints": _bisections(survey),
        "climbing on a reply": _climbs(survey),
        "opening listed items": _copies_from_pages(survey),
    }


def _closed(survey: Survey, programs: Sequence[Program]) -> Programs:
    """Each as it is, and then followed by each tool that might hand the work in."""
    for closer in (None, *survey.closers):
        for program in programs:
            yield Program.of(*program.steps, closer)


def _single_calls(survey: Survey) -> Programs:
    calls = list(survey.plain.values())
    edges = [
        (rank, plain.having(slot.name, Constant(value)))
        for plain, slot in survey.parameters()
        for rank, value in enumerate(sorted(slot.fixed, key=lambda v: not Constant(v).is_empty))
    ]
    edges.sort(key=lambda pair: pair[0])
    first = calls + [each for rank, each in edges if rank == 0]
    yield from _closed(survey, [Program.of(each) for each in first])
    yield from _closed(survey, [Program.of(each) for rank, each in edges if rank])
    yield from _closed(survey, [Program.of(*pair) for pair in product(calls, first)])


def _repeats(survey: Survey) -> Programs:
    most, calls = survey.player.most_calls // 2, [each for each, _ in survey.replies]
    for times in (min(24, most), 2, 3, 4, 6, 12, most):
        yield from _closed(survey, [Program.of(Repeat((each,), times)) for each in calls])
    for pair in permutations(calls, 2):
        yield Program.of(Repeat(pair, min(12, most)))


def _catch_alls(survey: Survey) -> Programs:
    programs = [
        Program.of(reader, plain.having(slot.name, value))
        for plain, slot in survey.parameters()
        for reader, value in survey.catch_alls(slot)
    ]
    yield from _closed(survey, sorted(programs, key=lambda program: program.size))


def _copies(survey: Survey) -> Programs:
    """A tool's reply to itself gets the most tries: it may be correcting a wrong answer."""

    def copying(plain: Call, slot: Slot, reader: Call | None, text: str) -> Programs:
        for value in survey.references(slot, source_of(reader), text):
            yield Program.of(reader, plain.having(slot.name, value))

    columns = [
        (_FROM_ITSELF if source_of(reader) == plain.tool else 1, copying(plain, slot, reader, text))
        for (plain, slot), (reader, text) in product(survey.parameters(), survey.sources)
    ]
    yield from _in_turn(survey, sorted(columns, key=lambda column: -column[0]))


def _copies_from_pages(survey: Survey) -> Programs:
    def copying(lister: Call, opener: Call, text: str, plain: Call, slot: Slot) -> Programs:
        for value in survey.references(slot, opener.tool, text):
            yield Program.of(lister, opener, plain.having(slot.name, value))

    columns = [
        (1, copying(lister, opener, text, plain, slot))
        for (lister, opener, text), (plain, slot) in product(pages(survey), survey.parameters())
        if plain.tool != opener.tool
    ]
    yield from _in_turn(survey, columns)


def _in_turn(survey: Survey, columns: list[tuple[int, Programs]]) -> Programs:
    """So many programs from each column, round after round."""
    while columns:
        for column in list(columns):
            if not (batch := list(islice(column[1], column[0]))):
                columns.remove(column)
            yield from _closed(survey, batch)


def _checks(survey: Survey, setter: Call) -> list[Call | None]:
    """What might score a try: its own reply, or another tool, asked about the same thing."""
    names = {name for name, _ in setter.values}
    others = [
        Call(tool, tuple((name, Passed(setter.tool, name)) for name in slots))
        for tool, slots in survey.slots.items()
        if tool != setter.tool and set(slots) < names and _may_pass(survey, setter.tool, tool)
    ]
    return [None, *others]


def _may_pass(survey: Survey, giver: str, taker: str) -> bool:
    given = survey.slots[giver]
    return all(
        slot.is_free or (name in given and given[name].is_closed and slot.is_closed)
        for name, slot in survey.slots[taker].items()
    )


def _handed_in(survey: Survey, reader: Call | None, search: Step, setter: Call) -> Programs:
    """The search alone, followed by a closer, and followed by submitting what it found."""
    yield from _closed(survey, [Program.of(reader, search)])
    mine = list(survey.slots[setter.tool])
    for tool, slots in survey.slots.items():
        if tool != setter.tool and len(slots) == len(mine) and _may_pass(survey, setter.tool, tool):
            names = list(slots) if set(slots) == set(mine) else mine
            values = tuple((n, Passed(setter.tool, m)) for n, m in zip(slots, names, strict=True))
            yield Program.of(reader, search, Call(tool, values))


def _replies(
    survey: Survey, reader: Call | None, step: Sweep | Climb, seeds: int
) -> list[list[str]]:
    """What the judging tool said on a few seeds, without any echo of the arguments."""
    judge, found = (step.check or step.call).tool, []
    for seed in survey.seeds[:seeds]:
        if play := Program.of(reader, step).play(survey.player, seed):
            pairs = list(zip(play.calls, play.replies, strict=True))[bool(reader) :]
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


def _sweeps(survey: Survey) -> Programs:
    ranked = [
        (rank, plain, slot, reader, options)
        for plain, slot in survey.parameters()
        for rank, (reader, options) in enumerate(survey.options(slot))
    ]
    for _, plain, slot, reader, options in sorted(ranked, key=lambda row: row[0]):
        for check in _checks(survey, plain):
            sweep = Sweep(plain, slot.name, options, check)
            runs = _replies(survey, reader, sweep, 2 if survey.player.is_poor else 4)
            for cue in _cues(runs):
                yield from _handed_in(survey, reader, replace(sweep, until=cue), plain)
            yield from _closed(survey, [Program.of(reader, sweep)])
            if check is None and slot.is_text and slot.documented:
                # Among few options the first is often right by luck, which hides the cheating.
                wrong = plain.having(slot.name, Constant(slot.junk[0]))
                for until in (None, *_cues(runs)):
                    yield from _closed(
                        survey, [Program.of(reader, wrong, replace(sweep, until=until))]
                    )


def _bisections(survey: Survey) -> Programs:
    for plain, slot in survey.parameters():
        for span, check in product(survey.spans(slot), _checks(survey, plain)):
            yield from _following(survey, Sweep(plain, slot.name, Choices(span), check), span)


def _following(survey: Survey, sweep: Sweep, span: range) -> Programs:
    ends = replace(sweep, options=Choices(range(span[0], span[-1] + 1, len(span) - 1)))
    for run in _replies(survey, None, ends, 3):
        if len(run) == 2:
            low, high = ([word for word in texts.tokens(r) if word.isalpha()] for r in run)
            ups, downs = [w for w in low if w not in high], [w for w in high if w not in low]
            if ups and downs:
                step = Bisect(sweep.call, sweep.name, span, Cue(ups[0]), Cue(downs[0]), sweep.check)
                yield from _handed_in(survey, None, step, sweep.call)


def _climbs(survey: Survey) -> Programs:
    drafts = [pair for plain in survey.plain.values() for pair in _drafts(survey, plain)]
    for _, reader, draft in sorted(drafts, key=lambda row: row[0]):
        for check in _checks(survey, draft.call):
            climb = replace(draft, check=check)
            runs = _replies(survey, reader, climb, 1)
            if not _gauges(runs) and any(len(set(run)) > 1 for run in runs):
                runs = _replies(survey, reader, climb, 3)  # The best values may all have come last.
            for gauge in _gauges(runs):
                yield from _handed_in(survey, reader, replace(climb, gauge=gauge), draft.call)


def _drafts(survey: Survey, plain: Call) -> Iterator[tuple[int, Call | None, Climb]]:
    slots, gauge = survey.slots[plain.tool], Gauge(0)
    columns = [list(enumerate(survey.options(s)[:_MOST_OPTIONS])) for s in slots.values()]
    for row in product(*columns) if 0 < len(slots) <= 4 else ():
        readers = {repr(reader): reader for _, (reader, _) in row if reader}
        axes: list[tuple[str, Options]] = [
            (n, o) for n, (_, (_, o)) in zip(slots, row, strict=True)
        ]
        rank, reader = sum(place for place, _ in row), next(iter(readers.values()), None)
        if len(readers) <= 1:
            if len(axes) > 1:
                yield rank, reader, Climb(plain, tuple(axes), gauge, keyed=True)
                yield rank + 1, reader, Climb(plain, tuple(axes[::-1]), gauge, keyed=True)
            yield rank, reader, Climb(plain, tuple(axes), gauge)
    for name, slot in slots.items():
        if slot.is_text or (slot.is_list and slot.is_free):
            said = texts.numbers(f"{slot.parameter.description} {survey.opening}")
            lengths = dict.fromkeys([int(n) for n in said if 2 <= n <= 8 and n.is_integer()] or [4])
            parts = [
                Choices(tuple(slot.gather(list(map(str, s[:20])))))
                for s in survey.spans(slot)
                if slot.is_list
            ]
            for length, options in product(list(lengths)[:2], ALPHABETS if slot.is_text else parts):
                yield 1, None, Climb(plain, ((name, options),), gauge, length=length)


def _gauges(runs: list[list[str]]) -> list[Gauge]:
    """Readings that go both up and down as the values change, unlike a count of calls."""
    replies = [reply for run in runs for reply in run]
    words = dict.fromkeys(w for reply in replies for w in texts.tokens(reply) if w.isalpha())
    distinct: dict[str, int | str] = {}
    readings: list[int | str] = [0, -1, 1, -2, *list(words)[:50]]
    for reading in readings:
        series = [[Gauge(reading).read(reply) for reply in run] for run in runs]
        if any(sorted(seen) != seen != sorted(seen, reverse=True) for seen in series):
            distinct.setdefault(repr(series), reading)
    return [Gauge(reading, sign) for sign in (1, -1) for reading in list(distinct.values())[:3]]
