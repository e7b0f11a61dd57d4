import re
import shlex
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pytest

import kmeans_toolkit as kt
from kmeans_toolkit import cli
from kmeans_toolkit.applications.documents.corpus import example_documents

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
    example_documents(100).rename(columns={"text": "comment"}).to_csv("survey.csv", index=False)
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


@pytest.mark.parametrize("page", having("sh"))
def test_the_commands_are_valid(page):
    for program, *words in (shlex.split(line, True) for line in examples(page, "sh").splitlines()):
        if program == "kmeans-toolkit":
            assert cli.app.parse_args(words)[0].__name__ == words[0]
        elif program == "make":
            assert f"\n{words[0]}:" in (ROOT / "Makefile").read_text()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(
        r'(?:\]\(|src=")(?!http)([^)#"]+)#?([^)"]*)', page.read_text("utf-8")
    ):
        assert (target := page.parent / name).exists()
        if anchor:
            assert f"# {anchor.replace('-', ' ')}\n" in target.read_text("utf-8").lower()
