"""A sparse Gaussian process: all that it knows passes through its values at some inducing points.

This is the FITC approximation (Snelson and Ghahramani, 2006). What the inducing points leave unexplained of a
record counts as that record's own noise. With an inducing point at every record, it is exact.
"""

import numpy as np

from ..._types import Floats, Ints
from .effects import Errors
from .kernel import JITTER, Inputs, Kernel, Slope, squared_gaps

BLOCK = 80  # rows at a time, so that the kernel's many steps work in the processor's cache


def pivots(kernel: Kernel, candidates: Inputs, weights: Floats, most: int) -> Ints:
    """Inducing points: each is the candidate of most weighted unexplained variance (pivoted Cholesky)."""
    if len(weights) <= most and not kernel.has_fields:
        return np.arange(len(weights))
    covariance = _between(kernel, candidates, candidates)
    unexplained, factor = covariance.diagonal().copy(), np.empty((most, len(weights)))
    chosen: list[int] = []
    for row in range(most):
        pivot = int((weights * unexplained).argmax())
        if unexplained[pivot] < JITTER * kernel.variance:
            break
        factor[row] = (covariance[pivot] - factor[:row, pivot] @ factor[:row]) / unexplained[pivot] ** 0.5
        unexplained -= factor[row] * factor[row]
        unexplained[pivot] = 0
        chosen.append(pivot)
    return np.array(chosen)


class Projection:
    """Inputs as features, such that a function of the prior is the features times standard normal weights."""

    def __init__(self, kernel: Kernel, inducing: Inputs, inputs: Inputs) -> None:
        self.kernel, self.inducing, self.inputs = kernel, inducing, inputs
        among = kernel.between(inducing, inducing)
        self.whitener = inverse_root(among + JITTER * kernel.variance * np.eye(len(among)))
        self.features, self.unexplained = self.of(inputs)

    def of(self, inputs: Inputs) -> tuple[Floats, Floats]:
        """The features, and the prior variance that they leave out."""
        features = _between(self.kernel, inputs, self.inducing) @ self.whitener.T
        unexplained = self.kernel.variance - np.einsum("ij,ij->i", features, features)
        return features, np.maximum(unexplained, JITTER * self.kernel.variance)


class Posterior:
    """The weights are `weights + root.T @ z`, for a standard normal z."""

    def __init__(self, projection: Projection, targets: Floats, errors: Errors) -> None:
        self.projection, self.errors = projection, errors
        white, white_targets = errors.whiten(projection.features), errors.whiten(targets[:, None])[:, 0]
        self.root = inverse_root(white.T @ white + np.eye(white.shape[1]))
        self.weights = self.root @ (white_targets @ white) @ self.root
        # With S the covariance of the targets: inverse(S) @ targets.
        self.alpha = errors.whiten_back((white_targets - white @ self.weights)[:, None])[:, 0]
        self._white = white

    def leverages(self) -> tuple[Floats, Floats]:
        """With S the covariance of the targets: the diagonal of inverse(S), and inverse(S) @ features."""
        spread = self.errors.whiten_back(self._white) @ self.root.T
        return np.maximum(
            self.errors.precisions - np.einsum("ij,ij->i", spread, spread), 0
        ), spread @ self.root

    def gram(self, columns: Floats) -> Floats:
        """With S the covariance of the targets: columns.T @ inverse(S) @ columns."""
        white = self.errors.whiten(columns)
        explained = self.root @ (self._white.T @ white)
        return np.asarray(white.T @ white - explained.T @ explained)

    def mean_at(self, inputs: Inputs) -> Floats:
        projection = self.projection
        return _between(projection.kernel, inputs, projection.inducing) @ (self.weights @ projection.whitener)

    def score(self, is_variational: bool) -> tuple[Floats, Floats]:
        """The log marginal likelihood's gradient by the hyperparameters, and roughly their information.

        Among many contexts, that likelihood favours details too fine for the inducing points to carry. The
        variational bound (Titsias, 2009) charges for them: it holds each record's error fixed, and takes off
        half the unexplained variance over that error.
        """
        projection, whitener = self.projection, self.projection.whitener
        kernel, inducing, features = projection.kernel, projection.inducing, projection.features
        precisions, solved = self.leverages()
        by_own_variance = (-self.errors.precisions if is_variational else self.alpha**2 - precisions) / 2
        by_features = (np.outer(self.alpha, self.weights) - solved) / 2 - by_own_variance[:, None] * features
        among = _matrices(*kernel.derivatives(inducing, inducing))
        by_cross, by_among = by_features @ whitener, whitener.T @ (features.T @ by_features) @ whitener
        gradient = by_own_variance.sum() * kernel.derivatives_of_variance()
        gradient -= among.reshape(len(among), -1) @ by_among.ravel()
        for rows in _blocks(len(features)):
            gradient += 2 * _contract(
                by_cross[rows], *kernel.derivatives(projection.inputs.rows(rows), inducing)
            )
        # Fisher's information, as if the records had been taken at the inducing points.
        learned = np.eye(len(self.root)) * (1 + 1e-9) - self.root.T @ self.root
        lens = np.linalg.cholesky(learned).T @ whitener
        changes = (lens @ among @ lens.T).reshape(len(among), -1)
        information = changes @ changes.T / 2
        layers = np.arange(kernel.prior.layers.stop)
        information[layers, layers] += np.sum(np.square(projection.unexplained * precisions)) / 2
        return gradient, information


def inverse_root(matrix: Floats) -> Floats:
    """The inverse of the Cholesky factor."""
    return _invert_lower(np.asarray(np.linalg.cholesky(matrix), float))


def _invert_lower(lower: Floats) -> Floats:
    """NumPy has no triangular inverse, and importing SciPy's would double a command's time."""
    if len(lower) <= 32:
        return np.asarray(np.linalg.inv(lower), float)
    half, inverse = len(lower) // 2, np.zeros_like(lower)
    inverse[:half, :half], inverse[half:, half:] = map(
        _invert_lower, (lower[:half, :half], lower[half:, half:])
    )
    inverse[half:, :half] = -inverse[half:, half:] @ lower[half:, :half] @ inverse[:half, :half]
    return inverse


def _blocks(count: int) -> list[slice]:
    return [slice(start, start + BLOCK) for start in range(0, count or 1, BLOCK)]


def _between(kernel: Kernel, these: Inputs, those: Inputs) -> Floats:
    if len(these.arms) <= BLOCK:
        return kernel.between(these, those)
    return np.concatenate([kernel.between(these.rows(rows), those) for rows in _blocks(len(these.arms))])


def _matrices(variances: list[Floats], slopes: list[Slope]) -> Floats:
    by_stretch = [
        factor * squared_gaps(these[:, axes == axis], those[:, axes == axis])
        for factor, these, those, axes in slopes
        for axis in range(axes.max() + 1)
    ]
    return np.array(variances + by_stretch)


def _contract(weights: Floats, variances: list[Floats], slopes: list[Slope]) -> Floats:
    """The weighted sum of each of `_matrices`, without making them."""
    sums = [np.array([np.vdot(weights, matrix) for matrix in variances])]
    for factor, these, those, axes in slopes:
        both = weights * factor
        squares = both.sum(axis=1) @ (these * these) + both.sum(axis=0) @ (those * those)
        sums.append(np.bincount(axes, squares - 2 * np.einsum("ij,ij->j", these, both @ those)))
    return np.concatenate(sums)
