"""Build a report: plan it, run its notebook, export the page and publish the files."""

import logging
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from kmeans_toolkit.reporting import folder, printable, unwritable
from kmeans_toolkit.reporting.jobs import Job, plan
from kmeans_toolkit.saving import PathLike

logger = logging.getLogger(__name__)


def report(
    source: Any = None,
    *,
    out: PathLike | None = None,
    config: PathLike | None = None,
    template: PathLike | None = None,
    progress: bool = False,
    **options: Any,
) -> Path:
    """Write a cluster report.

    Parameters
    ----------
    source : path, str, DataFrame or array, optional
        A file, the name of a bundled table, or the rows themselves. Without it, `config` or
        the template supplies the data.
    out : str or path, optional
        The folder. By default, reports/NAME.
    config : str or path, optional
        A YAML file of options. Arguments overrule it.
    template : str or path, optional
        A shipped template's name, or a notebook's path.
    progress : bool
        Whether to show each step on standard error.
    **options
        Those of `analyze`, and any other parameters that the template declares.

    Returns
    -------
    Path
        The HTML page.

    Examples
    --------
    >>> import kmeans_toolkit as kt
    >>> kt.report("iris", k=3).name
    'iris.html'
    """
    return run(folder.placed(plan(source, out, config, template, options)), progress)


def run(job: Job, progress: bool) -> Path:
    """Carry out a planned job. If it fails, the folder is left as it was."""
    started = time.monotonic()

    def say(step: str, level: int = logging.INFO) -> None:
        if progress:
            sys.stderr.write(f"{time.monotonic() - started:5.1f}s  {job.name}: {printable(step)}\n")
        else:
            logger.log(level, step)

    try:
        with folder.staging_folder(job.folder, say) as staging:
            folder.check_replaceable(job, [f"{job.name}.html", f"{job.name}.ipynb"])
            say(f"Running the {job.template.path.stem} template")
            kept = _build(job, staging, say)
    except OSError as error:
        raise unwritable(job.folder, error) from error
    for old, new in kept.items():
        say(f"Kept the earlier {old.name} as {new.name}", logging.WARNING)
    return job.folder / f"{job.name}.html"


def _build(job: Job, staging: Path, say: Callable[[str], None]) -> dict[Path, Path]:
    from kmeans_toolkit.reporting.execution import execute, inject

    recipe = job.recipe()  # taken first, so that an input edited during the run counts as changed
    parameters, for_rerun = dict(job.parameters), dict(job.parameters)
    if job.stored_table is not None:
        stored = staging / f"{job.name}.parquet"
        stored.write_bytes(job.stored_table)
        parameters["data"], for_rerun["data"] = str(stored), str(job.folder / stored.name)
    notebook = execute(job.template.notebook, parameters, staging, job.command, say)

    from kmeans_toolkit.reporting.page import render_page

    say("Writing the page")
    page = render_page(notebook, job.name)
    (staging / f"{job.name}.html").write_text(page, "utf-8", errors="replace")
    kept = folder.files_to_keep(job, staging)
    for old, new in kept.items():
        if parameters.get("previous") and old.samefile(parameters["previous"]):
            for_rerun["previous"] = str(new)
    if for_rerun != parameters:
        notebook = inject(notebook, for_rerun)
    folder.publish(job, staging, notebook, recipe, kept)
    return kept
