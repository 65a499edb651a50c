import math
import time
import warnings

import numpy as np
import pytest

import lipband as lb
from lipband.simulation import pace
from lipband.simulation.feedback import Feedback
from lipband.simulation.match import Terms
from lipband.simulation.still import StillMatch


def first_warning(horizon, rounds_by, seconds=700, leaps=False, arms_by=lambda _: None):
    """Its time and text, on a made-up clock."""
    now = 0.0
    watch = pace.Pace(horizon, leaps, "it", "advice", lambda: now)
    watch.foresee_arms = lambda _: arms_by(now)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        times = []
        for now in np.arange(0, seconds, 0.1).tolist():
            watch.note(int(rounds_by(now)))
            times += [now] * (len(caught) - len(times))
    assert len(caught) <= 1
    return (times[0], str(caught[0].message)) if caught else None


@pytest.mark.parametrize(
    ("horizon", "rounds_by", "by", "text"),
    [
        (10**9, lambda t: 1.5e6 * t, 4, "about 10 minutes"),
        (10**12, lambda t: 1e7 * t, 4, "about 30 hours"),
        (10**15, lambda t: 1e7 * t**2, 4, "hours"),
        (10**12, lambda t: 1e7 * (t - 20), 24, "about 30 hours"),
        (10**9, lambda t: 1e7 * min(t, 50) + 1e5 * t, 120, "minutes"),
    ],
    ids=["just too long", "steady", "leaping", "slow to start", "slowing down"],
)
def test_a_long_run_is_announced_early_and_once(horizon, rounds_by, by, text):
    when, message = first_warning(horizon, rounds_by)
    assert when <= by
    assert text in message


@pytest.mark.parametrize(
    ("horizon", "rounds_by"),
    [(10**9, lambda t: 2e6 * t), (10**15, lambda t: 1e6 * t**4), (10**8, lambda t: 1e6 * (t - 20))],
    ids=["steady", "leaping", "slow to start"],
)
def test_a_shorter_one_is_not(horizon, rounds_by):
    assert first_warning(horizon, rounds_by) is None


@pytest.mark.parametrize("horizon", [10**15, 5 * 10**10])
def test_a_long_leap_is_announced_as_early(horizon):
    when, _ = first_warning(horizon, lambda t: 1e7 * t**1.3, leaps=True)
    assert when <= 4


@pytest.mark.parametrize(
    ("arms_by", "warns"),
    [
        (lambda t: pace.Arms(1000 * t, 3e4), False),
        (lambda t: pace.Arms(1000 * t, 3e5), True),
        (lambda t: pace.Arms(1000 * t, math.inf), True),
        (lambda t: pace.Arms(2e4 + t, 3e4), True),
    ],
    ids=["few more", "many more", "countless", "not where the time goes"],
)
def test_a_leap_is_judged_by_the_arms_that_it_still_needs(arms_by, warns):
    assert (first_warning(10**15, lambda t: 1e7 * t**1.3, 10, True, arms_by) is not None) == warns


@pytest.mark.parametrize(
    ("policy", "problem", "horizon"),
    [
        (lb.Zooming(), lb.problems.cone(4), 10**12),
        (lb.Zooming(), lb.problems.flat(2), 10**8),
        (lb.Zooming(radius=0.3), lb.problems.parabola(2), 10**8),
        (lb.Zooming(), lb.Problem(lb.Interval(0, 1).power(0.5), lambda _: 0.5, lipschitz=1, best=0.5), 10**8),
    ],
    ids=["cone", "flat", "parabola", "power"],
)
def test_the_number_of_arms_is_foreseen_early(policy, problem, horizon):
    match = StillMatch(Terms(policy, problem, horizon, 0, "leap", Feedback()), None, False)
    match.advance(min(horizon // 100, 10**7))
    foreseen = match.pace.foresee_arms(match.rounds).at_horizon
    match.advance(horizon)
    assert foreseen == pytest.approx(len(match.counts), rel=0.3)


def foreseen_after(rounds, policy, problem):
    match = StillMatch(Terms(policy, problem, 10**6, 0, "leap", Feedback()), None, False)
    match.advance(rounds)
    return match.pace.foresee_arms(rounds)


def test_a_finite_space_bounds_the_arms():
    problem = lb.Problem(lb.Points(np.linspace(0, 1, 50)), np.full(50, 0.5), lipschitz=1)
    assert foreseen_after(1, lb.Zooming(), problem) == (1, 50)


@pytest.mark.filterwarnings("error")
def test_an_infinite_radius_is_foreseen_quietly():
    policy = lb.Zooming(radius=lambda plays, _: math.inf if plays < 1000 else 0.5)
    assert foreseen_after(100, policy, lb.problems.flat()).now == 1


def test_foresight_asks_an_anytime_radius_only_about_the_lengths_of_phases():
    lengths = set()
    policy = lb.Zooming(anytime=True, radius=lambda plays, length: lengths.add(length) or (plays + 1) ** -0.5)
    foreseen_after(100, policy, lb.problems.cone())
    assert lengths == {2**phase for phase in range(1, 20)}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("engine", ["leap", "step"])
def test_a_grid_that_is_slow_to_lay_out_is_announced(engine, monkeypatch):
    asked = []

    def mean(arm):
        asked.append(arm)
        assert len(asked) < 500, "it has not been warned of in time"
        time.sleep(0.002)
        return 0.5

    monkeypatch.setattr(pace, "SETTLED", 0.1)
    problem = lb.Problem(lb.Interval(0, 1), mean, lipschitz=1, best=0.5)
    with pytest.raises(RuntimeWarning, match="the mean is slow for so many arms"):
        lb.simulate(lb.Grid(size=10**6), problem, 10**7, engine=engine)


class Slow:
    def start(self, space, **_):
        self.asked = 0
        return self

    def ask(self):
        self.asked += 1
        assert self.asked < 200, "it has not been warned of in time"
        time.sleep(0.01)
        return 0.5

    def tell(self, arm, reward):
        pass


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("policy", "problem", "engine", "advice"),
    [
        (lb.Zooming(), lb.problems.flat(6), "leap", "few new arms"),
        (lb.Zooming(), lb.problems.cone(), "step", "engine='leap' gives the same run"),
        (lb.Zooming(), lb.problems.cone(), "reference", "engine='leap' gives the same run"),
        (Slow(), lb.problems.cone(), "step", "cannot serve"),
    ],
)
def test_every_engine_is_watched(policy, problem, engine, advice, monkeypatch):
    monkeypatch.setattr(pace, "SETTLED", 0.1)
    with pytest.raises(RuntimeWarning, match=rf"10\^15 rounds on the {engine} engine, may take.*{advice}"):
        lb.simulate(policy, problem, 1e15, engine=engine, checkpoints=1)


def test_a_grids_leap_is_not_advised_about_new_arms():
    match = StillMatch(Terms(lb.Grid(), lb.problems.cone(), 100, 0, "leap", Feedback()), None, False)
    assert "fewer arms or checkpoints" in match.pace.advice
