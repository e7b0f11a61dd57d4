"""The rules of the output folder, with the kernel replaced by a function that writes the files."""

import errno
import os
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest.mock import Mock

import nbformat
import pytest

from kmeans_toolkit.errors import InputError
from kmeans_toolkit.options import STAGING_VARIABLE
from kmeans_toolkit.reporting import deliver, execution
from kmeans_toolkit.reporting.build import report
from kmeans_toolkit.reporting.folder import is_current, staging_folder
from kmeans_toolkit.reporting.jobs import plan

FIVE = {"shop.html", "shop.ipynb", "labels.csv", "summary.json", "model.json"}
OUT = Path("reports/shop")


@pytest.fixture
def run(monkeypatch, make_template):
    def execute(template, parameters, staging, command, say):
        for name in ("labels.csv", "summary.json", "model.json"):
            (staging / name).write_text(f"{name} for k={parameters.get('k')}")
        return execution.inject(template, parameters)

    monkeypatch.setattr(execution, "execute", execute)
    template = make_template()
    return lambda source, **options: report(source, **{"template": template} | options)


def test_a_rerun_leaves_exactly_five_files(run, data, contents):
    run(data)
    assert run(data) == OUT.absolute() / "shop.html"
    assert contents(OUT).keys() == FIVE


def test_a_different_model_is_kept_and_previous_follows_it(run, data, contents):
    run(data, k=2)
    run(data, k=3, previous=OUT / "model.json")
    (kept,) = contents(OUT).keys() - FIVE
    assert (OUT / kept).read_text() == "model.json for k=2"
    assert (OUT / "model.json").read_text() == "model.json for k=3"
    assert kept in nbformat.read(OUT / "shop.ipynb", 4).cells[0].source


def test_edits_are_kept_and_announced(run, data, contents, caplog):
    run(data)
    notebook = nbformat.read(OUT / "shop.ipynb", 4)
    notebook.cells[0].execution_count = 7
    nbformat.write(notebook, OUT / "shop.ipynb")
    run(data)
    assert contents(OUT).keys() == FIVE

    notebook.cells.append(nbformat.v4.new_markdown_cell("my notes"))
    nbformat.write(notebook, OUT / "shop.ipynb")
    (OUT / "labels.csv").write_text("my notes")
    run(data)
    kept = contents(OUT).keys() - FIVE
    assert len(kept) == 2
    assert all("my notes" in (OUT / name).read_text() and name in caplog.text for name in kept)


def test_another_sources_report_is_replaced_only_when_out_names_it(run, data, contents):
    other = Path("elsewhere/shop.csv")
    other.parent.mkdir()
    other.touch()
    run(data)
    before = contents(OUT)
    with pytest.raises(InputError, match="other data"):
        run(other)
    assert contents(OUT) == before
    run(other, out=OUT)
    run(other)
    with pytest.raises(InputError, match="other data"):
        run(data)


@pytest.mark.parametrize("name", sorted(FIVE))
def test_someones_own_file_is_never_replaced(run, data, contents, name):
    OUT.mkdir(parents=True)
    (OUT / name).write_text("mine")
    with pytest.raises(InputError, match=name):
        run(data, out=OUT)
    assert contents(OUT) == {name: b"mine"}


def test_inputs_are_never_replaced(run, data, contents):
    run(data)
    before = contents(OUT)
    Path("link.csv").symlink_to(OUT / "labels.csv")
    for source in (OUT / "labels.csv", "link.csv"):
        with pytest.raises(InputError, match="its input"):
            run(source, out=OUT)
    with pytest.raises(InputError, match="its input"):
        run(data, template=OUT / "shop.ipynb")
    with pytest.raises(InputError, match="is a file"):
        run(data, out=data)
    assert contents(OUT) == before


@pytest.mark.parametrize("failing_move", range(10))
def test_a_failure_while_publishing_restores_the_old_report(
    run, data, contents, monkeypatch, failing_move
):
    run(data, k=2)
    before, moves, replace = contents(OUT), iter(range(100)), Path.replace

    def replace_or_fail(origin, target):
        if next(moves) == failing_move:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        return replace(origin, target)

    monkeypatch.setattr(Path, "replace", replace_or_fail)
    with pytest.raises(InputError, match="No space left"):
        run(data, k=3)
    assert contents(OUT) == before


def test_a_killed_runs_leftovers_are_cleared(run, data, contents):
    (OUT / ".kt-staging").mkdir(parents=True)
    (OUT / ".kt-staging" / "half.csv").touch()
    (OUT / ".kt-lock").touch()
    run(data)
    assert contents(OUT).keys() == FIVE


@pytest.mark.parametrize("changed", ["shop.csv", "shop.yml", "tiny.ipynb"])
def test_a_report_is_current_until_an_input_changes(run, data, changed, monkeypatch, tmp_path):
    monkeypatch.setattr("kmeans_toolkit.reporting.jobs.PACKAGE", tmp_path / "source")
    Path("shop.yml").write_text("data: shop.csv\ntemplate: tiny.ipynb")
    job = plan(None, None, "shop.yml", None, {})
    assert not is_current(job)
    run(None, config="shop.yml")
    assert is_current(job)
    assert not is_current(plan(None, None, "shop.yml", None, {"k": 4}))
    os.utime(changed, (1, 1))
    assert not is_current(job)


def test_a_waiting_run_outlives_a_failed_one_that_removes_the_folder():
    waiting = threading.Event()

    def second_run():
        with staging_folder(OUT, lambda _: waiting.set()) as staging:
            return staging.is_dir()

    with ThreadPoolExecutor(1) as pool:
        with staging_folder(OUT, print):
            second = pool.submit(second_run)
            assert waiting.wait(60)
        assert second.result()


def test_another_kind_of_report_goes_beside_the_first(run, data, contents):
    run(data, template="table")
    before = contents(OUT)
    for _ in range(2):
        assert run(data, template="initializations").parent.name == "shop-initializations"
    assert contents(OUT) == before
    assert run(data, template="initializations", out=OUT).parent == OUT.absolute()


def test_a_disk_that_fills_in_the_kernel_is_named(monkeypatch):
    monkeypatch.setenv(STAGING_VARIABLE, str(OUT / "staging"))
    result = Mock(save=Mock(side_effect=OSError(errno.ENOSPC, "No space left on device")))
    with pytest.raises(InputError, match="shop': No space left"):
        deliver(result)
