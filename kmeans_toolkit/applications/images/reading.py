"""Any picture as upright 8-bit sRGB pixels, with none of its metadata."""

import io
import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageCms, ImageOps

from kmeans_toolkit.errors import InputError, unknown

_SAMPLE_PAGES = {"china": "danielbuechele/6061409035", "flower": "vultilion/6056698931"}


@dataclass(frozen=True)
class Picture:
    image: Image.Image  # RGB, or RGBA if any pixel is see-through
    name: str = "picture"
    credit: str = ""
    file_bytes: int | None = None


def sample_photo(name: str) -> Picture:
    """One of scikit-learn's two sample photos.

    Parameters
    ----------
    name : {"china", "flower"}
        Which one.

    Returns
    -------
    Picture
        The Pillow `image`, with its name and credit.

    Examples
    --------
    >>> import kmeans_toolkit as kt
    >>> kt.images.sample_photo("china").image.size
    (640, 427)
    """
    from sklearn.datasets import load_sample_image

    if name not in _SAMPLE_PAGES:
        raise unknown("sample photo", name, _SAMPLE_PAGES)
    credit = (
        "A sample photo from scikit-learn, which credits danielbuechele "
        f"(flickr.com/photos/{_SAMPLE_PAGES[name]}, CC BY 2.0). The versions here are altered."
    )
    return Picture(Image.fromarray(load_sample_image(f"{name}.jpg")), f"{name}.jpg", credit)


def load_picture(source: Any) -> Picture:
    """Read a Pillow image, a file or an array of pixels. Of several frames, one is read."""
    if isinstance(source, Picture):
        return source
    is_file = isinstance(source, str | os.PathLike)
    try:
        if not is_file:
            given = source if isinstance(source, Image.Image) else Image.fromarray(source)
            return Picture(_normalise(given))
        path = Path(source).expanduser()
        with Image.open(path) as given:
            return Picture(_normalise(given), path.name, file_bytes=path.stat().st_size)
    except InputError:
        raise
    except Exception as error:  # Pillow's decoders raise many kinds for a damaged file
        what = repr(os.fspath(source)) if is_file else f"this {type(source).__name__}"
        raise InputError(
            f"Cannot read {what} as a picture: {getattr(error, 'strerror', None) or error}. "
            "Give a whole PNG, JPEG, TIFF or WebP image."
        ) from error


def _normalise(given: Image.Image) -> Image.Image:
    if not given.width * given.height:
        raise InputError("The picture has no pixels. Give one of at least 1 × 1.")
    image = ImageOps.exif_transpose(given)  # always a copy
    profile = image.info.get("icc_profile")
    if image.mode[0] in "IF":
        image = _to_eight_bits(image)
    alpha = None
    if image.has_transparency_data:
        image = image.convert("LA" if image.mode[0] == "L" else "RGBA")
        alpha = image.getchannel("A")
    image.info.clear()
    image = image.convert(image.mode if image.mode == "CMYK" else Image.getmodebase(image.mode))
    image = image.convert("RGB") if image.mode == "P" else image
    if profile:
        with suppress(ImageCms.PyCMSError):  # as in a browser, a broken profile is ignored
            own, srgb = ImageCms.getOpenProfile(io.BytesIO(profile)), ImageCms.createProfile("sRGB")
            image = ImageCms.profileToProfile(image, own, srgb, outputMode="RGB") or image
    image = image.convert("RGB")
    if alpha and np.asarray(alpha).min() < 255:
        image.putalpha(alpha)
        image.paste(0, mask=alpha.point(lambda value: 0 if value else 255))  # hidden colours go
    image.info.clear()
    return image


def _to_eight_bits(image: Image.Image) -> Image.Image:
    """Scale deep greys, which Pillow would clip. Only 16-bit modes say what white is."""
    values = np.nan_to_num(np.asarray(image, np.float32), posinf=0, neginf=0)
    black, top = min(float(values.min()), 0), float(values.max())
    whites = (65535,) if image.mode.startswith("I;16") else (1, 255, 65535)
    white = next((white for white in whites if top <= white), top)
    grey = Image.fromarray(np.rint((values - black) * (255 / (white - black))).astype(np.uint8))
    if "transparency" in image.info:
        grey.putalpha(Image.fromarray(values != image.info["transparency"]))
    return grey


def png_bytes(image: Image.Image) -> bytes:
    image.save(file := io.BytesIO(), "PNG")
    return file.getvalue()
