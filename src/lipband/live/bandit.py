"""The live bandit as users see it: checks and units."""

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any, Self

from .. import _checks
from .._types import Arm, Site
from .._warnings import warn
from ..policies import CustomPolicy, Policy, as_policy, name_of
from ..policies.autozoom import AutoZoom
from ..spaces import Space, as_space, geometry_of
from . import opening
from .inputs import checked_id, checked_key, context_site, read_rows
from .results import Estimate, Trial, Uplift
from .settings import Settings
from .state import State, Within
from .stores import places
from .trials import Trials

if TYPE_CHECKING:
    from uuid import UUID

    from matplotlib.axes import Axes

    from .history import History
    from .review import Review

MOST_IN_BATCH = 10**6
# The attributes that follow from the store.
ATTACHED = "_settings", "_lock", "_contexts", "_trials", "_state", "_history"


class Bandit:
    """Chooses arms one request at a time, and learns from rewards that come late, out of order or never.

    Threads may share any bandit. A bad argument raises `ValueError` or `TypeError`, and changes nothing.
    `pickle` and `copy` give an independent bandit that chooses alike or, if it has a `path`, another handle.

    Args:
        space: The arms: a space, or a dict of spaces.
        reward_range: The least and the greatest reward, or None if they are not known. Only `AutoZoom`, the
            searches and your own policies can do without.
        minimize: The rewards are costs, and less is better. A policy of your own gets them negated.
        context: The space of what is known of each request. `ask`, `best` and `observe` then need a context.
            One outside the space is an error, so list every label, with one such as "other" for the rest.
        drift: The means may change. Time is counted in trials. Of the built-in policies, only `AutoZoom`
            follows drift and learns from contexts.
        baseline: The arm to compare with, such as your old price. It needs a `holdout`.
        holdout: The share of the trials, drawn at random, that get `baseline` in place of the policy's
            choice.
        policy: What chooses the arms; by default `AutoZoom()`.
        horizon: The number of trials, for a policy that needs it. Past it there is one warning, and the
            policy carries on without its guarantee.
        seed: Fixes the choices; by default a fresh one.
        path: A new file to live in, which processes may share; or the URL of a database, "postgresql://...",
            which machines may share. By default it lives in memory.
        name: Its name in that database.
        exist_ok: Carry on with the bandit that is there already. One with other settings is refused, though
            without a `seed` any seed passes, and after a `change` so do the first space and range.
        expire_after: The seconds after which an open trial expires. The next `ask`, `tell` or `cancel` closes
            it, though an overdue trial that is still open takes its own reward.
        expired_reward: What an expired trial earns. By default it counts as never tried. Give 0 if only sales
            are ever reported, or every price will seem to sell.

    Raises:
        FileExistsError: If the file or the name is taken, without `exist_ok`.

    Examples:
        >>> bandit = lb.Bandit(lb.Interval(5, 80), reward_range=(0, 80), seed=0)
        >>> trial = bandit.ask()
        >>> bandit.tell(trial.id, trial.arm)  # a sale at that price
        >>> bandit.observations
        1
    """

    def __init__(
        self,
        space: Space | Mapping[str, Space],
        *,
        reward_range: tuple[float, float] | None = (0, 1),
        minimize: bool = False,
        context: Space | Mapping[str, Space] | None = None,
        drift: bool = False,
        baseline: Arm | None = None,
        holdout: float = 0,
        policy: Policy | CustomPolicy | None = None,
        horizon: float | None = None,
        seed: int | None = None,
        path: str | os.PathLike[str] | None = None,
        name: str | None = None,
        exist_ok: bool = False,
        expire_after: float | None = None,
        expired_reward: float | None = None,
    ) -> None:
        settings = Settings.checked(
            space,
            AutoZoom() if policy is None else policy,
            reward_range=reward_range,
            minimize=minimize,
            context=context,
            drift=drift,
            baseline=baseline,
            holdout=holdout,
            horizon=horizon,
            seed=seed,
            expire_after=expire_after,
            expired_reward=expired_reward,
        )
        name, exist_ok = places.checked_name(path, name), _checks.flag("exist_ok", exist_ok)
        self._attach(opening.create(path, name, settings, exist_ok=exist_ok, is_seeded=seed is not None))

    @classmethod
    def open(
        cls,
        path: str | os.PathLike[str],
        name: str | None = None,
        *,
        space: Space | Mapping[str, Space] | None = None,
        context: Space | Mapping[str, Space] | None = None,
        policy: Policy | CustomPolicy | None = None,
        rebuild: bool = False,
    ) -> Self:
        """Carry on with a bandit that was made with a `path`.

        Args:
            path: Its file, or its database's URL.
            name: Its name in that database.
            space: Needed if it came from `Metric.from_function`, or its labels are not text, numbers or
                tuples. Otherwise it is only checked. After a `change`, the first and the current one both
                pass.
            context: The space of contexts, likewise.
            policy: Needed if it is your own or holds a function, since no code is stored. Otherwise it is
                only checked. The whole log is replayed through a policy of your own.
            rebuild: Check every row, and replay the log in place of the snapshot.
        """
        name = places.checked_name(path, name)
        space = None if space is None else as_space(space)
        context = None if context is None else as_space(context, "context")
        policy = None if policy is None else as_policy(policy)
        bandit = cls.__new__(cls)
        bandit._attach(opening.reopen(path, name, space, context, policy, _checks.flag("rebuild", rebuild)))
        return bandit

    @staticmethod
    def names(path: str) -> list[str]:
        """The names of the bandits in a database, in order.

        Args:
            path: The database's URL.
        """
        return places.names_in(path)

    def _attach(self, state: State) -> None:
        self._state, self._settings, self._lock = state, state.settings, state.store.lock
        self._contexts, self._warn_after = state.settings.context_geometry, state.settings.horizon
        self._trials = Trials(state)
        self._history: History | None = None

    def __getstate__(self) -> dict[str, Any]:
        """A copy of a bandit in memory is independent, and chooses alike. One of a file is another handle."""
        state = {name: value for name, value in vars(self).items() if name not in ATTACHED}
        with self._lock:
            return state | {"_store": self._state.store.recipe()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._attach(opening.resume(state.pop("_store")()))
        vars(self).update(state)

    def ask(self, *, context: Any = None, within: Any = None, key: "str | int | UUID | None" = None) -> Trial:
        """Choose an arm, and open a trial of it. Open trials spread the next choices.

        Args:
            context: What is known of this request, if the bandit has contexts.
            within: Allow only some arms: (low, high), ends included; two corners in a box; a set of labels or
                ticks; or a dict that gives some fields one of those or one value. It must allow an arm.

                `AutoZoom` and the tree policies search the region themselves. A policy that cannot gets its
                    own choice if that is allowed, or else its best active arm there. Failing that, the trial
                    is at the centre, or at the labels or ticks in turn, and counts for `best` but not for the
                    policy.
            key: Names the request, so that a retry is harmless. The same key gives the same trial again, even
                if it is closed and whatever the other arguments. It is text of 1 to 200 characters, an
                integer or a UUID.
        """
        place = None if context is None and self._contexts is None else context_site(self._contexts, context)
        region = None if within is None else Within(within, self._state.ledger.settings)
        if self._warn_after and self._state.ledger.asked >= self._warn_after:
            self._mind_horizon(1)
        with self._lock:
            if key is not None:
                return self._trials.of(self._state.ask_once(checked_key(key), region, place))
            return self._trials.ask(region, place)

    def ask_many(self, count: int, *, context: Any = None, within: Any = None) -> list[Trial]:
        """The same trials as from several calls of `ask`, with one write to the file.

        Args:
            count: How many, up to a million.
            context: The context of them all.
            within: The arms allowed, as for `ask`.
        """
        count, place = _checks.whole("count", count, 0, MOST_IN_BATCH), self._place(context)
        region = None if within is None else Within(within, self._state.ledger.settings)
        self._mind_horizon(count)
        with self._lock:
            return list(map(self._trials.of, self._state.ask(count, region, place)))

    def tell(self, trial_id: int, reward: float) -> None:
        """Report an open trial's reward. If there is a file, the reward is on disk when this returns.

        Args:
            trial_id: The trial's id.
            reward: A number in `reward_range`. A rounding error past an end counts as that end.

        Raises:
            ClosedTrial: If the trial has ended already.
        """
        with self._lock:
            self._state.settle(trial_id if type(trial_id) is int else checked_id(trial_id), "tell", reward)

    def cancel(self, trial_id: int) -> None:
        """Close an open trial as never tried. A search takes it for a failed evaluation.

        Args:
            trial_id: The trial's id.

        Raises:
            ClosedTrial: If the trial has ended already.
        """
        with self._lock:
            self._state.settle(checked_id(trial_id), "cancel", None)

    def amend(self, trial_id: int, reward: float | None) -> None:
        """Correct a closed trial's reward, as after a refund or a typo. To repeat this changes nothing.

        The log keeps the old reward too. There is a warning if the policy cannot unlearn it.

        Args:
            trial_id: The id of a trial that was answered, was cancelled or has expired.
            reward: The new reward. None takes the old one away.
        """
        with self._lock:
            self._state.amend(checked_id(trial_id), reward)
            can_amend = self._state.learner.can_amend
        if not can_amend:
            warn(
                f"{name_of(self._settings.policy)} cannot unlearn, so it goes on choosing by the rewards as "
                "they were first told; the log and the estimates have the amended ones"
            )

    def change(
        self,
        space: Space | Mapping[str, Space] | None = None,
        reward_range: tuple[float, float] | None = None,
    ) -> None:
        """Carry on with other arms, or another range of rewards. To repeat this changes nothing.

        The policy must be `AutoZoom` or `Search`. What is None stays as it is.

        Args:
            space: The whole new space, of the same kind as the old. The arms that it lacks are never offered
                or recommended, but their rewards still teach, and their open trials can still be answered.
            reward_range: The least and the greatest reward from now on.
        """
        if space is None and reward_range is None:
            raise ValueError("change needs a new space, a new reward_range or both")
        space = None if space is None else as_space(space)
        ends = None if reward_range is None else _checks.bounds("reward_range", reward_range)
        with self._lock:
            if not self._state.learner.can_change:
                raise ValueError(
                    f"{name_of(self._settings.policy)} cannot follow a change of its arms or rewards. "
                    "AutoZoom() and Search() can, and with any policy ask(within=...) leaves arms out"
                )
            self._state.change(space, ends)

    def trial(self, trial_id: int) -> Trial:
        """An open trial, for a process that gets the answer but did not ask.

        Args:
            trial_id: The trial's id.

        Raises:
            ClosedTrial: If the trial has ended already.
        """
        with self._lock:
            self._state.current()
            return self._trials.of(self._state.open_trial(checked_id(trial_id)))

    def observe(
        self,
        arms: Iterable[Arm],
        rewards: Iterable[float],
        contexts: Iterable[Any] | None = None,
        *,
        skip_outside: bool = False,
    ) -> None:
        """Learn from rewards that were earned elsewhere: from all the rows or, after an error, from none.

        Rows have no identity, so loading them twice doubles their evidence. Whatever chose the arms must not
        have known more of each request than the bandit does. `AutoZoom` uses any rows, but the classical
        policies refuse those that are not at their active arms.

        Args:
            arms: Each row's arm. Named fields may be a dict for each row, a dict of columns or a data frame.
            rewards: Each row's reward.
            contexts: Each row's context, in the same forms, if the bandit has contexts.
            skip_outside: Leave out rows whose arm or context is outside its space, with a warning.
        """
        now, skips = self._latest_settings(), _checks.flag("skip_outside", skip_outside)
        sites, values, places = read_rows(
            geometry_of(now.space), self._contexts, now.reward_range, arms, rewards, contexts, skips
        )
        if len(sites):
            sites = now.arms.sites_of(sites)
            with self._lock:
                self._state.observe(sites, values, places)

    def best(self, *, context: Any = None, within: Any = None, confidence: float = 0.95) -> Estimate | None:
        """The arm to recommend, with an interval for its mean; None if there is nothing to go by.

        Asking changes no later choice. The interval assumes that a reward's loss does not depend on its
        value, nor its delay unless there is an `expired_reward`. With contexts, with drift, with `Search`
        or without a range, it is only approximate, and the estimate says so.

        Args:
            context: The context to recommend for, if the bandit has contexts.
            within: The arms to choose among, as for `ask`.
            confidence: The least chance that every interval that this ever returns holds its arm's true mean.
        """
        from .intervals.recommend import best_of

        risk = 1 - _checks.fraction("confidence", confidence)
        return best_of(self._state, self._place(context), within, risk)

    def uplift(self, *, confidence: float = 0.95) -> Uplift:
        """What a trial of the policy has earned, or with `minimize` cost, above one of the `baseline`.

        The interval assumes that a reward's loss depends on neither its value nor its arm.

        Args:
            confidence: The least chance that every interval that this ever returns holds the true average
                over the trials that it rests on, even if the means drift.
        """
        risk = 1 - _checks.fraction("confidence", confidence)
        return review_of(self).uplift(risk)

    def history(self) -> dict[str, list[Any]]:
        """A row for each trial and each observed reward, as columns for `pandas.DataFrame` or polars'.

        They are `trial`, `time`, `arm`, any `context`, `reward`, `status`, `held_out`, `original_reward`,
        `closed_time` and `key`. A field or a coordinate has its own, such as `arm_price` or `context_0`.
        """
        from .columns import columns

        review = review_of(self)
        return columns(review.history, review.ledger.settings)

    def plot(self, *, over: str = "arms", context: Any = None, ax: "Axes | None" = None) -> "Axes":
        """Draw the average reward against the arms or against time, with intervals.

        Args:
            over: "arms" or "time". Each field or coordinate of the arms has a panel, and the first is
                returned.
            context: The context whose best arm is marked, if the bandit has contexts.
            ax: The Matplotlib axes to draw on; by default new ones.
        """
        if over not in ("arms", "time"):
            raise ValueError(f"over must be 'arms' or 'time', got {_checks.show(over)}")
        if over == "time":
            if context is not None:
                raise ValueError("context goes only with over='arms', where it picks the best arm")
            return review_of(self).plot_time(ax)
        best = None if context is None and self.context is not None else self.best(context=context)
        return review_of(self).plot_arms(best, ax)

    @property
    def pending(self) -> list[Trial]:
        """The open trials, oldest first."""
        with self._lock:
            return list(map(self._trials.of, self._state.current().open.values()))

    @property
    def observations(self) -> int:
        """The number of rewards, from trials and from history."""
        with self._lock:
            return self._state.current().rewards

    @property
    def space(self) -> Space:
        """The arms, as of the last `change`."""
        return self._latest_settings().space

    @property
    def context(self) -> Space | None:
        """The space of contexts, if there is one."""
        return self._settings.context

    @property
    def reward_range(self) -> tuple[float, float] | None:
        """The least and the greatest reward, as of the last `change`; None if they are not known."""
        return self._latest_settings().reward_range

    @property
    def seed(self) -> int:
        """The seed given, or the one drawn."""
        return self._settings.seed

    def close(self) -> None:
        """Let go of the file or the connection, if there is one. Nothing is lost without this."""
        with self._lock:
            self._state.store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def __repr__(self) -> str:
        rewards = "costs" if self._settings.minimize else "rewards"
        now = self._state.ledger.settings
        size = f"in {now.reward_range}" if now.reward_range else "of any size"
        contexts = "" if self.context is None else f", for contexts in {self.context!r}"
        return (
            f"<Bandit on {now.space!r}{contexts}, with {'drifting ' * self._settings.drift}{rewards} {size}>"
        )

    def _latest_settings(self) -> Settings:
        """If the store is closed or out of reach, those that were last seen."""
        with self._lock:
            with suppress(OSError, ValueError):
                self._state.current()
            return self._state.ledger.settings

    def _place(self, context: object) -> Site | None:
        return None if context is None and self._contexts is None else context_site(self._contexts, context)

    def _mind_horizon(self, count: int) -> None:
        if self._warn_after and self._state.ledger.asked + count > self._warn_after:
            self._warn_after = None
            warn(
                f"the horizon of {self._settings.horizon:,} trials is past; the policy carries on as it was "
                "tuned for that many, but its guarantee has ended"
            )


def state_of(bandit: Bandit) -> State:
    """The door for the rest of lipband to a bandit's settings, ledger and log."""
    return bandit._state


def review_of(bandit: Bandit) -> "Review":
    """The door to its history. The first call reads the whole log, and later ones only what is new."""
    from .history import History
    from .review import Review

    store, known = bandit._state.store, bandit._history
    with bandit._lock:
        length, ledger = store.length(), bandit._state.current()
    bandit._history = history = (known or History.empty(store.settings)).extended(store, length)
    return Review(history, ledger, store.settings)
