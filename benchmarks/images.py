"""Time per picture beside shap called directly, with the same model function, mask, classes, batches and budget.

    python benchmarks/images.py PHOTO... [--model FOLDER_OR_HF_NAME] [--evaluations 300] [--rounds 1]

shap's explainer is built once, outside the timing. Its blur needs OpenCV, from the `benchmarks` group.
"""

import argparse
import time
from functools import partial
from pathlib import Path

import numpy as np
import shap

from governance.images.attributions import TOP_CLASSES, attribute_picture
from governance.images.classifier import BATCH
from governance.images.loading import load_classifier
from governance.images.masks import GREY, MASKS, blur_width
from governance.images.pictures import read_picture
from governance.spec.audit import ModelSource
from governance.spec.images import Images


def timed(work):
    start = time.process_time()
    return work(), time.process_time() - start


def compare(classifier, pictures, name, evaluations, rounds):
    width = blur_width(pictures[0])
    masker = {"Blur": f"blur({width},{width})", "Grey": GREY}[name]
    direct, set_up = timed(
        lambda: shap.PartitionExplainer(classifier.probabilities, shap.maskers.Image(masker, pictures[0].shape))
    )

    def ours(pixels, outputs):
        found = attribute_picture(classifier, pixels, MASKS[name](pixels), outputs, evaluations, seed=0)
        return found.by_pixel(pixels.shape)

    def theirs(pixels, outputs):
        found = direct(pixels[None], max_evals=evaluations, batch_size=BATCH, outputs=outputs, silent=True)
        return found.values[0].sum(axis=2)

    seconds, gap = {ours: [], theirs: []}, 0.0
    for turn, pixels in enumerate(pictures * rounds):
        outputs = np.argsort(-classifier.probabilities(pixels[None])[0])[:TOP_CLASSES].tolist()
        values = {}
        # Taking turns at going first evens out a machine whose load drifts.
        for side in (ours, theirs) if turn % 2 else (theirs, ours):
            values[side], taken = timed(partial(side, pixels, outputs))
            seconds[side].append(taken)
        gap = max(gap, np.abs(values[ours] - values[theirs]).sum() / np.abs(values[theirs]).sum())
    print(
        f"{name}: ours {np.mean(seconds[ours]):.2f} s, shap {np.mean(seconds[theirs]):.2f} s per picture "
        f"(and {set_up:.2f} s to set shap up); the values differ by at most {gap:.1e} of their size"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path, nargs="+")
    parser.add_argument("--model", default="hf://microsoft/resnet-50")
    parser.add_argument("--evaluations", type=int, default=Images().evaluations)
    parser.add_argument("--rounds", type=int, default=1)
    given = parser.parse_args()
    source = ModelSource(path=given.model) if Path(given.model).exists() else ModelSource(uri=given.model)
    classifier, _ = load_classifier(source, Images())
    pictures = [classifier.frame(read_picture(path)) for path in given.photos]
    classifier.probabilities(np.stack(pictures[:1] * BATCH))
    for name in MASKS:
        compare(classifier, pictures, name, given.evaluations, given.rounds)


if __name__ == "__main__":
    main()
