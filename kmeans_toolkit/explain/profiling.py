"""From every column's profile to the clusters' traits and names."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from pandas.api.types import is_datetime64_any_dtype

from kmeans_toolkit.explain.categories import Categories, float_blocks, is_a_measure
from kmeans_toolkit.explain.glossary import Glossary
from kmeans_toolkit.explain.leanings import TELLING_GAP, Leaning, find_leaning
from kmeans_toolkit.explain.membership import Membership, too_few
from kmeans_toolkit.explain.names import Contrast, Name, column_words, name_clusters, name_withheld
from kmeans_toolkit.explain.profiles import (
    NumberProfile,
    Profile,
    are_years,
    profile_categories,
    profile_numbers,
)
from kmeans_toolkit.explain.statistics import Plan, Statistics, Totalling
from kmeans_toolkit.explain.totals import Total, amounts_among, find_concentration, find_totals
from kmeans_toolkit.explain.traits import Trait, find_traits
from kmeans_toolkit.preparation.cleaning import holds_numbers
from kmeans_toolkit.preparation.roles import Column

SEARCHED_ROWS = 10_000


@dataclass(frozen=True, eq=False, repr=False)
class Profiling:
    """The profiles of every feature, descriptor and label, and what they were made from."""

    frame: pd.DataFrame  # the rows at hand
    everyone: Membership  # of those rows
    sample: Membership
    columns: Mapping[str, Column]
    measured: list[str]  # every numeric column, constant ones too
    plan: Plan
    statistics: Statistics  # what `plan` found in every row of the table
    profiles: Mapping[str, Profile]
    glossary: Glossary
    show_rows: bool

    @classmethod
    def of(
        cls,
        frame: pd.DataFrame,
        columns: Sequence[Column],
        everyone: Membership,
        rng: np.random.Generator,
        *,
        total: Totalling | None = None,
        glossary: Glossary,
        show_rows: bool,
    ) -> Self:
        """Measure the rows at hand or, with `total`, the whole table that they are drawn from."""
        sample = everyone.sample(SEARCHED_ROWS, 200, rng)
        profiled, measured = _profiled(frame, columns), _measurements(frame, columns)
        plan = _plan(frame, columns, profiled, measured)
        statistics = total(plan.measure, plan.columns) if total else plan.measure(frame, everyone)

        by_name = {column.name: column for column in profiled}

        found: dict[str, Profile] = {}
        averaged = [name for name in by_name if name not in plan.categories]
        for names, sampled in float_blocks(frame, averaged, sample.rows):
            moments = [statistics.numbers[name] for name in names]
            found |= {p.name: p for p in profile_numbers(names, sampled, moments, sample)}
        for name, categories in plan.categories.items():
            is_tick = len(categories.values) == 1 and by_name[name].role != "feature"
            found[name] = profile_categories(
                frame[name],
                categories,
                statistics.categories[name],
                statistics,
                sample,
                is_tick=is_tick,
            )
        profiles = {name: found[name] for name in by_name}
        return cls(
            *(frame, everyone, sample, by_name, measured),
            *(plan, statistics, profiles, glossary, show_rows),
        )

    def in_role(self, *roles: str) -> list[Profile]:
        return [p for name, p in self.profiles.items() if self.columns[name].role in roles]

    def traits_in(
        self, profiles: Sequence[Profile], limit: int, naming: bool = False
    ) -> list[tuple[Trait, ...]]:
        return find_traits(
            profiles,
            self.sample,
            limit,
            glossary=self.glossary,
            show_rows=self.show_rows,
            naming=naming,
        )

    @cached_property
    def traits(self) -> list[tuple[Trait, ...]]:
        """Each cluster's traits among the features."""
        return self.traits_in(self.in_role("feature"), 6, naming=True)

    @cached_property
    def totals(self) -> list[tuple[Total, ...]]:
        """Each cluster's shares of the same few amounts."""
        amounts = amounts_among(self.in_role("feature", "descriptor", "label"))
        return [find_totals(amounts, code, self.show_rows) for code in range(self.everyone.k)]

    @cached_property
    def leanings(self) -> dict[int, Leaning]:
        """By cluster number, what marks those that have no trait."""
        numbers = [p for p in self.in_role("feature") if isinstance(p, NumberProfile)]
        return {
            number: leaning
            for code, number in enumerate(self.everyone.numbers.tolist())
            if not self.traits[code] and (leaning := find_leaning(numbers, self.sample, code))
        }

    def names(self, given: Mapping[int, str]) -> dict[int, Name]:
        """By cluster number: the given names, and for the rest, names made from their traits."""
        numbers, sizes = self.everyone.numbers.tolist(), self.statistics.sizes
        shares = self.statistics.masses / self.statistics.masses.sum()
        tiny = np.flatnonzero(too_few(sizes, self.show_rows))
        given = {numbers[at]: name_withheld(numbers[at], sizes[at]) for at in tiny} | dict(given)
        dominated = {
            number: found.column
            for number, share, totals in zip(numbers, shares, self.totals, strict=True)
            if (found := find_concentration(number, share, totals)) and found.share_of_total > 0.5
            if self.columns[found.column].role != "label"
        }
        columns = [*(p.name for p in self.in_role("feature")), *dominated.values()]
        words = column_words(columns, self.glossary.questions)
        traits = dict(zip(numbers, self.traits, strict=True))
        return name_clusters(traits, given, words, dominated, self._contrast, self.leanings)

    @cached_property
    def _standard_means(self) -> pd.DataFrame:
        """Cluster by numeric feature, in standard deviations; NaN where they may not be shared."""
        numeric = [p for p in self.in_role("feature") if isinstance(p, NumberProfile) and p.spread]
        means = [
            np.where(too_few(p.known, self.show_rows), np.nan, p.means / p.spread) for p in numeric
        ]
        table = np.reshape(means, (-1, self.everyone.k)).T
        return pd.DataFrame(table, self.everyone.numbers, [p.name for p in numeric])

    def _contrast(self, numbers: Sequence[int]) -> Contrast | None:
        means = self._standard_means.loc[list(numbers)]
        gaps = (means.max() - means.min()).fillna(0)
        if not (gaps >= TELLING_GAP).any():
            return None
        column = gaps.idxmax()
        return Contrast(column, int(means[column].idxmin()), int(means[column].idxmax()))


def _profiled(frame: pd.DataFrame, columns: Sequence[Column]) -> list[Column]:
    """The columns that are compared between clusters."""
    return [
        column
        for column in columns
        if column.role in ("feature", "descriptor", "label")
        if column.kind in ("number", "category") or is_datetime64_any_dtype(frame[column.name])
    ]


def _plan(
    frame: pd.DataFrame,
    columns: Sequence[Column],
    profiled: Sequence[Column],
    measured: Sequence[str],
) -> Plan:
    numeric = _of_numeric_type(frame)
    averaged = {
        c.name: (c.kind == "number" and c.role != "label" and c.name in numeric)
        or _is_averaged(frame[c.name], c)
        for c in profiled
    }
    labels = [column.name for column in columns if column.role == "label"][:1]
    return Plan(
        numbers=tuple(dict.fromkeys([*measured, *filter(averaged.get, averaged)])),
        categories={n: Categories.learn(frame[n]) for n in averaged if not averaged[n]},
        classes={name: Categories.learn(frame[name], banded=True) for name in labels},
    )


def _is_averaged(cells: pd.Series, column: Column) -> bool:
    """Whether a column is described by its mean, and not by the shares of its values."""
    if is_datetime64_any_dtype(cells):
        return False
    if column.role == "label":
        return is_a_measure(cells)
    if column.role == "descriptor" and column.kind == "category" and holds_numbers(cells):
        levels = cells.dropna().unique().astype(float)
        return len(levels) > 10 and bool(are_years(levels))
    return column.kind == "number"


def _measurements(frame: pd.DataFrame, columns: Sequence[Column]) -> list[str]:
    """Numeric columns that take part, and constant ones, such as an image's blank corners."""
    numeric = _of_numeric_type(frame)
    return [
        c.name
        for c in columns
        if c.role in ("feature", "descriptor")
        or (c.role == "unused" and frame[c.name].nunique() == 1)
        if c.name in numeric or holds_numbers(frame[c.name])
    ]


def _of_numeric_type(frame: pd.DataFrame) -> set[str]:
    """Columns that need no look at their cells, which is slow in a table of thousands."""
    return {name for name, dtype in frame.dtypes.items() if dtype.kind in "iuf"}
