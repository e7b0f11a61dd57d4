"""Split delimited or space-aligned text into a grid of cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, compress, islice

import numpy as np
import pyarrow as pa
import pyarrow.csv

from kmeans_toolkit.errors import InputError
from kmeans_toolkit.reading.grid import Grid, Record
from kmeans_toolkit.reading.limits import check_shape
from kmeans_toolkit.reading.numerals import rough_numbers

SPACES, WIDE_SPACES, NO_SEPARATOR = " ", "  ", "\n"
SEPARATORS = {  # in order of preference, for when two split a file equally well
    "\t": "tabs",
    ";": "semicolons",
    "|": "pipes",
    ",": "commas",
    SPACES: "spaces",
    WIDE_SPACES: "runs of spaces",
}
SIMPLE_SEPARATORS = tuple(",;|\t")  # those that the short cuts take
_SPELLED = {"tab": "\t", "\\t": "\t", "space": SPACES, "comma": ",", "semicolon": ";", "pipe": "|"}
_SPACED_CELL = {
    SPACES: re.compile(r'"((?:[^"]|"")*)"(?!\S)|([^ \t\r\n]+)'),
    WIDE_SPACES: re.compile(r'"((?:[^"]|"")*)"(?!\S)|([^ \t\r\n]+(?: [^ \t\r\n]+)*)'),
}
_DECLARATION = re.compile(r'"?sep=(.)"?[,;\t]*\s*', re.IGNORECASE)
_RULE = re.compile(r"(?=.*(?:---|===))[-=+|: ]+\s*|```\w*\s*")
_LIST = re.compile(r"\[[-+.,\deE ]+\]")  # its commas separate no cells
_WRAPPED = re.compile(r'"((?:[^"]|"")*+)"[,;\t]*(\s*)')
HEAD_LINES = 200


def split_text(data: bytes, sep: str | None) -> tuple[Grid, str]:
    """The cells of UTF-8 text, and the separator, which is found unless given."""
    if b"\0" in data:  # fixed-width exports pad with a few; more mean another kind of file
        if data[:1000].count(0) > len(data[:1000]) / 4:
            raise InputError("The file is not text in a known encoding. Set the encoding option.")
        data = data.replace(b"\0", b"")
    lines = io.TextIOWrapper(io.BytesIO(data), encoding="utf-8", newline="")
    head = list(islice(lines, HEAD_LINES))
    offset = sum(len(line.encode()) for line in head)
    if head and (declared := _DECLARATION.fullmatch(head[0])):
        sep, head[0] = sep or declared[1], "\n"
    head = ["\n" if _RULE.fullmatch(line) else line for line in head]
    if _are_wrapped(head):
        unwrapped = "".join(map(_unwrapped, chain(head, lines)))
        return split_text(unwrapped.encode(), sep)
    sep = _find_separator(head) if sep is None else _given_separator(sep)
    # Spaces that start a cell are kept, unless they would hide its opening quote.
    padded_quote = rb'(?m)(?:^|%b) +"' % re.escape(sep.encode())
    trims = b'"' in data and b' "' in data and bool(re.search(padded_quote, data))
    if not trims and (rest := _even_rows(data, offset, head, sep)):
        return Grid.stack([Grid.of(_records(head, sep, trims=False)), rest]), sep
    return Grid.of(_records(chain(head, lines), sep, trims=trims)), sep


def _unwrapped(line: str) -> str:
    wrapped = _WRAPPED.fullmatch(line)
    return wrapped[1].replace('""', '"') + wrapped[2] if wrapped else line


def _are_wrapped(head: list[str]) -> bool:
    """Whether whole rows are in quotes, as a spreadsheet saves a file that it failed to split."""
    lines = [line for line in head if line.strip()]
    wrapped = [line for line in lines if _WRAPPED.fullmatch(line)]
    if len(lines) < 2 or not wrapped or wrapped == lines[: len(wrapped)] != lines:  # a title
        return False
    plain = list(map(_unwrapped, lines))
    fits = (_fit(plain, sep) for sep in SEPARATORS if sep not in _SPACED_CELL)
    return any(evenness == 1 and numbers > 0 for evenness, numbers in fits)


def _given_separator(sep: str) -> str:
    sep = _SPELLED.get(sep.lower(), sep)
    if len(sep) != 1 or sep in '"\r\n\0':
        raise InputError(f"Option sep cannot be {sep!r}. Give one character, tab or space.")
    return sep


def _find_separator(head: list[str]) -> str:
    """The separator that gives the most even rows, and the most cells that are numbers."""
    lines = [line for line in head if line.strip() and not line.startswith("# ")] or head
    lines = lines[: max(20, 200_000 // max(map(len, lines), default=1))]
    lines = [_LIST.sub("[]", line) for line in lines]
    with_comma = [line for line in lines if "," in line]
    if with_comma and "," not in lines[0] and not np.isnan(rough_numbers(with_comma)).any():
        return NO_SEPARATOR  # one named column of numbers such as 1,5
    fits = {sep: _fit(lines, sep) for sep in SEPARATORS}
    is_delimited = any(even == 1 for sep, (even, _) in fits.items() if sep not in _SPACED_CELL)
    if is_delimited and fits[SPACES][1] < 1:
        del fits[SPACES], fits[WIDE_SPACES]
    best = max(fits, key=lambda sep: fits[sep][0] * (1 + fits[sep][1]))
    return best if fits[best][0] else NO_SEPARATOR


def _fit(lines: list[str], sep: str) -> tuple[float, float]:
    """How evenly `sep` splits the lines, and the share of numbers among the cells: 0 to 1."""
    try:
        rows = [cells for _, cells in _records(lines, sep, strict=False)]
    except InputError:
        return 0, 0
    sizes = Counter(len(cells) for cells in rows if len(cells) > 1)
    cells = [cell for row in rows for cell in row if cell.strip()]
    if not cells or sizes.total() < 0.3 * len(rows):
        return 0, 0
    evenness = (max(sizes.values()) + sizes.total()) / (2 * len(rows))
    is_number = ~np.isnan(rough_numbers(cells))
    if sep in _SPACED_CELL:  # any prose has spaces, and so do other separators' cells
        if not is_number.any() and (evenness < 1 or max(sizes) < 3):
            return 0, 0
        with_others = sum(bool(re.search("[,;|]", cell)) for cell in compress(cells, ~is_number))
        evenness *= 1 - min(with_others / len(rows), 0.9)
    return evenness, float(is_number.mean())


def _records(
    lines: Iterable[str], sep: str, strict: bool = True, trims: bool = True
) -> Iterator[Record]:
    if sep in _SPACED_CELL:
        for number, line in enumerate(lines, 1):
            found = _SPACED_CELL[sep].findall(line.removeprefix("# "))
            yield number, [bare or quoted.replace('""', '"') for quoted, bare in found]
        return
    pending: list[str] = []

    def remembered() -> Iterator[str]:
        for line in lines:
            pending.append(line)
            yield line

    delimiter, number = "\0" if sep == NO_SEPARATOR else sep, 1
    try:
        for cells in csv.reader(remembered(), delimiter=delimiter, skipinitialspace=trims):
            if strict and len(pending) > 1:  # a line break in a cell, or a quote that swallows rows
                list(csv.reader(pending, delimiter=delimiter, skipinitialspace=trims, strict=True))
                if _swallows_rows(pending, cells, sep):
                    raise csv.Error
            yield number, cells
            number += len(pending)
            pending.clear()
    except csv.Error:
        raise InputError(
            f"Line {number} opens a quote that is not closed, or has a cell of over "
            f"{csv.field_size_limit():,} characters. Correct that line."
        ) from None


def _swallows_rows(lines: list[str], cells: list[str], sep: str) -> bool:
    """Whether a cell of several lines is whole rows between two stray quotes, and not prose."""
    if not all(line.count(sep) == len(cells) - 1 > 0 for line in lines):
        return False
    inside = re.split(f"[\r\n{re.escape(sep)}]+", max(cells, key=lambda cell: cell.count(sep)))
    return bool(np.mean(~np.isnan(rough_numbers(inside))) >= 1 / 3)


def _even_rows(data: bytes, offset: int, head: list[str], sep: str) -> Grid | None:
    """The rows after the head, split by Arrow. None unless each is one line of the same width."""
    if offset == len(data) or sep in (*_SPACED_CELL, NO_SEPARATOR) or not sep.isascii():
        return None
    line_end = b"\r" if head[-1].endswith("\r") else b"\n"
    if "".join(head).count('"') % 2:
        return None
    width = max(len(cells) for _, cells in _records(head[-5:], sep, strict=False))
    line_count = _count(data, offset, line_end) + (not data.endswith(line_end))
    check_shape(line_count, width)
    if not width:
        return None
    names = [str(position) for position in range(width)]
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(pa.py_buffer(data)[offset:]),
            pyarrow.csv.ReadOptions(column_names=names, block_size=max(2**22, 2**12 * width)),
            pyarrow.csv.ParseOptions(delimiter=sep, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()), check_utf8=False
            ),
        )
    except pa.ArrowInvalid:
        return None
    rows = table.num_rows
    if rows != line_count:
        return None
    return Grid(table.columns, np.arange(rows) + len(head) + 1, np.full(rows, width))


def _count(data: bytes, offset: int, byte: bytes) -> int:
    """Like `bytes.count`, several times faster."""
    view, step = np.frombuffer(data, np.uint8), 2**20
    starts = range(offset, len(data), step)
    return sum(int(np.count_nonzero(view[at : at + step] == ord(byte))) for at in starts)
