"""What AutoZoom hands to its kernels, or to their twins."""

from collections.abc import Callable
from typing import Any, NamedTuple

from ._types import Floats, Ints


class CurveParts(NamedTuple):
    """M counts the inducing points, K a context's coordinates with its shifts, and B the basis curves."""

    rows: Floats  # M x listed arms: the arms' kernel
    contexts: Floats  # K x M
    relevances: Floats  # 2 x K: the squared stretches in the kernels of the shape and of the level
    offsets: Floats  # 2 x M: 1, plus what time adds to the squared distance in each
    means: Floats  # M: the weights of the posterior mean
    samples: Floats  # any number x M: those of some draws from the posterior
    basis: Floats  # B x M: those of the basis curves, but for the constant one
    # levels x (B + 2) x (B + 1): the mean weights of a level's curve, and their root's columns
    effects: Floats
    share: float  # of the curve that can differ between contexts
    level_variance: float
    level: float  # the part of the mean that depends on nothing
    constant: float  # the value of the constant basis curve
    noise: float  # the variance of one reward
    temperature: float  # shrinks the distance from its mean at which a level's curve is drawn


class ShifterParts(NamedTuple):
    """P counts the shifts' terms, A the arms' axes and M the inducing points."""

    coordinates: Ints  # P: the context's coordinate c of which each term is a polynomial
    polynomials: Floats  # P x any number: the coefficients of 1, x, x^2 and so on, for x = 2c - 1 in [-1, 1]
    centre: Floats  # P: the terms in a typical context, whose shift is not in doubt
    weights: Floats  # A x P
    errors: Floats  # any number x A x P: random errors of the weights
    offsets: Floats  # listed x A
    sides: Floats  # A x 2: the ends of the box
    inducing: Floats  # M x A: their offsets
    stretch: Floats  # A: of the arms' kernel
    layers: Floats  # 4: its variances
    width: int  # the number of a context's coordinates
    margin: float
    lattice: float


class Kernels(NamedTuple):
    """The compiled classes, or their twins."""

    belief: Callable[[Floats, Floats, float, float], Any]
    curves: Callable[[CurveParts], Any]
    shifter: Callable[[ShifterParts], Any]
