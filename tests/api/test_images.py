import struct

import numpy as np
import pytest
from PIL import Image

from bench import BenchError
from bench.api import images
from bench.api.stimuli import pixel_digest


@pytest.fixture
def clean():
    pixels = np.full((40, 60), 255, dtype=np.uint8)
    pixels[8:16, 8:32] = 0
    return Image.fromarray(pixels)


def transparent(image):
    return Image.merge("RGBA", [Image.new("L", image.size)] * 3 + [image.point(lambda value: 255 - value)])


def turned(image, path):
    exif = Image.Exif()
    exif[0x0112] = 6
    image.transpose(Image.Transpose.ROTATE_90).save(path, exif=exif)


WAYS = {
    "transparent.png": lambda image, path: transparent(image).save(path),
    "grey-alpha.png": lambda image, path: transparent(image).convert("LA").save(path),
    "palette.png": lambda image, path: image.convert("P").save(path),
    "one-bit.PNG": lambda image, path: image.convert("1").save(path),
    "sixteen.png": lambda image, path: Image.fromarray(np.asarray(image).astype(np.uint16) * 257).save(path),
    "cmyk.tiff": lambda image, path: image.convert("CMYK").save(path),
    "cmyk.jpeg": lambda image, path: image.convert("CMYK").save(path, quality=100),
    "turned.png": turned,
}


@pytest.mark.parametrize("name", WAYS)
def test_every_way_to_save_a_picture_gives_that_picture(name, clean, tmp_path):
    WAYS[name](clean, tmp_path / name)
    (found,) = images.find_images(tmp_path)
    assert pixel_digest(images.read_image(found)) == pixel_digest(clean)


def test_sixteen_bit_grey_is_scaled_and_not_clipped(tmp_path):
    Image.fromarray(np.full((4, 4), 100 * 257, dtype=np.uint16)).save(tmp_path / "a.png")
    assert images.read_image(tmp_path / "a.png").getpixel((0, 0)) == (100, 100, 100)


def test_transparency_takes_the_tasks_background(clean, tmp_path):
    transparent(clean).save(tmp_path / "a.png")
    assert images.read_image(tmp_path / "a.png", background=90).getpixel((0, 0)) == (90, 90, 90)


@pytest.mark.parametrize("background", [0, 255])
def test_a_dot_in_the_corner_of_a_wide_picture_is_shown_and_stays_round(background):
    pixels = np.full((100, 200), background, dtype=np.uint8)
    pixels[2:10, 2:10] = 255 - background
    shown = images.fit_square(Image.fromarray(pixels), 100)[..., 0].astype(int)
    rows, columns = np.nonzero(abs(shown - background) > 127)
    assert set(rows) == {26, 27, 28, 29}
    assert set(columns) == {1, 2, 3, 4}


def test_clutter_is_ignored(clean, tmp_path):
    (tmp_path / "__MACOSX").mkdir()
    for name in ("a.png", "._a.png", "__MACOSX/a.png"):
        clean.save(tmp_path / name)
    for name in (".DS_Store", "Thumbs.db"):
        (tmp_path / name).write_text("x")
    assert images.find_images(tmp_path) == [tmp_path / "a.png"]


@pytest.mark.parametrize("keep", [0, 20, 70])
def test_a_corrupt_image_is_named(keep, clean, tmp_path):
    path = tmp_path / "broken.png"
    clean.save(path)
    path.write_bytes(path.read_bytes()[:keep])
    with pytest.raises(BenchError, match=r"broken\.png"):
        images.read_image(path)


def test_an_image_past_the_limit_is_refused_before_it_is_decoded(tmp_path):
    path = tmp_path / "huge.png"
    Image.new("1", (5001, 5000)).save(path)
    path.write_bytes(path.read_bytes()[:100])
    with pytest.raises(BenchError, match=r"huge\.png has more than 25,000,000"):
        images.read_image(path)


def test_ink_that_the_background_would_hide_is_refused_by_name(clean, tmp_path):
    white = Image.merge("RGBA", [Image.new("L", clean.size, 255)] * 3 + [transparent(clean).getchannel("A")])
    white.save(tmp_path / "white.png")
    with pytest.raises(BenchError, match=r"white\.png would be blank"):
        images.read_image(tmp_path / "white.png")
    assert images.read_image(tmp_path / "white.png", background=0).getpixel((10, 10)) == (255, 255, 255)


def test_a_sixteen_bit_tiff_in_which_white_is_zero_is_upright(clean, tmp_path):
    path = tmp_path / "negative.tif"
    Image.fromarray((255 - np.asarray(clean)).astype(np.uint16) * 257).save(path)
    black_is_zero, white_is_zero = (struct.pack("<HHIH", 262, 3, 1, value) for value in (1, 0))
    assert path.read_bytes().count(black_is_zero) == 1
    path.write_bytes(path.read_bytes().replace(black_is_zero, white_is_zero))
    assert pixel_digest(images.read_image(path)) == pixel_digest(clean)


def test_a_long_strip_is_shown_without_building_the_square_around_it(monkeypatch):
    strip, new = Image.new("L", (60_000, 400), 255), Image.new
    strip.paste(0, (30_000, 50, 59_000, 350))

    def modest(mode, size, colour):
        assert size[0] * size[1] < 1e8
        return new(mode, size, colour)

    monkeypatch.setattr(Image, "new", modest)
    rows, columns = np.nonzero(images.fit_square(strip, 224)[..., 0] < 200)
    assert set(rows) == {111, 112}
    assert columns.min() == 112
    assert columns.max() == 219
