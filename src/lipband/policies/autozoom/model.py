"""AutoZoom's model of the mean reward, fitted to the records. It learns its own noise and length scales."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from ..._types import Floats, Ints, Site
from .charts import spans_of
from .domain import Domain
from .effects import Basis, Errors
from .kernel import JITTER, LARGEST_LOG, Inputs, Kernel
from .noise import Frame, Noise
from .posterior import Posterior, Projection, pivots
from .records import Records, look_up

INDUCING = 64  # points, for arms in one dimension; up to twice as many in more
INDUCING_IN_TIME, INDUCING_IN_CONTEXT = 96, 128  # as these points must also cover time, or contexts
STEP = 0.7  # the share of a step of Fisher scoring that is taken
OPTIMISM = 0.3  # the layers' variances are raised by this many of their own standard errors
SETTLED = 300  # records; with more, a small step is not worth a second fit, and waits for the next plan
WELL_KNOWN, RELEARNED = 2000, 0.5  # with so many records of contexts, only this share of the fits take a step


class Learned(NamedTuple):
    """What one fit hands to the next."""

    hyperparameters: Floats  # of the kernel
    scales: Floats  # of each large category's random effects


class Prediction(NamedTuple):
    """Of the mean at some sites, in the units of the rewards."""

    inputs: Inputs
    means: Floats
    variances: Floats
    noise: Floats  # the variance of one reward
    features: Floats
    kept: Floats  # the share of the features' prediction that is not replaced by the site's own rewards

    def rows(self, which: Ints) -> "Prediction":
        return Prediction(self.inputs.rows(which), *(column[which] for column in self[1:]))


class Model:
    """The posterior, after moving what was learned a step towards its most probable values.

    Inside, rewards are in the frame's units, less their `level`.
    """

    def __init__(
        self, domain: Domain, records: Records, learned: Learned, rng: Generator, extra: int
    ) -> None:
        """`extra` random sites may become inducing points, so that samples vary where there is no record."""
        self.domain, self.frame = domain, Frame.of(records, domain.is_bounded)
        if domain.is_plain:
            records = records._replace(is_own=0 * records.is_own).merged()
        means, scatter = (
            (records.means - self.frame.low) / self.frame.span,
            records.scatter / self.frame.span**2,
        )
        self.records = records._replace(means=means, scatter=scatter)
        self.inputs = domain.inputs_of(records)
        self.level, self.signal, self.noise = _first_look(self.records, self.frame)
        self.learned, self.kernel = learned, Kernel(domain.prior, learned.hyperparameters, self.signal)
        self._choose_inducing(rng, extra if len(means) else max(extra, 8))
        self._errors = self.noise.usual / records.counts
        self._condition(self.kernel)
        if len(means):
            self._fit_noise()
            self._condition()
            if len(means) < WELL_KNOWN or not domain.has_contexts or rng.random() < RELEARNED:
                self._fit_hyperparameters()

    def predict(self, sites: Floats, context: Site = ()) -> Prediction:
        """Now, in the context that has these coordinates, and without any level's own curve."""
        inputs, posterior = self.domain.inputs(sites, np.array([context], float)), self.posterior
        features, unexplained = posterior.projection.of(inputs)
        means = self.level + features @ posterior.weights
        kept, scatter, freedom = np.ones(len(sites)), np.zeros(len(sites)), np.zeros(len(sites))
        if self.domain.is_plain:  # a site's own record also tells what the inducing points leave out
            rows = look_up(sites, self.records.sites)
            known, rows = rows >= 0, rows[rows >= 0]
            kept[known] = self._errors[rows] / (self._errors[rows] + unexplained[known])
            means[known] += (1 - kept[known]) * (self.records.means[rows] - means[known])
            scatter[known], freedom[known] = self.records.scatter[rows], self.records.counts[rows] - 1
        variances = kept * (unexplained + kept * np.square(features @ posterior.root.T).sum(axis=1))
        noise = self.noise.at(means, variances, scatter, freedom) + JITTER * self.kernel.variance
        low, span = self.frame.low, self.frame.span
        return Prediction(inputs, low + span * means, span**2 * variances, span**2 * noise, features, kept)

    def covariance(self, found: Prediction) -> Floats:
        left_out = self.kernel.between(found.inputs, found.inputs) - found.features @ found.features.T
        left_out += JITTER * self.kernel.variance * np.eye(len(left_out))
        loadings = found.kept[:, None] * found.features @ self.posterior.root.T
        covariance = loadings @ loadings.T + left_out * np.sqrt(np.outer(found.kept, found.kept))
        return np.asarray(self.frame.span**2 * (covariance + covariance.T) / 2)

    def effects(self) -> Floats:
        """For each level of each large category: the mean weights of its curve, and their root's columns."""
        size = self._curves.shape[1] or 1
        table = np.zeros((sum(self.domain.sizes), 1 + size, size))
        for levels, effects in zip(
            spans_of(self.domain.sizes), self.posterior.errors.categories, strict=True
        ):
            table[levels, 1:] = np.diag(effects.sds)
            table[effects.seen, 0] = effects.means(self.posterior.alpha) * effects.sds
            table[effects.seen, 1:] = effects.roots.transpose(0, 2, 1) * effects.sds
        return table

    def depth(self) -> int:
        """The finest step, 2^-depth, over which the mean changes by more than the rewards resolve."""
        plays = self.records.counts @ self._relevance()
        steps = np.zeros((29, len(self.kernel.arm_stretch)))
        steps[1:, self.kernel.arm_stretch.argmax()] = 0.5 ** np.arange(1, 29)
        inputs = Inputs(steps, np.zeros(len(steps)), steps[:, :0])
        alike = self.kernel.of_arms(inputs.rows(slice(1)), inputs)[0]
        return max(3, int(np.sum(alike[0] - alike[1:] > self.noise.usual / (plays + 1))))

    def _relevance(self) -> Floats:
        """Of each record to the present, from 0 to 1."""
        time = slice(self.domain.time, None)
        past = self.inputs.contexts[:, time] * self.kernel.shape_stretch[time]
        return np.asarray(1 / (1 + np.square(past).sum(axis=1)))

    def _choose_inducing(self, rng: Generator, extra: int) -> None:
        domain, records = self.domain, self.records
        most = min(INDUCING * (3 + domain.chart.dim) // 4, 2 * INDUCING)
        weights = records.counts * rng.uniform(1, 1.1, len(records.counts))  # ties must go by the seed
        if not domain.is_plain:
            most = max(most, INDUCING_IN_CONTEXT if domain.has_contexts else INDUCING_IN_TIME)
            most = min(most, 32 + len(weights) // 3)
            weights *= rng.uniform(0.2, 1, len(weights)) * (0.05 + self._relevance())
        rows = np.argsort(-weights / rng.exponential(size=len(weights)) ** (not domain.is_plain))[
            : 5 * most // 2
        ]
        contexts = records.contexts[rng.integers(len(weights), size=extra)] if len(weights) else None
        sites = np.concatenate([records.sites[rows], domain.chart.anywhere(rng, extra)])
        others = domain.inputs(sites[len(rows) :], contexts)
        candidates = Inputs(*map(np.concatenate, zip(self.inputs.rows(rows), others, strict=True)))
        chosen = pivots(self.kernel, candidates, np.append(weights[rows], rng.uniform(0.1, 0.3, extra)), most)
        self.inducing, self.inducing_sites = candidates.rows(chosen), sites[chosen]

    def _condition(self, kernel: Kernel | None = None) -> None:
        if kernel is not None:
            self.kernel, self._projection = kernel, Projection(kernel, self.inducing, self.inputs)
            self.basis = Basis(kernel, self.inducing) if self.domain.sizes else None
            self._curves = self.basis.at(self.inputs) if self.basis else np.empty((0, 0))
        variances, levels = self._errors + self._projection.unexplained, self.records.levels.astype(np.int64)
        errors = Errors(variances, self._curves, levels, self.learned.scales)
        self.posterior = Posterior(self._projection, self.records.means - self.level, errors)

    def _fit_noise(self) -> None:
        records, residuals = self.records, self._errors * self.posterior.alpha
        free = np.minimum(self._errors * self.posterior.leverages()[0], 1)  # 1 less each record's leverage
        fitted = records.means - residuals, self._errors * (1 - free)
        squares = records.scatter + records.counts * residuals * residuals
        self.noise = Noise.fit(*fitted, squares, records.counts - 1 + free, self.noise)
        self._errors = self.noise.at(*fitted, records.scatter, records.counts - 1) / records.counts

    def _fit_hyperparameters(self) -> None:
        domain, prior = self.domain, self.domain.prior
        for tries_left in reversed(range(3)):  # one step is enough unless the rewards hold a surprise
            longest, errors = self._scoring_step()
            if not domain.is_plain and len(self.records.counts) > SETTLED and longest < 1:
                break
            values, is_last = self.learned.hyperparameters.copy(), longest < 1.4 or not tries_left
            values[prior.layers] += is_last * OPTIMISM * errors[prior.layers]
            self._condition(Kernel(prior, values, self.signal))
            if is_last:
                break

    def _scoring_step(self) -> tuple[float, Floats]:
        """Gives the longest move that was called for, and the hyperparameters' standard errors."""
        (gradient, information), (values, scales) = (
            self.posterior.score(self.domain.has_contexts),
            self.learned,
        )
        precision = self.domain.prior.precision
        covariance = np.linalg.inv(information + precision)
        step = STEP * covariance @ (gradient - precision @ values)
        steps = [effects.step(self.posterior.alpha) for effects in self.posterior.errors.categories]
        longest = float(np.abs(step).max())
        values, scales = values + step / max(1, longest), scales + np.reshape(steps, scales.shape).clip(-1, 1)
        self.learned = Learned(values.clip(-LARGEST_LOG, LARGEST_LOG), scales.clip(-LARGEST_LOG, LARGEST_LOG))
        return longest, np.sqrt(covariance.diagonal())


def _first_look(records: Records, frame: Frame) -> tuple[float, float, Noise]:
    """The prior's mean, a rough variance of the means as the unit of the prior, and a rough noise."""
    counts, means, plays = records.counts, records.means, float(records.counts.sum())
    if not plays:
        return 0.5, 0.1, Noise(0.1, 0.0, 0.1, 1.0, 0.0)
    average, squares = records.moments()
    variance = (squares + frame.unseen) / (plays + 1)
    noise = float(records.scatter.sum() + variance) / (plays - len(counts) + 1)
    weights = 1 / (noise / counts + 0.3 * variance)
    weights /= weights.sum()
    level = float(weights @ means)
    excess = weights @ np.maximum(np.square(means - level) - noise / counts, 0)
    # Means near the least reward cannot differ by as much as the rewards do.
    rarity = min(1, 4 * max(level, average, 0) + 2 / (plays + 1))
    return level, float((variance + excess) / 2 * rarity**0.7), Noise(variance, 0.0, noise, 1.0, plays)
