"""Export an executed notebook as one HTML page: its prose and results, and nothing else."""

import re
from typing import Any

from jinja2 import Environment, PackageLoader
from markupsafe import Markup
from nbconvert.filters import strip_ansi, text_base64
from nbconvert.filters.markdown_mistune import IPythonRenderer, MarkdownWithMath

CONTENTS_SLOT = "<!-- kt-contents -->"  # left by a header that asks for a contents list
_STYLESHEET = re.compile(r"(?s)<style data-kt>.*?</style>")  # every section carries a copy


def render_page(notebook: Any, fallback_title: str) -> str:
    """The page, with a contents list of the sections that the notebook showed, in their order."""
    environment = Environment(
        loader=PackageLoader("kmeans_toolkit", "reporting"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(markdown=_markdown, strip_ansi=strip_ansi, base64=text_base64)
    macros: Any = environment.get_template("page.html").module
    cells = [cell for cell in notebook.cells if "remove-cell" not in cell.metadata.get("tags", [])]
    shown = [output.get("metadata", {}) for cell in cells for output in cell.get("outputs", [])]
    sections = [metadata["kt_section"] for metadata in shown if "kt_section" in metadata]
    body = str(macros.body(cells)).replace(CONTENTS_SLOT, macros.contents(sections))
    # The page's policy already stops scripts from running; mail filters reject a page with any.
    body = re.sub(r"(?is)<script\b.*?</script\s*>", "", body)
    heading = re.search(r"(?is)<h1\b[^>]*>(.*?)</h1>", body)
    title = Markup(heading[1]).striptags() if heading else fallback_title
    style = Markup(found[0] if (found := _STYLESHEET.search(body)) else "")
    return str(macros.page(title, style, Markup(_STYLESHEET.sub("", body))))


def _markdown(source: str, attachments: Any = None) -> Markup:
    renderer = IPythonRenderer(escape=False, exclude_anchor_links=True, attachments=attachments)
    return Markup(MarkdownWithMath(renderer=renderer).render(source))
