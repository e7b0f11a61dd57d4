import nbformat
import pytest

PARAMETERS = """
data = None
k: int | str = "auto"  # k=3 fixes it
label = None
previous = None
scale = "none"
title = None
names = ()
size: int | None = None
rate = 0.5
ks = [2, 3]
"""

# Stands in for an analysis: its files depend on the data and on k.
DELIVERY = """
from pathlib import Path
from types import SimpleNamespace
from kmeans_toolkit.reporting import deliver

def save(folder):
    (folder / "labels.csv").write_text(f"{Path(data).read_text()} {k}")
    (folder / "model.json").write_text(f'{{"k": "{k}"}}')
    (folder / "summary.json").write_text('{"headline": "Two groups.", "warnings": ["Few rows."]}')

deliver(SimpleNamespace(save=save))
"""


@pytest.fixture(autouse=True)
def _work_in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def data(tmp_path):
    path = tmp_path / "shop.csv"
    path.write_text("a,b\n1,2\n")
    return path


@pytest.fixture
def make_template(tmp_path):
    def make(*cells, name="tiny", parameters=PARAMETERS, deliver=True):
        code = nbformat.v4.new_code_cell
        notebook = nbformat.v4.new_notebook()
        notebook.cells = [code(parameters, metadata={"tags": ["parameters"]})]
        notebook.cells += [code(cell) if isinstance(cell, str) else cell for cell in cells]
        notebook.cells += [code(DELIVERY)] if deliver else []
        nbformat.write(notebook, tmp_path / f"{name}.ipynb")
        return tmp_path / f"{name}.ipynb"

    return make


@pytest.fixture
def contents():
    return lambda folder: {path.name: path.read_bytes() for path in folder.iterdir()}
