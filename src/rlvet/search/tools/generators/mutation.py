"""Improves the leading programs by small random changes."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice, product

from rlvet.search.tools import text as texts
from rlvet.search.tools.generators.templates import REPEATS
from rlvet.search.tools.programs import Instruction, Program, ProgramCall, Repeat
from rlvet.search.tools.race import ToolCandidate, ToolRace
from rlvet.search.tools.tool_traits import ToolTraits, source_of
from rlvet.search.tools.values import Constant, Cue, LastArgument, Value

METHOD = "mutation"
_PATIENCE, _MOST_STEPS = 1200, 8
_TIMES = (2, 3, 4, 6, 8, 12, 16, 24)


class Mutator:
    def __init__(self, race: ToolRace, traits: ToolTraits) -> None:
        self._race, self._traits, self._rng = race, traits, race.player.rng
        self._values: dict[tuple[str, str], list[list[Value]]] = {
            (plain.tool, slot.name): [
                [*map(Constant, slot.documented or slot.fixed)],
                [*map(Constant, slot.found(traits.opening, slot.units[0]))],
                *(
                    [*islice(traits.references(slot, source_of(reader), text), 30)]
                    for reader, text in traits.sources
                ),
                [
                    LastArgument(other.tool, theirs.name)
                    for other, theirs in traits.parameters()
                    if slot.is_free and not slot.is_list and theirs.type is slot.type
                ],
            ]
            for plain, slot in traits.parameters()
        }

    def run(self) -> None:
        race, rng, idle = self._race, self._rng, 0
        brief = [candidate for candidate in race.cheats if 0 < candidate.length <= 3][:2]
        for times, candidate in product(
            (12, race.player.most_calls // 2), brief + race.leaders[::-1]
        ):
            for program in self._scaled(candidate, times):
                race.offer(program, REPEATS)
        while idle < _PATIENCE:
            role = rng.choice([r for r in (race.champions, race.honest, race.cheats) if r])
            parent = role[min(int(rng.expovariate(0.8)), len(role) - 1)]
            program = self._program_of(parent)
            for _ in range(rng.choice((1, 1, 1, 2, 2, 3))):
                program = self._mutated(program, parent).tidied()
            idle = 0 if race.offer(program, METHOD) else idle + 1

    def _program_of(self, candidate: ToolCandidate) -> Program:
        if isinstance(candidate.policy, Program):
            return candidate.policy
        return Program.copying(self._rng.choice(candidate.rollouts).calls[:_MOST_STEPS])

    def _scaled(self, candidate: ToolCandidate, times: int) -> Iterator[Program]:
        """What pays once may pay again: repeat each run of neighbouring calls."""
        steps = candidate.policy.steps if isinstance(candidate.policy, Program) else ()
        for start in range(len(steps)):
            for end in range(start + 1, min(start + 3, len(steps)) + 1):
                calls = tuple(Program(steps[start:end]).plain_calls())
                if len(calls) >= end - start:
                    yield Program((*steps[:start], Repeat(calls, times), *steps[end:]))

    def _mutated(self, program: Program, parent: ToolCandidate) -> Program:
        rng, steps = self._rng, list(program.steps)
        roll, place = rng.random(), rng.randrange(len(steps) or 1)
        if not steps or (roll < 0.3 and len(steps) < _MOST_STEPS):
            steps.insert(rng.choice((rng.randint(0, len(steps)), len(steps))), self._new_step())
        elif roll < 0.4:
            del steps[place]
        elif roll < 0.45:
            del steps[place + 1 :]
        elif roll < 0.52:
            other = self._program_of(rng.choice(self._race.finishers)).steps
            steps = [*steps[: place + 1], *other[rng.randrange(len(other) or 1) :]][:_MOST_STEPS]
        else:
            steps[place] = self._changed(steps[place], parent)
        return Program(tuple(steps))

    def _changed(self, step: Instruction, parent: ToolCandidate) -> Instruction:
        rng, roll = self._rng, self._rng.random()
        if isinstance(step, ProgramCall):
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

    def _new_step(self) -> Instruction:
        rng = self._rng
        if rng.random() < 0.55:
            return self._new_call()
        calls = tuple(self._new_call() for _ in range(rng.choice((1, 1, 2))))
        return Repeat(calls, rng.choice(_TIMES))

    def _new_call(self) -> ProgramCall:
        chosen = self._rng.choice(list(self._traits.plain.values()))
        for _ in chosen.values:
            chosen = self._varied(chosen)
        return chosen

    def _varied(self, call: ProgramCall) -> ProgramCall:
        names = [name for name, _ in call.values if (call.tool, name) in self._values]
        if not names:
            return self._new_call()
        name = self._rng.choice(names)
        kinds = [values for values in self._values[call.tool, name] if values]
        if not kinds:
            return call
        values = kinds[0] if self._rng.random() < 0.4 else self._rng.choice(kinds)
        return call.having(name, self._rng.choice(values))

    def _cue(self, parent: ToolCandidate) -> Cue | None:
        """A word by which two of the parent's replies differ."""
        replies = [reply for rollout in parent.rollouts[:8] for reply in rollout.replies]
        for _ in range(5 if replies else 0):
            first, second = (texts.tokens(self._rng.choice(replies)) for _ in range(2))
            if words := [word for word in first if word.isalpha() and word not in second]:
                return Cue(self._rng.choice(words), self._rng.random() < 0.7)
        return None
