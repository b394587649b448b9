"""Headerless formats with a fixed meaning per field: item sequences and TREC runs."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from crossfold.data.cleaning import clean_table
from crossfold.data.column_spec import TABLE_KINDS, ColumnSpec
from crossfold.data.file_types import get_file_type, open_table_files, read_path
from crossfold.data.raw_table import LINE, TEXT, Counts, RawTable, TableSettings
from crossfold.errors import InputError

SEQUENCE_LINE = r"^[\s,;|]*(?P<user>[^\s,;|]*)[\s,;|]*(?P<item>.*)$"
TREC_LINE = r"^\s*(?P<user>\S+)\s+\S+\s+(?P<item>\S+)\s+\S+\s+(?P<score>\S+)\s+\S"


def parse_lines(settings: TableSettings, skipped: str, pattern: str, problem: str) -> RawTable:
    """Return the named groups of `pattern` in each line that does not match `skipped`."""
    with open_table_files(settings) as ((file, *_), _):
        texts = file.iter_chunks(settings.get("encoding"))
        chunks = [pa.array(text[:-1].split("\n"), TEXT) for text in texts]
    lines = pa.chunked_array(chunks, TEXT).combine_chunks()
    raw = RawTable(file.name, {LINE: lines}, np.arange(len(lines)) + 1)
    raw = raw.drop_rows(raw.compute_mask(LINE, skipped))
    raw.reject_rows(LINE, r"\x00", "is not UTF-8 text. Set `encoding` or `compression`.")
    groups = pc.extract_regex(raw.columns[LINE], pattern)
    raw.reject_rows(LINE, np.asarray(groups.is_null()), problem)
    raw.columns = {name: groups.field(name) for name in groups.type.names}
    return raw


def read_sequences(spec: ColumnSpec, settings: TableSettings) -> RawTable:
    """Read lines of `user item item ...`, or else a table. `clean_table` splits the items."""
    columns = {name: str(header) for name, header in settings.get("columns", {}).items()}
    with open_table_files(settings) as (files, _):
        is_table = settings.get("header") or get_file_type(files[0], settings) != "csv"
    if is_table or columns not in ({}, {"user": "1", "item": "2"}):
        return read_path(spec, settings)
    raw = parse_lines(settings, r"^[\s,;|]*$", SEQUENCE_LINE, "")
    first_line = " ".join(values[0].as_py() for values in raw.columns.values() if len(values))
    if "header" not in settings and spec.match_headers(re.split(r"\W+", first_line)):
        return read_path(spec, settings)
    if "time" in spec.required:
        raise InputError(
            f"{raw.file_name} has `format: sequences` and so no times, which this split needs. "
            "Choose a split by row order, such as leave_last_out."
        )
    raw.columns["item"] = pc.if_else(raw.find_empty("item"), "[]", raw.columns["item"])
    return raw


def read_trec_run(settings: TableSettings) -> tuple[pd.DataFrame, Counts]:
    """Rank as trec_eval does: by score, then by item, both descending. The rank field is unused."""
    problem = "is not a line of a TREC run: query Q0 document rank score name."
    raw = parse_lines(settings, r"^\s*(#|$)", TREC_LINE, problem)
    frame, counts = clean_table(raw, TABLE_KINDS["item_lists"], settings)
    limit = np.finfo(np.float32).max  # trec_eval compares scores in single precision
    frame["score"] = frame["score"].clip(-limit, limit).astype(np.float32).astype(float)
    ranked = frame.sort_values(["score", "item"], ascending=False)
    return frame.assign(rank=ranked.groupby("user").cumcount() + 1), counts
