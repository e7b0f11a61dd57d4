"""Read the widths and heights of boxes from COCO JSON, YOLO label files or a table."""

import json
import os
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from PIL import ExifTags, Image

from kmeans_toolkit.engine.inputs import to_count
from kmeans_toolkit.errors import InputError, unknown
from kmeans_toolkit.reading.table import load_table
from kmeans_toolkit.wording import counted

_USUAL_SIZE = 640
_SCALED = "pixels, with each picture’s longer side scaled to {}"
_YOLO_START = re.compile(r"\s*\d+(\.0*)?([ \t]+[-+.\deE]+){4}")
_BOX = "(b?box[ _.]?)?"
_CORNERS = (
    ("x_?min", "y_?min", "x_?max", "y_?max"),
    ("left", "top", "right", "bottom"),
    ("x_?1", "y_?1", "x_?2", "y_?2"),
    ("x_?0", "y_?0", "x_?1", "y_?1"),
    ("xtl", "ytl", "xbr", "ybr"),
)
_NUMBER = re.compile(r"-?\d*\.?\d+(?:[eE][-+]?\d+)?")
_LISTED = "b?box|bounding.?box"
_LARGEST_FRACTION = 1.5  # of a picture's side, as a box may overhang a little
_YOLO_CELLS = 6  # class, x, y, width, height and perhaps a confidence; more make a polygon
_SIDEWAYS = (5, 6, 7, 8)  # EXIF orientations
_ENOUGH_BOXES = 20  # so many are not all wider than their x, and taller than their y, by chance


@dataclass(frozen=True, eq=False)
class Boxes:
    sizes: np.ndarray  # a width and a height in each row
    name: str
    units: str = "the table’s own units"
    warnings: tuple[str, ...] = ()


def generated_boxes() -> Boxes:
    """Made-up boxes: tall, square and wide ones, at many scales.

    Returns
    -------
    Boxes
        A source for `kt.anchors`.

    Examples
    --------
    >>> import kmeans_toolkit as kt
    >>> kt.boxes.generated_boxes().sizes.shape
    (5000, 2)
    """
    rng = np.random.default_rng(0)
    scale = rng.lognormal(np.log(60), 0.7, 5000)
    stretch = np.sqrt(rng.choice([0.4, 1, 2.2], 5000) * rng.lognormal(0, 0.18, 5000))
    sizes = np.column_stack([scale * stretch, scale / stretch]).clip(4, _USUAL_SIZE)
    return Boxes(sizes, "generated boxes, not from real pictures", "pixels")


def load_boxes(source: Any, size: int | None = None, features: Any = None) -> Boxes:
    """`size` is the detector's input side. `features` names a table's width and height columns."""
    if isinstance(source, Boxes):
        return source
    side = _USUAL_SIZE if size is None else to_count("size", size)
    path = Path(source).expanduser() if isinstance(source, str | os.PathLike) else None
    if path and path.is_dir():
        boxes = _from_yolo(path, sorted(path.rglob("*.txt")), side)
    elif path and path.is_file() and path.suffix == ".txt" and _YOLO_START.match(_text(path)):
        boxes = _from_yolo(path, [path], side)
    elif path and path.is_file() and path.suffix == ".json" and '"bbox"' in (text := _text(path)):
        boxes = _from_coco(path, text, side)
    else:
        boxes = _from_table(source, size, features)
    usable = (np.isfinite(boxes.sizes) & (boxes.sizes > 0)).all(axis=1)
    if not usable.any():
        raise InputError(
            f"{boxes.name!r} holds no box with a positive width and height. "
            "Give COCO JSON, a folder of YOLO label files or a table of widths and heights."
        )
    if usable.all():
        return boxes
    dropped = f"Left out {(~usable).sum():,} of {len(usable):,} boxes: no positive width or height."
    return replace(boxes, sizes=boxes.sizes[usable], warnings=(*boxes.warnings, dropped))


def _text(path: Path) -> str:
    return path.read_text("utf-8-sig", errors="replace")


def _from_coco(path: Path, text: str, side: int) -> Boxes:
    try:
        coco = json.loads(text)
        single = [box for box in coco["annotations"] if not box.get("iscrowd")]
        sizes = np.array([(box["bbox"][2], box["bbox"][3]) for box in single], float).reshape(-1, 2)
        if not any("width" in picture for picture in coco.get("images", ())):
            warning = "The file gives no picture sizes, so the boxes were not scaled."
            return Boxes(sizes, path.name, "the file’s own pixels", (warning,))
        scales = {p["id"]: side / max(p["width"], p["height"]) for p in coco["images"]}
        sizes *= np.array([scales[box["image_id"]] for box in single])[:, None]
    except (ValueError, LookupError, TypeError, AttributeError, ZeroDivisionError) as error:
        raise InputError(
            f"{path.name!r} is not whole COCO JSON ({type(error).__name__}: {error}). It needs "
            "images with id, width and height, and annotations with image_id and bbox."
        ) from None
    return Boxes(sizes, path.name, _SCALED.format(side))


def _from_yolo(source: Path, files: list[Path], side: int) -> Boxes:
    sizes, skipped, unmatched = [], 0, 0
    for file in files:
        if not _YOLO_START.match(text := _text(file)):
            skipped += bool(text.strip()) and file.name != "classes.txt"
            continue
        shape = _picture_shape(file.absolute())
        unmatched += shape is None
        across, down = (side * length / max(shape or (1, 1)) for length in shape or (1, 1))
        for number, cells in enumerate(map(str.split, text.splitlines()), 1):
            try:
                if cells:
                    width, height = float(cells[3]), float(cells[4])
                    if len(cells) > _YOLO_CELLS or max(width, height) > _LARGEST_FRACTION:
                        raise ValueError
                    sizes.append((width * across, height * down))
            except (ValueError, IndexError):
                raise InputError(
                    f"Line {number} of {file.name!r} is not a YOLO box. "
                    "Write class, x, y, width and height, as fractions of the picture."
                ) from None
    notes = {
        f"Skipped {counted(skipped, 'text file')} not in YOLO’s format.": skipped,
        f"No picture was found for {counted(unmatched, 'label file')}, so a square one was "
        "assumed. If the pictures are not square, the anchors’ shapes are off.": unmatched,
    }
    warnings = tuple(note for note, count in notes.items() if count)
    return Boxes(np.reshape(sizes, (-1, 2)), source.resolve().name, _SCALED.format(side), warnings)


def _picture_shape(label: Path) -> tuple[int, int] | None:
    """The upright size of a label file's picture: beside it, or in images/ for labels/."""
    twin = Path(re.sub(r"(.*/)labels/", r"\1images/", label.as_posix()))
    for suffix in (".jpg", ".png", ".jpeg", ".webp", ".bmp", ".tif", ".JPG", ".PNG", ".JPEG"):
        for path in (twin.with_suffix(suffix), label.with_suffix(suffix)):
            try:
                with Image.open(path) as image:
                    turned = "exif" in image.info and image.getexif().get(ExifTags.Base.Orientation)
                    return (image.height, image.width) if turned in _SIDEWAYS else image.size
            except OSError:
                continue
    return None


def _from_table(source: Any, size: int | None, features: Any) -> Boxes:
    table = load_table(source)
    if not features and (outlined := _from_outlines(table.frame, table.name, size)):
        return outlined
    names = list(features or _size_columns(table.frame))
    if len(names) != 2:
        raise InputError(
            f"Cannot tell which columns of {table.name!r} are the boxes’ width and height. "
            "Name those two as the features."
        )
    for name in names:
        if name not in table.frame:
            raise unknown("column", name, table.frame.columns)
    return _in_own_units(_numbers(table.frame, names), table.name, size)


def _numbers(frame: pd.DataFrame, names: list[str]) -> np.ndarray:
    return frame[names].apply(pd.to_numeric, errors="coerce").to_numpy(float)


def _in_own_units(sizes: np.ndarray, name: str, size: int | None) -> Boxes:
    if size is None:
        return Boxes(sizes, name)
    if (sizes > _LARGEST_FRACTION).any():
        raise InputError(f"size={size} scales fractions, and this table has none. Leave size out.")
    return Boxes(sizes * size, name, f"pixels of a {size} × {size} input")


def _named(frame: pd.DataFrame, *patterns: str) -> list[str]:
    """The one column that each pattern names; nothing, if any names none or several."""
    found = [[n for n in frame if re.fullmatch(f"(?i){pattern}", n)] for pattern in patterns]
    return [names[0] for names in found] if all(len(names) == 1 for names in found) else []


def _from_outlines(frame: pd.DataFrame, name: str, size: int | None) -> Boxes | None:
    """Boxes given by their corners or as lists. A width and height beside those are a picture's."""
    warnings: tuple[str, ...] = ()
    namings = (_named(frame, *(_BOX + corner for corner in corners)) for corners in _CORNERS)
    if columns := next(filter(None, namings), None):
        corners = _numbers(frame, columns)
        sizes = corners[:, 2:] - corners[:, :2]
    elif listed := _listed_sizes(frame):
        sizes, warnings = listed
    else:
        return None
    sides = _named(frame, *(f"((image|img)[ _.]?)?{side}" for side in ("width", "height")))
    if size is None or not sides or np.allclose(pictures := _numbers(frame, sides), sizes, atol=1):
        return replace(_in_own_units(sizes, name, size), warnings=warnings)
    pixels = sizes if (sizes > _LARGEST_FRACTION).any() else sizes * pictures
    longer = pictures.max(axis=1, keepdims=True)
    scaled = pixels * size / np.where(longer > 0, longer, np.nan)
    return Boxes(scaled, name, _SCALED.format(size), warnings)


def _listed_sizes(frame: pd.DataFrame) -> tuple[np.ndarray, tuple[str, ...]] | None:
    """Sizes from lists of four numbers, with a warning where they could be read in two ways."""
    if columns := _named(frame, *(f"({_LISTED})_{place}" for place in "1234")):
        name, boxes = columns[0].removesuffix("_1"), _numbers(frame, columns)  # the reader's split
    elif columns := _named(frame, _LISTED):
        name, lists = columns[0], (_NUMBER.findall(str(cell)) for cell in frame[columns[0]])
        boxes = np.array([found if len(found) == 4 else [np.nan] * 4 for found in lists], float)
    if not columns or not (whole := np.isfinite(boxes).all(axis=1)).any():
        return None
    spans = boxes[:, 2:] - boxes[:, :2]
    if (spans < 0).any():
        return boxes[:, 2:], ()
    corners = whole.sum() >= _ENOUGH_BOXES
    warning = (
        f"{name!r} was read as {'two corners' if corners else 'x, y, width and height'}. "
        "If that is wrong, give the boxes’ width and height as columns, and name them as features."
    )
    return spans if corners else boxes[:, 2:], (warning,)


def _size_columns(frame: pd.DataFrame) -> list[str]:
    if frame.columns.str.fullmatch(r"(?i)x_?(max|2)|right").any():  # corners, but not all four
        return []
    if not (names := _named(frame, _BOX + "(width|w)", _BOX + "(height|h)")):
        return list(frame.select_dtypes("number"))
    # Sizes that never differ within a picture are the picture's own.
    for picture in frame.filter(regex=r"(?i)^(image|img|file)[ _.]?(id|name|path)?$"):
        within = frame[names].groupby(frame[picture].astype(str))
        if within.ngroups < len(frame) and (within.nunique() <= 1).all(axis=None):
            return []
    return names
