"""Colour quantization: k-means on a picture's distinct colours, weighted by their counts."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image

from kmeans_toolkit.applications.images.reading import Picture, load_picture, png_bytes
from kmeans_toolkit.engine.euclidean import cluster_means
from kmeans_toolkit.engine.inputs import to_count, to_generator, to_rows
from kmeans_toolkit.engine.ranking import rank_by_size
from kmeans_toolkit.engine.rows import Rows
from kmeans_toolkit.engine.search import Search
from kmeans_toolkit.errors import InputError
from kmeans_toolkit.saving import PathLike, saving_folder, write_summary

MOST_COLOURS = 256
_MOST_COMPARED = 12
_CELLS_PER_COLOUR = 40  # a grid with fewer for each palette entry would blur the search
_SEARCH = Search(most_swaps=0, tol=1e-5)


@dataclass(frozen=True, eq=False)
class Quantized:
    image: Image.Image
    palette: np.ndarray  # red, green, blue and alpha, commonest first
    psnr: float  # in decibels, over the visible pixels; infinite if nothing changed

    @property
    def bits(self) -> int:
        return max((len(self.palette) - 1).bit_length(), 1)

    @property
    def codes(self) -> list[str]:
        return ["#" + bytes(c[:3] if c[3] == 255 else c).hex() for c in self.palette]

    @cached_property
    def png(self) -> bytes:
        return png_bytes(self.image)


@dataclass(frozen=True, eq=False, repr=False)
class Palettes:
    """One picture at several k."""

    picture: Picture
    k: int
    versions: dict[int, Quantized]
    full_colour_bytes: int

    def save(self, folder: PathLike) -> None:
        """Write each quantized-K.png and summary.json into a folder that lacks them.

        Parameters
        ----------
        folder : str or path
            Made if need be.

        Examples
        --------
        >>> import kmeans_toolkit as kt
        >>> photo = kt.images.sample_photo("flower").image.reduce(8)
        >>> kt.compare_palettes(photo, 4).save("palettes")
        """
        with saving_folder(folder) as draft:
            for k, version in self.versions.items():
                (draft / f"quantized-{k}.png").write_bytes(version.png)
            entries = [
                {
                    "k": k,
                    "psnr": version.psnr if math.isfinite(version.psnr) else None,
                    "bits_per_pixel": version.bits,
                    "png_bytes": len(version.png),
                    "palette": version.codes,
                }
                for k, version in self.versions.items()
            ]
            write_summary(draft, k=self.k, versions=entries)

    def __repr__(self) -> str:
        return f"Palettes(k={self.k}, versions={list(self.versions)})"

    def _repr_html_(self) -> str:
        from kmeans_toolkit.applications.images.summaries import of_palettes

        return of_palettes(self)


def quantize(image: Any, k: int = 16, *, seed: int = 0) -> Image.Image:
    """Reduce a picture to a palette of at most k colours.

    Parameters
    ----------
    image : Image, path or array
        The picture.
    k : int
        The most colours, up to 256.
    seed : int
        Fixes the random draws.

    Returns
    -------
    Image
        A Pillow image in palette ("P") mode, with its commonest colour first.

    Examples
    --------
    >>> import kmeans_toolkit as kt
    >>> photo = kt.images.sample_photo("flower").image.reduce(8)
    >>> len(kt.quantize(photo, 4).getcolors())
    4
    """
    return reduce_colours(load_picture(image), k, seed).image


def compare_palettes(image: Any, k: int = 8, ks: Iterable[int] = (), *, seed: int = 0) -> Palettes:
    """Quantize to k colours, and to each of `ks` for comparison.

    Parameters
    ----------
    image : Image, path or array
        The picture.
    k : int
        The most colours, up to 256.
    ks : iterable of int
        Other palette sizes.
    seed : int
        Fixes the random draws.

    Returns
    -------
    Palettes
        Its `versions` hold the image, palette and PSNR at each size.

    Examples
    --------
    >>> import kmeans_toolkit as kt
    >>> photo = kt.images.sample_photo("flower").image.reduce(8)
    >>> list(kt.compare_palettes(photo, 4, [2, 8]).versions)
    [2, 4, 8]
    """
    counts = sorted({to_count("k", count) for count in (k, *ks)})
    if len(counts) > _MOST_COMPARED:
        raise InputError(f"k and ks give {len(counts)} palettes. Give at most {_MOST_COMPARED}.")
    picture = load_picture(image)
    versions = {count: reduce_colours(picture, count, seed) for count in counts}
    return Palettes(picture, int(k), versions, len(png_bytes(picture.image)))


def reduce_colours(picture: Picture, k: int, seed: int) -> Quantized:
    if to_count("k", k) > MOST_COLOURS:
        raise InputError(f"k cannot be {k}: a palette holds {MOST_COLOURS} colours. Give fewer.")
    places, packed = pd.factorize(np.frombuffer(picture.image.convert("RGBA").tobytes(), "u4"))
    counts, colours = np.bincount(places), packed.view(np.uint8).reshape(-1, 4)
    if len(colours) <= MOST_COLOURS and np.count_nonzero(colours[:, 3]) <= k:
        palette, labels, error = colours, np.arange(len(colours)), 0.0
    else:
        palette, labels, error = _choose_palette(colours, counts, k, to_generator(seed))

    sizes = np.bincount(labels, counts)
    ranks = rank_by_size(sizes)
    indices = ranks.astype(np.uint8).take(labels).take(places)
    order = np.argsort(ranks)[: np.count_nonzero(sizes)]
    image, mode = Image.frombytes("P", picture.image.size, indices), picture.image.mode
    image.putpalette(palette[order, : len(mode)].tobytes(), mode)
    psnr = 10 * math.log10(255**2 / error) if error else math.inf
    return Quantized(image, palette[order], psnr)


def _choose_palette(
    colours: np.ndarray, counts: np.ndarray, k: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, float]:
    """The palette, each colour's entry in it, and the mean squared error of a channel."""
    if not (visible := colours[:, 3] > 0).all():  # clear pixels share one entry, outside the search
        palette, found, error = _choose_palette(
            colours[visible], counts[visible], max(k - 1, 1), rng
        )
        labels = np.full(len(colours), len(palette))
        labels[visible] = found
        return np.vstack([palette, colours[~visible]]), labels, error

    opaque = colours[:, 3] == 255
    rows = to_rows(_premultiplied(colours, channels := 3 if opaque.all() else 4), weights=counts)
    fit = _SEARCH.fit(_coarsen(rows, colours, k), rows.distinct(k), rng)
    fit = _SEARCH.settle(rows, fit.centres)
    palette = np.full((fit.k, 4), 255.0)
    palette[:, :channels] = fit.centres
    if channels == 4:
        palette[:, :3] *= 255 / palette[:, 3:]
        # A few soft edge pixels must not make a solid area see-through.
        palette[np.bincount(fit.labels, np.where(opaque, counts, -counts)) > 0, 3] = 255
    palette = np.rint(palette).clip(0, 255).astype(np.uint8)
    centres = _premultiplied(palette, channels).astype(np.float64)
    labels = rows.labels(centres)
    return palette, labels, rows.total(rows.own_costs(centres, labels)) / counts.sum() / channels


def _premultiplied(colours: np.ndarray, channels: int) -> np.ndarray:
    """Colours times their opacity, since an error in a faint pixel shows faintly."""
    points = colours.take(range(channels), axis=1).astype(np.float32)
    if channels == 4:
        points[:, :3] *= points[:, 3:] / 255
    return points


def _coarsen(rows: Rows, colours: np.ndarray, k: int) -> Rows:
    """Near colours merged on a grid much finer than the palette, which makes the search cheap."""
    kept_bits = 0xF8F8F8F8 if k <= 16 else 0xFCFCFCFC  # five or six of each channel's eight
    cells, occupied = pd.factorize(colours.view("u4").ravel() & kept_bits)
    if len(occupied) < _CELLS_PER_COLOUR * k:
        return rows
    means = cluster_means(rows, cells, len(occupied)).astype(np.float32)
    return to_rows(means, weights=np.bincount(cells, rows.weights))
