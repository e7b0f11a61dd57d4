"""Everything that is said about the clusters, gathered in one record."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import pandas as pd
from pandas.api.types import is_datetime64_any_dtype

from kmeans_toolkit.explain.confusion import Confusion, as_periods, compare_with_label, is_a_measure
from kmeans_toolkit.explain.membership import Membership, too_few
from kmeans_toolkit.explain.names import name_clusters, name_withheld
from kmeans_toolkit.explain.profiles import (
    NumberProfile,
    Profile,
    are_years,
    centres,
    profile_categories,
    profile_numbers,
)
from kmeans_toolkit.explain.projection import Projection, project
from kmeans_toolkit.explain.rules import Rule, find_breaks, find_rule
from kmeans_toolkit.explain.traits import Total, Trait, find_totals, find_traits
from kmeans_toolkit.preparation.cleaning import FEWEST_SHARING, holds_numbers
from kmeans_toolkit.preparation.roles import Column
from kmeans_toolkit.wording import Notation

SEARCHED_ROWS = 10_000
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


@dataclass(frozen=True, eq=False)
class Explanation:
    clusters: tuple[Cluster, ...]  # in order of number
    profiles: pd.DataFrame  # cluster by feature: the mean, or the commonest category
    overall: pd.Series  # the same for all rows together
    deviations: pd.DataFrame  # numeric features' means, in standard deviations from overall
    spreads: pd.Series  # those standard deviations
    notations: Mapping[str, Notation]
    known: pd.DataFrame  # cluster by feature: how many cells each figure rests on
    # The share of each feature's variance between clusters, largest first. For numbers, it is that
    # of the values or of their ranks, whichever is larger.
    separation: pd.Series
    rank_separation: pd.Series
    breaks: tuple[float, ...]  # the borders between clusters, where one number decides them
    projection: Projection
    confusion: Confusion | None
    means: pd.DataFrame  # cluster by measurement: every numeric column, constant ones too
    sample: pd.DataFrame  # the measurements of the plotted rows, indexed by cluster number
    sample_weights: np.ndarray  # how much of the table each plotted row stands for
    weighted: bool
    show_rows: bool

    @property
    def rows(self) -> int:
        return sum(cluster.size for cluster in self.clusters)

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
    weights: np.ndarray | None = None,
    names: Mapping[int, str],
    show_rows: bool = False,
    exemplars: Mapping[int, int] | None = None,
    rng: np.random.Generator,
) -> Explanation:
    """Describe the clusters that `labels` gives to the rows of `frame`, in its own units.

    Sizes, means, shares and the scores of rules come from every row. The choice of traits and
    rules, and the shapes of distributions, come from a sample that holds every cluster.
    `exemplars` gives, by cluster number, the position of the row that is its centre.
    """
    everyone = Membership.of(np.asarray(labels), weights)
    sample = everyone.sample(SEARCHED_ROWS, 200, rng)
    plotted = everyone.sample(PLOTTED_ROWS, 20, rng)
    numbers = pd.Index(everyone.numbers, name="cluster")

    def profiles_of(*roles: str) -> list[Profile]:
        return [
            _profile(frame[column.name], column, everyone, sample)
            for column in columns
            if column.role in roles
            if column.kind in ("number", "category") or is_datetime64_any_dtype(frame[column.name])
        ]

    features, descriptors = profiles_of("feature"), profiles_of("descriptor")
    numeric = {p.name: p for p in features if isinstance(p, NumberProfile)}
    ranked = sorted(features, key=lambda profile: -profile.separation)
    withheld = too_few(everyone.sizes, show_rows)
    traits_in = partial(find_traits, sample=sample, show_rows=show_rows)
    traits = traits_in(features, limit=6, naming=True)
    outcomes = traits_in(profiles_of("label"), limit=1)
    results = {column.name for column in columns if column.is_outcome}
    foremost = traits_in([p for p in descriptors if p.name in results], limit=2)
    described = traits_in([p for p in descriptors if p.name not in results], limit=4)
    totals = find_totals([*features, *descriptors], everyone.k, show_rows=show_rows)
    by_name = {profile.name: profile for profile in features}
    tiny = zip(numbers[withheld].tolist(), everyone.sizes[withheld], strict=True)
    given = {number: name_withheld(number, size) for number, size in tiny} | dict(names)
    named = name_clusters(dict(zip(numbers.tolist(), traits, strict=True)), given, by_name)

    def cluster(code: int, number: int) -> Cluster:
        candidates = [*(by_name[trait.column] for trait in traits[code]), *ranked[:RULE_COLUMNS]]
        members = np.flatnonzero(everyone.codes == code) if show_rows else np.arange(0)
        nearest = members[np.argsort(distances[members], kind="stable")]
        central = [exemplars[number]] if exemplars and show_rows else []
        anonymous = show_rows or everyone.sizes[code] >= FEWEST_SHARING
        return Cluster(
            number=number,
            name=named[number],
            size=int(everyone.sizes[code]),
            share=float(everyone.masses[code] / everyone.masses.sum()),
            traits=traits[code],
            outcome=next(iter(outcomes[code]), None) if anonymous else None,
            descriptors=(foremost[code] + described[code])[:4] if anonymous else (),
            totals=totals[code],
            rule=find_rule(candidates, code, everyone, sample),
            typical=_row_names(frame, columns, nearest[:LISTED_ROWS]),
            outlying=_row_names(frame, columns, nearest[LISTED_ROWS:][::-1][:LISTED_ROWS]),
            exemplar="".join(_row_names(frame, columns, np.array(central))),
            withheld=bool(withheld[code]),
        )

    label = next((frame[column.name] for column in columns if column.role == "label"), None)
    measured = {
        name: numeric.get(name) or profile_numbers(frame[name], everyone, plotted)
        for name in _measurements(frame, columns)
    }
    deviations = {name: (p.means - p.mean) / (p.spread or np.inf) for name, p in numeric.items()}
    return Explanation(
        clusters=tuple(cluster(code, number) for code, number in enumerate(numbers.tolist())),
        profiles=pd.DataFrame({p.name: centres(p)[0] for p in features}, index=numbers),
        overall=pd.Series({p.name: centres(p)[1] for p in features}),
        deviations=pd.DataFrame(deviations, index=numbers),
        spreads=pd.Series({name: p.spread for name, p in numeric.items()}, dtype=float),
        notations={name: profile.notation for name, profile in numeric.items()},
        known=pd.DataFrame({p.name: p.known for p in features}, index=numbers),
        rank_separation=pd.Series({n: p.rank_separation for n, p in numeric.items()}, dtype=float),
        separation=pd.Series({p.name: p.separation for p in ranked}, dtype=float),
        breaks=() if withheld.any() else find_breaks(features, everyone),
        projection=project(points, point_columns, everyone, plotted.rows, rng),
        confusion=None if label is None else compare_with_label(label, everyone, plotted.rows),
        means=pd.DataFrame({name: p.means for name, p in measured.items()}, index=numbers),
        sample=pd.DataFrame(
            {name: profile.values[plotted.rows] for name, profile in measured.items()},
            index=numbers[plotted.codes],
        ),
        sample_weights=plotted.weights,
        weighted=weights is not None,
        show_rows=show_rows,
    )


def _profile(cells: pd.Series, column: Column, everyone: Membership, sample: Membership) -> Profile:
    if is_datetime64_any_dtype(cells):
        return profile_categories(as_periods(cells), everyone)
    if column.role == "label":
        averaged = is_a_measure(cells)
    elif column.role == "descriptor" and column.kind == "category" and holds_numbers(cells):
        levels = cells.dropna().unique().astype(float)
        averaged = len(levels) > 10 and are_years(levels)
    else:
        averaged = column.kind == "number"
    if averaged:
        return profile_numbers(cells, everyone, sample)
    return profile_categories(cells, everyone)


def _measurements(frame: pd.DataFrame, columns: Sequence[Column]) -> list[str]:
    """Numeric columns that take part, and constant ones, such as an image's blank corners."""
    return [
        c.name
        for c in columns
        if c.role in ("feature", "descriptor")
        or (c.role == "unused" and frame[c.name].nunique() == 1)
        if holds_numbers(frame[c.name])
    ]


def _row_names(frame: pd.DataFrame, columns: Sequence[Column], rows: np.ndarray) -> tuple[str, ...]:
    """Rows by their identifiers, or else by their place in the table, counted from 1."""
    identifiers = [column.name for column in columns if column.role == "identifier"][:2]

    def name(row: int) -> str:
        cells = [frame[column].iloc[row] for column in identifiers]
        index = frame.index[row]
        place = f"row {index + 1}" if isinstance(index, int | np.integer) else str(index)
        return " · ".join(str(cell) for cell in cells if pd.notna(cell)) or place

    return tuple(map(name, rows))
