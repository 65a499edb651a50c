"""The zooming algorithm of Kleinberg, Slivkins and Upfal (2008), with the constants of Slivkins' lecture."""

from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np

from .. import _checks, _core
from .._types import Floats, Ints
from ..reference import cover as twin_cover
from ..reference import zooming as twin
from ..reference.norm import Norm
from ..spaces import FiniteGeometry, Geometry
from .base import Briefing, Policy, Traits
from .radius import CheckedRadius, RadiusFunction, checked_multiple

MOST_DIMENSIONS = 32
MOST_FIRST_ARMS = 10**6  # that the first round may need, if even a new ball is small


@dataclass(frozen=True, kw_only=True)
class Zooming(Policy):
    """The lecture's zooming algorithm, which tries arms more densely where the rewards are high.

    Each active arm has a ball around it, which shrinks as the arm is played: after n plays of T, its radius
    is √(2 ln T / (n + 1)). A point that no ball covers becomes active, and each round plays the arm with the
    largest mean + 2 × radius. It recommends the most played arm, the earliest on a tie.

    Args:
        lipschitz: The most that the mean changes per unit of distance; by default the problem's constant.
        anytime: Do not use the horizon, but start afresh in phases of 2, 4, 8... rounds, each with its own
            length as T. A run lists the arms of all phases, so a point may recur.
        slack: In a box of two or more dimensions, a new arm may lie in this outer share of other balls. By
            default it is 1/4 up to three dimensions, 1/2 in four, 3/4 in five and six, and 0.9 above. A
            smaller slack gives fewer arms, and costs more memory and time.
        radius: A multiple of the lecture's radius, or "bernstein", or a function. A radius is for rewards
            scaled to [0, 1]. If it is under 1 before the first play, a round may activate many arms.

            Bernstein's is √(2V ln T / (n + 1)) + 3 ln T / (n + 1), where V is mean × (1 - mean), or the
                variance of Gaussian noise. It can rise, so a ball has the least so far.

            A function is called as `radius(n, T)`, with n from 0 to T in any order, and Gaussian noise does
                not widen its value. It may return `math.inf`. A rise with n, a negative number or NaN is an
                error. A file holds no code, so pass such a policy again to `Bandit.open`.

    Examples:
        >>> round(lb.simulate(lb.Zooming(radius=0.5), lb.problems.cone(), 1e9, seed=0).best_arm, 2)
        0.37
    """

    lipschitz: float | None = None
    anytime: bool = False
    slack: float | None = None
    radius: float | Literal["bernstein"] | RadiusFunction = 1.0
    _traits = Traits(needs_distances=True, leap="index")

    def __post_init__(self) -> None:
        self._check_lipschitz(self.lipschitz)
        object.__setattr__(self, "anytime", _checks.flag("anytime", self.anytime))
        if self.slack is not None:
            object.__setattr__(self, "slack", _checks.number("slack", self.slack, least=0))
            if self.slack >= 1:
                raise ValueError(f"slack must be less than 1, got {self.slack}")
        if isinstance(self.radius, str):
            if self.radius != "bernstein":
                raise ValueError(
                    "radius must be a multiple, 'bernstein' or a function of (plays, horizon), "
                    f"got {_checks.show(self.radius)}"
                )
        elif not callable(self.radius):
            object.__setattr__(self, "radius", checked_multiple(self.radius))

    def _slack(self, geometry: Geometry) -> float:
        box = geometry.box
        if box is None or box.dim == 1:
            return 0.0
        if box.dim > MOST_DIMENSIONS:
            raise ValueError(
                f"Zooming's limit in a box is {MOST_DIMENSIONS} dimensions, got {box.dim}: "
                "the cells of its cover would not fit in memory"
            )
        if self.slack == 0:
            raise ValueError("slack must be positive in a box of two or more dimensions, got 0")
        return self.slack or {2: 0.25, 3: 0.25, 4: 0.5, 5: 0.75, 6: 0.75}.get(box.dim, 0.9)

    def _start(self, briefing: Briefing) -> _core.ZoomingRule:
        geometry, scale = briefing.geometry, briefing.scale(self, self.lipschitz)
        cover: _core.Cover
        if box := geometry.box:
            shape = np.concatenate([box.low, box.high]), box.p, scale, box.exponent
            cover = _core.LineCover(*shape) if box.dim == 1 else _core.BoxCover(*shape, self._slack(geometry))
        elif geometry.coordinates:
            features, p = geometry.coordinates
            bounds = np.concatenate([features.min(axis=0), features.max(axis=0)])
            cover = _core.PointsCover(bounds, p, scale, geometry.exponent, features)
        else:
            cover = _core.ListedCover(geometry.finite.size, partial(_nearby, geometry.finite, scale))
        self._check_first_round(briefing)
        radius = partial(CheckedRadius, self.radius) if callable(self.radius) else self.radius
        horizon = self._horizon(briefing)
        return _core.ZoomingRule(cover, horizon, briefing.radius_factor, radius, _variance(briefing))

    def _start_twin(self, briefing: Briefing) -> twin.Zooming:
        geometry, scale = briefing.geometry, briefing.scale(self, self.lipschitz)
        cover: twin_cover.Cover
        if box := geometry.box:
            shape = box.low.tolist(), box.high.tolist(), Norm(box.p, scale, box.exponent)
            slack = self._slack(geometry)
            cover = twin_cover.LineCover(*shape) if box.dim == 1 else twin_cover.BoxCover(*shape, slack)
        elif coordinates := geometry.coordinates:
            norm, rows = Norm(coordinates.p, scale, geometry.exponent), coordinates.features.tolist()
            cover = twin_cover.FiniteCover(lambda point: [norm.between(rows[point], x) for x in rows])
        else:
            finite = geometry.finite
            cover = twin_cover.FiniteCover(lambda point: (scale * finite.distances_from(point)).tolist())
        self._check_first_round(briefing)
        horizon = self._horizon(briefing)
        if callable(self.radius):
            return twin.GivenZooming(cover, horizon, partial(CheckedRadius, self.radius))
        if self.radius == "bernstein":
            return twin.BernsteinZooming(cover, horizon, _variance(briefing))
        return twin.Zooming(cover, horizon, briefing.radius_factor * self.radius)

    def _check_first_round(self, briefing: Briefing) -> None:
        """Of every phase that is known of, as a function may give a longer one a smaller ball."""
        if box := briefing.geometry.box:
            lengths = [self._horizon(briefing) or 2]
            while self.anytime and 2 * lengths[-1] - 2 < (briefing.horizon or 0):
                lengths.append(2 * lengths[-1])
            unplayed = np.zeros(1, np.int64), np.zeros(1)
            first = min(radii_after(self, briefing, length, *unplayed)[0] for length in lengths)
            if first >= 1:
                return
            log_side = np.log(2) + np.log(first / briefing.scale(self, self.lipschitz)) / box.exponent
            log_arms = np.maximum(np.log(box.high - box.low) - log_side, 0).sum()
            if log_arms > np.log(MOST_FIRST_ARMS):
                raise ValueError(
                    f"with a radius of {first:.3g} before the first play, covering the space takes more than "
                    f"{MOST_FIRST_ARMS:,} arms at once, which is the limit; use a larger radius"
                )

    def _radii(self, briefing: Briefing, counts: Ints, means: Floats) -> Floats:
        length, start = briefing.known_horizon(self), 0
        if self.anytime:
            length = phase_length(int(counts.sum()))
            start = length - 2
        low, high = briefing.reward_range
        radii = radii_after(self, briefing, length, counts, np.nan_to_num((means - low) / (high - low)))
        return np.where(counts.cumsum() > start, radii / briefing.scale(self, self.lipschitz), np.nan)

    def _horizon(self, briefing: Briefing) -> int:
        return 0 if self.anytime else briefing.known_horizon(self)


def phase_length(rounds: int) -> int:
    """Of the anytime form's phase that holds the last of so many rounds."""
    return 1 << (rounds + 1).bit_length() - 1


def radii_after(policy: Zooming, briefing: Briefing, length: int, counts: Ints, means: Floats) -> Floats:
    """In a phase of that length. Only Bernstein's radius uses the `means`, which are scaled."""
    if callable(policy.radius):
        distinct, places = np.unique(counts, return_inverse=True)
        return np.array(list(map(CheckedRadius(policy.radius, length), distinct.tolist())))[places]
    shares: Floats = 2 * np.log(max(length, 2)) / (counts + 1)
    if policy.radius == "bernstein":
        variance = np.maximum(means * (1 - means), 0) if briefing.sigma is None else briefing.sigma**2
        return np.sqrt(variance * shares) + 1.5 * shares
    return briefing.radius_factor * policy.radius * np.sqrt(shares)


def _variance(briefing: Briefing) -> float | None:
    return None if briefing.sigma is None else briefing.sigma * briefing.sigma


def _nearby(finite: FiniteGeometry, scale: float, point: int) -> tuple[Ints, Floats]:
    points, distances = finite.within(point, (1 + 1e-9) / scale)
    return points, scale * distances
