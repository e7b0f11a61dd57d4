"""Rows of float32 numbers as text: the same as Arrow writes, several times as fast.

Embeddings come as millions of such numbers. A float64 holds their products with powers of ten
exactly, so the shortest digits that give a number back can be found by trying each length.
"""

from contextlib import suppress
from typing import Any

import numba
import numpy as np
import pyarrow as pa

from kmeans_toolkit.reading.numerals import Cells

_LEAST, _MOST = 1e-4, 1e6  # between these, 12 decimals will do; Arrow writes the others
_FOUR_DIGITS = np.frombuffer(b"".join(b"%04d" % n for n in range(10_000)), np.uint8).reshape(-1, 4)
_TRAILING_ZEROS = (_FOUR_DIGITS[:, ::-1] == ord("0")).cumprod(axis=1).sum(axis=1).astype(np.uint8)
_LONGEST = len("-999999.000000000000,")  # before its trailing zeros are dropped
_ONE, _GROUP, _TEN = map(np.uint64, (10**12, 10**4, 10))  # unsigned, to divide quickly
_ZERO, _POINT, _MINUS = b"0.-"
# Nothing is allocated, so no references need counting.
_OPTIONS: Any = {"nogil": True, "error_model": "numpy", "_nrt": False, "forceinline": True}
_compiled = numba.njit(**_OPTIONS)


def joined_rows(numbers: np.ndarray, separator: str) -> Cells:
    """Each row's numbers, with a one-byte separator between them. NaN is left blank."""
    flat = numbers.flatten()
    sizes = np.abs(flat)
    is_usual = (sizes > _LEAST) & (sizes < _MOST)
    others = pa.array(flat[~is_usual], from_pandas=True).cast(pa.string()).fill_null("")
    _, other_ends, other_text = (bytes(part or b"") for part in others.buffers())
    text = np.empty(len(flat) * _LONGEST + len(other_text), np.uint8)
    ends = np.zeros(len(numbers) + 1, np.int32)
    written = np.frombuffer(other_ends, np.int32), np.frombuffer(other_text, np.uint8)
    _write(flat, is_usual, *written, ord(separator), text, ends)
    rows = pa.StringArray.from_buffers(len(numbers), pa.py_buffer(ends), pa.py_buffer(text))
    return pa.chunked_array([rows])


@_compiled
def _write(
    flat: np.ndarray,
    is_usual: np.ndarray,
    other_ends: np.ndarray,
    other_text: np.ndarray,
    separator: int,
    text: np.ndarray,
    ends: np.ndarray,
) -> None:
    width, end, other = len(flat) // (len(ends) - 1), 0, 0
    for row in range(len(ends) - 1):
        for at in range(row * width, (row + 1) * width):
            if at > row * width:
                text[end] = separator
                end += 1
            if is_usual[at]:
                text[end] = _MINUS
                end = _write_digits(_shortest(abs(flat[at])), text, end + (flat[at] < 0))
                continue
            for place in range(other_ends[other], other_ends[other + 1]):
                text[end] = other_text[place]
                end += 1
            other += 1
        ends[row + 1] = end


@_compiled
def _shortest(number: np.float32) -> int:
    """The decimal with the fewest digits that rounds to the number, in units of 1e-12."""
    size, scale, unit = np.float64(number), 1e9, 1e3  # `scale` gives six digits, the last a `unit`
    for power in (1e-3, 1e-2, 1e-1, 1.0, 1e1, 1e2, 1e3, 1e4, 1e5):
        scale, unit = (1e5 / power, 1e7 * power) if size >= power else (scale, unit)
    # Six digits always survive in a float32, so shorter forms show as their trailing zeros.
    found = 0
    for more in (1e3, 1e2, 1e1, 1.0):
        digits = np.rint(size * scale * more)
        units = int(digits) * int(unit / more)
        found = units if np.float32(digits / (scale * more)) == number else found
    return found


@_compiled
def _write_digits(units: int, text: np.ndarray, start: int) -> int:
    """Write units of 1e-12 as a decimal, and return where it ends."""
    whole = np.uint64(units) // _ONE
    fraction, point = np.uint64(units) - whole * _ONE, start + 1
    for power in (10, 100, 1_000, 10_000, 100_000):
        point += int(whole >= power)
    for place in range(point - 1, start - 1, -1):
        text[np.uint64(place)] = _ZERO + whole % _TEN
        whole //= _TEN
    text[np.uint64(point)], end, place = _POINT, point, point + 1
    for group in (fraction // _GROUP // _GROUP, fraction // _GROUP % _GROUP, fraction % _GROUP):
        for at in range(4):
            text[np.uint64(place + at)] = _FOUR_DIGITS[group, at]
        place += 4
        shortened = place - _TRAILING_ZEROS[group]
        end = shortened if group else end
    return end


with suppress(RuntimeError):  # no cache folder is writable
    _write.enable_caching()
