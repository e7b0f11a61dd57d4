"""Clusters of images that are stored one to a row."""

import math

import numpy as np
from matplotlib.axes import Axes

from kmeans_toolkit.errors import InputError
from kmeans_toolkit.plots import style
from kmeans_toolkit.plots.results import Result, explanation_of

Shape = tuple[int, ...]  # height and width, then 3 for colour


def centre_images(result: Result, ax: Axes | None = None, *, shape: Shape | None = None) -> Axes:
    """Each cluster's mean image, for a table with one image's pixels in each row.

    Parameters
    ----------
    result : Analysis
        From `kt.analyze`.
    ax : Axes, optional
        Where to draw. By default, a new figure.
    shape : tuple of int, optional
        An image's height and width, then 3 for colour. By default, a square.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import kmeans_toolkit as kt
    >>> ax = kt.plots.centre_images(kt.analyze("digits", k=3, k_max=3, scale="none"))
    """
    means = explanation_of(result).means
    across = _across(len(means))
    ax = style.axes(ax, centres_size(len(means)))
    pixels = means.to_numpy()
    lines = [pixels[start : start + across] for start in range(0, len(means), across)]
    (height, width), (pitch_y, pitch_x) = _draw_sheet(ax, result, lines, shape, spacing=0.4)
    for place, number in enumerate(means.index):
        line, slot = divmod(place, across)
        style.badge(ax, slot * pitch_x + width / 2, line * pitch_y - height * 0.17, number)
    ax.set_ylim(top=-height * 0.35)
    return ax


def sample_images(
    result: Result, ax: Axes | None = None, *, shape: Shape | None = None, count: int = 10
) -> Axes:
    """A line of images from each cluster, drawn at random.

    Parameters
    ----------
    result : Analysis
        From `kt.analyze`.
    ax : Axes, optional
        Where to draw. By default, a new figure.
    shape : tuple of int, optional
        An image's height and width, then 3 for colour. By default, a square.
    count : int
        How many from each cluster.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import kmeans_toolkit as kt
    >>> ax = kt.plots.sample_images(kt.analyze("digits", k=3, k_max=3, scale="none"))
    """
    explanation = explanation_of(result)
    numbers = explanation.means.index
    ax = style.axes(ax, samples_size(len(numbers), count))
    lines = [explanation.sample.loc[[number]].to_numpy()[:count] for number in numbers]
    (height, width), (pitch_y, _) = _draw_sheet(ax, result, lines, shape, spacing=0.12)
    for line, number in enumerate(numbers):
        style.badge(ax, -width * 0.6, line * pitch_y + height / 2, number)
    ax.set_xlim(left=-width * 1.1)
    return ax


def centres_size(k: int) -> tuple[float, float]:
    return 4.8, 4.8 / max(_across(k), 3) * 1.3 * math.ceil(k / _across(k))


def samples_size(k: int, count: int = 10) -> tuple[float, float]:
    return 4.8, 0.2 + 4.6 / (count + 1) * k


def _across(k: int) -> int:
    return min(k, 4 if k <= 16 else 7)


def _draw_sheet(
    ax: Axes, result: Result, lines: list[np.ndarray], shape: Shape | None, spacing: float
) -> tuple[tuple[int, int], tuple[int, int]]:
    """Draw lines of images as one picture. Returns an image's size, and the step to the next."""
    shape = _checked(shape, lines[0].shape[1])
    height, width = shape[:2]
    pitch_y, pitch_x = height + math.ceil(height * spacing), width + math.ceil(width * 0.12)
    sheet = np.ones((len(lines) * pitch_y, max(map(len, lines)) * pitch_x, 3))
    sample = explanation_of(result).sample.to_numpy()
    low, high = np.nanmin(sample), np.nanmax(sample)
    for line, images in enumerate(lines):
        for slot, pixels in enumerate(images):
            image = np.nan_to_num((pixels - low) / (high - low or 1)).clip(0, 1)
            image = image.reshape(height, width, -1)
            tile = sheet[line * pitch_y :, slot * pitch_x :][:height, :width]
            tile[:] = image if image.shape[2] == 3 else 0.95 * (1 - image)  # grey is drawn as ink
    sheet = sheet[: height - pitch_y]
    ax.imshow(sheet, interpolation="nearest", extent=(0, sheet.shape[1], sheet.shape[0], 0))
    ax.set_axis_off()
    return (height, width), (pitch_y, pitch_x)


def _checked(shape: Shape | None, pixels: int) -> Shape:
    shape = tuple(shape or (math.isqrt(pixels),) * 2)
    if len(shape) < 2 or shape[2:] not in ((), (1,), (3,)) or math.prod(shape) != pixels:
        raise InputError(
            f"The table's {pixels:,} numeric columns do not make images of shape {shape}. "
            "Give the height and width (and 3 for colour), and exclude columns that are not pixels."
        )
    return shape
