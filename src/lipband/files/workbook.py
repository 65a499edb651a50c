"""The rows of a sheet in an xlsx workbook."""

import io
import zipfile
import zlib
from collections.abc import Callable, Sequence
from functools import partial
from xml.etree.ElementTree import ParseError

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum

from ..cells.numerals import Cell, as_cell, is_number
from . import workbook_guards
from .messages import listed, option, remark, shown

_SAMPLE_ROWS = 50


def read_rows(
    data: bytes, name: str, *, sheet: str | None, is_header: Callable[[Sequence[Cell]], bool]
) -> list[list[Cell]]:
    """All rows from A1 on of the named sheet, the only one, or the only one with the wanted header."""
    try:
        parts = workbook_guards.unpack(data)
        workbook_guards.check_size(parts)
        with CalamineWorkbook.from_filelike(io.BytesIO(data)) as book:
            titles = [each.name for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
            load = partial(book.get_sheet_by_name, load_merged_cells=True)
            if sheet is not None:
                chosen = load(_named(sheet, titles))
            elif sheets := [each for each in map(load, titles) if each.height]:
                chosen = _choose(sheets, name, is_header)
            else:
                return []
            rows = [list(map(as_cell, row)) for row in chosen.to_python(skip_empty_area=False)]
            workbook_guards.mark_valueless(parts, chosen.name, rows)
            return _unmerged(rows, chosen, name)
    except (CalamineError, zipfile.BadZipFile, ParseError, zlib.error, EOFError, RuntimeError) as error:
        raise ValueError(f"it is not a readable xlsx workbook ({error})") from None
    except BaseException as error:
        if type(error).__name__ not in ("OverflowError", "PanicException"):  # Rust's cannot be imported
            raise
        raise ValueError(f"a cell formatted as a date or a time is out of range ({error}); mend it") from None


def _named(sheet: str, titles: list[str]) -> str:
    for title in titles:
        if title.strip().casefold() == str(sheet).strip().casefold():
            return title
    raise ValueError(f"it has no sheet {shown(sheet)}; its sheets are {listed(titles)}")


def _choose(
    sheets: list[CalamineSheet], name: str, is_header: Callable[[Sequence[Cell]], bool]
) -> CalamineSheet:
    if len(sheets) == 1:
        return sheets[0]
    titles = [each.name for each in sheets]
    heads = [(each, each.to_python(nrows=_SAMPLE_ROWS)) for each in sheets]
    fitting = [each for each, rows in heads if any(is_header(list(map(as_cell, row))) for row in rows)]
    # Notes are one column of text.
    fitting = fitting or [each for each, rows in heads if each.width > 1 or type(rows[-1][0]) in (int, float)]
    if len(fitting) != 1:
        raise ValueError(f"it has the sheets {listed(titles)}; choose one with {option('sheet')}")
    remark(f"{name}: read {shown(fitting[0].name)}, the one of {len(titles)} sheets that has such a table")
    return fitting[0]


def _unmerged(rows: list[list[Cell]], sheet: CalamineSheet, name: str) -> list[list[Cell]]:
    # A category merged downwards belongs to each of its rows. A number may be their sum.
    numbers = []
    for (top, left), (bottom, right) in sheet.merged_cell_ranges or ():
        if left == right and top < len(rows) and left < len(rows[top]):
            if is_number(rows[top][left]):
                numbers.append((top + 1, bottom + 1, rows[top][left]))
                continue
            for row in rows[top + 1 : bottom + 1]:
                row[left] = rows[top][left]
    if numbers:
        first, last, number = min(numbers, key=lambda merged: merged[0])
        remark(
            f"{name}: {shown(number)} is merged over rows {first} to {last}; a merged number counts for "
            "its first row alone, so unmerge it and fill in each row"
        )
    return rows
