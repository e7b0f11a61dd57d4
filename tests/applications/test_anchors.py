import json

import numpy as np
import pandas as pd
import pytest
import yaml
from PIL import Image
from sklearn.cluster import KMeans

import kmeans_toolkit as kt
from kmeans_toolkit.applications.boxes.reading import generated_boxes


def best_iou(boxes, anchors):
    shared = np.minimum(boxes[:, None], anchors).prod(axis=2)
    return (shared / (boxes.prod(axis=1)[:, None] + anchors.prod(axis=1) - shared)).max(axis=1)


@pytest.mark.parametrize("k", [1, 2, 5, 9])
@pytest.mark.parametrize("count", [12, 600])
def test_scores_are_true_and_never_below_euclidean(k, count):
    boxes = generated_boxes().sizes[:count]
    result = kt.anchors(boxes, k)
    overlaps = best_iou(boxes, result.sizes)
    peer = best_iou(boxes, KMeans(k, random_state=0).fit(boxes).cluster_centers_).mean()
    assert result.mean_iou == pytest.approx(overlaps.mean())
    assert result.recall == (overlaps >= 0.5).mean()
    assert result.mean_iou >= max(peer, result.euclidean_iou) - 1e-12
    assert (np.diff(result.sizes.prod(axis=1)) >= 0).all()


def test_few_shapes_give_exactly_k_anchors_or_an_error():
    boxes = np.repeat([[10.0, 13], [0.5, 30], [1200, 90]], [500, 2, 1], axis=0)
    result = kt.anchors(boxes, 3)
    assert result.to_darknet() == "anchors = 0.5,30, 10,13, 1200,90"
    assert yaml.safe_load(result.to_yaml()) == {"anchors": [[0.5, 30], [10, 13], [1200, 90]]}
    assert list(result.against_k().index) == [1, 2, 3]
    with pytest.raises(kt.InputError, match="3 distinct"):
        kt.anchors(boxes, 9)


def test_coco_is_scaled_without_crowds_or_empty_boxes(tmp_path):
    annotations = [
        {"image_id": 7, "bbox": [5, 5, 100, 50]},
        {"image_id": 7, "bbox": [5, 5, 0, 50]},
        {"image_id": 7, "bbox": [0, 0, 900, 700], "iscrowd": 1},
    ]
    coco = {"images": [{"id": 7, "width": 1280, "height": 720}], "annotations": annotations}
    (path := tmp_path / "coco.json").write_text(json.dumps(coco))
    result = kt.anchors(path, 1)
    assert result.boxes.sizes.tolist() == [[50, 25]]
    assert "1 of 2" in result.boxes.warnings[0]
    assert kt.anchors(path, 1, size=1280).sizes.tolist() == [[100, 50]]
    path.write_text(json.dumps(coco)[:-9])
    with pytest.raises(kt.InputError, match="not whole COCO"):
        kt.anchors(path, 1)


def test_yolo_labels_take_their_pictures_shape(tmp_path):
    for name in ("labels", "images"):
        (tmp_path / name).mkdir()
    (label := tmp_path / "labels/a.1.txt").write_text("0 0.5 0.5 0.25 0.5\n\n")
    (tmp_path / "labels/empty.txt").touch()
    (tmp_path / "labels/classes.txt").write_text("cat\n")
    blind = kt.anchors(label, 1)
    assert blind.sizes.tolist() == [[160, 320]]
    assert "square" in blind.boxes.warnings[0]
    Image.new("L", (40, 20)).save(tmp_path / "images/a.1.png")
    seen = kt.anchors(tmp_path, 1)
    assert (seen.sizes.tolist(), seen.boxes.warnings) == ([[160, 160]], ())
    for line in ("0 0.5 0.5", "0 50 50 20 20", "0 0.1 0.1 0.2 0.1 0.2 0.3"):
        label.write_text(f"0 0.5 0.5 0.25 0.5\n{line}")
        with pytest.raises(kt.InputError, match="Line 2"):
            kt.anchors(tmp_path, 1)


def test_a_table_s_columns():
    frame = pd.DataFrame({"id": [1], "Height": [0.5], "box_w": [0.25]})
    assert kt.anchors(frame, 1).sizes.tolist() == [[0.25, 0.5]]
    assert kt.anchors(frame, 1, size=100).sizes.tolist() == [[25, 50]]
    assert kt.anchors(frame, 1, features=["id", "Height"]).sizes.tolist() == [[1, 0.5]]
    with pytest.raises(kt.InputError, match="Cannot tell"):
        kt.anchors(frame.assign(xmax=3), 1)
    with pytest.raises(kt.InputError, match="no box"):
        kt.anchors(-frame, 1)


@pytest.mark.parametrize(
    "outline",
    [
        {"bbox": ["[100.0, 200.0, 30.0, 60.0]"] * 2},
        {"bbox": [[100, 200, 30, 60]] * 2},
        {"left": 100, "top": 200, "right": 130, "bottom": 260},
        {"xmin": 100, "ymin": 200, "xmax": 130, "ymax": 260},
    ],
)
def test_pictures_are_not_taken_for_boxes(outline):
    frame = pd.DataFrame({"image_id": ["a", "b"], "width": 1000, "height": 500, **outline})
    assert kt.anchors(frame, 1).sizes.tolist() == [[30, 60]]
    assert kt.anchors(frame, 1, size=100).sizes.tolist() == [[3, 6]]


@pytest.mark.parametrize(("count", "sizes"), [(19, [40, 80]), (20, [30, 60])])
def test_lists_that_could_be_corners_come_with_a_warning(count, sizes):
    result = kt.anchors(pd.DataFrame({"bbox": ["10 20 40 80"] * count}), 1)
    assert result.sizes.tolist() == [sizes]
    assert "was read as" in result.boxes.warnings[0]


def test_sizes_that_never_differ_within_a_picture_are_refused():
    frame = pd.DataFrame({"image_id": [1, 1, 2], "width": [9, 9, 8], "height": 7, "a": [1, 2, 3]})
    with pytest.raises(kt.InputError, match="Cannot tell"):
        kt.anchors(frame, 1)


def test_the_default_report_says_that_its_boxes_are_generated(tmp_path):
    text = kt.report(template="anchors", out=tmp_path, k_max=3).read_text()
    assert "generated boxes" in text
    assert str(tmp_path) not in text
    assert np.shape(yaml.safe_load((tmp_path / "anchors.yaml").read_text())["anchors"]) == (3, 6)
