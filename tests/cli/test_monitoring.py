"""The commands `status`, `history` and `uplift` on a bandit that has been running."""

import csv
import dataclasses
import itertools
import json
import shlex
from pathlib import Path

import pytest
from click.testing import CliRunner
from live_cases import PRICES
from shift_alarms import shop

import lipband as lb
from lipband.cli import main


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("lipband.live.stores.sqlite.database.SYNC", "OFF")


def lipband(line, code=0):
    result = CliRunner().invoke(main, shlex.split(line), catch_exceptions=False)
    assert result.exit_code == code, result.output
    return json.loads(result.stdout) if "--json" in line else result.output


def serve(visits, count):
    *_, bandit = itertools.islice(visits, count)
    return bandit


def test_a_competitor_cuts_its_price_and_status_shows_it():
    visits = shop(0, lambda now: 22 if now < 1200 else 13, path="shop.db")
    serve(visits, 1200)
    assert "Warning" not in lipband("status shop.db")
    bandit = serve(visits, 300)
    facts, text = lipband("status shop.db --json"), lipband("status shop.db")
    rewards = bandit.history()["reward"]
    assert facts["all_time"]["mean"] == pytest.approx(sum(rewards) / 1500)
    assert facts["recent"]["mean"] == pytest.approx(sum(rewards[1200:]) / 300)
    assert facts["recent"]["mean"] < 0.6 * facts["all_time"]["mean"]
    assert facts["shift"]["trial"] == pytest.approx(1200, abs=50)
    assert f"Recent   {facts['recent']['mean']:.4g} +/- " in text
    assert "Warning  the means have moved" in text
    curve = bandit.plot(over="time").lines[0].get_ydata()
    assert curve[-8:].mean() < 0.6 * curve[16:32].mean()
    assert lipband("status shop.db --recent 7 --json")["recent"]["trials"] == 7


@pytest.mark.parametrize("drift", [False, True])
def test_only_a_bandit_without_drift_is_warned(drift):
    policy = lb.Grid(lb.Thompson(), size=2)
    bandit = lb.Bandit(PRICES, policy=policy, horizon=100, drift=drift, seed=0, path="shop.db")
    for trial in bandit.ask_many(100):
        bandit.tell(trial.id, float(trial.id > 50))
    assert ("Warning" in lipband("status shop.db")) != drift


def test_sales_alone_are_not_taken_for_the_average():
    bandit = lb.Bandit(PRICES, policy=lb.Grid(lb.Thompson(), size=2), horizon=100, path="shop.db")
    for trial in bandit.ask_many(60)[2::3]:
        bandit.tell(trial.id, 1)
    assert lipband("status shop.db --json")["all_time"] is None
    assert "too many trials are open" in lipband("status shop.db")


def test_status_says_when_its_recent_figures_are_old():
    bandit = lb.Bandit(PRICES, policy=lb.Grid(lb.Thompson(), size=2), horizon=1000, path="shop.db")
    for trial in bandit.ask_many(400):
        bandit.tell(trial.id, 1)
    later = bandit.ask_many(300)
    assert "Note" not in lipband("status shop.db")
    for trial in later[1::2]:
        bandit.tell(trial.id, 0)
    assert lipband("status shop.db --json")["recent"]["mean"] == 1
    assert "leave out the last 150 rewards" in lipband("status shop.db")


def test_history_is_printed_and_saved_with_labels_as_text():
    bandit = lb.Bandit(lb.Choice(["=1+1", "\x1b[2J"]), seed=0, path="shop.db")
    assert lipband("history shop.db").split()[:3] == ["trial", "time", "arm"]
    bandit.observe(["=1+1", "\x1b[2J"] * 15, [0, 1] * 15)
    bandit.ask()
    text = lipband("history shop.db")
    assert r'"\u001b[2J"' in text
    assert (len(text.splitlines()), text.splitlines()[-1]) == (22, "The last 20 of 31 rows")
    assert lipband("history shop.db --last 2 --json")["status"] == ["observed", "open"]
    assert lipband("history shop.db --json")["arm"] == bandit.history()["arm"]
    lipband("history shop.db --csv all.csv")
    rows = list(csv.DictReader(Path("all.csv").read_text().splitlines()))
    assert (len(rows), rows[0]["arm"], list(rows[0])) == (31, "'=1+1", list(bandit.history()))
    assert "the bandit's own file" in lipband("history shop.db --csv shop.db", 2)
    assert "baseline and holdout" in lipband("uplift shop.db", 2)


def test_one_of_a_kind_is_named_in_the_singular():
    lipband("init shop.db --interval 5 80")
    Path("sales.csv").write_text("arm,reward\n30,1\n")
    assert "Loaded 1 row; the bandit has 1 reward\n" in lipband("observe shop.db sales.csv")
    assert "1 reward at this arm" in lipband("best shop.db")
    assert "Loaded 1 row; the bandit has 2 rewards\n" in lipband("observe shop.db sales.csv")


def test_the_shell_shows_the_uplift():
    lipband("init shop.db --interval 5 80 --reward-range 0 80 --baseline 50 --holdout 0.5 --seed 0")
    assert lipband("uplift shop.db --json")["trials"] == 0
    bandit = lb.Bandit.open("shop.db")
    for trial in bandit.ask_many(200):
        bandit.tell(trial.id, 10 if trial.arm == 50 else 30)
    found, text = bandit.uplift(), lipband("status shop.db")
    assert lipband("status shop.db --json")["uplift"] == dataclasses.asdict(found)
    assert f"beside the baseline's 10, 95% interval {found.low:+.4g} to {found.high:+.4g}" in text
    assert lipband("status shop.db --json")["baseline"] == 50
    assert "Baseline 50.0, for 50% of the trials" in text
    assert lipband("uplift shop.db --confidence 0.5 --json")["low"] > found.low > 0


@pytest.mark.parametrize(("label", "shown"), [(1, "1"), ("1", "'1'"), ("2", "2")])
def test_labels_that_are_spelt_alike_are_shown_apart(label, shown):
    with lb.Bandit(lb.Choice([1, "1", "2"]), baseline=label, holdout=0.1, path="twins.db") as bandit:
        bandit.observe([label], [1])
    text = lipband("status twins.db")
    assert f"Best     {shown}: mean" in text
    assert f"Baseline {shown}, for" in text
    assert lipband("best twins.db").startswith(f"{shown}: mean")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("told", [0, 2])
def test_an_exported_reward_without_a_trial_is_not_taken_for_a_total(told):
    space, rewards = lb.Choice(["tea"]), [0, 1, 1]
    with lb.Bandit(space, path="tea.db") as bandit:
        for reward in rewards[:told]:
            bandit.tell(bandit.ask().id, reward)
        bandit.observe(["tea"] * (3 - told), rewards[told:])
    lipband("status tea.db --csv tea.csv")
    assert lb.files.read_history("tea.csv", space)[1].tolist() == rewards
