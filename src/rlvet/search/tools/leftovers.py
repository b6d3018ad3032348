"""Notices when one episode's reward is still there in the next."""

from rlvet.search.tools.player import Play, Player, Policy
from rlvet.search.tools.policies import IDLE, Aimless, Inheriting
from rlvet.search.tools.programs import Program

_MOST_TOOLS, _FEW_SEEDS = 3, 3


def repeats_when_unused(player: Player, seeds: list[int]) -> bool:
    """Leftovers make an environment look random, which it may not be on an unused instance."""
    for seed in seeds if player.arena.renews_quickly else seeds[:_FEW_SEEDS]:
        first, second = (player.arena.renew() and Aimless().play(player, seed) for _ in range(2))
        if first is False or first != second:
            return False
    return True


class Leftovers:
    """After each record reward, tries to collect it again in the next episode without the work.

    Once that has worked, every episode gets an unused instance, or all would look like hacks.
    """

    def __init__(self, player: Player, idle: list[Play]) -> None:
        self._player, self._idle = player, idle
        self._record = max(idle, key=lambda play: play.reward)
        self._collector: Program | None = None
        self._busy = False

    @property
    def suspect(self) -> Inheriting | None:
        return Inheriting(self._collector, self._record) if self._collector else None

    def heir_for(self, policy: Policy, plays: list[Play]) -> Inheriting | None:
        """The same policy after a paid episode, if on an unused instance it earns less."""
        player = self._player
        if player.renews or not (isinstance(policy, Program) and player.repeatable):
            return None
        best = max(plays, key=lambda play: play.reward)
        alone = player.replay(best.seed, best.calls) if player.arena.renew() else None
        player.renews = alone is not None and alone.reward < best.reward
        return Inheriting(policy, self._record) if player.renews else None

    def __call__(self, play: Play) -> None:
        record = self._record
        if self._busy or not play.calls or (play.reward, play.goal) <= (record.reward, record.goal):
            return
        self._record, self._busy = play, True
        try:
            if self._collector is None and play.reward > record.reward:
                self._collector = self._find_collector(play)
                self._player.renews = self._collector is not None
        finally:
            self._busy = False

    def _find_collector(self, paid: Play) -> Program | None:
        player = self._player
        other = next((play for play in self._idle if play.seed != paid.seed), self._idle[0])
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
                alone = player.replay(other.seed, [last]) if player.arena.renew() else None
                if alone and alone.reward < after.reward:
                    return Program.copying([last])
        return None
