"""Contexts and drift, as far as they do not depend on a model."""

import copy
import dataclasses
import math
import pickle
from statistics import NormalDist

import numpy as np
import pandas as pd
import pytest
from live_cases import POLICIES, PRICES, SPACES, VISITORS, Explorer, Listener, plain, sql, summary, visitor

import lipband as lb
from lipband.live import state_of
from lipband.live.learner import Learner

pytestmark = pytest.mark.usefixtures("no_waiting_for_the_disk")
PHONE = {"device": "phone", "basket": 12.5, "visits": 3}


def test_a_trial_keeps_its_context(place):
    bandit = lb.Bandit(PRICES, context=VISITORS, path=place)
    given = dict(PHONE)
    trials = [bandit.ask(context=given), *bandit.ask_many(2, context=visitor(1), within=(20, 30))]
    given["basket"] = 99
    assert [trial.context for trial in trials] == [PHONE, visitor(1), visitor(1)]
    assert copy.copy(bandit).pending == pickle.loads(pickle.dumps(trials)) == trials
    assert len({*trials, bandit.trial(1)}) == 3
    assert isinstance(trials[0], lb.Trial)
    assert bandit.context.spaces.keys() == VISITORS.keys()


def test_a_trial_without_a_context_has_the_fields_that_it_always_had():
    trial = lb.Bandit(PRICES, drift=True).ask()
    assert (trial.context, dataclasses.astuple(trial)) == (None, (1, trial.arm))


def test_a_policy_is_told_each_reward_with_its_own_context(place):
    policy = Listener()
    bandit = lb.Bandit(PRICES, context=VISITORS, policy=policy, path=place)
    first, second = (bandit.ask(context=visitor(number)) for number in (1, 2))
    bandit.tell(second.id, 0.25)
    bandit.observe([first.arm], [1], [PHONE])
    bandit.tell(first.id, 0.5)
    assert policy.asked[:2] == [visitor(1), visitor(2)]
    assert policy.told == [(0.25, visitor(2)), (1, PHONE), (0.5, visitor(1))]
    if place:
        lb.Bandit.open(place, policy=(again := Listener()))
        assert (again.asked, again.told) == (policy.asked, policy.told)


@pytest.mark.parametrize("name", ["zooming", "thompson", "hoo", "own"])
def test_a_policy_that_ignores_them_runs_as_without(name):
    options = {"policy": POLICIES[name], "horizon": 100, "seed": 0}
    bandit, blind = lb.Bandit(PRICES, context=VISITORS, drift=True, **options), lb.Bandit(PRICES, **options)
    for number in range(100):
        trial = bandit.ask(context=visitor(number))
        assert trial.arm == blind.ask().arm
        for each in (bandit, blind):
            each.tell(trial.id, trial.arm / 80)
    best = bandit.best(context=PHONE)
    assert dataclasses.astuple(best) == dataclasses.astuple(blind.best())
    assert (best.approximate, blind.best().approximate) == (True, False)


@pytest.mark.parametrize("name", SPACES)
def test_any_space_can_be_the_contexts(name, path):
    space = SPACES[name][0]
    contexts = [trial.arm for trial in lb.Bandit(space, policy=Explorer(), seed=0).ask_many(4)]
    bandit = lb.Bandit(PRICES, context=space, path=path)
    trials = [bandit.ask(context=context) for context in contexts]
    bandit.observe([9] * 4, [1] * 4, contexts)
    assert [plain(trial.context) for trial in trials] == list(map(plain, contexts))
    if name == "function":
        with pytest.raises(ValueError, match=r"pass it again, as in Bandit.open\(path, context="):
            lb.Bandit.open(path)
    found = lb.Bandit.open(path, context=space if name == "function" else None, rebuild=True)
    assert (found.pending, found.observations, copy.copy(found).pending) == (trials, 4, trials)
    with pytest.raises(ValueError, match="context must be the file's"):
        lb.Bandit.open(path, context=VISITORS)


def test_a_dict_of_spaces_is_a_space(path):
    space = {
        "threads": lb.Integers(1, 64),
        "rate": lb.Interval(1e-6, 0.1, log=True),
        "gc": lb.Choice(["a", "b"]),
    }
    bandit = lb.Bandit(space, policy=Listener(), path=path)
    trial = bandit.ask(within={"threads": (2, 4), "gc": "b"})
    bandit.tell(trial.id, 1)
    assert (trial.arm["threads"] in (2, 3, 4), trial.arm["gc"]) == (True, "b")
    assert lb.Bandit.open(path, space=space, policy=Listener()).best().arm == trial.arm


@pytest.mark.parametrize(
    ("context", "message"),
    [
        (None, r"context must be given, as this bandit's contexts are Fields"),
        ({"device": "phone", "visits": 3}, "context: field 'basket' is missing"),
        (PHONE | {"age": 3}, "context: field 'age' is unknown"),
        (PHONE | {"basket": 501}, r"context: field 'basket' must be in Interval\(0, 500\), got 501"),
        (PHONE | {"basket": math.nan}, "context: field 'basket' must be a finite number"),
        (PHONE | {"device": "tv"}, "context: field 'device' must be one of the labels"),
        ("phone", "context: expected a dict with the fields"),
    ],
)
def test_a_bad_context_changes_nothing(context, message):
    bandit = lb.Bandit(PRICES, context=VISITORS)
    for call in (bandit.ask, bandit.best, lambda context: bandit.ask_many(2, context=context)):
        with pytest.raises((TypeError, ValueError), match=message):
            call(context=context)
    with pytest.raises((TypeError, ValueError), match=f"row 2: {message}.*; no row was loaded"):
        bandit.observe([9, 9], [1, 1], [PHONE, context])
    assert (bandit.ask(context=PHONE).id, bandit.observations) == (1, 0)


def test_contexts_where_there_are_none_and_the_reverse(path):
    blind, bandit = lb.Bandit(PRICES, path=path), lb.Bandit(PRICES, context=lb.Interval(0, 1))
    for call, message in [
        (
            lambda: blind.ask(context=0.5),
            "context must be left out, as this bandit was made without context=",
        ),
        (lambda: blind.best(context=0.5), "context must be left out"),
        (lambda: blind.observe([9], [1], [0.5]), "contexts must be left out"),
        (lambda: lb.Bandit.open(path, context=PRICES), "context must be the file's, .* the file has none"),
        (lambda: bandit.observe([9], [1]), r"contexts must be given, as .* are Interval\(0, 1\)"),
        (lambda: bandit.observe([9], [1], [0, 1]), "contexts and rewards must have the same length"),
        (lambda: bandit.ask(context=2), r"^context must be in Interval\(0, 1\), got 2"),
        (lambda: lb.Bandit(PRICES, context=["phone"]), "context must be a space"),
        (lambda: lb.Bandit(PRICES, drift="yes"), "drift must be True or False"),
    ]:
        with pytest.raises((TypeError, ValueError), match=message):
            call()


@pytest.mark.parametrize("form", [lambda rows: pd.DataFrame(rows, index=[7, 3, 5]), pd.DataFrame, iter, list])
def test_a_history_of_contexts_in_any_form(form):
    rows, policy = [visitor(number) for number in range(3)], Listener()
    bandit = lb.Bandit(PRICES, context=VISITORS, policy=policy)
    arm = bandit.ask(context=PHONE).arm
    bandit.observe([arm] * 3, [1] * 3, form(rows))
    bandit.observe([arm] * 3, [1] * 3, {name: [row[name] for row in rows] for name in reversed(VISITORS)})
    assert [context for _, context in policy.told] == rows * 2
    with pytest.raises(ValueError, match=r"the columns of contexts must have one length, got \[1, 2\]"):
        bandit.observe([arm], [1], {"device": ["phone"], "basket": [1, 2], "visits": [1]})


class Sure(Learner):
    """Its best arm is the context's basket, or the lowest that is allowed."""

    def __init__(self, settings):
        super().__init__(can_save=False)

    def check_history(self, sites):
        pass

    def apply(self, event):
        pass

    def estimate(self, context, region):
        return (context[1] if region is None else region.low.item(),), 0.75, 0.1


@pytest.mark.parametrize(
    ("options", "mean", "sd"),
    [
        ({"reward_range": (0, 80)}, 60, 8),
        ({"reward_range": (0, 80), "minimize": True}, 20, 8),
        ({"reward_range": None, "minimize": True}, -0.75, 0.1),
    ],
)
def test_a_learners_estimate_is_given_in_the_users_units(options, mean, sd, monkeypatch):
    monkeypatch.setattr("lipband.live.state.RuleLearner", Sure)
    bandit = lb.Bandit(PRICES, context=VISITORS, policy=Explorer(), **options)
    assert bandit.best(context=PHONE) is None
    bandit.observe([12.5, 12.5, 30], [1, 2, 3], [PHONE] * 3)
    best, radius = bandit.best(context=PHONE, confidence=0.9), NormalDist().inv_cdf(0.95) * sd
    assert dataclasses.astuple(best) == pytest.approx((12.5, mean, mean - radius, mean + radius, 2))
    assert best.approximate
    assert bandit.best(context=PHONE, within=(20, 30)).arm == 20


@pytest.mark.parametrize("options", [{"context": lb.Interval(0, 1)}, {"drift": True}, {}])
def test_the_ledger_does_not_grow_where_arms_are_played_once(options, monkeypatch):
    monkeypatch.setattr("lipband.live.ledger.MOST_ARMS", 200)
    bandit, sizes = lb.Bandit(PRICES, policy=Explorer(), seed=0, **options), []
    for share in np.random.default_rng(0).random(3000).tolist():
        request = {"context": share} if bandit.context else {} if options else {"within": (5, 60 + share)}
        trial = bandit.ask(**request)
        bandit.tell(trial.id, 1 - abs(trial.arm - 30) / 80)
        if trial.id % 20 == 0:
            sizes.append(sum(array.nbytes for array in state_of(bandit).ledger.save().values()))
    assert max(sizes[75:]) <= 1.05 * max(sizes[:75])
    best = bandit.best(**request)
    assert (bandit.observations, best.arm) == (3000, pytest.approx(30, abs=1))
    assert best.count > 100


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("DELETE FROM details WHERE id = 2", "event 2: its context is missing"),
        ("UPDATE details SET context = 7", r"event 1: its context: .* Interval\(0, 1\)"),
        (
            "UPDATE details SET context = 0.25 WHERE id = 2",
            "its context is not the one that trial 1 was given",
        ),
        ("DROP TABLE details", "no such table"),
    ],
)
def test_a_damaged_context_is_reported(statement, message, path):
    with lb.Bandit(PRICES, context=lb.Interval(0, 1), path=path) as bandit:
        bandit.tell(bandit.ask(context=0.5).id, 1)
        assert summary(lb.Bandit.open(path)) == summary(bandit)
    sql(path, "DELETE FROM snapshot")  # or the damaged events would not be read
    sql(path, statement)
    with pytest.raises(ValueError, match=f"damaged .*{message}"):
        lb.Bandit.open(path)
