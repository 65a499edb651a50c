"""The rewards that AutoZoom remembers, in bounded space, and what it has learned from them."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from ..._checks import LARGEST
from ..._saved import Arrays, Saved
from ..._types import Floats
from .charts import snap
from .domain import CHANGES_KEPT, TIME_UNIT, Domain
from .kernel import LARGEST_LOG, Kernel, squared_gaps
from .model import Learned, Model
from .records import Records, look_up
from .registration import registered

# Records, past which they are pooled down to about five sixths as many.
MOST_RECORDS, MOST_IN_TIME, MOST_IN_CONTEXT = 2048, 512, 3072
RECORDS_A_LEVEL = 6  # more, for each level of a large category that has been seen
OLDEST = 12  # length scales of time, after which a reward is forgotten
SMALLEST_BATCH, LARGEST_BATCH = 1000, 8000  # records, from which the shifts learn at a time
MOST_REGISTERED = 16_000  # when more records come at once, the shifts learn only from the latest
LEARNED = "hyperparameters", "effects' scales"


class Memory:
    def __init__(self, domain: Domain) -> None:
        self.domain, self.records = domain, domain.records(np.empty(0))
        self.learned = Learned(np.zeros(domain.prior.size), np.zeros((len(domain.sizes), 2)))
        self.shifts = domain.shifts
        self.changes = np.zeros(CHANGES_KEPT)  # the rounds of the latest sudden ones, the last first

    def take(self, recent: Records, now: float, withdrawn: Records | None = None) -> None:
        """The shifts learn from the recent records, before any are pooled."""
        if self.domain.shifted:
            self._register(recent)
        self.records = self.with_more(recent, now, withdrawn)

    def _register(self, recent: Records) -> None:
        """A small batch is filled up with the records before it, and counts only for its new part."""
        records = self.records.joined(recent.rows(np.arange(len(recent.counts))[-MOST_REGISTERED:]))
        start, end, earlier = len(self.records.counts), len(records.counts), float(self.records.counts.sum())
        while start < end:
            stop = min(start + int(np.clip(earlier / 3, SMALLEST_BATCH / 10, LARGEST_BATCH)), end)
            known, size = records.rows(np.arange(stop)), min(max(stop - start, SMALLEST_BATCH), stop)
            plays, places = float(known.counts[start:].sum()), self.domain.chart.places(known.sites)
            # Early evidence fades, as it was linearised far from the truth.
            share, kept = plays / known.counts[-size:].sum(), (earlier / (earlier + plays)) ** 0.5
            self.shifts = registered(self.shifts, known, places, size, share, kept)
            start, earlier = stop, earlier + plays

    def with_more(self, recent: Records, now: float, withdrawn: Records | None = None) -> Records:
        """All the records, less the single rewards that are `withdrawn`.

        If they are too many, the least important are pooled with their neighbours.
        """
        domain, records = self.domain, self.records.joined(recent).merged()
        kernel = Kernel(domain.prior, self.learned.hyperparameters, 1.0)
        if withdrawn is not None and len(withdrawn.counts):
            records = records.without(withdrawn.means, self._gaps(withdrawn, records, kernel, now))
        if domain.drifts:
            slowest = min(kernel.shape_stretch[domain.time], 6)
            records = records.rows((now - records.rounds) / TIME_UNIT * slowest < OLDEST)
        most = MOST_IN_CONTEXT if domain.has_contexts else MOST_IN_TIME if domain.drifts else MOST_RECORDS
        room = most // 2 + RECORDS_A_LEVEL * len(set(records.levels.ravel().tolist()))
        if len(records.counts) <= room + most // 2:
            return records
        if domain.is_plain:
            records = records.rows(np.argsort(records.counts * (1 + records.is_own), kind="stable"))
        old, spared = (
            records.rows(part) for part in np.split(np.arange(len(records.counts)), [-(most // 3)])
        )
        return self._pooled(old, *self._places(old, kernel, now), room).joined(spared)

    def _pooled(self, records: Records, arms: Floats, others: Floats, most: int) -> Records:
        """Each pool keeps its mean offset, though the shift at its centre is not the mean of its shifts."""
        chart, width = self.domain.chart, self.domain.coordinates
        if not self.domain.shifted:
            return records.pooled(arms, others, chart.is_continuous, most)
        both = records._replace(contexts=np.hstack([records.contexts, self.shifts.at(records.contexts)]))
        pools = both.pooled(arms, others, chart.is_continuous, most)
        means, pools = pools.contexts[:, width:], pools._replace(contexts=pools.contexts[:, :width])
        sites = pools.sites + snap(self.shifts.at(pools.contexts) - means) * np.ptp(chart.corners(), axis=0)
        sites = np.where(self.domain.is_whole, sites.round(), sites)
        return pools._replace(sites=sites.clip(records.sites.min(axis=0), records.sites.max(axis=0)))

    def _places(self, records: Records, kernel: Kernel, now: float) -> tuple[Floats, Floats]:
        """Coordinates that say which records are near: those of the arms, and all others."""
        domain = self.domain
        inputs = domain.seen_from(records.sites[:0], now, self.changes, self.shifts).inputs_of(records)
        level_share = kernel.level_variance / kernel.layers.sum()
        stretch = np.sqrt(kernel.share * kernel.shape_stretch**2 + level_share * kernel.level_stretch**2)
        others, arms = inputs.contexts * stretch, inputs.arms * kernel.arm_stretch
        if domain.drifts:  # never across a change; and never so coarsely that a slow drift could not show
            others[:, domain.time + 1 :] = 1e3 * inputs.contexts[:, domain.time + 1 :]
            others = np.column_stack([others, np.log(now + 1 - records.rounds) / 2])
        return arms, others

    def _gaps(self, withdrawn: Records, records: Records, kernel: Kernel, now: float) -> Iterator[Floats]:
        """From each withdrawn reward to the records; infinite to those that cannot have it."""
        own = look_up(withdrawn.keys(), records.keys())
        older = np.flatnonzero(look_up(records.keys(), self.records.keys()) >= 0)  # only they can be pools
        these, those = (
            np.hstack(self._places(each, kernel, now)) for each in (withdrawn, records.rows(older))
        )
        earliest = records.rounds.min(initial=now)
        for row, near in enumerate(squared_gaps(these, those)):
            gaps = np.full(len(records.counts), np.inf)
            if withdrawn.rounds[row] >= max(self.changes[-1], 2 * earliest - now):  # or it is forgotten
                gaps[older] = np.where(
                    (records.levels[older] == withdrawn.levels[row]).all(axis=1), near, np.inf
                )
            if own[row] >= 0:
                gaps[own[row]] = -1
            yield gaps

    def moved_to(self, domain: Domain, offset: float, factor: float) -> "Memory":
        """For other arms, and for rewards in other units: each is now `offset` plus `factor` times itself."""
        memory, records = Memory(domain), self.records
        records = records._replace(means=offset + factor * records.means, scatter=factor**2 * records.scatter)
        is_alike = (domain.shifted, domain.prior.size) == (self.domain.shifted, self.domain.prior.size)
        if is_alike:
            memory.learned = self.learned
        if is_alike and np.array_equal(domain.chart.corners(), self.domain.chart.corners()):
            memory.shifts = self.shifts
        elif domain.shifted:  # shifts are shares of the arms' range, so another range needs others
            memory._register(records.rows(domain.is_offered(records.sites)))
        memory.records, memory.changes = records, self.changes
        return memory

    def model(self, records: Records, now: float, rng: Generator, extra: int) -> Model:
        """Of these records, with its chart focused on the most played sites."""
        # Ties must be broken by the seed, or the last digits of some sum would break them.
        focus = records.sites[
            np.argsort(-records.counts * records.is_own - rng.random(len(records.counts)) / 2)[:32]
        ]
        return Model(
            self.domain.seen_from(focus, now, self.changes, self.shifts),
            records,
            self.learned,
            rng,
            extra,
        )

    def note_change(self, when: float) -> None:
        """A new change takes the place of the oldest, and how much it matters is yet to be learned."""
        self.records = self.records.rows(self.records.rounds >= self.changes[-1])
        self.changes = np.append(when, self.changes[:-1])
        values = self.learned.hyperparameters.copy()
        for kernel in self.domain.prior.shape, self.domain.prior.level:
            values[kernel][-CHANGES_KEPT:] = np.append(0, values[kernel][-CHANGES_KEPT:-1])
        self.learned = self.learned._replace(hyperparameters=values)

    def save(self) -> Arrays:
        arrays = {"records": self.records.table(), "changes": self.changes}
        return arrays | dict(zip(LEARNED, self.learned, strict=True)) | self.shifts.save()

    def load(self, saved: Saved) -> None:
        self.learned = Learned._make(
            saved.numbers(name, *array.shape, least=-LARGEST_LOG, most=LARGEST_LOG)
            for name, array in zip(LEARNED, self.learned, strict=True)
        )
        self.records, self.shifts = self.checked(saved, "records"), self.shifts.loaded(saved)
        self.changes = saved.numbers("changes", CHANGES_KEPT, least=0, most=saved.events)

    def checked(self, saved: Saved, name: str) -> Records:
        records = self.domain.records(saved.finite(name, None, self.records.table().shape[1]))
        is_sound = (
            self.domain.geometry.holds(records.sites)
            and ((records.counts >= 1) & (records.counts <= saved.events)).all()
            and ((records.is_own == 0) | (records.is_own == 1)).all()
            and (np.abs(records.means) <= LARGEST).all()
            and (records.scatter >= 0).all()
            and (np.abs(records.contexts) < 1e9).all()
            and ((records.levels >= 0) & (records.levels < sum(self.domain.sizes))).all()
            and ((records.rounds >= 0) & (records.rounds <= saved.events)).all()
        )
        if not is_sound:
            raise ValueError(f"the saved {name} are no sums of rewards")
        return records
