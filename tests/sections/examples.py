"""Real analyses of small tables, for the tests of sections and plots."""

from dataclasses import replace
from functools import cache

import kmeans_toolkit as kt
from tests.explain.examples import shoppers

FEATURES = ["income", "visits"]


@cache
def three_groups():
    """The shoppers, in their three clusters of 150, 100 and 50 rows."""
    return kt.analyze(shoppers()[0], features=FEATURES, scale="standard")


def analysed(frame, k=3, features=FEATURES, **options):
    return kt.analyze(frame, k=k, k_max=3, features=features, scale="standard", **options)


def with_verdict(analysis, **fields):
    """The same clusters, under another verdict on k."""
    return replace(analysis, choice=replace(analysis.choice, **fields))
