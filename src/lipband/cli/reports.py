"""What the live commands read and print alike."""

import dataclasses
import math
from datetime import datetime
from pathlib import Path
from typing import Any

import click

from .._words import counted
from ..live import Bandit, Estimate, Uplift, state_of
from ..live.stores.sqlite import is_database
from ..spaces import Space
from .notation import read_arm, show_arm_of
from .place import SIDE_FILES, Place

NO_CONTEXTS = "--context must be left out, as this bandit was made without it"

confidence_option = click.option(
    "--confidence", type=float, default=0.95, help="The chance that the interval holds the truth."
)
context_option = click.option(
    "--context",
    multiple=True,
    metavar="[NAME=]VALUE",
    help="What is known of this request; repeat for each field.",
)


def read_context(bandit: Bandit, texts: tuple[str, ...]) -> Any:
    if bandit.context is None:
        if texts:
            raise click.UsageError(NO_CONTEXTS)
        return None
    if not texts:
        raise click.UsageError(f"--context must be given, as this bandit's contexts are {bandit.context!r}")
    try:
        return read_arm(bandit.context, *texts)
    except (TypeError, ValueError) as error:
        raise ValueError(f"--context: {str(error).replace('an arm must', 'it must')}") from None


def settings_facts(bandit: Bandit) -> dict[str, Any]:
    settings = state_of(bandit).ledger.settings
    context = None if settings.context is None else repr(settings.context)
    return {
        "space": repr(settings.space),
        "baseline": settings.baseline and settings.geometry.arm(settings.baseline),
        "context": context,
        "policy": repr(settings.policy),
    } | settings.options()


def estimate_facts(estimate: Estimate | Uplift) -> dict[str, Any]:
    """JSON has no infinity, so an end that is open is null."""
    ends = {name: None for name in ("low", "high") if math.isinf(getattr(estimate, name))}
    return dataclasses.asdict(estimate) | ends | {"approximate": estimate.approximate}


def verdict(estimate: Estimate | None, space: Space, confidence: float) -> str:
    if estimate is None:
        return "no reward yet"
    return (
        f"{show_arm_of(space, estimate.arm)}: mean {estimate.mean:.4g}, "
        f"{'approximate ' * estimate.approximate}{100 * confidence:g}% interval "
        f"{estimate.low:.4g} to {estimate.high:.4g}, {counted(estimate.count, 'reward')} at this arm"
    )


def uplift_verdict(uplift: Uplift, confidence: float) -> str:
    level = uplift.baseline_mean
    share = f" ({uplift.mean / level:+.1%})" if level and level > 0 else ""
    beside = "" if level is None else f" beside the baseline's {level:.4g}"
    return (
        f"{uplift.mean:+.4g} a trial{share}{beside}, {'approximate ' * uplift.approximate}"
        f"{100 * confidence:g}% interval {uplift.low:+.4g} to {uplift.high:+.4g}, "
        f"from {counted(uplift.trials, 'trial')} with {uplift.held_out:,} held out"
    )


def iso(date: datetime | None) -> str | None:
    return date.isoformat(timespec="milliseconds") if date else None


def check_output(output: Path, place: Place) -> None:
    target = output.resolve()
    for name in place.files():
        if target == name or (target.exists() and name.exists() and target.samefile(name)):
            raise ValueError(f"an output must not be the bandit's own file, got {str(output)!r}")
    for name in {Path(str(target).removesuffix(suffix)) for suffix in ("", *SIDE_FILES)}:
        if is_database(name):
            raise ValueError(f"an output must not overwrite a SQLite database, got {str(output)!r}")
