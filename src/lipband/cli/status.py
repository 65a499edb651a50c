"""The command `status`: how a live bandit is doing, with its plot and its export."""

import dataclasses
import math
from pathlib import Path
from typing import Any

import click
import numpy as np
from numpy.typing import NDArray

from .._words import counted
from ..live import Estimate, review_of
from ..live.columns import date
from ..live.drift import Shift
from ..live.review import Review
from .history import export_rewards
from .notation import show_arm_of
from .output import OUTPUT_FILE, PLOT_FILE, json_option, report
from .place import Place, names_a_bandit
from .reports import (
    check_output,
    context_option,
    estimate_facts,
    iso,
    read_context,
    settings_facts,
    uplift_verdict,
    verdict,
)

CONFIDENCE = 0.95
PENDING_SHOWN = 10
MOST_RECENT = 1000  # trials


@click.command()
@names_a_bandit
@click.option(
    "--plot", type=PLOT_FILE, help="Save figures of reward over time and against arm: png, svg or pdf."
)
@click.option("--csv", type=OUTPUT_FILE, help="Save every reward, with its trial, time and arm.")
@click.option(
    "--recent",
    type=click.IntRange(1),
    metavar="TRIALS",
    help="How many count as recent; by default the last fifth, up to 1,000.",
)
@click.option("--rebuild", is_flag=True, help="Check the whole file, and replay its log.")
@context_option
@json_option
def status(
    place: Place,
    plot: Path | None,
    csv: Path | None,
    recent: int | None,
    context: tuple[str, ...],
    rebuild: bool,
    as_json: bool,
) -> None:
    """The settings, the counts, the best arm, what it earns, and whether the means have moved.

    The keys of --json are those of init; the numbers of trials and observations; the list of pending trials;
    best and uplift, as from those commands; all_time and recent, each with trials, since, mean and
    standard_error; and shift, with the trial from which the means moved and the mean before and after. What
    is not known is null.
    """
    with place.open(rebuild=rebuild) as bandit:
        can_name_best = bandit.context is None or bool(context)
        estimate = bandit.best(context=read_context(bandit, context)) if can_name_best else None
        for output in filter(None, [plot, csv]):
            check_output(output, place)
        review, pending, observations = review_of(bandit), bandit.pending, bandit.observations
    if plot:
        _save_plots(review, estimate, plot)
    if csv:
        export_rewards(review, csv)
    settings, trials, settled = review.ledger.settings, review.ledger.asked, review.settled()
    uplift = review.uplift(1 - CONFIDENCE) if settings.holdout else None
    shift = None if settings.drift else review.shift()
    facts: dict[str, Any] = settings_facts(bandit) | {"trials": trials, "observations": observations}
    facts["pending"] = [dataclasses.asdict(trial) for trial in pending]
    facts["best"] = estimate and estimate_facts(estimate)
    facts["all_time"] = _average(settled)
    usual_recent = min(math.ceil(len(settled) / 5), MOST_RECENT)
    facts["recent"] = _average(settled[-(recent or usual_recent) :])
    facts["uplift"], facts["shift"] = uplift and estimate_facts(uplift), shift and shift._asdict()
    ids = [str(trial.id) for trial in pending[:PENDING_SHOWN]] + ["..."] * (len(pending) > PENDING_SHOWN)
    horizon = f", horizon {settings.horizon:,}" if settings.horizon else ""
    size = "in the range {:g} to {:g}".format(*bandit.reward_range) if bandit.reward_range else "of any size"
    lines = {
        "Space": repr(bandit.space),
        "Policy": f"{settings.policy!r}{horizon}, seed {bandit.seed}",
        "Trials": f"{trials:,}, of which {len(pending):,} open" + (f": {', '.join(ids)}" if ids else ""),
        "Rewards": f"{observations:,}, {size}"
        + "; less is better" * settings.minimize
        + "; they may drift" * settings.drift,
        "Best": verdict(estimate, bandit.space, CONFIDENCE)
        if can_name_best
        else "it depends on the context: give --context",
    }
    if bandit.context is not None:
        lines["Context"] = repr(bandit.context)
    if settings.expire_after:
        earned = "no reward" if settings.expired_reward is None else f"reward {settings.expired_reward:g}"
        lines["Expiry"] = f"after {settings.expire_after:g} s, with {earned}"
    lines |= {"All time": _average_line(facts["all_time"]), "Recent": _average_line(facts["recent"])}
    if settings.baseline is not None:
        arm = show_arm_of(bandit.space, settings.geometry.arm(settings.baseline))
        lines["Baseline"] = f"{arm}, for {100 * settings.holdout:g}% of the trials"
    if uplift:
        lines["Uplift"] = uplift_verdict(uplift, CONFIDENCE)
    if (uncounted := np.isfinite(review.history.trials()["reward"]).sum() - len(settled)) > usual_recent:
        lines["Note"] = (
            f"the averages leave out the last {counted(uncounted, 'reward')}, as too many trials are open "
            f"among them.\n{'':9}Answer or cancel those, or let them expire."
        )
    if shift:
        lines["Warning"] = _shift_line(shift)
    report(as_json, facts, "\n".join(f"{title:9}{text}" for title, text in lines.items()))


def _average(trials: NDArray[Any]) -> dict[str, Any] | None:
    if not len(trials):
        return None
    rewards = trials["reward"]
    error = float(rewards.std(ddof=1) / math.sqrt(len(rewards))) if len(rewards) > 1 else None
    since = iso(date(float(trials["time"][0])))
    return {"trials": len(trials), "since": since, "mean": float(rewards.mean()), "standard_error": error}


def _average_line(facts: dict[str, Any] | None) -> str:
    if facts is None:
        return "no reward to go by yet"
    margin = "" if facts["standard_error"] is None else f" +/- {2 * facts['standard_error']:.2g}"
    since = f" since {facts['since'][:16].replace('T', ' ')} UTC" if facts["since"] else ""
    return f"{facts['mean']:.4g}{margin} a trial, in {counted(facts['trials'], 'trial')}{since}"


def _shift_line(shift: Shift) -> str:
    return (
        f"the means have moved: since about trial {shift.trial:,}, the same arms give {shift.after:.4g} "
        f"where they gave {shift.before:.4g}.\n{'':9}This bandit takes them to be fixed, so its best arm "
        "may be out of date. One made with --drift follows them."
    )


def _save_plots(review: Review, estimate: Estimate | None, path: Path) -> None:
    from .._figures import new_figure

    width = min(review.ledger.settings.geometry.width, 12)
    heights = [4, 1 + 3 * math.ceil(width / 3)]
    figure = new_figure(6 + 2 * min(width, 3), sum(heights))
    grid = figure.add_gridspec(2, height_ratios=heights)
    above, below = (figure.add_subfigure(part).subplots() for part in (grid[0], grid[1]))
    review.plot_time(above)
    review.plot_arms(estimate, below)
    figure.savefig(path, dpi=150)
