"""How each number is put on a common scale: cap stray values, ease skew, centre and divide."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from kmeans_toolkit.reading.hints import name_words

_FEWEST_TO_BEND = 20  # fewer rows do not show a column's shape
_MAGNITUDES = 30  # the ratio of the top tenth of a column to its bottom tenth
_SKEWED = 1  # a smaller skewness is no long tail
_FORTIETHS = np.array([1, 10, 20, 30, 39])  # the ends, the quartiles and the median
_BLOCK_CELLS = 200_000
_MONTH = re.compile(
    r"(jan|ene|gen|fe[bv]|ma[ragiy]|a[pbv]r|ju[nli]|giu|lug|a[ugo][gou]|se[pt]|o[ckut]t|nov|d[ei][cz])"
)
_PLACEHOLDER = re.compile(r"[a-z]|col(umn)?|var(iable)?|feat(ure)?|attr(ibute)?|field|dim|unnamed")


@dataclass(frozen=True)
class Scaling:
    """Clip to `low`…`high`, take asinh((x - origin) / width), subtract `centre`, divide."""

    centre: float = 0.0
    spread: float = 1.0
    low: float | None = None
    high: float | None = None
    origin: float = 0.0
    width: float | None = None
    wrap: float | None = None  # for a longitude: 360 is first added to any value below this

    def __post_init__(self) -> None:
        if not all(map(math.isfinite, filter(None, vars(self).values()))):
            raise ValueError("a scaling must be finite")
        if self.spread <= 0 or (self.width is not None and self.width <= 0):
            raise ValueError("a scaling's spread and width must be positive")
        if (self.low is None) != (self.high is None) or (self.low or 0) > (self.high or 0):
            raise ValueError("a scaling needs both caps, in order, or neither")

    @property
    def bends(self) -> bool:
        return self.wrap is not None or self.width is not None

    def cap(self, values: np.ndarray) -> np.ndarray:
        return values if self.low is None else values.clip(self.low, self.high)

    def forward(self, values: np.ndarray) -> np.ndarray:
        return (self.bend(values) - self.centre) / self.spread

    def bend(self, values: np.ndarray) -> np.ndarray:
        """The steps of `forward` that are not linear."""
        if self.wrap is not None:
            values = values + 360 * (values < self.wrap)
        if self.width is not None:
            values = np.arcsinh((values - self.origin) / self.width)
        return values

    def backward(self, values: np.ndarray) -> np.ndarray:
        values = values * self.spread + self.centre
        return values if self.width is None else np.sinh(values) * self.width + self.origin


_STRAIGHT = Scaling()


def z_scores(values: np.ndarray) -> Scaling:
    return Scaling(*map(float, _mean_and_deviation(values)))


def _mean_and_deviation(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of some values, or of each of their lines. A deviation of 0 counts as 1."""
    size = _or(np.maximum(values.max(axis=-1), -values.min(axis=-1)), 1.0)
    mean = values.mean(axis=-1)
    deviations = values - mean[..., None]
    deviations /= size[..., None]  # which keeps the squares in range
    variance = np.einsum("...i,...i->...", deviations, deviations) / values.shape[-1]
    return mean, _or(np.sqrt(variance) * size, 1.0)


def _or(values: np.ndarray, instead_of_zero: np.ndarray | float) -> np.ndarray:
    return np.where(values != 0, values, instead_of_zero)


@cache
def stray_count(rows: int) -> int:
    """The most rows at one end of a column that are strays, rather than a group."""
    few = max(math.ceil(rows / 40), min(3, rows // 15))
    return 0 if rows < 5 else min(few, max(10, math.isqrt(rows) // 3))


def separate_scalings(columns: Sequence[np.ndarray], learned: bool = False) -> list[Scaling]:
    """Give each sorted column its own transform, caps and spread."""
    scalings: dict[int, Scaling] = {}
    for places, lines in _blocks(columns):
        bends = [_STRAIGHT] * len(lines)
        for at in np.flatnonzero(_may_bend(lines)):
            bends[at] = _bend(lines[at], learned)
            lines[at] = bends[at].forward(lines[at])
        found = zip(places, bends, _standardise(lines, *_fences(lines)), strict=True)
        scalings |= {place: _after(bend, *figures) for place, bend, figures in found}
    return [scalings[place] for place in range(len(columns))]


def shared_scalings(columns: Sequence[np.ndarray], learned: bool = False) -> list[Scaling]:
    """Give sorted columns of one unit the same transform and spread."""
    step = 1 + sum(map(len, columns)) // 200_000
    pooled = np.concatenate([ordered[i % step :: step] for i, ordered in enumerate(columns)])
    pooled.sort()
    bend = _bend(pooled, learned)
    varies, figures = np.empty(len(columns), bool), np.empty((len(columns), 4))
    fences = np.empty((2, len(columns)))
    for places, lines in _blocks(columns, bend):
        varies[places], fences[:, places] = _extent(lines) != 0, _fences(lines)
    # What is ordinary in one column is not a stray in another. Columns that hardly vary have
    # no fences worth the name.
    lows, highs = fences[:, varies] if varies.any() else fences
    for places, lines in _blocks(columns, bend):
        figures[places] = _standardise(lines, lows.min(), highs.max())
    spreads = figures[varies, 1].tolist() or [figures[0, 1]]
    figures[:, 1] = math.hypot(*spreads) / math.sqrt(len(spreads))
    return [_after(bend, *own) for own in figures.tolist()]


def _blocks(
    columns: Sequence[np.ndarray], bend: Scaling = _STRAIGHT
) -> Iterator[tuple[list[int], np.ndarray]]:
    """Some columns of one length at a time: their places, and a bent copy with a line for each."""
    by_length = defaultdict(list)
    for place, ordered in enumerate(columns):
        by_length[len(ordered)].append(place)
    for length, places in by_length.items():
        step = 1 + _BLOCK_CELLS // length
        for start in range(0, len(places), step):
            some = places[start : start + step]
            yield some, bend.bend(np.array([columns[place] for place in some], float))


def share_a_unit(names: Sequence[str], columns: Sequence[np.ndarray]) -> bool:
    """Whether the names and the sorted values both suggest one measure, taken several times."""
    edges = np.array([_edges(ordered) for ordered in columns]).reshape(-1, 2)
    edges = edges[edges[:, 0] != edges[:, 1]]
    if len(edges) < 2:
        return False
    lows, highs = edges.T
    extents = highs - lows
    stems = _stems(names)
    if (lows == lows[0]).all() and (highs == highs[0]).all():
        return True  # ratings, or flags
    if stems <= {"x", "y", "z"} and len(stems) > 1:
        return bool(extents.max() <= 5 * extents.min())
    if len(stems) > 1:
        return False
    if len(names) >= 16 and np.mean(extents >= 0.8 * (highs.max() - lows.min())) >= 1 / 3:
        return True  # pixels: many columns fill one range, and the others lie inside it
    if _PLACEHOLDER.fullmatch(stems.pop()):
        return bool(extents.max() <= 2 * extents.min() and lows.max() < highs.min())
    neighbours_overlap = np.mean((lows[1:] < highs[:-1]) & (lows[:-1] < highs[1:])) >= 0.9
    return bool(
        len(names) > 2 and neighbours_overlap and extents.max() <= 10 * np.quantile(extents, 0.25)
    )


def _stems(names: Sequence[str]) -> set[str]:
    """The different names that are left once numbers and months are taken out."""
    words = [name_words(name) for name in names]
    months = {word for name in words for word in name if _MONTH.match(word)}
    if len({month[:3] for month in months}) < 3:  # "margin" alone is not March
        months = set()
    return {" ".join(word for word in name if word not in months) for name in words}


def _edges(ordered: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Like those below, it takes one sorted column, or a block with a line for each."""
    strays = stray_count(ordered.shape[-1])
    return ordered.T[strays], ordered.T[-1 - strays]


def _extent(ordered: np.ndarray) -> np.ndarray:
    low, high = _edges(ordered)
    return high - low


def _fences(ordered: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The limits of ordinary values. A far group of more than a few rows lies inside them."""
    ranked = ordered.T
    low, high = np.where(_extent(ordered) != 0, _edges(ordered), ranked[[0, -1]])
    # A short column's edges say little about its tails.
    margin = _or((high - low) * (0.35 + 10 / len(ranked)), 1.0)
    # A rare group stays apart, but not so far that it squashes the rest of the column.
    bottom, top = ranked[len(ranked) // 40], ranked[-1 - len(ranked) // 40]
    room = _or(4 * (top - bottom), np.inf)
    return np.maximum(low - margin, bottom - room), np.minimum(high + margin, top + room)


def _standardise(bent: np.ndarray, low: np.ndarray, high: np.ndarray) -> list[list[float]]:
    """The centre, spread and caps of each line, given its fences."""
    below, above = (bent < low[..., None]).sum(axis=1), (bent > high[..., None]).sum(axis=1)
    # Strays join the last ordinary values: left at the fence, they would be a group.
    extent, strays, every = _extent(bent), stray_count(bent.shape[1]), np.arange(len(bent))
    first, last = bent[every, below.clip(max=strays)], bent[every, -1 - above.clip(max=strays)]
    low = np.where((below > 0) & (below <= strays), first - extent / 100, low)
    high = np.where((above > 0) & (above <= strays), last + extent / 100, high)
    capped = bent.clip(low[:, None], high[:, None])
    centre, deviation = _mean_and_deviation(capped)
    # A nearly constant column has a tiny deviation, which would fling its few other rows far out.
    reach = np.maximum(capped[:, -1] - centre, centre - capped[:, 0])
    spread = np.maximum(deviation, reach / np.where(extent != 0, 7, 1))
    return np.column_stack([centre, spread, low, high]).tolist()


def _after(bend: Scaling, centre: float, spread: float, low: float, high: float) -> Scaling:
    """A whole scaling, from figures that were measured on the bent values."""
    if bend.width is not None:
        low, high = bend.backward(np.array([low, high])).tolist()
    return Scaling(centre, spread, low, high, bend.origin, bend.width)


def _may_bend(lines: np.ndarray) -> np.ndarray:
    """False for the lines that `_bend` is sure to leave straight: most of a wide table."""
    rows = lines.shape[1]
    values = lines.clip(*(fence[:, None] for fence in _fences(lines)))
    has_tail = np.abs(_skewness(values)) > 0.99 * _SKEWED
    sizes = np.abs(lines[:, [rows // 10, -1 - rows // 10]])
    is_vast = sizes.max(axis=1) >= _MAGNITUDES * sizes.min(axis=1)
    return has_tail | is_vast | _has_two_tails(values) | _has_two_tails(-values[:, ::-1])


def _has_two_tails(ordered: np.ndarray) -> np.ndarray:
    bottom, lower, median, upper, top = ordered.T[ordered.shape[-1] * _FORTIETHS // 40]
    return (np.minimum(top - median, median - bottom) > 2.5 * (upper - lower)) & (upper > lower)


def _bend(ordered: np.ndarray, learned: bool) -> Scaling:
    return (learned and _logarithm(ordered)) or _ease_skew(ordered, learned)


def _logarithm(ordered: np.ndarray) -> Scaling | None:
    """A plain logarithm, for values of one sign whose bulk spans orders of magnitude."""
    sizes = ordered if ordered[len(ordered) // 2] > 0 else -ordered[::-1]
    low, high = sizes[len(sizes) // 10], sizes[-1 - len(sizes) // 10]
    if len(sizes) < _FEWEST_TO_BEND or _edges(sizes)[0] <= 0 or high < _MAGNITUDES * low:
        return None
    bend = Scaling(width=_rounded(low / 2))
    # Values spread evenly from near zero have a wide ratio too, and a logarithm would skew them.
    eases = abs(_skewness(bend.forward(sizes))) < _skewness(sizes)
    return bend if eases and not _has_far_group(sizes) else None


def _ease_skew(ordered: np.ndarray, learned: bool) -> Scaling:
    """The gentlest transform that draws in a long tail; none if the tail is a group."""
    rows = len(ordered)
    # Bending two or three distinct values would change next to nothing.
    if rows < _FEWEST_TO_BEND or not _extent(ordered) or np.count_nonzero(np.diff(ordered)) < 3:
        return Scaling()
    values = ordered.clip(*_fences(ordered))
    skew = _skewness(values)
    side = math.copysign(1, skew)
    values = values if side > 0 else -values[::-1]
    bottom, lower, median, upper, _ = values[rows * _FORTIETHS // 40]
    if _has_two_tails(values):
        if _has_far_group(values) or _has_far_group(-values[::-1]):
            return Scaling()
        return Scaling(origin=side * float(lower + upper) / 2, width=_rounded(upper - lower))
    body = values[: rows * 85 // 100]
    has_even_body = body[0] < body[-1] and _skewness(body) < 0.2
    if abs(skew) < _SKEWED or has_even_body or _has_far_group(values):
        return Scaling()
    start = _edges(values)[0]
    # The curve stretches what lies around its origin. Amid the rows, that opens a false gap, which
    # a learned distance would find.
    origin = float(
        np.clip(0, start - (median - start) / 100, max(bottom, start) if learned else median)
    )
    distances = np.abs(values - origin)
    typical = np.median(distances[distances > 0])
    # A sharp bend would open a gap beside a pile of like values, such as zeros.
    piled = np.mean(distances < typical / 20) > 0.1 or np.mean(values == start) > 0.1
    for factor in (4, 2, 1) if piled else (4, 2, 1, 0.5, 0.25):
        width = _rounded(typical * factor)
        if _skewness(np.arcsinh((values - origin) / width)) < 0.5:
            break
    return Scaling(origin=side * origin, width=width)


def _has_far_group(ordered: np.ndarray) -> bool:
    """Whether rows crowd together again high above the median, where a tail would thin out."""
    rows = len(ordered)
    median = ordered[rows // 2]
    for share in (0.985, 0.97, 0.95, 0.9):
        reach = ordered[int(rows * share)] - median
        start, middle, end = np.searchsorted(ordered, median + reach * np.array([3, 5, 7]) / 6)
        nearer, further = middle - start, end - middle
        crowded = further >= max(4, rows / 70) and further - nearer > math.sqrt(further + nearer)
        # Groups that widen as they rise are better seen on a log-like scale.
        if crowded and ordered[middle:end].std() < 2 * ordered[:start].std():
            return True
    return False


def _rounded(value: float) -> float:
    return float(f"{value:.2g}")


def _skewness(ordered: np.ndarray) -> np.ndarray:
    span = ordered[..., -1:] - ordered[..., :1]
    centred = (ordered - ordered.mean(axis=-1, keepdims=True)) / _or(span, np.inf)
    squares = centred * centred
    cubes, size = (squares * centred).sum(axis=-1), squares.sum(axis=-1) ** 1.5
    return cubes / _or(size, 1.0) * math.sqrt(ordered.shape[-1])
