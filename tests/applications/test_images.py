import json

import numpy as np
import pytest
from PIL import ExifTags, Image, ImageCms
from sklearn.cluster import KMeans

import kmeans_toolkit as kt
from kmeans_toolkit.applications.images.reading import sample_photo
from kmeans_toolkit.cli import main

RED, BLUE = (200, 30, 30), (20, 40, 220)


def noise(*shape):
    return np.random.default_rng(0).integers(0, 256, shape, np.uint8)


def pixels(image, mode="RGB"):
    return np.asarray(image.convert(mode)).astype(int)


def halves(left=RED, right=BLUE):
    return Image.fromarray(np.array([[left] * 30 + [right] * 20] * 40, np.uint8))


def psnr(original, copy):
    return 10 * np.log10(255**2 / np.mean((original - copy) ** 2))


@pytest.mark.parametrize("k", [1, 8, 32])
def test_a_photo_is_as_close_as_scikit_learn_makes_it(k):
    photo = sample_photo("china").image.reduce(3)
    version = kt.compare_palettes(photo, k).versions[k]
    rows = pixels(photo).reshape(-1, 3)
    peers = [KMeans(k, random_state=seed).fit(rows) for seed in range(3)]
    typical = np.mean([psnr(rows, peer.cluster_centers_.round()[peer.labels_]) for peer in peers])
    assert (version.image.mode, len(version.image.getcolors())) == ("P", k)
    assert version.psnr == pytest.approx(psnr(pixels(photo), pixels(version.image)))
    assert version.psnr >= typical - 0.01


@pytest.mark.parametrize("mode", ["1", "L", "LA", "P", "PA", "RGB", "RGBA", "CMYK", "YCbCr", "HSV"])
def test_a_picture_of_few_colours_is_unchanged(mode):
    image = halves().convert(mode)
    assert (pixels(kt.quantize(image, 64)) == pixels(image)).all()


@pytest.mark.parametrize(
    ("dtype", "white"), [("<u2", 65535), (">u2", 65535), ("i4", 255), ("f4", 1)]
)
def test_deep_greys_are_scaled_and_not_clipped(dtype, white):
    ramp = np.arange(256).reshape(16, 16)
    image = Image.fromarray((ramp * (white / 255)).astype(dtype))
    assert (pixels(kt.quantize(image, 256), "L") == ramp).all()


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_a_transparent_grey_level_stays_transparent(dtype, tmp_path):
    Image.fromarray(np.array([[7, 200]], dtype)).save(tmp_path / "grey.png", transparency=7)
    assert pixels(kt.quantize(tmp_path / "grey.png", 2), "RGBA")[0, :, 3].tolist() == [0, 255]


def test_a_colour_profile_is_applied_and_a_broken_one_ignored():
    image = halves()
    for profile in (ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes(), b"?"):
        image.info["icc_profile"] = profile
        result = kt.quantize(image, 2)
        assert abs(pixels(result) - pixels(image)).max() <= 1
        assert not result.info
        assert image.info["icc_profile"] == profile


@pytest.mark.parametrize("k", [2, 3, 256])
def test_hidden_colours_never_reach_the_palette(k):
    rgba = noise(40, 50, 4)
    rgba[..., 3] = 0
    rgba[:10], rgba[10:20] = (*RED, 255), (*BLUE, 128)
    result = pixels(kt.quantize(Image.fromarray(rgba), k), "RGBA")
    assert (result[:20] == rgba[:20]).all()
    assert not result[20:].any()


@pytest.mark.parametrize("k", [4, 256])
def test_alpha_survives_a_lossy_palette(k):
    rgba = noise(60, 60, 4)
    rgba[..., 3] = 255
    rgba[:20, :, 3], rgba[20, :, 3] = 0, 240
    result = kt.quantize(Image.fromarray(rgba), k)
    alpha = pixels(result, "RGBA")[..., 3]
    assert len(result.getcolors()) == k
    assert (alpha[:20] == 0).all()
    assert (alpha[21:] == 255).all()


def test_a_wholly_clear_picture():
    clear = Image.new("RGBA", (3, 3), (9, 9, 9, 0))
    assert not pixels(kt.quantize(clear, 4), "RGBA").any()
    with pytest.raises(kt.InputError, match="wholly transparent"):
        kt.segment(clear, 2)


@pytest.mark.parametrize("job", [kt.quantize, kt.segment])
@pytest.mark.parametrize("k", [0, 257, 2.5, True, "auto"])
def test_a_bad_k_is_refused(job, k):
    with pytest.raises(kt.InputError, match="k cannot be"):
        job(halves(), k)


@pytest.fixture
def photo(tmp_path, monkeypatch):
    """Noise, which compresses worst, saved on its side and with private metadata."""
    monkeypatch.chdir(tmp_path)
    exif = Image.Exif()
    exif.update({ExifTags.Base.Orientation: 6, ExifTags.Base.Artist: "private-note"})
    Image.fromarray(noise(650, 700, 3)).save(path := tmp_path / "a&b.jpg", exif=exif, quality=95)
    return path


def test_the_command_writes_an_upright_indexed_png(photo):
    assert main(["quantize", str(photo), "--k", "4"]) == 0
    with Image.open("a&b-4.png") as result:
        assert (result.mode, result.size, result.info) == ("P", (650, 700), {})
        assert len(result.getcolors()) == 4


def test_the_command_refuses_without_touching_a_file(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    halves().save("in.png")
    (tmp_path / "in-16.png").write_text("mine")
    (tmp_path / "cut.png").write_bytes((tmp_path / "in.png").read_bytes()[:60])
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for words, message in {
        "in.png --out ./in.png": "overwrite the input",
        "in.png": "exists already",
        "in.png --out out.jpg": "ends in .png",
        "cut.png --out in-16.png": "Cannot read 'cut.png'",
        "absent.png": "No such file",
    }.items():
        assert main(["quantize", *words.split()]) == 2
        assert message in capsys.readouterr().err
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize("template", ["quantize", "segment"])
def test_a_report_is_small_and_private(photo, template):
    page = kt.report(photo, template=template, k=8)
    text = page.read_text()
    assert len(text) < 3_000_000
    assert "a&amp;b.jpg" in text
    assert str(photo.parent) not in text
    assert template == "segment" or "3 bits, 87.5% less" in text
    assert json.loads((page.parent / "summary.json").read_text())["k"] == 8
    assert not any(b"private-note" in path.read_bytes() for path in page.parent.iterdir())


def test_a_palette_gives_its_real_file_size(tmp_path):
    kt.compare_palettes(halves(), 2, [4]).save(tmp_path)
    for entry in json.loads((tmp_path / "summary.json").read_text())["versions"]:
        assert entry["png_bytes"] == (tmp_path / f"quantized-{entry['k']}.png").stat().st_size
        assert entry["palette"] == ["#c81e1e", "#1428dc"]


@pytest.mark.parametrize("feature", ["colour", "intensity", "position", "texture"])
def test_each_feature_alone_finds_its_own_split(feature):
    image = np.array(halves() if feature == "colour" else halves((90,) * 3, (160,) * 3))
    if feature == "texture":
        image[:] = 128
        image[:, 30:] = noise(40, 20, 1)
    weights = dict.fromkeys(["colour", "intensity", "position", "texture"], 0) | {feature: 1}
    labels = kt.segment(image, 2, **weights).labels
    assert {labels[:, :20].mean().round(1), labels[:, 33:].mean().round(1)} == {1, 2}


def test_an_edge_is_not_a_texture():
    labels = kt.segment(halves((0,) * 3, (255,) * 3), 2, texture=50).labels
    assert (labels == [1] * 30 + [2] * 20).all()


def test_the_background_goes_and_the_subject_stays_whole():
    image = np.full((60, 60, 3), BLUE, np.uint8)
    image[15:45, 15:45] = RED
    image[28:32, 28:32] = BLUE
    result = kt.segment(image, 2)
    expected = np.zeros((60, 60, 4))
    expected[15:45, 15:45] = pixels(Image.fromarray(image), "RGBA")[15:45, 15:45]
    assert (pixels(result.cutout(), "RGBA") == expected).all()
    assert (np.asarray(result.label_image()) == result.labels).all()
    assert result.overlay().size == (60, 60)
    assert (kt.segment(image, 2, background=[2]).foreground == (result.labels == 1)).all()


def test_a_subject_on_the_bottom_edge_is_not_background():
    image = np.full((60, 60, 3), BLUE, np.uint8)
    image[10:30, 20:40], image[30:, 10:50] = RED, (250, 250, 250)
    assert (kt.segment(image, 3).foreground == (image != BLUE).any(axis=2)).all()


def test_clear_pixels_are_in_no_segment():
    labels = kt.segment(halves((*RED, 0), (*BLUE, 255)), 2).labels
    assert not labels[:, :30].any()
    assert set(labels[:, 30:].ravel()) == {1, 2}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"colour": -1}, "colour cannot be -1"),
        ({"texture": float("nan")}, "texture cannot be nan"),
        ({"colour": 0, "intensity": 0, "position": 0, "texture": 0}, "Every weight"),
        ({"background": [4]}, "background cannot be 4"),
        ({"position": 0, "texture": 0}, "2 distinct"),
    ],
)
def test_bad_segment_options(options, message):
    with pytest.raises(kt.InputError, match=message):
        kt.segment(halves(), 3, **options)
