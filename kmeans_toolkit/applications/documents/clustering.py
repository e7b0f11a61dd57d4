"""Cluster documents by their words, and name each cluster by the words that tell it apart."""

import hashlib
import logging
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy import sparse

from kmeans_toolkit.analysis.naming import given_names
from kmeans_toolkit.applications.documents import sections, topics
from kmeans_toolkit.applications.documents.corpus import count_words, read_documents
from kmeans_toolkit.engine.ranking import rank_by_size
from kmeans_toolkit.errors import InputError, unknown
from kmeans_toolkit.explain.confusion import compare_with_label
from kmeans_toolkit.explain.membership import Membership
from kmeans_toolkit.options import Options, ReadOptions
from kmeans_toolkit.preparation.cleaning import FEWEST_SHARING
from kmeans_toolkit.reading.writing import write_table
from kmeans_toolkit.saving import PathLike, saving_folder, write_summary
from kmeans_toolkit.sections.summaries import brief
from kmeans_toolkit.wording import counted, listed

OPTIONS = ("k", "k_max", "metric", "label", "title", "names", "show_rows", "seed")
_WORDS = 10  # telling ones, for each cluster
_RARE = 0.01  # a share of documents; added to both sides of a ratio, so that none is infinite
logger = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False, repr=False)
class DocumentClusters(sections.Findings):
    """What `cluster_documents` found. A notebook shows its summary."""

    def save(self, folder: PathLike) -> None:
        """Write summary.json, which is safe to share, and labels.csv, which is not.

        Parameters
        ----------
        folder : str or path
            Made if need be.

        Examples
        --------
        >>> import kmeans_toolkit as kt
        >>> kt.cluster_documents(["red apple pie", "fast blue car"] * 6, k=2).save("topics")
        """
        words = self.words.groupby("cluster").word.agg(list)
        clusters = self.clusters.assign(words=[words.get(n, []) for n in self.clusters.index])
        entries = clusters.drop(columns="typical").reset_index(names="id").to_dict("records")
        with saving_folder(folder) as draft:
            write_summary(
                draft,
                headline=sections.headline(self),
                k=self.k,
                structure=self.structure,
                rows=len(self.labels),
                rows_clustered=int(self.labels.count()),
                inertia=self.inertia,
                clusters=entries,
                warnings=self.warnings,
            )
            write_table(self.table, {"cluster": self.labels}, draft / "labels.csv")

    def _repr_html_(self) -> str:
        few = replace(self, words=self.words.groupby("cluster").head(3))
        return brief(sections.answer(self), *sections.words(few).body)

    def __repr__(self) -> str:
        return sections.headline(self)


def cluster_documents(
    source: Any, *, text: str | None = None, metric: Literal["kl", "cosine"] = "kl", **options: Any
) -> DocumentClusters:
    """Cluster a folder of text files, a list of texts, or the column `text` of a table.

    Parameters
    ----------
    source : path, list of str, DataFrame or None
        None gives a synthetic example.
    text : str, optional
        The column of a table that holds the texts.
    metric : str
        "kl", on word distributions, or "cosine", on TF-IDF.
    **options
        Some of those of `analyze`. k must be one number, or "auto".

    Returns
    -------
    DocumentClusters

    Examples
    --------
    >>> import kmeans_toolkit as kt
    >>> kt.cluster_documents(["red apple pie", "fast blue car"] * 6, k=2).k
    2
    """
    settings = _settings(options | {"metric": metric})
    table, texts = read_documents(source, text, settings)
    if (label := settings.label or table.label) is not None and label not in table.frame:
        raise unknown("column", label, table.frame.columns)
    logger.info("Counting the words of %s", counted(len(texts), "document"))
    counts, vocabulary = count_words(texts)
    placed = np.flatnonzero(counts.sum(axis=1))
    counts, rng = counts[placed], np.random.default_rng(settings.seed)

    logger.info("Choosing k")
    places = topics.embed(counts, rng)
    choice = topics.choose_topics(places, settings.k_max, rng)
    k = settings.fixed_k or topics.distinct(counts, choice.useful_k)
    logger.info("Clustering")
    rows, fit = topics.fit_topics(counts, places, k, topics.COMPARISONS[settings.metric], rng)
    sizes, costs = np.bincount(fit.labels), rows.own_costs(fit.centres, fit.labels)
    ranks = rank_by_size(sizes)
    codes = ranks[fit.labels]

    words = _telling_words(counts, vocabulary, codes, 2 if settings.show_rows else FEWEST_SHARING)
    clusters = pd.DataFrame({"name": _names(words, k, settings), "size": np.sort(sizes)[::-1]})
    stability = topics.topic_stability(rows, fit.centres, settings.seed)
    clusters["stability"] = stability[np.argsort(ranks)].round(3)
    called = [
        f"row {n + 1}" if isinstance(n, int) else str(n) for n in texts.index[placed].tolist()
    ]
    nearest = np.argsort(costs, kind="stable")[: len(costs) if settings.show_rows else 0]
    clusters["typical"] = [[called[n] for n in nearest[codes[nearest] == c][:3]] for c in range(k)]
    members, known = Membership.of(codes + 1, None), table.frame.iloc[placed].get(label)
    labels = pd.Series(codes + 1, placed, "Int64", "cluster").reindex(range(len(texts)))
    digest = hashlib.sha256(counts.indices.tobytes() + counts.data.tobytes())
    return DocumentClusters(
        labels=labels.set_axis(texts.index),
        clusters=clusters.set_axis(pd.RangeIndex(1, k + 1, name="cluster")),
        words=words,
        choice=choice,
        inertia=fit.inertia,
        confusion=None if known is None else compare_with_label(known, members),
        vocabulary_size=len(vocabulary),
        table=table,
        text=texts.name,
        fingerprint=digest.hexdigest()[:12],
        options=settings,
    )


def _settings(options: dict[str, Any]) -> Options:
    for name in options.keys() - {*OPTIONS, *ReadOptions.model_fields}:
        if name in Options.model_fields:
            raise InputError(f"Documents cannot take {name}, which is for tables. Leave it out.")
        raise unknown("option", name, [*OPTIONS, "text", *ReadOptions.model_fields])
    if options["metric"] not in (known := list(topics.COMPARISONS)):
        raise InputError(
            f"Documents cannot take metric {options['metric']!r}. Give {listed(known, 'or')}."
        )
    parsed = Options.parse(options)
    parsed.refuse_analysis_only("Documents")
    return parsed


def _telling_words(
    counts: sparse.csr_array, vocabulary: np.ndarray, codes: np.ndarray, fewest: int
) -> pd.DataFrame:
    """For each cluster, the words that are both common in it and rarer outside it."""
    used = counts.sign()
    users, tables = used.sum(axis=0), []
    for code, size in enumerate(np.bincount(codes)):
        own = used[codes == code].sum(axis=0)
        inside, outside = own / size, (users - own) / max(len(codes) - size, 1)
        merit = inside * np.log((inside + _RARE) / (outside + _RARE)) * (users >= fewest)
        best = np.argsort(-merit, kind="stable")[: min(_WORDS, np.count_nonzero(merit > 0))]
        found = {"word": vocabulary[best], "inside": inside[best], "outside": outside[best]}
        tables.append(pd.DataFrame({"cluster": code + 1, **found}))
    return pd.concat(tables, ignore_index=True)


def _names(words: pd.DataFrame, k: int, options: Options) -> list[str]:
    given = given_names(options, range(1, k + 1))
    made = words.groupby("cluster").word.agg(lambda best: ", ".join(best[:3]))
    return [given.get(n) or made.get(n, f"Group {n}") for n in range(1, k + 1)]
