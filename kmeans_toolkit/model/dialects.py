"""What differs between SQL engines and is beyond sqlglot: reading a cell, and chaining steps."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from sqlglot import exp, parse_one

from kmeans_toolkit.errors import InputError, unknown

_SPACES = "' ' || CHR(9) || CHR(10) || CHR(13) || CHR(160)"
_ESCAPED_SPACES = r"' \t\n\r\u00a0'"
_ASINH = "SIGN({0}) * LOG(ABS({0}) + SQRT(POWER({0}, 2) + 1))"  # SQL Server has none
_TABLE_PART = r'"(?:[^"]|"")+"|`[^`]+`|\[[^\]]+\]|[^."`\[]+'


@dataclass(frozen=True)
class Dialect:
    """In each template, {0} is a column of any type, or an expression."""

    name: str  # sqlglot's
    double: str
    text: str
    trimmed: str  # of text
    is_text: str
    number: str  # fails on other text, as Python does
    number_or_null: str  # of text
    null_for_nan: str = "NULLIF({0}, CAST('NaN' AS FLOAT))"
    # Steps are joined sideways, or else are common table expressions that carry the row along.
    lateral: str = ""
    row: tuple[str, str] = ("", "")  # how the row is packed, and unpacked
    most_columns: float = math.inf  # in one SELECT
    advice: str = ""  # a comment above the query
    # An optimiser that pastes each formula into the next would never finish. These stop it.
    step_fence: str = ""
    filter_fence: str = "{0}"
    # sqlglot would misread these, or guard each argument against NULL at quadratic length.
    functions: tuple[tuple[str, str], ...] = ()
    fold: Callable[[str], str] = str  # what becomes of a name without quotes
    unsafe: str = "\0"  # matches names that quotes do not protect

    def identifier(self, name: str) -> str:
        """A column's name, quoted."""
        if found := re.search(self.unsafe, name):
            raise InputError(
                f"The name {name!r} holds {found[0]!r}, which {self.name} SQL cannot quote. "
                "Rename it."
            )
        return exp.to_identifier(name, quoted=True).sql(self.name)

    def table(self, name: str) -> str:
        """A name such as `shop.customers`, whose parts may be in any engine's quotes."""
        if not isinstance(name, str) or not name.strip():
            raise InputError(f"table cannot be {name!r}. Give the name of the table to score.")
        if not re.fullmatch(rf"(?:{_TABLE_PART})(?:\.(?:{_TABLE_PART}))*", name):
            return self.identifier(name)
        parts = []
        for part in re.findall(_TABLE_PART, name):
            if part[0] in '"`[':
                part = part[1:-1].replace('""', '"')
            elif part.isidentifier():
                part = self.fold(part)
            parts.append(self.identifier(part))
        return ".".join(parts)

    def string(self, text: str) -> str:
        """Text as a literal."""
        if "\0" in text:
            raise InputError(f"{text!r} holds a NUL character, which SQL cannot take. Remove it.")
        if self.name == "spark" and "${" in text:  # Spark substitutes variables even in quotes
            return f"CONCAT({', '.join(map(self.string, re.split(r'(?<=[$])(?=[{])', text)))})"
        return "N" * (self.name == "tsql") + exp.Literal.string(text).sql(self.name)

    def formula(self, text: str) -> str:
        """One of the model's formulas."""
        for common, own in self.functions:
            text = text.replace(f"{common}(", f"{own}(")
        if not re.search(r"\w\(", text):  # every engine writes plain arithmetic alike
            return text
        tree = parse_one(text, read=self.name)
        return tree.transform(self._rewritten, copy=False).sql(self.name, copy=False)

    def _rewritten(self, node: Any) -> Any:
        if isinstance(node, exp.Pow):  # sqlglot 25 gives PostgreSQL a - b ^ 2, without brackets
            return exp.Anonymous(this="POWER", expressions=[node.this, node.expression])
        if self.name == "tsql" and isinstance(node, exp.Func):
            found = re.fullmatch(r"ASINH\((.*)\)", node.sql(self.name))
            return exp.var(_ASINH.format(found[1])) if found else node
        return node


_DIALECTS = (
    Dialect(
        "duckdb",
        double="DOUBLE",
        text="CAST({0} AS TEXT)",
        trimmed=f"TRIM({{0}}, {_SPACES})",
        is_text="REGEXP_MATCHES(TYPEOF({0}), '^(VARCHAR|ENUM)')",
        number="CAST(CAST({0} AS TEXT) AS DOUBLE)",
        number_or_null="TRY_CAST({0} AS DOUBLE)",
        row=("km_input AS km_row", "km_row.*"),
        filter_fence="UNNEST([{0}])",
    ),
    Dialect(
        "sqlite",
        double="REAL",
        text="CAST({0} AS TEXT)",
        trimmed="TRIM({0}, CHAR(32, 9, 10, 13, 160))",
        is_text="TYPEOF({0}) = 'text'",
        # SQLite casts any text to 0. A bad JSON path is the one way to fail with a message.
        number="CASE WHEN {0} IS NULL OR CAST({0} AS NUMERIC) = {0} THEN CAST({0} AS REAL) "
        "ELSE JSON_EXTRACT('0', 'not a number: ' || {0}) END",
        number_or_null="CASE WHEN CAST({0} AS NUMERIC) = {0} THEN CAST({0} AS REAL) END",
        null_for_nan="{0}",
        most_columns=2_000,
        step_fence="LIMIT -1 OFFSET 0",
        functions=(("LEAST", "MIN"), ("GREATEST", "MAX")),
    ),
    Dialect(
        "postgres",
        double="DOUBLE PRECISION",
        text="CAST({0} AS TEXT)",
        trimmed=f"BTRIM({{0}}, {_SPACES})",
        is_text="JSONB_TYPEOF(TO_JSONB({0})) = 'string'",
        number="CAST(CAST({0} AS TEXT) AS DOUBLE PRECISION)",
        number_or_null="CASE WHEN {0} ~ '^-?[0-9]+([.][0-9]*)?$' "
        "THEN CAST({0} AS DOUBLE PRECISION) END",
        row=("km_input AS km_row", "(km_row).*"),
        most_columns=1_664,
        advice="/* On a large table, SET jit = off first: compiling this can take minutes. */\n",
        step_fence="OFFSET 0",
        fold=str.lower,
    ),
    Dialect(
        "spark",
        double="DOUBLE",
        text="CAST({0} AS STRING)",
        trimmed=f"BTRIM({{0}}, {_ESCAPED_SPACES})",
        is_text="TYPEOF({0}) RLIKE '^(string|char|varchar)'",
        number="CAST({0} AS DOUBLE)",
        number_or_null="TRY_CAST({0} AS DOUBLE)",
        row=("STRUCT(km_input.*) AS km_row", "km_row.*"),
        filter_fence="EXPLODE(ARRAY({0}))",
        unsafe=r"\0|\$\{",
    ),
    Dialect(
        "bigquery",
        double="FLOAT64",
        text="CAST({0} AS STRING)",
        trimmed="TRIM({0})",
        is_text="STARTS_WITH(TO_JSON_STRING({0}), '\"')",
        number="CAST(CAST({0} AS STRING) AS FLOAT64)",
        number_or_null="SAFE_CAST({0} AS FLOAT64)",
        null_for_nan="IF(IS_NAN({0}), NULL, {0})",
        row=("km_input AS km_row", "km_row.*"),
        unsafe=r"[\0\n\r`\\]",
    ),
    Dialect(
        "snowflake",
        double="DOUBLE",
        text="CAST({0} AS VARCHAR)",
        trimmed=f"TRIM({{0}}, {_SPACES})",
        is_text="IS_VARCHAR(TO_VARIANT({0}))",
        number="CAST(TO_VARIANT({0}) AS DOUBLE)",
        number_or_null="TRY_CAST({0} AS DOUBLE)",
        row=("km_input.*", "* EXCLUDE ({0})"),
        fold=str.upper,
    ),
    Dialect(
        "tsql",
        double="FLOAT",
        text="CAST({0} AS NVARCHAR(4000)) COLLATE Latin1_General_100_BIN2",
        trimmed="TRIM(NCHAR(32) + NCHAR(9) + NCHAR(10) + NCHAR(13) + NCHAR(160) FROM {0})",
        is_text="CAST(SQL_VARIANT_PROPERTY({0}, 'BaseType') AS SYSNAME) LIKE '%char'",
        number="CAST({0} AS FLOAT)",
        number_or_null="TRY_CAST({0} AS FLOAT)",
        null_for_nan="{0}",
        lateral="CROSS APPLY",
        functions=(("IF", "IIF"),),
    ),
)
_SYNONYMS = {"postgresql": "postgres", "sqlserver": "tsql", "mssql": "tsql", "databricks": "spark"}


def find_dialect(name: str) -> Dialect:
    """The dialect with this name, in any case."""
    dialects, plain = {d.name: d for d in _DIALECTS}, re.sub(r"[ _-]", "", str(name).lower())
    if (found := dialects.get(_SYNONYMS.get(plain, plain))) is None:
        raise unknown("dialect", name, dialects)
    return found
