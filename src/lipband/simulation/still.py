"""A match whose means are the same in every round, so that an engine can play it against a reward table."""

from functools import partial
from typing import Any

import numpy as np

from .._types import Floats, Ints, Site
from ..policies import seen_by, traits_of
from .engines import obstacle_to_leaping, start_engine
from .feedback import Adversary
from .foresight import foresee_arms
from .match import Listener, Match, Terms
from .pace import Pace
from .rewards import Rewards


class StillMatch(Match):
    def __init__(self, terms: Terms, progress: Listener | None, trace: bool) -> None:
        super().__init__(terms, progress, trace)
        policy, problem, horizon, seed, engine, feedback = terms
        self.rewards = rewards = Rewards(problem, seed, seen_by(policy, problem.space))
        self.recommended: dict[Site, float] = {}  # the true means of those so far
        player: Any = start_engine(engine, policy, self.briefing, self.rewards)
        self.player = player
        self.best_mean, self.gaps = problem.best, np.zeros(0)
        if engine == "leap":
            self.pace.foresee_arms = partial(foresee_arms, self.terms, rewards)
        if traits_of(policy).is_grid and engine != "reference":  # every arm is laid out before any round
            layout = Pace(player.rule.size, False, self.pace.subject, "the mean is slow for so many arms")
            self.listeners.append(lambda _: layout.note(rewards.size))
        if trace:
            self.played, self.drawn = np.empty(horizon, np.int64), np.empty(horizon)
            player.trace(self.played, self.drawn)
        if not feedback.immediate:
            corrupt = self.adversary and partial(_corrupted, self.adversary, self.rewards)
            player.delay(feedback.timetable(horizon, seed).__next__, corrupt)

    def advice(self) -> str:
        policy, problem, _, _, engine, feedback = self.terms
        if engine == "leap" and traits_of(policy).is_grid:
            return "it takes less with fewer arms or checkpoints"
        if engine == "leap":
            return "less, if it comes to need few new arms"
        obstacle = obstacle_to_leaping(policy, problem.noise, self.is_traced, feedback)
        return f"the leap engine cannot serve {obstacle}" if obstacle else "engine='leap' gives the same run"

    def play_to(self, rounds: int) -> Ints:
        return np.asarray(self.player.advance(rounds))

    def traces(self) -> dict[str, Any]:
        rewards = self.rewards.in_units(self.played, self.drawn)
        return {"played": self.played, "rewards": rewards, "activated": np.array(self.player.activated)}

    def best(self) -> float:
        return self.best_mean

    def excess(self, mean: float) -> float:
        return max(0.0, mean - self.best())

    def regret(self) -> float:
        if len(self.gaps) < len(self.counts):
            self.gaps = self.best_mean - self.true_means()
        return float(np.add.reduce(self.counts * self.gaps))

    def simple_regret(self) -> float:
        return self.best_mean - self.recommendation()[1]

    def recommendation(self) -> tuple[Site, float]:
        site = self.rewards.problem_site(self.player.recommend())
        if site not in self.recommended:
            self.recommended[site] = self.rewards.true_mean(site, int(self.counts.argmax()))
        return site, self.recommended[site]

    def sites(self) -> Floats:
        return self.rewards.sites()

    def means(self) -> Floats:
        counts, total = self.counts, self.player.table.total
        totals = np.array([total(arm_id, count) for arm_id, count in enumerate(counts.tolist())])
        averages = np.divide(totals, counts, out=np.full(len(counts), np.nan), where=counts > 0)
        return self.rewards.in_units(np.arange(len(counts)), averages)

    def true_means(self) -> Floats:
        return self.rewards.true_means()


def _corrupted(adversary: Adversary, rewards: Rewards, arm_id: int, reward: float, now: int) -> float:
    """From and to the scale of the table."""
    low, high = rewards.problem.reward_range
    change = adversary.change(rewards.arm(arm_id), (1 - reward) * low + reward * high, now)
    return reward + change / (high - low)
