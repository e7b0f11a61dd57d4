"""What is settled, and refused, before any kernel starts."""

from pathlib import Path

import nbformat
import numpy as np
import pytest

from kmeans_toolkit.errors import InputError
from kmeans_toolkit.reporting.jobs import plan
from kmeans_toolkit.reporting.parameters import with_values


def test_a_parameter_file_is_read_as_typed_and_arguments_win(tmp_path, data, make_template):
    template = make_template()
    (tmp_path / "model.json").touch()
    config = tmp_path / "configs" / "march.yml"
    config.parent.mkdir()
    config.write_text(
        "data: ../shop.csv\ntemplate: ../tiny.ipynb\nprevious: ../model.json\n"
        "label: NO\ntitle: 007\nrate: 1e-4\nk: 3\nsize:\nnames: {2: yes}\n"
    )
    job = plan(None, None, config, None, {"k": np.int64(5)})
    assert Path(job.parameters.pop("data")).samefile(data)
    assert Path(job.parameters.pop("previous")).samefile("model.json")
    assert job.parameters == {
        "label": "NO",
        "title": "007",
        "rate": 1e-4,
        "k": 5,
        "names": {"2": "yes"},
    }
    assert job.template.path.samefile(template)
    assert job.folder == tmp_path / "reports" / "march"


def test_values_that_papermill_injected_become_the_templates_defaults(data, make_template):
    tags = {"tags": ["injected-parameters"]}
    injected = nbformat.v4.new_code_cell(f"data = {str(data)!r}\nk = 4", metadata=tags)
    job = plan(None, None, None, make_template(injected, deliver=False), {})
    assert job.parameters == {"data": str(data)}
    assert job.template.parameters["k"].default == 4
    assert len(job.template.notebook["cells"]) == 1


def test_a_templates_data_may_lie_in_the_working_folder(tmp_path, data, make_template):
    (tmp_path / "mine").mkdir()
    template = make_template(name="mine/tiny", parameters="data = 'shop.csv'")
    assert plan(None, None, None, template, {}).parameters == {"data": str(data)}


def test_values_are_written_in_place():
    source = "é = 'é'; a = 1  # one\nb: list = [\n    1,\n]  # two\nc = a"
    notebook = {"cells": [{"metadata": {"tags": ["parameters"]}, "source": source}]}
    (cell,) = with_values(notebook, {"b": "[]", "é": "0", "a": "22", "d": "4"})["cells"]
    assert cell["source"] == "é = 0; a = 22  # one\nb: list = []  # two\nc = a\nd = 4"


def test_an_option_set_to_its_default_still_overrides_the_template(data, make_template):
    assert plan(data, None, None, make_template(), {"scale": "auto"}).parameters["scale"] == "auto"


@pytest.mark.parametrize(
    ("name", "given", "expected"),
    [
        ("size", "12", 12),
        ("size", np.int32(12), 12),
        ("rate", "2", 2.0),
        ("ks", "4, 5", [4, 5]),
        ("ks", "[4]", [4]),
        ("ks", (4, 5), [4, 5]),
    ],
)
def test_a_templates_own_parameters_take_its_types(data, make_template, name, given, expected):
    value = plan(data, None, None, make_template(), {name: given}).parameters[name]
    assert repr(value) == repr(expected)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"lable": "a"}, "Did you mean 'label'"),
        ({"sise": 1}, "Did you mean 'size'"),
        ({"size": "big"}, "size cannot be 'big'"),
        ({"k": 0}, "k cannot be 0"),
        ({"metric": "cosine"}, "does not take metric"),
        ({"previous": "gone.json"}, "gone.json"),
    ],
)
def test_bad_options_are_named(data, make_template, options, message):
    with pytest.raises(InputError, match=message):
        plan(data, None, None, make_template(), options)


@pytest.mark.parametrize("text", [b"k: [", b"- 1", b"data: [a]", b"k: \xff", b"k: !!int x"])
def test_a_damaged_parameter_file_is_one_line(tmp_path, text):
    (tmp_path / "bad.yml").write_bytes(text)
    with pytest.raises(InputError, match=r"^[^\n]*bad\.yml[^\n]*$"):
        plan(None, None, "bad.yml", None, {})


def aliases(levels, copies):
    items = (f"&a{n + 1} [{', '.join([f'*a{n}'] * copies)}]" for n in range(levels))
    return f"names: [&a0 x, {', '.join(items)}]"


@pytest.mark.parametrize(
    "text",
    [aliases(6, 9), aliases(25, 1), "k: " + "[" * 5000 + "]" * 5000, "names: &a [*a]"],
    ids=["wide aliases", "deep aliases", "deep", "endless"],
)
def test_a_parameter_file_that_unfolds_too_far_is_refused(text):
    Path("big.yml").write_text(text)
    with pytest.raises(InputError, match=r"^'[^\n]*big\.yml' is nested too deeply[^\n]*$"):
        plan("iris", None, "big.yml", None, {})


def test_a_long_bad_value_is_quoted_in_part():
    Path("big.yml").write_text(aliases(4, 9))
    with pytest.raises(InputError, match=r"^Option names cannot be .{200}…\. Give"):
        plan("iris", None, "big.yml", None, {})


def test_ordinary_aliases_work():
    Path("a.yml").write_text("features: &columns [a, b]\nnames: *columns")
    assert plan("iris", None, "a.yml", None, {}).parameters["names"] == ["a", "b"]


@pytest.mark.parametrize("text", ["", "[]", '{"cells": []}', '{"cells": [{"metadata": 1}]}'])
def test_a_damaged_template_is_refused(tmp_path, text):
    (tmp_path / "bad.ipynb").write_text(text)
    with pytest.raises(InputError, match="parameters"):
        plan(None, None, None, "bad.ipynb", {})


def test_names_come_from_the_data_or_else_the_template(tmp_path, make_template):
    (tmp_path / "wine").mkdir()
    (tmp_path / "sales.v2.csv.gz").touch()
    on_iris = make_template(parameters="data = 'iris'", name="flowers")
    assert plan(None, None, None, make_template(), {}).name == "tiny"
    assert plan(None, None, None, on_iris, {}).name == "iris"
    assert plan("wine", None, None, on_iris, {}).parameters == {"data": "wine"}
    assert plan("sales.v2.csv.gz", None, None, on_iris, {}).name == "sales.v2"
    with pytest.raises(InputError, match=r"missing\.csv.*iris"):
        plan("missing.csv", None, None, on_iris, {})
