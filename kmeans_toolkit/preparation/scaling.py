"""How each number is put on a common scale: cap stray values, ease skew, centre and divide."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from kmeans_toolkit.reading.hints import name_words

_FEWEST_TO_BEND = 20  # fewer rows do not show a column's shape
_MAGNITUDES = 30  # the ratio of the top tenth of a column to its bottom tenth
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
        if not all(value is None or math.isfinite(value) for value in vars(self).values()):
            raise ValueError("a scaling must be finite")
        if self.spread <= 0 or (self.width is not None and self.width <= 0):
            raise ValueError("a scaling's spread and width must be positive")
        if (self.low is None) != (self.high is None) or (self.low or 0) > (self.high or 0):
            raise ValueError("a scaling needs both caps, in order, or neither")

    def cap(self, values: np.ndarray) -> np.ndarray:
        return values if self.low is None else values.clip(self.low, self.high)

    def forward(self, values: np.ndarray) -> np.ndarray:
        if self.wrap is not None:
            values = values + 360 * (values < self.wrap)
        if self.width is not None:
            values = np.arcsinh((values - self.origin) / self.width)
        return (values - self.centre) / self.spread

    def backward(self, values: np.ndarray) -> np.ndarray:
        values = values * self.spread + self.centre
        return values if self.width is None else np.sinh(values) * self.width + self.origin


def z_scores(values: np.ndarray) -> Scaling:
    size = float(np.abs(values).max()) or 1.0  # dividing by it keeps the squares in range
    return Scaling(float(values.mean()), float((values / size).std()) * size or 1.0)


def stray_count(rows: int) -> int:
    """The most rows at one end of a column that are strays, rather than a group."""
    few = max(math.ceil(rows / 40), min(3, rows // 15))
    return 0 if rows < 5 else min(few, max(10, math.isqrt(rows) // 3))


def separate_scalings(columns: Sequence[np.ndarray], learned: bool = False) -> list[Scaling]:
    """Give each sorted column its own transform, caps and spread."""
    scalings = []
    for ordered in columns:
        bend = (learned and _logarithm(ordered)) or _ease_skew(ordered, learned)
        bent = bend.forward(ordered)
        scalings.append(_standardise(bend, bent, _fences(bent)))
    return scalings


def shared_scalings(columns: Sequence[np.ndarray], learned: bool = False) -> list[Scaling]:
    """Give sorted columns of one unit the same transform and spread."""
    step = 1 + sum(map(len, columns)) // 200_000
    pooled = np.concatenate([ordered[i % step :: step] for i, ordered in enumerate(columns)])
    pooled.sort()
    bend = (learned and _logarithm(pooled)) or _ease_skew(pooled, learned)
    bent = [bend.forward(ordered) for ordered in columns]
    # What is ordinary in one column is not a stray in another. Columns that hardly vary have
    # no fences worth the name.
    fences = np.array([_fences(values) for values in [*filter(_extent, bent)] or bent])
    widest = fences[:, 0].min(), fences[:, 1].max()
    scalings = [_standardise(bend, values, widest) for values in bent]
    spreads = [s.spread for s, values in zip(scalings, bent, strict=True) if _extent(values)]
    spread = math.hypot(*spreads) / math.sqrt(len(spreads)) if spreads else scalings[0].spread
    return [replace(scaling, spread=spread) for scaling in scalings]


def share_a_unit(names: Sequence[str], columns: Sequence[np.ndarray]) -> bool:
    """Whether the names and the sorted values both suggest one measure, taken several times."""
    edges = np.array([_edges(ordered) for ordered in columns if _extent(ordered)])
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


def _edges(ordered: np.ndarray) -> tuple[float, float]:
    strays = stray_count(len(ordered))
    return float(ordered[strays]), float(ordered[-1 - strays])


def _extent(ordered: np.ndarray) -> float:
    low, high = _edges(ordered)
    return high - low


def _fences(ordered: np.ndarray) -> tuple[float, float]:
    """The limits of ordinary values. A far group of more than a few rows lies inside them."""
    low, high = _edges(ordered) if _extent(ordered) else (ordered[0], ordered[-1])
    # A short column's edges say little about its tails.
    margin = (high - low) * (0.35 + 10 / len(ordered)) or 1.0
    low, high = low - margin, high + margin
    # A rare group stays apart, but not so far that it squashes the rest of the column.
    bottom, top = ordered[len(ordered) // 40], ordered[-1 - len(ordered) // 40]
    if room := 4 * (top - bottom):
        return max(low, bottom - room), min(high, top + room)
    return low, high


def _standardise(bend: Scaling, bent: np.ndarray, fences: tuple[float, float]) -> Scaling:
    low, high = fences
    below, above = np.count_nonzero(bent < low), np.count_nonzero(bent > high)
    # Strays join the last ordinary values: left at the fence, they would be a group.
    slack, strays = _extent(bent) / 100, stray_count(len(bent))
    low = bent[below] - slack if 0 < below <= strays else low
    high = bent[-1 - above] + slack if 0 < above <= strays else high
    capped = bent.clip(low, high)
    plain = z_scores(capped)
    # A nearly constant column has a tiny deviation, which would fling its few other rows far out.
    reach = max(capped[-1] - plain.centre, plain.centre - capped[0])
    spread = max(plain.spread, reach / (7 if _extent(bent) else 1))
    low, high = bend.backward(np.array([low, high])).tolist()
    return Scaling(plain.centre, float(spread), low, high, bend.origin, bend.width)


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
    bottom, lower, median, upper, top = values[rows * np.array([1, 10, 20, 30, 39]) // 40]
    if min(top - median, median - bottom) > 2.5 * (upper - lower) > 0:  # long at both ends
        if _has_far_group(values) or _has_far_group(-values[::-1]):
            return Scaling()
        return Scaling(origin=side * float(lower + upper) / 2, width=_rounded(upper - lower))
    body = values[: rows * 85 // 100]
    if abs(skew) < 1 or (body[0] < body[-1] and _skewness(body) < 0.2) or _has_far_group(values):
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


def _skewness(ordered: np.ndarray) -> float:
    if ordered[0] == ordered[-1]:
        return 0.0
    centred = (ordered - ordered.mean()) / (ordered[-1] - ordered[0])
    squares = centred * centred
    return float((squares * centred).sum() / squares.sum() ** 1.5 * math.sqrt(len(ordered)))
