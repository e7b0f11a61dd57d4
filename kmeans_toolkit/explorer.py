"""A JupyterLab panel: pick columns, scaling and k, and watch the clusters follow."""

from collections.abc import Iterator
from contextlib import contextmanager
from html import escape
from pathlib import Path
from typing import Any, get_args

import ipywidgets as widgets

from kmeans_toolkit import plots
from kmeans_toolkit.analysis.naming import names_by_number
from kmeans_toolkit.analysis.pipeline import analyze, solve, study_table
from kmeans_toolkit.analysis.progress import Progress
from kmeans_toolkit.analysis.result import Analysis
from kmeans_toolkit.analysis.source import InMemory
from kmeans_toolkit.errors import InputError
from kmeans_toolkit.explain import Explanation
from kmeans_toolkit.model.saved import Model
from kmeans_toolkit.options import Options
from kmeans_toolkit.reading.table import load_table
from kmeans_toolkit.reporting import ReportError
from kmeans_toolkit.reporting.build import report
from kmeans_toolkit.sections.layout import Header, figure, side_by_side
from kmeans_toolkit.selection.methods import METHODS

_PLOT_SIZE = (5.2, 3.9)


def explore(source: Any, **options: Any) -> "Explorer":
    """Open a JupyterLab panel in which to try columns, scaling and k.

    Parameters
    ----------
    source : path, str, DataFrame or array
        The table, which must fit in memory.
    **options
        Those of `analyze`. They set where the panel starts.

    Returns
    -------
    Explorer
        A widget. Its `options` and `analysis` are those of the clusters on show.

    Examples
    --------
    >>> import kmeans_toolkit as kt
    >>> kt.explore("iris", k=3).options["k"]
    3
    """
    return Explorer(source, Options.parse(options))


class Explorer(widgets.VBox):
    def __init__(self, source: Any, options: Options) -> None:
        if METHODS[options.method].finds_k:
            raise InputError("Affinity propagation has no k to explore. Use analyze instead.")
        self._source, self._options = source, options
        self._table = load_table(source, options)
        self._previous = Model.load(options.previous) if options.previous else None
        self._prepare(options)
        self._busy = False

        columns = self._study.problem.columns
        offered = [
            c.name for c in columns if c.role in ("feature", "descriptor") and c.kind != "date"
        ]
        self._default_features = tuple(c.name for c in columns if c.role == "feature")
        self.features = widgets.SelectMultiple(
            options=offered, value=self._default_features, description="Columns", rows=8
        )
        scales = get_args(Options.model_fields["scale"].annotation)
        self.scale = widgets.Dropdown(options=scales, value=options.scale, description="Scaling")
        k = options.fixed_k or self._study.choice.useful_k
        most = self._study.problem.rows.distinct(max(20, k, len(self._study.choice.fits)))
        self.k = widgets.IntSlider(k, min=1, max=most, description="k", continuous_update=False)
        self.out = widgets.Text(description="Folder", placeholder="reports/NAME")
        self.write = widgets.Button(description="Write the report")
        self.status, self.view, self.names = widgets.HTML(), widgets.HTML(), widgets.VBox()
        controls = widgets.VBox([self.scale, self.k, self.out, self.write])
        top = widgets.HBox([self.features, controls], layout={"flex_flow": "row wrap"})
        super().__init__([top, self.status, self.view, self.names])

        self._fit(names_by_number(options, self._previous))
        self.features.observe(self._on_columns, "value")
        self.scale.observe(self._on_columns, "value")
        self.k.observe(self._on_k, "value")
        self.write.on_click(self._on_write)

    @property
    def options(self) -> dict[str, Any]:
        """What to pass to `analyze` or `report` for the clusters on show."""
        options = self._options.changed() | {"scale": self.scale.value, "names": self._given_names}
        options["k"] = self.k.value
        if self.k.value == self._study.choice.useful_k and self._options.k == "auto":
            options["k"] = "auto"
        if self.features.value != self._default_features:
            options["features"] = list(self.features.value)
        return options

    @property
    def analysis(self) -> Analysis:
        return analyze(self._table, **self.options)

    @contextmanager
    def _working(self, doing: str) -> Iterator[None]:
        """A widget's callback has no cell to show an error in, so the status line shows it."""
        self.status.value, self._busy = f"<i>{doing}…</i>", True
        try:
            yield
        except (InputError, ReportError) as error:
            self.status.value = f'<b role="alert">{escape(str(error))}</b>'
        finally:
            self._busy = False

    def _prepare(self, options: Options) -> None:
        any_k = options.model_copy(update={"k": "auto"})  # the slider sets it afterwards
        self._study = study_table(InMemory(self._table), any_k, self._previous, Progress())

    def _on_columns(self, _: object) -> None:
        with self._working("Choosing k"):
            if not self.features.value:
                raise InputError("No column is selected. Select at least one.")
            self._prepare(Options.parse(self.options))
            self.k.max = max(self.k.max, self._study.choice.useful_k)
            if self._options.k == "auto":
                self.k.value = self._study.choice.useful_k
            self._fit({})

    def _on_k(self, _: object) -> None:
        if not self._busy:
            with self._working("Clustering"):
                self._fit({})

    def _fit(self, names: dict[int, str]) -> None:
        self._given_names = names
        study = self._study.under(Options.parse(self.options))
        explanation = solve(study, Progress()).explanation
        self.view.value = _drawing(explanation)
        for box in self.names.children:
            box.close()
        self.names.children = [
            self._name_box(c.number, c.name, c.size) for c in explanation.clusters
        ]
        choice, k = study.choice, len(explanation.clusters)
        verdict = f"Recommended: k={choice.k}." if choice.k > 1 else "No natural groups."
        self.status.value = escape(f"Showing k={k}. {verdict} {choice.reason}")

    def _name_box(self, number: int, name: str, size: int) -> widgets.Text:
        box = widgets.Text(
            name,
            description=f"{number} ({size:,} rows)",
            style={"description_width": "9em"},
            layout={"width": "min(40em, 95%)"},
        )

        def rename(change: Any) -> None:
            self._given_names = {n: text for n, text in self._given_names.items() if n != number}
            if change.new.strip():
                self._given_names[number] = change.new

        box.observe(rename, "value")
        return box

    def _on_write(self, _: object) -> None:
        with self._working("Writing the report"):
            out = Path(self.out.value) if self.out.value.strip() else None
            page = report(self._source, out=out, **self.options)
            self.status.value = f"Wrote <code>{escape(str(page))}</code>"


def _drawing(explanation: Explanation) -> str:
    panels = [
        figure(plots.pca(explanation, plots.style.blank_axes(_PLOT_SIZE)), "Map of the rows.")
    ]
    if explanation.telling(1):
        heat = plots.profiles(explanation, plots.style.blank_axes(_PLOT_SIZE))
        panels.append(figure(heat, "Each cluster’s means."))
    title = f"{len(explanation.clusters)} clusters of {explanation.rows:,} rows"
    return Header(title=title, body=[side_by_side(*panels)], compact=True)._repr_html_()
