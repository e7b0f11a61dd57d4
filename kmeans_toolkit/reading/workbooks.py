"""A workbook's sheet as rows of cells, and what a reader of that sheet might not expect."""

import io
import re
import zipfile
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import PurePosixPath
from typing import Any
from xml.etree import ElementTree

from python_calamine import CalamineWorkbook, SheetVisibleEnum

from kmeans_toolkit.errors import InputError, unknown
from kmeans_toolkit.reading.files import opening
from kmeans_toolkit.reading.frames import as_text
from kmeans_toolkit.reading.grid import Grid
from kmeans_toolkit.reading.limits import MAX_BYTES, MAX_CELLS, check_bytes, check_shape, is_sparse
from kmeans_toolkit.wording import counted

_COLUMN, _ROW = re.compile(rb' r="([A-Z]+)\d'), re.compile(rb' r="[A-Z]+(\d+)"')
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c\b[^>]*?\br="([A-Z]+)(\d+)"[^>]*(?<!/)>(?!</)')
_SHARED_TEXT = re.compile(rb't="s"[^>]*>\s*<(?:\w+:)?v>(\d+)')
_HIDDEN_ROW = re.compile(rb'<row (?=[^>]*hidden="(?:1|true)")[^>]*?\br="(\d+)"')
_FORMULA = re.compile(rb'<c r="([A-Z]+)(\d+)"([^>]*)><f\b[^>]*?(?:/>|>[^<]*</f>)(?:<v>([^<]*))?')


@dataclass(frozen=True)
class Sheet:
    """One sheet of a workbook. Hidden rows and formulas are known only in .xlsx files."""

    rows: list[list[Any]]
    notes: list[str]
    hidden_lines: list[int]
    unsolved_formulas: int

    def grid(self) -> Grid:
        """The cells as text."""
        rows = self.rows
        grid = Grid.of(enumerate(([as_text(cell) for cell in row] for row in rows), 1))
        fractions = (at for row in rows for at, c in enumerate(row) if type(c) is float and c % 1)
        return replace(grid, native=frozenset(fractions))

    def warnings(self, lines: set[int]) -> list[str]:
        """What to know about a table on these lines of the sheet."""
        found = []
        if hidden := len(lines.intersection(self.hidden_lines)):
            found.append(
                f"The table includes {counted(hidden, 'row')} that the sheet hides or filters out. "
                "To leave such rows out, copy the visible ones to a new sheet."
            )
        if self.unsolved_formulas:
            found.append(
                f"The sheet has {counted(self.unsolved_formulas, 'formula')} with no stored "
                "result, read as missing. Recalculate the workbook in a spreadsheet, and save it."
            )
        return found


def read_sheet(data: bytes, sheet: str | None) -> Sheet:
    """The named sheet, or else the first visible one that holds rows of numbers."""
    with opening("a workbook"):
        has_merges = True
        if data.startswith(b"PK"):
            _check_archive(data)
            # Calamine cannot tell them in OpenDocument files.
            has_merges = "content.xml" not in zipfile.ZipFile(io.BytesIO(data)).namelist()
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        if sheet is not None and sheet not in book.sheet_names:
            raise unknown("sheet", sheet, book.sheet_names)
        visible = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        chosen, rows, xml = book.sheet_names[0], list[list[Any]](), b""
        for name in visible if sheet is None else [sheet]:
            _check_extent(name, stored := _sheet_xml(data, name))
            found = _rows(book, name, has_merges)
            with_numbers = (row for row in found if any(type(cell) in (int, float) for cell in row))
            has_numbers = len(list(islice(with_numbers, 3))) == 3
            if has_numbers or len(found) > len(rows):
                chosen, rows, xml = name, found, stored
            if has_numbers:
                break
    place, count = book.sheet_names.index(chosen) + 1, len(book.sheet_names)
    hidden = list(map(int, _HIDDEN_ROW.findall(xml))) if b" hidden=" in xml else []
    notes = [f"Read sheet {place} of {count}."] if count > 1 else []
    return Sheet(rows, notes, hidden, _blank_unsolved(xml, rows))


def _rows(book: CalamineWorkbook, name: str, has_merges: bool) -> list[list[Any]]:
    """A sheet's cells, with a merged cell's value in each place that it covers."""
    cells = book.get_sheet_by_name(name, load_merged_cells=has_merges)
    rows: list[list[Any]] = cells.to_python(skip_empty_area=False)
    ranges = cells.merged_cell_ranges if has_merges else []
    for (top, left), (bottom, right) in sorted(ranges, key=lambda r: r[1][1] > r[0][1]):
        if top < len(rows) and left < len(rows[top]):
            value, others = rows[top][left], rows[top][:left] + rows[top][left + 1 :]
            if right > left and all(cell == "" for cell in others) and _is_title(rows, top, left):
                continue
            for row in rows[top : bottom + 1]:
                row[left : right + 1] = [value] * len(row[left : right + 1])
    return rows


def _is_title(rows: list[list[Any]], top: int, left: int) -> bool:
    """Whether a cell starts at the table's edge, as no lone group's name does."""
    return all(cell == "" for row in rows[top + 1 : top + 4] for cell in row[:left])


def _sheet_xml(data: bytes, name: str) -> bytes:
    """What an .xlsx file stores for a sheet. Blank for other kinds of workbook."""
    if not data.startswith(b"PK"):
        return b""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            return b""
        sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
        about = next(sheet.attrib for sheet in sheets if sheet.get("name") == name)
        link = next(value for key, value in about.items() if key.endswith("}id"))
        links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        target = next(found.attrib["Target"] for found in links if found.get("Id") == link)
        return archive.read(str(PurePosixPath("/xl", target)).lstrip("/"))


def _blank_unsolved(xml: bytes, rows: list[list[Any]]) -> int:
    """Blank the formulas that no spreadsheet has calculated, and count them.

    Libraries that write workbooks store no result, or 0 for every formula.
    """
    if b"</f>" not in xml:
        return 0
    formulas = _FORMULA.findall(xml)
    is_all_zero = len(formulas) > 2 and all(result == b"0" for *_, result in formulas)
    count = 0
    for letters, line, attributes, result in formulas:
        if is_all_zero:
            rows[int(line) - 1][_column_number(letters) - 1] = ""
        count += is_all_zero or (not result and b't="str"' not in attributes)
    return count


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**at for at, letter in enumerate(reversed(letters)))


def _check_extent(name: str, xml: bytes) -> None:
    """A far value makes the whole range up to it take memory, but a far format does not."""
    rows = max(map(int, set(_ROW.findall(xml))), default=0)
    columns = max(map(_column_number, set(_COLUMN.findall(xml))), default=0)
    if rows * columns <= MAX_CELLS and not is_sparse(rows * columns, xml.count(b"</v>")):
        return
    rows = columns = values = 0
    for cell in _FILLED_CELL.finditer(xml):
        rows, columns = max(rows, int(cell[2])), max(columns, _column_number(cell[1]))
        values += 1
    check_shape(rows, columns)
    if is_sparse(rows * columns, values):
        raise InputError(
            f"Sheet {name!r} has {values:,} values, but reaches to row {rows:,} and column "
            f"{columns:,}. Clear the cells that lie far outside the table."
        )


def _check_archive(data: bytes) -> None:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        check_bytes(sum(member.file_size for member in archive.infolist()))
        for member in archive.infolist():
            if member.filename.lower().endswith("sharedstrings.xml"):
                _check_shared_text(archive, archive.read(member))


def _check_shared_text(archive: zipfile.ZipFile, strings: bytes) -> None:
    """A workbook stores a text once, but each cell that refers to it is read as a copy."""
    lengths = [len(entry) for entry in re.split(rb"<(?:\w+:)?si\b", strings)[1:]]
    for member in archive.infolist():
        most_cells = member.file_size // len('<c t="s"><v>0</v></c>')
        if most_cells * max(lengths, default=0) > MAX_BYTES:
            used = _SHARED_TEXT.finditer(archive.read(member))
            check_bytes(sum(lengths[int(cell[1])] for cell in used))
