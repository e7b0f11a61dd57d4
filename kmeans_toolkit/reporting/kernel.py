"""The program that runs a report's cells: IPython's kernel, with its steps logged to a file."""

import gc
import logging
import sys
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module


def serve(connection_file: str, steps_file: str) -> None:
    gc.set_threshold(200_000)  # by default, a fifth of the libraries' import is spent collecting
    sys.modules["debugpy"] = None  # type: ignore[assignment]  # slow to import, and never used

    from ipykernel.kernelapp import IPKernelApp

    logger = logging.getLogger("kmeans_toolkit")
    logger.addHandler(logging.FileHandler(steps_file, encoding="utf-8", errors="replace"))
    logger.setLevel(logging.INFO)
    logger.propagate = False
    sys.path.append("")  # last, so that a stray pandas.py in the user's folder shadows nothing
    app = IPKernelApp.instance()
    app.initialize(
        [
            f"--f={connection_file}",
            "--HistoryManager.enabled=False",
            "--InteractiveShell.xmode=Plain",
            "--InteractiveShellApp.ignore_cwd=True",
            "--InteractiveShellApp.exec_PYTHONSTARTUP=False",
        ]
    )
    # papermill takes a while to load and to greet the kernel. The libraries load meanwhile, and
    # cells wait for that, as two threads that import at once can see half-made modules.
    loading = ThreadPoolExecutor(1).submit(import_module, "kmeans_toolkit.analysis.pipeline")
    assert app.shell is not None
    app.shell.events.register("pre_execute", loading.exception)
    app.start()


if __name__ == "__main__":
    serve(*sys.argv[1:])
