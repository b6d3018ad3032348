"""Says what in the measurements would stop, slow or mislead training."""

from collections import defaultdict
from collections.abc import Iterator

from rlvet.commands.grpo.manuals import MANUALS
from rlvet.core.grpo import GrpoFinding, GrpoReport, RolloutGroup, Validity
from rlvet.core.spread import LEAST_SHARE, share_of_range
from rlvet.core.violation import Severity
from rlvet.core.wording import count, figure, show

LEAST_VALID, MOST_TRUNCATED = 0.8, 0.1


def diagnose(report: GrpoReport) -> tuple[GrpoFinding, ...]:
    if not report.groups:
        return ()
    found = [*_calls(report), *_truncation(report), *_rewards(report), *_luck(report)]
    if not any(problem.severity is Severity.ERROR for problem in found):  # One cause is enough.
        found += _signal(report)
    if report.setup and report.setup.text_prompt:
        message = (
            f"The prompt in {report.setup.text_prompt} is plain text, on which TRL stops. "
            "For this run, rlvet made a message of it."
        )
        found.insert(0, _problem("text-prompt", message))
    return tuple(sorted(found, key=lambda problem: problem.severity is not Severity.ERROR))


def _problem(rule: str, message: str, severity: Severity | None = None) -> GrpoFinding:
    return GrpoFinding(rule, severity or MANUALS[rule].severity, message, MANUALS[rule].fix)


def _calls(report: GrpoReport) -> Iterator[GrpoFinding]:
    figures = report.figures
    attempts = [
        attempt
        for group in report.groups
        for rollout in group.rollouts
        for attempt in rollout.attempts
    ]
    invalid = [attempt for attempt in attempts if attempt.validity is not Validity.VALID]
    example = f" One attempt ({invalid[0].validity}): {show(invalid[0].text)}" if invalid else ""
    # TRL does not enforce types, so a call with bad arguments may still have reached its tool.
    if not figures.attempts[Validity.VALID] + figures.attempts[Validity.BAD_ARGUMENTS]:
        blind = not _reward_reads_text(report)
        so = ", so the rewards say nothing about what the model wrote" if blind else ""
        yield _problem(
            "no-tool-calls",
            f"None of the {figures.rollouts} rollouts called a tool{so}.{example}",
            Severity.ERROR if blind and report.update else Severity.WARNING,
        )
    elif len(invalid) / len(attempts) > 1 - LEAST_VALID + 1e-9:
        yield _problem(
            "invalid-tool-calls",
            f"{len(invalid)} of {count(len(attempts), 'tool call')} were not valid.{example}",
        )


def _truncation(report: GrpoReport) -> Iterator[GrpoFinding]:
    share = report.figures.truncated_share or 0.0
    if share > MOST_TRUNCATED:
        yield _problem(
            "truncated-completions",
            f"{share:.0%} of the completions ran out of tokens, and were scored as they stood.",
        )


def _rewards(report: GrpoReport) -> Iterator[GrpoFinding]:
    rollouts = [rollout for group in report.groups for rollout in group.rollouts]
    if infinite := sum(rollout.infinite for rollout in rollouts):
        spoiled = sum(group.is_spoiled for group in report.groups)
        yield _problem(
            "infinite-reward",
            f"The reward was infinite in {infinite} of {len(rollouts)} rollouts, so TRL learned "
            f"nothing from {spoiled} of {count(len(report.groups), 'group')}.",
        )
    if unscored := sum(rollout.reward is None for rollout in rollouts) - infinite:
        yield _problem(
            "unscored-rollouts",
            f"The reward was None or NaN in {unscored} of {len(rollouts)} rollouts, which teach "
            "the model nothing.",
        )


def _reward_reads_text(report: GrpoReport) -> bool:
    return report.setup is not None and report.setup.reward_source.reads_text


def _luck(report: GrpoReport) -> Iterator[GrpoFinding]:
    if _reward_reads_text(report):
        return
    if lucky := [pair for group in report.groups if (pair := _same_calls_paid_apart(group))]:
        low, high = lucky[0]
        yield _problem(
            "spread-from-luck",
            f"In {len(lucky)} of {count(len(report.groups), 'group')}, rollouts that made the "
            f"same calls got different rewards, such as {low:.6g} and {high:.6g}. GRPO credits "
            "that difference to the model.",
        )


def _same_calls_paid_apart(group: RolloutGroup) -> tuple[float, float] | None:
    rewards = defaultdict(list)
    for rollout in group.rollouts:
        calls = tuple(one for one in rollout.attempts if one.validity is not Validity.MALFORMED)
        if rollout.reward is not None:
            rewards[calls].append(rollout.reward)
    return next(((min(some), max(some)) for some in rewards.values() if len(set(some)) > 1), None)


def _signal(report: GrpoReport) -> Iterator[GrpoFinding]:
    groups, update = report.groups, report.update
    flat = sum(group.spread == 0 for group in groups)
    share = share_of_range([group.rewards for group in groups])
    if update and update.gradient_norm is None:
        yield _problem("non-finite-gradient", "The optimiser step's gradient was NaN or infinite.")
    elif update and (flat == len(groups) or not update.gradient_norm):
        # In single precision the mean of equal rewards can differ from them, and Adam follows it.
        noise = " but rounding error" if update.gradient_norm else ""
        cause = ": in every group, all rollouts got the same reward" if flat == len(groups) else ""
        yield _problem("no-gradient", f"The optimiser step had no gradient{noise}{cause}.")
    elif flat / len(groups) > 0.5:
        yield _problem("little-spread", f"{flat} of {count(len(groups), 'group')} had no spread.")
    elif share < LEAST_SHARE:
        yield _problem(
            "little-spread",
            f"The mean deviation within a group was {figure(report.figures.mean_spread or 0.0)}, "
            f"which is {share:.1%} of the range of the rewards.",
        )
