"""A context often moves the curve along the arms. The model sees each arm as an offset from that shift.

A shift is a sum of polynomials, one for each of the context's coordinates. So many small effects are learned
as a few weights, where the kernel alone would have to see their combinations. `registration.py` learns them,
and the kernel learns whatever they leave out.

The levels of a large category get no shifts. With few rewards each, those would carry the rewards' luck into
the model's inputs, and it would learn that.
"""

from typing import NamedTuple, Self

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from ..._saved import Arrays, Saved
from ..._types import Floats, Ints
from .kernel import LARGEST_LOG
from .posterior import inverse_root

# The prior's, as shares of the arms' range: for a number's effect of each degree, and for the coordinate
# that marks one of a few labels.
SDS, LABEL_SD = (0.06, 0.03, 0.02, 0.01, 0.007), 0.12
MOST_WEIGHTS = 256  # the polynomials' degree is lowered to stay within these
# The coefficients of 1, x, x^2 and so on in Legendre's polynomials, from degree 1.
LEGENDRE = (
    (0, 1, 0, 0, 0, 0),
    (-1 / 2, 0, 3 / 2, 0, 0, 0),
    (0, -3 / 2, 0, 5 / 2, 0, 0),
    (3 / 8, 0, -30 / 8, 0, 35 / 8, 0),
    (0, 15 / 8, 0, -70 / 8, 0, 63 / 8),
)


class Terms:
    """Legendre's polynomials of a context's coordinates, each with the standard deviation of its prior."""

    def __init__(self, fields: Ints, is_label: NDArray[np.bool_], axes: int) -> None:
        """`fields` and `is_label` are for each coordinate; `axes` counts those of the arms."""
        degree = MOST_WEIGHTS // max(len(fields) * axes, 1)
        sds = np.where(is_label[:, None], np.eye(len(SDS))[0] * LABEL_SD, SDS)[:, : degree * (axes > 0)]
        self.axes, (self.coordinates, degrees) = axes, np.nonzero(sds)
        self.fields = np.unique(fields[self.coordinates], return_inverse=True)[1]  # of each term
        sizes = sds[sds > 0] * np.sqrt(2 * degrees + 3)
        self.polynomials: Floats = np.array(LEGENDRE)[degrees] * sizes[:, None]  # of x = 2c - 1

    def at(self, contexts: Floats) -> Floats:
        x = np.clip(2 * contexts[:, self.coordinates] - 1, -1, 1)
        values = np.zeros_like(x)
        for coefficients in self.polynomials.T[::-1]:
            values *= x
            values += coefficients
        return values


class Shifts(NamedTuple):
    """A Gaussian belief. The evidence for some weights w is exp(pull @ w - w @ information @ w / 2)."""

    terms: Terms
    weights: Floats  # terms x axes of the arms: their posterior means
    pull: Floats
    information: Floats
    variances: Floats  # for each field: the logarithm of its weights' prior variance

    @classmethod
    def none(cls, terms: Terms) -> Self:
        count, size, fields = len(terms.fields), len(terms.fields) * terms.axes, len(set(terms.fields))
        return cls(
            terms, np.zeros((count, terms.axes)), np.zeros(size), np.zeros((size, size)), np.zeros(fields)
        )

    def at(self, contexts: Floats) -> Floats:
        return self.terms.at(contexts) @ self.weights

    def precisions(self) -> Floats:
        """The prior's, of each weight."""
        return np.repeat(np.exp(-self.variances[self.terms.fields]), self.terms.axes)

    def covariance(self) -> Floats:
        return np.asarray(np.linalg.inv(self._posterior_precision()), float)

    def errors(self, rng: Generator, count: int) -> Floats:
        """Draws of the weights from the posterior, less their means."""
        root = inverse_root(self._posterior_precision())
        return (rng.standard_normal((count, len(root))) @ root).reshape(count, *self.weights.shape)

    def save(self) -> Arrays:
        return {f"shifts' {name}": getattr(self, name) for name in self._fields[1:]}

    def loaded(self, saved: Saved) -> "Shifts":
        """The saved shifts, which must have the shape of these."""
        saved = saved.under("shifts' ")
        shifts = Shifts(self.terms, *(saved.numbers(n, *getattr(self, n).shape) for n in self._fields[1:]))
        if (np.abs(shifts.variances) > LARGEST_LOG).any():
            raise ValueError("the saved shifts are not sound")
        np.linalg.cholesky(shifts._posterior_precision())  # or it raises a ValueError
        return shifts

    def _posterior_precision(self) -> Floats:
        return self.information + np.diag(self.precisions())
