"""Foresees how many arms zooming will come to need: in a box, from the gaps of those that it has.

At a level h above the best mean, an arm with the gap g has a radius of (h + g) / 2, and so about
c / (h + g)^2 plays. When the level has fallen to k, its ball has made way for ((h + g) / (k + g))^dim others.
"""

import math
from collections.abc import Callable

import numpy as np

from .._types import Floats
from ..policies import seen_by
from ..policies.zooming import Zooming, phase_length, radii_after
from ..spaces import geometry_of
from .match import Terms, briefing_for
from .pace import Arms
from .rewards import Rewards


@np.errstate(all="ignore")  # a huge radius or a small exponent may overflow
def foresee_arms(terms: Terms, rewards: Rewards, rounds: int) -> Arms | None:
    policy, problem, horizon, seed, _, _ = terms
    if not isinstance(policy, Zooming):
        return None
    geometry = geometry_of(seen_by(policy, problem.space))
    if (box := geometry.box) is None:  # it may need every arm, and again in each phase
        return None if policy.anytime else Arms(rewards.size, geometry.finite.size)
    low, high = problem.reward_range
    means = (rewards.true_means() - low) / (high - low)
    gaps = max((problem.best - low) / (high - low), means.max()) - means
    counts = np.full(len(gaps), rounds // len(gaps) + 1)
    length = phase_length(horizon) if policy.anytime else horizon
    c = 4 * counts * radii_after(policy, briefing_for(problem, horizon, seed), length, counts, means) ** 2
    level = level_after(rounds, lambda h: c / (h + gaps) ** 2)

    def heirs(k: float) -> Floats:
        return np.asarray(((level + gaps) / (k + gaps)) ** (box.dim / box.exponent))

    last_level = level_after(horizon, lambda k: heirs(k) * c / (k + gaps) ** 2)
    return Arms(len(gaps), float(heirs(last_level).sum()))


def level_after(rounds: int, plays_at: Callable[[float], Floats]) -> float:
    low, high = 1e-15, 1e3
    while high > 1.001 * low:
        level = math.sqrt(low * high)
        low, high = (level, high) if plays_at(level).sum() > rounds else (low, level)
    return low
