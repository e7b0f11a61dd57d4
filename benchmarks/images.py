"""Colour quantization, segmentation and anchor boxes, each beside its peers."""

import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image, features
from sklearn.cluster import KMeans

import kmeans_toolkit as kt
from kmeans_toolkit.domains.boxes import generated_boxes
from kmeans_toolkit.domains.images import sample_photo
from kmeans_toolkit.domains.segmentation import pixel_features

PEAK = """
import sys
from kmeans_toolkit.cli import main
assert main(["quantize", sys.argv[1], "--k", "256", "--out", sys.argv[2]]) == 0
with open("/proc/self/status") as status:  # Linux; ru_maxrss would include the parent's peak
    print(next(int(line.split()[1]) for line in status if line.startswith("VmHWM")))
"""


def timed(job):
    """The result and the best time of up to five runs, or of as many as start in two seconds."""
    times = []
    while len(times) < 5 and sum(times) < 2:
        start = time.perf_counter()
        result = job()
        times.append(time.perf_counter() - start)
    return result, min(times)


def enlarged(width, height):
    """A sample photo at a camera's size, with grain so that it has as many colours as one."""
    pixels = np.asarray(sample_photo("china").image.resize((width, height)))
    grain = np.random.default_rng(0).integers(-4, 5, pixels.shape, np.int16)
    return Image.fromarray((pixels + grain).clip(0, 255).astype(np.uint8))


def peer(rows, k):
    return KMeans(k, random_state=0).fit(rows)


def peer_quantize(image, k):
    fit = peer(np.asarray(image, np.float32).reshape(-1, 3), k)
    pixels = fit.cluster_centers_.round().astype(np.uint8)[fit.labels_]
    return Image.fromarray(pixels.reshape(image.height, image.width, 3))


def heading(*columns):
    print(f"\n| {' | '.join(columns)} |\n| --- |" + " ---: |" * (len(columns) - 1))


def quantization(photos):
    rivals = {"`quantize`": kt.quantize, "scikit-learn": peer_quantize}
    rivals["Pillow, median cut"] = Image.Image.quantize
    if features.check("libimagequant"):
        rivals["libimagequant"] = partial(Image.Image.quantize, method=Image.Quantize.LIBIMAGEQUANT)
    heading("Photo", "k", *rivals, "Speed against scikit-learn")
    for name, image in photos.items():
        for k in (8, 64, 256) if image.width < 1000 else (16,):
            cells, times = [], []
            for rival in rivals.values():
                result, seconds = timed(partial(rival, image, k))
                error = np.mean((np.asarray(result.convert("RGB"), float) - np.asarray(image)) ** 2)
                cells.append(f"{10 * np.log10(255**2 / error):.2f} dB, {seconds:.3f} s")
                times.append(seconds)
            print(f"| {name} | {k} | {' | '.join(cells)} | {times[1] / times[0]:.1f}x |")


def memory():
    heading("12 megapixels, k=256", "`kmeans-toolkit quantize`", "Peak memory")
    noise = np.random.default_rng(0).integers(0, 256, (3000, 4000, 3), np.uint8)
    pictures = {"china, enlarged": enlarged(4000, 3000), "noise": Image.fromarray(noise)}
    with tempfile.TemporaryDirectory() as folder:
        for name, image in pictures.items():
            image.save(path := Path(folder, "photo.bmp"))
            command = [sys.executable, "-c", PEAK, path, path.with_suffix(".png")]
            output, seconds = timed(partial(subprocess.check_output, command))
            print(f"| {name} | {seconds:.1f} s | {int(output.split()[-1]) / 1024:,.0f} MB |")


def peer_segment(image, k, weights):
    return peer(pixel_features(image, **weights), k).labels_


def spread(rows, labels):
    """The mean squared distance from a pixel's features to its segment's mean."""
    groups = (rows[labels == label].astype(float) for label in np.unique(labels))
    return sum(group.var(axis=0).sum() * len(group) for group in groups) / len(rows)


def segmentation(photos, k=6):
    heading("Photo", "`segment`", "Squared error", "scikit-learn, same features", "Squared error")
    for name, image in photos.items():
        ours, seconds = timed(partial(kt.segment, image, k))
        labels, peer_seconds = timed(partial(peer_segment, image, k, ours.weights))
        rows = pixel_features(image, **ours.weights)
        print(
            f"| {name} | {seconds:.3f} s | {spread(rows, ours.labels.ravel()):.1f} "
            f"| {peer_seconds:.3f} s | {spread(rows, labels):.1f} |"
        )


def anchor_boxes(k=9):
    heading("Generated boxes", "`anchors`", "Mean IoU", "scikit-learn, Euclidean", "Mean IoU")
    rng = np.random.default_rng(0)
    for count in (5_000, 500_000):
        boxes = rng.choice(generated_boxes().sizes, count) * rng.lognormal(0, 0.05, (count, 2))
        ours, seconds = timed(partial(kt.anchors, boxes, k))
        fit, peer_seconds = timed(partial(peer, boxes, k))
        shared = np.minimum(boxes[:, None], fit.cluster_centers_).prod(axis=2)
        covered = boxes.prod(axis=1)[:, None] + fit.cluster_centers_.prod(axis=1) - shared
        print(
            f"| {count:,} | {seconds:.3f} s | {ours.mean_iou:.3f} "
            f"| {peer_seconds:.3f} s | {(shared / covered).max(axis=1).mean():.3f} |"
        )


def main():
    photos = {f"{name}, 0.27 MP": sample_photo(name).image for name in ("china", "flower")}
    photos["china, enlarged to 3 MP"] = enlarged(2000, 1500)
    kt.segment(kt.quantize(photos["china, 0.27 MP"], 8), 2)  # compile before any clock starts
    kt.anchors(generated_boxes(), 2)
    quantization(photos)
    memory()
    segmentation(photos)
    anchor_boxes()


if __name__ == "__main__":
    main()
