"""How large a table may be. Each check runs before the memory that it guards is asked for."""

from kmeans_toolkit.errors import InputError

MAX_ROWS = 20_000_000
MAX_COLUMNS = 50_000
MAX_CELLS = 250_000_000
MAX_BYTES = 2_000_000_000


def check_bytes(size: int) -> None:
    """Refuse a file that is too large, as stored or unpacked."""
    if size > MAX_BYTES:
        raise InputError(
            f"The file holds more than the limit of {MAX_BYTES:,} bytes, unpacked. "
            "Save a sample of its rows, or fewer columns."
        )


def check_shape(rows: int, columns: int) -> None:
    """Refuse a table with too many rows, columns or cells."""
    for count, limit, what, fix in (
        (rows, MAX_ROWS, "rows", "Use a sample of the rows."),
        (columns, MAX_COLUMNS, "columns", "Keep the columns that matter."),
        (rows * columns, MAX_CELLS, "cells", "Use a sample of the rows, or fewer columns."),
    ):
        if count > limit:
            raise InputError(
                f"The table has {count:,} {what} or more; the limit is {limit:,}. {fix}"
            )
