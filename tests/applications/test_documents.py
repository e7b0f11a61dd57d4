import json
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy.stats import entropy

import kmeans_toolkit as kt
from kmeans_toolkit.applications.documents import sections, topics
from kmeans_toolkit.applications.documents.corpus import count_words, example_documents

PARTS = (sections.answer, sections.words, sections.confusion, sections.choice, sections.preparation)


def page(found):
    return "".join(part(found)._repr_html_() for part in PARTS)


def made_up(count, words, k, share, length=50):
    """Texts in which only `share` of the words follow the topic, and each one's topic."""
    rng, odds = np.random.default_rng(0), 1 / (np.arange(words) + 10)
    orders, truth = [rng.permutation(words) for _ in range(k)], rng.integers(k, size=count)
    drawn = rng.choice(words, (count, length), p=odds / odds.sum())
    drawn = np.where(
        rng.random(drawn.shape) < share, np.array(orders)[truth[:, None], drawn], drawn
    )
    return pd.DataFrame({"text": [" ".join(f"w{n}" for n in row) for row in drawn], "topic": truth})


@pytest.mark.parametrize("metric", ["kl", "cosine"])
def test_topics_are_found_and_named(metric):
    frame = example_documents(150).set_axis(range(1000, 1150))
    found = kt.cluster_documents(frame, label="topic", metric=metric)
    assert (found.k, found.structure) == (5, "distinct")
    assert found.confusion.adjusted_rand > 0.95
    assert found.labels.index.equals(frame.index)
    assert found.labels.value_counts().sort_index().tolist() == sorted(found.clusters["size"])[::-1]
    assert (found.clusters.stability > 0.85).all()
    best = found.words.iloc[0]
    uses = frame.text.str.contains(rf"\b{best.word}\b").groupby(found.labels == 1).mean()
    assert [best.outside, best.inside] == pytest.approx(uses.tolist())
    assert best.inside > 2 * best.outside


def test_inertia_is_the_divergence_from_smoothed_centres():
    texts = example_documents(60).text
    found, counts = kt.cluster_documents(texts, k=3), count_words(texts)[0].toarray()
    shares = pd.DataFrame(counts / counts.sum(axis=1, keepdims=True))
    centres = shares.groupby(found.labels).transform("mean")
    centres = centres * (1 - topics.SMOOTHING) + topics.SMOOTHING / counts.shape[1]
    assert found.inertia == pytest.approx(entropy(shares, centres, axis=1).sum())


def test_faint_topics_are_found_without_a_dense_table():
    frame = made_up(1500, 20_000, 4, share=0.45, length=100)
    kt.cluster_documents(frame.head(50))  # imports and compiling are not what is measured
    tracemalloc.start()
    found = kt.cluster_documents(frame, k=4, label="topic")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found.confusion.adjusted_rand > 0.9
    assert peak < len(frame) * found.vocabulary_size * 8 / 2


def test_one_topic_is_called_no_topics():
    found = kt.cluster_documents(made_up(200, 300, 1, share=0).text)
    assert found.structure == "none"
    assert "convenient division" in repr(found)


def test_a_folder_report_is_safe_to_share(tmp_path):
    (folder := tmp_path / "dismissals" / "legal").mkdir(parents=True)
    for number, text in enumerate(["oven flour"] * 6 + ["goal league"] * 6):
        rare = "zanzibar " * 9 * (number < 4) + "ann@initech.example"
        (folder / f"=smith{number:02}.txt").write_text(f"{text} {rare} <script>")
    (folder / "empty.txt").touch()
    (folder / ".hidden.txt").write_text("oven")
    (folder / "scan.pdf").write_bytes(b"\xff\x00")
    out = tmp_path / "out"
    html = kt.report(folder.parent, template="documents", k=2, out=out).read_text()
    summary = (out / "summary.json").read_text()
    for secret in ("zanzibar", "smith", "initech", "dismissals", "legal", "<script", tmp_path.name):
        assert secret not in html + summary
    assert "oven" in html
    assert (json.loads(summary)["rows"], json.loads(summary)["rows_clustered"]) == (13, 12)
    labels = pd.read_csv(out / "labels.csv")
    assert labels.file[0] == "legal/=smith00.txt"
    assert labels.cluster[:6].nunique() == 1
    assert labels.cluster.isna().tolist() == [False] * 12 + [True]

    private = page(kt.cluster_documents(folder, k=2, show_rows=True, names=["<b>"]))
    assert "zanzibar" in private
    assert "smith" in private
    assert "<b>" not in private


def test_the_default_report_says_that_it_is_synthetic(tmp_path):
    assert "synthetic" in kt.report(template="documents", out=tmp_path).read_text()


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("The CAFÉ, café 42 https://a.example/x", ["café"]),
        ("Привет мир", ["мир", "привет"]),
        ("हिन्दी किताब", ["किताब", "हिन्दी"]),
        ("足球赛", ["球赛", "足球"]),
    ],
)
def test_words_in_any_script(text, words):
    assert count_words(pd.Series([text, text]))[1].tolist() == words


@pytest.mark.parametrize("metric", ["kl", "cosine"])
@pytest.mark.parametrize(
    ("texts", "k"),
    [
        (["oven"] * 2, 1),
        (["oven flour", "oven flour " * 3] * 4, 1),
        (["price"] * 9 + ["service"] * 7 + ["", None], 2),
    ],
)
def test_repeated_texts(texts, k, metric):
    found = kt.cluster_documents(texts, metric=metric)
    assert found.k == k
    assert "nan" not in sections.answer(found).finding
    assert page(found)


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        (["apple", "pear"], {}, "No word is shared"),
        (["oven flour"] * 6, {"k": 2}, "1 distinct row"),
        (pd.DataFrame({"x": [1, 2]}), {}, "no text"),
        (None, {"text": "txt"}, "Did you mean 'text'"),
        (None, {"metric": "emd"}, "kl or cosine"),
        (None, {"scale": "rows"}, "cannot take scale"),
    ],
)
def test_bad_input(source, options, message):
    with pytest.raises(kt.InputError, match=message):
        kt.cluster_documents(source, **options)


def test_a_file_in_another_encoding_is_named(tmp_path):
    for name in "ab":
        (tmp_path / f"{name}.txt").write_text("привет мир", "cp1251")
    with pytest.raises(kt.InputError, match=r"a\.txt.*encoding"):
        kt.cluster_documents(tmp_path)
    assert kt.cluster_documents(tmp_path, encoding="cp1251").vocabulary_size == 2
