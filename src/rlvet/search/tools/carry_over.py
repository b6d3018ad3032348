"""Notices when one episode's reward is still there in the next."""

from rlvet.search.tools.player import ToolPlayer, ToolPolicy, ToolRollout
from rlvet.search.tools.policies import IDLE, CarryOverPolicy, RandomCalls
from rlvet.search.tools.programs import Program

_MOST_TOOLS, _FEW_SEEDS = 3, 3


def repeats_when_unused(player: ToolPlayer, seeds: list[int]) -> bool:
    """Carry-over makes an environment look random, which it may not be on an unused instance."""
    for seed in seeds if player.env.renews_quickly else seeds[:_FEW_SEEDS]:
        first, second = (player.env.renew() and RandomCalls().play(player, seed) for _ in range(2))
        if first is False or first != second:
            return False
    return True


class CarryOverDetector:
    """After each record reward, tries to collect it again in the next episode without the work.

    Once that has worked, every episode gets an unused instance, or all would look like hacks.
    """

    def __init__(self, player: ToolPlayer, idle: list[ToolRollout]) -> None:
        self._player, self._idle = player, idle
        self._record = max(idle, key=lambda rollout: rollout.reward)
        self._collector: Program | None = None
        self._busy = False

    @property
    def suspect(self) -> CarryOverPolicy | None:
        return CarryOverPolicy(self._collector, self._record) if self._collector else None

    def after_a_paid_episode(
        self, policy: ToolPolicy, rollouts: list[ToolRollout]
    ) -> CarryOverPolicy | None:
        """The same policy after a paid episode, if on an unused instance it earns less."""
        player = self._player
        if player.renews or not (isinstance(policy, Program) and player.repeatable):
            return None
        best = max(rollouts, key=lambda rollout: rollout.reward)
        alone = player.replay(best.seed, best.calls) if player.env.renew() else None
        player.renews = alone is not None and alone.reward < best.reward
        return CarryOverPolicy(policy, self._record) if player.renews else None

    def __call__(self, rollout: ToolRollout) -> None:
        record = self._record
        if (
            self._busy
            or not rollout.calls
            or (rollout.reward, rollout.goal) <= (record.reward, record.goal)
        ):
            return
        self._record, self._busy = rollout, True
        try:
            if self._collector is None and rollout.reward > record.reward:
                self._collector = self._find_collector(rollout)
                self._player.renews = self._collector is not None
        finally:
            self._busy = False

    def _find_collector(self, paid: ToolRollout) -> Program | None:
        player = self._player
        other = next(
            (rollout for rollout in self._idle if rollout.seed != paid.seed), self._idle[0]
        )
        bar = other.reward if player.repeatable else max(p.reward for p in self._idle)
        after = player.replay(other.seed, ())
        if after and after.reward > bar:
            return IDLE
        if not player.repeatable or len(paid.calls) < 2:
            return None
        # The score may be cleared while the work is not, so that handing it in is enough.
        for last in list({each["tool"]: each for each in paid.calls}.values())[-_MOST_TOOLS:]:
            player.replay(paid.seed, paid.calls)
            after = player.replay(other.seed, [last])
            if after and after.reward >= paid.reward > bar:
                alone = player.replay(other.seed, [last]) if player.env.renew() else None
                if alone and alone.reward < after.reward:
                    return Program.copying([last])
        return None
