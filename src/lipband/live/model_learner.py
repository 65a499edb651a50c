"""Drives a policy that has a model with the events of a live bandit. No logged choice is made again."""

from collections.abc import Callable

from .._saved import Arrays, Saved
from .._types import Site
from ..policies.autozoom.agent import Agent
from ..spaces import Region
from .events import Amended, Asked, Closed, Event, Observed
from .learner import Learner
from .settings import Settings


class ModelLearner(Learner):
    def __init__(self, agent: Agent, scale: tuple[float, float]) -> None:
        super().__init__(can_save=True)
        self.can_amend = self.can_change = True
        self._agent, self._plans_loaded = agent, 0
        self._low, self._span = scale

    def decide(self, trial: int, region: Region | None, context: Site | None) -> Site:
        return self._agent.choose(context, region)

    def apply(self, event: Event) -> None:
        if isinstance(event, Asked):
            self._open(event)
        elif isinstance(event, Closed):
            self._close(event)
        elif isinstance(event, Observed):
            self._agent.observe(event.sites, event.contexts, (event.rewards - self._low) / self._span)
        elif isinstance(event, Amended):
            previous, reward = self._scaled(event.previous), self._scaled(event.reward)
            self._agent.amend(event.site, event.context, event.trial - 1, previous, reward)

    def change(self, settings: Settings) -> None:
        low, span = settings.scale
        self._agent.change(
            settings.briefing(), settings.arms.offered, (self._low - low) / span, self._span / span
        )
        self._low, self._span = low, span

    def ask_before_fits(self, may_fit: Callable[[bool], bool]) -> None:
        self._agent.may_fit = may_fit

    def prepare(self, region: Region | None) -> None:
        self._agent.prepare(region is not None)

    def has_fitted(self) -> bool:
        return self._agent.plans > self._plans_loaded

    def estimate(self, context: Site | None, region: Region | None) -> tuple[Site, float, float] | None:
        return self._agent.estimate(context, region)

    def save(self) -> Arrays:
        return {f"policy's {name}": array for name, array in self._agent.save().items()}

    def load(self, saved: Saved, open_trials: list[int]) -> None:
        self._agent.load(saved.under("policy's "))
        self._plans_loaded = self._agent.plans

    def _scaled(self, reward: float | None) -> float | None:
        return None if reward is None else (reward - self._low) / self._span

    def _open(self, event: Asked) -> None:
        if event.held_out:
            self._agent.open_imposed(event.site)
        else:
            self._agent.open(event.site, event.region is not None)

    def _close(self, event: Closed) -> None:
        if event.reward is None:
            self._agent.cancel(event.site)
        else:
            reward = (event.reward - self._low) / self._span
            self._agent.close(event.site, event.context, event.trial - 1, 1, reward, 0.0)
