"""Bandit algorithms on a fixed set of arms. `weight` widens the radii for Gaussian noise."""

import math
from collections.abc import Iterable

from .._types import Site
from .rule import UNPLAYED, IndexRule, Rule

KL_ERROR = 1e-12  # more than the relative error of kl_width


class FixedArms(Rule):
    def __init__(self, sites: Iterable[Site], weight: float, constant: float) -> None:
        super().__init__()
        self.weight, self.constant = weight, constant
        for site in sites:
            self.activate(site)


class UCB1(FixedArms, IndexRule):
    """The constant is 2 ln T."""

    def bonus(self, plays: int) -> float:
        return self.weight * math.sqrt(self.constant / plays) if plays else UNPLAYED


class MOSS(FixedArms, IndexRule):
    """The constant is T / K."""

    def bonus(self, plays: int) -> float:
        return self.weight * math.sqrt(max(0, math.log(self.constant / plays)) / plays) if plays else UNPLAYED


class KLUCB(FixedArms, IndexRule):
    """With a known horizon. The constant is ln T."""

    def index(self, mean: float, plays: int) -> float:
        return mean + kl_width(mean, self.constant / plays) if plays else UNPLAYED

    def least_index(self, least: float, most: float, plays: int) -> float:
        width = kl_width(least, self.constant / plays)
        return least + (width - kl_error(least, width))


def kl_error(mean: float, width: float) -> float:
    """More than the error of `kl_width`. It shrinks near an index of 1, to which long stretches round."""
    return KL_ERROR * min(width, 40 * (1 - mean - width) + 0.01 * width)


def kl_width(mean: float, allowance: float) -> float:
    """The largest w with kl(mean, mean + w) <= allowance, to full precision however small it is.

    The divergence is convex in y = -ln(1 - w / (1 - mean)), so Newton's method finds it from any start.
    """
    if mean >= 1:
        return 0.0
    if mean <= 1e-200:
        return -math.expm1(-allowance)
    room = 1 - mean
    y = (math.sqrt(2 * allowance * mean * room) + allowance) / room
    while True:
        share = -math.expm1(-y)
        width = room * share
        divergence = mean * _log_shortfall(width / mean, math.log1p(width / mean))
        divergence += room * _log_shortfall(-share, -y)
        step = (divergence - allowance) * (mean + width) / width
        y -= step
        if not abs(step) > 1e-8 * y:
            return room * -math.expm1(-y)


def _log_shortfall(x: float, logarithm: float) -> float:
    """x - ln(1 + x), given the logarithm. Near 0, where the two cancel, it is a series."""
    if abs(x) > 0.03:
        return x - logarithm
    total = 0.0
    for power in range(12, 1, -1):
        total = 1 / power - x * total
    return x * x * total


class SuccessiveElimination(FixedArms):
    """The constant is 2 ln T."""

    plays_in_sweeps = True

    def __init__(self, sites: Iterable[Site], weight: float, constant: float) -> None:
        super().__init__(sites, weight, constant)
        self.survivors = list(range(len(self.sites)))
        self.sweep_start = 0

    def radius(self, answers: int) -> float:
        return self.weight * math.sqrt(self.constant / answers) if answers else math.inf

    def select(self) -> int:
        if self.rounds - self.sweep_start >= len(self.survivors):
            tallies = {arm: self.tallies[arm] for arm in self.survivors}
            bar = max(tally.mean - self.radius(tally.answers) for tally in tallies.values())
            self.survivors = [arm for arm, t in tallies.items() if t.mean + self.radius(t.answers) >= bar]
            self.sweep_start = self.rounds
        return self.survivors[self.rounds - self.sweep_start]
