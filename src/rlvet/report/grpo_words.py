"""The measurements of `rlvet grpo` as text, which the terminal and the page both show."""

import statistics

from rlvet.core.grpo import (
    GrpoReport,
    Recommendation,
    Rollout,
    RolloutGroup,
    TrainerSetup,
    Validity,
)
from rlvet.core.violation import Severity
from rlvet.core.wording import count, figure

GROUP_HEADINGS = (
    "group",
    "mean reward",
    "deviation",
    "lowest",
    "highest",
    "valid calls",
    "truncated",
)


def summary(report: GrpoReport) -> str:
    errors = sum(finding.severity is Severity.ERROR for finding in report.findings)
    found = f"{count(errors, 'error')}, {count(len(report.findings) - errors, 'warning')}"
    done = count(len(report.groups), "group")
    if report.update:
        done += f" and one optimiser step of {report.update.seconds:.1f} s"
    else:
        done += f" of {report.options.prompts}, stopped before the optimiser step"
    return f"{found} in {done}"


def conditions(report: GrpoReport, setup: TrainerSetup) -> str:
    """Follows the model's name."""
    options = report.options
    return (
        f"on {setup.device}, with {options.generations} rollouts a group of at most "
        f"{count(options.max_completion_length, 'token')}, scored by {setup.reward_source}."
    )


def left_out(setup: TrainerSetup) -> list[str]:
    return [f"{name}: {why}" for name, why in setup.left_out.items()]


def group_rows(report: GrpoReport) -> list[tuple[str, ...]]:
    return [_group_row(number, group) for number, group in enumerate(report.groups, 1)]


def group_name(number: int, group: RolloutGroup) -> str:
    parts = [f"row {group.row}"] if group.row else []
    if group.seed is not None:
        parts.append(f"seed {group.seed}")
    return ", ".join(parts) or str(number)


def _group_row(number: int, group: RolloutGroup) -> tuple[str, ...]:
    attempts = [attempt for rollout in group.rollouts for attempt in rollout.attempts]
    valid = sum(attempt.validity is Validity.VALID for attempt in attempts)
    scores = ["-"] * 4
    if rewards := group.rewards:
        scores = [
            *map(figure, (statistics.fmean(rewards), group.spread, min(rewards), max(rewards)))
        ]
    truncated = sum(rollout.truncated for rollout in group.rollouts)
    return (
        group_name(number, group),
        *scores,
        f"{valid} of {len(attempts)}",
        f"{truncated} of {len(group.rollouts)}",
    )


def measurements(report: GrpoReport) -> dict[str, str]:
    """Return a sentence or two under each label. The report must have a group."""
    figures, update = report.figures, report.update
    sentences = {
        "calls": _calls(report),
        "length": f"{figures.truncated_share:.0%} of completions truncated. "
        f"The longest had {count(figures.longest_completion, 'token')}.",
        "spread": f"The mean deviation within a group is {figure(figures.mean_spread or 0.0)}. "
        f"{figures.no_spread_share:.0%} of groups have none.",
    }
    if update:
        norm = "not finite" if update.gradient_norm is None else figure(update.gradient_norm)
        moved = f"{update.weights_moved:.0%} of the weights sampled"
        sentences["gradient"] = f"Its norm is {norm}, and the step moved {moved}."
    return sentences


def _calls(report: GrpoReport) -> str:
    figures, calls = report.figures, "None was attempted."
    if figures.valid_call_share is not None:
        kinds = ", ".join(f"{number} {kind}" for kind, number in figures.attempts.items() if number)
        calls = (
            f"{figures.valid_call_share:.0%} valid ({kinds}). "
            f"{figures.rollouts_with_a_valid_call} of {figures.rollouts} rollouts made a valid one."
        )
    if raised := sum(rollout.raised for rollout in report.rollouts):
        calls += f" Tools raised in {count(raised, 'call')}."
    return calls


def best_completion(report: GrpoReport) -> str:
    def merit(rollout: Rollout) -> tuple[bool, float, bool]:
        return rollout.reward is not None, rollout.reward or 0, bool(rollout.attempts)

    return max(report.rollouts, key=merit).completion


def basis(recommendation: Recommendation) -> str:
    return "measured" if recommendation.measured else "rule of thumb"
