import json
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pyspark.sql import functions as F
from sklearn.metrics import adjusted_rand_score

import kmeans_toolkit as kt
from kmeans_toolkit.cli import main
from kmeans_toolkit.options import ReadOptions
from kmeans_toolkit.reading.table import Table
from kmeans_toolkit.spark import session
from kmeans_toolkit.spark.cells import Typing
from kmeans_toolkit.spark.files import open_table, write_parquet

FEATURES = ["spend.total", "visit count", "price"]


@pytest.fixture(scope="module")
def table():
    rng, rows = np.random.default_rng(0), 30_000
    group = rng.choice(3, rows, p=[0.2, 0.5, 0.3])
    values = 20 + rng.normal(size=(rows, 3)) + 6 * np.eye(3)[group]
    values[rng.random(values.shape) < 0.02] = np.nan
    values[:40] = np.nan
    return pd.DataFrame(values.round(3), columns=FEATURES).assign(
        customer_id=np.arange(rows),
        kind=np.where(rng.random(rows) < 0.9, np.array(["a", "b", "c"])[group], None),
        w=rng.integers(1, 4, rows),
        Cluster=rng.choice(["x", "y"], rows),
    )


@pytest.fixture(scope="module")
def parquet(table, tmp_path_factory):
    path = tmp_path_factory.mktemp("data") / "shop [1].parquet"
    prices = [None if np.isnan(x) else Decimal(str(x)) for x in table["price"]]
    table.assign(price=prices, tags=[["t"]] * len(table)).to_parquet(path, row_group_size=5_000)
    return path


def read(folder):
    return pd.read_parquet(folder).sort_values("customer_id", ignore_index=True)


def test_figures_come_from_every_row(spark, table, parquet, tmp_path):
    analysis = kt.analyze(parquet, spark="local[2]", label="kind", weight="w", k="2-4")
    assert (analysis.k, analysis.features, analysis.rows) == (3, FEATURES, len(table))
    assert len(analysis.table.frame) < len(table) / 3
    assert spark.sparkContext._jsc.getPersistentRDDs().isEmpty()

    analysis.save(tmp_path)
    written, model = read(tmp_path / "labels.parquet"), kt.Model.load(tmp_path / "model.json")
    assert list(written) == [
        *table.columns[:-1],
        "Cluster (input)",
        "tags",
        "cluster",
        "cluster_name",
    ]
    assert written["cluster_name"].dropna().tolist() == [
        model.names[number] for number in written["cluster"].dropna()
    ]
    assert isinstance(written["price"].iloc[-1], Decimal)
    labels = model.predict(parquet)
    assert written["cluster"].astype("Int64").equals(labels)
    assert labels[:40].isna().all() and analysis.rows_clustered == labels.count()

    assert list(analysis.clusters["size"]) == list(labels.value_counts())
    cells = table[FEATURES]
    sums, masses = (x.mul(table["w"], axis=0).groupby(labels).sum() for x in (cells, cells.notna()))
    np.testing.assert_allclose(analysis.profiles, sums / masses, rtol=1e-12)
    np.testing.assert_array_equal(analysis.confusion, pd.crosstab(table["kind"], labels))
    shares = pd.crosstab(table["kind"], labels, table["w"], aggfunc="sum", normalize="columns")
    np.testing.assert_allclose(analysis.banner["value"].loc["kind", [1, 2, 3]], shares)
    assert analysis.solutions["sizes"].map(sum).tolist() == pytest.approx([len(table)] * 3, 0.05)
    described = analysis.explanation.statistics.categories["Cluster"].counts
    assert described.sum(axis=1).tolist() == list(analysis.clusters["size"])
    known = labels.notna() & table["kind"].notna()
    expected = adjusted_rand_score(table["kind"][known], labels[known])
    assert analysis.explanation.confusion.adjusted_rand == pytest.approx(expected)

    prepared, positions = model.preparation.apply(table), {c.id: c.centre for c in model.clusters}
    offsets = prepared.matrix - np.array([positions[number] for number in labels.dropna()])
    assert analysis.inertia == pytest.approx(table["w"][prepared.placed] @ (offsets**2).sum(axis=1))
    for cluster in analysis.explanation.clusters:
        for trait in cluster.traits:
            assert trait.inside == analysis.profiles.loc[cluster.number, trait.column]
        met = labels.notna()
        for c in cluster.rule.conditions:
            met &= table[c.column] > c.value if c.test == "above" else table[c.column] <= c.value
        assert cluster.rule.precision == pytest.approx((labels[met] == cluster.number).mean())


def test_a_dataframe_with_a_rare_group_a_measured_label_and_a_previous_model(spark, tmp_path):
    rare, half = F.col("id") < 40, F.col("id") % 2
    columns = [(F.randn(i) + 8 * half + 300 * rare.cast("int")).alias(f"x{i}") for i in range(3)]
    frame = spark.range(100_000).select(*columns, (F.rand(0) * 9_000 - 2_000).alias("profit"))
    analysis = kt.analyze(frame, label="profit")
    assert list(analysis.clusters["size"]) == [49_980, 49_980, 40]
    assert not analysis.explanation.weighted
    assert analysis.confusion.sum(axis=1).between(17_000, 23_000).all()
    assert analysis.confusion.to_numpy().sum() == 100_000
    assert "all 100,000 rows" in kt.sections.answer(analysis)._repr_html_()

    analysis.renamed({3: "Whales"}).model.save(tmp_path / "model.json")
    again = kt.analyze(frame, exclude="profit", k=3, previous=tmp_path / "model.json", seed=1)
    assert again.clusters.loc[3, ["name", "size"]].tolist() == ["Whales", 40]
    assert len(again.changes) == 1 and "sampled rows" in again.changes[0]


def test_csv_is_read_as_it_is_locally(spark, table, tmp_path):
    small = table[:1_500].assign(kind=lambda t: t["kind"].map({"a": "01", "b": "02", "c": 'x;"y"'}))
    text = {"sep": ";", "decimal": ",", "na_rep": "NA", "index": False}
    small.to_csv(tmp_path / "whole.csv", **text)
    (folder := tmp_path / "parts").mkdir()
    small[:700].to_csv(folder / "1.csv.gz", **text)
    small[700:].to_csv(folder / "2.csv", **text)
    near = kt.analyze(tmp_path / "whole.csv", label="kind", k=3)
    far = kt.analyze(folder, label="kind", k=3, spark="local[2]")
    pd.testing.assert_frame_equal(far.roles, near.roles)
    pd.testing.assert_frame_equal(far.confusion, near.confusion)
    pd.testing.assert_frame_equal(far.profiles, near.profiles)

    near.model.save(model := tmp_path / "model.json")
    score = ["score", str(model), str(folder), "--spark=local[2]", "--out"]
    assert main([*score, str(tmp_path / "scores")]) == 0
    scores = pd.read_parquet(tmp_path / "scores")
    scores = scores.set_index(scores["customer_id"].astype(int)).sort_index()
    np.testing.assert_allclose(
        scores[list(near.placement)].astype(float), near.placement.astype(float)
    )
    assert {"01", "NA"} < set(scores["kind"])
    assert main([*score, str(folder)]) == main([*score, str(tmp_path)]) == 2


ROWS = "".join(f"{i % 7}.5,{i % 11}.25\n" for i in range(20_000))


@pytest.mark.parametrize(
    ("files", "options", "message"),
    [
        ([f"x,y\n{ROWS}1,2,3\n{ROWS}"], {}, "'1,2,3' has too many or too few cells"),
        ([f"x,y\n{ROWS}", f"y,x\n{ROWS}"], {}, "different columns"),
        ([f"Sales report\n\nx,y\n{ROWS}"], {}, "lines above"),
        (['{"x": 1}\n{"x": 2}\n'], {}, "another kind of file"),
        ([""], {}, "no rows"),
        ([f"x,y\n{ROWS}"], {"metric": "manhattan"}, "manhattan metric cannot run"),
        ([f"x,y\n{ROWS}"], {"method": "medoids"}, "medoids method cannot run"),
        (["x,y\n" + "a,b\nc,d\n" * 20], {"header": 1}, "k-prototypes"),
    ],
    ids=range(8),
)
def test_refusals(spark, tmp_path, files, options, message):
    for number, text in enumerate(files):
        (tmp_path / f"{number}.csv").write_text(text)
    with pytest.raises(kt.InputError, match=message):
        kt.analyze(tmp_path, spark="local[2]", **options)


def test_a_failed_write_leaves_earlier_output_whole(spark, tmp_path):
    write_parquet(spark.range(10), tmp_path / "out", 10)
    failing = spark.range(99).select(F.when(F.col("id") > 90, F.raise_error("no")).otherwise(1))
    with pytest.raises(Exception, match="USER_RAISED"):
        write_parquet(failing, tmp_path / "out", 99)
    with pytest.raises(kt.InputError, match="Only 5 of 6 rows"):
        write_parquet(spark.range(5), tmp_path / "out", 6)
    assert sorted(pd.read_parquet(tmp_path / "out")["id"]) == list(range(10))
    assert [path.name for path in tmp_path.iterdir()] == ["out"]


def test_the_report_command(table, parquet, tmp_path):
    assert main(["report", str(parquet), "--spark=local[2]", "--k=3", f"--out={tmp_path}"]) == 0
    summary, written = (
        json.loads((tmp_path / "summary.json").read_text()),
        read(tmp_path / "labels.parquet"),
    )
    assert summary["rows"] == len(written) == len(table)
    assert [c["size"] for c in summary["clusters"]] == list(written["cluster"].value_counts())
    assert "Spark" in (tmp_path / "shop [1].html").read_text()


def test_what_to_install(monkeypatch, tmp_path):
    monkeypatch.setattr("pyspark.sql.SparkSession.getActiveSession", lambda: None)
    monkeypatch.setenv("JAVA_HOME", str(tmp_path))
    with pytest.raises(kt.InputError, match="Java 17"):
        session.connect("local")
    monkeypatch.setattr(session, "find_spec", lambda name: None)
    with pytest.raises(kt.InputError, match="pip install 'pyspark"):
        session.connect("local")


def test_a_dataframe_is_never_collected_unasked(spark):
    with pytest.raises(kt.InputError, match="toPandas"):
        kt.read_table(spark.range(5))


def test_the_manuals_example_runs(spark):
    page = (Path(__file__).parents[2] / "docs" / "spark.md").read_text("utf-8")
    frame = spark.range(600).select(*(F.rand(i).alias(n) for i, n in enumerate(["a", "visits"])))
    names = {"kt": kt, "spark_frame": frame, "other_frame": frame}
    exec(page.split("```python")[1].split("```")[0], names)
    assert names["model"].labels_.select("cluster").distinct().count() == 10


@pytest.mark.parametrize("as_url", [False, True])
@pytest.mark.parametrize(
    ("kind", "log"), [("Delta", "_delta_log/0.json"), ("Iceberg", "metadata/v1.metadata.json")]
)
def test_a_table_with_a_log_is_refused_by_name(spark, table, tmp_path, kind, log, as_url):
    (folder := tmp_path / "data").mkdir()
    table[:100].to_parquet(folder / "part-0.parquet")
    source = folder.as_uri() if as_url else folder
    assert open_table(source, "local[2]", ReadOptions()).count == 100
    (tmp_path / log).parent.mkdir()
    (tmp_path / log).touch()
    with pytest.raises(kt.InputError, match=f"{kind} format"):
        open_table(source, "local[2]", ReadOptions())


def test_percentages_are_fractions_in_every_batch(spark, tmp_path):
    (tmp_path / "a.csv").write_text("share,n\n21%,1\n7.3%,5\n")
    opened = open_table(tmp_path / "a.csv", "local[2]", ReadOptions())
    typing, sample = Typing.learn(opened, ReadOptions(), 0)
    batch = Table(typing.frame(opened.sample(0), ["share"]))
    assert batch.frame["share"].tolist() == [0.21, 0.073]
    assert batch.percent_columns == sample.percent_columns == {"share"}
