"""Write values into a notebook's parameters cell.

Papermill would add a second cell that overrides the first. Editing the first would then do nothing,
and the executed notebook, given as a template, would lose the values that it was run with.
"""

import ast
from collections.abc import Iterator, Mapping
from copy import deepcopy
from typing import Any

Notebook = dict[str, Any]


def tagged(notebook: Notebook, tag: str) -> list[dict[str, Any]]:
    return [cell for cell in notebook["cells"] if tag in cell["metadata"].get("tags", ())]


def assignments(source: str) -> Iterator[tuple[str, ast.expr, ast.expr | None]]:
    """The name, value and annotation of each top-level `name = value`."""
    for statement in ast.parse(source).body:
        match statement:
            case ast.Assign(targets=[ast.Name(id=name)], value=value):
                yield name, value, None
            case ast.AnnAssign(target=ast.Name(id=name), value=ast.expr() as value):
                yield name, value, statement.annotation


def with_values(notebook: Notebook, expressions: Mapping[str, str]) -> Notebook:
    """A copy in which these parameters are set to this Python source. Comments stay."""
    copy = deepcopy(notebook)
    cell = tagged(copy, "parameters")[0]
    source = "".join(cell["source"])
    values = {name: value for name, value, _ in assignments(source) if name in expressions}
    lines = source.encode().splitlines(keepends=True)  # ast counts columns in bytes
    for name in sorted(values, key=lambda name: (-values[name].lineno, -values[name].col_offset)):
        old = values[name]
        first, last = old.lineno - 1, (old.end_lineno or old.lineno) - 1
        before, after = lines[first][: old.col_offset], lines[last][old.end_col_offset :]
        lines[first : last + 1] = [before + expressions[name].encode() + after]
    added = [f"\n{name} = {text}" for name, text in expressions.items() if name not in values]
    cell["source"] = b"".join(lines).decode() + "".join(added)
    return copy


def without_injected_cells(notebook: Notebook) -> Notebook:
    """A copy with the values that papermill injected moved into the parameters cell."""
    injected = tagged(notebook, "injected-parameters")
    source = "\n".join("".join(cell["source"]) for cell in injected)
    rest = notebook | {"cells": [cell for cell in notebook["cells"] if cell not in injected]}
    return with_values(rest, {name: ast.unparse(value) for name, value, _ in assignments(source)})
