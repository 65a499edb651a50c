"""When a simulated policy hears of its rewards, and what it hears."""

import itertools
import math
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any, NamedTuple, Protocol, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from .. import _checks
from .._types import Arm, Flags, Floats, Ints

MOST_DELAY = 10**7
FIRST_PAGE, PAGE = 256, 4096  # plays in one part of a timetable
NEVER = -1  # as a round of arrival
TIMING, CORRUPTION = 1, 2  # with the seed, these name random streams


class Distribution(Protocol):
    """As the classic ones of scipy.stats."""

    def rvs(self, *, size: int, random_state: np.random.Generator) -> ArrayLike: ...


class RandomVariable(Protocol):
    """As its newer ones, such as `Uniform`."""

    def sample(self, shape: int, *, rng: np.random.Generator) -> ArrayLike: ...


DrawDelays: TypeAlias = Callable[[int, np.random.Generator], ArrayLike]
Delay: TypeAlias = int | tuple[int, int] | DrawDelays | Distribution | RandomVariable
Batch: TypeAlias = int | Iterable[float] | Callable[[int], int | Iterable[float]]
Corrupt: TypeAlias = Callable[[Arm, float, int, np.random.Generator], float]


class Feedback(NamedTuple):
    """The checked options of one run."""

    soonest: int = 0
    latest: int = 0
    batch: int = 1
    lost: float = 0.0
    delays: DrawDelays | None = None  # in place of `soonest` and `latest`
    batch_ends: tuple[int, ...] | None = None  # in place of `batch`
    corrupt: Corrupt | None = None
    corrupt_budget: float | None = None

    @classmethod
    def checked(
        cls, horizon: int, delay: Any, batch: Any, lost: object, corrupt: Any, corrupt_budget: Any
    ) -> Self:
        if corrupt is not None:
            _checks.takes("corrupt", corrupt, "arm", "reward", "round", "rng")
        if callable(batch):
            _checks.takes("batch", batch, "horizon")
        if corrupt_budget is not None:
            if corrupt is None:
                raise ValueError("corrupt_budget goes only with corrupt=, the function that spends it")
            corrupt_budget = _checks.number("corrupt_budget", corrupt_budget, least=0)
        return cls(
            **_read_delay(delay),
            **_read_batch(batch(horizon) if callable(batch) else batch),
            lost=_checks.number("lost", lost, least=0, most=1),
            corrupt=corrupt,
            corrupt_budget=corrupt_budget,
        )

    @property
    def immediate(self) -> bool:
        """Whether every reward arrives at once, and as it is."""
        return self == Feedback()

    def timetable(self, horizon: int, seed: int) -> Iterator[tuple[Ints, Flags]]:
        """For some plays at a time: the round at whose end each reward arrives, and whether it is lost."""
        is_random = self.delays is not None or self.soonest < self.latest
        rng: Any = np.random.default_rng([seed, TIMING]) if is_random or self.lost else None
        ends = None if self.batch_ends is None else np.array([*self.batch_ends, horizon + 1])
        start, size = 0, FIRST_PAGE
        while True:
            due = np.arange(start, start + size)
            due += np.minimum(self.waits(size, rng), horizon).astype(np.int64) if is_random else self.soonest
            if ends is None:
                arrivals = due if self.batch == 1 else (due // self.batch + 1) * self.batch - 1
            else:
                arrivals = ends[np.searchsorted(ends[:-1], due, side="right")] - 1
            arrivals[arrivals >= horizon] = NEVER
            yield arrivals, rng.random(size) < self.lost if self.lost else np.zeros(size, bool)
            start, size = start + size, PAGE

    def waits(self, size: int, rng: np.random.Generator) -> Ints | Floats:
        """In whole rounds."""
        if self.delays is None:
            return rng.integers(self.soonest, self.latest + 1, size)
        drawn = np.asarray(self.delays(size, rng))
        if drawn.dtype.kind == "f":
            drawn = np.minimum(drawn, _checks.MOST_ROUNDS)  # an infinite one never ends
        waits = _checks.array("the delays drawn", drawn, 0, 1)
        if waits.shape != (size,):
            raise ValueError(f"delay(size, rng) must give size={size} delays, got {waits.size}")
        if waits.min() < 0:
            raise ValueError(f"the delays drawn must be at least 0, got {waits.min()}")
        return np.ceil(waits)


class Adversary:
    """Changes the rewards of one run, as far as its budget goes."""

    def __init__(self, corrupt: Corrupt, budget: float | None, seed: int) -> None:
        self.corrupt, self.rng = corrupt, np.random.default_rng([seed, CORRUPTION])
        self.budget, self.spent = math.inf if budget is None else budget, 0.0

    def change(self, arm: Arm, reward: float, now: int) -> float:
        """What is added to the reward, in the problem's units."""
        left = self.budget - self.spent
        if left <= 0:
            return 0.0
        wanted = _checks.number("what corrupt returns", self.corrupt(arm, reward, now, self.rng)) - reward
        self.spent = min(self.spent + abs(wanted), self.budget)
        return min(max(wanted, -left), left)


def _read_delay(delay: Any) -> dict[str, Any]:
    if hasattr(delay, "rvs") or (hasattr(delay, "sample") and hasattr(delay, "cdf")):
        return {"delays": partial(_draw_from, delay)}
    if callable(delay):
        _checks.takes("delay", delay, "size", "rng")
        return {"delays": delay}
    ends = delay if isinstance(delay, tuple | list) else (delay, delay)
    waits = [_checks.whole("delay", end, 0, MOST_DELAY) for end in ends]
    if len(waits) != 2 or waits[0] > waits[1]:
        raise ValueError(
            "delay must be a number of rounds, a pair (least, most), a distribution or a function of "
            f"(size, rng), got {_checks.show(delay)}"
        )
    return {"soonest": waits[0], "latest": waits[1]}


def _draw_from(source: Any, size: int, rng: np.random.Generator) -> Any:
    return source.rvs(size=size, random_state=rng) if hasattr(source, "rvs") else source.sample(size, rng=rng)


def _read_batch(batch: Any) -> dict[str, Any]:
    if isinstance(batch, str) or not np.iterable(batch):
        return {"batch": _checks.whole("batch", batch, 1, MOST_DELAY)}
    most = 10**6
    listed = itertools.islice(batch, most + 1)
    ends = tuple(_checks.whole("the end of a batch", end, 1, _checks.MOST_ROUNDS) for end in listed)
    if not 1 <= len(ends) <= most:
        raise ValueError(f"batch must list from 1 to {most:,} rounds, got {'more' if ends else 'none'}")
    for start, end in itertools.pairwise((0, *ends)):
        if end <= start:
            raise ValueError(
                f"batch must list the rounds at which batches end, in rising order, got {end} after {start}"
            )
        if end - start > MOST_DELAY:
            raise ValueError(f"a batch must have at most {MOST_DELAY:,} rounds, got {end - start:,}")
    return {"batch_ends": ends}
