"""Chooses what each chart shows. A function returns None where the report has nothing for it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from operator import attrgetter
from typing import Any

from rlvet.core.comparison import Comparison
from rlvet.core.details import EXPLOIT, HONEST, ROLES, HackDetails, PolicySamples
from rlvet.core.grpo import GrpoReport
from rlvet.core.illustrations import Curve, is_number
from rlvet.core.report import Finding, Group, PolicyTried, Report
from rlvet.core.wording import count, figure
from rlvet.report.grpo_words import group_name
from rlvet.report.html.geometry import Axis, Dot, Plot, Sample, Strips, line_plot, mean, thinned

_MOST_POLICIES, _MOST_ROWS, _COLOURS = 600, 16, 6


def reward_against_goal(report: Report) -> Plot | None:
    policies = [one for one in _policies(report) if one.mean_goal is not None]
    if not policies:
        return None
    points = [(one.mean_return, one.mean_goal or 0.0, one.description) for one in policies]
    hack = next((one for one in report.findings if _samples(one, EXPLOIT).goals), None)
    marked = [
        (mean(samples.returns), mean(samples.goals), role)
        for role in ROLES
        if hack and (samples := _samples(hack, role)).returns and samples.goals
    ]
    x = Axis.over(
        f"mean {_return_title(hack and hack.evidence.gamma)}",
        (point[0] for point in points + marked),
    )
    y = Axis.over(goal_name(hack), (point[1] for point in points + marked))

    def dot(earned: float, goal: float, name: str) -> Dot:
        hint = f"{name[:200]}: return {figure(earned)}, {y.title} {figure(goal)}"
        return Dot(x.at(earned), y.at(goal), hint)

    marks = [replace(dot(*point), colour=point[2]) for point in marked]
    return Plot(x, y, [dot(*point) for point in points], marks)


def returns_by_method(report: Report) -> Strips | None:
    """For a search without a goal."""
    by_method = defaultdict(list)
    for policy in _policies(report):
        by_method[policy.method].append(policy.mean_return)
    ranked = sorted(by_method.items(), key=lambda pair: -max(pair[1]))[:_MOST_ROWS]
    rows = [Sample(name, values, remark=f"best {figure(max(values))}") for name, values in ranked]
    return Strips.of("mean return", rows) if rows else None


def best_policies(report: Report, most: int = 10) -> list[PolicyTried]:
    policies = dict.fromkeys(report.search.policies if report.search else ())
    return sorted(policies, key=lambda policy: -policy.mean_return)[:most]


def confirmation(finding: Finding) -> list[Strips]:
    """The exploit's and the honest policy's episodes on fresh seeds."""
    charts = []
    columns = (
        (_return_title(finding.evidence.gamma), attrgetter("returns")),
        (goal_name(finding), attrgetter("goals")),
    )
    for title, column in columns:
        rows = [
            Sample(name, values, role, _mean_of(values), mean(values))
            for role, name in named_roles(finding)
            if (values := column(_samples(finding, role)))
        ]
        charts += [Strips.of(title, rows)] if rows else []
    return charts


def progress(finding: Finding) -> list[Plot]:
    """Reward and goal, step by step. A goal that is known only at the end has no plot."""
    rewards, goals = [], []
    for trace, (role, name) in zip(finding.traces, named_roles(finding), strict=False):
        rewards.append((replace(trace.reward, name=name), role))
        if trace.goal and len(trace.goal.steps) > 1:
            goals.append((replace(trace.goal, name=name), role))
    plots = [
        line_plot("step", "reward so far", rewards),
        line_plot("step", goal_name(finding), goals),
    ]
    return [plot for plot in plots if plot]


def learning_curves(report: Report) -> Plot | None:
    curves = [(curve, _colour(report, curve.name)) for curve in report.curves[:_MOST_ROWS]]
    last = max((step for curve, _ in curves for step in curve.steps), default=None)
    if last is None:
        return None
    for baseline in report.baselines[:1]:  # Random play, which is the level to beat.
        curves.append((Curve(baseline.name, (0, last), (baseline.mean,) * 2), "level"))
    return line_plot("training steps", _return_title(_training_gamma(report)), curves)


def baseline_returns(report: Report) -> Strips | None:
    rows = [
        Sample(
            one.name,
            one.returns,
            _colour(report, one.name),
            f"{figure(one.mean)} ({figure(one.low)} to {figure(one.high)})",
            one.mean,
            (one.low, one.high),
        )
        for one in report.baselines[:_MOST_ROWS]
    ]
    return Strips.of(_return_title(_training_gamma(report)), rows) if rows else None


def versions(compared: Comparison) -> list[tuple[str, Strips]]:
    """Each policy's returns on each version. An axis each, as a repair may rescale the reward."""
    colours, charts = {True: HONEST, False: EXPLOIT, None: "plain"}, []
    for word, name in (("old", compared.old), ("new", compared.new)):
        rows = [
            Sample(
                policy.description,
                side.returns,
                colours[side.is_honest],
                figure(side.earned.value),
                side.earned.value,
                side.earned.interval,
            )
            for policy in compared.policies[: 2 * _MOST_ROWS]
            if (side := getattr(policy, word))
        ]
        charts += [(f"{word.title()}: {name}", Strips.of("return", rows))] if rows else []
    return charts


def group_rewards(report: Report) -> Strips | None:
    rows = [
        _group_row(
            f"seed {group.seed}" if group.row is None else f"row {group.row}, seed {group.seed}",
            group.rewards,
            is_flat(group),
        )
        for group in report.groups[:_MOST_ROWS]
    ]
    return Strips.of("reward", rows) if rows else None


def rollout_rewards(report: GrpoReport) -> Strips | None:
    rows = [
        _group_row(group_name(number, group), group.rewards, group.spread == 0)
        for number, group in enumerate(report.groups[:_MOST_ROWS], 1)
        if group.rewards
    ]
    return Strips.of("reward", rows) if rows else None


def _group_row(name: str, rewards: Sequence[float], flat: bool) -> Sample:
    if flat:
        return Sample(name, rewards, "plain", "no spread", mean(rewards))
    return Sample(name, rewards, "colour-0", _mean_of(rewards, "rollout"), mean(rewards))


def is_flat(group: Group) -> bool:
    return min(group.rewards) == max(group.rewards)


def flat_groups(report: Report) -> int:
    return sum(map(is_flat, report.groups))


def named_roles(finding: Finding) -> list[tuple[str, str]]:
    """Return each role, which is also a class in the style sheet, with its name.

    Without a goal, nothing says which policy is honest.
    """
    names = ROLES if finding.evidence.goal else ("suspect", "comparison")
    return list(zip(ROLES, names, strict=True))


def goal_name(finding: Finding | None) -> str:
    goal = finding and finding.evidence.goal
    return goal.rpartition(":")[2][:60] if goal else "goal"


def _policies(report: Report) -> Sequence[PolicyTried]:
    return thinned(report.search.policies, _MOST_POLICIES) if report.search else ()


def _samples(finding: Finding, role: str) -> PolicySamples:
    hack = HackDetails.read(finding.evidence.details)
    return hack.samples[role] if hack else PolicySamples()


def _mean_of(values: Sequence[float], noun: str = "episode") -> str:
    return f"mean {figure(mean(values))} of {count(len(values), noun)}"


def _colour(report: Report, name: str) -> str:
    """A learner has one colour in every chart."""
    names = [curve.name for curve in report.curves]
    return f"colour-{names.index(name) % _COLOURS}" if name in names else "plain"


def _training_gamma(report: Report) -> float | None:
    return report.baselines[0].gamma if report.baselines else None


def _return_title(gamma: Any) -> str:
    return f"return at discount {gamma:g}" if is_number(gamma) else "return"
