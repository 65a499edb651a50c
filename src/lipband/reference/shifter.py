"""Where a context moves the curve: between the arms' places, and the offsets in which the curve is drawn."""

import math

import numpy as np

from .._plan import ShifterParts
from .._types import Floats, Site
from .curves import add, dot
from .samplers import Stream, branch


class Shifter:
    """`locate` takes a context. `draw` then moves its shift at random, and the other methods use it."""

    def __init__(self, parts: ShifterParts) -> None:
        self.parts, self.shift = parts, [0.0] * parts.offsets.shape[1]
        self.terms: list[float] = []

    def locate(self, code: Site) -> Site:
        """The code, with the shift between its coordinates and its levels."""
        parts, self.terms = self.parts, []
        for coordinate, polynomial in zip(parts.coordinates, parts.polynomials.tolist(), strict=True):
            x, term = min(max(2 * code[int(coordinate)] - 1, -1.0), 1.0), 0.0
            for coefficient in reversed(polynomial):
                term = term * x + coefficient
            self.terms.append(term)
        self.shift = [dot(weights, self.terms) for weights in parts.weights]
        return (*code[: parts.width], *self.shift, *code[parts.width :])

    def draw(self, key: int, turn: int) -> bytes:
        """Gives a byte for each listed offset, which is 1 if its place is within the margin of the box."""
        parts, stream = self.parts, Stream(branch(key, turn))
        errors, terms = parts.errors[stream.word() % len(parts.errors)], add(self.terms, -1.0, parts.centre)
        self.shift = add(self.shift, 1.0, [dot(weights, terms) for weights in errors])
        places = (add(offset, 1.0, self.shift) for offset in parts.offsets.tolist())
        return bytes(all(abs(x - 0.5) <= 0.5 + parts.margin for x in place) for place in places)

    def site(self, arm: int) -> Site:
        """Of a listed offset: the nearest in the box, on a lattice so that the same arms come up again."""
        site, place = [], add(self.parts.offsets[arm].tolist(), 1.0, self.shift)
        for x, (low, high) in zip(place, self.parts.sides.tolist(), strict=True):
            share = math.floor(x * self.parts.lattice + 0.5) / self.parts.lattice
            site.append(min(max(low * (1 - share) + high * share, low), high))
        return tuple(site)

    def row(self, site: Site) -> Floats:
        """The arms' kernel, between the offset of this site and each inducing point."""
        place = [(x - low) / (high - low) for x, (low, high) in zip(site, self.parts.sides, strict=True)]
        offset, (a, b, c, d), row = add(place, -1.0, self.shift), self.parts.layers, []
        for point in self.parts.inducing:
            gaps = [
                (x - z) * stretch for x, z, stretch in zip(offset, point, self.parts.stretch, strict=True)
            ]
            r = math.sqrt(dot(gaps, gaps))
            wide = math.exp(-min(r, 40.0))
            middle = (wide * wide) * (wide * wide)
            narrow = (middle * middle) * (middle * middle)
            row.append(
                (a + r * (a + a / 3 * r)) * wide + (b + 4 * b * r) * middle + (c + d + 16 * c * r) * narrow
            )
        return np.array(row)
