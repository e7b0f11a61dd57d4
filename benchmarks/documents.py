"""Documents, poker hands and gene profiles, each beside its peer or a plain baseline."""

import json
import subprocess
import sys
import time
from collections.abc import Callable
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from phevaluator import evaluate_7cards
from scipy.stats import zscore
from sklearn.cluster import KMeans
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import adjusted_rand_score

import kmeans_toolkit as kt

TOPICS = 10
METHODS = {
    "kl": "`cluster_documents`, KL",
    "cosine": "`cluster_documents`, cosine",
    "peer": "scikit-learn, TF-IDF and `KMeans`",
}


def timed(work: Callable[..., Any], *args: Any, **options: Any) -> tuple[float, Any]:
    start = time.perf_counter()
    result = work(*args, **options)
    return time.perf_counter() - start, result


def generate(count: int, words: int) -> tuple[list[str], np.ndarray]:
    """Documents of 150 words by Zipf's law. A quarter follow a topic's own ranking of words."""
    rng, odds = np.random.default_rng(0), 1 / (np.arange(words) + 10)
    rankings = np.array([rng.permutation(words) for _ in range(TOPICS)])
    truth, spelled = rng.integers(TOPICS, size=count), np.array([f"w{n}" for n in range(words)])
    drawn = rng.choice(words, (count, 150), p=odds / odds.sum())
    drawn = np.where(rng.random(drawn.shape) < 0.25, rankings[truth[:, None], drawn], drawn)
    return [" ".join(spelled[row]) for row in drawn], truth


def cluster(method: str, texts: list[str]) -> tuple[np.ndarray, int]:
    if method == "peer":
        weights = TfidfVectorizer(stop_words="english", min_df=2).fit_transform(texts)
        return KMeans(TOPICS, random_state=0).fit_predict(weights), weights.shape[1]
    found = kt.cluster_documents(texts, k=TOPICS, metric=method)
    return found.labels.to_numpy(int), found.vocabulary_size


def measure(method: str, count: int, words: int) -> None:
    """One run, for a fresh process. Its peak memory includes the texts."""
    texts, truth = generate(count, words)
    cluster(method, texts[:100])
    seconds, (labels, vocabulary) = timed(cluster, method, texts)
    status = Path("/proc/self/status").read_text().splitlines()
    peak = next(int(line.split()[1]) for line in status if line.startswith("VmHWM")) / 1024
    print(json.dumps([vocabulary, seconds, adjusted_rand_score(truth, labels), peak]))


def documents(sizes: tuple[tuple[int, int], ...] = ((1_000, 5_000), (50_000, 50_000))) -> None:
    print("`cluster_documents` also judges k, measures stability and finds telling words.\n")
    print("| Documents | Words | Method | Time | Adjusted Rand index | Peak |")
    print("| ---: | ---: | --- | ---: | ---: | ---: |")
    for count, words in sizes:
        for method, name in METHODS.items():
            call = f"from benchmarks.documents import measure; measure{method, count, words}"
            said = subprocess.check_output(
                [sys.executable, "-c", call], cwd=Path(__file__).parents[1]
            )
            used, seconds, rand, peak = json.loads(said)
            print(
                f"| {count:,} | {used:,} | {name} | {seconds:.2f} s | {rand:.2f} | {peak:,.0f} MB |"
            )


def evaluate_every_pair(boards: int) -> None:
    rng = np.random.default_rng(0)
    for _ in range(boards):
        deck = rng.permutation(52).tolist()
        for hole in combinations(deck[5:], 2):
            evaluate_7cards(*deck[:5], *hole)


def poker(sizes: tuple[int, ...] = (300, 3_000)) -> None:
    print("The baseline only evaluates each pair of cards on each board, and builds no histogram.")
    print("EMD is the mean distance, in bins, from a hand to its centre at k=8.\n")
    print("| Boards | `poker_hands` | Baseline | EMD, ours | EMD, `KMeans` on mean strength |")
    print("| ---: | ---: | ---: | ---: | ---: |")
    kt.poker_hands(100)
    for boards in sizes:
        seconds, hands = timed(kt.poker_hands, boards)
        shares = hands.drop(columns="hand") / 100
        running = shares.cumsum(axis=1)
        ours = kt.KMeans(8, metric="emd", random_state=0).fit_predict(shares)
        plain = KMeans(8, random_state=0).fit_predict(running.sum(axis=1).to_frame())
        first, second = (
            (running - running.groupby(labels).transform("median")).abs().sum(axis=1).mean()
            for labels in (ours, plain)
        )
        baseline = timed(evaluate_every_pair, boards)[0]
        print(f"| {boards:,} | {seconds:.2f} s | {baseline:.2f} s | {first:.3f} | {second:.3f} |")


def standardise_and_fit(frame: pd.DataFrame) -> np.ndarray:
    return KMeans(5, random_state=0).fit_predict(zscore(frame.select_dtypes("number"), axis=1))


def genes(sizes: tuple[int, ...] = (600, 60_000)) -> None:
    print("The baseline is scikit-learn's `KMeans` on row z-scores; `analyze` also judges k,")
    print("measures stability and describes the clusters.\n")
    print("| Genes | `analyze` | Adjusted Rand index | Baseline | Adjusted Rand index |")
    print("| ---: | ---: | ---: | ---: | ---: |")
    kt.analyze(kt.example_genes(100), scale="rows", k=5)
    for count in sizes:
        frame = kt.example_genes(count)
        seconds, analysis = timed(kt.analyze, frame, scale="rows", k=5)
        runs = (seconds, analysis.labels), timed(standardise_and_fit, frame)
        cells = [
            f"{s:.2f} s | {adjusted_rand_score(frame.pattern, found):.2f}" for s, found in runs
        ]
        print(f"| {count:,} | {' | '.join(cells)} |")


def main() -> None:
    for table in (documents, poker, genes):
        table()
        print()


if __name__ == "__main__":
    main()
