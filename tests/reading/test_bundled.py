import subprocess
import sys

import pytest

from kmeans_toolkit.reading.table import load_table


@pytest.mark.parametrize(
    ("name", "shape", "label", "groups"),
    [
        ("iris", (150, 5), "species", 3),
        ("wine", (178, 14), "cultivar", 3),
        ("digits", (1797, 65), "digit", 10),
        ("customers", (2000, 12), "churned", 2),
    ],
)
def test_each_set_brings_its_label_and_credit(name, shape, label, groups):
    table = load_table(name)
    assert (table.name, table.frame.shape, table.label) == (name, shape, label)
    assert table.frame[label].nunique() == groups
    assert table.credit


def test_customers_are_synthetic_and_always_the_same():
    table = load_table("customers")
    assert "Synthetic" in table.credit
    assert table.fingerprint == load_table("customers").fingerprint


def test_a_file_of_the_same_name_wins(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "iris").write_text("a,b\n1,2\n")
    table = load_table("iris")
    assert (list(table.frame), table.label) == (["a", "b"], None)


def test_listing_the_names_imports_nothing_heavy():
    code = (
        "import sys, kmeans_toolkit.reading.bundled; print({'pandas', 'sklearn'} & {*sys.modules})"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
