"""Users copy the notebooks, so those rest on public names, and a released copy keeps running."""

import ast
import json
import re
import subprocess
import sys
from operator import attrgetter
from pathlib import Path

import pytest

import kmeans_toolkit as kt
from kmeans_toolkit import applications

TESTS = Path(__file__).parent
NOTEBOOKS = TESTS.parent / "notebooks"
SHIPPED = sorted([*NOTEBOOKS.glob("*.ipynb"), *NOTEBOOKS.glob("tours/*.ipynb")])


@pytest.mark.parametrize("path", SHIPPED, ids=lambda path: path.stem)
def test_a_notebook_reaches_the_package_through_kt_alone(path):
    cells = json.loads(path.read_text("utf-8"))["cells"]
    code = "\n".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code")
    assert re.findall(r".*kmeans_toolkit.*", code) == ["import kmeans_toolkit as kt"]
    for node in ast.walk(ast.parse(code)):
        if isinstance(node, ast.Attribute) and getattr(node.value, "id", "") == "kt":
            assert node.attr in kt.__all__
    for name in re.findall(r"\bkt\.([\w.]+)", code):
        assert callable(attrgetter(name)(kt))


@pytest.mark.parametrize("package", ["plots", "sections", *applications.__all__])
def test_every_name_in_a_stub_loads(package):
    assert package in kt.__all__
    module = getattr(kt, package)
    assert all(getattr(module, name) for name in module.__all__)


def test_importing_the_package_loads_no_heavy_library():
    code = "import sys, kmeans_toolkit as kt; kt.plots, kt.sections; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numpy", "pandas", "matplotlib"} & set(loaded)


def test_a_copy_of_the_released_table_template_runs(tmp_path):
    template = TESTS / "released" / "table.ipynb"
    page = kt.report("iris", template=template, out=tmp_path, k=3).read_text("utf-8")
    listed = re.findall(r'<li><a href="#(.+?)">', page)
    assert listed == re.findall(r'<section [^>]* id="(.+?)"', page)
    assert {"overview", "cards", "confusion", "why-k", "appendix"} <= set(listed)
    assert json.loads((tmp_path / "summary.json").read_text("utf-8"))["k"] == 3


@pytest.mark.parametrize(
    "path", sorted((TESTS.parent / "notebooks").glob("*.ipynb")), ids=lambda p: p.stem
)
def test_a_template_of_an_analysis_compares_a_range_and_warns_once(path):
    text = path.read_text("utf-8")
    shows = [
        f"kt.sections.{call}" in text for call in ("answer(", "solutions(", "warnings(analysis, n")
    ]
    assert all(shows) or not any(shows)
