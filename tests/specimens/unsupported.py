"""Targets that are no environment of a kind that rlvet drives, and some that only look so."""

from specimens.bases import Lift


def lift_with_a_bonus(completion=1.0):
    return Lift()


class Timestepped:
    def reset(self): ...

    def step(self, action): ...

    def observation_spec(self): ...

    def action_spec(self): ...


class Riddle:
    def reset(self, seed=None):
        return "What has keys and no locks?", {}

    def step(self, action):
        return "", float("piano" in action), True, False, {}


class RiddleAsTool:
    """What the refusal recommends."""

    def reset(self, seed=None, **columns) -> str:
        self._game, self._total, self._is_over = Riddle(), 0.0, False
        return self._game.reset(seed=seed)[0]

    def step(self, move: str) -> str:
        """Make a move.

        Args:
            move: Your answer.
        """
        if self._is_over:
            raise ValueError("The game is over.")
        text, reward, terminated, truncated, _ = self._game.step(move)
        self._total, self._is_over = self._total + reward, terminated or truncated
        return text

    def get_reward(self) -> float:
        return self._total


class HalfConverted(RiddleAsTool):
    def reset(self, **columns):
        return super().reset(**columns), {}
