"""Segmentation: k-means on each pixel's colour, intensity, position and texture."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
from PIL import Image, ImageColor
from scipy import ndimage

from kmeans_toolkit.applications.images.reading import Picture, load_picture
from kmeans_toolkit.engine.inputs import to_count, to_generator, to_rows
from kmeans_toolkit.engine.ranking import rank_by_size
from kmeans_toolkit.engine.search import Search
from kmeans_toolkit.errors import InputError
from kmeans_toolkit.saving import PathLike, saving_folder, write_summary

_MOST_SEGMENTS = 255
_FITTED_PIXELS = 20_000
_LINES_THE_EDGE = 0.5  # a segment's share of the edge, over its share of the picture


@dataclass(frozen=True, eq=False, repr=False)
class Segmentation:
    """What `segment` found. A notebook shows its summary."""

    picture: Picture
    labels: np.ndarray  # height × width; segments count from 1, largest first; 0 is a clear pixel
    sizes: np.ndarray
    weights: dict[str, float]
    background: tuple[int, ...]
    foreground: np.ndarray  # height × width, true for the pixels that `cutout` keeps

    @property
    def k(self) -> int:
        return len(self.sizes)

    def label_image(self) -> Image.Image:
        """A palette image whose pixel values are the segments' numbers.

        Returns
        -------
        Image

        Examples
        --------
        >>> import kmeans_toolkit as kt
        >>> photo = kt.images.sample_photo("flower").image.reduce(8)
        >>> kt.segment(photo, 3).label_image().mode
        'P'
        """
        from kmeans_toolkit.plots.style import colour

        image = Image.fromarray(self.labels)
        shades = [ImageColor.getcolor(colour(n + 1), "RGBA") for n in range(self.k)]
        image.putpalette(np.array([(0, 0, 0, 0), *shades], np.uint8).tobytes(), "RGBA")
        return image

    def overlay(self) -> Image.Image:
        """The picture, tinted with each segment's colour.

        Returns
        -------
        Image

        Examples
        --------
        >>> import kmeans_toolkit as kt
        >>> photo = kt.images.sample_photo("flower").image.reduce(8)
        >>> kt.segment(photo, 3).overlay().mode
        'RGBA'
        """
        grey = self.picture.image.convert("LA").convert("RGBA")
        return Image.blend(grey, self.label_image().convert("RGBA"), 0.55)

    def cutout(self) -> Image.Image:
        """The picture with its background made transparent, and erased.

        Returns
        -------
        Image

        Examples
        --------
        >>> import kmeans_toolkit as kt
        >>> photo = kt.images.sample_photo("flower").image.reduce(8)
        >>> kt.segment(photo, 3).cutout().mode
        'RGBA'
        """
        image = self.picture.image.convert("RGBA")
        image.paste(0, mask=Image.fromarray(~self.foreground))
        return image

    def save(self, folder: PathLike) -> None:
        """Write the three pictures and summary.json into a folder that lacks them.

        Parameters
        ----------
        folder : str or path
            Made if need be.

        Examples
        --------
        >>> import kmeans_toolkit as kt
        >>> photo = kt.images.sample_photo("flower").image.reduce(8)
        >>> kt.segment(photo, 3).save("segments")
        """
        with saving_folder(folder) as draft:
            self.label_image().save(draft / "segments.png")
            self.overlay().save(draft / "overlay.png")
            self.cutout().save(draft / "cutout.png")
            clusters = [{"id": n, "size": int(size)} for n, size in enumerate(self.sizes, 1)]
            write_summary(
                draft, k=self.k, clusters=clusters, weights=self.weights, background=self.background
            )

    def __repr__(self) -> str:
        return f"Segmentation(k={self.k}, background={self.background})"

    def _repr_html_(self) -> str:
        from kmeans_toolkit.applications.images.summaries import of_segmentation

        return of_segmentation(self)


def segment(
    image: Any,
    k: int = 4,
    *,
    colour: float = 1.0,
    intensity: float = 1.0,
    position: float = 0.25,
    texture: float = 1.0,
    background: Sequence[int] | None = None,
    seed: int = 0,
) -> Segmentation:
    """Split a picture into k segments of similar pixels.

    Parameters
    ----------
    image : Image, path or array
        The picture.
    k : int
        The number of segments.
    colour, intensity, position, texture : float
        The weight of each feature. A weight of 0 leaves it out.
    background : sequence of int, optional
        The segments to cut away. By default, those that line the top and sides.
    seed : int
        Fixes the random draws.

    Returns
    -------
    Segmentation
        Each pixel's segment in `labels`, with `overlay()`, `cutout()` and `save(folder)`.

    Examples
    --------
    >>> import kmeans_toolkit as kt
    >>> photo = kt.images.sample_photo("flower").image.reduce(8)
    >>> kt.segment(photo, 3).k
    3
    """
    if to_count("k", k) > _MOST_SEGMENTS:
        raise InputError(f"k cannot be {k}. Give at most {_MOST_SEGMENTS} segments.")
    weights = {"colour": colour, "intensity": intensity, "position": position, "texture": texture}
    for name, weight in weights.items():
        if not (isinstance(weight, Real) and 0 <= float(weight) <= 1e6):
            raise InputError(f"{name} cannot be {weight!r}. Give a weight from 0 to a million.")
    if not any(weights.values()):
        raise InputError(f"Every weight is 0. Raise one of {', '.join(weights)}.")
    weights = {name: float(weight) for name, weight in weights.items()}
    picture, rng = load_picture(image), to_generator(seed)
    visible = np.asarray(picture.image.convert("RGBA").getchannel("A")) > 0
    if not visible.any():
        raise InputError("The picture is wholly transparent. Give one with visible pixels.")

    features = pixel_features(picture.image, **weights)
    rows = to_rows(features if visible.all() else features[visible.ravel()])
    sample = rows.subset(rng.choice(rows.count, min(rows.count, _FITTED_PIXELS), replace=False))
    fit = Search(most_swaps=0).fit(sample if sample.distinct(k) == k else rows, k, rng)
    found = rows.labels(fit.centres)
    sizes = np.bincount(found, minlength=k)
    ranks = rank_by_size(sizes)
    sizes = sizes[np.argsort(ranks)]
    labels = np.zeros(visible.shape, np.uint8)
    labels[visible] = (ranks + 1).astype(np.uint8)[found]
    behind, foreground = _find_background(labels, sizes, background)
    return Segmentation(picture, labels, sizes, weights, behind, foreground)


def pixel_features(
    image: Image.Image, colour: float, intensity: float, position: float, texture: float
) -> np.ndarray:
    """One row a pixel, in CIELAB units: standardising would inflate a plain picture's noise."""
    light, green_red, blue_yellow = map(np.asarray, image.convert("RGB").convert("LAB").split())
    light = light * np.float32(100 / 255)
    longest = max(image.size)
    down, across = np.indices(light.shape, np.float32, sparse=True)
    planes = [
        (green_red, colour),
        (blue_yellow, colour),
        (light, intensity),
        (across, position * 100 / longest),
        (down, position * 100 / longest),
        (_roughness(light, max(5, longest // 160 * 2 + 1)) if texture else light, texture * 4),
    ]
    planes = [(plane, weight) for plane, weight in planes if weight]
    features = np.empty((*light.shape, len(planes)), np.float32)
    for column, (plane, weight) in enumerate(planes):
        features[..., column] = plane * np.float32(weight)
    return features.reshape(light.size, -1)


def _roughness(light: np.ndarray, window: int) -> np.ndarray:
    """How much lightness varies from pixel to pixel nearby."""
    detail = ndimage.uniform_filter(np.abs(light - ndimage.uniform_filter(light, 3)), window)
    # An edge between smooth areas leaves only a thin band, which must not become a segment.
    return ndimage.grey_opening(detail, window + 4)


def _find_background(
    labels: np.ndarray, sizes: np.ndarray, named: Sequence[int] | None
) -> tuple[tuple[int, ...], np.ndarray]:
    """The background's segments, and a mask of the pixels to keep."""
    if named is not None:
        numbers = sorted({to_count("background", n) for n in np.ravel(named).tolist()})
        if numbers and numbers[-1] > len(sizes):
            raise InputError(f"background cannot be {numbers[-1]}. Give 1 to {len(sizes)}.")
        return tuple(numbers), ~np.isin(labels, [0, *numbers])
    edge = np.concatenate([labels[0], labels[:, 0], labels[:, -1]])  # subjects stand on the bottom
    edge_shares = np.bincount(edge, minlength=len(sizes) + 1)[1:] / len(edge)
    edge_excess = edge_shares / (sizes / labels.size)
    is_behind = edge_excess > _LINES_THE_EDGE
    is_behind[edge_excess.argmin()] = False  # something is always left
    numbers = (np.flatnonzero(is_behind) + 1).tolist()
    # A patch inside the subject stays, even if it has the background's colour.
    patches, _ = ndimage.label(np.pad(np.isin(labels, [0, *numbers]), 1, constant_values=True))
    return tuple(numbers), (patches[1:-1, 1:-1] != patches[0, 0]) & (labels > 0)
