"""A match whose means depend on a context or on the round, so that the user's mean is called in each."""

import itertools
import statistics
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from .._types import Floats, Ints, Site
from ..policies import seen_by, start_rule, start_twin
from ..problems.contexts import draw_contexts, typical_contexts
from ..problems.problem import Occasion, best_is_given
from ..spaces import geometry_of
from .feedback import NEVER
from .match import Listener, Match, Terms

CONTEXTS, NOISE, JUDGING = 3, 4, 5  # with the seed, these name random streams
JUDGED_CONTEXTS = 16  # over which the simple regret is averaged; a model takes milliseconds to answer each


class Letter(NamedTuple):
    """A reward on its way."""

    occasion: tuple[Site | None, int]
    arm_id: int
    reward: float | None  # scaled to the rule's [0, 1]; None if it is lost


class VaryingMatch(Match):
    """The contexts and the luck of each round are the same for every policy that has the same seed."""

    def __init__(self, terms: Terms, progress: Listener | None, trace: bool) -> None:
        super().__init__(terms, progress, trace)
        policy, problem, horizon, seed, engine, feedback = terms
        start = start_twin if engine == "reference" else start_rule
        self.rule = start(policy, self.briefing)
        self.seen = geometry_of(seen_by(policy, problem.space))  # whose sites the rule gives
        self.contexts = draw_contexts(problem, np.random.default_rng([seed, CONTEXTS]))
        self.judged = typical_contexts(problem, JUDGED_CONTEXTS, np.random.default_rng([seed, JUDGING]))
        self.rng = np.random.default_rng([seed, NOISE])
        self.fates: Iterator[tuple[int, bool]] = itertools.chain.from_iterable(
            zip(arrivals.tolist(), losses.tolist(), strict=True)
            for arrivals, losses in feedback.timetable(horizon, seed)
        )
        self.post: defaultdict[int, list[Letter]] = defaultdict(list)

        self.now, self.best_sum, self.regret_sum = 0, 0.0, 0.0
        self.context: Site | None = None  # the latest
        # For each active arm.
        self.arm_sites: list[Site] = []
        self.activated: list[int] = []
        self.plays: list[int] = []
        self.reward_sums: list[float] = []
        self.mean_sums: list[float] = []
        self.answers: list[int] = []
        self.told_sums: list[float] = []
        if trace:
            self.played, self.rewards = np.empty(horizon, np.int64), np.empty(horizon)
            self.shown = np.empty(
                (horizon, 0 if problem.context is None else geometry_of(problem.context).width)
            )

    def play_to(self, rounds: int) -> Ints:
        for now in range(self.now, rounds):
            if now % 64 == 0:
                self.listener(now)
            self.play_round(now)
            self.deliver(now)
        self.now = rounds
        return np.array(self.plays, np.int64)

    def play_round(self, now: int) -> None:
        rule, self.context = self.rule, next(self.contexts)
        rule.occasion = asked = self.context, now
        arm_id = rule.propose()
        rule.play(arm_id)
        for new in range(len(self.plays), rule.size):
            self.welcome(self.seen.canonical(rule.site(new)), now)

        occasion, site = Occasion(self.terms.problem, *asked), self.arm_sites[arm_id]
        mean = occasion.mean(site)
        reward, best = occasion.reward(site, mean, self.rng), occasion.best(mean)
        self.best_sum += best
        self.regret_sum += best - mean
        self.plays[arm_id] += 1
        self.reward_sums[arm_id] += reward
        self.mean_sums[arm_id] += mean
        if self.is_traced:
            self.played[now], self.rewards[now], self.shown[now] = arm_id, reward, self.context or ()

        if self.adversary:
            reward += self.adversary.change(self.geometry.arm(site), reward, now)
        (low, high), (arrival, is_lost) = self.briefing.reward_range, next(self.fates)
        if arrival != NEVER:
            self.post[arrival].append(
                Letter(asked, arm_id, None if is_lost else (reward - low) / (high - low))
            )

    def welcome(self, site: Site, now: int) -> None:
        self.arm_sites.append(site)
        self.activated.append(now)
        self.plays.append(0)
        self.reward_sums.append(0.0)
        self.mean_sums.append(0.0)
        self.answers.append(0)
        self.told_sums.append(0.0)

    def deliver(self, now: int) -> None:
        for occasion, arm_id, reward in self.post.pop(now, ()):
            self.rule.occasion = occasion
            if reward is None:
                self.rule.cancel(arm_id)
            else:
                self.rule.tell(arm_id, reward)
                self.answers[arm_id] += 1
                self.told_sums[arm_id] += reward

    def advice(self) -> str:
        if best_is_given(self.terms.problem):
            return "with contexts or drift, every round is played in Python"
        return "Problem(best=...) would spare it the search for the best arm in each round"

    def traces(self) -> dict[str, Any]:
        context = self.terms.problem.context
        return {
            "played": self.played,
            "rewards": self.rewards,
            "activated": np.array(self.activated),
            "contexts": None if context is None else geometry_of(context).arms(self.shown),
        }

    def best(self) -> float:
        return self.best_sum / self.now

    def excess(self, mean: float) -> float:
        return 0.0  # each round's best has already been raised to the mean that was met in it

    def regret(self) -> float:
        return self.regret_sum

    def simple_regret(self) -> float:
        shortfalls = []
        for context in self.judged:
            _, mean = self.recommended_in(context)
            shortfalls.append(Occasion(self.terms.problem, context, self.now - 1).best(mean) - mean)
        return statistics.fmean(shortfalls)

    def recommendation(self) -> tuple[Site, float]:
        return self.recommended_in(self.context)

    def recommended_in(self, context: Site | None) -> tuple[Site, float]:
        """For the latest round."""
        self.rule.occasion = context, self.now - 1
        own = self.rule.recommend()
        site = self.seen.canonical(own) if own else self.arm_sites[self.favourite()]
        return site, Occasion(self.terms.problem, context, self.now - 1).mean(site)

    def favourite(self) -> int:
        """The most played arm or, where arms are played in sweeps, the survivor that it heard best of."""
        if not self.rule.plays_in_sweeps:
            return int(self.counts.argmax())
        survivors: list[int] = np.flatnonzero(self.counts >= self.counts.max() - 1).tolist()
        return max(survivors, key=lambda arm_id: self.told_sums[arm_id] / max(self.answers[arm_id], 1))

    def sites(self) -> Floats:
        return np.array(self.arm_sites, float)

    def means(self) -> Floats:
        return self.per_play(self.reward_sums)

    def true_means(self) -> Floats:
        return self.per_play(self.mean_sums)

    def per_play(self, sums: list[float]) -> Floats:
        return np.where(self.counts > 0, np.array(sums) / np.maximum(self.counts, 1), np.nan)
