"""The commands that make, drive and consult a live bandit."""

import dataclasses
import functools
from collections.abc import Callable
from typing import Any

import click

from .. import _checks
from .._words import counted
from ..live import Estimate
from ..policies.registry import policy_named
from ..spaces import Box, Interval, Space, fields_of, geometry_of
from .notation import (
    SPACES,
    read_arm,
    read_fields,
    read_labels,
    read_numbers,
    read_space,
    read_within,
    show_arm,
)
from .options import POLICY_HELP, POLICY_NAME, ROUNDS
from .output import json_option, report
from .place import Place, names_a_bandit
from .reports import (
    NO_CONTEXTS,
    confidence_option,
    context_option,
    estimate_facts,
    read_context,
    settings_facts,
    verdict,
)
from .sources import FILE, NAMES, Source, format_options, opened, space_options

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


ARM_OPTIONS = [
    click.option("--interval", type=(float, float), metavar="LOW HIGH", help="The arms are these numbers."),
    click.option("--step", type=float, help="Allow only LOW, LOW + STEP and so on in the interval."),
    click.option("--log", is_flag=True, help="The interval is on a log scale."),
    click.option("--space", "typed", metavar="SPACE", help=f"The arms are these: {SPACES}."),
    click.option(
        "--field",
        "fields",
        multiple=True,
        metavar="NAME=SPACE",
        help="A named part of an arm, with a SPACE as above; repeat for each.",
    ),
    click.option("--box", nargs=2, metavar="LOW HIGH", help="The arms are these points, such as 0,0 1,5."),
]
ONE_SPACE = "one of --interval, --box, --space, --field, --items, --graph, --distances and --taxonomy"


def with_options(options: list[Any]) -> Callable[[Any], Any]:
    return lambda command: functools.reduce(lambda inner, option: option(inner), reversed(options), command)


region_options = with_options(REGION_OPTIONS)


@click.command()
@names_a_bandit
@with_options(ARM_OPTIONS)
@click.option(
    "--reward-range",
    type=(float, float),
    metavar="LOW HIGH",
    help="The least and the greatest reward; by default 0 1.",
)
@click.option("--unbounded", is_flag=True, help="The rewards have no known range.")
@click.option("--minimize", is_flag=True, help="The rewards are costs: less is better.")
@click.option(
    "--context",
    multiple=True,
    metavar="[NAME=]SPACE",
    help="What is known of each request, with a SPACE as above; repeat for each field.",
)
@click.option("--drift", is_flag=True, help="The mean rewards may change over time.")
@click.option(
    "--baseline",
    multiple=True,
    metavar="[NAME=]VALUE",
    help="The arm to compare with; repeat for each field.",
)
@click.option(
    "--holdout", type=float, default=0, metavar="SHARE", help="The share of trials that get the baseline."
)
@click.option("--policy", type=POLICY_NAME, default="auto", metavar="NAME", help=POLICY_HELP)
@click.option(
    "--lipschitz",
    type=float,
    help="The most that the mean changes per unit of distance, for a policy that needs it.",
)
@click.option("--horizon", type=ROUNDS, help="The number of trials, for a policy that needs it.")
@click.option("--seed", type=int, help="Fixes the choices. By default a fresh one.")
@click.option("--expire-after", type=float, metavar="SECONDS", help="Close trials left open this long.")
@click.option(
    "--expired-reward", type=float, help="What an expired trial earns. By default it counts as never tried."
)
@json_option
@space_options
def init(
    place: Place,
    source: Source,
    interval: tuple[float, float] | None,
    step: float | None,
    log: bool,
    typed: str | None,
    fields: tuple[str, ...],
    box: tuple[str, str] | None,
    reward_range: tuple[float, float] | None,
    unbounded: bool,
    context: tuple[str, ...],
    baseline: tuple[str, ...],
    policy: str,
    lipschitz: float | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Make a live bandit in a new FILE, or in the database whose URL that is.

    Give its arms with one of --interval, --box, --space, --field, --items, --graph, --distances and
    --taxonomy.

    The keys of --json are space, context, policy, reward_range, horizon, seed, expire_after, expired_reward,
    minimize, drift, baseline and holdout.
    """
    if reward_range and unbounded:
        raise click.UsageError("give --reward-range or --unbounded, not both")
    options["reward_range"] = None if unbounded else reward_range or (0, 1)
    if context:
        is_named = len(context) > 1 or "=" in context[0].partition(":")[0]
        options["context"] = read_fields(context) if is_named else read_space(context[0])
    rule = policy_named(policy, lipschitz)
    if lipschitz is not None and getattr(rule, "lipschitz", None) is None:
        raise click.UsageError(f"--policy {policy} takes no --lipschitz")
    if (space := _space(source, interval, step, log, typed, fields, box)) is None:
        raise click.UsageError(f"give {ONE_SPACE}")
    if baseline:
        try:
            options["baseline"] = read_arm(space, *baseline)
        except (TypeError, ValueError) as error:
            raise ValueError(f"--baseline: {error}") from None
    with place.create(space, policy=rule, **options) as bandit:
        facts = settings_facts(bandit)
    report(as_json, facts, f"Made {place}: {space!r}, {rule!r}, seed {bandit.seed}")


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
@with_options(ARM_OPTIONS)
@click.option(
    "--reward-range",
    type=(float, float),
    metavar="LOW HIGH",
    help="The least and the greatest reward from now on.",
)
@json_option
@space_options
def change(place: Place, reward_range: tuple[float, float] | None, as_json: bool, **arms: Any) -> None:
    """Carry on with other arms, or another range of rewards. Give the whole new space, as to init.

    The keys of --json are those of init.
    """
    if (space := _space(**arms)) is None and reward_range is None:
        raise click.UsageError(f"give --reward-range, or {ONE_SPACE}")
    with place.open() as bandit:
        bandit.change(space, reward_range)
        facts, ends = settings_facts(bandit), bandit.reward_range
    size = "from {:g} to {:g}".format(*ends) if ends else "of any size"
    report(as_json, facts, f"{place} now has {facts['space']}, and rewards {size}")


@click.command()
@names_a_bandit
@click.argument("history", type=FILE)
@click.option(
    "--arm", type=NAMES, default="arm", help="The arms' column, or one for each coordinate or field."
)
@click.option("--reward", default="reward", metavar="COLUMN", help="The rewards' column.")
@click.option("--context", type=NAMES, help="The contexts' column, or one for each coordinate or field.")
@click.option(
    "--skip-outside", is_flag=True, help="Leave out rows whose arm or context is outside its space."
)
@json_option
@format_options
def observe(
    place: Place,
    history: str,
    arm: list[str],
    reward: str,
    context: list[str] | None,
    skip_outside: bool,
    format: Any,
    as_json: bool,
) -> None:
    """Load HISTORY, a table of arms and rewards: all of it, or none.

    The keys of --json are loaded, the number of rows taken, and observations, that of all rewards so far.
    """
    from ..files import read_history

    with place.open() as bandit:
        if context and bandit.context is None:
            raise click.UsageError(NO_CONTEXTS)
        columns: Any = {"arm": arm, "reward": reward, "context": context or "context"}
        arms, rewards, *contexts = read_history(
            opened(history),
            bandit.space,
            reward_range=bandit.reward_range,
            contexts=bandit.context,
            skip_outside=skip_outside,
            **columns,
            **format,
        )
        bandit.observe(arms, rewards, *contexts)
        total = bandit.observations
    text = f"Loaded {counted(len(rewards), 'row')}; the bandit has {counted(total, 'reward')}"
    report(as_json, {"loaded": len(rewards), "observations": total}, text)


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


def _space(
    source: Source,
    interval: tuple[float, float] | None,
    step: float | None,
    log: bool,
    typed: str | None,
    fields: tuple[str, ...],
    box: tuple[str, str] | None,
) -> Space | None:
    if sum(map(bool, [interval, box, typed, fields, source.name])) > 1:
        raise click.UsageError(f"give {ONE_SPACE}")
    if (step is not None or log) and not interval:
        raise click.UsageError(f"{'--log' if log else '--step'} goes only with --interval")
    in_file = source.space()
    if interval:
        return Interval(*interval, step=step, log=log)
    if box:
        return Box(*map(read_numbers, box))
    return read_space(typed) if typed else read_fields(fields) if fields else in_file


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
