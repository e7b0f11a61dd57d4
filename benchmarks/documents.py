"""Documents, poker hands and gene profiles, each beside its peer or a plain baseline."""

from itertools import combinations

import numpy as np
import pandas as pd
from phevaluator import evaluate_7cards
from scipy.stats import zscore
from sklearn.cluster import KMeans
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import adjusted_rand_score

import kmeans_toolkit as kt
from benchmarks.measuring import in_a_fresh_process, show, timed

TOPICS = 10
METHODS = {
    "kl": "`cluster_documents`, KL",
    "cosine": "`cluster_documents`, cosine",
    "peer": "scikit-learn, TF-IDF and `KMeans`",
}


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


def measure(method: str, count: int, words: int) -> dict[str, float]:
    texts, truth = generate(count, words)
    cluster(method, texts[:100])
    (labels, vocabulary), seconds = timed(cluster, method, texts)
    return {"words": vocabulary, "seconds": seconds, "ARI": adjusted_rand_score(truth, labels)}


def documents() -> None:
    results = {}
    for count, words in ((1_000, 5_000), (50_000, 50_000)):
        for method, name in METHODS.items():
            row, peak = in_a_fresh_process(measure, method, count, words)
            results[f"{count:,} documents, {name}"] = row | {"peak (MB)": peak}
    show("Documents; ours also judges k, stability and telling words", pd.DataFrame(results).T)


def evaluate_every_pair(boards: int) -> None:
    rng = np.random.default_rng(0)
    for _ in range(boards):
        deck = rng.permutation(52).tolist()
        for hole in combinations(deck[5:], 2):
            evaluate_7cards(*deck[:5], *hole)


def poker() -> None:
    results = {}
    for boards in (300, 3_000):
        hands, seconds = timed(kt.poker_hands, boards)
        shares = hands.drop(columns="hand") / 100
        running = shares.cumsum(axis=1)
        ours = kt.KMeans(8, metric="emd", random_state=0).fit_predict(shares)
        plain = KMeans(8, random_state=0).fit_predict(running.sum(axis=1).to_frame())
        costs = (
            (running - running.groupby(labels).transform("median")).abs().sum(axis=1).mean()
            for labels in (ours, plain)
        )
        results[f"{boards:,} boards"] = seconds, timed(evaluate_every_pair, boards)[1], *costs
    heads = ["histograms (s)", "bare evaluations (s)", "our mean EMD", "by mean strength"]
    show("Poker hands, k=8", pd.DataFrame(results, heads).T)


def standardise_and_fit(frame: pd.DataFrame) -> np.ndarray:
    return KMeans(5, random_state=0).fit_predict(zscore(frame.select_dtypes("number"), axis=1))


def genes() -> None:
    results = {}
    for count in (600, 60_000):
        frame = kt.example_genes(count)
        analysis, seconds = timed(kt.analyze, frame, scale="rows", k=5)
        labels, peer_seconds = timed(standardise_and_fit, frame)
        ours, peer = (adjusted_rand_score(frame.pattern, x) for x in (analysis.labels, labels))
        results[f"{count:,} genes"] = seconds, ours, peer_seconds, peer
    heads = ["whole analysis (s)", "ARI", "one scikit-learn fit (s)", "its ARI"]
    show("Gene profiles, k=5", pd.DataFrame(results, heads).T)


def main() -> None:
    documents()
    poker()
    genes()
