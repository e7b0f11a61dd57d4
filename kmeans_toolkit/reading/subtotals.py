"""Rows between a table's data that sum up the block above or below them."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from kmeans_toolkit.reading.cells import TypedColumn
from kmeans_toolkit.reading.numerals import matches

_MEAN = r"(?i)\b(average|mean|mittelwert|moyenne|promedio)\b"
_LABEL = (
    rf"{_MEAN}|\b((sub-?)?(totals?|totale|totaal|totalt)|sum|all|"
    r"(zwischen)?summe|\w*gesamt|\w*ergebnis|somme|suma)\b|итог|[小合总總][計计]|集計|汇总"
)
ROUNDING = 2e-3  # how far a total of rounded numbers may be from their sum, as a share of it
_COLUMNS = 20  # enough to judge a row by
_LONGEST_BLOCK = 5_000  # rows; a table that has no subtotal so near an end is not searched
_COVERED = 0.9  # with no label to go by, the blocks must hold this share of the rows
_BORNE_OUT = 0.75  # of the labelled rows must be totals, or those that are may be so by chance


def find_subtotals(columns: Mapping[str, TypedColumn]) -> np.ndarray:
    """The positions of such rows. A label is never enough: the numbers must bear it out.

    Rows without a label count only if they divide the whole table into blocks, which chance
    does not do.
    """
    flat = [column for column in columns.values() if column.values.ndim == 1]
    numeric = [column.values for column in flat if column.values.dtype.kind in "if"]
    numeric = numeric[-_COLUMNS:]  # years and codes tend to come first
    if not numeric:
        return np.zeros(0, int)
    rows = np.arange(len(numeric[0]))
    is_labelled = _labelled(flat, _LABEL)
    is_mean = _labelled(flat, _MEAN) if is_labelled.any() else is_labelled
    found = [rows[:0]]
    for order in (slice(None), slice(None, None, -1)):
        parts = [np.asarray(values)[order] for values in numeric]
        if is_labelled.any():
            totals = _labelled_totals(np.column_stack(parts), is_labelled[order], is_mean[order])
            found.append(rows[order][totals])
        if _block_length(np.column_stack([part[:_LONGEST_BLOCK] for part in parts])):
            found.append(rows[order][_unlabelled_totals(np.column_stack(parts))])
    return np.sort(max(found, key=len))


def with_block_labels(
    columns: dict[str, TypedColumn], subtotals: np.ndarray
) -> dict[str, TypedColumn]:
    """The rows without their subtotals, with a label that only opens its block repeated down it."""
    starts = np.append(0, subtotals - np.arange(len(subtotals)))
    filled = {}
    for name, column in columns.items():
        if (
            column.values.ndim == 1
            and np.isin(np.flatnonzero(pd.notna(column.values)), starts).all()
        ):
            filled[name] = replace(column, values=pd.Series(column.values).ffill().values)
    return columns | filled


def _labelled(columns: list[TypedColumn], label: str) -> np.ndarray:
    is_labelled = np.zeros(len(columns[0].values), bool)
    for column in columns:
        if isinstance(column.values.dtype, pd.StringDtype):
            cells = pa.table({"cells": column.values})["cells"]
            ends = pa.chunked_array(cells[:_LONGEST_BLOCK].chunks + cells[-_LONGEST_BLOCK:].chunks)
            if matches(ends.unique(), label).any():
                is_labelled |= matches(cells, label)
        elif column.removed is not None:  # 2024 Total, among years
            words = pa.table({"cells": column.removed})["cells"]
            is_labelled[column.removed.index[matches(words, label)]] = True
    return is_labelled


def _agree(sums: np.ndarray, values: np.ndarray) -> np.ndarray:
    return (np.abs(sums - values) <= ROUNDING * np.abs(values)) & (values != 0)


def _judged(values: np.ndarray) -> np.ndarray:
    """How many of a row's cells can bear a total out."""
    return (np.nan_to_num(values) != 0).sum(axis=-1)


def _labelled_totals(values: np.ndarray, is_labelled: np.ndarray, is_mean: np.ndarray) -> list[int]:
    """Each labelled row is held against the rows since each earlier total, and since the first."""
    labelled = np.flatnonzero(is_labelled).tolist()
    starts = [np.zeros((2, values.shape[1]))]  # the sums and counts up to each open block
    passed, found, members, done = starts[0], list[int](), 0, 0
    for tried, row in enumerate(labelled):
        if tried - len(found) > (1 - _BORNE_OUT) * len(labelled):
            return []
        block = values[done:row]
        passed = passed + np.array([np.nansum(block, axis=0), (~np.isnan(block)).sum(axis=0)])
        sums, counts = np.moveaxis(passed - np.array(starts), 1, 0)
        agreeing = _agree(sums / counts.clip(1) if is_mean[row] else sums, values[row]).sum(axis=1)
        depth, done = int(agreeing.argmax()), row
        # Rates and years do not add up, so a third of the columns will do.
        if 3 * agreeing[depth] >= max(_judged(values[row]), 1):
            found.append(row)
            starts[depth + 1 :], done = [passed], row + 1
            members += int(counts[depth].max()) - 1
    return found if members > 1 and len(found) >= _BORNE_OUT * len(labelled) else []


def _is_total(sums: np.ndarray, values: np.ndarray) -> np.ndarray:
    agreeing = _agree(sums, values).sum(axis=-1)
    return (agreeing >= 2) & (2 * agreeing > _judged(values))


def _block_length(values: np.ndarray) -> int:
    """How many of the first rows the next one sums up. 0 if there is no such row."""
    for most in (50, _LONGEST_BLOCK):  # most blocks are short
        rows = values[:most]
        if (is_total := _is_total(np.nancumsum(rows[:-1], axis=0), rows[1:])).any():
            return int(is_total.argmax()) + 1
    return 0


def _unlabelled_totals(values: np.ndarray) -> list[int]:
    starts = [np.zeros(values.shape[1])]  # the sums up to each open block
    found, long_blocks, row = list[int](), 0, 0
    while row < len(values):
        passed = starts[-1]
        # A row that follows a total may sum up several blocks.
        if (
            len(starts) > 2
            and (depths := _is_total(passed - np.array(starts[:-2]), values[row])).any()
        ):
            starts[int(depths.argmax()) + 1 :] = [passed]
        elif length := _block_length(values[row:]):
            block, row = values[row : row + length], row + length
            starts.append(passed + np.nansum(block, axis=0))
            long_blocks += not _is_total(block, values[row]).any()
        else:
            break
        found.append(row)
        row += 1
    return found if long_blocks >= 2 and row >= _COVERED * len(values) else []
