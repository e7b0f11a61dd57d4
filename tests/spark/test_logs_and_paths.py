"""A log on Spark gives the customers that it gives in memory, whatever its file is called."""

from pathlib import PurePosixPath, PureWindowsPath

import pandas as pd
import pytest

import kmeans_toolkit as kt
from kmeans_toolkit.cli import main
from kmeans_toolkit.options import ReadOptions
from kmeans_toolkit.spark.files import open_table, write_parquet
from kmeans_toolkit.spark.paths import file_url, url_to_read


def test_a_log_is_summarised_and_scored_as_in_memory(spark, tmp_path):
    orders, log = kt.example_orders(300), tmp_path / "log.csv"
    orders.to_csv(log, index=False, sep=";", decimal=",", date_format="%d/%m/%Y %H:%M")
    orders.to_parquet(tmp_path / "log.parquet", coerce_timestamps="us")
    local = kt.analyze(orders, per="CustomerID", k=3)
    frame = spark.read.parquet(str(tmp_path / "log.parquet"))
    for source, options in ((log, {"spark": "local[2]"}), (frame, {})):
        result = kt.analyze(source, per="CustomerID", k=3, **options)
        pd.testing.assert_frame_equal(result.table.frame, local.table.frame)
        assert result.labels.equals(local.labels)

    local.model.save(model := tmp_path / "model.json")
    out = tmp_path / "scores"
    assert main(["score", str(model), str(log), "--spark", "local[2]", "--out", str(out)]) == 0
    assert pd.read_parquet(out).set_index("CustomerID")["cluster"].equals(local.labels)


@pytest.mark.parametrize(
    "name", ["sales 10:30.csv", "_sales.csv", "at 10:30/50% [a].csv", "parts/10:30.csv"]
)
def test_names_that_hadoop_mistakes(spark, tmp_path, name):
    (path := tmp_path / name).parent.mkdir(exist_ok=True)
    path.write_text("a,b\n1,2\n3,4\n")
    table = open_table(path.parent if "parts" in name else path, "local[2]", ReadOptions())
    write_parquet(table.frame, out := tmp_path / "out 10:30" / "labels", 2)
    assert len(pd.read_parquet(out)) == table.count == 2


def test_local_paths_as_urls(tmp_path):
    assert file_url(PureWindowsPath(r"C:\My data\a.csv")) == "file:///C:/My data/a.csv"
    assert file_url(PureWindowsPath(r"\\server\share\a.csv")) == "file:////server/share/a.csv"
    assert file_url(PurePosixPath("/data/a.csv")) == "file:///data/a.csv"
    with pytest.raises(kt.InputError, match="Rename it"):
        url_to_read(tmp_path / "_sales.csv", "yarn")
