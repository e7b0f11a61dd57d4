"""Everything that one analysis found, and the files that it writes."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import pandas as pd

from kmeans_toolkit.analysis.naming import distinct, given_names
from kmeans_toolkit.analysis.shortlist import Shortlist
from kmeans_toolkit.analysis.solutions import Candidate, Rivals
from kmeans_toolkit.analysis.source import Source
from kmeans_toolkit.analysis.summary import summarise
from kmeans_toolkit.analysis.weighing import Weighing, close_relatives
from kmeans_toolkit.analysis.workbook import write_workbook
from kmeans_toolkit.explain import Explanation
from kmeans_toolkit.explain.findings import Outcome
from kmeans_toolkit.explain.names import Origin, name_after_labels
from kmeans_toolkit.explain.totals import Concentration
from kmeans_toolkit.model.saved import Model
from kmeans_toolkit.options import Options, command_line
from kmeans_toolkit.preparation.roles import Column
from kmeans_toolkit.reading.table import Table
from kmeans_toolkit.saving import PathLike, saving_folder
from kmeans_toolkit.selection.choice import Choice
from kmeans_toolkit.selection.methods import METHODS, Method
from kmeans_toolkit.selection.silhouette import Silhouette


@dataclass(frozen=True, eq=False, repr=False)
class Analysis:
    """The groups that `analyze` found in a table, and how far to trust them.

    Clusters count from 1, with the same number and colour in every table, plot and file. In a
    notebook, an analysis shows its summary.

    Attributes
    ----------
    labels : Series
        Each row's cluster, on the input's index, or <NA> for a row that could not be placed. On
        Spark, a lazy DataFrame of the input's columns and `cluster`.
    model : Model
        Places new rows in these clusters.
    inertia : float
        The weighted sum of the rows' costs; for plain k-means, of their squared distances.
    choice : Choice
        The evidence for each number of clusters.
    explanation : Explanation
        Each cluster's traits, rule and figures.
    weighing : Weighing or None
        Which columns made the clusters and which were set aside, if the distance was learned.
    silhouette : Silhouette
        Of the rows in `choice.sample`.
    stability : mapping
        By cluster, the mean Jaccard overlap under Hennig's bootstrap, from 0 to 1.
    exemplars : mapping
        By cluster, the index of the row that is its centre, where centres are rows.
    steps, warnings, changes : tuple of str
        What was done to the table, what to know before relying on the result, and what differs
        from the `previous` model.
    notices : tuple of str
        The warnings that the table may not have been clustered as its reader would assume.
    table : Table
        As it was read. On Spark, the sample.
    columns : tuple
        Each column's role; see `roles`.
    options : Options

    Examples
    --------
    >>> import kmeans_toolkit as kt
    >>> analysis = kt.analyze("iris", k=3)
    >>> list(analysis.clusters.columns)
    ['name', 'size', 'share', 'stability']
    """

    source: Source
    table: Table
    options: Options
    columns: tuple[Column, ...]
    labels: pd.Series
    inertia: float
    model: Model
    choice: Choice
    explanation: Explanation
    weighing: Weighing | None
    silhouette: Silhouette
    stability: Mapping[int, float]
    exemplars: Mapping[int, Any]
    steps: tuple[str, ...]
    warnings: tuple[str, ...]
    notices: tuple[str, ...]
    changes: tuple[str, ...]
    rivals: Rivals

    @property
    def k(self) -> int:
        """The number of clusters."""
        return self.model.k

    @property
    def structure(self) -> str:
        """Whether the table's groups are "distinct" or "overlapping", or there are "none"."""
        return self.choice.structure

    @property
    def wrong_shape(self) -> bool:
        """Whether the rows form shapes, such as rings, that k-means cuts across."""
        return self.choice.wrong_shape

    @property
    def k_was_given(self) -> bool:
        """Whether the user set `k` to one number."""
        return self.options.fixed_k is not None

    @property
    def recommended_k(self) -> int:
        """The number of groups that the evidence supports: 1 if there are no natural ones."""
        return self.choice.k

    @property
    def method(self) -> Method:
        return METHODS[self.options.method]

    @property
    def relatives(self) -> tuple[tuple[int, ...], ...]:
        """Sets of groups that lie much closer to each other than to the rest: the coarser level."""
        return () if self.structure == "none" else close_relatives(self.model)

    @property
    def alternatives(self) -> tuple[int, ...]:
        """Other numbers of clusters that are also reasonable."""
        return self.choice.alternatives

    @property
    def features(self) -> list[str]:
        """The columns that were clustered on."""
        return [column.name for column in self.columns if column.role == "feature"]

    @property
    def label(self) -> str | None:
        """The column of known groups that the clusters were compared with, if any."""
        return next((column.name for column in self.columns if column.role == "label"), None)

    @property
    def rows(self) -> int:
        """How many rows the table has."""
        return self.source.rows

    @property
    def rows_clustered(self) -> int:
        """How many of those were complete enough to be placed."""
        return self.explanation.rows

    @property
    def profiles(self) -> pd.DataFrame:
        """Each cluster's mean, or commonest category, in the table's own units."""
        return self.explanation.profiles

    @property
    def clusters(self) -> pd.DataFrame:
        """Each cluster's name, size, share and stability."""
        rows = [
            (c.number, c.name, c.size, c.share, self.stability[c.number])
            for c in self.explanation.clusters
        ]
        heads = ["cluster", "name", "size", "share", "stability"]
        return pd.DataFrame(rows, columns=heads).set_index("cluster")

    @property
    def banner(self) -> pd.DataFrame:
        """Every feature, descriptor and label by cluster, those that differ most first.

        The index is (column, level): a line for each value of a category, or one with the level
        "" for a mean. Figures that a page may not share are NaN, unless `show_rows` is set.

        These parts each have a column for every cluster number:

        - `banner["value"]`: the weighted mean, or the share from 0 to 1, of the cells that are not
          blank. The whole table's is under "all".
        - `banner["index"]`: 100 × value / the whole's; NaN for a column with many negative values.
        - `banner["base"]`: how many rows the value rests on, unweighted; also under "all".
        - `banner["mark"]`: 1 or -1 where the cluster is above or below the rest beyond chance,
          and otherwise 0. Features made the clusters, so they are never marked.

        These are single columns: "role", "statistic" ("mean" or "share"), "question" and "scale"
        (text, perhaps empty), "difference" (the share of the column's variance that lies between
        clusters) and "complement" (true for the value of a pair that only mirrors the other).

        Examples
        --------
        >>> import kmeans_toolkit as kt
        >>> banner = kt.analyze("iris", k=3).banner
        >>> float(banner["value"].loc[("species", "setosa"), "all"].round(2))
        0.33
        """
        return self.explanation.banner

    @property
    def outcome(self) -> Outcome | None:
        """The label's rate or mean in each cluster, or None if its values are classes.

        Without a label, it is that of a descriptor that is named like an outcome, such as churn.
        """
        return self.explanation.outcome

    @property
    def concentration(self) -> Concentration | None:
        """The cluster that most exceeds its share of an amount, such as revenue, if one does."""
        return self.explanation.concentration

    @property
    def solutions(self) -> pd.DataFrame:
        """The solutions for a range of `k`, or else this one and its nearest rivals, indexed by k.

        The columns are "reported" (true for this one), "supported" (by the evidence, as groups),
        "smallest_size", "smallest_share", "lowest_stability" and "silhouette"; then "clusters",
        "names", "sizes", "shares" and "stabilities", as tuples with an entry for each cluster.
        The other solutions are fitted on first use.

        Examples
        --------
        >>> import kmeans_toolkit as kt
        >>> kt.analyze("iris", k="2-4").solutions.index.tolist()
        [2, 3, 4]
        """
        return self.rivals.table(self._candidates(), self.k)

    @property
    def flows(self) -> pd.DataFrame:
        """How rows move from each of the `solutions` to the next.

        A line for each pair of clusters that share rows: "k", "cluster", "next_k", "next_cluster",
        "rows", and their weighted "share" of the table.
        """
        return self.rivals.flows(self._candidates())

    def _candidates(self) -> dict[int, Candidate]:
        members = self.explanation.profiling.everyone
        labels, asked = members.numbers[members.codes], self.options.compared_ks is not None
        own = Candidate(self.clusters, self.silhouette.mean, labels, lambda: self.model.names)
        ks = self.rivals.beside(self.k, self.options)
        return {k: own if k == self.k else self.rivals.at(k, asked=asked) for k in ks}

    @property
    def roles(self) -> pd.DataFrame:
        """What each column was used for, and why."""
        rows = [(c.name, c.role, c.kind, str(c.reason)) for c in self.columns]
        return pd.DataFrame(rows, columns=["name", "role", "kind", "reason"]).set_index("name")

    @property
    def confusion(self) -> pd.DataFrame | None:
        """The count of each label in each cluster."""
        found = self.explanation.confusion
        return None if found is None else found.table

    @property
    def placement(self) -> pd.DataFrame:
        """Each row's cluster, distance and firmness; see `Model.place`."""
        return self.source.place(self.model)

    def shortlist(self, n: int) -> Model:
        """Choose a few columns from which a row can be placed in these clusters.

        Parameters
        ----------
        n : int
            The most columns that the model may need.

        Returns
        -------
        Model
            With the same cluster numbers and names.

        Examples
        --------
        >>> import kmeans_toolkit as kt
        >>> len(kt.analyze("iris", k=3).shortlist(2).features)
        2
        """
        return self._shortlist(n).model

    @cached_property
    def typing_tool(self) -> Shortlist | None:
        """With the `shortlist` option: its `model`, and its cross-validated `agreement`."""
        return self._shortlist(self.options.shortlist) if self.options.shortlist else None

    def _shortlist(self, most: int) -> Shortlist:
        weight = next((column.name for column in self.columns if column.role == "weight"), None)
        return Shortlist.of(self.model, self.source.sample.frame, most, self.options.seed, weight)

    def renamed(self, names: Mapping[int, str]) -> Self:
        """Give some of the clusters names of your own.

        Parameters
        ----------
        names : mapping
            From cluster number to name. No two clusters can share one.

        Returns
        -------
        Analysis
            A copy. A later run that has its model as `previous` keeps these names.

        Examples
        --------
        >>> import kmeans_toolkit as kt
        >>> kt.analyze("iris", k=3).renamed({1: "Large"}).model.names[1]
        'Large'
        """
        given = given_names(Options.parse({"names": names}), self.model.names)
        distinct(self.model.names | given)
        return self._with_names(given, Origin(by_user=True))

    def _with_names(self, names: Mapping[int, str], origin: Origin) -> Self:
        described = [
            replace(c, name=names.get(c.number, c.name)) for c in self.explanation.clusters
        ]
        saved = [
            replace(
                c,
                name=names[c.id],
                named_by_user=origin.by_user,
                named_after=origin.columns,
                named_by_value=origin.by_value,
            )
            if c.id in names
            else c
            for c in self.model.clusters
        ]
        return replace(
            self,
            explanation=replace(self.explanation, clusters=tuple(described)),
            model=replace(self.model, clusters=tuple(saved)),
        )

    def named_after_labels(self) -> Self:
        """Name each cluster after its commonest labels, such as "Mostly 7".

        Returns
        -------
        Analysis
            A copy, in which given names stay. Unchanged with no label, or a `previous` model.

        Examples
        --------
        >>> import kmeans_toolkit as kt
        >>> names = kt.analyze("iris", k=3).named_after_labels().model.names
        >>> any("setosa" in name for name in names.values())
        True
        """
        if self.confusion is None or self.options.previous:
            return self
        given = given_names(self.options, self.model.names)
        origin = Origin(columns=self.model.features, by_value=True)  # any move may change the mix
        return self._with_names(name_after_labels(self.confusion), origin).renamed(given)

    @property
    def command(self) -> str:
        """The command that repeats this run from the data's folder."""
        return command_line(self.table.name, self.options.changed())

    def summary(self) -> dict[str, Any]:
        """What summary.json holds.

        Returns
        -------
        dict
            Of JSON types. Like the page, it names no row.

        Examples
        --------
        >>> import kmeans_toolkit as kt
        >>> kt.analyze("iris", k=3).summary()["rows"]
        150
        """
        return summarise(self)

    def save(self, folder: PathLike) -> None:
        """Write labels.csv (labels.parquet on Spark), summary.json, model.json and profiles.xlsx.

        Parameters
        ----------
        folder : str or path
            Made if need be.

        Examples
        --------
        >>> import kmeans_toolkit as kt
        >>> kt.analyze("iris", k=3).save("clusters")
        """
        summary = json.dumps(self.summary(), indent=1, ensure_ascii=False) + "\n"
        with saving_folder(folder) as draft:
            self.source.write_labels(self.model, self.labels, draft / self.source.labels_name)
            (draft / "summary.json").write_text(summary, "utf-8")
            (draft / "model.json").write_bytes(self.model.to_json())
            if self.typing_tool:
                (draft / "model-short.json").write_bytes(self.typing_tool.model.to_json())
            write_workbook(self, draft / "profiles.xlsx")

    def __repr__(self) -> str:
        return f"Analysis(k={self.k}, structure={self.structure!r}, rows={self.rows})"

    def _repr_html_(self) -> str:
        from kmeans_toolkit.sections import summary

        return summary(self)._repr_html_()
