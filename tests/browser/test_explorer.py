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


@pytest.fixture
def lab(page, tmp_path):
    """A JupyterLab on loopback, with one notebook and none of the user's settings."""
    cell = nbformat.v4.new_code_cell("import kmeans_toolkit as kt\nkt.explore('iris')")
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    nbformat.write(nbformat.v4.new_notebook(cells=[cell], metadata=kernel), tmp_path / "try.ipynb")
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
            yield f"{json.loads(started[0].read_text())['url']}lab/tree/try.ipynb?token={token}"
        finally:
            server.terminate()


def test_the_explorer_in_jupyterlab(page, lab, tmp_path):
    expect.set_options(timeout=120_000)
    page.goto(lab)
    # The toolbar's indicator reads idle even before there is a kernel; the status bar does not.
    expect(page.get_by_text("(ipykernel) | Idle")).to_be_visible()
    page.locator(".jp-Cell .cm-content").first.click()
    page.keyboard.press("Control+Enter")
    expect(page.get_by_text("Showing k=2.")).to_be_visible()

    page.locator(".widget-slider .widget-readout").fill("4")
    page.keyboard.press("Enter")
    expect(page.get_by_text("4 clusters of 150 rows")).to_be_visible()
    expect(page.get_by_label("4 (")).to_be_visible()
    page.get_by_label("1 (").fill("Renamed")
    page.get_by_role("button", name="Write the report").click()
    expect(page.get_by_text("iris.html")).to_be_visible()
    page.screenshot(path=tmp_path / "explorer.png")

    summary = json.loads((tmp_path / "reports/iris/summary.json").read_text("utf-8"))
    assert (summary["k"], summary["clusters"][0]["name"]) == (4, "Renamed")


def test_the_panel_follows_columns_and_scaling_and_shows_errors():
    panel = kt.explore("iris")
    panel.scale.value = "none"
    panel.k.value = 3
    assert panel.analysis.inertia == pytest.approx(78.85144142614601)
    assert panel.names.children[0].description == "1 (62 rows)"
    panel.features.value = panel.features.value[2:]
    assert len(panel.analysis.features) == 2
    panel.scale.value = "rows"
    assert "at least 3 numeric features" in panel.status.value
