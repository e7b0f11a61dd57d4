"""Two executors, each a process of its own, on loopback."""

import numpy as np
import pandas as pd
import psutil
import pytest

import kmeans_toolkit as kt
from kmeans_toolkit.saving import saving_folder
from kmeans_toolkit.spark.files import write_parquet
from kmeans_toolkit.spark.rows import SparkRun

MASTER = "local-cluster[2,1,1024]"


def own_executors(spark):
    driver = psutil.Process(spark.sparkContext._gateway.proc.pid)
    return [p for p in driver.children() if "CoarseGrainedExecutorBackend" in str(p.cmdline())]


def test_losing_an_executor_in_mid_fit_changes_nothing(spark, monkeypatch, tmp_path):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(20_000, 3)), columns=list("xyz"))
    for part in range(2):
        table[part::2].to_parquet(tmp_path / f"{part}.parquet", index=False)
    frame, model = spark.read.parquet(str(tmp_path)), {"init": table[:4].to_numpy(), "max_iter": 4}
    undisturbed = kt.KMeans(**model).fit(frame)

    killed, update = [], SparkRun.update

    def kill_once(run):
        if not killed:  # one with Python workers has run tasks, and so holds cached rows
            killed.append(next(p for p in own_executors(spark) if p.children()))
            killed[0].kill()
        return update(run)

    monkeypatch.setattr(SparkRun, "update", kill_once)
    disturbed = kt.KMeans(**model).fit(frame)

    assert not killed[0].is_running()
    np.testing.assert_array_equal(disturbed.cluster_centers_, undisturbed.cluster_centers_)
    assert (disturbed.inertia_, disturbed.n_iter_) == (undisturbed.inertia_, 4)
    local = kt.KMeans(**model).fit(table)
    np.testing.assert_allclose(disturbed.cluster_centers_, local.cluster_centers_, atol=1e-9)
    assert disturbed.inertia_ == pytest.approx(local.inertia_, rel=1e-9)


def test_executors_under_any_user_can_write_and_the_result_is_not_left_open(spark, tmp_path):
    def closed_folders(_):
        """As a task sees them: those it must pass through, and those it must write in."""
        (work,) = tmp_path.glob("**/_temporary/0")
        staged = [folder for folder in work.parents if tmp_path in folder.parents]
        needs = dict.fromkeys(staged, 1) | dict.fromkeys([work, work.parent], 0o003)
        return sum(folder.stat().st_mode & need != need for folder, need in needs.items())

    frame = spark.sparkContext.parallelize([0], 1).map(lambda n: (closed_folders(n),))
    with saving_folder(tmp_path) as draft:
        write_parquet(spark.createDataFrame(frame, "closed int"), draft / "labels", 1)
    assert list(pd.read_parquet(tmp_path / "labels")["closed"]) == [0]
    assert not any(path.stat().st_mode & 0o002 for path in tmp_path.rglob("*"))
