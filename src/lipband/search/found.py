"""The result of a search."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from .._types import Arm
from .._words import counted
from ..plot import search as figures
from ..spaces import Space, geometry_of
from . import panels
from .record import Columns, Record

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False)
class Found:
    """What `maximize` or `minimize` found.

    Attributes:
        arm: The arm to recommend. It is seldom the luckiest one, and need not have been evaluated.
        mean: The function's estimated mean at that arm, allowing for the luck in its having been picked.
        low: The low end of an approximate 95% interval for that mean. It is no claim that there is no better
            arm.
        high: The high end.
        space: The space that was searched.
        minimize: Whether the lowest mean was sought.
        seed: The seed that was given or drawn.

    Examples:
        >>> found = lb.minimize(lambda n: (n - 3) ** 2, lb.Integers(1, 5), budget=15, seed=0)
        >>> found.arm, list(found.evaluations)
        (3, ['trial', 'arm', 'value'])
    """

    arm: Arm
    mean: float
    low: float
    high: float
    space: Space
    minimize: bool
    seed: int
    _record: Record

    @property
    def evaluations(self) -> Columns:
        """The evaluations that gave a value, as columns that a pandas or polars data frame takes.

        They are "trial", which counts from 1; "arm", or each field under its name; and "value". A box has a
        column for each coordinate, such as "arm[0]".
        """
        return self._record.evaluations(geometry_of(self.space))

    @property
    def failures(self) -> Columns:
        """The other evaluations, with "cause" in place of "value". A file keeps their arms, but no cause."""
        return self._record.failures(geometry_of(self.space))

    def plot(self, *, ax: "Axes | None" = None) -> "Axes":
        """Draw each evaluation in turn, the luckiest so far, and the best mean as it was estimated then.

        If that curve has been flat for long, a larger budget will gain little.

        Args:
            ax: The Matplotlib axes to draw on; by default new ones.
        """
        return figures.progress(panels.progress(self, self._record), self.minimize, ax)

    def plot_effects(self) -> "Figure":
        """Draw how much each field matters, in a panel for each field or coordinate of a box.

        A curve is the best mean that the other fields can reach while this one is held at a value, so a flat
        one shows a field that does not matter. Of many labels, it shows the 25 most tried. The curves and
        their 95% bands come from the model of `Search`, whatever the method was, and are rough at bad arms,
        which a search seldom tries.
        """
        return figures.effects(list(panels.effects(self, self._record)), self.minimize)

    def __repr__(self) -> str:
        count, failed = len(self._record.trials), len(self._record.causes)
        width = self.high - self.low
        ratio = max(abs(self.low), abs(self.high)) / width if 0 < width < np.inf else 1e4
        digits = min(3 + int(np.log10(max(ratio, 1))), 16)  # enough to tell the ends apart
        return (
            f"<Found {_brief(self.arm)}: mean {self.mean:.{digits}g}, "
            f"95% interval {self.low:.{digits}g} to {self.high:.{digits}g}, "
            f"from {counted(count, 'evaluation')}{f', of which {failed:,} failed' * bool(failed)}>"
        )


def _brief(arm: Arm) -> str:
    if isinstance(arm, dict):
        return "{" + ", ".join(f"{name!r}: {_brief(value)}" for name, value in arm.items()) + "}"
    if isinstance(arm, np.ndarray):
        return f"[{', '.join(map(_brief, arm.tolist()))}]"
    return f"{arm:.6g}" if isinstance(arm, float) else repr(arm)
