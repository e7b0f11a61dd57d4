"""A typing tool: a model that places a row in the same clusters from a few of the columns."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from kmeans_toolkit.engine.inputs import to_rows
from kmeans_toolkit.engine.mapped import Mapped
from kmeans_toolkit.engine.metrics import Prototypes, one_hot
from kmeans_toolkit.engine.threads import one_blas_thread
from kmeans_toolkit.explain.drift import Baseline
from kmeans_toolkit.model.distance import Distance
from kmeans_toolkit.model.encoding import batch_weights
from kmeans_toolkit.model.saved import Model, reach_of
from kmeans_toolkit.options import Options
from kmeans_toolkit.preparation.features import Preparation, Prepared
from kmeans_toolkit.preparation.filling import Pattern
from kmeans_toolkit.preparation.scaling import z_scores
from kmeans_toolkit.selection.discriminant import (
    as_map_and_centres,
    forward_selection,
    linear_scores,
)

FOLDS = 5
_MOST_ROWS = 6_000  # enough to know an agreement to about one point
_MOST_LEVELS = 30  # nobody picks from a longer list of answers; the rest count as "other"
_FURTHER = 4  # longer lists that are measured too, to show what more questions would buy


@dataclass(frozen=True, eq=False, repr=False)
class Shortlist:
    """The search for at most `most` columns that give a model's clusters. Results are lazy."""

    full: Model
    most: int
    frame: pd.DataFrame  # a sample of the placed rows
    labels: np.ndarray  # their positions in `full.clusters`
    weights: np.ndarray  # all above zero

    @classmethod
    def of(
        cls, full: Model, frame: pd.DataFrame, most: int, seed: int = 0, weight: str | None = None
    ) -> Self:
        """Set up the search on rows like those that the model was made from."""
        most = Options.parse({"shortlist": 0 if most is None else most}).shortlist or 0
        weights = batch_weights(frame[weight]) if weight else np.ones(len(frame))
        frame, weights = frame[weights > 0], weights[weights > 0]
        prepared = full.preparation.apply(frame)
        labels = to_rows(prepared.matrix, full.metric).labels(full.centres)
        order = np.random.default_rng(seed).permutation(len(labels))
        rank = pd.Series(labels[order]).groupby(labels[order]).cumcount().to_numpy()
        kept = order[(np.arange(len(order)) < _MOST_ROWS) | (rank < FOLDS)]  # and rare clusters
        rows = np.flatnonzero(prepared.placed)[kept]
        return cls(full, most, frame.iloc[rows], labels[kept], weights[rows])

    @property
    def count(self) -> int:
        """How many columns the short model needs."""
        return min(self.most, len(self.full.features))

    @cached_property
    def columns(self) -> list[str]:
        """In the order of choice, and running a little past `count`."""
        return [self.full.features[at] for at in self._order]

    @cached_property
    def model(self) -> Model:
        """The short model, or the full one if that is short enough."""
        if self.count == len(self.full.features):
            return self.full
        with one_blas_thread():
            preparation = self._narrowed(self._order[: self.count], slice(None))
            prepared = preparation.apply(self.frame)
            labels, rows = self.labels[prepared.placed], _flagged(preparation, prepared.matrix)
            weights = self.weights[prepared.placed]
            scores = linear_scores(rows, labels, self.full.k, weights)
            axes, places = as_map_and_centres(*scores, rows, labels)
        # A cluster that the sample missed takes its centre and reach from all of the rows.
        members = [np.flatnonzero(labels == at) for at in range(self.full.k)]
        members = [own if len(own) else np.arange(len(labels)) for own in members]
        taken, owners = np.concatenate(members), np.arange(self.full.k).repeat([*map(len, members)])
        plain = Prototypes(preparation.n_categorical)
        centres = plain.centres(
            plain.hold(prepared.matrix[taken], weights[taken]), owners, self.full.k
        )
        distances = np.linalg.norm(rows[taken] @ axes - places[owners], axis=1)
        reaches = reach_of(distances, owners, self.full.k)
        clusters = tuple(
            replace(cluster, centre=tuple(centre), mapped=tuple(place), reach=reach)
            for cluster, centre, place, reach in zip(
                self.full.clusters, centres.tolist(), places.tolist(), reaches, strict=True
            )
        )
        levels = preparation.level_counts
        return replace(
            self.full,
            preparation=preparation,
            distance=Distance("euclidean", axes=tuple(map(tuple, axes.tolist())), levels=levels),
            clusters=clusters,
            baseline=Baseline.of(preparation, prepared),
            units={name: u for name, u in self.full.units.items() if name in preparation.features},
        )

    @cached_property
    def agreement(self) -> pd.DataFrame:
        """By number of questions, the weighted share that keeps its cluster: "all", and by cluster.

        Each row is placed by columns and weights that were chosen without it. A row with too few
        answers to be placed counts as a miss.
        """
        folds = np.empty(len(self.labels), int)
        folds[np.argsort(self.labels, kind="stable")] = np.arange(len(folds)) % FOLDS
        counts = pd.RangeIndex(1, len(self._order) + 1, name="questions")
        hits = np.ones((len(folds), len(counts)), bool)  # all the columns make the full model
        with one_blas_thread():
            for fold in np.unique(folds):
                train = folds != fold
                order = self._select(train)
                for count in counts[counts < len(self.full.features)]:
                    hits[~train, count - 1] = self._hits(order[:count], train)[~train]
        numbers = np.array([cluster.id for cluster in self.full.clusters])[self.labels]
        kept = pd.DataFrame(hits * self.weights[:, None], columns=counts).groupby(numbers).sum().T
        masses = pd.Series(self.weights).groupby(numbers).sum()
        return (kept.sum(axis=1) / masses.sum()).to_frame("all").join(kept / masses)

    @cached_property
    def _separate(self) -> tuple[Preparation, Prepared]:
        """The preparation, and the sample under it, without the steps that mix columns."""
        whole = self.full.preparation
        categories = tuple(replace(c, levels=c.levels[:_MOST_LEVELS]) for c in whole.categories)
        separate = replace(whole, categories=categories, fewest_cells=1, radius=None, pattern=None)
        if whole.scale in ("none", "rows"):  # filling in blanks needs centred columns
            raw = replace(separate, scale="none").apply(self.frame).matrix.T
            numbers = tuple(
                replace(number, scaling=z_scores(values))
                for number, values in zip(whole.numbers, raw, strict=False)
            )
            separate = replace(separate, scale="standard", numbers=numbers)
        return separate, separate.apply(self.frame)

    @cached_property
    def _order(self) -> list[int]:
        with one_blas_thread():
            return self._select(slice(None))

    def _select(self, rows: np.ndarray | slice) -> list[int]:
        preparation, prepared = self._separate
        first, columns = len(preparation.numbers), prepared.matrix[rows].T[:, :, None]
        blocks = [*columns[:first], *(one_hot(codes, 1, 1.0) for codes in columns[first:])]
        return forward_selection(
            blocks, self.labels[rows], self.count + _FURTHER, self.weights[rows]
        )

    def _narrowed(self, chosen: Sequence[int], rows: np.ndarray | slice) -> Preparation:
        """The preparation of some features, which fills their blanks from each other."""
        separate, prepared = self._separate
        first, names = len(separate.numbers), {separate.features[at] for at in chosen}
        numbers = [at for at in chosen if at < first]
        blanks = prepared.filled[:, chosen][rows]
        return replace(
            separate,
            numbers=tuple(separate.numbers[at] for at in numbers),
            categories=tuple(separate.categories[at - first] for at in chosen if at >= first),
            markers=tuple(entry for entry in separate.markers if entry[0] in names),
            word_scales=tuple(scale for scale in separate.word_scales if scale.name in names),
            zero_blanks=tuple(name for name in separate.zero_blanks if name in names),
            value_labels=tuple(scale for scale in separate.value_labels if scale.name in names),
            fewest_cells=max(1, math.ceil(np.median((~blanks).sum(axis=1)) / 2)),
            pattern=Pattern.learn(
                prepared.matrix[:, numbers][rows], prepared.filled[:, numbers][rows]
            ),
        )

    def _hits(self, chosen: Sequence[int], train: np.ndarray) -> np.ndarray:
        """Whether each row keeps its cluster, under weights learned from the `train` rows."""
        preparation = self._narrowed(chosen, train)
        prepared = preparation.apply(self.frame)
        rows, labels = _flagged(preparation, prepared.matrix), self.labels[prepared.placed]
        seen, hits = train[prepared.placed], np.zeros(len(train), bool)
        weights = self.weights[prepared.placed][seen]
        slopes, constants = linear_scores(rows[seen], labels[seen], self.full.k, weights)
        hits[prepared.placed] = (rows @ slopes + constants).argmax(axis=1) == labels
        return hits


def _flagged(preparation: Preparation, matrix: np.ndarray) -> np.ndarray:
    """The rows as a map's axes take them: the numbers, then a flag for each code."""
    levels = preparation.level_counts
    return Mapped(np.eye(len(preparation.numbers) + sum(levels)), levels).prepare(matrix)
