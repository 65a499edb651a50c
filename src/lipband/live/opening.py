"""Making a bandit's store or opening it, and checking what it holds against what was passed."""

from typing import Any

from .._checks import OtherSpace
from .._warnings import warn
from ..policies import Policy
from ..spaces import Space, describe_space
from .learner import Learner
from .settings import Settings
from .state import State, start_learner
from .stores import Store, places
from .stores.memory import MemoryStore


def create(path: Any, name: str | None, settings: Settings, *, exist_ok: bool, is_seeded: bool) -> State:
    """`is_seeded` says that the seed was given, so that a stored bandit must have the same."""
    if settings.baseline is not None and not settings.holdout:  # stored settings may be so, and still open
        raise ValueError("baseline needs holdout, the share of the trials that get it, such as holdout=0.1")
    if path is None:
        return resume(MemoryStore(settings))
    learner = start_learner(settings)  # a policy that refuses the settings must leave no file
    try:
        return resume(places.create_store(path, name, settings), learner=learner)
    except FileExistsError:
        if not exist_ok:
            raise
    state = reopen(path, name, settings.space, settings.context, settings.policy)
    if difference := settings.difference(state.settings, state.ledger.settings, is_seeded):
        raise _refused(state, path, name, difference)
    return state


def reopen(
    path: Any,
    name: str | None,
    space: Space | None,
    context: Space | None,
    policy: Policy | None,
    rebuild: bool = False,
) -> State:
    try:
        store, objection = places.open_store(path, name, space, context, policy, rebuild), None
    except OtherSpace as error:  # it is not the first space, but it may be the current one
        store, objection = places.open_store(path, name, None, context, policy, rebuild), error
    state = resume(store, rebuild)
    if objection and space is not None:
        current = state.ledger.settings.space
        if describe_space(space) != describe_space(current):
            changed = "" if current is store.settings.space else f", which has changed to {current!r}"
            raise _refused(state, path, name, f"{objection}{changed}")
    if surprises := state.learner.surprises:
        kept = ", but it learns only from those at its arms" if state.learner.can_save else ""
        warn(
            f"the policy now chooses differently in {surprises:,} of the trials in "
            f"{places.label(path, name)!r}. Every reward and open trial is kept{kept}"
        )
    return state


def resume(store: Store, rebuild: bool = False, learner: Learner | None = None) -> State:
    """The state that follows from the store's log."""
    with store.lock:
        try:
            state = State(store, learner)
            state.resume(rebuild)
        except BaseException:
            store.disconnect()
            raise
    return state


def _refused(state: State, path: Any, name: str | None, cause: str) -> ValueError:
    """Closes the store, and gives the error to raise."""
    with state.store.lock:
        state.store.close()
    return ValueError(f"{places.label(path, name)!r}: {cause}")
