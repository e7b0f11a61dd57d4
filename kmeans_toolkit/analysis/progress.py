"""Say which step an analysis has reached: to the log and, in a notebook, with a bar."""

import logging
import os
import sys
from html import escape
from typing import Any, Self

from kmeans_toolkit.options import STAGING_VARIABLE

log = logging.getLogger(__name__)


class Progress:
    """The bar is plain HTML that is wiped at the end: a widget would stay in a saved notebook."""

    def __init__(self, steps: int = 0) -> None:
        """With no steps, there is no bar."""
        self._steps, self._done = steps, 0
        self._display: Any = None
        if steps and _someone_is_watching():
            from IPython.display import display

            self._display = display({"text/plain": ""}, raw=True, display_id=True)

    def begin(self, step: str) -> None:
        log.info(step)
        if self._display is not None:
            bar = f'<progress value="{self._done}" max="{self._steps}"></progress> {escape(step)}'
            self._display.update({"text/html": bar, "text/plain": step}, raw=True)
        self._done += 1

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._display is not None:
            self._display.update({"text/html": "", "text/plain": ""}, raw=True)


def _someone_is_watching() -> bool:
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return hasattr(shell, "kernel") and STAGING_VARIABLE not in os.environ
