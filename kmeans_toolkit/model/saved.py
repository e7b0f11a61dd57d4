"""The saved model: all that is needed to place new rows in the clusters."""

import json
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from pydantic import ConfigDict, TypeAdapter, ValidationError

from kmeans_toolkit.engine.inputs import to_rows
from kmeans_toolkit.engine.rows import Metric, Rows
from kmeans_toolkit.errors import InputError
from kmeans_toolkit.explain.drift import Baseline, column_drift, share_drift
from kmeans_toolkit.model.distance import Distance
from kmeans_toolkit.model.migration import FORMAT, in_percent_points, migrate
from kmeans_toolkit.model.scores import Scores
from kmeans_toolkit.preparation.cleaning import as_numbers
from kmeans_toolkit.preparation.features import Preparation, Prepared
from kmeans_toolkit.preparation.logs.recipe import Recipe
from kmeans_toolkit.preparation.logs.summary import table_for
from kmeans_toolkit.reading.table import Table
from kmeans_toolkit.saving import PathLike, save_file
from kmeans_toolkit.wording import counted

_NO_LABELS = np.empty(0, np.int32)
_LARGEST = 1e150  # the square of a larger number may overflow


@dataclass(frozen=True)
class SavedCluster:
    id: int
    name: str
    size: int
    centre: tuple[float, ...]  # prepared, and in the form that the metric takes
    reach: float  # a row farther away than this fits no cluster
    named_by_user: bool | None = None  # format 1 did not record it
    mapped: tuple[float, ...] = ()  # the centre on the distance's axes, if it has any
    named_after: tuple[str, ...] = ()  # the columns that a generated name speaks of
    named_by_value: bool = False  # that name quotes a value, and not only a rank


@dataclass(frozen=True, repr=False)
class Model:
    """All that is needed to place new rows in the clusters. See `Analysis.model` and `load`.

    `clusters` stay in the order in which they were fitted, because the first wins a tie.

    Examples
    --------
    >>> import kmeans_toolkit as kt
    >>> kt.analyze("iris", k=3).model.k
    3
    """

    # A misspelt field would fall back on its default, and move rows without a word.
    __pydantic_config__ = ConfigDict(extra="forbid", allow_inf_nan=False)

    format: int
    preparation: Preparation
    distance: Distance
    clusters: tuple[SavedCluster, ...]
    baseline: Baseline
    last_id: int  # the highest number ever given, so that a later run never reuses one
    percent_points: bool = False  # made by a release that read the text 21% as 21
    recipe: Recipe | None = None  # how a log becomes rows, if the model was made from one
    units: dict[str, str] = field(default_factory=dict)  # of features that were written as text

    def __post_init__(self) -> None:
        if self.format != FORMAT:
            raise ValueError(f"there is no format {self.format}")
        width, ids = len(self.features), [cluster.id for cluster in self.clusters]
        if (
            not ids
            or len(set(ids)) < len(ids)
            or not 1 <= min(ids) <= max(ids) <= self.last_id < 2**31
        ):
            raise ValueError("clusters need distinct numbers from 1")
        for cluster in self.clusters:
            if len(cluster.centre) != width or not all(abs(x) < _LARGEST for x in cluster.centre):
                raise ValueError("a centre needs one finite number for each feature")
            if not (0 < cluster.size < 2**63 and cluster.reach >= 0):
                raise ValueError("a cluster needs a size and a reach")
        if len(self.baseline.means) != width:
            raise ValueError("the baseline needs one entry for each feature")
        self.distance.check(self.preparation)
        axes = len(self.distance.axes[0]) if self.distance.axes else 0
        for cluster in self.clusters:
            if len(cluster.mapped) != axes or not all(abs(x) < _LARGEST for x in cluster.mapped):
                raise ValueError("a centre needs one finite number for each axis of the map")

    def __repr__(self) -> str:
        return f"Model({self.k} clusters, {len(self.features)} features, {self.distance.name})"

    def _repr_html_(self) -> str:
        from kmeans_toolkit.sections.summaries import of_model

        return of_model(self)

    @property
    def k(self) -> int:
        return len(self.clusters)

    @property
    def features(self) -> tuple[str, ...]:
        return self.preparation.features

    @property
    def names(self) -> dict[int, str]:
        return dict(sorted((cluster.id, cluster.name) for cluster in self.clusters))

    @cached_property
    def metric(self) -> Metric:
        return self.distance.metric(self.preparation.n_categorical)

    @property
    def centres(self) -> np.ndarray:
        """One for each cluster, in the form that `metric` takes."""
        return np.array([cluster.mapped or cluster.centre for cluster in self.clusters])

    def unmapped(self) -> Self:
        """The same clusters without the learned map, so with centres in prepared units."""
        clusters = tuple(replace(cluster, mapped=()) for cluster in self.clusters)
        return replace(self, distance=self.distance.unmapped(), clusters=clusters)

    def predict(self, source: Any) -> pd.Series:
        """Each row's cluster number, on the input's index. A mostly empty row gets <NA>.

        Parameters
        ----------
        source : path, str, DataFrame or array
            Rows that have the model's features. Columns are matched by name.

        Returns
        -------
        Series

        Examples
        --------
        >>> import kmeans_toolkit as kt
        >>> model = kt.analyze("iris", k=3).model
        >>> sorted(set(model.predict("iris").tolist()))
        [1, 2, 3]
        """
        frame = self._read(table_for(source, self.recipe, self.features))
        prepared = self.preparation.apply(frame)
        labels = self._rows(prepared).labels(self.centres) if len(prepared.matrix) else _NO_LABELS
        return on_every_row(self._ids()[labels], prepared, frame.index, "cluster")

    def place(self, source: Any) -> pd.DataFrame:
        """Each row's `cluster`, its `distance` from the centre, how firmly it belongs (`firmness`:
        0 on a border, 1 at the centre) and whether it `fits_no_cluster`.

        Parameters
        ----------
        source : path, str, DataFrame or array
            Rows that have the model's features. Columns are matched by name.

        Returns
        -------
        DataFrame
            On the input's index.

        Examples
        --------
        >>> import kmeans_toolkit as kt
        >>> model = kt.analyze("iris", k=3).model
        >>> list(model.place("iris"))
        ['cluster', 'distance', 'firmness', 'fits_no_cluster']
        """
        frame = self._read(table_for(source, self.recipe, self.features))
        return self._place(frame, self.preparation.apply(frame))

    def score(self, source: Any) -> Scores:
        """The table with the columns of `place`, and what has drifted since the model was made.

        Parameters
        ----------
        source : path, str, DataFrame or array
            Rows that have the model's features. Columns are matched by name.

        Returns
        -------
        Scores
            With `frame`, `warnings` and `save(path)`.

        Examples
        --------
        >>> import kmeans_toolkit as kt
        >>> model = kt.analyze("iris", k=3).model
        >>> len(model.score("iris").frame)
        150
        """
        frame = self._read(table := table_for(source, self.recipe, self.features))
        prepared = self.preparation.apply(frame)
        placed = self._place(frame, prepared)
        warnings = [
            *table.skipped,
            *share_drift({c.id: c.size for c in self.clusters}, placed["cluster"].dropna()),
            *column_drift(self.baseline, self.preparation, prepared),
        ]
        for count, fate in (
            (placed["fits_no_cluster"].sum(), "far from every centre: see fits_no_cluster"),
            ((~prepared.placed).sum(), "mostly empty, and left without a cluster"),
        ):
            if count:
                verb = "is" if count == 1 else "are"
                warnings.append(f"{count:,} of {counted(len(placed), 'row')} {verb} {fate}.")
        return Scores(table, placed, tuple(warnings), self)

    def with_names(self, placed: pd.DataFrame) -> dict[str, pd.Series]:
        """The columns that a file gains: those given, with `cluster_name` beside `cluster`."""
        numbers = placed["cluster"]
        codes = pd.Index(list(self.names)).get_indexer(numbers.fillna(0).to_numpy(int))
        names = pd.array(list(self.names.values()), "string").take(codes, allow_fill=True)
        named = {"cluster": numbers, "cluster_name": pd.Series(names, numbers.index)}
        return named | dict(placed.items())

    def _read(self, table: Table) -> pd.DataFrame:
        """The table's values, in the units that the model learned."""
        in_words = {scale.name for scale in self.preparation.word_scales}
        names = (n.name for n in self.preparation.numbers if n.name not in in_words)
        numbers = {name: self.units.get(name, "") for name in names}
        table = table.read_as(numbers, [c.name for c in self.preparation.categories])
        if table.file_hash and not table.decimal_given:
            self._check_thousands(table.frame)
        if self.percent_points:
            return in_percent_points(table, self.preparation, self.baseline)
        return table.frame

    def _check_thousands(self, frame: pd.DataFrame) -> None:
        """A few rows may not show that 1.234 is a thousand and more, as the first table did."""
        for name in (n.name for n in self.preparation.numbers if n.thousands):
            values = as_numbers(frame[name]) if name in frame else np.empty(0)
            values = values[np.isfinite(values)]
            grouped = values[values != values.round(2)]
            if len(grouped) and (abs(values) < 1000).all() and (values == values.round(3)).all():
                raise InputError(
                    f"Column {name!r} held whole numbers into the thousands, but now holds "
                    f"{grouped[0]}. Set the decimal option to ',' if that is thousands, "
                    "or to '.' if it is a fraction."
                )

    def _ids(self) -> np.ndarray:
        return np.array([cluster.id for cluster in self.clusters])

    def _rows(self, prepared: Prepared) -> Rows:
        return to_rows(prepared.matrix, self.metric, names=self.features)

    def _place(self, frame: pd.DataFrame, prepared: Prepared) -> pd.DataFrame:
        labels, distance, firmness = _NO_LABELS, np.empty(0), np.empty(0)
        if len(prepared.matrix):
            rows = self._rows(prepared)
            found = rows.nearest(self.centres)
            labels = found.labels
            own, other = lengths(found.cost, self.metric), lengths(found.runner_up, self.metric)
            firmness = 1 - np.divide(own, other, out=np.ones_like(own), where=other > own)
            # Caps keep a wild value from bending the clusters, but must not hide it here.
            if prepared.capped.any() or prepared.pulled_in.any():
                rows = self._rows(_without_caps(self.preparation).apply(frame))
            distance = lengths(rows.own_costs(self.centres, labels), self.metric)
        columns = {
            "cluster": self._ids()[labels],
            "distance": distance,
            "firmness": firmness.round(4),
            "fits_no_cluster": distance > np.array([c.reach for c in self.clusters])[labels],
        }
        placed = {name: on_every_row(cells, prepared).array for name, cells in columns.items()}
        return pd.DataFrame(placed, index=frame.index)

    def to_sql(self, table: str, dialect: str = "duckdb") -> str:
        """Write the model as a query that gives the labels of `predict`.

        Parameters
        ----------
        table : str
            The table or view to score, such as "shop.customers". If it has a `cluster` or
            `cluster_name` already, the result has two: give a view without them.
        dialect : str
            "duckdb", "sqlite", "postgres", "spark", "bigquery", "snowflake" or "tsql".

        Returns
        -------
        str
            One SELECT of the table's columns, `cluster` and `cluster_name`.

        Examples
        --------
        >>> import kmeans_toolkit as kt
        >>> "cluster_name" in kt.analyze("iris", k=3).model.to_sql("flowers", dialect="sqlite")
        True
        """
        from kmeans_toolkit.model.sql import to_sql

        return to_sql(self, table, dialect)

    def to_json(self) -> bytes:
        """What model.json holds.

        Returns
        -------
        bytes

        Examples
        --------
        >>> import kmeans_toolkit as kt
        >>> model = kt.analyze("iris", k=3).model
        >>> model.to_json()[:1]
        b'{'
        """
        return TypeAdapter(Model).dump_json(self, indent=1) + b"\n"

    def save(self, path: PathLike) -> None:
        """Write the model as JSON.

        Parameters
        ----------
        path : str or path
            A model that was saved here and not edited since is replaced. One from elsewhere, such
            as a report's, is kept under a dated name. Any other file is an `InputError`.

        Examples
        --------
        >>> import kmeans_toolkit as kt
        >>> kt.analyze("iris", k=3).model.save("model.json")
        """
        save_file(path, "model", lambda draft: draft.write_bytes(self.to_json()), _is_model)

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """Open a saved model.

        Parameters
        ----------
        path : str or path
            A model.json, of this release or an earlier one.

        Returns
        -------
        Model

        Examples
        --------
        >>> import kmeans_toolkit as kt
        >>> kt.analyze("iris", k=3).model.save("model.json")
        >>> kt.Model.load("model.json").k
        3
        """
        shown, fix = repr(str(path)), "Give the model.json from a report's folder."
        try:
            stored = json.loads(Path(path).expanduser().read_bytes())
        except OSError as error:
            raise InputError(f"Cannot read the model {shown}: {error.strerror}. {fix}") from None
        except (ValueError, RecursionError):
            raise InputError(f"The model {shown} is damaged: it is not JSON. {fix}") from None
        if (
            isinstance(stored, dict)
            and type(stored.get("format")) is int
            and stored["format"] > FORMAT
        ):
            raise InputError(
                f"The model {shown} has format {stored['format']}, which is newer than this "
                f"release reads ({FORMAT}). Upgrade kmeans-toolkit."
            )
        stored = migrate(stored) if isinstance(stored, dict) else stored
        try:
            return TypeAdapter(cls).validate_json(json.dumps(stored))  # refuses broken text too
        except ValidationError as error:
            fault = error.errors()[0]
            where = ".".join(map(str, fault["loc"])) or "top level"
            raise InputError(
                f"The model {shown} is damaged ({where}: {fault['msg']}). {fix}"
            ) from None


def _is_model(path: Path) -> bool:
    try:
        Model.load(path)
    except InputError:
        return False
    return True


def lengths(costs: np.ndarray, metric: Metric) -> np.ndarray:
    return np.sqrt(costs) if metric.squared else costs


def reach_of(distances: np.ndarray, labels: np.ndarray, k: int) -> list[float]:
    """For each cluster, half as far again as nearly all of its rows, or of all rows, lie."""
    usual = np.quantile(distances, 0.9)
    nearly_all = (np.quantile(distances[labels == cluster], 0.98) for cluster in range(k))
    return [float(f"{1.5 * max(edge, usual):.4g}") for edge in nearly_all]


def on_every_row(
    values: np.ndarray, prepared: Prepared, index: pd.Index | None = None, name: str | None = None
) -> pd.Series:
    """Values of the placed rows, spread over all of the input's rows, with <NA> for the others."""
    positions = np.where(prepared.placed, np.cumsum(prepared.placed) - 1, -1)
    return pd.Series(pd.array(values).take(positions, allow_fill=True), index=index, name=name)


def _without_caps(preparation: Preparation) -> Preparation:
    numbers = tuple(
        replace(number, scaling=replace(number.scaling, low=None, high=None))
        for number in preparation.numbers
    )
    return replace(preparation, numbers=numbers, radius=None)
