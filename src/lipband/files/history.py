"""Past plays and their rewards."""

from collections.abc import Mapping, Sequence
from typing import Any, Unpack

import numpy as np
from numpy.typing import NDArray

from .. import _checks
from .._words import counted
from ..spaces import Space, as_space, geometry_of
from .arms import arm_columns, numeric_columns, read_arms
from .messages import listed, option
from .reader import Format, Source, as_names, read_table
from .rewards import read_means


def read_history(
    source: Source,
    space: Space | Mapping[str, Space],
    *,
    arm: str | Sequence[str] = "arm",
    reward: str = "reward",
    reward_range: tuple[float, float] | None = None,
    contexts: Space | Mapping[str, Space] | None = None,
    context: str | Sequence[str] = "context",
    skip_outside: bool = False,
    **format: Unpack[Format],
) -> tuple[NDArray[Any], ...]:
    r"""Read a table with a row for each past play, as the arms and rewards that `Bandit.observe` takes.

    Args:
        source: A path, an open file or a data frame.
        space: The space of the arms. An arm outside it is an error that names its row.
        arm: The arms' column, or one for each coordinate, level or field, in order. By default, fields are in
            the columns of their names, or else in one column as JSON objects. The names that `Bandit.history`
            gives, such as arm_price or arm_0, are found too.
        reward: The rewards' column.
        reward_range: If it is given, a reward outside it is an error.
        contexts: The bandit's space of contexts. With it, the rows' contexts are returned third.
        context: The contexts' columns, in the same way as `arm`.
        skip_outside: Leave out rows whose arm or context is outside its space, with a remark.
        **format: `separator`, `decimal`, `encoding`, `sheet` and `header`, for an ambiguous file.

    Examples:
        >>> import io
        >>> sales = io.StringIO("price,revenue\n$12.50,$12.50\n$40,$0")
        >>> prices, revenues = lb.files.read_history(sales, lb.Interval(5, 80), arm="price", reward="revenue")
        >>> prices.tolist(), revenues.tolist()
        ([12.5, 40.0], [12.5, 0.0])
    """
    space = as_space(space)
    expected = [] if geometry_of(space).fields and as_names(arm) == ["arm"] else as_names(arm)
    table = read_table(source, expect=[*expected, reward], **format)
    parts = {"arm": (space, arm_columns(table, space, as_names(arm), "arm"))}
    if contexts is not None:
        contexts = as_space(contexts, "contexts")
        parts["context"] = contexts, arm_columns(table, contexts, as_names(context), "context")
    owners = {(rewards := table.find(reward)): "reward"}
    for noun, (_, columns) in parts.items():
        for column in (column for column in columns if owners.setdefault(column, noun) != noun):
            both = f"{option(noun)} and {option(owners[column])}"
            raise table.error(f"{both} must name different columns", column=column)
    table.in_use = [rewards, *(column for part in parts.values() for column in numeric_columns(*part))]
    outside = np.zeros(len(table), bool)
    marks = outside if _checks.flag("skip_outside", skip_outside) else None
    found = [read_arms(table, *part, marks, noun) for noun, part in parts.items()]
    found.insert(1, read_means(table, rewards, reward_range, outside))
    if not outside.any():
        return tuple(found)
    spaces = repr(space) + ("" if contexts is None else f" or the contexts {contexts!r}")
    if outside.all():
        raise table.error(f"every row is outside {spaces}")
    rows = listed(table.rows[outside].tolist(), 5)
    table.remark(f"skipped {outside.sum():,} of {counted(len(table), 'row')} as outside {spaces}: {rows}")
    return tuple(column[~outside] for column in found)
