"""What was taken from a log and what was left out: first the facts, then the sentences."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from kmeans_toolkit.preparation.cleaning import FEWEST_SHARING
from kmeans_toolkit.preparation.logs.dates import DayOrder
from kmeans_toolkit.preparation.logs.recipe import Recipe
from kmeans_toolkit.preparation.logs.totals import Tally, Totals
from kmeans_toolkit.reading.hints import name_words
from kmeans_toolkit.wording import counted, listed, mention, percent

MOST_LOST = 0.1  # the share of lines that may lack a customer, date or amount without a warning
LIKE_SPANS = 1.25  # the ratio of two logs' lengths up to which their counts can be compared
STRAY_GAP = 0.25  # of the rest of a log; a last date so long after the others is likely a slip
_REFUND = re.compile(r"(?i)(refund|return|cancel+|cancel+ation|chargeback)(ed|s)?")


@dataclass(frozen=True, eq=False)
class Account:
    """How a log was summarised."""

    recipe: Recipe
    totals: Totals
    span: tuple[float, float] | None  # its first and last day
    day_order: DayOrder | None
    earlier: Recipe | None
    repeats_totals: bool  # the amount is the same on all lines of an order

    def steps(self) -> Iterator[str]:
        recipe, tallies = self.recipe, self.totals.tallies
        yield (
            f"The log's {counted(tallies[Tally.LINES], 'line')} became "
            f"{counted(len(self.totals.sums), 'row')}, one for each {mention(recipe.per)}."
        )
        if recipe.amount:
            sign = ", with its sign turned, since most lines are negative" * recipe.debits
            yield f"The amount of a line is {' times '.join(map(mention, recipe.amount))}{sign}."
        if recipe.order and recipe.order == recipe.date:
            yield f"With no order number, lines that share {mention(recipe.order)} are one order."
        elif recipe.order:
            yield f"The {recipe.counted} are counted by {mention(recipe.order)}."
        elif recipe.amount:
            yield "With no order number, each line is one order."
        if recipe.date and self.span:
            order = f", read {self._reading}" if self.day_order else ""
            yield (
                f"Dates are from {mention(recipe.date)}{order}. They run {self._period}, and days "
                "are counted back from the last."
            )
        if refunds := tallies[Tally.REFUNDS]:
            worth = _worth(refunds, tallies[Tally.REFUNDED])
            yield (
                f"Refunds, on {counted(refunds, 'line')}{worth}, were taken off the amounts, and "
                "do not count as orders."
            )
            if idle := int((self.totals.sums["count", ""] == 0).sum()):
                yield f"With only refunds, and so no order: {counted(idle, 'row')}."
        if coded := tallies[Tally.CODED]:
            columns = listed(mention(name) for name, _ in recipe.markers)
            yield f"Codes for “missing” were left out of {columns}: {counted(coded, 'cell')}."
        yield from (sentence for _, sentence in self._gaps())
        if recipe.categories:
            yield f"Each row has its commonest {listed(map(mention, recipe.categories))}."

    def warnings(self) -> Iterator[str]:
        recipe, earlier = self.recipe, self.earlier
        yield from (sentence for share, sentence in self._gaps() if share > MOST_LOST)
        if self.day_order and not self.day_order.is_shown:
            dated = self.totals.sums["lines", ""].sum() - self.totals.tallies[Tally.UNDATED]
            yield (
                f"The {counted(dated, 'date')} in {mention(str(recipe.date))} could have the day "
                f"or the month first. They were read {self._reading}, and so run {self._period}. "
                "If that is wrong, write them as 2024-01-31."
            )
        if self.span:
            usual_end = self.totals.highs["any day", ""].quantile(0.98, interpolation="lower")
            if (gap := self.span[1] - usual_end) > STRAY_GAP * max(usual_end - self.span[0], 365):
                yield (
                    f"The last date in {mention(str(recipe.date))} is {gap:,.0f} days after nearly "
                    "all others, and recency is counted from it. If it is a slip, correct it."
                )
        if self.repeats_totals:
            yield (
                f"{mention(recipe.amount[0])} is the same on every line of an order, and was added "
                "once for each line. If it is the order's total, keep one line for each order."
            )
        if not recipe.amount and recipe.counted in ("orders", "transactions"):
            yield "No column was taken as the amount. If one holds money, name it in amount."
        if recipe.amount and not recipe.date:
            yield "No date was found, so recency plays no part. Write dates as 2024-01-31."
        for name, counts in self.totals.levels.items():
            if recipe.amount and "currency" in name_words(name) and counts.index.levshape[1] > 1:
                yield (
                    f"{mention(name)} has several values, and amounts were added up as they "
                    "stand. Convert them to one currency, or multiply by a rate in amount."
                )
        if recipe.amount and not self.totals.tallies[Tally.REFUNDS]:
            yield from self._marked_refunds()
        spans = sorted((recipe.days, earlier.days if earlier else 0))
        if earlier and 0 < LIKE_SPANS * spans[0] < spans[1]:
            yield (
                f"This log covers {counted(recipe.days, 'day')}, and the model's covered "
                f"{earlier.days:,}, so counts and totals are not comparable. Give a log of about "
                "the same length, ending today."
            )

    def _gaps(self) -> Iterator[tuple[float, str]]:
        """For each kind of incomplete line, its share of the log and what became of it."""
        tallies = self.totals.tallies
        worth = _worth(tallies[Tally.UNOWNED], tallies[Tally.UNOWNED_AMOUNT])
        for tally, fate in (
            (Tally.UNOWNED, f"Left out for having no {mention(self.recipe.per)}"),
            (Tally.UNDATED, "Counted, but with no date that could be read"),
            (Tally.UNPRICED, "Counted, but with no amount"),
        ):
            if count := tallies[tally]:
                share, extra = count / tallies[Tally.LINES], worth * (tally is Tally.UNOWNED)
                yield share, f"{fate}: {counted(count, 'line')} ({percent(share)}){extra}."

    def _marked_refunds(self) -> Iterator[str]:
        for name, counts in self.totals.levels.items():
            levels = counts.index.levels[1]
            marked = np.array([bool(_REFUND.fullmatch(str(level))) for level in levels], bool)
            if lines := int(counts[marked[counts.index.codes[1]]].sum()):
                yield (
                    f"{mention(name)} marks {counted(lines, 'line')} as refunded or cancelled, but "
                    "no amount is negative, so all count as purchases. Remove those lines, or "
                    "make their amounts negative."
                )

    @property
    def _reading(self) -> str:
        return "day first" if self.recipe.day_first else "month first"

    @property
    def _period(self) -> str:
        first, last = (np.datetime64(int(day), "D") for day in self.span or ())
        return f"from {first} to {last}"


def _worth(lines: int, amount: float) -> str:
    """The sum of a few lines could be one person's."""
    return f" worth {amount:,.2f}" if amount and lines >= FEWEST_SHARING else ""
