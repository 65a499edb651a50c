"""How far a context moves the curve: what AutoZoom learns of it, and how it plays by it."""

import math

import numpy as np
import pytest
from autozoom_cases import SPACES, start
from numpy.polynomial import legendre

import lipband as lb
from lipband.policies.autozoom import memory
from lipband.policies.autozoom.registration import Curve
from lipband.policies.autozoom.shifts import LABEL_SD, MOST_WEIGHTS, SDS, Terms

UNIT, CUBE = lb.Interval(0, 1), lb.Box([0] * 3, [1] * 3)


def hill(offsets):
    return 0.15 + 0.7 * np.exp(-np.square(offsets / 0.2) / 2)


def top(contexts):
    """The third field is idle."""
    return 0.35 + 0.3 * contexts[..., 0] + 0.1 * np.sin(7 * contexts[..., 1])


def taught(mean, rows=1500, space=UNIT):
    """An agent with a history of random arms in random contexts."""
    rng, agent = np.random.default_rng(0), start(space, context=CUBE)
    shares, contexts = rng.random((rows, 1)), rng.random((rows, 3))
    rewards = mean(shares[:, 0], contexts) + rng.uniform(-0.1, 0.1, rows)
    agent.observe(agent.domain.chart.at(shares), contexts, rewards)
    return agent


def moving(arms, contexts):
    return hill(arms - top(contexts))


CONTEXTS = np.random.default_rng(1).random((200, 3))


def test_the_terms_are_legendres_polynomials_at_the_priors_sizes():
    terms = Terms(np.array([0, 1]), np.array([False, True]), [], 1)
    x = 2 * CONTEXTS - 1
    numbers = legendre.legvander(x[:, 0], 5)[:, 1:] * np.sqrt([3, 5, 7, 9, 11]) * SDS
    assert terms.at(CONTEXTS) == pytest.approx(np.column_stack([numbers, LABEL_SD * 3**0.5 * x[:, 1]]))


@pytest.mark.parametrize("coordinates", [1, 40, 384])
def test_a_wide_context_gets_fewer_terms(coordinates):
    agent = start(SPACES["box"], context=lb.Box([0] * coordinates, [1] * coordinates))
    assert agent.memory.shifts.weights.size <= MOST_WEIGHTS
    assert 0 <= agent.choose((0.5,) * coordinates, None)[0] <= 1


def test_what_the_curve_leaves_is_whitened_by_the_rewards_covariance():
    rng, batch = np.random.default_rng(0), slice(-30, None)
    fit = Curve(rng.random((50, 2)), rng.normal(size=(50, 4)), rng.uniform(1, 5, 50), rng.normal(size=50), 9)
    features, columns = fit._features[batch] / fit.roots[batch, None], rng.normal(size=(30, 3))
    covariance = features @ features.T + np.diag(fit.roots[batch] ** -2)
    left = fit.unexplained(batch, columns)
    assert left.T @ left == pytest.approx(columns.T @ np.linalg.solve(covariance, columns))


def test_history_shows_how_each_field_shifts_the_curve():
    shifts = taught(moving).memory.shifts
    assert np.std(shifts.at(CONTEXTS)[:, 0] - top(CONTEXTS)) < 0.1 * np.std(top(CONTEXTS))
    assert shifts.variances[2] < shifts.variances[:2].min() - 4


def test_a_context_that_only_lifts_the_curve_shifts_nothing():
    agent = taught(lambda arms, contexts: hill(arms - 0.3) / 2 + 0.3 * contexts[:, 0])
    assert agent.memory.shifts.at(CONTEXTS).std() < 0.005


def test_each_level_of_a_large_category_gets_its_own_shift():
    rng, agent = np.random.default_rng(0), start(UNIT, context=lb.Choice(range(40)))
    tops, arms, levels = rng.normal(0.5, 0.1, 40), rng.random((3000, 1)), rng.integers(40, size=(3000, 1))
    agent.observe(arms, levels.astype(float), hill(arms - tops[levels])[:, 0] + rng.uniform(-0.1, 0.1, 3000))
    assert np.std(agent.memory.shifts.at(np.arange(40.0)[:, None])[:, 0] - tops) < 0.02


def test_pooling_keeps_the_mean_offset(monkeypatch):
    agent = taught(moving, space=lb.Interval(5, 80))
    before, shifts = agent.memory.records, agent.memory.shifts
    monkeypatch.setattr(memory, "MOST_IN_CONTEXT", 30)
    after = agent.memory.with_more(before.rows(np.arange(0)), 0)
    offsets = [each.counts @ (each.sites - 75 * shifts.at(each.codes())) / 1500 for each in (before, after)]
    assert len(after.counts) <= 30
    assert offsets[1] == pytest.approx(offsets[0], abs=1e-6)


@pytest.mark.parametrize("space", [lb.Interval(5, 80), lb.Interval(5, 80, step=0.5), SPACES["log"]])
def test_it_plays_the_top_of_each_context_or_the_nearest_end_of_a_region(space):
    agent, errors, ends = taught(moving, space=space), [], []
    chart, geometry = agent.domain.chart, agent.domain.geometry
    region = geometry.region(tuple(map(geometry.arm, chart.at(np.array([[0.84], [0.96]])).tolist())))
    for context in map(tuple, CONTEXTS.tolist()):
        for found, within in (errors, None), (ends, region):
            agent.open(site := agent.choose(context, within), within is not None)
            found.append(chart.places(np.array([site])).item())
    assert np.median(np.abs(errors - top(CONTEXTS))) < 0.025
    assert np.median(ends) == pytest.approx(0.84, abs=0.01)


def test_the_compiled_row_is_the_models_kernel():
    agent = taught(moving, 300, lb.Interval(5, 80))
    agent.prepare(False)
    sampler, code = agent.plan.sampler, (0.2, 0.9, 0.5)
    sampler.shifter.locate(code)
    inputs = sampler.domain.inputs(np.array([[41.0]]), np.array([code]))
    assert not math.isclose(inputs.arms.item(), 36 / 75, abs_tol=0.01)
    assert sampler.shifter.row((41.0,)) == pytest.approx(sampler.kernel.of_arms(inputs, sampler.inducing)[0])


@pytest.mark.parametrize("space", [lb.Integers(1, 5), *map(SPACES.get, ["fields", "points"])])
def test_arms_that_cannot_slide_are_not_shifted(space):
    assert not start(space, context=CUBE).domain.shifted
