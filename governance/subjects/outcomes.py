"""Read the words in which a file gives outcomes and reviews."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from governance.data.rows import Floats, Mask
from governance.labels import label_key, label_keys

_ADVERSE = ("adverse", "refused", "refuse", "declined", "decline", "denied", "deny", "rejected", "reject")
_FAVOURABLE = ("favourable", "favorable", "approved", "approve", "accepted", "accept", "granted", "grant")
_UPHELD, _OVERTURNED = ("upheld", "confirmed"), ("overturned", "overridden", "reversed")


def read_outcomes(words: pd.Series, adverse: Collection[str], favourable: Collection[str]) -> Floats:
    """1 for adverse, 0 for favourable, and NaN for a word that nobody has explained."""
    meanings = dict.fromkeys(_ADVERSE, 1) | dict.fromkeys(_FAVOURABLE, 0)
    meanings |= {label_key(word): 1 for word in adverse} | {label_key(word): 0 for word in favourable}
    return np.asarray(label_keys(words).map(meanings), dtype=float)


def follow_rule(words: pd.Series, by_rule: Mask) -> bool:
    """Whether there are just two words, such as 0 and 1, and the threshold parts them without exception."""
    keys = label_keys(words)
    sides = set(keys[by_rule]), set(keys[~by_rule])
    return len(sides[0]) == len(sides[1]) == 1 and sides[0] != sides[1] and None not in sides[0] | sides[1]


def after_review(word: object, outcome: float, was_adverse: bool) -> bool | None:
    """Whether the decision is adverse after the review. `outcome` is what `read_outcomes` made of the word."""
    if (key := label_key(word)) in _UPHELD + _OVERTURNED:
        return was_adverse == (key in _UPHELD)
    return None if np.isnan(outcome) else bool(outcome)
