"""Warnings that change how a result should be read, each with what to do."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from enum import Enum

import numpy as np
import pandas as pd

from kmeans_toolkit.analysis.problem import Problem
from kmeans_toolkit.explain import Explanation
from kmeans_toolkit.explain.categories import float_blocks
from kmeans_toolkit.explain.traits import far_out
from kmeans_toolkit.preparation.cleaning import FEWEST_SHARING, sample_rows
from kmeans_toolkit.preparation.learning import known_values
from kmeans_toolkit.preparation.missing_codes import TOP_OF_SCALE
from kmeans_toolkit.preparation.number_roles import other_reading
from kmeans_toolkit.preparation.reasons import Reason
from kmeans_toolkit.preparation.word_scales import BATTERY
from kmeans_toolkit.selection.choice import Choice
from kmeans_toolkit.selection.methods import Fitted
from kmeans_toolkit.selection.stability import FAIRLY_STABLE
from kmeans_toolkit.wording import Unit, listed, mention, percent

_MOST_MISSING = 0.1  # the share of cells filled in, or of rows left out, that needs no warning
_MOSTLY_LEVEL = 0.8  # of the differences between clusters; the rest is no story of its own
_TINY_SHARE = 0.05  # in a short table, a cluster of a few rows can be a fair part of it
_TELLING, _SILENT = 0.5, 0.1  # shares of a column's variance that lie between the clusters
_NEARLY_ALL = 0.95  # of the variance of the centres
# Nobody expects these to be clustered on, so they do not count as left out.
_NOT_MISSED = {
    Reason.EMPTY,
    Reason.CONSTANT,
    Reason.NAMED_ID,
    Reason.ROW_NUMBER,
    Reason.CONTACT,
    Reason.ADDRESS,
    Reason.DATE,
    Reason.YEAR,
    Reason.TIMESTAMP,
    Reason.OUTCOME,
    Reason.SURVEY_RECORD,
    Reason.SAMPLING_DESIGN,
    Reason.SCORE,
    Reason.SAMPLING_WEIGHT,  # which has a warning of its own
    Reason.EXCLUDED,
    Reason.CHOSEN_CATEGORY,
    Reason.CHOSEN_LABEL,
    Reason.CHOSEN_WEIGHT,
}


class Concern(Enum):
    """What can be wrong. Each value is its sentence, with gaps for the facts in a `Caveat`."""

    MOST_LEFT_OUT = (
        "Most columns were left out: the {noun}s rest on {used:,} of {total:,}, and not on "
        "{columns}. If those should count, name the columns to cluster on in features."
    )
    UNUSED_WEIGHT = (
        "What looks like a sampling weight ({columns}) was not used, so every {row} counts the "
        "same. Set weight to that column, and sizes and averages will be weighted."
    )
    ONLY_LEVEL = (
        "The {noun}s differ mainly in how high they rate everything, which may be a habit of "
        "answering. Set scale to rows, to group by what each {row} rates above its own average."
    )
    POSSIBLE_CODES = (
        "Repeated values far from the rest were kept as real: {codes}. "
        "If they stand for “missing”, list them in the missing option."
    )
    OTHER_READINGS = (
        "Judging by range alone, {readings}. The numbers were used as measures; exclude any "
        "column that is not one."
    )
    WRONG_SHAPE = (
        "The {rows} form separate shapes, such as rings, curves or long stripes, that k-means "
        "cuts across. Try a method that follows shapes: HDBSCAN or spectral clustering."
    )
    NOT_CONVERGED = "The fit was still moving when it stopped. Try a smaller k, or another seed."
    ONE_COLUMN = (
        "One column, {columns}, decides the split almost alone. Exclude it to see whether the "
        "other columns form groups."
    )
    ONE_UNSCALED_COLUMN = (
        "One column, {columns}, decides the split almost alone. Set scale to auto, or exclude it, "
        "to see whether the other columns form groups."
    )
    TINY_CLUSTERS = (
        "{clusters} {hold} fewer than five {rows}, too few to be a group. Check those {rows} for "
        "errors, or choose a smaller k."
    )
    UNSTABLE_CLUSTERS = (
        "{clusters} {do} not come back reliably when the {rows} are resampled. Base no decision on "
        "who is in there, or try a smaller k."
    )
    OUTLIERS = (
        "A few far-out values pull the averages of {columns} away from the typical {row}. Check "
        "them before you quote those figures."
    )
    MANY_FILLED = (
        "{share} of the cells were missing and were filled in, so {rows} with gaps are placed less "
        "surely. Exclude the emptiest ({columns}) to see whether the result holds."
    )
    MANY_UNPLACED = (
        "{share} of the {rows} are too empty to place, and may not be typical. Choose features "
        "that those {rows} have, to bring them in."
    )


@dataclass(frozen=True)
class Caveat:
    """A concern, and the facts that raise it."""

    concern: Concern
    columns: tuple[str, ...] = ()
    clusters: tuple[int, ...] = ()
    share: float = 0.0
    used: int = 0  # of `total` columns
    total: int = 0
    codes: tuple[tuple[str, float], ...] = ()  # a column, and a value that may mean "missing"
    readings: tuple[tuple[str, str], ...] = ()  # a column, and what else it could hold

    @property
    def is_notice(self) -> bool:
        """Whether it is about what was clustered, which a page says on its first screen."""
        return self.concern in (Concern.MOST_LEFT_OUT, Concern.UNUSED_WEIGHT)

    def sentence(self, noun: str, unit: Unit) -> str:
        """The warning, for a page that calls a cluster a `noun`."""
        several = len(self.clusters) > 1
        return self.concern.value.format(
            columns=listed(map(mention, self.columns), limit=5),
            clusters=f"{noun.capitalize()}{'s' * several} {listed(self.clusters, limit=8)}",
            hold="hold" if several else "holds",
            do="do" if several else "does",
            noun=noun,
            row=unit.one,
            rows=unit.many,
            used=self.used,
            total=self.total,
            share=percent(self.share),
            codes=listed((f"{code:.15g} in {mention(c)}" for c, code in self.codes), limit=5),
            readings=listed((f"{mention(c)} could hold {r}" for c, r in self.readings), limit=5),
        )


def noun_for(choice: Choice) -> str:
    """What to call a cluster: a group if the table has natural ones, or else a segment."""
    return "segment" if choice.structure == "none" else "group"


def find_caveats(
    problem: Problem,
    choice: Choice,
    fitted: Fitted,
    explanation: Explanation,
    stability: Mapping[int, float],
) -> Iterator[Caveat]:
    """What a reader should know before relying on these clusters."""
    yield from _unused_columns(problem)
    yield from _ambiguous_numbers(problem)
    if choice.wrong_shape:
        yield Caveat(Concern.WRONG_SHAPE)
    if not fitted.fit.converged:
        yield Caveat(Concern.NOT_CONVERGED)
    if column := _deciding_column(problem, fitted, explanation):
        unscaled = problem.preparation.scale == "none" and problem.rows.metric.straight_line
        yield Caveat(Concern.ONE_UNSCALED_COLUMN if unscaled else Concern.ONE_COLUMN, (column,))
    if problem.preparation.scale != "rows" and _differ_only_in_level(explanation):
        yield Caveat(Concern.ONLY_LEVEL)
    fewest = min(FEWEST_SHARING, _TINY_SHARE * explanation.rows)
    if tiny := [cluster.number for cluster in explanation.clusters if cluster.size < fewest]:
        yield Caveat(Concern.TINY_CLUSTERS, clusters=tuple(tiny))
    if shaky := [n for n, score in stability.items() if score < FAIRLY_STABLE and n not in tiny]:
        yield Caveat(Concern.UNSTABLE_CLUSTERS, clusters=tuple(shaky))
    if swayed := tuple(_swayed_columns(explanation)):
        yield Caveat(Concern.OUTLIERS, swayed)
    if (filled := problem.prepared.filled.mean()) > _MOST_MISSING:
        gaps = pd.Series(problem.prepared.filled.mean(axis=0), problem.preparation.features)
        emptiest = gaps[gaps > gaps.max() / 2].sort_values(ascending=False, kind="stable")
        yield Caveat(Concern.MANY_FILLED, tuple(emptiest.index), share=filled)
    if (unplaced := 1 - problem.prepared.placed.mean()) > _MOST_MISSING:
        yield Caveat(Concern.MANY_UNPLACED, share=unplaced)


def _unused_columns(problem: Problem) -> Iterator[Caveat]:
    """Columns that a reader may think were used."""
    columns, used = problem.columns, len(problem.preparation.features)
    left_out = [c.name for c in columns if c.role != "feature" and c.reason not in _NOT_MISSED]
    were_chosen = any(c.reason is Reason.CHOSEN_FEATURE for c in columns)  # or by a log's recipe
    if len(left_out) > used and not were_chosen:
        yield Caveat(Concern.MOST_LEFT_OUT, tuple(left_out), used=used, total=len(columns))
    weights = tuple(column.name for column in columns if column.reason is Reason.SAMPLING_WEIGHT)
    if weights and problem.options.weight is None:
        yield Caveat(Concern.UNUSED_WEIGHT, weights)


def _ambiguous_numbers(problem: Problem) -> Iterator[Caveat]:
    """Numbers that were taken at face value, but could mean something else."""
    numbers = [c for c in problem.columns if c.kind == "number" and c.role != "unused"]
    if codes := [(c.name, code) for c in numbers for code in c.coding.codes.doubtful]:
        yield Caveat(Concern.POSSIBLE_CODES, codes=tuple(codes))
    measures = [column for column in numbers if column.reason is Reason.MEASURE]
    known = known_values(sample_rows(problem.table.frame), measures)
    readings = [
        (column.name, reading)
        for column, values in zip(measures, known, strict=True)
        if (reading := other_reading(column.name, values))
    ]
    if readings:
        yield Caveat(Concern.OTHER_READINGS, readings=tuple(readings))


def _differ_only_in_level(explanation: Explanation) -> bool:
    """Whether the features are ratings, and each cluster is high or low on all of them alike."""
    names = list(explanation.deviations)
    if len(names) < BATTERY or len(explanation.clusters) < 2:
        return False
    if explanation.sample[names[0]].nunique() > TOP_OF_SCALE + 1:  # spares sorting every cell
        return False
    answers = explanation.sample[names].to_numpy(float)
    levels = np.unique(answers[np.isfinite(answers)])
    if not 2 < len(levels) <= TOP_OF_SCALE + 1 or (levels % 1).any():
        return False
    means = explanation.profiles[names].to_numpy(float)
    shares = np.array([cluster.share for cluster in explanation.clusters])
    shown = np.isfinite(means).all(axis=1)  # the figures of a tiny cluster are withheld
    means, shares = means[shown], shares[shown]
    gaps = means - shares @ means / (shares.sum() or 1)
    return bool(shares @ gaps.mean(axis=1) ** 2 > _MOSTLY_LEVEL * (shares @ (gaps**2).mean(axis=1)))


def _deciding_column(problem: Problem, fitted: Fitted, explanation: Explanation) -> str | None:
    """The one feature that differs between clusters, or that makes up their distances."""
    separation, fit = explanation.separation, fitted.fit
    if len(separation) == 1 or fit.k == 1:
        return None
    if separation.iloc[0] > _TELLING and separation.iloc[1] < _SILENT:
        return separation.index[0]
    if problem.distance.axes or not problem.rows.metric.straight_line:
        return None
    between = fit.centres.var(axis=0)
    decides = between.max() > _NEARLY_ALL * between.sum()
    return problem.preparation.features[between.argmax()] if decides else None


def _swayed_columns(explanation: Explanation) -> Iterator[str]:
    """Features in which outliers move a cluster's mean by more than the other rows' deviation."""
    for names, lines in float_blocks(explanation.sample, explanation.deviations.columns.tolist()):
        outliers = far_out(lines)
        for at in np.flatnonzero(outliers.any(axis=1)).tolist():
            values = explanation.sample[name := names[at]]
            unit = values.abs().max()  # keeps the squares finite
            usual = values[~outliers[at]] / unit
            pull = (values / unit).groupby(level=0).mean() - usual.groupby(level=0).mean()
            confirmed = explanation.profiles[name] / unit - usual.groupby(level=0).mean()
            if (np.minimum(pull.abs(), confirmed.abs()) > usual.std()).any():
                yield name
