import pytest

from kmeans_toolkit.errors import InputError
from kmeans_toolkit.preparation.reasons import Reason
from tests.preparation.surveys import features, learned, ratings, reasons

FRAME = ratings(6, 1, 60).set_axis(["Q1", "Q2_1", "Q2_2", "Q2_3", "x1", "x[1]"], axis=1)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"features": "Q2_*"}, ["Q2_1", "Q2_2", "Q2_3"]),
        ({"features": "Q?, Q2_[12]"}, ["Q1", "Q2_1", "Q2_2"]),
        ({"features": "x[1]"}, ["x[1]"]),
        ({"exclude": "Q*"}, ["x1", "x[1]"]),
        ({"features": "Q*", "exclude": "Q2_*"}, ["Q1"]),
        ({"features": "Q2_1", "exclude": "Q*"}, ["Q2_1"]),
        ({"features": "Q2*", "label": "*_1", "weight": "Q2_2"}, ["Q2_3"]),
        ({"categories": "Q*"}, ["x1", "x[1]"]),
    ],
)
def test_patterns_name_columns_and_an_exact_name_wins(options, expected):
    assert features(FRAME, **options) == expected


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"features": "Q9_*"}, r"Unknown column 'Q9_\*'"),
        ({"categories": "Q11"}, "Did you mean 'Q1'"),
        ({"label": "Q2_*"}, "takes one column"),
    ],
)
def test_a_pattern_must_fit(options, message):
    with pytest.raises(InputError, match=message):
        reasons(FRAME, **options)


def test_a_declared_category_describes_or_is_matched():
    frame = ratings()
    assert reasons(frame, categories="q3")["q3"] is Reason.CHOSEN_CATEGORY
    assert [c.name for c in learned(frame, features="q*", categories="q3").categories] == ["q3"]
