"""How often k is chosen rightly, beside the classical rules."""

from collections import defaultdict
from pathlib import Path

import numpy as np
import pandas as pd

import kmeans_toolkit as kt
from benchmarks import generated
from benchmarks.measuring import labelled_sets, show

RULES = ("elbow", "silhouette", "calinski_harabasz", "gap")


def _verdicts(choice: "kt.Choice", accepted: set[int]) -> dict[str, bool]:
    picks = {"ours": choice.k} | {rule: choice.picks[rule] or 1 for rule in RULES}
    return {rule: pick in accepted for rule, pick in picks.items()} | {
        "shape warning": choice.wrong_shape
    }


def _counts(results: dict[str, list[dict[str, bool]]]) -> pd.DataFrame:
    rows = {name: {"tables": len(r), **pd.DataFrame(r).sum()} for name, r in results.items()}
    return pd.DataFrame(rows).T


def main(data: Path | None = None, seeds: range = range(1000, 1030)) -> None:
    results = defaultdict(list)
    for family in generated.FAMILIES:
        for seed in seeds:
            table, k = generated.generate(family, seed)
            results[family].append(_verdicts(kt.choose_k(table), {k}))
    results["all generated"] = [verdict for family in results.values() for verdict in family]
    show("Generated tables on which each rule is right", _counts(results))

    claims = {}
    for family in generated.WITHOUT_CLUSTERS + generated.AWKWARD:
        tables = (
            generated.awkward(family, seed)
            if family in generated.AWKWARD
            else generated.generate(family, seed)[0]
            for seed in seeds
        )
        found = [kt.analyze(table).structure != "none" for table in tables]
        claims[family] = {"tables": len(found), "claims": sum(found)}
    show("Tables without groups in which analyze claims some", pd.DataFrame(claims).T)

    if data:
        results, missed = defaultdict(list), []
        for entry, X, _ in labelled_sets(data):
            if entry["name"].startswith("uci"):
                X = (X - X.mean(axis=0)) / X.std(axis=0)
            choice, accepted = kt.choose_k(X), set(np.array(str(entry["all_k"]).split(","), int))
            results[entry["use"]].append(_verdicts(choice, accepted))
            if choice.k not in accepted and entry["use"] != "wrong-shape":
                missed.append(f"{entry['name']} ({choice.k}, not {entry['all_k']})")
        show("Public sets on which each rule is right", _counts(results))
        print("Missed:", ", ".join(missed))
