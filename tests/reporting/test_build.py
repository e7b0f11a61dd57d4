"""Whole runs, through a real kernel."""

import asyncio
import html
import os
import re
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import nbformat
import pandas as pd
import psutil
import pytest
from nbformat.v4 import new_markdown_cell

from kmeans_toolkit.errors import InputError
from kmeans_toolkit.reporting import STAGING_VARIABLE, ReportError, deliver, execution
from kmeans_toolkit.reporting.build import report

OUT = Path("reports/shop")
COMMAND = [sys.executable, "-m", "kmeans_toolkit", "report"]
SHOW = """
import logging, sys, ipywidgets
from IPython.display import HTML, Javascript
logging.getLogger("kmeans_toolkit.selection").info("Choosing k")
print("printed"); print("warned", file=sys.stderr)
display(HTML('<h1>R&amp;D <em>groups</em></h1><svg viewBox="0 0 1 1"/><script>a()</script>'))
display(ipywidgets.IntSlider(), Javascript("a()"))
title
"""


def test_the_page_holds_only_prose_and_results(tmp_path, make_template, capsys, monkeypatch):
    awkward = tmp_path / 'it\'s "a" {b} $c é'
    awkward.mkdir()
    data = awkward / "{données} 1.csv"
    data.write_text("rows")
    template = make_template(SHOW, new_markdown_cell("## Some *prose*")).rename(awkward / "t.ipynb")
    startup = tmp_path / "ipython" / "profile_default" / "startup"
    startup.mkdir(parents=True)
    (startup / "mine.py").write_text("open('started', 'w')")
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    Path("ipywidgets.py").write_text("raise SystemError")

    path = report(data, out=awkward, template=template, progress=True, k=2, title='<b>"\\')

    page = path.read_text()
    assert path == awkward / "{données} 1.html"
    assert (awkward / "labels.csv").read_text() == "rows 2"
    for shown in ("<title>R&amp;D groups</title>", "viewBox", "<em>prose</em>", "&lt;b&gt;"):
        assert shown in page
    assert "default-src 'none'" in page
    for hidden in ("printed", "warned", "import", "Choosing", "script", "Slider", "<a ", "données"):
        assert hidden not in page
    assert "Choosing k" in capsys.readouterr().err
    assert not Path("started").exists()
    nbformat.validate(nbformat.read(path.with_suffix(".ipynb"), 4))


@pytest.mark.parametrize(
    ("cell", "error", "message"),
    [
        (
            "from kmeans_toolkit.errors import *\nraise InputError('No. Fix.')",
            InputError,
            "^No. Fix.$",
        ),
        ("raise KeyError('two\\nlines')", ReportError, r"^[^\n]*In \[2\].*KeyError[^\n]*$"),
        ("import os; os.kill(os.getpid(), 9)", ReportError, "kernel died"),
        ("import sys; sys.exit()", ReportError, r"sys.exit\(\) at In \[2\]"),
        ("raise SystemExit(0)", ReportError, "sys.exit"),
    ],
)
def test_a_failure_is_one_line_and_leaves_nothing(data, make_template, cell, error, message):
    before = psutil.Process().children()
    with pytest.raises(error, match=message):
        report(data, template=make_template(cell))
    assert not Path("reports").exists()
    assert psutil.Process().children() == before


def test_a_kernel_that_cannot_start_shows_its_error(data, make_template, monkeypatch):
    program = [sys.executable, "-c", "import a_missing_package"]
    monkeypatch.setattr(execution._Kernel, "format_kernel_cmd", lambda *_, **__: program)
    with pytest.raises(ReportError, match=r"did not start: .*named 'a_missing_package'$"):
        report(data, template=make_template())
    assert not Path("reports").exists()


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_stopped_run_leaves_the_old_report_and_no_kernel(data, make_template, contents, stop):
    report(data, template=make_template())
    before = contents(OUT)
    slow = make_template(
        "import logging, time; logging.getLogger('kmeans_toolkit').info('Busy'); time.sleep(60)"
    )
    with subprocess.Popen(
        [*COMMAND, data, "--template", slow],
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(
            signal.SIGINT, signal.SIG_DFL
        ),  # background jobs ignore it
    ) as process:
        assert any("Busy" in line for line in process.stderr)
        (kernel,) = psutil.Process(process.pid).children()
        process.send_signal(stop)
        assert process.stderr.read() == "kmeans-toolkit: stopped before the end.\n"
    assert process.returncode == 130
    assert not kernel.is_running()
    assert contents(OUT) == before


def test_runs_from_threads_into_one_folder_do_not_mix(data, make_template):
    template = make_template("f'k is {k}'")
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda k: report(data, template=template, k=k), [2, 3, 4]))
    k = (OUT / "labels.csv").read_text()[-1]
    assert f"k is {k}" in (OUT / "shop.html").read_text()
    assert k in (OUT / "model.json").read_text()
    assert len(list(OUT.glob("model*.json"))) == 3


def test_a_frame_is_stored_for_the_rerun_even_inside_an_event_loop(make_template):
    frame = pd.DataFrame({"a": [1.5, 2.5, 4.0], 7: ["x", 1, None], "band": pd.cut([1, 2, 9], 2)})
    frame.index = ["first", 2, 3]
    template = make_template("import os; assert os.path.getsize(data)", deliver=False)

    async def as_in_jupyter():
        return report(frame, template=template)

    page = asyncio.run(as_in_jupyter())
    injected = {}
    exec(nbformat.read(page.with_suffix(".ipynb"), 4).cells[0].source, injected)
    assert Path(injected["data"]).parent == page.parent
    assert pd.read_parquet(injected["data"])["a"].tolist() == [1.5, 2.5, 4.0]


def test_an_executed_notebook_is_a_template_whose_first_cell_counts(data, make_template):
    executed = report(data, template=make_template(), k=2).with_suffix(".ipynb")
    report(template=executed, out="again")
    assert Path("again/labels.csv").read_text() == f"{data.read_text()} 2"

    notebook = nbformat.read(executed, 4)
    assert "k: int | str = 2  # k=3 fixes it" in notebook.cells[0].source
    notebook.cells[0].source = notebook.cells[0].source.replace("= 2 ", "= 5 ")
    nbformat.write(notebook, executed)
    report(template=executed)
    assert (OUT / "labels.csv").read_text() == f"{data.read_text()} 5"
    assert len(list(OUT.glob("shop.*.ipynb"))) == 1  # the edited one is kept


def test_what_a_drawing_call_returns_stays_off_the_page(data, make_template):
    template = make_template(
        "import matplotlib.pyplot as plt; plt.subplots()[1]",
        "plt.hist([1, 2, 2])",
        "plt.title('Spend')",
        "plt.plot([1, 2]); 'A caption'",
        "[object()]",
        "[1234, 5678]",
    )
    page = report(data, template=template).read_text()
    assert page.count("<img") == 4
    assert re.findall("<pre>(.*?)</pre>", html.unescape(page), re.S) == [
        "'A caption'",
        "[1234, 5678]",
    ]


def test_deliver_writes_nothing_outside_a_report():
    saved = []
    deliver(SimpleNamespace(save=saved.append))
    assert not saved
    assert STAGING_VARIABLE not in os.environ


def test_the_command_prints_the_answer_without_loading_the_analysis(data, make_template):
    script = (
        "import sys; from kmeans_toolkit.cli import main; main();"
        "assert not {'pandas', 'numba', 'sklearn', 'matplotlib'} & set(sys.modules)"
    )
    arguments = ["report", data, "--template", make_template(), "--set", "size=3", "--quiet"]
    done = subprocess.run(
        [sys.executable, "-c", script, *arguments], capture_output=True, text=True
    )
    assert done.stderr == "Warning: Few rows.\n"
    assert done.stdout == f"Two groups.\n{OUT.absolute() / 'shop.html'}\n"
