"""An image classifier as the rest of an audit sees it: a model whose rows have been scored."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from governance.checks.measurement import Audited
from governance.data.rows import Floats, Integers
from governance.images.classifier import Classifier
from governance.images.collection import Collection, Picture
from governance.privacy import SMALLEST_GROUP
from governance.serving.model import ServedModel
from governance.spec.images import Images

# The model's one input. In the table it holds each file's hash, so that the data's fingerprint covers the pixels.
PIXELS = "picture (pixels)"


@dataclass(frozen=True, kw_only=True)
class ServedImages(ServedModel):
    classifier: Classifier
    collection: Collection
    settings: Images
    # The table's data rows, and the model's output for each one's label.
    rows: pd.Index
    labels: Integers
    # The outputs that the tabular checks are given.
    reported: list[int]

    @property
    def features(self) -> list[str]:
        return [PIXELS]

    def predict(self, frame: pd.DataFrame) -> Floats:
        return np.asarray(self.collection.probabilities[np.ix_(self.rows.get_indexer(frame.index), self.reported)])

    def label_of(self, picture: Picture) -> int:
        return int(self.labels[picture.position])

    def may_describe(self, pictures: int) -> bool:
        """Figures about so few pictures are nearly each one's own, so they need the leave that showing them does."""
        return pictures >= SMALLEST_GROUP or 0 < pictures <= self.settings.show


def served_images(audited: Audited) -> ServedImages:
    assert isinstance(audited.model, ServedImages)
    return audited.model
