"""A log becomes one row for each customer, with the figures that pandas gives by hand."""

import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import kmeans_toolkit as kt
from kmeans_toolkit.analysis.source import open_source
from kmeans_toolkit.cli import main
from kmeans_toolkit.preparation.logs.dates import read_days
from kmeans_toolkit.preparation.logs.owners import log_warnings, unit_of
from kmeans_toolkit.preparation.logs.summary import Log
from kmeans_toolkit.preparation.logs.totals import Totals
from kmeans_toolkit.reading import lines

RFM = ["days_since_last_order", "orders", "total_amount"]


@pytest.fixture(scope="module")
def orders():
    return kt.example_orders(200)


@pytest.fixture(scope="module")
def analysis(orders):
    return kt.analyze(orders, per="CustomerID", k=4)


def summary(source, per="CustomerID", **options):
    return open_source(source, kt.Options.parse({"per": per, **options}))[0].sample


def options_for(source, per="CustomerID", **options):
    return summary(source, per, **options).with_own_label(kt.Options.parse(options))


def by_hand(orders):
    log = orders.assign(
        amount=orders["Quantity"] * orders["UnitPrice"], day=orders["InvoiceDate"].dt.normalize()
    )
    bought = log[log["amount"] >= 0].groupby("CustomerID")
    table = pd.DataFrame(
        {
            "days_since_last_order": (log["day"].max() - bought["day"].max()).dt.days,
            "days_since_first_order": (log["day"].max() - bought["day"].min()).dt.days,
            "orders": bought["InvoiceNo"].nunique(),
            "total_amount": log.groupby("CustomerID")["amount"].sum(),
        }
    )
    return table.assign(mean_amount=table["total_amount"] / table["orders"])


def assert_matches(made, expected):
    assert list(made.frame.index) == list(expected.index)
    np.testing.assert_allclose(made.frame[list(expected)], expected.astype(float), atol=1e-6)


def test_the_figures_and_shares_are_those_of_a_groupby(orders, analysis):
    expected = by_hand(orders)
    assert_matches(analysis.table, expected)
    assert analysis.features == RFM and analysis.options.unit == "customers"
    assert analysis.labels.index.name == "CustomerID"
    countries = orders.groupby("CustomerID")["Country"].first()
    assert list(analysis.table.frame["Country"]) == list(countries)
    amounts = expected["total_amount"].groupby(analysis.labels.to_numpy(int)).sum()
    for cluster in analysis.explanation.clusters:
        assert cluster.totals[0].column == "total_amount"
        assert cluster.totals[0].share == pytest.approx(amounts[cluster.number] / amounts.sum())
    assert any("long since last order" in name.lower() for name in analysis.model.names.values())


def test_what_was_taken_and_left_out_is_counted(orders, analysis):
    said, known = " ".join(analysis.steps), orders["CustomerID"].notna()
    assert "Quantity times UnitPrice" in said and "InvoiceNo" in said and "InvoiceDate" in said
    assert f"Refunds, on {(known & (orders['Quantity'] < 0)).sum()} lines" in said
    assert f"no CustomerID: {(~known).sum()} lines" in said
    assert not analysis.table.skipped
    for gaps, is_warned in ((0.05, False), (0.12, True)):
        log = orders[known].reset_index(drop=True).astype({"CustomerID": "str"})
        log.loc[: gaps * len(log), "CustomerID"] = "Guest"
        assert bool(summary(log).skipped) == is_warned


def test_a_customer_with_only_refunds_has_no_order(orders):
    refund = orders[:1].assign(CustomerID=1, Quantity=-2, UnitPrice=5.0, InvoiceNo="C1")
    row = summary(pd.concat([orders, refund])).frame.loc[1]
    assert (row["orders"], row["total_amount"]) == (0, -10)
    assert np.isnan(row["days_since_last_order"]) and np.isnan(row["mean_amount"])


@pytest.mark.parametrize("least_bytes", [0, 10**9], ids=["short cut", "full rules"])
@pytest.mark.parametrize(
    "saved",
    [
        {},
        {"sep": ";", "decimal": ",", "date_format": "%d.%m.%Y %H:%M", "encoding": "cp1252"},
        {"date_format": "%m/%d/%y %I:%M %p", "quoting": 1, "encoding": "utf-8-sig"},
        {"sep": "\t", "date_format": "%d-%b-%Y", "lineterminator": "\r\n"},
        {"date_format": "%Y-%m-%dT%H:%M:%S+02:00"},
        {"date_format": "%Y%m%d"},
    ],
)
def test_a_file_as_people_save_it(orders, saved, least_bytes, tmp_path, monkeypatch):
    monkeypatch.setattr(lines, "LEAST_BYTES", least_bytes)
    log = orders.astype({"CustomerID": float}).replace("Spain", "España")
    log.to_csv(tmp_path / "log.csv", index=False, **saved)
    made = summary(tmp_path / "log.csv")
    assert_matches(made, by_hand(orders))
    assert not made.skipped and "España" in set(made.frame["Country"])


@pytest.mark.parametrize("suffix", ["xlsx", "parquet"])
def test_typed_files(orders, suffix, tmp_path):
    path, log = tmp_path / f"log.{suffix}", orders[:600]
    (log.to_excel if suffix == "xlsx" else log.to_parquet)(path, index=False)
    assert_matches(summary(path), by_hand(log))


def test_dates_in_other_forms(orders):
    times = orders["InvoiceDate"]
    unix = (times - pd.Timestamp(0)).dt.total_seconds().astype("int64")
    for dates in (times.dt.tz_localize("Asia/Tokyo"), times.dt.date, unix, (unix * 1000).map(str)):
        assert_matches(summary(orders.assign(InvoiceDate=dates)), by_hand(orders))
    cells = pa.chunked_array([["1970-01-03", "Jan 4, 1970", "31/02/1970", "9999-12-31", "", None]])
    np.testing.assert_array_equal(read_days(cells, True), [2, 3, *[np.nan] * 4])


def test_dates_that_read_both_ways_are_counted_or_follow_the_model(orders):
    def written(log, form):
        return log.assign(InvoiceDate=log["InvoiceDate"].dt.strftime(form))

    early = orders[(orders["InvoiceDate"].dt.day <= 12) & orders["CustomerID"].notna()]
    december = early[early["InvoiceDate"].dt.month == 12]
    for form, reading in (("%d/%m/%Y", "day first"), ("%m/%d/%Y", "month first")):
        made = summary(written(december, form))
        assert_matches(made, by_hand(december))
        assert f"{len(december)} dates" in made.skipped[0] and reading in made.skipped[0]
        recipe = summary(written(orders, form)).recipe
        log = Log.load(written(early, form), kt.Options())
        assert_matches(log.summarised_by(recipe), by_hand(early))


def test_a_stray_late_date_is_pointed_out(orders):
    for date, is_warned in (("2025-03-15", False), ("2025-04-15", True)):
        late = orders.dropna()[:1].assign(InvoiceDate=pd.Timestamp(date))
        assert bool(summary(pd.concat([orders, late])).skipped) == is_warned


def test_identifiers_stay_as_they_are(orders, tmp_path):
    padded = orders.assign(CustomerID="00" + orders["CustomerID"].astype("string"))
    padded.to_csv(tmp_path / "log.csv", index=False)
    assert summary(tmp_path / "log.csv").frame.index[0] == "0010001"
    assert summary(orders.astype({"CustomerID": "string"})).frame.index[0] == "10001"
    long = orders.assign(CustomerID=orders["CustomerID"] + 2**60)
    assert list(summary(long).frame.index - 2**60) == list(by_hand(orders).index)


def test_orders_without_lines_or_numbers(orders):
    bought = orders[orders["Quantity"] > 0]
    expected = by_hand(bought)
    totals = bought.assign(order_total=bought["Quantity"] * bought["UnitPrice"])
    totals = totals.groupby(["InvoiceNo", "InvoiceDate", "CustomerID"], dropna=False)["order_total"]
    whole = totals.sum().reset_index()
    repeated = bought.assign(order_total=totals.transform("sum"))
    for log in (
        whole,
        whole.drop(columns="InvoiceNo"),
        whole.assign(order_total=-whole["order_total"]),
        whole.assign(order_total=whole["order_total"].map("${:,.2f}".format)),
        whole.rename(columns={"order_total": "TransactionAmount (INR)"}),
        bought.drop(columns="InvoiceNo"),
        bought.rename(columns={"Quantity": "QUANTITYORDERED", "UnitPrice": "PRICEEACH"}),
        bought.set_index("InvoiceDate").assign(quarter=pd.Period("2024Q1"), tags=None),
        repeated,
    ):
        assert_matches(summary(log), expected)
    assert "same on every line" in summary(repeated, amount="order_total").skipped[0]
    mixed = whole.assign(currency=np.take(["EUR", "JPY"], whole.index % 2))
    assert "one currency" in summary(mixed).skipped[0]
    marked = whole.assign(status=np.where(whole.index < 7, "Refunded", "Paid")).dropna()
    assert "as refunded or cancelled" in summary(marked).skipped[0]


def test_it_asks_where_a_column_is_not_evident(orders):
    two = orders.assign(net_amount=1.5, gross_amount=2.5)
    with pytest.raises(kt.InputError, match=r"'net_amount' or 'gross_amount'. Set amount"):
        summary(two)
    assert_matches(summary(two, amount="Quantity * UnitPrice"), by_hand(orders))
    assert "total_gross_amount" not in summary(two, amount="net_amount").frame
    later = orders["InvoiceDate"] + pd.Timedelta(days=3)
    assert summary(orders.assign(ShipDate=later)).recipe.date == "InvoiceDate"
    with pytest.raises(kt.InputError, match=r"could be the date.*exclude"):
        summary(orders.assign(OrderDate=later))
    assert summary(orders.assign(OrderDate=later), exclude="InvoiceDate").recipe.date == "OrderDate"
    log = Log.load(orders.assign(OrderDate=later), kt.Options())
    assert_matches(
        log.summarised(kt.Options(per="CustomerID"), summary(orders).recipe), by_hand(orders)
    )
    assert "name it in amount" in summary(orders.rename(columns={"UnitPrice": "p"})).skipped[0]
    for options, message in (
        ({"per": "Customer"}, "CustomerID"),
        ({"amount": "Quantity*Country"}, "'Country' holds no numbers"),
        ({"per": None, "amount": "UnitPrice"}, "Also set per"),
    ):
        with pytest.raises(kt.InputError, match=message):
            summary(orders, **options)


def test_options_name_the_columns_of_the_log_or_of_the_summary(orders):
    log = orders.assign(age=20 + orders["CustomerID"] % 50, w=1 + orders["CustomerID"] % 3)
    assert options_for(log, exclude="orders").features == (RFM[0], RFM[2])
    assert options_for(log, weight="total_amount").features == tuple(RFM[:2])
    chosen = options_for(log, features=["InvoiceDate", "age", "*_amount"])
    assert chosen.features == (RFM[0], "age", "total_amount", "mean_amount")
    assert options_for(log, features="Quantity,InvoiceNo").features == ("total_Quantity", "orders")
    result = kt.analyze(log, per="CustomerID", k=2, label="Country", weight="w", exclude="age")
    assert result.label == "Country" and result.roles["role"]["w"] == "weight"
    assert "age" not in result.table.frame and result.features == RFM
    with pytest.raises(kt.InputError, match="nothing"):
        kt.analyze(log, per="CustomerID", features="nothing")


def test_sessions_and_readings_give_counts_sums_and_means():
    rng, sensor = np.random.default_rng(0), np.repeat(np.arange(30), 48)
    readings = pd.DataFrame(
        {
            "sensor_id": sensor,
            "timestamp": np.tile(pd.date_range("2024-01-01", periods=48, freq="6h"), 30),
            "value": rng.normal(20 + 10 * (sensor % 2)),
        }
    )[:-1]
    true = readings["value"].mask(readings.index % 40 == 0).groupby(readings["sensor_id"])
    readings.loc[::40, "value"] = -999
    made = summary(readings, "sensor_id")
    assert_matches(made, pd.DataFrame({"mean_value": true.mean(), "total_value": true.sum()}))
    assert options_for(readings, "sensor_id").features == ("mean_value",)

    session = rng.integers(300, size=2_000)
    views = pd.DataFrame({"user": session**2 % 41, "session_id": session, "seconds": session % 7})
    users = views.groupby("user")["session_id"]
    expected = pd.DataFrame({"sessions": users.nunique(), "lines": users.size()})
    assert_matches(summary(views, "user"), expected)
    assert options_for(views, "user").features == ("sessions", "mean_seconds")


def test_the_totals_of_batches_add_up(orders):
    log = Log.load(orders.assign(rating=np.arange(len(orders)) % 5), kt.Options())
    cells = log.lines.cells.take(np.random.default_rng(0).permutation(len(orders)))
    nobody = pa.compute.is_null(cells["CustomerID"])
    known = cells.filter(pa.compute.invert(nobody))
    batches = [cells.filter(nobody), known[:1], known[1:900], known[900:]]
    in_batches = Log(log.lines, log.options, lambda _, of: Totals.add([*map(of, batches)]).closed())
    whole, added = (one.summarised(kt.Options(per="CustomerID")) for one in (log, in_batches))
    pd.testing.assert_frame_equal(added.frame, whole.frame)
    assert added.steps == whole.steps


def test_the_model_takes_a_log_or_a_table_of_customers(orders, analysis, tmp_path):
    analysis.save(tmp_path)
    model, labels = kt.Model.load(tmp_path / "model.json"), pd.read_csv(tmp_path / "labels.csv")
    assert list(labels["CustomerID"]) == list(analysis.labels.index)
    assert list(labels["cluster"]) == list(analysis.labels)
    assert model.predict(orders.drop(columns="Country")).equals(analysis.labels)
    for table in (tmp_path / "labels.csv", labels[RFM], by_hand(orders)):
        assert list(model.predict(table)) == list(analysis.labels)
    with pytest.raises(kt.InputError, match="lacks its column 'InvoiceNo'"):
        model.predict(orders.drop(columns="InvoiceNo"))
    assert len(model.predict(orders.dropna()[:1])) == 1

    orders.to_csv(log := tmp_path / "log.csv", index=False)
    out = tmp_path / "scores.csv"
    assert main(["score", str(tmp_path / "model.json"), str(log), "--out", str(out)]) == 0
    assert pd.read_csv(out)[["CustomerID", "cluster"]].equals(labels[["CustomerID", "cluster"]])
    for source in (log, labels):
        again = kt.analyze(source, previous=tmp_path / "model.json", k=4)
        assert list(again.labels) == list(analysis.labels) and again.features == RFM
        assert again.model.recipe == (model.recipe if source is log else None)


def test_a_log_of_another_length_is_not_comparable(orders, analysis):
    for start, is_warned in (("2024-03-01", False), ("2024-04-01", True)):
        warnings = analysis.model.score(orders[orders["InvoiceDate"] >= start]).warnings
        assert any("not comparable" in warning for warning in warnings) == is_warned


def test_no_identifier_is_shared(orders):
    log = orders.dropna().assign(CustomerID=lambda log: "Buyer" + log["CustomerID"].astype("str"))
    result = kt.analyze(log.assign(copy=log["CustomerID"]), per="CustomerID", k=3)
    shown = (kt.sections.summary, kt.sections.cards, kt.sections.preparation, kt.sections.appendix)
    shared = [json.dumps(result.summary()), result.model.to_json().decode()]
    assert "Buyer" not in "".join([*shared, *(show(result)._repr_html_() for show in shown)])


def test_a_log_without_per_gets_a_warning(orders, analysis):
    assert "set per to CustomerID" in kt.analyze(orders[:1_500].assign(
        CustomerID=np.arange(1_500) % 40), k=2).warnings[0]  # fmt: skip
    assert not log_warnings(analysis.table.frame)
    row = np.arange(600)
    for columns, is_warned in (
        ({"order_id": row, "customer": row // 3}, True),
        ({"order_id": row, "customer": row // 2}, False),
        ({"station_id": row % 20, "date": "2024-01-01"}, True),
        ({"station_id": row % 19, "date": "2024-01-01"}, False),
        ({"store_id": row % 30, "region": row % 25}, False),
        ({"customer_id": row, "store_id": row % 30, "date": "2024-01-01"}, False),
        ({"zip": row % 30, "customer_age": row % 50, "date": "2024-01-01"}, False),
        ({"customers": row % 30, "device": np.take(["phone", "tablet"], row % 2)}, False),
    ):
        assert bool(log_warnings(pd.DataFrame(columns))) == is_warned, list(columns)


def test_the_unit_comes_from_the_name():
    names = ["CustomerID", "cust_no", "userid", "customer_unique_id", "Company", "branch_id", "id"]
    units = ["customers", "customers", "users", "customers", "companies", "branches", None]
    assert list(map(unit_of, names)) == units


def test_a_log_of_households_is_not_taken_for_one_of_baskets(orders):
    log = orders.rename(columns={"CustomerID": "household_id", "InvoiceNo": "basket_id"})
    assert "set per to household_id" in log_warnings(pd.concat([log] * 3))[0]


def test_an_amount_too_large_for_a_float_is_no_amount(orders):
    log = orders.dropna().reset_index(drop=True).astype({"Quantity": float})
    log.loc[0, ["Quantity", "UnitPrice"]] = 1e200
    options = kt.Options(per="CustomerID")
    summary = Log.load(log, options).summarised(options)
    assert any("with no amount: 1 line" in step for step in summary.steps)


def test_a_saved_recipe_with_a_blank_amount_is_refused(analysis, tmp_path):
    stored = json.loads(analysis.model.to_json())
    stored["recipe"]["amount"] = [""]
    (path := tmp_path / "model.json").write_text(json.dumps(stored))
    with pytest.raises(kt.InputError):
        kt.Model.load(path)
