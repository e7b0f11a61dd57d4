"""The analysis of a table in Spark: the ordinary one on a sample, corrected by every row."""

import re
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import pandas as pd
import pyarrow as pa

from kmeans_toolkit.analysis.caveats import find_caveats, noun_for
from kmeans_toolkit.analysis.far_groups import caps_around_far_groups
from kmeans_toolkit.analysis.fitting import Fitted, choose_for, fit_table
from kmeans_toolkit.analysis.numbering import Numbering, by_size, number_clusters
from kmeans_toolkit.analysis.pipeline import describe
from kmeans_toolkit.analysis.problem import Problem, set_up
from kmeans_toolkit.analysis.progress import Progress
from kmeans_toolkit.analysis.result import Analysis
from kmeans_toolkit.analysis.steps import CellCounts, preparation_steps
from kmeans_toolkit.engine.lloyd import lloyd
from kmeans_toolkit.engine.rows import Metric
from kmeans_toolkit.engine.search import Search
from kmeans_toolkit.errors import InputError
from kmeans_toolkit.explain.changes import tell_changes
from kmeans_toolkit.explain.drift import Baseline
from kmeans_toolkit.explain.membership import Membership
from kmeans_toolkit.model.saved import Model, lengths, reach_of
from kmeans_toolkit.options import Options, ReadOptions, shareable
from kmeans_toolkit.preparation.features import Preparation
from kmeans_toolkit.reading.table import Table
from kmeans_toolkit.spark.files import check_replaceable, open_table, write_parquet
from kmeans_toolkit.spark.numbers import checked_weights
from kmeans_toolkit.spark.recount import recount
from kmeans_toolkit.spark.rows import Ready, cached_rows, check_metric
from kmeans_toolkit.spark.sampling import Odds
from kmeans_toolkit.spark.session import plain_errors
from kmeans_toolkit.spark.table import SparkTable, Typing

_PLACEMENT = {
    "cluster": "int",
    "distance": "double",
    "firmness": "double",
    "fits_no_cluster": "boolean",
}
_COUNTS_CELLS = re.compile(r"\b\d[\d,]* (\w+ )?(cell|row|value)s?\b")


@dataclass(frozen=True, eq=False, repr=False)
class SparkAnalysis(Analysis):
    """`labels` and `placement` are lazy Spark DataFrames with the input's columns.

    `table` holds the sample.
    """

    labels_name: ClassVar[str] = "labels.parquet"
    whole: SparkTable
    typing: Typing

    @property
    def rows(self) -> int:
        return self.whole.count

    @property
    def placement(self) -> Any:
        return _placed(self.whole, self.typing, self.model)

    def _write_labels(self, path: Path) -> None:
        with plain_errors():
            write_parquet(self.labels, path, self.rows)


@dataclass(frozen=True)
class _Reader:
    """Prepares a batch on an executor, as the sample was prepared here."""

    typing: Typing
    preparation: Preparation
    metric: Metric
    weight: str | None

    def read(self, batch: pa.Table, names: Sequence[str]) -> pd.DataFrame:
        wanted = dict.fromkeys([*self.preparation.features, *names, *filter(None, [self.weight])])
        return self.typing.frame(batch, list(wanted))

    def prepare(self, frame: pd.DataFrame) -> Ready:
        prepared = self.preparation.apply(frame)
        weights = checked_weights(frame[self.weight])[prepared.placed] if self.weight else None
        data = self.metric.prepare(prepared.matrix)
        return Ready(data, weights, prepared.placed, prepared.capped.sum(axis=1) > 0)

    def __call__(self, batch: pa.Table) -> Ready:
        return self.prepare(self.read(batch, ()))


@plain_errors()
def analyze_on_spark(source: Any, options: Options) -> SparkAnalysis:
    if options.method != "kmeans":
        raise InputError(f"The {options.method} method cannot run on Spark. Use kmeans.")
    previous = Model.load(options.previous) if options.previous else None
    with Progress(steps=6) as progress:
        progress.begin("Sampling and preparing the table on Spark")
        table = open_table(source, options.spark, options)
        typing, sample = Typing.learn(table, options, options.seed)
        pilot = set_up(sample, options)
        if categories := pilot.preparation.categories:
            raise InputError(
                f"k-prototypes, which the category {categories[0].name!r} calls for, cannot run on "
                "Spark. Name numeric columns as the features."
            )
        check_metric(metric := pilot.rows.metric)
        reader = _Reader(typing, pilot.preparation, metric, options.weight)
        capped = int(pilot.prepared.capped.any(axis=1).sum())
        odds = Odds.learn(pilot.rows, table.sampled_share, options.seed, capped)
        with ExitStack() as cache:
            everyone = cache.enter_context(cached_rows(table, reader, metric, odds))
            problem, stands_for = _topped_up(pilot, reader, *everyone.drawn())
            progress.begin("Choosing k")
            if wider := caps_around_far_groups(problem):
                pilot, problem = pilot.prepared_by(wider), problem.prepared_by(wider)
                reader = replace(reader, preparation=wider)
                cache.close()
                everyone = cache.enter_context(cached_rows(table, reader, metric))
            choice = choose_for(problem)
            start = fit_table(problem, choice).fit.centres
            progress.begin("Fitting every row")
            run = everyone.run()
            fit = lloyd(run, start, Search.max_iter, Search.tol * problem.rows.variance)

        fitted = Fitted(replace(fit, labels=problem.rows.labels(fit.centres)))
        if len(np.unique(fitted.fit.labels)) < fit.k:
            raise InputError(
                "A cluster has no row in the sample. Try a smaller k, or another seed."
            )
        even = _in_proportion(fitted.fit.labels, stands_for, run.total.sizes, options.seed)
        numbering = _number(problem, fitted.fit.labels, even, run.total.sizes, previous)
        choice = replace(choice, sampled=choice.sampled or table.sampled_share < 1)
        sampled = describe(problem, choice, fitted, numbering, progress)

        progress.begin("Measuring every row")
        explanation = _recount(table, reader, sampled, numbering)
    described = {cluster.number: cluster for cluster in explanation.clusters}
    distances = lengths(problem.rows.own_costs(fit.centres, fitted.fit.labels), metric)
    reaches = reach_of(distances[even], fitted.fit.labels[even], fit.k)
    clusters = tuple(
        replace(c, name=described[c.id].name, size=described[c.id].size, reach=reach)
        for c, reach in zip(sampled.model.clusters, reaches, strict=True)
    )
    baseline = Baseline.of(pilot.preparation, pilot.prepared)
    model = replace(sampled.model, clusters=clusters, baseline=baseline)
    corrected = {
        "options": options.model_copy(update={"spark": options.spark and shareable(options.spark)}),
        "labels": _labelled(table, typing, model),
        "model": model,
        "explanation": explanation,
        "changes": tell_changes(numbering.comparison, explanation.clusters, noun_for(choice)),
        "warnings": tuple(find_caveats(pilot, choice, fitted, explanation, sampled.stability)),
    }
    return SparkAnalysis(
        **vars(sampled) | corrected | _provenance(table, pilot, sampled), whole=table, typing=typing
    )


def _topped_up(
    pilot: Problem, reader: _Reader, batch: pa.Table, stands_for: np.ndarray
) -> tuple[Problem, np.ndarray]:
    """The pilot's roles and preparation on the drawn rows, weighted to stand for the table."""
    frame = reader.typing.frame(batch, batch.column_names)
    frame.index = pd.Index([f"sampled row {number + 1}" for number in range(len(frame))])
    ready = reader.prepare(frame)
    weights, stands_for = ready.weights, stands_for[ready.placed]
    if (stands_for != 1).any():
        weights = stands_for if weights is None else weights * stands_for
    table, rows = Table(frame, pilot.table.name), reader.metric.hold(ready.data, weights)
    prepared = pilot.preparation.apply(frame)
    return replace(pilot, table=table, prepared=prepared, rows=rows), stands_for


def _in_proportion(
    labels: np.ndarray, stands_for: np.ndarray, sizes: np.ndarray, seed: int
) -> np.ndarray:
    """Numbers of sampled rows, drawn again so that the top-up is undone."""
    if len(labels) == sizes.sum():
        return np.arange(len(labels))
    rng, drawn = np.random.default_rng([seed, 4]), []
    for cluster, size in enumerate(sizes):
        odds = stands_for * (labels == cluster)
        quota = int(np.ceil(size * len(labels) / sizes.sum()))
        drawn.append(rng.choice(len(labels), quota, p=odds / odds.sum()))
    return np.concatenate(drawn)


def _number(
    problem: Problem,
    labels: np.ndarray,
    even: np.ndarray,
    sizes: np.ndarray,
    previous: Model | None,
) -> Numbering:
    if len(labels) == sizes.sum():
        return number_clusters(problem, labels, previous)
    if previous is None:
        return by_size(problem, np.argsort(-sizes, kind="stable"))
    frame = problem.table.frame[problem.prepared.placed].iloc[even]
    table = replace(problem.table, frame=frame)
    problem = replace(problem, table=table, prepared=problem.preparation.apply(frame))
    numbering = number_clusters(problem, labels[even], previous)
    comparison = numbering.comparison and replace(numbering.comparison, sampled=True)
    return replace(numbering, comparison=comparison)


def _recount(table: SparkTable, reader: _Reader, sampled: Analysis, numbering: Numbering) -> Any:
    centres, numbers = sampled.model.centres, np.sort(numbering.ids)
    codes = np.searchsorted(numbers, numbering.ids)
    columns = [*sampled.explanation.means, *filter(None, [sampled.label])]

    def members(batch: pa.Table) -> tuple[pd.DataFrame, Membership]:
        frame = reader.read(batch, columns)
        ready = reader.prepare(frame)
        rows = reader.metric.hold(ready.data, ready.weights)
        labels = rows.labels(centres) if rows.count else np.empty(0, int)
        everyone = Membership(numbers, np.arange(rows.count), codes[labels], rows.weights)
        return reader.preparation.clean(frame)[ready.placed], everyone

    explanation = recount(table, members, sampled.explanation, numbering.names)
    return replace(explanation, weighted=reader.weight is not None)


def _provenance(table: SparkTable, pilot: Problem, sampled: Analysis) -> dict[str, Any]:
    """The notes and steps, saying which figures come from where."""
    if table.sampled_share == 1:
        whole = "The table was read on Spark, and was small enough to be examined whole."
        return {
            "table": replace(sampled.table, notes=pilot.table.notes),
            "steps": (whole, *sampled.steps),
        }
    even, drawn = len(pilot.table.frame), len(sampled.table.frame)
    credit = (
        f"Computed on Spark. Sizes, shares and the averages of the compared columns come from all "
        f"{table.count:,} rows. The number of groups, stability and the charts come from a sample "
        f"of {drawn:,}."
    )
    sources = (
        "From every row: the final centres and their cost, sizes, shares, the averages of the "
        "columns clustered on, shares of totals, the scores of rules and counts against a label.",
        f"From a sample of {drawn:,} rows, topped up with far-away ones and weighted to stand for "
        "all: k, the starting centres, stability, silhouettes, charts, the choice of traits and "
        "rules, figures for other columns, any listed rows and the fingerprint.",
        f"From an even sample of {even:,} rows: how cells are read, column roles and scaling.",
    )
    steps = [
        f"In the even sample: {step}" if _COUNTS_CELLS.search(step) else step
        for step in (
            *pilot.table.notes,
            *preparation_steps(
                pilot.preparation,
                CellCounts.of(pilot.preparation, pilot.table.frame, pilot.prepared),
            ),
        )
    ]
    return {"table": replace(sampled.table, credit=credit), "steps": (*sources, *steps)}


def _labelled(table: SparkTable, typing: Typing, model: Model) -> Any:
    def label(batch: pa.Table) -> dict[str, pd.Series]:
        return {"cluster": model.predict(Table(typing.frame(batch, model.features)))}

    return table.with_columns({"cluster": "int"}, label)


def _placed(table: SparkTable, typing: Typing, model: Model) -> Any:
    def place(batch: pa.Table) -> Any:
        return model.place(Table(typing.frame(batch, model.features)))

    return table.with_columns(_PLACEMENT, place)


@plain_errors()
def score_on_spark(
    model: Model, source: str, out: Path, master: str, options: ReadOptions
) -> list[str]:
    """Write the rows with the columns of `Model.place`. Returns a sample's warnings."""
    check_replaceable(out, source)
    table = open_table(source, master, options)
    typing, sample = Typing.learn(table, options, 0)
    warnings = model.score(sample).warnings
    write_parquet(_placed(table, typing, model), out, table.count)
    return [("In a sample: " if table.sampled_share < 1 else "") + text for text in warnings]
