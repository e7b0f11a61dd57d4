"""The sections on a picture's palettes and segments, and on images stored as rows."""

import base64
import io
import math
from collections.abc import Sequence

import pandas as pd
from markupsafe import Markup
from PIL import Image

from kmeans_toolkit.analysis.headline import noun
from kmeans_toolkit.analysis.result import Analysis
from kmeans_toolkit.applications.images import plots
from kmeans_toolkit.applications.images.colours import Palettes, Quantized
from kmeans_toolkit.applications.images.plots import Shape, centres_size, samples_size
from kmeans_toolkit.applications.images.reading import Picture
from kmeans_toolkit.applications.images.segmentation import Segmentation
from kmeans_toolkit.plots.style import blank_axes
from kmeans_toolkit.sections.layout import (
    Header,
    Section,
    badge,
    figure,
    render,
    side_by_side,
    table,
)
from kmeans_toolkit.wording import counted, listed, percent

_PREVIEW_PIXELS = 1_200_000  # for a whole page, which keeps any page small enough to email


def palette_answer(result: Palettes, title: str | None = None) -> Header:
    """The top of the page: the palette's size, the bytes saved and the quality.

    Parameters
    ----------
    result : Palettes
        From `kt.compare_palettes`.
    title : str, optional
        Replaces the heading.

    Returns
    -------
    Header
        A notebook or a report shows it as HTML.

    Examples
    --------
    >>> import kmeans_toolkit as kt
    >>> photo = kt.images.sample_photo("flower").image.reduce(8)
    >>> section = kt.images.sections.palette_answer(kt.compare_palettes(photo, 4))
    """
    chosen = result.versions[result.k]
    return _header(
        result.picture,
        title or f"{result.picture.name} in {counted(len(chosen.palette), 'colour')}",
        f"Each pixel needs {counted(chosen.bits, 'bit')}, {1 - chosen.bits / 24:.1%} less than the "
        f"24 of full colour. The indexed PNG takes {_size(len(chosen.png))}, against "
        f"{_size(result.full_colour_bytes)} for a full-colour PNG. PSNR: {_decibels(chosen.psnr)}.",
    )


def palettes(result: Palettes) -> Section:
    """The original and every version, each above its palette.

    Parameters
    ----------
    result : Palettes
        From `kt.compare_palettes`.

    Returns
    -------
    Section
        A notebook or a report shows it as HTML.

    Examples
    --------
    >>> import kmeans_toolkit as kt
    >>> photo = kt.images.sample_photo("flower").image.reduce(8)
    >>> section = kt.images.sections.palettes(kt.compare_palettes(photo, 4))
    """
    among = len(result.versions) + 1
    shown = [_picture(result.picture.image, "The original", among)]
    for version in _distinct_versions(result):
        caption = f"{counted(len(version.palette), 'colour')}, PSNR {_decibels(version.psnr)}"
        shown.append(_picture(version.image, caption, among, version.codes))
    finding = "Each palette runs from its commonest colour to its rarest."
    return Section("palettes", "Side by side", finding, [side_by_side(*shown)])


def palette_costs(result: Palettes) -> Section:
    """A table of each palette's quality (PSNR) and file size.

    Parameters
    ----------
    result : Palettes
        From `kt.compare_palettes`.

    Returns
    -------
    Section
        A notebook or a report shows it as HTML.

    Examples
    --------
    >>> import kmeans_toolkit as kt
    >>> photo = kt.images.sample_photo("flower").image.reduce(8)
    >>> section = kt.images.sections.palette_costs(kt.compare_palettes(photo, 4))
    """
    rows = {
        str(len(v.palette)): (
            _decibels(v.psnr),
            v.bits,
            f"{1 - v.bits / 24:.1%}",
            _size(len(v.png)),
        )
        for v in _distinct_versions(result)
    }
    rows["Full colour"] = ("–", 24, "–", _size(result.full_colour_bytes))
    columns = ["PSNR", "Bits per pixel", "Fewer bits", "PNG file"]
    frame = pd.DataFrame(list(rows.values()), pd.Index(rows, name="Colours"), columns)
    given = result.picture.file_bytes
    marked = [str(len(result.versions[result.k].palette))]
    return Section(
        "costs",
        "Quality and size",
        "File sizes are measured on the full-size PNGs."
        + (f" The file that was given takes {_size(given)}." if given else ""),
        [table(frame, numeric=columns, marked=marked)],
        help=[
            "PSNR compares the visible pixels with the original’s. Higher is closer, and 3 dB more "
            "means half the squared error. PNG compresses its pixels, so files do not shrink in "
            "step with the bits. For a photo, a JPEG is often smaller still."
        ],
    )


def segment_answer(result: Segmentation, title: str | None = None) -> Header:
    """The top of the page: how many segments there are, and what they were formed on.

    Parameters
    ----------
    result : Segmentation
        From `kt.segment`.
    title : str, optional
        Replaces the heading.

    Returns
    -------
    Header
        A notebook or a report shows it as HTML.

    Examples
    --------
    >>> import kmeans_toolkit as kt
    >>> photo = kt.images.sample_photo("flower").image.reduce(8)
    >>> section = kt.images.sections.segment_answer(kt.segment(photo, 3))
    """
    used = [f"{name} (weight {weight:g})" for name, weight in result.weights.items() if weight]
    return _header(
        result.picture,
        title or f"{result.picture.name} in {counted(result.k, 'segment')}",
        f"Pixels were grouped by {listed(used)}. The largest segment holds "
        f"{percent(result.sizes[0] / result.sizes.sum())} of them.",
    )


def segments(result: Segmentation) -> Section:
    """The picture, the overlay, the label image and the cut-out, with each segment's size.

    Parameters
    ----------
    result : Segmentation
        From `kt.segment`.

    Returns
    -------
    Section
        A notebook or a report shows it as HTML.

    Examples
    --------
    >>> import kmeans_toolkit as kt
    >>> photo = kt.images.sample_photo("flower").image.reduce(8)
    >>> section = kt.images.sections.segments(kt.segment(photo, 3))
    """
    views = {
        "The original": result.picture.image,
        "The segments over the picture": result.overlay(),
        "The label image": result.label_image(),
        "Without the background": result.cutout(),
    }
    shown = [_picture(image, caption, len(views)) for caption, image in views.items()]
    rows = [
        (
            badge(n),
            f"{size:,}",
            percent(size / result.sizes.sum()),
            "yes" * (n in result.background),
        )
        for n, size in enumerate(result.sizes, 1)
    ]
    frame = pd.DataFrame(rows, columns=["Segment", "Pixels", "Share", "Background"], dtype=object)
    return Section(
        "segments",
        "The segments",
        f"Removing the background leaves {percent(result.foreground.mean())} of the picture.",
        [
            side_by_side(*shown[:2]),
            side_by_side(*shown[2:]),
            table(frame, index=False, numeric=["Pixels", "Share"]),
        ],
        help=[
            "A segment is a set of similar pixels, not an object, and it can lie in several "
            "pieces. More weight on position makes segments more compact. Unless the background "
            "option lists them, the segments that line the top and sides count as background."
        ],
    )


def images(analysis: Analysis, shape: Shape | None = None) -> Section:
    """Each centre as an image, beside some of its cluster's members.

    Parameters
    ----------
    analysis : Analysis
        From `kt.analyze`.
    shape : tuple of int, optional
        An image's height and width, then 3 for colour. By default, a square.

    Returns
    -------
    Section
        A notebook or a report shows it as HTML.

    Examples
    --------
    >>> import kmeans_toolkit as kt
    >>> section = kt.sections.images(kt.analyze("digits", k=3, k_max=3, scale="none"))
    """
    explanation, word, k = analysis.explanation, noun(analysis), analysis.k
    centres = plots.centre_images(explanation, blank_axes(centres_size(k)), shape=shape)
    samples = plots.sample_images(explanation, blank_axes(samples_size(k)), shape=shape)
    return Section(
        "images",
        "As images",
        f"The average image of each of the {counted(k, word)}, beside some of its members.",
        [
            side_by_side(
                figure(centres, f"The average image of each {word}.", "The centres."),
                figure(samples, f"A line of images from each {word}.", "Members, drawn at random."),
            )
        ],
        help=[f"A sharp centre means that a {word}’s images are alike; a blurred one, a mixture."],
    )


def _header(picture: Picture, title: str, finding: str) -> Header:
    kicker = "{} · {:,} × {:,} pixels".format(picture.name, *picture.image.size)
    return Header(title=title, finding=finding, body=[picture.credit], kicker=kicker)


def _distinct_versions(result: Palettes) -> list[Quantized]:
    """A picture with few colours comes out the same at every larger k."""
    return list({len(version.palette): version for version in result.versions.values()}.values())


def _picture(image: Image.Image, caption: str, among: int, palette: Sequence[str] = ()) -> Markup:
    """A reduced copy. A palette image stays one, so it shows only its own colours."""
    side = min(640, math.isqrt(_PREVIEW_PIXELS // among))
    small, file, kind = image.copy(), io.BytesIO(), "png" if image.mode == "P" else "webp"
    small.thumbnail((side, side))
    small.save(file, kind, quality=88, alpha_quality=50)
    data = base64.b64encode(file.getvalue()).decode()
    see_through = small.convert("RGBA").getchannel("A").getextrema() != (255, 255)
    return render(
        "images", "picture", kind, data, caption, palette, see_through, package=__package__
    )


def _decibels(psnr: float) -> str:
    return f"{psnr:.1f} dB" if math.isfinite(psnr) else "∞ (no loss)"


def _size(count: int) -> str:
    return f"{count / 1000:,.{int(count < 1e5)}f} kB" if count < 1e6 else f"{count / 1e6:.1f} MB"
