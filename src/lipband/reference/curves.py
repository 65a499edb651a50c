"""Thompson sampling for one context: a curve over the arms, drawn from a sparse Gaussian process.

Any curve is a weighted sum of the arms' kernel at the inducing points. An arm comes as its `row`, the
values of that kernel.
"""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from .._plan import CurveParts
from .._types import Floats
from .samplers import Stream, branch


class Curves:
    """A `code` is a context's coordinates and shifts, and then its level in each large category."""

    def __init__(self, parts: CurveParts) -> None:
        self.parts, self.coordinates = parts, len(parts.contexts)
        self._effects: list[list[list[float]]] = parts.effects.tolist()
        self.weights = [0.0] * len(parts.rows)

    def effects(self) -> Floats:
        return np.reshape(self._effects, self.parts.effects.shape)

    def draw(self, code: Sequence[float], key: int, turn: int) -> None:
        """Set the weights of a random curve."""
        parts, stream = self.parts, Stream(branch(key, turn))
        sample = parts.samples[stream.word() % len(parts.samples)]
        self.weights = [w * alike for w, alike in zip(sample, self.shape_kernel(code), strict=True)]
        for level in code[self.coordinates :]:
            own, *root = self._effects[int(level)]
            for column in root:
                own = add(own, parts.temperature * stream.normal(), column)
            for share, curve in zip(own[1:], parts.basis, strict=True):
                self.weights = add(self.weights, share, curve)

    def value(self, row: Iterable[float]) -> float:
        """Of the drawn curve, but for a constant."""
        return dot(row, self.weights)

    def best(self, allowed: bytes | None) -> tuple[int, float]:
        """The listed arm at which the drawn curve is highest, or -1 if none is allowed; and its value."""
        values = [self.value(row) for row in self.parts.rows.T]
        arms = [arm for arm in range(len(values)) if allowed is None or allowed[arm]]
        best = max(arms, key=values.__getitem__, default=-1)
        return best, values[best] if arms else -math.inf

    def learn(self, row: Floats, code: Sequence[float], reward: float) -> float:
        """Update the levels' own curves, and give the reward's error in standard deviations."""
        parts = self.parts
        alike = [x * shape for x, shape in zip(row, self.shape_kernel(code), strict=True)]
        alike = add(alike, parts.level_variance, self.cauchy(code, 1))
        error = reward - parts.level - dot(alike, parts.means)
        basis = [parts.constant, *(dot(row, curve) for curve in parts.basis)]
        levels = [self._effects[int(level)] for level in code[self.coordinates :]]
        for effect in levels:
            error -= dot(effect[0], basis)
        surprise, variance = error, parts.noise
        for effect in levels:  # a Kalman filter that keeps a root of its covariance (Potter's)
            loadings = [dot(column, basis) for column in effect[1:]]
            gain, own = [0.0] * len(basis), dot(loadings, loadings)
            for loading, column in zip(loadings, effect[1:], strict=True):
                gain = add(gain, loading, column)
            total = parts.noise + own
            effect[0] = add(effect[0], error / total, gain)
            for at, loading in enumerate(loadings, 1):
                effect[at] = add(
                    effect[at], -loading / (total + math.sqrt(parts.noise) * math.sqrt(total)), gain
                )
            error, variance = error * (parts.noise / total), variance + own
        return float(surprise / math.sqrt(variance))

    def shape_kernel(self, code: Sequence[float]) -> list[float]:
        return [1 - self.parts.share + self.parts.share * alike for alike in self.cauchy(code, 0)]

    def cauchy(self, code: Sequence[float], kernel: int) -> list[float]:
        """Between the context and each inducing point: kernel 0 is the shape's, and 1 the level's."""
        sums, place = self.parts.offsets[kernel].tolist(), code[: self.coordinates]
        for x, column, relevance in zip(
            place, self.parts.contexts, self.parts.relevances[kernel], strict=True
        ):
            sums = add(sums, relevance, [(z - x) * (z - x) for z in column])
        return [1 / total for total in sums]


def add(these: Iterable[float], factor: float, those: Iterable[float]) -> list[float]:
    return [x + factor * y for x, y in zip(these, those, strict=True)]


def dot(these: Iterable[float], those: Iterable[float]) -> float:
    total = 0.0
    for x, y in zip(these, those, strict=True):
        total += x * y
    return float(total)
