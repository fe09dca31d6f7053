"""The errors that users are meant to read."""

import traceback
from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path


class InputError(ValueError):
    """Bad input. The message names the file, key, column or row, and the remedy, but never a cell's value."""


class SetupError(RuntimeError):
    """The machine or the workspace is not fit for the job. The message gives the remedy."""


class TamperingError(SetupError):
    """Something in the workspace is not as the ledger recorded it."""


def suggest(word: str, known: Iterable[str]) -> str:
    """A sentence to append that offers the nearest known spelling, or nothing if none is near."""
    by_folded = {name.casefold(): name for name in known}
    nearest = get_close_matches(word.casefold(), by_folded, n=1)
    return f" Did you mean '{by_folded[nearest[0]]}'?" if nearest else ""


def describe_crash(error: BaseException) -> str:
    """What went wrong and where. A library's own message is left out, because it may quote a person's data."""
    if isinstance(error, InputError | SetupError):
        return str(error)
    frames = traceback.extract_tb(error.__traceback__)
    place = f" in {Path(frames[-1].filename).name}, line {frames[-1].lineno}" if frames else ""
    reason = f" ({error.strerror})" if isinstance(error, OSError) and error.strerror else ""
    return f"{type(error).__name__}{reason}{place}."
