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
    r"(strat(um|a)?|psu|\bfpc|sdmvstra)$|^prob$|\b(sampling|selection|inclusion) prob(ability)?$"
)
_BODY_WEIGHTS = 10, 400  # kilograms or pounds; sampling weights average 1, or add up to a nation
_NEAR_ONE = 0.02  # a measure seldom averages so close to 1 by chance


def find_bookkeeping(
    evidence: Evidence, reasons: dict[str, Reason], is_survey: bool
) -> dict[str, Reason]:
    """The measures that are a survey's bookkeeping. Elsewhere, a duration or a weight is real."""
    wordings = set(evidence.words.values())  # numbered columns share theirs
    is_export = is_survey or any(map(_SURVEY_TOOL.search, wordings))

    def named(pattern: re.Pattern[str]) -> list[str]:
        fitting = set(filter(pattern.search, wordings))
        return [name for name, summary in evidence.numbers.items() if summary.words in fitting]

    # A weight that an option has claimed still shows that the rows were sampled.
    weights = [n for n in named(_WEIGHT) if _is_sampling_weight(evidence.numbers[n], is_survey)]
    found = dict.fromkeys(named(_SAMPLING_DESIGN) if weights else (), Reason.SAMPLING_DESIGN)
    found |= {n: Reason.SAMPLING_WEIGHT for n in weights if reasons.get(n) is not Reason.FLAG}
    found |= dict.fromkeys(named(_SURVEY_RECORD) if is_export else (), Reason.SURVEY_RECORD)
    measured = (Reason.MEASURE, Reason.SPARSE, Reason.FLAG)
    return {name: reason for name, reason in found.items() if reasons.get(name) in measured}


def _is_sampling_weight(summary: NumberSummary, is_survey: bool) -> bool:
    if summary.span[0] < 0:
        return False
    if _SAMPLING_WEIGHT.search(summary.words):
        return True
    mean, (lightest, heaviest) = summary.ordered.mean(), _BODY_WEIGHTS
    if is_survey:
        return not summary.is_short_scale and not lightest < mean < heaviest
    return bool(abs(mean - 1) < _NEAR_ONE)
