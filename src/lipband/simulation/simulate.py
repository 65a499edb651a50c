"""One simulation."""

from collections.abc import Callable, Iterable

import numpy as np

from .. import _checks
from .._types import Ints
from .._warnings import warn
from ..policies import CustomPolicy, Policy, as_policy, slack_of
from ..problems.problem import Problem, best_is_searched, varies
from .engines import choose_engine
from .feedback import Batch, Corrupt, Delay, Feedback
from .match import Listener, Terms
from .run import Run, start_match

MOST_TRACED = 10**8
MOST_CHECKPOINTS = 10**6
LONG_HORIZON = 10**9  # from here an error of 1e-6 in the best mean shows in the regret


def simulate(
    policy: Policy | CustomPolicy,
    problem: Problem,
    horizon: float,
    *,
    seed: int | None = None,
    engine: str = "auto",
    checkpoints: int | Iterable[float] = 25,
    trace: bool = False,
    delay: Delay = 0,
    batch: Batch = 1,
    lost: float = 0.0,
    corrupt: Corrupt | None = None,
    corrupt_budget: float | None = None,
    progress: Callable[[int], object] | None = None,
) -> Run:
    """Play a policy against a problem whose true means are known, and record what happens.

    A play that awaits its reward counts in a radius but not in a mean, so it spreads the next choices. A run
    that is heading for more than ten minutes warns once.

    Args:
        policy: What chooses the arms, such as `Zooming()`, or a `CustomPolicy`.
        problem: The arms and their rewards.
        horizon: The number of rounds, up to 10^15.
        seed: A whole number below 2^64, which fixes the run within a release. By default a fresh one, which
            is kept in `run.seed`.
        engine: "step" plays every round. "leap" skips ahead, but serves only some policies, with `Bernoulli`
            or `Gaussian` noise and without a trace, contexts, drift or the options from `delay` to `corrupt`.
            "reference" is plain Python. All give the same run, and "auto" takes the fastest.
        checkpoints: The rounds at which to note the regret: a list, or how many log-spaced ones. With 1, only
            the end is noted.
        trace: Record every round's arm and reward.
        delay: The rounds until a reward reaches the policy. It is a number; or a pair (least, most), for an
            even draw; or a distribution of `scipy.stats`; or a function `(size, rng)` that draws so many.
            Drawn delays are rounded up, and an infinite one leaves its play open.
        batch: Rewards that have arrived are handed over only at the end of a batch. This is the length of
            each; or a list of the rounds after which they end; or a function of the horizon that gives
            either.
        lost: The share of rewards that never arrive. Such a play is cancelled when its reward would have
            come.
        corrupt: The policy is told `corrupt(arm, reward, round, rng)` in place of the reward. Rounds count
            from 0. Keep no state in it, as runs may share it. The run records the true rewards and regret.
        corrupt_budget: The most that the sizes of those changes add up to in one run.
        progress: Is called with the rounds played, every few milliseconds. Whatever it raises stops the run.

    Examples:
        >>> run = lb.simulate(lb.Zooming(), lb.problems.cone(), 1e9, seed=0)
        >>> round(run.best_arm, 2)
        0.37
    """
    as_policy(policy)
    _checks.instance("problem", problem, Problem, "a Problem, such as lipband.problems.cone()")
    horizon, seed, trace = _checks.horizon(horizon), _checks.seed(seed), _checks.flag("trace", trace)
    rounds = checkpoint_rounds(checkpoints, horizon)
    feedback = Feedback.checked(horizon, delay, batch, lost, corrupt, corrupt_budget)
    if progress is not None:
        _checks.function("progress", progress)
    if trace and horizon > MOST_TRACED:
        raise ValueError(f"trace=True has a limit of {MOST_TRACED:,} rounds, got horizon={horizon:,}")
    return play(policy, problem, horizon, seed, engine, rounds, feedback, trace, progress)


def play(
    policy: Policy | CustomPolicy,
    problem: Problem,
    horizon: int,
    seed: int,
    engine: str,
    rounds: Ints,
    feedback: Feedback,
    trace: bool = False,
    progress: Listener | None = None,
) -> Run:
    """`simulate`, once its arguments have been checked."""
    rule = as_policy(policy)
    slack = slack_of(rule, problem.space)
    if varies(problem):
        if engine == "leap":
            raise ValueError("engine='leap' cannot serve a context or drift; use engine='step' or 'auto'")
        engine = "step" if engine == "auto" else engine
    engine = choose_engine(engine, rule, problem.noise, horizon, len(rounds), trace, feedback)
    match = start_match(Terms(rule, problem, horizon, seed, engine, feedback), progress, trace)
    if best_is_searched(problem) and horizon >= LONG_HORIZON:
        warn(
            f"the best mean, {problem.best!r}, was found numerically, and any error in it counts "
            f"{horizon:.3g} times in the regret; give Problem(best=...) if you know it"
        )

    stops = rounds if rounds[-1] == horizon else np.append(rounds, horizon)
    regrets, simple_regrets, active = np.empty(len(stops)), np.empty(len(stops)), np.empty_like(stops)
    for at, stop in enumerate(stops.tolist()):
        match.advance(stop)
        regrets[at], simple_regrets[at], active[at] = match.regret(), match.simple_regret(), len(match.counts)
    sites, true_means = match.sites(), match.true_means()
    excess = match.excess(highest := float(true_means.max()))
    regrets += stops * excess
    return Run(
        policy=policy,
        problem=problem,
        horizon=horizon,
        seed=seed,
        engine=engine,
        slack=slack,
        best=highest if excess else match.best(),
        regret=float(regrets[-1]),
        arms=match.geometry.arms(sites),
        counts=match.counts,
        means=match.means(),
        true_means=true_means,
        rounds=rounds,
        curve=regrets[: len(rounds)],
        simple_regret=np.maximum(simple_regrets[: len(rounds)] + excess, 0.0),
        active=active[: len(rounds)],
        corruption=match.adversary.spent if match.adversary else 0.0,
        _sites=sites,
        _feedback=feedback,
        _recommendation=match.recommendation(),
        **(match.traces() if trace else {}),
    )


def checkpoint_rounds(checkpoints: int | Iterable[float], horizon: int) -> Ints:
    """Increasing rounds: those given, or as many as are asked for if the horizon has room."""
    if np.iterable(checkpoints):
        given: list[int] = []
        for checkpoint in checkpoints:
            given.append(_checks.whole("a checkpoint", checkpoint, 1, horizon))
            if len(given) > MOST_CHECKPOINTS:
                raise ValueError(f"checkpoints must list at most {MOST_CHECKPOINTS:,} rounds, got more")
        if not given:
            raise ValueError("checkpoints must list at least one round, got none")
        return np.unique(given)
    count = min(_checks.whole("checkpoints", checkpoints, 1, MOST_CHECKPOINTS), horizon)
    if count == 1:
        return np.array([horizon])
    spaced = np.geomspace(horizon, 1, count)[::-1].round().astype(np.int64)
    # Early ones would round to the same round, so push each past the one before.
    return np.maximum.accumulate(spaced - np.arange(count)) + np.arange(count)
