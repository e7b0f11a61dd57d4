import subprocess
import sys
from pathlib import Path

import pytest
from cyclopts import App
from pydantic import Field

from kmeans_toolkit.cli import main
from kmeans_toolkit.flags import flags_of
from kmeans_toolkit.options import Options
from kmeans_toolkit.preparation.logs.example import example_orders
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
        ("report --k", "--k requires an argument"),
        ("report --label --quiet", "--label requires an argument"),
        ("report --missing Q1=98,99", "like 'Q1=98'"),
        ("quantize a.png --k 2.5", "2.5"),
        ("score model.json shop.csv", "--out"),
        ("report iris --features a b", "Unexpected argument 'b'"),
        ("report --names 1=Loyal,New", "like '1=Loyal'"),
        ("report --set k", "NAME=VALUE"),
        ("report --template tabel", "Unknown template 'tabel'"),
        ("report --config gone.yml", "gone.yml"),
        ("raport", 'Did you mean "report"?'),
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
        (["--k", "3", "--k=4", "--show-rows", "--no-show_rows"], {"k": 4}),
        (["--label", "-log10 p", "--title=--help"], {"label": "-log10 p", "title": "--help"}),
        (["--label", "none", "--features", "[a]"], {"label": "none", "features": ["[a]"]}),
        (["--names", "a=b,c=d"], {"names": ["a=b", "c=d"]}),
        (["--missing", "none"], {"missing": "none"}),
        (["--missing", "98"], {"missing": [98]}),
        (["--missing", "-200,-999"], {"missing": [-200, -999]}),
        (["--missing", "Q1=98,Q1=99,a=b=7"], {"missing": {"Q1": [98, 99], "a=b": [7]}}),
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


def test_a_new_field_becomes_a_flag():
    class More(Options):
        max_depth: int = Field(3, description="how deep")

    app = App(result_action="return_value")

    @app.default
    def command(*, flags: flags_of(More) = None):
        return flags

    assert app(["--max-depth", "4"]) == app(["--max_depth=4"]) == {"max_depth": "4"}


@pytest.mark.parametrize("words", [[], ["--help"], ["score", "-h"], ["--version"]])
def test_help_and_version_succeed(capsys, words):
    assert main(words) == 0
    assert capsys.readouterr().out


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


def test_inspect_does_not_wait_for_numba():
    code = (
        "import sys; from kmeans_toolkit.cli import main; main(['inspect', 'shop.csv']); "
        "sys.exit('numba' in sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (done.returncode, "20 rows" in done.stdout) == (0, True)


def test_inspect_shows_a_log_as_it_will_be_clustered(capsys):
    (orders := example_orders(60)).to_csv("orders.csv", index=False)
    owner = next(name for name in orders if "customer" in name.lower())
    assert main(["inspect", "orders.csv"]) == 0
    assert "looks like a log" in capsys.readouterr().err
    assert main(["inspect", "orders.csv", "--per", owner]) == 0
    shown = capsys.readouterr()
    assert ("60 rows" in shown.out, "total_amount" in shown.out, shown.err) == (True, True, "")
