"""What a policy is told, what it must provide, and the doors by which other packages reach that."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal, NamedTuple, TypeAlias

from .. import _checks, _core
from .._types import Floats, Ints
from ..spaces import Geometry, Space, flattened, geometry_of

if TYPE_CHECKING:
    from ..reference.rule import Rule
    from .autozoom.agent import Agent

# The policies that every live bandit loads import their twins only to start them, as that takes time.
Twin: TypeAlias = "Rule"


@dataclass(frozen=True)
class Briefing:
    """All that a policy may know. It is the same for a simulation and a live bandit."""

    space: Space
    horizon: int | None
    reward_range: tuple[float, float]
    seed: int
    lipschitz: float | None = None  # the problem's constant
    radius_factor: float = 1.0  # above 1 for wide Gaussian noise
    listener: Callable[[int], object] | None = None  # to call with 0 during a long start; it may raise
    context: Space | None = None  # of which each round shows a point
    drift: bool = False  # the means may change
    is_bounded: bool = True  # if not, `reward_range` is (0, 1) and only gives the units
    sigma: float | None = None  # of Gaussian noise, for rewards scaled to [0, 1]

    @property
    def geometry(self) -> Geometry:
        return geometry_of(self.space)

    def scale(self, policy: "Policy", lipschitz: float | None) -> float:
        """The Lipschitz constant for rewards in [0, 1]: the policy's own, or else the problem's."""
        lipschitz = self.lipschitz if lipschitz is None else lipschitz
        if lipschitz is None:
            raise ValueError(f"{type(policy).__name__} needs a Lipschitz constant: give it lipschitz=...")
        scale = lipschitz / (self.reward_range[1] - self.reward_range[0])
        return _checks.number("lipschitz over the reward range's width", scale, least=1 / _checks.LARGEST)

    def known_horizon(self, policy: object) -> int:
        if self.horizon is None:
            raise ValueError(f"{type(policy).__name__} needs to know the number of rounds: give horizon=...")
        return self.horizon


Setting = Briefing  # the name by which pickles of earlier runs look for it


class Traits(NamedTuple):
    """What a policy declares of itself."""

    # Which leap engine can play its rule. "runs" is for a `ForeignRule` that asks for runs of plays.
    leap: Literal["index", "elimination", "tree", "runs"] | None = None
    needs_variance: bool = False  # of an arm's rewards, which a leap knows only if they have two values
    is_grid: bool = False  # its arms are fixed at the start, so its regret has a discretization error
    needs_distances: bool = False  # and knows nothing of fields, so it is given a `Fields` flattened
    is_search: bool = False  # only its last answer counts, which is the one that `best()` must give


class Policy(ABC):
    """A rule for choosing arms. Subclasses are frozen dataclasses whose fields are plain values."""

    @property
    def _traits(self) -> Traits:
        return Traits()

    @abstractmethod
    def _start(self, briefing: Briefing) -> _core.Rule: ...

    @abstractmethod
    def _start_twin(self, briefing: Briefing) -> Twin: ...

    def _start_agent(self, briefing: Briefing) -> "Agent | None":
        """For a policy with a model, whose live state follows from the events without its choices."""
        return None

    def _slack(self, geometry: Geometry) -> float:
        return 0.0

    def _radii(self, briefing: Briefing, counts: Ints, means: Floats) -> Floats | None:
        return None

    def _check_lipschitz(self, lipschitz: float | None) -> None:
        if lipschitz is not None:
            object.__setattr__(self, "lipschitz", _checks.positive("lipschitz", lipschitz))


def traits_of(policy: Policy) -> Traits:
    return policy._traits


def seen_by(policy: Policy, space: Space) -> Space:
    """The space whose sites its rule gives. That geometry's `canonical` turns them into those of `space`."""
    return flattened(space) if policy._traits.needs_distances else space


def _for(policy: Policy, briefing: Briefing) -> Briefing:
    space = seen_by(policy, briefing.space)
    return briefing if space is briefing.space else replace(briefing, space=space)


def start_rule(policy: Policy, briefing: Briefing) -> _core.Rule:
    return policy._start(_for(policy, briefing))


def start_twin(policy: Policy, briefing: Briefing) -> Twin:
    return policy._start_twin(_for(policy, briefing))


def start_agent(policy: Policy, briefing: Briefing) -> "Agent | None":
    return policy._start_agent(briefing)


def slack_of(policy: Policy, space: Space) -> float:
    """The outer share of a ball in which a new arm may still be activated."""
    return policy._slack(geometry_of(seen_by(policy, space)))


def ball_radii(policy: Policy, briefing: Briefing, counts: Ints, means: Floats) -> Floats | None:
    """At the end of a run, in the space's units; NaN for the arms of past phases. None if it has no balls."""
    return policy._radii(briefing, counts, means)
