"""HOO, HCT and VHCT: their partitions, their rules, and the published figures."""

import math

import numpy as np
import pytest
from cases import NOISE_KINDS, SPACE_KINDS, assert_same_run, pick, random_problem, random_space
from tree_problems import LEADERBOARD_CONSTANTS, PYXAB_POLICIES, leaderboard

import lipband as lb
from lipband.policies.partition import twin_partition
from lipband.spaces import geometry_of

TREES = pytest.mark.parametrize("tree", [lb.HOO, lb.HCT, lb.VHCT])


@pytest.mark.parametrize("seed", range(42))
def test_kernels_equal_their_twins_whatever_the_constants(seed):
    rng = np.random.default_rng(seed)
    constants = {
        "nu": pick(rng, [0.2, 1, 5]),
        "rho": pick(rng, [None, 0.5, 0.9]),
        "c": pick(rng, [0.02, 0.1, 1]),
    }
    policy = [lb.HOO, lb.HCT, lb.VHCT][seed % 3](**constants)
    problem = random_problem(SPACE_KINDS[seed % 7], pick(rng, NOISE_KINDS), rng)
    feedback = pick(rng, [{}, {"delay": (0, 20), "lost": 0.3}, {"batch": 30}])
    step, slow = (
        lb.simulate(policy, problem, 150, seed=seed, engine=engine, trace=True, **feedback)
        for engine in ("step", "reference")
    )
    assert_same_run(step, slow)
    assert len(np.unique(step._sites, axis=0)) == len(step.arms)


@pytest.mark.parametrize("noise", NOISE_KINDS)
@pytest.mark.parametrize("space", ["interval", "box", "points", "taxonomy"])
def test_hoos_streaks_end_in_time(space, noise):
    """A small nu keeps the tree shallow, so its leaves are played again and again."""
    for seed in range(3):
        rng = np.random.default_rng([seed, NOISE_KINDS.index(noise)])
        policy, problem = lb.HOO(nu=0.1, rho=0.5, c=0.5), random_problem(space, noise, rng)
        step, slow = (
            lb.simulate(policy, problem, 1500, seed=seed, engine=engine, trace=True, checkpoints=30**seed)
            for engine in ("step", "reference")
        )
        assert_same_run(step, slow)


@pytest.mark.parametrize("kind", ["ticks", "points", "metric", "graph", "taxonomy"])
@pytest.mark.parametrize("seed", range(6))
def test_a_finite_partition_ends_in_every_point_once(kind, seed):
    space = random_space(kind, np.random.default_rng(seed))
    cells, leaves = [(twin_partition(geometry_of(space), 1, None), 0)], []
    for cell, depth in cells:
        halves = cell.halves()
        assert (cell.resolution > 0) == bool(halves)
        assert all(half.resolution <= cell.resolution for half in halves)
        assert depth <= 7 + math.log(space.size, 8 / 7)
        cells += [(half, depth + 1) for half in halves]
        leaves += [] if halves else [cell.centre[0]]
    assert sorted(leaves) == list(range(space.size))


def test_a_taxonomy_is_halved_between_its_categories():
    paths = [(leaf % 4, leaf) for leaf in np.random.default_rng(0).permutation(40).tolist()]
    quarters = [
        cell
        for half in twin_partition(geometry_of(lb.Taxonomy(paths)), 1, None).halves()
        for cell in half.halves()
    ]
    assert [len({paths[point][0] for point in cell.part.points}) for cell in quarters] == [1, 1, 1, 1]


def test_a_box_is_halved_across_its_longest_side():
    problem = lb.Problem(lb.Box([0, 10], [4, 11]), lambda x: 0.5, best=0.5, noise=lb.Gaussian(0))
    arms = lb.simulate(lb.HOO(), problem, 9, seed=0).arms.tolist()
    assert arms[:7] == [[x, 10.5] for x in (2, 1, 3, 0.5, 2.5, 1.5, 3.5)]
    assert arms[7:] == [[0.25, 10.5], [2.25, 10.5]]
    assert [0.25, 10.25] in lb.simulate(lb.HOO(), problem, 200, seed=0).arms.tolist()


@TREES
@pytest.mark.parametrize(
    "box",
    [
        lb.Box([1e9, 0], [1e9 + 1e-6, 1e-9]),
        lb.Box([1], [math.nextafter(1, 2)]),
        lb.Box([0], [1e-300]),
        lb.Box([-1e150] * 2, [1e150] * 2, p=7),
        lb.Box([0] * 300, [1] * 300),
    ],
    ids=["far", "two floats", "tiny", "vast", "300 dimensions"],
)
def test_arms_stay_distinct_and_inside_a_box_of_any_shape(tree, box):
    def mean(x):
        return float((x[0] - box.low[0]) / (box.high[0] - box.low[0]))

    problem = lb.Problem(box, mean, best=1, noise=lb.Gaussian(0))
    run = lb.simulate(tree(c=1e-30), problem, 600, seed=0)
    assert all(arm in box for arm in run.arms)
    assert len(np.unique(run.arms, axis=0)) == len(run.arms)


@TREES
def test_a_large_metric_is_split_with_few_distances(tree):
    calls = []

    def distance(a, b):
        calls.append(1)
        return abs(a - b) / 3000

    space = lb.Metric.from_function(range(3000), distance)
    run = lb.simulate(tree(), lb.Problem(space, 0.9 - abs(np.arange(3000) - 1900) / 3000), 50_000, seed=0)
    assert run.best_mean > 0.85
    assert len(calls) < 50 * 3000


@TREES
def test_points_at_one_place_are_told_apart(tree):
    problem = lb.Problem(lb.Points(np.zeros(4)), [0.5, 0.5, 0.5, 0.7])
    assert lb.simulate(tree(), problem, 20_000, seed=0).best_arm == 3


@pytest.mark.parametrize(("horizon", "depth"), [(2, 1), (1000, 5), (1025, 6), (10**5, 9)])
def test_hoo_stops_at_the_truncation_depth(horizon, depth):
    run = lb.simulate(lb.HOO(), lb.problems.flat(), horizon, seed=0)
    assert depth == math.ceil(math.log(horizon) / 2 / math.log(2))
    assert max(arm.as_integer_ratio()[1] for arm in run.arms.tolist()) == 2 ** (depth + 1)


def test_hct_plays_a_centre_tau_times_before_its_halves():
    run = lb.simulate(lb.HCT(c=1), lb.problems.flat(noise=lb.Gaussian(0)), 128, seed=0)
    tau = math.log(128 / (0.01 * (0.5 / 3) ** (1 / 8))) / 0.5**2
    assert run.arms[:2].tolist() == [0.25, 0.75]
    assert run.counts[:2].tolist() == [math.ceil(tau)] * 2
    assert len(run.arms) > 2


def test_vhct_gains_from_small_noise():
    problem = lb.problems.cone(noise=lb.Gaussian(0.02))
    hct, vhct = (lb.simulate(tree(), problem, 10**5, seed=0).regret for tree in (lb.HCT, lb.VHCT))
    assert vhct < 0.5 * hct


@TREES
@pytest.mark.parametrize(
    ("name", "value", "error"),
    [
        ("nu", 0, ValueError),
        ("nu", math.inf, ValueError),
        ("rho", 1, ValueError),
        ("c", math.nan, ValueError),
        ("c", "1", TypeError),
    ],
)
def test_bad_constants_are_refused(tree, name, value, error):
    with pytest.raises(error, match=name):
        tree(**{name: value})


def test_only_hoo_needs_the_horizon():
    for policy in (lb.HCT(), lb.VHCT()):
        assert lb.Bandit(lb.Interval(0, 1), policy=policy).ask().arm == 0.25
    with pytest.raises(ValueError, match="HOO needs to know the number of rounds"):
        lb.Bandit(lb.Interval(0, 1), policy=lb.HOO())


FIGURES = pytest.mark.parametrize(
    ("name", "function", "published", "documented"),
    [
        ("HOO", lb.problems.garland, 255, 264),
        ("HCT", lb.problems.garland, 152, 110),
        ("VHCT", lb.problems.garland, 116, 91),
        ("HOO", lb.problems.double_sine, 225, 177),
        ("HCT", lb.problems.double_sine, 123, 89),
        ("VHCT", lb.problems.double_sine, 58, 40),
    ],
)


@FIGURES
def test_the_leaderboard_problems_give_the_documented_regret(name, function, published, documented):
    regrets = leaderboard(getattr(lb, name)(**LEADERBOARD_CONSTANTS[name]), function, 10)
    assert abs(regrets.mean() - documented) < 1 + regrets.std()


@pytest.mark.slow
@FIGURES
def test_pyxabs_departures_give_the_published_regret(name, function, published, documented):
    policy = PYXAB_POLICIES[name](**LEADERBOARD_CONSTANTS[name])
    regrets = leaderboard(policy, function, 10, "step" if name == "HOO" else "reference")
    # Two standard errors of the difference of two means of ten, and 1 for reading a figure.
    assert abs(regrets.mean() - published) < 1 + 2 * regrets.std(ddof=1) * math.sqrt(2 / 10)
