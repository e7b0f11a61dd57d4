"""From every column's profile to the clusters' traits and names."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from pandas.api.types import is_datetime64_any_dtype

from kmeans_toolkit.explain.categories import Categories, is_a_measure
from kmeans_toolkit.explain.glossary import Glossary
from kmeans_toolkit.explain.membership import Membership, too_few
from kmeans_toolkit.explain.names import name_clusters, name_withheld
from kmeans_toolkit.explain.profiles import Profile, are_years, profile_categories, profile_numbers
from kmeans_toolkit.explain.statistics import Plan, Statistics, Totalling
from kmeans_toolkit.explain.totals import Total, amounts_among, find_totals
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
        show_rows: bool,
    ) -> Self:
        """Measure the rows at hand or, with `total`, the whole table that they are drawn from."""
        sample = everyone.sample(SEARCHED_ROWS, 200, rng)
        profiled, measured = _profiled(frame, columns), _measurements(frame, columns)
        plan = _plan(frame, columns, profiled, measured)
        statistics = total(plan.measure, plan.columns) if total else plan.measure(frame, everyone)

        def profile(name: str) -> Profile:
            if name not in plan.categories:
                return profile_numbers(frame[name], statistics.numbers[name], sample)
            categories, frequencies = plan.categories[name], statistics.categories[name]
            return profile_categories(frame[name], categories, frequencies, statistics, sample)

        by_name = {column.name: column for column in profiled}
        profiles = {name: profile(name) for name in by_name}
        return cls(
            frame, everyone, sample, by_name, measured, plan, statistics, profiles, show_rows
        )

    def in_role(self, *roles: str) -> list[Profile]:
        return [p for name, p in self.profiles.items() if self.columns[name].role in roles]

    def traits(self) -> list[tuple[Trait, ...]]:
        """Each cluster's traits among the features."""
        features = self.in_role("feature")
        return find_traits(features, self.sample, 6, show_rows=self.show_rows, naming=True)

    def totals(self) -> list[tuple[Total, ...]]:
        """Each cluster's shares of the same few amounts."""
        amounts = amounts_among(self.in_role("feature", "descriptor", "label"))
        return [find_totals(amounts, code, self.show_rows) for code in range(self.everyone.k)]

    def names(
        self, traits: Sequence[Sequence[Trait]], given: Mapping[int, str], glossary: Glossary
    ) -> dict[int, str]:
        """By cluster number: the given names, and for the rest, names made from `traits`."""
        numbers, sizes = self.everyone.numbers, self.statistics.sizes
        withheld = too_few(sizes, self.show_rows)
        tiny = zip(numbers[withheld].tolist(), sizes[withheld], strict=True)
        given = {number: name_withheld(number, size) for number, size in tiny} | dict(given)
        features = [profile.name for profile in self.in_role("feature")]
        return name_clusters(dict(zip(numbers.tolist(), traits, strict=True)), given, features)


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
    averaged = {c.name: _is_averaged(frame[c.name], c) for c in profiled}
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
        return len(levels) > 10 and are_years(levels)
    return column.kind == "number"


def _measurements(frame: pd.DataFrame, columns: Sequence[Column]) -> list[str]:
    """Numeric columns that take part, and constant ones, such as an image's blank corners."""
    return [
        c.name
        for c in columns
        if c.role in ("feature", "descriptor")
        or (c.role == "unused" and frame[c.name].nunique() == 1)
        if holds_numbers(frame[c.name])
    ]
