"""The page for clustered documents. By default it names no file, and no word that few use."""

from dataclasses import dataclass
from importlib.metadata import version

import pandas as pd
from markupsafe import Markup

from kmeans_toolkit.analysis.headline import FEW_ROWS, STABILITY_SCALE, as_graded, grade
from kmeans_toolkit.applications.documents.topics import COMPARISONS
from kmeans_toolkit.explain.confusion import Confusion
from kmeans_toolkit.options import Options
from kmeans_toolkit.plots import criteria, style
from kmeans_toolkit.preparation.cleaning import FEWEST_SHARING
from kmeans_toolkit.reading.table import Table
from kmeans_toolkit.sections import layout
from kmeans_toolkit.sections.layout import Header, Section
from kmeans_toolkit.sections.provenance import LIBRARIES
from kmeans_toolkit.selection.choice import Choice
from kmeans_toolkit.wording import counted, listed, mention, one_line, percent, shorten

_VERDICTS = {
    "distinct": "The words point to {} distinct topics.",
    "overlapping": "The words point to {} overlapping topics.",
    "none": "No natural topics were found, so any split is only a convenient division.",
}


@dataclass(frozen=True, eq=False, repr=False)
class Findings:
    labels: pd.Series  # cluster numbers, on the input's index or by file name
    clusters: pd.DataFrame  # name, size, stability, and under show_rows the typical documents
    words: pd.DataFrame  # cluster, word, and the shares of documents inside and outside that use it
    choice: Choice  # made on the main directions of TF-IDF
    inertia: float
    confusion: Confusion | None
    vocabulary_size: int
    table: Table
    text: object  # the column that was read, if the documents came in a table
    fingerprint: str
    options: Options

    @property
    def k(self) -> int:
        return len(self.clusters)

    @property
    def structure(self) -> str:
        return self.choice.structure

    @property
    def warnings(self) -> list[str]:
        said, unnamed = [], self.k - self.words.cluster.nunique()
        if (placed := self.labels.count()) < FEW_ROWS:
            said.append(f"With only {placed} documents, treat this as a sketch, or bring more.")
        if unplaced := int(self.labels.isna().sum()):
            said.append(
                f"{counted(unplaced, 'document')} could not be placed, for want of any word that "
                "another uses. Look for them in labels.csv, where their cluster is blank."
            )
        if unnamed and not self.options.show_rows:
            said.append(
                f"For {counted(unnamed, 'group')}, no telling word is used by {FEWEST_SHARING} "
                "documents or more. Set show_rows to see rarer words, on a page kept private."
            )
        return said


def headline(found: Findings) -> str:
    """The answer as plain text.

    Parameters
    ----------
    found : DocumentClusters
        From `kt.cluster_documents`.

    Returns
    -------
    str

    Examples
    --------
    >>> import kmeans_toolkit as kt
    >>> found = kt.cluster_documents(["red apple pie", "fast blue car"] * 6, k=2)
    >>> text = kt.documents.sections.headline(found)
    """
    firm = sum(grade(score) == "high" for score in found.clusters.stability)
    trust = f" In fresh runs on samples, {firm} of {found.k} groups came back almost unchanged."
    return (
        f"The {counted(found.labels.count(), 'document')} are in {counted(found.k, 'group')}"
        f"{', as requested' * (found.options.k != 'auto')}. "
        f"{_VERDICTS[found.structure].format(found.choice.k)}{trust * (found.k > 1)}"
    )


def answer(found: Findings) -> Header:
    """The top of the page: the answer, any warnings and a line for each group.

    Parameters
    ----------
    found : DocumentClusters
        From `kt.cluster_documents`.

    Returns
    -------
    Header
        A notebook or a report shows it as HTML.

    Examples
    --------
    >>> import kmeans_toolkit as kt
    >>> found = kt.cluster_documents(["red apple pie", "fast blue car"] * 6, k=2)
    >>> section = kt.documents.sections.answer(found)
    """
    clusters = found.clusters
    overview = {
        "Group": [_named(found, number) for number in clusters.index],
        "Documents": [f"{size:,}" for size in clusters["size"]],
        "Share": list(map(percent, clusters["size"] / clusters["size"].sum())),
        "Stability": [f"{grade(score)}, {as_graded(score)}" for score in clusters.stability],
    }
    lines = pd.DataFrame(overview, dtype=object)
    made = "No natural topics" if found.structure == "none" else counted(found.k, "group")
    return Header(
        kicker=f"Cluster report · {found.table.credit or 'Documents'}",
        title=found.options.title or f"{made} in {counted(len(found.labels), 'document')}",
        finding=headline(found),
        body=[
            layout.bullets(found.warnings, "warnings") if found.warnings else "",
            layout.table(lines, index=False, numeric=lines.columns[1:]),
        ],
        contents=True,
    )


def _render(macro: str, *args: object) -> Markup:
    return layout.render("documents", macro, *args, package=__package__)


def _named(found: Findings, number: int) -> Markup:
    return _render("named", layout.badge(number), found.clusters.name[number])


def words(found: Findings) -> Section:
    """Each group's telling words, with the share of its documents and of the rest that use them.

    Parameters
    ----------
    found : DocumentClusters
        From `kt.cluster_documents`.

    Returns
    -------
    Section
        A notebook or a report shows it as HTML.

    Examples
    --------
    >>> import kmeans_toolkit as kt
    >>> found = kt.cluster_documents(["red apple pie", "fast blue car"] * 6, k=2)
    >>> section = kt.documents.sections.words(found)
    """
    cards = []
    for number, own in found.words.groupby("cluster"):
        here = [layout.share_bar(share, style.colour(number)) for share in own.inside]
        shares = {"In the group": here, "Elsewhere": list(map(percent, own.outside))}
        lines = pd.DataFrame(shares, pd.Index(own.word, name="Word"), dtype=object)
        typical = listed(map(shorten, found.clusters.typical[number]))
        table = layout.table(lines, typical and f"Most typical: {typical}.", numeric=shares)
        cards.append(_render("card", _named(found, number), table))
    return Section(
        "cards",
        "The telling words",
        "The words that are common in a group and rarer outside it."
        if cards
        else "None stand out.",
        [_render("cards", cards)],
        help=["Each figure is the share of documents that use the word at least once."],
    )


def confusion(found: Findings) -> Section:
    """The label-by-group table. Nothing, without a label.

    Parameters
    ----------
    found : DocumentClusters
        From `kt.cluster_documents`.

    Returns
    -------
    Section
        A notebook or a report shows it as HTML.

    Examples
    --------
    >>> import kmeans_toolkit as kt
    >>> found = kt.cluster_documents(["red apple pie", "fast blue car"] * 6, k=2)
    >>> section = kt.documents.sections.confusion(found)
    """
    if (match := found.confusion) is None:
        return Section()
    finding = (
        f"Against {mention(match.column)}, the adjusted Rand index is {match.adjusted_rand:z.2f}, "
        f"where 1 is a perfect match and 0 is chance. Purity is {percent(match.purity)}."
    )
    shown = match.shareable_table(found.options.show_rows)
    counts = layout.table(shown, headings=list(map(layout.badge, shown.columns)))
    told = f"The labels had no say in the groups. Any that under {FEWEST_SHARING} share are pooled."
    return Section("confusion", "Against the known labels", finding, [counts], [told])


def choice(found: Findings) -> Section:
    """The evidence for the number of topics.

    Parameters
    ----------
    found : DocumentClusters
        From `kt.cluster_documents`.

    Returns
    -------
    Section
        A notebook or a report shows it as HTML.

    Examples
    --------
    >>> import kmeans_toolkit as kt
    >>> found = kt.cluster_documents(["red apple pie", "fast blue car"] * 6, k=2)
    >>> section = kt.documents.sections.choice(found)
    """
    drawn = [
        layout.figure(plot(found.choice, style.blank_axes()), f"The {what} against k.")
        for plot, what in ((criteria.elbow, "error"), (criteria.silhouette, "silhouette"))
    ]
    return Section(
        "why-k",
        "Why this k",
        found.choice.reason,
        [layout.side_by_side(*drawn)],
        help=[
            "The number of topics is judged on the main directions in which the documents’ TF-IDF "
            "weights vary. Stability, in the first table, is a group’s overlap from 0 to 1 with "
            f"its best match when a sample of the documents is clustered afresh. {STABILITY_SCALE}",
        ],
    )


def preparation(found: Findings) -> Section:
    """How the texts became numbers, and how to repeat the run.

    Parameters
    ----------
    found : DocumentClusters
        From `kt.cluster_documents`.

    Returns
    -------
    Section
        A notebook or a report shows it as HTML.

    Examples
    --------
    >>> import kmeans_toolkit as kt
    >>> found = kt.cluster_documents(["red apple pie", "fast blue car"] * 6, k=2)
    >>> section = kt.documents.sections.preparation(found)
    """
    steps = [
        *found.table.notes,
        *[f"The text came from column {one_line(found.text)}."] * (found.text is not None),
        "Capitals, numbers, web and email addresses and common English words were ignored.",
        COMPARISONS[found.options.metric].description,
    ]
    settings = found.options.changed() | {"text": found.text, "seed": found.options.seed}
    entries = {
        "Fingerprint": layout.code(found.fingerprint),
        "Versions": ", ".join(f"{library} {version(library)}" for library in LIBRARIES),
        "To repeat": layout.code(f"kt.cluster_documents(DATA, {_as_arguments(settings)})"),
    }
    finding = (
        f"{counted(found.vocabulary_size, 'word')} were counted, each in two documents or more."
    )
    body = [layout.bullets(steps), layout.fold("Appendix", layout.facts(entries))]
    return Section("preparation", "What was done to the data", finding, body)


def _as_arguments(settings: dict[str, object]) -> str:
    return ", ".join(f"{name}={value!r}" for name, value in settings.items() if value is not None)
