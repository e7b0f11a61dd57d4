"""The page on anchor boxes."""

import pandas as pd

from kmeans_toolkit.applications.boxes.anchors import RECALLED, Anchors
from kmeans_toolkit.applications.boxes.plots import anchor_fit, anchor_map
from kmeans_toolkit.plots.style import blank_axes
from kmeans_toolkit.sections import layout
from kmeans_toolkit.sections.layout import Header, Section, code, figure, side_by_side, table
from kmeans_toolkit.wording import counted, percent


def answer(anchors: Anchors, title: str | None = None) -> Header:
    """The top of the page: how well the anchors fit the boxes, and any warnings.

    Parameters
    ----------
    anchors : Anchors
        From `kt.anchors`.
    title : str, optional
        Replaces the heading.

    Returns
    -------
    Header
        A notebook or a report shows it as HTML.

    Examples
    --------
    >>> import kmeans_toolkit as kt
    >>> anchors = kt.anchors(kt.boxes.generated_boxes(), 3)
    >>> section = kt.boxes.sections.answer(anchors)
    """
    boxes = anchors.boxes
    return Header(
        title=title or counted(anchors.k, "anchor shape"),
        kicker=f"Boxes: {len(boxes.sizes):,} · {boxes.name}",
        finding=f"{percent(anchors.recall)} of the boxes have an anchor with an IoU of {RECALLED} "
        f"or more. The mean IoU is {anchors.mean_iou:.3f}, where Euclidean k-means reaches "
        f"{anchors.euclidean_iou:.3f}.",
        body=[layout.bullets(boxes.warnings, "warnings") if boxes.warnings else ""],
    )


def shapes(anchors: Anchors) -> Section:
    """The anchors, and the text to paste into a detector's settings.

    Parameters
    ----------
    anchors : Anchors
        From `kt.anchors`.

    Returns
    -------
    Section
        A notebook or a report shows it as HTML.

    Examples
    --------
    >>> import kmeans_toolkit as kt
    >>> anchors = kt.anchors(kt.boxes.generated_boxes(), 3)
    >>> section = kt.boxes.sections.shapes(anchors)
    """
    frame = pd.DataFrame(anchors.sizes, columns=["Width", "Height"]).map("{:.4g}".format)
    frame["Boxes"] = [percent((anchors.labels == n + 1).mean()) for n in frame.index]
    frame.insert(0, "Anchor", pd.Series([layout.badge(n + 1) for n in frame.index], dtype=object))
    drawn = figure(anchor_map(anchors, blank_axes()), "Boxes by width and height, with the anchors")
    return Section(
        "anchors",
        "The anchors",
        f"Sizes are in {anchors.boxes.units}. The smallest anchor comes first.",
        [
            side_by_side(drawn, table(frame, index=False, numeric=frame.columns[1:])),
            layout.facts(
                {"YOLOv5": code(anchors.to_yaml()), "Darknet": code(anchors.to_darknet())}
            ),
        ],
        help=[
            "IoU is the area that a box and an anchor share, over the area that they cover "
            "together, when their centres coincide. Each dot is a box, coloured by its best anchor."
        ],
    )


def against_k(scores: pd.DataFrame) -> Section:
    """Mean IoU and recall for each number of anchors.

    Parameters
    ----------
    scores : DataFrame
        From `Anchors.against_k`.

    Returns
    -------
    Section
        A notebook or a report shows it as HTML.

    Examples
    --------
    >>> import kmeans_toolkit as kt
    >>> anchors = kt.anchors(kt.boxes.generated_boxes(), 3)
    >>> section = kt.boxes.sections.against_k(anchors.against_k(4))
    """
    drawn = figure(anchor_fit(scores, blank_axes()), "Mean IoU and recall against k")
    frame = scores.map("{:.3f}".format).set_axis(["Mean IoU", "Recall", "Euclidean IoU"], axis=1)
    return Section(
        "against-k",
        "How many anchors",
        "More anchors fit the boxes better, but each adds to the detector’s work.",
        [side_by_side(drawn, table(frame, numeric=frame.columns))],
    )
