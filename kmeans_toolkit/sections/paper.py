"""The start of the analyst's part: the method, in a paragraph that could go into a paper."""

import math
from importlib.metadata import version

from kmeans_toolkit.analysis.headline import as_graded, noun, unit
from kmeans_toolkit.analysis.result import Analysis
from kmeans_toolkit.sections.layout import Section, subheading
from kmeans_toolkit.selection.stability import RESAMPLES
from kmeans_toolkit.wording import counted, listed, mention

SCALES = {
    "standard": "Numeric variables were standardised.",
    "shared": "Numeric variables shared a unit, and kept their relative spreads.",
    "none": "Numeric variables were not rescaled.",
    "rows": "Each row was standardised across its variables.",
}
DISTANCES = {
    "euclidean": "Euclidean distance",
    "prototypes": "Euclidean distance for numbers and simple matching for categories "
    "(k-prototypes)",
    "gower": "Gower’s distance",
    "cosine": "cosine distance",
    "manhattan": "Manhattan distance, with medians as centres",
    "kl": "Kullback-Leibler divergence",
    "emd": "earth mover’s distance",
    "iou": "one minus the intersection over union as the distance",
}
LEARNED = (
    "a distance that was learned along with the clusters: a Student-t mixture with one shared "
    "covariance matrix gave a linear map of the variables, and distances were Euclidean in the "
    "mapped space"
)


def methods(analysis: Analysis) -> Section:
    """The heading "For the analyst", and a methods paragraph that could go into a paper.

    Parameters
    ----------
    analysis : Analysis
        From `kt.analyze`.

    Returns
    -------
    Section
        A notebook or a report shows it as HTML.

    Examples
    --------
    >>> import kmeans_toolkit as kt
    >>> section = kt.sections.methods(kt.analyze("iris", k=3))
    """
    software = (
        f"The software was kmeans-toolkit {version('kmeans-toolkit')}, "
        f"with random seed {analysis.options.seed}."
    )
    sentences = [_fit(analysis), *_preparation(analysis), _number(analysis), _checks(analysis)]
    return Section(
        "methods",
        "For the analyst",
        f"How the {noun(analysis)}s were made, and the evidence for them.",
        [subheading("Methods"), " ".join(filter(None, [*sentences, software]))],
        opens_part=True,
    )


def _fit(analysis: Analysis) -> str:
    features, weight = analysis.features, analysis.options.weight
    distance = LEARNED if analysis.weighing else DISTANCES[analysis.model.distance.name]
    weighted = f", weighted by {mention(weight)}," if weight else ""
    per = analysis.options.per
    summed = f"We summarised the log to one row for each {mention(per)}. " if per else ""
    return (
        f"{summed}We clustered {unit(analysis).count(analysis.rows_clustered)}{weighted} on "
        f"{counted(len(features), 'variable')} ({listed(map(mention, features), limit=6)}) by "
        f"{analysis.method.label}, using {distance}."
    )


def _preparation(analysis: Analysis) -> list[str]:
    preparation, explanation = analysis.model.preparation, analysis.explanation
    skewed = sum(number.scaling.width is not None for number in preparation.numbers)
    missing = 1 - explanation.known.to_numpy().mean() * analysis.k / explanation.rows
    unplaced = unit(analysis).count(analysis.rows - analysis.rows_clustered)
    said = {
        f"A log-like transform was applied to {counted(skewed, 'skewed variable')}.": skewed,
        SCALES[preparation.scale]: len(preparation.numbers) > len(preparation.ground or ()),
        "Latitude and longitude were scaled as one distance on the ground.": preparation.ground,
        f"Missing values ({missing:.1%} of cells) were imputed.": missing >= 0.0005,
        f"We left out {unplaced} with too little data.": analysis.rows > analysis.rows_clustered,
    }
    return [sentence for sentence, holds in said.items() if holds]


def _number(analysis: Analysis) -> str:
    k, found = analysis.k, "no natural groups"
    if analysis.structure != "none":
        found = f"{analysis.recommended_k} {analysis.structure} groups"
    tested = (
        f"We looked for groups at k = 1 to {len(analysis.choice.fits)} by testing for dips in "
        f"density between neighbouring clusters, and found {found}."
    )
    if analysis.method.finds_k:
        return f"{tested} The method itself set the number of clusters, k = {k}."
    if ks := analysis.options.compared_ks:
        return f"{tested} We compared the solutions at k = {ks[0]} to {ks[-1]}, and report k = {k}."
    if analysis.k_was_given:
        return f"{tested} The number of clusters was set in advance, at k = {k}."
    if analysis.structure == "none":
        return f"{tested} The {k} segments are therefore a descriptive partition."
    return tested


def _checks(analysis: Analysis) -> str:
    if analysis.k == 1:
        return ""
    scores, mean = analysis.stability.values(), analysis.silhouette.mean
    span = " to ".join(dict.fromkeys(as_graded(pick(scores)) for pick in (min, max)))
    silhouette = f", and the mean silhouette width was {mean:.2f}" * (not math.isnan(mean))
    learned = " Silhouettes were measured in the learned distance, which favours them."
    return (
        f"Cluster-wise stability, as the mean Jaccard index over {RESAMPLES} bootstrap resamples "
        f"(Hennig’s method), was {span}{silhouette}.{learned * bool(analysis.weighing)}"
    )
