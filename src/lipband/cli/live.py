"""The commands that drive and consult a live bandit."""

import dataclasses
from typing import Any

import click

from .. import _checks
from ..live import Estimate
from ..spaces import Space, fields_of, geometry_of
from .notation import read_labels, read_numbers, read_within, show_arm
from .options import with_options
from .output import json_option, report
from .place import Place, names_a_bandit
from .reports import confidence_option, context_option, estimate_facts, read_context, verdict

trial_argument = click.argument("trial", type=int)
REGION_OPTIONS = [
    click.option("--within", nargs=2, metavar="LOW HIGH", help="Allow only this range, or this box."),
    click.option("--among", multiple=True, metavar="LABEL", help="Allow only these arms; repeat for each."),
    click.option(
        "--where",
        multiple=True,
        metavar="NAME=VALUE",
        help="Allow a field only this value, or LOW..HIGH; may be repeated.",
    ),
]


region_options = with_options(REGION_OPTIONS)


@click.command()
@names_a_bandit
@context_option
@region_options
@click.option("--count", type=int, help="Ask for this many trials at once.")
@click.option("--key", help="Names the request: the same key gives the same trial again.")
@json_option
def ask(
    place: Place, context: tuple[str, ...], count: int | None, key: str | None, as_json: bool, **region: Any
) -> None:
    """Choose an arm and open a trial. Prints its id, a tab and the arm.

    The keys of --json are id, arm and any context. With --count it has a list of those, as trials.
    """
    if key is not None and count is not None:
        raise click.UsageError("give --key or --count, not both, as a key names one trial")
    with place.open() as bandit:
        request = {"context": read_context(bandit, context), "within": _allowed(bandit.space, **region)}
        trials = [bandit.ask(key=key, **request)] if count is None else bandit.ask_many(count, **request)
    facts = [dataclasses.asdict(trial) for trial in trials]
    lines = "\n".join(f"{trial.id}\t{show_arm(trial.arm)}" for trial in trials)
    report(as_json, facts[0] if count is None else {"trials": facts}, lines)


@click.command(context_settings={"ignore_unknown_options": True})  # so that a reward can be negative
@names_a_bandit
@trial_argument
@click.argument("reward", type=float)
@json_option
def tell(place: Place, trial: int, reward: float, as_json: bool) -> None:
    """Report the REWARD of an open TRIAL.

    The keys of --json are id and reward. The exit code is 3 if the trial was already closed.
    """
    with place.open() as bandit:
        bandit.tell(trial, reward)
    report(as_json, {"id": trial, "reward": reward}, "")


@click.command()
@names_a_bandit
@trial_argument
@json_option
def cancel(place: Place, trial: int, as_json: bool) -> None:
    """Close an open TRIAL without a reward.

    The key of --json is id. The exit code is 3 if the trial was already closed.
    """
    with place.open() as bandit:
        bandit.cancel(trial)
    report(as_json, {"id": trial}, "")


@click.command(context_settings={"ignore_unknown_options": True})
@names_a_bandit
@trial_argument
@click.argument("reward")
@json_option
def amend(place: Place, trial: int, reward: str, as_json: bool) -> None:
    """Correct the REWARD of a closed TRIAL. The word "none" takes the reward away.

    The keys of --json are id and reward.
    """
    try:
        number = None if reward.lower() == "none" else float(reward)
    except ValueError:
        raise click.UsageError(f"REWARD must be a number or 'none', got {_checks.show(reward)}") from None
    with place.open() as bandit:
        bandit.amend(trial, number)
    report(as_json, {"id": trial, "reward": number}, "")


@click.command()
@names_a_bandit
@context_option
@region_options
@confidence_option
@json_option
def best(place: Place, context: tuple[str, ...], confidence: float, as_json: bool, **region: Any) -> None:
    """The best arm so far, with an interval for its mean reward.

    The keys of --json are arm, mean, low, high, count (of rewards at the arm), approximate and confidence.
    All but the last are null before any reward, as is an infinite end of the interval.
    """
    with place.open() as bandit:
        request = {"context": read_context(bandit, context), "within": _allowed(bandit.space, **region)}
        estimate = bandit.best(confidence=confidence, **request)
    facts = estimate_facts(estimate) if estimate else dict.fromkeys([*Estimate.__slots__, "approximate"])
    report(as_json, facts | {"confidence": confidence}, verdict(estimate, bandit.space, confidence))


def _allowed(
    space: Space, within: tuple[str, str] | None, among: tuple[str, ...], where: tuple[str, ...]
) -> object:
    if fields_of(space):
        if within or among:
            raise click.UsageError("a space of fields takes --where NAME=VALUE, or --where NAME=LOW..HIGH")
        return read_within(space, where) or None
    if where:
        raise click.UsageError(f"--where goes only with a space of fields, not with {space!r}")
    if within and among:
        raise click.UsageError("give --within or --among, not both")
    geometry = geometry_of(space)
    if (within and geometry.labels is not None) or (among and geometry.size is None):
        raise click.UsageError(f"{space!r} takes {'--among LABEL' if within else '--within LOW HIGH'}")
    if within:
        return [read_numbers(end) if geometry.arm_shape else click.FLOAT(end) for end in within]
    if not among:
        return None
    if geometry.labels is None:
        return set(map(click.FLOAT, among))
    return read_labels(space, among, "--among must name")
