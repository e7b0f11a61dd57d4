"""A model's arithmetic for one row, as formulas that SQL and a spreadsheet both understand.

They hold numbers, the names of earlier values and a few functions, and never a user's text. The
caller first reads each feature into `cell(i)`, a number or a category's code, and sets `known(i)`
to 1 or 0. A number's cell is only used if it is known; a blank category has code 0.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations_with_replacement
from typing import Any

import numpy as np

from kmeans_toolkit.engine.euclidean import Euclidean
from kmeans_toolkit.engine.mapped import Mapped
from kmeans_toolkit.engine.metrics import (
    BoxOverlap,
    Cosine,
    EarthMovers,
    KullbackLeibler,
    Manhattan,
    Prototypes,
)
from kmeans_toolkit.engine.mixed import Gower
from kmeans_toolkit.errors import InputError
from kmeans_toolkit.model.saved import Model
from kmeans_toolkit.preparation.features import NumberFeature, Preparation
from kmeans_toolkit.preparation.filling import Pattern

PREFIX = "km_"  # keeps these names apart from a table's own
NAME = rf"\b{PREFIX}\w+"

_MOST_TERMS = 64  # engines limit the depth of an expression, and a function's arguments


@dataclass(frozen=True)
class Step:
    """Values that need only those of earlier steps."""

    purpose: str
    formulas: dict[str, str]


@dataclass(frozen=True)
class Arithmetic:
    """A row that is `placed` goes to the first cluster whose cost is the `lowest`."""

    steps: tuple[Step, ...]
    costs: tuple[str, ...]  # in the order of the model's clusters
    lowest: str
    placed: str  # 1 or 0


def cell(position: int) -> str:
    """The name of a feature's number or code."""
    return f"{PREFIX}cell_{position + 1}"


def known(position: int) -> str:
    """The name of the flag that says whether a feature has a value."""
    return f"{PREFIX}known_{position + 1}"


def literal(value: float) -> str:
    """A number in full. Without an exponent, SQL would take a fraction for a decimal type."""
    if value % 1 == 0 and abs(value) < 1e9:
        return str(int(value))
    text = repr(float(value))
    return text if "e" in text else f"{text}e0"


def arithmetic_of(model: Model) -> Arithmetic:
    """The steps from a row's cells to its cluster, as `Model.predict` takes them.

    Parameters
    ----------
    model : Model

    Returns
    -------
    Arithmetic
    """
    if type(model.metric) not in _COSTS:
        raise InputError(
            f"The {model.distance.name} metric cannot be written as SQL. Use the score command."
        )
    work, preparation = _Work(), model.preparation
    values = _prepare(work, preparation)
    values += map(cell, range(len(values), len(model.features)))
    formulas = _COSTS[type(model.metric)](work, model.metric, values, model.centres)
    costs = work.add_each("The cost of joining each cluster", "cost", formulas)
    count = _sum(map(known, range(len(values))))
    placed = f"IF({count} >= {preparation.fewest_cells}, 1, 0)"
    ending = {"lowest": _least(costs), "placed": " * ".join([placed, *work.conditions])}
    lowest, placed = work.add("The lowest cost, and whether the row can be placed", ending)
    return Arithmetic(tuple(work.steps), tuple(costs), lowest, placed)


class _Work:
    def __init__(self) -> None:
        self.steps: list[Step] = []
        self.conditions: list[str] = []  # each is 0 for a row that the metric cannot take

    def add(self, purpose: str, formulas: dict[str, str]) -> list[str]:
        named = {PREFIX + name: formula for name, formula in formulas.items()}
        self.steps.append(Step(purpose, named))
        return list(named)

    def add_each(self, purpose: str, stem: str, formulas: Iterable[str]) -> list[str]:
        return self.add(purpose, {f"{stem}_{n}": text for n, text in enumerate(formulas, 1)})


def _prepare(work: _Work, preparation: Preparation) -> list[str]:
    """The numbers of `Preparation.apply`."""
    if not preparation.numbers:
        return []
    scaled = (_scaled(number, at) for at, number in enumerate(preparation.numbers))
    values = work.add_each("Cap each number, and put it on the model's scale", "scaled", scaled)
    if preparation.pattern:
        values = _fill(work, preparation.pattern, values)
    if preparation.scale == "rows":
        values = _standardise_row(work, values)
    if preparation.radius is not None:
        (length,) = work.add("The row's distance from the middle", {"length": _length(values)})
        radius = literal(preparation.radius)
        pull = f"IF({length} > {radius}, {radius} / {length}, 1)"
        (pull,) = work.add("Pull in a row that lies far out", {"pull": pull})
        values = [f"{value} * {pull}" for value in values]
    return values


def _scaled(number: NumberFeature, position: int) -> str:
    scaling, value = number.scaling, cell(position)
    if scaling.low is not None and scaling.high is not None:
        low, high = literal(scaling.low), literal(scaling.high)
        value = f"IF({value} < {low}, {low}, IF({value} > {high}, {high}, {value}))"
    if scaling.wrap is not None:
        value = f"({value} + IF({value} < {literal(scaling.wrap)}, 360, 0))"
    if scaling.width is not None:
        value = f"ASINH({_shifted(value, scaling.origin, scaling.width)})"
    value = _shifted(value, scaling.centre, scaling.spread)
    typical = scaling.forward(scaling.cap(np.array([number.fill])))[0]
    return f"IF({known(position)} = 1, {value}, {literal(typical)})"


def _fill(work: _Work, pattern: Pattern, values: list[str]) -> list[str]:
    """`Pattern.fill`, with its small symmetric system solved by Gauss-Jordan elimination.

    The system is positive definite, so it needs no pivoting.
    """
    loadings = np.array(pattern.loadings)
    loadings = loadings[:, loadings.any(axis=0)]
    count, flags = loadings.shape[1], [known(at) for at in range(len(values))]
    products = [f"{flag} * {value}" for flag, value in zip(flags, values, strict=True)]
    # Loadings have four decimals, so ten hold their products without the binary noise.
    entries = {
        (i, j): _weighted(
            flags, (loadings[:, i] * loadings[:, j]).round(10), pattern.noise * (i == j)
        )
        for i, j in combinations_with_replacement(range(count), 2)
    } | {(i, count): _weighted(products, loadings[:, i]) for i in range(count)}
    system: dict[tuple[int, int], str] = {}  # the upper triangle, then the right-hand side
    purpose = "Set up the equations that estimate a row's blanks from its other numbers"
    for pivot in range(count):
        named = {f"m{pivot}_{i + 1}_{j + 1}": formula for (i, j), formula in entries.items()}
        system |= zip(entries, work.add(purpose, named), strict=True)
        entries, purpose = _eliminated(system, pivot), f"Eliminate unknown {pivot + 1}"
    places = []
    if count:
        sides = {i: f"({entries[i, count]})" for i in range(count - 1)}
        solved = (f"{sides.get(i, system[i, count])} / {system[i, i]}" for i in range(count))
        places = work.add_each("Solve the equations", "factor", solved)
    filled = (
        f"IF({flag} = 1, {value}, {_weighted(places, own)})"
        for flag, value, own in zip(flags, values, loadings, strict=True)
    )
    return work.add_each("Fill in the blanks", "filled", filled)


def _eliminated(system: dict[tuple[int, int], str], pivot: int) -> dict[tuple[int, int], str]:
    """The entries that change when the pivot's unknown leaves every other equation."""
    return {
        (i, j): f"{entry} - {system[min(i, pivot), max(i, pivot)]} * {system[pivot, j]}"
        f" / {system[pivot, pivot]}"
        for (i, j), entry in system.items()
        if i != pivot and j > pivot
    }


def _standardise_row(work: _Work, values: list[str]) -> list[str]:
    pairs = [(known(at), value) for at, value in enumerate(values)]
    # Starting from a known cell makes a flat row exactly zero.
    start = _least([f"IF({flag} = 1, {value}, 1e100)" for flag, value in pairs])
    count = f"GREATEST({_sum(flag for flag, _ in pairs)}, 1)"
    start, count = work.add("The row's least number", {"start": start, "count": count})
    total = _sum(f"{flag} * ({value} - {start})" for flag, value in pairs)
    (mean,) = work.add("The row's mean above that", {"mean": f"({total}) / {count}"})
    centred = (f"{flag} * ({value} - {start} - {mean})" for flag, value in pairs)
    values = work.add_each("Centre the row", "centred", centred)
    (spread,) = work.add("The row's spread", {"spread": f"{_length(values)} / SQRT({count})"})
    return _divided(work, "Standardise the row", "shape", values, spread)


def _squared(work: _Work, metric: Any, values: list[str], centres: np.ndarray) -> list[str]:
    return _differences("POWER({}, 2)", metric, values, centres)


def _absolute(work: _Work, metric: Any, values: list[str], centres: np.ndarray) -> list[str]:
    return _differences("ABS({})", metric, values, centres)


def _differences(form: str, metric: Any, values: list[str], centres: np.ndarray) -> list[str]:
    def term(position: int, centre: float) -> str:
        if position < len(values) - metric.categorical:
            return form.format(_less(values[position], centre))
        return f"IF({values[position]} = {literal(centre)}, 0, {literal(metric.mismatch)})"

    return [_sum(map(term, range(len(values)), centre)) for centre in centres]


def _mapped(work: _Work, metric: Mapped, values: list[str], centres: np.ndarray) -> list[str]:
    """Half the squared distance, less what all centres share. The map folds into the weights."""
    terms = values[: len(metric.numbers)]
    for code, places in zip(values[len(terms) :], metric.by_level, strict=True):
        terms += [f"IF({code} = {level}, 1, 0)" for level in range(len(places))]
    axes = np.vstack([metric.numbers, *metric.by_level])
    return [_weighted(terms, -axes @ centre, centre @ centre / 2) for centre in centres]


def _gower(work: _Work, metric: Gower, values: list[str], centres: np.ndarray) -> list[str]:
    units = metric.restore(np.ones(len(values)))
    values = [_shifted(value, 0, unit) for value, unit in zip(values, units, strict=True)]
    return _absolute(work, metric, values, centres)


def _cosine(work: _Work, metric: Cosine, values: list[str], centres: np.ndarray) -> list[str]:
    (norm,) = work.add("The row's length", {"norm": _length(values)})
    work.conditions.append(f"IF({norm} > 0, 1, 0)")
    return _squared(work, metric, _divided(work, "Its direction", "unit", values, norm), centres)


def _divergence(work: _Work, metric: Any, values: list[str], centres: np.ndarray) -> list[str]:
    """The cross-entropy. The row's own entropy is the same for every centre."""
    shares = _shares(work, values)
    smooth = centres * (1 - metric.smoothing) + metric.smoothing / len(values)
    return [_weighted(shares, surprises) for surprises in -np.log(smooth)]


def _earth_movers(work: _Work, metric: Any, values: list[str], centres: np.ndarray) -> list[str]:
    return _absolute(work, metric, _running_totals(work, _shares(work, values)), centres)


def _overlap(work: _Work, metric: Any, values: list[str], centres: np.ndarray) -> list[str]:
    width, height = values
    is_box = f"{_least(values)} > 0"
    work.conditions.append(f"IF({is_box}, 1, 0)")
    costs = []
    for across, up in centres:
        shared = f"LEAST({width}, {literal(across)}) * LEAST({height}, {literal(up)})"
        union = f"{width} * {height} + {literal(across * up)} - {shared}"
        costs.append(f"IF({is_box}, 1 - {shared} / ({union}), 1)")
    return costs


_COSTS: dict[type, Callable[[_Work, Any, list[str], np.ndarray], list[str]]] = {
    Euclidean: _squared,
    Prototypes: _squared,
    Manhattan: _absolute,
    Mapped: _mapped,
    Gower: _gower,
    Cosine: _cosine,
    KullbackLeibler: _divergence,
    EarthMovers: _earth_movers,
    BoxOverlap: _overlap,
}


def _shares(work: _Work, values: list[str]) -> list[str]:
    (total,) = work.add("The row's total", {"total": _sum(values)})
    work.conditions += [f"IF({total} > 0, 1, 0)", f"IF({_least(values)} >= 0, 1, 0)"]
    return _divided(work, "Each number's share of it", "share", values, total)


def _divided(work: _Work, purpose: str, stem: str, values: list[str], by: str) -> list[str]:
    return work.add_each(purpose, stem, (f"IF({by} > 0, {value} / {by}, 0)" for value in values))


def _running_totals(work: _Work, values: list[str]) -> list[str]:
    """The Brent-Kung scan: writing out each total would take the square of the columns."""
    if len(values) < 2:
        return values
    sums = map("{} + {}".format, values[::2], values[1::2])
    pairs = _running_totals(work, work.add_each("Add pairs", f"pair{len(values)}", sums))
    totals = (
        pairs[at // 2] if at % 2 else _sum([*pairs[at // 2 - 1 : at // 2], value])
        for at, value in enumerate(values)
    )
    return work.add_each("Running totals", f"running{len(values)}", totals)


def _less(value: str, amount: float) -> str:
    return f"{value} {'-' if amount > 0 else '+'} {literal(abs(amount))}" if amount else value


def _shifted(value: str, origin: float, unit: float) -> str:
    value = f"({_less(value, origin)})" if origin else value
    return value if unit == 1 else f"{value} / {literal(unit)}"


def _weighted(values: Sequence[str], weights: np.ndarray, constant: float = 0) -> str:
    terms = [f"{literal(w)} * {value}" for value, w in zip(values, weights, strict=True) if w]
    return _sum([literal(constant), *terms] if constant or not terms else terms)


def _length(values: list[str]) -> str:
    return f"SQRT({_sum(f'POWER({value}, 2)' for value in values)})"


def _sum(terms: Iterable[str]) -> str:
    return _joined(list(terms), " + ", "({})", "{}").replace("+ -", "- ")


def _least(terms: list[str]) -> str:
    return _joined(terms, ", ", "LEAST({})", "LEAST({})")


def _joined(terms: list[str], between: str, inner: str, outer: str) -> str:
    """Terms in nested groups, none of them too long."""
    if len(terms) > _MOST_TERMS:
        groups = (terms[at : at + _MOST_TERMS] for at in range(0, len(terms), _MOST_TERMS))
        return _joined([_joined(g, between, inner, inner) for g in groups], between, inner, outer)
    return terms[0] if len(terms) == 1 else outer.format(between.join(terms))
