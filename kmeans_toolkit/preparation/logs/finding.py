"""Find a log's date, order number and amount, where its columns make them evident."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa

from kmeans_toolkit.errors import InputError, unknown
from kmeans_toolkit.options import Options
from kmeans_toolkit.preparation.logs.dates import read_days
from kmeans_toolkit.preparation.logs.recipe import Recipe
from kmeans_toolkit.preparation.logs.totals import named_cells, read_numbers
from kmeans_toolkit.preparation.missing_codes import find_codes, sorted_values
from kmeans_toolkit.reading import hints
from kmeans_toolkit.reading.numerals import matches
from kmeans_toolkit.wording import listed

MOST_LEVELS = 100  # the commonest of more values, such as products, describes no segment
_DATED_SHARE = 0.8  # of a column's filled cells
_FEWEST_ORDERS = 10  # of several lines, to show that a column repeats each order's total

_ID = r"( ?(id|no|nr|num|number|nummer|key|ref|code))?"
# In order of preference: a log of orders may also number its payments or its sessions.
_ORDERS = {
    rf"((sales |purchase )?order|bestell(ung)?|auftrags?|(\w+ )?(commande|pedido)){_ID}": "orders",
    rf"(invoice|receipt|bill|basket|rechnungs?|beleg|facture|factura){_ID}": "orders",
    rf"(transaction|trans|txn|tx|purchase|booking|sale|ticket){_ID}": "transactions",
    rf"(session|visit){_ID}": "sessions",
}
_MONEY = (
    r"amount|amt|total|subtotal|revenue|sales?|spend|spent|paid|payment|gmv|turnover|donation|"
    r"fare|betrag|umsatz|summe|gesamt\w*|montant|importe|monto|bedrag|"
    r"dollars?|euros?|usd|eur|gbp|inr|cad|aud|chf|jpy|cny|brl|sek"
)
_OF_A_SALE = (
    r"order|line|invoice|transaction|tran|txn|purchase|basket|booking|net|gross|grand|extended|in"
)
_TOTAL = re.compile(
    rf"(?=.*\b({_MONEY}|(order|line|transaction|purchase|basket) (value|price))\b)"
    rf"(?!(sales? )?price\b)(({_MONEY}|{_OF_A_SALE}|value|price|cost) ?)+"
)
_QUANTITY = re.compile(
    r"(\w+ )?(quantity|qty|menge|anzahl|quantite|cantidad)( \w+| ?ordered)?|units( sold)?"
)
_PRICE = re.compile(
    r"((unit|item|sales?|selling|product) ?)?(price|prix|precio)( ?(each|per unit|unitaire|"
    r"unitario|usd|eur|gbp))?|(einzel|stuck)?preis"
)
_TIME = re.compile(r"date|datum|fecha|time|\b(ts|dt|at|on|day|epoch|unix|when|created)\b")
_SPELLED_DATE = (
    r"\d[-/.]\d+[-/.]\d|^\d{4}[-/]\d\d$|\d[- ]?[A-Za-z]{3,9}\.?[- ]?\d|[A-Za-z]\.? \d+,? \d"
)
_OTHER_DATE = re.compile(
    r"birth|\bdob\b|ship|deliver|\bdue\b|sign ?up|regist|join|\bsince\b|updated|modified|expir|"
    r"\bend|finish|return|refund|cancel|approv|\bfirst\b|\blast\b|liefer|geburt"
)
_OWN_DATE = re.compile(r"order|invoice|purchase|transaction|event|start|bestell|rechnung")
_PART_OF_DATE = re.compile(
    r"((order|invoice|purchase|transaction|event) )?(year|month|week|day|hour|minute|quarter|time)"
)


@dataclass(frozen=True, eq=False)
class Sample:
    """Some lines as given, and the same lines as the reader types them."""

    cells: pa.Table
    typed: pd.DataFrame
    marks: Mapping[str, str]

    @cached_property
    def words(self) -> dict[str, str]:
        return {name: " ".join(hints.name_words(name)) for name in self.cells.column_names}

    def is_numeric(self, name: str) -> bool:
        return self.typed[name].dtype.kind in "iuf" and self.typed[name].notna().any()

    def numbers(self, name: str) -> np.ndarray:
        return read_numbers(self.cells[name], self.marks.get(name, "."))

    def holds_dates(self, name: str) -> bool:
        cells = self.cells[name].filter(self.typed[name].notna().to_numpy())[:100]
        if not len(cells) or pa.types.is_time(cells.type):
            return False
        # Plain digits are dates only under a name that says so.
        is_spelled = matches(cells.cast(pa.string()), _SPELLED_DATE).any()
        if not (is_spelled or _TIME.search(self.words[name])):
            return False
        return any(np.isfinite(read_days(cells, f)).mean() >= _DATED_SHARE for f in (True, False))

    def repeats_by_order(self, name: str, order: str | None) -> bool:
        """Whether a number is the same on all of an order's lines, though orders differ."""
        if order is None:
            return False
        values = pd.Series(self.numbers(name)).groupby(named_cells(self.cells[order])[0])
        spans = values.agg(["min", "max", "count"]).query("count > 1").drop(-1, errors="ignore")
        return spans["min"].nunique() >= _FEWEST_ORDERS and spans["min"].equals(spans["max"])


def matching(patterns: Sequence[str], names: Collection[str]) -> list[str]:
    """The names that an option's patterns match. An exact name wins."""
    parts = [p.strip() for text in patterns for p in ([text] if text in names else text.split(","))]
    return [n for p in parts for n in names if n == p or (p not in names and fnmatchcase(n, p))]


def is_quantity(name: str) -> bool:
    return bool(_QUANTITY.fullmatch(" ".join(hints.name_words(name))))


def find_recipe(sample: Sample, options: Options, earlier: Recipe | None) -> Recipe:
    """The recipe that a sample suggests, keeping an `earlier` one's date and amount.

    Its measures include any attributes.
    """
    per, names = str(options.per), sample.cells.column_names
    if per not in names:
        raise unknown("column", per, names)
    excluded = matching(options.exclude, names)
    free = [name for name in names if name != per and name not in excluded]
    dates = [name for name in free if sample.holds_dates(name)]
    free = [name for name in free if name not in dates]
    date = earlier.date if earlier and earlier.date in dates else _date(dates, sample)
    order, counted = _order(free, sample)
    if options.amount is not None:
        amount = _given_amount(options.amount, sample)
    else:
        amount = earlier.amount if earlier else _amount(free, order, sample)
    if amount:
        counted = "orders"
        # Lines of items need an order: those of one moment make it up.
        order = order or (date if len(amount) > 1 else None)
    coded = matching([*options.categories, *filter(None, [options.label])], free)
    asked = matching([*(options.features or ()), *filter(None, [options.weight])], free)
    factors_asked = [name for name in amount if name in asked and len(amount) > 1]
    free = [name for name in free if name not in (order, *amount) or name in factors_asked]
    measures = [
        name
        for name in free
        if name not in coded and sample.is_numeric(name)
        if name in asked or _is_measure(sample.words[name])
    ]
    categories = [
        name
        for name in free
        if name not in measures
        if name in coded or name in asked or _is_category(sample.words[name], sample.typed[name])
    ]
    signs = np.prod([np.sign(sample.numbers(name)) for name in amount], axis=0)
    return Recipe(
        per,
        date,
        order,
        amount,
        counted,
        measures=tuple(measures),
        # Another sum of money would vie with the amount for the page's shares.
        summed=tuple(name for name in measures if not amount or name in asked or is_quantity(name)),
        categories=tuple(categories),
        markers=_markers(sample, measures, amount, options),
        debits=bool(np.nansum(signs) < 0),
    )


def _date(dates: list[str], sample: Sample) -> str | None:
    """The date of the event itself, and not of a birth or a delivery."""
    likely = [name for name in dates if not _OTHER_DATE.search(sample.words[name])]
    for hint in (_TIME, _OWN_DATE):
        likely = [name for name in likely if hint.search(sample.words[name])] or likely
    if len(likely) > 1:
        days = [read_days(sample.cells[name], True) for name in likely]
        if not all(np.array_equal(days[0], other, equal_nan=True) for other in days):
            raise InputError(
                f"Each of {listed(map(repr, likely))} could be the date of a line. "
                "Name all but one of them in exclude."
            )
    return likely[0] if likely else None


def _order(free: list[str], sample: Sample) -> tuple[str | None, str]:
    for pattern, counted in _ORDERS.items():
        for name in free:
            is_whole = not sample.is_numeric(name) or not (sample.typed[name] % 1).any()
            if is_whole and re.fullmatch(pattern, sample.words[name]):
                return name, counted
    return None, "lines"


def _amount(free: list[str], order: str | None, sample: Sample) -> tuple[str, ...]:
    free = [name for name in free if name != order]
    totals, quantities, prices = (
        [name for name in free if pattern.fullmatch(sample.words[name]) and sample.is_numeric(name)]
        for pattern in (_TOTAL, _QUANTITY, _PRICE)
    )
    products = [(quantity, price) for quantity in quantities for price in prices]
    of_lines: list[tuple[str, ...]] = [
        (n,) for n in totals if not sample.repeats_by_order(n, order)
    ]
    if prices and not quantities and [sample.words[name] for name in totals] == ["amount"]:
        of_lines.append((totals[0], prices[0]))  # beside a price, it may be a quantity
    found = of_lines or products or [(name,) for name in prices or totals]
    if len(found) > 1:
        raise InputError(
            f"The amount of a line could be {listed((repr('*'.join(f)) for f in found), 'or')}. "
            "Set amount to one of them."
        )
    return found[0] if found else ()


def _given_amount(given: str, sample: Sample) -> tuple[str, ...]:
    names = sample.cells.column_names
    if given == "none" and given not in names:
        return ()
    factors = (given,) if given in names else tuple(map(str.strip, re.split("[*×]", given)))
    for name in factors:
        if name not in names:
            raise unknown("column", name, names)
        if not sample.is_numeric(name):
            raise InputError(
                f"Column {name!r} holds no numbers, so it cannot be the amount. Give a column of "
                "money, or a product such as Quantity*UnitPrice."
            )
    return factors


def _is_measure(words: str) -> bool:
    if hints.MEASURE.search(words) and not hints.ID.search(words):
        return True
    labelling = (hints.ID, hints.CODE, hints.SERIAL, hints.CONTACT, hints.CATEGORY, hints.GLUED_ID)
    return not any(hint.search(words) for hint in labelling) and not _PART_OF_DATE.fullmatch(words)


def _is_category(words: str, cells: pd.Series) -> bool:
    if any(hint.search(words) for hint in (hints.PERSON, hints.CONTACT, hints.NOTE, hints.ID)):
        return False
    if cells.dtype.kind in "iuf" and not hints.CATEGORY.search(words):
        return False
    return 0 < cells.nunique() <= min(MOST_LEVELS, cells.count() / 2)


def _markers(
    sample: Sample, measures: list[str], amount: tuple[str, ...], options: Options
) -> tuple[tuple[str, tuple[float, ...]], ...]:
    """Codes for "missing" must go before they are averaged. None is guessed in an amount."""
    names, given = [*measures, *amount], options.missing
    if isinstance(given, tuple):
        return tuple((name, given) for name in names)
    guessed = {} if given == "none" else {n: sorted_values(sample.numbers(n)) for n in measures}
    codes = {name: found.missing for name, found in find_codes(guessed).items() if found.missing}
    if isinstance(given, dict):
        codes |= {name: given[pattern] for pattern in given for name in matching([pattern], names)}
    return tuple(codes.items())
