"""Everything that is said about the clusters, gathered in one record."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from kmeans_toolkit.explain.banner import banner_of
from kmeans_toolkit.explain.categories import float_blocks
from kmeans_toolkit.explain.confusion import Confusion, confusion_of
from kmeans_toolkit.explain.findings import Outcome, find_outcome
from kmeans_toolkit.explain.glossary import Glossary
from kmeans_toolkit.explain.leanings import Leaning
from kmeans_toolkit.explain.membership import Membership, ratio, too_few
from kmeans_toolkit.explain.names import Origin
from kmeans_toolkit.explain.profiles import (
    NumberProfile,
    Profile,
    centres,
    stacked,
)
from kmeans_toolkit.explain.profiling import Profiling
from kmeans_toolkit.explain.projection import Projection, part, project
from kmeans_toolkit.explain.rules import Rule, find_breaks, find_rules
from kmeans_toolkit.explain.statistics import Moments, Statistics, Task, Totalling
from kmeans_toolkit.explain.totals import Concentration, Total, find_concentration
from kmeans_toolkit.explain.traits import Trait
from kmeans_toolkit.preparation.cleaning import FEWEST_SHARING
from kmeans_toolkit.preparation.roles import Column
from kmeans_toolkit.wording import Notation

PLOTTED_ROWS = 2_500
LISTED_ROWS = 3
RULE_COLUMNS = 8  # a rule often needs a column that marks a neighbour, not the cluster itself


@dataclass(frozen=True)
class Cluster:
    number: int
    name: str
    size: int
    share: float  # of the total weight, which without weights is the rows
    traits: tuple[Trait, ...]  # from the features
    outcome: Trait | None  # from the label
    descriptors: tuple[Trait, ...]  # from other columns that had no say in the clustering
    totals: tuple[Total, ...]
    rule: Rule | None
    typical: tuple[str, ...]  # rows by name, nearest the centre first; only under show_rows
    outlying: tuple[str, ...]  # likewise, farthest first
    exemplar: str = ""  # likewise, the row that is the centre, where one is
    withheld: bool = False  # it has too few rows for its figures to be shared
    leaning: Leaning | None = None  # what marks it, if it has no trait
    origin: Origin = Origin()  # of the name, if it was made from the traits  # noqa: RUF009

    @property
    def concentration(self) -> Concentration | None:
        """An amount of which it holds far more than its share, if there is one."""
        return find_concentration(self.number, self.share, self.totals)


@dataclass(frozen=True, eq=False)
class Explanation:
    clusters: tuple[Cluster, ...]  # in order of number
    profiles: pd.DataFrame  # cluster by feature: the mean, or the commonest category
    overall: pd.Series  # the same for all rows together
    deviations: pd.DataFrame  # numeric features' means, in standard deviations from overall
    spreads: pd.Series  # those standard deviations
    notations: Mapping[str, Notation]  # of every column that has means
    known: pd.DataFrame  # cluster by feature: how many cells each figure rests on
    # The share of each feature's variance between clusters, largest first. For numbers, it is that
    # of the values or of their ranks, whichever is larger.
    separation: pd.Series
    breaks: tuple[float, ...]  # the borders between clusters, where one number decides them
    projection: Projection
    parting: Projection | None  # the view in which the clusters part best, in a learned distance
    confusion: Confusion | None
    means: pd.DataFrame  # cluster by measurement: every numeric column, constant ones too
    sample: pd.DataFrame  # the measurements of the plotted rows, indexed by cluster number
    sample_weights: np.ndarray  # how much of the table each plotted row stands for
    profiling: Profiling
    glossary: Glossary
    weighted: bool
    show_rows: bool

    @property
    def rows(self) -> int:
        return sum(cluster.size for cluster in self.clusters)

    @property
    def statistics(self) -> Statistics:
        return self.profiling.statistics

    @cached_property
    def banner(self) -> pd.DataFrame:
        """See `Analysis.banner`."""
        roles = {name: column.role for name, column in self.profiling.columns.items()}
        numbers = [cluster.number for cluster in self.clusters]
        found = self.profiling.profiles, roles, self.statistics, numbers, self.glossary
        return banner_of(*found, show_rows=self.show_rows)

    @cached_property
    def outcome(self) -> Outcome | None:
        """See `Analysis.outcome`."""
        columns = self.profiling.columns
        named_so = [p for p in self.profiling.in_role("descriptor") if columns[p.name].is_outcome]
        candidates = self.profiling.in_role("label") or named_so
        return find_outcome(candidates, self.banner, self.confusion) if candidates else None

    @property
    def concentration(self) -> Concentration | None:
        """See `Analysis.concentration`."""
        quoted = max(self.clusters, key=lambda cluster: len(cluster.totals)).totals
        order = [total.column for total in quoted]
        return min(
            filter(None, (cluster.concentration for cluster in self.clusters)),
            key=lambda c: (c.column not in order[:1], c.share_of_rows - c.share_of_total),
            default=None,
        )

    @property
    def steps(self) -> pd.Series | None:
        """The features as numbers, where they are named in order like years or minutes.

        Names that count from 0 are an array's positions, and imply no order.
        """
        names = self.deviations.columns
        steps = pd.to_numeric(pd.Series(names, names), errors="coerce")
        if len(steps) < 5 or not (np.isfinite(steps).all() and steps.is_monotonic_increasing):
            return None
        return None if steps.iloc[0] == 0 and steps.iloc[-1] == len(steps) - 1 else steps

    @cached_property
    def withheld(self) -> pd.DataFrame:
        """Cluster by feature: whether a figure rests on too few cells to be shared."""
        thin = too_few(self.known.to_numpy(), self.show_rows)
        return pd.DataFrame(thin, self.known.index, self.known.columns)

    @cached_property
    def shareable_profiles(self) -> pd.DataFrame:
        """`profiles`, blank where they are withheld."""
        return self.profiles.mask(self.withheld)

    @property
    def shareable_deviations(self) -> pd.DataFrame:
        """`deviations`, blank where they are withheld."""
        return self.deviations.mask(self.withheld[self.deviations.columns])

    @property
    def shareable_overall(self) -> pd.Series:
        """`overall`, blank where the whole table has too few cells."""
        return self.overall.mask(too_few(self.known.to_numpy().sum(axis=0), self.show_rows))

    def telling(self, count: int) -> list[str]:
        """The numeric features that separate the clusters best."""
        return [name for name in self.separation.index if name in self.deviations][:count]


def explain_clusters(
    frame: pd.DataFrame,
    columns: Sequence[Column],
    labels: np.ndarray,
    points: np.ndarray,
    point_columns: Sequence[str],
    *,
    distances: np.ndarray,
    mapped: np.ndarray | None = None,
    weights: np.ndarray | None = None,
    names: Mapping[int, str],
    glossary: Glossary | None = None,
    show_rows: bool = False,
    exemplars: Mapping[int, int] | None = None,
    total: Totalling | None = None,
    rng: np.random.Generator,
) -> Explanation:
    """Describe clusters in their table's own units.

    Sizes, means, shares and the scores of rules come from every row. Ranks, the search for rules
    and the shapes of distributions come from a sample that holds every cluster.

    Parameters
    ----------
    frame : DataFrame
        The rows at hand: the whole table, or a sample of it.
    columns : sequence of Column
    labels : ndarray
        Each row's cluster number.
    points, point_columns : ndarray, sequence of str
        The rows as they were clustered, for the map, and the names of those columns.
    distances : ndarray
        From each row to its centre.
    mapped : ndarray, optional
        The rows on the axes of a learned distance.
    weights : ndarray, optional
    names : mapping
        By cluster number. Other clusters are named after their traits.
    glossary : Glossary, optional
        The columns' questions and scale words.
    show_rows : bool
        Whether rows may be named, and figures from very few of them given.
    exemplars : mapping, optional
        By cluster number, the position of the row that is its centre.
    total : callable, optional
        Adds up statistics over the whole table. By default, that is `frame`.
    rng : Generator

    Returns
    -------
    Explanation
    """
    everyone = Membership.of(np.asarray(labels), weights)
    glossary = glossary or Glossary()
    profiling = Profiling.of(
        frame, columns, everyone, rng, total=total, glossary=glossary, show_rows=show_rows
    )
    sample, plan, statistics = profiling.sample, profiling.plan, profiling.statistics
    sizes, masses, measured = statistics.sizes, statistics.masses, profiling.measured
    plotted = everyone.sample(PLOTTED_ROWS, 20, rng)
    numbers = pd.Index(everyone.numbers, name="cluster")

    def over_frame(task: Task, _columns: Sequence[str]) -> Any:
        return task(frame, everyone)

    features, descriptors = profiling.in_role("feature"), profiling.in_role("descriptor")
    numeric = {p.name: p for p in features if isinstance(p, NumberProfile)}
    ranked = sorted(features, key=lambda profile: -profile.separation)
    withheld = too_few(sizes, show_rows)
    traits, traits_in = profiling.traits, profiling.traits_in
    outcomes = traits_in(profiling.in_role("label"), limit=1)
    results = {column.name for column in columns if column.is_outcome}
    foremost = traits_in([p for p in descriptors if p.name in results], limit=2)
    described = traits_in([p for p in descriptors if p.name not in results], limit=4)
    totals, by_name = profiling.totals, profiling.profiles
    named = profiling.names(names)
    candidates = [[*(by_name[t.column] for t in own), *ranked[:RULE_COLUMNS]] for own in traits]
    rules = find_rules(candidates, plan.categories, sizes, sample, total or over_frame)

    def cluster(code: int, number: int) -> Cluster:
        members = np.flatnonzero(everyone.codes == code) if show_rows else np.arange(0)
        nearest = members[np.argsort(distances[members], kind="stable")]
        central = [exemplars[number]] if exemplars and show_rows else []
        anonymous = show_rows or sizes[code] >= FEWEST_SHARING
        return Cluster(
            number=number,
            name=named[number].text,
            size=int(sizes[code]),
            share=float(masses[code] / masses.sum()),
            traits=traits[code],
            outcome=next(iter(outcomes[code]), None) if anonymous else None,
            descriptors=(foremost[code] + described[code])[:4] if anonymous else (),
            totals=totals[code],
            rule=rules[code],
            typical=_row_names(frame, columns, nearest[:LISTED_ROWS]),
            outlying=_row_names(frame, columns, nearest[LISTED_ROWS:][::-1][:LISTED_ROWS]),
            exemplar="".join(_row_names(frame, columns, np.array(central))),
            withheld=bool(withheld[code]),
            leaning=profiling.leanings.get(number),
            origin=named[number].origin,
        )

    confusion = None
    for label, classes in plan.classes.items():
        shown, counted = frame[label].iloc[plotted.rows], statistics.classes[label]
        confusion = confusion_of(shown, classes, counted, everyone.numbers, masses)
    has_breaks = len(features) == len(numeric) == 1 and not withheld.any()
    deviations = [(p.means - p.mean) / (p.spread or np.inf) for p in numeric.values()]
    projection = project(points, point_columns, everyone, plotted.rows, rng)
    plotted_lines, done = np.empty((len(measured), len(plotted.rows))), 0
    for _, block in float_blocks(frame, measured, plotted.rows):
        plotted_lines[done : done + len(block)] = block
        done += len(block)
    return Explanation(
        clusters=tuple(cluster(code, number) for code, number in enumerate(numbers.tolist())),
        profiles=_centres(features, numbers),
        overall=pd.Series({p.name: centres(p)[1] for p in features}),
        deviations=_table(list(numeric), deviations, numbers),
        spreads=pd.Series({name: p.spread for name, p in numeric.items()}, dtype=float),
        notations={n: p.notation for n, p in by_name.items() if isinstance(p, NumberProfile)},
        known=_table([p.name for p in features], [p.known for p in features], numbers),
        separation=pd.Series({p.name: p.separation for p in ranked}, dtype=float),
        breaks=find_breaks(frame[features[0].name], everyone) if has_breaks else (),
        projection=projection,
        parting=None if mapped is None else part(mapped, projection, everyone, plotted.rows),
        confusion=confusion,
        means=_table(measured, _means([statistics.numbers[name] for name in measured]), numbers),
        sample=_table(measured, plotted_lines, numbers[plotted.codes]),
        sample_weights=plotted.weights,
        profiling=profiling,
        glossary=glossary,
        weighted=weights is not None,
        show_rows=show_rows,
    )


def _centres(features: Sequence[Profile], index: pd.Index) -> pd.DataFrame:
    means = [p.means for p in features if isinstance(p, NumberProfile)]
    if len(means) == len(features):
        return _table([p.name for p in features], means, index)
    return pd.DataFrame({p.name: centres(p)[0] for p in features}, index=index)


def _means(moments: Sequence[Moments]) -> list[np.ndarray]:
    if not moments:
        return []
    sums, masses, units = (stacked(moments, field) for field in ("sums", "masses", "unit"))
    return list(ratio(sums, masses) * units)


def _table(names: Sequence[str], lines: ArrayLike, index: pd.Index) -> pd.DataFrame:
    """A column for each line, in one block."""
    block = np.reshape(lines, (len(names), len(index)))
    return pd.DataFrame(block.T, index, list(names), copy=False)


def _row_names(frame: pd.DataFrame, columns: Sequence[Column], rows: np.ndarray) -> tuple[str, ...]:
    """Rows by their identifiers, or else by their place in the table, counted from 1."""
    identifiers = [column.name for column in columns if column.role == "identifier"][:2]

    def name(row: int) -> str:
        cells = [frame[column].iloc[row] for column in identifiers]
        index = frame.index[row]
        place = f"row {index + 1}" if isinstance(index, int | np.integer) else str(index)
        return " · ".join(str(cell) for cell in cells if pd.notna(cell)) or place

    return tuple(map(name, rows))
