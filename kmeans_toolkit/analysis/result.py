"""Everything that one analysis found, and the files that it writes."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, ClassVar, Self

import pandas as pd

from kmeans_toolkit.analysis.naming import given_names
from kmeans_toolkit.explain import Explanation
from kmeans_toolkit.explain.names import name_after_labels
from kmeans_toolkit.model.saved import Model
from kmeans_toolkit.options import Options, command_line
from kmeans_toolkit.preparation.roles import Column
from kmeans_toolkit.reading.table import Table
from kmeans_toolkit.reading.writing import write_table
from kmeans_toolkit.saving import SUMMARY_FORMAT, PathLike, saving_folder
from kmeans_toolkit.selection.choice import Choice
from kmeans_toolkit.selection.silhouette import Silhouette


@dataclass(frozen=True, eq=False, repr=False)
class Analysis:
    """Clusters count from 1, with the same number and colour in every table, plot and file."""

    labels_name: ClassVar[str] = "labels.csv"
    table: Table
    options: Options
    columns: tuple[Column, ...]
    labels: pd.Series  # on the input's index; <NA> for a row that could not be placed
    inertia: float
    model: Model
    choice: Choice
    explanation: Explanation
    silhouette: Silhouette  # of the rows in `choice.sample`
    stability: Mapping[int, float]  # mean Jaccard overlap under resampling
    exemplars: Mapping[int, Any]  # each centre's index in the input, where centres are rows
    steps: tuple[str, ...]
    warnings: tuple[str, ...]
    changes: tuple[str, ...]  # since the previous model

    @property
    def k(self) -> int:
        return self.model.k

    @property
    def structure(self) -> str:
        return self.choice.structure

    @property
    def wrong_shape(self) -> bool:
        return self.choice.wrong_shape

    @property
    def k_was_given(self) -> bool:
        return self.options.k != "auto"

    @property
    def recommended_k(self) -> int:
        return self.choice.k

    @property
    def alternatives(self) -> tuple[int, ...]:
        return self.choice.alternatives

    @property
    def features(self) -> list[str]:
        return [column.name for column in self.columns if column.role == "feature"]

    @property
    def label(self) -> str | None:
        return next((column.name for column in self.columns if column.role == "label"), None)

    @property
    def rows(self) -> int:
        return len(self.labels)

    @property
    def rows_clustered(self) -> int:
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
    def roles(self) -> pd.DataFrame:
        """What each column was used for, and why."""
        return pd.DataFrame(self.columns).set_index("name")

    @property
    def confusion(self) -> pd.DataFrame | None:
        """The count of each label in each cluster."""
        found = self.explanation.confusion
        return None if found is None else found.table

    @property
    def placement(self) -> pd.DataFrame:
        """Each row's cluster, distance and firmness; see `Model.place`."""
        return self.model.place(self.table)

    def renamed(self, names: Mapping[int, str]) -> Self:
        """The same analysis, with these names for some of its clusters."""
        names = given_names(Options.parse({"names": names}), self.model.names)
        described = [
            replace(c, name=names.get(c.number, c.name)) for c in self.explanation.clusters
        ]
        saved = [replace(c, name=names.get(c.id, c.name)) for c in self.model.clusters]
        return replace(
            self,
            explanation=replace(self.explanation, clusters=tuple(described)),
            model=replace(self.model, clusters=tuple(saved)),
        )

    def named_after_labels(self) -> Self:
        """With names such as "Mostly 7", unless there is no label or names came from elsewhere."""
        if self.confusion is None or self.options.previous:
            return self
        given = given_names(self.options, self.model.names)
        return self.renamed(name_after_labels(self.confusion) | given)

    @property
    def command(self) -> str:
        """The command that repeats this run from the data's folder."""
        return command_line(self.table.name, self.options.changed())

    def summary(self) -> dict[str, Any]:
        """What summary.json holds. Like the page, it names no row."""
        from kmeans_toolkit.sections import headline  # loads matplotlib

        shareable = self.explanation.shareable_profiles
        profiles = json.loads(shareable.to_json(orient="index", double_precision=15))
        clusters = self.clusters.rename_axis("id").reset_index().to_dict("records")
        found = self.explanation.confusion
        return {
            "format": SUMMARY_FORMAT,
            "headline": headline(self),
            "k": self.k,
            "structure": self.structure,
            "recommended_k": self.recommended_k,
            "reason": self.choice.reason,
            "alternatives": list(self.alternatives),
            "picks": self.choice.picks,
            "rows": self.rows,
            "rows_clustered": self.rows_clustered,
            "features": self.features,
            "label": self.label,
            "adjusted_rand_index": found.adjusted_rand if found else None,
            "metric": self.model.distance.name,
            "inertia": self.inertia,
            "clusters": [entry | {"profile": profiles[str(entry["id"])]} for entry in clusters],
            "warnings": list(self.warnings),
            "changes": list(self.changes),
            "fingerprint": self.table.fingerprint,
        }

    def save(self, folder: PathLike) -> None:
        """Write labels.csv, summary.json and model.json into a folder that has none of them."""
        summary = json.dumps(self.summary(), indent=1, ensure_ascii=False) + "\n"
        with saving_folder(folder) as draft:
            self._write_labels(draft / self.labels_name)
            (draft / "summary.json").write_text(summary, "utf-8")
            (draft / "model.json").write_bytes(self.model.to_json())

    def _write_labels(self, path: Path) -> None:
        write_table(self.table, {"cluster": self.labels}, path)

    def __repr__(self) -> str:
        return f"Analysis(k={self.k}, structure={self.structure!r}, rows={self.rows})"

    def _repr_html_(self) -> str:
        from kmeans_toolkit.sections import summary

        return summary(self)._repr_html_()
