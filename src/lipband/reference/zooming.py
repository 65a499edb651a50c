"""The zooming algorithm, as in section 3.1 of the lecture, and with other radii."""

import math
from collections.abc import Callable
from functools import cache

from .cover import Cover
from .rule import UNPLAYED, IndexRule


class Zooming(IndexRule):
    """With horizon 0 it is the anytime form: phases of 2, 4, 8... rounds, each a fresh start."""

    def __init__(self, cover: Cover, horizon: int, multiple: float = 1.0) -> None:
        super().__init__()
        self.cover, self.horizon, self.multiple = cover, horizon, multiple
        self.phase_end: float = 0

    def radius(self, plays: int) -> float:
        """The confidence radius, sqrt(2 ln T / (n + 1))."""
        return math.sqrt(self.two_log_t / (plays + 1))

    def bonus(self, plays: int) -> float:
        """The index is the mean so far plus twice the radius. A new arm with a small ball goes first."""
        return UNPLAYED if plays == 0 and self.radius(0) < 1 else 2 * self.radius(plays)

    def select(self) -> int:
        self.keep_covered()
        return super().select()  # the selection rule: the active arm with the largest index

    def keep_covered(self) -> None:
        """The activation rule. Distances are capped at 1, so with the lecture's radius one arm is enough."""
        if self.rounds >= self.phase_end:
            self.begin_phase()
        while site := self.cover.uncovered(self.sites[self.first :], self.balls()):
            self.activate(site)

    def balls(self) -> list[float]:
        return [self.radius(tally.peak) for tally in self.tallies[self.first :]]

    def begin_phase(self) -> None:
        self.length = length = int(self.horizon or self.phase_end + 2)
        self.phase_end = math.inf if self.horizon else self.phase_end + length
        self.two_log_t = 2 * math.log(max(length, 2)) * (self.multiple * self.multiple)
        self.first = len(self.sites)
        self.cover.restart()


class GivenZooming(Zooming):
    """With the user's radius: `radius_for(T)` is a function of the plays."""

    def __init__(
        self, cover: Cover, horizon: int, radius_for: Callable[[int], Callable[[int], float]]
    ) -> None:
        super().__init__(cover, horizon)
        self.radius_for = radius_for

    def radius(self, plays: int) -> float:
        return self.given(plays)

    def begin_phase(self) -> None:
        super().begin_phase()
        self.given = cache(self.radius_for(self.length))


class BernsteinZooming(Zooming):
    """The radius follows the variance, and so may rise. A ball has the least radius so far."""

    def __init__(self, cover: Cover, horizon: int, variance: float | None) -> None:
        super().__init__(cover, horizon)
        self.variance = variance  # if it is known
        self.least: dict[int, float] = {}

    def least_radius(self, least: float, most: float, plays: int) -> float:
        """sqrt(2 V ln T / (n + 1)) + 3 ln T / (n + 1), with the least V = mean * (1 - mean) in a range."""
        variance = max(least, 0) * max(1 - most, 0) if self.variance is None else self.variance
        share = self.two_log_t / (plays + 1)
        return math.sqrt(variance * share) + 1.5 * share

    def index(self, mean: float, plays: int) -> float:
        return self.least_index(mean, mean, plays)

    def least_index(self, least: float, most: float, plays: int) -> float:
        return least + 2 * self.least_radius(least, most, plays)

    def ball(self, arm: int) -> float:
        return self.least.get(arm, self.least_radius(0, 0, 0))

    def balls(self) -> list[float]:
        return [self.ball(arm) for arm in range(self.first, len(self.sites))]

    def learn(self, arm: int, reward: float) -> None:
        self.recount(arm)

    def recount(self, arm: int) -> None:
        tally = self.tallies[arm]
        mean, open_plays = tally.mean, tally.plays - tally.answers
        if open_plays:  # each counts as a half, so as not to hide variance
            mean = (tally.total + 0.5 * open_plays) / tally.plays
        self.least[arm] = min(self.ball(arm), self.least_radius(mean, mean, tally.plays))
