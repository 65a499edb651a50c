import dataclasses
import math

import numpy as np
import pytest
from uplift_figures import CASES, looks

import lipband as lb
from lipband.live import review_of
from lipband.live.intervals.forecasts import forecasts
from lipband.live.intervals.uplift import SHARES, STAKES

pytestmark = pytest.mark.usefixtures("no_waiting_for_the_disk")


def experiment(**options):
    """Its policy always plays 1, and its baseline is 0."""
    policy = lb.Grid(lb.Thompson(), arms=[1])
    options = {"policy": policy, "holdout": 0.25, "seed": 0} | options
    return lb.Bandit(lb.Interval(0, 1), baseline=0, horizon=10**6, **options)


def serve(bandit, count, chances=(0.3, 0.6), seed=0, pay=1):
    for draw in np.random.default_rng(seed).random(count).tolist():
        trial = bandit.ask()
        bandit.tell(trial.id, pay * float(draw < chances[round(trial.arm)]))
    return bandit


def test_it_finds_the_gain_on_every_store(place):
    bandit = experiment(path=place)
    assert bandit.uplift() == lb.Uplift(0, -1, 1, None, 0, 0, False)
    found, history = serve(bandit, 1000).uplift(), bandit.history()
    assert found.low < 0.3 < found.high < found.low + 0.24
    assert (found.mean, found.baseline_mean) == pytest.approx((0.3, 0.3), abs=0.08)
    assert (found.trials, found.held_out) == (1000, sum(history["held_out"]))
    assert bandit.uplift(confidence=0.999).low < found.low
    bandit.observe([1] * 50, [1] * 50)
    bandit.tell(bandit.ask(within=(0.5, 1)).id, 1)  # neither had a chance of the baseline
    assert bandit.uplift() == found


def test_it_is_in_the_users_units_and_costs_keep_their_sign():
    plain = serve(experiment(), 300).uplift()
    costs = serve(experiment(reward_range=(0, 80), minimize=True), 300, pay=80).uplift()
    assert (costs.mean, costs.low, costs.high) == pytest.approx(
        (80 * plain.mean, 80 * plain.low, 80 * plain.high)
    )


def test_without_a_range_it_is_approximate():
    bandit = experiment(reward_range=None, policy=None)
    found = serve(bandit, 12, pay=1e6).uplift()
    assert (found.low, found.high, found.approximate) == (-math.inf, math.inf, True)
    found = serve(bandit, 300, (0.1, 0.9), pay=1e6).uplift()
    assert 4e5 < found.low < 8e5 < found.high


def test_bad_input_is_refused():
    with pytest.raises(ValueError, match="baseline and holdout"):
        lb.Bandit(lb.Interval(0, 1)).uplift()
    with pytest.raises(ValueError, match="confidence"):
        experiment().uplift(confidence=95)


@pytest.mark.parametrize("answer", [0, 1])
def test_it_allows_for_the_worst_that_open_trials_may_bring(answer):
    bandit = experiment()
    waiting = bandit.ask_many(12)
    before = serve(bandit, 500).uplift()
    for trial in waiting:
        bandit.tell(trial.id, answer if trial.arm else 1 - answer)
    after = bandit.uplift()
    assert before.trials == after.trials
    assert before.low - 1e-9 <= after.low < after.high <= before.high + 1e-9
    assert (after.high if answer else after.low) == pytest.approx(before.high if answer else before.low)


def serve_sales_late(bandit, visitors, delay):
    """Refusals are told at once. The true uplift is 0.2."""
    sales = {}
    for now, draw in enumerate(np.random.default_rng(0).random(visitors).tolist()):
        trial = bandit.ask()
        if draw < (0.1, 0.3)[round(trial.arm)]:
            sales[now + delay] = trial.id
        else:
            bandit.tell(trial.id, 0)
        if now in sales:
            bandit.tell(sales.pop(now), 1)
    return bandit


@pytest.mark.parametrize("visitors", [2500, 3500], ids=["none has come", "the first have come"])
def test_sales_that_take_thousands_of_trials_are_not_taken_for_lost(visitors):
    found = serve_sales_late(experiment(), visitors, 3000).uplift()
    assert found.low < 0.2 < found.high
    assert not found.approximate


def test_it_is_approximate_while_it_takes_open_trials_for_lost():
    bandit = experiment()
    lost = bandit.ask_many(5)
    assert not serve(bandit, 900).uplift().approximate
    found = serve(bandit, 200).uplift()
    assert (found.trials, found.approximate) == (1100, True)
    for trial in lost:
        bandit.cancel(trial.id)
    assert bandit.uplift() == dataclasses.replace(found, approximate=False)


def test_a_forecast_uses_only_what_had_been_heard():
    bandit, rng = experiment(context=lb.Interval(0, 1)), np.random.default_rng(0)
    trials = []
    for context in rng.random(400).tolist():
        trials.append(bandit.ask(context=context))
        if len(trials) > 20:
            trial = trials.pop(rng.integers(20))
            bandit.tell(trial.id, trial.context)
    early = forecasts(review_of(bandit).history.rows, np.ones(400, bool))
    for trial in trials:
        bandit.tell(trial.id, 1)
    with pytest.warns(RuntimeWarning, match="cannot unlearn"):
        bandit.amend(1, 0)
    rows = review_of(bandit).history.rows
    assert forecasts(rows, np.ones(400, bool)).tolist() == early.tolist()
    assert np.std((early - rows["context"][:, 0])[200:]) < 0.1  # and it has learnt the context's effect


def test_each_end_is_where_the_mixed_wealth_reaches_two_over_the_risk(monkeypatch):
    monkeypatch.setattr("lipband.live.intervals.uplift.forecasts", lambda trials, _: np.zeros(len(trials)))
    bandit = serve(experiment(), 500)
    found, history = bandit.uplift(), bandit.history()
    effects = np.where(history["held_out"], -4, 4 / 3) * history["reward"]
    assert found.mean == pytest.approx(effects.mean())
    for sign, end in (1, found.low), (-1, found.high):
        wealths = [np.prod(1 + stake * effects) / np.exp(stake * 500 * end) for stake in sign * STAKES / 4]
        assert SHARES @ wealths == pytest.approx(40)


def test_a_wider_range_allows_for_the_larger_rewards():
    bandit = experiment(policy=None)
    bandit.change(reward_range=(0, 50))
    found = serve(bandit, 200, (0.1, 0.1), pay=50).uplift()
    assert -25 < found.low < 0 < found.high < 25


@pytest.mark.slow
@pytest.mark.parametrize("name", CASES)
def test_every_interval_holds(name):
    runs = [list(looks(CASES[name], seed, 3000, 100)) for seed in range(30)]
    assert sum(not all(found.low <= truth <= found.high for found, truth in run) for run in runs) <= 3
