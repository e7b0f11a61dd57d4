"""How a traced run and a comparison of starts show themselves in a notebook."""

from kmeans_toolkit.applications.starts import plots, sections, step_plots
from kmeans_toolkit.applications.starts.comparison import Comparison
from kmeans_toolkit.applications.starts.step_plots import format_cost, steps_size
from kmeans_toolkit.applications.starts.tracing import Trace, cost_name
from kmeans_toolkit.plots.style import blank_axes
from kmeans_toolkit.sections.layout import Header, figure
from kmeans_toolkit.sections.summaries import brief
from kmeans_toolkit.wording import counted


def of_trace(trace: Trace) -> str:
    first, last = format_cost(trace.steps[0].inertia), format_cost(trace.fit.inertia)
    ending = "no row changed cluster" if trace.fit.converged else "max_iter stopped the run"
    answer = Header(
        kicker="Lloyd’s algorithm",
        title=f"{counted(trace.fit.k, 'cluster')} in {counted(len(trace.steps), 'step')}",
        finding=f"The {cost_name(trace.rows)} went from {first} to {last}, and then {ending}.",
    )
    drawn = step_plots.lloyd_steps(trace, blank_axes(steps_size(trace)))
    key = "Crosses are centres, and rings mark where they started."
    return brief(answer, figure(drawn, "The run’s steps, side by side.", key))


def of_comparison(comparison: Comparison) -> str:
    drawn = plots.start_spreads(comparison, blank_axes())
    spreads = figure(drawn, "Each run’s final cost, by start.", sections.SPREADS_KEY)
    return brief(sections.answer(comparison), spreads)
