"""The one way that a bandit's state changes: take a turn, catch up, decide, apply, append.

The log in the store is the truth, and the ledger and the learner only follow from it. While they are being
changed they are marked as lost. So if anything goes wrong, Ctrl-C included, the next call makes them again
from the log, which has either all of that change or none of it. Only a user's own policy is kept after an
ordinary error, as it may not act alike a second time.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, TypeVar

import numpy as np

from .._saved import Arrays, Saved
from .._types import Floats, Site
from ..policies import describe_policy, start_agent
from ..spaces import Region, Space
from . import changes
from .events import Amended, Asked, BadEvent, Changed, Closed, Event, Observed
from .learner import Learner
from .ledger import Ledger
from .lookups import Ending, ending_of, event_at, trial_with_key
from .model_learner import ModelLearner
from .rule_learner import RuleLearner
from .settings import Settings
from .stores.base import LostTurn, Snapshot, Store
from .turns import EXACT_TRIES, Turns

LOST = -1  # as a position in the log
FAR_BEHIND = 200  # events; so many are not read while other writers wait
LEAST_SPACING = 20  # events between snapshots
BYTES_AN_EVENT = (
    250  # a snapshot's size over its spacing, at most: a round's share of the cost stays the same
)

A = TypeVar("A")
B = TypeVar("B")
C = TypeVar("C")
T = TypeVar("T")


class Within:
    """A request's `within`. It is read ahead of the turn, and again in it if the arms have changed since."""

    def __init__(self, within: Any, settings: Settings) -> None:
        self._within = list(within) if type(within) is not tuple and isinstance(within, Iterator) else within
        self._arms = settings.arms
        try:
            self._region: Region | None = self._arms.region(self._within)
        except ValueError:  # it may name an arm that another process has added
            self._region = None

    def under(self, settings: Settings) -> Region:
        if self._region is not None and settings.arms is self._arms:
            return self._region
        return settings.arms.region(self._within)


class State:
    """Arguments come checked, as far as that is possible ahead of a turn. Callers hold the store's lock."""

    def __init__(self, store: Store, learner: Learner | None = None) -> None:
        """`learner` is a fresh one, if the caller has started it already."""
        self.store, self.settings = store, store.settings
        self._expires, self._busy = bool(store.settings.expire_after), False
        self._holds_out = bool(store.settings.holdout)
        self._fresh: list[Event] = []  # applied, and not yet in the log
        self._turns = Turns(store) if store.is_remote else None
        self.ledger: Ledger
        self._seen: int
        self._start(learner)

    def current(self) -> Ledger:
        """The ledger, with all that any process has logged."""
        if not self._busy:  # or a policy, or a signal's handler, is looking in during a change
            try:
                self._busy = True
                self._catch_up(self.store.length())
            finally:
                self._busy = False
        return self.ledger

    def resume(self, rebuild: bool) -> None:
        """Read a log for the first time. `rebuild` goes through all of it, and replaces its snapshot."""
        if rebuild:
            self._replay(self.store.length())
        self.current()
        if rebuild or self._backlog >= self._spacing or self.learner.has_fitted():
            self._take_snapshot()

    def open_trial(self, trial: int) -> Asked:
        """For any other trial, the error says what became of it."""
        asked = self.ledger.open.get(trial)
        if asked is None:
            raise self._ending(trial).as_error(self.settings.expire_after)
        return asked

    def ask(self, count: int, within: Within | None, context: Site | None) -> list[Asked]:
        return self._change(State._open_unnamed, count, within, context)

    def ask_once(self, key: str, within: Within | None, context: Site | None) -> Asked:
        return self._change(State._open_named, key, within, context)

    def settle(self, trial: int, kind: str, reward: object) -> None:
        self._change(State._close_trial, trial, kind, reward)

    def amend(self, trial: int, reward: object) -> None:
        self._change(State._amend_trial, trial, reward, None)

    def observe(self, sites: Floats, rewards: Floats, contexts: Floats | None) -> None:
        self._change(State._add_history, sites, rewards, contexts)

    def change(self, space: Space | None, reward_range: tuple[float, float] | None) -> None:
        """The new spaces are made ahead of the turn, as that can take a while."""
        event = changes.change_for(self.current().settings, space, reward_range)
        if event is not None:
            self._change(State._alter_settings, event, space, reward_range)

    # The decisions. Each refuses, if it does, before it records anything.

    def _open_unnamed(self, count: int, within: Within | None, context: Site | None) -> list[Any]:
        return self._open_trials(count, within, context, None)

    def _open_named(self, key: str, within: Within | None, context: Site | None) -> Asked:
        return trial_with_key(self.store, key) or self._open_trials(1, within, context, key)[0]

    def _open_trials(
        self, count: int, within: Within | None, context: Site | None, key: str | None
    ) -> list[Any]:
        now, seen = self.store.now(), self._seen
        region = None if within is None else within.under(self.ledger.settings)
        if self._turns is not None and self._turns.lost >= EXACT_TRIES:  # even ahead of the expiries
            self._prepare(self._turns, region, seen)
        self._expire(now)
        self._seen, expired = LOST, len(self._fresh)
        for _ in range(count):
            trial = self.ledger.asked + 1
            held_out = self.settings.holds_out(trial, region) if self._holds_out else None
            if self._turns is not None and not (held_out or self._fresh):
                self._prepare(self._turns, region, seen)
            site = self.settings.baseline if held_out else self.learner.decide(trial, region, context)
            assert site is not None
            self._record(Asked(now, trial, site, region, context, key, held_out))
        return self._fresh[expired:] if expired else self._fresh

    def _close_trial(self, trial: int, kind: str, told: object) -> None:
        reward = self.ledger.checked_reward(trial, told) if kind == "tell" else None
        now, asked = self.store.now(), self.open_trial(trial)
        self._record(Closed(now, trial, asked.site, kind, reward, asked.context))
        self._expire(now)  # second, so that an overdue trial keeps its reward

    def _amend_trial(self, trial: int, told: object, _: None) -> None:
        reward = None if told is None else self.ledger.checked_reward(trial, told)
        if trial in self.ledger.open:
            raise ValueError(f"trial {trial} is open, so it has no reward to amend: use tell or cancel")
        closed, previous = self._ending(trial)
        if reward != previous:
            self._record(Amended(self.store.now(), trial, closed.site, previous, reward, closed.context))

    def _add_history(self, sites: Floats, rewards: Floats, contexts: Floats | None) -> None:
        self.learner.check_history(sites)
        self._record(Observed(self.store.now(), sites, rewards, contexts))

    def _alter_settings(self, made: Changed, space: Space | None, ends: tuple[float, float] | None) -> None:
        settings, position = self.ledger.settings, self._seen + 1
        event = made if made.outcome[0] is settings else changes.change_for(settings, space, ends)
        if event is not None:
            self._record(Changed(self.store.now(), event.edits, event.numbers, event.outcome))
            self._changes.append(position)

    def _ending(self, trial: int) -> Ending:
        self.ledger.require_known(trial)
        return ending_of(self.store, trial, self.store.length() if self._seen == LOST else self._seen)

    def _prepare(self, turns: Turns, region: Region | None, seen: int) -> None:
        """Make a decision's fit while nothing is recorded, as the change can then begin again for free."""
        self._seen = LOST
        self.learner.prepare(region)
        if not self.store.has_turn():
            self._seen = seen
        turns.check()

    def _expire(self, now: float) -> None:
        if self._expires:
            reward = self.settings.expired_reward
            for asked in self.ledger.overdue(now):
                self._record(Closed(now, asked.trial, asked.site, "expire", reward, asked.context))

    # The path that they all take.

    def _change(self, decide: Callable[["State", A, B, C], T], first: A, second: B, third: C) -> T:
        if self._busy:
            raise RuntimeError("a bandit cannot be changed from inside one of its own calls")
        if self._turns is None:
            return self._change_in_turn(decide, first, second, third)
        if self._turns.is_ahead:  # of a change that failed
            self._seen, self._turns.is_ahead = LOST, False
        self._turns.lost = 0
        while True:
            try:
                result = self._change_in_turn(decide, first, second, third)
                self._turns.is_ahead = False
                return result
            except LostTurn:
                if not self._turns.may_try_again():
                    raise

    def _change_in_turn(self, decide: Callable[["State", A, B, C], T], first: A, second: B, third: C) -> T:
        try:
            self._busy = True
            length = self.store.take_turn()
            if length != self._seen:
                length = self._catch_up_for_turn(length)
            self._fresh = []
            try:
                result = decide(self, first, second, third)
            except Exception:
                if self._seen == LOST and not self.learner.can_save:
                    self._take_back(length)
                raise
            self._seen = self.store.append(self._fresh, length)
        except BaseException:
            try:
                self.store.end_turn()
            finally:
                self.store.end_turn()  # in case Ctrl-C cut the first short
            raise
        finally:
            self._busy = False
        if self._backlog >= self._spacing:
            self._take_snapshot()
        return result

    def _take_back(self, length: int) -> None:
        """Undo a change that a user's policy has cut short, without starting that policy again."""
        self.store.end_turn()
        for event in self._fresh:
            if isinstance(event, Asked):
                self.learner.apply(Closed(event.time, event.trial, event.site, "cancel", None, event.context))
        self.ledger = Ledger(self.settings)
        for _, event in self.store.read(0, length):
            self.ledger.apply(event)
        self._seen = length

    def _record(self, event: Event) -> None:
        self._seen = LOST
        self._apply(event)
        self._fresh.append(event)

    def _apply(self, event: Event) -> None:
        heard = self.ledger.apply(event)
        if heard is not None:
            for closed in heard:
                self.learner.apply(closed)
        elif isinstance(event, Changed):
            self.learner.change(self.ledger.settings)
        else:
            self.learner.apply(event)
        if isinstance(event, Observed):
            self._backlog += len(event.rewards)
        else:
            self._backlog += 1

    # Following the log.

    def _start(self, learner: Learner | None = None) -> None:
        self._seen = LOST
        self.store.rewind()
        self.ledger = Ledger(self.settings)
        self._changes: list[int] = []  # the position after each `Changed`
        self.learner: Learner = start_learner(self.settings) if learner is None else learner
        if self._turns is not None:
            self.learner.ask_before_fits(self._turns.may_fit)
        self._backlog = 0  # the events since the last snapshot
        self._spacing = LEAST_SPACING
        self._seen = 0  # the position in the log that the ledger and the learner reflect

    def _catch_up_for_turn(self, length: int) -> int:
        if self._seen == LOST or length - self._seen > FAR_BEHIND:
            self.store.end_turn()
            self._catch_up(length)
            length = self.store.take_turn()
        self._catch_up(length)
        if self._turns is not None:
            self._turns.check()
        return length

    def _catch_up(self, length: int) -> None:
        if not 0 <= self._seen <= length:
            self._start()
        if length == self._seen:
            return
        has_fit = self._turns is not None and self._turns.is_ahead  # which a snapshot would throw away
        if self.learner.can_save and (
            not self._seen or (length - self._seen > self._spacing and not has_fit)
        ):
            snapshot = self.store.read_snapshot(self._seen)
            if snapshot and snapshot.position <= length:
                try:
                    self._load(snapshot)
                    self._replay(length)
                    return
                except ValueError:  # a snapshot is only a cache, so the log alone decides what is damaged
                    self._start()
        self._replay(length)

    def _replay(self, length: int) -> None:
        after, self._seen = self._seen, LOST
        for position, event in self.store.read(after, length):
            try:
                self._apply(event)
            except BadEvent as error:
                raise self.store.damaged(f"event {position}: {error}") from None
            if isinstance(event, Changed):
                self._changes.append(position)
        self._seen = length

    def _load(self, snapshot: Snapshot) -> None:
        if self._seen:
            self._start()
        self._seen = LOST
        self._load_changes(Saved(snapshot.arrays, snapshot.position, 0, bool))
        geometry = self.ledger.arms
        saved = Saved(snapshot.arrays, snapshot.position, geometry.width, geometry.holds)
        self.ledger.load(saved)
        self.learner.load(saved, self.ledger.awaited())
        self._spacing = spacing(self, snapshot.arrays)
        self._seen = snapshot.position

    def _load_changes(self, saved: Saved) -> None:
        """A snapshot has no spaces. It only says where the log has them."""
        self._changes, settings = saved.wholes("changes", None, least=1).tolist(), self.settings
        for position in self._changes:
            if not isinstance(event := event_at(self.store, position), Changed):
                raise ValueError(f"event {position} is no change")
            settings = changes.after(settings, event)
        if self._changes:
            self.ledger = Ledger(changes.completed(settings))
            self.learner.change(settings)

    def _take_snapshot(self) -> None:
        self._backlog = 0
        if self.learner.can_save:
            position, self._seen = self._seen, LOST  # saving may rearrange the state
            arrays = self.ledger.save() | self.learner.save() | {"changes": np.array(self._changes, np.int64)}
            self._seen, self._spacing = position, spacing(self, arrays)
            with suppress(OSError, ValueError):  # the log has everything
                self.store.write_snapshot(Snapshot(position, arrays))


def start_learner(settings: Settings) -> Learner:
    if describe_policy(settings.policy)["kind"] == "Search":
        from .search_learner import SearchLearner  # which imports SciPy

        return SearchLearner(settings)
    agent = start_agent(settings.policy, settings.briefing())
    return ModelLearner(agent, settings.scale) if agent else RuleLearner(settings)


def spacing(state: State, arrays: Arrays) -> int:
    """The events from this snapshot to the next. Early on they are few, as a policy does much for each."""
    usual = min(LEAST_SPACING + state.ledger.asked // 2, state.store.snapshot_spacing)
    size = sum(array.nbytes for array in arrays.values())
    ledger = state.ledger
    rows = len(ledger.open) + len(ledger.held) + len(ledger.evidence.tried)  # which are saved one by one
    return int(max(usual, size // BYTES_AN_EVENT, rows))
