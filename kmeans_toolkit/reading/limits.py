"""How large a table may be. Each check runs before the memory that it guards is asked for."""

from kmeans_toolkit.errors import InputError

MAX_ROWS = 20_000_000
MAX_COLUMNS = 50_000
MAX_CELLS = 250_000_000
MAX_BYTES = 2_000_000_000
MAX_NAME = 1_000  # characters in the path to a nested field, which each field below it repeats
_SMALL_CELLS = 5_000_000
_CELLS_PER_VALUE = 100
_ON_SPARK = 'Give it as Parquet or CSV with --spark "local[*]"'


def check_bytes(size: int) -> None:
    """Refuse a file that is too large, as stored or unpacked."""
    if size > MAX_BYTES:
        raise InputError(
            f"The file holds more than the limit of {MAX_BYTES:,} bytes, unpacked. "
            f"{_ON_SPARK}, or save fewer rows or columns."
        )


def is_sparse(cells: int, values: int) -> bool:
    """Whether a few values would be padded to a vast table."""
    return cells > max(_SMALL_CELLS, _CELLS_PER_VALUE * values)


def check_filled(rows: int, columns: int, values: int) -> None:
    """Refuse a table that `is_sparse`, or is over the limits."""
    check_shape(rows, columns)
    if is_sparse(rows * columns, values):
        raise InputError(
            f"The file spreads {values:,} values over {rows:,} rows and {columns:,} columns; the "
            f"limit is {_CELLS_PER_VALUE} cells for each value. Give every row the same columns."
        )


def check_shape(rows: int, columns: int) -> None:
    """Refuse a table with too many rows, columns or cells."""
    for count, limit, what, fix in (
        (rows, MAX_ROWS, "rows", f"{_ON_SPARK}, or use a sample of the rows."),
        (columns, MAX_COLUMNS, "columns", "Keep the columns that matter."),
        (rows * columns, MAX_CELLS, "cells", f"{_ON_SPARK}, or use fewer rows or columns."),
    ):
        if count > limit:
            raise InputError(
                f"The table has {count:,} {what} or more; the limit is {limit:,}. {fix}"
            )
