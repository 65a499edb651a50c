import time
import warnings

import numpy as np
import pytest

import lipband as lb
from lipband.simulation import pace


def first_warning(horizon, rounds_by, seconds=700, leaps=False):
    """Its time and text, on a made-up clock."""
    now = 0.0
    watch = pace.Pace(horizon, leaps, "it", "advice", lambda: now)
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


@pytest.mark.parametrize("slowness", [1, 2])
def test_a_leap_that_gains_speed_is_not(slowness):
    """As `Zooming` does on `cone(dim=6)`."""
    seconds = slowness * np.array([0, 0.75, 1.5, 2.9, 4.5, 7, 11, 14, 40])
    rounds = np.log([1e5, 3.5e6, 9e6, 2.8e7, 5e7, 1.2e8, 3.8e8, 9e8, 1e12])
    assert first_warning(10**12, lambda t: np.exp(np.interp(t, seconds, rounds)), seconds[-1], True) is None


@pytest.mark.parametrize(("horizon", "by"), [(10**15, 4), (5 * 10**10, 72)])
def test_a_long_leap_is_announced_the_sooner_the_longer_it_is(horizon, by):
    when, _ = first_warning(horizon, lambda t: 1e7 * t**1.3, leaps=True)
    assert when <= by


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
