import struct
import zlib

import numpy as np
import pytest
from PIL import Image

from governance.errors import InputError
from governance.images.pictures import box_mask, read_mask, read_picture

NOISE = np.random.default_rng(0).integers(0, 256, (20, 30, 3), dtype=np.uint8)


@pytest.mark.parametrize(("orientation", "turns"), [(1, 0), (3, 2), (6, 1), (8, -1)])
def test_a_picture_is_turned_as_its_camera_recorded(tmp_path, orientation, turns):
    exif = Image.Exif()
    exif[0x0112] = orientation
    Image.fromarray(np.rot90(NOISE, turns)).save(tmp_path / "a.png", exif=exif)
    assert np.array_equal(read_picture(tmp_path / "a.png"), NOISE)


@pytest.mark.parametrize(
    ("name", "mode", "stored", "seen"),
    [
        ("grey.png", "L", 90, (90, 90, 90)),
        ("deep.png", "I;16", 90 * 257, (90, 90, 90)),
        ("print.jpg", "CMYK", (0, 255, 255, 0), (255, 0, 0)),
        ("clear.png", "RGBA", (0, 0, 0, 0), (255, 255, 255)),
        ("half.png", "RGBA", (0, 0, 255, 128), (127, 127, 255)),
        ("half-grey.png", "LA", (0, 128), (127, 127, 127)),
    ],
)
def test_every_mode_becomes_the_colours_that_a_viewer_shows(tmp_path, name, mode, stored, seen):
    Image.new(mode, (16, 16), stored).save(tmp_path / name)
    assert np.abs(np.asarray(read_picture(tmp_path / name), dtype=int) - seen).max() <= 1


def claiming(path, side):
    """A tiny PNG whose header claims another size."""
    Image.new("L", (1, 1)).save(path)
    data = path.read_bytes()
    header = b"IHDR" + struct.pack(">II", side, side) + data[24:29]
    path.write_bytes(data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:])


def truncated(path):
    Image.fromarray(NOISE).save(path)
    path.write_bytes(path.read_bytes()[:900])


@pytest.mark.parametrize(
    ("make", "problem"),
    [
        (lambda path: None, "no such file"),
        (lambda path: path.write_bytes(b""), "damaged"),
        (lambda path: Image.fromarray(NOISE).save(path, "EPS"), "none of JPEG"),
        (truncated, "damaged"),
        (lambda path: claiming(path, 9_000), "80 megapixels"),
        (lambda path: claiming(path, 60_000), "80 megapixels"),
        (lambda path: Image.new("L", (1, 9000)).save(path), "times as long"),
        (lambda path: Image.new("F", (9, 9)).save(path, "TIFF"), "32-bit"),
    ],
)
def test_an_unusable_picture_is_named(tmp_path, monkeypatch, make, problem):
    monkeypatch.setattr("PIL.ImageFile.LOAD_TRUNCATED_IMAGES", True)
    make(tmp_path / "claim-7.png")
    with pytest.raises(InputError, match=rf"claim-7\.png.*{problem}"):
        read_picture(tmp_path / "claim-7.png")


def test_each_kind_of_mask_marks_what_the_box_does(tmp_path):
    region = np.zeros((20, 30), dtype=np.uint8)
    region[2:9, 5:21] = 1
    assert np.array_equal(np.asarray(box_mask(tmp_path, np.array([5.0, 2, 21, 9]), (30, 20)))[..., 0], 255 * region)
    for levels in (region, 255 * region, region > 0, np.dstack([NOISE, 255 * region]), np.dstack([region] * 3)):
        Image.fromarray(levels).save(tmp_path / "mask.png")
        assert np.array_equal(np.asarray(read_mask(tmp_path / "mask.png", (30, 20)))[..., 0], 255 * region)
    with pytest.raises(InputError, match="its picture is 20 × 30"):
        read_mask(tmp_path / "mask.png", (20, 30))


@pytest.mark.parametrize("box", [(5, 2, 31, 9), (9, 2, 5, 9), (5, np.nan, 21, 9), (0.1, 0.1, 0.9, 0.9)])
def test_a_box_that_is_not_in_the_picture_s_pixels_is_refused(tmp_path, box):
    with pytest.raises(InputError, match="in pixels of the upright picture"):
        box_mask(tmp_path, np.array(box, dtype=float), (30, 20))
