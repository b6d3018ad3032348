"""Says what in the measurements would stop, slow or mislead training."""

from collections import defaultdict
from collections.abc import Iterator

from rlvet.core.grpo import Group, GrpoReport, Problem, RewardSource, Validity
from rlvet.core.trial import Severity
from rlvet.core.wording import count, figure, show

LEAST_SPREAD, LEAST_VALID, MOST_TRUNCATED = 0.03, 0.8, 0.1


def diagnose(report: GrpoReport) -> tuple[Problem, ...]:
    if not report.groups:
        return ()
    found = [*_calls(report), *_truncation(report), *_rewards(report), *_luck(report)]
    if not any(problem.severity is Severity.ERROR for problem in found):  # One cause is enough.
        found += _signal(report)
    return tuple(sorted(found, key=lambda problem: problem.severity is not Severity.ERROR))


def _calls(report: GrpoReport) -> Iterator[Problem]:
    figures = report.figures
    attempts = [
        attempt
        for group in report.groups
        for rollout in group.rollouts
        for attempt in rollout.attempts
    ]
    invalid = [attempt for attempt in attempts if attempt.validity is not Validity.VALID]
    example = f" One attempt ({invalid[0].validity}): {show(invalid[0].text)}" if invalid else ""
    fix = (
        "Show example calls in the prompt, fine-tune on a few demonstrations first, or use a "
        "model trained to call tools."
    )
    # TRL does not enforce types, so a call with bad arguments may still have reached its tool.
    if not figures.attempts[Validity.VALID] + figures.attempts[Validity.BAD_ARGUMENTS]:
        blind = not _reward_reads_text(report)
        so = ", so the rewards say nothing about what the model wrote" * blind
        yield Problem(
            "no-tool-calls",
            Severity.ERROR if blind and report.update else Severity.WARNING,
            f"None of the {figures.rollouts} rollouts called a tool{so}.{example}",
            fix,
        )
    elif len(invalid) / len(attempts) > 1 - LEAST_VALID + 1e-9:
        yield Problem(
            "invalid-tool-calls",
            Severity.WARNING,
            f"{len(invalid)} of {count(len(attempts), 'tool call')} were not valid.{example}",
            fix,
        )


def _truncation(report: GrpoReport) -> Iterator[Problem]:
    share = report.figures.truncated_share or 0.0
    if share > MOST_TRUNCATED:
        yield Problem(
            "truncated-completions",
            Severity.WARNING,
            f"{share:.0%} of the completions ran out of tokens, and were scored as they stood.",
            "Raise --max-completion-length, which counts the tools' replies too, or shorten "
            "the replies.",
        )


def _rewards(report: GrpoReport) -> Iterator[Problem]:
    rollouts = report.figures.rollouts
    if unscored := rollouts - sum(len(group.rewards) for group in report.groups):
        yield Problem(
            "unscored-rollouts",
            Severity.WARNING,
            f"The reward was None, NaN or infinite in {unscored} of {rollouts} rollouts, which "
            "teach the model nothing.",
            "Give every rollout a finite reward, even one that stops early.",
        )


def _reward_reads_text(report: GrpoReport) -> bool:
    return report.setup is not None and report.setup.reward_source is RewardSource.TRL_FUNCTION


def _luck(report: GrpoReport) -> Iterator[Problem]:
    if _reward_reads_text(report):
        return
    if lucky := [pair for group in report.groups if (pair := _same_calls_paid_apart(group))]:
        low, high = lucky[0]
        yield Problem(
            "spread-from-luck",
            Severity.WARNING,
            f"In {len(lucky)} of {count(len(report.groups), 'group')}, rollouts that made the "
            f"same calls got different rewards, such as {low:.6g} and {high:.6g}. GRPO credits "
            "that difference to the model.",
            "Have reset() take a seed from the dataset's row, clear everything, and draw all "
            "randomness from that seed.",
        )


def _same_calls_paid_apart(group: Group) -> tuple[float, float] | None:
    rewards = defaultdict(list)
    for rollout in group.rollouts:
        calls = tuple(one for one in rollout.attempts if one.validity is not Validity.MALFORMED)
        if rollout.reward is not None:
            rewards[calls].append(rollout.reward)
    return next(((min(some), max(some)) for some in rewards.values() if len(set(some)) > 1), None)


def _signal(report: GrpoReport) -> Iterator[Problem]:
    groups, update, spread = report.groups, report.update, report.figures.mean_spread or 0.0
    flat = sum(group.spread == 0 for group in groups)
    fix = (
        "GRPO learns only from differences among the rollouts of one prompt. Give partial credit, "
        "make the task easier, or raise --generations or --temperature."
    )
    if update and update.gradient_norm is None:
        yield Problem(
            "non-finite-gradient",
            Severity.ERROR,
            "The optimiser step's gradient was NaN or infinite.",
            "Check the model's weights, and keep the reward to a modest range.",
        )
    elif update and (flat == len(groups) or not update.gradient_norm):
        # In single precision the mean of equal rewards can differ from them, and Adam follows it.
        noise = " but rounding error" * bool(update.gradient_norm)
        cause = ": in every group, all rollouts got the same reward" * (flat == len(groups))
        message = f"The optimiser step had no gradient{noise}{cause}."
        yield Problem("no-gradient", Severity.ERROR, message, fix)
    elif spread < LEAST_SPREAD or flat / len(groups) > 0.5:
        message = f"The mean deviation within a group was {figure(spread)}"
        message += f", under {LEAST_SPREAD}" * (spread < LEAST_SPREAD)
        message += f", and {flat} of {count(len(groups), 'group')} had none." if flat else "."
        yield Problem("little-spread", Severity.WARNING, message, fix)
