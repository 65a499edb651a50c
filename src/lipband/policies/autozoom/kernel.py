"""How alike the mean rewards of two plays are expected to be: the Gaussian process's covariance.

    k = arms(x, x') * (1 - share + share * shape(c, c')) + level_variance * level(c, c') + constant

`arms` is a sum of layers: a smooth one (Matern 5/2), two rougher ones at a quarter and a sixteenth of its
length (Matern 3/2), a jagged one for cusps and jumps (Matern 1/2) and, in a finite space, each item's own.
`shape` and `level` are Cauchy kernels of the context, in which time is one more field. The first says where
the curve over the arms has the same shape, and the second where it has the same height.

Every axis and field has its own stretch, or inverse length scale (automatic relevance determination). A field
that does not matter gets a stretch near 0; fields that do matter interact, as they share one kernel.
"""

import math
from typing import NamedTuple

import numpy as np

from ..._types import Floats, Ints

# The hyperparameters are logarithms, relative to these guesses, with a Gaussian prior. The guesses and the
# prior's standard deviations were chosen on the tuning problems of benchmarks/regret.
LAYER_VARIANCES = 0.33, 0.85, 0.014, 0.0008, 0.01  # in units of the signal's variance
LAYER_SD, LAYER_CORRELATION = 1.35, 0.35  # neighbouring layers rise and fall together
ARM_STRETCH, AXIS_SD, ALL_AXES_SD = 3.1, 0.6, 0.4
SHARE_ODDS, SHARE_SD = 10.0, 0.5  # of the curve's variance, that which can differ between contexts
LEVEL_VARIANCE, LEVEL_SD = 0.05, 1.5
LARGEST_LOG = 12  # of a hyperparameter, or of any other variance over its guess
JITTER = 1e-11  # relative to the prior variance; keeps matrices positive definite


class Inputs(NamedTuple):
    """Plays as the kernel sees them, a row for each."""

    arms: Floats  # coordinates
    items: Floats  # in a finite space, the points
    contexts: Floats  # coordinates

    def rows(self, which: Ints | slice) -> "Inputs":
        return Inputs(*(column[which] for column in self))


class Axes(NamedTuple):
    """Coordinates in groups, each of which has one stretch."""

    of_coordinate: Ints
    guesses: Floats  # of the stretches
    sds: Floats  # of their logarithms


class Prior:
    """Lays out the hyperparameters in one vector, and says how far each may be from its guess."""

    def __init__(self, arm_axes: Ints, dim: int, is_finite: bool, fields: Axes) -> None:
        self.arm_axes, self.arm_guess, self.fields = arm_axes, ARM_STRETCH / math.sqrt(dim), fields
        layers, axes, groups = 5 if is_finite else 4, int(arm_axes.max()) + 1, len(fields.guesses)
        ends = np.cumsum([0, layers, 2 if groups else 0, axes, groups, groups])
        self.layers, self.shares, self.arms, self.shape, self.level = map(slice, ends, ends[1:])
        self.size = int(ends[-1])
        covariance = np.zeros((self.size, self.size))
        apart = np.abs(np.subtract.outer(range(layers), range(layers)))
        covariance[self.layers, self.layers] = LAYER_SD**2 * LAYER_CORRELATION**apart
        covariance[self.arms, self.arms] = ALL_AXES_SD**2 + (axes > 1) * AXIS_SD**2 * np.eye(axes)
        if groups:
            covariance[self.shares, self.shares] = np.diag([SHARE_SD**2, LEVEL_SD**2])
            covariance[self.shape, self.shape] = covariance[self.level, self.level] = np.diag(fields.sds**2)
        self.precision = np.linalg.inv(covariance)


class Slope(NamedTuple):
    """The covariance's derivative by a log stretch is `factor` times the squared gaps along its axis."""

    factor: Floats
    these: Floats  # stretched coordinates
    those: Floats
    axes: Ints  # of each coordinate


class Kernel:
    def __init__(self, prior: Prior, hyperparameters: Floats, signal: float) -> None:
        self.prior, self.hyperparameters, self.signal = prior, hyperparameters, signal
        scales = np.exp(hyperparameters)
        self.layers = signal * scales[prior.layers] * LAYER_VARIANCES[: prior.layers.stop]
        self.arm_stretch = prior.arm_guess * scales[prior.arms][prior.arm_axes]
        self.shape_stretch, self.level_stretch = (
            (prior.fields.guesses * scales[part])[prior.fields.of_coordinate]
            for part in (prior.shape, prior.level)
        )
        self.has_fields = bool(len(self.shape_stretch))
        odds, level = scales[prior.shares] * (SHARE_ODDS, LEVEL_VARIANCE) if self.has_fields else (0, 0)
        self.share, self.level_variance = float(odds / (1 + odds)), float(level * signal)
        self.variance = float(self.layers.sum()) + self.level_variance + signal  # of any one play's mean

    def between(self, these: Inputs, those: Inputs) -> Floats:
        covariance = self.of_arms(these, those)
        if self.has_fields:
            covariance *= 1 - self.share + self.share * cauchy(these, those, self.shape_stretch)
            covariance += self.level_variance * cauchy(these, those, self.level_stretch)
        return covariance + self.signal  # for doubt about the overall level

    def of_arms(self, these: Inputs, those: Inputs) -> Floats:
        r, long, middle, short = self._decays(these, those)
        a, b, c, d = self.layers[:4]
        covariance: Floats = (a + r * (a + a / 3 * r)) * long
        covariance += (b + 4 * b * r) * middle + (c + d + 16 * c * r) * short
        if len(self.layers) == 5:
            covariance += self.layers[4] * (these.items[:, None] == those.items)
        return covariance

    def derivatives(self, these: Inputs, those: Inputs) -> tuple[list[Floats], list[Slope]]:
        """By the hyperparameters, in their order: a matrix for each variance, and then the stretches."""
        r, long, middle, short = self._decays(these, those)
        shapes = [(1 + r + r * r / 3) * long, (1 + 4 * r) * middle, (1 + 16 * r) * short, short]
        if len(self.layers) == 5:
            shapes.append((these.items[:, None] == those.items).astype(float))
        layers = [variance * shape for variance, shape in zip(self.layers, shapes, strict=True)]
        a, b, c, d = self.layers[:4]
        fall = a / 3 * (1 + r) * long + 16 * b * middle + (256 * c + 16 * d * r / (r * r + 1e-18)) * short
        arms = these.arms * self.arm_stretch, those.arms * self.arm_stretch, self.prior.arm_axes
        if not self.has_fields:
            return layers, [Slope(-fall, *arms)]

        def slope(factor: Floats, stretch: Floats) -> Slope:
            axes = self.prior.fields.of_coordinate
            return Slope(factor, these.contexts * stretch, those.contexts * stretch, axes)

        shape, level = cauchy(these, those, self.shape_stretch), cauchy(these, those, self.level_stretch)
        varying, alike = self.share * np.sum(layers, axis=0), 1 - self.share + self.share * shape
        variances = [layer * alike for layer in layers]
        variances += [varying * (1 - self.share) * (shape - 1), self.level_variance * level]
        return variances, [
            Slope(-fall * alike, *arms),
            slope(-2 * varying * shape * shape, self.shape_stretch),
            slope(-2 * variances[-1] * level, self.level_stretch),
        ]

    def derivatives_of_variance(self) -> Floats:
        derivatives = np.zeros(self.prior.size)
        derivatives[self.prior.layers] = self.layers
        if self.has_fields:
            derivatives[self.prior.shares] = 0, self.level_variance
        return derivatives

    def _decays(self, these: Inputs, those: Inputs) -> tuple[Floats, Floats, Floats, Floats]:
        """The stretched distances r, and exp(-r), exp(-4r) and exp(-16r)."""
        r = np.sqrt(squared_gaps(these.arms * self.arm_stretch, those.arms * self.arm_stretch))
        long = np.exp(-np.minimum(r, 40))  # further would reach subnormal numbers, which are slow
        middle = np.square(np.square(long))
        return r, long, middle, np.square(np.square(middle))


def cauchy(these: Inputs, those: Inputs, stretch: Floats) -> Floats:
    a, b = these.contexts * stretch, those.contexts * stretch
    gaps = a @ (-2 * b.T)
    gaps += np.einsum("ij,ij->i", a, a)[:, None] + 1
    gaps += np.einsum("ij,ij->i", b, b)
    return np.asarray(np.reciprocal(gaps, out=gaps))


def squared_gaps(these: Floats, those: Floats) -> Floats:
    """Exact for points that are a hair apart, too."""
    if these.shape[1] <= 3:
        gaps = np.square(these[:, :1] - those[:, 0])
        for axis in range(1, these.shape[1]):
            gaps += np.square(these[:, axis, None] - those[:, axis])
        return np.asarray(gaps)
    sizes = np.einsum("ij,ij->i", these, these)[:, None] + np.einsum("ij,ij->i", those, those)
    gaps = sizes - 2 * these @ those.T
    rows, columns = np.nonzero(gaps < 1e-3 * sizes)  # where the product has lost too many digits
    gaps[rows, columns] = np.square(these[rows] - those[columns]).sum(axis=1)
    return np.asarray(gaps)
