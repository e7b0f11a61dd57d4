"""Warnings that change how a result should be read, each with what to do."""

from collections.abc import Iterator, Mapping

import numpy as np

from kmeans_toolkit.analysis.fitting import Fitted
from kmeans_toolkit.analysis.problem import Problem
from kmeans_toolkit.explain import Explanation
from kmeans_toolkit.explain.traits import far_out
from kmeans_toolkit.preparation.features import numeric_values
from kmeans_toolkit.preparation.missing_codes import find_codes
from kmeans_toolkit.preparation.roles import other_reading
from kmeans_toolkit.selection.choice import Choice
from kmeans_toolkit.selection.stability import FAIRLY_STABLE
from kmeans_toolkit.wording import listed, mention, percent


def noun_for(choice: Choice) -> str:
    """A group is found in the data; a segment is merely cut out of it."""
    return "segment" if choice.structure == "none" else "group"


def find_caveats(
    problem: Problem,
    choice: Choice,
    fitted: Fitted,
    explanation: Explanation,
    stability: Mapping[int, float],
) -> Iterator[str]:
    word = noun_for(choice).capitalize()
    yield from problem.table.skipped
    yield from _doubts(problem)
    yield from fitted.warnings
    if choice.wrong_shape:
        yield (
            "The rows form separate shapes, such as rings, curves or long stripes, that k-means "
            "cuts across. Try a method that follows shapes: HDBSCAN or spectral clustering."
        )
    if not fitted.fit.converged:
        yield "The fit was still moving when it stopped. Try a smaller k, or another seed."
    if column := _deciding_column(problem, fitted, explanation):
        unscaled = problem.preparation.scale == "none" and problem.distance.name == "euclidean"
        yield (
            f"One column, {mention(column)}, decides the split almost alone. "
            + ("Set scale to auto, or exclude it," if unscaled else "Exclude it")
            + " to see whether the other columns form groups."
        )
    if tiny := [c.number for c in explanation.clusters if c.size < min(5, explanation.rows / 20)]:
        yield (
            f"{_clusters(word, tiny, 'holds', 'hold')} fewer than five rows, too few to be a "
            "group. Check those rows for errors, or choose a smaller k."
        )
    if shaky := [n for n, score in stability.items() if score < FAIRLY_STABLE and n not in tiny]:
        yield (
            f"{_clusters(word, shaky, 'does', 'do')} not come back reliably when the rows are "
            "resampled. Base no decision on who is in there, or try a smaller k."
        )
    if swayed := list(_swayed_columns(explanation)):
        yield (
            f"A few far-out values pull the averages of {listed(map(mention, swayed), limit=5)} "
            "away from the typical row. Check them before you quote those figures."
        )
    prepared = problem.prepared
    if (filled := prepared.filled.mean()) > 0.1:
        yield (
            f"{percent(filled)} of the cells were missing and were filled in, so rows with gaps "
            "are placed less surely. Exclude the emptiest columns to see whether the result holds."
        )
    if (unplaced := 1 - prepared.placed.mean()) > 0.1:
        yield (
            f"{percent(unplaced)} of the rows are too empty to place, and may not be typical. "
            "Choose features that those rows have, to bring them in."
        )


def _doubts(problem: Problem) -> Iterator[str]:
    """Numbers that were taken at face value, but could mean something else."""
    values = numeric_values(problem.table.frame, problem.columns)
    codes = [
        f"{code:.0f} in {mention(name)}"
        for name, found in find_codes(values).items()
        for code in found.doubtful
    ]
    if codes:
        yield (
            f"Repeated values far from the rest were kept as real: {listed(codes, limit=5)}. "
            "If they stand for “missing”, empty those cells."
        )
    readings = [
        f"{mention(number.name)} could hold {reading}"
        for number in problem.preparation.numbers
        if not problem.options.features
        if (reading := other_reading(number.name, values[number.name]))
    ]
    if readings:
        yield (
            f"Judging by range alone, {listed(readings, limit=5)}. The numbers were used as "
            "measures; exclude any column that is not one."
        )


def _deciding_column(problem: Problem, fitted: Fitted, explanation: Explanation) -> str | None:
    """The one feature that differs between clusters, or that makes up their distances."""
    separation, fit = explanation.separation, fitted.fit
    if len(separation) == 1 or fit.k == 1:
        return None
    if separation.iloc[0] > 0.5 and separation.iloc[1] < 0.1:
        return separation.index[0]
    if problem.distance.name != "euclidean":
        return None
    between = fit.centres.var(axis=0)
    decides = between.max() > 0.95 * between.sum()
    return problem.preparation.features[between.argmax()] if decides else None


def _swayed_columns(explanation: Explanation) -> Iterator[str]:
    """Features in which strays move a cluster's mean by more than the other rows' deviation."""
    for name in explanation.deviations:
        values = explanation.sample[name]
        if (far := far_out(values.to_numpy())).any():
            unit = values.abs().max()  # keeps the squares finite
            usual = values[~far] / unit
            pull = (values / unit).groupby(level=0).mean() - usual.groupby(level=0).mean()
            confirmed = explanation.profiles[name] / unit - usual.groupby(level=0).mean()
            if (np.minimum(pull.abs(), confirmed.abs()) > usual.std()).any():
                yield name


def _clusters(word: str, numbers: list[int], singular: str, plural: str) -> str:
    several = len(numbers) > 1
    return f"{word}{'s' * several} {listed(numbers, limit=8)} {plural if several else singular}"
