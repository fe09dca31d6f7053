"""A person's inputs as plain values, and as text that gives every one of them back exactly."""

import json
from collections.abc import Sequence
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from governance.labels import map_distinct
from governance.serving.version import Layout

Value = int | float | str | None


def plain(cell: Any) -> Value:
    if pd.isna(cell):
        return None
    if isinstance(cell, str):
        return cell
    return int(cell) if float(cell).is_integer() and abs(cell) < 2**53 else float(cell)


def stored_columns(layout: Layout) -> list[str]:
    """All that a version reads of a person, but for the id. Nothing else in a file is kept."""
    return [name for name in (*layout.numeric, *layout.text) if name != layout.id]


def pack(frame: pd.DataFrame, layout: Layout) -> list[str]:
    """Each row as a JSON list. Equal rows give equal text, whichever kind of file they came from."""

    def cells(name: str) -> pa.Array:
        if name in layout.numeric:
            # Arrow writes the shortest digits that give the same number back; pandas' JSON keeps only 15.
            return pa.array(frame[name].to_numpy(dtype=float) + 0.0, from_pandas=True).cast(pa.string())
        return pa.array(map_distinct(frame[name], lambda cell: json.dumps(str(cell))), pa.string(), from_pandas=True)

    parts = [cells(name) for name in stored_columns(layout)]
    joined = pc.binary_join_element_wise(*parts, ",", null_handling="replace", null_replacement="null")
    return [f"[{row}]" for row in joined.to_pylist()]


def unpack(rows: Sequence[str], layout: Layout) -> pd.DataFrame:
    frame = pd.DataFrame([json.loads(row) for row in rows], columns=stored_columns(layout), dtype=object)
    return frame.astype({name: "float64" if name in layout.numeric else "str" for name in frame.columns})
