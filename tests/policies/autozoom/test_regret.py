"""AutoZoom learns: beside its peers, past lesser peaks, from similarity, and in spite of delay."""

import itertools
import math
from pathlib import Path
from statistics import fmean, geometric_mean

import numpy as np
import pytest
from autozoom_cases import slow

import lipband as lb
from lipband.policies.autozoom.model import Model

AUTO = lb.AutoZoom()


def regret(problem, horizon=10_000, seeds=3, policy=AUTO, **options):
    return fmean(lb.simulate(policy, problem, horizon, seed=seed, **options).regret for seed in range(seeds))


def tent(top):
    return lb.Problem(lb.Interval(0, 1), lambda x: 0.9 - 0.8 * abs(x - top), best=0.9)


def pricing():
    def revenue(price):
        return price * math.erfc(math.log(price / 22) / (0.5 * math.sqrt(2))) / 2

    sale = lb.Bernoulli(payoff=lambda price: price)
    return lb.Problem(lb.Interval(5, 80), revenue, noise=sale, reward_range=(0, 80))


@pytest.mark.parametrize("top", [0, slow(0.1), 0.62, slow(1)])
def test_regret_is_sublinear_wherever_the_peak_is(top):
    early, late = lb.simulate(AUTO, tent(top), 10**6, seed=0, checkpoints=[10**4, 10**6]).curve
    assert early < 400
    assert late < 25 * early


@pytest.mark.parametrize("top", [slow(0.63), 0.777, slow(0.94)])
def test_a_narrow_best_peak_is_found_beside_a_wide_one(top):
    def mean(x):
        return max(0.6 - 0.7 * abs(x - 0.25), 0.9 - 45 * abs(x - top))

    problem = lb.Problem(lb.Interval(0, 1), mean, best=0.9)
    run = lb.simulate(AUTO, problem, 2 * 10**6, seed=0, checkpoints=[10**6, 2 * 10**6])
    assert abs(run.best_arm - top) < 1e-3
    assert np.diff(run.curve)[0] < 0.01 * 10**6


def test_a_wrong_model_cannot_hold_it(monkeypatch):
    """The guarantee rests on each arm's own rewards: here the model is sure that the worst arm is best."""

    def deluded(model, sites, context=()):
        return predict(model, sites, context)._replace(means=10 - sites[:, 0])

    predict = Model.predict
    monkeypatch.setattr(Model, "predict", deluded)
    monkeypatch.setattr(Model, "covariance", lambda model, found: np.zeros((len(found.means),) * 2))
    problem = lb.Problem(lb.Points([0, 1, 2]), [0.1, 0.2, 0.9])
    assert lb.simulate(AUTO, problem, 10**6, seed=0).regret < 0.01 * 10**6


@pytest.mark.parametrize(("rounds", "share"), [(10**7, 1e-2), slow(10**12, 1e-5)])
def test_many_rounds_cost_what_their_decisions_cost(rounds, share):
    run = lb.simulate(AUTO, lb.problems.cone(), rounds, seed=0, checkpoints=1)
    assert run.engine == "leap"
    assert run.regret < share * rounds


def test_a_peak_near_zero_is_found_on_a_log_scale():
    space = lb.Interval(1e-6, 0.1, log=True)
    problem = lb.Problem(space, lambda x: 0.2 + 0.7 * math.exp(-(math.log(x / 1e-5) ** 2)), best=0.9)
    assert lb.simulate(AUTO, problem, 3000, seed=0).best_arm == pytest.approx(1e-5, rel=0.4)


def test_it_finds_the_best_of_mixed_fields():
    def mean(arm):
        threads = 16 if arm["gc"] == "zgc" else 4
        return (
            0.6 + 0.3 * (arm["gc"] == "zgc") - abs(math.log2(arm["threads"] / threads)) / 12 - arm["x"] / 10
        )

    fields = {"threads": lb.Integers(1, 64, log=True), "gc": lb.Choice(["g1", "zgc", "serial"])}
    problem = lb.Problem(fields | {"x": lb.Interval(0, 1)}, mean, best=0.9, noise=lb.Gaussian(0.05))
    best = lb.simulate(AUTO, problem, 3000, seed=0).best_arm
    assert (best["gc"], best["threads"], round(best["x"], 1)) == ("zgc", 16, 0)


def test_it_zooms_to_the_tip_of_a_cusp():
    problem = lb.Problem(
        lb.Interval(0, 1), lambda x: 0.9 - 0.9 * abs(x - 0.3137) ** 0.4, best=0.9, noise=lb.Gaussian(0.02)
    )
    assert lb.simulate(AUTO, problem, 10**5, seed=0).best_arm == pytest.approx(0.3137, abs=1e-5)


def test_irrelevant_axes_cost_little():
    def problem(dim):
        return lb.Problem(lb.Box([0] * dim, [1] * dim), lambda x: 0.9 - abs(x[0] - 0.3), best=0.9)

    assert regret(problem(4), seeds=1) < 4 * regret(problem(1), seeds=1)


def test_a_loose_reward_range_costs_little():
    def problem(high):
        mean, noise = tent(0.62).mean, lb.Gaussian(0.1)
        return lb.Problem(lb.Interval(0, 1), mean, best=0.9, noise=noise, reward_range=(0, high))

    assert regret(problem(100), seeds=1) < 3 * regret(problem(1), seeds=1)


@pytest.mark.parametrize(("problem", "seeds"), [(tent(0.62), 1), slow(tent(0.62), 6), slow(pricing(), 6)])
def test_a_delay_costs_little(problem, seeds):
    arms = np.linspace(problem.space.low, problem.space.high, 101)
    at_random = problem.best - fmean(map(problem.mean, arms))
    assert regret(problem, seeds=seeds, delay=100) < 1.5 * regret(problem, seeds=seeds) + 100 * at_random


@pytest.mark.slow
def test_pricing_with_late_and_lost_sales_settles_on_a_good_price():
    runs = [lb.simulate(AUTO, pricing(), 5000, seed=seed, delay=(1, 40), lost=0.1) for seed in range(7)]
    assert fmean(1 - run.regret / (5000 * run.best) for run in runs) > 0.95
    assert np.median([run.counts.max() for run in runs]) > 1000


def test_distances_alone_are_of_use():
    edges = [((i, j), (i + down, j + 1 - down)) for i in range(30) for j in range(30) for down in (0, 1)]
    graph = lb.Graph(edges)
    means = np.array([0.9 - (abs(i - 9) + abs(j - 20)) / 60 for i, j in graph.labels])
    shuffled = np.random.default_rng(0).permutation(means)
    assert regret(lb.Problem(graph, means), seeds=1) < 0.6 * regret(lb.Problem(graph, shuffled), seeds=1)


def test_a_taxonomy_is_of_use():
    tree = lb.Taxonomy(itertools.product(range(4), repeat=5))
    problem = lb.Problem(tree, lambda leaf: 0.9 - 0.8 * tree.distance(leaf, (2, 0, 3, 1, 1)))
    assert regret(problem, seeds=2) < 0.3 * regret(problem, seeds=1, policy=lb.Grid(lb.Thompson(), size=1024))


@pytest.fixture
def wines(shared_data):
    """The features, and the means."""
    text = (shared_data / "winequality-red.csv").read_text().replace(";", ",")
    table = np.loadtxt(text.splitlines()[1:], delimiter=",")
    return table[:, :-1], 0.2 + 0.6 * (table[:, -1] - 3) / 5


def test_it_halves_thompsons_regret_on_wines(wines):
    problem, thompson = lb.Problem(lb.Points(wines[0]), wines[1]), lb.Grid(lb.Thompson(), size=len(wines[1]))
    assert regret(problem, seeds=1) < 0.5 * regret(problem, seeds=1, policy=thompson)


@pytest.mark.slow
def test_the_wines_features_are_of_use(wines):
    def total(arrange):
        problems = (lb.Problem(lb.Points(arrange(seed)), wines[1]) for seed in range(20))
        return sum(lb.simulate(AUTO, each, 10_000, seed=seed).regret for seed, each in enumerate(problems))

    shuffled = total(lambda seed: np.random.default_rng(seed).permutation(wines[0]))
    assert total(lambda seed: wines[0]) < 0.75 * shuffled


@pytest.mark.slow
def test_it_beats_the_best_peer_on_held_out_problems(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[3] / "benchmarks" / "regret")
    from generator import generate
    from peers import peers

    ratios = []
    for case in (generate("held-out", number) for number in range(32)):
        rivals = peers(case.dim, 10_000, with_pyxab=False).values()
        ratios.append(regret(case.problem) / min(regret(case.problem, policy=rival) for rival in rivals))
    assert geometric_mean(ratios) < 0.8
