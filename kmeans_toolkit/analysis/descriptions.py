"""The clusters in plain text: the fact that matters most, and a description of each."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from kmeans_toolkit.analysis.headline import noun, unit
from kmeans_toolkit.explain.explanation import Cluster
from kmeans_toolkit.explain.findings import Outcome
from kmeans_toolkit.explain.glossary import Glossary
from kmeans_toolkit.explain.rules import Rule
from kmeans_toolkit.explain.totals import Concentration
from kmeans_toolkit.explain.traits import Trait
from kmeans_toolkit.wording import (
    Notation,
    capitalised,
    is_sentence,
    is_worded,
    listed,
    mention,
    one_line,
    percent,
    shorten,
    spoken,
)

if TYPE_CHECKING:
    from kmeans_toolkit.analysis.result import Analysis

DESCRIBED_TRAITS, DESCRIBED_QUESTIONS = 4, 2
LONGEST_QUESTION = 140  # characters; the table of every column gives it in full
STANDINGS = {
    "high": "are above average in",
    "low": "are below average in",
    "none": "have no",
    "middle": "are mid-range in",
}


def leading_facts(analysis: Analysis) -> list[str]:
    """An outcome by cluster, and who holds an amount, where the table has them."""
    names, sentences = analysis.model.names, []
    if found := analysis.outcome:
        subject, overall = capitalised(measure(analysis, found)), found.write(found.overall)
        low, high = (
            f"{found.write(found.values[n])} in “{one_line(names[n])}”"
            for n in (found.lowest, found.highest)
        )
        sentences.append(
            f"{subject} runs from {low} to {high}, against {overall} overall."
            if found.differs
            else f"{subject} is {overall}, and no {noun(analysis)} differs from that beyond chance."
        )
    if held := analysis.concentration:
        who = f"{percent(held.share_of_rows)} of {unit(analysis).many}"
        sentences.append(
            f"{who} {_holding(analysis, held)}: those in “{one_line(names[held.cluster])}”."
        )
    return sentences


def measure(analysis: Analysis, outcome: Outcome, *, brief: bool = False) -> str:
    """What an outcome's figures are: "the Churn rate" in a sentence, or "Churn rate" in brief."""
    column = called(analysis.explanation.glossary, outcome.column)
    if outcome.level is None:
        return f"average {column}"
    if outcome.is_flag and column.endswith("ed"):  # "the churned rate" is not English
        return column if brief else f"the share {column}"
    if outcome.is_flag:
        return f"{column} rate" if brief else f"the {column} rate"
    said = f"{column} is {one_line(outcome.level)}"
    return f"{said}:" if brief else f"the share where {said}"


def describe(analysis: Analysis, cluster: Cluster) -> str:
    """A sentence on what made a cluster, and one on what else goes with it."""
    if cluster.withheld:
        return ""
    glossary = analysis.explanation.glossary
    asked = any(t.column in glossary.questions or is_sentence(t.column) for t in cluster.traits)
    traits = cluster.traits[: DESCRIBED_QUESTIONS if asked else DESCRIBED_TRAITS]
    standings = list(_standings(glossary, traits))
    if cluster.leaning:
        high, low = (_spoken(glossary, column) for column in cluster.leaning)
        standings.append(f"are high in {high} relative to {low}")
    made = _in_turn(standings) or "are close to the average in every column"
    sentences = [f"These {unit(analysis).many} {made}."]
    besides, found = [], analysis.outcome
    others = [t for t in (cluster.outcome, *cluster.descriptors) if t]
    others = [t for t in others if not found or t.column != found.column]
    if held := cluster.concentration:
        besides.append(f"they {_holding(analysis, held)}")
    if found and found.marks[cluster.number]:
        value = found.write(found.values[cluster.number])
        rank = {found.highest: "the highest", found.lowest: "the lowest"}.get(cluster.number)
        side = "above average" if found.marks[cluster.number] > 0 else "below average"
        besides.append(f"{measure(analysis, found)} is {rank or side} here, at {value}")
    else:
        besides += [f"they {standing}, too" for standing in _standings(glossary, others[:1])]
    if besides:
        sentences.append(capitalised(_in_turn(besides)) + ".")
    return " ".join(sentences)


def _standings(glossary: Glossary, traits: Sequence[Trait]) -> Iterator[str]:
    """Phrases such as "are above average in income and age"."""
    by_verb: dict[str, list[str]] = {}
    for trait in traits:
        column = _spoken(glossary, trait.column)
        often = "more often" if trait.inside > trait.overall else "less often"
        if trait.direction == "flag" or trait.binary:
            verb, thing = f"are {often} “yes” for", column
        elif trait.category is not None:
            verb, thing = f"are {often}", f"“{one_line(trait.category)}” for {column}"
        elif word := _word(glossary, trait.column, trait.inside):
            verb, thing = "tend to answer", f"“{word}” to {column}"
        else:
            verb, thing = STANDINGS.get(trait.direction, ""), column
        if verb:
            by_verb.setdefault(verb, []).append(thing)
    for verb, things in by_verb.items():
        yield f"{verb} {listed(things, 'or' if verb == STANDINGS['none'] else 'and')}"


def _holding(analysis: Analysis, held: Concentration) -> str:
    verb = "bring" if held.is_takings else "account for"
    return f"{verb} {percent(held.share_of_total)} of {amount(analysis, held)}"


def amount(analysis: Analysis, held: Concentration) -> str:
    return _spoken(analysis.explanation.glossary, held.column)


def _in_turn(clauses: list[str]) -> str:
    return ", and ".join(filter(None, [", ".join(clauses[:-1]), *clauses[-1:]]))


def called(glossary: Glossary, column: str) -> str:
    """A column within a sentence: by its question, if the file gives one."""
    question = glossary.questions.get(column)
    return f"“{shorten(question, LONGEST_QUESTION)}”" if question else mention(column)


def _spoken(glossary: Glossary, column: str) -> str:
    plain = is_worded(column) and called(glossary, column) == one_line(column)
    return spoken(column) if plain else called(glossary, column)


def _word(glossary: Glossary, column: str, value: float) -> str:
    """The word for the step of a scale that is nearest to an average, if it has one."""
    return one_line(glossary.scales.get(column, {}).get(round(value), ""))


def in_words(glossary: Glossary, trait: Trait) -> Trait:
    """A trait with its question and its scale's words, and a yes or no as a percentage."""
    column, spread = trait.column, trait.distribution
    name = called(glossary, column)
    if trait.direction == "flag" and trait.category == "1":
        return replace(trait, subject=f"{name}:")
    if trait.category is not None:
        return replace(trait, subject=f"{name} is {one_line(trait.category)}:")
    if trait.binary:
        inside, overall = percent(trait.inside), percent(trait.overall)
        trait = replace(trait, inside_text=inside, overall_text=overall)
        return replace(trait, subject=f"{name}:", distribution=None)
    if column not in glossary.scales:
        return replace(trait, subject=name) if column in glossary.questions else trait

    def said(value: float, text: str) -> str:
        word = _word(glossary, column, value)
        return f"{word} ({text})" if word else text

    if spread:
        steps = spread.edges[0], spread.edges[-2]
        low, high = (
            _word(glossary, column, s) or e for s, e in zip(steps, spread.ends, strict=True)
        )
        spread = replace(spread, ends=(low, high))
    inside, overall = said(trait.inside, trait.inside_text), said(trait.overall, trait.overall_text)
    return replace(
        trait, subject=f"{name}:", inside_text=inside, overall_text=overall, distribution=spread
    )


def rule_in_words(glossary: Glossary, rule: Rule) -> str:
    """A rule's text, with questions and the answers that it admits where the table has them."""
    columns = dict.fromkeys(condition.column for condition in rule.conditions)
    if not any(column in glossary.scales or column in glossary.questions for column in columns):
        return rule.text
    return " and ".join(f"{called(glossary, c)} {_admitted(glossary, rule, c)}" for c in columns)


def _admitted(glossary: Glossary, rule: Rule, column: str) -> str:
    """What the conditions on one column ask of it."""
    conditions = [condition for condition in rule.conditions if condition.column == column]
    words = glossary.scales.get(column, {})
    steps = np.array(sorted(words), float)
    every_step_has_words = len(steps) > 1 and (np.diff(steps) == 1).all()
    if every_step_has_words and conditions[0].test != "is":
        kept = steps[np.all([condition.admits(steps) for condition in conditions], axis=0)]
        answers = [f"“{one_line(words[step])}”" for step in kept]
        return (
            f"is {answers[0]} to {answers[-1]}" if len(kept) > 2 else f"is {listed(answers, 'or')}"
        )
    write = Notation(0).exact
    return " and ".join(
        f"{c.test} {one_line(c.value) if isinstance(c.value, str) else write(c.value)}"
        for c in conditions
    )
