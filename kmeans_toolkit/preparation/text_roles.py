"""What a column of text is, judged by its own name and cells."""

import re

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from kmeans_toolkit.preparation.cleaning import FEWEST_SHARING, as_categories
from kmeans_toolkit.preparation.number_roles import MOSTLY_PRESENT
from kmeans_toolkit.preparation.reasons import Reason
from kmeans_toolkit.reading import hints

_DATE_TEXT = re.compile(
    r"\d{4}[-/]\d\d?$|(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](\d\d){1,2})($|[ T])|"
    r"\d\d?:\d\d|(\d\d?[- ])?[^\W\d]{3,9}\.?[- ](\d\d?, )(19|20)\d\d|"
    r"\d\d?[- ][^\W\d]{3,9}[- ](\d\d){1,2}$"
)
# What leads to a person or into a computer, however many rows share it.
_ADDRESS = re.compile(
    r"\S@[\w-]+\.\w|://|\bwww\.|\w\.[a-z]{2,}/\w|"  # e-mail and web addresses
    r"\b(\d{1,3}\.){3}\d{1,3}\b|\b([\da-fA-F]{1,4}::?){3,}[\da-fA-F]{1,4}\b|"  # IP and MAC
    r"(^|\s)(~\w*/|\.\.?/|/[^/\s][^/]*/)|\b[A-Za-z]:[\\/]|[\w\\]\\\w|\b(home|Users)/\w+/|"  # paths
    r"\w/[^/]*\w\w\.[a-z][a-z\d]{1,6}$|\w\.(?i:pdf|docx?|xlsx?|csv|txt|jpe?g|png)$"  # files
)
_DIGITS = re.compile(r"(\d[ ()-]*){7}")
_PHONE = re.compile(r"^\+(\d[ ()-]*){8,}$|^\(?\d{3}\)?[ -]\d{3}-\d{4}$")


def judge_text(words: str, cells: pd.Series) -> Reason:
    """What a column is, from the `words` of its name and its cells."""
    positions, names = as_categories(cells)
    counts = np.bincount(positions[positions >= 0])
    if len(names) < 2:
        return Reason.CONSTANT if names else Reason.EMPTY
    examples = names[:200]
    dated = cells.dtype.kind == "M" or infer_dtype(cells) in ("date", "datetime", "time", "period")
    if dated or np.mean([bool(_DATE_TEXT.match(text)) for text in examples]) >= 0.9:
        return Reason.DATE
    if hints.ID.search(words) or hints.PERSON.search(words):
        return Reason.NAMED_ID
    printable = [names[place] for place in np.flatnonzero(counts >= FEWEST_SHARING)[:300]]
    if any(_ADDRESS.search(text[:300]) for text in printable) or _mostly(_ADDRESS, examples):
        return Reason.ADDRESS
    dialled = len(names) > 20 or hints.CONTACT.search(words)  # a few may be ranges: 1000-2000
    if _mostly(_DIGITS if dialled else _PHONE, examples):
        return Reason.CONTACT
    wordy = np.mean([len(text.split()) for text in examples]) > 6
    if hints.NOTE.search(words) or (wordy and len(names) > 12):
        return Reason.FREE_TEXT
    shared = counts[counts >= FEWEST_SHARING].sum() >= counts.sum() / 2
    if not (shared and len(names) <= 300) and len(names) > min(20, counts.sum() / 2):
        return Reason.MANY_VALUES
    if hints.OUTCOME.search(words):
        return Reason.OUTCOME
    is_sparse = counts.sum() < MOSTLY_PRESENT * len(cells)
    return Reason.SPARSE_CATEGORY if is_sparse else Reason.CATEGORY


def _mostly(pattern: re.Pattern[str], texts: list[str]) -> bool:
    return sum(bool(pattern.search(text[:300])) for text in texts) > len(texts) / 2
