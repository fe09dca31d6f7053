"""Read every picture of the table once: score them all, and keep seeded samples as the model sees them."""

from dataclasses import dataclass
from itertools import count
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

from governance.data.rows import Floats, Integers, Mask, sample_positions
from governance.data.tables import Table
from governance.errors import InputError
from governance.images.classifier import BATCH, Classifier
from governance.images.pictures import Pixels, box_mask, read_mask, read_picture
from governance.records import file_digest
from governance.spec.images import Images


@dataclass(frozen=True)
class Picture:
    # Its place among the table's rows, from 0.
    position: int
    pixels: Pixels
    # True on the object. None where none is marked, or the model's view holds only object or only background.
    region: Mask | None


@dataclass(frozen=True)
class Collection:
    # For every picture, over all the model's classes.
    probabilities: Floats
    digests: list[str]
    mask_digests: list[str]
    sample: list[Picture]
    # A sample of the pictures whose object is marked.
    marked: list[Picture]
    marked_rows: int


def collect(table: Table, images: Images, classifier: Classifier, seed: int) -> Collection:
    frame, nothing = table.frame, pd.Series(None, index=table.frame.index, dtype=object)
    masks = frame[images.mask] if images.mask else nothing
    boxes = frame[list(images.box)].to_numpy(dtype=float) if images.box else np.full((len(frame), 4), np.nan)
    is_marked = np.flatnonzero(masks.notna().to_numpy() | ~np.isnan(boxes).all(axis=1))
    sampled = sample_positions(len(frame), images.sample, seed)
    marked = is_marked[sample_positions(len(is_marked), images.sample, seed)]
    wanted = {*sampled.tolist(), *marked.tolist()}

    kept: dict[int, Picture] = {}
    batch: list[Pixels] = []
    answers, digests, mask_digests = list[Floats](), list[str](), list[str]()
    for position, row, name, mask, box in zip(count(), frame.index, frame[images.file], masks, boxes):
        path, mask_path = table.path.parent / name, None if pd.isna(mask) else table.path.parent / mask
        try:
            picture = read_picture(path)
            outline = _outline(path, mask_path, box, picture.size)
        except InputError as error:
            raise InputError(f"{table.path}, data row {row}: {error}") from None
        digests.append(file_digest(path))
        mask_digests += [file_digest(mask_path)] if mask_path else []
        batch.append(classifier.frame(picture))
        if position in wanted:
            kept[position] = Picture(position, batch[-1], _region(outline, classifier))
        if len(batch) == BATCH or position == len(frame) - 1:
            answers.append(classifier.probabilities(np.stack(batch)))
            batch = []

    def pictures(positions: Integers) -> list[Picture]:
        return [kept[each] for each in positions.tolist()]

    return Collection(
        np.concatenate(answers), digests, mask_digests, pictures(sampled), pictures(marked), len(is_marked)
    )


def _outline(path: Path, mask: Path | None, box: Floats, size: tuple[int, int]) -> Image.Image | None:
    if mask:
        return read_mask(mask, size)
    return None if np.isnan(box).all() else box_mask(path, box, size)


def _region(outline: Image.Image | None, classifier: Classifier) -> Mask | None:
    """The outline goes through the model's own resizing and cropping, so that it stays on its object."""
    if outline is None:
        return None
    region = classifier.frame(outline)[..., 0] > 127
    return region if region.any() and not region.all() else None
