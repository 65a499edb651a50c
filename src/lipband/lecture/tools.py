"""What the experiments share."""

import math
from collections.abc import Callable, Mapping
from fractions import Fraction
from typing import TYPE_CHECKING, NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from .. import plot
from .._types import Floats
from .._words import counted
from ..policies.base import Policy
from ..problems.problem import Problem
from ..simulation.compare import compare
from ..simulation.comparison import Comparison
from .claims import Measurement, as_power

if TYPE_CHECKING:
    from matplotlib.axes import Axes

T = TypeVar("T")

TOLERANCE = 0.03  # of an exponent: it tells apart 1/2, 3/5, 2/3, 3/4 and 4/5


class Effort(NamedTuple):
    quick: bool

    def pick(self, full: T, quick: T) -> T:
        return quick if self.quick else full


def exponent(quantity: str, measured: float, predicted: float) -> Measurement:
    return Measurement._near(quantity, measured, predicted, TOLERANCE)


def powers(first: int, last: int, step: int = 1) -> list[int]:
    return [10**power for power in range(first, last + 1, step)]


def describe(table: Comparison) -> str:
    seeds = counted(len(table.seeds), "seed")
    return f"{seeds}, T from {as_power(table.horizons[0])} to {as_power(table.horizons[-1])}"


def peak(seed: int, dim: int = 1, margin: float = 0.2) -> Floats:
    """A new place for each seed, so that no grid has an arm on the peak by luck."""
    return np.random.default_rng([seed, 2]).uniform(margin, 1 - margin, dim)


def cells_a_side(horizon: int, dim: int, log_power: int = 1) -> int:
    """Of the lecture's grid: (T / ln T)^(1 / (d + 2)), rounded up. MOSS needs no logarithm."""
    return math.ceil(math.pow(horizon / math.log(horizon) ** log_power, 1 / (dim + 2)) - 1e-9)


def peak_in_cell(seed: int, dim: int, cells: int) -> Floats:
    """A random peak that keeps its place within a grid's cell, however many cells there are to a side.

    So a seed's luck with the grid is the same at every horizon, and adds no noise to an exponent.
    """
    within = np.random.default_rng([seed, 3]).random(dim)
    return np.asarray((np.floor(peak(seed, dim) * cells) + within) / cells)


def sweep(
    policies: Mapping[str, Policy],
    problem: Problem | Callable[[int, int], Problem],
    horizons: list[int],
    seeds: int,
) -> Comparison:
    return compare(policies, problem, horizons, seeds=seeds, progress=False)


def draw(ax: "Axes", tables: list[Comparison], *, guides: Mapping[str, ArrayLike] | None = None) -> None:
    """Mean regrets with their 95% bands; and dashed guides, along the last table's horizons."""
    for table in tables:
        bands = {name: table.band(name) for name in table.regret}
        plot.regret(table.horizons, {name: table.mean(name) for name in bands}, bands=bands, ax=ax)
    styles = ["--", ":", "-."]
    for style, (name, values) in zip(styles, (guides or {}).items(), strict=False):
        ax.plot(tables[-1].horizons, values, style, color="0.2", lw=1.2, label=name)
    ax.set(xlabel="horizon T", ylabel="mean regret")
    ax.legend(fontsize="small", loc="upper left")


def draw_flattened(ax: "Axes", table: Comparison, rates: Mapping[str, tuple[float, float]]) -> None:
    """Each regret over T^a (ln T)^b for its (a, b). A level line confirms the rate."""
    for name, (power, log_power) in rates.items():
        rate = table.horizons**power * np.log(table.horizons) ** log_power
        label = f"{name}, over $T^{{{_fraction(power)}}}$ (ln $T)^{{{_fraction(log_power)}}}$"
        (line,) = ax.plot(table.horizons, table.mean(name) / rate, marker=".", label=label)
        low, high = table.band(name)
        ax.fill_between(table.horizons, low / rate, high / rate, color=line.get_color(), alpha=0.2, lw=0)
    ax.set(xscale="log", xlabel="horizon T", ylabel="mean regret / predicted rate")
    ax.set_ylim(0, 1.3 * ax.get_ylim()[1])
    ax.grid(alpha=0.3)
    ax.legend(loc="upper left")


def draw_with_rates(ax: "Axes", tables: list[Comparison], rates: list[tuple[float, float]]) -> None:
    """Each table's regrets, with its predicted rate as a dashed line through the first one's last point."""
    draw(ax, tables)
    for table, (power, log_power), style in zip(tables, rates, ["--", ":"], strict=True):
        rate = table.horizons**power * np.log(table.horizons) ** log_power
        through = rate / rate[-1] * table.mean(next(iter(table.regret)))[-1]
        label = f"predicted exponent {_fraction(power)}"
        ax.plot(table.horizons, through, style, color="0.2", lw=1.2, label=label)
    ax.legend(fontsize="small", loc="lower right")


def _fraction(value: float) -> Fraction:
    return Fraction(value).limit_denominator(10)
