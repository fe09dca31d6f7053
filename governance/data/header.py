"""Find the line that names the columns."""

from collections.abc import Collection, Sequence
from typing import Any

from governance.labels import name_key
from governance.wording import counted

# Exports put titles or a second header above the names, but never more than a few lines.
SEARCHED_LINES = 20

# What the reader of each format gives: the names, the columns, and notes on how the file was read.
Columns = tuple[list[str], list[Any], list[str]]


def header_fit(fields: Sequence[object], line: int, expected: Collection[str]) -> tuple[int, int]:
    """Higher for a line that shows more of the expected columns. If none does, the first line is taken."""
    found = len({name_key(name) for name in expected} & {name_key(field) for field in fields})
    return found, len(fields) if found or line == 0 else 0


def skipped_note(lines: int) -> list[str]:
    return [f"{counted(lines, 'line')} above the column names skipped."] if lines else []
