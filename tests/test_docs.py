import json
import re
import shlex
import shutil
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from PIL import Image

import kmeans_toolkit as kt
from kmeans_toolkit import cli
from kmeans_toolkit.applications.documents.corpus import example_documents
from kmeans_toolkit.options import STAGING_VARIABLE
from kmeans_toolkit.reporting import execution
from kmeans_toolkit.reporting.parameters import with_values

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page, language):
    return "".join(re.findall(f"```{language}\n(.*?)```", page.read_text("utf-8"), re.DOTALL))


def having(language):
    return [pytest.param(page, id=page.name) for page in PAGES if examples(page, language)]


@pytest.fixture
def readers_data(tmp_path, monkeypatch):
    """The files and variables that examples take the reader to have."""
    monkeypatch.chdir(tmp_path)
    rng, iris = np.random.default_rng(0), kt.read_table("iris")
    iris.to_excel("survey.xlsx", sheet_name="2024", index=False)
    survey = example_documents(100).rename(columns={"text": "comment"})
    survey.assign(team=["Sales", "Support"] * 50).to_csv("survey.csv", index=False)
    (labels := Path("dataset/labels/train")).mkdir(parents=True)
    np.savetxt(labels / "1.txt", rng.uniform(0.1, 0.5, (40, 4)), "0 %.3f %.3f %.3f %.3f")
    yield {
        "kt": kt,
        "X": iris.iloc[:, :4],
        "image": rng.integers(256, size=(40, 60, 3), dtype="u1"),
    }
    plt.close("all")


@pytest.mark.parametrize("page", [page for page in having("python") if page.id != "spark.md"])
def test_the_python_examples_run(page, readers_data):
    exec(examples(page, "python"), readers_data)


def write_shop(path):
    rng, group = np.random.default_rng(0), np.arange(80) % 2
    numbers = rng.normal(size=(80, 4)) + 8 * group[:, None] + 20
    shop = pd.DataFrame(numbers, columns=["income", "visits", "latitude", "longitude"])
    labels = {"plan": np.array(["basic", "plus"])[group], "churn": rng.choice(["yes", "no"], 80)}
    shop.assign(**labels, postcode=rng.choice(["N1", "E2"], 80)).to_csv(path, index=False)


def write_orders(path):
    kt.example_orders(100).to_csv(path, index=False)


def write_profiles(path):
    counts = np.random.default_rng(0).poisson([[30, 20, 9, 4, 2], [2, 4, 9, 20, 30]] * 30)
    pd.DataFrame(counts).add_prefix("t").to_csv(path, index=False)


def write_letters(path):
    path.mkdir()
    for number, text in enumerate(example_documents(60)["text"]):
        (path / f"{number}.txt").write_text(text, "utf-8")


def write_boxes(path):
    sizes = np.random.default_rng(0).integers(10, 200, (60, 2)).tolist()
    boxes = [{"image_id": 1, "category_id": 1, "bbox": [0, 0, *size]} for size in sizes]
    images = [{"id": 1, "width": 640, "height": 480}]
    path.write_text(json.dumps({"images": images, "annotations": boxes}))


def write_photo(path):
    Image.fromarray(np.random.default_rng(0).integers(256, size=(24, 32, 3), dtype="u1")).save(path)


# The files that commands take the reader to have, each written when a command first names it.
READERS_FILES = {
    **dict.fromkeys(["shop.csv", "next-month.csv", "customers.csv", "new.csv"], write_shop),
    **dict.fromkeys(["ages.csv", "yeast.csv"], write_profiles),
    **dict.fromkeys(["orders.csv", "next-orders.csv"], write_orders),
    "letters/": write_letters,
    "instances_train.json": write_boxes,
    "photo.jpg": write_photo,
    "reports/wine.yml": lambda path: shutil.copy(ROOT / path, path),
}


@pytest.fixture
def cells_run_in_this_process(monkeypatch):
    """Saves each report a kernel's start and imports. tests/reporting uses real kernels."""

    def execute(template, parameters, staging, command, say):
        notebook, variables = execution.inject(template, parameters), {"display": lambda *_: None}
        with monkeypatch.context() as during_the_run:
            during_the_run.setenv(STAGING_VARIABLE, str(staging))
            for cell in notebook.cells:
                if cell.cell_type == "code":
                    exec(cell.source, variables)
        return notebook

    monkeypatch.setattr(execution, "execute", execute)


@pytest.mark.usefixtures("readers_data", "cells_run_in_this_process")
@pytest.mark.parametrize("page", having("sh"))
def test_the_commands_run(page, capsys):
    Path("reports").mkdir()
    for line in examples(page, "sh").splitlines():
        program, *words = shlex.split(line, comments=True) or [""]
        if program == "make":
            assert f"\n{words[0]}:" in (ROOT / "Makefile").read_text()
        elif program == "kmeans-toolkit" and "--spark" in words:  # tests/spark runs such commands
            assert cli.app.parse_args(words)[0].__name__ == words[0]
        elif program == "kmeans-toolkit":
            for name in READERS_FILES.keys() & words:
                if not Path(name).exists():
                    READERS_FILES[name](Path(name))
            assert cli.main(words) == 0, f"{line}\n{capsys.readouterr().err}"
            if words[0] == "template" and "mine.ipynb" in words:  # the reader's edit
                edited = with_values(
                    json.loads(Path(words[-1]).read_bytes()), {"currency": "'USD'"}
                )
                Path(words[-1]).write_text(json.dumps(edited))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(
        r'(?:\]\(|src=")(?!http)([^)#"]+)#?([^)"]*)', page.read_text("utf-8")
    ):
        assert (target := page.parent / name).exists()
        if anchor:
            assert f"# {anchor.replace('-', ' ')}\n" in target.read_text("utf-8").lower()
