"""Parquet, as one file or in parts."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import filterfalse
from typing import IO, Any
from urllib.parse import unquote

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from crossfold.core.floats import is_rounded
from crossfold.data.column_spec import ColumnSpec
from crossfold.data.files import MIB, InputFile, SizeLimit
from crossfold.data.raw_table import ELEMENT, ID_COLUMNS, NESTED, ROUNDED, TEXT, RawTable
from crossfold.errors import InputError

BATCH_BYTES = 64 * MIB  # per column
NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"


def read_parquet(name: str, parts: list[InputFile], spec: ColumnSpec, max_size: int) -> RawTable:
    """Read `parts` as one table. A directory such as `lang=en` adds a column to its parts."""
    tables: list[pa.Table] = []
    headers, part_names, limit = dict(spec.headers), {}, SizeLimit(name, max_size)
    for part in parts:
        part_names[sum(map(len, tables))] = part.name
        try:
            tables += _read_part(part, name, spec, limit, headers)
        except pa.ArrowException as error:
            raise InputError(
                f"{part.name} is not a whole Parquet file: {str(error).rstrip('.')}. "
                "Get it again, or set `file_type` or `compression`."
            ) from error
    try:
        raw = RawTable.from_tables(name, tables, spec.required, headers)
    except pa.ArrowException as error:
        raise InputError(f"The parts of {name} do not agree: {error}.") from error
    return replace(raw, part_names=part_names)


def _read_part(
    part: InputFile, table_name: str, spec: ColumnSpec, limit: SizeLimit, headers: dict[str, str]
) -> Iterator[pa.Table]:
    """Yield the batches of `part`, and add the names of its columns to `headers`."""
    pairs = re.findall(r"/([^/=]+)=([^/]*)(?=/)", part.name.removeprefix(table_name))
    partitions = {key: unquote(value).replace(NULL_PARTITION, "") for key, value in pairs}
    with part.open(is_seekable=True) as stream:
        file = pq.ParquetFile(stream)
        schema, metadata = file.schema_arrow, file.schema_arrow.pandas_metadata or {}
        dtypes = {column["name"]: column["numpy_type"] for column in metadata.get("columns", [])}
        ranges = {  # pandas stores a RangeIndex only in the metadata
            str(index["name"]): range(index["start"], index["stop"], index["step"])
            for index in metadata.get("index_columns", [])
            if isinstance(index, dict) and index["name"] is not None
        }
        ranges = {name: ids for name, ids in ranges.items() if len(ids) == file.metadata.num_rows}
        paths = [pair for field in schema for pair in _list_paths(field)]
        parents = dict(paths)
        names = [name for name, _ in paths] + [*filterfalse(parents.get, partitions | ranges)]
        selected = {
            column: names[index]
            for column, index in spec.find_indices(part.name, names).items()
            if column in spec.headers or names[index] in [*schema.names, *partitions, *ranges]
        }
        headers |= selected
        stored = sorted({parents[name] for name in selected.values() if name in parents})
        for batch in _iter_batches(stream, file.metadata, stored, limit):
            columns = {}
            for column, name in selected.items():
                if name in parents:
                    values = _extract_column(batch, name, parents[name])
                elif name in ranges:
                    values = pa.array(ranges[name][: len(batch)])
                else:
                    values = pa.repeat(pa.scalar(partitions[name], TEXT), len(batch))
                if str(dtypes.get(name)).startswith("period"):
                    values = _convert_periods(values, dtypes[name])
                elif column not in spec.headers and name in parents:
                    values = values.cast(schema.field(name).type)
                is_extra = column not in spec.headers
                columns[column] = values if is_extra else convert_values(values, column, part.name)
            ranges = {name: ids[len(batch) :] for name, ids in ranges.items()}
            yield pa.table(columns)


def _list_paths(field: pa.Field) -> Iterator[tuple[str, str]]:
    """Yield the paths in `field`, such as `user.id`, each with the column to read for it."""
    yield field.name, field.name
    if pa.types.is_struct(field.type):
        for inner in field.flatten():
            yield from _list_paths(inner)
    elif _is_list(field.type) and pa.types.is_struct(field.type.value_type):
        for inner in field.type.value_type:
            yield f"{field.name}.{inner.name}", field.name


def _extract_column(batch: pa.RecordBatch, path: str, parent: str) -> pa.Array:
    table = pa.table(batch)
    while parent not in table.column_names:
        table = table.flatten()
    values = table[parent].chunk(0)
    if path == parent:
        return values
    return _replace_elements(values, pc.struct_field(values.flatten(), [path[len(parent) + 1 :]]))


def _is_list(data_type: pa.DataType) -> bool:
    return pa.types.is_nested(data_type) and hasattr(data_type, "value_type")


def _replace_elements(lists: pa.Array, elements: pa.Array) -> pa.Array:
    offsets = np.append(0, np.cumsum(pc.list_value_length(lists).fill_null(0)))
    return pa.LargeListArray.from_arrays(offsets, elements, mask=lists.is_null())


def _iter_batches(
    stream: IO[bytes], metadata: pq.FileMetaData, columns: list[str], limit: SizeLimit
) -> Iterator[pa.RecordBatch]:
    """Few bytes can encode many long values, so texts are measured before they are expanded."""
    prefixes = tuple(f"{column}." for column in columns)
    leaves = [*enumerate(map(metadata.schema.column, range(metadata.num_columns)))]
    for group in range(metadata.num_row_groups):
        dictionaries, max_length, group_limit = [], 1, SizeLimit(limit.name, limit.max_size)
        for index, leaf in leaves:
            if f"{leaf.path}.".startswith(prefixes):
                chunk = metadata.row_group(group).column(index)
                limit.add_bytes(chunk.num_values * max(leaf.length, 8))
                group_limit.add_bytes(chunk.total_uncompressed_size)
                if "DELTA_BYTE_ARRAY" in chunk.encodings:  # each value may repeat the last
                    max_length = max(max_length, min(chunk.total_uncompressed_size, MIB))
                elif leaf.physical_type == "BYTE_ARRAY" and chunk.has_dictionary_page:
                    dictionaries.append(leaf.path)
        file = pq.ParquetFile(
            stream, metadata=metadata, read_dictionary=dictionaries, binary_type=pa.large_binary()
        )
        batch_size = BATCH_BYTES // max_length + 1
        for batch in file.iter_batches(batch_size, [group], columns, use_threads=False):
            limit.add_bytes(sum(map(_count_text_bytes, batch.columns)))
            yield batch


def _count_text_bytes(values: pa.Array) -> int:
    """Return the size of the texts in `values`, with dictionaries decoded."""
    if pa.types.is_struct(values.type):
        return sum(map(_count_text_bytes, values.flatten()))
    if pa.types.is_nested(values.type):
        return _count_text_bytes(values.values)
    if pa.types.is_dictionary(values.type) and not pa.types.is_primitive(values.type.value_type):
        lengths = pc.binary_length(values.dictionary.cast(pa.large_binary()))
        return pc.sum(lengths.take(values.indices), min_count=0).as_py()
    return 0 if pa.types.is_primitive(values.type) else values.nbytes


def _convert_periods(values: Any, dtype: str) -> pa.Array:
    """Return the start of each pandas Period, which is stored as an ordinal."""
    ordinals = getattr(values, "storage", values).fill_null(pd.NaT.value).to_numpy()
    return pa.array(pd.arrays.PeriodArray(ordinals, pd.PeriodDtype(dtype)).to_timestamp())


def convert_values(values: pa.Array, column: str, file_name: str) -> pa.Array:
    """Return typed times unchanged, and all else as text with the markers of `raw_table`."""
    data_type = values.type
    if column == "time" and (pa.types.is_timestamp(data_type) or data_type == pa.float64()):
        return values
    if column == "time" and pa.types.is_date(data_type):
        return values.cast(pa.timestamp("s"))
    try:
        if not _is_list(data_type):
            return cast_to_text(values, column)
        lists = _replace_elements(values, cast_to_text(values.flatten(), column).fill_null(""))
        return _add_marker(ELEMENT, pc.binary_join(lists, pa.scalar(ELEMENT, TEXT)))
    except pa.ArrowException as error:
        raise InputError(
            f"{file_name}, column `{column}`: {data_type} values are not text. Save them as text."
        ) from error


def cast_to_text(values: pa.Array, column: str) -> pa.Array:
    data_type = values.type
    if pa.types.is_dictionary(data_type):
        return cast_to_text(values.dictionary, column).take(values.indices)
    if data_type == pa.uuid():
        return pa.array([value and str(value) for value in values.to_pylist()], TEXT)
    if pa.types.is_nested(data_type):
        keys = ", ".join(data_type.names) if pa.types.is_struct(data_type) else "…"
        return pc.if_else(values.is_valid(), pa.scalar(f"{NESTED}{{{keys[:80]}}}", TEXT), None)
    if pa.types.is_decimal(data_type):
        return pc.replace_substring_regex(values.cast(TEXT), r"\.0+$", "")
    if not pa.types.is_floating(data_type):
        return values.cast(TEXT)
    floats = values.to_numpy(zero_copy_only=False)
    texts = pa.array(floats.astype(np.float64), from_pandas=True).cast(TEXT)  # NaN becomes null
    if column not in (*ID_COLUMNS, "time"):
        return texts
    rounded = is_rounded(floats)
    is_whole = ~rounded & (np.floor(floats) == floats)
    integers = pa.array(np.where(is_whole, floats, 0).astype(np.int64)).cast(TEXT)
    return pc.if_else(rounded, _add_marker(ROUNDED, texts), pc.if_else(is_whole, integers, texts))


def _add_marker(marker: str, texts: pa.Array) -> pa.Array:
    return pc.utf8_replace_slice(texts, 0, 0, marker)
