"""The explorer's widgets. They pass edits to an `Exploration`, and draw what it then shows."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from html import escape
from pathlib import Path
from typing import Any, get_args
from urllib.parse import quote

import ipywidgets as widgets

from kmeans_toolkit.analysis.result import Analysis
from kmeans_toolkit.errors import InputError
from kmeans_toolkit.explorer import drawing
from kmeans_toolkit.explorer.exploration import Exploration, Shown
from kmeans_toolkit.options import Options
from kmeans_toolkit.reporting import ReportError

_SLIDER_REACH = 20  # clusters, unless more are asked for or recommended
_MOST_LABELS = 100  # distinct values in a column that is offered as the label


class Explorer(widgets.VBox):
    """The panel that `explore` opens."""

    _drawn: Shown

    def __init__(self, exploration: Exploration) -> None:
        self._exploration, self._drawing = exploration, False
        self._boxes: dict[tuple[str, int], widgets.Text] = {}
        self._verdict = ""
        analysis = exploration.shown.analysis
        options, frame = analysis.options, analysis.table.frame
        usable = [c for c in analysis.columns if c.role != "unused" and c.kind != "date"]
        labels = [c.name for c in usable if frame[c.name].nunique() <= _MOST_LABELS]
        weights = [c.name for c in usable if c.kind == "number"]
        scales = get_args(Options.model_fields["scale"].annotation)

        self.features = widgets.SelectMultiple(
            options=[c.name for c in usable], description="Columns", rows=8
        )
        self.scale = widgets.Dropdown(options=scales, value=options.scale, description="Scaling")
        self.label = _column_menu("Label", labels, options.label)
        self.weight = _column_menu("Weight", weights, options.weight)
        self.k = widgets.IntSlider(min=1, description="k", continuous_update=False)
        self.out = widgets.Text(description="Folder", placeholder="reports/NAME")
        self.write = widgets.Button(description="Write the report")
        self.status, self.view, self.code = widgets.HTML(), widgets.HTML(), widgets.HTML()
        self.names, self.link = widgets.VBox(), widgets.Output()
        settings = widgets.VBox([self.k, self.scale, self.label, self.weight])
        top = [self.features, settings, widgets.VBox([self.out, self.write])]
        super().__init__(
            [
                widgets.HBox(top, layout={"flex_flow": "row wrap"}),
                *(self.status, self.link, self.names, self.view, self.code),
            ]
        )
        self._draw()
        for name in ("features", "scale", "label", "weight", "k"):
            getattr(self, name).observe(partial(self._on_setting, name), "value")
        self._after_edits = _AfterEdits(self._write)
        self.write.on_click(self._after_edits.request)

    @property
    def options(self) -> dict[str, Any]:
        """What to pass to `analyze` or `report` for the clusters on show."""
        return dict(self._exploration.shown.options)

    @property
    def analysis(self) -> Analysis:
        """The clusters on show."""
        return self._exploration.shown.analysis

    def _on_setting(self, name: str, change: Any) -> None:
        if self._drawing:
            return
        asked = self._exploration.asked
        asked[name] = list(change.new) if name == "features" else change.new
        if change.new in ("", Options.model_fields[name].default):
            del asked[name]
        if name in ("label", "weight") and change.new in asked.get("features", ()):
            asked["features"] = [column for column in asked["features"] if column != change.new]
        with self._working("Clustering", "The clusters below are from the earlier settings."):
            self._exploration.update()
            self._draw()

    def _on_name(self, partition: str, number: int, change: Any) -> None:
        if self._drawing:
            return
        with self._working("Renaming"):
            try:
                self._exploration.rename(partition, {number: change.new})
            except InputError:
                with self._quietly():
                    change.owner.value = change.old
                raise
            self._draw_clusters()

    def _write(self) -> None:
        verdict = self._verdict  # a refusal stays in sight, whatever comes of writing
        with self._working("Writing the report"):
            if changed := self._exploration.changed_files():
                self._exploration.reread()
                self._draw()
                verdict = self._verdict
                raise InputError(
                    f"Nothing was written, because {changed[0].name!r} has changed since it was "
                    "read. The panel now shows it as it is. Look, then write again."
                )
            page = self._exploration.write(self.out.value.strip())
            self._verdict = f"{verdict}<br>Wrote <code>{escape(str(page))}</code>"
            self.link.outputs = (_link_to(page),)
        self._verdict = verdict

    @contextmanager
    def _working(self, doing: str, consequence: str = "") -> Iterator[None]:
        """A widget's callback has no cell to show an error in, so the status line shows it."""
        self.status.value, self.link.outputs = f"<i>{doing}…</i>", ()
        try:
            yield
        except Exception as error:
            self._exploration.shown = self._drawn  # in case it was the drawing that failed
            expected = isinstance(error, InputError | ReportError)
            alert = f"{error if expected else repr(error)} {consequence}".strip()
            alert = f'<b role="alert">{escape(alert)}</b>'
            self._verdict = alert if consequence else self._verdict
            self.status.value = alert
            if not expected:
                raise
        else:
            self.status.value = self._verdict

    @contextmanager
    def _quietly(self) -> Iterator[None]:
        """Set controls without that counting as the user's choice."""
        self._drawing = True
        try:
            yield
        finally:
            self._drawing = False

    def _draw(self) -> None:
        analysis = self.analysis
        reach = max(_SLIDER_REACH, analysis.k, len(analysis.choice.fits))
        with self._quietly():
            self.k.max = self._exploration.shown.study.problem.rows.distinct(reach)
            self.k.value = analysis.k
            if missing := [name for name in analysis.features if name not in self.features.options]:
                self.features.options = (*self.features.options, *missing)
            if set(self.features.value) != set(analysis.features):
                self.features.value = tuple(analysis.features)
        # ipywidgets 7 would leave a control showing our value if the user's had crossed it.
        self.k.send_state("value")
        self.features.send_state("index")
        self._draw_clusters()
        self.status.value = self._verdict = escape(drawing.verdict(analysis))

    def _draw_clusters(self) -> None:
        exploration, boxes = self._exploration, []
        self.view.value = drawing.clusters(self.analysis)
        self._drawn = exploration.shown
        for cluster in self.analysis.explanation.clusters:
            # A box is kept for good, so that a name typed during a redraw reaches its own cluster.
            if (key := (exploration.shown.partition, cluster.number)) not in self._boxes:
                self._boxes[key] = widgets.Text(
                    description=f"{cluster.number} ({cluster.size:,} rows)",
                    continuous_update=False,
                    style={"description_width": "9em"},
                    layout={"width": "min(40em, 95%)"},
                )
                self._boxes[key].observe(partial(self._on_name, *key), "value")
            with self._quietly():
                self._boxes[key].value = cluster.name
            boxes.append(self._boxes[key])
        self.names.children = boxes
        self.code.value = drawing.recipe(exploration.call, exploration.command)


class _AfterEdits:
    """Put off an action until every edit made before it was requested has reached the kernel.

    A browser sends one edit of a control at a time, and holds back the rest until the kernel has
    dealt with it. A click is sent at once, so on a busy kernel it overtakes them. A number sent to
    the browser, and copied back by a link there, returns only after the held edits.
    """

    def __init__(self, action: Callable[[], None]) -> None:
        self._action = action
        self._sent, self._returned = widgets.IntText(1), widgets.IntText(0)
        self._link = widgets.jsdlink((self._sent, "value"), (self._returned, "value"))
        self._returned.observe(self._on_return, "value")

    def request(self, _: object) -> None:
        if self._returned.value:
            self._sent.value += 1
        else:  # the first number never came back, so no browser is holding anything
            self._action()

    def _on_return(self, change: Any) -> None:
        if change.old:
            self._action()


def _column_menu(title: str, columns: list[str], chosen: str | None) -> widgets.Dropdown:
    names = dict.fromkeys([*columns, *filter(None, [chosen])])
    entries = [("(default)", ""), *((name, name) for name in names)]
    return widgets.Dropdown(options=entries, value=chosen or "", description=title)


def _link_to(page: Path) -> dict[str, Any]:
    """As a cell's output, because JupyterLab opens relative links only from those."""
    same_drive = page.drive == Path.cwd().drive
    target = quote(Path(os.path.relpath(page)).as_posix()) if same_drive else page.as_uri()
    html = f'<a href="{target}">Open the report</a>'
    return {"output_type": "display_data", "data": {"text/html": html}, "metadata": {}}
