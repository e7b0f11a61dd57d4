"""A name for each cluster that a person would say, and that no other cluster has."""

from collections import Counter
from collections.abc import Mapping, Sequence

from kmeans_toolkit.explain.traits import Trait
from kmeans_toolkit.explain.wording import listed, mention, shorten, spoken

Phrase = tuple[str, str]  # a qualifier and what it qualifies

PLAIN = {"high": "high", "low": "low", "none": "no", "middle": "mid-range"}
SUPERLATIVE = PLAIN | {"high": "highest", "low": "lowest"}


def name_clusters(
    traits: Mapping[int, Sequence[Trait]], given: Mapping[int, str]
) -> dict[int, str]:
    """Names by cluster number. Clusters that would share a name move on to more exact ones."""
    if len(traits) == 1:
        return {number: given.get(number, "All rows") for number in traits}
    columns = {trait.column for found in traits.values() for trait in found}
    said = Counter(map(spoken, columns))
    words = {c: spoken(c) if said[spoken(c)] == 1 else shorten(c) for c in columns}
    drafts = {n: _drafts(n, found, words) for n, found in traits.items() if n not in given}
    taken = {name.casefold() for name in given.values()}
    while True:
        uses = Counter(frozenset(left[0]) for left in drafts.values())
        clashing = [
            left
            for left in drafts.values()
            if len(left) > 1 and (uses[frozenset(left[0])] > 1 or _say(left[0]).casefold() in taken)
        ]
        if not clashing:
            return {n: given[n] if n in given else _say(drafts[n][0]) for n in traits}
        for left in clashing:
            left.pop(0)


def _drafts(number: int, traits: Sequence[Trait], words: Mapping[str, str]) -> list[list[Phrase]]:
    """Names from the plainest to the most exact."""
    if not traits:
        return [[("", "no marked trait")], [("", f"no marked trait ({number})")]]
    first, *rest = traits
    strong = [trait for trait in rest if trait.strength >= first.strength / 2]
    # "High income, low visits" says more than two columns that rise together.
    contrast = [t for t in strong if t.direction != first.direction]
    pair = [first, *([t for t in contrast if t.strength >= first.strength * 0.7] or strong)[:1]]
    three = [*pair, *(trait for trait in rest if trait not in pair)][:3]
    plain = [_phrase(trait, words, PLAIN) for trait in pair]
    return [
        plain,
        [_phrase(trait, words, SUPERLATIVE) for trait in pair],
        [_phrase(trait, words, SUPERLATIVE) for trait in three],
        [_phrase(trait, words, None) for trait in three[:2]],
        [*plain, ("", f"no. {number}")],
    ]


def _phrase(trait: Trait, words: Mapping[str, str], scale: Mapping[str, str] | None) -> Phrase:
    word = words[trait.column]
    if trait.category is not None:
        often = "" if trait.inside > 0.95 else "mostly " if trait.inside > 0.5 else "often "
        return "", f"{word} {often}{shorten(trait.category, 30)}"
    if scale is None:
        return "", f"{mention(word)} around {trait.inside_text}"
    qualifier = (scale if trait.extreme else PLAIN)[trait.direction]
    if any(map(str.isalpha, word)):
        return qualifier, word
    return f"{'zero' if qualifier == 'no' else qualifier} at", word


def _say(phrases: Sequence[Phrase]) -> str:
    parts = []
    for qualifier in dict.fromkeys(qualifier for qualifier, _ in phrases):
        things = [thing for other, thing in phrases if other == qualifier]
        joined = listed(things, "or" if qualifier == "no" else "and")
        parts.append(f"{qualifier} {joined}" if qualifier else ", ".join(things))
    name = ", ".join(parts)
    return name[0].upper() + name[1:] if name.split()[0].islower() else name
