"""A space, with the truth about its rewards; and the doors by which other packages ask for that by site."""

import math
from collections.abc import Callable, Mapping
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .. import _checks
from .._types import Arm, Floats, Site
from ..spaces import Space, as_space, geometry_of
from .climb import Climber
from .listed import read_means
from .maximum import search_maximum
from .noise import ROUNDING, Bernoulli, Noise, Outcomes, Sampled

MOST_REMEMBERED = 2**17  # searched bests of a varying problem, which the runs of a sweep share


class Problem:
    """What a policy is simulated against: a space of arms, their true mean rewards, and noise.

    With a context or drift, regret is measured from the best arm for each round's context and time. Every
    round then calls `mean`, so the run cannot leap. Otherwise a run calls it once for each active arm.

    Args:
        space: A space, or a dict of spaces.
        mean: A function of an arm, with values in `reward_range`. After the arm it is given the context, if
            there is one, and then the round, from 0, if there is drift. In a finite space with neither, it
            may also be a sequence in the arms' order, or a mapping from arms. A pandas series goes by its
            index if that names the arms.
        lipschitz: The most that the mean changes per unit of distance between arms, in reward units.
            `Zooming`, `BLiN` and a `Grid` of the default size need it, unless they are given their own.
        best: The largest mean; with a context or drift, it may be a function of those. Give it if you can.
            Otherwise a finite space computes every mean, and a continuous one searches and can miss a narrow
            peak. That is done again for each new context or round, with about 150 calls of `mean` for each
            axis. An error in `best` counts in every round's regret, so from 10^9 rounds a searched value
            draws a warning. A mean above a given `best` is an error.
        noise: How rewards scatter around their mean: `Bernoulli`, `Gaussian` or `Sampled`.
        reward_range: The least and the greatest reward.
        context: A space, of which each round shows the policy a point before it chooses. All policies with
            the same seed see the same contexts.
        draw_context: A function of `rng` that gives one context. By default they are drawn evenly from their
            space, and evenly in the logarithm if it has `log=True`.
        drift: Whether the mean depends on the round.

    Examples:
        >>> problem = lb.Problem(lb.Interval(0, 1), lambda x: x * (1 - x), lipschitz=1, best=0.25)
        >>> round(lb.simulate(lb.Zooming(), problem, 1e9, seed=0).best_arm, 1)
        0.5
    """

    # For pickles from before these existed.
    context: Space | None = None
    draw_context: Callable[[np.random.Generator], Any] | None = None
    drift = False

    def __init__(
        self,
        space: Space | Mapping[str, Space],
        mean: Callable[..., float] | Mapping[Any, float] | ArrayLike,
        *,
        lipschitz: float | None = None,
        best: float | Callable[..., float] | None = None,
        noise: Noise = Bernoulli(),  # noqa: B008 (it is immutable)
        reward_range: tuple[float, float] = (0, 1),
        context: Space | Mapping[str, Space] | None = None,
        draw_context: Callable[[np.random.Generator], Any] | None = None,
        drift: bool = False,
    ) -> None:
        self.space = as_space(space)
        self.context = None if context is None else as_space(context, "context")
        self.draw_context, self.drift = draw_context, _checks.flag("drift", drift)
        self.noise = _checks.instance("noise", noise, Noise, "Bernoulli(), Gaussian(sigma) or Sampled(draw)")  # type: ignore[type-abstract]
        self.reward_range = low, high = _checks.bounds("reward_range", reward_range)
        self.lipschitz = None if lipschitz is None else _checks.positive("lipschitz", lipschitz)
        self._best_function = best if callable(best) and varies(self) else None
        is_number = best is not None and self._best_function is None
        self._given_best = _checks.number("best", best, least=low, most=high) if is_number else None
        self._searched: dict[tuple[Site | None, int], float] = {}
        self._check_functions(mean)
        self._best = self._given_best
        if isinstance(noise, Bernoulli) and noise.payoff is not None and not low <= 0 <= high:
            raise ValueError(f"reward_range must include 0, which a failed sale pays, got {reward_range}")
        self._function = mean if callable(mean) else None
        self._listed = None if callable(mean) else self._read_means(mean)

    def mean(self, arm: Arm, context: Any = None, round: int | None = None) -> float:
        """The true mean reward of an arm.

        Args:
            arm: An arm of the space.
            context: The context, if the problem has them.
            round: The round, from 0, if the problem has drift.
        """
        site = geometry_of(self.space).site(arm)
        if varies(self) or context is not None or round is not None:
            return self._occasion(context, round).mean(site)
        return mean_at(self, site)

    @property
    def best(self) -> float:
        """The largest mean, of a problem without a context or drift."""
        require_still(self, "`best`", "; best_at() gives that of one occasion")
        if self._best is None:
            geometry = geometry_of(self.space)
            if geometry.box:
                self._best = search_maximum(partial(mean_at, self), geometry.box)
            elif geometry.size is None:
                self._best = self._climber.highest(partial(mean_at, self))
            else:
                self._best = float(all_means(self).max())
        return self._best

    def best_at(self, context: Any = None, round: int | None = None) -> float:
        """The largest mean in one context and round.

        Args:
            context: The context, if the problem has them.
            round: The round, from 0, if the problem has drift.
        """
        occasion = self._occasion(context, round)
        return occasion.best() if varies(self) else self.best

    def __repr__(self) -> str:
        varying = f", context={self.context!r}" * (self.context is not None) + ", drift=True" * self.drift
        return (
            f"Problem({self.space!r}, lipschitz={self.lipschitz}, noise={self.noise!r}, "
            f"reward_range={self.reward_range}{varying})"
        )

    @cached_property
    def _climber(self) -> Climber:
        geometry = geometry_of(self.space)
        if varies(self):
            return Climber(geometry, samples=48 * geometry.width, starts=2, precision=1e-5)
        return Climber(geometry, samples=4096, starts=16, precision=1e-12)

    def _occasion(self, context: Any, now: Any) -> "Occasion":
        if self.context is None and now is None:
            context, now = None, context  # given by position, as the function `mean` is given it
        if (self.context is None and context is not None) or (not self.drift and now is not None):
            raise TypeError(f"this problem's mean takes only ({', '.join(['arm', *self._given_names()])})")
        return Occasion(
            self,
            None if self.context is None else context_site(self, context, "context"),
            _checks.whole("round", now, 0, _checks.MOST_ROUNDS) if self.drift else 0,
        )

    def _given_names(self) -> list[str]:
        return ["context"] * (self.context is not None) + ["round"] * self.drift

    def _check_functions(self, mean: object) -> None:
        if self.draw_context is not None:
            if self.context is None:
                raise ValueError("draw_context goes only with context=, the space that it draws from")
            _checks.takes("draw_context", self.draw_context, "rng")
        if given := self._given_names():
            _checks.takes("mean", mean, "arm", *given)
            if self._best_function is not None:
                _checks.takes("best", self._best_function, *given)
            if isinstance(self.noise, Sampled):
                _checks.takes("the draw of Sampled", self.noise.draw, "arm", *given, "size", "rng")

    def _mean_at(self, site: Site, arm_at: Callable[[Site], Arm]) -> float:
        if self._listed is not None:
            return self._listed.item(int(site[0]))
        assert self._function is not None
        return self._checked(site, self._function(arm_at(site)))

    def _checked(self, site: Site, mean: object, where: object = "") -> float:
        low, high = self.reward_range
        top = high if self._given_best is None else self._given_best
        if isinstance(mean, float) and low <= mean <= top:
            return float(mean)
        name = f"the mean at arm {_checks.show(geometry_of(self.space).arm(site))}{where}"
        value, rounding = _checks.number(name, mean), ROUNDING * (high - low)
        if not low - rounding <= value <= high + rounding:
            raise ValueError(f"{name} must be in reward_range ({low:g}, {high:g}), got {value}")
        if value > top + rounding:
            raise ValueError(f"{name} must be at most best={top}, got {value}")
        return min(max(value, low), top)

    def _read_means(self, given: Any) -> Floats:
        means = read_means(given, geometry_of(self.space))
        low, high = self.reward_range
        for point in np.flatnonzero((means < low) | (means > (high if self._best is None else self._best))):
            means[point] = self._checked((float(point),), means[point])
        return means


class Occasion:
    """A problem with a context or drift, as it is in one round."""

    def __init__(self, problem: Problem, context: Site | None, now: int) -> None:
        self.problem, self.arm = problem, geometry_of(problem.space).arm
        self.key = context, now * problem.drift
        self.given: tuple[Any, ...] = (now,) * problem.drift  # what the user's functions take after the arm
        if problem.context is not None and context is not None:
            self.given = geometry_of(problem.context).arm(context), *self.given

    def mean(self, site: Site) -> float:
        assert self.problem._function is not None
        return self.problem._checked(site, self.problem._function(self.arm(site), *self.given), self)

    def best(self, met: float = -math.inf) -> float:
        """At least `met`, a mean that an arm has here: that may beat a search, but not the user's word."""
        problem, (low, high) = self.problem, self.problem.reward_range
        if problem._given_best is not None:
            return problem._given_best
        if problem._best_function is None:
            return max(self._search(), met)
        best = problem._best_function(*self.given)
        if not isinstance(best, float) or not low <= best <= high:
            best = _checks.number(f"the best mean{self}", best, least=low, most=high)
        if met > best + ROUNDING * (high - low):
            raise ValueError(f"the mean{self} must be at most best={best}, got {met}")
        return max(float(best), met)

    def reward(self, site: Site, mean: float, rng: np.random.Generator) -> float:
        return self.problem.noise._reward(self.arm(site), self.given, mean, self.problem.reward_range, rng)

    def __str__(self) -> str:
        """For a message."""
        named = zip(self.problem._given_names(), map(_checks.show, self.given), strict=True)
        return "".join(f" in {name} {value}" for name, value in named)

    def _search(self) -> float:
        known = self.problem._searched
        if (best := known.get(self.key)) is None:
            if len(known) >= MOST_REMEMBERED:
                known.clear()
            best = known[self.key] = self.problem._climber.highest(self.mean)
        return best


def varies(problem: Problem) -> bool:
    return problem.drift or problem.context is not None


def require_still(problem: Problem, user: str, advice: str = "") -> None:
    if varies(problem):
        raise ValueError(f"{user} needs a problem without a context or drift{advice}")


def context_site(problem: Problem, context: Any, name: str) -> Site:
    assert problem.context is not None
    try:
        return geometry_of(problem.context).site(context)
    except (TypeError, ValueError) as error:
        raise _checks.renamed(name, error) from None


def mean_at(problem: Problem, site: Site) -> float:
    require_still(problem, "the lecture's theory")
    return problem._mean_at(site, geometry_of(problem.space).arm)


def all_means(problem: Problem) -> Floats:
    """Of a finite space, in order."""
    if problem._listed is None:
        points = range(geometry_of(problem.space).finite.size)
        problem._listed = np.array([mean_at(problem, (point,)) for point in points])
    return problem._listed


def given_best(problem: Problem) -> float | None:
    return problem._given_best


def best_is_searched(problem: Problem) -> bool:
    """Of a still problem: whether it may be off."""
    geometry = geometry_of(problem.space)
    if varies(problem) or problem._given_best is not None or geometry.size is not None:
        return False
    return geometry.box is not None or not problem._climber.is_exact


def best_is_given(problem: Problem) -> bool:
    """Of a varying problem."""
    return problem._given_best is not None or problem._best_function is not None


def radius_factor(problem: Problem) -> float:
    """By how much confidence radii exceed those for rewards within the range."""
    low, high = problem.reward_range
    return problem.noise._radius_factor(high - low)


def law_of(problem: Problem) -> Callable[[Site], tuple[float, Outcomes]]:
    """Of a still problem: a function that gives a site's mean and outcomes. It is called for every arm."""
    mean_at, arm_at, (low, high) = problem._mean_at, geometry_of(problem.space).arm, problem.reward_range
    outcomes, needs_arm = problem.noise._outcomes, problem.noise._needs_arm()

    def law(site: Site) -> tuple[float, Outcomes]:
        mean = mean_at(site, arm_at)
        return mean, outcomes(arm_at(site) if needs_arm else None, mean, low, high)

    return law


def draws_at(problem: Problem, site: Site, size: int, rng: np.random.Generator) -> Floats:
    """Of `Sampled` noise, scaled to [0, 1]."""
    assert isinstance(problem.noise, Sampled)
    low, high = problem.reward_range
    rewards = problem.noise._draws(geometry_of(problem.space).arm(site), (), size, (low, high), rng)
    return (rewards - low) / (high - low)
