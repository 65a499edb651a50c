"""Warns of a run that will take long, from the pace that it keeps."""

import math
import time
from collections.abc import Callable

from .._warnings import warn

LONG = 600.0  # seconds
SETTLED = 3.0  # seconds before the pace is trusted
UNITS = {"years": 365 * 86400, "days": 86400, "hours": 3600, "minutes": 60}


class Pace:
    """Is told now and then how many rounds have been played, and warns at most once.

    It takes the time to grow as a power of the rounds, and fits that power to the later half of the time so
    far. The power is 1 where all rounds cost the same, and less for a run that leaps or plans ever less.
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
        self.began: float | None = None  # with the first round, as laying out the arms may take a while
        self.marks: list[tuple[float, int]] = []  # seconds since then, and rounds
        self.due = SETTLED / 8  # the time of the next mark

    def note(self, rounds: int) -> None:
        if not 0 < rounds < self.horizon:
            return
        if self.began is None:
            self.began = self.clock()
        elapsed = self.clock() - self.began
        if elapsed < self.due:
            return
        self.marks.append((elapsed, rounds))
        self.due = 1.2 * elapsed
        if elapsed >= SETTLED and (seconds := self.forecast()) > LONG * self.doubt(elapsed):
            self.due = math.inf
            warn(f"at its pace so far, {self.subject} may take {duration(seconds)}; {self.advice}")

    def doubt(self, elapsed: float) -> float:
        """By what factor a forecast may be too long. A leap is slowest early on, while it adds many arms."""
        return max(1.0, 20 * SETTLED / elapsed) ** 2 if self.leaps else 1.0

    def forecast(self) -> float:
        """The seconds that the whole run will take."""
        elapsed, rounds = self.marks[-1]
        earlier = [mark for mark in self.marks if mark[0] <= elapsed / 2]
        then, rounds_then = earlier[-1] if earlier else self.marks[0]
        if rounds > rounds_then:
            power = math.log(elapsed / then) / math.log(rounds / rounds_then)
            if power < (1.0 if self.leaps else 0.8):  # a steady run may seem under 1, by the timing's noise
                return elapsed * math.pow(self.horizon / rounds, power)
            if not self.leaps:
                return elapsed + (self.horizon - rounds) * (elapsed - then) / (rounds - rounds_then)
        return elapsed * self.horizon / rounds


def duration(seconds: float) -> str:
    """To one digit. Python shows a warning's text only once, so the runs of a sweep seldom repeat it."""
    unit = next(name for name, length in UNITS.items() if seconds >= 2 * length)
    return f"about {float(f'{seconds / UNITS[unit]:.1g}'):,.0f} {unit}"
