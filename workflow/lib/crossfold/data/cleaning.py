"""Validation and conversion of a `RawTable`, whatever file type it came from."""

import numpy as np
import pandas as pd
import pyarrow as pa

from crossfold.core.times import TimeError
from crossfold.data import id_checks, raw_table
from crossfold.data.attributes import split_attributes
from crossfold.data.column_spec import EXTRA_PREFIX, TableKind
from crossfold.data.raw_table import ELEMENT, NESTED, TEXT, Counts, RawTable, TableSettings
from crossfold.data.sorting import find_first_occurrences, is_reordered_by_fractions, sort_rows
from crossfold.data.tags import split_tags
from crossfold.data.times import NANOSECOND_COLUMN, drop_unused_fractions, parse_file_times
from crossfold.errors import InputError

DECIMAL = r"^[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?$"
LIST_COLUMNS = ("text", "tag", "attribute")  # whose cells may hold lists
BOOLEANS = {"true": "1", "false": "0", "yes": "1", "no": "0"}


def clean_table(
    raw: RawTable, kind: TableKind, settings: TableSettings
) -> tuple[pd.DataFrame, Counts]:
    """Validate, convert and deduplicate `raw`, counting every dropped row by its cause."""
    counts = {"rows read": len(raw)}
    is_interactions = "rating" in kind.optional
    splits_items = settings.get("format") == "sequences"
    for name in {"rating", "event"} & raw.columns.keys() - settings.get("columns", {}).keys():
        if any(raw_table.contains_text(raw.columns[name], marker) for marker in (NESTED, ELEMENT)):
            del raw.columns[name]  # not feedback, despite its header
    for name in raw.select_names(kind.names):
        raw.clean_column(name, name in LIST_COLUMNS or (name == "item" and splits_items))
    raw = _drop_non_data_rows(raw, kind, settings, counts)
    if "score" in kind.optional and not {"score", "rank"} & raw.columns.keys():
        raise InputError(f"{raw.file_name} has no column `score` or `rank`. Name one in `columns`.")
    if not settings.get("quoted"):
        id_checks.reject_multiline_ids(raw)
    if "tag" in raw.columns:
        raw = split_tags(raw, settings.get("tag_separator"), counts)
    elif "attribute" in raw.columns:
        raw = split_attributes(raw, settings.get("tag_separator"), counts)
    elif splits_items:
        raw = id_checks.split_items(raw, counts)
    if not len(raw) and not kind.allows_no_rows:
        raise InputError(f"{raw.file_name} has no complete row of data.")
    if not settings.get("literal_ids"):
        id_checks.reject_corrupted_ids(raw, is_interactions)

    columns: dict[str, pa.Array] = {}
    for name in raw.select_names(kind.names):
        columns |= _convert_column(raw, name, settings)
    if "tag" not in raw.columns and not is_interactions:
        columns.pop(NANOSECOND_COLUMN, None)
    indices = _select_rows(raw, pa.table(columns), kind)
    for name, values in raw.columns.items():
        if (header := name.removeprefix(EXTRA_PREFIX)) != name:
            is_reserved = header in (*kind.names, NANOSECOND_COLUMN)
            columns[header + "_extra" * is_reserved] = values
    if not kind.keeps_order or len(indices) < len(raw):
        columns = {name: values.take(indices) for name, values in columns.items()}
    has_fractions = is_interactions and NANOSECOND_COLUMN in columns
    if has_fractions and not is_reordered_by_fractions(pa.table(columns)):
        del columns[NANOSECOND_COLUMN]
    columns |= {name: columns[name].cast(TEXT) for name in raw.select_names(raw_table.ID_COLUMNS)}
    frame = pa.table(columns).to_pandas(use_threads=False)
    counts |= {"duplicates dropped": len(raw) - len(frame), "rows kept": len(frame)}
    return drop_unused_fractions(frame) if "tag" in raw.columns else frame, counts


def _drop_non_data_rows(
    raw: RawTable, kind: TableKind, settings: TableSettings, counts: Counts
) -> RawTable:
    """Drop empty optional columns, blank rows, repeated headers and, if set, incomplete rows."""
    empty = {name: raw.find_empty(name) for name in raw.select_names(kind.names)}
    for name in empty.keys() - kind.required - settings.get("columns", {}).keys():
        if empty[name].all() and (len(raw) or kind.allows_no_rows):
            del raw.columns[name], empty[name]
    blank = np.logical_and.reduce([*empty.values()])
    headers = _find_repeated_headers(raw, [*empty]) & settings.get("header", True)
    invalid = [
        (name, mask, "is empty. Fill it in, or set `skip_incomplete: true` to drop such rows.")
        for name, mask in empty.items()
        if name not in kind.nullable
    ]
    if not settings.get("literal_ids"):
        invalid += id_checks.find_placeholder_ids(raw, blank | headers)
    incomplete = np.zeros_like(blank)
    for name, mask, problem in invalid:
        incomplete |= mask & ~blank
        if not settings.get("skip_incomplete"):
            raw.reject_rows(name, incomplete, problem)
    counts["blank rows"] = int(np.count_nonzero(blank))
    if settings.get("skip_incomplete"):
        counts["incomplete rows dropped"] = int(incomplete.sum())
    if headers.any():
        counts["repeated headers dropped"] = int(headers.sum())
    return raw.drop_rows(blank | incomplete | headers)


def _find_repeated_headers(raw: RawTable, names: list[str]) -> np.ndarray:
    """Concatenated files repeat their header. With one column it could be an id."""
    mask = np.full(len(raw), len(names) > 1 and bool(raw.headers))
    for name in names:
        if mask.any():
            is_text = raw.get_values(name).type == TEXT
            mask &= is_text and raw.compute_mask(name, rf"(?i)^\Q{raw.headers[name].strip()}\E$")
    return mask


def _convert_column(raw: RawTable, name: str, settings: TableSettings) -> dict[str, pa.Array]:
    """Return the output columns for the column `name`."""
    if name == "time":
        return _convert_times(raw, settings.get("time_format"))
    if name == "rating":
        return _convert_ratings(raw, settings)
    if name not in ("score", "rank"):
        return {name: raw.columns[name]}
    problem = "is not a number. Write it like 1234.5, with no comma."
    raw.reject_rows(name, ~raw.compute_mask(name, DECIMAL), problem)
    numbers = raw.columns[name].cast(pa.float64()).to_numpy() + 0.0  # -0 becomes 0
    raw.reject_rows(name, ~np.isfinite(numbers), "is out of range.")
    if name == "rank":
        invalid = (numbers % 1 != 0) | (numbers < 0) | (numbers > 2**31)
        raw.reject_rows(name, invalid, "is not an integer from 0, such as 1 or 2.")
    return {name: pa.array(numbers.astype(np.int64 if name == "rank" else float))}


def _convert_times(raw: RawTable, time_format: str | None) -> dict[str, pa.Array]:
    """Return Unix seconds, null for an empty cell, and any nanoseconds."""
    empty = raw.find_empty("time")
    timed = raw.drop_rows(empty)
    try:
        seconds, nanoseconds = parse_file_times(timed.columns["time"].to_pandas(), time_format)
    except TimeError as error:
        raise timed.make_error("time", error.index, error.problem) from error
    if empty.any():
        return {"time": pa.array(seconds).take(pa.array(np.cumsum(~empty) - 1, mask=empty))}
    fractions = {NANOSECOND_COLUMN: pa.array(nanoseconds)} if nanoseconds.any() else {}
    return {"time": pa.array(seconds)} | fractions


def _convert_ratings(raw: RawTable, settings: TableSettings) -> dict[str, pa.Array]:
    """Return floats or nulls. A column of words is no rating, unless `columns` names it."""
    codes, texts = raw.columns["rating"].to_pandas().factorize()
    is_missing = (texts == "") | texts.str.match(id_checks.MISSING_MARKER)
    texts = texts.str.lower().str.replace(r"^([0-9]+),([0-9]{1,2})$", r"\1.\2", regex=True)
    numbers = pd.to_numeric(pd.Series(texts).replace(BOOLEANS), errors="coerce").to_numpy(float)
    is_number = np.isfinite(numbers)[codes]
    invalid = ~is_number & ~is_missing[codes]
    if "rating" not in settings.get("columns", {}) and invalid.sum() >= is_number.sum():
        if settings.get("keep_extra_columns"):
            raw.columns[EXTRA_PREFIX + raw.headers["rating"]] = raw.columns["rating"]
        return {}
    raw.reject_rows("rating", invalid, "is not a number. Write it like 4.5, or leave it empty.")
    return {"rating": pa.array(numbers[codes], mask=~is_number)}


def _select_rows(raw: RawTable, table: pa.Table, kind: TableKind) -> np.ndarray:
    """Return the indices of the rows to keep, in output order."""
    if kind.keeps_order:
        return find_first_occurrences(table) if "time" in raw.columns else np.arange(len(table))
    order, is_first = sort_rows(table, kind.key or table.column_names)
    if "score" in raw.columns:
        scores = table["score"].to_numpy()[order]
        conflicts = np.zeros(len(order), bool)
        conflicts[order[1:]] = ~is_first[1:] & (scores[1:] != scores[:-1])
        raw.reject_rows("score", conflicts, "is a second score for the same entry. Keep one.")
    return order[is_first]
