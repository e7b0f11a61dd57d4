import json
import os
import secrets
import subprocess
import sys
import time

import nbformat
import pytest
from playwright.sync_api import expect

import kmeans_toolkit as kt

NOTEBOOK = "notebooks/try.ipynb"
# Moving k holds the kernel for as long as the file `busy` exists.
PANEL = """
import pathlib, time

def wait(_):
    while pathlib.Path("busy").exists():
        time.sleep(0.05)

panel = kt.explore("iris")
panel.k.observe(wait, "value")
panel
"""
CELLS = ["import kmeans_toolkit as kt\nanalysis = kt.analyze('iris')", PANEL]


@pytest.fixture
def lab(page, tmp_path):
    """A JupyterLab on loopback, with one notebook and none of the user's settings."""
    (tmp_path / "pyproject.toml").touch()
    (tmp_path / "notebooks").mkdir()
    cells = [nbformat.v4.new_code_cell(source) for source in CELLS]
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata=kernel), tmp_path / NOTEBOOK)
    homes = ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR")
    token, home = secrets.token_hex(), tmp_path / ".jupyter"
    flags = [
        "--no-browser",
        "--allow-root",
        "--ip=127.0.0.1",
        f"--IdentityProvider.token={token}",
        "--LabApp.news_url=",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        "--LabApp.extension_manager=readonly",
    ]
    environment = os.environ | dict.fromkeys(homes, str(home))
    command = [sys.executable, "-m", "jupyterlab", *flags]
    with subprocess.Popen(command, cwd=tmp_path, env=environment) as server:
        try:
            for _ in range(600):
                if started := [path for path in home.glob("jpserver-*.json") if path.read_text()]:
                    break
                time.sleep(0.1)
            yield f"{json.loads(started[0].read_text())['url']}lab/tree/{NOTEBOOK}?token={token}"
        finally:
            server.terminate()


def set_k(page, k):
    page.locator(".widget-slider .widget-readout").fill(str(k))
    page.keyboard.press("Enter")


def test_edits_made_while_the_kernel_is_busy_are_written(page, lab, tmp_path):
    expect.set_options(timeout=120_000)
    page.set_viewport_size({"width": 1400, "height": 1800})
    page.goto(lab)
    # The toolbar's indicator reads idle even before there is a kernel; the status bar does not.
    expect(page.get_by_text("(ipykernel) | Idle")).to_be_visible()
    page.locator(".jp-Cell .cm-content").first.click()
    page.keyboard.press("Shift+Enter")
    page.keyboard.press("Control+Enter")
    expect(page.get_by_text("Showing k=3.")).to_be_visible()
    expect(page.locator(".jp-Cell").first.locator("progress, .jupyter-widgets")).to_have_count(0)
    write, busy = page.get_by_role("button", name="Write the report"), tmp_path / "notebooks/busy"

    busy.touch()
    set_k(page, 4)
    expect(page.get_by_text("4 clusters of 150 rows")).to_be_visible()
    for name in ("G", "Gentoo"):
        page.get_by_label("1 (").fill(name)
        page.keyboard.press("Enter")
    page.get_by_placeholder("reports/NAME").press_sequentially("first")
    write.click()
    busy.unlink()
    expect(page.get_by_text("first/iris.html")).to_be_visible()
    written = (tmp_path / "first/model.json").read_bytes()
    assert written == kt.analyze("iris", k=4, names=["Gentoo"]).model.to_json()

    busy.touch()
    set_k(page, 2)
    expect(page.get_by_text("2 clusters of 150 rows")).to_be_visible()
    columns = list(kt.read_table("iris"))[2:4]
    for count in (1, 2):
        page.get_by_label("Columns").select_option(columns[:count])
    page.get_by_placeholder("reports/NAME").fill("")
    write.click()
    busy.unlink()
    expect(page.get_by_text("reports/iris/iris.html")).to_be_visible()
    written = (tmp_path / "reports/iris/model.json").read_bytes()
    assert written == kt.analyze("iris", k=2, features=columns).model.to_json()
    page.screenshot(path=tmp_path / "explorer.png")

    page.get_by_role("link", name="Open the report").click()
    expect(page.get_by_role("tab", name="iris.html")).to_be_visible()
