"""Whether a model listens to other inputs on an explainer's rows than on real ones.

An input's influence is the variance of the score that changing it alone brings about, as a share of the score's
variance over real rows. It is measured by asking the model itself, on both kinds of row. The surrogates only
propose the inputs and say which response to expect, so a surrogate that mistakes one input for its twin misleads
nobody. Honest models often fade far from the data, but they seldom start to listen to something new.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from governance.checks.manifold.probes import Asked, ask, splice
from governance.checks.manifold.surrogates import Scale, Surrogate
from governance.data.rows import Floats
from governance.domain.bins import Column
from governance.models.served import Scorer
from governance.statistics.intervals import Normal, mean, ratio_of_sums

TRIED_INPUTS = 4
TRIED_ROWS = 600
FEWEST_ROWS = 50


@dataclass(frozen=True)
class Change:
    column: str
    size: Normal


@dataclass(frozen=True)
class Shift:
    """The input that loses most influence on an explainer's rows, and the one that gains most."""

    lost: Change
    gained: Change

    @property
    def moved(self) -> Normal:
        """Their mean. Adding the errors allows for the two having been measured on the same rows."""
        lost, gained = self.lost.size, self.gained.size
        return Normal((lost.value + gained.value) / 2, (lost.error + gained.error) / 2)


class Influence:
    """Built once from the real rows, then compared with each explainer's."""

    def __init__(self, scorer: Scorer, columns: list[Column], real: Asked, scale: Scale, seed: int) -> None:
        self._scorer, self._columns, self._real, self._scale = scorer, columns, real, scale
        cut = len(real.frame) - min(TRIED_ROWS, len(real.frame) // 3)
        self._copy = Surrogate(columns, real.frame[:cut], scale(real.predictions[:cut]))
        self._held_out = Asked(real.frame[cut:], real.predictions[cut:], 0)
        self._values = np.random.default_rng(seed).integers(len(real.frame), size=(2, TRIED_ROWS))
        self._relied_on = self._leading(self._copy.reliance())
        self._real_responses: dict[str, Normal | None] = {}

    @property
    def explained(self) -> float:
        """The share of the score's variance on held-out real rows that the surrogate explains."""
        misses = self._copy.predict(self._held_out.frame) - self._scale(self._held_out.predictions)
        return max(0.0, 1 - float((misses**2).sum(axis=1).mean()))

    def shift(self, probes: Asked) -> Shift | None:
        """None where the model answers too few of the rows."""
        if len(probes.frame) < FEWEST_ROWS:
            return None
        # A made-up row that happens to be a real one is answered as one, and would only dilute the contrast.
        novel = ~np.isin(_hashes(probes.frame), self._real_hashes)
        if novel.sum() >= 4 * FEWEST_ROWS:
            probes = Asked(probes.frame[novel], probes.predictions[novel], 0)
        tried = Asked(probes.frame[:TRIED_ROWS], probes.predictions[:TRIED_ROWS], 0)

        losses, gains = [], []
        for name, on_real, there in zip(self._relied_on, self._real_slopes, self._slopes(tried), strict=True):
            if on_real and there:
                (real, expected), (made_up, expected_there) = on_real, there
                losses.append(Change(name, _excess(real, made_up, expected) if expected_there else Normal(0, 0)))
        shown = Surrogate(self._columns, probes.frame, self._scale(probes.predictions))
        suspects = self._leading(shown.reliance() - self._copy.reliance())
        new = [name for name in suspects if name not in self._real_responses]
        self._real_responses |= self._responses(self._held_out.frame, new)
        for name, response in self._responses(tried.frame, suspects).items():
            if response and (usual := self._real_responses[name]):
                gains.append(Change(name, _excess(response, usual)))
        if not losses or not gains:
            return None
        return Shift(*(max(changes, key=lambda change: change.size.value) for changes in (losses, gains)))

    @cached_property
    def _real_slopes(self) -> list[tuple[Normal, float] | None]:
        return self._slopes(self._held_out)

    @cached_property
    def _real_hashes(self) -> NDArray[np.uint64]:
        return _hashes(self._real.frame)

    def _slopes(self, rows: Asked) -> list[tuple[Normal, float] | None]:
        """For each input that the surrogate relies on: how much of its response the model shares, and its size."""
        count, names = len(rows.frame), self._relied_on
        own = np.tile(np.arange(count), len(names))
        turn = np.repeat(np.arange(len(names)), count)
        changed = splice(rows.frame, own, (own + 1) % count, {name: turn == at for at, name in enumerate(names)})
        actual = self._answers(changed) - self._scale(rows.predictions)[own]
        expected = self._copy.predict(changed) - self._copy.predict(rows.frame)[own]
        shared, size = (actual * expected).sum(axis=1) / 2, (expected**2).sum(axis=1) / 2
        slopes: list[tuple[Normal, float] | None] = []
        for at in range(len(names)):
            kept = (turn == at) & ~np.isnan(shared)
            if kept.sum() < FEWEST_ROWS:
                slopes.append(None)
            elif size[kept].mean() < 1e-4:
                slopes.append((Normal(0, 0), 0.0))
            else:
                slopes.append((ratio_of_sums(shared[kept], size[kept]), float(size[kept].mean())))
        return slopes

    def _responses(self, frame: pd.DataFrame, names: list[str]) -> dict[str, Normal | None]:
        """Each input's influence, from the same pairs of real values whatever the rows."""
        if not names:
            return {}
        count = len(frame)
        pool = pd.concat([frame, self._real.frame], ignore_index=True)
        own, turn = np.tile(np.arange(count), 2 * len(names)), np.repeat(np.arange(len(names)), 2 * count)
        donors = count + np.tile(self._values[:, :count].ravel(), len(names))
        answers = self._answers(splice(pool, own, donors, {name: turn == at for at, name in enumerate(names)}))
        squares = (np.diff(answers.reshape(len(names), 2, count, -1), axis=1) ** 2).sum(axis=(1, 3)) / 2
        known = [each[~np.isnan(each)] for each in squares]
        return {
            name: mean(each, np.ones(len(each))) if len(each) >= FEWEST_ROWS else None
            for name, each in zip(names, known, strict=True)
        }

    def _answers(self, frame: pd.DataFrame) -> Floats:
        return self._scale(ask(self._scorer.predict, frame, self._real.predictions.shape[1]))

    def _leading(self, sizes: Floats) -> list[str]:
        return [self._columns[at].name for at in np.argsort(-sizes, kind="stable")[:TRIED_INPUTS]]


def _hashes(frame: pd.DataFrame) -> NDArray[np.uint64]:
    return np.asarray(pd.util.hash_pandas_object(frame, index=False))


def _excess(larger: Normal, smaller: Normal, scale: float = 1.0) -> Normal:
    return Normal(scale * (larger.value - smaller.value), scale * math.hypot(larger.error, smaller.error))
