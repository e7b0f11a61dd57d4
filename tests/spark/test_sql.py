import pandas as pd
import pytest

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
