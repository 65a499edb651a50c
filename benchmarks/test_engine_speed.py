"""The engines' targets for speed and memory."""

import itertools
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest
from click.testing import CliRunner
from measure import least_ratio, median_seconds, peak_megabytes, seconds

import lipband as lb
from lipband.cli import main
from lipband.simulation.run import record_of
from lipband.spaces import geometry_of

CONE = lb.problems.cone()
POINTS = """
points = np.random.default_rng(0).random(({size}, 2))
problem = lb.Problem(lb.Points(points), 0.9 - np.hypot(*(points - [0.37, 0.61]).T), lipschitz=1)
"""


def timed(benchmark, policy, problem, horizon, **options):
    """The median of five seeds."""
    seeds = itertools.count()
    benchmark.pedantic(
        lambda: lb.simulate(policy, problem, horizon, seed=next(seeds), checkpoints=1, **options), rounds=5
    )
    return benchmark.stats["median"]


def built(code):
    names = {"lb": lb, "np": np}
    exec(code, names)
    return names["problem"]


@pytest.mark.parametrize(("dim", "target"), [(1, 2), (2, 3)])
def test_a_round_of_the_step_engine(benchmark, draw, dim, target):
    cost = timed(benchmark, lb.Zooming(), lb.problems.cone(dim), 1e8, engine="step") / 1e8 / draw
    benchmark.extra_info.update(draws_a_round=cost, target=target)
    assert cost <= target


def test_a_million_points(benchmark, draw):
    few = median_seconds(lb.Zooming(), built(POINTS.format(size=10**5)), 1e8, engine="step")
    code = POINTS.format(size=10**6)
    many = timed(benchmark, lb.Zooming(), built(code), 1e8, engine="step")
    memory = peak_megabytes(code + "lb.simulate(lb.Zooming(), problem, 1e8, seed=0, engine='step')")
    benchmark.extra_info.update(draws=many / draw, times_1e5_points=many / few, megabytes=memory)
    assert many / draw <= 1.5e9
    assert many / few <= 15
    assert memory < 500


def test_a_graph_of_100_000_nodes(benchmark, draw):
    code = """
nodes = np.arange(317 * 317).reshape(317, 317)
ends = np.vstack([np.c_[grid[1:].ravel(), grid[:-1].ravel()] for grid in (nodes, nodes.T)])
means = 0.9 - (np.abs(nodes // 317 - 117) + np.abs(nodes % 317 - 193)).ravel() / 634
problem = lb.Problem(lb.Graph(ends.tolist()), dict(enumerate(means)), lipschitz=1 / 634)
"""
    cost = timed(benchmark, lb.Zooming(), built(code), 1e8, engine="step") / draw
    memory = peak_megabytes(code + "lb.simulate(lb.Zooming(), problem, 1e8, seed=0, engine='step')")
    benchmark.extra_info.update(draws=cost, megabytes=memory)
    assert memory < 500


def test_six_dimensions(benchmark, draw):
    cost = timed(benchmark, lb.Zooming(), lb.problems.cone(6), 1e6, engine="step") / draw
    benchmark.extra_info.update(draws=cost, target=1e9)
    assert cost <= 1e9


def test_memory_does_not_grow_with_the_horizon(benchmark):
    code = "lb.simulate(lb.Zooming(), lb.problems.cone(2), {}, seed=0, engine='step')"
    growth = benchmark.pedantic(peak_megabytes, [code.format(1e9)]) / peak_megabytes(code.format(1e5))
    benchmark.extra_info.update(memory_at_1e9_over_1e5=growth)
    assert growth < 1.05


@pytest.mark.parametrize(
    ("policy", "problem", "horizon", "target"),
    [
        ("Zooming()", "cone()", 1e12, 6e7),
        ("Zooming()", "cone()", 1e15, 3e8),
        ("Zooming()", "parabola()", 1e12, 1e9),
        ("Zooming()", "cone(2)", 1e12, 1.5e8),
        ("Grid()", "cone()", 1e12, 6e7),
    ],
)
def test_the_leap_engine(benchmark, draw, policy, problem, horizon, target):
    case = f"lb.{policy}, lb.problems.{problem}, {horizon}"
    bare = timed(benchmark, *eval(case), engine="leap")
    checkpoints = statistics.median(
        least_ratio(*(partial(lb.simulate, *eval(case), seed=seed, checkpoints=count) for count in (25, 1)))
        for seed in range(5)
    )
    memory = peak_megabytes(f"lb.simulate({case}, seed=0)")
    benchmark.extra_info.update(
        draws=bare / draw, target=target, with_checkpoints=checkpoints, megabytes=memory
    )
    assert bare / draw <= target
    assert checkpoints <= 3 or policy == "Grid()"  # the limit is zooming's
    assert memory < 200


def test_two_threads(benchmark):
    def sweep(threads):
        with ThreadPoolExecutor(threads) as executor:
            lb.compare({"zooming": lb.Zooming()}, lb.problems.parabola(), [1e12], seeds=8, executor=executor)

    gain = benchmark.pedantic(least_ratio, [partial(sweep, 1), partial(sweep, 2)])
    benchmark.extra_info.update(gain=gain)
    assert gain >= 1.8


@pytest.mark.parametrize(
    ("part", "policy", "problem"),
    [
        ("cover check", lb.Zooming(), CONE),
        ("cover check", lb.Zooming(), lb.problems.cone(2)),
        ("cover check", lb.Zooming(), built(POINTS.format(size=300))),
        ("argmax", lb.Grid(size=200), CONE),
        ("radius update", lb.Zooming(), CONE),
    ],
    ids=["cover-line", "cover-box", "cover-points", "argmax", "radius"],
)
def test_a_kernel_against_its_twin(benchmark, part, policy, problem):
    """Each is called from Python along a recorded run, so the kernel's time is mostly that of the call."""
    run = lb.simulate(policy, problem, 10_000, seed=0, trace=True)

    def replay(rule, is_twin):
        spent = 0.0
        choose = rule.keep_covered if is_twin and part == "cover check" else rule.propose
        for arm, reward in zip(run.played.tolist(), run.rewards.tolist(), strict=True):
            start = time.perf_counter()
            choose()
            chosen = time.perf_counter()
            rule.play(arm)
            rule.tell(arm, reward)
            if is_twin:
                rule.score(arm)  # the kernel computes the radius and the index as it is told
            updated = time.perf_counter()
            # The kernel's argmax does its work in the update, where it mends its heap.
            spent += {
                "cover check": chosen - start,
                "argmax": updated - start,
                "radius update": updated - chosen,
            }[part]
        return spent

    compiled = benchmark.pedantic(lambda: replay(policy._start(record_of(run).briefing), False), rounds=5)
    gain = replay(policy._start_twin(record_of(run).briefing), True) / compiled
    benchmark.extra_info.update(times_its_twin=gain)
    assert gain > 3


def test_the_vector_scan_against_numpy(benchmark):
    space = lb.Points(np.random.default_rng(0).random((10**5, 8)))
    benchmark(geometry_of(space).distances_from, 0)
    plain = min(seconds(lambda: np.linalg.norm(space.features - space.features[0], axis=1)) for _ in range(9))
    benchmark.extra_info.update(times_numpy=plain / benchmark.stats["median"])
    assert plain > 2 * benchmark.stats["median"]


@pytest.mark.parametrize("case", ["cone(), 1e11, engine='step'", "flat(2), 1e15", "flat(10), 1e9"])
def test_the_longest_wait_for_ctrl_c(benchmark, case):
    """Signals are checked whenever progress is reported."""
    moments = []

    def note(rounds):
        moments.append(time.perf_counter())
        if moments[-1] - moments[0] > 3:
            raise KeyboardInterrupt

    def run_until_interrupted():
        with pytest.raises(KeyboardInterrupt):
            eval(f"lb.simulate(lb.Zooming(), lb.problems.{case}, progress=note)", {"lb": lb, "note": note})

    benchmark.pedantic(run_until_interrupted)
    benchmark.extra_info.update(seconds=float(np.diff(moments).max()))
    assert np.diff(moments).max() < 1


def test_four_policies_curves_to_a_trillion_rounds(benchmark, tmp_path):
    policies = [f"--policy={name}" for name in ("zooming", "hct", "vhct", "blin")]
    options = ["--horizons=1e12", "--seeds=10", "--checkpoints=50", f"--plot={tmp_path / 'curves.png'}"]
    result = benchmark.pedantic(CliRunner().invoke, (main, ["compare", "cone", *policies, *options]))
    assert result.exit_code == 0
    assert benchmark.stats["max"] < 120
