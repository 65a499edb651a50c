"""Ctrl-C at any moment leaves a change wholly done or not at all, and no lock held."""

import copy
import itertools
import signal
import threading
import time
from collections import Counter
from traceback import walk_tb

import numpy as np
import pytest
from live_cases import POLICIES, PRICES, VISITORS, play, snapshots_every, some_context, summary, write_lock

import lipband as lb
from lipband.live import state_of

pytestmark = [
    pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs a timer's signal"),
    pytest.mark.usefixtures("no_waiting_for_the_disk", "alarm_is_ctrl_c"),
]
CALLS = ["ask", "tell", "cancel", "observe"]


@pytest.fixture
def alarm_is_ctrl_c():
    usual = signal.signal(signal.SIGALRM, signal.default_int_handler)
    yield
    signal.setitimer(signal.ITIMER_REAL, 0)
    signal.signal(signal.SIGALRM, usual)


def interrupted(seconds, call, *arguments):
    """The interrupt, if it came in time. Its traceback keeps the call's frames, as a notebook does."""
    try:
        signal.setitimer(signal.ITIMER_REAL, seconds)
        call(*arguments)
        signal.setitimer(signal.ITIMER_REAL, 0)
        time.sleep(0)  # a signal that has come but is not yet handled must not escape
    except KeyboardInterrupt as interrupt:
        return interrupt
    return None


def script(bandit, arm, rng):
    """Some calls that can follow each other, each as a method's name, its arguments and its options."""
    asked, waiting = state_of(bandit).ledger.asked, [trial.id for trial in bandit.pending]
    for call in rng.choice(CALLS, 30, p=[0.4, 0.25, 0.2, 0.15]).tolist():
        context = some_context(bandit, asked)
        if call == "observe":
            yield call, ([arm, arm], [0, 1], context and [context] * 2), {}
        elif call == "ask" or not waiting:
            waiting.append(asked := asked + 1)
            yield "ask", (), {"context": context, "key": f"request {asked}" if asked % 2 else None}
        else:
            yield call, (waiting.pop(len(waiting) // 2), rng.random())[: 1 + (call == "tell")], {}


def follow(bandit, calls, done):
    for call, arguments, options in calls:
        getattr(bandit, call)(*arguments, **options)
        done.append(call)


def counts(bandit):
    return bandit.observations, [trial.id for trial in bandit.pending]


def is_free(lock):
    found = []
    thread = threading.Thread(
        target=lambda: found.append(lock.acquire(blocking=False) and not lock.release())
    )
    thread.start()
    thread.join()
    return found[0]


@pytest.mark.parametrize(
    ("name", "wanted"),
    [
        ("auto", 200),
        ("ucb1", 1000),
        pytest.param("auto", 1000, marks=pytest.mark.slow),
        pytest.param("hct with contexts", 1000, marks=pytest.mark.slow),
    ],
)
def test_many_interrupts(name, wanted, place, monkeypatch):
    name, _, has_contexts = name.partition(" ")
    more = {"context": VISITORS, "expire_after": 1e6, "expired_reward": 0} if has_contexts else {}
    snapshots_every(16, monkeypatch)
    rng, hits, span = np.random.default_rng(0), Counter(), 1e-3
    wanted = 200 if isinstance(place, str) else wanted  # a connection is made again after each

    def has_enough():
        return hits.total() >= wanted and min(hits[call] for call in CALLS) > wanted / 100

    for life in itertools.takewhile(lambda _: not has_enough(), range(300)):
        path = place and place.with_name(f"{life}.db")
        options = {"policy": POLICIES[name], "horizon": 10**5, "seed": life} | more
        bandit, spared = lb.Bandit(PRICES, path=path, **options), lb.Bandit(PRICES, **options)
        arm = play(bandit, 1)[0]
        play(spared, 1)
        for _ in range(100):
            calls, done = list(script(spared, arm, rng)), []
            kept = interrupted(1e-6 + span * rng.random(), follow, bandit, calls, done)
            span *= 0.9 if len(done) > 6 else 1.1  # so that it falls among the first few calls
            assert is_free(state_of(bandit).store.lock)
            if isinstance(path, str):
                assert not state_of(bandit).store.has_turn()
            elif path:
                with write_lock(path):
                    pass
            follow(spared, calls[: len(done)], [])
            if counts(bandit) != counts(spared):  # it must then have come after the whole change
                follow(spared, calls[len(done) :][:1], [])
            assert counts(bandit) == counts(spared)
            frames = [frame.f_code.co_name for frame, _ in walk_tb(kept and kept.__traceback__)]
            hits.update(frame for frame in frames[2:3] if frame in CALLS)
        assert summary(bandit) == summary(spared)
        assert play(bandit, 10) == play(spared, 10)  # so the policy got just what the ledger did
        if path:
            with bandit, lb.Bandit.open(path, rebuild=True) as rebuilt:
                assert summary(rebuilt) == summary(spared)
    assert has_enough()


CORRECTIONS = {
    "amend": lambda bandit, number: bandit.amend(1 + number % 3, number % 97 / 97 or None),
    "change": lambda bandit, number: bandit.change(lb.Choice(["a", number, -number]), (0, 2 + number % 2)),
}


@pytest.mark.parametrize("call", CORRECTIONS)
def test_an_interrupted_correction_is_whole_or_absent(call, place, monkeypatch):
    snapshots_every(4, monkeypatch)
    bandit, spared = (lb.Bandit(lb.Choice(["a", "b"]), seed=0, path=path) for path in (place, None))
    assert play(bandit, 3) == play(spared, 3)
    rng, span, undone, store = np.random.default_rng(0), 1e-3, 0, state_of(bandit).store
    for number in range(1, 300):
        if undone == 20:
            break
        length = store.length()
        kept = interrupted(1e-6 + span * rng.random(), CORRECTIONS[call], bandit, number)
        span *= 1.2 if kept else 0.8
        assert is_free(store.lock)
        if store.length() > length or not kept:
            CORRECTIONS[call](spared, number)
        else:
            undone += 1
        assert (bandit.observations, bandit.history()["reward"]) == (
            spared.observations,
            spared.history()["reward"],
        )
        assert (bandit.space.labels, bandit.reward_range) == (spared.space.labels, spared.reward_range)
    assert undone == 20
    assert play(bandit, 10) == play(spared, 10)
    assert summary(copy.copy(bandit)) == summary(spared)


def test_a_wait_for_the_lock_can_be_interrupted(path):
    bandit = lb.Bandit(PRICES, path=path)
    with write_lock(path):
        assert interrupted(0.02, bandit.ask)
    assert bandit.ask().id == 1


def test_an_interrupted_reading_holds_no_lock(path):
    writer = lb.Bandit(PRICES, policy=POLICIES["own"], path=path)
    reader = lb.Bandit.open(path, policy=POLICIES["own"])
    writer.ask_many(5000)
    kept = interrupted(0.002, reader.ask)
    assert kept
    writer.tell(1, 1)
    reader.tell(2, 1)
    assert (writer.observations, reader.observations) == (2, 2)
