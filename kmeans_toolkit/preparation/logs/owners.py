"""Whose lines a log holds: what to call them, and how to notice a log that was given as a table."""

import re

import pandas as pd

from kmeans_toolkit.preparation.cleaning import sample_rows
from kmeans_toolkit.reading.hints import ID, TIME, name_words
from kmeans_toolkit.wording import mention

MANY_REPEATS = 3  # lines for each identifier; joins and households give up to two
FEWEST_OWNERS = 20  # fewer are a category

_OWNERS = (
    "customer", "client", "user", "member", "patient", "account", "buyer", "shopper", "visitor",
    "subscriber", "donor", "player", "guest", "card", "device", "sensor", "meter", "machine",
)  # fmt: skip
_SPELLINGS = {"cust": "customer", "acct": "account", "uid": "user", "kunden": "customer",
              "kunde": "customer", "cliente": "customer"}  # fmt: skip
_NUMBERING = re.compile(
    r"\b(id|no|nr|num|number|nummer|key|code|ref|uuid|guid|unique|name|e ?mail|hash)\b"
)
_GLUED = re.compile(rf"({'|'.join([*_OWNERS, *_SPELLINGS])})(id|no|nr|number|nummer|key|name)")
_DATE = re.compile(r"date|datum|time ?stamp|^time$")


def _owner_words(name: str) -> list[str]:
    """The words of a column's name that say whom it identifies."""
    words = _NUMBERING.sub("", _GLUED.sub(r"\1", " ".join(name_words(name))))
    return [_SPELLINGS.get(word, word) for word in words.split()]


def unit_of(per: str) -> str | None:
    """What to call the rows: customers for CustomerID. None if the name does not say."""
    words = _owner_words(per)
    noun = next((word for word in words if word in _OWNERS), " ".join(words))
    if len(noun) < 3 or not noun.isascii():
        return None
    if re.search("[^su]s$", noun):
        return noun
    if re.search("[^aeiou]y$", noun):
        return f"{noun[:-1]}ies"
    return noun + ("es" if re.search("(s|x|ch|sh)$", noun) else "s")


def log_warnings(frame: pd.DataFrame) -> tuple[str, ...]:
    """A warning if the table seems to be a log, whose lines are not what one wants to cluster."""
    words = {name: " ".join(name_words(name)) for name in frame.columns}
    distinct_words = set(words.values())  # numbered columns share theirs
    of_owners = {text for text in distinct_words if " ".join(_owner_words(text)) in _OWNERS}
    owners = [name for name in words if words[name] in of_owners]
    is_dated = any(_DATE.search(text) or TIME.search(text) for text in distinct_words)
    others = (name for name in words if ID.search(words[name]))
    # Any other identifier, such as a store's, may be a category in a table of something else.
    repeats = {}
    for name in owners or (others if is_dated else ()):
        cells = frame[name]
        if cells.dtype.kind == "f" and (sample_rows(cells) % 1).any():
            continue
        distinct = cells.nunique()
        if cells.count() < MANY_REPEATS * distinct:
            return ()
        if distinct >= FEWEST_OWNERS and not re.search("zip|post|plz|cep|fips", words[name]):
            repeats[name] = cells.count() / distinct
    if not repeats:
        return ()
    # Households also group people, so alone they show no log. In one, they are the customers.
    name = min(repeats, key=lambda name: ("household" not in words[name], repeats[name]))
    return (
        f"This table looks like a log: each {mention(name)} has about {repeats[name]:,.0f} rows, "
        f"and it is those rows that are clustered. To cluster the {unit_of(name) or 'values'} "
        f"themselves, set per to {mention(name)} (--per).",
    )
