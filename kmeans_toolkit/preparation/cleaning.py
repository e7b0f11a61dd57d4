"""A column's cells as plain numbers or categories."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from kmeans_toolkit.errors import InputError

FEWEST_SHARING = 5  # A category that fewer rows share could point to a person.
SAMPLE_ROWS = 50_000

_ROWS_PER_COLUMN = 100  # with more, a copy of the table costs more than fetching each column
_NUMBERS = {"integer", "floating", "mixed-integer-float", "decimal", "boolean"}


def sample_rows(frame: pd.DataFrame) -> pd.DataFrame:
    """Enough rows to learn from, in the table's order, and the same ones on every run."""
    if len(frame) <= SAMPLE_ROWS:
        return frame
    chosen = np.random.default_rng(0).choice(len(frame), SAMPLE_ROWS, replace=False)
    return frame.iloc[np.sort(chosen)]


def holds_numbers(cells: pd.Series) -> bool:
    """Whether the cells are numbers, flags or durations, however they are stored."""
    return cells.dtype.kind in "iufbm" or infer_dtype(cells) in _NUMBERS


def as_numbers(cells: pd.Series) -> np.ndarray:
    """The cells as float64, with NaN for blanks and durations in days. It may be read-only."""
    if cells.dtype.kind == "m":
        cells = cells / pd.Timedelta(days=1)
    if cells.dtype.kind in "iufb":
        return cells.to_numpy(np.float64, na_value=np.nan)
    if not holds_numbers(cells) and cells.notna().any():
        raise InputError(
            f"Column {cells.name!r} must hold numbers, but it holds text. "
            "Replace the text with numbers or blanks."
        )
    return cells.to_numpy(object, na_value=np.nan).astype(np.float64)


def number_columns(frame: pd.DataFrame, names: Iterable[str]) -> dict[str, np.ndarray]:
    """`as_numbers` for many columns. Those of a wide table are converted in one block."""
    names, kinds = list(names), dict(zip(frame.columns.tolist(), frame.dtypes, strict=True))
    is_wide = len(frame) < _ROWS_PER_COLUMN * len(names)
    plain = [name for name in names if is_wide and kinds[name].kind in "iufb"]
    block = np.ascontiguousarray(frame[plain].to_numpy(np.float64, na_value=np.nan).T)
    found = dict(zip(plain, block, strict=True))
    return {name: found[name] if name in found else as_numbers(frame[name]) for name in names}


def as_categories(cells: pd.Series) -> tuple[np.ndarray, list[str]]:
    """Each cell's position (-1 if blank) in a list of names, in which 1, 1.0 and "1" are one."""
    positions, values = pd.factorize(cells.astype("string") if cells.dtype == object else cells)
    names = pd.Series([str(value).strip() or None for value in values], dtype="string")
    merged, distinct = pd.factorize(names.str.replace(r"^(-?\d+)\.0+$", r"\1", regex=True))
    return np.append(merged, -1)[positions], list(distinct)


def is_missing(values: np.ndarray, markers: tuple[float, ...]) -> np.ndarray:
    """Which values are blank, infinite or a code for a missing value."""
    missing = ~np.isfinite(values)
    for marker in markers:
        missing |= values == marker
    return missing
