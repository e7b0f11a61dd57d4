"""Check a caller's numbers once, at the edge, and hand them to the engine."""

from collections.abc import Sequence
from functools import partial
from numbers import Integral
from typing import Any

import numpy as np
from scipy import sparse

from kmeans_toolkit.engine.compiling import kernel, read_only
from kmeans_toolkit.engine.metrics import find_metric
from kmeans_toolkit.engine.rows import Matrix, Rows
from kmeans_toolkit.engine.seeding import STARTS, Start, from_labels
from kmeans_toolkit.engine.threads import over_ranges
from kmeans_toolkit.errors import InputError, unknown

_FLOATS = (np.dtype(np.float64), np.dtype(np.float32))
_LARGEST = 1e140  # so that sums of squared distances cannot overflow


def to_rows(
    X: Any, metric: object = "euclidean", weights: Any = None, names: Sequence[str] = ()
) -> Rows:
    found = find_metric(metric)
    data = to_matrix(X, names)
    if not found.takes_sparse and sparse.issparse(data):
        raise InputError(f"The {found.name} metric does not take sparse rows. Pass X.toarray().")
    return found.hold(found.prepare(data), _to_weights(weights, data.shape[0]))


def to_matrix(X: Any, names: Sequence[str] = ()) -> Matrix:
    """X as finite, contiguous floats or CSR, copied only if it must be. Errors use the `names`."""
    names = list(getattr(X, "columns", names))
    if not (type(X) is np.ndarray and X.ndim == 2 and X.size and X.dtype in _FLOATS):
        X = _convert(X, names)
    if isinstance(X, np.ndarray):
        X = np.ascontiguousarray(X)
        values = read_only(X.reshape(-1))
    else:
        X = sparse.csr_array(X, dtype=np.float64)
        if not X.has_canonical_format:
            X = X.copy()
            X.sum_duplicates()
        values = read_only(X.data)
    squares = over_ranges(partial(_sum_of_squares, values), len(values), len(values) / 4)
    if not sum(squares) < _LARGEST**2:  # one quick pass clears all ordinary data
        _refuse_extremes(X, values, names)
    return X


@kernel
def _sum_of_squares(values: np.ndarray, start: int, stop: int) -> float:
    total = 0.0
    for place in range(start, stop):
        total += np.float64(values[np.uintp(place)]) ** 2
    return total


def _convert(X: Any, names: list[Any]) -> Matrix:
    from sklearn.utils import check_array  # a slow import, which arrays of floats never need

    for name, dtype in zip(names, getattr(X, "dtypes", ()), strict=False):
        numbers_as_objects = str(dtype) == "object" and _as_floats(X[name]) is not None
        if getattr(dtype, "kind", "f") in "OMm" and not numbers_as_objects:
            raise InputError(f"Column {name!r} is not numeric. Drop it, or use analyze().")
    try:
        return check_array(
            X, accept_sparse="csr", dtype=_FLOATS, order="C", ensure_all_finite=False
        )
    except ValueError as error:
        cause = str(error).splitlines()[0].rstrip(":.")
        fix = "Reshape your data to rows × columns" if "2D" in cause else "Give a table of numbers"
        raise InputError(f"{cause}. {fix}.") from None


def _as_floats(values: Any) -> np.ndarray | None:
    try:
        return np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError):
        return None


def _refuse_extremes(X: Matrix, values: np.ndarray, names: list[Any]) -> None:
    faulty = np.flatnonzero(~(np.abs(values) <= min(_LARGEST, float(np.finfo(values.dtype).max))))
    if len(faulty):
        value = values[faulty[0]]
        column = int(X.indices[faulty[0]] if sparse.issparse(X) else faulty[0] % X.shape[1])
        fault = "NaN" if np.isnan(value) else "infinity" if np.isinf(value) else f"{value:g}"
        fix = "Rescale it" if np.isfinite(value) else "Fill or drop those rows, or use analyze()"
        raise InputError(f"Column {names[column] if names else column!r} holds {fault}. {fix}.")


def _to_weights(weights: Any, count: int) -> np.ndarray | None:
    if weights is None:
        return None
    if (weights := _as_floats(weights)) is None:
        raise InputError("sample_weight is not numeric. Give one number a row.")
    if weights.shape not in ((), (count,)):
        raise InputError(
            f"sample_weight has shape {weights.shape}. Give one weight a row: {count}."
        )
    if not (np.isfinite(weights) & (weights >= 0)).all():
        raise InputError("sample_weight has a negative or missing value. Give weights from 0 up.")
    if not weights.any():
        raise InputError("Every sample_weight is zero. Give at least one row some weight.")
    return np.broadcast_to(weights, count)


def to_count(name: str, value: object, least: int = 1) -> int:
    if isinstance(value, bool) or not isinstance(value, (int, Integral)) or int(value) < least:
        raise InputError(f"{name} cannot be {value!r}. Give a whole number from {least}.")
    return int(value)


def to_start(init: Any) -> Start:
    """A start from its name, from k rows of centres, or from one label for each row."""
    if isinstance(init, str):
        if init not in STARTS:
            raise unknown("init", init, STARTS)
        return STARTS[init]
    try:
        shape = np.shape(init)
    except ValueError:  # rows of unequal length
        shape = ()
    if len(shape) not in (1, 2):
        raise InputError("init is not usable. Give a name, k rows of centres, or a label a row.")

    def given(rows: Rows, k: int, rng: np.random.Generator) -> np.ndarray:
        if len(shape) == 1:
            return from_labels(rows, k, np.asarray(init))
        if shape != (k, rows.columns):
            raise InputError(f"init has shape {shape}. Give {k} centres of {rows.columns} columns.")
        centres = to_matrix(init)
        centres = centres if isinstance(centres, np.ndarray) else centres.toarray()
        return rows.metric.prepare(centres.astype(np.float64))

    return given


def to_generator(random_state: Any) -> np.random.Generator:
    if isinstance(random_state, np.random.RandomState):
        random_state = random_state.randint(2**31 - 1)
    try:
        return np.random.default_rng(random_state)
    except (TypeError, ValueError):
        raise InputError(
            f"random_state cannot be {random_state!r}. Give a whole number from 0, or a generator."
        ) from None
