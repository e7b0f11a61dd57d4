"""The names of the 169 starting hands, and of clusters of them."""

import pandas as pd

from kmeans_toolkit.analysis.result import Analysis
from kmeans_toolkit.wording import listed

_RANKS = "AKQJT98765432"
# The grid in reading order: pairs on the diagonal, suited hands above it and offsuit below.
STARTING_HANDS = [
    a + b if a == b else f"{a}{b}s" if row < column else f"{b}{a}o"
    for row, a in enumerate(_RANKS)
    for column, b in enumerate(_RANKS)
]


def hand_column(analysis: Analysis) -> pd.Series | None:
    """The column that names each of the 169 starting hands once, if there is one."""
    frame = analysis.table.frame
    columns = (cells for _, cells in frame.items() if len(frame) == len(STARTING_HANDS))
    return next((cells for cells in columns if set(cells) == set(STARTING_HANDS)), None)


def hand_names(analysis: Analysis) -> dict[int, str]:
    """Names such as "Like KQs and AJo", if the rows are the starting hands and none were given.

    Parameters
    ----------
    analysis : Analysis
        From `kt.analyze`.

    Returns
    -------
    dict
        Each cluster's name, or nothing. `Analysis.renamed` takes it.

    Examples
    --------
    >>> import kmeans_toolkit as kt
    >>> analysis = kt.analyze(kt.poker_hands(100), metric="emd", k=4)
    >>> analysis = analysis.renamed(kt.poker.hand_names(analysis))
    """
    if (hands := hand_column(analysis)) is None or analysis.options.previous:
        return {}
    nearest = analysis.model.place(analysis.table).assign(hand=hands).sort_values("distance")
    named = nearest.groupby("cluster").hand.agg(lambda own: f"Like {listed(own.head(2))}")
    return {} if analysis.options.names else named.to_dict()
