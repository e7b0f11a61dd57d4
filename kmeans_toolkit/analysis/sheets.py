"""A workbook's sheets as records, and the one way in which they are laid out."""

import io
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from kmeans_toolkit.reading.writing import write_cell
from kmeans_toolkit.wording import breadth

_HEADER_ROW = 3  # below the title, the note and a gap
_NOTE_WIDTH = 110  # characters, so that a note can be read without scrolling
_LINE_HEIGHT, _MOST_HEADER_LINES = 15, 6  # points; a frozen header must leave room for the rest
_AS_TEXT = {"text_wrap": True, "align": "left", "indent": 1}
_PRINTED_WIDTH = 220  # characters that can still be read across one page
_MOST_LINES = 27  # Excel allows no taller row
_CREATED = datetime(2000, 1, 1)  # with the real time, no two runs would give the same file


class Cell(NamedTuple):
    """A value with a style. Text is always written as text, and None or NaN as a blank."""

    value: object
    number_format: str = "General"
    fill: str = ""
    bold: bool = False


class Head(NamedTuple):
    text: str
    width: float = 12  # in characters
    numeric: bool = True


@dataclass(frozen=True)
class Sheet:
    """A table under a title and a note. Its first `frozen` columns stay in view."""

    name: str
    title: str
    note: str
    heads: Sequence[Head]
    lines: Iterable[Sequence[object]]  # of values or Cells
    frozen: int = 1
    footnotes: Sequence[str] = ()


def write_sheets(
    sheets: Iterable[Sheet], path: Path, others: Iterable[Callable[[Any], None]] = ()
) -> None:
    """Write the sheets. Each of `others` is then given the XlsxWriter book, to add its own."""
    import xlsxwriter

    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        book.set_properties({"created": _CREATED})
        style = cache(lambda **settings: book.add_format({"valign": "top"} | settings))
        for sheet in sheets:
            _lay_out(sheet, book.add_worksheet(sheet.name), style)
        for add in others:
            add(book)
    path.write_bytes(content.getvalue())


def _lay_out(sheet: Sheet, page: Any, style: Callable[..., Any]) -> None:
    widths = [head.width for head in sheet.heads]
    spanned = max(1, min(int(np.searchsorted(np.cumsum(widths), _NOTE_WIDTH)), len(widths) - 1))

    def paragraph(row: int, text: str) -> None:
        plain = style(text_wrap=True, font_color="#52514E")
        page.merge_range(row, 0, row, spanned, "", plain)
        page.set_row(row, _LINE_HEIGHT * _lines_for(text, sum(widths[: spanned + 1])))
        write_cell(page, row, 0, text, plain)

    write_cell(page, 0, 0, sheet.title, style(bold=True, font_size=14))
    paragraph(1, sheet.note)
    page.set_row(2, _LINE_HEIGHT / 3)
    tallest = max(_lines_for(head.text, head.width) for head in sheet.heads)
    page.set_row(_HEADER_ROW, _LINE_HEIGHT * min(tallest, _MOST_HEADER_LINES))
    dark = {"bold": True, "font_color": "#FFFFFF", "bg_color": "#26374A", "text_wrap": True}
    for column, head in enumerate(sheet.heads):
        page.set_column(column, column, head.width)
        look_of_head = style(**dark | ({"align": "right"} if head.numeric else _AS_TEXT))
        write_cell(page, _HEADER_ROW, column, head.text, look_of_head)

    @cache
    def look(numeric: bool, number_format: str, fill: str, bold: bool) -> Any:
        settings: dict[str, Any] = {"bg_color": fill} if fill else {}
        settings |= {"align": "right"} if numeric else _AS_TEXT
        return style(**settings, num_format=number_format, bold=bold)

    row = _HEADER_ROW
    for row, line in enumerate(sheet.lines, _HEADER_ROW + 1):
        height = 1
        for column, (head, cell) in enumerate(zip(sheet.heads, line, strict=True)):
            value, *styling = cell if isinstance(cell, Cell) else Cell(cell)
            if value is not None and (not isinstance(value, float) or math.isfinite(value)):
                write_cell(page, row, column, value, look(head.numeric, *styling))
            if isinstance(value, str):
                height = max(height, _lines_for(value, head.width))
        if height > 1:
            page.set_row(row, _LINE_HEIGHT * min(height + 0.5, _MOST_LINES))
    for at, text in enumerate(sheet.footnotes, row + 2):
        paragraph(at, text)
    page.freeze_panes(_HEADER_ROW + 1, sheet.frozen)
    page.hide_gridlines(1)
    page.set_landscape()
    page.set_paper(9)  # A4
    page.repeat_rows(_HEADER_ROW)
    page.fit_to_pages(math.ceil(sum(widths) / _PRINTED_WIDTH), 0)


@lru_cache(2**12)
def _lines_for(text: str, width: float) -> int:
    """Not every spreadsheet fits a row to its text on opening. Wrapping wastes some width."""
    return sum(math.ceil(breadth(line) / (0.9 * width)) or 1 for line in text.split("\n"))
