"""Thompson sampling where contexts shift the curve. It draws the shift too, and lists offsets, not arms."""

from typing import Self

import numpy as np

from ..._plan import Kernels, ShifterParts
from ..._saved import Arrays, Saved
from ..._types import Floats, Site
from ...spaces import Region
from .domain import Domain
from .draws import SAMPLES, Draws
from .kernel import Inputs

TEMPERATURE = 0.8  # of the shifts' draws; rewards at a peak do not say which way it has moved
MARGIN = 0.03  # of the arms' range; an offset so far outside the box stands for the arm at its edge
LATTICE = 4096  # steps along each side of the box


class ShiftedSampler:
    def __init__(self, domain: Domain, draws: Draws, kernels: Kernels) -> None:
        self.domain, self.draws, self.key, self.kernel = domain, draws, draws.key, draws.kernel(domain)
        places = domain.chart.focused(draws.focus).places(draws.inducing_sites)
        self.inducing = _offsets(places - draws.inducing_contexts[:, domain.coordinates : domain.time])
        rows = self.kernel.of_arms(_offsets(draws.listed), self.inducing)
        self.curves = draws.curves(domain, self.kernel, rows, kernels)
        shifts, terms = domain.shifts, domain.shifts.terms
        errors = shifts.errors(np.random.default_rng(self.key), SAMPLES)
        parts = ShifterParts(
            terms.coordinates,
            terms.polynomials,
            terms.at(draws.inducing_contexts).mean(axis=0),
            shifts.weights.T,
            TEMPERATURE * errors.transpose(0, 2, 1),
            draws.listed,
            domain.chart.corners().T,
            self.inducing.arms,
            self.kernel.arm_stretch,
            self.kernel.layers,
            domain.coordinates,
            MARGIN,
            LATTICE,
        )
        self.shifter = kernels.shifter(parts)

    def choose(self, code: Site, region: Region | None, turn: int) -> Site:
        shifter, curves = self.shifter, self.curves
        curves.draw(shifter.locate(code), self.key, turn)
        inside = shifter.draw(self.key + 1, turn)
        site = self._site(curves.best(inside if 1 in inside else None)[0])
        if region is not None and not region.has(site):
            sites = np.array([self._site(arm) for arm in range(len(inside))])
            arm, _ = curves.best((region.holds(sites) & np.frombuffer(inside, bool)).tobytes())
            others = self.domain.spread(region, turn) + ([self._site(arm)] if arm >= 0 else [])
            site = max(others, key=lambda other: curves.value(shifter.row(other)))
        return self.domain.as_logged(site) if self.domain.geometry.rounds else site

    def hear(self, site: Site, code: Site, reward: float) -> float:
        code = self.shifter.locate(code)
        return float(self.curves.learn(self.shifter.row(site), code, reward))

    def save(self) -> Arrays:
        return self.draws.save(self.curves.effects()) | self.domain.shifts.save()

    @classmethod
    def load(cls, saved: Saved, domain: Domain, kernels: Kernels) -> Self:
        domain = domain.seen_from(domain.focus, domain.now, domain.changes, domain.shifts.loaded(saved))
        return cls(domain, Draws.load(saved, domain, saved.numbers("listed", None, domain.shifted)), kernels)

    def _site(self, arm: int) -> Site:
        site: Site = self.shifter.site(arm)
        if True in self.domain.is_whole:
            pairs = zip(site, self.domain.is_whole, strict=True)
            return tuple([float(round(x)) if is_whole else x for x, is_whole in pairs])
        return site


def _offsets(offsets: Floats) -> Inputs:
    return Inputs(offsets, offsets[:, 0], offsets[:, :0])
