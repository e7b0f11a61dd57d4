"""Say which step an analysis has reached: to the log and, in a notebook, with a bar."""

import logging
import os
import sys
from typing import Any, Self

from kmeans_toolkit.options import STAGING_VARIABLE

log = logging.getLogger(__name__)


class Progress:
    def __init__(self, steps: int = 0) -> None:
        """With no steps, there is no bar."""
        self._bar: Any = None
        self._begun = False
        if steps and _someone_is_watching():
            from tqdm.notebook import tqdm

            self._bar = tqdm(total=steps, leave=False, bar_format="{desc} {bar}")

    def begin(self, step: str) -> None:
        log.info(step)
        if self._bar is not None:
            self._bar.update(int(self._begun))
            self._bar.set_description_str(step)
        self._begun = True

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar is not None:
            self._bar.close()


def _someone_is_watching() -> bool:
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return hasattr(shell, "kernel") and STAGING_VARIABLE not in os.environ
