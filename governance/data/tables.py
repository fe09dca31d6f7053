"""The one reader of tables. Every column comes out as int64, float64, text or dates."""

import hashlib
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet

from governance.data.delimited import read_delimited
from governance.data.header import Columns
from governance.data.numbers import DECIMAL_COMMA, read_numbers
from governance.data.packed import UNPACKING_ERRORS, require_narrow
from governance.data.workbooks import read_workbook
from governance.errors import InputError
from governance.labels import MISSING_MARKERS, label_text, map_distinct, name_key
from governance.records import Record, file_digest
from governance.spec.audit import Format
from governance.wording import counted, listed

# In a frame's `attrs`: the columns that were true or false in the file, and are now 1 or 0.
BOOLEANS = "booleans"
_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_PARQUET = (".parquet", ".pq")
_SAS = (".sas7bdat", ".xpt")
_QUERY = ".sql"


class Source(Record):
    """A file that was read, and how."""

    name: str
    sha256: str
    rows: int
    notes: list[str]


@dataclass(frozen=True)
class Table:
    path: Path
    # Indexed by data row, counted from 1, which is how error messages point at a row.
    frame: pd.DataFrame
    source: Source


def read_table(
    path: Path,
    form: Format,
    *,
    expected: Collection[str],
    text: Collection[str] = (),
    numeric: Collection[str] = (),
) -> Table:
    """Read CSV or TSV (also gzipped or zipped), Excel, Parquet, SAS, or the result of a .sql file's query.

    Columns take the spelling that they have in `expected`. Those in `text` are never read as numbers,
    and those in `numeric` have to be numbers.
    """
    (table,) = read_chunks(path, form, None, expected=expected, text=text, numeric=numeric)
    return table


def read_chunks(
    path: Path,
    form: Format,
    rows: int | None,
    *,
    expected: Collection[str],
    text: Collection[str] = (),
    numeric: Collection[str] = (),
) -> Iterator[Table]:
    """As `read_table`, at most `rows` at a time. Only the last chunk's source is complete, and has the hash."""
    if not path.is_file():
        raise InputError(f"{path}: no such file. Correct the path in the audit file, or pass --data.")
    query_digest, seen, kept = hashlib.sha256(), 0, 0
    waiting, notes, number_notes = None, list[str](), list[str]()
    for names, arrays, notes in _read_columns(path, form, expected, rows, query_digest):
        frame = _named(path, names, [_plain(array, form) for array in arrays], expected)
        frame = frame.set_axis(np.arange(seen + 1, seen + len(frame) + 1))
        seen += len(frame)
        if (empty := frame.isna().all(axis="columns")).all():
            continue
        if waiting is not None:
            yield Table(path, waiting, Source(name=path.name, sha256="", rows=kept, notes=notes))
        stated = {name_key(name) for name, array in zip(names, arrays, strict=True) if pa.types.is_boolean(array.type)}
        booleans = [name for name in frame.columns if name_key(name) in stated or _spells_booleans(frame[name])]
        waiting, noted = _typed(path, frame[~empty] if empty.any() else frame, form, text, numeric)
        waiting.attrs.update({BOOLEANS: booleans} if booleans else {})
        kept += len(waiting)
        number_notes += [note for note in noted if note not in number_notes]
        # A later chunk may hold nothing that shows which mark the file uses.
        if not form.decimal and any((waiting[name] % 1 > 0).any() for name in waiting.select_dtypes(float)):
            form = form.model_copy(update={"decimal": "," if DECIMAL_COMMA in noted else "."})
    if waiting is None:
        raise InputError(f"{path}: the table has no rows. Export it again with its data.")
    notes = notes + ([f"{counted(seen - kept, 'empty row')} skipped."] if seen > kept else []) + number_notes
    sha256 = query_digest.hexdigest() if path.suffix.lower() == _QUERY else file_digest(path)
    yield Table(path, waiting, Source(name=path.name, sha256=sha256, rows=kept, notes=notes))


def _typed(
    path: Path, frame: pd.DataFrame, form: Format, text: Collection[str], numeric: Collection[str]
) -> tuple[pd.DataFrame, list[str]]:
    states_types = path.suffix.lower() in (*_PARQUET, *_SAS, _QUERY)
    for name in frame.columns.intersection(list(text)):
        if pd.api.types.is_float_dtype(frame[name]):
            frame[name] = map_distinct(frame[name], label_text).astype("str")
    # Parquet, SAS and databases state their types, so their text stays text unless the audit needs numbers.
    unsettled = {
        name: frame[name]
        for name in frame.columns
        if is_text(frame[name]) and name not in text and (name in numeric or not states_types)
    }
    numbers, number_notes = read_numbers(path, unsettled, form.decimal, numeric)
    return pd.DataFrame({name: numbers.get(name, frame[name]) for name in frame.columns}), number_notes


def _spells_booleans(column: pd.Series) -> bool:
    first = column.iloc[0]
    return isinstance(first, str) and first.lower() in ("true", "false")


def is_text(column: pd.Series) -> bool:
    return isinstance(column.dtype, pd.StringDtype)


def is_numeric(column: pd.Series) -> bool:
    return pd.api.types.is_numeric_dtype(column)


def _read_columns(
    path: Path, form: Format, expected: Collection[str], rows: int | None, query_digest: "hashlib._Hash"
) -> Iterator[Columns]:
    suffix = path.suffix.lower()
    try:
        if suffix == _QUERY:
            # SQLAlchemy takes a while to import, and files do not need it.
            from governance.data.queries import read_query

            yield from read_query(path, form, rows, query_digest)
        elif suffix in _PARQUET:
            yield from _read_parquet(path, rows)
        elif suffix in _WORKBOOKS + _SAS:
            # These are loaded whole, and only then handed on in chunks.
            names, arrays, notes = _read_sas(path, form) if suffix in _SAS else read_workbook(path, form, expected)
            size = len(arrays[0]) if arrays else 0
            for start in range(0, size, rows or size or 1):
                yield names, [array.slice(start, rows) for array in arrays], notes
        else:
            yield from read_delimited(path, form, expected, rows)
    except (OSError, pa.ArrowException, *UNPACKING_ERRORS) as error:
        cause = "permission is denied" if isinstance(error, PermissionError) else "it is damaged or cut short"
        raise InputError(f"{path}: cannot be read: {cause}. Check the file, or export it again.") from None


def _read_sas(path: Path, form: Format) -> Columns:
    try:
        table = pa.Table.from_pandas(pd.read_sas(path, encoding=form.encoding), preserve_index=False)
    except (ValueError, LookupError):
        raise InputError(
            f"{path}: not a SAS file in {form.encoding}. Set 'data.format.encoding' (such as cp1252), or export a CSV."
        ) from None
    require_narrow(path, table.num_columns)
    return table.column_names, table.columns, ["Read as a SAS data set."]


def _read_parquet(path: Path, rows: int | None) -> Iterator[Columns]:
    # With its default buffering, Arrow keeps all that it has read until the file is closed.
    file = pyarrow.parquet.ParquetFile(path, pre_buffer=False, buffer_size=1 << 20)
    require_narrow(path, file.metadata.num_columns)
    # pandas stores a nameless index as a column; it is not part of the user's data.
    own = {at: field for at, field in enumerate(file.schema_arrow) if not field.name.startswith("__index_level_")}
    if nested := [field.name for field in own.values() if pa.types.is_nested(field.type)]:
        raise InputError(f"{path}: column {listed(nested)} holds lists or records. Export flat columns.")
    for part in file.iter_batches(rows) if rows else [file.read()]:
        yield [field.name for field in own.values()], [part.column(at) for at in own], ["Read as Parquet."]


def _plain(array: pa.ChunkedArray, form: Format) -> pd.Series:
    kind = array.type.value_type if pa.types.is_dictionary(array.type) else array.type
    array = array.cast(kind)
    column: pd.Series
    if pa.types.is_timestamp(kind) or pa.types.is_date(kind):
        column = array.to_pandas(date_as_object=False)
    elif pa.types.is_floating(kind):
        column = array.cast(pa.float64()).to_pandas()
    elif pa.types.is_signed_integer(kind) or pa.types.is_boolean(kind) or kind in (pa.uint8(), pa.uint16()):
        column = array.cast(pa.int64()).to_pandas()
    elif pa.types.is_decimal(kind) or pa.types.is_integer(kind):
        # Through text, so that a 20-digit id keeps every digit.
        column = array.cast(pa.string()).to_pandas()
        if not column.str.fullmatch(r"\d{16,}").any():
            column = pd.to_numeric(column)
    else:
        column = array.cast(pa.string()).to_pandas().astype("str").str.strip()
        markers = [*MISSING_MARKERS, *(marker.strip().lower() for marker in form.missing)]
        return column.mask(column.str.lower().isin(markers) & ~column.isin(form.not_missing))
    if is_numeric(column) and form.missing:
        column = column.mask(column.isin(pd.to_numeric(pd.Series(form.missing), errors="coerce")))
    return column


def _named(path: Path, names: list[str], columns: list[pd.Series], expected: Collection[str]) -> pd.DataFrame:
    names = [name.strip() for name in names]
    spelling = {name_key(name): name for name in expected if name not in names}
    named: dict[str, pd.Series] = {}
    for position, (name, column) in enumerate(zip(names, columns, strict=True), start=1):
        if not name and column.isna().all():
            continue  # Spreadsheets leave separators at the end of each line.
        name = name if name in expected else spelling.get(name_key(name), name or f"unnamed_{position}")
        if name in named:
            raise InputError(
                f"{path}: column {position} has the same name as an earlier one. Rename it; "
                "if the file has no header line, list the names in 'data.format.columns'."
            )
        named[name] = column
    return pd.DataFrame(named)
