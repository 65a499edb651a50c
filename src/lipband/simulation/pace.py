"""Warns of a run that will take long, from the pace that it keeps."""

import math
import time
from collections.abc import Callable
from typing import NamedTuple

from .._warnings import warn

LONG = 600.0  # seconds
SETTLED = 3.0  # seconds before the pace is trusted
COST_OF_ARMS = 1.5  # where a leap's time goes on new arms, it grows by less than this power of them
UNITS = {"years": 365 * 86400, "days": 86400, "hours": 3600, "minutes": 60}


class Arms(NamedTuple):
    now: int
    at_horizon: float


class Mark(NamedTuple):
    seconds: float  # since the first round
    rounds: int
    arms: Arms | None


class Pace:
    """Is told now and then how many rounds have been played, and warns at most once.

    It takes the time to grow as a power of the rounds, and fits that power to the later half of the time so
    far. The power is 1 where all rounds cost the same, and less for a run that leaps or plans ever less.
    That overstates a leap which still fills the whole space with arms, so their number is used too if it can
    be foreseen.
    """

    def __init__(
        self,
        horizon: int,
        leaps: bool,
        subject: str,
        advice: str,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self.horizon, self.subject, self.advice, self.clock = horizon, subject, advice, clock
        self.leaps = leaps  # then the rounds reported are only an estimate, which moves in jerks
        self.foresee_arms: Callable[[int], Arms | None] = lambda _: None
        self.began: float | None = None  # with the first round, as laying out the arms may take a while
        self.marks: list[Mark] = []
        self.due = SETTLED / 8  # the time of the next mark

    def note(self, rounds: int) -> None:
        if not 0 < rounds < self.horizon:
            return
        if self.began is None:
            self.began = self.clock()
        elapsed = self.clock() - self.began
        if elapsed < self.due:
            return
        self.marks.append(now := Mark(elapsed, rounds, self.foresee_arms(rounds)))
        self.due = 1.2 * elapsed
        if elapsed < SETTLED:
            return
        earlier = [mark for mark in self.marks if mark.seconds <= elapsed / 2]
        then = earlier[-1] if earlier else self.marks[0]
        seconds = min(self.by_rounds(then, now), by_arms(then, now))
        if seconds > LONG:
            self.due = math.inf
            warn(f"at its pace so far, {self.subject} may take {duration(seconds)}; {self.advice}")

    def by_rounds(self, then: Mark, now: Mark) -> float:
        """The seconds that the whole run will take."""
        if now.rounds > then.rounds:
            power = math.log(now.seconds / then.seconds) / math.log(now.rounds / then.rounds)
            if power < (1.0 if self.leaps else 0.8):  # a steady run may seem under 1, by the timing's noise
                return now.seconds * math.pow(self.horizon / now.rounds, power)
            if not self.leaps:
                each = (now.seconds - then.seconds) / (now.rounds - then.rounds)
                return now.seconds + (self.horizon - now.rounds) * each
        return now.seconds * self.horizon / now.rounds


def by_arms(then: Mark, now: Mark) -> float:
    """Likewise, or infinity if the time goes on something else, such as many checkpoints."""
    if not (then.arms and now.arms) or (now.arms.now / then.arms.now) ** 3 <= now.seconds / then.seconds:
        return math.inf
    return now.seconds * math.pow(min(now.arms.at_horizon / now.arms.now, 1e100), COST_OF_ARMS)


def duration(seconds: float) -> str:
    """To one digit. Python shows a warning's text only once, so the runs of a sweep seldom repeat it."""
    unit = next(name for name, length in UNITS.items() if seconds >= 2 * length)
    return f"about {float(f'{seconds / UNITS[unit]:.1g}'):,.0f} {unit}"
