"""A name for each cluster that a person would say, and that no other cluster has."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

import pandas as pd

from kmeans_toolkit.explain.categories import natural_order
from kmeans_toolkit.explain.leanings import Leaning
from kmeans_toolkit.explain.traits import Trait
from kmeans_toolkit.preparation.cleaning import FEWEST_SHARING
from kmeans_toolkit.wording import abridge, is_worded, listed, mention, one_line, spoken

LONGEST_LABEL = 40  # of a column within a name
NAMING_TRAITS = 3  # those that the overview shows beside the name
PLAIN = {"high": "high", "low": "low", "none": "no", "middle": "mid-range"}
SUPERLATIVE = PLAIN | {"high": "highest", "low": "lowest"}
OF_COUNTS = {"high": "more", "low": "fewer", "highest": "most", "lowest": "fewest"}
OF_AGE = {"high": "older", "low": "younger", "highest": "oldest", "lowest": "youngest"}
OF_AGE |= {"higher": "older", "lower": "younger"}
OF_WAITS = {"high": "long since", "low": "recent", "highest": "longest since", "lowest": "latest"}
OF_WAITS |= {"higher": "earlier", "lower": "more recent"}
PLURAL = re.compile(r"([a-z]{2}[^isu ]s|children)$")


@dataclass(frozen=True)
class Origin:
    """Who wrote a name, and what a generated one speaks of, so that a later run can check it."""

    by_user: bool | None = False  # None if that is not known
    columns: tuple[str, ...] = ()
    by_value: bool = False  # it quotes a value, and not only a rank among the clusters


class Name(NamedTuple):
    text: str
    origin: Origin = Origin()


@dataclass(frozen=True)
class Phrase:
    qualifier: str
    thing: str
    origin: Origin = field(default=Origin(), compare=False)


class Contrast(NamedTuple):
    """The column in which some clusters differ most, and which of them lie at its ends."""

    column: str
    lowest: int
    highest: int


def column_words(columns: Iterable[str], questions: Mapping[str, str]) -> dict[str, str]:
    """What each column is called in a name: its question, or else its own name in plain words."""
    said = {column: one_line(questions.get(column) or spoken(column)) for column in columns}
    alike = Counter(said.values())
    said = {column: text if alike[text] == 1 else column for column, text in said.items()}
    labels = abridge(said.values(), LONGEST_LABEL)
    return {column: labels[text] for column, text in said.items()}


def name_clusters(
    traits: Mapping[int, Sequence[Trait]],
    given: Mapping[int, str],
    words: Mapping[str, str],
    dominated: Mapping[int, str],
    contrast: Callable[[Sequence[int]], Contrast | None],
    leanings: Mapping[int, Leaning],
) -> dict[int, Name]:
    """Name the clusters. Those that would share a name move on to more exact ones.

    Parameters
    ----------
    traits, given : mapping
        By cluster number: its traits, and any name that it already has.
    words : mapping
        From `column_words`.
    dominated : mapping
        By cluster number, an amount of which it holds the most part.
    contrast : callable
        Finds what tells some clusters apart.
    leanings : mapping
        By cluster number, what marks those that have no trait.

    Returns
    -------
    dict
        By cluster number.
    """
    if len(traits) == 1:
        return {number: Name(given.get(number, "All rows")) for number in traits}
    drafts = {
        n: _drafts(n, found, words) if found else _without_traits(n, leanings.get(n), words)
        for n, found in traits.items()
        if n not in given
    }
    for number, phrase in _telling_apart(drafts, traits, words, contrast).items():
        drafts[number].insert(0, [*drafts[number][0], phrase])
    for number in drafts.keys() & dominated.keys():
        if dominated[number] not in _named_columns(traits[number], words):
            for draft in drafts[number]:
                column = dominated[number]
                draft.append(Phrase("most of the", words[column], Origin(columns=(column,))))
    taken = Counter(name.casefold() for name in given.values())
    while True:
        uses = Counter(frozenset(left[0]) for left in drafts.values())
        texts = taken + Counter(_say(left[0]).casefold() for left in drafts.values())
        clashing = [
            left
            for left in drafts.values()
            if len(left) > 1 and max(uses[frozenset(left[0])], texts[_say(left[0]).casefold()]) > 1
        ]
        if not clashing:
            return {n: Name(given[n]) if n in given else _name(drafts[n][0]) for n in traits}
        for left in clashing:
            left.pop(0)


def name_withheld(number: int, size: int) -> str:
    """The name of a cluster that is too small to be described."""
    return f"{'A single row' if size == 1 else f'Only {size} rows'} ({number})"


def _name(phrases: Sequence[Phrase]) -> Name:
    columns = dict.fromkeys(column for phrase in phrases for column in phrase.origin.columns)
    by_value = any(phrase.origin.by_value for phrase in phrases)
    return Name(_say(phrases), Origin(columns=tuple(columns), by_value=by_value))


def _without_traits(
    number: int, leaning: Leaning | None, words: Mapping[str, str]
) -> list[list[Phrase]]:
    if leaning is None:
        return [[Phrase("", f"no marked trait{end}")] for end in ("", f" ({number})")]
    high, low = (words[c] if is_worded(words[c]) else mention(words[c]) for c in leaning)
    phrase = Phrase("high", f"{high} relative to {low}", Origin(columns=leaning, by_value=True))
    return [[phrase], [phrase, Phrase("", f"no. {number}")]]


def _drafts(number: int, traits: Sequence[Trait], words: Mapping[str, str]) -> list[list[Phrase]]:
    """Names from the plainest to the most exact."""
    pair, three = _leading(traits, words), traits[:NAMING_TRAITS]
    plain = [_phrase(trait, words, PLAIN) for trait in pair]
    return [
        plain,
        [_phrase(trait, words, SUPERLATIVE) for trait in pair],
        [_phrase(trait, words, SUPERLATIVE) for trait in three],
        [_phrase(trait, words, None) for trait in three[:2]],
        [*plain, Phrase("", f"no. {number}")],
    ]


def _leading(traits: Sequence[Trait], words: Mapping[str, str]) -> list[Trait]:
    """The one or two traits of the plainest name."""
    seconds = (t for t in traits[1:NAMING_TRAITS] if t.strength >= traits[0].strength / 2)
    return [*traits[:1], *islice((t for t in seconds if not _repeats(traits[0], t, words)), 1)]


def _named_columns(traits: Sequence[Trait], words: Mapping[str, str]) -> set[str]:
    return {trait.column for trait in _leading(traits, words)}


def _telling_apart(
    drafts: Mapping[int, Sequence[list[Phrase]]],
    traits: Mapping[int, Sequence[Trait]],
    words: Mapping[str, str],
    contrast: Callable[[Sequence[int]], Contrast | None],
) -> dict[int, Phrase]:
    """One more phrase for clusters whose plainest name would also fit another."""
    fitting: dict[frozenset[Phrase], list[int]] = defaultdict(list)
    for number, (plain, *_) in drafts.items():
        for part in {frozenset(plain), *(frozenset([phrase]) for phrase in plain)}:
            fitting[part].append(number)
    added = {}
    for number, (plain, *_) in drafts.items():
        alike = fitting[frozenset(plain)]
        if len(alike) < 2 or not traits[number] or not (found := contrast(alike)):
            continue
        is_new = found.column not in _named_columns(traits[number], words)
        if is_new and number in (found.lowest, found.highest):
            qualifier, word = "lower" if number == found.lowest else "higher", words[found.column]
            if word == "age":
                said = "", OF_AGE[qualifier]
            elif word.startswith("days since "):
                said = "", f"{OF_WAITS[qualifier]} {word.removeprefix('days since ')}"
            else:
                said = (qualifier if is_worded(word) else f"{qualifier} at"), word
            added[number] = Phrase(*said, Origin(columns=(found.column,)))
    return added


def _repeats(first: Trait, second: Trait, words: Mapping[str, str]) -> bool:
    """Whether the second trait repeats the first, as "high monthly charges" does "high charges"."""
    one, other = (set(words[trait.column].split()) for trait in (first, second))
    return first.direction == second.direction and bool(first.stretch or one < other or other < one)


def _phrase(trait: Trait, words: Mapping[str, str], scale: Mapping[str, str] | None) -> Phrase:
    is_rank = scale and trait.direction in ("high", "low", "middle")
    by_value = not is_rank or trait.binary or bool(trait.answer)
    columns = tuple(words) if trait.stretch else (trait.column,)
    return Phrase(*_wording(trait, words, scale), Origin(columns=columns, by_value=by_value))


def _wording(
    trait: Trait, words: Mapping[str, str], scale: Mapping[str, str] | None
) -> tuple[str, str]:
    """A qualifier, and what it qualifies."""
    word = words[trait.column]
    if trait.category is not None or (trait.binary and scale is not None and is_worded(word)):
        lacking = trait.inside < trait.overall
        share = 1 - trait.inside if lacking else trait.inside
        often = "" if share > 0.95 else "mostly " if share > 0.5 else "more often "
        if trait.answer:  # a question, which need not be a thing that one can be with
            return often + ("no to" if lacking else "yes to"), word
        if trait.direction != "category":
            return often + ("without" if lacking else "with"), word
        return "", f"{word} {often}{one_line(trait.category)}"
    if scale is None or trait.direction == "around":
        return "", f"{word if is_worded(word) else mention(word)} around {trait.inside_text}"
    if trait.answer:
        return "", f"{word.rstrip(':.')}: {trait.answer}"
    qualifier = (scale if trait.extreme else PLAIN)[trait.direction]
    if word == "age" and qualifier in OF_AGE:
        return "", OF_AGE[qualifier]
    if word.startswith("days since ") and qualifier in OF_WAITS:
        return "", f"{OF_WAITS[qualifier]} {word.removeprefix('days since ')}"
    if trait.count and PLURAL.search(word):
        return OF_COUNTS.get(qualifier, qualifier), word
    if trait.stretch:
        return qualifier, trait.stretch
    if is_worded(word):
        return qualifier, word
    return f"{'zero' if qualifier == 'no' else qualifier} at", word


def _without_repeats(things: list[str]) -> list[str]:
    """Say a shared word once: petal length and width; web and store purchases."""
    words = [thing.split() for thing in things]
    if len(things) > 1 and all(len(parts) == 2 for parts in words):
        firsts, lasts = zip(*words, strict=True)
        if len(set(firsts)) == 1:
            return [things[0], *lasts[1:]]
        if len(set(lasts)) == 1:
            return [*firsts[:-1], things[-1]]
    return things


def _say(phrases: Sequence[Phrase]) -> str:
    parts = []
    for qualifier in dict.fromkeys(phrase.qualifier for phrase in phrases):
        things = list(dict.fromkeys(p.thing for p in phrases if p.qualifier == qualifier))
        if qualifier:  # in one order, so that opposite clusters have mirrored names
            things.sort(key=natural_order)
        joined = listed(
            _without_repeats(things),
            "or" if qualifier.endswith(("no", "no to", "without")) else "and",
        )
        parts.append(f"{qualifier} {joined}" if qualifier else ", ".join(things))
    name = ", ".join(parts)
    return name[0].upper() + name[1:] if name.split()[0].islower() else name


def name_after_labels(counts: pd.DataFrame) -> dict[int, str]:
    """From a label-by-cluster table: the few labels that make up most of each cluster."""
    names: dict[int, str] = {}
    labels = abridge(counts.index, 20)
    for number, column in counts.items():
        ranked = column.sort_values(ascending=False, kind="stable")
        needed = int((ranked.cumsum() <= 0.6 * ranked.sum()).sum()) + 1
        main = listed(labels[label] for label in ranked.index[:needed])
        name = f"Mostly {main}" if needed <= 4 and ranked.sum() >= FEWEST_SHARING else "A mixture"
        names[number] = f"{name} ({number})" if name in names.values() else name
    return names
