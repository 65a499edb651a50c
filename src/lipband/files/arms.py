"""The arms of a given space, from a table's cells."""

import json
import math
import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._types import Flags, Floats, Ints
from .._words import counted
from ..cells.paths import as_list
from ..spaces import Space, fields_of, geometry_of, widened
from ..spaces.finder import CURES, Finder
from .messages import listed, option, shown
from .table import Table

_ONE = {"arm": "an arm", "context": "a context"}


def arm_columns(table: Table, space: Space, names: Sequence[str], noun: str) -> list[int]:
    """The named columns. The default name gives way to the fields' own, or to those of `Bandit.history`."""
    if not names:
        raise ValueError(f"{noun} must name at least one column, got none")
    if list(names) == [noun]:
        fields = list(fields_of(space))
        parts = fields or range(math.prod(geometry_of(space).arm_shape or [0]))
        choices = list(filter(None, [fields, [noun], [f"{noun}_{part}" for part in parts]]))
        names = next((choice for choice in choices if all(map(table.matches, choice))), choices[0])
    return [table.find(name) for name in names]


def numeric_columns(space: Space, columns: Sequence[int]) -> list[int]:
    """Those of an arm's columns that hold numbers, and so show the decimal mark."""
    geometry = geometry_of(space)
    if geometry.fields and len(columns) == len(geometry.fields):
        each = zip(columns, geometry.fields, strict=True)
        return [column for column, (_, field) in each if field.arm_shape is not None]
    return [] if geometry.arm_shape is None else list(columns)


def read_arms(
    table: Table, space: Space, columns: Sequence[int], outside: Flags | None, noun: str
) -> NDArray[Any]:
    """An arm for each row, as `Run.arms` holds them. `noun` is "arm" or "context", for messages.

    A row outside the space is an error, unless there is `outside`. It is then marked there, and its
    arm means nothing.
    """
    if fields_of(space):
        return _read_fields(table, space, columns, outside, noun)
    geometry = geometry_of(space)
    if geometry.arm_shape is None:
        points = read_points(table, space, columns)
        if outside is not None:
            outside |= points < 0
            points = points.clip(0)
        for row in np.flatnonzero(points < 0).tolist():
            cells = listed([table.texts(column)[row] for column in columns])
            raise table.error(
                f"{cells} is none of the {noun}s {listed(geometry.labels or (), 5)}", row, columns[0]
            )
        return geometry.arms(points[:, None].astype(float))
    values = _coordinates(table, columns, math.prod(geometry.arm_shape), noun)
    arms = values.reshape(-1, *geometry.arm_shape)
    if (sites := geometry.sites_at_once(arms)) is not None:
        return geometry.arms(sites)
    rule = f"{_ONE[noun]} must be in {space!r}"
    first, last = geometry.arms(geometry.sites_at_shares(np.outer([0, 1], np.ones(geometry.width))))
    if geometry.arm_shape:
        least, most = widened(first, last)
        inside = (values >= least) & (values <= most)
    else:
        distinct, back = np.unique(values[:, 0], return_inverse=True)
        inside = np.array([value in space for value in distinct.tolist()])[back, None]
        has_ticks = geometry.step and isinstance(first, float) and first < last
        if has_ticks and first <= distinct[0] <= distinct[-1] < last + geometry.step:
            rule += " (round it to a tick, or make the interval without step)"
    if outside is not None:
        outside |= ~inside.all(axis=1)
        return arms
    for axis in range(values.shape[1]):
        table.require(inside[:, axis], columns[axis % len(columns)], rule)
    return arms


def _read_fields(
    table: Table, space: Space, columns: Sequence[int], outside: Flags | None, noun: str
) -> NDArray[Any]:
    names = list(fields_of(space))
    if len(columns) == 1 and (len(names) > 1 or table.texts(columns[0], 1)[0].startswith('{"')):
        return _read_objects(table, space, columns[0], outside, noun)
    if len(columns) != len(names):
        raise ValueError(
            f"{noun} must name a column for each of {listed(names)}, got {table.listed(columns)}"
        )
    each = zip(fields_of(space).values(), columns, strict=True)
    values = [read_arms(table, field, [column], outside, noun) for field, column in each]
    rows = zip(*(column.tolist() if column.ndim == 1 else column for column in values), strict=True)
    return np.fromiter((dict(zip(names, row, strict=True)) for row in rows), object, len(table))


def _read_objects(table: Table, space: Space, column: int, outside: Flags | None, noun: str) -> NDArray[Any]:
    """Dicts, as `write_csv` writes them."""
    geometry, sites = geometry_of(space), []
    for row, text in enumerate(table.labels(column)):
        try:
            sites.append(geometry.site(json.loads(text)))
        except (json.JSONDecodeError, RecursionError):
            rule = f"{_ONE[noun]} must be a JSON object, or {option(noun)} must name a column for each field"
            raise table.error(f"{rule}, got {shown(text)}", row, column) from None
        except (TypeError, ValueError) as error:
            if outside is None or isinstance(error, TypeError):
                raise table.error(re.sub("^an arm", _ONE[noun], str(error)), row, column) from None
            outside[row] = True
            sites.append(geometry.region({}).some_site(0))
    return geometry.arms(np.array(sites))


def _coordinates(table: Table, columns: Sequence[int], dim: int, noun: str) -> Floats:
    wanted = counted(dim, "column")
    if len(columns) == 1 and (dim > 1 or table.texts(columns[0], 1)[0].startswith("[")):
        points = list(map(as_list, table.labels(columns[0])))
        fits = [len(point) == dim and all(isinstance(x, float) for x in point) for point in points]
        rule = f"must be {counted(dim, 'number')} in square brackets, or {option(noun)} must name {wanted}"
        table.require(np.array(fits), columns[0], f"{_ONE[noun]} {rule}")
        return np.array(points, float)
    if len(columns) != dim:
        raise ValueError(f"{noun} must name {wanted} in this space, got {table.listed(columns)}")
    return np.column_stack([table.numbers(column) for column in columns])


def read_paths(table: Table, columns: Sequence[int]) -> list[tuple[str, ...]]:
    """Each row's labels in these columns. The last may be empty, but there may be no gap."""
    levels = [table.labels(column, allow_empty=depth > 0) for depth, column in enumerate(columns)]
    paths = list(zip(*levels, strict=True))
    for row, path in enumerate(paths):
        if len(path) > 1 and "" in path:
            depth = path.index("")
            if any(path[depth:]):
                raise table.error("the cell is empty, though a later level is filled", row, columns[depth])
            paths[row] = path[:depth]
    return paths


def read_points(table: Table, space: Space, columns: Sequence[int]) -> Ints:
    """Each row's position among the space's labels, or -1 if it has none."""
    keys: Sequence[Any] = table.labels(columns[0]) if len(columns) == 1 else read_paths(table, columns)
    finder = Finder(space)
    found = {key: finder.find(key) for key in dict.fromkeys(keys)}
    for key, point in found.items():
        if point in CURES:
            doubt = f"{shown(key)} fits more than one arm; {CURES[point]}"
            raise table.error(doubt, keys.index(key), columns[0])
    return np.array([-1 if (point := found[key]) is None else point for key in keys], np.int64)
