"""How rewards scatter around their mean."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .. import _checks
from .._types import Arm, Floats

ROUNDING = 1e-12  # as a share of the reward range

Given = tuple[Any, ...]
Limits = tuple[float, float]

# A reward is a straight-line function of a draw from the reward table. These are its values at 0 and at 1,
# and the chance of a 1 where draws are coins.
Outcomes = tuple[float, float, float]


class Noise(ABC):
    @abstractmethod
    def _outcomes(self, arm: Arm, mean: float, low: float, high: float) -> Outcomes:
        """The arm may be None, unless `_needs_arm`."""

    def _needs_arm(self) -> bool:
        return False

    @abstractmethod
    def _reward(self, arm: Arm, given: Given, mean: float, limits: Limits, rng: np.random.Generator) -> float:
        """One, for a problem whose mean is also `given` a context or a round."""

    def _radius_factor(self, width: float) -> float:
        return 1.0


@dataclass(frozen=True)
class Bernoulli(Noise):
    """Noise like a coin flip: a reward is one of two values, by default the ends of the reward range.

    Args:
        payoff: A function of the arm. The reward is then `payoff(arm)` or 0, as in a sale at a price. Both
            must lie in the reward range.

    Examples:
        >>> sale = lb.Bernoulli(payoff=lambda price: price)
        >>> shop = lb.Problem(lb.Interval(0, 1), lambda price: price * (1 - price), noise=sale, best=0.25)
        >>> run = lb.simulate(lb.Grid(arms=[0.4]), shop, 100, seed=0, trace=True)
        >>> sorted(set(run.rewards.tolist()))
        [0.0, 0.4]
    """

    payoff: Callable[[Arm], float] | None = None

    def __post_init__(self) -> None:
        if self.payoff is not None:
            _checks.function("payoff", self.payoff)

    def _outcomes(self, arm: Arm, mean: float, low: float, high: float) -> Outcomes:
        if self.payoff is not None:
            payoff, rounding = self.payoff(arm), ROUNDING * (high - low)
            if type(payoff) is not float or not low <= payoff <= high:
                payoff = _checks.number(
                    f"the payoff at arm {_checks.show(arm)}", payoff, least=low, most=high
                )
            low, high = (0.0, payoff) if payoff > 0 else (payoff or 0.0, 0.0)
            if not low - rounding <= mean <= high + rounding:
                where = f"at arm {_checks.show(arm)}"
                raise ValueError(f"the mean {where} must be between 0 and the payoff {payoff}, got {mean}")
            if not low < mean < high:
                return low, high, float(low < high <= mean)
        return low, high, (mean - low) / (high - low)

    def _needs_arm(self) -> bool:
        return self.payoff is not None

    def _reward(self, arm: Arm, given: Given, mean: float, limits: Limits, rng: np.random.Generator) -> float:
        at_zero, at_one, chance = self._outcomes(arm, mean, *limits)
        return at_one if rng.random() < chance else at_zero


@dataclass(frozen=True)
class Gaussian(Noise):
    """Normal noise, which is added to the mean. Rewards are never clipped to the reward range.

    Args:
        sigma: The standard deviation. Confidence radii grow by the factor max(1, 2 sigma / the range's
            width).

    Examples:
        >>> noisy = lb.problems.cone(noise=lb.Gaussian(0.1))
        >>> run = lb.simulate(lb.Grid(arms=[0.37]), noisy, 1000, seed=0, trace=True)
        >>> print(run.rewards.std().round(1))
        0.1
    """

    sigma: float

    def __post_init__(self) -> None:
        object.__setattr__(self, "sigma", _checks.number("sigma", self.sigma, least=0))

    def _outcomes(self, arm: Arm, mean: float, low: float, high: float) -> Outcomes:
        return mean, mean + self.sigma, 0.0

    def _reward(self, arm: Arm, given: Given, mean: float, limits: Limits, rng: np.random.Generator) -> float:
        return mean + self.sigma * rng.standard_normal()

    def _radius_factor(self, width: float) -> float:
        return max(1.0, 2 * _checks.number("sigma over the reward range's width", self.sigma / width))


@dataclass(frozen=True)
class Sampled(Noise):
    """Rewards that your own function draws.

    Args:
        draw: `draw(arm, size, rng)` returns `size` rewards. They are drawn ahead, up to 4,096 at a time. Take
            all randomness from `rng`, so that the seed fixes the run. With contexts or drift, it is given
            those after the arm, as the mean is.
        bounded: Whether the rewards must lie in the reward range. If not, as with heavy tails, only the means
            must, and confidence radii stay as they are.

    Examples:
        >>> heavy_tails = lb.Sampled(lambda x, size, rng: x + rng.standard_t(3, size), bounded=False)
        >>> problem = lb.Problem(lb.Interval(0, 1), lambda x: x, noise=heavy_tails, best=1)
        >>> lb.simulate(lb.Grid(arms=[0.1, 0.9]), problem, 1000, seed=0).best_arm
        0.9
    """

    draw: Callable[..., ArrayLike]
    bounded: bool = field(default=True, kw_only=True)

    def __post_init__(self) -> None:
        _checks.function("draw", self.draw)
        object.__setattr__(self, "bounded", _checks.flag("bounded", self.bounded))

    def _outcomes(self, arm: Arm, mean: float, low: float, high: float) -> Outcomes:
        return low, high, 0.0

    def _reward(self, arm: Arm, given: Given, mean: float, limits: Limits, rng: np.random.Generator) -> float:
        return float(self._draws(arm, given, 1, limits, rng)[0])

    def _draws(self, arm: Arm, given: Given, size: int, limits: Limits, rng: np.random.Generator) -> Floats:
        low, high = limits
        name = f"the rewards drawn at arm {_checks.show(arm)}"
        rewards = _checks.array(name, self.draw(arm, *given, size, rng), 1)
        if len(rewards) != size:
            raise ValueError(f"{name} must be {size} in number, got {len(rewards)}")
        if self.bounded:
            for reward in rewards[(rewards < low) | (rewards > high)]:
                raise ValueError(
                    f"{name} must be in the reward range ({low:g}, {high:g}), got {reward}; "
                    "Sampled(draw, bounded=False) allows any"
                )
        return rewards
