"""Anchor boxes for object detectors: k-means under one minus intersection over union."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from kmeans_toolkit.applications.boxes.reading import Boxes, load_boxes
from kmeans_toolkit.engine.inputs import to_count, to_generator, to_rows
from kmeans_toolkit.engine.search import Search
from kmeans_toolkit.saving import PathLike, saving_folder, write_summary

RECALLED = 0.5  # the IoU from which detectors commonly count an anchor as a box's match
_MOST_COMPARED = 12  # a few more anchors than YOLO's nine
_SEARCH = Search(most_swaps=10)


@dataclass(frozen=True, eq=False, repr=False)
class Anchors:
    """What `anchors` found. A notebook shows its summary."""

    boxes: Boxes
    sizes: np.ndarray  # k widths and heights, smallest area first
    labels: np.ndarray  # each box's best anchor, counted from 1
    mean_iou: float
    recall: float  # the share of boxes whose best anchor has an IoU of at least RECALLED
    euclidean_iou: float  # the mean IoU of ordinary k-means centres
    seed: int

    @property
    def k(self) -> int:
        return len(self.sizes)

    def to_darknet(self) -> str:
        """The line for a Darknet .cfg file.

        Returns
        -------
        str

        Examples
        --------
        >>> import kmeans_toolkit as kt
        >>> import numpy as np
        >>> found = kt.anchors(np.array([[10, 20], [30, 40]]), 2)
        >>> found.to_darknet()
        'anchors = 10,20, 30,40'
        """
        return f"anchors = {', '.join(self._pairs())}"

    def to_yaml(self) -> str:
        """The block for a YOLOv5 model file: three detection layers if k divides by 3, or one.

        Returns
        -------
        str

        Examples
        --------
        >>> import kmeans_toolkit as kt
        >>> import numpy as np
        >>> found = kt.anchors(np.array([[10, 20], [30, 40]]), 2)
        >>> print(found.to_yaml().strip())
        anchors:
          - [10,20, 30,40]
        """
        layers = np.reshape(self._pairs(), (1 if self.k % 3 else 3, -1))
        return "anchors:\n" + "".join(f"  - [{', '.join(layer)}]\n" for layer in layers)

    def _pairs(self) -> list[str]:
        def write(value: float) -> str:
            return np.format_float_positional(value, 4, fractional=False, trim="-")

        return [f"{write(width)},{write(height)}" for width, height in self.sizes]

    def against_k(self, k_max: int | str = "auto") -> pd.DataFrame:
        """Mean IoU and recall for each k, as far as the distinct shapes allow.

        Parameters
        ----------
        k_max : int or "auto"
            The most anchors to try. "auto" is 12, or k if that is more.

        Returns
        -------
        DataFrame
            Indexed by k.

        Examples
        --------
        >>> import kmeans_toolkit as kt
        >>> import numpy as np
        >>> found = kt.anchors(np.array([[10, 20], [30, 40]]), 2)
        >>> found.against_k().index.tolist()
        [1, 2]
        """
        most = max(_MOST_COMPARED, self.k) if k_max == "auto" else to_count("k_max", k_max)
        ks = range(1, to_rows(self.boxes.sizes).distinct(most) + 1)
        fits = (self if k == self.k else anchors(self.boxes, k, seed=self.seed) for k in ks)
        scores = [(fit.mean_iou, fit.recall, fit.euclidean_iou) for fit in fits]
        return pd.DataFrame(scores, pd.Index(ks, name="k"), ["mean_iou", "recall", "euclidean_iou"])

    def save(self, folder: PathLike) -> None:
        """Write anchors.yaml and summary.json into a folder that lacks them.

        Parameters
        ----------
        folder : str or path
            Made if need be.

        Examples
        --------
        >>> import kmeans_toolkit as kt
        >>> import numpy as np
        >>> kt.anchors(np.array([[10, 20], [30, 40]]), 2).save("anchors")
        """
        with saving_folder(folder) as draft:
            (draft / "anchors.yaml").write_text(self.to_yaml())
            write_summary(
                draft,
                k=self.k,
                anchors=self.sizes.tolist(),
                units=self.boxes.units,
                mean_iou=self.mean_iou,
                recall=self.recall,
                warnings=self.boxes.warnings,
            )

    def __repr__(self) -> str:
        return f"Anchors(k={self.k}, mean_iou={self.mean_iou:.3f})"

    def _repr_html_(self) -> str:
        from kmeans_toolkit.applications.boxes.summaries import of_anchors

        return of_anchors(self)


def anchors(
    source: Any, k: int = 9, *, size: int | None = None, features: Any = None, seed: int = 0
) -> Anchors:
    """Find exactly k anchor shapes for an object detector's boxes.

    Parameters
    ----------
    source : path, DataFrame or array
        COCO JSON, YOLO label files, or a table of widths and heights.
    k : int
        The number of anchors.
    size : int, optional
        The detector's input side: 640 for COCO and YOLO. A table keeps its own units.
    features : sequence of str, optional
        A table's width and height columns, where their names do not tell.
    seed : int
        Fixes the random draws.

    Returns
    -------
    Anchors
        The `sizes`, smallest area first, with `mean_iou`, `to_yaml()` and `to_darknet()`.

    Examples
    --------
    >>> import kmeans_toolkit as kt
    >>> kt.anchors(kt.boxes.generated_boxes(), 3).sizes.shape
    (3, 2)
    """
    boxes, k, rng = load_boxes(source, size, features), to_count("k", k), to_generator(seed)
    rows = to_rows(boxes.sizes, "iou")
    ordinary = _SEARCH.fit(to_rows(boxes.sizes), k, rng).centres
    # A run keeps its best step, so the one from the ordinary centres is never worse than they are.
    fits = _SEARCH.fit(rows, k, rng), _SEARCH.settle(rows, ordinary)
    centres = min(fits, key=lambda fit: fit.inertia).centres
    sizes = centres[np.argsort(centres.prod(axis=1), kind="stable")]
    best = rows.nearest(sizes)
    return Anchors(
        boxes,
        sizes,
        labels=best.labels + 1,
        mean_iou=1 - float(best.cost.mean()),
        recall=float((best.cost <= 1 - RECALLED).mean()),
        euclidean_iou=1 - float(rows.nearest(ordinary).cost.mean()),
        seed=seed,
    )
