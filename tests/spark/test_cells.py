import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import kmeans_toolkit as kt
from kmeans_toolkit.options import ReadOptions
from kmeans_toolkit.spark.cells import Typing
from kmeans_toolkit.spark.files import open_table
from kmeans_toolkit.spark.source import score_on_spark


@pytest.fixture(scope="module")
def table():
    rng, heavy = np.random.default_rng(0), np.arange(3_000) % 2
    return pd.DataFrame(
        {
            "row_id": np.arange(3_000),
            "mass": [f"{x:.1f} kg" for x in rng.normal(20 + 30 * heavy, 2)],
            "lap": [f"1:{x:02}" for x in rng.integers(20, size=3_000) + 30 * heavy],
            "owns car": np.where(rng.random(3_000) < 0.3, "x", None),
            "owns bike": np.where(rng.random(3_000) < 0.6, "x", None),
            "place": rng.normal(size=(3_000, 2)).round(2).tolist(),
        }
    ).mask(rng.random((3_000, 6)) < [0, 0.02, 0.02, 0, 0, 0.02], None)


@pytest.mark.parametrize("kind", ["csv", "parquet"])
def test_measures_ticks_and_lists_are_read_as_in_memory(spark, table, tmp_path, kind):
    getattr(table, f"to_{kind}")(path := tmp_path / f"rows.{kind}", index=False)
    local, remote = kt.read_table(path), open_table(path, "local[2]", ReadOptions())
    assert all(dtype.kind in "if" for dtype in local.dtypes)
    typing, cells = Typing.learn(remote, ReadOptions(), 0)[0], remote.frame.toArrow()
    cells = cells.rename_columns(remote.names).sort_by("row_id")
    for batch in (cells, *(cells.slice(at, 1) for at in range(60))):
        typed = typing.frame(batch, list(local))
        np.testing.assert_array_equal(typed, local.iloc[typed["row_id"]])


def test_a_model_keeps_its_units_and_converts_a_file_in_others(spark, table, tmp_path):
    table.to_csv(path := tmp_path / "rows.csv", index=False)
    options = {"features": ["mass", "owns car", "place"], "k": 2, "k_max": 2, "scale": "none"}
    model = kt.analyze(path, spark="local[2]", **options).model
    assert model.units == kt.analyze(path, **options).model.units
    assert model.units["mass"] == "kg"

    grams = [f"{x * 1000:.0f} g" if x > 0 else None for x in kt.read_table(path)["mass"]]
    table.assign(mass=grams).to_csv(other := tmp_path / "grams.csv", index=False)
    score_on_spark(model, str(other), tmp_path / "scores", "local[2]", ReadOptions())
    scores = pd.read_parquet(tmp_path / "scores").astype({"row_id": int}).sort_values("row_id")
    assert scores["cluster"].fillna(0).tolist() == model.predict(path).fillna(0).tolist()


def test_a_list_of_another_length_is_refused():
    typing = Typing({}, {}, embeddings={"v": ("v_1", "v_2")})
    with pytest.raises(kt.InputError, match="'v' mostly holds lists of 2 numbers"):
        typing.frame(pa.table({"v": [[1.0, 2.0, 3.0]]}), ["v_1"])
