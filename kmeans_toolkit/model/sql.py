"""The model as one SELECT: read the cells, take the steps of `formulas`, name the cluster."""

from collections.abc import Iterable, Mapping

from kmeans_toolkit.errors import InputError
from kmeans_toolkit.model.dialects import Dialect, find_dialect
from kmeans_toolkit.model.formulas import PREFIX, Step, arithmetic_of, cell, known, literal
from kmeans_toolkit.model.saved import Model
from kmeans_toolkit.model.spellings import FLAGS, Spellings, is_tick_box, scale_numbers
from kmeans_toolkit.preparation.word_scales import WordScale
from kmeans_toolkit.reading.numerals import NO_NUMBER
from kmeans_toolkit.reading.ticks import UNTICKED

_INPUT, _CLUSTER = f"{PREFIX}input", f"{PREFIX}cluster"
# SQL cannot rename a column that may not be there.
_CLASH = (
    "/* If the table already has cluster or cluster_name, the new ones are the last two columns.\n"
    "     Score a view without the old ones, or those names may give the old values. */"
)


def to_sql(model: Model, table: str, dialect: str) -> str:
    """The query of `Model.to_sql`."""
    engine, arithmetic = find_dialect(dialect), arithmetic_of(model)
    steps = _reading(engine, model)
    for step in arithmetic.steps:
        formulas = {name: engine.formula(text) for name, text in step.formulas.items()}
        steps.append(Step(step.purpose, formulas))
    cases = {f"{arithmetic.placed} = 0": "NULL"} | {
        f"{cost} = {arithmetic.lowest}": cluster.id
        for cost, cluster in zip(arithmetic.costs, model.clusters, strict=True)
    }
    nearest = engine.filter_fence.format(_case("", cases))
    steps.append(Step("The nearest cluster; the first wins a tie", {_CLUSTER: nearest}))
    if (count := 1 + sum(len(step.formulas) for step in steps)) > engine.most_columns:
        raise InputError(
            f"This model needs {count:,} working columns, and {engine.name} allows "
            f"{engine.most_columns:,}. Use a short list of the columns, or the score command."
        )
    names = {str(number): engine.string(name) for number, name in model.names.items()}
    write = _joined_sideways if engine.lateral else _carried if engine.row[0] else _correlated
    return engine.advice + write(engine, engine.table(table), steps, names) + "\n"


def _reading(engine: Dialect, model: Model) -> list[Step]:
    """The steps from the table's columns to each feature's `cell` and `known`."""
    preparation = model.preparation
    markers, read, settled = dict(preparation.markers), {}, {}
    scales = {scale.name: scale for scale in preparation.word_scales}
    columns = [f"{_INPUT}.{engine.identifier(name)}" for name in preparation.features]

    def flag(condition: str) -> str:
        return f"CAST(CASE WHEN {condition} THEN 1 ELSE 0 END AS {engine.double})"

    for at, number in enumerate(preparation.numbers):
        value = _number(engine, columns[at], scales.get(number.name), not model.percent_points)
        if is_tick_box(model, number.name):
            unticked = ", ".join(map(engine.string, sorted(UNTICKED)))
            value = flag(f"LOWER({_trimmed(engine, columns[at])}) NOT IN ({unticked})")
        elif number.name in preparation.zero_blanks:
            value = f"COALESCE({engine.null_for_nan.format(value)}, 0)"
        read[cell(at)] = value
        # This is not true of NULL, infinity or NaN, which engines rank above every number.
        is_known = f"ABS({cell(at)}) < 1e308"
        if codes := markers.get(number.name):
            is_known += f" AND {cell(at)} NOT IN ({', '.join(map(literal, codes))})"
        settled[known(at)] = flag(is_known)
    for at, category in enumerate(preparation.categories, len(preparation.numbers)):
        text = f"{PREFIX}text_{at + 1}"
        read[text] = _trimmed(engine, columns[at])
        is_blank = f"COALESCE({text}, '') = ''"
        if codes := markers.get(category.name):
            listed = ", ".join(map(literal, codes))
            is_blank += f" OR {engine.number_or_null.format(text)} IN ({listed})"
        settled[known(at)] = f"1 - {flag(is_blank)}"
        settled[cell(at)] = _code(engine, Spellings.of(category), text, is_blank)
    return [Step("Read the model's columns", read), Step("Find the blanks", settled)]


def _number(engine: Dialect, column: str, scale: WordScale | None, has_percents: bool) -> str:
    text = f"LOWER(TRIM({engine.text.format(column)}))"
    blanks = ", ".join(map(engine.string, sorted(NO_NUMBER)))
    # As in reading a file, moving the point gives the nearest number. The space fails on 5%1.
    fraction = f"TRIM(REPLACE(REPLACE({text}, ' %', '%'), '%', 'e-2 '))"
    written = _case(
        "",
        {f"{text} IN ({blanks})": "NULL"},
        engine.number.format(fraction if has_percents else column),
    )
    value = _case("", {engine.is_text.format(column): written}, engine.number.format(column))
    value = _case(text, _quoted(engine, FLAGS), value)
    if scale is None:
        return value
    answers = _quoted(engine, {text: literal(n) for text, n in scale_numbers(scale).items()})
    in_words = _case(f"LOWER({_trimmed(engine, column)})", answers)
    return _case("", {engine.is_text.format(column): in_words}, value)


def _code(engine: Dialect, spellings: Spellings, text: str, is_blank: str) -> str:
    code = str(spellings.other)
    for subject, cases in (
        (engine.number_or_null.format(text), spellings.whole),
        (f"LOWER({text})", _quoted(engine, spellings.lowered)),
        (text, _quoted(engine, spellings.exact)),
        ("", {is_blank: 0}),
    ):
        code = _case(subject, cases, code) if cases else code
    return code


def _trimmed(engine: Dialect, column: str) -> str:
    return engine.trimmed.format(engine.text.format(column))


def _quoted(engine: Dialect, cases: Mapping[str, object]) -> Mapping[str, object]:
    return {engine.string(text): result for text, result in cases.items()}


def _case(subject: str, cases: Mapping[str, object], otherwise: object = None) -> str:
    parts = ["CASE", subject, *(f"WHEN {when} THEN {then}" for when, then in cases.items())]
    return " ".join(filter(None, [*parts, "" if otherwise is None else f"ELSE {otherwise}", "END"]))


def _carried(engine: Dialect, table: str, steps: list[Step], names: dict[str, str]) -> str:
    """Each step is a common table expression, which passes on the row."""
    packed, unpacked = engine.row
    helpers = ", ".join(name for step in steps for name in step.formulas)
    chain = _chain(engine, steps, [packed], f"FROM {table} AS {_INPUT}")
    ending = _ending(unpacked.format(helpers), _CLUSTER, names)
    return f"{chain}\n{ending}\nFROM {_step_name(len(steps))}"


def _joined_sideways(engine: Dialect, table: str, steps: list[Step], names: dict[str, str]) -> str:
    """Each step is a subquery of one row, which sees those before it."""
    joins = (
        f"{engine.lateral} (\n{_select(engine, step)}\n) AS {_step_name(number)}"
        for number, step in enumerate(steps, 1)
    )
    return "\n".join([_ending(f"{_INPUT}.*", _CLUSTER, names), f"FROM {table} AS {_INPUT}", *joins])


def _correlated(engine: Dialect, table: str, steps: list[Step], names: dict[str, str]) -> str:
    """SQLite has no lateral join, but the argument of a table function may see the row."""
    return (
        f"{_ending(f'{_INPUT}.*', f'{PREFIX}found.value', names)}\nFROM {table} AS {_INPUT}\n"
        f"LEFT JOIN JSON_EACH((\n{_chain(engine, steps, [], '')}\n"
        f"SELECT {_CLUSTER} FROM {_step_name(len(steps))}\n)) AS {PREFIX}found"
    )


def _chain(engine: Dialect, steps: list[Step], carried: list[str], source: str) -> str:
    parts = []
    for number, step in enumerate(steps, 1):
        parts.append(f"{_step_name(number)} AS (\n{_select(engine, step, carried, source)}\n)")
        carried, source = ["*"], f"FROM {_step_name(number)}"
    return "WITH " + ", ".join(parts)


def _select(engine: Dialect, step: Step, carried: Iterable[str] = (), source: str = "") -> str:
    values = [*carried, *(f"{formula} AS {name}" for name, formula in step.formulas.items())]
    lines = f"/* {step.purpose} */", "SELECT\n    " + ",\n    ".join(values), source
    return "\n".join(f"  {line}" for line in (*lines, engine.step_fence) if line)


def _ending(columns: str, cluster: str, names: dict[str, str]) -> str:
    named = "".join(f"\n    WHEN {number} THEN {name}" for number, name in names.items())
    return (
        f"SELECT\n  {columns},\n  {_CLASH}\n  {cluster} AS cluster,\n"
        f"  CASE {cluster}{named}\n  END AS cluster_name"
    )


def _step_name(number: int) -> str:
    return f"{PREFIX}step_{number}"
