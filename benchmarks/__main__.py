"""Run benchmarks and print Markdown tables: `make bench ARGS="lloyd optimum --data FOLDER"`."""

import argparse
import inspect
from importlib import import_module
from pathlib import Path

USUAL = (
    "lloyd",
    "optimum",
    "choosing",
    "learning",
    "diagnostics",
    "metrics",
    "reading",
    "logs",
    "reports",
    "shortlist",
    "features",
    "images",
    "documents",
)

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("names", nargs="*", help=f"any of {', '.join(USUAL)} (the default), or spark")
parser.add_argument("--data", type=Path, help="a folder of labelled sets; see docs/performance.md")
parser.add_argument("--known", type=Path, help="a folder of real tables with their classes")
parser.add_argument("--survey", type=Path, help="a survey's file, for the short list")
arguments = parser.parse_args()
for name in arguments.names or USUAL:
    if name not in (*USUAL, "spark"):
        parser.error(f"there is no benchmark {name!r}")
    main = import_module(f"benchmarks.{name}").main
    main(
        **{
            key: value
            for key, value in vars(arguments).items()
            if key in inspect.signature(main).parameters
        }
    )
