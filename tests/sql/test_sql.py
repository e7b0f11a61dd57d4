import sqlite3
from contextlib import closing
from dataclasses import fields, replace
from functools import cache

import duckdb
import numpy as np
import pandas as pd
import pytest
import sqlglot
from sqlglot import exp

import kmeans_toolkit as kt
from kmeans_toolkit import cli
from kmeans_toolkit.engine.metrics import METRICS, Manhattan
from kmeans_toolkit.model import dialects
from kmeans_toolkit.model.distance import Distance
from kmeans_toolkit.model.saved import SavedCluster
from kmeans_toolkit.preparation.features import CategoryFeature, NumberFeature, Preparation
from kmeans_toolkit.preparation.filling import Pattern
from kmeans_toolkit.preparation.scaling import Scaling
from kmeans_toolkit.preparation.word_scales import WordScale
from tests.sql.cases import CASES, STORED, case, check, check_filter, filled, model_of, plain

DIALECTS = ["duckdb", "sqlite", "postgres", "spark", "bigquery", "snowflake", "tsql"]


def on_duckdb(frame, query):
    with duckdb.connect(config={"threads": 1}) as connection:
        connection.register("order lines", frame)
        return connection.execute(query).df()


def on_sqlite(frame, query):
    with closing(sqlite3.connect(":memory:")) as connection:
        frame.to_sql("order lines", connection, index=False)
        return pd.read_sql(query, connection)


ENGINES = {"duckdb": on_duckdb, "sqlite": on_sqlite}


def labels(model, frame, dialect):
    found = ENGINES[dialect](frame, model.to_sql("order lines", dialect))
    return found.iloc[:, -2].fillna(0).tolist()


@pytest.mark.parametrize("dialect", ENGINES)
@pytest.mark.parametrize("name", CASES)
def test_the_query_gives_pythons_labels(name, dialect):
    check(name, dialect, ENGINES[dialect])


@pytest.mark.parametrize("dialect", ENGINES)
def test_the_query_can_be_filtered_by_cluster(dialect):
    check_filter(dialect, ENGINES[dialect])


@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_formula_keeps_its_meaning_in_every_dialect(dialect):
    formula = "IF(x > 1, POWER(x - 1, 2), 0) + LEAST(x, 2) / GREATEST(x, 4) + ASINH((x - 5) / 2)"
    written = f"SELECT {dialects.find_dialect(dialect).formula(formula)}"
    if dialect == "sqlite":
        run, query = on_sqlite, written
    else:
        run, (query,) = on_duckdb, sqlglot.transpile(written, dialect, "duckdb")
    found = run(pd.DataFrame({"x": [4.0]}), f'{query} FROM "order lines"')
    assert found.iloc[0, 0] == pytest.approx(9.5 + np.arcsinh(-0.5))


def test_sql_servers_chain_of_steps_gives_pythons_labels_on_duckdb(monkeypatch):
    sideways = replace(dialects.find_dialect("duckdb"), lateral="CROSS JOIN LATERAL")
    monkeypatch.setattr(dialects, "_DIALECTS", [replace(sideways, filter_fence="{0}")])
    check("fitted", "duckdb", on_duckdb)


@pytest.mark.parametrize("dialect", ENGINES)
def test_numbers_that_were_imported_as_text_are_read_and_empty_text_is_blank(dialect):
    model = model_of(plain("ab"), [[0, 0], [1, 0], [7, 0]])
    frame = pd.DataFrame({"a": ["0", "", " 7.5 ", ""], "b": ["0", "0", "0", " "]})
    assert labels(model, frame, dialect) == [3, 2, 1, 0]


@pytest.mark.parametrize("dialect", ENGINES)
def test_a_missing_column_or_text_among_numbers_is_an_error(dialect):
    model = model_of(plain("a"), [[0], [1]])
    for text in ("21 kg", "5%1"):
        with pytest.raises(Exception, match=text.split("%")[0]):
            labels(model, pd.DataFrame({"a": ["1", text]}), dialect)
    with pytest.raises(Exception, match="21%"):  # whose meaning release 0.1.0 did not record
        labels(replace(model, percent_points=True), pd.DataFrame({"a": ["21%"]}), dialect)
    with pytest.raises(Exception, match="absent"):
        labels(model_of(plain(["absent"]), [[0], [1]]), pd.DataFrame({"a": [1]}), dialect)


@pytest.mark.parametrize("dialect", ENGINES)
def test_a_tables_own_cluster_column_has_no_say(dialect):
    model, frame = model_of(plain("a"), [[0], [1]]), pd.DataFrame({"a": [0], "cluster": [1]})
    found = ENGINES[dialect](frame, model.to_sql("order lines", dialect))
    assert found.iloc[0].tolist() == [0, 1, 2, model.names[2]]


@pytest.mark.parametrize("dialect", ENGINES)
@pytest.mark.parametrize("metric", ["cosine", "kl", "emd", "iou"])
def test_a_row_that_the_metric_cannot_take_has_no_cluster(metric, dialect):
    model = model_of(plain("ab"), [[0.6, 0.8], [0.1, 0.9]], Distance(metric))
    assert labels(model, pd.DataFrame({"a": [0, 3], "b": [0, 4]}), dialect) == [0, 2]


@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.parametrize("name", ["spellings", "words", "scale-auto", "scale-rows"])
def test_every_dialect_is_one_select_in_which_text_stays_text(name, dialect):
    model, _ = case(name)
    (tree,) = sqlglot.parse(query := model.to_sql("shop.t; DROP TABLE t", dialect), read=dialect)
    assert isinstance(tree, exp.Select)
    assert tree.named_selects[-2:] == ["cluster", "cluster_name"]
    assert "t; DROP TABLE t" in {table.name for table in tree.find_all(exp.Table)}
    texts = {node.name for node in tree.find_all(exp.Literal, exp.National)}
    assert {name for name in model.names.values() if "${" not in name} <= texts
    assert dialect != "tsql" or "ASINH" not in query


@pytest.mark.parametrize(
    ("table", "dialect", "written"),
    [
        ("Shop.Order", "PostgreSQL", '"shop"."order"'),
        ('shop."My.Table"', "postgres", '"shop"."My.Table"'),
        ("shop.customers", "snowflake", '"SHOP"."CUSTOMERS"'),
        ("my-project.Shop.Customers", "bigquery", "`my-project`.`Shop`.`Customers`"),
        ("[dbo].[My Table]", "SQL Server", "[dbo].[My Table]"),
        ('odd"name', "duckdb", '"odd""name"'),
    ],
)
def test_a_tables_name_means_what_it_would_in_a_query(table, dialect, written):
    assert f"FROM {written} AS" in case("ties")[0].to_sql(table, dialect)


@pytest.mark.parametrize("dialect", DIALECTS)
def test_the_length_grows_with_columns_times_clusters(dialect):
    @cache
    def length(columns, k):
        return len(filled(columns, k, awkward=())[0].to_sql("t", dialect))

    # Longer numbers in names account for a tenth.
    assert length(30, 2) - length(20, 2) < 1.1 * (length(20, 2) - length(10, 2))
    assert length(2, 60) - length(2, 40) < 1.1 * (length(2, 40) - length(2, 20))


def test_what_cannot_be_written_is_refused_by_name(monkeypatch):
    monkeypatch.setitem(METRICS, "new", type("New", (Manhattan,), {}))
    for model, table, dialect, message in (
        (model_of(plain("a"), [[0]], Distance("new")), "t", "duckdb", "The new metric"),
        (model_of(plain("a"), [[0]]), "t", "oracle", "dialect 'oracle'"),
        (model_of(plain("a"), [[0]]), "", "duckdb", "table cannot be ''"),
        (model_of(plain(["a\\"]), [[0]]), "t", "bigquery", "cannot quote"),
        (model_of(plain(["${a}"]), [[0]]), "t", "spark", "cannot quote"),
        (model_of(plain("a"), np.zeros((2000, 1))), "t", "sqlite", "sqlite allows 2,000"),
    ):
        with pytest.raises(kt.InputError, match=message):
            model.to_sql(table, dialect)


def test_the_sql_knows_every_field_of_a_model():
    """A new field must be written in model/formulas.py or model/sql.py, or have no say in labels.

    Then add it here, and a case to cases.py. Also see what analysis/shortlist.py keeps of it.
    """
    known = {
        kt.Model: "format preparation distance clusters baseline last_id percent_points "
        "recipe units",
        SavedCluster: "id name size centre reach named_by_user mapped named_after named_by_value",
        Distance: "name mismatch ranges axes levels",
        Preparation: "scale numbers categories markers fewest_cells radius pattern "
        "word_scales zero_blanks value_labels",
        WordScale: "name answers",
        NumberFeature: "name fill scaling thousands",
        CategoryFeature: "name levels",
        Scaling: "centre spread low high origin width wrap",
        Pattern: "loadings noise",
    }
    for record, names in known.items():
        assert {field.name for field in fields(record)} == set(names.split())


@pytest.mark.parametrize("dialect", ENGINES)
def test_a_model_of_a_log_scores_the_table_of_customers(dialect):
    rng = np.random.default_rng(0)
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(300, size=600), "D")
    log = pd.DataFrame({"customer": rng.integers(80, size=600), "date": days})
    log["amount"] = rng.lognormal(3, 1, 600).round(2)
    analysis = kt.analyze(log, per="customer", k=3, k_max=3)
    assert labels(analysis.model, analysis.table.frame, dialect) == analysis.labels.tolist()


def test_the_command_prints_the_query(capsys):
    path = STORED / "categories.json"
    assert cli.main(["sql", str(path), "--table", "shop.people", "--dialect", "sqlite"]) == 0
    assert capsys.readouterr().out == kt.Model.load(path).to_sql("shop.people", "sqlite")
    assert cli.main(["sql", str(path), "--dialect", "postgress"]) == 2
    assert "Did you mean 'postgres'?" in capsys.readouterr().err
