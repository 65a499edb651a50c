"""The step engine makes the reference's choice in every round."""

import math

import numpy as np
import pytest
from cases import NOISE_KINDS, SPACE_KINDS, assert_same_run, random_case, random_policy, random_problem
from hypothesis import given, settings
from hypothesis import strategies as st

import lipband as lb
from lipband import _core
from lipband._lengths import length_of
from lipband.reference.cover import FiniteCover, LineCover
from lipband.reference.norm import Norm
from lipband.spaces import geometry_of


def check_against_reference(policy, problem, horizon, seed, **options):
    expected = lb.simulate(policy, problem, horizon, seed=seed, engine="reference", trace=True, **options)
    for trace in True, False:  # without a trace it plays runs of rounds at once
        run = lb.simulate(policy, problem, horizon, seed=seed, engine="step", trace=trace, **options)
        assert_same_run(run, expected)
    return expected


@pytest.mark.parametrize("noise", NOISE_KINDS)
@pytest.mark.parametrize("space", SPACE_KINDS)
def test_every_space_and_noise(space, noise):
    for seed in range(8):
        rng = np.random.default_rng([seed, SPACE_KINDS.index(space), NOISE_KINDS.index(noise)])
        problem = random_problem(space, noise, rng)
        check_against_reference(random_policy(rng), problem, int(10 ** rng.uniform(0, 3.4)), seed)


@pytest.mark.parametrize(
    "space",
    [
        lb.Interval(0, 40),
        lb.Box([0, 0], [6, 5]),
        lb.Box([0] * 3, [2.5] * 3, p=math.inf),
        lb.Box([0] * 5, [1] * 5, p=1.5),
        lb.Points(np.random.default_rng(0).random((150, 3)).round(1) * 5, p=1),
    ],
    ids=repr,
)
def test_more_arms_than_one_group_of_the_ball_tree_holds(space):
    problem = lb.Problem(space, lambda x: 0.5, lipschitz=1, best=0.5)
    assert len(check_against_reference(lb.Zooming(), problem, 2000, seed=0).arms) > 50


@settings(max_examples=60)
@given(
    items=st.lists(
        st.tuples(st.integers(0, 3), st.integers(0, 3), st.sampled_from([0, 0.5, 1])), min_size=1, max_size=12
    ),
    p=st.sampled_from([1, 2, math.inf]),
    lipschitz=st.sampled_from([0.1, 0.25, 1]),
    policy=st.sampled_from(
        [lb.Zooming(), lb.Zooming(anytime=True), lb.Grid(lb.SuccessiveElimination()), lb.Grid()]
    ),
    horizon=st.integers(1, 400),
    seed=st.integers(0, 2**64 - 1),
)
def test_ties_and_duplicate_points(items, p, lipschitz, policy, horizon, seed):
    points = lb.Points([item[:2] for item in items], p=p)
    matrix = lb.Metric([geometry_of(points).distances_from(point) for point in range(len(items))])
    means = [item[2] for item in items]
    runs = [
        check_against_reference(policy, lb.Problem(space, means, lipschitz=lipschitz), horizon, seed)
        for space in (points, matrix)
    ]
    assert_same_run(*runs)  # the rule is exact, so the cover's inner workings do not show


@pytest.mark.parametrize("seed", range(40))
def test_late_batched_and_lost_rewards(seed):
    policy, problem, rng = random_case(seed)
    feedback = {
        "delay": (seed % 3, seed % 3 + rng.integers(30)),
        "batch": rng.integers(1, 8),
        "lost": seed % 2 / 4,
    }
    check_against_reference(policy, problem, 500, seed, **feedback)


@settings(max_examples=300)
@given(st.lists(st.tuples(st.integers(0, 32), st.integers(1, 12)), max_size=8))
def test_the_line_check_against_brute_force(balls):
    """Edges fall on 32nds, so any gap holds a 64th."""
    centres, radii = [(x / 32,) for x, _ in balls], [radius / 32 for _, radius in balls]
    bare = [y for y in range(65) if all(abs(y - 2 * x) > 2 * radius for x, radius in balls)]
    found = LineCover([0.0], [1.0], Norm(1, 1, 1)).uncovered(centres, radii)
    if not bare:
        assert found is None
    else:
        last = next(y for y in bare if y + 1 not in bare)
        assert found == ((max(bare[0] - 1, 0) + min(last + 1, 64)) / 128,)


@pytest.mark.parametrize("seed", range(50))
def test_the_finite_check_against_brute_force(seed):
    rng = np.random.default_rng(seed)
    distances, centres, radii = (
        rng.random((12, 12)).round(1),
        rng.integers(12, size=3),
        rng.random(3).round(1),
    )
    bare = np.flatnonzero((np.minimum(1, distances[centres]) > radii[:, None]).all(axis=0))
    found = FiniteCover(lambda point: distances[point].tolist()).uncovered(centres[:, None].tolist(), radii)
    assert found == ((bare[0],) if len(bare) else None)


@pytest.mark.parametrize("p", [1, 2, 3.5, 400, math.inf])
@pytest.mark.parametrize(("count", "dim"), [(1, 1), (7, 3), (4099, 2)])
def test_the_vector_scan_against_its_twin(p, count, dim):
    points = np.random.default_rng(0).normal(0, 50, (count, dim))
    expected = [length_of(np.abs(point - points[0]).tolist(), p) for point in points]
    assert _core.lengths_from(np.ascontiguousarray(points.T), points[0], p).tolist() == expected


def check_points_against_their_matrix(points, means, lipschitz, policy, horizon):
    """The cover of a matrix has no tree and no surveys. Gives the number of arms."""
    matrix = lb.Metric([geometry_of(points).distances_from(point) for point in range(points.size)])
    problems = (lb.Problem(space, means, lipschitz=lipschitz) for space in (points, matrix))
    run, expected = (lb.simulate(policy, problem, horizon, seed=0, checkpoints=1) for problem in problems)
    assert_same_run(run, expected)
    return len(run.arms)


def test_arms_a_hair_apart_in_many_dimensions():
    features = np.vstack([0.3 + 1e-12 * np.eye(120), np.zeros(120), np.ones(120)])
    arms = check_points_against_their_matrix(lb.Points(features), [0.5] * 122, 3e11, lb.Zooming(), 50_000)
    assert arms == 122


@pytest.mark.parametrize("p", [1, 2, math.inf])
def test_a_ball_tree_of_three_levels_around_a_peak(p):
    rng = np.random.default_rng(0)
    features = rng.normal(0, 0.1, (2000, 5)) * 10 ** rng.uniform(-2, 0, (2000, 1))
    means = np.maximum(0, 0.9 - 0.5 * np.linalg.norm(features, p, axis=1))
    assert check_points_against_their_matrix(lb.Points(features, p=p), means, 1, lb.Zooming(), 10**10) > 32**2


def test_a_ball_tree_forgets_each_phase():
    points = lb.Points(np.random.default_rng(0).random((300, 3)))
    assert check_points_against_their_matrix(points, [0.5] * 300, 4, lb.Zooming(anytime=True), 50_000) > 500


@pytest.mark.parametrize("p", [1.3, 1.7, 4, 6])
def test_a_norm_between_the_ball_trees_proxies(p):
    points = lb.Points(np.random.default_rng(0).random((300, 6)), p=p)
    assert check_points_against_their_matrix(points, [0.5] * 300, 1, lb.Zooming(), 20_000) > 64


@pytest.mark.parametrize("mirror", [-3, -2, -1, 1, 2, 1001])
def test_a_cluster_that_lies_across_a_mirror_of_the_ball_tree(mirror):
    """The mirrors and their own images are at the odd multiples, and the reflections repeat from the even."""
    features = np.random.default_rng(0).uniform(-1, 1, (300, 2)) + mirror * 20_000 * math.e
    policy = lb.Zooming(radius=lambda plays, horizon: 0.2)
    assert check_points_against_their_matrix(lb.Points(features), [0.5] * 300, 1, policy, 10) > 32


def test_points_so_near_that_their_squares_underflow():
    points = lb.Points(np.random.default_rng(0).random((40, 2)) * 1e-161)
    problem = lb.Problem(points, [0.5] * 40, lipschitz=1e150)
    check_against_reference(lb.Zooming(radius=lambda plays, horizon: 1e-13), problem, 50, seed=0)


@pytest.mark.parametrize("p", [1, 2, math.inf])
@pytest.mark.parametrize("apart", [3, 1e5, 1e9])
def test_single_precision_hides_no_ball_whose_edge_is_at_a_point(p, apart):
    lattice = np.indices((25, 25)).reshape(2, -1).T / 10
    features = np.random.default_rng(0).permutation(np.vstack([lattice, lattice + apart]))
    policy = lb.Zooming(radius=lambda plays, horizon: 0.1 + 1e-9)
    assert check_points_against_their_matrix(lb.Points(features, p=p), [0.5] * 1250, 1, policy, 10) > 100


@pytest.mark.parametrize(
    ("space", "lipschitz"), [(lb.Interval(0, 1).power(0.01), 1e-4), (lb.Interval(1, 1 + 2**-52), 1e20)]
)
def test_balls_beyond_the_range_of_floating_point(space, lipschitz):
    check_against_reference(
        lb.Zooming(), lb.Problem(space, lambda x: 0.5, lipschitz=lipschitz, best=0.5), 200, 0
    )
