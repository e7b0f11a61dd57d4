"""Why a column has its role. Code compares reasons; only a page or a table shows their words."""

from enum import StrEnum
from typing import Literal, Self

Role = Literal["feature", "descriptor", "identifier", "unused", "label", "weight"]
Kind = Literal["number", "category", "date", "text"]


class Reason(StrEnum):
    """A reason's words, the role that follows from it, and the kind of column it usually is."""

    role: Role
    kind: Kind

    def __new__(cls, words: str, role: Role, kind: Kind) -> Self:
        reason = str.__new__(cls, words)
        reason._value_, reason.role, reason.kind = words, role, kind
        return reason

    MEASURE = "a numeric measure", "feature", "number"
    ANSWER = "one of a set of columns on one scale", "feature", "number"
    FLAG_AMONG_FLAGS = "a flag, in a table made of flags", "feature", "number"
    UNORDERED_ANSWER = "one of a set of questions with the same answers", "feature", "category"
    PIVOT = "an amount, in which a blank is none", "feature", "number"
    RANK_AMONG_RANKS = "a rank, in a table made of ranks", "feature", "number"
    SCALE_WITHOUT_MEASURES = "a scale in words, in a table with no measures", "feature", "number"
    SPARSE_AMONG_SPARSE = "sparse, like all the measures", "feature", "number"
    CATEGORY_WITHOUT_MEASURES = "a category, in a table with no measures", "feature", "category"
    PART_OF_SHAPE = "a part of each row's shape", "feature", "number"

    BACKGROUND = "stands alone beside a set of like columns", "descriptor", "number"
    SCORE = "a total or an average of the answers", "descriptor", "number"
    RANK = "a rank", "descriptor", "number"
    WORD_SCALE = "a lone scale in words", "descriptor", "category"
    LABELLED_CODES = "codes with labels", "descriptor", "category"
    RUNNING_NUMBER = "a running number", "descriptor", "category"
    SPARSE = "mostly empty", "descriptor", "number"
    SPARSE_CATEGORY = "a mostly empty category", "descriptor", "category"
    FLAG = "a two-valued flag", "descriptor", "category"
    CATEGORY = "a category", "descriptor", "category"
    NAMED_CATEGORY = "named like a category", "descriptor", "category"
    GROUP_CODES = "a few whole numbers that look like group codes", "descriptor", "category"
    OUTCOME = "an outcome, or an earlier grouping", "descriptor", "category"
    YEAR = "a year", "descriptor", "category"
    FRACTIONAL_YEAR = "a time in years", "descriptor", "number"
    DATE = "a date or time", "descriptor", "date"

    NAMED_ID = "named like an identifier", "identifier", "text"
    ROW_NUMBER = "numbers the rows", "identifier", "text"
    TIMESTAMP = "looks like a timestamp or a serial number", "identifier", "text"
    ADDRESS = "holds addresses or file paths", "identifier", "text"
    CONTACT = "looks like contact details or serial numbers", "identifier", "text"
    MANY_VALUES = "too many different values for a category", "identifier", "text"

    EMPTY = "empty", "unused", "text"
    CONSTANT = "the same in every row", "unused", "text"
    FREE_TEXT = "free text", "unused", "text"
    DATE_NUMBER = "a date written as a number", "unused", "text"
    SURVEY_RECORD = "the survey tool's own record", "unused", "text"
    SAMPLING_DESIGN = "part of the sampling design", "unused", "text"
    SAMPLING_WEIGHT = "looks like a sampling weight, for the weight option", "unused", "number"

    CHOSEN_CATEGORY = "chosen as a category", "descriptor", "category"
    CHOSEN_FEATURE = "chosen as a feature", "feature", "number"
    NOT_CHOSEN = "not among the chosen features", "descriptor", "number"
    CHOSEN_LABEL = "chosen as the known groups", "label", "category"
    CHOSEN_WEIGHT = "chosen as the weight", "weight", "number"
    EXCLUDED = "excluded", "unused", "text"
