"""A log's summary: one row for each customer, made by a recipe that is found or was saved."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa

from kmeans_toolkit.errors import InputError
from kmeans_toolkit.options import Options, ReadOptions
from kmeans_toolkit.preparation.logs.dates import find_day_order
from kmeans_toolkit.preparation.logs.finding import Sample, find_recipe, is_quantity, matching
from kmeans_toolkit.preparation.logs.notes import Account
from kmeans_toolkit.preparation.logs.owners import unit_of
from kmeans_toolkit.preparation.logs.recipe import Figure, Recipe
from kmeans_toolkit.preparation.logs.totals import Totals
from kmeans_toolkit.reading.frames import to_frame
from kmeans_toolkit.reading.lines import Lines, decimal_marks, load_lines
from kmeans_toolkit.reading.table import Table, load_table, type_frame

_BLOCKS, _BLOCK_LINES = 50, 60  # a sample is in blocks, so that it holds whole orders
STEADY_SHARE = 0.9  # of customers whose number never changes, for it to be an attribute
LEAST_VARIATION = 0.05  # sensors that all report hourly differ in count and recency only by chance
_DECIMALS = 8  # so that the order of the lines leaves no trace in a sum

Aggregate = Callable[[str, Callable[[pa.Table], Totals]], Totals]  # given `per`


@dataclass(frozen=True, eq=False)
class Summary(Table):
    """A table that was made from a log. Its identifiers are in the index, which no page shows."""

    recipe: Recipe = Recipe("")  # noqa: RUF009 (it is frozen)
    steps: tuple[str, ...] = ()  # what was taken from the log, and what was left out
    log_columns: tuple[str, ...] = ()

    def with_own_label(self, options: Options) -> Options:
        """The options in terms of the summary's columns, with the usual features by default."""
        columns = self.recipe.columns

        def made_from(patterns: tuple[str, ...], *figures: Figure) -> tuple[str, ...]:
            """A log's column stands for its first such figure, and a quantity for its sum."""
            names = []
            for name in matching(patterns, dict.fromkeys([*columns, *self.log_columns])):
                made = [
                    n for n, (figure, of) in columns.items() if of == name and figure in figures
                ]
                names += [name] if name in columns else made[-1:] if is_quantity(name) else made[:1]
            return tuple(dict.fromkeys(names))

        def one(name: str | None, *figures: Figure) -> str | None:
            return name and next(iter(made_from((name,), *figures)), name)

        # A name that stands for no column stays, so that it is refused like any other.
        features = [
            name
            for given in options.features or ()
            for name in made_from((given,), *Figure) or (given,)
        ]
        known = [*columns, *self.log_columns]
        exclude = [*made_from(options.exclude)]
        exclude += [p for p in options.exclude if not matching([p], known)]
        label = one(options.label)
        weight = one(options.weight, Figure.SUM, Figure.TOTAL_AMOUNT, Figure.COUNT)
        usual = [name for name in self._usual_features() if name not in (*exclude, label, weight)]
        changes = {
            "features": tuple(features or usual) or None,
            "exclude": tuple(exclude),
            "label": label,
            "weight": weight,
            "categories": made_from(options.categories),
            "missing": "none",  # codes were taken out line by line; a count of 99 is real
        }
        return options.model_copy(update=changes)

    def _usual_features(self) -> list[str]:
        """Recency, frequency and amount; without an amount, the means take its place."""
        recipe, frame = self.recipe, self.frame
        wanted = Figure.TOTAL_AMOUNT if recipe.amount else Figure.MEAN

        def is_usual(name: str, figure: Figure) -> bool:
            if figure not in (Figure.RECENCY, Figure.COUNT, wanted):
                return False
            size = recipe.days if figure is Figure.RECENCY else frame[name].mean()
            least = 0 if recipe.amount or figure is wanted else LEAST_VARIATION * size
            return bool(frame[name].nunique() > 1 and frame[name].std() > least)

        return [name for name, (figure, _) in recipe.columns.items() if is_usual(name, figure)]


@dataclass(frozen=True, eq=False)
class Log:
    """A log's lines, or a sample of them and a way to `aggregate` all."""

    lines: Lines
    options: ReadOptions
    aggregate: Aggregate | None = None

    @classmethod
    def load(cls, source: Any, options: ReadOptions) -> Self:
        return cls(load_lines(source, options), options)

    @property
    def names(self) -> list[str]:
        return self.lines.cells.column_names

    def as_table(self, source: Any) -> Table:
        """The lines of `source` as an ordinary table, read again only if they were not typed."""
        origin = self.lines.origin
        return load_table(source if origin.frame.empty else origin, self.options)

    def summarised(self, options: Options, earlier: Recipe | None = None) -> Summary:
        """By the recipe that the log suggests, following an `earlier` one that still fits."""
        fits = earlier and earlier.per == options.per and set(earlier.needed) <= set(self.names)
        earlier = earlier if fits else None
        sample, decimal = self._sample(self.names)
        recipe = find_recipe(sample, options, earlier)
        summary = self._summary(recipe, sample, decimal, earlier, is_new=True)
        if len(summary.frame) < 3:
            raise InputError(
                f"Column {recipe.per!r} has fewer than 3 different values, too few to cluster. "
                "Set per to the column that says whose line it is."
            )
        return summary

    def summarised_by(self, recipe: Recipe) -> Summary:
        """By a saved recipe."""
        fitted = recipe.for_log(self.names)
        used = [*fitted.amount, *fitted.measures, *fitted.attributes] or [fitted.per]
        sample, decimal = self._sample(list(dict.fromkeys(used)))
        return self._summary(fitted, sample, decimal, recipe, is_new=False)

    def _sample(self, names: list[str]) -> tuple[Sample, str]:
        cells, origin, options = self.lines.cells.select(names), self.lines.origin, self.options
        if not self.aggregate and len(cells) > _BLOCKS * _BLOCK_LINES:
            starts = np.linspace(0, len(cells) - _BLOCK_LINES, _BLOCKS).astype(int)
            cells = pa.concat_tables(cells.slice(at, _BLOCK_LINES) for at in starts)
        if origin.decimal_given:
            options = options.model_copy(update={"decimal": origin.decimal})
        cells = cells.combine_chunks()
        typed = type_frame(to_frame(cells), options, self.lines.sep)
        return Sample(cells, typed.frame, decimal_marks(cells, typed.frame)), typed.decimal

    def _summary(
        self, recipe: Recipe, sample: Sample, decimal: str, earlier: Recipe | None, is_new: bool
    ) -> Summary:
        cells, origin, known_order = (
            self.lines.cells,
            self.lines.origin,
            earlier.day_first if earlier else None,
        )
        day_order = find_day_order(cells[recipe.date], known_order) if recipe.date else None
        recipe = replace(recipe, day_first=day_order.day_first if day_order else None)
        marks = dict.fromkeys(self.names, decimal) | dict(sample.marks)
        of_batch = partial(Totals.of, recipe=recipe, marks=marks)
        totals = (
            self.aggregate(recipe.per, of_batch) if self.aggregate else of_batch(cells).closed()
        )
        if totals.sums.empty:
            raise InputError(f"Column {recipe.per!r} is empty. Give a log that has it filled in.")
        if is_new:
            recipe = _with_attributes(recipe, totals)
        span = None
        if recipe.date:
            span = totals.lows["any day", ""].min(), totals.highs["any day", ""].max()
            if np.isnan(span[0]):
                raise InputError(
                    f"Column {recipe.date!r} holds no dates. Write them as 2024-01-31."
                )
            recipe = replace(recipe, days=int(span[1] - span[0]) + 1)
        frame = _frame(recipe, totals, span[1] if span else 0)
        frame.index = _identifiers(frame.index, is_written=self.lines.sep is not None)
        repeats = is_new and len(recipe.amount) == 1
        repeats = repeats and sample.repeats_by_order(recipe.amount[0], recipe.order)
        account = Account(recipe, totals, span, day_order, earlier, repeats)
        warnings = tuple(account.warnings())
        return Summary(
            frame.rename_axis(recipe.per).sort_index(),
            origin.name,
            origin.notes,
            credit=origin.credit,
            file_hash=origin.file_hash,
            separator=origin.separator,
            decimal=decimal if self.lines.sep else ".",
            decimal_given=True,  # its numbers are made here, so none can have been misread
            skipped=(*origin.skipped, *warnings),
            recipe=recipe,
            steps=tuple(account.steps()),
            log_columns=tuple(self.names),
        )


def with_earlier_recipe(
    options: Options, names: list[str], earlier: Recipe | None, features: tuple[str, ...]
) -> Options:
    """The options for a table with these columns, after a model that may be from a log."""
    if earlier and options.per in (None, earlier.per):
        if earlier.is_summary(names, features):
            changes = {"features": options.features or features, "per": None, "amount": None}
            return options.model_copy(
                update=changes | {"unit": options.unit or unit_of(earlier.per)}
            )
        if earlier.per in names:
            options = options.model_copy(update={"per": earlier.per})
    if options.per is None:
        if options.amount is not None:
            raise InputError("Option amount is for a log. Also set per, such as to CustomerID.")
        return options
    return options.model_copy(update={"unit": options.unit or unit_of(options.per)})


def table_for(
    source: Any,
    recipe: Recipe | None,
    features: tuple[str, ...],
    options: ReadOptions | None = None,
) -> Table:
    """The table that a model places: a log is first summarised by the model's recipe."""
    options = options or ReadOptions.parse({})
    if recipe is None or isinstance(source, Summary):
        return load_table(source, options)
    log = Log.load(source, options)
    if recipe.is_summary(log.names, features):
        return log.as_table(source)
    return log.summarised_by(recipe)


def recipe_of(table: Table) -> Recipe | None:
    """How the table was made, if from a log."""
    return table.recipe if isinstance(table, Summary) else None


def with_identifiers(table: Table) -> Table:
    """The table as its owner gets it back: a summary's identifiers are its first column."""
    if not isinstance(table, Summary):
        return table
    return Table(table.frame.reset_index(), separator=table.separator, decimal=table.decimal)


def _with_attributes(recipe: Recipe, totals: Totals) -> Recipe:
    """Set apart the numbers that describe the customer, and not the line."""

    def is_steady(name: str) -> bool:
        same = totals.lows["value", name] == totals.highs["value", name]
        return bool(same[totals.sums["known", name] > 1].mean() >= STEADY_SHARE)

    attributes = tuple(filter(is_steady, recipe.measures))
    measures = tuple(name for name in recipe.measures if name not in attributes)
    return replace(recipe, measures=measures, attributes=attributes)


def _frame(recipe: Recipe, totals: Totals, last_day: float) -> pd.DataFrame:
    sums = totals.sums
    count = sums["count", ""].astype("int64")

    def mean(name: str) -> pd.Series:
        return sums["sum", name] / sums["known", name]

    figures: Mapping[Figure, Callable[[str], pd.Series]] = {
        Figure.RECENCY: lambda _: last_day - totals.highs["day", ""],
        Figure.TENURE: lambda _: last_day - totals.lows["day", ""],
        Figure.COUNT: lambda _: count,
        Figure.LINES: lambda _: sums["lines", ""],
        Figure.TOTAL_AMOUNT: lambda _: sums["amount", ""].round(_DECIMALS),
        Figure.MEAN_AMOUNT: lambda _: (sums["amount", ""] / count[count > 0]).round(_DECIMALS),
        Figure.MEAN: mean,
        Figure.OWN: lambda name: mean(name).round(_DECIMALS),
        Figure.SUM: lambda name: sums["sum", name].where(sums["known", name] > 0),
        Figure.COMMONEST: lambda name: _commonest(totals.levels[name]),
    }
    columns = {name: figures[figure](of) for name, (figure, of) in recipe.columns.items()}
    return pd.DataFrame(columns, index=sums.index)


def _commonest(counts: pd.Series) -> pd.Series:
    """Each customer's commonest level. In a tie, the first in sorted order wins."""
    (keys, levels), (owners, codes) = counts.index.levels, counts.index.codes
    ranks = np.argsort(levels.argsort())
    order = np.lexsort((ranks[codes], -counts.to_numpy(), owners))
    best = order[np.diff(owners[order], prepend=-1) != 0]
    return pd.Series(levels[codes[best]], keys[owners[best]])


def _identifiers(keys: pd.Index, is_written: bool) -> pd.Index:
    """Whole numbers as such, unless they were stored as text or have leading zeros."""
    if keys.dtype.kind == "f":
        return keys.astype("int64") if ((keys % 1 == 0) & (abs(keys) < 2**63)).all() else keys
    if is_written and keys.str.fullmatch(r"(?:0|-?[1-9]\d{0,17})").all():
        return keys.astype("int64")
    return keys
