"""Thompson sampling from the model: it serves any context, and any region however narrow."""

from typing import NamedTuple, Self

import numpy as np
from numpy.random import Generator

from ..._plan import CurveParts, Kernels
from ..._saved import Arrays, Saved
from ..._types import Floats, Site
from ...spaces import Region
from .domain import Domain
from .kernel import Inputs, Kernel
from .model import LARGEST_LOG, Model
from .records import Records
from .shortlist import sampling_list

SAMPLES = 64  # draws from the posterior, which serve until the next plan
TEMPERATURE = 0.5  # shrinks the draws of a level's own curve, as few levels come often enough to repay more
MOST_ROWS = 4096  # that are remembered, of sites that are not listed


class Draws(NamedTuple):
    """All of a model that the sampler needs. Weights are in the units of the rewards."""

    listed: Floats  # the arms' sites
    focus: Floats  # of the chart
    inducing_sites: Floats
    inducing_contexts: Floats
    hyperparameters: Floats
    weights: Floats  # the mean's, and then the samples'
    basis: Floats
    effects: Floats
    # A key for randomness, the kernel's signal, the level, the constant basis curve, and the noise.
    constants: Floats


class Sampler:
    def __init__(self, domain: Domain, draws: Draws, kernels: Kernels) -> None:
        key, signal, *constants = draws.constants.tolist()
        self.domain, self.draws, self.key = domain, draws, int(key)
        self.chart, self.kernel = (
            domain.chart.focused(draws.focus),
            Kernel(domain.prior, draws.hyperparameters, signal),
        )
        self.inducing = self._arms(draws.inducing_sites)
        if domain.shifted:
            self.inducing.arms[:] -= draws.inducing_contexts[:, domain.coordinates : domain.time]
        self.sites: list[Site] = list(map(tuple, draws.listed.tolist()))
        rows = self.kernel.of_arms(self._listed(), self.inducing)
        self._rows = dict(zip(self.sites, rows, strict=True))
        contexts, times = np.split(draws.inducing_contexts.T, [domain.time])
        stretches = np.array([self.kernel.shape_stretch, self.kernel.level_stretch])
        relevances, of_time = np.split(np.square(stretches), [domain.time], axis=1)
        arrays = rows.T, contexts, relevances, 1 + of_time @ np.square(times)
        weights = draws.weights[0], draws.weights[1:], draws.basis, draws.effects
        numbers = self.kernel.share, self.kernel.level_variance, *constants, TEMPERATURE
        self.curves = kernels.curves(CurveParts._make([*arrays, *weights, *numbers]))

    @classmethod
    def of(cls, model: Model, recent: Records, kernels: Kernels, rng: Generator) -> Self:
        listed = cls._to_list(model, recent, rng)
        domain, posterior, span = model.domain, model.posterior, model.frame.span
        offsets = rng.standard_normal((SAMPLES // 2, len(posterior.weights))) @ posterior.root
        weights = posterior.weights + np.vstack([0 * offsets[0], offsets, -offsets])
        weights = span * weights @ posterior.projection.whitener
        level = model.frame.low + span * model.level + model.signal * weights[0].sum()
        basis, constant = weights[:0], 0.0
        if model.basis:
            padding = weights.shape[1] - len(model.basis.weights)
            basis, constant = (
                span * np.pad(model.basis.weights.T, [(0, 0), (0, padding)]),
                model.basis.constant,
            )
        draws = Draws(
            listed,
            domain.focus,
            model.inducing_sites,
            model.inducing.contexts,
            model.kernel.hyperparameters,
            weights,
            basis,
            model.effects(),
            np.array(
                [rng.integers(2**53), model.signal, level, span * constant, span**2 * model.noise.usual]
            ),
        )
        return cls(domain, draws, kernels)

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
        draws = self.draws._replace(effects=self.curves.effects())
        return {f"drawn {name}": array for name, array in draws._asdict().items()}

    @classmethod
    def load(cls, saved: Saved, domain: Domain, kernels: Kernels) -> Self:
        saved = saved.under("drawn ")
        inducing = saved.sites("inducing_sites")
        draws = Draws(
            cls._saved_list(saved, domain),
            saved.sites("focus"),
            inducing,
            saved.numbers("inducing_contexts", len(inducing), len(domain.prior.fields.of_coordinate)),
            saved.numbers("hyperparameters", domain.prior.size, least=-LARGEST_LOG, most=2 * LARGEST_LOG),
            saved.finite("weights", 1 + SAMPLES, len(inducing)),
            saved.finite("basis", None, len(inducing)),
            saved.numbers("effects", sum(domain.sizes), None, None),
            saved.finite("constants", 5),
        )
        key, signal, *_, noise = draws.constants
        if not (0 <= key < 2**53 and signal > 0 and noise > 0):
            raise ValueError("the saved draws are not sound")
        return cls(domain, draws, kernels)

    @staticmethod
    def _to_list(model: Model, recent: Records, rng: Generator) -> Floats:
        return sampling_list(model, recent, rng)

    @staticmethod
    def _saved_list(saved: Saved, domain: Domain) -> Floats:
        return saved.sites("listed")

    def _listed(self) -> Inputs:
        return self._arms(self.draws.listed)

    def _rows_at(self, sites: list[Site]) -> list[Floats]:
        if len(self._rows) > MOST_ROWS:
            self._rows.clear()
        if missing := [site for site in sites if site not in self._rows]:
            rows = self.kernel.of_arms(self._arms(np.array(missing)), self.inducing)
            self._rows.update(zip(missing, rows, strict=True))
        return [self._rows[site] for site in sites]

    def _arms(self, sites: Floats) -> Inputs:
        return Inputs(self.chart.places(sites), sites[:, 0], sites[:, :0])
