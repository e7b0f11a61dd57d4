"""The ways people write a number, and the ways they leave one out."""

import warnings
from dataclasses import dataclass
from string import ascii_lowercase
from typing import TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

Cells: TypeAlias = pa.ChunkedArray
with warnings.catch_warnings(action="ignore"), pd.option_context("future.infer_string", True):
    TEXT = pd.Series([""]).dtype  # pandas 3 calls it "str", which in pandas 2 makes a blank "nan"

_SHEET_ERRORS = ("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#NV")
NO_TEXT = ("NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "<NA>", "\\N", "?", *_SHEET_ERRORS)
# Among numbers more spellings mean "nothing": among words, "None" and "-" can be answers.
NO_NUMBER = frozenset(
    {word.lower() for word in NO_TEXT}
    | {"", "none", "n.a.", ".", "..", "...", "-", "--", "–", "—", ":"}
    | {f".{letter}" for letter in ascii_lowercase}  # Stata's and SAS's reasons for a blank
)

CURRENCY = (
    r"(?:(?:US|[ACR])?\p{Sc}|USD|EUR|GBP|CHF|JPY|CAD|AUD|INR|CNY|SEK|NOK|DKK|PLN|kr\.?|zł|Kč)"
)
_REWRITES = (
    (r"[−–—‒‐‑－]", "-"),
    (r"\p{Zs}", " "),
    (rf"^(?:{CURRENCY} *- *|- *{CURRENCY})$", "0"),  # how the accounting format shows zero
    (rf"^([-+(]?) *{CURRENCY} *", r"\1"),
    (rf" *(?:{CURRENCY}|%) *([-)]?)$", r"\1"),
    (r"^\( *([\d.,' ]*\d) *\)$", r"-\1"),
    (r"^([\d.,' ]*\d) ?-$", r"-\1"),
    (r"^- ", "-"),
    (r"^\+([\d.,]+(?:[eE][-+]?\d+)?)$", r"\1"),
)
_SPACED_THOUSANDS = r"^-?[1-9]\d{0,2}(?:[ '’]\d{3})+(?:[.,]\d+)?$"


def _pattern(decimal: str, thousands: str) -> str:
    grouped = rf"[1-9]\d{{0,2}}(?:[{thousands}]\d{{2,3}})*[{thousands}]\d{{3}}"
    if thousands == ".":  # only Indian usage has groups of two, and it takes commas
        grouped = r"[1-9]\d{0,2}(?:\.\d{3})+"
    plain = rf"(?:\d+[{decimal}]?\d*|[{decimal}]\d+)(?:[eE][-+]?\d+)?"
    return rf"^-?(?:{plain}|{grouped}(?:[{decimal}]\d*)?)$"


_WITH_POINT, _WITH_COMMA = _pattern(".", ","), _pattern(",", ".")


def matches(cells: Cells, pattern: str) -> np.ndarray:
    """Which cells match a regular expression. Missing cells do not."""
    return np.array(pc.fill_null(pc.match_substring_regex(cells, pattern), False))


def is_among(cells: Cells, words: frozenset[str] | tuple[str, ...]) -> np.ndarray:
    """Which cells are one of `words`."""
    return np.asarray(pc.is_in(cells, pa.array(list(words), pa.string())))


def keep(cells: Cells, wanted: np.ndarray) -> Cells:
    """The same cells, missing except where `wanted`."""
    # In pyarrow 18, if_else with a scalar garbles a slice of text.
    return cells if wanted.all() else cells.take(pa.array(np.arange(len(cells)), mask=~wanted))


@dataclass(frozen=True)
class Numerals:
    """Cells stripped to digits and marks, and the decimal marks under which each is a number."""

    bare: Cells
    fits_point: np.ndarray
    fits_comma: np.ndarray
    is_percent: np.ndarray

    @classmethod
    def of(cls, cells: Cells) -> "Numerals":
        """Recognise numbers in trimmed cells."""
        fits = matches(cells, _WITH_POINT), matches(cells, _WITH_COMMA)
        dressed = ~(fits[0] | fits[1]) & np.asarray(cells.is_valid())
        is_percent = np.zeros(len(cells), bool)
        if not dressed.any():
            return cls(cells, *fits, is_percent)
        bare = cells.filter(dressed)
        if (wide := matches(bare, "[０-９]")).any():  # in other cells, NFKC would turn 10² into 102
            bare = pc.if_else(wide, pc.utf8_normalize(bare, "NFKC"), bare)
        is_percent[dressed] = matches(bare, "%")
        for pattern, replacement in _REWRITES:
            if matches(bare, pattern).any():
                bare = pc.replace_substring_regex(bare, pattern, replacement)
        if (spaced := matches(bare, _SPACED_THOUSANDS)).any():
            bare = pc.if_else(spaced, pc.replace_substring_regex(bare, "[ '’]", ""), bare)
        fits[0][dressed], fits[1][dressed] = matches(bare, _WITH_POINT), matches(bare, _WITH_COMMA)
        merged = pc.replace_with_mask(cells.combine_chunks(), dressed, bare.combine_chunks())
        return cls(pa.chunked_array([merged]), *fits, is_percent & (fits[0] | fits[1]))

    @property
    def is_number(self) -> np.ndarray:
        return self.fits_point | self.fits_comma

    @property
    def mark(self) -> str | None:
        """The decimal mark that the cells themselves show, if any does."""
        lead = int(self.fits_point.sum()) - int(self.fits_comma.sum())
        return None if lead == 0 else "." if lead > 0 else ","

    def plain(self, mark: str) -> Cells:
        """The numbers as a program writes them. `mark` settles only cells that fit both marks."""
        cells = self.digits(mark)
        if not self.is_percent.any():
            return cells
        # Moving the point gives the very number that a workbook holds; 7.3 / 100 may not.
        shifted = pc.replace_substring_regex(cells, "^(.+)$", r"\1e-2")
        if (has_exponent := matches(cells, "[eE]")).any():
            divided = pc.divide(cells.cast(pa.float64()), 100).cast(cells.type)
            shifted = pc.if_else(has_exponent, divided, shifted)
        return pc.if_else(self.is_percent, shifted, cells)

    def digits(self, mark: str) -> Cells:
        """Like `plain`, but 21% stays 21."""
        by_comma = self.fits_comma & (~self.fits_point | (mark == ","))
        cells = keep(self.bare, self.is_number)
        if not by_comma.any():
            return pc.replace_substring(cells, ",", "")
        swapped = pc.replace_substring(pc.replace_substring(cells, ".", ""), ",", ".")
        if np.array_equal(by_comma, self.is_number):
            return swapped
        return pc.if_else(by_comma, swapped, pc.replace_substring(cells, ",", ""))


def rough_numbers(cells: Cells | list[str]) -> np.ndarray:
    """Cells as floats, NaN for all others: good enough to tell a table's parts from each other."""
    if isinstance(cells, list):
        cells = pa.chunked_array([cells], pa.string())
    numerals = Numerals.of(pc.utf8_trim_whitespace(cells))
    values = numerals.digits(numerals.mark or ".").cast(pa.float64()).to_numpy()
    return np.where(np.abs(values) < 1e100, values, np.nan)
