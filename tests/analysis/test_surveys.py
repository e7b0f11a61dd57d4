import numpy as np
import pandas as pd
import pytest

import kmeans_toolkit as kt
from tests.preparation.surveys import AGREEMENT, ROWS, in_words, measures, whole


def survey(means):
    means = np.array(means)[whole(0, len(means) - 1)]
    answers = means + np.random.default_rng(0).normal(0, 0.5, means.shape)
    return pd.DataFrame(answers.round().clip(1, 5).astype(int)).add_prefix("q")


TASTES = survey([[5, 5, 1, 1, 3], [1, 3, 5, 5, 1], [3, 1, 1, 3, 5]])


def warned(frame, words, **options):
    return any(words in warning for warning in kt.analyze(frame, k=3, **options).warnings)


def test_words_give_the_groups_of_digits_and_can_be_scored():
    words = in_words(TASTES, AGREEMENT).assign(age=whole(18, 80, seed=5))
    analysis, digits = kt.analyze(words, k=3), kt.analyze(TASTES, k=3)
    assert analysis.labels.equals(digits.labels)
    assert analysis.model.predict(words).equals(digits.labels)
    pd.testing.assert_frame_equal(analysis.profiles[list(TASTES)], digits.profiles)
    assert any("5 for “Strongly agree”" in step for step in analysis.steps)


def test_a_sampling_weight_is_offered_until_it_is_used():
    frame = TASTES.assign(weight=np.random.default_rng(1).uniform(0.3, 2, ROWS))
    assert warned(frame, "Set weight to that column")
    assert warned(frame, "Set weight to that column", features="q*")
    assert not warned(frame, "sampling weight", weight="weight")


def test_scale_rows_is_offered_when_only_the_level_differs():
    levels = survey([[1.5] * 5, [3] * 5, [4.5] * 5])
    assert warned(levels, "Set scale to rows")
    assert not warned(levels, "Set scale to rows", scale="rows")
    assert not warned(TASTES, "Set scale to rows")


@pytest.mark.parametrize(
    ("others", "options", "expected"),
    [
        (2, {}, False),
        (3, {}, True),
        (3, {"exclude": "c0"}, False),
        (3, {"features": "stay"}, False),
    ],
)
def test_leaving_out_most_columns_is_a_warning(others, options, expected):
    kinds = {f"c{i}": [f"kind {i}{'xy'[v]}" for v in whole(0, 1, i)] for i in range(others)}
    frame = measures(2).assign(id=range(ROWS), **kinds)
    assert warned(frame, "Most columns were left out", **options) == expected


def test_dates_and_years_are_not_missed():
    days = pd.date_range("2024-01-01", periods=ROWS)
    frame = measures(2).assign(caught=days, freed=days, year=whole(2001, 2009), churn=whole(0, 1))
    assert not warned(frame, "Most columns were left out")


def test_a_logs_usual_features_leave_nothing_to_warn_of():
    orders = kt.example_orders(60)
    extras = {f"discount {kind}": orders["UnitPrice"] / 10 for kind in "abcd"}
    assert not warned(orders.assign(**extras), "Most columns were left out", per="CustomerID")


def test_steps_use_the_unit():
    frame = TASTES.astype(float)
    frame.iloc[0, 1:] = frame.iloc[1, 0] = np.nan
    for scale in ("robust", "rows"):
        steps = " ".join(kt.analyze(frame, k=2, unit="voters", scale=scale).steps)
        assert "1 voter was mostly empty" in steps and "row" not in steps


def test_groups_in_words_carry_over_to_the_next_wave(tmp_path):
    words = in_words(TASTES, AGREEMENT)
    first = kt.analyze(words, k=3)
    first.model.save(tmp_path / "model.json")
    assert kt.analyze(words, k=3, previous=tmp_path / "model.json").labels.equals(first.labels)
    assert list(first.roles) == ["role", "kind", "reason"]


def test_the_warning_on_gaps_names_the_emptiest_columns():
    frame = measures(4)
    frame.loc[:89, "pace"] = frame.loc[195:, "stay"] = np.nan
    assert warned(frame, "Exclude the emptiest (pace)")
