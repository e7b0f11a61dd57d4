"""What a table's file says in words about its columns."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from kmeans_toolkit.wording import mention, one_line, shorten

LONGEST_QUESTION = 120  # within a sentence


@dataclass(frozen=True)
class Glossary:
    """By column: the question that was asked, and the words for the steps of its scale."""

    questions: Mapping[str, str] = field(default_factory=dict)
    scales: Mapping[str, Mapping[float, str]] = field(default_factory=dict)

    def subject(self, column: str) -> str:
        """A column within a sentence, with its question if it has one."""
        question = self.questions.get(column, column)
        if question == column:
            return mention(column)
        return f"{one_line(column)} “{shorten(question, LONGEST_QUESTION)}”"

    def answer(self, column: str, mean: float, overall: float) -> str:
        """The scale's word for a mean that differs from the overall one, or nothing.

        If no word fits that mean alone, it is "towards" the next word on the mean's side.
        """
        if len(words := self.scales.get(column, {})) < 2:
            return ""
        own = min(words, key=lambda step: abs(step - mean))
        if abs(own - mean) <= 0.5 < abs(own - overall):
            return one_line(words[own])
        ahead = [step for step in words if (step - mean) * (mean - overall) >= 0]
        step = min(ahead, key=lambda step: abs(step - mean), default=None)
        return "" if step is None else f"towards {one_line(words[step])}"

    def scale(self, column: str) -> str:
        """The ends of a column's scale, such as "1 = Never, 5 = Always", or nothing."""
        words = self.scales.get(column)
        ends = sorted({min(words), max(words)}) if words else []
        return ", ".join(f"{end:g} = {one_line(self.scales[column][end])}" for end in ends)
