import logging
import re

import numpy as np
import pandas as pd
import pytest
from pyspark.sql import functions as F

import kmeans_toolkit as kt
from kmeans_toolkit.spark.rows import SparkRows


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(6_000, 3)) + 3 * rng.normal(size=(4, 3))[rng.integers(4, size=6_000)]
    return pd.DataFrame(np.abs(values + 5), columns=["a.b", "c d", "`e`"])


def assert_same(far, near):
    np.testing.assert_allclose(far.cluster_centers_, near.cluster_centers_, rtol=0, atol=1e-9)
    assert far.inertia_ == pytest.approx(near.inertia_, rel=1e-9)
    assert (far.n_iter_, far.converged_) == (near.n_iter_, near.converged_)


def test_agrees_with_a_local_fit_to_the_last_label(spark, table):
    model = {"n_clusters": 4, "init": table[:4].to_numpy(), "tol": 0}
    far = kt.KMeans(**model).fit(spark.createDataFrame(table))
    near = kt.KMeans(**model).fit(table)
    assert_same(far, near)
    assert near.converged_
    labelled = pd.DataFrame(far.labels_.toArrow().to_pydict())
    pd.testing.assert_frame_equal(labelled, table.assign(cluster=near.labels_), check_dtype=False)
    assert spark.sparkContext._jsc.getPersistentRDDs().isEmpty()


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "kl"])
def test_agrees_with_weights_and_an_empty_cluster(spark, table, metric):
    weights = np.random.default_rng(1).integers(3, size=len(table)) * (table.index > 3_500)
    start = table.iloc[[0, 0, 1]].to_numpy()
    model = {"n_clusters": 3, "init": start, "metric": metric, "max_iter": 4, "tol": 1e-2}
    far = kt.KMeans(**model).fit(spark.createDataFrame(table.assign(w=weights)), sample_weight="w")
    assert_same(far, kt.KMeans(**model).fit(table, sample_weight=weights))


def test_a_rare_far_cluster_is_found_and_nothing_collected_grows(spark, monkeypatch, caplog):
    samples, drawn = [], SparkRows.drawn
    monkeypatch.setattr(SparkRows, "drawn", lambda r: samples.append(drawn(r)) or samples[-1])
    caplog.set_level(logging.INFO, "kmeans_toolkit")
    for rows in (200_000, 2_000_000):
        x = F.randn(1) + (F.col("id") % 2) * 10 + F.when(F.col("id") < 30, 5_000).otherwise(0)
        frame = spark.range(rows, numPartitions=40).select(x.alias("x"), F.randn(2).alias("y"))
        model = kt.KMeans(3, random_state=0).fit(frame)
        np.testing.assert_allclose(np.sort(model.cluster_centers_[:, 0]), [0, 10, 5_005], atol=1)
        assert samples[-1][1].sum() == pytest.approx(rows, rel=0.1)
    assert len(samples[1][0]) < 1.5 * len(samples[0][0])
    exchanged = [int(n.replace(",", "")) for n in re.findall(r"([\d,]+) bytes", caplog.text)]
    assert max(exchanged) < 1.1 * min(exchanged) < 2_000


def test_empty_partitions_decimals_and_too_few_rows(spark):
    frame = spark.range(1_000, numPartitions=2).filter("id < 6")
    frame = frame.select((F.col("id") % 2 / 10).cast("decimal(30,10)").alias("x"))
    model = kt.KMeans(2, random_state=0).fit(frame)
    assert sorted(model.cluster_centers_.ravel()) == [0, 0.1]
    assert [row.cluster for row in model.predict(frame).collect()] in ([0, 1] * 3, [1, 0] * 3)
    with pytest.raises(kt.InputError, match="from 2 distinct rows"):
        kt.KMeans(init=[[0], [1], [2]]).fit(frame)


def test_a_fault_on_an_executor_is_one_line_and_frees_the_cache(spark):
    frame = spark.range(500_000).select(F.when(F.col("id") != 7, F.randn(0)).alias("x"))
    with pytest.raises(kt.InputError, match=r"^Column 'x' holds NaN\. [^\n]*$") as caught:
        kt.KMeans(2, random_state=0).fit(frame)
    assert not isinstance(caught.value.__cause__, kt.InputError)
    assert spark.sparkContext._jsc.getPersistentRDDs().isEmpty()


@pytest.mark.parametrize(
    ("model", "weight", "message"),
    [
        ({"metric": "manhattan"}, None, "manhattan metric cannot run on Spark"),
        ({"algorithm": "hamerly"}, None, "'hamerly' cannot run on Spark"),
        ({"init": [0, 1, 0]}, None, "label for each row"),
        ({}, [1, 2, 3], "column's name"),
        ({}, "idd", "Did you mean 'id'"),
    ],
)
def test_refusals(spark, model, weight, message):
    with pytest.raises(kt.InputError, match=message):
        kt.KMeans(2, **model).fit(spark.range(3), sample_weight=weight)


def test_embedded_spark_is_private(spark):
    assert spark.sparkContext.uiWebUrl is None
    assert spark.conf.get("spark.driver.bindAddress") == "127.0.0.1"


@pytest.mark.parametrize("rows", [100, 500_000], ids=["in the sample", "on an executor"])
def test_a_faulty_row_is_not_numbered(spark, rows):
    x = F.when(F.col("id") == 7, -1.0).otherwise(1 + F.rand(0))
    frame = spark.range(rows).select(x.alias("x"), (1 + F.rand(1)).alias("y"))
    with pytest.raises(kt.InputError, match=r"^A row \D+ Remove such rows or choose another\.$"):
        kt.KMeans(2, metric="kl", random_state=0).fit(frame)
