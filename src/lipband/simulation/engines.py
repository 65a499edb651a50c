"""Chooses an engine, and starts it."""

import dataclasses

from .. import _checks, _core
from ..policies import Adapted, Briefing, Policy, seen_by, start_rule, start_twin, traits_of
from ..problems.noise import Gaussian, Noise, Sampled
from ..reference import step as twin
from ..spaces import geometry_of
from .feedback import Feedback
from .rewards import Rewards

ENGINES = ("auto", "leap", "step", "reference")
LEAP_FROM = 10**4  # with fewer rounds than this for each checkpoint, the step engine is the faster
PATIENCE = 16  # the rounds of one arm that a tree steps through sooner than leap


def choose_engine(
    engine: str, policy: Policy, noise: Noise, horizon: int, checkpoints: int, trace: bool, feedback: Feedback
) -> str:
    if _checks.instance("engine", engine, str, f"one of {ENGINES}") not in ENGINES:
        raise ValueError(f"engine must be one of {ENGINES}, got {_checks.show(engine)}")
    obstacle = obstacle_to_leaping(_on(engine, policy), noise, trace, feedback)
    if engine == "leap" and obstacle:
        raise ValueError(f"engine='leap' cannot serve {obstacle}; use engine='step' or 'auto'")
    if engine == "auto":
        engine = "leap" if horizon >= LEAP_FROM * checkpoints and not obstacle else "step"
    return engine


def obstacle_to_leaping(policy: Policy, noise: Noise, trace: bool, feedback: Feedback) -> str | None:
    if not traits_of(policy).leap:
        return f"{policy!r}, which decides anew in every round"
    if isinstance(noise, Sampled):
        return "Sampled rewards, which must be drawn one by one"
    if isinstance(noise, Gaussian) and traits_of(policy).needs_variance:
        return f"{policy!r} with Gaussian rewards, whose variance depends on each one of them"
    if trace:
        return "trace=True, as it does not visit each round"
    return None if feedback.immediate else "delayed, batched, lost or corrupted rewards"


def start_engine(
    engine: str, policy: Policy, briefing: Briefing, rewards: Rewards
) -> _core.Engine | twin.Step:
    listener, horizon = briefing.listener, briefing.known_horizon(policy)
    if engine == "reference":
        return twin.Step(start_twin(policy, briefing), rewards.twin_table(), listener)
    policy = _on(engine, policy)
    rule, table = start_rule(policy, briefing), rewards.table(horizon)
    if engine == "step" or traits_of(policy).leap == "runs":
        return _core.Step(rule, table, listener)
    if traits_of(policy).leap == "tree":
        is_box = geometry_of(seen_by(policy, briefing.space)).box
        return (_core.TreeLeap if is_box else _core.StreakLeap)(rule, table, listener, PATIENCE)
    if traits_of(policy).leap == "elimination":
        return _core.EliminationLeap(rule, table, listener)
    return _core.Leap(rule, table, listener, horizon)


def _on(engine: str, policy: Policy) -> Policy:
    """A user's policy leaps only if asked to. It loses nothing: the step engine too plays a run at once."""
    if engine == "leap" and isinstance(policy, Adapted):
        return dataclasses.replace(policy, must_leap=True)
    return policy
