"""JSON, as records or as pandas writes a frame."""

import io
import json
import re
from collections.abc import Collection, Iterator
from itertools import islice
from typing import Any

import pandas as pd

from kmeans_toolkit.errors import InputError
from kmeans_toolkit.reading.files import opening
from kmeans_toolkit.reading.frames import with_stored_types
from kmeans_toolkit.reading.limits import MAX_NAME, check_filled


def read_json(data: bytes) -> pd.DataFrame:
    """JSON Lines, an array of records, or one object that holds a table as pandas writes it.

    Nested fields become columns such as `address.town`.
    """
    with opening("JSON"):
        records = _records_in_object(data) or _json_records(data)
    parts, rows, values, names = [], 0, 0, set[str]()
    with opening("JSON"):
        while batch := [dict(_fields(record)) for record in islice(records, 10_000)]:
            rows, values = rows + len(batch), values + sum(map(len, batch))
            names.update(*batch)
            check_filled(rows, len(names), values)
            parts.append(with_stored_types(pd.DataFrame(batch, dtype=object)))
    return with_stored_types(pd.concat(parts, ignore_index=True)) if parts else pd.DataFrame()


def _records_in_object(data: bytes) -> Iterator[dict[str, Any]] | None:
    """The rows of a file that is a single object. None for any other file."""
    if re.match(rb"\s*\[", data):
        return None
    try:
        whole = json.loads(data)
    except (ValueError, RecursionError):  # several lines, or a fault that is named with its line
        return None
    if not isinstance(whole, dict) or not whole:
        return None
    if {"columns", "data"} <= set(whole):
        rows = (dict(zip(whole["columns"], row, strict=True)) for row in whole["data"])
        return _labelled(whole.get("index", range(len(whole["data"]))), rows)
    values = list(whole.values())
    tables = [v for v in values if isinstance(v, list) and v and isinstance(v[0], dict)]
    if len(tables) == 1:
        return iter(tables[0])
    if all(isinstance(v, list) and len(v) == len(values[0]) for v in values):
        return (dict(zip(whole, row, strict=True)) for row in zip(*values, strict=True))
    if len(values) < 2 or not all(
        isinstance(v, dict) and v.keys() == values[0].keys() for v in values
    ):
        return iter([whole])
    # pandas puts columns first, unless told otherwise. Then the rows are many, and hold names.
    if len(whole) > len(values[0]) and not all(map(str.isdigit, values[0])):
        return _labelled(whole, iter(values))
    return _labelled(values[0], ({name: whole[name][key] for name in whole} for key in values[0]))


def _labelled(labels: Collection[Any], rows: Iterator[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    """The rows, with their labels as a first column unless those only number them."""
    if all(str(label).isdigit() for label in labels):
        return rows
    return ({"": label} | row for label, row in zip(labels, rows, strict=True))


def _fields(record: dict[str, Any], path: str = "") -> Iterator[tuple[str, Any]]:
    """A record's own fields, and then those nested in it."""
    if len(path) > MAX_NAME:
        raise InputError(
            f"A nested field's name is over the limit of {MAX_NAME:,} characters. "
            "Save the records with shorter names or fewer levels."
        )
    nested = []
    for key, value in record.items():
        if not isinstance(value, dict):
            yield path + key, value
        elif path:
            yield from _fields(value, f"{path}{key}.")
        else:
            nested.append(key)
    for key in nested:
        yield from _fields(record[key], f"{key}.")


def _json_records(data: bytes) -> Iterator[dict[str, Any]]:
    is_array = re.match(rb"\s*\[", data)
    data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    for number, line in enumerate([data] if is_array else io.BytesIO(data), 1):
        if not line.strip():
            continue
        try:
            value = json.loads(line.decode().rstrip())
            records = value if is_array else [value]
            if not all(isinstance(record, dict) for record in records):
                raise ValueError
        except (ValueError, RecursionError) as error:
            raise InputError(
                f"Line {number + getattr(error, 'lineno', 1) - 1} is not a JSON record. "
                "Give one object on each line, or one array of objects."
            ) from None
        yield from records
