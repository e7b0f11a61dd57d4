"""What a table's file says in words about its columns."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from kmeans_toolkit.wording import one_line


@dataclass(frozen=True)
class Glossary:
    """By column: the question that was asked, and the words for the steps of its scale."""

    questions: Mapping[str, str] = field(default_factory=dict)
    scales: Mapping[str, Mapping[float, str]] = field(default_factory=dict)

    def scale(self, column: str) -> str:
        """The ends of a column's scale, such as "1 = Never, 5 = Always", or nothing."""
        words = self.scales.get(column)
        ends = sorted({min(words), max(words)}) if words else []
        return ", ".join(f"{end:g} = {one_line(self.scales[column][end])}" for end in ends)
