"""A chart gives a space's sites coordinates that are free of units, and suggests sites to try."""

import copy
import itertools
import math
from abc import ABC, abstractmethod
from functools import lru_cache
from typing import Any, Self

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from ..._types import Floats, Ints, Site
from ...spaces import Continuum, Coordinates, FiniteGeometry, Geometry
from .kernel import squared_gaps

MOST_AXES = 16  # of one space that get a length scale of their own
MOST_ONE_HOT = 16  # labels; more get random codes of twice as many coordinates
LANDMARKS = 32  # that are spread over a space with distances alone
MOST_NUMBERS = 1 << 22  # in any one working array
SPREAD = 6  # sites that are offered within a region
NARROWEST = 1e-100  # of a side; the lattice of a narrower region would have too many ticks to count


def chart_of(geometry: Geometry, offered: Any = None, *, ticks_slide: bool = False) -> "Chart":
    """It places every site, but suggests only those of the region `offered`, if there is one.

    If `ticks_slide`, even ticks are charted as a box.
    """
    if geometry.fields:
        parts = [None] * len(geometry.fields) if offered is None else offered.parts
        pairs = zip(geometry.fields, parts, strict=True)
        return FieldsChart([chart_of(field, part, ticks_slide=ticks_slide) for (_, field), part in pairs])
    if geometry.box:
        return BoxChart(
            geometry.box if offered is None else geometry.box._replace(low=offered.low, high=offered.high)
        )
    if ticks_slide and _are_ticks(geometry, offered):
        return TicksChart(geometry.finite.size)
    chart: FiniteChart
    if geometry.is_unordered:
        chart = ChoiceChart(geometry.finite.size)
    else:
        chart = PointsChart(geometry.coordinates) if geometry.coordinates else LandmarkChart(geometry.finite)
    if offered is not None:
        chart.offered = offered.points
    return chart


def _are_ticks(geometry: Geometry, offered: Any) -> bool:
    """Whether the arms are evenly spaced, in order, and all offered."""
    if not (geometry.step and geometry.coordinates):
        return False
    steps = np.diff(geometry.coordinates.features[:, 0])
    is_all = offered is None or len(offered.points) == geometry.finite.size
    return is_all and len(steps) > 0 and bool(np.ptp(steps) < 1e-6 * steps.min())


def snap(values: Floats, bits: int = 30) -> Floats:
    """Round away what a change of units does to the last digits. Halfway would be a tie for 1/2^k."""
    return np.floor(values * 2.0**bits + 0.4) / 2.0**bits


def even_sequence(start: int, stop: int, shift: Floats) -> Floats:
    """Part of a Kronecker sequence, any long stretch of which fills the unit cube evenly."""
    root = 2.0
    for _ in range(50):
        root = (1 + root) ** (1 / (len(shift) + 1))
    return snap((shift + np.outer(np.arange(start, stop), root ** -np.arange(1.0, len(shift) + 1))) % 1)


def _axes(coordinates: int) -> Ints:
    return np.arange(coordinates) if coordinates <= MOST_AXES else np.zeros(coordinates, np.int64)


class Chart(ABC):
    """A region is of the kind that the chart's geometry gives."""

    width: int  # of a site
    dim: int  # roughly the space's dimension; coordinates spread as in a unit cube of as many
    axes: Ints  # for each coordinate, the number of its length scale
    is_finite: bool
    is_continuous: NDArray[np.bool_]  # each number of a site

    @abstractmethod
    def places(self, sites: Floats) -> Floats:
        """The coordinates of the sites."""

    def focused(self, sites: Floats) -> Self:
        """A chart whose places are finest around the first of these sites."""
        return self

    @abstractmethod
    def at(self, shares: Floats) -> Floats:
        """Sites for points of the unit cube, such that even points give even sites."""

    def corners(self) -> Floats:
        """The first site that it suggests, and the last."""
        return self.at(np.outer([0, 1], np.ones(self.width)))

    @abstractmethod
    def anywhere(self, rng: Generator, count: int) -> Floats:
        """Random sites."""

    @abstractmethod
    def near(self, rng: Generator, centres: Floats, depth: int, stretch: Floats) -> Floats:
        """A site near each centre, at a random scale down to 2^-depth. Each coordinate has a stretch."""

    @abstractmethod
    def spread(self, region: Any, turn: int) -> list[Site]:
        """A few sites all over a region, or over the space if that is None. They differ from turn to turn."""


class BoxChart(Chart):
    is_finite = False

    def __init__(self, box: Continuum) -> None:
        self.low, self.high = box.low, box.high
        self.span = np.where(box.high > box.low, box.high - box.low, 1.0)
        self.width, self.dim, self.axes = box.dim, max(int(np.sum(box.high > box.low)), 1), _axes(box.dim)
        self.is_continuous = np.ones(box.dim, bool)
        shares = np.random.default_rng(0).uniform(-0.2, 1.2, (61, box.dim, SPREAD)).clip(0, 1)
        shares[:, :, :2] = 0, 1  # the best arm of a narrow region is often at an end
        self._shares, self._sides = (
            shares.tolist(),
            list(zip(self.low.tolist(), self.span.tolist(), strict=True)),
        )

    def places(self, sites: Floats) -> Floats:
        return snap((sites - self.low) / self.span)

    def at(self, shares: Floats) -> Floats:
        return np.asarray(np.clip(self.low * (1 - shares) + self.high * shares, self.low, self.high))

    def anywhere(self, rng: Generator, count: int) -> Floats:
        # On a coarse lattice, so that the same arms come up again, and the faces and corners too.
        cells = 2 ** math.ceil(max(2, 5 / self.dim))
        offsets = rng.uniform(-0.55, 0.55, (count, self.width))
        if self.dim > 3:  # in many dimensions, an even draw is never near the middle
            offsets[::2] *= rng.random((len(offsets[::2]), 1))
        return self.at(np.round((0.5 + offsets) * cells) / cells)

    def near(self, rng: Generator, centres: Floats, depth: int, stretch: Floats) -> Floats:
        steps = 2 ** -np.floor(rng.uniform(2, depth + 1, (len(centres), 1)))
        reach = 2 / math.sqrt(self.dim) * np.exp(np.log(stretch).mean()) / stretch
        moves, places = np.round(rng.normal(size=centres.shape) * reach) * steps, self.places(centres)
        if self.dim == 1:
            places = np.round(places / steps) * steps
        return self.at(places + moves)

    def spread(self, region: Any, turn: int) -> list[Site]:
        lows, highs = (self.low, self.high) if region is None else region
        columns = []
        for (origin, span), low, high, shares in zip(
            self._sides, lows.tolist(), highs.tolist(), self._shares[turn % len(self._shares)], strict=True
        ):
            # On a lattice, so that regions which overlap offer the same arms.
            step = math.ldexp(span, math.frexp(max((high - low) / span, NARROWEST))[1] - 6)
            first, last = math.ceil((low - origin) / step), math.floor((high - origin) / step)
            ticks = [origin + step * int(first + share * (last - first)) for share in shares]
            columns.append([low if tick < low else high if tick > high else tick for tick in ticks])
        return list(zip(*columns, strict=True))


class TicksChart(BoxChart):
    """The box from the first point's number to the last's. It suggests only whole numbers."""

    def __init__(self, size: int) -> None:
        super().__init__(Continuum(np.zeros(1), np.array([size - 1.0]), 1, 1))
        self.size = size

    def at(self, shares: Floats) -> Floats:
        return np.round(super().at(shares))

    def spread(self, region: Any, turn: int) -> list[Site]:
        return _some_of(range(self.size) if region is None else region.points, turn)


class FiniteChart(Chart):
    is_finite, is_continuous, width = True, np.zeros(1, bool), 1
    size: int
    offered: Ints | None = None  # the points to suggest, unless they are all

    @property
    def choices(self) -> int:
        return self.size if self.offered is None else len(self.offered)

    def at(self, shares: Floats) -> Floats:
        return self._sites(np.minimum(np.floor(shares * self.choices), self.choices - 1))

    def _sites(self, ranks: Floats) -> Floats:
        """At these places among the offered points."""
        return ranks if self.offered is None else self.offered[ranks.astype(np.int64)].astype(float)

    def anywhere(self, rng: Generator, count: int) -> Floats:
        return self.at((rng.permutation(count) + rng.random(count))[:, None] / count)

    def near(self, rng: Generator, centres: Floats, depth: int, stretch: Floats) -> Floats:
        # Only so many points are searched as the depth can tell apart, which keeps a huge space cheap.
        origins, origin_of = np.unique(centres, return_inverse=True)
        origin_places = self.places(origins[:, None]) * stretch
        searched = min(max(2**depth * 8, 2048), MOST_NUMBERS / max(origin_places.shape))
        stride = math.ceil(self.choices / searched)
        sites = self._sites(np.arange(rng.integers(stride), self.choices, stride, dtype=float)[:, None])
        gaps = squared_gaps(origin_places, self.places(sites) * stretch)
        # The noise puts equally distant points in a random order.
        by_gap = np.argsort(gaps * rng.uniform(1, 1.001, len(sites)) + rng.uniform(0, 1e-18, len(sites)))
        ranks = (max(len(sites) / 4, 3) ** rng.random(len(centres))).astype(np.int64)
        return np.asarray(sites[by_gap[origin_of.ravel(), np.minimum(ranks, len(sites) - 1)]])

    def spread(self, region: Any, turn: int) -> list[Site]:
        points: Any = self.offered if region is None else region.points
        return _some_of(range(self.size) if points is None else points, turn)


def _some_of(points: Any, turn: int) -> list[Site]:
    if len(points) > 3 * SPREAD:
        stride = math.ceil(len(points) / (2 * SPREAD))
        points = [points[0], *points[turn % stride :: stride], points[-1]]
    return [(float(point),) for point in points]


class PointsChart(FiniteChart):
    def __init__(self, coordinates: Coordinates) -> None:
        self.features, self.size, self.dim = coordinates.features, len(coordinates.features), coordinates.dim
        self.axes, self.low = _axes(self.dim), self.features.min(axis=0)
        spans = self.features.max(axis=0) - self.low
        spans[spans == 0] = 1
        sample = self.features[:: math.ceil(self.features.size / MOST_NUMBERS)]
        spread = np.maximum(((sample - self.low) / spans).std(axis=0), 0.01) * spans * math.sqrt(12)
        # Too many features to weigh one by one keep the weights that the user gave them.
        self.unit = spread if self.dim <= MOST_AXES else spread.max() * np.mean(spread / spread.max())

    def places(self, sites: Floats) -> Floats:
        return snap((self.features[sites[:, 0].astype(np.int64)] - self.low) / self.unit, 24)


class ChoiceChart(FiniteChart):
    """Labels with no likeness are all half a unit apart, or about that if they are many."""

    dim = 1

    def __init__(self, size: int) -> None:
        self.size, self.axes = size, np.zeros(size if size <= MOST_ONE_HOT else 2 * MOST_ONE_HOT, np.int64)
        self._frequencies = np.random.default_rng(0).uniform(0, 1e3, len(self.axes))

    def places(self, sites: Floats) -> Floats:
        if self.size <= MOST_ONE_HOT:
            return np.asarray((sites == np.arange(self.size)) / math.sqrt(8))
        return np.asarray(
            (np.square(sites + 1) * self._frequencies % 1 < 0.5) / math.sqrt(2 * len(self.axes))
        )


class LandmarkChart(FiniteChart):
    """With distances alone, a point's coordinates are its distances to some landmarks.

    A kernel of these is positive definite, as a kernel of the distance itself need not be. Half of the
    landmarks are spread over the space, and half are the sites in focus.
    """

    dim = 2

    def __init__(self, finite: FiniteGeometry) -> None:
        self.size = finite.size
        most = min(max(4 * MOST_NUMBERS // self.size, 4), LANDMARKS)
        unit = finite.distances_from(0).max() or 1.0
        self.row = lru_cache(3 * most)(lambda point: snap(finite.distances_from(point) / unit, 24))
        self.fixed, nearest = [0], self.row(0)
        while len(self.fixed) < most and nearest.max() > 0:
            self.fixed.append(int(nearest.argmax()))
            nearest = np.minimum(nearest, self.row(self.fixed[-1]))
        self.variance = float(np.mean([self.row(point).var() for point in self.fixed])) or 1.0
        self.landmarks, self.axes = 2 * self.fixed, np.zeros(2 * len(self.fixed), np.int64)

    def focused(self, sites: Floats) -> Self:
        chart, points = copy.copy(self), sites[: len(self.fixed), 0].astype(np.int64).tolist()
        chart.landmarks = (self.fixed + points + self.fixed)[: len(self.axes)]
        return chart

    def places(self, sites: Floats) -> Floats:
        points = sites[:, 0].astype(np.int64)
        distances = np.stack([self.row(landmark)[points] for landmark in self.landmarks], axis=1)
        return distances * math.sqrt(self.dim / (12 * self.variance * len(self.landmarks)))


class FieldsChart(Chart):
    """The fields' charts, end to end."""

    is_finite = False

    def __init__(self, charts: list[Chart]) -> None:
        self.charts, self.spans = charts, spans_of([chart.width for chart in charts])
        self.width, self.dim = sum(chart.width for chart in charts), sum(chart.dim for chart in charts)
        self.axes = joined_axes([chart.axes for chart in charts])
        self.is_continuous = np.concatenate([chart.is_continuous for chart in charts])

    def places(self, sites: Floats) -> Floats:
        return np.hstack([chart.places(sites[:, span]) for chart, span in self._parts()])

    def at(self, shares: Floats) -> Floats:
        return np.hstack([chart.at(shares[:, span]) for chart, span in self._parts()])

    def anywhere(self, rng: Generator, count: int) -> Floats:
        return np.hstack([chart.anywhere(rng, count) for chart in self.charts])

    def near(self, rng: Generator, centres: Floats, depth: int, stretch: Floats) -> Floats:
        sites, coordinates = centres.copy(), spans_of([len(chart.axes) for chart in self.charts])
        for (chart, span), own in zip(self._parts(), coordinates, strict=True):
            moves = rng.random(len(centres)) < max(0.5, 1 / len(self.charts))
            sites[moves, span] = chart.near(rng, centres[:, span], depth, stretch[own])[moves]
        return sites

    def spread(self, region: Any, turn: int) -> list[Site]:
        parts = [None] * len(self.charts) if region is None else region.parts
        rng = np.random.default_rng(turn)
        offers = [chart.spread(part, turn) for chart, part in zip(self.charts, parts, strict=True)]
        columns = [[sites[pick] for pick in rng.integers(len(sites), size=2 * SPREAD)] for sites in offers]
        return [tuple(itertools.chain(*fields)) for fields in zip(*columns, strict=True)]

    def _parts(self) -> list[tuple[Chart, slice]]:
        return list(zip(self.charts, self.spans, strict=True))


def spans_of(widths: list[int]) -> list[slice]:
    return list(map(slice, itertools.accumulate([0, *widths]), itertools.accumulate(widths)))


def joined_axes(parts: list[Ints]) -> Ints:
    """Numbered on from one part to the next."""
    firsts = itertools.accumulate([0, *(int(axes.max()) + 1 for axes in parts)])
    return np.concatenate([np.empty(0, np.int64), *map(np.add, parts, firsts)])
