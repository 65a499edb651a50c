"""Thompson sampling from the model: it serves any context, and any region however narrow."""

from typing import Self

import numpy as np

from ..._plan import Kernels
from ..._saved import Arrays, Saved
from ..._types import Floats, Site
from ...spaces import Region
from .domain import Domain
from .draws import Draws
from .kernel import Inputs

MOST_ROWS = 4096  # that are remembered, of sites that are not listed


class Sampler:
    def __init__(self, domain: Domain, draws: Draws, kernels: Kernels) -> None:
        self.domain, self.draws, self.key = domain, draws, draws.key
        self.chart, self.kernel = domain.chart.focused(draws.focus), draws.kernel(domain)
        self.inducing = self._arms(draws.inducing_sites)
        self.sites: list[Site] = list(map(tuple, draws.listed.tolist()))
        rows = self.kernel.of_arms(self._arms(draws.listed), self.inducing)
        self._rows = dict(zip(self.sites, rows, strict=True))
        self.curves = draws.curves(domain, self.kernel, rows, kernels)

    def choose(self, code: Site, region: Region | None, turn: int) -> Site:
        self.curves.draw(code, self.key, turn)
        arm, top = self.curves.best(None if region is None else region.holds(self.draws.listed).tobytes())
        if region is None:
            return self.sites[int(arm)]
        others = self.domain.spread(region, turn)
        values = list(map(self.curves.value, self._rows_at(others)))
        return self.sites[arm] if top >= max(values) else others[values.index(max(values))]

    def hear(self, site: Site, code: Site, reward: float) -> float:
        """Gives the reward's error, in standard deviations."""
        row = self._rows.get(site)
        return float(self.curves.learn(self._rows_at([site])[0] if row is None else row, code, reward))

    def save(self) -> Arrays:
        return self.draws.save(self.curves.effects())

    @classmethod
    def load(cls, saved: Saved, domain: Domain, kernels: Kernels) -> Self:
        return cls(domain, Draws.load(saved, domain, saved.sites("listed")), kernels)

    def _rows_at(self, sites: list[Site]) -> list[Floats]:
        if len(self._rows) > MOST_ROWS:
            self._rows.clear()
        if missing := [site for site in sites if site not in self._rows]:
            rows = self.kernel.of_arms(self._arms(np.array(missing)), self.inducing)
            self._rows.update(zip(missing, rows, strict=True))
        return [self._rows[site] for site in sites]

    def _arms(self, sites: Floats) -> Inputs:
        return Inputs(self.chart.places(sites), sites[:, 0], sites[:, :0])
