"""A workbook's sheets as records, and the one way in which they are laid out."""

import io
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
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
_PRINTED_WIDTH = 220  # characters that can still be read across one page
_MOST_LINES = 27  # Excel allows no taller row
_CREATED = datetime(2000, 1, 1)  # with the real time, no two runs would give the same file
_ALIGNMENTS: dict[bool, dict[str, Any]] = {  # by whether a column is numeric
    True: {"valign": "top", "align": "right"},
    False: {"valign": "top", "align": "left", "indent": 1, "text_wrap": True},
}
HEAD_STYLE = {"bold": True, "font_color": "#FFFFFF", "bg_color": "#26374A", "text_wrap": True}
NOTE_STYLE = {"valign": "top", "font_color": "#52514E", "text_wrap": True}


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


@contextmanager
def new_book(path: Path) -> Iterator[Any]:
    """An XlsxWriter book, which is saved at the end."""
    import xlsxwriter

    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        book.set_properties({"created": _CREATED})
        yield book
    path.write_bytes(content.getvalue())


def start_page(book: Any, page: Any, title: str, note: str, widths: Sequence[float]) -> None:
    """Give a worksheet its title, its note, its columns' widths and its form in print."""
    write_cell(page, 0, 0, title, book.add_format({"bold": True, "font_size": 14}))
    _paragraph(book, page, 1, note, widths)
    for column, width in enumerate(widths):
        page.set_column(column, column, width)
    page.set_landscape()
    page.set_paper(9)  # A4
    page.fit_to_pages(math.ceil(sum(widths) / _PRINTED_WIDTH), 0)


def add_sheets(book: Any, sheets: Iterable[Sheet]) -> None:
    @cache
    def style(numeric: bool, number_format: str, fill: str, bold: bool) -> Any:
        settings = {"num_format": number_format, "bold": bold} | (
            {"bg_color": fill} if fill else {}
        )
        return book.add_format(settings | _ALIGNMENTS[numeric])

    for sheet in sheets:
        page, widths = book.add_worksheet(sheet.name), [head.width for head in sheet.heads]
        start_page(book, page, sheet.title, sheet.note, widths)
        _write_heads(book, page, sheet)
        last = _write_lines(page, sheet, style)
        for row, text in enumerate(sheet.footnotes, last + 2):
            _paragraph(book, page, row, text, widths)


def _paragraph(book: Any, page: Any, row: int, text: str, widths: Sequence[float]) -> None:
    last = max(1, min(int(np.searchsorted(np.cumsum(widths), _NOTE_WIDTH)), len(widths) - 1))
    page.merge_range(row, 0, row, last, "", style := book.add_format(NOTE_STYLE))
    page.set_row(row, _LINE_HEIGHT * _lines_for(text, sum(widths[: last + 1])))
    write_cell(page, row, 0, text, style)


def _write_heads(book: Any, page: Any, sheet: Sheet) -> None:
    styles = {numeric: book.add_format(HEAD_STYLE | own) for numeric, own in _ALIGNMENTS.items()}
    for column, head in enumerate(sheet.heads):
        write_cell(page, _HEADER_ROW, column, head.text, styles[head.numeric])
    tallest = max(_lines_for(head.text, head.width) for head in sheet.heads)
    page.set_row(_HEADER_ROW - 1, _LINE_HEIGHT / 3)
    page.set_row(_HEADER_ROW, _LINE_HEIGHT * min(tallest, _MOST_HEADER_LINES))
    page.freeze_panes(_HEADER_ROW + 1, sheet.frozen)
    page.repeat_rows(_HEADER_ROW)
    page.hide_gridlines(1)


def _write_lines(page: Any, sheet: Sheet, style: Callable[[bool, str, str, bool], Any]) -> int:
    """Returns the last row."""
    row = _HEADER_ROW
    for row, line in enumerate(sheet.lines, _HEADER_ROW + 1):
        height = 1
        for column, (head, cell) in enumerate(zip(sheet.heads, line, strict=True)):
            value, number_format, fill, bold = cell if isinstance(cell, Cell) else Cell(cell)
            look = style(head.numeric, number_format, fill, bold)
            if isinstance(value, float):
                if math.isfinite(value):
                    page.write_number(row, column, value, look)
            elif value is not None:
                write_cell(page, row, column, value, look)
                if isinstance(value, str):
                    height = max(height, _lines_for(value, head.width))
        if height > 1:
            page.set_row(row, _LINE_HEIGHT * min(height + 0.5, _MOST_LINES))
    return row


@lru_cache(2**12)
def _lines_for(text: str, width: float) -> int:
    """Not every spreadsheet fits a row to its text on opening. Wrapping wastes some width."""
    return sum(math.ceil(breadth(line) / (0.9 * width)) or 1 for line in text.split("\n"))
