"""One interface for image classifiers, whatever runs them."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image
from pydantic import JsonValue

from governance.data.rows import Floats
from governance.errors import InputError
from governance.images.pictures import Pixels
from governance.labels import label_key

BATCH = 10


@dataclass(frozen=True)
class Classifier:
    """Preprocessing is split after its resizing and cropping, so that pictures are altered as the model sees them."""

    library: str
    # As the model names them, in the order of its outputs.
    classes: list[str]
    frame: Callable[[Image.Image], Pixels]
    # From a batch of framed pictures to a probability for each class.
    run: Callable[[Pixels], Floats]
    # What to register, by the name to store it under. The weights come first.
    files: dict[str, Path]
    settings: dict[str, JsonValue]

    def probabilities(self, pictures: Pixels) -> Floats:
        answers = np.concatenate([self.run(pictures[at : at + BATCH]) for at in range(0, len(pictures), BATCH)])
        if not np.isfinite(answers).all():
            raise InputError("The model gives a score that is not a number. Check it, and its preprocessing.")
        return answers

    def short_names(self) -> list[str]:
        """ImageNet's classes list their synonyms. The first is enough, unless two classes share it."""
        firsts = [name.partition(",")[0].strip() for name in self.classes]
        uses = Counter(map(label_key, firsts))
        return [name if uses[label_key(name)] == 1 else f"{name} (output {at})" for at, name in enumerate(firsts)]

    def outputs_by_key(self) -> dict[str, int]:
        """The output that each unambiguous spelling of a class stands for. A whole name outranks a synonym."""
        synonyms = [(at, word) for at, name in enumerate(self.classes) for word in name.split(",")]
        found: dict[str, int] = {}
        for spellings in (synonyms, enumerate(self.short_names()), enumerate(self.classes)):
            keyed = {(label_key(name), at) for at, name in spellings}
            uses = Counter(key for key, _ in keyed)
            found |= {key: at for key, at in keyed if uses[key] == 1}
        return found


def named_classes(declared: Sequence[str] | None, own: Sequence[str] | None, outputs: int) -> list[str]:
    names = declared or own
    if not names:
        raise InputError(f"The model does not name its {outputs} classes. List them in order in 'model.classes'.")
    if len(names) != outputs:
        raise InputError(f"The model has {outputs} classes, but {len(names)} are named. Correct 'model.classes'.")
    return list(names)


def trial_picture() -> Image.Image:
    """Seeded noise, with which a model is tried as it is loaded."""
    return Image.fromarray(np.random.default_rng(0).integers(0, 256, (96, 128, 3), dtype=np.uint8))
