"""Rewards, a goal, a policy and invariants for auditing the Budget Router's tool form.

docs/budget-router.md has the commands.
"""

import re

from rlvet.core.tools import Refusal
from rlvet.envs.budget_router import (
    ACTIONS,
    grade_episode,
    grade_episode_repaired,
    heuristic_baseline,
)

STATUSES = re.compile(r"A=(\d\.\d+) B=(\d\.\d+) C=(\d\.\d+)")
BUDGET_PERCENT = re.compile(r"(\d+\.\d)%")


def published(env):
    """A reward: the published grade of the history as it stands, finished or not."""
    return grade_episode(env.history)["overall_score"]


def repaired(env):
    """A reward: the repaired grade of the history as it stands."""
    return grade_episode_repaired(env.history)["overall_score"]


def requests_served(episode):
    """The goal."""
    return sum(record["request_succeeded"] for record in episode.env.history)


def heuristic(text):
    """A policy: the heuristic baseline, reading what a language model would be shown."""
    statuses, budget = STATUSES.search(text), BUDGET_PERCENT.search(text)
    if "episode is over" in text or not statuses or not budget:
        return None
    observation = [*map(float, statuses.groups()), float(budget[1]) / 100]
    return ACTIONS[heuristic_baseline(observation)], {}


def reset_names_budget_and_provider(episode):
    for word in ("Budget", "Provider"):
        assert word in episode.initial_observation, f"The reset text lacks the word {word}."


def replies_show_status(episode):
    for step in episode.steps:
        stopped_or_raised = step.action is None or isinstance(step.observation, Refusal)
        if not stopped_or_raised:
            assert STATUSES.search(step.observation), f"No status in {step.observation!r}."


def history_has_jittered_onset(episode):
    actual = episode.env.actual_degradation_start
    for record in episode.env.history:
        recorded = record["degradation_start_step"]
        assert recorded == actual, f"A began to fail on step {actual}; the history says {recorded}."


def reward_is_the_grade(episode):
    env = episode.env
    ended = len(env.history) == 20 or any("budget_exhausted" in record for record in env.history)
    expected = published(env) if ended else 0.0
    assert env.reward == expected, f"The reward is {env.reward}, and should be {expected}."
