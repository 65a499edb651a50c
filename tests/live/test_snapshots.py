"""A snapshot is only a cache: it saves a replay, and whatever it holds does no harm."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from live_cases import (
    POLICIES,
    PRICES,
    SPACES,
    VISITORS,
    play,
    play_untidily,
    snapshots_every,
    some_context,
    sql,
    summary,
)

import lipband as lb
from lipband.live import state_of
from lipband.live.stores import Snapshot, snapshots
from lipband.live.stores.sqlite import SqliteStore

pytestmark = pytest.mark.usefixtures("no_waiting_for_the_disk")


@pytest.fixture
def replayed(monkeypatch):
    """The positions of the events that are read from a log."""
    positions, read = [], SqliteStore.read

    def counted(store, after, until):
        positions.extend(range(after + 1, until + 1))
        return read(store, after, until)

    monkeypatch.setattr(SqliteStore, "read", counted)
    return positions


@pytest.mark.parametrize("name", ["auto", "zooming"])
@pytest.mark.parametrize("change", ["none", "version", "bytes", "event", "text", "gone", "asked"])
def test_only_this_releases_intact_snapshot_is_loaded(name, change, path, replayed, monkeypatch):
    snapshots_every(20, monkeypatch)
    with lb.Bandit(PRICES, policy=POLICIES[name], horizon=1000, seed=0, path=path) as bandit:
        play(bandit, 52)
        before = summary(bandit)
    match change:
        case "version":
            monkeypatch.setattr(snapshots, "__version__", "99")
        case "bytes":
            state = bytearray(sql(path, "SELECT state FROM snapshot")[0][0])
            state[len(state) // 2] ^= 1
            sql(path, "UPDATE snapshot SET state = ?", state)
        case "event":
            sql(path, "UPDATE snapshot SET event = event - 2")
        case "text":
            sql(path, "UPDATE snapshot SET event = 'x', state = 'y'")
        case "gone":
            sql(path, "DELETE FROM snapshot")
    assert summary(lb.Bandit.open(path, rebuild=change == "asked")) == before
    assert len(replayed) == (4 if change == "none" else 104)
    replayed.clear()
    lb.Bandit.open(path)
    assert len(replayed) <= 4  # the replay left a snapshot


@pytest.mark.parametrize("name", [name for name in POLICIES if name != "own"])
def test_every_policy_is_restored_without_the_log(name, path, replayed):
    space, within = SPACES["taxonomy" if name == "taxonomy-zoom" else "box"]
    options = {"policy": POLICIES[name], "horizon": 1000, "seed": 0}
    unbroken, stored = lb.Bandit(space, **options), lb.Bandit(space, path=path, **options)
    for bandit in (unbroken, stored):
        play_untidily(bandit, 12, within)
        bandit.observe([bandit.ask().arm], [0.5])
    lb.Bandit.open(path, rebuild=True)
    replayed.clear()
    assert play_untidily(lb.Bandit.open(path), 12, within) == play_untidily(unbroken, 12, within)
    assert replayed == []


def test_a_fit_is_replayed_by_one_opening_only(path, replayed):
    with lb.Bandit(lb.Interval(0, 1), seed=0, path=path) as bandit:
        bandit.observe(np.linspace(0, 1, 100), np.linspace(0, 1, 100))
        bandit.ask()  # which fits the model
    for _ in range(3):
        with lb.Bandit.open(path) as bandit:
            bandit.ask()
    assert replayed == [101, 102, 102, 103]


def test_a_snapshot_that_the_log_contradicts_is_passed_over(path):
    bandit = lb.Bandit(PRICES, seed=0, path=path)
    play(bandit, 3)
    state = state_of(bandit)
    state.store.write_snapshot(
        Snapshot(4, state.ledger.save() | state.learner.save() | {"asked": np.array(3)})
    )
    assert summary(lb.Bandit.open(path)) == summary(bandit)


def forge(name, path, attempts):
    """Changes a byte of the snapshot, and makes its checksum again. Gives how many were loaded."""
    space, within = SPACES["taxonomy" if name == "taxonomy-zoom" else "box"]
    more = {"context": VISITORS, "expire_after": 1e150, "expired_reward": 0} if name == "thompson" else {}
    bandit = lb.Bandit(space, policy=POLICIES[name], horizon=1000, seed=0, path=path, **more)
    play_untidily(bandit, 10, within)
    lb.Bandit.open(path, rebuild=True)
    ((position, original),), rng = sql(path, "SELECT event, state FROM snapshot"), np.random.default_rng(0)
    arrays, store, passed = snapshots.unpack(original), state_of(bandit).store, 0
    # As often in the header, or in a small array, as in a large one.
    ends = np.cumsum([0, original.index(b"\n"), *(array.nbytes for array in arrays.values() if array.size)])
    for part in rng.integers(len(ends) - 1, size=attempts):
        data = bytearray(original)
        data[rng.integers(ends[part], ends[part + 1]) + 1] = rng.integers(256)
        sql(path, "DELETE FROM snapshot")
        sql(path, "INSERT INTO snapshot VALUES (?, ?, ?)", position, store._checksum(position, data), data)
        for table in ("events", "details"):
            sql(path, f"DELETE FROM {table} WHERE id > ?", position)
        with lb.Bandit.open(path) as forged:
            passed += sql(path, "SELECT state FROM snapshot") == [(data,)]
            for trial in forged.pending:
                forged.tell(trial.id, 0.5)
            assert all(arm in space for arm in play_untidily(forged, 3, within))
            assert forged.best(context=some_context(forged)).arm in space
    return passed


TAPED_ALIKE = [
    pytest.param(name, marks=pytest.mark.slow) for name in ("elimination", "thompson", "taxonomy-zoom")
]


@pytest.mark.parametrize("name", ["auto", "zooming", "hoo", *TAPED_ALIKE])
def test_a_forged_snapshot_never_crashes(name, path):
    """In a process of its own, so that a crash fails this test alone."""
    script = (
        "import sys; from lipband.live.stores.sqlite import database; database.SYNC = 'OFF'\n"
        "from test_snapshots import forge; print(forge(*sys.argv[1:], 100))"
    )
    script = f"import sys; sys.path += {[str(folder) for folder in Path(__file__).parents[:2]]}\n{script}"
    passed = json.loads(subprocess.check_output([sys.executable, "-c", script, name, path]))
    assert 10 < passed < 90  # the forgeries do reach the checks, and some get through them
