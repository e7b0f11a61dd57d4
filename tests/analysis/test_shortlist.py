import shutil
import subprocess
from dataclasses import replace

import numpy as np
import openpyxl
import pandas as pd
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

import kmeans_toolkit as kt
from kmeans_toolkit.analysis.shortlist import Shortlist
from kmeans_toolkit.analysis.typing_sheet import SHEET
from kmeans_toolkit.selection.discriminant import as_map_and_centres, forward_selection
from tests.sql.cases import STORED, case, model_of, plain, with_blanks
from tests.sql.test_sql import labels

STEPS = np.array(["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"])
PLAN = '=plan "<b>"'


@pytest.fixture(scope="module")
def survey():
    """Each of four unequal groups stands out in one column, or in none. The rest are noise."""
    rng = np.random.default_rng(0)
    group = rng.choice(4, 400, p=[0.4, 0.3, 0.2, 0.1])
    frame = pd.DataFrame(rng.normal(size=(400, 2)), columns=["height", "width"])
    frame["spend"] = np.exp(rng.normal(3 + 2.5 * (group == 1), 0.4))
    for name, lead in (("view", 2), ("taste", 9), ("mood", 9)):
        steps = rng.normal(np.where(group == lead, 3.8, 1 if lead == 2 else 2), 0.7)
        frame[name] = STEPS[steps.round().clip(0, 4).astype(int)]
    frame[PLAN] = np.where(group == 3, "=1+1", rng.choice(["Basic*", "Plus"], 400))
    return frame


@pytest.fixture(scope="module")
def analysis(survey):
    found = kt.analyze(survey, features=list(survey), k=4, k_max=4, shortlist=5)
    return found.renamed({1: "=Loyal", 2: "New"})


def test_a_short_model_is_an_ordinary_one_with_the_same_clusters(analysis, survey, tmp_path):
    analysis.save(tmp_path)
    short = kt.Model.load(tmp_path / "model-short.json")
    assert short == analysis.shortlist(5)
    assert (len(short.features), short.names) == (5, analysis.model.names)
    scores = short.score(answers := survey[list(short.features)])
    agreement = (scores.frame["cluster"] == analysis.labels).mean()
    assert agreement == pytest.approx(analysis.typing_tool.agreement["all"][5], abs=0.05)
    assert scores.frame["fits_no_cluster"].mean() < 0.03
    blanks = with_blanks(answers)
    assert labels(short, blanks, "duckdb") == short.predict(blanks).fillna(0).tolist()


def test_a_list_of_every_column_is_the_full_model(analysis):
    assert analysis.shortlist(7) == analysis.shortlist(99) == analysis.model
    assert analysis.typing_tool.agreement.loc[7].tolist() == [1] * 5


@pytest.mark.parametrize("n", [0, -1, 2.5, None, "few"])
def test_the_length_must_be_a_count(analysis, n):
    with pytest.raises(kt.InputError, match="shortlist"):
        analysis.shortlist(n)


@pytest.mark.parametrize("name", ["scale-rows", "scale-none", "metric-cosine", "method-medoids"])
def test_any_kind_of_model_can_be_shortened(name):
    model, frame = kt.Model.load(STORED / f"{name}.json"), kt.read_table(STORED / "rows.csv")
    short = Shortlist.of(model, frame, 2).model
    answers, truth = frame[list(short.features)], model.predict(frame).to_numpy(int)
    rows = short.preparation.apply(answers).matrix
    peer = LinearDiscriminantAnalysis().fit(rows, truth).score(rows, truth)
    assert (short.predict(answers) == truth).mean() >= peer - 0.02 > 0.6


def test_selection_passes_over_noise_and_copies():
    rng = np.random.default_rng(0)
    a, b, noise = rng.normal(size=(3, 500, 1))
    clusters = (2 * a + b > 0).ravel() + 2 * (a > 1).ravel()
    assert forward_selection([noise, a, a, b, 0 * a], clusters, 2) == [1, 3]


def test_the_nearest_centre_has_the_highest_score():
    rng = np.random.default_rng(0)
    for columns, k in ((1, 4), (6, 3), (3, 2)):
        rows, weights = rng.normal(5, 2, (300, columns)), rng.normal(size=(columns, k))
        weights -= weights.mean(axis=1, keepdims=True)
        constants = rng.normal(size=k) - 5 * weights.sum(axis=0)
        best = (rows @ weights + constants).argmax(axis=1)
        axes, centres = as_map_and_centres(weights, constants, rows, best)
        assert (np.linalg.norm((rows @ axes)[:, None] - centres, axis=2).argmin(1) == best).all()


def test_slices_of_one_skewed_cloud_are_placed_better_than_by_a_discriminant():
    frame = pd.DataFrame(np.random.default_rng(0).exponential(size=(2000, 3)), columns=[*"abc"])
    model = model_of(plain("abc"), [[0, 0, 1], [2, 0, 1], [0, 2, 1]])
    truth, old, new = model.predict(frame).to_numpy(int), slice(1000), slice(1000, None)
    peer = LinearDiscriminantAnalysis().fit(frame[["a", "b"]][old], truth[old])
    ours = (Shortlist.of(model, frame[old], 2).model.predict(frame[new]) == truth[new]).mean()
    assert ours > peer.score(frame[["a", "b"]][new], truth[new]) + 0.02


def test_a_flag_that_nearly_separates_two_clusters_does_not_drown_the_others():
    frame = pd.DataFrame(np.random.default_rng(0).random((1000, 5)) < 0.4, columns=[*"abcde"]) * 1.0
    model = model_of(plain("abcde"), [[0, 0, 0, 0, 0], [1.35, 0.5, 0.5, 0.5, 0]])
    assert Shortlist.of(model, frame, 4).model.predict(frame).equals(model.predict(frame))


def test_weights_decide_the_question_and_the_agreement():
    """Most rows are told apart by a, but most of the weight is on those that b tells apart."""
    rng = np.random.default_rng(0)
    side, heavy = rng.choice([-1.0, 1.0], 1000), np.arange(1000) < 200
    frame = pd.DataFrame({"a": side * ~heavy, "b": side * heavy}) + rng.normal(0, 0.05, (1000, 2))
    frame["w"] = np.where(heavy, 36.0, 1.0)
    frame.loc[999, "w"] = 0
    model = model_of(plain("ab"), [[-1, -1], [1, 1]])
    assert Shortlist.of(model, frame, 1).model.features == ("a",)
    found = Shortlist.of(model, frame, 1, weight="w")
    assert found.model.features == ("b",)
    assert found.agreement.loc[1].tolist() == pytest.approx([0.9 + 0.1 / 2] * 3, abs=0.02)


def test_the_choice_of_columns_is_inside_the_cross_validation():
    """Chosen on all of the rows, five of a hundred columns of noise would seem to tell a lot."""
    rng, names = np.random.default_rng(0), [f"q{n}" for n in range(100)]
    frame = pd.DataFrame(rng.normal(size=(60, 100)), columns=names)
    found = Shortlist(
        model_of(plain(names), np.eye(2, 100)), 5, frame, np.arange(60) % 2, np.ones(60)
    )
    chosen = found.columns[:6]
    leaky = replace(found, full=model_of(plain(chosen), np.eye(2, 6)))
    assert found.agreement["all"][5] < 0.65 < 0.7 < leaky.agreement["all"][5]


def test_a_cluster_of_one_row_or_none_keeps_its_number():
    frame = pd.DataFrame({"a": [*np.linspace(0, 1, 40), 50], "b": 0.0})
    model = model_of(plain("ab"), [[0, 0], [1, 0], [50, 0], [-90, 0]])
    found = Shortlist.of(model, frame, 1)
    assert found.model.names == model.names
    assert found.model.predict(frame[["a"]]).equals(model.predict(frame))
    assert found.agreement.loc[1, 2] == 0  # without its one row, nothing is known of it


def test_the_section_gives_the_agreement_and_escapes_names(analysis):
    section, shares = kt.sections.shortlist(analysis), analysis.typing_tool.agreement
    assert f"From 5 of the 7 questions, {shares['all'][5]:.0%} of rows" in section.finding
    assert "&lt;b&gt;" in section._repr_html_()
    assert "<b>&" not in section._repr_html_()


def with_list(analysis, most):
    return replace(analysis, options=analysis.options.model_copy(update={"shortlist": most}))


def test_without_the_option_there_is_no_section_file_or_sheet(analysis, tmp_path):
    (plain_run := with_list(analysis, None)).save(tmp_path)
    assert kt.sections.shortlist(plain_run)._repr_html_() == ""
    assert not (tmp_path / "model-short.json").exists()
    assert SHEET not in openpyxl.load_workbook(tmp_path / "profiles.xlsx")


def test_a_tiny_cluster_gets_no_figure_and_no_form(analysis, tmp_path):
    first, *others = analysis.model.clusters
    tiny = replace(
        analysis, model=replace(analysis.model, clusters=(replace(first, size=2), *others))
    )
    assert "too small to show" in kt.sections.shortlist(tiny)._repr_html_()
    tiny.save(tmp_path)
    assert openpyxl.load_workbook(tmp_path / "profiles.xlsx")[SHEET].max_row == 2


def test_the_sheet_says_what_to_type(tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"rating": rng.integers(1, 6, 99), "income": rng.normal(52_000, 900, 99)})
    kt.analyze(frame, features=list(frame), k=2, k_max=2, shortlist=2).save(tmp_path)
    lines = openpyxl.load_workbook(tmp_path / "profiles.xlsx")[SHEET]["A8:C9"]
    assert {question.value: hint.value for question, _, hint in lines} == {
        "rating": "A whole number, usually from 1 to 5",
        "income": "A number; the average is about 52,000",
    }


def recalculated(analysis, answers, folder):
    """The cluster and the name that LibreOffice shows, with each row typed into its own copy."""
    analysis.save(folder)
    book = openpyxl.load_workbook(folder / "profiles.xlsx")
    for number, (_, row) in enumerate(answers.iterrows()):
        (sheet := book.copy_worksheet(book[SHEET])).title = f"row {number}"
        for question, box in sheet["A8:B99"]:
            if question.value in row and pd.notna(value := row[question.value]):
                box.value = value
                box.data_type = "s" if isinstance(value, str) else box.data_type
    book.save(typed := folder / "typed.xlsx")
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", "xlsx", "--outdir", folder / "out"]
    subprocess.run([*command, typed], check=True, capture_output=True, timeout=300)
    book = openpyxl.load_workbook(folder / "out" / typed.name, data_only=True)
    sheets = (book[f"row {number}"] for number in range(len(answers)))
    return [(sheet["B4"].value or 0, sheet["B5"].value) for sheet in sheets]


def shown_for(model, answers):
    numbers = model.predict(answers).fillna(0)
    return [(number, model.names.get(number, "Too few answers so far")) for number in numbers]


needs_libreoffice = pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice")


@needs_libreoffice
def test_the_sheet_gives_pythons_clusters(analysis, survey, tmp_path):
    short = analysis.typing_tool.model
    assert {"spend", "view", PLAN} <= set(short.features)
    answers = pd.concat([survey[:20], with_blanks(survey[20:60], 0.35)])
    answers.loc[:4, PLAN] = [" PLUS ", "Basic plan", "basic*", "?", "=1+1"]
    answers.loc[5:7, "view"] = ["strongly AGREE", "5", "Refused"]
    answers.loc[8, "spend"] = 1e9
    expected = shown_for(short, answers)
    assert {number for number, _ in expected} == {0, 1, 2, 3, 4}
    wrong = survey[:1].assign(spend="a lot")
    found = recalculated(analysis, pd.concat([answers, wrong]), tmp_path)
    assert found == [*expected, (0, "An answer is not a number")]


@needs_libreoffice
@pytest.mark.parametrize("name", ["words", "tick_boxes", "spellings", "filled"])
def test_the_sheet_takes_every_step_of_a_full_model(name, analysis, tmp_path):
    model, frame = case(name)
    answers = frame.replace([np.inf, " Plus\t", " AGREE\t"], np.nan)[:30]
    stand_in = replace(analysis)
    as_read = frame.assign(a=[0, 1] * 3) if model.units else frame.replace(1e6, 0)
    vars(stand_in)["typing_tool"] = Shortlist.of(model, as_read, 99)
    found = recalculated(stand_in, answers, tmp_path)
    assert found == shown_for(model, answers)
