"""Other radii than the lecture's, and a grid's own arms."""

import math
import pickle
from decimal import Decimal, localcontext

import numpy as np
import pytest
from cases import assert_same_run, cube_root, staircase

import lipband as lb
from lipband.policies import build_policy, describe_policy, is_own
from lipband.policies.registry import policy_named
from lipband.reference.grid import kl_error, kl_width
from lipband.theory import audit, grid_bound, shell_bound, zooming_bound

CONE, ENGINES = lb.problems.cone(), ["leap", "step", "reference"]
RADII = [0.5, 0.05, 2, "bernstein", cube_root, staircase]


def failing(report):
    return {check.name for check in report.failures}


def broken_rules(report):
    return {check.name for check in report.failures if check.kind == "rule"}


@pytest.mark.parametrize("multiple", [1, 0.5, 0.125])
@pytest.mark.parametrize("anytime", [False, True])
def test_a_function_can_be_a_multiple(multiple, anytime):
    def radius(plays, horizon):
        return multiple * math.sqrt(2 * math.log(horizon) / (plays + 1))

    policies = (lb.Zooming(radius=r, anytime=anytime) for r in (radius, multiple))
    assert_same_run(*(lb.simulate(policy, CONE, 1e8, seed=1) for policy in policies))


@pytest.mark.parametrize("radius", RADII)
@pytest.mark.parametrize("dim", [1, 2])
def test_the_engines_agree_and_keep_the_rules(radius, dim):
    policy, problem = lb.Zooming(radius=radius), lb.problems.cone(dim)
    leap, step, twin = (
        lb.simulate(policy, problem, 600, seed=2, engine=engine, trace=engine != "leap") for engine in ENGINES
    )
    assert_same_run(leap, step)
    assert_same_run(twin, step)
    report = audit(step)
    assert {"cover", "activation", "selection"} <= set(report.checks)
    assert not broken_rules(report)
    assert not broken_rules(audit(leap))


@pytest.mark.parametrize("radius", RADII)
def test_the_audit_holds_a_run_to_its_own_radius(radius):
    run = lb.simulate(lb.Zooming(radius=radius), CONE, 20_000, seed=0, trace=True)
    assert not broken_rules(audit(run))
    assert "selection" in failing(audit(run, policy=lb.Zooming()))
    other = lb.simulate(lb.Zooming(), CONE, 20_000, seed=0, trace=True)
    assert broken_rules(audit(other, policy=run.policy)) & {"cover", "activation"}
    assert ("lemma 3.2" in audit(run).unchecked) == (radius not in (0.5, 2))


def test_a_small_ball_activates_several_arms_in_a_round_and_each_is_tried():
    run = lb.simulate(lb.Zooming(radius=0.02), CONE, 1000, seed=0, trace=True)
    assert np.sum(run.activated == 0) >= 1 / (2 * 0.02 * math.sqrt(2 * math.log(1000)))
    assert run.counts[:-2].all()


def test_bernstein_gains_where_rewards_hardly_vary():
    problem = lb.Problem(lb.Interval(0, 1), lambda x: max(0, 0.02 - abs(x - 0.37)), lipschitz=1, best=0.02)
    usual, bernstein = (lb.simulate(lb.Zooming(radius=r), problem, 1e10, seed=0) for r in (1, "bernstein"))
    assert bernstein.regret < usual.regret / 5


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize(
    ("radius", "error", "message"),
    [
        (lambda n, _: 1 + n, ValueError, "never rise"),
        (lambda n, _: 0.5 if n > 900 else 1 / math.sqrt(n + 1), ValueError, "never rise"),
        (lambda n, _: math.nan if n > 900 else 1, ValueError, "NaN"),
        (lambda n, _: 1 - n, ValueError, "at least 0"),
        (lambda n, _: 0, ValueError, "positive"),
        (lambda n, _: None, TypeError, r"radius\(0, 1000\) must be a number"),
        (lambda n, _: 1 / n, ZeroDivisionError, "math.inf"),
        (lambda n: 1, TypeError, "horizon=1000"),
    ],
)
def test_a_bad_function_is_a_clear_error(engine, radius, error, message):
    with pytest.raises(error, match=message):
        lb.simulate(lb.Zooming(radius=radius), CONE, 1000, seed=0, engine=engine)


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("fault", [math.nan, 5.0])
def test_a_fault_between_the_counts_tried_first_stops_the_run(engine, fault):
    tried = set()

    def radius(plays, horizon):
        if horizon not in tried:
            tried.add(plays)
        return cube_root(plays, horizon) if plays in tried else fault

    with pytest.raises(ValueError, match=r"NaN|never rise"):
        lb.simulate(lb.Zooming(radius=radius), CONE, 20_000, seed=0, engine=engine)


@pytest.mark.parametrize("make", [lb.Zooming, lb.UCB1, lb.SuccessiveElimination])
@pytest.mark.parametrize("radius", [0, -1, math.nan, math.inf, "wide", None, True])
def test_a_bad_multiple_is_refused(make, radius):
    with pytest.raises((ValueError, TypeError), match="radius must be"):
        make(radius=radius)


def test_a_radius_too_small_to_cover_the_space_is_refused():
    with pytest.raises(ValueError, match="use a larger radius"):
        lb.simulate(lb.Zooming(radius=1e-6), lb.problems.cone(2), 100)


def test_a_radius_too_small_in_a_later_phase_is_refused_if_the_run_gets_there():
    policy = lb.Zooming(radius=lambda _, horizon: 1 if horizon < 8 else 4e-7, anytime=True)
    assert lb.simulate(policy, CONE, 2 + 4).counts.tolist() == [2, 4]
    with pytest.raises(ValueError, match="use a larger radius"):
        lb.simulate(policy, CONE, 2 + 4 + 1)


@pytest.mark.parametrize("wrap", [np.asarray, np.float32])
def test_a_function_may_give_numpys_infinity(wrap):
    def radius(plays, _):
        return 2.0 ** -(plays.bit_length() // 3) if plays else math.inf

    policies = lb.Zooming(radius=radius), lb.Zooming(radius=lambda *given: wrap(radius(*given)))
    assert_same_run(*(lb.simulate(policy, CONE, 1000, seed=0) for policy in policies))


@pytest.mark.parametrize("algorithm", [lb.UCB1, lb.SuccessiveElimination])
def test_a_grid_takes_a_multiple(algorithm):
    runs = [lb.simulate(lb.Grid(algorithm(radius=r)), CONE, 1e5, seed=0, trace=True) for r in (0.5, 1)]
    assert runs[0].regret < runs[1].regret / 1.5
    assert not broken_rules(audit(runs[0]))
    assert "selection" in failing(audit(runs[0], policy=runs[1].policy))


def test_bounds_use_a_wider_radius_and_refuse_any_other():
    for bound in shell_bound, zooming_bound:
        assert bound(CONE, 1e9, policy=lb.Zooming(radius=2)) > 1.5 * bound(CONE, 1e9)
        for radius in 0.5, "bernstein", cube_root:
            with pytest.raises(ValueError, match="do not apply"):
                bound(CONE, 1e9, policy=lb.Zooming(radius=radius))
    assert grid_bound(CONE, 1e9, policy=lb.Grid(lb.UCB1(radius=2))) > 1.5 * grid_bound(CONE, 1e9)
    with pytest.raises(ValueError, match="do not apply"):
        grid_bound(CONE, 1e9, policy=lb.Grid(lb.UCB1(radius=0.5)))


def test_a_file_asks_for_its_function_again(tmp_path):
    policy, path = lb.Zooming(lipschitz=1, radius=cube_root), tmp_path / "bandit.db"
    unbroken = lb.Bandit(CONE.space, policy=policy, horizon=50, seed=0)
    with lb.Bandit(CONE.space, policy=policy, horizon=50, seed=0, path=path) as stored:
        for bandit in [stored, unbroken] * 40:
            trial = bandit.ask()
            bandit.tell(trial.id, CONE.mean(trial.arm))
    with pytest.raises(ValueError, match="pass it again"):
        lb.Bandit.open(path)
    with lb.Bandit.open(path, policy=policy) as stored:
        assert [stored.ask().arm for _ in range(9)] == [unbroken.ask().arm for _ in range(9)]


def test_a_sweep_knows_a_function_by_its_values(tmp_path):
    def sweep(scale):
        policy = lb.Zooming(radius=lambda plays, _: scale / math.sqrt(plays + 1))
        return lb.compare({"own": policy}, CONE, [1e5], seeds=2, results=tmp_path / "runs.jsonl")

    np.testing.assert_array_equal(sweep(2).regret["own"], sweep(2).regret["own"])
    with pytest.raises(ValueError, match="differ in radius"):
        sweep(3)


def test_a_name_takes_a_multiple():
    assert policy_named("zooming:0.5", 2) == lb.Zooming(radius=0.5, lipschitz=2)
    assert policy_named("grid:2", None) == lb.Grid(lb.UCB1(radius=2))
    for name in "grid-moss:2", "zooming-bernstein:2", "zooming:", "zooming:-1":
        with pytest.raises(ValueError, match="radius"):
            policy_named(name, None)


@pytest.mark.parametrize("mean", [1e-15, 1e-6, 0.03, 0.5, 0.9, 0.9999, 1 - 1e-9])
@pytest.mark.parametrize("allowance", [*10.0 ** np.arange(-14, 2), 3e-8, 3e-3, 3, 30])
def test_the_kl_width_is_as_precise_as_the_leap_engine_assumes(mean, allowance):
    def divergence(width):
        p, q = Decimal(mean), Decimal(mean) + Decimal(width)
        return p * (p / q).ln() + (1 - p) * ((1 - p) / (1 - q)).ln() if q < 1 else math.inf

    with localcontext(prec=60):
        width = kl_width(mean, allowance)
        error = kl_error(mean, width) / 4
        assert divergence(width - error) < allowance < divergence(width + error)


@pytest.mark.parametrize("engine", ENGINES)
def test_a_grid_plays_the_arms_given(engine):
    arms = np.linspace(1, 0, 11)
    run = lb.simulate(lb.Grid(arms=arms), CONE, 3000, seed=0, engine=engine, trace=engine != "leap")
    np.testing.assert_array_equal(run.arms, arms)
    assert run.discretization_error == pytest.approx(0.03)
    assert audit(run).ok
    assert audit(run)["discretization"].limit == pytest.approx(0.05)
    assert "mesh" in failing(audit(run, policy=lb.Grid(arms=arms[1:])))


@pytest.mark.parametrize(
    ("space", "arms", "is_stored"),
    [
        (lb.Box([0, 0], [1, 1]), np.eye(2), True),
        (lb.Points([0, 1, 2], labels=["a", ("b", 1), "c"]), ["c", ("b", 1)], True),
        (lb.Points([0, 1], labels=[frozenset("a"), frozenset("b")]), [frozenset("b")], False),
        (lb.Fields({"n": lb.Integers(1, 5), "gc": lb.Choice(["a", "b"])}), [{"n": 2, "gc": "b"}], True),
    ],
)
def test_given_arms_of_any_space_are_played_and_described(space, arms, is_stored):
    policy = lb.Grid(arms=iter(arms))
    bandit = lb.Bandit(space, policy=policy, horizon=10)
    np.testing.assert_equal([bandit.ask().arm for _ in arms], list(arms))
    assert pickle.loads(pickle.dumps(policy)) == policy
    assert is_own(policy) != is_stored
    assert not is_stored or build_policy(describe_policy(policy)) == policy


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"arms": []}, "got none"),
        ({"arms": 5}, "a list of arms"),
        ({"arms": [0.5], "size": 1}, "both"),
        ({"arms": [0.5, 0.1, 0.5]}, "twice"),
        ({"arms": [0.5, 1.5]}, "1.5"),
    ],
)
def test_bad_arms_are_refused(options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        lb.simulate(lb.Grid(**options), CONE, 10)


def test_a_default_grid_of_one_arm_says_so(recwarn):
    for policy in lb.Grid(size=1), lb.Grid(arms=[0.5]), lb.Grid():
        lb.simulate(policy, CONE, 1000)
    assert not recwarn
    with pytest.warns(RuntimeWarning, match="only one arm"):
        lb.simulate(lb.Grid(lipschitz=0.01), CONE, 1000)
