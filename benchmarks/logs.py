"""From a CSV of order lines to one row for each customer: `per` beside pandas by hand."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import kmeans_toolkit as kt
from benchmarks.measuring import race, show
from kmeans_toolkit.analysis.source import open_source

LINES = 5_000_000


def with_per(path: Path) -> pd.DataFrame:
    """All that `analyze` does before it clusters."""
    return open_source(path, kt.Options.parse({"per": "CustomerID"}))[0].sample.frame


def by_hand(path: Path) -> pd.DataFrame:
    """The same table, by someone who knows the columns and their formats."""
    lines = pd.read_csv(
        path, dtype={"InvoiceNo": "str"}, parse_dates=["InvoiceDate"], date_format="ISO8601"
    )
    lines["amount"] = lines["Quantity"] * lines["UnitPrice"]
    bought = lines[lines["amount"] >= 0].groupby("CustomerID")
    end = lines["InvoiceDate"].max().normalize()
    countries = lines.value_counts(["CustomerID", "Country"]).reset_index("Country")["Country"]
    table = pd.DataFrame(
        {
            "days_since_last_order": (end - bought["InvoiceDate"].max().dt.normalize()).dt.days,
            "days_since_first_order": (end - bought["InvoiceDate"].min().dt.normalize()).dt.days,
            "orders": bought["InvoiceNo"].nunique(),
            "total_amount": lines.groupby("CustomerID")["amount"].sum(),
            "Country": countries[~countries.index.duplicated()],
        }
    )
    return table.assign(mean_amount=table["total_amount"] / table["orders"])


def main(lines: int = LINES) -> None:
    with TemporaryDirectory() as folder:
        path = Path(folder, "orders.csv")
        kt.example_orders(lines // 18)[:lines].to_csv(path, index=False)
        ours, theirs = with_per(path), by_hand(path)
        for name in theirs.select_dtypes("number"):
            np.testing.assert_allclose(ours[name], theirs[name], atol=1e-6)
        times = race({"ours": lambda: with_per(path), "pandas": lambda: by_hand(path)})
    result = {
        "customers": f"{len(ours):,}",
        "per (s)": times["ours"],
        "pandas (s)": times["pandas"],
        "x": times["pandas"] / times["ours"],
    }
    show("Reading and grouping a log", pd.DataFrame(result, [f"{lines:,} lines"]))
