"""What a survey records about itself: sampling design, weights, timers, progress and place."""

import re

from kmeans_toolkit.preparation.evidence import Evidence
from kmeans_toolkit.preparation.number_roles import NumberSummary
from kmeans_toolkit.preparation.reasons import Reason

_SURVEY_TOOL = re.compile(
    r"\b(first click|last click|page submit|location (latitude|longitude)|interview ?time)$|"
    r"^(response|respondent|collector) id$"
)
_SURVEY_RECORD = re.compile(
    r"\b(first click|last click|page submit|click count|latitude|longitude|recaptcha score|"
    r"(interview|group|completion|response|survey) ?(time|duration|length))$|"
    r"^(duration|progress|finished|loi|last ?page|seed|time (taken|spent|to complete))"
    r"( (in )?(s|sec|seconds|min|minutes))?$"
)
_WEIGHT = re.compile(r"weight|wgh?t|^wt|wt$|\b(wt|gewicht\w*|poids|pond\w*|peso)\b")
_SAMPLING_WEIGHT = re.compile(
    r"\b(sampling|survey|design|respondent|post ?strat\w*|rak(e|ed|ing)) ?(weights?|wgh?t|wt)\b|"
    r"\b([pd]weight|anweight|pspwght|fnlwgt|wtss\w*|wt(int|mec) yr|perwt|hhwt)\b"
)
_SAMPLING_DESIGN = re.compile(
    r"((sampl\w+|masked|pseudo|variance) )*(\w*strat(um|a)?|\w*psu|fpc|sdmvstra)|"
    r"((sampling|selection|inclusion) )?prob|(sampling|selection|inclusion) probability"
)
_BODY_WEIGHTS = 10, 400  # kilograms or pounds; sampling weights average 1, or add up to a nation
_NEAR_ONE = 0.02  # a measure seldom averages so close to 1 by chance


def find_bookkeeping(
    evidence: Evidence, reasons: dict[str, Reason], is_survey: bool
) -> dict[str, Reason]:
    """The measures that are a survey's bookkeeping. Elsewhere, a duration or a weight is real."""
    is_export = is_survey or any(map(_SURVEY_TOOL.search, set(evidence.words.values())))
    found = {}
    for name, reason in reasons.items():
        if reason in (Reason.MEASURE, Reason.SPARSE, Reason.FLAG):
            summary = evidence.numbers[name]
            if is_export and _SURVEY_RECORD.search(summary.words):
                found[name] = Reason.SURVEY_RECORD
            elif reason is not Reason.FLAG and _is_sampling_weight(summary, is_survey):
                found[name] = Reason.SAMPLING_WEIGHT
            elif _SAMPLING_DESIGN.fullmatch(summary.words) and _has_weights(evidence, is_survey):
                found[name] = Reason.SAMPLING_DESIGN
    return found


def _has_weights(evidence: Evidence, is_survey: bool) -> bool:
    """Whether any column is a sampling weight, even one that an option has claimed."""
    return any(_is_sampling_weight(summary, is_survey) for summary in evidence.numbers.values())


def _is_sampling_weight(summary: NumberSummary, is_survey: bool) -> bool:
    if summary.span[0] < 0 or not _WEIGHT.search(summary.words):
        return False
    if _SAMPLING_WEIGHT.search(summary.words):
        return True
    mean, (lightest, heaviest) = summary.ordered.mean(), _BODY_WEIGHTS
    if is_survey:
        return not summary.is_short_scale and not lightest < mean < heaviest
    return bool(abs(mean - 1) < _NEAR_ONE)
