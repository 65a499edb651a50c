"""One run of AutoZoom: it keeps the rewards, fits its model now and then, and follows a plan in between.

Its state follows from the plays that are opened and closed, whoever chose them. `choose` changes nothing
that `open` would not, and takes its randomness from the seed and the round.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ..._plan import Kernels
from ..._saved import Arrays, Saved
from ..._types import Floats, Site
from ...spaces import Region
from ..base import Briefing
from .changes import Detector
from .charts import even_sequence
from .domain import Domain
from .estimates import best_guess
from .memory import Memory
from .model import Model
from .plan import OwnBounds, Plan, first_belief, new_sampler
from .records import Records
from .schedule import GROWTH, spacing
from .scouts import Scouts

TICK = 8  # rounds; with drift, rewards are dated this finely
LONGEST_RUN_IN_TIME = 32  # plays of one arm in a row, with drift
MOST_RECENT = 30_000  # kinds of play between plans; regions that keep changing could make any number
# Random sites that may become inducing points, where a sampler will draw curves.
EXTRA_IN_CONTEXT, EXTRA_IN_REGIONS = 48, 16
PATIENT_ROUNDS = 1000  # until then plans come so fast that every open play is waited for
MOST_WITHDRAWN = 500  # rewards between plans
TOLERATED = 0.5  # standard errors by which amendments may move the rewards' total before it plans again
STABILITY = 8  # the power of the share that a change spares, by which the gaps between plans shrink
COUNTERS = "rounds answers plans due scouted restricted restricted_due unheard run_left epoch".split()  # noqa: SIM905


class Sums:
    def __init__(self, count: float, mean: float, scatter: float) -> None:
        self.count, self.mean, self.scatter = count, mean, scatter


class Agent:
    def __init__(self, briefing: Briefing, kernels: Kernels) -> None:
        self.seed, self.radius_factor, self.kernels = briefing.seed, briefing.radius_factor, kernels
        self.domain = Domain(briefing)
        self.drifts, self.is_plain = self.domain.drifts, self.domain.is_plain
        self.memory, self.detector = Memory(self.domain), Detector()
        self.recent: dict[Site, Sums] = {}  # since the last plan; by site, context and tick, end to end
        self.waiting: dict[Site, int] = {}  # open plays
        self.rounds = self.answers = self.plans = self.scouted = 0
        self.due = 0  # the rounds and answers after which to plan again
        self.restricted = self.restricted_due = 0  # the same, for plays within a region
        self.unheard = 0  # rows of history since the last plan
        self.run_left = 0  # plays at the run's site
        self.may_fit: Callable[[bool], bool] | None = None  # it is told whether the fit can wait
        self.epoch = 0  # the progress that the schedule leaves out, as the arms have changed since
        self._withdrawn: list[Site] = []  # since the last plan, as rows of the records
        self._amended = self._tolerated = 0.0  # the total size of the amendments since then, and its limit
        self._run_site: Site = ()
        self._latest_model: tuple[tuple[int, ...], Model] | None = None
        self._follow(Plan.none(self.domain))

    def prepare(self, is_restricted: bool) -> None:
        """All the work that a choice waits for."""
        if self.rounds + self.answers >= self.due or (
            is_restricted and self.restricted >= self.restricted_due
        ):
            can_wait = self.plan.sampler is not None or (self._belief is not None and not is_restricted)
            if self.may_fit is None or self.may_fit(can_wait):
                self._plan(is_restricted)
        if self._belief is not None and (is_restricted or not self.run_left):
            self._belief.absorb()

    def choose(self, context: Site | None, region: Region | None) -> Site:
        self.prepare(region is not None)
        if region is None and self.run_left:
            return self._run_site
        scout = self.plan.scouts.next()
        if scout is not None and (region is None or region.has(scout)):
            return scout
        # The shortlist is no guide to a region that cuts off its leader, or most of it.
        if self._belief is not None and (region is None or region.has(self._listed[self._belief.leader()])):
            allowed = None if region is None else region.holds(self.plan.shortlist).tobytes()
            if allowed is None or 2 * allowed.count(1) >= len(allowed):
                return self._listed[int(self._belief.best(self.rounds, allowed))]
        assert self.plan.sampler is not None
        return self.plan.sampler.choose(self.domain.encode(context), region, self.rounds)

    def open(self, site: Site, is_restricted: bool) -> None:
        self.prepare(is_restricted)
        if is_restricted:
            self.restricted += 1
            self._start_run(site, 1)
        elif self.run_left and site == self._run_site:
            self.run_left -= 1
        else:
            longest = max(1, (self.due - self.rounds - self.answers + 1) // 2)
            plays = self._start_run(site, min(longest, LONGEST_RUN_IN_TIME) if self.drifts else longest)
            self._run_site, self.run_left = site, plays - 1
        self.rounds += 1
        self.waiting[site] = self.waiting.get(site, 0) + 1

    def open_imposed(self, site: Site) -> None:
        """A play that was not its choice. It learns from the reward, and its run of plays goes on."""
        self.rounds += 1
        self.waiting[site] = self.waiting.get(site, 0) + 1

    def open_rest_of_run(self) -> int:
        """Gives the number of plays."""
        plays, self.run_left = self.run_left, 0
        self.rounds += plays
        self.waiting[self._run_site] += plays
        return plays

    def cancel(self, site: Site) -> None:
        self._stop_waiting(site, 1)

    def close(
        self, site: Site, context: Site | None, when: int, count: int, mean: float, scatter: float
    ) -> None:
        """Rewards for plays that were opened in round `when`, with their sum of squares about their mean."""
        self.answers += count
        self._stop_waiting(site, count)
        arm = self._arm_at.get(site)
        if self.is_plain:
            self._remember(site, count, mean, scatter)
        else:
            code = self.domain.encode(context)
            self._remember(site + code + (self._tick(when),), count, mean, scatter)
            self._check(site, arm, code, when, mean)
        if arm is not None:
            self._hear(arm, count, count * mean)
        if site in self._scout_at:
            self.plan.scouts.hear(site, count, mean)

    def amend(
        self, site: Site, context: Site | None, when: int, previous: float | None, reward: float | None
    ) -> None:
        """A closed play's reward was `previous`. Small amendments wait for the next plan."""
        key = site if self.is_plain else site + self.domain.encode(context) + (self._tick(when),)
        if previous is not None:
            self._withdrawn.append((*key, *(0,) * self.is_plain, 1, 1, previous, 0))
        if reward is not None:
            self._remember(key, 1, reward, 0)
        usual = self.memory.records.moments()[0] if previous is None or reward is None else 0.0
        self._amended += abs(
            (usual if reward is None else reward) - (usual if previous is None else previous)
        )
        self._latest_model = None
        if self._amended > self._tolerated or len(self._withdrawn) >= MOST_WITHDRAWN:
            self.due = 0

    def change(self, briefing: Briefing, offered: Region | None, offset: float, factor: float) -> None:
        """Carry on with other arms, and with rewards that are `offset` plus `factor` times the old ones."""
        old, new = self.domain, Domain(briefing, offered)
        self.memory.records = records = self._all_records()
        self.domain, self.memory = new, self.memory.moved_to(new, offset, factor)
        # The more is new, or the more of the recent play is retired, the more it starts again.
        known = old.has(new.chart.at(even_sequence(0, 1024, np.zeros(new.chart.width)))).mean()
        plays = records.counts * old.is_offered(records.sites)
        spared = min(known, (plays @ new.is_offered(records.sites) + 1) / (plays.sum() + 1))
        progress = self.rounds + self.answers
        self.epoch = progress - int((progress - self.epoch) * spared**STABILITY)
        self.scouted = int(self.scouted * known)
        self._follow(Plan.none(new))
        self.recent, self._withdrawn, self._latest_model, self.due, self.run_left = {}, [], None, 0, 0

    def observe(self, sites: Floats, contexts: Floats | None, rewards: Floats) -> None:
        """History counts as earned now, and in no order."""
        codes = (
            [()] * len(sites)
            if contexts is None
            else list(map(self.domain.encode, map(tuple, contexts.tolist())))
        )
        ones = np.ones(len(sites))
        table = np.column_stack(
            [sites, codes, self.rounds * self.drifts * ones, 0 * ones, ones, rewards, 0 * ones]
        )
        shuffled = np.random.default_rng([self.seed, 4]).permutation(len(table))
        self.unheard += len(rewards)
        if self.unheard > GROWTH * self.memory.records.counts.sum():
            self.due = 0
        history = self.domain.records(table[np.lexsort(table.T)[shuffled]])
        self.memory.take(history, self.rounds)

    def estimate(self, context: Site | None, region: Region | None) -> tuple[Site, float, float] | None:
        """The best site now, its mean, and that mean's standard deviation. It changes no later choice."""
        moment = self.rounds, self.answers, self.plans, self.unheard
        if self._latest_model is None or self._latest_model[0] != moment:
            records = self._all_records()
            if not len(records.counts):
                return None
            model = self.memory.model(records, self.rounds, np.random.default_rng([self.seed, 5]), 0)
            self._latest_model = moment, model
        rng = np.random.default_rng([self.seed, 6])
        return best_guess(self._latest_model[1], self.domain.encode(context), region, rng)

    def save(self) -> Arrays:
        width = self.domain.chart.width
        own: Arrays = {
            "counters": np.array([getattr(self, name) for name in COUNTERS], np.int64),
            "recent": self._recent_records().table(),
            "withdrawn": self._withdrawn_records().table(),
            "amended": np.array([self._amended, self._tolerated]),
            "has a plan": np.array([int(self.plan.belief is not None or self.plan.sampler is not None)]),
            "run": np.reshape(self._run_site, (-1, width)),
            "waiting sites": np.reshape(list(self.waiting), (-1, width)),
            "waiting": np.array(list(self.waiting.values()), np.int64),
        }
        return own | self.memory.save() | self.detector.save() | self.plan.save()

    def load(self, saved: Saved) -> None:
        self.memory.load(saved)
        self.detector.load(saved)
        counters = saved.wholes("counters", len(COUNTERS), most=3 * saved.events + 100)  # `due` is ahead
        for name, value in zip(COUNTERS, counters.tolist(), strict=True):
            setattr(self, name, value)
        for *key, _, count, mean, scatter in self.memory.checked(saved, "recent").table().tolist():
            self._remember(tuple(key[: len(key) - self.is_plain]), count, mean, scatter)
        self._withdrawn = list(map(tuple, self.memory.checked(saved, "withdrawn").table().tolist()))
        self._amended, self._tolerated = saved.finite("amended", 2).tolist()
        self._run_site = tuple(saved.sites("run", 1 if self.run_left else None)[:1].ravel().tolist())
        sites = list(map(tuple, saved.sites("waiting sites").tolist()))
        self.waiting = dict(zip(sites, saved.wholes("waiting", len(sites), least=1).tolist(), strict=True))
        if saved.wholes("has a plan", 1, most=1).item() or self.due:
            self._follow(Plan.load(saved, self.domain, self.kernels, self._samples()))

    def _tick(self, when: int) -> int:
        return when - when % TICK if self.drifts else 0

    def _start_run(self, site: Site, longest: int) -> int:
        """Gives its number of plays."""
        if site == self.plan.scouts.next():
            return min(self.plan.scouts.send(), longest)
        arm = self._arm_at.get(site)
        if arm is None:
            return 1
        plays: int = min(self._belief.run_length(arm), longest)
        self._belief.assume(arm, plays)
        return plays

    def _stop_waiting(self, site: Site, count: int) -> None:
        left = self.waiting.pop(site, 0) - count
        if left > 0:
            self.waiting[site] = left

    def _remember(self, key: Site, count: float, mean: float, scatter: float) -> None:
        sums = self.recent.get(key)
        if sums is None:
            self.recent[key] = Sums(count, mean, scatter)
            if len(self.recent) > MOST_RECENT:
                self.due = 0
        else:  # Welford's way, which loses no digits
            gap, share = mean - sums.mean, count / (sums.count + count)
            sums.scatter += scatter + gap * gap * sums.count * share
            sums.mean += gap * share
            sums.count += count

    def _check(self, site: Site, arm: int | None, code: Site, when: int, reward: float) -> None:
        """Hold one reward against what was expected: for its level's own curve, and to notice a change."""
        if arm is not None:
            error = (reward - self._belief.mean(arm)) / self._belief.spread(arm)
        elif self.plan.sampler is not None and (self.drifts or self.domain.sizes):
            error = self.plan.sampler.hear(site, code, reward)
        else:
            error = self.plan.scouts.error(site, reward)
        if self.drifts and when >= self.memory.changes[0]:
            began = self.detector.hear(when - when % TICK, error)
            if began is not None:
                self.memory.note_change(began)
                self.due = 0

    def _recent_records(self) -> Records:
        own = [0, 1] if self.is_plain else [1]  # the round, where the key has none; and `is_own`
        rows = [(*key, *own, sums.count, sums.mean, sums.scatter) for key, sums in self.recent.items()]
        return self.domain.records(np.array(rows, float))

    def _withdrawn_records(self) -> Records:
        return self.domain.records(np.array(self._withdrawn, float))

    def _all_records(self) -> Records:
        return self.memory.with_more(self._recent_records(), self.rounds, self._withdrawn_records())

    def _samples(self) -> bool:
        return self.domain.has_contexts or self.restricted_due > 0

    def _plan(self, is_restricted: bool) -> None:
        memory, rng = self.memory, np.random.default_rng([self.seed, 3, self.plans])
        if is_restricted or self.restricted:
            self.restricted_due = self.restricted + max(8, int(GROWTH * self.restricted))
        recent, progress = self._recent_records(), self.rounds + self.answers
        memory.take(recent, self.rounds, self._withdrawn_records())
        self._withdrawn, self._amended = [], 0.0
        self._tolerated = TOLERATED * math.sqrt(memory.records.moments()[1])
        self.due = progress + spacing(memory, self.rounds, self.answers, self.epoch)
        until = self.rounds + (self.due - progress) // 2
        extra = EXTRA_IN_CONTEXT if self.domain.has_contexts else EXTRA_IN_REGIONS if self._samples() else 0
        model = memory.model(memory.records, (self.rounds + until) / 2, rng, extra)
        memory.learned = model.learned

        sites, belief, leader, sampler = recent.sites[:0], None, None, None
        if not self.domain.has_contexts:
            own = memory.records.rows((memory.records.is_own > 0) & self.is_plain)
            own = own.rows(self.domain.is_offered(own.sites))
            width = self.radius_factor * (1.0 if self.domain.is_bounded else model.frame.span)
            bounds = OwnBounds.of(own, width * math.sqrt(2 * math.log(until + 2)))
            sites, belief = first_belief(model, bounds, self.waiting, until, self.kernels, rng)
            leader = belief.mean(belief.leader()), belief.spread(belief.leader()) ** 2, bounds.ceiling
        scouts, self.scouted = Scouts.plan(model, self.seed, self.scouted, self.rounds, until, leader)
        if self._samples():
            sampler = new_sampler(model, recent, self.kernels, rng)
        self._follow(Plan(sites, belief, scouts, sampler))
        self.recent, self.unheard, self.run_left, self.plans = {}, 0, 0, self.plans + 1
        if self.rounds > PATIENT_ROUNDS:  # a play that is still open at the next plan may be lost
            self.waiting = {}

    def _follow(self, plan: Plan) -> None:
        self.plan, self._belief, self._scout_at = plan, plan.belief, plan.scouts.row_at
        self._hear: Any = plan.belief and plan.belief.hear
        self._listed: list[Site] = list(map(tuple, plan.shortlist.tolist()))
        self._arm_at = {site: arm for arm, site in enumerate(self._listed)}
