"""Checks ids, keys, rewards, contexts and the rows of a history, and turns them into sites and floats."""

from collections.abc import Mapping, Set
from typing import Any

import numpy as np

from .. import _checks
from .._types import Floats, Site
from .._warnings import Remark, warn
from .._words import counted
from ..cells.frames import columns_of, is_frame, plain_values
from ..spaces import Geometry, widened

NO_RANGE = -_checks.LARGEST, _checks.LARGEST
LONGEST_KEY = 200  # characters; PostgreSQL's index must hold one even if each is escaped


def checked_reward(name: str, value: object, reward_range: tuple[float, float] | None) -> float:
    """A rounding error past an end is that end."""
    reward, (low, high) = _checks.number(name, value), reward_range or NO_RANGE
    if low <= reward <= high:
        return reward
    least, most = _widened(low, high)
    if least <= reward <= most:
        return min(max(reward, low), high)
    return _checks.number(name, value, least=low, most=high)


def checked_id(trial_id: object) -> int:
    if isinstance(trial_id, bool) or not isinstance(trial_id, int | np.integer):
        raise TypeError(f"trial_id must be an integer, a trial's .id, got {_checks.show(trial_id)}")
    return int(trial_id)


def checked_key(key: object) -> str:
    if not isinstance(key, str):
        from uuid import UUID

        if isinstance(key, bool) or not isinstance(key, int | np.integer | UUID):
            raise TypeError(f"key must be text, an integer or a UUID, got {_checks.show(key)}")
    text = key if isinstance(key, str) else str(key)
    if not 1 <= len(text) <= LONGEST_KEY:
        raise ValueError(f"key must have 1 to {LONGEST_KEY} characters, got {len(text):,}")
    try:
        return text.encode().decode()
    except UnicodeError:
        raise ValueError(f"key must be valid Unicode, got {_checks.show(text)}") from None


def context_site(geometry: Geometry | None, context: object) -> Site:
    """The site of a context. One is refused if the bandit has no contexts, and required if it has."""
    if geometry is None:
        raise _misplaced(geometry, "context", context)
    try:
        return geometry.site(context)
    except (TypeError, ValueError) as error:
        if context is None:  # which may also be a label
            raise _misplaced(geometry, "context", context) from None
        raise _checks.renamed("context", error) from None


def named_site(geometry: Geometry, name: str, arm: object) -> Site:
    """The site of an arm that was passed as the argument `name`."""
    try:
        return geometry.site(arm)
    except (TypeError, ValueError) as error:
        raise _checks.renamed(name, error) from None


def read_rows(
    geometry: Geometry,
    context_geometry: Geometry | None,
    reward_range: tuple[float, float] | None,
    arms: Any,
    rewards: Any,
    contexts: Any,
    skip_outside: bool,
) -> tuple[Floats, Floats, Floats | None]:
    """The rows' sites, rewards and contexts. An error names the first bad row, counting from 1."""
    if (context_geometry is None) != (contexts is None):
        raise _misplaced(context_geometry, "contexts", contexts)
    columns = {"arms": _rows_of(geometry, "arms", arms), "rewards": _column("rewards", rewards)}
    if context_geometry:
        columns["contexts"] = _rows_of(context_geometry, "contexts", contexts)
    count = len(columns["rewards"])
    for name, column in columns.items():
        if len(column) != count:
            raise ValueError(f"{name} and rewards must have the same length, got {len(column)} and {count}")

    low, high = reward_range or NO_RANGE
    sites = geometry.sites_at_once(columns["arms"])
    values = _checks.numbers_within(columns["rewards"], *_widened(low, high))
    places = context_geometry.sites_at_once(columns["contexts"]) if context_geometry else None
    if sites is not None and values is not None and (places is not None or not context_geometry):
        return sites, values.clip(low, high), places

    sites, values = np.empty((count, geometry.width)), np.empty(count)
    places = np.empty((count, context_geometry.width)) if context_geometry else None
    outside: dict[int, str] = {}  # by row, the cause
    for row in range(count):
        arm, context = columns["arms"][row], columns["contexts"][row] if context_geometry else None
        is_placed = False
        try:
            sites[row] = geometry.site(arm)
            if places is not None:
                places[row] = context_site(context_geometry, context)
            is_placed = True
            values[row] = checked_reward("reward", columns["rewards"][row], reward_range)
        except (TypeError, ValueError) as error:
            if is_placed or not skip_outside or isinstance(error, TypeError) or _has_nan([arm, context]):
                raise type(error)(f"row {row + 1}: {error}; no row was loaded") from None
            outside[row] = f"row {row + 1}: {error}"
    if outside:
        first = outside[min(outside)]
        if len(outside) == count:
            raise ValueError(f"every row is outside, so none was loaded; {first}")
        warn(f"skipped {len(outside):,} of {counted(count, 'row')} as outside, such as {first}", Remark)
    kept = np.delete(np.arange(count), list(outside))
    return sites[kept], values[kept], None if places is None else places[kept]


def _has_nan(value: Any) -> bool:
    """NaN marks a value that is missing, so its row must not be skipped as outside."""
    if isinstance(value, dict | list | tuple | np.ndarray) and np.iterable(value):
        return any(map(_has_nan, value.values() if isinstance(value, dict) else value))
    return isinstance(value, float | np.floating) and bool(np.isnan(value))


def _widened(low: float, high: float) -> tuple[float, float]:
    least, most = widened(low, high)
    return max(float(least), NO_RANGE[0]), min(float(most), NO_RANGE[1])


def _misplaced(geometry: Geometry | None, name: str, value: object) -> ValueError:
    if geometry:
        return ValueError(f"{name} must be given, as this bandit's contexts are {geometry.name}")
    return ValueError(
        f"{name} must be left out, as this bandit was made without context=..., got {_checks.show(value)}"
    )


def _rows_of(geometry: Geometry, name: str, values: Any) -> Any:
    """Named fields may also come as a dict of columns, or as a data frame."""
    if geometry.fields and is_frame(values):
        fields = dict(geometry.fields)
        values = {key: cells for key, cells, is_index in columns_of(values) if not is_index or key in fields}
    if not geometry.fields or not isinstance(values, Mapping):
        return _column(name, values)
    names = list(values)
    columns = [_column(f"{name}[{field!r}]", values[field]) for field in names]
    if len(lengths := set(map(len, columns))) != 1:
        raise ValueError(f"the columns of {name} must have one length, got {sorted(lengths)}")
    columns = [column.tolist() if isinstance(column, np.ndarray) else column for column in columns]
    return [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]


def _column(name: str, values: Any) -> Any:
    if isinstance(values, str | bytes | Set | Mapping) or not np.iterable(values):
        raise TypeError(f"{name} must be a sequence with an entry for each row, got {_checks.show(values)}")
    values = plain_values(values)
    column = np.asarray(values) if hasattr(values, "__array__") else list(values)
    if (row := _first_masked(column if isinstance(column, list) else values)) is not None:
        raise ValueError(f"row {row + 1}: {name} must have no masked value; no row was loaded")
    return column


def _first_masked(values: Any) -> int | None:
    """np.asarray would drop a mask, and keep the values under it."""
    if isinstance(values, list) and any(
        issubclass(kind, np.ma.MaskedArray) for kind in set(map(type, values))
    ):
        return next((row for row, value in enumerate(values) if np.ma.is_masked(value)), None)
    if isinstance(values, np.ma.MaskedArray) and np.ma.is_masked(values):
        return int(np.nonzero(values.mask)[0][0])
    return None
