"""A generated log of orders, for the tour, the tests and the benchmark."""

import numpy as np
import pandas as pd

_YEAR = 365
_SHARES = (0.12, 0.33, 0.2, 0.35)  # of loyal, regular, new and lapsed customers, as are these:
_ORDERS, _BASKETS = (22, 6, 1.3, 1.5), (2.2, 1.1, 0.8, 0.7)
_NEWEST, _OLDEST = (0, 15, 0, 190), (_YEAR, _YEAR, 35, _YEAR)  # days ago, of any order
_REFUNDED, _ANONYMOUS = 0.02, 0.03  # shares of the lines, and of the orders


def example_orders(customers: int = 1_500, seed: int = 0) -> pd.DataFrame:
    """Generate a year of a shop's order lines, with refunds and sales to unknown customers.

    Parameters
    ----------
    customers : int
        Each has about 20 lines.
    seed : int

    Returns
    -------
    pandas.DataFrame
        One row for each line of an invoice. A refund has a negative quantity.

    Examples
    --------
    >>> import kmeans_toolkit as kt
    >>> list(kt.example_orders(100))
    ['InvoiceNo', 'InvoiceDate', 'CustomerID', 'Country', 'Product', 'Quantity', 'UnitPrice']
    """
    rng = np.random.default_rng(seed)
    kind = rng.choice(len(_SHARES), customers, p=_SHARES)
    country = rng.choice(["France", "Germany", "Spain"], customers, p=[0.6, 0.3, 0.1])
    buyer = np.repeat(np.arange(customers), 1 + rng.poisson(np.take(_ORDERS, kind) - 1))
    days_ago = rng.uniform(np.take(_NEWEST, kind[buyer]), np.take(_OLDEST, kind[buyer]))
    buyer, days_ago = buyer[np.argsort(-days_ago)], np.sort(days_ago)[::-1]
    times = np.datetime64("2025-01-01", "s") - (days_ago * 1440 + 1).astype("m8[m]")
    known = pd.array(10_001 + buyer, "Int64")
    known[rng.random(len(buyer)) < _ANONYMOUS] = pd.NA

    order = np.repeat(np.arange(len(buyer)), 1 + rng.poisson(2.5, len(buyer)))
    prices = rng.lognormal(2, 0.5, 400).round(2)
    product = rng.integers(len(prices), size=len(order))
    quantity = 1 + rng.poisson(2 * np.take(_BASKETS, kind[buyer[order]]))
    is_refund = (rng.random(len(order)) < _REFUNDED) & (np.diff(order, prepend=-1) == 0)
    invoices = pd.Series(500_001 + order).astype("str")
    return pd.DataFrame(
        {
            "InvoiceNo": invoices.mask(is_refund, "C" + invoices[is_refund]),
            "InvoiceDate": times[order],
            "CustomerID": known[order],
            "Country": country[buyer[order]],
            "Product": np.array([f"Product {n + 1}" for n in range(len(prices))])[product],
            "Quantity": np.where(is_refund, -1, quantity),
            "UnitPrice": prices[product],
        }
    )
