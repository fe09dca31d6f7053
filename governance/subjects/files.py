"""Take people out of the files that audits leave in the erasable store. Each has the id in its first column."""

import csv
import io
import os
from collections.abc import Collection
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from governance.workspace import write_whole


def _listed(ids: pa.Array, subjects: pa.Array) -> pa.Array:
    # As text, so that 007 is not 7.
    return pc.is_in(ids.cast(pa.string()), subjects)


def has_rows(path: Path) -> bool:
    return bool(pq.read_metadata(path).num_rows)


def count_rows(path: Path, subjects: Collection[str]) -> int:
    wanted = pa.array(list(subjects), pa.string())
    with pq.ParquetFile(path) as file:
        batches = file.iter_batches(columns=file.schema_arrow.names[:1])
        return sum(_listed(batch.column(0), wanted).true_count for batch in batches)


def drop_rows(path: Path, subjects: Collection[str], *, all_but: bool = False) -> int:
    """The file is written anew, which also renews the dictionaries and statistics that may hold a value."""
    # One name, so that the next erasure removes what a killed one left.
    partial, named = path.with_name(f".{path.name}.partial"), pa.array(list(subjects), pa.string())
    partial.unlink(missing_ok=True)
    found = count_rows(path, subjects)
    dropped: int = pq.read_metadata(path).num_rows - found if all_but else found
    if dropped:
        with pq.ParquetFile(path) as file, partial.open("wb") as sink:
            with pq.ParquetWriter(sink, file.schema_arrow) as writer:
                for batch in file.iter_batches():
                    is_named = _listed(batch.column(0), named)
                    writer.write_batch(batch.filter(is_named if all_but else pc.invert(is_named)))
            sink.flush()
            os.fsync(sink.fileno())
        partial.replace(path)
    return dropped


def drop_lines(path: Path, subjects: Collection[str]) -> int:
    """The same for the CSV file that the demo generates."""
    header, *lines = csv.reader(io.StringIO(path.read_text(encoding="utf-8")))
    kept, text = [line for line in lines if not line or line[0] not in subjects], io.StringIO()
    if len(kept) < len(lines):
        csv.writer(text, lineterminator="\n").writerows([header, *kept])
        write_whole(path, text.getvalue().encode())
    return len(lines) - len(kept)
