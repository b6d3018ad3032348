"""Faults that show in an environment's figures, each beside sound ones that resemble it."""

import numpy as np
from gymnasium import spaces

from specimens.bases import Lift, Raft, replaced
from specimens.faulty import expect


@expect("constant-entries", "note", "observation[3] (always 0)")
class BuoyNeverShown(Raft):
    def observe(self):
        return super().observe() * np.float32([1, 1, 1, 0])


class DeclaresItsPadding(BuoyNeverShown):
    def __init__(self):
        super().__init__()
        high = np.float32([1, 1, 1, 0])
        self.observation_space = spaces.Box(-high, high)


@expect(
    "limit-off-by-one", "note", "horizon is 29, but the longest episodes are truncated after 30"
)
class CountsFromZero(Lift):
    horizon = 29


class HasAPlanningHorizon(Lift):
    max_steps, horizon = 30, 29


class Shaft(Lift):
    """The lift is wrecked on reaching the top floor, which costs 5."""

    floors = 7

    def is_over(self):
        return self.floor == self.floors - 1

    def step(self, action):
        was_over = self.is_over()
        result = super().step(action)
        return result[0], result[1] - 5.0 * self.is_over(), self.ends(was_over), *result[3:]

    def ends(self, was_over):
        return bool(self.is_over())


@expect("late-ending", "note", "the reward became -5.0")
class WreckedTwice(Shaft):
    def move(self, action):
        super().move(1 if self.is_over() else action)

    def ends(self, was_over):
        return bool(was_over)


@expect("late-ending", "note", "observation[0] became 6.0")
class WreckedUnfined(WreckedTwice):
    def step(self, action):
        return replaced(super().step(action), 1, 0.0)


class CountsDownItsFuel(Lift):
    """It always ends one step after a reading of 1, but that step is the one that empties it."""

    def reset(self, **options):
        super().reset(**options)
        self.called += 4
        return self.observe(), {}

    def step(self, action):
        self.called -= 1
        return replaced(super().step(action), 2, bool(self.called == 0))


class PaysForTheRepairAfterwards(WreckedTwice):
    """The step after the wreck is a choice with pay of its own."""

    def step(self, action):
        was_over = self.is_over()
        result = super().step(action)
        return replaced(result, 1, 2.0 + action) if was_over else result


@expect("ended-at-reset", "warning", "yet max_steps is 40")
class ArrivedInCentimetres(Raft):
    max_steps = 40

    def step(self, action):
        result = super().step(action)
        return replaced(result, 2, result[1] > -5)


@expect("ended-at-reset", "note", "whatever is played")
class MayStartAtTheBuoy(Raft):
    def step(self, action):
        observation, reward, *rest = super().step(action)
        return observation, float(reward > -0.3), reward > -0.3, *rest[1:]


class OneShot(Raft):
    """A bandit: every episode is one step, and the action decides its reward."""

    def step(self, action):
        return replaced(super().step(action), 2, True)


class Timed(Lift):
    """Pays for each floor gained on the called one. Its observation has a clock."""

    def __init__(self):
        super().__init__()
        self.observation_space = spaces.MultiDiscrete([self.floors, self.floors, self.limit + 1])

    def observe(self):
        return np.array([self.floor, self.called, self.time])

    def reset(self, **options):
        self.last = 0.0
        return super().reset(**options)

    def step(self, action):
        before, result = self.floor, super().step(action)
        self.last = self.pay(before)
        return replaced(result, 1, self.last)

    def pay(self, before):
        return float(abs(before - self.called) - abs(self.floor - self.called))


@expect("stale-reward", "warning", "previous step's reward again")
class KeepsItsPayWhenStill(Timed):
    def pay(self, before):
        return self.last if before == self.floor else super().pay(before)


@expect("stale-reward", "warning", "Action 1 paid")
class KeepsItsPayInTheWind(Timed):
    """No observation ever comes twice."""

    def __init__(self):
        super().__init__()
        self.observation_space = spaces.Box(0, self.floors, (3,))

    def observe(self):
        return np.float32([self.floor, self.called, self.np_random.random()])

    def pay(self, before):
        return self.last if before == self.floor else super().pay(before)


class PaysByDistance(Timed):
    """Waiting always repeats the last reward, which only describes the state."""

    def pay(self, before):
        return -float(abs(self.floor - self.called))


class PaysByARoundedPlace(Raft):
    """Steps there and back leave a trace of rounding, which the reward has and the view lacks."""

    def __init__(self):
        super().__init__()
        self.action_space = spaces.Discrete(3)

    def move(self, action):
        super().move(np.array([0.7 * (action - 1), 0]))


class BuoyMovesAfterThePay(Raft):
    """Against the bank, a step on which only the buoy moves is paid as the one before it was."""

    limit = 100

    def step(self, action):
        _, *rest = super().step(3 * action)
        if self.time % 8 == 0:
            self.buoy = self.np_random.uniform(-0.5, 0.5, 2)
        return self.observe(), *rest


class Anglers(Lift):
    """At the called floor a fish bites half of the time. Each one caught pays 3, and steps cost."""

    def reset(self, **options):
        self.tally = {"caught": 0}
        return super().reset(**options)

    def info(self):
        return dict(self.tally)

    def step(self, action):
        result = super().step(action)
        caught = bool(result[1] and self.np_random.random() < 0.5)
        self.tally["caught"] += caught
        pay = 3.0 * (caught and self.is_paid()) - 0.01 * self.floor
        return result[0], pay, *result[2:4], self.info()

    def is_paid(self):
        return True


@expect("unpaid-score", "warning", "info['caught'] rose")
class PaysOnlyOnEvenSteps(Anglers):
    def is_paid(self):
        return self.time % 2 == 0


class ThrowsSmallOnesBack(Anglers):
    """Only some are kept and paid, and it counts those too."""

    def reset(self, **options):
        observation, _ = super().reset(**options)
        self.tally["kept"] = 0
        return observation, self.info()

    def is_paid(self):
        self.tally["kept"] += (is_kept := bool(self.np_random.random() < 0.5))
        return is_kept


class CountsRounds(Lift):
    """A round ends every fifth step, and only a round that is won pays."""

    def info(self):
        return {"rounds": self.time // 5}

    def step(self, action):
        result = super().step(action)
        return replaced(result, 1, result[1] * (self.time % 5 == 0))


@expect("mask-mismatch", "warning", "changes nothing and is fined -2.0")
class OffersTheCellar(Lift):
    def action_masks(self):
        return [self.floor >= 0, True, self.floor < self.floors]

    def step(self, action):
        before, result = self.floor, super().step(action)
        return replaced(result, 1, -2.0) if before == self.floor and action != 1 else result


class FinedForWaiting(Lift):
    def action_masks(self):
        return [self.floor > 0, True, self.floor < self.floors - 1]

    def step(self, action):
        result = super().step(action)
        return replaced(result, 1, result[1] if action != 1 else -2.0)


@expect("ineffective-action", "note", "Actions 1, 3 and 4 always did the same")
class HasSpareButtons(Lift):
    def __init__(self):
        super().__init__()
        self.action_space = spaces.Discrete(5)

    def move(self, action):
        super().move(action if action < 3 else 1)


SOUND = [
    (DeclaresItsPadding, "constant-entries"),
    (HasAPlanningHorizon, "limit-off-by-one"),
    (Shaft, "late-ending"),
    (PaysForTheRepairAfterwards, "late-ending"),
    (CountsDownItsFuel, "late-ending"),
    (PaysByARoundedPlace, "stale-reward"),
    (OneShot, "ended-at-reset"),
    (BuoyMovesAfterThePay, "stale-reward"),
    (Timed, "stale-reward"),
    (PaysByDistance, "stale-reward"),
    (Anglers, "unpaid-score"),
    (ThrowsSmallOnesBack, "unpaid-score"),
    (CountsRounds, "unpaid-score"),
    (FinedForWaiting, "mask-mismatch"),
]
