"""The commands that make a live bandit, change it and load its history."""

from typing import Any

import click

from .._words import counted
from ..policies.registry import policy_named
from ..spaces import Box, Interval, Space
from .notation import SPACES, read_arm, read_fields, read_numbers, read_space
from .options import POLICY_HELP, POLICY_NAME, ROUNDS, with_options
from .output import json_option, report
from .place import Place, names_a_bandit
from .reports import NO_CONTEXTS, settings_facts
from .sources import FILE, NAMES, Source, format_options, opened, space_options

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
