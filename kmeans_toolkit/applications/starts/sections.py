"""The page that compares ways of starting."""

import math

import pandas as pd

from kmeans_toolkit.applications.starts import plots, step_plots
from kmeans_toolkit.applications.starts.comparison import REFINED, Comparison
from kmeans_toolkit.applications.starts.step_plots import format_cost, panels_size, steps_size
from kmeans_toolkit.applications.starts.tracing import AS_GOOD, Trace, cost_name
from kmeans_toolkit.plots.style import blank_axes
from kmeans_toolkit.sections.layout import (
    Header,
    Section,
    bullets,
    facts,
    figure,
    side_by_side,
    table,
)
from kmeans_toolkit.wording import counted, percent

_A_LITTLE = 0.02  # the worst run's share above the best
SPREADS_KEY = "A dot for each run, blue if it reached the best. Bars mark the medians."
MEANINGS = {
    "k-means++": "Rows far from the centres so far are likelier; the best of a few draws is kept.",
    "k-means++-plain": "The same, with one draw for each centre.",
    "k-means||": "Many such rows are drawn in a few rounds, and then clustered.",
    "random": "Rows drawn at random (Forgy).",
    "random-partition": "Rows are dealt into groups, whose centres are the start.",
    "random-range": "Points anywhere within the columns' ranges.",
    "farthest-first": "A random row, then always the row farthest from the centres (maxmin).",
    "pca-split": "The costliest group is cut across its longest axis, again and again. It has no "
    "randomness, so it runs once.",
    REFINED: "k-means++, then a search that moves centres out of local optima.",
}


def answer(comparison: Comparison, title: str | None = None) -> Header:
    """The top of the page: whether the start matters for this table.

    Parameters
    ----------
    comparison : Comparison
        From `kt.compare_inits` or `kt.starts.compare_on_table`.
    title : str, optional
        Replaces the heading.

    Returns
    -------
    Header
        A notebook or a report shows it as HTML.

    Examples
    --------
    >>> import kmeans_toolkit as kt
    >>> comparison = kt.starts.compare_on_table("iris", k=3, runs=5)
    >>> section = kt.starts.sections.answer(comparison)
    """
    worst, word = comparison.runs["excess"].max(), cost_name(comparison.worst.rows)
    verdict, loss = "The start makes no difference here", ""
    if worst > AS_GOOD:
        verdict = f"The start matters {'only a little ' * bool(worst < _A_LITTLE)}here"
        loss = f" The worst run’s {word} was {worst:,.1%} above the best."
    kicker = f"{comparison.name} · {counted(comparison.best.k, 'cluster')}"
    return Header(title=title or verdict, kicker=kicker, finding=comparison.headline + loss)


def compared(comparison: Comparison) -> Section:
    """Each start's costs, its chance of reaching the best fit, and its time.

    Parameters
    ----------
    comparison : Comparison
        From `kt.compare_inits` or `kt.starts.compare_on_table`.

    Returns
    -------
    Section
        A notebook or a report shows it as HTML.

    Examples
    --------
    >>> import kmeans_toolkit as kt
    >>> comparison = kt.starts.compare_on_table("iris", k=3, runs=5)
    >>> section = kt.starts.sections.compared(comparison)
    """
    frame, word = comparison.to_frame(), cost_name(comparison.worst.rows)
    columns = {
        "Reach the best": frame["reached"].map(percent),
        "Runs for 95%": frame["restarts"].map(lambda n: "–" if math.isinf(n) else f"{n:,.0f}"),
        **{
            f"{end.title()} {word}": frame[end].map(format_cost)
            for end in ("best", "median", "worst")
        },
        "Iterations": frame["iterations"].map("{:.1f}".format, na_action="ignore"),
        "ms a run": (1000 * frame["seconds"]).map("{:,.1f}".format),
    }
    spreads = figure(
        plots.start_spreads(comparison, blank_axes()),
        f"The final {word} of every run, by start.",
        SPREADS_KEY,
    )
    restarts = figure(
        plots.restarts(comparison, blank_axes()), f"The best {word} against the number of runs."
    )
    return Section(
        "starts",
        "The starts, compared",
        f"A run reaches the best if its {word} is within {AS_GOOD:.1%} of the lowest found, "
        f"{format_cost(comparison.best.inertia)}.",
        [
            table(pd.DataFrame(columns).rename_axis("Start"), numeric=columns, marked=[REFINED]),
            side_by_side(spreads, restarts),
        ],
        help=[
            f"The {word} adds up how far the rows are from their centres, so lower is better. "
            "“Runs for 95%” is how many runs give a 95% chance that one reaches the best; it is "
            "a dash where none did. A better clustering than any found here may exist.",
            facts({name: MEANINGS[name] for name in frame.index}),
        ],
    )


def optima(comparison: Comparison) -> Section:
    """The worst run beside the best. Nothing, if no run stopped in a local optimum.

    Parameters
    ----------
    comparison : Comparison
        From `kt.compare_inits` or `kt.starts.compare_on_table`.

    Returns
    -------
    Section
        A notebook or a report shows it as HTML.

    Examples
    --------
    >>> import kmeans_toolkit as kt
    >>> comparison = kt.starts.compare_on_table("iris", k=3, runs=5)
    >>> section = kt.starts.sections.optima(comparison)
    """
    if comparison.runs["excess"].max() <= AS_GOOD or not comparison.worst.fit.converged:
        return Section()
    drawn = plots.optima(comparison, blank_axes(panels_size(comparison.worst, 2, 2)))
    return Section(
        "optima",
        "The worst run beside the best",
        "The worst run stopped in a local optimum: each row has its nearest centre and each centre "
        "fits its rows, so plain k-means cannot get out.",
        [figure(drawn, "The worst and the best clustering.", _caption(comparison.worst))],
    )


def steps(comparison: Comparison) -> Section:
    """The worst run step by step, and a map of where a centre must start to do better.

    Parameters
    ----------
    comparison : Comparison
        From `kt.compare_inits` or `kt.starts.compare_on_table`.

    Returns
    -------
    Section
        A notebook or a report shows it as HTML.

    Examples
    --------
    >>> import kmeans_toolkit as kt
    >>> comparison = kt.starts.compare_on_table("iris", k=3, runs=5)
    >>> section = kt.starts.sections.steps(comparison)
    """
    trace, mapped = comparison.worst, comparison.sensitive_run()
    word, found = cost_name(trace.rows), mapped.basins
    drawn = step_plots.lloyd_steps(trace, blank_axes(steps_size(trace)))
    falling = figure(step_plots.sse_by_step(trace, blank_axes()), f"The {word} after each step.")
    basins = figure(
        step_plots.basins(mapped, blank_axes()),
        "A map of starting places, by how the run ends.",
        "One centre starts at each place in turn, and the others at the crosses. "
        f"{percent((found.excess <= AS_GOOD).mean())} of the places lead to the best.",
    )
    paths = f"Rings mark where the centres started. {_caption(trace)}"
    return Section(
        "steps",
        "The worst run, step by step",
        f"In {counted(len(trace.steps), 'step')}, the {word} went from "
        f"{format_cost(trace.steps[0].inertia)} to {format_cost(trace.fit.inertia)}.",
        [figure(drawn, "The run's steps, side by side.", paths), side_by_side(falling, basins)],
        help=[
            "Two steps take turns. “Assign” gives each row to its nearest centre, and “update” "
            "moves each centre to the middle of its rows. The run ends when no row changes cluster."
        ],
    )


def _caption(trace: Trace) -> str:
    cells = " Shading shows which centre is nearest." * trace.rows.metric.squared
    hidden = f" The fit uses all {trace.rows.columns:,} columns, so a row can be nearer to another "
    hidden += "centre than it looks."
    return f"Crosses are centres.{cells}{hidden * (trace.view.kept is not None)}"


def preparation(comparison: Comparison) -> Section:
    """Which rows the runs used, and what was done to the table.

    Parameters
    ----------
    comparison : Comparison
        From `kt.compare_inits` or `kt.starts.compare_on_table`.

    Returns
    -------
    Section
        A notebook or a report shows it as HTML.

    Examples
    --------
    >>> import kmeans_toolkit as kt
    >>> comparison = kt.starts.compare_on_table("iris", k=3, runs=5)
    >>> section = kt.starts.sections.preparation(comparison)
    """
    used, rows = comparison.worst.rows.count, comparison.table_rows
    scope = f"a weighted sample of {used:,} of the" if used < rows else "all"
    finding = f"The runs used {scope} {rows:,} rows."
    return Section(
        "preparation", "What was done to the data", finding, [bullets(comparison.preparation)]
    )
