"""Learn the distance along with the clusters, and keep it where the evidence supports it.

This is discriminative k-means. A mixture with one shared covariance gives a linear map, in which
columns that carry no groups count for little, and correlated ones count once.
"""

from collections import defaultdict
from dataclasses import replace
from functools import cached_property
from typing import Self

import numpy as np

from kmeans_toolkit.engine.euclidean import Euclidean, cluster_means
from kmeans_toolkit.errors import TooFewRows
from kmeans_toolkit.selection import starts
from kmeans_toolkit.selection.coordinates import to_points
from kmeans_toolkit.selection.dips import EVIDENT, TRACE
from kmeans_toolkit.selection.evidence import Evidence
from kmeans_toolkit.selection.mixture import Mixture, fit_mixture
from kmeans_toolkit.selection.splits import Split
from kmeans_toolkit.selection.stability import agreement, bootstrap
from kmeans_toolkit.selection.sweeping import FIRST_RANGE, SEARCH, fewest_members, fit_at

FEWEST_ROWS, MOST_ROWS = 30, 2_000
_RESAMPLED_ROWS = 1_000
_PATIENCE = 5  # values of k in a row that do not improve the BIC
_BIC_MARGIN = 2  # real groups are never quite t-shaped, so one more cluster always gains a little
_SAME = 0.97  # with this share of rows in common, the plain distance does as well
_WORTH_TELLING = 0.75  # of the variance that plain k-means explains; see `Split.explained`
MOST_SEGMENTS = 6  # without groups, a finer split is too much to tell
_MORE_CHANCES = 0.4  # how much stronger slight dips must be for each factor of e in their number
_ROWS_TO_SEE_FLAGS = 200  # a column with two values in so many rows hardly has a third


class Learner:
    """The likeliest mixtures at each k, fitted to rows with their ties spread out."""

    def __init__(self, evidence: Evidence, plain_k: int, plain_groups: bool) -> None:
        # It outlives the evidence, whose copies of a wide table are not worth keeping.
        self._rows, self._plain_k, self.seed = evidence.rows, plain_k, evidence.seed
        self._plain_groups = plain_groups
        rng, raw = np.random.default_rng([self.seed, 5]), to_points(evidence.rows)
        self._chosen = np.sort(rng.permutation(evidence.rows.count)[:MOST_ROWS])
        smooth = raw if evidence.smooth is None else evidence.smooth.data
        if evidence.rows.count > MOST_ROWS:
            smooth = smooth[self._chosen]
        self._plain_labels = [fit.labels for fit in evidence.fits]
        self._smooth_labels = [fit.labels[self._chosen] for fit in evidence.smooth_fits]
        self._space = starts.search_space(smooth)
        self._origin = smooth.mean(axis=0) @ self._space
        self._points = smooth @ self._space - self._origin
        self._raw = raw @ self._space - self._origin
        self._weights = evidence.weights[self._chosen] / evidence.weights[self._chosen].mean()
        self._mixtures: dict[int, list[Mixture]] = defaultdict(list)
        self._splits: dict[int, list[Split]] = defaultdict(list)
        self._beyond: dict[int, list[Split]] = {}  # for a k that was asked for after the sweep

    @classmethod
    def of(cls, evidence: Evidence, plain_k: int, plain_groups: bool) -> Self | None:
        """None where there is nothing to learn, or more clusters than it could learn from.

        `plain_k` is the k that the plain distance supports, as groups if `plain_groups`.
        """
        if evidence.rows.count < FEWEST_ROWS or evidence.k_max < 2 or plain_k > FIRST_RANGE:
            return None
        learner = cls(evidence, plain_k, plain_groups)
        if learner._points.shape[1] < 2:
            return None
        learner._sweep(min(evidence.k_max, FIRST_RANGE))
        return learner

    @cached_property
    def clear_levels(self) -> list[int]:
        """The values of k at which some split is clear."""
        return [k for k, at in sorted(self._splits.items()) if any(s.is_clear for s in at)]

    @cached_property
    def has_groups(self) -> bool:
        """A search finds a single dip by chance now and then, so the BIC must agree with one."""
        return self._plain_groups or any(
            (k > 2 or self._improves(2, split.log_likelihood)) and split.shows_groups
            for k, splits in self._splits.items()
            for split in splits
        )

    @cached_property
    def finest(self) -> Split | None:
        """The finest split that the evidence supports, unless the plain distance does as well."""
        if not self.has_groups and self._mostly_flags():
            return None
        for k in sorted(self._splits, reverse=True):
            if k < self._plain_k or (k > MOST_SEGMENTS and not self.has_groups):
                continue
            if counting := [split for split in self._splits[k] if self._counts(split)]:
                best = max(counting, key=lambda split: split.mean_support)
                return None if k == self._plain_k and self._is_plain(best) else best
        return None

    def split_at(self, k: int) -> Split | None:
        """The best supported split into k clusters, or None if the plain distance should serve."""
        if self.finest and k == self.finest.k:
            # Groups that only the learned distance showed are found in the plain one by luck.
            return self.finest if self.has_groups or not self._is_plain(self.finest) else None
        count = len(self._points)
        if k == self._plain_k or not 2 <= k <= count // fewest_members(count):
            return None
        if k not in self._mixtures and k not in self._beyond:
            self._beyond[k] = self._beyond_the_sweep(k)
        splits = self._beyond.get(k, self._splits.get(k))
        worthy = [
            split
            for split in splits or ()
            if split.is_clear or (self._tells_much(split) and split.mean_support >= EVIDENT)
        ]
        best = max(worthy, key=lambda split: split.mean_support, default=None)
        return None if best is None or self._is_plain(best) else best

    def supports(self, last: int) -> np.ndarray:
        """At k = 1 … `last`, the best support for a split's weakest dip. NaN without a trace."""
        best = np.full(last, np.nan)
        for k, splits in self._splits.items():
            found = [s.support(s.weakest) for s in splits if s.reaches(TRACE)]
            best[k - 1] = max(found, default=np.nan)
        return best

    def stability(self, labels: np.ndarray, k: int, seed: int) -> np.ndarray:
        """Hennig's bootstrap of the evidence's rows, in which each resample learns its own map."""
        some = np.random.default_rng(seed).permutation(len(self._points))[:_RESAMPLED_ROWS]
        points, raw = self._points[some], self._raw[self._chosen[some]]
        labels = labels[self._chosen[some]]

        def relearn(drawn: np.ndarray, weights: np.ndarray, rng: np.random.Generator) -> np.ndarray:
            weights = weights / weights.mean()
            own = np.unique(labels[drawn], return_inverse=True)[1]
            tries = own, starts.k_means_start(points[drawn], weights, k, rng)
            found = [fit_mixture(points[drawn], weights, t) for t in tries if t is not None]
            if not (best := max(filter(None, found), key=_likelihood, default=None)):
                return np.zeros(len(drawn), int)
            axes = best.discriminants
            return Euclidean().hold(raw[drawn] @ axes).labels(best.means @ axes)

        return bootstrap(
            labels, self._weights[some], k, relearn, seed, points.size * points.shape[1]
        )

    def _mostly_flags(self) -> bool:
        """Any two related yes/no columns leave a dip, so there a slight one supports nothing."""
        some = self._rows.part(self._chosen[:_ROWS_TO_SEE_FLAGS])
        at_an_end = (some == some.min(axis=0)) | (some == some.max(axis=0))
        return bool(at_an_end.all(axis=0).mean() > 0.5)

    def _counts(self, split: Split) -> bool:
        """Whether a split is clear, or has slight dips, a better BIC and much to tell."""
        # Every k is one more chance for a slight dip to appear.
        return split.is_clear or (
            self._tells_much(split)
            and self._improves(split.components, split.log_likelihood, split.from_k_means)
            and split.reaches(TRACE + _MORE_CHANCES * np.log(split.k - 1))
        )

    def _tells_much(self, split: Split) -> bool:
        """Whether it explains nearly as much as plain k-means, or as groups that are clear."""
        clear = self._splits[self.clear_levels[-1]] if self.clear_levels else []
        usual = max((other.explained for other in clear if other.is_clear), default=1)
        return split.explained >= _WORTH_TELLING * min(usual, 1)

    def _improves(self, k: int, log_likelihood: float, from_k_means: bool = False) -> bool:
        """By the BIC, over the likeliest fit with a cluster fewer, or that from the same start."""
        count, axes = self._points.shape
        coarser = max(map(_likelihood, self._mixtures[k - 1][: 1 if from_k_means else None]))
        return bool(log_likelihood - coarser > _BIC_MARGIN * (axes + 1) / 2 * np.log(count))

    def _is_plain(self, split: Split) -> bool:
        plain = self._plain_labels
        return split.k <= len(plain) and agreement(split.labels, plain[split.k - 1]) >= _SAME

    def _sweep(self, last: int) -> None:
        """Upwards from each start, then downwards by merging the least separated clusters."""
        self._try(np.zeros(len(self._points), int))
        view, idle = starts.local_view(self._points), 0
        for k in range(2, last + 1):
            if not self._mixtures.get(k - 1) or idle == _PATIENCE:
                break
            rng = np.random.default_rng([self.seed, k])
            self._try(self._smooth_labels[k - 1], from_k_means=True)
            self._try(starts.k_means_start(view[:, : min(k - 1, 3)], self._weights, k, rng))
            self._try(starts.split_start(self._points, max(self._mixtures[k - 1], key=_likelihood)))
            gains = (self._improves(k, m.log_likelihood) for m in self._mixtures.get(k, ()))
            idle = 0 if any(gains) else idle + 1
        for k in range(max(self._mixtures, default=0), 2, -1):
            finer = max(self._mixtures[k], key=_likelihood)
            self._try(starts.merged(finer.labels, closest := starts.closest_pair(finer)))
            split = max(self._splits.get(k, ()), key=_likelihood, default=None)
            if split and (split.components, split.weakest.pair) != (k, closest):
                self._try(starts.merged(split.labels[self._chosen], split.weakest.pair))

    def _beyond_the_sweep(self, k: int) -> list[Split]:
        if self._rows.distinct(k) < k:
            return []
        start = fit_at(self._rows, k, self.seed).labels[self._chosen]
        mixture = fit_mixture(self._points, self._weights, start)
        split = self._split(mixture, True, start) if mixture else None
        return [split] if split and split.k == k else []

    def _try(self, start: np.ndarray | None, from_k_means: bool = False) -> None:
        if start is None or not (mixture := fit_mixture(self._points, self._weights, start)):
            return
        known = self._mixtures[mixture.k]
        is_new = all(agreement(mixture.labels, other.labels) < 1 for other in known)
        known.append(mixture)
        if is_new and (split := self._split(mixture, from_k_means)):
            self._splits[split.k].append(split)

    def _split(
        self, mixture: Mixture, from_k_means: bool, plain: np.ndarray | None = None
    ) -> Split | None:
        """Lloyd's algorithm on the mixture's discriminants. Handfuls of rows are left out."""
        fewest = fewest_members(len(self._points))
        proper = np.bincount(mixture.labels, minlength=mixture.k) >= fewest
        if (k := int(proper.sum())) < 2:
            return None
        kept, means = proper[mixture.labels], mixture.means[proper]
        axes = replace(mixture, means=means).discriminants
        points, weights = self._points[kept], self._weights[kept]
        try:
            fit = SEARCH.settle(Euclidean().hold(points @ axes, weights), means @ axes)
        except TooFewRows:
            return None
        if np.bincount(fit.labels).min() < fewest:
            return None
        if plain is None:
            plain = self._smooth_labels[k - 1]
        return Split(
            space=self._space,
            discriminants=axes,
            centres=fit.centres + self._origin @ axes,
            labels=Euclidean().hold(self._raw @ axes).labels(fit.centres),
            seed=self.seed,
            log_likelihood=mixture.log_likelihood,
            components=mixture.k,
            from_k_means=from_k_means,
            explained=_between(points, weights, fit.labels)
            / (_between(self._points, self._weights, plain) or np.inf),
            tested=(points @ mixture.whitening, weights, fit.labels),
        )


def _likelihood(fitted: Mixture | Split) -> float:
    return fitted.log_likelihood


def _between(points: np.ndarray, weights: np.ndarray, labels: np.ndarray) -> float:
    """The sum of squares between clusters."""
    labels = np.unique(labels, return_inverse=True)[1]
    masses = np.bincount(labels, weights)
    means = cluster_means(Euclidean().hold(points, weights), labels, len(masses))
    return float(masses @ ((means - masses @ means / masses.sum()) ** 2).sum(axis=1))
