"""Replace the figures of a sample's explanation by figures from every row."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np
import pandas as pd
import pyarrow as pa

from kmeans_toolkit.explain import Explanation
from kmeans_toolkit.explain.confusion import Confusion
from kmeans_toolkit.explain.explanation import Cluster
from kmeans_toolkit.explain.membership import Membership, ratio, too_few
from kmeans_toolkit.explain.names import name_clusters, name_withheld
from kmeans_toolkit.explain.profiles import as_floats
from kmeans_toolkit.explain.rules import Rule
from kmeans_toolkit.explain.traits import Total, Trait
from kmeans_toolkit.preparation.cleaning import as_categories
from kmeans_toolkit.spark.table import SparkTable
from kmeans_toolkit.wording import percent

_RARE_SLOTS = 256  # labels that the table does not list are kept apart by their hashes
_BAND = re.compile(r"(?:up|(?P<low>\S+)) to (?P<high>\S+)|over (?P<over>\S+)")

Sums = dict[str, np.ndarray]
Members = Callable[[pa.Table], tuple[pd.DataFrame, Membership]]


@dataclass(frozen=True)
class _Questions:
    """What each batch is asked. The answers add up, and their size is fixed."""

    anchors: pd.DataFrame  # the sample's means, from which squares lose no digits
    rules: tuple[Rule | None, ...]
    label: str | None
    levels: tuple[str, ...]
    binned: bool

    def answer(self, frame: pd.DataFrame, members: Membership) -> Sums:
        moments = np.empty((4, members.k, self.anchors.shape[1]))
        for at, (name, anchors) in enumerate(self.anchors.items()):
            offsets = as_floats(frame[name]) - anchors.to_numpy()[members.codes]
            known = ~np.isnan(offsets)
            offsets[~known] = 0
            moments[:, :, at] = [
                members.count(known),
                *map(members.total, (known, offsets, offsets**2)),
            ]
        met = np.zeros((members.k, members.k), int)
        for code, rule in enumerate(self.rules):
            tests = [c.admits(frame[c.column]) for c in (rule.conditions if rule else ())]
            if tests:
                met[code] = np.bincount(members.codes[np.all(tests, axis=0)], minlength=members.k)
        sums = {"sizes": members.sizes, "masses": members.masses, "moments": moments, "met": met}
        if self.label:
            slots, count = self._slots(frame[self.label]), len(self.levels) + _RARE_SLOTS
            sums["counts"] = members.tally(slots, count, weighted=False)
            sums["label masses"] = members.tally(slots, count)
        return sums

    def _slots(self, label: pd.Series) -> np.ndarray:
        """Each row's line of the confusion table, a rare slot after those, or -1."""
        if self.binned:
            values = as_floats(label)
            slots = np.where(np.isnan(values), -1, len(self.levels))
            for line, name in enumerate(self.levels):
                if band := _BAND.fullmatch(name.replace(",", "").replace("−", "-")):
                    low, high = band["low"] or band["over"] or "-inf", band["high"] or "inf"
                    slots[(values > float(low)) & (values <= float(high))] = line
            return slots
        if label.dtype.kind == "M":
            label = label.dt.strftime("%Y-%m" if "-" in self.levels[0] else "%Y")
        positions, names = as_categories(label)
        rare = pd.util.hash_array(np.array(names, object)) % _RARE_SLOTS
        listed = pd.Index(self.levels).get_indexer(pd.Index(names))
        slots = np.where(listed < 0, len(self.levels) + rare.astype(int), listed)
        return np.append(slots, -1)[positions]


def recount(
    table: SparkTable, members: Members, sampled: Explanation, names: Mapping[int, str]
) -> Explanation:
    """`members` gives a batch's placed rows, in their own units, and their clusters."""
    found, anchors = sampled.confusion, sampled.means.fillna(0)
    questions = _Questions(
        anchors,
        tuple(cluster.rule for cluster in sampled.clusters),
        *((found.column, tuple(found.table.index), found.binned) if found else (None, (), False)),
    )

    def count(batches: Iterator[pa.Table]) -> Iterator[Sums]:
        placed = (pair for pair in map(members, batches) if len(pair[0]))
        if answers := [questions.answer(*pair) for pair in placed]:
            yield reduce(_add, answers)

    sums = reduce(_add, table.map(count).collect())
    return _corrected(sampled, sums, anchors, names)


def _add(first: Sums, second: Sums) -> Sums:
    return {name: first[name] + second[name] for name in first}


def _corrected(
    sampled: Explanation, sums: Sums, anchors: pd.DataFrame, names: Mapping[int, str]
) -> Explanation:
    cells, known, offsets, squares = sums["moments"]
    means = anchors + ratio(offsets, known)
    totals = means * known
    overall = totals.sum() / known.sum(axis=0)
    between = ((means - overall) ** 2 * known).sum()
    variation = between + np.nansum(squares - ratio(offsets**2, known), axis=0).clip(0)
    features, varies = list(sampled.profiles), variation > 1e-26 * overall**2 * known.sum(axis=0)
    spreads = np.sqrt(variation / known.sum(axis=0)).where(varies, np.inf)
    separation = (between / variation).where(varies, 0.0)[features]
    separation = separation.clip(lower=sampled.rank_separation)
    sizes, masses, found = sums["sizes"], sums["masses"], sampled.confusion
    withheld = too_few(sizes, sampled.show_rows)

    def measured(trait: Trait, number: int) -> Trait:
        if trait.category is not None or trait.column not in sampled.notations:
            return trait
        notation = sampled.notations[trait.column]
        inside = float(means.loc[number, trait.column])
        if trait.direction == "none" and inside:
            trait = replace(trait, direction="low")
        return _restated(trait, inside, float(overall[trait.column]), notation.write)

    def outcome(trait: Trait | None, code: int) -> Trait | None:
        if not trait or not found or trait.category not in found.table.index:
            return trait
        held = sums["label masses"][:, found.table.index.get_loc(trait.category)]
        return _restated(trait, held[code] / masses[code], held.sum() / masses.sum(), percent)

    def cluster(code: int, old: Cluster) -> Cluster:
        met, shares = sums["met"][code], totals.iloc[code] / totals.sum()
        scores = float(met[code] / max(met.sum(), 1)), float(met[code] / sizes[code])
        return replace(
            old,
            size=int(sizes[code]),
            withheld=bool(withheld[code]),
            share=float(masses[code] / masses.sum()),
            traits=tuple(measured(trait, old.number) for trait in old.traits),
            outcome=outcome(old.outcome, code),
            totals=tuple(
                Total(t.column, float(np.nan_to_num(shares[t.column]))) for t in old.totals
            ),
            rule=old.rule and replace(old.rule, precision=scores[0], coverage=scores[1]),
        )

    clusters = [cluster(code, old) for code, old in enumerate(sampled.clusters)]
    tiny = {c.number: name_withheld(c.number, c.size) for c in clusters if c.withheld}
    traits = {c.number: c.traits for c in clusters}
    named = name_clusters(traits, {**tiny, **names}, features)  # afresh: a name can quote a mean
    return replace(
        sampled,
        clusters=tuple(replace(c, name=named[c.number]) for c in clusters),
        profiles=means[features],
        overall=overall[features],
        known=pd.DataFrame(cells.astype(int), anchors.index, anchors.columns)[features],
        deviations=((means - overall) / spreads)[features],
        spreads=spreads.where(varies, 0.0)[features],
        separation=separation.sort_values(ascending=False, kind="stable"),
        confusion=found
        and _confusion(found, sums["counts"].T, ratio(sums["label masses"].T, masses)),
        means=means,
    )


def _restated(trait: Trait, inside: float, overall: float, write: Callable[[float], str]) -> Trait:
    return replace(
        trait,
        inside=inside,
        overall=overall,
        inside_text=write(inside),
        overall_text=write(overall),
    )


def _confusion(sampled: Confusion, counts: np.ndarray, shares: np.ndarray) -> Confusion:
    """`counts` and `shares` have a line for each of the sample's levels, then the rare slots."""
    levels = sampled.table.index

    def pooled(lines: np.ndarray) -> pd.DataFrame:
        table = pd.DataFrame(lines[: len(levels)], levels, sampled.table.columns)
        if counts[len(levels) :].any():
            pool = "other (rare values)" if "other (rare values)" in levels else "other"
            rare = lines[len(levels) :].sum(axis=0)
            table.loc[pool] = rare + (table.loc[pool] if pool in levels else 0)
        return table

    table = pooled(counts)
    by_label, by_cluster, rows = counts.sum(axis=1), counts.sum(axis=0), counts.sum()
    both, label, cluster, anyhow = (
        np.sum(n * (n - 1.0)) for n in (counts, by_label, by_cluster, rows)
    )  # ordered pairs of rows
    chance = label * cluster / (anyhow or 1)
    room = (label + cluster) / 2 - chance
    return replace(
        sampled,
        table=table,
        shares=pooled(shares),
        purity=float(counts.max(axis=0).sum() / rows),
        baseline=float(by_label.max() / rows),
        adjusted_rand=float((both - chance) / room) if room else 1.0,
        sample=sampled.sample.set_categories(table.index),
    )
