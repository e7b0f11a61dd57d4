"""The parts that every page is built from. Plain text is always escaped; `Markup` is trusted."""

import base64
import io
import math
import re
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import matplotlib
import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape
from matplotlib import pyplot as plt
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.text import Text

from kmeans_toolkit.plots import style
from kmeans_toolkit.wording import counted, one_line, percent, shorten

Block = str  # a paragraph's text, or Markup from one of the functions below
CLUSTERS_ACROSS = 10
LEGIBLE_POINTS = 6.8  # 9 pixels; a phone shrinks no plot's text below this
MOST_DETAILED = 50  # clusters; a page that gave more would be neither read nor small enough to send

_RIGHT_TO_LEFT = "\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc"
# Arabic or Hebrew words, with the digits and brackets between them.
_WORDS = rf"[{_RIGHT_TO_LEFT}](?:[{_RIGHT_TO_LEFT}\u200c\d _./%-]*[{_RIGHT_TO_LEFT}])?"
_TAG_OR_PHRASE = re.compile(rf"<[^>]*>|({_WORDS}(?: ?\({_WORDS}\))?)")


@cache
def _templates(package: str | None) -> Environment:
    environment = Environment(
        loader=PackageLoader(package or "kmeans_toolkit.sections"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        percent=percent,
        counted=counted,
        one_line=one_line,
        shorten=shorten,
        colour=style.colour,
        ink_on=style.ink_on,
        tint=_tint,
    )
    return environment


def _tint(fill: str) -> str:
    """The translucent colour that looks like `fill` on white, and keeps text legible on black."""
    channels = to_rgb(fill)
    alpha = 1 - min(channels)
    red, green, blue = (round(255 * (1 - (1 - value) / (alpha or 1))) for value in channels)
    return f"rgba({red},{green},{blue},{alpha:.2f})"


def render(
    template: str, macro: str, *args: Any, package: str | None = None, **kwargs: Any
) -> Markup:
    """Call a macro of `templates/<template>.html`, here or in an application's `package`."""
    module = _templates(package).get_template(f"{template}.html").module
    return Markup(getattr(module, macro)(*args, **kwargs))


@cache
def stylesheet() -> str:
    """The style element. Every section carries it, and a report's page keeps one copy."""
    return str(render("layout", "stylesheet"))


def _finished(html: Markup) -> str:
    """Add the style, and isolate right-to-left names, which would reorder the figures nearby."""
    return stylesheet() + _TAG_OR_PHRASE.sub(lambda m: f"<bdi>{m[1]}</bdi>" if m[1] else m[0], html)


@dataclass(frozen=True, repr=False)
class Section:
    """A title, the finding in a sentence or two, what shows it, and folded help on reading it.

    With no title it renders nothing. `folded` hides everything but the title until it is opened.
    `opens_part` sets it apart as the start of the page's next part.
    """

    anchor: str = ""
    title: str = ""
    finding: str = ""
    body: Sequence[Block] = ()
    help: Sequence[Block] = ()
    folded: bool = False
    opens_part: bool = False

    def _repr_html_(self) -> str:
        return _finished(render("layout", "section", self)) if self.title else ""

    def _repr_mimebundle_(self, **_: Any) -> tuple[dict[str, str], dict[str, Any]]:
        """The HTML, with the entry from which a report's page builds its contents list."""
        return {"text/html": self._repr_html_()}, self._metadata()

    def _metadata(self) -> dict[str, Any]:
        entry = {"anchor": self.anchor, "title": self.title, "opens_part": self.opens_part}
        return {"kt_section": entry} if self.anchor and self.title else {}

    def __repr__(self) -> str:
        return f"{self.title}\n{self.finding}".strip()


@dataclass(frozen=True, repr=False)
class Header(Section):
    """The top of a page: a line above the heading, the answer and the contents."""

    kicker: str = ""
    contents: bool = False  # whether a report lists its sections here
    compact: bool = False  # a smaller heading, for a result shown among a notebook's cells

    def _repr_html_(self) -> str:
        return _finished(render("layout", "header", self))

    def _metadata(self) -> dict[str, Any]:
        return {}


def figure(drawn: Axes | Figure, alt: str, caption: str = "") -> Markup:
    """A plot as an SVG image with live text, so that the reader's fonts supply every script.

    The figure is closed. Draw on `plots.style.blank_axes()` to keep pyplot out of it altogether.
    """
    sheet = drawn if isinstance(drawn, Figure) else drawn.get_figure(root=True)
    assert sheet is not None
    svg = io.BytesIO()
    settings: Any = {"svg.fonttype": "none", "svg.hashsalt": "kt", "savefig.bbox": "standard"}
    with matplotlib.rc_context(settings), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        sheet.savefig(svg, format="svg", dpi=160, metadata={"Date": None, "Creator": None})
    plt.close(sheet)
    source = f"data:image/svg+xml;base64,{base64.b64encode(svg.getvalue()).decode()}"
    width, height = (round(inches * 96) for inches in sheet.get_size_inches())
    sizes = [text.get_fontsize() for text in sheet.findobj(Text) if text.get_text()]
    least = round(width * LEGIBLE_POINTS / float(min(sizes, default=math.inf)))
    return render("layout", "figure", source, alt, caption, width, height, least)


def table(
    frame: pd.DataFrame,
    caption: str = "",
    *,
    index: bool = True,
    numeric: Iterable[object] | None = None,
    shades: pd.DataFrame | None = None,
    marked: Iterable[object] = (),
    headings: Sequence[str] | None = None,
) -> Markup:
    """A DataFrame, its index as the rows' headings. Write numbers as text to set their digits.

    `numeric` names the columns to align right (by default, those that hold numbers), `shades` has
    a background colour for any cell, `marked` lists the rows to set in bold, and `headings`
    replaces the columns' names.
    """
    right = set(frame.select_dtypes("number").columns if numeric is None else numeric)
    fills = (frame.iloc[:, :0] if shades is None else shades).reindex_like(frame).astype(object)
    bold = set(marked)
    rows = [
        (name, name in bold, list(zip(map(_cell, cells), colours, strict=True)))
        for (name, *cells), colours in zip(
            frame.itertuples(name=None), fills.fillna("").to_numpy(), strict=True
        )
    ]
    heads = list(zip(headings or frame.columns, [name in right for name in frame], strict=True))
    return render("layout", "table", frame.index.name or "", heads, rows, caption, index)


def by_cluster(
    cells: pd.DataFrame,
    shades: pd.DataFrame,
    margins: Mapping[str, list],
    caption: str,
    under: Mapping[int, str] | None = None,
    overall: Sequence[str] = (),
) -> list[Block]:
    """Tables with a column per cluster, as many as it takes for each to fit a printed page.

    Each ends with the `margins`, and has any text of `under` below its clusters' numbers. The
    `overall` figures come first, where a phone shows them without scrolling.
    """
    tables: list[Block] = []
    for start in range(0, cells.shape[1], CLUSTERS_ACROSS):
        part = cells.iloc[:, start : start + CLUSTERS_ACROSS].astype(object)
        headings = [*(over(badge(n), (under or {}).get(n, "")) for n in part), *margins]
        for name, values in margins.items():
            part[name] = pd.Series(values, part.index, object)
        if overall:
            part.insert(0, "Overall", pd.Series(overall, part.index, object))
            headings.insert(0, "Overall")
        said = "" if start else caption
        tables.append(table(part, said, numeric=part.columns, shades=shades, headings=headings))
    return tables


def _cell(value: Any) -> str:
    if isinstance(value, str):
        return value
    if pd.isna(value):
        return "–"
    if type(value) not in (int, float):
        return str(value)
    return f"{value:.4g}" if abs(value) < 1000 else f"{value:,.0f}"


def side_by_side(*blocks: Block) -> Markup:
    """Blocks in two columns where there is room, and one below the other on a phone."""
    return render("layout", "side_by_side", blocks)


def bullets(items: Iterable[str], kind: str = "") -> Markup:
    """A list. `kind` is "" or "warnings"."""
    return render("layout", "bullets", list(items), kind)


def facts(entries: Mapping[str, str]) -> Markup:
    """Terms, each with its value."""
    return render("layout", "facts", entries)


def fold(summary: str, *blocks: Block) -> Markup:
    return render("layout", "fold", summary, blocks)


def subheading(text: str) -> Markup:
    return render("layout", "subheading", text)


def note(text: str) -> Markup:
    """A line of small print, or nothing."""
    return render("layout", "note", text) if text else Markup()


def over(text: str, below: str) -> Markup:
    """A cell's text, with small print under it."""
    return render("layout", "over", text, below) if below else escape(text)


def code(text: str) -> Markup:
    return render("layout", "code", text)


def share_bar(share: float, fill: str) -> Markup:
    """A percentage, and a bar of that length."""
    return render("layout", "share_bar", share, fill)


def badge(number: int) -> Markup:
    """A cluster's number on its colour."""
    return render("layout", "badge", number)
