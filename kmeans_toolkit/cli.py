"""The `kmeans-toolkit` command. Each subcommand imports what it needs, so that --help is quick.

Cyclopts makes a subcommand's arguments from its signature, and its help from its docstring.
"""

import atexit
import gc
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import App, CycloptsError, Parameter, UnknownOptionError, UnusedCliTokensError

from kmeans_toolkit.errors import InputError, unknown
from kmeans_toolkit.flags import Whole, attach_values, flags_of, option_values
from kmeans_toolkit.options import Options, ReadOptions
from kmeans_toolkit.reporting import ReportError, printable
from kmeans_toolkit.saving import save_file

if TYPE_CHECKING:
    OptionFlags = dict[str, Any] | None
    ReadFlags = OptionFlags
else:
    OptionFlags, ReadFlags = flags_of(Options), flags_of(ReadOptions)

app = App(
    name="kmeans-toolkit",
    help="From a table to a cluster report.",
    help_format="plaintext",
    default_parameter=Parameter(
        allow_repeating=True,  # the last one wins, so ARGS can override what make passes
        json_list=False,  # a column's name may start with a bracket
        json_dict=False,
        negative_bool=(),
        negative_iterable=(),
        show_default=False,
    ),
    print_error=False,
    exit_on_error=False,
    suppress_keyboard_interrupt=False,
    result_action="return_none",
)


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command. The status is 2 for bad input, 1 for any other failure, 130 if stopped."""
    if argv is None:
        _own_the_process()
    try:
        app(attach_values(sys.argv[1:] if argv is None else argv))
    except CycloptsError as error:
        return _fail(_usage_message(error), 2)
    except InputError as error:
        return _fail(error, 2)
    except (ReportError, OSError) as error:
        return _fail(error, 1)
    except Exception as error:
        return _fail(f"failed with {type(error).__name__}: {error}", 1)
    except KeyboardInterrupt:
        return _fail("stopped before the end.", 130)
    return 0


def _own_the_process() -> None:
    gc.set_threshold(200_000)  # imports make many objects and no garbage
    atexit.register(gc.freeze)  # nor need they be collected on the way out
    for name in ("SIGTERM", "SIGHUP"):  # clean up as after Ctrl-C, unless nohup says to carry on
        if (number := getattr(signal, name, None)) and signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, signal.default_int_handler)
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    # JupyterLab installs this optional part of jsonschema. Notebooks never use it, and importing
    # it takes over a second.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
    if sys.argv[1:2] == ["report"]:  # papermill would load Arrow and NumPy, only to reach HDFS
        sys.modules.setdefault("pyarrow.fs", None)  # type: ignore[arg-type]


def _fail(message: object, status: int) -> int:
    print(f"kmeans-toolkit: {printable(message)}", file=sys.stderr)
    return status


@app.command
def report(
    data: str | None = None,
    /,
    *,
    out: str | None = None,
    config: str | None = None,
    template: str | None = None,
    settings: Annotated[tuple[str, ...], Parameter(name="--set", metavar="NAME=VALUE")] = (),
    if_changed: bool = False,
    quiet: bool = False,
    flags: OptionFlags = None,
) -> None:
    """Write an HTML cluster report.

    Parameters
    ----------
    data
        a file, a folder or a bundled table: iris, digits, wine or customers
    out
        the output folder (default: reports/NAME)
    config
        a YAML parameter file; flags win over it
    template
        the name or path of the notebook to run (default: table)
    settings
        a template's own option
    if_changed
        do nothing if the report is up to date
    quiet
        show no progress
    """
    from kmeans_toolkit.reporting import build, folder, jobs

    job = folder.placed(jobs.plan(data, out, config, template, option_values(flags, settings)))
    if if_changed and folder.is_current(job):
        print(f"{printable(job.name)} is up to date.")
        return
    page = build.run(job, progress=not quiet)
    summary = folder.read_summary(job)
    if headline := summary.get("headline"):
        print(printable(headline))
    _warn(summary.get("warnings", ()))
    print(printable(page))


@app.command
def inspect(data: str, /, *, flags: OptionFlags = None) -> None:
    """Show how a file is read, and each column's role.

    Parameters
    ----------
    data
        a file, a folder or a bundled table: iris, digits, wine or customers
    """
    from kmeans_toolkit.preparation.logs.owners import log_warnings
    from kmeans_toolkit.preparation.logs.summary import Log, Summary
    from kmeans_toolkit.preparation.roles import assign_roles
    from kmeans_toolkit.reading.table import load_table

    options = Options.parse(option_values(flags))
    table = (
        Log.load(data, options).summarised(options) if options.per else load_table(data, options)
    )
    for note in (*table.notes, *(table.steps if isinstance(table, Summary) else ())):
        print(printable(note))
    print("{:,} rows, {:,} columns\n".format(*table.frame.shape))
    rows = [("column", "role", "kind", "reason")] + [
        (printable(column.name), column.role, column.kind, printable(column.reason))
        for column in assign_roles(table.frame, table.with_own_label(options), table.value_labels)
    ]
    widths = [min(40, max(map(len, cells))) for cells in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(map(str.ljust, row, widths)).rstrip())
    _warn(log_warnings(table.frame))


@app.command
def score(
    model: str, data: str, /, *, out: str, spark: str | None = None, flags: ReadFlags = None
) -> None:
    """Place new rows in a saved model's clusters.

    Parameters
    ----------
    model
        a report's model.json
    data
        a file, a folder or a bundled table: iris, digits, wine or customers
    out
        a .csv, .tsv, .txt, .gz, .xlsx, .parquet, .json or .jsonl file
    spark
        a Spark master to run on; --out is then a Parquet folder
    """
    options = Options.parse(option_values(flags) | {"spark": spark})
    if spark:
        _score_on_spark(model, data, out, spark, options)
        return
    path = _output_file(out, model, data)

    from kmeans_toolkit.model.saved import Model
    from kmeans_toolkit.preparation.logs.summary import table_for
    from kmeans_toolkit.reading.writing import format_of

    format_of(path)  # refused before the work
    saved = Model.load(model)
    scored = saved.score(table_for(data, saved.recipe, saved.features, options))
    with _writing(path):
        scored.save(path)
    _warn(scored.warnings)
    print(printable(path))


def _score_on_spark(model: str, data: str, out: str, master: str, options: Options) -> None:
    from kmeans_toolkit.model.saved import Model
    from kmeans_toolkit.spark.source import score_on_spark

    path = Path(out).expanduser().resolve()
    _warn(score_on_spark(Model.load(model), data, path, master, options))
    print(printable(path))


@app.command
def sql(model: str, /, *, table: str = "data", dialect: str = "duckdb") -> None:
    """Print a saved model as one SQL query.

    Parameters
    ----------
    model
        a report's model.json or model-short.json
    table
        the table or view to score, such as shop.customers (default: data)
    dialect
        duckdb (the default), sqlite, postgres, spark, bigquery, snowflake or tsql
    """
    from kmeans_toolkit.model.saved import Model

    query = Model.load(model).to_sql(table, dialect)
    sys.stdout.flush()
    sys.stdout.buffer.write(query.encode())  # a narrower encoding would change its text


@app.command
def quantize(image: str, /, *, k: Whole = 16, out: str = "", seed: Whole = 0) -> None:
    """Reduce a picture to an indexed PNG.

    Parameters
    ----------
    image
        a PNG, JPEG, TIFF, WebP or other picture
    k
        the number of colours, up to 256 (default: 16)
    out
        the PNG file to write (default: NAME-K.png)
    seed
        the random seed (default: 0)
    """
    name = out or f"{Path(image).stem}-{k}.png"
    path = _output_file(name, image)
    if path.suffix.lower() != ".png":
        raise InputError(f"--out cannot be {name!r}. Give a name that ends in .png.")

    from kmeans_toolkit.applications.images.colours import reduce_colours
    from kmeans_toolkit.applications.images.reading import load_picture

    result = reduce_colours(load_picture(image), k, seed)
    with _writing(path):
        save_file(path, "picture", lambda draft: draft.write_bytes(result.png))
    print(f"Colours: {len(result.palette)}. PSNR: {result.psnr:.1f} dB. {len(result.png):,} bytes.")
    print(printable(path))


@app.command
def template(name: str, /, *, out: str = ".") -> None:
    """Copy a template notebook out, to edit.

    Parameters
    ----------
    name
        a shipped template, such as table
    out
        the file to write (default: NAME.ipynb)
    """
    from kmeans_toolkit.reporting.templates import find_template

    original = find_template(name)
    copy = Path(out).expanduser()
    if copy.is_dir():
        copy /= original.name
    try:
        with copy.open("xb") as file:
            file.write(original.read_bytes())
    except FileExistsError:
        raise InputError(f"{str(copy)!r} exists already. Give another file as --out.") from None
    print(printable(copy))


def _output_file(name: str, *inputs: str) -> Path:
    out = Path(name).expanduser().resolve()
    if out.exists() and not out.is_file():
        raise InputError(f"{name!r} is not a file. Give a file's path as --out.")
    for given in (Path(path).expanduser() for path in inputs):
        if out.exists() and given.exists() and out.samefile(given):
            raise InputError(f"--out would overwrite the input {str(given)!r}. Give another file.")
    return out


@contextmanager
def _writing(out: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"Cannot write {str(out)!r}: {error.strerror or error}. Give another file as --out."
        ) from error


def _warn(warnings: Sequence[str]) -> None:
    for warning in warnings:
        print(f"Warning: {printable(warning)}", file=sys.stderr)


def _usage_message(error: CycloptsError) -> str:
    """One line with the fix. Cyclopts' own wording for a stray word gives none."""
    if isinstance(error, UnknownOptionError):
        flags = [name for one in error.argument_collection for name in one.names if name[0] == "-"]
        word = error.token.keyword or error.token.value
        return str(unknown("option", word.partition("=")[0], flags))
    if isinstance(error, UnusedCliTokensError) and error.unused_tokens:
        return (
            f"Unexpected argument {error.unused_tokens[0]!r}. Quote values that hold spaces, "
            "and join a list with commas."
        )
    return f"{error} See {' '.join(['kmeans-toolkit', *(error.command_chain or ())])} --help."
