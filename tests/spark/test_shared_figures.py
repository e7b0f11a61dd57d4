import pytest
from pyspark.sql import functions as F

import kmeans_toolkit as kt


def test_a_mean_of_two_cells_is_not_shared(spark):
    second = F.col("id") % 3 == 0
    columns = [(F.randn(i) + 20 * second.cast("int")).alias(f"x{i}") for i in range(4)]
    bonus = F.when(~second, 6000 + 900 * F.randn(9)).when(F.col("id") < 6, 7770.0)
    analysis = kt.analyze(spark.range(9_000).select(*columns, bonus.alias("bonus")), k=2)
    assert analysis.explanation.known["bonus"].tolist() == [6_000, 2]
    assert analysis.profiles.loc[2, "bonus"] == pytest.approx(7770)
    assert analysis.summary()["clusters"][1]["profile"]["bonus"] is None
