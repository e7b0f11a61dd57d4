"""The program that runs a report's cells: IPython's kernel, with its steps logged to a file."""

import gc
import logging
import sys

from ipykernel.kernelapp import IPKernelApp


def serve(connection_file: str, steps_file: str) -> None:
    gc.set_threshold(200_000)  # by default, a fifth of the libraries' import is spent collecting
    logger = logging.getLogger("kmeans_toolkit")
    logger.addHandler(logging.FileHandler(steps_file, encoding="utf-8", errors="replace"))
    logger.setLevel(logging.INFO)
    logger.propagate = False
    sys.path.append("")  # last, so that a stray pandas.py in the user's folder shadows nothing
    IPKernelApp.launch_instance(
        [
            f"--f={connection_file}",
            "--HistoryManager.enabled=False",
            "--InteractiveShell.xmode=Plain",
            "--InteractiveShellApp.ignore_cwd=True",
            "--InteractiveShellApp.exec_PYTHONSTARTUP=False",
        ]
    )


if __name__ == "__main__":
    serve(*sys.argv[1:])
