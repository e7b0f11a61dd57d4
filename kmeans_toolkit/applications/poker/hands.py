"""Hand-strength histograms for the 169 starting hands of Texas hold'em."""

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from kmeans_toolkit.applications.poker.names import STARTING_HANDS
from kmeans_toolkit.engine.inputs import to_count, to_generator
from kmeans_toolkit.errors import InputError
from kmeans_toolkit.reading.table import Table

_FIRST, _SECOND = np.triu_indices(47, 1)  # the pairs among the cards that a board leaves
_OPPONENTS = 45 * 44 // 2


def poker_hands(boards: int = 3000, bins: int = 20, seed: int = 0) -> pd.DataFrame:
    """For each starting hand, the percentage of random boards on which it ends at each strength.

    Strength is the share of opposing hands that it then beats, with ties counting half.
    Each column is named by the middle of its bin, in percent.

    Parameters
    ----------
    boards : int
        How many random boards each hand is played out on.
    bins : int
        How many bins each histogram has.
    seed : int
        Fixes the random draws.

    Returns
    -------
    DataFrame
        A row for each hand: its name, then its histogram.

    Examples
    --------
    >>> import kmeans_toolkit as kt
    >>> kt.poker_hands(boards=100, bins=10).shape
    (169, 11)
    """
    boards, bins = to_count("boards", boards, 100), to_count("bins", bins, 2)
    rng, counts = to_generator(seed), np.zeros((169, bins))
    for _ in range(boards):
        holes, strengths = board_strengths(rng.choice(52, 5, replace=False))
        (low, high), suits = (holes // 4).T, holes % 4
        cells = np.where(suits[:, 0] == suits[:, 1], high * 13 + low, low * 13 + high)
        np.add.at(counts, (168 - cells, np.minimum(strengths * bins, bins - 1).astype(int)), 1)
    names = [f"{100 * (place + 0.5) / bins:.6g}" for place in range(bins)]
    frame = pd.DataFrame(100 * counts / counts.sum(axis=1, keepdims=True), columns=names)
    frame.insert(0, "hand", STARTING_HANDS)
    return frame


def example(boards: int = 3000, bins: int = 20, seed: int = 0) -> Table:
    """The table of `poker_hands`, with a name and a credit for the page.

    Parameters
    ----------
    boards : int
        How many random boards each hand is played out on.
    bins : int
        How many bins each histogram has.
    seed : int
        Fixes the random draws.

    Returns
    -------
    Table
        A source for `kt.analyze`, whose report says that the data is generated.

    Examples
    --------
    >>> import kmeans_toolkit as kt
    >>> analysis = kt.analyze(kt.poker.example(boards=100), metric="emd", k=4)
    """
    credit = (
        f"Generated data: Texas hold’em hands, played out on {boards:,} random boards. Columns are "
        "strengths: the percentage of opposing hands beaten. Values are percentages of boards."
    )
    return Table(poker_hands(boards, bins, seed), "starting hands", credit=credit)


def board_strengths(board: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every pair of cards off this board, and its exact strength. A card is 4 × rank + suit."""
    try:
        from phevaluator import evaluate_7cards
    except ImportError:
        raise InputError(
            "Generating poker hands needs the phevaluator package. Install it with "
            "pip install 'kmeans-toolkit[poker]', or give a table of histograms."
        ) from None
    cards, shown = np.delete(np.arange(52), board), board.tolist()
    holes = np.column_stack([cards[_FIRST], cards[_SECOND]])
    # A suit matters only if the board has three of it, so most pairs need no evaluation.
    kinds = np.sort(holes // 4 + 13 * (np.bincount(board % 4, minlength=4) >= 3)[holes % 4])
    _, firsts, alike = np.unique(kinds @ [26, 1], return_index=True, return_inverse=True)
    power = -np.array([evaluate_7cards(*shown, *hole) for hole in holes[firsts].tolist()])[alike]
    # A pair's rank among all pairs counts those it beats. Take off those that hold its own cards.
    by_card = np.full((47, 47), np.inf)
    by_card[_FIRST, _SECOND] = by_card[_SECOND, _FIRST] = power
    blocked = rankdata(by_card, axis=1) - 1
    beaten = rankdata(power) - 1 - blocked[_FIRST, _SECOND] - blocked[_SECOND, _FIRST]
    return holes, beaten / _OPPONENTS
