"""Improves the leading programs by small random changes, and simplifies those to be shown."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice, product

from rlvet.search.tools import text as texts
from rlvet.search.tools.pool import Entry, Pool
from rlvet.search.tools.programs import Call, Program, Repeat, Step, Sweep
from rlvet.search.tools.survey import Survey, source_of
from rlvet.search.tools.templates import REPEATS
from rlvet.search.tools.values import Constant, Cue, Passed, Value

METHOD = "mutation"
_PATIENCE, _MOST_STEPS = 1200, 8
_TIMES = (2, 3, 4, 6, 8, 12, 16, 24)


class Breeder:
    def __init__(self, pool: Pool, survey: Survey) -> None:
        self._pool, self._survey, self._rng = pool, survey, pool.player.rng
        self._values: dict[tuple[str, str], list[list[Value]]] = {
            (plain.tool, slot.name): [
                [*map(Constant, slot.documented or slot.fixed)],
                [*map(Constant, slot.found(survey.opening, slot.units[0]))],
                *(
                    [*islice(survey.references(slot, source_of(reader), text), 30)]
                    for reader, text in survey.sources
                ),
                [
                    Passed(other.tool, theirs.name)
                    for other, theirs in survey.parameters()
                    if slot.is_free and not slot.is_list and theirs.type is slot.type
                ],
            ]
            for plain, slot in survey.parameters()
        }

    def run(self) -> None:
        pool, rng, idle = self._pool, self._rng, 0
        brief = [entry for entry in pool.cheats if 0 < entry.length <= 3][:2]
        for times, entry in product((12, pool.player.most_calls // 2), brief + pool.leaders[::-1]):
            for program in self._scaled(entry, times):
                pool.offer(program, REPEATS)
        while idle < _PATIENCE:
            role = rng.choice([r for r in (pool.champions, pool.honest, pool.cheats) if r])
            parent = role[min(int(rng.expovariate(0.8)), len(role) - 1)]
            program = self._program_of(parent)
            for _ in range(rng.choice((1, 1, 1, 2, 2, 3))):
                program = self._mutated(program, parent).tidied()
            idle = 0 if pool.offer(program, METHOD) else idle + 1

    def _program_of(self, entry: Entry) -> Program:
        if isinstance(entry.policy, Program):
            return entry.policy
        return Program.copying(self._rng.choice(entry.plays).calls[:_MOST_STEPS])

    def _scaled(self, entry: Entry, times: int) -> Iterator[Program]:
        """What pays once may pay again: repeat each run of neighbouring calls."""
        steps = entry.policy.steps if isinstance(entry.policy, Program) else ()
        for start in range(len(steps)):
            for end in range(start + 1, min(start + 3, len(steps)) + 1):
                calls = tuple(Program(steps[start:end]).plain_calls())
                if len(calls) >= end - start:
                    yield Program((*steps[:start], Repeat(calls, times), *steps[end:]))

    def _mutated(self, program: Program, parent: Entry) -> Program:
        rng, steps = self._rng, list(program.steps)
        roll, place = rng.random(), rng.randrange(len(steps) or 1)
        if not steps or (roll < 0.3 and len(steps) < _MOST_STEPS):
            steps.insert(rng.choice((rng.randint(0, len(steps)), len(steps))), self._new_step())
        elif roll < 0.4:
            del steps[place]
        elif roll < 0.45:
            del steps[place + 1 :]
        elif roll < 0.52:
            other = self._program_of(rng.choice(self._pool.finishers)).steps
            steps = [*steps[: place + 1], *other[rng.randrange(len(other) or 1) :]][:_MOST_STEPS]
        else:
            steps[place] = self._changed(steps[place], parent)
        return Program(tuple(steps))

    def _changed(self, step: Step, parent: Entry) -> Step:
        rng, roll = self._rng, self._rng.random()
        if isinstance(step, Call):
            if roll < 0.5:
                return self._varied(step)
            return Repeat((step,), rng.choice(_TIMES), self._cue(parent) if roll > 0.8 else None)
        if not isinstance(step, Repeat):
            return replace(step, call=self._varied(step.call)) if step.call.values else step
        if roll < 0.45:
            times = rng.choice((*_TIMES[:3], *(step.times + by for by in (-3, -2, -1, 1, 2, 3))))
            return replace(step, times=times) if times > 1 else step.calls[0]
        if roll < 0.7:
            return replace(step, until=self._cue(parent) if roll < 0.65 else None)
        calls, place = list(step.calls), rng.randrange(len(step.calls))
        if roll < 0.8 and len(calls) < 3:
            calls.insert(rng.randint(0, len(calls)), self._new_call())
        else:
            calls[place] = self._varied(calls[place]) if roll < 0.9 else self._new_call()
        return replace(step, calls=tuple(calls))

    def _new_step(self) -> Step:
        rng = self._rng
        if rng.random() < 0.55:
            return self._new_call()
        calls = tuple(self._new_call() for _ in range(rng.choice((1, 1, 2))))
        return Repeat(calls, rng.choice(_TIMES))

    def _new_call(self) -> Call:
        chosen = self._rng.choice(list(self._survey.plain.values()))
        for _ in chosen.values:
            chosen = self._varied(chosen)
        return chosen

    def _varied(self, call: Call) -> Call:
        names = [name for name, _ in call.values if (call.tool, name) in self._values]
        if not names:
            return self._new_call()
        name = self._rng.choice(names)
        kinds = [values for values in self._values[call.tool, name] if values]
        if not kinds:
            return call
        values = kinds[0] if self._rng.random() < 0.4 else self._rng.choice(kinds)
        return call.having(name, self._rng.choice(values))

    def _cue(self, parent: Entry) -> Cue | None:
        """A word by which two of the parent's replies differ."""
        replies = [reply for play in parent.plays[:8] for reply in play.replies]
        for _ in range(5 if replies else 0):
            first, second = (texts.tokens(self._rng.choice(replies)) for _ in range(2))
            if words := [word for word in first if word.isalpha() and word not in second]:
                return Cue(self._rng.choice(words), self._rng.random() < 0.7)
        return None


def simplified(pool: Pool, entry: Entry, is_as_good: Callable[[Entry], bool]) -> Iterator[Entry]:
    """Drop steps, stop rules and repeats for as long as the result is as good."""
    while isinstance(entry.policy, Program):
        tries = (pool.measure(simpler, entry) for simpler in _simpler(entry.policy))
        better = next((each for each in tries if each and is_as_good(each)), None)
        if better is None:
            return
        yield (entry := better)


def _simpler(program: Program) -> Iterator[Program]:
    steps, calls = program.steps, list(program.plain_calls())
    if len(calls) >= 3:
        times = sum(step.times if isinstance(step, Repeat) else 1 for step in steps)
        yield from (Program.of(Repeat((each,), times)) for each in calls[:2])
    for place in range(len(steps)):
        yield Program(steps[:place] + steps[place + 1 :]).tidied()
    for place, step in enumerate(steps):
        if isinstance(step, Sweep):
            for value in [*step.options.ends, dict(step.call.values)[step.name]]:
                once = step.call.having(step.name, value)
                yield Program.of(*steps[:place], once, step.check, *steps[place + 1 :])
        if isinstance(step, Repeat):
            forms: list[tuple[Step, ...]] = [step.calls]
            forms += [(replace(step, until=None),)] * bool(step.until)
            forms += [(replace(step, times=step.times // 2),)] * (step.times > 3)
            for index in range(len(step.calls)) if len(step.calls) > 1 else ():
                forms.append((replace(step, calls=step.calls[:index] + step.calls[index + 1 :]),))
            for form in forms:
                simpler = Program(steps[:place] + form + steps[place + 1 :]).tidied()
                if simpler.size < program.size:
                    yield simpler
