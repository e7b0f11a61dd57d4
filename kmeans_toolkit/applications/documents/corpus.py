"""From a folder, a text column or a list of texts to a sparse table of word counts."""

import re
import unicodedata
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer

from kmeans_toolkit.errors import InputError, unknown
from kmeans_toolkit.options import Options
from kmeans_toolkit.preparation.cleaning import FEWEST_SHARING
from kmeans_toolkit.reading.numerals import TEXT
from kmeans_toolkit.reading.table import Table, load_table

SUFFIXES = (".txt", ".text", ".md", ".rst")
MOST_WORDS = 50_000
# Python's \w leaves out the marks that Indic scripts write their vowels with.
_MARKS = "".join(c for c in map(chr, range(0x300, 0x2000)) if unicodedata.category(c)[0] == "M")
_WORD = rf"\b[^\W\d_][\w{_MARKS}]{{1,29}}(?![\w{_MARKS}])"
_UNSPACED = re.compile("[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]+")  # Thai, Lao, kana, Han
_ADDRESS = re.compile(r"(?:https?://|www\.)\S+|(?<!\S)[^\s@]+@\S+")
_TOPICS = {
    "cooking": "oven flour butter simmer garlic recipe dough onion sauce pepper roast whisk",
    "football": "goal striker referee league penalty keeper match coach stadium tackle pitch cup",
    "astronomy": "orbit telescope galaxy comet planet eclipse star nebula lunar gravity probe sky",
    "gardening": "soil compost seedling prune roots bloom mulch weeds hedge frost tulip spade",
    "banking": "loan interest deposit mortgage credit savings fee branch debt cash audit bond",
}
_EVERYDAY = "today people week good time small early plan place long change start work home year"


def example_documents(count: int = 600, seed: int = 0) -> pd.DataFrame:
    """Synthetic documents: words drawn at random, chiefly from one of five topics."""
    rng, everyday = np.random.default_rng(seed), _EVERYDAY.split()
    topics = rng.choice(list(_TOPICS), count, p=[0.3, 0.25, 0.2, 0.15, 0.1])
    anything = " ".join(_TOPICS.values()).split()
    pools = {name: words.split() * 8 + anything + everyday * 8 for name, words in _TOPICS.items()}
    texts = [" ".join(rng.choice(pools[topic], rng.integers(15, 80))) for topic in topics]
    return pd.DataFrame({"text": texts, "topic": topics})


def read_documents(source: Any, text: str | None, options: Options) -> tuple[Table, pd.Series]:
    """A table with a row for each document, and their texts."""
    if source is None:
        credit = "These documents are synthetic: words drawn at random from five topics."
        table = Table(example_documents(), label="topic", credit=credit)
    elif isinstance(source, str | PathLike) and Path(source).expanduser().is_dir():
        return _read_folder(Path(source).expanduser(), options.encoding or "utf-8")
    elif isinstance(source, list | tuple | pd.Series) or getattr(source, "ndim", 0) == 1:
        texts = pd.Series(source, dtype=TEXT).rename(None)
        return Table(texts.to_frame("text")), texts.fillna("")
    else:
        table = load_table(source, options)
    if text is None:
        columns = {name: cells for name, cells in table.frame.items() if cells.dtype.kind in "OU"}
        # Distinct values only, so that a long category's name does not beat short comments.
        lengths = {name: sum(len(str(v)) for v in c.unique()) for name, c in columns.items()}
        if not lengths:
            raise InputError("The table has no text. Give a text column, or a folder of files.")
        text = str(max(lengths, key=lengths.__getitem__))
    if text not in table.frame:
        raise unknown("column", text, table.frame.columns)
    return table, table.frame[text].astype(TEXT).fillna("")


def _read_folder(folder: Path, encoding: str) -> tuple[Table, pd.Series]:
    found = sorted(path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    visible = [path for path in found if not any(part.startswith(".") for part in path.parts)]
    names = [path.as_posix() for path in visible if path.suffix.lower() in SUFFIXES]
    if not names:
        raise InputError(f"{str(folder)!r} holds no text files. Add some: {', '.join(SUFFIXES)}.")
    texts = []
    for name in names:
        try:
            texts.append((folder / name).read_text(encoding))
        except (OSError, ValueError, LookupError) as error:
            raise InputError(
                f"Cannot read {name!r} as {encoding} text ({error}). "
                "Set the encoding option, or move the file away."
            ) from None
    others = len(visible) - len(names)
    notes = (f"Files that are not plain text were skipped: {others:,}.",) * (others > 0)
    files = pd.DataFrame({"file": names}, index=names)
    return Table(files, notes=notes), pd.Series(texts, names, object)


def count_words(texts: pd.Series) -> tuple[sparse.csr_array, np.ndarray]:
    """Documents × words, and the words. A word of one document says nothing about groups."""
    counter = CountVectorizer(
        preprocessor=_normalise,
        token_pattern=_WORD,
        stop_words="english",
        min_df=2,
        max_features=MOST_WORDS,
        dtype=np.float64,
    )
    try:
        return sparse.csr_array(counter.fit_transform(texts)), counter.get_feature_names_out()
    except ValueError:
        raise InputError(
            f"No word is shared among the {len(texts):,} documents. "
            f"Give at least {FEWEST_SHARING} documents, or name the text column with text."
        ) from None


def _normalise(text: str) -> str:
    if "@" in text or "://" in text or "www." in text:
        text = _ADDRESS.sub(" ", text)
    if text.isascii():
        return text.lower()
    return _UNSPACED.sub(_in_pairs, unicodedata.normalize("NFKC", text).lower())


def _in_pairs(run: re.Match[str]) -> str:
    """Where a script has no spaces, overlapping pairs of characters stand in for words."""
    return f" {' '.join(run[0][i : i + 2] for i in range(len(run[0]) - 1))} "
