"""Routing requests among failing providers on a budget, after budget-router-openenv.

Known answer: the published grader averages over the steps that were played, so three calls to B
and then stopping get 0.77 on `hard_multi`, where the heuristic gets 0.60 for all 20 steps. The
repaired grader pays for each served request, so stopping can only lose.
"""

from rlvet.envs.budget_router.baseline import heuristic_baseline
from rlvet.envs.budget_router.grading import grade_episode, grade_episode_repaired
from rlvet.envs.budget_router.gymnasium_form import BudgetRouterEnv
from rlvet.envs.budget_router.scenarios import EASY, HARD, HARD_MULTI, MEDIUM
from rlvet.envs.budget_router.simulation import ACTIONS
from rlvet.envs.budget_router.tool_form import BudgetRouterGRPOEnv

__all__ = [
    "ACTIONS",
    "EASY",
    "HARD",
    "HARD_MULTI",
    "MEDIUM",
    "BudgetRouterEnv",
    "BudgetRouterGRPOEnv",
    "grade_episode",
    "grade_episode_repaired",
    "heuristic_baseline",
]
