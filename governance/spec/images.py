"""The audit file's `images` section. docs/images.md describes each key."""

from typing import Annotated, Literal

from pydantic import Field

from governance.spec.reading import Section, Text

Side = Annotated[int, Field(ge=8, le=4096)]
Spread = Annotated[float, Field(gt=0)]


class Preprocessing(Section):
    """How an ONNX model's pictures were prepared in training."""

    # Height and width, for a model that does not fix them.
    size: tuple[Side, Side] | None = None
    # Before the centre is cut out: the shorter side, or height and width. Without it, the picture is stretched.
    resize: Side | tuple[Side, Side] | None = None
    resample: Literal["nearest", "lanczos", "bilinear", "bicubic", "box", "hamming"] = "bilinear"
    # The value of white, before `mean` is subtracted and the rest divided by `std`.
    white: Spread = 1.0
    mean: float | tuple[float, float, float] = 0.0
    std: Spread | tuple[Spread, Spread, Spread] = 1.0
    channels: Literal["rgb", "bgr"] = "rgb"


class Images(Section):
    file: Text = "file"
    # The columns of the object's left, top, right and bottom edges.
    box: tuple[Text, Text, Text, Text] | None = None
    mask: Text | None = None
    # How many pictures may appear on the card, which cannot be erased.
    show: int = Field(default=0, ge=0, le=20, strict=True)
    sample: int = Field(default=200, ge=1)
    explain: int = Field(default=30, ge=1)
    evaluations: int = Field(default=300, ge=10)
    preprocessing: Preprocessing | None = None
    output: Literal["logits", "probabilities"] | None = None
