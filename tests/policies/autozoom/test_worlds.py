"""AutoZoom with contexts, with drift, and with rewards of unknown size."""

import math
from statistics import fmean

import numpy as np
import pytest
from autozoom_cases import slow

import lipband as lb
from lipband.policies.autozoom.changes import Detector

UNIT = lb.Interval(0, 1)


def hill(arm, top, width=0.2):
    return 0.15 + 0.7 * math.exp(-(((arm - top) / width) ** 2) / 2)


def serve(bandit, rounds, mean, context=lambda rng: None, seed=0):
    """Each round's mean, for coin flips. `mean` is of the arm, the context and the round."""
    rng, means = np.random.default_rng(seed), []
    for now in range(rounds):
        visitor = context(rng)
        trial = bandit.ask(context=visitor)
        means.append(mean(trial.arm, visitor, now))
        bandit.tell(trial.id, float(rng.random() < means[-1]))
    return np.array(means)


def test_an_interaction_is_found_among_fields_that_do_not_matter():
    def top(visitor):
        return 0.25 if (visitor["x"] > 0.5) == (visitor["kind"] == "a") else 0.75

    def visitor(rng):
        return {
            "x": rng.random(),
            "kind": "ab"[rng.integers(2)],
            "idle": rng.random(),
            "other": rng.integers(5),
        }

    fields = {"x": UNIT, "kind": lb.Choice(list("ab")), "idle": UNIT, "other": lb.Choice(range(5))}
    bandit = lb.Bandit(UNIT, context=fields, seed=0)
    means = serve(bandit, 2500, lambda arm, visitor, now: hill(arm, top(visitor)), visitor)
    assert means[-500:].mean() > 0.72  # no arm earns over 0.52 for all
    for asked in ({"x": x, "kind": kind, "idle": 0.5, "other": 3} for x in (0.2, 0.8) for kind in "ab"):
        assert bandit.best(context=asked).arm == pytest.approx(top(asked), abs=0.12)


def test_levels_have_their_own_best_arms_and_a_new_one_gets_what_they_share():
    rng, bandit = np.random.default_rng(0), lb.Bandit(UNIT, context=lb.Choice(range(3000)), seed=0)
    tops, levels, arms = rng.normal(0.6, 0.12, 20), rng.integers(20, size=2000), rng.random(2000)
    rewards = [hill(arm, top) for arm, top in zip(arms, tops[levels], strict=True)] + rng.uniform(
        -0.1, 0.1, 2000
    )
    bandit.observe(arms, rewards, contexts=levels)
    found = [bandit.best(context=level) for level in range(20)]
    assert [best.arm for best in found] == pytest.approx(tops, abs=0.08)
    assert (
        sum(best.low <= hill(best.arm, top) <= best.high for best, top in zip(found, tops, strict=True)) >= 17
    )
    known, new = bandit.best(context=0), bandit.best(context=2999)
    assert new.arm == pytest.approx(0.6, abs=0.08)
    assert new.high - new.low > 2 * (known.high - known.low)


def test_a_new_level_is_learned_between_plans():
    rng, bandit = np.random.default_rng(0), lb.Bandit(UNIT, context=lb.Choice(range(50)), seed=0)
    tops = np.append(rng.normal(0.5, 0.2, 49), 0.85)
    serve(bandit, 2500, lambda arm, level, now: hill(arm, tops[level]), lambda rng: rng.integers(49))
    means = serve(bandit, 200, lambda arm, level, now: hill(arm, tops[level]), lambda rng: 49)
    assert means[100:].mean() > 0.65  # the shared best arm earns 0.3


@pytest.mark.parametrize(
    "top",
    [
        lambda now: 0.25 if now < 3000 else 0.75,
        slow(lambda now: 0.2 + now / 8000),
        lambda now: 0.5 + 0.3 * math.sin(now / 500),
    ],
    ids=["jump", "slide", "season"],
)
def test_it_follows_a_peak_that_moves(top):
    means = serve(lb.Bandit(UNIT, drift=True, seed=0), 5000, lambda arm, _, now: hill(arm, top(now)))
    assert means[3500:].mean() > 0.77


def test_a_shift_of_the_whole_level_costs_little():
    def mean(arm, _, now):
        return 0.6 * hill(arm, 0.6) + 0.4 * (now < 3000)

    assert serve(lb.Bandit(UNIT, drift=True, seed=0), 5000, mean)[3000:].mean() > 0.6 * 0.85 - 0.035


def test_a_new_peak_is_found_far_from_an_old_one_that_has_not_changed():
    def mean(arm, _, now):
        return max(0.7 * hill(arm, 0.2, 0.1), (now > 3000) * hill(arm, 0.8, 0.1))

    assert serve(lb.Bandit(UNIT, drift=True, seed=0), 9000, mean)[-500:].mean() > 0.75


def test_contexts_and_drift_together():
    def mean(arm, kind, now):
        return hill(arm, {"a": 0.2, "b": 0.5}[kind] + 0.3 * (now > 1200), 0.15)

    bandit = lb.Bandit(UNIT, context=lb.Choice(list("ab")), drift=True, seed=0)
    assert serve(bandit, 2500, mean, lambda rng: "ab"[rng.integers(2)])[-500:].mean() > 0.75


@pytest.mark.parametrize("kind", ["normal", "rare", "heavy"])
def test_the_detector_is_seldom_fooled_and_soon_sure(kind):
    rng, detector = np.random.default_rng(0), Detector()
    errors = {
        "normal": rng.normal(size=20_000),
        "rare": ((rng.random(20_000) < 0.02) - 0.02) / 0.14,
        "heavy": rng.standard_t(3, 20_000) / 3**0.5,
    }[kind]
    errors[19_000:] -= 1
    alarms = [(now, began) for now, error in enumerate(errors) if (began := detector.hear(now, error))]
    assert sum(now < 19_000 for now, _ in alarms) <= 1
    now, began = next(alarm for alarm in alarms if alarm[0] >= 19_000)
    assert 18_950 < began <= now < 19_060


def bid(rounds, seed, value, **options):
    """The bids made. One above the market's price pays that price, and earns `value`."""
    rng, bids = np.random.default_rng(seed), []
    bandit = lb.Bandit(lb.Interval(0.1, 10, step=0.1), seed=seed, **options)
    for price, worth in zip(
        rng.lognormal(math.log(2), 0.7, rounds).tolist(), value(rng, rounds).tolist(), strict=True
    ):
        trial = bandit.ask()
        bandit.tell(trial.id, worth - price if trial.arm > price else 0.0)
        bids.append(trial.arm)
    return np.array(bids)


def share_of_best(bids, worth):
    prices = np.sort(np.random.default_rng(0).lognormal(math.log(2), 0.7, 10**5))
    earned = np.append(0, np.cumsum(worth - prices))
    return earned[prices.searchsorted(bids)].mean() / earned.max()


def rare_win(rng, rounds):
    return 600.0 * (rng.random(rounds) < 0.005)


def test_rare_large_wins_do_not_leave_it_at_the_lowest_bid():
    assert share_of_best(bid(40_000, 0, rare_win, reward_range=(-10, 600))[20_000:], 3) > 0.6


@pytest.mark.slow
@pytest.mark.xfail(strict=True, reason="it earns 81% on average")
def test_it_earns_most_of_what_rare_large_wins_allow():
    shares = [share_of_best(bid(200_000, seed, rare_win, reward_range=(-10, 600)), 3) for seed in range(8)]
    assert fmean(shares) > 0.82
    assert min(shares) > 0.6


def test_heavy_tails_need_no_range():
    def pareto(rng, rounds):
        return 1 + rng.pareto(1.5, rounds)

    assert fmean(share_of_best(bid(20_000, seed, pareto, reward_range=None), 3) for seed in range(3)) > 0.82


@pytest.mark.parametrize("unit", [1e-9, slow(1), 1e12])
def test_latency_needs_no_upper_bound_and_no_unit(unit):
    rng, bandit = np.random.default_rng(0), lb.Bandit(UNIT, reward_range=None, minimize=True, seed=0)
    arms = []
    for factor in rng.lognormal(0, 0.6, 3000).tolist():
        arms.append((trial := bandit.ask()).arm)
        bandit.tell(trial.id, unit * factor * (20 + 300 * (trial.arm - 0.3) ** 2))
    assert np.median(np.abs(np.subtract(arms[2000:], 0.3))) < 0.06


@pytest.mark.slow
@pytest.mark.parametrize("drift", [False, True])
def test_the_approximate_interval_has_about_its_confidence(drift):
    def mean(arm, x, now):
        return hill(arm, 0.3 + 0.4 * (now / 2000 if drift else x))

    held = []
    for seed in range(30):
        bandit = lb.Bandit(UNIT, seed=seed, **({"drift": True} if drift else {"context": UNIT}))
        serve(bandit, 2000, mean, lambda rng: None if drift else rng.random(), seed)
        for x in [None] if drift else [0.1, 0.5, 0.9]:
            found = [bandit.best(context=x, confidence=confidence) for confidence in (0.95, 0.1)]
            held.append([best.low <= mean(best.arm, x, 2000) <= best.high for best in found])
    wide, narrow = np.mean(held, axis=0)
    assert wide >= 0.9
    assert narrow < 0.5
