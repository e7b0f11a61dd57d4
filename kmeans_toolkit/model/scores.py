"""A table that a model has scored, and its file."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from kmeans_toolkit.preparation.logs.summary import with_identifiers
from kmeans_toolkit.reading.table import Table
from kmeans_toolkit.reading.writing import with_columns, write_table
from kmeans_toolkit.saving import PathLike, save_file

if TYPE_CHECKING:
    from kmeans_toolkit.model.saved import Model


@dataclass(frozen=True, eq=False)
class Scores:
    """A table, where its rows belong, and what to know before relying on that."""

    table: Table
    placement: pd.DataFrame = field(repr=False)  # see `Model.place`
    warnings: tuple[str, ...]
    model: "Model"

    @cached_property
    def frame(self) -> pd.DataFrame:
        """The input's columns, with numbers as numbers, then those that `save` adds."""
        return with_columns(self.table.frame, self.model.with_names(self.placement))

    def save(self, path: PathLike) -> None:
        """Write the input's cells as they were typed, then `Model.place` with `cluster_name`.

        Parameters
        ----------
        path : str or path
            Its suffix names the format. Only earlier, unedited scores are replaced.

        Examples
        --------
        >>> import kmeans_toolkit as kt
        >>> kt.analyze("iris", k=3).model.score("iris").save("scored.csv")
        """
        added = self.model.with_names(self.placement)
        table = with_identifiers(self.table)
        save_file(path, "scores", lambda draft: write_table(table, added, draft), _is_scores)

    def _repr_html_(self) -> str:
        from kmeans_toolkit.sections.summaries import of_scores

        return of_scores(self)


def _is_scores(path: Path) -> bool:
    """Whether a text file's last column is the last one that `Model.place` gives."""
    with path.open("rb") as file:
        return file.readline(2**20).rstrip(b'"\r\n').endswith(b"fits_no_cluster")
