"""Nothing is more than a tenth slower than in the last release. The work here uses only public names."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pytest
from measure import seconds
from release import beside_the_release
from shop import BUYERS, seller, shop

import lipband as lb


def tied(mean):
    return lambda: lb.Problem(lb.Interval(0, 1), lambda x: mean, best=mean, lipschitz=1)


RUNS = {
    "leap, cone": (lb.Zooming(), lb.problems.cone, 1e15, "leap"),
    "leap, parabola": (lb.Zooming(), lb.problems.parabola, 1e12, "leap"),
    "leap, 2-D cone": (lb.Zooming(), lambda: lb.problems.cone(2), 1e12, "leap"),
    "leap, grid": (lb.Grid(), lb.problems.cone, 1e12, "leap"),
    "leap, MOSS tied at 0": (lb.Grid(lb.MOSS()), tied(0.0), 1e10, "leap"),
    "leap, UCB1 tied at 1": (lb.Grid(), tied(1.0), 1e12, "leap"),
    "leap, UCB1 tied at a half": (lb.Grid(), tied(0.5), 1e10, "leap"),
    "step, cone": (lb.Zooming(), lb.problems.cone, 5e7, "step"),
    "step, 6-D cone": (lb.Zooming(), lambda: lb.problems.cone(6), 3e5, "step"),
    "step, HOO": (lb.HOO(), lb.problems.cone, 1e6, "step"),
    "step, HCT": (lb.HCT(), lb.problems.cone, 2e6, "step"),
    "step, Thompson": (lb.Grid(lb.Thompson()), lb.problems.cone, 5e5, "step"),
    "step, KL-UCB": (lb.Grid(lb.KLUCB()), lb.problems.cone, 5e5, "step"),
    "step, KL-UCB tied near 1": (lb.Grid(lb.KLUCB()), tied(0.9999), 1e5, "step"),
    "step, AutoZoom": (lb.AutoZoom(), lb.problems.cone, 2e6, "step"),
    "reference": (lb.Zooming(), lb.problems.cone, 2e4, "reference"),
}


def simulating():
    def run(policy, problem, horizon, engine):
        return seconds(lb.simulate, policy, problem(), horizon, seed=0, engine=engine, checkpoints=1)

    return {name: run(*case) for name, case in RUNS.items()}


def repeated(times, policy, horizon, **options):
    cone = lb.problems.cone()
    return sum(seconds(lb.simulate, policy, cone, horizon, seed=seed, **options) for seed in range(times))


def tiny():
    return {
        "zooming": repeated(300, lb.Zooming(), 100, checkpoints=1),
        "grid, with a curve": repeated(200, lb.Grid(), 1000, checkpoints=25),
        "zooming, delayed": repeated(300, lb.Zooming(), 100, checkpoints=1, delay=(1, 5)),
    }


def delayed():
    return {
        "fixed": repeated(1, lb.Zooming(), 2e6, delay=100),
        "random, with losses": repeated(1, lb.Zooming(), 2e6, delay=(10, 1000), lost=0.1),
        "batches": repeated(1, lb.Grid(), 2e6, batch=100),
    }


def in_memory():
    sell, zooming = seller(shop()), seller(shop(policy=lb.Zooming(lipschitz=2), horizon=10**6))
    first, _ = seconds(sell, 10**5), sell(3 * 10**5)
    return {"first 10^5": first, "fifth 10^5": seconds(sell, 10**5), "Zooming": seconds(zooming, 10**5)}


def on_disk():
    prices = np.random.default_rng(1).uniform(5, 80, 10**5)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "shop.db")
        with shop(path) as bandit:
            took = {"2,000 rounds": seconds(seller(bandit), 2000)}
        took["command"] = seconds(subprocess.check_output, [sys.executable, "-m", "lipband", "ask", path])
        with lb.Bandit.open(path) as bandit:
            took["observe"] = seconds(bandit.observe, prices, prices * (prices <= BUYERS))
            took["best"] = seconds(bandit.best)
        took["open"] = opening(path)
        with lb.Bandit.open(path) as bandit:
            bandit.ask()
        return took | {"open after a fit": opening(path)}


def opening(path):
    return min(seconds(lambda: lb.Bandit.open(path).close()) for _ in range(5))


@pytest.mark.parametrize("work", [simulating, tiny, delayed, in_memory, on_disk])
def test_nothing_is_slower(benchmark, work):
    ratios = benchmark.pedantic(beside_the_release, (work,))
    benchmark.extra_info.update(ratios)
    assert max(ratios.values()) <= 1.1
