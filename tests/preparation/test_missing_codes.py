import numpy as np
import pandas as pd
import pytest

from kmeans_toolkit.errors import InputError
from tests.preparation.surveys import ROWS, learned, measures, ratings, whole


def with_codes(frame, codes, rows=20):
    frame = frame.astype(float)
    frame.iloc[:rows] = np.resize(codes, rows)[:, None]
    return frame


def missing_cells(frame, **options):
    return learned(frame, **options).clean(frame).isna().sum().tolist()


@pytest.mark.parametrize(
    ("low", "high", "codes"),
    [
        (1, 5, [98, 99]),
        (1, 5, [8, 9]),
        (1, 4, [7, 8, 9]),
        (1, 2, [9]),
        (0, 10, [77, 88, 99]),
        (0, 10, [-1]),
        (1, 7, [-9, -8, -1, 99]),
        (18, 90, [999998, 999999, 888888]),
        (18, 90, [999.9]),
        (18, 90, [-7, 1_000_000]),
    ],
)
def test_several_codes_that_recur_are_all_missing(low, high, codes):
    assert missing_cells(with_codes(ratings(4, low, high), codes)) == [20] * 4


def test_a_code_that_other_columns_prove_is_missing_even_once():
    frame = with_codes(ratings(4), [99, -1]).assign(commute=whole(0, 40), price=whole(1, 40))
    frame.loc[:1, ["commute", "price"]] = [[99, 99], [-1, -1]]
    assert missing_cells(frame) == [20] * 4 + [2, 0]


def test_a_scale_on_which_people_split_keeps_its_top():
    frame = ratings(6, 1, 9)
    assert not any(missing_cells(frame.replace({4: 1, 5: 2, 6: 9})))
    frame.iloc[:, :3] = frame.iloc[:, :3].replace({6: 1, 7: 2, 8: 3})
    assert not any(missing_cells(frame))


def test_the_lower_half_of_a_scale_is_no_code():
    assert not any(missing_cells(ratings(4, -3, 3).clip(-1)))
    assert not any(missing_cells(ratings(4, -5, 5).clip(-2)))


def test_gaps_in_the_tails_of_many_counts_are_no_codes():
    counts = np.random.default_rng(0).negative_binomial(0.3, 0.3, (ROWS, 300))
    assert not learned(pd.DataFrame(counts).add_prefix("gene")).markers


@pytest.mark.parametrize(
    ("missing", "cells"),
    [
        ([6, 0], [20, 20, 20]),
        ({"q1": 6}, [10, 0, 0]),
        ({"q[12]": [6, 0], "q1": [0]}, [10, 20, 0]),
    ],
)
def test_codes_can_be_declared(missing, cells):
    assert missing_cells(with_codes(ratings(3), [6, 0]), missing=missing) == cells


def test_guessing_goes_on_beside_declared_codes_and_can_be_turned_off():
    frame = with_codes(ratings(3), [6, 99])
    assert missing_cells(frame, missing=[6]) == [20] * 3
    assert missing_cells(frame, missing="none") == [0] * 3
    with pytest.raises(InputError, match="Did you mean 'q1'"):
        learned(frame, missing={"q1x": 9})


def test_a_code_in_a_category_is_a_blank():
    frame = measures(1).join(with_codes(ratings(1), [9]))
    preparation = learned(frame, features="*", categories="q1", missing=9)
    assert sorted(preparation.categories[0].levels) == list("12345")
    assert preparation.apply(frame).filled.sum(axis=0).tolist() == [0, 20]
