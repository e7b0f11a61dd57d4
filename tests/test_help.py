"""Every public function says what it takes and gives, with an example that runs."""

import doctest
import inspect
import re
from functools import cache
from pathlib import Path
from types import ModuleType

import jedi
import matplotlib.pyplot as plt
import pytest

import kmeans_toolkit as kt
from kmeans_toolkit import signatures
from kmeans_toolkit.applications.boxes.anchors import Anchors
from kmeans_toolkit.applications.documents.clustering import DocumentClusters
from kmeans_toolkit.applications.images.colours import Palettes
from kmeans_toolkit.applications.images.segmentation import Segmentation
from kmeans_toolkit.applications.starts.comparison import Comparison
from kmeans_toolkit.applications.starts.tracing import Trace
from kmeans_toolkit.model.scores import Scores
from kmeans_toolkit.selection.choice import Choice

ROOT = Path(__file__).parents[1]
RESULTS = (kt.Analysis, kt.Model, kt.KMeans, Scores, Choice, Trace, Comparison)
RESULTS += (Anchors, DocumentClusters, Palettes, Segmentation)
# What the package's own modules call on each other, and the parts that sections and plots share.
INTERNAL = {"plots.style", "sections.layout", "reporting.printable", "reporting.unwritable"}
INTERNAL |= {"images.plots.centres_size", "images.plots.samples_size"}
INTERNAL |= {"Model.unmapped", "Model.with_names", "Choice.fit", "Choice.in_distance_of"}
INTERNAL |= {"Choice.silhouettes_under"}
INTERNAL |= {"Comparison.expected_excess", "Comparison.sensitive_run"}


def functions_in(owner, prefix):
    home = owner.__name__ if isinstance(owner, ModuleType) else owner.__module__
    own = [n for n in vars(owner) if getattr(getattr(owner, n, None), "__module__", "") == home]
    for name in getattr(owner, "__all__", own):
        if name.startswith("_") or prefix + name in INTERNAL:
            continue
        if isinstance(value := getattr(owner, name), ModuleType):
            yield from functions_in(value, f"{prefix}{name}.")
        elif inspect.isfunction(value) or inspect.ismethod(value):
            yield prefix + name, value


def public_functions():
    found = dict(functions_in(kt, ""))
    for kind in RESULTS:
        found.update(functions_in(kind, f"{kind.__name__}."))
    # scikit-learn adds methods of its own to an estimator.
    return {name: function for name, function in found.items() if not name.endswith("_request")}


def gaps_in(function):
    text, signature = inspect.getdoc(function) or "", inspect.signature(function)
    described = re.search(r"^Parameters\n-+\n(.*?)(\n\n|\Z)", text, re.S | re.M)
    heads = re.findall(r"^\S[^:\n]*", described[1] if described else "", re.M)
    gaps = signature.parameters.keys() - {"self", *re.findall(r"\w+", " ".join(heads))}
    if signature.return_annotation is not None and "Returns\n---" not in text:
        gaps.add("Returns")
    return gaps if "Examples\n---" in text else gaps | {"Examples"}


def test_every_public_function_has_parameters_returns_and_an_example():
    functions = public_functions()
    assert {"analyze", "Model.load", "plots.pca", "poker.sections.hand_grid"} <= functions.keys()
    assert {name: gaps for name, f in functions.items() if (gaps := gaps_in(f))} == {}


def test_the_examples_run(tmp_path, monkeypatch):
    documented = {value: name for name, value in public_functions().items()}
    documented |= {kind: kind.__name__ for kind in (*RESULTS, kt.Options)}
    analyze = kt.analyze
    remembered = cache(analyze)  # most examples begin with one of a few analyses

    def analyze_once(source, **options):
        is_plain = all(isinstance(value, str | int) for value in (source, *options.values()))
        return (remembered if is_plain else analyze)(source, **options)

    monkeypatch.setattr(kt, "analyze", analyze_once)
    runner, failures = doctest.DocTestRunner(verbose=False), []
    for value, name in documented.items():
        (tmp_path / name).mkdir()
        monkeypatch.chdir(tmp_path / name)
        text, variables = inspect.getdoc(value) or "", {value.__name__: value}
        example = doctest.DocTestParser().get_doctest(text, variables, name, None, None)
        runner.run(example, out=failures.append)
        plt.close("all")
    assert not failures, "".join(failures)


def test_the_manual_names_the_whole_interface():
    words = set(re.findall(r"\w+", (ROOT / "docs/python.md").read_text("utf-8")))
    names = [*kt.__all__, *(name.rpartition(".")[2] for name in public_functions())]
    assert sorted(set(names) - words) == []


def test_the_stub_is_in_step_with_the_options():
    written = Path(signatures.__file__).with_suffix(".pyi").read_text("utf-8")
    assert written == signatures.stub(), "Run: python -m kmeans_toolkit.signatures"


@pytest.mark.parametrize("name", ["analyze", "report", "explore", "Options"])
def test_options_are_explained_and_complete(name):
    kt.Options.parse({})  # which must not bring pydantic's own signature back
    text, signature = inspect.getdoc(getattr(kt, name)), inspect.signature(getattr(kt, name))
    assert "Validator" not in str(signature)
    for option, field in kt.Options.model_fields.items():
        assert f"\n{option} : default {field.default!r}\n" in text
        assert signature.parameters[option].default == field.default
    typed = f"kt.{name}(k=3, show_r"
    in_an_editor = jedi.Script(f"import kmeans_toolkit as kt\n{typed}", project=jedi.Project(ROOT))
    assert [found.name for found in in_an_editor.complete()] == ["show_rows="]
    in_a_notebook = jedi.Interpreter(typed, [{"kt": kt}])
    assert [found.name for found in in_a_notebook.complete()] == ["show_rows="]
