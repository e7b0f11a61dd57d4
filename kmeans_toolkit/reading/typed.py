"""A typed table: its values, how they were read, and the way back to its cells."""

import hashlib
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from functools import cached_property, partial
from typing import Any, Self

import pandas as pd
import pyarrow.compute as pc

from kmeans_toolkit.options import Options, ReadOptions
from kmeans_toolkit.reading.cells import (
    TypedColumn,
    decimal_mark,
    text_column,
    type_as_number,
)
from kmeans_toolkit.reading.frames import text_cells, unique_names
from kmeans_toolkit.reading.limits import check_shape
from kmeans_toolkit.reading.ticks import TICKS, as_ticks

_EMBEDDING = 8  # numbers in a list; a shorter one, such as a colour, is one fact among others
_COLUMN_NOTES = 10
PERCENT_COLUMNS = "percent_columns"  # the key in a frame's `attrs`
_AS_IN_FRAME = frozenset({""})  # no column has a blank name


@dataclass(frozen=True, eq=False)
class Table:
    """A typed table, and how it was read.

    Attributes
    ----------
    frame : pandas.DataFrame
        The rows of data, with numbers as numbers.
    name : str
        The file's name, or that of a bundled table.
    notes : tuple of str
        What reading decided. They quote no cell, so they are safe to share.
    skipped : tuple of str
        Those notes that a user must see: on lines that were left out, hidden rows and formulas.
    label, credit : str or None
        A bundled table's column of known groups, and its source.
    questions : mapping
        For a column, the text of its question, or its variable label.
    value_labels : mapping
        For a column of codes, the words for each. Declared missing values are blank in `frame`.
    units : mapping
        For a measure that was written as text, the unit that its numbers are in. It may be blank.
    embeddings : mapping
        For a column of lists, the columns of `frame` that its numbers became.

    Examples
    --------
    >>> import pandas as pd
    >>> from kmeans_toolkit.reading.table import load_table
    >>> table = load_table(pd.DataFrame({"lap": ["1:07", "0:58"], "fee": ["€1.5K", "€900"]}))
    >>> table.frame.to_dict("list")
    {'lap': [67.0, 58.0], 'fee': [1500.0, 900.0]}
    >>> table.units["lap"]
    'seconds'
    >>> table.as_given()["fee"].tolist()
    ['€1.5K', '€900']
    """

    frame: pd.DataFrame = field(repr=False)
    name: str = "table"
    notes: tuple[str, ...] = ()
    label: str | None = None
    credit: str | None = None
    file_hash: str | None = None
    original: Callable[[], pd.DataFrame] | None = field(default=None, repr=False)
    separator: str = ","  # between the cells of a text file
    decimal: str = "."  # the mark that the file's numbers use
    decimal_given: bool = False  # whether the user set that mark
    percent_columns: frozenset[str] = _AS_IN_FRAME  # typed as text such as 21%, and read as 0.21
    skipped: tuple[str, ...] = ()
    questions: Mapping[str, str] = field(default_factory=dict)
    value_labels: Mapping[str, Mapping[float, str]] = field(default_factory=dict)
    units: Mapping[str, str] = field(default_factory=dict)
    embeddings: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    totals: tuple[int, ...] = ()  # where totals and subtotals stand in what `original` gives

    def __post_init__(self) -> None:
        if self.percent_columns == _AS_IN_FRAME:
            object.__setattr__(self, "percent_columns", marked_percents(self.frame))

    @cached_property
    def fingerprint(self) -> str:
        """A short SHA-256 of the file's bytes, or of the frame's content."""
        if self.file_hash:
            return self.file_hash[:12]
        rows = pd.util.hash_pandas_object(self.frame, index=False).to_numpy()
        return hashlib.sha256(repr(list(self.frame)).encode() + rows.tobytes()).hexdigest()[:12]

    @property
    def source_columns(self) -> list[str]:
        """The name under which each column of `as_given` was read."""
        whole = {part: name for name, parts in self.embeddings.items() for part in parts}
        return list(dict.fromkeys(whole.get(name, name) for name in self.frame))

    def with_own_label(self, options: Options) -> Options:
        """The options with what the table itself settles: its label and its embeddings.

        A bundled table brings its label, unless the options give that column another role. A
        column of lists stands for its numbers, and long lists are the features by default.
        """

        def expanded(names: Collection[str]) -> tuple[str, ...]:
            return tuple(part for name in names for part in self.embeddings.get(name, (name,)))

        changes: dict[str, Any] = {}
        claimed = (*(options.features or ()), *options.exclude, options.weight)
        if options.label is None and self.label and self.label not in claimed:
            changes["label"] = self.label
        if self.embeddings:
            changes["exclude"] = excluded = expanded(options.exclude)
            long = [name for name, parts in self.embeddings.items() if len(parts) >= _EMBEDDING]
            usual = [n for n in expanded(long) if not any(fnmatchcase(n, p) for p in excluded)]
            changes["features"] = expanded(options.features or usual) or None
        return options.model_copy(update=changes) if changes else options

    def as_given(self, totals: bool = False) -> pd.DataFrame:
        """The table's rows and columns with the cells that the source has.

        A text file's cells and names are text, exactly as typed, and its empty cells are missing.
        Other sources keep their values and types. A large file is read again for this, and is
        refused if it has changed.

        Parameters
        ----------
        totals : bool
            Whether to include the rows of totals and subtotals, which `frame` lacks.
        """
        cells = self.original() if self.original else self.frame.copy(deep=False)
        if totals or not self.totals:
            return cells
        return cells.drop(index=list(self.totals)).reset_index(drop=True)

    def read_as(self, numbers: Mapping[str, str], categories: Collection[str] = ()) -> Self:
        """The table with these columns read as what they are known to be, whatever they look like.

        A few rows may not show that `23:10` is a duration, or that a blank is an unticked box.

        Parameters
        ----------
        numbers : mapping
            For each column of numbers, its unit as in `units`, or a blank for any unit. A column
            in which most cells cannot be numbers stays as it is.
        categories : collection of str
            Columns whose cells are names, even if they look like measures or ticks.
        """
        wanted: dict[str, str | None] = {
            name: unit
            for name, unit in numbers.items()
            if name in self.frame and self._differs(name, unit)
        }
        wanted |= {name: None for name in categories if name in self.units}
        if not wanted:
            return self
        cells = self.as_given().set_axis(self.source_columns, axis="columns")
        frame, units = self.frame.copy(deep=False), dict(self.units)
        for name, unit in wanted.items():
            texts = pc.utf8_trim_whitespace(text_cells(cells[name]))
            column: TypedColumn | None = text_column(texts)
            if unit is not None:
                column = (
                    as_ticks(texts)
                    if unit == TICKS
                    else type_as_number(name, texts, unit, self.decimal)
                )
            if column:
                frame[name] = column.values
                units.pop(name, None)
                units |= {} if column.unit is None else {name: column.unit}
        original = self.original or partial(self.frame.copy, deep=False)
        return replace(self, frame=frame, units=units, original=original)

    def _differs(self, name: str, unit: str) -> bool:
        """Whether a column was read as something other than numbers in this unit."""
        cells, own = self.frame[name], self.units.get(name, "")
        if isinstance(cells.dtype, pd.StringDtype):
            return True
        if not unit:
            return own == TICKS
        return own != unit and (bool(own) or cells.hasnans or cells.dtype.kind == "m")


def marked_percents(frame: pd.DataFrame) -> frozenset[str]:
    """The columns that an earlier reading of this frame found as percentages."""
    return frozenset(name for name in frame.attrs.get(PERCENT_COLUMNS, ()) if name in frame)


def assemble(
    columns: Mapping[str, TypedColumn],
    index: pd.Index,
    notes: list[str],
    options: ReadOptions,
    is_borrowed: bool = False,
) -> Table:
    """Typed columns as a table, with a note on each one that needs it."""
    values, embeddings = dict[str, Any](), dict[str, tuple[str, ...]]()
    for name, column in columns.items():
        if column.values.ndim == 1:
            values[name] = column.values
            continue
        parts = [f"{name}_{at + 1}" for at in range(column.values.shape[1])]
        embeddings[name] = tuple(unique_names([*columns, *parts])[len(columns) :])
        values.update(zip(embeddings[name], column.values.T, strict=True))
    check_shape(len(index), len(values))
    # A copy also gathers the columns in blocks, which pandas needs to be quick on a wide table.
    frame = pd.DataFrame(values, index=index, copy=is_borrowed or len(values) > 50)
    remarks = [f"Column {name!r} {c.remark}." for name, c in columns.items() if c.remark]
    if len(remarks) > _COLUMN_NOTES + 1:
        rest = len(remarks) - _COLUMN_NOTES
        remarks[_COLUMN_NOTES:] = [f"Another {rest:,} columns also hold more than plain numbers."]
    for name, dimensions in embeddings.items():
        remarks.append(f"Column {name!r} holds lists, which became {len(dimensions):,} columns.")
    units = {name: column.unit for name, column in columns.items() if column.unit is not None}
    if TICKS in units.values():
        remarks.append("Tick boxes were read as 1 if ticked, and 0 if blank.")
    if percents := [name for name, column in columns.items() if column.is_percent]:
        frame.attrs[PERCENT_COLUMNS] = percents
        remarks.append("Percentages were read as fractions, so 21% is 0.21.")
    return Table(
        frame,
        notes=(*notes, *remarks),
        decimal=options.decimal or decimal_mark(columns),
        decimal_given=options.decimal is not None,
        units=units,
        embeddings=embeddings,
    )
