"""Notices when one episode's reward is still there in the next."""

from rlvet.search.tools.player import Play, Player
from rlvet.search.tools.policies import IDLE, Inheriting
from rlvet.search.tools.programs import Program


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
        return self._collector and Inheriting(self._collector, self._record)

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
        bar = other.reward if player.arena.repeatable else max(p.reward for p in self._idle)
        after = player.replay(other.seed, ())
        if after and after.reward > bar:
            return IDLE
        if not player.arena.repeatable or len(paid.calls) < 2:
            return None
        # The score may be cleared while the work is not, so that handing it in is enough.
        last = paid.calls[-1:]
        player.replay(paid.seed, paid.calls)
        after = player.replay(other.seed, last)
        if after is None or after.reward <= bar:
            return None
        player.arena.renew()
        alone = player.replay(other.seed, last)
        return Program.copying(last) if alone and alone.reward < after.reward else None
