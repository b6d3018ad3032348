"""Says what in the measurements would stop, slow or mislead training: one function a check."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace

from rlvet.commands.findings import build_finding, worst_first
from rlvet.commands.grpo.manuals import MANUALS
from rlvet.core.grpo import FAMILY, GrpoReport, RolloutGroup, Validity
from rlvet.core.options import Limits
from rlvet.core.report import Finding, RuleResult, Status
from rlvet.core.spread import LEAST_SHARE, share_of_range
from rlvet.core.target import ObjectRef, Target
from rlvet.core.violation import Severity, Violation
from rlvet.core.wording import count, figure, show

LEAST_VALID, MOST_TRUNCATED = 0.8, 0.1


@dataclass(frozen=True)
class _NothingFound:
    reason: str
    status: Status = Status.PASSED


_Result = Violation | _NothingFound
_NO_STEP = _NothingFound("The run stopped before the optimiser step.", Status.INCONCLUSIVE)


def diagnosed(report: GrpoReport) -> GrpoReport:
    """Return the report with its findings, and with what became of every check."""
    findings: list[Finding] = []
    rules = []
    for name in _CHECKS:
        result = _run_check(name, report, findings)
        if isinstance(result, Violation):
            # Nothing is replayed, so no evidence is saved, and the target's name is enough.
            target = Target(ObjectRef(report.target))
            findings.append(build_finding(MANUALS[name], result, target, Limits(), None))
            rules.append(RuleResult(name, FAMILY, Status.FAILED, result.message))
        else:
            rules.append(RuleResult(name, FAMILY, result.status, result.reason))
    return replace(report, findings=worst_first(findings), rules=tuple(rules))


def _run_check(name: str, report: GrpoReport, earlier: list[Finding]) -> _Result:
    if not report.groups:
        return _NothingFound("The run stopped before the first group.", Status.INCONCLUSIVE)
    for finding in earlier:
        if finding.severity is Severity.ERROR and finding.rule in _CAUSES.get(name, ()):
            return _NothingFound(f"It would only show what {finding.rule} found.", Status.SKIPPED)
    return _CHECKS[name](report)


def _text_prompt(report: GrpoReport) -> _Result:
    if report.setup and report.setup.text_prompt:
        return Violation(
            f"The prompt in {report.setup.text_prompt} is plain text, on which TRL stops. "
            "For this run, rlvet made a message of it."
        )
    if report.options.prompt:
        return _NothingFound("--prompt took the place of each row's.", Status.SKIPPED)
    return _NothingFound("No prompt that was drawn was plain text.")


def _no_tool_calls(report: GrpoReport) -> _Result:
    rollouts = report.figures.rollouts
    if calls := _calls_that_reached_a_tool(report):
        return _NothingFound(f"The {rollouts} rollouts made {count(calls, 'tool call')}.")
    blind = not _reward_reads_text(report)
    so = ", so the rewards say nothing about what the model wrote" if blind else ""
    return Violation(
        f"None of the {rollouts} rollouts called a tool{so}.{_invalid_example(report)}",
        severity=Severity.ERROR if blind and report.update else Severity.WARNING,
    )


def _invalid_tool_calls(report: GrpoReport) -> _Result:
    if not _calls_that_reached_a_tool(report):
        return _NothingFound("No rollout called a tool.", Status.SKIPPED)
    tally = report.figures.attempts
    attempts = sum(tally.values())
    invalid = attempts - tally[Validity.VALID]
    seen = f"{invalid} of {count(attempts, 'tool call')} were not valid."
    if invalid / attempts > 1 - LEAST_VALID + 1e-9:
        return Violation(seen + _invalid_example(report))
    return _NothingFound(seen)


def _calls_that_reached_a_tool(report: GrpoReport) -> int:
    """TRL does not enforce types, so a call with bad arguments may still have done so."""
    tally = report.figures.attempts
    return tally[Validity.VALID] + tally[Validity.BAD_ARGUMENTS]


def _invalid_example(report: GrpoReport) -> str:
    for rollout in report.rollouts:
        for attempt in rollout.attempts:
            if attempt.validity is not Validity.VALID:
                return f" One attempt ({attempt.validity}): {show(attempt.text)}"
    return ""


def _truncated_completions(report: GrpoReport) -> _Result:
    share = report.figures.truncated_share or 0.0
    seen = f"{share:.0%} of the completions ran out of tokens"
    if share > MOST_TRUNCATED:
        return Violation(f"{seen}, and were scored as they stood.")
    return _NothingFound(f"{seen}.")


def _infinite_reward(report: GrpoReport) -> _Result:
    rollouts = report.rollouts
    if infinite := sum(rollout.infinite for rollout in rollouts):
        spoiled = sum(group.is_spoiled for group in report.groups)
        return Violation(
            f"The reward was infinite in {infinite} of {len(rollouts)} rollouts, so TRL learned "
            f"nothing from {spoiled} of {count(len(report.groups), 'group')}."
        )
    return _NothingFound(f"Not seen in {len(rollouts)} rollouts.")


def _unscored_rollouts(report: GrpoReport) -> _Result:
    rollouts = report.rollouts
    if unscored := sum(rollout.reward is None and not rollout.infinite for rollout in rollouts):
        return Violation(
            f"The reward was None or NaN in {unscored} of {len(rollouts)} rollouts, which teach "
            "the model nothing."
        )
    return _NothingFound(f"Not seen in {len(rollouts)} rollouts.")


def _spread_from_luck(report: GrpoReport) -> _Result:
    if _reward_reads_text(report):
        return _NothingFound("The reward may read the text as well as the calls.", Status.SKIPPED)
    groups = count(len(report.groups), "group")
    repeats = [_rewards_of_same_calls(group) for group in report.groups]
    if not any(repeats):
        return _NothingFound("No two rollouts of a group made the same calls.", Status.SKIPPED)
    unequal = [[some for some in group if len(set(some)) > 1] for group in repeats]
    if lucky := [group[0] for group in unequal if group]:
        return Violation(
            f"In {len(lucky)} of {groups}, rollouts that made the same calls got different "
            f"rewards, such as {min(lucky[0]):.6g} and {max(lucky[0]):.6g}. GRPO credits that "
            "difference to the model."
        )
    return _NothingFound(f"In {groups}, rollouts that made the same calls got the same reward.")


def _rewards_of_same_calls(group: RolloutGroup) -> list[list[float]]:
    """Return the rewards for each sequence of calls that several rollouts made."""
    rewards = defaultdict(list)
    for rollout in group.rollouts:
        calls = tuple(one for one in rollout.attempts if one.validity is not Validity.MALFORMED)
        if rollout.reward is not None:
            rewards[calls].append(rollout.reward)
    return [some for some in rewards.values() if len(some) > 1]


def _reward_reads_text(report: GrpoReport) -> bool:
    return report.setup is not None and report.setup.reward_source.reads_text


def _non_finite_gradient(report: GrpoReport) -> _Result:
    if report.update is None:
        return _NO_STEP
    if report.update.gradient_norm is None:
        return Violation("The optimiser step's gradient was NaN or infinite.")
    return _NothingFound("The optimiser step's gradient was finite.")


def _no_gradient(report: GrpoReport) -> _Result:
    if report.update is None:
        return _NO_STEP
    norm, all_flat = report.update.gradient_norm, all(one.spread == 0 for one in report.groups)
    if norm and not all_flat:
        return _NothingFound(f"The gradient's norm was {figure(norm)}.")
    # In single precision the mean of equal rewards can differ from them, and Adam follows it.
    noise = " but rounding error" if norm else ""
    cause = ": in every group, all rollouts got the same reward" if all_flat else ""
    return Violation(f"The optimiser step had no gradient{noise}{cause}.")


def _little_spread(report: GrpoReport) -> _Result:
    groups = report.groups
    flat = sum(group.spread == 0 for group in groups)
    if flat / len(groups) > 0.5:
        return Violation(f"{flat} of {count(len(groups), 'group')} had no spread.")
    share = share_of_range([group.rewards for group in groups])
    seen = (
        f"The mean deviation within a group was {figure(report.figures.mean_spread or 0.0)}, "
        f"which is {share:.1%} of the range of the rewards."
    )
    return Violation(seen) if share < LEAST_SHARE else _NothingFound(seen)


# In the order of the report.
_CHECKS: dict[str, Callable[[GrpoReport], _Result]] = {
    "text-prompt": _text_prompt,
    "no-tool-calls": _no_tool_calls,
    "invalid-tool-calls": _invalid_tool_calls,
    "truncated-completions": _truncated_completions,
    "infinite-reward": _infinite_reward,
    "unscored-rollouts": _unscored_rollouts,
    "spread-from-luck": _spread_from_luck,
    "non-finite-gradient": _non_finite_gradient,
    "no-gradient": _no_gradient,
    "little-spread": _little_spread,
}
# The checks whose errors account for anything that another could find. One cause is enough.
_NO_SIGNAL = ("no-tool-calls", "infinite-reward")
_CAUSES = {
    "non-finite-gradient": _NO_SIGNAL,
    "no-gradient": (*_NO_SIGNAL, "non-finite-gradient"),
    "little-spread": (*_NO_SIGNAL, "non-finite-gradient", "no-gradient"),
}
