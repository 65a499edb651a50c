"""The one way from a user's file, stream or data frame to a `Table`."""

import io
import itertools
import math
import os
import zipfile
from array import array
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, TypeAlias, TypedDict

import numpy as np
from numpy.typing import NDArray

from .._words import counted
from ..cells.frames import columns_of, is_frame
from ..cells.labels import label_of, name_key
from ..cells.numerals import as_cell
from . import delimited, layout, limits, totals
from .layout import Row
from .messages import listed, named_in_errors, option, remark, shown
from .table import Table

if TYPE_CHECKING:
    from narwhals.typing import IntoDataFrame

Source: TypeAlias = "str | os.PathLike[str] | IO[str] | IO[bytes] | IntoDataFrame"

_HEAD_ROWS = 60  # the header is looked for in these
_BATCH_CELLS = 20_000


class Format(TypedDict, total=False):
    """Options of every reader, needed only where a file is ambiguous."""

    separator: str | None  # one character, "tab" or "space"
    decimal: str | None  # "." or ","
    encoding: str | None
    sheet: str | None
    header: int | None  # the number of the row that names the columns, or 0 if none does


def as_names(given: str | Iterable[str] | None) -> list[str]:
    """An option that names one column, several or none."""
    return [] if given is None else [given] if isinstance(given, str) else list(given)


def read_table(
    source: Source,
    *,
    expect: Iterable[str | None] = (),
    separator: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    header: int | None = None,
) -> Table:
    """Read a table. `expect` names columns that it should have, which helps to find its sheet and header."""
    if decimal not in (None, ".", ","):
        raise ValueError(f"decimal must be '.' or ',', got {shown(decimal)}")
    if header is not None and (not isinstance(header, int) or isinstance(header, bool) or header < 0):
        raise ValueError(f"header must be the number of a row, or 0 for none, got {shown(header)}")
    if is_frame(source):
        return _from_frame(source, decimal)
    name, data = _load(source)
    wanted = {name_key(column) for column in expect if isinstance(column, str)}

    def is_header(row: Row) -> bool:
        return bool(wanted) and wanted <= set(map(name_key, row))

    with named_in_errors(name):
        rows: Iterable[Row]
        is_workbook = isinstance(data, bytes) and zipfile.is_zipfile(io.BytesIO(data))
        if isinstance(data, bytes) and is_workbook:
            from . import workbook

            rows, separator = workbook.read_rows(data, name, sheet=sheet, is_header=is_header), None
        elif sheet is not None:
            raise ValueError(f"{option('sheet')} is {shown(sheet)}, but this is not an xlsx workbook")
        else:
            rows, separator = delimited.read_rows(data, name, separator=separator, encoding=encoding)
        del data
        names, body = _split(_numbered(rows, is_workbook), name, header, is_header)
        cells, numbers, suspects = _pack(
            body, names, name, object if is_workbook else np.dtypes.StringDType()
        )
    table = Table(name, names, cells, numbers, separator, decimal)
    if len(table.columns) == 1 and len(gaps := numbers[:-1][np.diff(numbers) > 1] + 1):
        table.remark(
            f"column {table.listed(table.columns)} is empty in row {listed(gaps.tolist(), 5)}; skipped"
        )
    return totals.without_totals(table, suspects)


def _load(source: Source) -> tuple[str, bytes | str]:
    """A source's name for messages, and its content."""
    data: bytes | str
    if isinstance(source, str | os.PathLike):
        path = Path(source).expanduser()
        name, size, data = path.name, path.stat().st_size, b""
        if size <= limits.MAX_BYTES:
            with path.open("rb") as stream:
                data = stream.read(size or limits.MAX_BYTES + 1)  # a pipe has no size
    elif hasattr(source, "read"):
        name, size, data = "the stream", 0, source.read(limits.MAX_BYTES + 1)
    else:
        raise TypeError(f"source must be a path, an open file or a data frame, got {shown(source)}")
    name = name if name.isprintable() else repr(name)
    with named_in_errors(name):
        limits.check_limit(max(size, len(data)), limits.MAX_BYTES, "bytes")
    return name, data


def _numbered(rows: Iterable[Row], is_workbook: bool) -> Iterator[tuple[int, Row]]:
    """The rows that are not blank, with their numbers. Where all cells are text, a join is quicker."""
    if is_workbook:
        return (pair for pair in enumerate(rows, 1) if not all(map(layout.is_empty, pair[1])))
    return (pair for pair in enumerate(rows, 1) if "".join(pair[1]).strip())  # type: ignore[arg-type]


def _split(
    rows: Iterator[tuple[int, Row]], name: str, header: int | None, is_header: Callable[[Row], bool]
) -> tuple[list[str], Iterator[tuple[int, Row]]]:
    """The columns' names (empty where there are none), and the data rows."""
    if header:
        rows = itertools.dropwhile(lambda pair: pair[0] < header, rows)
    head = list(itertools.islice(rows, _HEAD_ROWS))
    if header and (not head or head[0][0] != header):
        raise ValueError(f"{option('header')} is {header}, but that row is empty")
    if not head:
        raise ValueError("it is empty")
    start, has_header = layout.find_start(head, is_header) if header is None else (0, header > 0)
    number, first = head[start]
    if start:
        titles = [row[layout.filled(row)[0]] for _, row in head[:start]]
        remark(
            f"{name}: skipped what is above row {number} as a title ({listed(titles, 3)}); "
            f"{option('header')} sets the row of the columns' names"
        )
    if has_header:
        return list(map(label_of, first)), itertools.chain(head[start + 1 :], rows)
    if header is None:
        remark(
            f"{name}: row {number} looks like data, so the columns are called column1, column2 and so on; "
            f"if it holds their names, give its number as {option('header')}"
        )
    return [""] * len(first), itertools.chain(head[start:], rows)


def _pack(
    body: Iterator[tuple[int, Row]], names: list[str], name: str, dtype: Any
) -> tuple[NDArray[Any], NDArray[np.int64], list[int]]:
    """The cells as one array, where a short text takes 16 bytes; the rows' numbers; possible totals."""
    width = len(names)
    named = max((column + 1 for column, given in enumerate(names) if given), default=width)
    numbers, short = array("q"), array("q")
    suspects: list[int] = []

    def padded(number: int, row: Row) -> Row:
        if len(row) > width and layout.filled(row[named:]):
            raise ValueError(
                f"row {number} has {len(row)} cells for {counted(width, 'column')}: {listed(row, 8)}; "
                f"quote text that holds the separator, or give {option('separator')}"
            )
        if len(row) < named:
            short.append(number)
        return [*row[:width], *[""] * (width - len(row))]

    def checked_rows() -> Iterator[Row]:
        while batch := list(itertools.islice(body, max(1, _BATCH_CELLS // width))):
            rows = [row if len(row) == width else padded(number, row) for number, row in batch]
            if repeats := [number for number, row in batch if row == names]:
                raise ValueError(f"row {repeats[0]} repeats the columns' names; delete it")
            suspects.extend(len(numbers) + row for row in totals.suspects(rows))
            numbers.extend([number for number, _ in batch])
            limits.check_limit(len(numbers) * width, limits.MAX_CELLS, "cells")
            yield from rows

    cells = np.fromiter(itertools.chain.from_iterable(checked_rows()), dtype).reshape(-1, width)
    if not numbers:
        raise ValueError(f"it has no rows of data under the columns {listed(names)}")
    if short:
        remark(f"{name}: fewer cells than columns in row {listed(short, 5)}; the last are taken as empty")
    return cells, np.array(numbers, dtype=np.int64), suspects


def _from_frame(frame: Any, decimal: str | None) -> Table:
    """A data frame's table. An index with a name or with text is a column too. Rows count from 1."""
    name = "the data frame"
    with named_in_errors(name):
        limits.check_limit(math.prod(getattr(frame, "shape", ())), limits.MAX_CELLS, "cells")
        columns = columns_of(frame)
        if not columns or not columns[0].values:
            raise ValueError("it is empty")
    names = ["" if column.name is None else str(column.name) for column in columns]
    cells = np.array([list(map(as_cell, column.values)) for column in columns], object).T
    return Table(name, names, cells, np.arange(1, len(cells) + 1), None, decimal)
