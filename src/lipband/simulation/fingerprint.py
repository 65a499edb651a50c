"""A sweep as plain data, by which its results file knows it again.

Whatever is at its default is left out, so that a new option does not change the fingerprint of an old sweep.
"""

import dataclasses
import hashlib
import itertools
import json
import math
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from .. import _checks
from .._types import Ints, Site
from ..policies.radius import CheckedRadius
from ..policies.zooming import Zooming
from ..problems.axes import even_shares
from ..problems.contexts import draw_contexts
from ..problems.problem import Occasion, Problem, all_means, given_best, law_of, mean_at, varies
from ..spaces import geometry_of
from .feedback import Feedback

PROBES = 16
CONTEXTS, PROBED_ROUNDS = 1000, 20_000  # at which a varying mean is probed, without drift and with it


class Job(NamedTuple):
    policy: str
    horizon: int
    seed: int


def describe_sweep(
    policies: Mapping[str, Any],
    problems: Mapping[Job, Problem],
    feedbacks: Mapping[int, Feedback],
    rounds: Mapping[int, Ints],
) -> dict[str, Any]:
    """The last two are by horizon."""
    distinct = {(id(problem), job.horizon * problem.drift): problem for job, problem in problems.items()}
    digests = {key: _digest(problem, key[1]) for key, problem in distinct.items()}
    in_order = (digests[id(problem), job.horizon * problem.drift] for job, problem in problems.items())
    job, problem = next(iter(problems.items()))
    feedback = feedbacks[job.horizon]
    sweep = {
        "policies": describe(policies),
        "horizons": list(rounds),
        "seeds": list(dict.fromkeys(job.seed for job in problems)),
        "feedback": [feedback.soonest, feedback.latest, feedback.batch, feedback.lost],
        "problem": _hash("".join(in_order)),
    }
    if any(stops.tolist() != [horizon] for horizon, stops in rounds.items()):
        sweep["checkpoints"] = [stops.tolist() for stops in rounds.values()]
    if functions := [p.radius for p in policies.values() if isinstance(p, Zooming) and callable(p.radius)]:
        radii = (CheckedRadius(function, horizon).radii for function in functions for horizon in rounds)
        sweep["radius"] = _hash(str([f"{radius:.9g}" for ladder in radii for radius in ladder]))
    if feedback.delays is not None:
        sweep["delay"] = _hash(str(feedback.waits(4096, np.random.default_rng(0)).tolist()))
    batches = [each.batch_ends or each.batch for each in feedbacks.values()]
    if set(batches) != {feedback.batch}:
        sweep["batch"] = _hash(str(batches))
    if feedback.corrupt is not None:
        sweep["corrupt"] = [_corruption(feedback, problem, job.horizon), feedback.corrupt_budget]
    return sweep


def probed_mean(problem: Problem, site: Site) -> float:
    """With a context or drift, on one fixed occasion."""
    return next(_occasions(problem, 1, 1)).mean(site) if varies(problem) else mean_at(problem, site)


def describe(value: Any, depth: int = 0) -> Any:
    """A policy or a noise as plain data."""
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float):
        return repr(value)
    if isinstance(value, np.ndarray | np.generic):
        return describe(value.tolist(), depth)
    if depth > 8 or hasattr(value, "__qualname__"):
        return getattr(value, "__qualname__", None)
    if isinstance(value, list | tuple):
        return [describe(item, depth + 1) for item in value]
    if isinstance(value, Mapping):
        return {str(name): describe(item, depth + 1) for name, item in value.items()}
    fields = {name: item for name, item in getattr(value, "__dict__", {}).items() if not name.startswith("_")}
    if dataclasses.is_dataclass(value):
        fields = {
            field.name: getattr(value, field.name)
            for field in dataclasses.fields(value)
            if not np.array_equal(
                np.array(getattr(value, field.name), object), np.array(field.default, object)
            )
        }
    return {"kind": type(value).__qualname__, **describe(fields, depth)}


def _digest(problem: Problem, horizon: int) -> str:
    """A function cannot be stored, so it is known by its values at some fixed arms."""
    geometry, probes = geometry_of(problem.space), _probes(problem)
    words = [type(problem.noise).__name__]
    if varies(problem):
        words += [
            repr(problem.space),
            repr(problem.context),
            str(problem.drift),
            str(describe(problem.noise)),
        ]
        count = min(horizon, PROBED_ROUNDS) if problem.drift else CONTEXTS
        means = map(Occasion.mean, _occasions(problem, horizon, count), itertools.cycle(probes))
        words.append(_hash(" ".join(f"{mean:.9g}" for mean in means)))
        occasions = list(_occasions(problem, horizon, PROBES))
        numbers = [occasion.mean(site) for occasion in occasions for site in probes]
        numbers += [occasion.best() for occasion in occasions]
    else:
        if box := geometry.box:
            numbers = [*box.low, *box.high, box.p]
        elif geometry.size is None:
            words, numbers = [*words, repr(problem.space)], []
        else:
            finite = geometry.finite
            weights = np.sqrt(np.arange(1, finite.size + 1))
            ends = (finite.distances_from(point) for point in (0, finite.size - 1))
            numbers = [finite.size, *(np.sum(weights * values) for values in (all_means(problem), *ends))]
        for mean, outcomes in map(law_of(problem), probes):
            numbers += [mean, *outcomes]
    numbers += [geometry.exponent, problem.lipschitz or 0, given_best(problem) or 0, *problem.reward_range]
    return json.dumps([*words, *(f"{number:.9g}" for number in numbers)])


def _occasions(problem: Problem, horizon: int, count: int) -> Iterator[Occasion]:
    rounds = np.linspace(0, max(horizon - 1, 0), count).round().astype(np.int64).tolist()
    contexts = draw_contexts(problem, np.random.default_rng(0))
    return (Occasion(problem, context, now) for now, context in zip(rounds, contexts, strict=False))


def _probes(problem: Problem) -> list[Site]:
    geometry = geometry_of(problem.space)
    if geometry.fields:
        sites = geometry.sites_at_shares(even_shares(PROBES, geometry.width))
    elif box := geometry.box:
        shares = np.outer(np.arange(1, PROBES + 1), np.sqrt(np.arange(box.dim) + math.e)) % 1
        sites = box.low + shares * (box.high - box.low)
    else:
        sites = np.linspace(0, geometry.finite.size - 1, PROBES).round()[:, None]
    return list(map(tuple, sites.tolist()))


def _corruption(feedback: Feedback, problem: Problem, horizon: int) -> str:
    """Known by what it makes of some fixed rewards."""
    assert feedback.corrupt is not None
    geometry, rng = geometry_of(problem.space), np.random.default_rng(0)
    rounds = (np.geomspace(1, horizon, PROBES) - 1).astype(np.int64).tolist()
    told = [
        feedback.corrupt(geometry.arm(site), reward, now, rng)
        for site in _probes(problem)
        for reward in problem.reward_range
        for now in rounds
    ]
    return _hash(" ".join(f"{_checks.number('what corrupt returns', reward):.9g}" for reward in told))


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
