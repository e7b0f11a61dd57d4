"""The Makefile hands values over untouched, to the right environment."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(not shutil.which("make"), reason="make is not installed")
MAKEFILE = Path(__file__).parents[2] / "Makefile"


def make(*arguments, conda):
    environment = {"PATH": os.environ["PATH"], "CONDA_PREFIX": str(conda)}
    command = ["make", "-f", MAKEFILE, *arguments]
    return subprocess.run(
        command, env=environment, capture_output=True, text=True, check=True
    ).stdout


@pytest.fixture
def conda(tmp_path):
    programs = tmp_path / "an env" / "bin"
    programs.mkdir(parents=True)
    for name in ("python", "kmeans-toolkit", "jupyter-lab", "lint-imports"):
        (programs / name).symlink_to(sys.executable)
    return programs.parent


def test_values_arrive_as_typed(conda):
    Path("kmeans_toolkit.py").write_text("import json, sys; print(json.dumps(sys.argv[1:]))")
    value = 'it\'s "a" $HOME $(shell false) ${b} `c` {d,e} * #é $('
    printed = make(f"DATA={value}", f"LABEL={value}", "K=4", "ARGS=--title 'In $US' *", conda=conda)
    expected = ["report", value, "--k=4", f"--label={value}", "--title", "In $US", "*"]
    assert json.loads(printed) == expected


def test_an_unrelated_conda_environment_is_not_used(conda):
    Path("requirements").mkdir()
    Path("requirements/main.lock").touch()
    Path("requirements/runtime.lock").touch()
    Path("pyproject.toml").touch()
    assert ".venv" not in make("-n", "lint", conda=conda)
    (conda / "bin" / "kmeans-toolkit").unlink()
    assert ".venv/bin/python -m ruff" in make("-n", "lint", conda=conda)
