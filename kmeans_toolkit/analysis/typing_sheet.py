"""The workbook's typing tool: someone types the answers, and formulas show the cluster."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import pandas as pd

from kmeans_toolkit.analysis.headline import noun, unit
from kmeans_toolkit.analysis.sheets import HEAD_STYLE, NOTE_STYLE, start_page
from kmeans_toolkit.analysis.shortlist import Shortlist
from kmeans_toolkit.explain.glossary import Glossary
from kmeans_toolkit.explain.membership import FEWEST_CELLS
from kmeans_toolkit.model.formulas import NAME, PREFIX, arithmetic_of, cell, known, literal
from kmeans_toolkit.model.saved import Model
from kmeans_toolkit.model.spellings import Spellings, is_tick_box, scale_numbers
from kmeans_toolkit.reading.ticks import UNTICKED
from kmeans_toolkit.reading.writing import write_cell
from kmeans_toolkit.wording import counted, listed, one_line, percent

if TYPE_CHECKING:
    from kmeans_toolkit.analysis.result import Analysis

SHEET = "Typing tool"
_RESULT_ROW, _FIRST_ANSWER_ROW = 4, 8  # as a spreadsheet counts; answers are in column B
_WIDTHS = (48, 32, 48)
_WORKING = 4  # columns E and F name and hold the working; G and H are lookup tables
_MOST_STEPS = 11  # a rating from 0 to 10
_LONGEST_FORMULA = 8_192  # Excel's limit


def add_typing_sheet(book: Any, analysis: Analysis) -> None:
    """Add the sheet to an XlsxWriter book, if a short list was asked for."""
    if (found := analysis.typing_tool) is None:
        return
    page, word, working = book.add_worksheet(SHEET), noun(analysis), _Working(found.model)
    note = (
        f"Type one set of answers in the yellow cells. From {counted(found.count, 'question')}, "
        f"{percent(found.agreement['all'][found.count])} of {unit(analysis).many} get the same "
        f"{word} as from all {len(found.full.features):,}. A blank is estimated."
    )
    # The weights of a tiny cluster would give its rows away.
    if min(c.size for c in found.model.clusters) < FEWEST_CELLS and not analysis.options.show_rows:
        note = f"There is no form, as a {word} has under {FEWEST_CELLS} rows. Use model-short.json."
    elif max(map(len, working.formulas.values())) > _LONGEST_FORMULA:
        note = "There is no form, as its formulas would be too long. Ask for a shorter list."
    else:
        _form(book, page, working, found, analysis.explanation.glossary, word)
    start_page(book, page, SHEET, note, _WIDTHS)
    page.hide_gridlines(2)


class _Working:
    """Named formulas from the answers to the cluster, and the tables in which they look up text.

    Users' text only ever stands in those tables, and never in a formula.
    """

    def __init__(self, model: Model) -> None:
        self.model = model
        self.formulas: dict[str, str] = {}
        self.table: list[tuple[str, float]] = []
        self.choices: dict[str, tuple[Sequence[str], str]] = {}  # by column, with their cells
        preparation, arithmetic = model.preparation, arithmetic_of(model)
        for at, name in enumerate(model.features):
            self.formulas[_text(at)] = f'TRIM(SUBSTITUTE({_answer(at)}&"", "\u00a0", " "))'
            if at >= len(preparation.numbers):
                self._category(at, name)
            elif is_tick_box(model, name):
                self._tick_box(at, name)
            else:
                self._number(at, name)
        for step in arithmetic.steps:
            for name, formula in step.formulas.items():
                self.formulas[name] = formula.replace("LEAST(", "MIN(").replace("GREATEST(", "MAX(")
        costs = f"{arithmetic.costs[0]}:{arithmetic.costs[-1]}"
        self.formulas[f"{PREFIX}nearest"] = f"MATCH({arithmetic.lowest}, {costs}, 0)"
        names, numbers = self._add([(cluster.name, cluster.id) for cluster in model.clusters])
        faults = " + ".join(name for name in self.formulas if name.startswith(f"{PREFIX}fault"))
        self.formulas[f"{PREFIX}faults"] = faults or "0"
        ready = f"AND({PREFIX}faults = 0, {arithmetic.placed} = 1)"
        why = f'IF({PREFIX}faults > 0, "An answer is not a number", "Too few answers so far")'
        self.number = f'IF({ready}, INDEX({numbers}, {PREFIX}nearest), "")'
        self.name = f"IF({ready}, INDEX({names}, {PREFIX}nearest), {why})"

    def _number(self, at: int, name: str) -> None:
        preparation, answer, typed = self.model.preparation, _answer(at), f"{PREFIX}typed_{at + 1}"
        scale = next((scale for scale in preparation.word_scales if scale.name == name), None)
        nothing = "0" if name in preparation.zero_blanks else '""'
        words = self._lookup(scale_numbers(scale) if scale else {}, _lower(at), nothing)
        self.formulas[typed] = (
            f"IF(ISLOGICAL({answer}), 1 * {answer}, IF(ISNUMBER({answer}), {answer}, {words}))"
        )
        if scale:
            self._offer(name, [text for text, _ in scale.answers])
        else:
            is_fault = f'AND({_text(at)} <> "", ISTEXT({answer}))'
            self.formulas[f"{PREFIX}fault_{at + 1}"] = f"IF({is_fault}, 1, 0)"
        tests = [f"{typed} <> {literal(code)}" for code in dict(preparation.markers).get(name, ())]
        self.formulas[known(at)] = f"IF(AND({', '.join([f'ISNUMBER({typed})', *tests])}), 1, 0)"
        self.formulas[cell(at)] = f"IF({known(at)} = 1, {typed}, 0)"

    def _tick_box(self, at: int, name: str) -> None:
        ticked = self._lookup(dict.fromkeys(sorted(UNTICKED - {""}), 0), _lower(at), "1")
        self.formulas |= {known(at): "1", cell(at): f'IF({_text(at)} = "", 0, {ticked})'}
        self._offer(name, ["Yes", "No"])

    def _category(self, at: int, name: str) -> None:
        preparation, text = self.model.preparation, _text(at)
        category = preparation.categories[at - len(preparation.numbers)]
        spellings, codes = Spellings.of(category), dict(preparation.markers).get(name, ())
        number = f"{PREFIX}typed_{at + 1}"
        self.formulas[number] = f'IFERROR(VALUE({text}), "")'
        tests = [f'{text} = ""', *(f"{number} = {literal(code)}" for code in codes)]
        self.formulas[known(at)] = f"IF(OR({', '.join(tests)}), 0, 1)"
        code = self._lookup(spellings.whole, f'{number}&""', str(spellings.other))
        code = self._lookup(spellings.lowered, _lower(at), code)
        code = self._lookup(spellings.exact, text, code)
        self.formulas[cell(at)] = f"IF({known(at)} = 1, {code}, 0)"
        self._offer(name, category.levels)

    def _offer(self, name: str, choices: Sequence[str]) -> None:
        self.choices[name] = choices, self._add([(choice, 0) for choice in choices])[0]

    def _add(self, entries: Sequence[tuple[str, float]]) -> tuple[str, str]:
        """Add a table, and give the cells of its texts and of its numbers."""
        first = len(self.table) + 1
        self.table += entries
        return f"$G${first}:$G${len(self.table)}", f"$H${first}:$H${len(self.table)}"

    def _lookup(self, numbers: Mapping[str, float], key: str, otherwise: str) -> str:
        """MATCH and VLOOKUP would take a star or a question mark in the text for a wildcard."""
        if not numbers:
            return otherwise
        texts, values = self._add(list(numbers.items()))
        same = f"EXACT(TRIM({texts}), {key})"
        count = f"SUMPRODUCT(1 * {same})"
        return f"IF({count} > 0, SUMPRODUCT({same} * {values}) / {count}, {otherwise})"


def _form(
    book: Any, page: Any, working: _Working, found: Shortlist, glossary: Glossary, word: str
) -> None:
    def style(**settings: Any) -> Any:
        return book.add_format({"valign": "top", "align": "left", "text_wrap": True} | settings)

    model, preparation = working.model, working.model.preparation
    rows = {name: row for row, name in enumerate(found.columns[: found.count], _FIRST_ANSWER_ROW)}
    cells = {_answer(at): f"$B${rows[name]}" for at, name in enumerate(model.features)}
    cells |= {name: f"$F${row}" for row, name in enumerate(working.formulas, 1)}

    def write_formula(row: int, column: int, formula: str, look: Any = None) -> None:
        # With no stored result, a spreadsheet works one out on opening.
        text = re.sub(NAME, lambda name: cells[name[0]], formula).replace("e0", "")
        page.write_formula(row, column, f"={text}", look, "")

    result = style(bold=True, font_size=13, bg_color="#E3EEF9")
    for row, label, formula in (
        (_RESULT_ROW - 1, word.capitalize(), working.number),
        (_RESULT_ROW, "Its name", working.name),
    ):
        page.write_string(row, 0, label, result)
        page.merge_range(row, 1, row, 2, "", result)
        write_formula(row, 1, formula, result)
        page.set_row(row, 20)
    head = style(**HEAD_STYLE)
    page.write_row(_FIRST_ANSWER_ROW - 2, 0, ["Question", "Answer", "What to type"], head)

    box = {"bg_color": "#FFF6D5", "border": 1, "border_color": "#C6CBD1"}
    numbers = preparation.clean(found.frame[[number.name for number in preparation.numbers]])
    for name, row in rows.items():
        if name in working.choices:
            choices, source = working.choices[name]
            hint = listed(map(one_line, choices), "or", limit=6)
            rule = {"validate": "list", "source": f"={source}", "show_error": False}
            page.data_validation(row - 1, 1, row - 1, 1, rule)
        else:
            hint = glossary.scale(name) or _number_hint(numbers[name].dropna().astype(float))
        if name in preparation.zero_blanks or is_tick_box(model, name):
            hint += ". A blank counts as none"
        question = ": ".join(filter(None, [name, glossary.questions.get(name)]))
        write_cell(page, row - 1, 0, question, style())
        # A category is typed as text, so that 01 stays 01 and =A is no formula.
        kind = "General" if name in numbers else "@"
        page.write_blank(row - 1, 1, None, style(**box, num_format=kind))
        write_cell(page, row - 1, 2, hint, style(**NOTE_STYLE))

    for row, (name, formula) in enumerate(working.formulas.items()):
        page.write_string(row, _WORKING, name.removeprefix(PREFIX))
        write_formula(row, _WORKING + 1, formula)
    for row, (text, number) in enumerate(working.table):
        write_cell(page, row, _WORKING + 2, text)
        page.write_number(row, _WORKING + 3, number)
    page.set_column(_WORKING, _WORKING + 3, 14, None, {"hidden": True})
    page.print_area(0, 0, _FIRST_ANSWER_ROW + len(rows) - 2, 2)
    page.freeze_panes(_FIRST_ANSWER_ROW - 1, 0)
    page.set_selection(_FIRST_ANSWER_ROW - 1, 1, _FIRST_ANSWER_ROW - 1, 1)


def _number_hint(values: pd.Series) -> str:
    """The steps of a rating, or else the order of size. Neither rests on a single row."""
    counts = values.value_counts()
    steps = counts.index[counts >= FEWEST_CELLS]
    if 1 < len(steps) <= len(counts) <= _MOST_STEPS and not (steps % 1).any():
        return f"A whole number, usually from {steps.min():.0f} to {steps.max():.0f}"
    if len(values) < FEWEST_CELLS:
        return "A number"
    return f"A number; the average is about {float(f'{values.mean():.2g}'):,.15g}"


def _answer(position: int) -> str:
    return f"{PREFIX}answer_{position + 1}"


def _text(position: int) -> str:
    return f"{PREFIX}text_{position + 1}"


def _lower(position: int) -> str:
    return f"LOWER({_text(position)})"
