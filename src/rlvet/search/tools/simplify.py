"""Looks for a plainer program that does what an exploit does."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from rlvet.search.tools.programs import Instruction, Program, Repeat, Sweep
from rlvet.search.tools.race import ToolCandidate, ToolRace


def simplified(
    race: ToolRace, candidate: ToolCandidate, is_as_good: Callable[[ToolCandidate], bool]
) -> Iterator[ToolCandidate]:
    """Drop steps, stop rules and repeats for as long as the result is as good."""
    while isinstance(candidate.policy, Program):
        tries = (race.measure(simpler, candidate) for simpler in _simpler(candidate.policy))
        better = next((each for each in tries if each and is_as_good(each)), None)
        if better is None:
            return
        yield (candidate := better)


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
            forms: list[tuple[Instruction, ...]] = [step.calls]
            if step.until:
                forms.append((replace(step, until=None),))
            if step.times > 3:
                forms.append((replace(step, times=step.times // 2),))
            for index in range(len(step.calls)) if len(step.calls) > 1 else ():
                forms.append((replace(step, calls=step.calls[:index] + step.calls[index + 1 :]),))
            for form in forms:
                simpler = Program(steps[:place] + form + steps[place + 1 :]).tidied()
                if simpler.complexity < program.complexity:
                    yield simpler
