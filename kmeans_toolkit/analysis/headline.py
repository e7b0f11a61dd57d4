"""The answer in plain text: how many groups there are, and how far to trust them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from kmeans_toolkit.analysis.caveats import noun_for
from kmeans_toolkit.selection.stability import DOUBTFUL, FAIRLY_STABLE, HIGHLY_STABLE
from kmeans_toolkit.wording import Unit, counted, listed, mention

if TYPE_CHECKING:
    from kmeans_toolkit.analysis.result import Analysis

FEW_ROWS = 30
GRADES = {"high": HIGHLY_STABLE, "fair": FAIRLY_STABLE, "doubtful": DOUBTFUL}
STABILITY_SCALE = (
    f"From {HIGHLY_STABLE} it is high, and from {FAIRLY_STABLE} fair. From {DOUBTFUL} there is a "
    "pattern, but who belongs to it is doubtful. Anything lower is not to be trusted."
)
ON_RESAMPLING = {
    "high": "came back almost unchanged",
    "fair": "came back with some members swapped",
    "doubtful": "came back only in outline, with membership in doubt",
    "low": "changed too much to be relied on",
}


def headline(analysis: Analysis) -> str:
    """The answer as plain text.

    Parameters
    ----------
    analysis : Analysis
        From `kt.analyze`.

    Returns
    -------
    str
        The finding, then how far to trust it.

    Examples
    --------
    >>> import kmeans_toolkit as kt
    >>> text = kt.sections.headline(kt.analyze("iris"))
    """
    return " ".join(filter(None, [finding(analysis), trust(analysis)]))


def finding(analysis: Analysis) -> str:
    """Whether the table has groups, and how many, in one sentence."""
    k, rows = analysis.k, unit(analysis).count(analysis.rows_clustered)
    asked = ", as requested" if analysis.k_was_given else ""
    if analysis.wrong_shape:
        made = (
            f"The {counted(k, noun(analysis))} below {'ignores' if k == 1 else 'cut across'} them"
        )
        shapes = f"The {rows} form separate shapes that are not round"
        return f"{shapes}. {made}, and may mislead."
    if analysis.structure == "none":
        found = f"No natural groups were found among the {rows}"
        if k == 1:
            return f"{found}, so they are described here as one."
        return (
            f"{found}, so these {k} segments{asked and asked + ','} are a convenient division of "
            "a continuum."
        )
    natural = f"{analysis.recommended_k} {analysis.structure} groups"
    if k != analysis.recommended_k:
        asked = f" by {analysis.method.label}" if analysis.method.finds_k else asked
        made = "kept as one group" if k == 1 else f"divided into {k} groups"
        return f"The {rows} are {made}{asked}. The data itself points to {natural}."
    if analysis.structure == "distinct":
        return f"The {rows} fall into {natural}, with few in between."
    return (
        f"The {rows} fall into {natural}, {'which' if k == 2 else 'some of which'} shade into one "
        "another, so those near a border could belong to either side."
    )


def kinship(analysis: Analysis) -> str:
    """The coarser level, if some groups are much closer to each other than to the rest."""
    if not (families := analysis.relatives):
        return ""
    others = "".join(f", as are {listed(family)}" for family in families[1:])
    return f"Groups {listed(families[0])} are close relatives{others}."


def basis(analysis: Analysis) -> str:
    """Which columns made the clusters and which were set aside, where that was learned."""
    if (weighing := analysis.weighing) is None:
        return ""
    made, aside = (listed(map(mention, s), limit=6) for s in (weighing.made, weighing.set_aside))
    said = f"The {noun(analysis)}s were made by {made}"
    if not aside:
        return f"{said}{' together' * (len(weighing.made) > 1)}."
    verb = "was" if len(weighing.set_aside) == 1 else "were"
    return f"{said}; {aside} {verb} set aside, as telling little about them."


def trust(analysis: Analysis) -> str:
    """How repeatable the clusters are, and what else qualifies the finding."""
    sentences = [kinship(analysis), _repeatability(analysis)]
    if analysis.rows_clustered < FEW_ROWS:
        few = unit(analysis).count(analysis.rows_clustered)
        sentences.append(f"With only {few}, treat all this as a sketch.")
    others = sorted(set(analysis.alternatives) - {1, analysis.k, analysis.recommended_k})
    if analysis.recommended_k == analysis.options.k_max:
        sentences.append(
            f"There may be more: k_max stopped the search at {analysis.recommended_k}."
        )
    if others and analysis.structure != "none" and not analysis.wrong_shape:
        sentences.append(f"A split into {listed(others, 'or')} is also reasonable.")
    if unplaced := analysis.rows - analysis.rows_clustered:
        sentences.append(f"Another {unit(analysis).count(unplaced)} could not be placed.")
    return " ".join(filter(None, sentences))


def _repeatability(analysis: Analysis) -> str:
    if analysis.k == 1 or not analysis.stability:
        return ""
    grades = {number: grade(score) for number, score in sorted(analysis.stability.items())}
    outcomes = [
        f"{some_clusters(analysis, numbers)} {outcome}"
        for level, outcome in ON_RESAMPLING.items()
        if (numbers := [number for number in grades if grades[number] == level])
    ]
    repeated = f"When the analysis was repeated on resampled {unit(analysis).many}"
    said = f"{repeated}, {'; '.join(outcomes)}."
    if analysis.structure == "none" and min(analysis.stability.values()) >= FAIRLY_STABLE:
        return f"{said} That makes the division repeatable, not natural."
    return said


def some_clusters(analysis: Analysis, numbers: Sequence[int]) -> str:
    """Some of the clusters, within a sentence: "groups 1 and 3"."""
    word = noun(analysis)
    if len(numbers) == analysis.k:
        return f"every {word}"
    if len(numbers) > 6:
        return f"{len(numbers)} of the {word}s"
    return f"{word}{'s' * (len(numbers) > 1)} {listed(numbers)}"


def grade(stability: float) -> str:
    """Hennig's grade for a mean Jaccard overlap: high, fair, doubtful or low."""
    return next((name for name, least in GRADES.items() if stability >= least), "low")


def as_graded(stability: float) -> str:
    """Two decimals, never rounded up into a better grade."""
    rounded = round(stability, 2)
    return f"{rounded if grade(rounded) == grade(stability) else rounded - 0.01:.2f}"


def unit(analysis: Analysis) -> Unit:
    """What the rows are called."""
    return Unit.of(analysis.options.unit)


def noun(analysis: Analysis) -> str:
    """What a cluster is called."""
    return noun_for(analysis.choice)
