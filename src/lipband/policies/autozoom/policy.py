"""The default policy as users name it, and as the simulator drives it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Generic, TypeVar

from ... import _core
from ..._plan import Kernels
from ..._types import Site
from ..base import Briefing, Policy, Traits, Twin
from .agent import Agent

COMPILED = Kernels(_core.KalmanFilter, _core.Curves, _core.Shifter)

AnyRule = TypeVar("AnyRule", _core.Rule, Twin)


@dataclass(frozen=True)
class AutoZoom(Policy):
    """The default policy, which learns the noise and the smoothness as it goes, and so has no options.

    It needs no Lipschitz constant, horizon or reward range, and it learns from contexts and follows drift. It
    fits one Gaussian process to the rewards, and plays from a shortlist of arms that grows finer around the
    best ones. A few rounds go to scouts all over the space, so that a wrong model cannot keep it on a lesser
    peak. Its choices may improve between releases.

    In a simulation it recommends the most played arm or, with contexts or drift, its model's best.

    Examples:
        >>> run = lb.simulate(lb.AutoZoom(), lb.problems.cone(), 2000, seed=0)
        >>> run.best_mean > 0.75  # the best is 0.9
        True
    """

    _traits = Traits(leap="runs")

    def _start_agent(self, briefing: Briefing) -> Agent:
        return Agent(briefing, COMPILED)

    def _start(self, briefing: Briefing) -> _core.Rule:
        make_rule = partial(_core.ForeignRule, briefing.geometry.width)
        return Driver(self._start_agent(briefing), make_rule).rule

    def _start_twin(self, briefing: Briefing) -> Twin:
        from ...reference import belief, curves, foreign, shifter

        agent = Agent(briefing, Kernels(belief.KalmanFilter, curves.Curves, shifter.Shifter))
        return Driver(agent, foreign.ForeignRule).rule


class Driver(Generic[AnyRule]):
    """Makes a rule of an agent. Where the means stay put, it asks for whole runs of plays."""

    def __init__(self, agent: Agent, make_rule: Callable[..., AnyRule]) -> None:
        self.agent = agent
        self.rule: AnyRule = make_rule(self.ask, self.tell_many, agent.cancel, self.recommend)

    def ask(self) -> tuple[Site, int]:
        site = self.agent.choose(self.occasion()[0], None)
        self.agent.open(site, False)
        return site, 1 + (self.agent.open_rest_of_run() if self.agent.is_plain else 0)

    def tell_many(self, site: Site, count: int, total: float, squares: float) -> None:
        context, when = self.occasion()
        self.agent.close(site, context, when, count, total / count, max(squares - total * total / count, 0.0))

    def recommend(self) -> Site | None:
        """None stands for the most played arm, which is a good answer only where the means stay put."""
        estimate = None if self.agent.is_plain else self.agent.estimate(self.occasion()[0], None)
        return estimate and estimate[0]

    def occasion(self) -> tuple[Site | None, int]:
        return self.rule.occasion or (None, 0)
