"""Kills, full disks, read-only files, and many writers."""

import contextlib
import os
import signal
import sqlite3
import tempfile
import threading
import time
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from live_cases import (
    PRICES,
    database_of,
    fork,
    play,
    reward_of,
    sales_history,
    snapshots_every,
    sql,
    succeeded,
    summary,
    write_lock,
)

import lipband as lb
from lipband.live.stores.sqlite import database

resource = pytest.importorskip("resource")
pytestmark = pytest.mark.filterwarnings("ignore:This process .* is multi-threaded")
NOBODY = 65534


def told(path):
    return sql(path, "SELECT trial, reward FROM events WHERE kind = 'tell' ORDER BY trial")


@pytest.mark.parametrize(
    ("place", "kills"),
    [
        ("sqlite", 50),
        pytest.param("sqlite", 200, marks=pytest.mark.slow),
        pytest.param("postgres", 200, marks=pytest.mark.postgres),
    ],
    indirect=["place"],
)
def test_kills_lose_no_acknowledged_reward(place, kills, monkeypatch):
    snapshots_every(15, monkeypatch)  # so kills hit snapshots too
    lb.Bandit(PRICES, seed=0, path=place).close()
    acknowledged = set()
    for kill, wait in enumerate(np.random.default_rng(0).uniform(0, 0.005, kills)):
        hear, say = os.pipe()

        def write(say=say):
            bandit = lb.Bandit.open(place)
            while True:
                trial = bandit.ask()
                bandit.tell(trial.id, reward_of(trial))
                os.write(say, b"%d\n" % trial.id)

        child = fork(write)
        os.close(say)
        with open(hear) as heard:
            if kill % 10:  # the others die while opening
                acknowledged.add(int(heard.readline()))
            time.sleep(wait)
            os.kill(child, signal.SIGKILL)
            assert os.waitpid(child, 0)[1] == signal.SIGKILL
            acknowledged.update(map(int, heard))
    lb.Bandit.open(place).ask()  # which waits for the last one's turn to end
    rewards = told(place)
    ids = [trial for trial, _ in rewards]
    assert len(ids) == len(set(ids)) <= len(acknowledged) + kills
    assert acknowledged <= set(ids)
    assert all(reward == reward_of(lb.Trial(trial, None)) for trial, reward in rewards)
    resumed = summary(lb.Bandit.open(place))
    assert resumed[0] == len(ids)
    assert resumed == summary(lb.Bandit.open(place, rebuild=True))


def test_every_commit_is_synced(path):
    file = database_of(lb.Bandit(PRICES, path=path))
    assert file.query("PRAGMA synchronous") + file.query("PRAGMA journal_mode") == [(2,), ("wal",)]


@pytest.mark.usefixtures("no_waiting_for_the_disk")
def test_no_commit_can_overlap_a_checkpoint(path, monkeypatch):
    """Or SQLite before 3.51.3 could lose it."""
    could_write, connect = [], sqlite3.connect

    def watch(statement):
        if "wal_checkpoint" in statement:
            could_write.append(False)
            with contextlib.suppress(sqlite3.OperationalError), write_lock(path):
                could_write[-1] = True

    def watched(*given, **options):
        connection = connect(*given, **options)
        connection.set_trace_callback(watch)
        return connection

    monkeypatch.setattr(sqlite3, "connect", watched)
    bandit = lb.Bandit(PRICES, policy=lb.Grid(size=2), horizon=10**4, path=path)
    assert database_of(bandit).query("PRAGMA wal_autocheckpoint") == [(0,)]
    play(bandit, 1600)
    assert os.path.getsize(f"{path}-wal") < 1300 * 4096  # so it has been folded in, and begun again
    lb.Bandit.open(path).close()
    assert could_write == [False] * 5


@pytest.mark.parametrize("spare", range(6))
def test_running_out_of_descriptors_is_called_that(path, spare):
    def open_many():
        resource.setrlimit(
            resource.RLIMIT_NOFILE, (100 + spare, resource.getrlimit(resource.RLIMIT_NOFILE)[1])
        )
        bandits = []
        with pytest.raises(OSError, match="Too many open files"):
            bandits.extend(lb.Bandit(PRICES, path=path.with_name(f"{number}.db")) for number in range(100))
        assert bandits[0].ask().id == 1

    lb.Bandit(PRICES, path=path).ask()  # for its imports
    assert succeeded(fork(open_many))


def test_a_file_that_cannot_grow_agrees_with_memory(path):
    def fill():
        bandit, spared = lb.Bandit(PRICES, seed=0, path=path), lb.Bandit(PRICES, seed=0)
        assert play(bandit, 20) == play(spared, 20)
        trial = bandit.ask()
        assert trial == spared.ask()
        unlimited = resource.getrlimit(resource.RLIMIT_FSIZE)
        resource.setrlimit(resource.RLIMIT_FSIZE, (os.path.getsize(f"{path}-wal"), unlimited[1]))
        for change in (bandit.ask, lambda: bandit.tell(trial.id, 1), lambda: bandit.observe([9], [1])):
            with pytest.raises(OSError, match="is full"):
                change()
            assert summary(bandit) == summary(spared) == summary(lb.Bandit.open(path))
        resource.setrlimit(resource.RLIMIT_FSIZE, unlimited)
        bandit.tell(trial.id, 1)
        spared.tell(trial.id, 1)
        assert play(bandit, 20) == play(spared, 20)

    assert succeeded(fork(fill))
    assert lb.Bandit.open(path).observations == 41


def test_a_full_disk_takes_none_of_a_history(path):
    bandit = lb.Bandit(PRICES, reward_range=(0, 80), path=path)
    play(bandit, 5)
    before = summary(bandit)
    database_of(bandit).query("PRAGMA max_page_count = 10")
    with pytest.raises(OSError, match="the disk is full, so nothing was recorded"):
        bandit.observe(*sales_history(2000, 0))
    assert summary(bandit) == before == summary(lb.Bandit.open(path))


def test_no_room_for_a_snapshot_is_no_error(path, monkeypatch):
    snapshots_every(4, monkeypatch)
    bandit = lb.Bandit(PRICES, policy=lb.Grid(size=1000), horizon=100, path=path)
    database_of(bandit).query("PRAGMA max_page_count = 6")
    play(bandit, 10)
    assert sql(path, "SELECT * FROM snapshot") == []
    assert len(told(path)) == 10


@pytest.mark.parametrize("folder_mode", [0o555, 0o777])
def test_a_read_only_file_can_be_read_and_not_changed(folder_mode):
    def read():
        if os.getuid() == 0:  # whom no permission stops
            os.setuid(NOBODY)
        bandit = lb.Bandit.open(path)
        for change in (bandit.ask, lambda: bandit.tell(trial.id, 1), lambda: bandit.observe([9], [1])):
            with pytest.raises(PermissionError, match="read-only"):
                change()
            assert summary(bandit) == before

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "bandit.db")
        with lb.Bandit(PRICES, path=path) as bandit:
            play(bandit, 5)
            trial, before = bandit.ask(), summary(bandit)
        content = path.read_bytes()
        path.chmod(0o444)
        path.parent.chmod(folder_mode)
        assert succeeded(fork(read))
        assert (path.read_bytes(), list(path.parent.iterdir())) == (content, [path])


def test_a_writer_gives_up_on_a_lock_that_is_never_released(path, monkeypatch):
    monkeypatch.setattr(database, "PATIENCE", 0.05)
    bandit = lb.Bandit(PRICES, path=path)
    with write_lock(path):
        with pytest.raises(TimeoutError, match="stayed locked"):
            bandit.ask()
        assert bandit.pending == []
    assert bandit.ask().id == 1


def test_opening_gives_up_its_snapshot_sooner_than_wait_for_a_writer(path, monkeypatch):
    with lb.Bandit(PRICES, seed=0, path=path) as bandit:
        play(bandit, 30)
    sql(path, "DELETE FROM snapshot")
    pauses = [1.0]
    monkeypatch.setattr(database, "time", SimpleNamespace(monotonic=lambda: sum(pauses), sleep=pauses.append))
    with write_lock(path):
        bandit = lb.Bandit.open(path)
    assert 1 < sum(pauses) < 3
    assert bandit.observations == 30


@pytest.mark.parametrize("sync", ["OFF", pytest.param("FULL", marks=pytest.mark.slow)])
def test_four_processes_share_a_file(path, sync, monkeypatch):
    monkeypatch.setattr(database, "SYNC", sync)  # 16,000 syncs can take a minute

    def work():
        try:
            bandit = lb.Bandit(PRICES, seed=0, path=path)
        except FileExistsError:
            bandit = lb.Bandit.open(path)
        play(bandit, 2000)

    assert [succeeded(child) for child in [fork(work) for _ in range(4)]] == [True] * 4
    assert told(path) == [(trial, reward_of(lb.Trial(trial, None))) for trial in range(1, 8001)]
    bandit = lb.Bandit.open(path, rebuild=True)  # which would warn had any worker chosen from a stale state
    assert (bandit.observations, bandit.pending) == (8000, [])


def test_a_bandit_opened_before_a_fork_serves_both_sides(path):
    bandit = lb.Bandit(PRICES, path=path)
    play(bandit, 10)
    children = [fork(lambda: play(bandit, 100)) for _ in range(2)]
    play(bandit, 10)
    bandit.close()
    assert [succeeded(child) for child in children] == [True, True]
    assert lb.Bandit.open(path).observations == 220


def test_threads_share_a_file_and_one_answer_wins(path):
    shared = lb.Bandit(PRICES, path=path)
    trials, accepted = shared.ask_many(100), []

    def answer(bandit):
        for trial in trials:
            with contextlib.suppress(ValueError):
                bandit.tell(trial.id, 0.5)
                accepted.append(trial.id)

    bandits = [shared, shared, lb.Bandit.open(path), lb.Bandit.open(path)]
    threads = [threading.Thread(target=answer, args=[bandit]) for bandit in bandits]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert sorted(accepted) == [trial for trial, _ in told(path)] == list(range(1, 101))
    assert [bandit.observations for bandit in bandits] == [100] * 4
