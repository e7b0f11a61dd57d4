from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_digits

from kmeans_toolkit.errors import InputError
from kmeans_toolkit.options import Options
from kmeans_toolkit.preparation.roles import assign_roles

ROWS = 300
rng = np.random.default_rng(0)


def whole(low, high):
    return rng.integers(low, high + 1, ROWS)


def pick(*values):
    return rng.choice(values, ROWS)


def table(**columns):
    base = np.random.default_rng(1).normal(size=(ROWS, 2))
    return pd.DataFrame({"alpha": base[:, 0], "beta": base[:, 1], **columns})


def roles(frame, **options):
    return {c.name: (c.role, c.kind) for c in assign_roles(frame, Options(**options))}


def features(frame, **options):
    return [name for name, (role, _) in roles(frame, **options).items() if role == "feature"]


IDENTIFIERS = {
    "CustomerID": whole(1, 10**6),
    "customerid": whole(1, 50),
    "id_cliente": whole(1, 10**6),
    "ID#": whole(1, 10**6),
    "Kundennummer": whole(1, 10**6),
    "zip": pick(2134, 10001, 94110),
    "Código Postal": whole(1000, 52000),
    "phone": whole(10**6, 10**10),
    "Telefon": whole(10**6, 10**10),
    "accountNumber": whole(1, 10**9),
    "account": whole(10**5, 10**6 - 1),
    "room number": whole(101, 420),
    "product code": whole(1, 10**4),
    "ref": rng.permutation(10**5)[:ROWS],
    "credit_card_number": whole(10**15, 10**16 - 1),
    "total_order_id": whole(1, 10**6),
    "konto": whole(10**9 * 5, 10**10 - 1),
    "Unnamed: 0": np.sort(rng.permutation(10**5)[:ROWS]),
    "column 1": np.sort(rng.permutation(3 * ROWS)[:ROWS]),
    "строка": rng.permutation(ROWS),
    "step": np.arange(ROWS) * 10,
    "created": whole(16 * 10**8, 17 * 10**8),
    "seen_ms": whole(16 * 10**8, 17 * 10**8) * 1000.0,
    "timestamp": rng.uniform(5e8, 17e8, ROWS),
    "town": [f"Town {i}" for i in range(ROWS)],
    "Customer Name": pick("Ann Lee", "Bo Chan", "Cy Diaz"),
    "login": pick("a@example.com", "b@example.com"),
    "ZIP Code": pick("02134", "10001"),
    "schoolid": whole(2020, 4450),
    "Subject": whole(308, 325),
    "firm": whole(1, 100),
}
MEASURES = {
    "Number of children": whole(0, 4),
    "rooms_number": whole(1, 6),
    "education-num": whole(1, 16),
    "Kidhome": whole(0, 2),
    "paid": whole(0, 900),
    "uricacid": whole(200, 900),
    "maxbid": whole(1, 900),
    "store": rng.geometric(0.05, ROWS),
    "years": whole(1, 40),
    "wait": pd.to_timedelta(whole(0, 900), "h"),
    "order_num": rng.geometric(0.2, ROWS),
    "population": rng.permutation(10**7)[:ROWS] + 1000,
    "Einwohner": np.sort(rng.lognormal(13, 1, ROWS).astype(int)),
    "revenue": whole(10**9, 2 * 10**9),
    "account balance": whole(1000, 9999),
    "savings_account": whole(0, 10**6),
    "amount_last_order": whole(100, 999),
    "last order": whole(1, 10**4),
    "NumWebVisitsMonth": whole(0, 12),
    "years_employed": whole(0, 40),
    "spend per year": whole(1500, 2500),
    "sessions_mobile": whole(0, 60),
    "bedrooms": np.sort(whole(1, 4)),
    "rating": np.sort(whole(1, 5)),
    "Zufriedenheit": np.sort(rng.choice(5, ROWS, p=[0.1, 0.15, 0.2, 0.35, 0.2])) + 1,
    "price": pick(9.99, 19.99),
    "charge": pick(0.48, 1.0),
    "BMI index": rng.normal(25, 3, ROWS),
    "wealth index": whole(1, 10**5),
    "No. of visits": whole(1, 10**5),
    "day": rng.gamma(3, 20, ROWS),
    "exact": [Decimal(int(value)) / 100 for value in whole(0, 10**4)],
    "nullable": pd.array([None, *whole(0, 50)[1:]], "Int64"),
}
CATEGORIES = {
    "Region": whole(1, 3),
    "paymentType": whole(1, 4),
    "tipo de cliente": whole(1, 4),
    "region_code": pick(10, 20, 35),
    "month": whole(1, 12),
    "Year_Birth": whole(1893, 1996),
    "Baujahr": whole(1850, 2020),
    "churned": whole(0, 1),
    "member": pick(True, False),
    "cluster": whole(1, 6),
    "cluster_input": whole(1, 6),
    "lot": np.repeat([1, 2, 3], ROWS // 3),
    "plan": pick("basic", "plus", "pro"),
    "band": pd.Categorical(whole(1, 3)),
    "product name": pick("tea", "milk"),
    "income band": pick("10000-20000", "20000-50000"),
}
DATES = {
    "joined": pd.date_range("2020-01-01", periods=ROWS),
    "iso": pd.date_range("2020-01-01", periods=ROWS).strftime("%Y-%m-%d %H:%M"),
    "Datum": pd.date_range("2020-01-01", periods=ROWS).strftime("%d.%m.%Y"),
    "spelled": pd.date_range("2020-01-01", periods=ROWS).strftime("%b %d, %Y"),
}
UNUSED = {
    "constant": np.full(ROWS, 3),
    "empty": np.full(ROWS, np.nan),
    "ymd": pd.date_range("2020-01-01", periods=ROWS).strftime("%Y%m%d").astype(int),
    "story": [f"the parcel came {i} days late and was wet" for i in range(ROWS)],
}
EXPECTED = [
    (IDENTIFIERS, ("identifier", "text")),
    (MEASURES, ("feature", "number")),
    (CATEGORIES, ("descriptor", "category")),
    (DATES, ("descriptor", "date")),
    (UNUSED, ("unused", "text")),
]


@pytest.mark.parametrize(
    ("name", "values", "expected"),
    [pytest.param(n, v, role, id=n) for group, role in EXPECTED for n, v in group.items()],
)
def test_default_role(name, values, expected):
    assert roles(table(**{name: values}))[name] == expected


@pytest.mark.parametrize("pattern", ["pixel_{}", "x{}", "column {}", "{}"])
def test_every_pixel_that_varies_is_a_feature(pattern):
    digits = load_digits()
    frame = pd.DataFrame(digits.data).rename(columns=pattern.format)
    varying = list(frame.columns[frame.nunique() > 1])
    assert features(frame) == varying
    frame[pattern.format(64)] = digits.target
    assert features(frame) == varying


def test_a_shuffled_label_at_the_end_of_a_headerless_table_only_describes():
    frame = table(a=whole(0, 90), b=whole(1, 3))
    frame.columns = [f"column {i}" for i in range(1, 5)]
    assert features(frame) == ["column 1", "column 2", "column 3"]


@pytest.mark.parametrize("top", [1, 5])
def test_a_table_of_only_flags_or_ratings_is_clustered_on_all_of_them(top):
    frame = pd.DataFrame({f"q{i}": whole(0, top) for i in range(6)}).sort_values("q0")
    assert set(roles(frame).values()) == {("feature", "number")}


def test_categories_stand_in_when_there_is_no_measure():
    frame = pd.DataFrame(
        {"id": range(ROWS), "plan": pick("a", "b"), "old": whole(0, 1), "cluster": whole(1, 3)}
    )
    assert features(frame) == ["plan", "old"]
    assert roles(frame)["old"] == ("feature", "category")


def test_mostly_empty_columns_describe_unless_they_are_all_there_is():
    sparse = np.where(rng.random(ROWS) < 0.7, -200, rng.uniform(0, 50, ROWS))
    assert roles(table(gas=sparse))["gas"] == ("descriptor", "number")
    assert features(pd.DataFrame({"gas": sparse})) == ["gas"]


@pytest.mark.parametrize(
    ("name", "low", "high"),
    [("assets", 10**9, 2 * 10**9), ("calories", 1900, 2040), ("networth", 10**7, 10**8 - 1)],
)
def test_no_column_is_dropped_for_its_range_alone(name, low, high):
    assert name in features(table(**{name: whole(low, high)}))


def test_round_amounts_are_not_dates():
    assert "budget" in features(table(budget=whole(1901, 2099) * 10_000))


@pytest.mark.parametrize(
    "address",
    [
        "/home/ann/notes",
        "C:\\Users\\ann",
        "\\\\server\\share",
        "~/payroll",
        "exports/ann/march.parquet",
        "ann_lee.pdf",
        "ann@my-firm.example",
        "https://example.com",
        "www.example.com",
        "example.com/ann",
        "192.0.2.7",
        "2001:db8::8a2e:370",
    ],
)
def test_an_address_that_many_rows_share_is_never_a_category(address):
    assert roles(table(source=pick(address, "none", "other")))["source"][0] == "identifier"


def test_slashes_and_dots_alone_make_no_address():
    kinds = pick(
        "N/A", "Books/Fiction/Crime", "St. Louis", "km/h", "Node.js", "1.5/2.5", "a / b / c"
    )
    assert roles(table(source=kinds))["source"] == ("descriptor", "category")


def test_tiny_tables_keep_their_measures():
    frame = pd.DataFrame({"x": [1, 1, 1, 10, 10, 10], "y": [2, 4, 0, 2, 4, 0]})
    assert features(frame) == ["x", "y"]


def test_options_overrule():
    frame = table(plan=pick("a", "b"), region=whole(1, 3), id=range(ROWS), w=1, y=1.5, z=1)
    options = {"features": "alpha, plan,region,id", "exclude": "z", "label": "y", "weight": "w"}
    assert roles(frame, **options) == {
        "alpha": ("feature", "number"),
        "beta": ("descriptor", "number"),
        "plan": ("feature", "category"),
        "region": ("feature", "category"),
        "id": ("feature", "number"),
        "w": ("weight", "number"),
        "y": ("label", "category"),
        "z": ("unused", "text"),
    }


def test_a_name_with_a_comma_is_not_split():
    assert features(table(**{"a, b": whole(0, 99)}), features="a, b") == ["a, b"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"features": "alpah"}, "Did you mean 'alpha'"),
        ({"features": ["alpha"], "label": "alpha"}, "both features and label"),
        ({"exclude": "alpha,beta"}, "No column can be clustered on"),
        ({"features": "constant"}, "No column can be clustered on"),
        ({"features": "empty"}, "is empty"),
        ({"features": "joined"}, "holds dates"),
    ],
)
def test_unusable_choices_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        roles(table(**UNUSED, **DATES), **options)


def test_tables_with_nothing_to_cluster_are_refused():
    with pytest.raises(InputError, match="No column can be clustered on"):
        roles(pd.DataFrame(IDENTIFIERS | UNUSED))
    with pytest.raises(InputError, match="at least 3 rows"):
        roles(table().head(2))


@pytest.mark.parametrize("years", [whole(63, 92), rng.uniform(1960, 2020, ROWS).round(2)])
def test_short_and_fractional_years_only_describe(years):
    assert roles(table(year=years))["year"][0] == "descriptor"
