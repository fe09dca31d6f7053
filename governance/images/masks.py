"""What it means for part of a picture to be absent."""

from collections.abc import Callable

import numpy as np
from scipy.ndimage import distance_transform_edt, uniform_filter

from governance.data.rows import Mask
from governance.images.pictures import Pixels

GREY = 128


def blur_width(pixels: Pixels) -> int:
    """About half the picture, and odd, so that the window has a centre."""
    return int(min(pixels.shape[:2])) // 2 | 1


def blurred(pixels: Pixels) -> Pixels:
    width = blur_width(pixels)
    means = uniform_filter(pixels.astype(np.float32), (width, width, 1), mode="mirror")
    return np.asarray(np.round(means), dtype=np.uint8)


def grey(pixels: Pixels) -> Pixels:
    return np.full_like(pixels, GREY)


# Blur removes shape and texture but keeps colour. Grey removes colour too, but looks less like a photograph.
MASKS: dict[str, Callable[[Pixels], Pixels]] = {"Blur": blurred, "Grey": grey}


def combined(region: Mask, inside: Pixels, outside: Pixels) -> Pixels:
    return np.where(region[..., None], inside, outside)


def without_object(pixels: Pixels, region: Mask) -> Pixels:
    """The object painted over with the nearest background, so that not even its outline is left."""
    rows, columns = distance_transform_edt(region, return_distances=False, return_indices=True)
    return np.asarray(pixels[rows, columns])
