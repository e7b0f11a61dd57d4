"""How large a table may be. Each check runs before the memory that it guards is asked for."""

from kmeans_toolkit.errors import InputError

MAX_ROWS = 20_000_000
MAX_COLUMNS = 50_000
MAX_CELLS = 250_000_000
MAX_BYTES = 2_000_000_000
_ON_SPARK = 'Give it as Parquet or CSV with --spark "local[*]"'


def check_bytes(size: int) -> None:
    """Refuse a file that is too large, as stored or unpacked."""
    if size > MAX_BYTES:
        raise InputError(
            f"The file holds more than the limit of {MAX_BYTES:,} bytes, unpacked. "
            f"{_ON_SPARK}, or save fewer rows or columns."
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
