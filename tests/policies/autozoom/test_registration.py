"""How far a context moves the curve: what AutoZoom learns of it, and how it plays by it."""

import math

import numpy as np
import pytest
from autozoom_cases import SPACES, restored, start, start_in
from numpy.polynomial import legendre

import lipband as lb
from lipband.live import state_of
from lipband.policies.autozoom import memory
from lipband.policies.autozoom.registration import Curve, registered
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
    terms = Terms(np.array([0, 1]), np.array([False, True]), 1)
    x = 2 * CONTEXTS - 1
    numbers = legendre.legvander(x[:, 0], 5)[:, 1:] * np.sqrt([3, 5, 7, 9, 11]) * SDS
    assert terms.at(CONTEXTS) == pytest.approx(np.column_stack([numbers, LABEL_SD * 3**0.5 * x[:, 1]]))


@pytest.mark.parametrize("coordinates", [1, 40, 384])
def test_a_wide_context_gets_fewer_terms(coordinates):
    agent = start(SPACES["box"], context=lb.Box([0] * coordinates, [1] * coordinates))
    assert agent.memory.shifts.weights.size <= MOST_WEIGHTS
    assert bool(agent.domain.shifted) == (coordinates < 384)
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


def test_a_moving_peak_that_was_already_followed_is_seen_to_move():
    rng, agent = np.random.default_rng(0), start(UNIT, context=CUBE)
    contexts = rng.random((300, 3))
    arms = top(contexts) + rng.normal(0, 0.05, 300)
    agent.observe(arms[:, None], contexts, moving(arms, contexts) + rng.uniform(-0.05, 0.05, 300))
    assert np.std(agent.memory.shifts.at(CONTEXTS)[:, 0] - top(CONTEXTS)) < 0.3 * np.std(top(CONTEXTS))


def test_a_context_that_only_lifts_the_curve_shifts_nothing():
    agent = taught(lambda arms, contexts: hill(arms - 0.3) / 2 + 0.3 * contexts[:, 0])
    assert agent.memory.shifts.at(CONTEXTS).std() < 0.005


@pytest.mark.parametrize(("low", "high"), [(0, 1), (-0.5, 1.5), (0.2, 0.8)])
def test_after_a_change_of_the_arms_a_context_moves_the_curve_as_far_as_before(low, high):
    rng, bandit = np.random.default_rng(0), lb.Bandit(UNIT, context=CUBE, seed=0)
    arms, contexts = rng.random(1500), rng.random((1500, 3))
    bandit.observe(arms, moving(arms, contexts), contexts)
    bandit.change(lb.Interval(low, high), reward_range=(0, 2))
    moves = (high - low) * state_of(bandit).learner._agent.memory.shifts.at(CONTEXTS)[:, 0]
    assert np.std(moves - top(CONTEXTS)) < 0.2 * np.std(top(CONTEXTS))


def test_rewards_whose_variance_underflows_shift_nothing():
    rng, agent = np.random.default_rng(0), start(UNIT, context=CUBE, is_bounded=False)
    agent.observe(rng.random((50, 1)), rng.random((50, 3)), np.append(np.zeros(49), 5e-162))
    assert not agent.memory.shifts.weights.any()


def test_evidence_counts_by_its_share_and_fades():
    old = taught(moving, 300).memory
    whole, part = (
        registered(old.shifts, old.records, old.records.sites, 200, share, kept)
        for share, kept in [(1, 0), (0.25, 0.5)]
    )
    assert part.pull == pytest.approx(0.25 * whole.pull + 0.5 * old.shifts.pull)
    assert part.information == pytest.approx(0.25 * whole.information + 0.5 * old.shifts.information)


def test_the_weights_are_drawn_with_their_posterior_covariance():
    shifts = taught(moving, 300).memory.shifts
    errors = shifts.errors(np.random.default_rng(0), 20_000)[:, :, 0]
    whitened = np.linalg.solve(np.linalg.cholesky(shifts.covariance()), errors.T)
    assert np.cov(whitened) == pytest.approx(np.eye(len(whitened)), abs=0.05)


@pytest.mark.parametrize("name", ["information", "variances"])
@pytest.mark.parametrize("prefix", ["shifts' ", "drawn shifts' "])
def test_saved_shifts_that_are_no_belief_are_refused(prefix, name):
    agent = start_in("everything")
    agent.prepare(False)
    arrays = agent.save()
    with pytest.raises(ValueError, match=r"not sound|positive definite"):
        restored("everything", arrays | {prefix + name: arrays[prefix + name] - 100})


def test_ticks_slide_whenever_all_are_offered_in_order():
    bandit, shifted = lb.Bandit(SPACES["ticks"], context=UNIT), []
    for low, high in (5, 90), (5, 70), (5, 90), (0, 90):
        bandit.change(lb.Interval(low, high, step=0.5))
        trial = bandit.ask(context=0.5)
        assert trial.arm <= high
        bandit.tell(trial.id, 1)
        shifted.append(state_of(bandit).learner._agent.domain.shifted)
    assert shifted == [1, 0, 1, 0]


def test_pooling_keeps_the_mean_offset(monkeypatch):
    agent = taught(moving, space=lb.Interval(5, 80))
    before, shifts = agent.memory.records, agent.memory.shifts
    monkeypatch.setattr(memory, "MOST_IN_CONTEXT", 30)
    after = agent.memory.with_more(before.rows(np.arange(0)), 0)
    offsets = [each.counts @ (each.sites - 75 * shifts.at(each.contexts)) / 1500 for each in (before, after)]
    assert len(after.counts) <= 30
    assert offsets[1] == pytest.approx(offsets[0], abs=1e-6)


@pytest.mark.parametrize("space", [SPACES[name] for name in ("interval", "ticks", "huge integers", "log")])
def test_it_plays_the_top_of_each_context_or_the_nearest_end_of_a_region(space):
    agent, errors, ends = taught(moving, space=space), [], []
    chart, geometry = agent.domain.chart, agent.domain.geometry
    region = geometry.region(tuple(map(geometry.arm, chart.at(np.array([[0.84], [0.96]])).tolist())))
    for context in map(tuple, CONTEXTS.tolist()):
        for found, within in (errors, None), (ends, region):
            agent.open(site := agent.choose(context, within), within is not None)
            assert site == agent.domain.as_logged(site)
            found.append(chart.places(np.array([site])).item())
    assert agent.domain.shifted
    assert np.median(np.abs(errors - top(CONTEXTS))) < 0.025
    assert np.median(ends) == pytest.approx(0.84, abs=0.01)


def test_when_a_context_shifts_the_top_out_of_the_space_it_plays_the_next_hill():
    def two_hills(arms, contexts):
        """Where the first field is 1, the higher is at 1.25, and the lower at 0.65."""
        offsets = arms - 0.75 - 0.5 * contexts[:, 0]
        return 0.8 * hill(1.5 * offsets) + 0.5 * hill(1.5 * (offsets + 0.6))

    agent, played = taught(two_hills), []
    for context in CONTEXTS[:50, 1:].tolist():
        agent.open(site := agent.choose((1.0, *context), None), False)
        played.append(site[0])
    assert np.median(played) == pytest.approx(0.65, abs=0.1)


def test_pools_and_plays_stay_on_the_ticks_of_a_field(monkeypatch):
    monkeypatch.setattr(memory, "MOST_IN_CONTEXT", 60)
    rng, space = np.random.default_rng(0), lb.Fields({"price": SPACES["ticks"], "share": UNIT})
    agent = start(space, context=CUBE)
    sites, contexts = agent.domain.chart.at(rng.random((600, 2))), rng.random((600, 3))
    agent.observe(sites, contexts, moving(sites[:, 0] / 150, contexts))
    played = np.array([agent.choose(tuple(context), None) for context in CONTEXTS.tolist()])
    assert np.corrcoef(played[:, 0], top(CONTEXTS))[0, 1] > 0.8
    assert agent.domain.geometry.holds(np.vstack([agent.memory.records.sites, played]))


def test_the_compiled_row_is_the_models_kernel():
    agent = taught(moving, 300, lb.Interval(5, 80))
    agent.prepare(False)
    sampler, code = agent.plan.sampler, (0.2, 0.9, 0.5)
    sampler.shifter.locate(code)
    inputs = sampler.domain.inputs(np.array([[41.0]]), np.array([code]))
    assert not math.isclose(inputs.arms.item(), 36 / 75, abs_tol=0.01)
    assert sampler.shifter.row((41.0,)) == pytest.approx(sampler.kernel.of_arms(inputs, sampler.inducing)[0])


@pytest.mark.parametrize(
    "space",
    [
        lb.Integers(1, 5),
        lb.Points(np.arange(50.0)[:, None]),
        lb.Integers(1, 99, log=True),
        *map(SPACES.get, ["wide box", "fields", "points"]),
    ],
)
def test_arms_that_cannot_slide_are_not_shifted(space):
    assert not start(space, context=CUBE).domain.shifted
