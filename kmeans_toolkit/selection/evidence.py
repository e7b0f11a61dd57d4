"""What the rows say about each k: the sweep, its silhouettes, and the dips between its clusters."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from kmeans_toolkit.engine.euclidean import Euclidean, EuclideanRows, cluster_means
from kmeans_toolkit.engine.lloyd import Fit
from kmeans_toolkit.engine.rows import Rows
from kmeans_toolkit.engine.search import Search
from kmeans_toolkit.engine.threads import each
from kmeans_toolkit.selection.coordinates import (
    main_axes,
    on_axes,
    smooth_points,
    to_points,
)
from kmeans_toolkit.selection.curves import SHARP_BEND, peak, sharpness
from kmeans_toolkit.selection.dips import Dips, measure_dips
from kmeans_toolkit.selection.gap import GAP_RANGE, Gap, measure_gap
from kmeans_toolkit.selection.silhouette import silhouette_table
from kmeans_toolkit.selection.sweeping import SEARCH, fewest_members, widen

_MOST_CLUSTERS = 160
_SEARCHED_AXES = 64
_LARGE = 250_000  # cells, from which evenly spread tables hardly differ in their cost
_PROMISING = 3.5  # the median strength of dips that makes a wider search worthwhile
_MAY_BE_WEAK = 0.1  # the share of dips that an imperfect fit of many real clusters can leave weak
_PROBED_AXES = 8  # in more, many small clusters do not crowd into what looks like an even spread
_PROBE = Search(refine=False, tol=1e-2)  # a probe's k is only a guess, so a rough fit will do


class Evidence:
    """A sweep that can grow. It runs one k past `k_max`, so that the last k can be judged."""

    def __init__(
        self,
        rows: Rows,
        seed: int,
        blanks: np.ndarray | None = None,
        copies: np.ndarray | int = 1,
        turned: Rows | None = None,
    ) -> None:
        """`turned` are the same rows in fewer columns; see the function of that name."""
        self.rows, self.seed, self._blanks = rows, seed, blanks
        self.turned = turned or rows
        self.weights = rows.weights / copies  # as evidence, of which a row's copies give no more
        self.fits: list[Fit] = []
        self._found: list[Fit] = []  # the same, in the columns that were searched
        self._silhouettes = np.empty((0, rows.count))
        self.k_max = 0
        self.euclidean = isinstance(rows, EuclideanRows) and rows.metric.squared
        self._smooth_fits: list[Fit] = []
        self._dips: dict[int, Dips | None] = {}

    @cached_property
    def smooth(self) -> Rows | None:
        """The rows with their ties spread out, if they have any."""
        smooth = smooth_points(self.rows, self.seed, self._blanks)
        return None if smooth is None else Euclidean().hold(smooth, self.rows.weights)

    @cached_property
    def points(self) -> np.ndarray:
        return main_axes(to_points(self.turned) if self.smooth is None else self.smooth.data)

    @property
    def smooth_fits(self) -> list[Fit]:
        """The same fits, carried over to the rows without ties."""
        self._smooth_fits += map(self._smoothed, self.fits[len(self._smooth_fits) :])
        return self._smooth_fits

    @cached_property
    def _searched(self) -> Rows:
        """Clusters differ along a wide table's main axes, where a search costs far less."""
        is_wide = (
            self.euclidean and min(self.turned.columns, self.rows.count / 4) > 2 * _SEARCHED_AXES
        )
        return on_axes(self.turned, _SEARCHED_AXES) if is_wide else self.turned

    def gap(self) -> Gap:
        """Measured in the columns that were searched."""
        fits = self._found[: min(self.k_max, GAP_RANGE)]
        references = 10 if self._searched.data.size < _LARGE else 3
        return measure_gap(self._searched, fits, self.seed, references=references)

    @property
    def unsearched(self) -> np.ndarray:
        """By k, how much the columns that were not searched add to the log of the cost."""
        whole, searched = costs_of(self.fits), costs_of(self._found)
        return np.log(
            np.divide(whole, searched, out=np.ones(len(whole)), where=whole * searched > 0)
        )

    def extend(self, k_max: int) -> None:
        reach = self.rows.distinct(k_max + 1)
        self.k_max = min(k_max, reach)
        self._found = widen(self._searched, self._found, reach, self.seed)
        self.fits += each(self._in_all_columns, self._found[len(self.fits) :])

    def _in_all_columns(self, fit: Fit) -> Fit:
        if self._searched is self.rows:
            return fit
        return SEARCH.settle(self.rows, cluster_means(self.rows, fit.labels, fit.k))

    @property
    def row_silhouettes(self) -> np.ndarray:
        """k × rows. Each pass measures every pair of rows, so new fits wait until one is needed."""
        if added := self.fits[len(self._silhouettes) :]:
            table = silhouette_table(self.turned, [fit.labels for fit in added])
            self._silhouettes = np.vstack([self._silhouettes, table])
        return self._silhouettes

    def extend_while_rising(self) -> None:
        most = self.rows.distinct(min(_MOST_CLUSTERS, self.rows.count // 10))
        while self.k_max < most and (promise := self._promising_k(most)):
            self.extend(min(most, max(round(1.25 * promise), round(1.5 * self.k_max))))

    def _promising_k(self, most: int) -> int | None:
        """A k at or past the end of the sweep whose clusters still look real."""
        last = self.k_max
        dips = self.dips(last)
        if (
            dips
            and np.quantile(dips.strengths, _MAY_BE_WEAK) >= _PROMISING
            and not self._overshot(dips)
        ):
            return last
        best = peak(silhouettes := self.silhouettes) or 1
        if best >= last - 1 and _looks_real(self.dips(best)):
            return best
        # Many small clusters can look like one even spread until k is near their number.
        ks = [k for k in (2 * last, 4 * last, 8 * last) if k <= most]
        if not ks or self.points.shape[1] > _PROBED_AXES:
            return None
        probes = each(lambda k: _PROBE.fit(self.rows, k, np.random.default_rng([self.seed, k])), ks)
        scores = self._mean(silhouette_table(self.rows, [probe.labels for probe in probes]))
        for probe, score in zip(probes, scores, strict=True):
            if score > silhouettes[best - 1] and _looks_real(self._test(self._smoothed(probe))):
                return probe.k
        return None

    def _overshot(self, dips: Dips) -> bool:
        """Whether the clusters added since a sharp bend have mostly cut real ones in two.

        Among dozens of clusters, a few such cuts hide in the share of weak `dips` that is allowed.
        """
        sharp = np.flatnonzero(sharpness(costs_of(self.fits))[: self.k_max] >= SHARP_BEND) + 1
        if not len(sharp) or not (at_bend := self.dips(sharp[-1])) or at_bend.weakest < _PROMISING:
            return False
        cuts = np.count_nonzero(dips.strengths < _PROMISING)
        return bool(cuts >= max(2, (self.k_max - sharp[-1]) / 2))

    @property
    def silhouettes(self) -> np.ndarray:
        return self._mean(self.row_silhouettes[: self.k_max])

    def dips(self, k: int) -> Dips | None:
        """None where there is one cluster, or one of them is a handful."""
        if k not in self._dips:
            self._dips[k] = self._test(self.smooth_fits[k - 1])
        return self._dips[k]

    def _test(self, fit: Fit) -> Dips | None:
        if fit.k == 1 or np.bincount(fit.labels).min() < fewest_members(self.rows.count):
            return None
        return measure_dips(self.points, self.weights, fit.labels)

    def _smoothed(self, fit: Fit) -> Fit:
        if self.smooth is None:
            return fit
        return SEARCH.settle(self.smooth, cluster_means(self.smooth, fit.labels, fit.k))

    def _mean(self, table: np.ndarray) -> np.ndarray:
        return np.average(table, axis=1, weights=self.rows.weights)


def costs_of(fits: Sequence[Fit]) -> np.ndarray:
    return np.array([fit.inertia for fit in fits])


def _looks_real(dips: Dips | None) -> bool:
    return dips is not None and np.median(dips.strengths) >= _PROMISING
