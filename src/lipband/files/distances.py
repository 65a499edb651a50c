"""A matrix of distances."""

from typing import Unpack, overload

import numpy as np

from .._types import Floats
from .._words import counted
from ..cells.labels import name_key
from ..problems.problem import Problem
from ..spaces import Metric
from .messages import named_in_errors, option, shown
from .reader import Format, Source, as_names, read_table
from .rewards import rated
from .table import Table


@overload
def read_distances(
    source: Source,
    *,
    reward: None = None,
    label: str | None = None,
    symmetrize: bool = False,
    **format: Unpack[Format],
) -> Metric: ...
@overload
def read_distances(
    source: Source,
    *,
    reward: str,
    label: str | None = None,
    symmetrize: bool = False,
    lipschitz: float | None = None,
    reward_range: tuple[float, float] | None = None,
    **format: Unpack[Format],
) -> Problem: ...
def read_distances(
    source: Source,
    *,
    reward: str | None = None,
    label: str | None = None,
    symmetrize: bool = False,
    lipschitz: float | None = None,
    reward_range: tuple[float, float] | None = None,
    **format: Unpack[Format],
) -> Metric | Problem:
    r"""Read a matrix of distances as a `Metric`, or with `reward` as a `Problem`.

    The labels may be in the header, in a column, in both (then they are matched by name), or nowhere. A cell
    may be empty if it is on the diagonal or its mirror image is filled.

    Args:
        source: A path, an open file or a data frame.
        reward: A further column, of each arm's mean reward.
        label: The column of labels; by default the first or last, if there are more columns than rows.
        symmetrize: Take the mean of the two directions where they differ.
        lipschitz: The problem's constant, as for `read_rewards`.
        reward_range: The least and the greatest reward, as for `read_rewards`.
        **format: `separator`, `decimal`, `encoding`, `sheet` and `header`, for an ambiguous file.

    Examples:
        >>> import io
        >>> lb.files.read_distances(io.StringIO("town,Ely,York\nEly,0,3\nYork,3,0")).distance("Ely", "York")
        3.0
    """
    table = read_table(source, expect=[reward, label], **format)
    free = table.besides(reward)
    labels, columns = _layout(table, label, free)
    table.in_use = [*map(table.find, as_names(reward)), *columns]
    matrix = np.column_stack([table.numbers(column, allow_empty=True) for column in columns])
    matrix = np.where(np.isnan(matrix), matrix.T, matrix)
    np.fill_diagonal(matrix, np.nan_to_num(matrix.diagonal()))
    _check(table, matrix, columns, symmetrize)
    with named_in_errors(table.name):
        space = Metric(matrix, labels=labels, symmetrize=symmetrize)
    return rated(space, table, reward, lipschitz, reward_range)


def _layout(table: Table, label: str | None, free: list[int]) -> tuple[list[str] | None, list[int]]:
    """The arms' labels, and the column of each arm."""
    if label is not None:
        return _by_rows(table, table.find(label), free)
    if len(free) == len(table):
        return (table.headings(free) if table.has_header else None), free
    if len(free) < len(table):
        raise table.error(
            f"a distance matrix must be square; it has {len(table)} rows and {counted(len(free), 'column')}; "
            f"if its first row holds labels, give that row's number as {option('header')}"
        )
    first = next((column for column in (free[0], free[-1]) if not table.is_numeric(column)), free[0])
    return _by_rows(table, first, free)


def _by_rows(table: Table, label: int, free: list[int]) -> tuple[list[str], list[int]]:
    labels = table.unique_labels(label)
    columns = [column for column in free if column != label]
    if not table.has_header:
        if len(columns) != len(labels):
            raise table.error(f"a distance matrix must be square; it is {len(labels)} by {len(columns)}")
        return labels, columns
    exact = {table.names[column]: column for column in columns}
    loose = {name_key(name): column for name, column in exact.items()}
    found = [exact.get(name, loose.get(name_key(name), -1)) for name in labels]
    if -1 in found:
        row = found.index(-1)
        raise table.error(
            f"{shown(labels[row])} heads none of the columns {table.listed(columns)}", row, label
        )
    if unused := sorted(set(columns) - set(found)):
        table.remark(f"left out {table.listed(unused)}, as no row has that label")
    return labels, found


def _check(table: Table, matrix: Floats, columns: list[int], symmetrize: bool) -> None:
    rules = {
        "the cell is empty": np.isnan(matrix),
        "a distance must not be negative, got {value:g}": matrix < 0,
        "an arm's distance to itself must be 0, got {value:g}": np.diag(matrix.diagonal() != 0),
    }
    if not symmetrize:
        rule = "distances must be symmetric, got {value} here and {mirror} in row {row}; "
        rules[f"{rule}{option('symmetrize')} takes their mean"] = ~np.isclose(matrix, matrix.T, 1e-9, 0)
    for rule, broken in rules.items():
        if broken.any():
            row, column = map(int, np.unravel_index(broken.argmax(), broken.shape))
            facts = {"value": matrix[row, column], "mirror": matrix[column, row], "row": table.rows[column]}
            raise table.error(rule.format(**facts), row, columns[column])
