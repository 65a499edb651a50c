"""A user's table: named columns, read as labels or as numbers, whose errors name the row and column."""

from __future__ import annotations

import copy
import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._types import Floats, Ints
from .._words import counted
from ..cells import kinds, numerals
from ..cells.labels import label_of, look_key, name_key
from ..cells.numerals import Cell, Numeral
from .layout import Valueless, address, filled, is_empty
from .messages import listed, option, remark, shown

_SAMPLE_COLUMNS = 50
_USUAL_DECIMAL: dict[str | None, str] = {",": ".", ";": ","}  # by separator
_BARE = re.compile(r"[-+−()\d.eE%\s]*")  # no comma and no currency
_ERRORS = frozenset(["#N/A", "#REF!", "#VALUE!", "#NAME?", "#DIV/0!", "#NUM!", "#NULL!", "#SPILL!", "#CALC!"])


@dataclass(eq=False, repr=False)
class Table:
    """Cells as they were in the file. Nothing is converted until a column is asked for.

    A column is given by its position, which `find` looks up. `rows` holds the number of each data
    row as a spreadsheet shows it. A reader of several columns of numbers lists them in `in_use`, so
    that one may settle the decimal mark of another.
    """

    name: str
    names: list[str]
    _cells: NDArray[Any]  # rows x columns
    rows: Ints
    _separator: str | None
    _decimal: str | None

    def __post_init__(self) -> None:
        self.has_header = any(self.names)
        self.unnamed = {column for column, given in enumerate(self.names) if not given}
        blank = {column for column in self.unnamed if all(map(is_empty, self._cells[:, column]))}
        self.columns = [column for column in range(len(self.names)) if column not in blank]
        self.names = [given or f"column{column + 1}" for column, given in enumerate(self.names)]
        self.in_use: list[int] = []
        self._marks: dict[int, set[str]] = {}

    def __len__(self) -> int:
        return len(self.rows)

    def error(self, message: str, row: int | None = None, column: int | None = None) -> ValueError:
        """An error about the file, or about the data row and the column at these positions."""
        place = self.name
        if row is not None:
            place += f", row {self.rows[row]}"
        if column is not None:
            place += f", column {shown(self.names[column])}"
        return ValueError(f"{place}: {message}")

    def require(self, holds: NDArray[np.bool_], column: int, rule: str) -> None:
        """Name the first row in which a rule does not hold."""
        if not holds.all():
            row, others = int(holds.argmin()), int((~holds).sum()) - 1
            verb = "breaks" if others == 1 else "break"
            more = f" (and {counted(others, 'more row')} {verb} this)" if others else ""
            raise self.error(f"{rule}, got {shown(self._cells[row, column])}{more}", row, column)

    def require_unique(self, arms: Sequence[Hashable], column: int | None = None, hint: str = "") -> None:
        first: dict[Hashable, int] = {}
        for row, arm in enumerate(arms):
            if first.setdefault(arm, row) != row:
                raise self.error(f"{shown(arm)} is also in row {self.rows[first[arm]]}{hint}", row, column)

    def remark(self, message: str) -> None:
        remark(f"{self.name}: {message}")

    def listed(self, columns: Sequence[int]) -> str:
        return listed([self.names[column] for column in columns])

    def matches(self, *names: str) -> list[int]:
        """The columns that have one of these names, in any letter case."""
        keys = set(map(name_key, names))
        return [column for column in self.columns if name_key(self.names[column]) in keys]

    def find(self, name: str) -> int:
        """The one column of this name."""
        if not isinstance(name, str):
            raise TypeError(f"a column must be given by its name, as a string, got {shown(name)}")
        found = [column for column in self.columns if self.names[column] == name] or self.matches(name)
        if not found:
            raise self.error(f"it has no column {shown(name)}; its columns are {self.listed(self.columns)}")
        if len(found) > 1:
            raise self.error(f"{len(found)} columns are named {shown(name)}; rename all but one")
        return found[0]

    def besides(self, *names: str | None) -> list[int]:
        """The columns other than the named ones."""
        taken = {self.find(name) for name in names if name is not None}
        return [column for column in self.columns if column not in taken]

    def find_numeric(self, name: str | None, parameter: str, among: Sequence[int]) -> int:
        """The named column, or else the only numeric one among these."""
        if name is not None:
            return self.find(name)
        found = among if len(among) == 1 else [column for column in among if self.is_numeric(column)]
        if len(found) != 1:
            raise self.error(
                f"name one of its columns, {self.listed(self.columns)}, with {option(parameter)}"
            )
        if len(among) > 1:
            self.remark(f"read {self.listed(found)}, the only numeric column of {self.listed(among)}")
        return found[0]

    def take(self, rows: Ints | list[int]) -> Table:
        """The table of just these rows."""
        part = copy.copy(self)
        part._cells, part.rows = self._cells[rows], self.rows[rows]
        return part

    def row(self, row: int) -> list[Cell]:
        return list(self._cells[row])

    def cells(self, column: int, rows: slice = slice(None)) -> list[Cell]:
        cells: list[Cell] = self._cells[rows, column].tolist()
        return cells

    def sample(self, column: int) -> list[Cell]:
        return self.cells(column, kinds.spread(len(self)))

    def texts(self, column: int, most: int | None = None) -> list[str]:
        """A column as text, unchecked: for judging what it holds."""
        return list(map(label_of, self.cells(column, np.s_[:most])))

    def labels(self, column: int, *, allow_empty: bool = False) -> list[str]:
        """A column as text, with `007`, `0E0` and `NA` left as they are."""
        cells = self._sound_cells(column)
        if not allow_empty and any(map(is_empty, cells)):
            raise self._empty(list(map(is_empty, cells)).index(True), column)
        return list(map(label_of, cells))

    def headings(self, columns: Sequence[int]) -> list[str]:
        """The columns' names as labels."""
        for column in columns:
            if column in self.unnamed or self.names[column] in _ERRORS:
                raise self.error("its heading is empty or an error, and must name an arm", column=column)
        return [self.names[column] for column in columns]

    def _sound_cells(self, column: int) -> list[Cell]:
        """A spreadsheet's error must pass neither for a name nor for a cell left empty."""
        cells = self.cells(column)
        if Valueless in set(map(type, cells)) or not _ERRORS.isdisjoint(cells):
            for row, cell in enumerate(cells):
                if isinstance(cell, Valueless) or cell in _ERRORS:
                    raise self.error(getattr(cell, "fault", f"the cell holds the error {cell}"), row, column)
        return cells

    def _empty(self, row: int, column: int) -> ValueError:
        """If the row holds only cells beyond an empty column, they are the cause."""
        cells = self.row(row)
        others = filled(cells)
        if others and all(set(range(*sorted([column, other]))) - {*self.columns} for other in others):
            strays = ", ".join(f"{address(self.rows[row], at)} ({shown(cells[at])})" for at in others[:5])
            return self.error(f"it has only cells beside the table: {strays}; move or delete them", row)
        return self.error("the cell is empty", row, column)

    def unique_labels(self, column: int) -> list[str]:
        labels = self.labels(column)
        self.require_unique(labels, column)
        return labels

    def remark_on_lookalikes(self, *columns: Sequence[str]) -> None:
        """Where labels repeat, one that is typed a little differently would become a node of its own."""
        first: dict[str, str] = {}
        distinct = dict.fromkeys(label for labels in columns for label in labels)
        if odd := [label for label in distinct if first.setdefault(look_key(label), label) != label]:
            pair = first[look_key(odd[0])], odd[0]
            rows = [min(labels.index(label) for labels in columns if label in labels) for label in pair]
            x, y = (f"{shown(label)} (row {self.rows[row]})" for label, row in zip(pair, rows, strict=True))
            more = f", as with {counted(len(odd) - 1, 'more pair')}" if len(odd) > 1 else ""
            self.remark(f"{x} and {y} look alike but are read as different names{more}")

    def is_numeric(self, column: int) -> bool:
        return kinds.are_numbers(self.sample(column))

    def numbers(self, column: int, *, allow_empty: bool = False) -> Floats:
        """A column as finite numbers, and NaN for empty cells if they are allowed."""
        cells = self.cells(column)
        if allow_empty and "" in cells:
            self._sound_cells(column)
            values = self._numbers([cell or "0" for cell in cells], column)
            return np.where([cell == "" for cell in cells], np.nan, values)
        return self._numbers(cells, column)

    def _numbers(self, cells: list[Cell], column: int) -> Floats:
        # Trying the likely mark first spares a cell-by-cell reading of nearly every column.
        decimal = self._decimal or self._evident_decimal(self.in_use or [column])
        if decimal is None and self._separator == "," and self._evident_decimal(self.columns) != ",":
            decimal = "."
        values = numerals.plain_numbers(cells, decimal)
        return self._decorated_numbers(cells, column) if values is None else values

    def _evident_decimal(self, columns: Sequence[int]) -> str | None:
        """The decimal mark that these columns show, if they show just one."""
        marks = {mark for column in columns[:_SAMPLE_COLUMNS] for mark in self._marks_in(column)}
        return marks.pop() if len(marks) == 1 else None

    def _marks_in(self, column: int) -> set[str]:
        if column not in self._marks:
            found = [numerals.parse(cell) for cell in self.sample(column)]
            numeric = found if 2 * found.count(None) < len(found) else []
            self._marks[column] = {numeral.decimal for numeral in numeric if numeral and numeral.decimal}
        return self._marks[column]

    def _decorated_numbers(self, cells: list[Cell], column: int) -> Floats:
        found: list[Numeral] = []
        for row, cell in enumerate(cells):
            numeral = numerals.parse(cell)
            if numeral is None:
                self.take([row])._sound_cells(column)
                if is_empty(cell):
                    raise self._empty(row, column)
                hint = f"; if this row holds the columns' names, give its number as {option('header')}"
                raise self.error(f"{shown(cell)} is not a finite number{'' if row else hint}", row, column)
            found.append(numeral)
        self._check_units(found, cells, column)
        point = np.array([numeral.point for numeral in found], dtype=np.float64)
        comma = np.array([numeral.comma for numeral in found], dtype=np.float64)
        decimal, reason = self._decimal, "was given"
        if decimal is None:
            decimal, reason = self._column_decimal(point, comma, cells, column)
        values = comma if decimal == "," else point
        if not np.isfinite(values).all():
            row = int(np.argmin(np.isfinite(values)))
            raise self.error(
                f"{shown(cells[row])} is not a number with the decimal mark {decimal!r}, which {reason}; "
                f"mend the cell, or see {option('decimal')}",
                row,
                column,
            )
        return values

    def _column_decimal(
        self, point: Floats, comma: Floats, cells: list[Cell], column: int
    ) -> tuple[str, str]:
        """A column's decimal mark, and the reason for it."""
        only_point, only_comma = np.isnan(comma), np.isnan(point)
        if only_point.any() or only_comma.any():
            mark, rows = (".", only_point) if only_point.sum() >= only_comma.sum() else (",", only_comma)
            return mark, f"row {self.rows[np.argmax(rows)]} has"
        unclear = np.flatnonzero(point != comma).tolist()
        if (evident := self._evident_decimal(self.in_use)) or not unclear:
            return evident or ".", "the file has"
        hint = self._evident_decimal(self.columns)
        # Where commas separate the cells, a point is not there to group thousands, except in 1.200 €.
        if self._separator == "," and hint != ",":
            unclear = [row for row in unclear if not _BARE.fullmatch(str(cells[row]))]
            if not unclear:
                return ".", "the file has"
        row = unclear[0]
        doubt = f"{shown(cells[row])} is {point[row]:g} with a decimal point and {comma[row]:g} with a comma"
        # A column that is not read may hold dates or versions, so it cannot overrule the separator.
        if hint is None or hint != _USUAL_DECIMAL.get(self._separator, hint):
            raise self.error(f"{doubt}; say which with {option('decimal')}", row, column)
        witness = next(each for each in self.columns if self._marks_in(each))
        guess = f"took {hint!r}, as in column {shown(self.names[witness])}; {option('decimal')} settles it"
        remark(str(self.error(f"{doubt}; {guess}", row, column)))
        return hint, "the file has"

    def _check_units(self, found: list[Numeral], cells: list[Cell], column: int) -> None:
        """Refuse a mix of currencies, or of percentages and plain numbers. Zero fits any unit."""
        first = next((row for row, numeral in enumerate(found) if numeral.unit), None)
        if first is None:
            return
        unit = found[first].unit
        for row, numeral in enumerate(found):
            if numeral.unit != unit and numeral.point != 0 and (numeral.unit or unit == "%"):
                other = f"{shown(cells[first])} in row {self.rows[first]}"
                raise self.error(f"{shown(cells[row])} is not in the same unit as {other}", row, column)
        if unit == "%":
            self.remark(f"column {shown(self.names[column])} has percentages, so 50% is read as 0.5")
