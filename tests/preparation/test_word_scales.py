import numpy as np
import pandas as pd
import pytest
from pydantic import TypeAdapter

from kmeans_toolkit.preparation.features import Preparation
from kmeans_toolkit.preparation.reasons import Reason
from kmeans_toolkit.preparation.word_scales import find_word_scales
from tests.preparation.surveys import (
    AGREEMENT,
    features,
    in_words,
    learned,
    measures,
    ratings,
    reasons,
    whole,
)

SCALES = [
    "Strongly disagree|Somewhat disagree|Neither agree nor disagree|Somewhat agree|Strongly agree",
    "Strongly Disagree|Disagree|Slightly Disagree|Neutral|Slightly Agree|Agree|Strongly Agree",
    "Disagree strongly|Tend to disagree|Tend to agree|Agree strongly",
    "Very dissatisfied|Dissatisfied|Neutral|Satisfied|Very satisfied",
    "Very unsatisfied|Dissatisfied|Satisfied|Very satisfied",
    "Extremely unlikely|Somewhat unlikely|Somewhat likely|Extremely likely",
    "Not at all confident|Slightly confident|Very confident|Extremely confident",
    "Not important|Slightly important|Fairly important|Important|Very important",
    "Not at all|Not very useful|Somewhat useful|Very useful",
    "Very uninterested|Uninterested|Interested|Very interested",
    "Very unimportant|Unimportant|Important|Very important",
    "Very inaccurate|Moderately inaccurate|Moderately accurate|Very accurate",
    "Very difficult|Difficult|Neither easy nor difficult|Easy|Very easy",
    "Strongly oppose|Oppose|Favor|Strongly favor",
    "Much worse|Somewhat worse|About the same|Somewhat better|Much better",
    "Never|Rarely|Sometimes|Often|Always",
    "Not at all|Several days|More than half the days|Nearly every day",
    "Never|Less than once a month|Monthly|2-3 times a month|Once a week|Several times a week|Daily",
    "Never|Once a year|Every three months|Once a month|Once a week|More than once a week",
    "Poor|Fair|Good|Very good|Excellent",
    "Not at all|A little|A moderate amount|A lot|A great deal",
    "Definitely not|Probably not|Might or might not|Probably yes|Definitely yes",
    "No|Maybe|Yes",
    "Low|Medium|High",
    "1 - Not at all|2|3|4|5 - Very much",
    "1 = Poor|2 = Fair|3 = Good",
    "Hate it (1)|2|3|Love it (4)",
    "Stimme überhaupt nicht zu|Stimme eher nicht zu|Teils/teils|Stimme eher zu|Stimme voll zu",
    "Pas du tout d'accord|Plutôt pas d'accord|Plutôt d'accord|Tout à fait d'accord",
    "Totalmente en desacuerdo|En desacuerdo|De acuerdo|Totalmente de acuerdo",
]


def scale_of(answers, copies=1):
    cells = pd.Series(sorted(answers) * 5)
    return dict(find_word_scales({f"q{i}": cells for i in range(copies)}).get("q0", ()))


@pytest.mark.parametrize("scale", SCALES)
def test_answers_are_numbered_in_order(scale):
    answers = scale.split("|")
    assert scale_of([*answers, "Don’t know"]) == {a: step for step, a in enumerate(answers, 1)}


def test_a_written_number_is_kept():
    expected = {"I hate it!-5": -5, "-1": -1, "0": 0, "+2": 2, "I love it!+5": 5}
    assert scale_of(expected) == expected


@pytest.mark.parametrize(
    "answers",
    [
        "North|South|East",
        "Shop 1|Shop 2|Shop 3",
        "1 - North|2 - South|3 - East",
        "18-24|25-34|35-44",
        "01|02|A3",
        "1|2|3",
        "Yes|No|No phone service",
        "Month-to-month|One year|Two year",
        "Very good|Very cheap|Very fast",
    ],
)
def test_other_text_has_no_order(answers):
    assert scale_of(answers.split("|")) == {}


def test_numbered_answers_in_unknown_words_are_a_scale_when_a_battery_shares_them():
    answers = {"1 - Nigdy": 1, "2 - Czasem": 2, "3 - Zawsze": 3}
    assert (scale_of(answers, copies=2), scale_of(answers, copies=3)) == ({}, answers)


def test_an_ordered_categorical_brings_its_own_order():
    sizes = ["tiny", "middling", "huge"]
    frame = in_words(ratings(high=3), sizes).astype(pd.CategoricalDtype(sizes, ordered=True))
    assert learned(frame).scale_words("q1") == {1: "tiny", 2: "middling", 3: "huge"}


def test_words_give_the_matrix_that_digits_give():
    digits = ratings()
    digits["q2"] = digits["q2"].clip(3)  # nobody disagrees
    digits["q3"] = digits["q3"].replace(3, 4)  # nobody is neutral
    words, digits = in_words(digits, AGREEMENT), digits.astype(float)
    words.iloc[:9, 0], digits.iloc[:9, 0] = "Don't know", np.nan
    words.iloc[9, 0], digits.iloc[9, 0] = "Agre", np.nan
    words.iloc[10:, 5] = words.iloc[10:, 5].str.upper() + " "
    preparation = learned(words)
    matrix = learned(digits).apply(digits).matrix
    assert (preparation.apply(words).matrix == matrix).all()
    assert (preparation.apply(digits).matrix == matrix).all()
    pd.testing.assert_frame_equal(preparation.clean(words), digits)
    assert preparation.scale_words("q1") == dict(enumerate(AGREEMENT, 1))


def test_digits_with_a_refusal_in_words_are_digits():
    frame = ratings().astype(str)
    frame.iloc[:40] = "Prefer not to say"
    assert learned(frame).clean(frame)[40:].equals(ratings()[40:].astype(float))


def test_a_step_that_nobody_chose_leaves_its_gap():
    assert scale_of({*AGREEMENT} - {"Disagree"})["Neutral"] == 3


def test_two_lengths_of_one_scale_stay_apart():
    seven = SCALES[1].split("|")
    frame = in_words(ratings(3), AGREEMENT).join(in_words(ratings(3, high=7, prefix="r"), seven))
    preparation = learned(frame)
    assert [max(preparation.scale_words(name)) for name in ("q1", "r1")] == [5, 7]


def test_two_scales_of_frequency_stay_apart():
    habits = ["Never", "Rarely", "Sometimes", "Often", "Always"]
    days = ["Not at all", "Several days", "More than half the days", "Nearly every day"]
    frame = in_words(ratings(4), habits).join(in_words(ratings(3, high=4, prefix="r"), days))
    frame["q4"] = frame["q4"].replace("Rarely", "Never")
    assert learned(frame).scale_words("q4") == dict(enumerate(habits, 1))
    assert learned(frame).scale_words("r1") == dict(enumerate(days, 1))


def test_a_saved_scale_reads_one_row_alone():
    frame = in_words(ratings(), AGREEMENT)
    preparation, saved = learned(frame), TypeAdapter(Preparation)
    loaded = saved.validate_json(saved.dump_json(preparation))
    assert (loaded.apply(frame[:1]).matrix == preparation.apply(frame).matrix[:1]).all()
    assert loaded.apply(frame[:1].assign(q1="Who knows")).filled.tolist() == [[True] + [False] * 5]


def test_a_lone_scale_describes_until_it_is_named():
    frame = measures(2).join(in_words(ratings(1), AGREEMENT))
    assert reasons(frame)["q1"] is Reason.WORD_SCALE
    assert learned(frame).clean(frame).equals(frame)
    assert [number.name for number in learned(frame, features="stay,q1").numbers] == ["stay", "q1"]


def test_value_labels_name_scales_and_categories_and_give_away_codes():
    frame = ratings().assign(v7=whole(1, 5))
    frame.loc[:9, "q1"] = 6
    frame.loc[:1, "v7"] = 9
    labels = {name: dict(enumerate([*AGREEMENT, "Don't know"], 1)) for name in ratings()}
    labels["v7"] = {1: "North", 2: "South", 3: "East", 4: "West", 5: "Coast", 9: "Island"}
    preparation = learned(frame, labels)
    cleaned = preparation.clean(frame)
    assert features(frame, labels) == list(ratings())
    assert preparation.scale_words("q1") == dict(enumerate(AGREEMENT, 1))
    assert cleaned["q1"].isna().sum() == 10
    assert {*cleaned["v7"]} == {"North", "South", "East", "West", "Coast", "9"}
