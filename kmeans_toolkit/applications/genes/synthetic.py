"""A synthetic time course of gene expression, to try row-standardised clustering on."""

import numpy as np
import pandas as pd

from kmeans_toolkit.reading.table import Table


def example_genes(count: int = 600, seed: int = 0) -> pd.DataFrame:
    """Genes that follow one of five patterns, each at its own level and amplitude, with noise.

    Parameters
    ----------
    count : int
        How many genes.
    seed : int
        Fixes the random draws.

    Returns
    -------
    DataFrame
        A row for each gene: its id, its level every ten minutes, and its pattern.

    Examples
    --------
    >>> import kmeans_toolkit as kt
    >>> kt.example_genes(50).shape
    (50, 20)
    """
    rng, minutes = np.random.default_rng(seed), np.arange(0, 180, 10)
    patterns = {
        "early wave": np.sin(minutes / 14),
        "late wave": np.sin(minutes / 14 - 2),
        "rising": minutes / 70,
        "falling": 2.5 * np.exp(-minutes / 50),
        "pulse": 2.2 * np.exp(-(((minutes - 80) / 25) ** 2)),
    }
    followed = rng.choice(list(patterns), count, p=[0.3, 0.25, 0.2, 0.15, 0.1])
    shapes = np.array([patterns[name] for name in followed])
    shapes += rng.normal(0, 0.35, shapes.shape)
    values = rng.normal(8, 2, (count, 1)) + rng.lognormal(0, 0.5, (count, 1)) * shapes
    frame = pd.DataFrame(values.round(2), columns=minutes.astype(str))
    frame.insert(0, "gene id", [f"G{number + 1:04}" for number in range(count)])
    return frame.assign(pattern=followed)


def example() -> Table:
    """The table of `example_genes`, with its label, a name and a credit for the page.

    Returns
    -------
    Table
        A source for `kt.analyze`, whose report says that the data is generated.

    Examples
    --------
    >>> import kmeans_toolkit as kt
    >>> analysis = kt.analyze(kt.genes.example(), scale="rows", k=5)
    """
    credit = "Generated data: synthetic genes that follow five made-up patterns, minute by minute."
    return Table(example_genes(), "synthetic genes", label="pattern", credit=credit)
