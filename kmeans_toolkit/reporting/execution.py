"""Run a notebook through papermill, in a private kernel that never outlives the call."""

import asyncio
import json
import logging
import os
import re
import subprocess
import sys
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir
from typing import Any

from jupyter_client.kernelspec import KernelSpec
from jupyter_client.manager import KernelManager
from jupyter_core.utils import ensure_event_loop

from kmeans_toolkit.errors import InputError, TooFewRows
from kmeans_toolkit.options import COMMAND_VARIABLE, STAGING_VARIABLE
from kmeans_toolkit.reporting import ReportError
from kmeans_toolkit.reporting.parameters import with_values

KERNELSPEC = {"name": "python3", "display_name": "Python 3", "language": "python"}
PATIENCE_SECONDS = 300  # for a message from the kernel on a busy machine; cells have no limit
LONGEST_SOCKET_FOLDER = 60  # a socket's whole path is limited to about 100 bytes
_OBJECT_REPR = re.compile(r"(\[|\(|array\(|\s)*(<[A-Za-z_]|Text\()")
# Beside a figure, containers too: hist() returns its bins, and xlim() its limits.
_DRAWING_RESULT = re.compile(r"[<\[({]|array\(|Text\(")

# Failures are raised, so papermill need not print them as well.
logging.getLogger("papermill").addHandler(logging.NullHandler())


class _Kernel(KernelManager):
    """This interpreter, whichever kernels and IPython settings the user has installed."""

    def __init__(self, scratch: Path) -> None:
        super().__init__(
            client_class="jupyter_client.asynchronous.AsyncKernelClient",
            connection_file=str(scratch / "kernel.json"),
        )
        if os.name == "posix":  # TCP kernels race each other for ports
            self.transport, self.ip = "ipc", str(scratch / "ipc")
        self.steps_file = scratch / "steps"
        self.steps_file.touch()
        self.errors_file = scratch / "errors"
        self.clients: list[Any] = []

    def start(self, environment: Mapping[str, str]) -> None:
        with self.errors_file.open("wb") as errors:
            self.start_kernel(env=environment, stdout=subprocess.DEVNULL, stderr=errors)

    def stop(self) -> None:
        if self.has_kernel:
            self.shutdown_kernel(now=True)

    def last_error(self) -> str:
        """The last line on the kernel's standard error, which is where a traceback ends."""
        return self.errors_file.read_text(errors="replace").strip().rpartition("\n")[2]

    @property
    def kernel_spec(self) -> KernelSpec:
        return KernelSpec(**KERNELSPEC)

    def format_kernel_cmd(self, extra_arguments: list[str] | None = None) -> list[str]:
        program = [sys.executable, "-P", "-m", "kmeans_toolkit.reporting.kernel"]
        return [*program, self.connection_file, str(self.steps_file)]

    def client(self, **kwargs: Any) -> Any:
        # papermill leaves its client open when it was handed a running kernel.
        self.clients.append(super().client(**kwargs))
        return self.clients[-1]


def execute(
    template: dict[str, Any],
    parameters: Mapping[str, Any],
    staging: Path,
    command: str,
    say: Callable[[str], None],
) -> Any:
    """The executed notebook. Its files go to `staging`, and the steps that it logs to `say`."""
    too_long = os.name == "posix" and len(os.fsencode(gettempdir())) > LONGEST_SOCKET_FOLDER
    with TemporaryDirectory(prefix="kt-", dir="/tmp" if too_long else None) as scratch:
        kernel = _Kernel(Path(scratch))
        environment = os.environ | {
            STAGING_VARIABLE: str(staging),
            COMMAND_VARIABLE: command,
            "IPYTHONDIR": scratch,
            "MPLBACKEND": "module://matplotlib_inline.backend_inline",
            "PYTHONPATH": os.pathsep.join(filter(None, sys.path)),
        }
        environment.setdefault("SPARK_LOCAL_DIRS", scratch)  # Spark is killed with the kernel
        # papermill gets a thread of its own, so that Ctrl-C never lands inside its event loop.
        # So does the manager: jupyter_client 7 would re-enter and crash a notebook's own loop.
        with (
            ThreadPoolExecutor(1) as manager,
            ThreadPoolExecutor(1) as pool,
            kernel.steps_file.open("rb") as steps,
        ):
            try:
                manager.submit(kernel.start, environment).result()
                running = pool.submit(_run_cells, inject(template, parameters), kernel)
                # nbconvert is slow to import, and until the cells finish there is nothing to do.
                import kmeans_toolkit.reporting.page  # noqa: F401

                finished = False
                while not finished:
                    finished = bool(wait([running], timeout=0.05).done)
                    for line in steps:
                        say(line.decode(errors="replace").rstrip())
                return running.result()
            finally:
                manager.submit(kernel.stop).result()


def inject(notebook: dict[str, Any], parameters: Mapping[str, Any]) -> Any:
    """A copy of `notebook` whose parameters cell holds these values."""
    import nbformat
    from papermill.iorw import load_notebook_node
    from papermill.translators import PythonTranslator

    sources = {name: PythonTranslator.translate(value) for name, value in parameters.items()}
    text = json.dumps(with_values(notebook, sources))
    copy = nbformat.v4.upgrade(load_notebook_node(nbformat.reads(text, as_version=4)))
    copy.metadata.kernelspec = KERNELSPEC
    copy.metadata.papermill["parameters"] = dict(parameters)
    return copy


def _run_cells(notebook: Any, kernel: _Kernel) -> Any:
    import papermill
    from nbclient.exceptions import DeadKernelError

    # nbclient would make this loop, and leave it open with its tasks pending.
    with asyncio.Runner(loop_factory=ensure_event_loop):
        try:
            executed = papermill.execute_notebook(
                notebook,
                None,
                km=kernel,
                progress_bar=False,
                start_timeout=PATIENCE_SECONDS,
                iopub_timeout=PATIENCE_SECONDS,
                store_widget_state=False,
                record_timing=False,
            )
        except papermill.PapermillExecutionError as error:
            message = " ".join(error.evalue.split())
            if error.ename in (InputError.__name__, TooFewRows.__name__):
                raise InputError(message) from None
            raise ReportError(
                f"The template failed at In [{error.exec_count}] with {error.ename}: {message}"
            ) from error
        except DeadKernelError as error:
            raise ReportError(
                "The notebook's kernel died before the report was finished. "
                "If memory ran out, free some or use fewer rows or columns."
            ) from error
        except RuntimeError as error:
            raise ReportError(
                f"The notebook's kernel did not start: {kernel.last_error() or error}"
            ) from error
        finally:
            for client in kernel.clients:
                client.stop_channels()
    for cell in executed.cells:  # papermill takes a clean exit for success
        if any(output.get("ename") == SystemExit.__name__ for output in cell.get("outputs", ())):
            raise ReportError(
                f"The template called sys.exit() at In [{cell.execution_count}], before the "
                "report was finished. Remove that call, or raise an InputError that says why."
            )
        _drop_object_reprs(cell)
    del executed.metadata.papermill["input_path"]  # holds the whole notebook again
    return executed


def _drop_object_reprs(cell: Any) -> None:
    """Remove the value of a cell's last line if it means nothing to a reader, like `<Axes: >`."""
    shown = [output.get("data", {}) for output in cell.get("outputs", ())]
    has_figure = any(kind.startswith("image/") for data in shown for kind in data)
    unwanted = _DRAWING_RESULT if has_figure else _OBJECT_REPR
    if shown:
        cell.outputs = [
            output
            for output in cell.outputs
            if output.output_type != "execute_result"
            or set(output.data) != {"text/plain"}
            or not unwanted.match(output.data["text/plain"])
        ]
