"""The words that several sections share."""

from kmeans_toolkit.selection.stability import DOUBTFUL, FAIRLY_STABLE, HIGHLY_STABLE

# Each section's anchor and title, in reading order.
TITLES = {
    "warnings": "Before you rely on this",
    "images": "As images",
    "overview": "At a glance",
    "cards": "Who is in each",
    "separation": "What sets them apart",
    "maps": "The map",
    "pairs": "Pairs of columns",
    "confusion": "Against the known labels",
    "why-k": "Why this k",
    "preparation": "What was done to the data",
    "appendix": "Appendix",
}
STABILITY_SCALE = (
    f"From {HIGHLY_STABLE} it is high, and from {FAIRLY_STABLE} fair. From {DOUBTFUL} there is a "
    "pattern, but who belongs to it is doubtful. Anything lower is not to be trusted."
)
