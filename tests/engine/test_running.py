"""Threads, processes, memory, Ctrl-C and the kernel cache."""

import os
import shutil
import signal
import subprocess
import sys
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import joblib
import numpy as np
import pytest

import kmeans_toolkit as kt
from kmeans_toolkit.engine import threads
from tests.engine import naive

posix = pytest.mark.skipif(os.name != "posix", reason="needs fork, signals or file modes")
X = naive.blobs(50_000, 5, groups=9)
PRELUDE = """
import hashlib, logging, os, sys, threading
import numpy as np
from kmeans_toolkit.engine.inputs import to_rows
from kmeans_toolkit.engine.search import Search
logging.basicConfig(level="INFO", stream=sys.stdout)

def fit(metric="euclidean", rows=45_000):
    rng = np.random.default_rng(0)
    found = Search().fit(to_rows(rng.gamma(2, size=(rows, 4)), metric), 5, rng)
    return hashlib.sha1(found.labels.tobytes() + found.centres.tobytes()).hexdigest(), found.inertia
"""


def python(script, cwd=None, **variables):
    done = subprocess.run(
        [sys.executable, "-c", script],
        env=os.environ | variables,
        cwd=cwd,
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()


def test_the_thread_count_changes_no_bit_and_a_later_process_compiles_nothing():
    script = PRELUDE + "print(fit(), fit('manhattan'), fit('kl'), threading.active_count() > 1)"
    one = python(script, NUMBA_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    several = python(script, NUMBA_NUM_THREADS="4")
    assert one[-1].endswith("False")
    assert several == [one[-1].replace("False", str(joblib.cpu_count() > 1))]


@posix
def test_after_a_fork():
    script = "first = fit()\nif os.fork() == 0: os._exit(fit() != first)\nprint(os.wait()[1])"
    assert python(PRELUDE + script)[-1] == "0"


def test_in_a_thread_that_outlives_the_main_one():
    script = "threading.Thread(target=lambda: (threading.main_thread().join(), print(len(fit()))))"
    assert python(f"{PRELUDE}{script}.start()")[-1:] == ["2"]


def test_from_several_threads_and_in_joblib_workers():
    calls = [kt.KMeans(7, random_state=seed).fit_predict for seed in range(4)]
    alone = [call(X) for call in calls]
    with ThreadPoolExecutor(4) as pool:
        assert np.array_equal(list(pool.map(lambda call: call(X), calls)), alone)
    assert np.array_equal(joblib.Parallel(2)(joblib.delayed(call)(X) for call in calls), alone)


@posix
def test_an_install_with_nowhere_to_cache_works_and_says_that_it_compiles(tmp_path):
    package = tmp_path / "kmeans_toolkit"
    shutil.copytree(Path(kt.__file__).parent, package, ignore=shutil.ignore_patterns("__pycache__"))
    blocked = package / "engine" / "__pycache__"
    blocked.touch()  # a file in the folder's place stops even root, as permissions would not
    script = "print(to_rows(np.eye(2)).own_costs(np.zeros((1, 2)), np.zeros(2, np.int32)))"
    folders = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(blocked))
    notice, result = python(PRELUDE + script, tmp_path, **folders)
    assert "Compiling" in notice and result == "[1. 1.]"


@pytest.mark.parametrize("folder", ["engine", "selection"])
def test_a_changed_helper_in_another_file_is_compiled_again(tmp_path, folder):
    package = tmp_path / "kmeans_toolkit"
    shutil.copytree(Path(kt.__file__).parent, package, ignore=shutil.ignore_patterns("__pycache__"))
    head = "from kmeans_toolkit.engine.compiling import helper, kernel\n"
    (package / "outer.py").write_text(
        f"{head}from kmeans_toolkit.{folder}.inner import inner\n"
        "@kernel\ndef outer(): return inner()"
    )
    script = "from kmeans_toolkit.outer import outer; print(outer(), len(outer.stats.cache_hits))"
    printed = []
    for value in (1, 1, 22):
        (package / folder / "inner.py").write_text(f"{head}@helper\ndef inner(): return {value}")
        printed += python(script, tmp_path)
    assert printed == ["1 0", "1 1", "22 0"]


@posix
def test_ctrl_c_stops_an_endless_fit_and_the_next_one_works():
    before = kt.KMeans(5, random_state=0).fit_predict(X)
    threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            kt.KMeans(200, n_init=10**9).fit(X)
    finally:
        signal.signal(signal.SIGINT, handler)
    assert (kt.KMeans(5, random_state=0).fit_predict(X) == before).all()


def test_long_work_is_cut_into_tasks_that_ctrl_c_can_come_between():
    minute = 60e9
    parts = threads.over_ranges(range, 10_000, minute)
    assert [row for part in parts for row in part] == list(range(10_000))
    assert max(map(len, parts)) <= 10_000 / 120


def peak_bytes(call):
    """The lower of two runs, since loading kernels and the interpreter's tables take memory too."""
    peaks = []
    for _ in range(2):
        tracemalloc.start()
        try:
            call()
            peaks.append(tracemalloc.get_traced_memory()[1])
        finally:
            tracemalloc.stop()
    return min(peaks)


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "manhattan", "kl", "emd"])
def test_memory_is_a_copy_and_a_few_numbers_a_row(metric, monkeypatch):
    monkeypatch.setattr(threads, "thread_count", lambda: 2)  # each thread has a small table
    rows = np.random.default_rng(0).random((30_000, 48))
    model = kt.KMeans(120, metric=metric, refine=False, n_init=1, max_iter=2, init="random")
    copies = 13 / 8 if metric == "emd" else 1  # cumulative shares, and five bytes for their order
    allowed = copies * rows.nbytes + 200 * len(rows)
    assert peak_bytes(lambda: model.fit(rows).predict(rows)) < allowed


def test_a_default_fit_never_holds_rows_by_k(monkeypatch):
    monkeypatch.setattr(threads, "thread_count", lambda: 2)
    model = kt.KMeans(100, random_state=0)
    assert peak_bytes(lambda: model.fit(X).score(X)) < X.nbytes + 200 * len(X)
