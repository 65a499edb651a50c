"""The commands `history` and `uplift`, and the export of rewards."""

from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

import click
import numpy as np

from .._words import counted
from ..live import review_of
from ..live.columns import columns, date
from ..live.review import Review
from .notation import show_arm
from .output import OUTPUT_FILE, json_option, print_json, report
from .place import Place, names_a_bandit
from .reports import check_output, confidence_option, estimate_facts, iso, uplift_verdict

ROWS_SHOWN = 20


@click.command()
@names_a_bandit
@click.option(
    "--last",
    type=click.IntRange(1),
    metavar="ROWS",
    help="Only the last so many. By default 20, or all for --csv and --json.",
)
@click.option("--csv", type=OUTPUT_FILE, help="Save the rows, in place of printing them.")
@json_option
def history(place: Place, last: int | None, csv: Path | None, as_json: bool) -> None:
    """Every trial and every loaded reward, with what became of it.

    The keys of --json are the columns, each a list: trial, time, arm, any context, reward, status, held_out,
    original_reward, closed_time and key. A field or a coordinate has its own, such as arm_price. With --csv
    the only key is saved, the number of rows.
    """
    with place.open() as bandit:
        review = review_of(bandit)
        if csv:
            check_output(csv, place)
    rows = review.history.rows
    chosen = rows[-(last or (len(rows) if csv or as_json else ROWS_SHOWN)) :]
    table = {
        name: [iso(cell) if isinstance(cell, datetime) else cell for cell in cells]
        for name, cells in columns(review.history._replace(rows=chosen), review.ledger.settings).items()
    }
    if csv:
        from ..cells.export import write_csv

        write_csv(csv, list(table), zip(*table.values(), strict=True))
        report(as_json, {"saved": len(chosen)}, f"Saved {counted(len(chosen), 'row')}")
    elif as_json:
        print_json(table)
    else:
        click.echo(_aligned(table))
        if len(chosen) < len(rows):
            click.echo(f"The last {len(chosen):,} of {len(rows):,} rows", err=True)


@click.command()
@names_a_bandit
@confidence_option
@json_option
def uplift(place: Place, confidence: float, as_json: bool) -> None:
    """What a trial earns above the baseline, with an interval that holds however often you look.

    The keys of --json are mean, low, high, baseline_mean, trials, held_out, approximate and confidence.
    """
    with place.open() as bandit:
        found = bandit.uplift(confidence=confidence)
    report(as_json, estimate_facts(found) | {"confidence": confidence}, uplift_verdict(found, confidence))


def export_rewards(review: Review, path: Path) -> None:
    """As they stand after any amendment, in the order in which they came."""
    from ..cells.export import write_csv

    header = ["trial", "time", "arm", "reward"]
    write_csv(path, [*header, "context"] if review.ledger.contexts else header, _rewards(review))


def _rewards(review: Review) -> Iterator[tuple[object, ...]]:
    rows, arms, contexts = review.history.rows, review.ledger.arms, review.ledger.contexts
    rows = rows[~np.isnan(rows["reward"])]
    rows = rows[np.argsort(rows["closed_position"], kind="stable")]
    parts = (rows[name].tolist() for name in ("trial", "closed_time", "site", "reward", "context"))
    for trial, time, site, reward, context in zip(*parts, strict=True):
        cells = trial or None, iso(date(time)), arms.arm(tuple(site)), reward
        yield (*cells, contexts.arm(tuple(context))) if contexts else cells


def _aligned(table: dict[str, list[Any]]) -> str:
    """Without the columns that are empty."""
    texts = [
        [show_arm(name), *("" if cell is None else show_arm(cell) for cell in cells)]
        for name, cells in table.items()
        if not cells or any(cell is not None for cell in cells)
    ]
    padded = [[text.ljust(width) for text in each] for each in texts for width in [max(map(len, each))]]
    return "\n".join("  ".join(row).rstrip() for row in zip(*padded, strict=True))
