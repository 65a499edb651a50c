"""Ready problems, each with its true maximum. They can be pickled, so they run on any executor."""

import math
import operator
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from .. import _checks
from .._lengths import length_of, straight_length
from .._types import Arm, Floats
from ..spaces import Box, Interval
from .noise import Bernoulli, Noise
from .problem import Problem

COINS = Bernoulli()
MOST_DIMENSIONS = 10_000
MEDIAN_VALUE, BEST_REVENUE = 22, 11.848223633807244  # of `pricing`


def cone(dim: int = 1, *, peak: ArrayLike | None = None, p: float = 2, noise: Noise = COINS) -> Problem:
    """One sharp peak on the unit cube: the mean is 0.9 - ‖x - peak‖, cut off at 0.

    Args:
        dim: The number of dimensions.
        peak: The best arm; by default (0.37, 0.61, 0.37, ...).
        p: The distance is l_p.
        noise: By default, coin flips.

    Examples:
        >>> lb.problems.cone().mean(0.37)
        0.9
    """
    space, top = _cube(dim, p), _peak(dim, peak, (0.37, 0.61))
    return Problem(space, partial(_radial, _cone, top, p), lipschitz=1, best=0.9, noise=noise)


def parabola(dim: int = 1, *, peak: ArrayLike | None = None, p: float = 2, noise: Noise = COINS) -> Problem:
    """One round peak on the unit cube: the mean is 0.8 - 0.8 ‖x - peak‖², cut off at 0.

    Args:
        dim: The number of dimensions.
        peak: The best arm; by default (0.61, 0.37, 0.61, ...).
        p: The distance is l_p.
        noise: By default, coin flips.

    Examples:
        >>> lb.problems.parabola(2).mean([0.61, 0.37])
        0.8
    """
    space, top = _cube(dim, p), _peak(dim, peak, (0.61, 0.37))
    steepest = 1.6 * min(1.0, length_of([max(x, 1 - x) for x in top], p))
    return Problem(
        space, partial(_radial, _parabola, top, p), lipschitz=max(1, steepest), best=0.8, noise=noise
    )


def flat(dim: int = 1, *, p: float = 2, noise: Noise = COINS) -> Problem:
    """No peak at all: the mean is 1/2 everywhere on the unit cube. A Lipschitz constant of 1 is assumed.

    Args:
        dim: The number of dimensions.
        p: The distance is l_p.
        noise: By default, coin flips.

    Examples:
        >>> lb.problems.flat().mean(0.2)
        0.5
    """
    return Problem(_cube(dim, p), _half, lipschitz=1, best=0.5, noise=noise)


def bump(
    dim: int = 1,
    *,
    peak: ArrayLike | None = None,
    eps: float = 0.1,
    lipschitz: float = 1,
    p: float = 2,
    noise: Noise = COINS,
) -> Problem:
    """A small bump on a flat unit cube: the mean is 1/2 + max(0, eps - lipschitz ‖x - peak‖).

    This is the instance I(peak, eps) of the lecture's lower bound.

    Args:
        dim: The number of dimensions.
        peak: The best arm; by default (0.71, 0.29, 0.71, ...).
        eps: The bump's height, at most 1/2.
        lipschitz: The slope of its sides.
        p: The distance is l_p.
        noise: By default, coin flips.

    Examples:
        >>> problem = lb.problems.bump(peak=0.3)
        >>> problem.mean(0.3), problem.mean(0.8)
        (0.6, 0.5)
    """
    space, top = _cube(dim, p), _peak(dim, peak, (0.71, 0.29))
    eps = _checks.number("eps", _checks.positive("eps", eps), least=0, most=0.5)
    profile = partial(_bump, eps, _checks.positive("lipschitz", lipschitz))
    return Problem(space, partial(_radial, profile, top, p), lipschitz=lipschitz, best=0.5 + eps, noise=noise)


def two_sine(*, noise: Noise = COINS) -> Problem:
    """Many peaks on [0, 1], two of them close in height: the mean is (sin 13x sin 27x + 1) / 2.

    Args:
        noise: By default, coin flips.

    Examples:
        >>> round(lb.problems.two_sine().best, 3)
        0.976
    """
    return Problem(Interval(0, 1), _two_sine, lipschitz=13.5, best=0.975599143811575, noise=noise)


def garland(*, noise: Noise = COINS) -> Problem:
    """Many sharp peaks on [0, 1]: the mean is x (1 - x) (4 - √|sin 60x|).

    It has no Lipschitz constant; 10 is assumed.

    Args:
        noise: By default, coin flips.

    Examples:
        >>> round(lb.problems.garland().best, 3)
        0.998
    """
    top = math.pi / 6
    return Problem(Interval(0, 1), _garland, lipschitz=10, best=4 * top * (1 - top), noise=noise)


def double_sine(*, noise: Noise = COINS) -> Problem:
    """A mean on [0, 1] that swings ever faster as it nears its maximum of 0 at 1/2.

    With u = |2x - 1|, it swings between -u^0.32 and -u^1.74 as sin(π log₂ u) does. Rewards are in [-1, 0]. It
    has no Lipschitz constant; 10 is assumed.

    Args:
        noise: By default, coin flips.

    Examples:
        >>> lb.problems.double_sine().mean(0.5)
        0.0
    """
    return Problem(Interval(0, 1), _double_sine, lipschitz=10, best=0, noise=noise, reward_range=(-1, 0))


def pricing() -> Problem:
    """Setting a price in [5, 80]. The reward is the price if the visitor buys, and otherwise 0.

    What a visitor would pay is log-normal, with median 22 and sigma 0.5.

    Examples:
        >>> lb.problems.pricing().mean(22)  # half of them buy
        11.0
    """
    sale, best = Bernoulli(payoff=float), BEST_REVENUE
    return Problem(Interval(5, 80), revenue, lipschitz=1, best=best, noise=sale, reward_range=(0, 80))


def himmelblau(*, noise: Noise = COINS) -> Problem:
    """Four equal peaks on [-5, 5]²: Himmelblau's function, turned over and scaled to [0, 1].

    Args:
        noise: By default, coin flips.

    Examples:
        >>> lb.problems.himmelblau().mean([3, 2])
        1.0
    """
    return Problem(Box([-5, -5], [5, 5]), _himmelblau, lipschitz=0.74, best=1, noise=noise)


def branin(*, noise: Noise = COINS) -> Problem:
    """Three equal peaks on [-5, 10] × [0, 15]: Branin's function, turned over and scaled to [0, 1].

    Args:
        noise: By default, coin flips.

    Examples:
        >>> round(lb.problems.branin().mean([3.1416, 2.275]), 3)
        1.0
    """
    return Problem(Box([-5, 0], [10, 15]), _branin, lipschitz=0.37, best=1, noise=noise)


def hartmann(*, noise: Noise = COINS) -> Problem:
    """Unequal peaks on [0, 1]³: Hartmann's function, turned over and divided by 4.

    Args:
        noise: By default, coin flips.

    Examples:
        >>> round(lb.problems.hartmann().mean([0.115, 0.556, 0.853]), 3)
        0.966
    """
    return Problem(_cube(3, 2), _hartmann, lipschitz=4.6, best=0.9656949468331657, noise=noise)


def _cube(dim: int, p: float) -> Box | Interval:
    dim, p = _checks.whole("dim", dim, 1, MOST_DIMENSIONS), _checks.norm_order(p)
    return Interval(0, 1) if dim == 1 else Box([0] * dim, [1] * dim, p=p)


def _peak(dim: int, peak: ArrayLike | None, pattern: Sequence[float]) -> list[float]:
    if peak is None:
        return [pattern[axis % len(pattern)] for axis in range(int(dim))]
    given = _checks.array("peak", peak, 0, 1)
    if given.size not in (1, dim) or (given < 0).any() or (given > 1).any():
        raise ValueError(
            f"peak must be a point of the unit cube in {dim} dimensions, got {_checks.show(peak)}"
        )
    return list(np.broadcast_to(given, int(dim)).tolist())


def _radial(profile: Callable[[float], float], peak: list[float], p: float, x: Arm) -> float:
    if len(peak) == 1:
        return profile(abs(x - peak[0]))
    gaps = map(operator.sub, x.tolist(), peak)
    return profile(straight_length(gaps) if p == 2 else length_of(list(map(abs, gaps)), p))


def _cone(away: float) -> float:
    return 0.9 - away if away < 0.9 else 0.0


def _parabola(away: float) -> float:
    return 0.8 - 0.8 * away * away if away < 1 else 0.0


def _bump(eps: float, slope: float, away: float) -> float:
    return 0.5 + (eps - slope * away) if slope * away < eps else 0.5


def _half(x: Arm) -> float:
    return 0.5


def _two_sine(x: float) -> float:
    return (math.sin(13 * x) * math.sin(27 * x) + 1) / 2


def _garland(x: float) -> float:
    return x * (1 - x) * (4 - math.sqrt(abs(math.sin(60 * x))))


def _double_sine(x: float) -> float:
    away = 2 * abs(x - 0.5)
    if away == 0:
        return 0.0
    upper, lower = -math.pow(away, -math.log2(0.3)), -math.pow(away, -math.log2(0.8))
    return lower + (upper - lower) * (1 + math.sin(math.pi * math.log2(away))) / 2


def revenue(price: float, median: float = MEDIAN_VALUE) -> float:
    return price * math.erfc(math.log(price / median) / (0.5 * math.sqrt(2))) / 2


_revenue = revenue  # its name in older pickles of `pricing()`


def _himmelblau(point: Floats) -> float:
    x, y = point.tolist()
    return float(1 - ((x * x + y - 11) ** 2 + (x + y * y - 7) ** 2) / 890)


def _branin(point: Floats) -> float:
    x, y = point.tolist()
    valley = y - 5.1 * (x / (2 * math.pi)) ** 2 + 5 * x / math.pi - 6
    return float(1 - (valley**2 + 10 * (1 - 1 / (8 * math.pi)) * (1 + math.cos(x))) / 308)


_HEIGHTS = np.array([1.0, 1.2, 3.0, 3.2])
_SHARPNESS = np.array([[3, 10, 30], [0.1, 10, 35]] * 2)
_CENTRES = np.array([[3689, 1170, 2673], [4699, 4387, 7470], [1091, 8732, 5547], [381, 5743, 8828]]) / 1e4


def _hartmann(point: Floats) -> float:
    return float(_HEIGHTS @ np.exp(-(_SHARPNESS * (point - _CENTRES) ** 2).sum(axis=1)) / 4)
