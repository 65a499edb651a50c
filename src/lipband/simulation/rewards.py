"""Joins a problem, in the user's units, to a reward table, whose rewards are scaled to [0, 1]."""

from array import array
from functools import cached_property
from typing import Any

import numpy as np

from .. import _core
from .._types import Arm, Floats, Ints, Site
from ..problems.noise import Gaussian, Sampled
from ..problems.problem import Problem, draws_at, law_of, mean_at
from ..reference import table as twin
from ..spaces import Space, geometry_of

FIRST_BATCH, LARGEST_BATCH = 16, 4096


class Rewards:
    """Describes each arm to the table as it becomes active, and remembers what it said."""

    def __init__(self, problem: Problem, seed: int, seen: Space | None = None) -> None:
        """`seen` is the space whose sites the policy gives, if that is not the problem's."""
        self._seen = None if seen is None or seen is problem.space else geometry_of(seen)
        self.problem, self.seed, self._law = problem, seed, law_of(problem)
        self._sites, self._means, self._at_zero, self._at_one = (array("d") for _ in range(4))
        self._width = geometry_of(problem.space).width

    @property
    def size(self) -> int:
        return len(self._means)

    def table(self, horizon: int) -> _core.Table:
        if isinstance(self.problem.noise, Sampled):
            return _core.SampledTable(self._describe, self.seed, self._sample, self.problem.noise.bounded)
        return _core.TreeTable(self._describe, self.seed, isinstance(self.problem.noise, Gaussian), horizon)

    def twin_table(self) -> twin.Table:
        if isinstance(self.problem.noise, Sampled):
            return twin.SampledTable(self._describe, self._sample)
        return twin.TreeTable(self._describe, self.seed, isinstance(self.problem.noise, Gaussian))

    def site(self, arm_id: int) -> Site:
        return tuple(self._sites[arm_id * self._width : (arm_id + 1) * self._width])

    def arm(self, arm_id: int) -> Arm:
        return geometry_of(self.problem.space).arm(self.site(arm_id))

    def true_mean(self, site: Site, likely: int) -> float:
        """The user's function is not asked again about an active arm. It is `likely` to be that one."""
        if self.site(likely) == site:
            return self._means[likely]
        same = np.flatnonzero((self.sites() == site).all(axis=1))
        return self._means[same[0]] if len(same) else mean_at(self.problem, site)

    def problem_site(self, site: Site) -> Site:
        """Of one that the policy gave."""
        return site if self._seen is None else self._seen.canonical(site)

    def sites(self) -> Floats:
        return np.array(self._sites).reshape(-1, self._width)

    def true_means(self) -> Floats:
        return np.array(self._means)

    def in_units(self, arm_ids: Ints, draws: Floats) -> Floats:
        """The rewards for these draws, or averages of draws. A coin's two come out exactly."""
        at_zero, at_one = np.array(self._at_zero), np.array(self._at_one)
        return np.asarray((1 - draws) * at_zero[arm_ids] + draws * at_one[arm_ids])

    def _describe(self, site: Site) -> tuple[float, float, float]:
        low, high = self.problem.reward_range
        site = self.problem_site(site)
        mean, (at_zero, at_one, chance) = self._law(site)
        self._sites.fromlist([*site])  # twice as fast as `extend`
        self._means.append(mean)
        self._at_zero.append(at_zero)
        self._at_one.append(at_one)
        return (at_zero - low) / (high - low), (at_one - at_zero) / (high - low), chance

    @cached_property
    def _generator(self) -> tuple[np.random.Generator, Any]:
        """And its first state."""
        bits = np.random.Philox(self.seed)
        return np.random.Generator(bits), bits.state

    def _sample(self, arm_id: int, count: int) -> Floats:
        rng, state = self._generator
        # A stream for each batch, far cheaper than a new generator.
        state["state"]["counter"][2:] = count, arm_id
        rng.bit_generator.state = state
        size = min(max(3 * count, FIRST_BATCH), LARGEST_BATCH)
        return draws_at(self.problem, self.site(arm_id), size, rng)
