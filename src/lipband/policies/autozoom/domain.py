"""What the mean reward may depend on, as coordinates: the arm, the context's fields, and time."""

import copy
from collections.abc import Callable
from functools import lru_cache
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ..._types import Floats, Site
from ...spaces import Geometry, Region, geometry_of
from ..base import Briefing
from .charts import MOST_ONE_HOT, Chart, ChoiceChart, chart_of, joined_axes, spans_of
from .kernel import Axes, Inputs, Prior
from .records import Records, distinct
from .shifts import MOST_WEIGHTS, Shifts, Terms

MOST_LEVELS = 1 << 16  # of a category that have a curve of their own; any more share them
CHANGES_KEPT = 3  # the rewards from before any earlier change are forgotten
MOST_SHIFTED, FEWEST_TICKS = 3, 24  # axes of the arms, and arms along each, for contexts to shift the curve
TIME_UNIT = 4000  # rounds

# The prior's guess of a stretch, and the standard deviation of its logarithm. That of the context is for
# one field; several share it.
FIELD_STRETCH = 1.7, 1.3
SHIFT_STRETCH = 2.0, 0.7
TIME_STRETCH = 0.3, 2.5
CHANGE_STRETCH = 0.6, 1.2


class Domain:
    """With drift, time is one more field, and so is whether a round came before each sudden change."""

    def __init__(self, briefing: Briefing, offered: Region | None = None) -> None:
        """Where arms have been retired, the briefing's space has them all, and `offered` the others."""
        self.geometry, self.drifts = briefing.geometry, briefing.drift
        self.is_bounded, self.has_contexts = briefing.is_bounded, briefing.context is not None
        self.chart, self.offered = chart_of(self.geometry, offered), offered
        self.is_whole: list[bool] = (~self.chart.is_continuous).tolist()  # each number of a site
        self.focus = np.empty((0, self.chart.width))
        self.now, self.changes = 0.0, np.zeros(CHANGES_KEPT)  # rounds
        self.sizes: list[int] = []  # of the large categories
        self._readers: list[tuple[Callable[[Site], Site], slice]] = []
        self._level_columns: list[tuple[int, int]] = []  # each with the number of its first level
        charts = [] if briefing.context is None else self._chart_fields(geometry_of(briefing.context))
        axes = joined_axes([chart.axes for chart in charts])
        self.coordinates = len(axes)  # of a context
        sliding = self._sliding_chart()
        self.chart = sliding or self.chart
        self.shifted = sliding.width if sliding else 0  # axes of the arms
        guess, sd = FIELD_STRETCH
        beliefs = [(guess / sum(chart.dim for chart in charts) ** 0.5, sd) for _ in set(axes)]
        is_label = np.array([isinstance(chart, ChoiceChart) for chart in charts for _ in chart.axes], bool)
        self.shifts = Shifts.none(Terms(axes, is_label, self.shifted))
        axes = np.append(axes, len(beliefs) + np.arange(self.shifted))
        beliefs += [SHIFT_STRETCH] * self.shifted
        self.time = len(axes)  # its place among the kernel's coordinates; the changes follow
        if self.drifts:
            axes = np.append(axes, len(beliefs) + np.arange(1 + CHANGES_KEPT))
            beliefs += [TIME_STRETCH] + [CHANGE_STRETCH] * CHANGES_KEPT
        of_context = Axes(axes, *np.reshape(beliefs, (-1, 2)).T)
        self.prior = Prior(self.chart.axes, self.chart.dim, self.chart.is_finite, of_context)
        self.is_plain = not (self.has_contexts or self.drifts)

    def _chart_fields(self, context: Geometry) -> list[Chart]:
        fields, charts = [field for _, field in context.fields or [("", context)]], []
        for field, span in zip(fields, spans_of([field.width for field in fields]), strict=True):
            is_large = field.arm_shape is None and field.finite.size > MOST_ONE_HOT
            if is_large:
                self._level_columns.append((span.start, sum(self.sizes)))
                self.sizes.append(min(field.finite.size, MOST_LEVELS))
            if not (is_large and field.is_unordered):
                charts.append(chart_of(field))
                self._readers.append((_reader(field, charts[-1]), span))
        return charts

    def _sliding_chart(self) -> Chart | None:
        """One with an arm near every place, so that the context can move a curve by any amount."""
        width, fields = self.chart.width, self.geometry.fields or [("", self.geometry)]
        is_small = width <= MOST_SHIFTED and 0 < width * self.coordinates <= MOST_WEIGHTS
        if not (is_small and all(field.box or field.step for _, field in fields)):
            return None
        chart = chart_of(self.geometry, self.offered, ticks_slide=True)
        diagonal = self.offers(chart.at(np.outer(np.linspace(0, 1, 2 * FEWEST_TICKS), np.ones(width))))
        is_fine = all(len(np.unique(axis)) >= FEWEST_TICKS for axis in diagonal.T)
        return chart if is_fine and chart.is_continuous.all() else None

    def encode(self, context: Site | None) -> Site:
        """A context's coordinates, and then its levels."""
        code: Site = ()
        if context is not None:
            for read, span in self._readers:
                code += read(context[span])
            for column, first in self._level_columns:
                code += (first + context[column] % MOST_LEVELS,)
        return code

    def seen_from(self, focus: Floats, now: float, changes: Floats, shifts: Shifts) -> Self:
        """The same, finest around these sites, and with time counted from `now`."""
        domain = copy.copy(self)
        domain.chart, domain.now, domain.changes = self.chart.focused(focus), now, changes
        domain.focus, domain.shifts = focus, shifts
        return domain

    def inputs_of(self, records: Records) -> Inputs:
        return self.inputs(records.sites, records.contexts, records.rounds)

    def inputs(self, sites: Floats, contexts: Floats | None = None, rounds: Floats | None = None) -> Inputs:
        """One context may serve all the sites. By default its coordinates are 0, and the round is now."""
        contexts = np.zeros((1, self.coordinates)) if contexts is None else contexts
        places = self.chart.places(sites)
        if self.shifted:
            shifts = self.shifts.at(contexts)
            places, contexts = places - shifts, np.hstack([contexts, shifts])
        contexts = np.broadcast_to(contexts, (len(sites), self.time))
        if self.drifts:
            rounds = np.full(len(sites), self.now) if rounds is None else rounds
            before = rounds[:, None] < self.changes
            contexts = np.column_stack([contexts, (rounds - self.now) / TIME_UNIT, before])
        return Inputs(places, sites[:, 0], contexts)

    def records(self, table: Floats) -> Records:
        width = self.chart.width + self.coordinates + len(self.sizes) + 5
        return Records.of(table.reshape(-1, width), self.chart.width, len(self.sizes))

    def offers(self, *sites: Floats) -> Floats:
        """Those of these sites that are offered: in order, each once, and as a log would give them back."""
        rows = np.concatenate(sites)
        if self.geometry.rounds:
            rows = np.reshape(list(map(self.as_logged, rows.tolist())), rows.shape)
        rows = rows[self.is_offered(rows)]
        return rows[np.sort(len(rows) - 1 - distinct(rows[::-1])[0])]

    def is_offered(self, sites: Floats) -> NDArray[np.bool_]:
        return np.ones(len(sites), bool) if self.offered is None else self.offered.holds(sites)

    def has(self, sites: Floats) -> NDArray[np.bool_]:
        """As `is_offered`, for sites that may be of a larger space."""
        first, last = self.chart.corners()
        return np.asarray(((first <= sites) & (sites <= last)).all(axis=1) & self.is_offered(sites))

    def spread(self, region: Region, turn: int) -> list[Site]:
        """A few sites all over the region."""
        sites = self.chart.spread(region, turn)
        return list(map(self.as_logged, sites)) if self.geometry.rounds else sites

    def as_logged(self, site: Site) -> Site:
        return self.geometry.site(self.geometry.arm(site))


def _reader(field: Geometry, chart: Chart) -> Callable[[Site], Site]:
    """Gives the coordinates of one site of a field, far quicker than the chart."""
    if field.box and field.width == 1:
        low, span = field.box.low.item(), (field.box.high - field.box.low).item() or 1.0
        return lambda site: ((site[0] - low) / span,)
    return lru_cache(4096)(lambda site: tuple(chart.places(np.array([site]))[0].tolist()))
