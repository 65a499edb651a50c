"""The leap engine gives the step engine's run, to the last bit."""

import math

import numpy as np
import pytest
from cases import TABLE_NOISES, assert_same_run, cube_root, pick, random_case

import lipband as lb
from lipband import _core
from lipband.reference import leap as twin
from lipband.reference.grid import SuccessiveElimination
from lipband.reference.row_search import RowSearch
from lipband.simulation.rewards import Rewards
from lipband.simulation.run import record_of

POLICIES = [
    lb.Zooming(),
    lb.Zooming(anytime=True),
    lb.Zooming(radius=0.1),
    lb.Zooming(radius="bernstein"),
    lb.Grid(lb.KLUCB(anytime=False)),
    lb.Grid(lb.UCB1()),
    lb.Grid(lb.MOSS()),
    lb.Grid(lb.SuccessiveElimination()),
]


def check_against_step(policy, problem, horizon, seed, checkpoints):
    step, leap = (
        lb.simulate(policy, problem, horizon, seed=seed, engine=engine, checkpoints=checkpoints)
        for engine in ("step", "leap")
    )
    assert_same_run(leap, step)
    return leap


def check_random_case(seed, least, most):
    policy, problem, rng = random_case(seed, TABLE_NOISES)
    horizon = round(10 ** rng.uniform(least, most))
    checkpoints = pick(rng, [1, 25, rng.integers(1, horizon + 1, 5)])
    try:
        check_against_step(policy, problem, horizon, seed, checkpoints)
    except AssertionError as error:
        error.add_note(f"case {seed}: {policy} on {problem} for {horizon} rounds")
        raise


@pytest.mark.parametrize("batch", range(10))
def test_short_cases(batch):
    for seed in range(60 * batch, 60 * (batch + 1)):
        check_random_case(seed, 0, 5)


@pytest.mark.slow
def test_thousands_more_short_cases():
    for seed in range(600, 3000):
        check_random_case(seed, 0, 5)


STEP_A_FUNCTION = 5009, 5020, 5022  # these call a radius in Python for millions of rounds


@pytest.mark.parametrize(
    "seed",
    [pytest.param(n, marks=pytest.mark.slow) if n in STEP_A_FUNCTION else n for n in range(5000, 5030)],
)
def test_longer_cases(seed):
    check_random_case(seed, 5, 7)


@pytest.mark.parametrize("policy", POLICIES, ids=repr)
def test_ten_million_rounds(policy):
    check_against_step(policy, lb.problems.parabola(), 10**7, 0, 25)


def test_a_long_run_with_a_function():
    check_against_step(lb.Zooming(radius=cube_root), lb.problems.parabola(), 10**5, 0, 25)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(6000, 6040))
def test_cases_to_a_billion_rounds(seed):
    check_random_case(seed, 7, 9)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("policy", "problem"),
    [
        *[(policy, lb.problems.cone()) for policy in POLICIES],
        (lb.Zooming(), lb.problems.cone(2)),
        (lb.Zooming(), lb.problems.pricing()),
    ],
    ids=repr,
)
def test_ten_billion_rounds(policy, problem):
    check_against_step(policy, problem, 10**10, 0, 25)


@pytest.mark.parametrize("seed", range(7000, 7150))
def test_checkpoints_at_activations_change_nothing(seed):
    policy, problem, _ = random_case(seed, TABLE_NOISES)
    traced = lb.simulate(policy, problem, 5000, seed=seed, trace=True)
    around = np.clip(traced.activated[:, None] + [-1, 0, 1], 1, 5000).ravel()
    run = check_against_step(policy, problem, 5000, seed, around)
    np.testing.assert_array_equal(run.counts, traced.counts)
    regrets = np.cumsum(traced.best - traced.true_means[traced.played])
    np.testing.assert_allclose(run.curve, regrets[run.rounds - 1], atol=1e-8)


@pytest.mark.parametrize("horizon", range(1, 130))
def test_an_arm_called_for_by_the_last_round_is_not_activated(horizon):
    asked = []
    problem = lb.Problem(lb.Interval(0, 3), lambda x: asked.append(x) or 0.5, lipschitz=1, best=0.5)
    run = check_against_step(lb.Zooming(), problem, horizon, 0, 1)
    assert asked == run.arms.tolist() * 2


@pytest.mark.parametrize("policy", POLICIES, ids=repr)
@pytest.mark.parametrize(
    "means", [[0, 0, 0], [1, 1, 1], [1, 0, 1], [0.5, 0.5, 1e-14], [1 - 1e-14, 1, 0.3]], ids=str
)
def test_constant_rows_and_rounded_ties_at_the_longest_horizon(policy, means):
    problem = lb.Problem(lb.Points([0, 0.5, 1]), means, lipschitz=1)
    run = lb.simulate(policy, problem, 10**15, seed=0)
    assert run.counts.sum() == 10**15
    assert (np.diff(run.curve) >= 0).all()
    np.testing.assert_array_equal(
        run.counts, lb.simulate(policy, problem, 10**15, seed=0, checkpoints=1).counts
    )


@pytest.mark.parametrize(("problem", "size"), [(lb.problems.flat, 1000), (lb.problems.parabola, 10_000)])
def test_progress_keeps_moving_on_moss(problem, size):
    reports = []
    policy = lb.Grid(lb.MOSS(), size=size)
    lb.simulate(policy, problem(), 10**12, seed=0, checkpoints=1, progress=reports.append)
    moving = [rounds for rounds in reports if rounds]
    assert len(moving) >= 4
    assert (np.diff(moving) > 0).all()
    assert moving[-1] <= 10**12


def test_checkpoints_among_rounded_ties_take_little_work():
    """Progress is reported after a fixed amount of work. A search that only interpolates makes 44 reports."""
    problem = lb.Problem(lb.Points(np.linspace(0, 1, 60)), [0.9999, 1, 1, 1] * 15, lipschitz=1)
    rounds, reports = np.linspace(5 * 10**14, 10**15, 30).round(), []
    lb.simulate(lb.Grid(size=60), problem, 10**15, seed=0, checkpoints=rounds, progress=reports.append)
    assert len(reports) < 22


@pytest.mark.parametrize("policy", POLICIES[:-1], ids=repr)
@pytest.mark.parametrize("noise", [lb.Bernoulli(), lb.Gaussian(0.5)], ids=repr)
def test_wrong_guesses_change_nothing(policy, noise):
    """With many long rows some guesses miss, and other checkpoints lead to other guesses."""
    means = 0.5 + np.linspace(0, 1e-6, 40)  # all differ, so that the regret shows any wrong count
    problem = lb.Problem(lb.Points(np.linspace(0, 0.01, 40)), means, lipschitz=1, noise=noise)
    rounds = np.geomspace(10**10, 10**12, 31).round()
    every, some = (lb.simulate(policy, problem, 10**12, seed=0, checkpoints=rounds[::n]) for n in (1, 3))
    np.testing.assert_array_equal(every.curve[::3], some.curve)


@pytest.mark.parametrize("seed", range(8000, 8060))
def test_the_twin_gives_the_same_counts(seed):
    policy, problem, rng = random_case(seed, TABLE_NOISES)
    horizon = round(10 ** rng.uniform(0, 2.8))
    check_against_twin(policy, problem, horizon, seed)


@pytest.mark.parametrize("policy", [POLICIES[0], *POLICIES[2:]], ids=repr)
@pytest.mark.parametrize("horizon", [10**10, pytest.param(10**13, marks=pytest.mark.slow)])
def test_the_twin_gives_the_same_counts_beyond_the_step_engines_reach(policy, horizon):
    problem = lb.Problem(lb.Points([0, 1e-5, 1]), [0.99, 0.99 - 1e-5, 0.5], lipschitz=1)
    check_against_twin(policy, problem, horizon, seed=0)


def check_against_twin(policy, problem, horizon, seed):
    run = lb.simulate(policy, problem, horizon, seed=seed, engine="leap")
    rule, table = policy._start_twin(record_of(run).briefing), Rewards(problem, seed).twin_table()
    is_elimination = isinstance(rule, SuccessiveElimination)
    engine = twin.EliminationLeap(rule, table) if is_elimination else twin.Leap(rule, table, horizon)
    assert engine.advance(horizon) == run.counts.tolist()
    assert rule.sites == list(map(tuple, run._sites.tolist()))


@pytest.mark.parametrize("algorithm", [lb.UCB1(), lb.MOSS(), lb.KLUCB(anytime=False)], ids=repr)
@pytest.mark.parametrize("noise", [lb.Bernoulli(), lb.Gaussian(2)], ids=repr)
def test_row_queries_against_their_twins_and_a_scan(algorithm, noise):
    problem = lb.Problem(lb.Points(range(5)), [0, 0.001, 0.5, 0.9, 1], noise=noise)
    policy = lb.Grid(algorithm, size=5)
    briefing = record_of(lb.simulate(policy, problem, 10**12, seed=3)).briefing
    rule, tables = (
        policy._start_twin(briefing),
        (Rewards(problem, 3).table(10**12), Rewards(problem, 3).twin_table()),
    )
    compiled, plain = _core.RowSearch(policy._start(briefing), tables[0]), RowSearch(rule, tables[1])
    rng = np.random.default_rng(0)
    for arm, site in enumerate(rule.sites):
        for table in tables:
            table.add(site)
        for start in 1, int(rng.integers(1, 10**4)), int(rng.integers(10**12)):
            counts = range(start, start + 3000)
            indices = np.array(
                [rule.index(tables[1].rows[arm].mean(tables[0].total(arm, n), n), n) for n in counts]
            )
            span = arm, counts.start, counts.stop
            assert compiled.find_lowest(*span) == plain.lowest(*span) == indices.min()
            for level in indices.min(), math.nextafter(indices.min(), math.inf), np.median(indices):
                first = next(
                    (n for n, index in zip(counts, indices, strict=True) if index < level), counts.stop
                )
                assert compiled.find_first_below(*span, level) == plain.first_below(*span, level) == first
        span = arm, 10**11, 10**11 + 10**9
        assert compiled.find_lowest(*span) == plain.lowest(*span)
