"""Export an executed notebook as one HTML page: its prose and results, and nothing else."""

import re
from typing import Any

from markupsafe import Markup, escape
from nbconvert.exporters.templateexporter import TemplateExporter
from nbconvert.filters.markdown_mistune import IPythonRenderer, MarkdownWithMath

BODY = """
{%- for cell in nb.cells if "remove-cell" not in cell.metadata.get("tags", []) %}
{%- if cell.cell_type == "markdown" %}
{{ cell.source | markdown(cell.get("attachments")) }}
{%- endif %}
{%- for output in cell.get("outputs", []) if "data" in output %}
{%- set data = output.data %}
{%- set picture = ["image/png", "image/jpeg", "image/gif"] | select("in", data) | list %}
{%- if "application/vnd.jupyter.widget-view+json" in data or "application/javascript" in data %}
{%- elif "text/html" in data %}
{{ data["text/html"] }}
{%- elif "text/markdown" in data %}
{{ data["text/markdown"] | markdown }}
{%- elif "image/svg+xml" in data %}
<img alt="Figure" style="max-width:100%" src="data:image/svg+xml;base64,
{{- data["image/svg+xml"] | text_base64 }}">
{%- elif picture %}
<img alt="Figure" style="max-width:100%" src="data:{{ picture[0] }};base64,{{ data[picture[0]] }}">
{%- elif "text/plain" in data %}
<pre>{{ data["text/plain"] | strip_ansi | text }}</pre>
{%- endif %}
{%- endfor %}
{%- endfor %}
"""

POLICY = (
    "default-src 'none'; style-src 'unsafe-inline'; img-src data:; font-src data:; "
    "base-uri 'none'; form-action 'none'"
)

SHELL = """<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
</head>
<body><main class="kt">{body}
</main></body>
</html>
"""


def render_page(notebook: Any, fallback_title: str) -> str:
    exporter = TemplateExporter(raw_template=BODY, filters={"markdown": _markdown, "text": escape})
    body, _ = exporter.from_notebook_node(notebook)
    # The policy already stops scripts from running; mail filters reject a page that holds any.
    body = re.sub(r"(?is)<script\b.*?</script\s*>", "", body)
    heading = re.search(r"(?is)<h1\b[^>]*>(.*?)</h1>", body)
    title = Markup(heading[1]).striptags() if heading else fallback_title
    return SHELL.format(policy=POLICY, title=escape(title), body=body)


def _markdown(source: str, attachments: Any = None) -> str:
    renderer = IPythonRenderer(escape=False, exclude_anchor_links=True, attachments=attachments)
    return MarkdownWithMath(renderer=renderer).render(source)
