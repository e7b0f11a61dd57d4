"""A file's cells as text, before anything is known about their meaning."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice, zip_longest

import numpy as np
import pyarrow as pa

from kmeans_toolkit.reading.limits import check_filled
from kmeans_toolkit.reading.numerals import Cells

Record = tuple[int, list[str]]  # a line number, and the cells that start on it


@dataclass(frozen=True)
class Grid:
    """Columns of text. Rows that were short are filled up with blanks."""

    columns: list[Cells]
    lines: np.ndarray  # each row's line in the file, counted from 1
    sizes: np.ndarray  # how many cells each row had
    native: frozenset[int] = frozenset()  # columns in which a workbook stored fractions as numbers

    @classmethod
    def of(cls, records: Iterable[Record]) -> "Grid":
        """Gather records, holding only a batch of them as Python objects at a time."""
        return cls.stack(_batches(iter(records)))

    @classmethod
    def stack(cls, grids: Iterable["Grid"]) -> "Grid":
        """Put grids of any widths below each other."""
        parts, rows, width, values = [], 0, 0, 0
        for part in grids:
            parts.append(part)
            rows, width = rows + len(part), max(width, len(part.columns))
            values += int(part.sizes.sum())
            check_filled(rows, width, values)
        chunks: list[list[pa.Array]] = [[] for _ in range(width)]
        for part in parts:
            blank = pa.chunked_array([pa.repeat("", len(part) * (len(part.columns) < width))])
            for found, column in zip_longest(chunks, part.columns, fillvalue=blank):
                found.extend(column.chunks)
        return cls(
            [pa.chunked_array(found, pa.string()) for found in chunks],
            np.concatenate([np.zeros(0, int), *(part.lines for part in parts)]),
            np.concatenate([np.zeros(0, int), *(part.sizes for part in parts)]),
        )

    def __len__(self) -> int:
        return len(self.lines)

    def __getitem__(self, rows: slice) -> "Grid":
        return Grid([cells[rows] for cells in self.columns], self.lines[rows], self.sizes[rows])

    def drop(self, rows: np.ndarray) -> "Grid":
        """The grid without the rows at these positions."""
        if not len(rows):
            return self
        kept = np.ones(len(self), bool)
        kept[rows] = False
        mask = pa.array(kept)
        return Grid([c.filter(mask) for c in self.columns], self.lines[kept], self.sizes[kept])

    def texts(self) -> np.ndarray:
        """The trimmed cells of a small grid, as rows by columns."""
        trimmed = [[cell.strip() for cell in cells.to_pylist()] for cells in self.columns]
        return np.array(trimmed, dtype=object).reshape(len(self.columns), len(self)).T

    def rows_where(self, test: Callable[[int, Cells], np.ndarray]) -> np.ndarray:
        """Positions of the rows that pass `test` in every column. The first usually settles it."""
        rows = np.arange(len(self))
        for position, cells in enumerate(self.columns):
            rows = rows[test(position, cells if len(rows) == len(self) else cells.take(rows))]
            if not len(rows):
                break
        return rows


def _batches(records: Iterator[Record]) -> Iterator[Grid]:
    while batch := list(islice(records, 5_000)):
        rows = [cells for _, cells in batch]
        sizes = np.array([len(cells) for cells in rows])
        check_filled(len(rows), int(sizes.max()), int(sizes.sum()))
        columns = [pa.chunked_array([c], pa.string()) for c in zip_longest(*rows, fillvalue="")]
        yield Grid(columns, np.array([line for line, _ in batch]), sizes)
