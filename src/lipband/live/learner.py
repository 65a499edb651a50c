"""A policy as a live bandit sees it: something that decides, and learns from events."""

from collections.abc import Callable

from .._saved import Arrays, Saved
from .._types import Floats, Site
from ..spaces import Region
from .events import BadEvent, Event
from .settings import Settings


class Learner:
    """Its state follows from its settings and the events.

    After any error it is thrown away, unless it cannot be saved. It is then a user's own, which may not act
    alike a second time. So it outlives an ordinary error, and ignores a closing that it has heard before.

    Events have rewards in the user's units, and `Settings.scale` gives the learner's, where more is better.
    """

    def __init__(self, can_save: bool) -> None:
        self.can_save = can_save
        self.can_amend = False  # if so, `apply` takes in an `Amended`
        self.can_change = False  # if so, it provides `change`
        self.surprises = 0  # logged trials for which it would now have chosen another site

    def decide(self, trial: int, region: Region | None, context: Site | None) -> Site:
        """The site for a new trial. The next event that is applied is the opening of that trial."""
        raise NotImplementedError

    def apply(self, event: Event) -> None:
        """Take in an event that the ledger has accepted. Another process may have decided it.

        A reward that the ledger holds back comes late. Until then its trial seems open. A trial that is
        `held_out` opens without a call of `decide`.
        """
        raise NotImplementedError

    def change(self, settings: Settings) -> None:
        """Carry on under these settings; it hears of a `Changed` only so. It comes before `load`, too.

        Every site keeps its meaning in `settings.geometry`, but from now on only those of
        `settings.arms.offered` may be chosen or recommended. `settings.scale` may be new.
        """
        raise BadEvent("this policy cannot follow a change")

    def ask_before_fits(self, may_fit: Callable[[bool], bool]) -> None:
        """From now on fit a model only if `may_fit(can_wait)`, which is true unless the fit can wait."""

    def prepare(self, region: Region | None) -> None:
        """Make the fit, if any, that the next decision would make."""

    def has_fitted(self) -> bool:
        """Whether events have cost it a fit since it was started or loaded."""
        return False

    def estimate(self, context: Site | None, region: Region | None) -> tuple[Site, float, float] | None:
        """The best site now, with its mean and that mean's standard deviation, in the learner's units.

        None if it has no model of the means. This must change no later choice.
        """
        return None

    def recommend(self) -> Site | None:
        """The answer of a search that has no model: a site with a reward. It changes no later choice."""
        return None

    def check_history(self, sites: Floats) -> None:
        """Raise an error, and change nothing, if rewards at these sites would be of no use."""

    def save(self) -> Arrays:
        raise NotImplementedError

    def load(self, saved: Saved, open_trials: list[int]) -> None:
        """Make a fresh learner the one that was saved, or raise ValueError."""
        raise NotImplementedError
