"""Colour quantization, segmentation and anchor boxes, each beside its peers."""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import imagequant
import numpy as np
import pandas as pd
from PIL import Image
from sklearn.cluster import KMeans

import kmeans_toolkit as kt
from benchmarks.measuring import in_a_fresh_process, show, timed
from benchmarks.metrics import LOOPS
from kmeans_toolkit import cli
from kmeans_toolkit.applications.boxes.reading import generated_boxes
from kmeans_toolkit.applications.images.reading import sample_photo
from kmeans_toolkit.applications.images.segmentation import pixel_features


def enlarged(width: int, height: int) -> Image.Image:
    """A sample photo at a camera's size, with grain so that it has as many colours as one."""
    pixels = np.asarray(sample_photo("china").image.resize((width, height)))
    grain = np.random.default_rng(0).integers(-4, 5, pixels.shape, np.int16)
    return Image.fromarray((pixels + grain).clip(0, 255).astype(np.uint8))


def peer(rows: np.ndarray, k: int) -> KMeans:
    return KMeans(k, random_state=0).fit(rows)


def peer_quantize(image: Image.Image, k: int) -> Image.Image:
    fit = peer(np.asarray(image, np.float32).reshape(-1, 3), k)
    pixels = fit.cluster_centers_.round().astype(np.uint8)[fit.labels_]
    return Image.fromarray(pixels.reshape(image.height, image.width, 3))


def libimagequant(image: Image.Image, k: int) -> Image.Image:
    return imagequant.quantize_pil_image(image, dithering_level=0, max_colors=k)


def quantization(photos: dict[str, Image.Image]) -> None:
    rivals = {"ours": kt.quantize, "scikit-learn": peer_quantize, "libimagequant": libimagequant}
    results = {}
    for name, image in photos.items():
        for k in (8, 64, 256) if image.width < 1000 else (16,):
            row = results[f"{name}, k={k}"] = {}
            for who, rival in rivals.items():
                result, row[f"{who} (s)"] = timed(rival, image, k)
                error = np.mean((np.asarray(result.convert("RGB"), float) - np.asarray(image)) ** 2)
                row[f"{who} (dB)"] = f"{10 * np.log10(255**2 / error):.2f}"
            row["x scikit-learn"] = row["scikit-learn (s)"] / row["ours (s)"]
    show("Colour quantization", pd.DataFrame(results).T)


def memory() -> None:
    noise = np.random.default_rng(0).integers(0, 256, (3000, 4000, 3), np.uint8)
    pictures, results = (
        {"china, enlarged": enlarged(4000, 3000), "noise": Image.fromarray(noise)},
        {},
    )
    with TemporaryDirectory() as folder:
        for name, image in pictures.items():
            image.save(path := Path(folder, "photo.bmp"))
            words = ["quantize", str(path), "--k=256", f"--out={folder}/photo.png"]
            (status, seconds), peak = in_a_fresh_process(timed, cli.main, words)
            assert status == 0
            results[name] = {"seconds": seconds, "peak (MB)": peak}
    show("The quantize command on 12 megapixels, k=256", pd.DataFrame(results).T)


def peer_segment(image: Image.Image, k: int, weights: dict[str, float]) -> np.ndarray:
    return peer(pixel_features(image, **weights), k).labels_


def spread(rows: np.ndarray, labels: np.ndarray) -> float:
    """The mean squared distance from a pixel's features to its segment's mean."""
    groups = (rows[labels == label].astype(float) for label in np.unique(labels))
    return sum(group.var(axis=0).sum() * len(group) for group in groups) / len(rows)


def segmentation(photos: dict[str, Image.Image], k: int = 6) -> None:
    results = {}
    for name, image in photos.items():
        ours, seconds = timed(kt.segment, image, k)
        labels, peer_seconds = timed(peer_segment, image, k, ours.weights)
        error = partial(spread, pixel_features(image, **ours.weights))
        results[name] = seconds, error(ours.labels.ravel()), peer_seconds, error(labels)
    heads = ["ours (s)", "our error", "scikit-learn (s)", "its error"]
    show(f"Segmentation on the same features, k={k}", pd.DataFrame(results, heads).T)


def numpy_anchors(boxes: np.ndarray, k: int) -> np.ndarray:
    """The usual recipe: one run under IoU from random boxes, with medians as centres."""
    centres, before = np.random.default_rng(0).choice(boxes, k, replace=False), None
    for _ in range(300):
        labels = LOOPS["iou"][1](boxes, centres).argmin(axis=1)
        if np.array_equal(labels, before):
            break
        centres, before = np.array([np.median(boxes[labels == j], 0) for j in range(k)]), labels
    return centres


def anchor_boxes(k: int = 9) -> None:
    rivals = {
        "ours": lambda boxes: kt.anchors(boxes, k).sizes,
        "NumPy, IoU": lambda boxes: numpy_anchors(boxes, k),
        "scikit-learn, Euclidean": lambda boxes: peer(boxes, k).cluster_centers_,
    }
    rng, results = np.random.default_rng(0), {}
    for count in (5_000, 500_000):
        boxes = rng.choice(generated_boxes().sizes, count) * rng.lognormal(0, 0.05, (count, 2))
        for who, rival in rivals.items():
            sizes, seconds = timed(rival, boxes)
            overlap = 1 - LOOPS["iou"][1](boxes, sizes).min(axis=1).mean()
            results[f"{count:,} boxes, {who}"] = {"seconds": seconds, "mean IoU": overlap}
    show(f"Anchor boxes, k={k}", pd.DataFrame(results).T)


def main() -> None:
    photos = {f"{name}, 0.27 MP": sample_photo(name).image for name in ("china", "flower")}
    photos["china, enlarged to 3 MP"] = enlarged(2000, 1500)
    kt.segment(kt.quantize(photos["china, 0.27 MP"], 8), 2)  # compile before any clock starts
    kt.anchors(generated_boxes(), 2)
    quantization(photos)
    memory()
    segmentation(photos)
    anchor_boxes()
