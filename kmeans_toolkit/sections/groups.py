"""Who is in each cluster: one overview table, then a card apiece."""

from dataclasses import replace

from kmeans_toolkit.analysis.descriptions import (
    amount,
    called,
    describe,
    in_words,
    measure,
    rule_in_words,
)
from kmeans_toolkit.analysis.headline import (
    STABILITY_SCALE,
    as_graded,
    grade,
    noun,
    some_clusters,
    unit,
)
from kmeans_toolkit.analysis.result import Analysis
from kmeans_toolkit.explain.explanation import Cluster
from kmeans_toolkit.explain.traits import Distribution, Trait
from kmeans_toolkit.sections.layout import MOST_DETAILED, Section, note, render
from kmeans_toolkit.wording import one_line, percent

GOOD_RULE = 0.8
STABLE = {
    "high": "Highly stable",
    "fair": "Fairly stable",
    "doubtful": "Doubtful: its members change",
    "low": "Unstable: do not rely on it",
}
REPEATABLE = STABLE | {"high": "Repeatable", "fair": "Fairly repeatable"}


def overview(analysis: Analysis, *, traits: int = 3) -> Section:
    """Each cluster's name, size, share and strongest traits.

    Parameters
    ----------
    analysis : Analysis
        From `kt.analyze`.
    traits : int
        The most traits to give for a cluster.

    Returns
    -------
    Section
        A notebook or a report shows it as HTML.

    Examples
    --------
    >>> import kmeans_toolkit as kt
    >>> section = kt.sections.overview(kt.analyze("iris", k=3))
    """
    clusters, word = analysis.explanation.clusters, noun(analysis)
    weighted, rows = analysis.explanation.weighted, unit(analysis)
    smallest, largest = (pick(clusters, key=lambda c: c.share) for pick in (min, max))
    if len(clusters) == 1:
        finding = f"All {rows.count(largest.size)} are in one {word}."
    elif largest.share <= 1.25 * smallest.share:
        ends = (percent(c.share) if weighted else f"{c.size:,}" for c in (smallest, largest))
        sizes = f"{' to '.join(dict.fromkeys(ends))} {'of the weight' if weighted else rows.many}"
        finding = f"The {word}s are much the same size, at {sizes} each."
    else:
        finding = (
            f"The largest {word}, “{one_line(largest.name)}”, holds {percent(largest.share)} of "
            f"the {'weight' if weighted else rows.many}; "
            f"the smallest holds {percent(smallest.share)}."
        )
    italics = " A line in italics is about a column that played no part in the clustering."
    averages = "weighted averages" if weighted else "averages"
    return Section(
        "overview",
        "At a glance",
        finding,
        [
            render("groups", "overview", _worded(analysis), word, weighted, rows, traits),
            the_rest(analysis),
        ],
        help=[
            f"Figures are {averages} in the table’s own units, with missing cells left out. "
            f"“Overall” is every {rows.one} together, this {word} included."
            + italics
            * (bool(analysis.outcome) or any(c.outcome for c in clusters)),
            f"A name sums up how a {word} differs from the others, and need not fit each member. "
            "Give your own with the names option.",
        ],
    )


def detailed(analysis: Analysis) -> list[Cluster]:
    """The clusters that the page describes: all of them or, of very many, the largest."""
    largest = sorted(analysis.explanation.clusters, key=lambda c: -c.share)[:MOST_DETAILED]
    return sorted(largest, key=lambda c: c.number)


def _rates(analysis: Analysis) -> dict[int, Trait]:
    """The outcome in each cluster, whether or not it stands out there."""
    if (found := analysis.outcome) is None:
        return {}
    subject, overall = measure(analysis, found, brief=True), found.write(found.overall)
    return {
        number: Trait(
            found.column, "flag", 0, value, found.overall, subject, found.write(value), overall,
            category=found.level,
        )
        for number, value in found.values.items()
    }  # fmt: skip


def key_figures(analysis: Analysis) -> dict[int, list[tuple[str, str, str]]]:
    """Each cluster's outcome and share of the leading amount, as a figure between two texts."""
    held, outcomes = analysis.concentration, _rates(analysis)
    figures = {n: [(rate.subject, rate.inside_text, "")] for n, rate in outcomes.items()}
    for cluster in analysis.explanation.clusters:
        for total in cluster.totals:
            if held and total.column == held.column:
                line = "", percent(total.share), f"of {amount(analysis, held)}"
                figures.setdefault(cluster.number, []).append(line)
    return figures


def _worded(analysis: Analysis) -> list[Cluster]:
    """The `detailed` clusters, with questions and scale words, and each with the outcome."""
    glossary, outcomes = analysis.explanation.glossary, _rates(analysis)

    def worded(cluster: Cluster) -> Cluster:
        rate = outcomes.get(cluster.number)
        others = [t for t in (cluster.outcome, *cluster.descriptors) if t]
        others = [in_words(glossary, t) for t in others if not rate or t.column != rate.column]
        return replace(
            cluster,
            traits=tuple(in_words(glossary, trait) for trait in cluster.traits),
            outcome=rate or (others.pop(0) if cluster.outcome else None),
            descriptors=tuple(others),
            totals=tuple(replace(t, column=called(glossary, t.column)) for t in cluster.totals),
            rule=cluster.rule and replace(cluster.rule, text=rule_in_words(glossary, cluster.rule)),
        )

    return list(map(worded, detailed(analysis)))


def the_rest(analysis: Analysis) -> str:
    """Where to find the clusters that `detailed` leaves out."""
    said = (
        f"These are the {MOST_DETAILED} largest of the {analysis.k:,} {noun(analysis)}s. "
        "The workbook, profiles.xlsx, has them all."
    )
    return note(said if analysis.k > MOST_DETAILED else "")


def cards(analysis: Analysis) -> Section:
    """A card for each cluster: its traits against all rows, a short rule and its stability.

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
    >>> section = kt.sections.cards(kt.analyze("iris", k=3))
    """
    explanation, word = analysis.explanation, noun(analysis)
    clusters, rows = explanation.clusters, unit(analysis)
    if len(clusters) == 1:
        return Section("cards", "Who is in each", f"With one {word}, there is nothing to compare.")
    useful = [
        c.number
        for c in clusters
        if c.rule and round(min(c.rule.precision, c.rule.coverage), 2) >= GOOD_RULE
    ]
    finding = f"No short rule pins down any of these {word}s, so take each rule as a rough guide."
    if useful:
        rest = " For the rest, a rule is only a rough guide." * (len(useful) < len(clusters))
        finding = (
            f"A short rule can pick out {some_clusters(analysis, useful)}, finding at least "
            f"{percent(GOOD_RULE)} of the members with few mistakes.{rest}"
        )
    drawn = [
        render(
            "groups",
            "card",
            cluster,
            description=describe(analysis, cluster),
            weighted=explanation.weighted,
            unit=rows,
            stability=_stability(analysis, cluster.number),
            outline=_outline,
        )
        for cluster in _worded(analysis)
    ]
    return Section(
        "cards",
        "Who is in each",
        finding,
        [render("groups", "cards", drawn, word, rows), the_rest(analysis)],
        help=[
            f"Each small chart shows how the {word}’s members spread over a column, in colour, "
            f"against all {rows.many}, in grey. Each shape is drawn to its own height, and the "
            "ends include the few values that lie beyond them.",
            f"The lines under “Beyond” draw on columns that had no say in forming the {word}s. "
            "They show what goes together, not what causes what."
            if any(c.outcome or c.descriptors for c in clusters)
            else "",
            f"A rule is right when those who meet it are in the {word}. Rules are scored on this "
            f"table, and may do a little worse on new {rows.many}.",
            f"Stability is the overlap (Jaccard index) between a {word} and its closest match when "
            f"the analysis is repeated on resampled {rows.many}. {STABILITY_SCALE} "
            "Stable means repeatable, which even an arbitrary cut can be.",
        ],
    )


def _stability(analysis: Analysis, number: int) -> tuple[str, str] | None:
    if (score := analysis.stability.get(number)) is None:
        return None
    verdict = (REPEATABLE if analysis.structure == "none" else STABLE)[grade(score)]
    return verdict, as_graded(score)


def _outline(distribution: Distribution, side: str) -> str:
    """An SVG path around a histogram, in a box one unit wide per bin and 100 high."""
    shares = getattr(distribution, side)
    tallest = max(shares) or 1
    steps = "".join(f"V{100 - 100 * share / tallest:.0f}h1" for share in shares)
    return f"M0 100{steps}V100z"
