"""Three measures of how far a model relies on a picture's background."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from governance.data.rows import Floats, Integers, Mask
from governance.images.attributions import Attribution
from governance.images.classifier import Classifier
from governance.images.masks import combined, without_object
from governance.images.pictures import Pixels


@dataclass(frozen=True)
class Spread:
    """Where the attribution in favour of one class lies."""

    total: float
    outside: float
    # The background's share of the picture.
    area: float

    @classmethod
    def of(cls, attribution: Attribution, column: int, region: Mask) -> "Spread":
        favourable = attribution.by_pixel(region.shape)[..., column].clip(min=0)
        return cls(float(favourable.sum()), float(favourable[~region].sum()), float(1 - region.mean()))


@dataclass(frozen=True)
class Game:
    """The game of two players, object and background: a class's probability with each set of them present."""

    neither: float
    object_only: float
    background_only: float
    both: float

    @classmethod
    def play(cls, classifier: Classifier, pixels: Pixels, absent: Pixels, region: Mask, output: int) -> "Game":
        coalitions = [absent, combined(region, pixels, absent), combined(region, absent, pixels), pixels]
        return cls(*classifier.probabilities(np.stack(coalitions))[:, output].tolist())

    def shapley(self) -> tuple[float, float]:
        """The object's value and the background's, each averaged over both orders."""
        background = (self.background_only - self.neither + self.both - self.object_only) / 2
        return self.both - self.neither - background, background

    def asymmetric(self) -> tuple[float, float]:
        """With the object as the cause of its context: it comes first, and the background gets what it then adds."""
        return self.object_only - self.neither, self.both - self.object_only


@dataclass(frozen=True)
class Swap:
    """For each object that could be moved, whether the model is right on a background of either kind."""

    positions: Integers
    same_class: Floats
    other_class: Floats


def swap_backgrounds(
    classifier: Classifier, pictures: Sequence[Pixels], regions: Sequence[Mask], labels: Integers, seed: int
) -> Swap:
    """Both copies are pasted, so the seams cost the same in each, and only the background's class differs."""
    random, moved, right = np.random.default_rng(seed), [], []
    for at, label in enumerate(labels):
        kin, strangers = np.setdiff1d(np.flatnonzero(labels == label), at), np.flatnonzero(labels != label)
        if len(kin) and len(strangers):
            donors = (int(random.choice(kin)), int(random.choice(strangers)))
            grounds = (without_object(pictures[each], regions[each]) for each in donors)
            pasted = np.stack([combined(regions[at], pictures[at], ground) for ground in grounds])
            moved.append(at)
            right.append(classifier.probabilities(pasted).argmax(axis=1) == label)
    same_class, other_class = np.array(right, dtype=float).reshape(-1, 2).T
    return Swap(np.array(moved, dtype=np.intp), same_class, other_class)
