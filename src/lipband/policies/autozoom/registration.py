"""Learns the shifts, by lining up all contexts' rewards on one curve. Statisticians call this registration.

    reward = curve(arm - shift(context)) + height(context) + noise

The curve is smooth and the same in every context, so that it cannot explain away a shift, as the Gaussian
process would. Each batch of rewards is linearised once and adds to the evidence, as in an extended Kalman
filter. So nothing is lost when its records are pooled later.
"""

import itertools
from functools import cache

import numpy as np

from ..._types import Floats, Ints
from .records import Records
from .shifts import Shifts

WAVES = {1: 8, 2: 24, 3: 40}  # that make up the curve, by the number of the arms' axes
LENGTH = 0.6  # the curve's length scale, as a share of the arms' range
HEIGHT = 10.0  # of a term's effect on the rewards, in their standard deviations, over that on the shift
FOLLOWING = 0.3  # how far the arms played are thought to depart from the shifts, in the prior's units
# A field's weights have one of these multiples of the prior's standard deviation, with these odds.
SCALES, ODDS = np.array([0.01, 0.1, 0.33, 1, 3]), np.array([5, 1, 1.5, 1.5, 0.3])
NOISE_PLAYS = 5  # imagined rewards, which keep the noise above 0


def registered(
    shifts: Shifts, records: Records, places: Floats, size: int, share: float, kept: float
) -> Shifts:
    """After the batch of the last `size` records. It counts by a `share`, and older evidence by `kept`.

    All the records shape the curve. `places` are those of their arms.
    """
    average, squares = records.moments()
    batch, plays = slice(-size, None), records.counts.sum()
    if not squares / plays:  # the rewards are all alike, or so small that their variance underflows
        return shifts
    terms = shifts.terms.at(records.contexts)
    terms -= terms[batch].mean(axis=0)
    weights = shifts.weights + _followed(terms[batch], places[batch] - terms[batch] @ shifts.weights)

    heights = terms * HEIGHT / len(shifts.variances) ** 0.5
    rewards, scatter = (records.means - average) / (squares / plays) ** 0.5, records.scatter.sum() / squares
    fit = Curve(places - terms @ weights, heights, records.counts, rewards, plays * scatter)
    # To first order, a change of the weights adds `design` times that change to the rewards.
    design = -(terms[batch, :, None] * fit.slopes[batch, None]).reshape(size, weights.size)
    left = fit.unexplained(batch, np.column_stack([design, rewards[batch] + design @ weights.ravel()]))
    return _with_weights(
        shifts._replace(
            information=kept * shifts.information + share * left[:, :-1].T @ left[:, :-1],
            pull=kept * shifts.pull + share * left[:, :-1].T @ left[:, -1],
        )
    )


class Curve:
    """A Bayesian linear fit of the rewards, to waves of the offsets and to the heights."""

    def __init__(
        self, offsets: Floats, heights: Floats, counts: Floats, rewards: Floats, scatter: float
    ) -> None:
        """The rewards have a variance of 1, of which `scatter` is the sum of squares within the records."""
        frequencies, sizes = _waves(offsets.shape[1])
        phases = offsets @ frequencies.T
        cosines, sines = sizes * np.cos(phases), sizes * np.sin(phases)
        features = np.column_stack([cosines, sines, np.ones(len(phases)), heights])
        gram = features.T @ (counts[:, None] * features)
        inverse = np.linalg.inv(gram + np.eye(len(gram)))
        weights = inverse @ (counts * rewards @ features)
        of_cosines, of_sines = weights[: 2 * len(sizes)].reshape(2, -1)
        self.slopes: Floats = (cosines * of_sines - sines * of_cosines) @ frequencies

        squares = counts @ np.square(rewards - features @ weights) + scatter + NOISE_PLAYS
        noise = squares / (counts.sum() + NOISE_PLAYS - np.vdot(inverse, gram))
        self.roots: Floats = np.sqrt(counts / noise)  # of each record's precision
        self._features = self.roots[:, None] * features

    def unexplained(self, batch: slice, columns: Floats) -> Floats:
        """What a fit to the batch alone leaves of each column, over the noise; and below, the fit's weights.

        Older records must not fix the heights, which would then hide what the shifts did to them too.
        """
        features, columns = self._features[batch], self.roots[batch, None] * columns
        weights = np.linalg.solve(features.T @ features + np.eye(features.shape[1]), features.T @ columns)
        return np.vstack([columns - features @ weights, weights])


@cache
def _waves(axes: int) -> tuple[Floats, Floats]:
    """The lowest frequencies of period 2, and their standard deviations under a Matern 3/2 kernel."""
    counts = sorted(itertools.product(range(-8, 9), repeat=axes), key=lambda count: np.dot(count, count))
    frequencies = np.pi * np.array([count for count in counts if count > (0,) * axes][: WAVES[axes]])
    variances = (1 + np.square(frequencies).sum(axis=1) * LENGTH**2 * axes / 3) ** -(1.5 + axes / 2)
    return frequencies, np.sqrt(variances / variances.sum())


def _followed(terms: Floats, offsets: Floats) -> Floats:
    """The weights by which the arms played depart from the shifts.

    The policy may have found a moving peak by itself. Its rewards then look level, unless they are lined up
    where it plays.
    """
    offsets = offsets - offsets.mean(axis=0)
    ridge = (np.square(offsets).mean() + 1e-4) / FOLLOWING**2
    return np.asarray(
        np.linalg.solve(terms.T @ terms + ridge * np.eye(terms.shape[1]), terms.T @ offsets), float
    )


def _with_weights(shifts: Shifts) -> Shifts:
    """Each field's scale becomes its posterior mean, given the others', so that idle fields move nothing."""
    covariance, precisions = shifts.covariance(), shifts.precisions()
    means, variances = covariance @ shifts.pull, shifts.variances.copy()
    for field in range(len(variances)):
        own: Ints = np.flatnonzero(np.repeat(shifts.terms.fields == field, shifts.terms.axes))
        precision = np.linalg.inv(covariance[np.ix_(own, own)])
        information, directions = np.linalg.eigh(precision - np.diag(precisions[own]))  # of the rewards alone
        pulls = np.outer(SCALES, directions.T @ precision @ means[own])
        gains = 1 + np.outer(SCALES**2, np.maximum(information, 0))
        evidence = (pulls * pulls / gains - np.log(gains)).sum(axis=1) / 2
        odds = ODDS * np.exp(evidence - evidence.max())
        variances[field] = 2 * np.log(odds @ SCALES / odds.sum())
    shifts = shifts._replace(variances=variances)
    return shifts._replace(weights=(shifts.covariance() @ shifts.pull).reshape(shifts.weights.shape))
