"""A share of the trials gets the baseline."""

import copy

import numpy as np
import pytest
from live_cases import POLICIES, PRICES, play, play_untidily, reward_of, snapshots_every, summary

import lipband as lb
from lipband.live import state_of
from lipband.live.events import Asked

pytestmark = pytest.mark.usefixtures("no_waiting_for_the_disk")


def asks(bandit):
    store = state_of(bandit).store
    return [event for _, event in store.read(0, store.length()) if isinstance(event, Asked)]


def test_that_share_gets_the_baseline_at_random(place):
    bandit = lb.Bandit(PRICES, baseline=29.99, holdout=0.2, seed=1, path=place)
    arms = np.array([trial.arm for trial in bandit.ask_many(4000)])
    marks = np.array([asked.held_out for asked in asks(bandit)])
    assert (marks == (arms == 29.99)).all()
    assert marks.mean() == pytest.approx(0.2, abs=0.02)
    assert marks[1:][marks[:-1]].mean() == pytest.approx(0.2, abs=0.05)


def test_the_draws_follow_from_the_seed_alone():
    def marks(seed, name):
        bandit = lb.Bandit(PRICES, baseline=30, holdout=0.5, seed=seed, policy=POLICIES[name], horizon=99)
        play(bandit, 40)
        return [asked.held_out for asked in asks(bandit)]

    assert marks(0, "auto") == marks(0, "ucb1") != marks(1, "ucb1")


def test_a_request_that_forbids_the_baseline_has_no_draw(place):
    bandit = lb.Bandit(PRICES, baseline=30, holdout=0.9, seed=0, path=place)
    assert all(40 <= trial.arm <= 50 for trial in bandit.ask_many(20, within=(40, 50)))
    bandit.ask_many(40, within=(20, 50))
    marks = [asked.held_out for asked in asks(bandit)]
    assert (set(marks[:20]), set(marks[20:])) == ({None}, {True, False})


@pytest.mark.parametrize("name", ["zooming", "thompson", "own"])
def test_a_rule_chooses_as_if_there_were_no_held_out_trials(name):
    def arms(**more):
        bandit, found = lb.Bandit(PRICES, policy=POLICIES[name], horizon=999, seed=0, **more), []
        while len(found) < 60:
            trial = bandit.ask()
            bandit.tell(trial.id, trial.arm / 80)
            found += [trial.arm] * (trial.arm != 29.99)
        return found

    assert arms(baseline=29.99, holdout=0.3) == arms()


@pytest.mark.parametrize("name", ["auto", "ucb1", "own"])
def test_it_carries_on_alike_after_reopening(name, place, monkeypatch):
    snapshots_every(7, monkeypatch)
    options = {"policy": POLICIES[name], "horizon": 999, "seed": 0, "baseline": 25, "holdout": 0.4}
    bandit, twin = lb.Bandit(PRICES, path=place, **options), lb.Bandit(PRICES, **options)
    assert play_untidily(bandit, 12, (20, 30)) == play_untidily(twin, 12, (20, 30))
    bandit = copy.deepcopy(bandit)
    marks = [[asked.held_out for asked in state_of(each).ledger.open.values()] for each in (bandit, twin)]
    assert marks[0] == marks[1]
    assert True in marks[0]
    for each in (bandit, twin):
        for trial in each.pending:
            each.tell(trial.id, reward_of(trial))
    assert (play(bandit, 20), summary(bandit)) == (play(twin, 20), summary(twin))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"holdout": 0.1}, "holdout needs baseline"),
        ({"baseline": 30}, "baseline needs holdout"),
        ({"baseline": 30, "holdout": 1}, "holdout must be a share"),
        ({"baseline": 30, "holdout": -0.1}, "holdout must be a share"),
        ({"baseline": 81, "holdout": 0.1}, r"baseline must be in Interval\(5, 80\)"),
    ],
)
def test_a_bad_holdout_is_refused_and_leaves_no_file(options, cause, path):
    with pytest.raises(ValueError, match=cause):
        lb.Bandit(PRICES, path=path, **options)
    assert not path.exists()
