"""Makes the trials that a bandit hands out, without a frozen dataclass's __init__: a sixth of a round."""

from typing import Any

from .._types import Site
from .events import Asked
from .results import LazyTrial, Trial, TrialInContext
from .state import State, Within

new = object.__new__
set_id, set_arm = (vars(Trial)[name].__set__ for name in ("id", "arm"))
set_source = vars(LazyTrial)["_source"].__set__


class Trials:
    def __init__(self, state: State) -> None:
        self._state, self._contexts = state, state.settings.context_geometry

    def ask(self, within: Within | None, context: Site | None) -> Trial:
        return self.of(self._state.ask(1, within, context)[0])

    def of(self, asked: Asked) -> Trial:
        trial: Any = new(Trial if asked.context is None else TrialInContext)
        set_id(trial, asked.trial)
        set_arm(trial, self._state.ledger.arm_at(asked.site))
        if asked.context is not None:
            set_source(trial, (self._contexts, asked.context))
        return trial  # type: ignore[no-any-return]
