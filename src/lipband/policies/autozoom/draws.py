"""Draws from the model's posterior, in a form that can be saved. A sampler makes its curves from them."""

from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from ..._plan import CurveParts, Kernels
from ..._saved import Arrays, Saved
from ..._types import Floats
from .domain import Domain
from .kernel import LARGEST_LOG, Kernel
from .model import Model

SAMPLES = 64  # draws from the posterior, which serve until the next plan
TEMPERATURE = 0.5  # shrinks the draws of a level's own curve, as few levels come often enough to repay more


class Draws(NamedTuple):
    """All of a model that a sampler needs. Weights are in the units of the rewards."""

    listed: Floats  # the arms' sites; or their offsets, where contexts shift the curve
    focus: Floats  # of the chart
    inducing_sites: Floats
    inducing_contexts: Floats
    hyperparameters: Floats
    weights: Floats  # the mean's, and then the samples'
    basis: Floats
    effects: Floats
    # A key for randomness, the kernel's signal, the level, the constant basis curve, and the noise.
    constants: Floats

    @classmethod
    def of(cls, model: Model, listed: Floats, rng: Generator) -> "Draws":
        posterior, span = model.posterior, model.frame.span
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
        return cls(
            listed,
            model.domain.focus,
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

    @property
    def key(self) -> int:
        return int(self.constants[0])

    def kernel(self, domain: Domain) -> Kernel:
        return Kernel(domain.prior, self.hyperparameters, float(self.constants[1]))

    def curves(self, domain: Domain, kernel: Kernel, rows: Floats, kernels: Kernels) -> Any:
        """`rows` have the arms' kernel, between each that is listed and the inducing points."""
        contexts, times = np.split(self.inducing_contexts.T, [domain.time])
        stretches = np.array([kernel.shape_stretch, kernel.level_stretch])
        relevances, of_time = np.split(np.square(stretches), [domain.time], axis=1)
        arrays = rows.T, contexts, relevances, 1 + of_time @ np.square(times)
        weights = self.weights[0], self.weights[1:], self.basis, self.effects
        numbers = kernel.share, kernel.level_variance, *self.constants[2:].tolist(), TEMPERATURE
        return kernels.curves(CurveParts._make([*arrays, *weights, *numbers]))

    def save(self, effects: Floats) -> Arrays:
        """With the `effects` that the curves have learned since."""
        return self._replace(effects=effects)._asdict()

    @classmethod
    def load(cls, saved: Saved, domain: Domain, listed: Floats) -> "Draws":
        inducing = saved.sites("inducing_sites")
        draws = cls(
            listed,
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
        return draws
