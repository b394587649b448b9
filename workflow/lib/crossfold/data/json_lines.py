"""JSON Lines, or one JSON array of records. Arrow parses uniform lines, and `json` all others."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import batched, chain
from typing import Any

import pyarrow as pa
from pyarrow import json as arrow_json

from crossfold.core.floats import get_exact_integer_limit
from crossfold.data import raw_table
from crossfold.data.column_spec import ColumnSpec, normalise_header
from crossfold.data.files import InputFile
from crossfold.data.parquet import cast_to_text, convert_values
from crossfold.data.raw_table import ELEMENT, NESTED, ROUNDED, TEXT, UNDECODABLE, RawTable
from crossfold.errors import InputError

DECODER = json.JSONDecoder(parse_constant=lambda _: None)  # Python writes a missing value as NaN
NON_SPACE = re.compile(r"\S")
# Inferred types that alter no value. A double may be a rounded integer, and a timestamp a string.
EXACT_TYPES = (pa.null(), pa.bool_(), pa.int64(), pa.string(), TEXT)


def read_json(file: InputFile, spec: ColumnSpec, encoding: str | None) -> RawTable:
    chunks = file.iter_chunks(encoding)
    first = next(chunks, "")
    is_multiline = bool(re.match(r"\s*(\[|\{\s*\n)", first))  # an array, or indented objects
    tables, headers, line_count = [], dict(spec.headers), 0
    for text in [first + "".join(chunks)] if is_multiline else chain([first], chunks):
        try:
            tables.append(_parse_uniform_lines(text, spec, headers))
        except ValueError, RecursionError, pa.ArrowException:
            records = _iter_records(file.name, text, line_count, is_multiline)
            for batch in batched(records, 10_000, strict=False):
                tables.append(_convert_records(batch, spec, headers))
        line_count += text.count("\n")
    raw = RawTable.from_tables(file.name, tables, spec.required, headers)
    for name in spec.required:
        if raw.columns[name].null_count == len(raw) > 0:
            raise InputError(
                f"{file.name} has no values under the key `{spec.headers[name]}`. Name the "
                f"key with `columns: {{{name}: ITS_NAME}}`, and a nested one as OUTER.INNER."
            )
    return raw


def read_json_mapping(file: InputFile, encoding: str | None) -> RawTable:
    """Read one JSON object whose keys are items, and whose values are their attributes."""
    records = [*_iter_records(file.name, "".join(file.iter_chunks(encoding)), 0, True)]
    if len(records) != 1:
        raise InputError(
            f"{file.name} is not one object from items to attributes, as `format: mapping` needs. "
            "For records with the keys `item` and `attribute`, set `format: table`."
        )
    columns = {"item": [*records[0]], "attribute": [*records[0].values()]}
    table = pa.table({name: _build_array(cells, is_id=True) for name, cells in columns.items()})
    return RawTable.from_tables(file.name, [table], [], {})


def _parse_uniform_lines(text: str, spec: ColumnSpec, headers: dict[str, str]) -> pa.Table:
    """Raise a ValueError unless each line is an object, and each key has one spelling and type."""
    data = text.encode()
    if not text.startswith("{") or raw_table.match_bytes(data, r"\n[^{\n]"):
        raise ValueError("a line is not an object")
    first = json.loads(text[: text.index("\n")])
    strings = pa.schema((key, pa.string()) for key in first if isinstance(first[key], str))
    table = arrow_json.read_json(
        pa.BufferReader(data),
        arrow_json.ReadOptions(use_threads=False, block_size=len(data)),
        arrow_json.ParseOptions(explicit_schema=strings),
    )
    keys, arrays = table.column_names, table.columns
    if not spec.keeps_extra and "." in "".join(spec.headers.values()):
        nested = table.select(
            [key for key in keys if pa.types.is_struct(table[key].type)]
        ).flatten()
        keys, arrays = keys + nested.column_names, arrays + nested.columns
    indices, columns = spec.find_indices("", keys), {}  # an InputError is a ValueError
    for name, index in indices.items():
        values = arrays[index].combine_chunks()
        values.validate(full=True)  # a lone surrogate is not UTF-8
        if name == "time" and values.type == pa.float64():
            values = cast_to_text(values, name)  # other chunks may have integers or strings
            if raw_table.contains_text(values, "e"):
                raise ValueError("a `time` is too large to be written without an exponent")
        is_list = name in spec.headers and pa.types.is_list(values.type)
        data_type = values.type.value_type if is_list else values.type
        is_number = name in ("rating", "score") and data_type == pa.float64()
        if data_type not in EXACT_TYPES and not is_number:
            raise ValueError(f"`{name}` has the inexact type {data_type}")
        columns[name] = convert_values(values, name, "")
    headers |= {name: keys[index] for name, index in indices.items()}
    return pa.table(columns)


def _iter_records(name: str, text: str, line_count: int, is_multiline: bool) -> Iterator[Any]:
    """Yield the records of `text`, which follows `line_count` lines of the file `name`."""
    end = 0
    while match := NON_SPACE.search(text, end):
        start = match.start()
        try:
            value, end = DECODER.raw_decode(text, start)
            records = value if is_multiline and isinstance(value, list) else [value]
            if {*map(type, records)} - {dict}:
                raise ValueError("Expecting an object per record")
        except (ValueError, RecursionError) as error:
            offset = getattr(error, "pos", start) if is_multiline else start
            line = line_count + text.count("\n", 0, offset) + 1
            raise InputError(
                f"{name}, line {line}: Malformed JSON: {getattr(error, 'msg', error)}. "
                + _suggest_fix(text[start : start + 200], line)
            ) from error
        yield from records


def _convert_records(records: Any, spec: ColumnSpec, headers: dict[str, str]) -> pa.Table:
    keys = [*dict.fromkeys(chain.from_iterable(records))]
    indices, columns = spec.match_headers(keys), {}
    headers |= {name: keys[index] for name, index in indices.items()}
    for name in spec.headers:
        path = normalise_header(headers[name])
        if name in spec.required or any(path.startswith(normalise_header(key)) for key in keys):
            values = _extract_values(records, path, keys)
            columns[name] = _build_array(values, name in raw_table.ID_COLUMNS)
    for name, index in spec.find_extra(keys, indices).items():
        values = [record.get(keys[index]) for record in records]
        texts = [value if isinstance(value, str | None) else json.dumps(value) for value in values]
        columns[name] = _build_array(texts, is_id=False)
    return pa.table(columns)


def _suggest_fix(text: str, line: int) -> str:
    if re.match(r"\[?\s*\{\s*'", text):
        return "It is a Python literal: convert it with `ast.literal_eval` and `json.dumps`."
    if re.search(f"[\0{UNDECODABLE}]", text):
        return "It is not UTF-8: set `encoding`, `compression` or `file_type`."
    if line == 1 and re.match(r"[^[{].*[,;|\t]", text):
        return "If the file is delimited text, set `file_type: csv`."
    return "Correct it or remove it."


def _extract_values(records: list[dict[str, Any]], path: str, keys: list[str]) -> list[Any]:
    """Return each record's value at `path`: one of `keys` in any case, or else `outer.inner`."""
    values: list[Any] = []
    for key in sorted(keys, key=lambda key: (len(key), key)):
        if f"{path}.".startswith(prefix := f"{normalise_header(key)}."):
            found = [record.get(key) for record in records]
            if inner := path[len(prefix) :]:
                found = _extract_nested(found, inner)
            if values:
                found = [a if b is None else b for a, b in zip(values, found, strict=True)]
            values = found
    return values or [None] * len(records)


def _extract_nested(parents: list[Any], path: str) -> list[Any]:
    """As `_extract_values`, for any values. A list of objects gives a list."""
    records = [parent if isinstance(parent, dict) else {} for parent in parents]
    values = _extract_values(records, path, [*{*chain.from_iterable(records)}])
    return [
        _extract_nested(parent, path) if isinstance(parent, list) else value
        for parent, value in zip(parents, values, strict=True)
    ]


def _build_array(values: list[Any], is_id: bool) -> pa.Array:
    """Return `values` as text. Arrow converts a column of only strings or only integers."""
    types = {*map(type, values)} - {type(None)}
    with suppress(OverflowError):
        if types == {int}:
            return pa.array(values, pa.int64()).cast(TEXT)
    texts = values if types <= {str} else [_format_cell(value, is_id) for value in values]
    with suppress(UnicodeEncodeError):  # a truncated text may end in half a surrogate pair
        return pa.array(texts, TEXT)
    return pa.array([text and re.sub("[\ud800-\udfff]", "\ufffd", text) for text in texts], TEXT)


def _format_cell(value: Any, is_id: bool, is_element: bool = False) -> str | None:
    """Return a JSON value as text, with the markers of `raw_table`."""
    match value:
        case str() | None:
            return value
        case float() if is_id and abs(value) >= get_exact_integer_limit(float):
            return f"{ROUNDED}{value}"
        case int() | float():
            return str(value).lower().removesuffix(".0" if is_id else "")
        case list() if not is_element:
            return ELEMENT + ELEMENT.join(_format_cell(part, is_id, True) or "" for part in value)
    return NESTED + json.dumps(value)[:100]
