import pandas as pd
import pytest

import kmeans_toolkit as kt
from tests.sql.cases import CASES, check, check_filter

MASTER = "local[1]"


@pytest.fixture
def on_spark(spark, tmp_path):
    def run(frame, query):
        frame.to_parquet(path := tmp_path / "rows.parquet")
        spark.read.parquet(str(path)).createOrReplaceTempView("`order lines`")
        found = spark.sql(query)
        return pd.DataFrame(found.collect(), columns=found.columns)

    return run


@pytest.mark.parametrize("name", CASES)
def test_the_query_gives_pythons_labels(name, on_spark):
    check(name, "spark", on_spark)


def test_the_query_can_be_filtered_by_cluster(on_spark):
    check_filter("spark", on_spark)


def test_a_short_list_from_a_spark_table_scores_it(spark, on_spark):
    frame = kt.read_table("iris").iloc[:, :4]
    analysis = kt.analyze(spark.createDataFrame(frame), k=3, k_max=3)
    found = on_spark(frame, analysis.shortlist(2).to_sql("order lines", "spark"))
    assert (found["cluster"] == analysis.model.predict(found)).mean() > 0.9
