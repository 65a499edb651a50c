"""What AutoZoom follows from one fit of its model to the next."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from ..._plan import Kernels
from ..._saved import Arrays, Saved
from ..._types import Floats, Site
from .domain import Domain
from .draws import Draws
from .model import Model
from .records import Records, look_up
from .sampler import Sampler
from .scouts import Scouts
from .shifted_sampler import ShiftedSampler
from .shortlist import offset_list, sampling_list, shortlist

MOST_AWAITED = 48  # arms that stay on the shortlist because their plays are open


class Plan(NamedTuple):
    """A belief about a shortlist serves requests without a context, and a sampler all others."""

    shortlist: Floats
    belief: Any  # None where there are contexts
    scouts: Scouts
    sampler: Sampler | ShiftedSampler | None  # None until there is a need for one

    @classmethod
    def none(cls, domain: Domain) -> "Plan":
        nowhere = np.empty((0, domain.chart.width))
        return cls(nowhere, None, Scouts.none(nowhere), None)

    def save(self) -> Arrays:
        arrays = self.scouts.save()
        if self.sampler is not None:
            arrays |= {f"drawn {name}": array for name, array in self.sampler.save().items()}
        if self.belief is not None:
            table, covariance = self.belief.arrays()
            bounds = np.array([self.belief.floor, self.belief.radius])
            arrays |= {
                "shortlist": self.shortlist,
                "belief": table,
                "covariance": covariance,
                "bounds": bounds,
            }
        return arrays

    @classmethod
    def load(cls, saved: Saved, domain: Domain, kernels: Kernels, samples: bool) -> "Plan":
        kind = ShiftedSampler if domain.shifted else Sampler
        sampler = kind.load(saved.under("drawn "), domain, kernels) if samples else None
        plan = cls.none(domain)._replace(scouts=Scouts.load(saved), sampler=sampler)
        if domain.has_contexts:
            return plan
        sites = saved.sites("shortlist")
        table, covariance = saved.finite("belief", 8, len(sites)), saved.finite("covariance", None, None)
        noise, counts = table[1], table[2::2]
        if (noise <= 0).any() or (counts < 0).any():
            raise ValueError("the saved belief is not sound")
        return plan._replace(
            shortlist=sites, belief=kernels.belief(table, covariance, *saved.finite("bounds", 2))
        )


def new_sampler(model: Model, recent: Records, kernels: Kernels, rng: Generator) -> Sampler | ShiftedSampler:
    if model.domain.shifted:
        return ShiftedSampler(model.domain, Draws.of(model, offset_list(model, rng), rng), kernels)
    return Sampler(model.domain, Draws.of(model, sampling_list(model, recent, rng), rng), kernels)


class OwnBounds(NamedTuple):
    """What Hoeffding's inequality says of the policy's own rewards, without the model."""

    records: Records
    radius: float  # after one play
    floor: float  # the best lower bound
    surest: Floats  # its site, if there is one
    ceiling: float  # the most played site's upper bound

    @classmethod
    def of(cls, own: Records, radius: float) -> "OwnBounds":
        if not len(own.counts):
            return cls(own, radius, -radius * 1e9, own.sites, math.inf)
        radii = radius / np.sqrt(own.counts)
        lows, highs = own.means - radii, own.means + radii
        return cls(own, radius, float(lows.max()), own.sites[[lows.argmax()]], float(highs[radii.argmin()]))


def first_belief(
    model: Model, bounds: OwnBounds, waiting: Mapping[Site, int], until: int, kernels: Kernels, rng: Generator
) -> tuple[Floats, Any]:
    """A shortlist, and the model's belief about it, in which open plays earn what is expected."""
    busiest = sorted(waiting, key=waiting.__getitem__, reverse=True)[:MOST_AWAITED]
    required = bounds.surest, np.reshape(busiest, (-1, model.domain.chart.width)), model.domain.focus[:1]
    sites, found = shortlist(model, np.concatenate(required), until, rng)
    rows, own = look_up(sites, bounds.records.sites), bounds.records
    counts, totals = np.append(own.counts, 0)[rows], np.append(own.counts * own.means, 0)[rows]
    table = np.vstack([found.means, found.noise, counts, totals, np.zeros((4, len(sites)))])
    belief = kernels.belief(table, model.covariance(found), bounds.floor, bounds.radius)
    for arm, site in enumerate(map(tuple, sites.tolist())):
        if site in waiting:
            belief.assume(arm, waiting[site])
    return sites, belief
