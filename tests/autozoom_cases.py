"""Spaces and worlds for AutoZoom's agent, and ways to drive it."""

import itertools
import math

import numpy as np
import pytest

import lipband as lb
from lipband._plan import Kernels
from lipband._saved import Saved
from lipband.policies import Briefing
from lipband.policies.autozoom.agent import Agent
from lipband.policies.autozoom.charts import chart_of
from lipband.policies.autozoom.policy import COMPILED
from lipband.reference import belief, curves, shifter
from lipband.spaces import as_space, geometry_of

FEATURES = np.random.default_rng(0).random((300, 3))
SPACES = {
    "interval": lb.Interval(5, 80),
    "ticks": lb.Interval(5, 80, step=0.5),
    "box": lb.Box([0, -1], [1, 3]),
    "wide box": lb.Box([0] * 20, [1] * 20),
    "points": lb.Points(FEATURES),
    "equal points": lb.Points(np.ones((5, 2))),
    "one point": lb.Points([[3.0]]),
    "graph": lb.Graph([(i, (i + step) % 60) for i in range(60) for step in (1, 7)]),
    "taxonomy": lb.Taxonomy(itertools.product("abc", repeat=4)),
    "no metric": lb.Metric(np.abs(np.subtract.outer(FEATURES[:40, 0], FEATURES[:40, 0])) ** 3),
    "no distances": lb.Metric(np.zeros((3, 3))),
    "constant axis": lb.Box([1, 3], [12, 3]),
    "log": lb.Interval(1e-6, 0.1, log=True),
    "huge integers": lb.Integers(1, 10**12),
    "choice": lb.Choice(range(40)),
    "fields": lb.Fields({"n": lb.Integers(1, 64), "gc": lb.Choice(list("abc")), "x": lb.Interval(0, 1)}),
}
VISITORS = lb.Fields(
    {"x": lb.Interval(0, 9), "device": lb.Choice(list("abc")), "product": lb.Choice(range(30))}
)
TWO_LARGE = lb.Fields({"shop": lb.Choice(range(20)), "item": lb.Points(FEATURES[:25])})
WORLDS = {name: (space, {}) for name, space in SPACES.items()} | {
    "no range": (SPACES["interval"], {"is_bounded": False}),
    "drift": (SPACES["interval"], {"drift": True}),
    "drift on a graph": (SPACES["graph"], {"drift": True}),
    "contexts": (SPACES["ticks"], {"context": VISITORS}),
    "contexts for fields": (SPACES["fields"], {"context": SPACES["taxonomy"]}),
    "contexts for a box": (SPACES["box"], {"context": VISITORS}),
    "one large category": (SPACES["box"], {"context": lb.Choice(range(99))}),
    "everything": (SPACES["interval"], {"context": TWO_LARGE, "drift": True, "is_bounded": False}),
}


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.slow)


def start(space, seed=0, twin=False, **options):
    kernels = Kernels(belief.KalmanFilter, curves.Curves, shifter.Shifter) if twin else COMPILED
    return Agent(Briefing(space, None, (0, 1), seed, **options), kernels)


def wavy(site):
    return 0.5 + 0.3 * math.sin(0.1 * sum(site))


def random_sites(space, rng, count):
    geometry = geometry_of(as_space(space))
    sites = chart_of(geometry).at(rng.random((count, geometry.width)))
    return np.array([geometry.site(geometry.arm(site)) for site in sites.tolist()])


def random_region(space, rng):
    geometry = geometry_of(space)
    arms = [geometry.arm(site) for site in random_sites(space, rng, 2 if geometry.box else 6).tolist()]
    if geometry.fields:
        return geometry.region({"gc": arms[0]["gc"], "x": (0.2, 0.3)})
    return geometry.region((np.min(arms, axis=0), np.max(arms, axis=0)) if geometry.box else set(arms))


def play(agent, mean, rounds, seed=0, within=None):
    """The sites played, with each reward told at once."""
    played, region = [], None if within is None else agent.domain.geometry.region(within)
    for draw in np.random.default_rng(seed).random(rounds):
        played.append(site := agent.choose(None, region))
        agent.open(site, region is not None)
        agent.close(site, None, agent.rounds - 1, 1, float(draw < mean(site)), 0.0)
    return np.array(played)


def busy_day(agent, name, steps, seed, follower=None):
    """The sites played amid regions, answers out of order, cancellations and history.

    A follower hears of all that happens, and chooses nothing.
    """
    (space, options), rng, waiting, played = WORLDS[name], np.random.default_rng(seed), [], []
    geometry, context_space = geometry_of(space), options.get("context")

    def tell_all(method, *arguments):
        for listener in filter(None, [agent, follower]):
            getattr(listener, method)(*arguments)

    for action in rng.random(steps):
        contexts = context_space and random_sites(context_space, rng, 7)
        if action < 0.5:
            region = random_region(space, rng) if action < 0.05 else None
            context = context_space and tuple(contexts[0].tolist())
            played.append(site := agent.choose(context, region))
            waiting.append((site, context, agent.rounds))
            tell_all("open", site, region is not None)
            assert geometry.site(geometry.arm(site)) == site
            assert region is None or region.holds(np.array([site]))[0]
        elif action < 0.51:
            tell_all("observe", random_sites(space, rng, 7), contexts, rng.random(7))
        elif waiting:
            site, context, when = waiting.pop(rng.integers(len(waiting)))
            if action < 0.55:
                tell_all("cancel", site)
            else:
                tell_all("close", site, context, when, 1, float(rng.random() < wavy(site)), 0.0)
    return played


def are_alike(one, other):
    one, other = one.save(), other.save()
    return one.keys() == other.keys() and all(np.array_equal(one[name], other[name]) for name in one)


def start_in(name, **more):
    space, options = WORLDS[name]
    return start(space, **options, **more)


def restored(name, arrays, events=1000):
    agent, geometry = start_in(name), geometry_of(WORLDS[name][0])
    agent.load(Saved(arrays, events, geometry.width, geometry.holds))
    return agent
