"""Rewards summed by play, and a way to make few rows of many."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..._types import Floats, Ints

MOST_CELL_AXES = 32  # those of most variance
ROUNDING = 1e-6  # the share by which sums may be off, once far larger rewards have been taken from them


class Records(NamedTuple):
    """A row for each kind of play, from the one that was seen longest ago to the latest."""

    sites: Floats
    contexts: Floats  # coordinates
    levels: Floats  # of the large categories
    rounds: Floats  # 0 unless the means drift
    is_own: Floats  # 1 if the policy itself earned these rewards, and at exactly this site
    counts: Floats
    means: Floats
    scatter: Floats  # the sum of squares about the mean

    @classmethod
    def of(cls, table: Floats, width: int, categories: int) -> "Records":
        """The way back from `table`."""
        sites, contexts, levels = np.split(table[:, :-5], [width, table.shape[1] - 5 - categories], axis=1)
        return cls(sites, contexts, levels, *table[:, -5:].T)

    def table(self) -> Floats:
        return np.column_stack(self)

    def keys(self) -> Floats:
        """All of each row but its rewards."""
        return np.column_stack(self[:5])

    def joined(self, other: "Records") -> "Records":
        return Records(*map(np.concatenate, zip(self, other, strict=True)))

    def rows(self, which: Ints | NDArray[np.bool_]) -> "Records":
        return Records(*(column[which] for column in self))

    def moments(self) -> tuple[float, float]:
        """The average of all rewards, and their sum of squares about it."""
        average = float(self.counts @ self.means / max(self.counts.sum(), 1))
        return average, float(self.scatter.sum() + self.counts @ np.square(self.means - average))

    def merged(self) -> "Records":
        """With one row for the rows that differ only in their rewards."""
        last, group = distinct(self.keys())
        return self if len(last) == len(group) else self.summed(last, group).rows(np.argsort(last))

    def summed(self, chosen: Ints, group: Ints) -> "Records":
        """A row for each group: the chosen one, with the rewards of all."""
        counts, origins = _sums(group, self.counts), self.means[chosen]
        means = origins + _sums(group, self.counts * (self.means - origins[group])) / counts
        scatter = _sums(group, self.scatter + self.counts * np.square(self.means - means[group]))
        return self.rows(chosen)._replace(counts=counts, means=means, scatter=scatter)

    def without(self, rewards: Floats, gaps: Iterable[Floats]) -> "Records":
        """Less these rewards, each of which has a row of `gaps` to all the records.

        Its own record may have been pooled. So it is taken from the nearest one whose sums can hold such a
        reward, and from none if there is no such record at a finite gap.
        """
        counts, means, scatter = self.counts.copy(), self.means.copy(), self.scatter.copy()
        for reward, row_gaps in zip(rewards.tolist(), gaps, strict=True):
            reach = np.sqrt(scatter * (1 - 1 / np.maximum(counts, 1)))
            reach += ROUNDING * (reach + np.abs(means) + abs(reward) + ROUNDING)
            usable = np.where((counts > 0) & (np.abs(reward - means) <= reach), row_gaps, np.inf)
            if len(usable) and usable[row := usable.argmin()] < np.inf:
                gap, counts[row] = reward - means[row], counts[row] - 1
                left = max(counts[row], 1)
                means[row] -= gap / left
                scatter[row] = max(scatter[row] - gap * gap * (1 + 1 / left), 0) * (left > 1)
        return self._replace(counts=counts, means=means, scatter=scatter).rows(counts > 0)

    def pooled(self, arms: Floats, others: Floats, is_continuous: NDArray[np.bool_], most: int) -> "Records":
        """At most so many rows, each of which stands for some neighbours at their centre.

        `arms` and `others` are the coordinates that say who is near. A site's column that is not continuous
        is taken from the most central row. Rows of different levels are never pooled.
        """
        cell = _cells(np.column_stack([arms, others]), self.counts, distinct(self.levels)[1], most)
        offsets = arms - _centres(arms, self.counts, cell)[cell]
        order = np.lexsort(((offsets * offsets).sum(axis=1), cell))
        pools = self.summed(order[np.flatnonzero(np.diff(cell[order], prepend=-1))], cell)
        is_alone = np.bincount(cell) == 1
        centres = _centres(np.column_stack([self.sites, self.contexts, self.rounds]), self.counts, cell)
        sites, contexts, rounds = np.split(centres, [self.sites.shape[1], -1], axis=1)
        sites = np.clip(sites, self.sites.min(axis=0), self.sites.max(axis=0))  # against rounding
        sites = np.where(is_continuous & ~is_alone[:, None], sites, pools.sites)
        pools = pools._replace(
            sites=sites, contexts=contexts, rounds=rounds[:, 0], is_own=pools.is_own * is_alone
        )
        latest = np.zeros(len(is_alone), np.int64)
        latest[cell] = np.arange(len(cell))
        return pools.rows(np.argsort(latest)[-most:])


def distinct(rows: Floats) -> tuple[Ints, Ints]:
    """In sorted order, the last row with each value; and for each row, its value's place in that order."""
    order = np.lexsort(rows.T[::-1]) if rows.shape[1] else np.arange(len(rows))
    columns, is_last = rows.T.take(order, axis=1), np.ones(len(rows), bool)
    is_last[:-1] = (columns[:, 1:] != columns[:, :-1]).any(axis=0)
    group = np.empty(len(rows), np.int64)
    group[order] = is_last.cumsum() - is_last
    return order[is_last], group


def look_up(sites: Floats, among: Floats) -> Ints:
    """Each site's row in `among`, or -1."""
    last, group = distinct(np.concatenate([sites, among]))
    return np.maximum(last[group[: len(sites)]] - len(sites), -1)


def _cells(places: Floats, weights: Floats, cell: Ints, most: int) -> Ints:
    """Split these cells until they number `most`: the worst in each pass, across their widest axes."""
    places = places[:, np.argsort(-places.var(axis=0))[:MOST_CELL_AXES]]
    while (count := int(cell.max()) + 1) < most:
        offsets = places - _centres(places, weights, cell)[cell]
        squares = np.stack([_sums(cell, weights * column * column) for column in offsets.T], axis=1)
        axis, widest = squares.argmax(axis=1), squares.max(axis=1)
        worst = np.argsort(-widest)[: most - count]
        worst = worst[widest[worst] > max(widest.max() / 8, 1e-18)]
        if not len(worst):
            break
        is_beyond = np.isin(cell, worst) & (offsets[np.arange(len(cell)), axis[cell]] > 0)
        cell = np.unique(2 * cell + is_beyond, return_inverse=True)[1]
        if cell.max() < count:
            break
    return cell


def _centres(places: Floats, weights: Floats, group: Ints) -> Floats:
    sums = np.stack([_sums(group, weights * column) for column in places.T], axis=1)
    return sums / _sums(group, weights)[:, None]


def _sums(group: Ints, values: Floats) -> Floats:
    return np.bincount(group, values).astype(float)
