"""The `kmeans-toolkit` command. Each subcommand imports what it needs, so that --help is quick."""

import argparse
import csv
import gc
import re
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any, NoReturn

from kmeans_toolkit.errors import InputError, unknown
from kmeans_toolkit.options import Options, ReadOptions
from kmeans_toolkit.reporting import ReportError, printable
from kmeans_toolkit.saving import save_file

LIST_OPTIONS = ("features", "exclude", "names")
DATA_HELP = "a file, a folder or a bundled table: iris, digits, wine or customers"


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command. The status is 2 for bad input, 1 for any other failure, 130 if stopped."""
    if argv is None:
        _own_the_process()
    try:
        arguments = _parse(argv)
        arguments.run(arguments)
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
    for name in ("SIGTERM", "SIGHUP"):  # clean up as after Ctrl-C, unless nohup says to carry on
        if (number := getattr(signal, name, None)) and signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, signal.default_int_handler)
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    # JupyterLab installs this optional part of jsonschema. Notebooks never use it, and importing
    # it takes over a second.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]


def _fail(message: object, status: int) -> int:
    print(f"kmeans-toolkit: {printable(message)}", file=sys.stderr)
    return status


def _report(arguments: argparse.Namespace) -> None:
    from kmeans_toolkit.reporting import build, folder, jobs

    options = _options(arguments)
    for setting in arguments.set:
        name, equals, value = setting.partition("=")
        if not equals:
            raise InputError(f"--set cannot be {setting!r}. Write it as NAME=VALUE.")
        options[name] = _split_list(name, [value]) if name in LIST_OPTIONS else value
    job = jobs.plan(arguments.data, arguments.out, arguments.config, arguments.template, options)
    job = folder.placed(job)
    if arguments.if_changed and folder.is_current(job):
        print(f"{printable(job.name)} is up to date.")
        return
    page = build.run(job, progress=not arguments.quiet)
    summary = folder.read_summary(job)
    if headline := summary.get("headline"):
        print(printable(headline))
    _warn(summary.get("warnings", ()))
    print(printable(page))


def _inspect(arguments: argparse.Namespace) -> None:
    from kmeans_toolkit.preparation.roles import assign_roles
    from kmeans_toolkit.reading.table import load_table

    options = Options.parse(_options(arguments))
    table = load_table(arguments.data, options)
    for note in table.notes:
        print(printable(note))
    print("{:,} rows, {:,} columns\n".format(*table.frame.shape))
    rows = [("column", "role", "kind", "reason")] + [
        (printable(column.name), column.role, column.kind, printable(column.reason))
        for column in assign_roles(table.frame, table.with_own_label(options))
    ]
    widths = [min(40, max(map(len, cells))) for cells in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(map(str.ljust, row, widths)).rstrip())


def _score(arguments: argparse.Namespace) -> None:
    options = Options.parse(_options(arguments))
    if options.spark:
        _score_on_spark(arguments, options.spark, options)
        return
    out = _output_file(arguments.out, arguments.model, arguments.data)

    from kmeans_toolkit.model.saved import Model
    from kmeans_toolkit.reading.table import load_table
    from kmeans_toolkit.reading.writing import format_of

    format_of(out)  # refused before the work
    scored = Model.load(arguments.model).score(load_table(arguments.data, options))
    with _writing(out):
        scored.save(out)
    _warn(scored.warnings)
    print(printable(out))


def _score_on_spark(arguments: argparse.Namespace, master: str, options: Options) -> None:
    from kmeans_toolkit.analysis.distributed import score_on_spark
    from kmeans_toolkit.model.saved import Model

    out = Path(arguments.out).expanduser().resolve()
    _warn(score_on_spark(Model.load(arguments.model), arguments.data, out, master, options))
    print(printable(out))


def _quantize(arguments: argparse.Namespace) -> None:
    name = arguments.out or f"{Path(arguments.image).stem}-{arguments.k}.png"
    out = _output_file(name, arguments.image)
    if out.suffix.lower() != ".png":
        raise InputError(f"--out cannot be {name!r}. Give a name that ends in .png.")

    from kmeans_toolkit.applications.images.colours import reduce_colours
    from kmeans_toolkit.applications.images.reading import load_picture

    result = reduce_colours(load_picture(arguments.image), arguments.k, arguments.seed)
    with _writing(out):
        save_file(out, "picture", lambda draft: draft.write_bytes(result.png))
    print(f"Colours: {len(result.palette)}. PSNR: {result.psnr:.1f} dB. {len(result.png):,} bytes.")
    print(printable(out))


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


def _template(arguments: argparse.Namespace) -> None:
    from kmeans_toolkit.reporting.templates import find_template

    original = find_template(arguments.name)
    copy = Path(arguments.out).expanduser()
    if copy.is_dir():
        copy /= original.name
    try:
        with copy.open("xb") as file:
            file.write(original.read_bytes())
    except FileExistsError:
        raise InputError(f"{str(copy)!r} exists already. Give another file as --out.") from None
    print(printable(copy))


def _warn(warnings: Sequence[str]) -> None:
    for warning in warnings:
        print(f"Warning: {printable(warning)}", file=sys.stderr)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message[0].upper()}{message[1:]}. See {self.prog} --help.")


def _parse(argv: Sequence[str] | None) -> argparse.Namespace:
    parser = _Parser(prog="kmeans-toolkit", description="From a table to a cluster report.")
    parser.add_argument("--version", action="version", version=version("kmeans-toolkit"))
    parser.set_defaults(run=lambda _: parser.print_help(), command=parser)
    commands = parser.add_subparsers(title="commands")

    def command(name: str, run: Any, text: str) -> argparse.ArgumentParser:
        added = commands.add_parser(name, help=text, description=text, allow_abbrev=False)
        added.set_defaults(run=run, command=added)
        return added

    add = (report := command("report", _report, "write an HTML cluster report")).add_argument
    add("data", metavar="DATA", nargs="?", help=DATA_HELP)
    add("--out", metavar="DIR", help="the output folder (default: reports/NAME)")
    add("--config", metavar="FILE.yml", help="a parameter file; flags win over it")
    add("--template", metavar="NAME_OR_PATH", help="the notebook to run (default: table)")
    add("--set", metavar="NAME=VALUE", action="append", default=[], help="a template's own option")
    add("--if-changed", action="store_true", help="do nothing if the report is up to date")
    add("--quiet", action="store_true", help="show no progress")
    _add_options(report, Options)

    inspect = command("inspect", _inspect, "show how a file is read, and each column's role")
    inspect.add_argument("data", metavar="DATA", help=DATA_HELP)
    _add_options(inspect, Options)

    score = command("score", _score, "place new rows in a saved model's clusters")
    score.add_argument("model", metavar="MODEL", help="a report's model.json")
    score.add_argument("data", metavar="DATA", help=DATA_HELP)
    formats = "a .csv, .tsv, .txt, .gz, .xlsx, .parquet, .json or .jsonl file"
    score.add_argument("--out", metavar="FILE", required=True, help=formats)
    score.add_argument("--spark", metavar="MASTER", help="run on Spark; --out is a Parquet folder")
    _add_options(score, ReadOptions)

    add = command("quantize", _quantize, "reduce a picture to an indexed PNG").add_argument
    add("image", metavar="IMAGE", help="a PNG, JPEG, TIFF, WebP or other picture")
    add("--k", type=int, default=16, help="the number of colours, up to 256 (default: 16)")
    add("--out", metavar="FILE.png", help="default: NAME-K.png")
    add("--seed", type=int, default=0, help="the random seed (default: 0)")

    template = command("template", _template, "copy a template notebook out, to edit")
    template.add_argument("name", metavar="NAME", help="a shipped template, such as table")
    template.add_argument("--out", metavar="FILE", default=".", help="default: NAME.ipynb")

    arguments, extra = parser.parse_known_args(argv)
    for word in extra:
        if word.startswith("--"):
            flags = re.findall(r"--[a-z-]+", arguments.command.format_help())
            raise unknown("option", word.partition("=")[0], dict.fromkeys(flags))
    if extra:
        raise InputError(
            f"Unexpected argument {extra[0]!r}. Quote values that hold spaces, "
            "and join a list with commas."
        )
    return arguments


def _add_options(parser: argparse.ArgumentParser, model: type[ReadOptions]) -> None:
    group = parser.add_argument_group("reading and analysis", argument_default=argparse.SUPPRESS)
    for name, field in model.model_fields.items():
        text = str(field.description)
        kind: dict[str, Any] = {}
        if field.annotation is bool:
            kind = {"action": argparse.BooleanOptionalAction}
        elif name in LIST_OPTIONS:
            kind = {"action": "append", "metavar": "A,B"}
        flags = dict.fromkeys([f"--{name.replace('_', '-')}", f"--{name}"])
        group.add_argument(*flags, dest=name, help=text.replace("%", "%%"), **kind)


def _options(arguments: argparse.Namespace) -> dict[str, Any]:
    return {
        name: _split_list(name, value) if name in LIST_OPTIONS else value
        for name, value in vars(arguments).items()
        if name in Options.model_fields
    }


def _split_list(name: str, values: list[str]) -> list[str] | dict[str, str]:
    """`a,b` and `"a, with a comma",b` are lists; names can also be given as `1=Loyal,3=New`."""
    items = [item for row in csv.reader(values, skipinitialspace=True) for item in row]
    numbered = [item for item in items if re.match(r"\d+=", item)]
    if name != "names" or not numbered:
        return items
    if len(numbered) < len(items):
        raise InputError(
            "--names numbers only some of its items. Number them all, and quote a whole item "
            "that holds a comma: '1=Loyal,\"3=Young, urban\"'."
        )
    return dict(item.split("=", 1) for item in items)
