"""The l_p length, rounded just as the kernels round it, which `np.linalg.norm` is not."""

import math
from collections.abc import Iterable, Sequence


def length_of(gaps: Sequence[float], p: float) -> float:
    """The l_p length of a vector with no negative part."""
    if p == 2:
        return straight_length(gaps)
    total, largest = 0.0, max(gaps)
    if p == math.inf or largest == 0:
        return largest
    if p == 1:
        for gap in gaps:
            total += gap
        return total
    for gap in gaps:
        total += math.pow(gap / largest, p)  # so that a large p does not overflow
    return largest * math.pow(total, 1 / p)


def straight_length(gaps: Iterable[float]) -> float:
    """The l_2 length of any vector."""
    total = 0.0
    for gap in gaps:
        total += gap * gap
    return math.sqrt(total)
