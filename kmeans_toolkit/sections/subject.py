"""What the sections need to know of an analysis, and the words that they share."""

from collections.abc import Mapping, Sequence
from typing import Protocol

from kmeans_toolkit.explain import Explanation
from kmeans_toolkit.options import Options
from kmeans_toolkit.preparation.roles import Column
from kmeans_toolkit.reading.table import Table
from kmeans_toolkit.selection.stability import DOUBTFUL, FAIRLY_STABLE, HIGHLY_STABLE
from kmeans_toolkit.wording import listed

# Each section's anchor and title, in reading order.
TITLES = {
    "warnings": "Before you rely on this",
    "images": "As images",
    "overview": "At a glance",
    "cards": "Who is in each",
    "separation": "What sets them apart",
    "maps": "The map",
    "pairs": "Pairs of columns",
    "confusion": "Against the known labels",
    "why-k": "Why this k",
    "preparation": "What was done to the data",
    "appendix": "Appendix",
}
GRADES = {"high": HIGHLY_STABLE, "fair": FAIRLY_STABLE, "doubtful": DOUBTFUL}
STABILITY_SCALE = (
    f"From {HIGHLY_STABLE} it is high, and from {FAIRLY_STABLE} fair. From {DOUBTFUL} there is a "
    "pattern, but who belongs to it is doubtful. Anything lower is not to be trusted."
)


class Subject(Protocol):
    """An `Analysis`, seen from below."""

    @property
    def explanation(self) -> Explanation: ...
    @property
    def k(self) -> int: ...
    @property
    def structure(self) -> str: ...
    @property
    def wrong_shape(self) -> bool: ...
    @property
    def k_was_given(self) -> bool: ...
    @property
    def recommended_k(self) -> int: ...
    @property
    def alternatives(self) -> Sequence[int]: ...
    @property
    def stability(self) -> Mapping[int, float]: ...
    @property
    def warnings(self) -> Sequence[str]: ...
    @property
    def changes(self) -> Sequence[str]: ...
    @property
    def columns(self) -> Sequence[Column]: ...
    @property
    def table(self) -> Table: ...
    @property
    def rows(self) -> int: ...
    @property
    def rows_clustered(self) -> int: ...
    @property
    def steps(self) -> Sequence[str]: ...
    @property
    def options(self) -> Options: ...
    @property
    def command(self) -> str: ...


def which(analysis: Subject, numbers: Sequence[int]) -> str:
    """Some of the clusters, within a sentence: "groups 1 and 3"."""
    word = noun(analysis)
    if len(numbers) == analysis.k:
        return f"every {word}"
    if len(numbers) > 6:
        return f"{len(numbers)} of the {word}s"
    return f"{word}{'s' * (len(numbers) > 1)} {listed(numbers)}"


def grade(stability: float) -> str:
    return next((name for name, least in GRADES.items() if stability >= least), "low")


def as_graded(stability: float) -> str:
    """Two decimals, never rounded up into a better grade."""
    rounded = round(stability, 2)
    return f"{rounded if grade(rounded) == grade(stability) else rounded - 0.01:.2f}"


def noun(analysis: Subject) -> str:
    """A group is found in the data; a segment is merely cut out of it."""
    return "segment" if analysis.structure == "none" else "group"
