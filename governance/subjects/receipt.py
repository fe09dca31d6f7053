"""The receipt for an erasure. It names nobody, so it can be kept for good."""

from datetime import datetime
from pathlib import Path
from typing import Literal

from governance.records import Record


class Receipt(Record):
    reference: str
    model: str
    at: datetime
    ground: Literal["request", "retention"]
    # "partial" where a duty keeps some of the person's records, and "held" where a hold keeps them all.
    status: Literal["erased", "partial", "held"]
    # By kind of record.
    erased: dict[str, int]
    # By card version, then by file.
    card_rows: dict[int, dict[str, int]]
    kept: list[str]
    remains: list[str]
    files: dict[str, Path] = {}
