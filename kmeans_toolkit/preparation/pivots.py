"""A pivot of amounts, in which a blank means that there was nothing to add up."""

import re

import numpy as np

from kmeans_toolkit.preparation.evidence import Evidence
from kmeans_toolkit.preparation.missing_codes import TOP_OF_SCALE
from kmeans_toolkit.preparation.number_roles import NumberSummary
from kmeans_toolkit.preparation.reasons import Reason
from kmeans_toolkit.preparation.word_scales import BATTERY

_AMOUNT = re.compile(
    r"\b(spen[dt]|spending|sales|revenue|amount|amt|purchases?|bought|orders|qty|quantity|units|"
    r"umsatz|ventas)\b"
)
_FEWEST_BLANKS = 0.2  # of a column's cells; fewer are more likely lost than never there
_ONE_UNIT = 30  # how many times the typical amounts may differ from column to column


def find_pivot(evidence: Evidence, reasons: dict[str, Reason]) -> list[str]:
    """The columns in which a blank is zero.

    They have many blanks and no zeros. Either their names say that they are amounts, or they look
    like a pivot: mostly blank, of one unit, and with something in every row.
    """
    gappy = {
        name: summary
        for name, reason in reasons.items()
        if reason in (Reason.MEASURE, Reason.SPARSE)
        if (summary := evidence.numbers[name]).present < 1 and _could_be_sums(summary, evidence)
        if not evidence.codings[name].codes.missing
    }
    named = {name: summary for name, summary in gappy.items() if _AMOUNT.search(summary.words)}
    if len(named) >= BATTERY and _blank_share(named) >= _FEWEST_BLANKS:
        return list(named)
    # Columns that are named by year alone are an indicator's, whose gaps are unknown values.
    gappy = {n: s for n, s in gappy.items() if s.words and s.present <= 1 - _FEWEST_BLANKS}
    if len(gappy) < BATTERY or _blank_share(gappy) < 0.5:
        return []
    medians = np.quantile([summary.median for summary in gappy.values()], [0.1, 0.9])
    filled_rows = np.any([np.isfinite(summary.values) for summary in gappy.values()], axis=0)
    are_ratings = np.mean([_is_rating(summary) for summary in gappy.values()]) > 0.5
    one_unit = medians[1] <= _ONE_UNIT * medians[0]
    return list(gappy) if filled_rows.all() and one_unit and not are_ratings else []


def _could_be_sums(summary: NumberSummary, evidence: Evidence) -> bool:
    """Whether nearly all values are above zero. A refund may cancel a purchase, or exceed it."""
    sampled = len(summary.values) == len(evidence.sample)
    return sampled and bool(summary.ordered[len(summary.ordered) // 50] > 0)


def _is_rating(summary: NumberSummary) -> bool:
    """Whether the values are on a short scale, and not counts, of which 1 is the commonest."""
    short = summary.span[1] <= TOP_OF_SCALE and not (2 * summary.levels % 1).any()  # half stars
    return bool(short and summary.counts.argmax() > 0)


def _blank_share(columns: dict[str, NumberSummary]) -> float:
    return 1 - float(np.mean([summary.present for summary in columns.values()]))
