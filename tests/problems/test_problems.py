import math
import pickle

import numpy as np
import pandas as pd
import pytest
from cases import random_arm

import lipband as lb
from lipband.problems.problem import varies

LINE, THREE = lb.Interval(0, 1), lb.Points([0, 1, 2], labels=["a", "b", "c"])
READY = {name: getattr(lb.problems, name)() for name in lb.problems.__all__}
READY = {name: problem for name, problem in READY.items() if not varies(problem)}
READY |= {f"{name}-3": getattr(lb.problems, name)(dim=3) for name in ("cone", "parabola", "flat", "bump")}


@pytest.mark.parametrize("name", READY)
def test_a_ready_problem_knows_its_maximum(name):
    problem = pickle.loads(pickle.dumps(READY[name]))
    unknown = lb.Problem(problem.space, problem._function, reward_range=problem.reward_range)
    cusp = {"garland": 1e-6, "double_sine": 1e-9}.get(name, 1e-11)
    assert problem.best - cusp <= unknown.best <= problem.best + 1e-14


def test_the_mean_in_an_older_pickle_of_pricing_is_found():
    assert pickle.loads(b"clipband.problems.instances\n_revenue\n.")(22) == 11


@pytest.mark.parametrize("name", sorted(set(READY) - {"garland", "double_sine"}))
def test_a_ready_problem_meets_its_constant(name):
    problem, rng = READY[name], np.random.default_rng(0)
    for _ in range(500):
        x, far = random_arm(problem.space, rng), random_arm(problem.space, rng)
        y = x + (far - x) * 0.01
        assert (
            abs(problem.mean(x) - problem.mean(y)) <= problem.lipschitz * problem.space.distance(x, y) + 1e-12
        )


def test_means_as_a_function_a_sequence_or_a_mapping():
    by_label = {"a": 0.1, "b": 0.7, "c": 0.4}
    for mean in (
        by_label.get,
        [0.1, 0.7, 0.4],
        by_label,
        pd.Series(by_label).sort_values(),
        pd.Series([0.1, 0.7, 0.4], [9, 4, 6]),
    ):
        problem = lb.Problem(THREE, mean)
        assert (problem.mean("c"), problem.best) == (0.4, 0.7)


@pytest.mark.parametrize(
    ("noise", "values", "spread"),
    [
        (lb.Bernoulli(), {-10, 70}, math.sqrt(22 * 58)),
        (lb.Bernoulli(lambda x: 19.99), {0, 19.99}, math.sqrt(12 * 7.99)),
        (lb.Gaussian(100), None, 100),
        (lb.Sampled(lambda x, size, rng: rng.choice([10, 14], size)), {10, 14}, 2),
    ],
)
def test_rewards_are_in_the_users_units(noise, values, spread):
    problem = lb.Problem(lb.Points([0]), [12], noise=noise, reward_range=(-10, 70))
    run = lb.simulate(lb.Grid(size=1), problem, 40_000, seed=0, trace=True)
    assert run.means[0] == pytest.approx(run.rewards.mean()) == pytest.approx(12, abs=4 * spread / 200)
    assert run.rewards.std() == pytest.approx(spread, rel=0.02)
    assert values is None or set(run.rewards) == values


def test_a_payoff_may_be_a_loss_or_nothing():
    sale = lb.Bernoulli({"a": -4, "b": 0, "c": 2}.get)
    problem = lb.Problem(THREE, [-1, 0, 2], noise=sale, reward_range=(-4, 4))
    run = lb.simulate(lb.Grid(lb.SuccessiveElimination(), size=3), problem, 3000, seed=0, trace=True)
    assert [set(run.rewards[run.played == arm]) for arm in range(3)] == [{-4, 0}, {0}, {2}]


def test_a_searched_maximum_is_flagged_at_long_horizons():
    problem = lb.Problem(LINE, lambda x: 0.9 - abs(x - 0.37), lipschitz=1)
    lb.simulate(lb.Zooming(), problem, 1e6)
    with pytest.warns(RuntimeWarning, match="found numerically"):
        run = lb.simulate(lb.Zooming(), problem, 1e12, seed=0)
    assert run.regret == pytest.approx(lb.simulate(lb.Zooming(), lb.problems.cone(), 1e12, seed=0).regret)


def test_an_arm_that_beats_the_search_raises_the_best():
    problem = lb.Problem(LINE, lambda x: 0.9 if x == 0.7 else 0.5)
    run = lb.simulate(lb.Grid(size=5), problem, 1000, seed=0)
    assert run.best == 0.9
    assert run.regret == pytest.approx(0.4 * (1000 - run.counts[3]))


def play(*arguments, **options):
    lb.simulate(lb.Zooming(lipschitz=1), lb.Problem(*arguments, **options), 100)


@pytest.mark.parametrize(
    ("build", "error", "message"),
    [
        (lambda: lb.Problem((0, 1), abs), TypeError, "space must be"),
        (lambda: lb.Problem(LINE, [0.5]), TypeError, "mean must be a function"),
        (lambda: lb.Problem(LINE, abs, noise=lb.Gaussian), TypeError, "noise must be"),
        (lambda: lb.Problem(LINE, abs, lipschitz=-1), ValueError, "lipschitz must be positive, got -1"),
        (lambda: lb.Problem(LINE, abs, best=2), ValueError, "best must be from 0 to 1, got 2"),
        (lambda: lb.Problem(LINE, abs, reward_range=(1, 0)), ValueError, "reward_range must have low < high"),
        (
            lambda: lb.Problem(LINE, abs, reward_range=(0, math.inf)),
            ValueError,
            "reward_range must be a finite",
        ),
        (lambda: lb.Problem(LINE, abs, reward_range=1), TypeError, "reward_range must be a pair"),
        (lambda: lb.Problem(THREE, [0, 1]), ValueError, "each of the 3 arms, got 2"),
        (lambda: lb.Problem(THREE, {"a": 0}), ValueError, "none for 'b'"),
        (
            lambda: lb.Problem(THREE, [0, 1.5, 0]),
            ValueError,
            r"arm 'b' must be in reward_range \(0, 1\), got 1.5",
        ),
        (lambda: lb.Problem(THREE, [0, 0.6, 0], best=0.5), ValueError, "at most best=0.5, got 0.6"),
        (lambda: play(LINE, lambda x: 0.6, best=0.5), ValueError, "arm 0.5 must be at most best=0.5"),
        (lambda: play(LINE, lambda x: math.nan, best=1), ValueError, "arm 0.5 must be a finite number"),
        (lambda: play(LINE, lambda x: None), TypeError, "must be a number, got None"),
        (
            lambda: play(LINE, lambda x: 0.9, noise=lb.Bernoulli(abs)),
            ValueError,
            "between 0 and the payoff 0.5",
        ),
        (
            lambda: play(LINE, abs, noise=lb.Bernoulli(lambda x: 2)),
            ValueError,
            "payoff at arm 0.5 must be from",
        ),
        (lambda: play(LINE, abs, noise=lb.Bernoulli(abs), reward_range=(0.1, 1)), ValueError, "include 0"),
        (lambda: play(LINE, abs, noise=lb.Sampled(lambda x, n, rng: [2] * n)), ValueError, "range.*got 2"),
        (lambda: play(LINE, abs, noise=lb.Sampled(lambda x, n, rng: [1])), ValueError, "16 in number, got 1"),
        (lambda: lb.Problem(lb.Graph([(1, 0)]), pd.Series([0, 1])), ValueError, "to_dict.*to_numpy"),
        (lambda: lb.Gaussian(-1), ValueError, "sigma must be at least 0"),
        (lambda: lb.Bernoulli(5), TypeError, "payoff must be a function"),
        (lambda: lb.problems.cone(0), ValueError, "dim must be a whole number"),
        (lambda: lb.problems.cone(2, peak=[0.5, 2]), ValueError, "peak must be a point of the unit cube"),
        (lambda: lb.problems.bump(eps=0.6), ValueError, "eps must be from 0 to 0.5"),
    ],
)
def test_bad_input(build, error, message):
    with pytest.raises(error, match=message):
        build()
