import subprocess
import sys
from pathlib import Path

import pytest

from kmeans_toolkit.cli import main
from kmeans_toolkit.options import Options
from kmeans_toolkit.reporting import jobs
from kmeans_toolkit.reporting.templates import bundled_templates

ROOT = Path(__file__).parents[1]


@pytest.fixture(autouse=True)
def _work_in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = "".join(f"{n};{n * n % 7},5;{n % 5},25\n" for n in range(20))
    Path("shop.csv").write_text(f"customer_id;spend;vis\x1b[2Jits\n{rows}")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("report --lable x", "Did you mean '--label'?"),
        ("report --k", "--k: expected one argument"),
        ("report iris --features a b", "Unexpected argument 'b'"),
        ("report --names 1=Loyal,New", "Number them all"),
        ("report --set k", "NAME=VALUE"),
        ("report --template tabel", "Unknown template 'tabel'"),
        ("report --config gone.yml", "gone.yml"),
        ("raport", "invalid choice: 'raport'"),
        ("inspect gone.csv", "gone.csv"),
        ("inspect shop.csv --k-max 1", "k_max cannot be '1'"),
        ("inspect shop.csv --label spnd", "Did you mean 'spend'?"),
        ("score model.json shop.csv --out ./shop.csv", "overwrite the input"),
        ("score model.json shop.csv --out .", "not a file"),
    ],
)
def test_bad_input_is_one_line(capsys, line, message):
    assert main(line.split()) == 2
    (printed,) = capsys.readouterr().err.splitlines()
    assert message in printed


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (["--k-max", "5"], {"k_max": 5}),
        (["--k_max=5", "--show-rows"], {"k_max": 5, "show_rows": True}),
        (["--show_rows", "iris", "--preference", "-20"], {"show_rows": True, "preference": -20}),
        (["--features", 'a, "b, c"', "--features", "d"], {"features": ["a", "b, c", "d"]}),
        (["--names", "1=Loyal,3=A=B"], {"names": {"1": "Loyal", "3": "A=B"}}),
        (["--set", "exclude=a,b"], {"exclude": ["a", "b"]}),
    ],
)
def test_flags_become_options(monkeypatch, words, expected):
    planned = []

    def plan(*arguments):
        planned.append(Options.parse(arguments[-1]).changed())
        raise KeyboardInterrupt

    monkeypatch.setattr(jobs, "plan", plan)
    assert main(["report", *words]) == 130
    assert planned == [expected]


def test_inspect_shows_roles_and_disarms_control_characters(capsys):
    assert main(["inspect", "shop.csv"]) == 0
    printed = capsys.readouterr().out
    roles = [line.split()[:2] for line in printed.splitlines()]
    assert "20 rows, 3 columns" in printed
    assert ["customer_id", "identifier"] in roles
    assert [r"vis\x1b[2Jits", "feature"] in roles


def test_template_copies_once(capsys):
    assert main(["template", "table"]) == 0
    assert Path("table.ipynb").read_bytes() == bundled_templates()["table"].read_bytes()
    Path("table.ipynb").write_text("edited")
    assert main(["template", "table"]) == 2
    assert Path("table.ipynb").read_text() == "edited"


@pytest.mark.parametrize("config", sorted(ROOT.glob("reports/*.yml")), ids=lambda path: path.stem)
def test_the_example_parameter_files_are_valid(config):
    assert jobs.plan(None, None, config, None, {}).name == config.stem


def test_help_loads_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "kmeans_toolkit", "report", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.split()[-1] for line in done.stderr.splitlines()}
    assert "--k-max" in done.stdout
    assert not imported & {"numpy", "pandas", "papermill", "nbformat", "jupyter_client"}


def test_the_manual_lists_every_option():
    manual = (ROOT / "docs" / "reports.md").read_text(encoding="utf-8")
    assert [name for name in Options.model_fields if f"| `{name}` |" not in manual] == []
