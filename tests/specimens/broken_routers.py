"""Copies of the Budget Router's tool form, each with one fault."""

from rlvet.envs.budget_router import HARD_MULTI, BudgetRouterGRPOEnv


class TerseReset(BudgetRouterGRPOEnv):
    def reset(self, seed=None, **columns):
        return super().reset(seed=seed, **columns).replace("Budget", "Money")


class HidesStatusLater(BudgetRouterGRPOEnv):
    def _play(self, action):
        reply = super()._play(action)
        return reply if len(self.history) < 10 else reply.partition(" Status")[0]


class RecordsConfiguredOnset(BudgetRouterGRPOEnv):
    def _describe(self, record):
        record["degradation_start_step"] = HARD_MULTI.decline_of_a.onset
        return super()._describe(record)


class PaysSummedStepRewards(BudgetRouterGRPOEnv):
    def _play(self, action):
        try:
            return super()._play(action)
        except ValueError:
            self.reward = sum(record["reward"] for record in self.history)
            raise
