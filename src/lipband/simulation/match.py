"""A policy at play against a problem. It can be stopped at any round, and asked how it stands."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._types import Arm, Floats, Ints, Site
from ..policies import Briefing, Policy, name_of
from ..problems.noise import Gaussian
from ..problems.problem import Problem, radius_factor
from ..spaces import geometry_of
from . import readable
from .feedback import Adversary, Feedback
from .pace import Pace

Listener = Callable[[int], object]
BRIEF = 0.03  # seconds, of which 32 times is still a short wait


class Terms(NamedTuple):
    """All that fixes a run."""

    policy: Policy
    problem: Problem
    horizon: int
    seed: int
    engine: str
    feedback: Feedback


@dataclass(frozen=True, eq=False, kw_only=True)
class Moment:
    """A run as it stood after `round` rounds. The other attributes mean what those of `Run` do."""

    round: int
    regret: float
    best_arm: Arm
    best_mean: float
    arms: NDArray[Any] = field(repr=False)
    counts: Ints = field(repr=False)
    means: Floats = field(repr=False)
    true_means: Floats = field(repr=False)
    _sites: Floats = field(repr=False)


class Match(ABC):
    def __init__(self, terms: Terms, progress: Listener | None, trace: bool) -> None:
        self.terms, self.is_traced, self.rounds = terms, trace, 0
        self.counts: Ints = np.zeros(0, np.int64)
        self.geometry = geometry_of(terms.problem.space)
        corrupt, budget = terms.feedback.corrupt, terms.feedback.corrupt_budget
        self.adversary = None if corrupt is None else Adversary(corrupt, budget, terms.seed)
        name, length = name_of(terms.policy), readable.rounds(terms.horizon)
        subject = f"this run of {name}, of {length} rounds on the {terms.engine} engine,"
        self.pace = Pace(terms.horizon, terms.engine == "leap", subject, self.advice())
        listeners: list[Listener] = [progress, self.pace.note] if progress else [self.pace.note]
        self.listeners = listeners

        def listener(rounds: int) -> None:
            for each in listeners:
                each(rounds)

        self.listener, self.started = listener, time.monotonic()
        self.briefing = briefing_for(terms.problem, terms.horizon, terms.seed, listener)

    def advance(self, rounds: int) -> None:
        """Go on until that many rounds have been played."""
        while self.rounds < rounds:
            # An engine reports by the work that it has done, and cannot know how slow the user's code is.
            # So it is also stopped now and then, at a few times the rounds so far.
            growth = 2 if time.monotonic() - self.started > BRIEF else 32
            self.rounds = rounds if self.pace.leaps else min(rounds, growth * self.rounds + 1)
            self.counts = self.play_to(self.rounds)
            self.pace.note(self.rounds)

    def moment(self) -> Moment:
        sites, (site, mean) = self.sites(), self.recommendation()
        return Moment(
            round=self.rounds,
            regret=self.regret(),
            best_arm=self.geometry.arm(site),
            best_mean=mean,
            arms=self.geometry.arms(sites),
            counts=self.counts,
            means=self.means(),
            true_means=self.true_means(),
            _sites=sites,
        )

    @abstractmethod
    def advice(self) -> str:
        """For the user of a slow run."""

    @abstractmethod
    def play_to(self, rounds: int) -> Ints:
        """Gives each active arm's count."""

    @abstractmethod
    def traces(self) -> dict[str, Any]:
        """The attributes of a traced `Run`, at the horizon."""

    @abstractmethod
    def best(self) -> float:
        """The mean from which `regret` is measured."""

    @abstractmethod
    def excess(self, mean: float) -> float:
        """By how much a mean that the run has met exceeds the best that a numerical search found."""

    @abstractmethod
    def regret(self) -> float: ...

    @abstractmethod
    def simple_regret(self) -> float: ...

    @abstractmethod
    def recommendation(self) -> tuple[Site, float]:
        """And its true mean."""

    # Of each active arm.

    @abstractmethod
    def sites(self) -> Floats: ...

    @abstractmethod
    def means(self) -> Floats: ...

    @abstractmethod
    def true_means(self) -> Floats: ...


def briefing_for(problem: Problem, horizon: int, seed: int, listener: Listener | None = None) -> Briefing:
    known = problem.reward_range, seed, problem.lipschitz, radius_factor(problem), listener
    low, high = problem.reward_range
    sigma = problem.noise.sigma / (high - low) if isinstance(problem.noise, Gaussian) else None
    return Briefing(problem.space, horizon, *known, context=problem.context, drift=problem.drift, sigma=sigma)
