"""Reading a table into a validated DataFrame.

A spec is a path, or a mapping with `path` and any of `table_settings.TABLE_SETTINGS`.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from crossfold.data.cleaning import clean_table
from crossfold.data.column_spec import TABLE_KINDS, ColumnSpec
from crossfold.data.file_types import FILE_TYPES, read_mapping, read_path
from crossfold.data.files import ARCHIVE_SUFFIXES, CODEC_SUFFIXES, get_suffix
from crossfold.data.line_formats import read_sequences, read_trec_run
from crossfold.data.publisher_formats import read_bibsonomy, read_hetrec, read_tagrec
from crossfold.data.raw_table import Counts, TableSettings
from crossfold.data.tags import fold_tags
from crossfold.errors import InputError

TableSpec = Mapping[str, Any] | str | Path
PUBLISHERS = {"hetrec": read_hetrec, "bibsonomy": read_bibsonomy, "tagrec": read_tagrec}
FORMATS = {
    "taggings": [*PUBLISHERS],
    "target": ["sequences"],
    "interactions": ["sequences"],
    "item_lists": ["trec"],
    "attributes": ["mapping"],
}
READERS = {"table": read_path, "sequences": read_sequences, "mapping": read_mapping}
ALIASES = {"rating": ["label", "click", "clicked"], "event": ["event_type", "action"]}
MERGED_ROWS_LABEL = "rows merged by fold_tags"
DROP_REASONS = {
    "incomplete rows dropped": "lack an id, time or score, and `skip_incomplete` drops them",
    "rows with no item": "have no item, or their post is in neither `bookmark` nor `bibtex`",
    "rows with no tag": "have no tag",
}


def read_table(
    spec: TableSpec, kind: str, *, keep_extra_columns: bool = False
) -> tuple[pd.DataFrame, Counts]:
    """Return a table and the counts of rows read, dropped and kept.

    `kind` is a key of `TABLE_KINDS`. With `keep_extra_columns`, the file's other columns follow
    the known ones: as text or, from Parquet, with their types.
    """
    settings = {**_to_settings(spec), "keep_extra_columns": keep_extra_columns}
    formats = ["table", *FORMATS.get(kind, [])]
    is_json = get_suffix(settings.get("member", settings["path"])) == ".json"
    is_mapping = is_json and "mapping" in formats and "columns" not in settings
    table_format = settings.get("format", "mapping" if is_mapping else "table")
    if table_format not in formats:
        raise InputError(
            f"`format` of {settings['path']} must be {' or '.join(formats)}, not {table_format!r}."
        )
    if table_format in PUBLISHERS:
        frame, counts = PUBLISHERS[table_format]({"tag_separator": "none", **settings})
    elif table_format == "trec":
        frame, counts = read_trec_run(settings)
    else:
        columns = ColumnSpec.from_settings(TABLE_KINDS[kind], settings, ALIASES)
        raw = READERS[table_format](columns, settings)
        frame, counts = clean_table(raw, TABLE_KINDS[kind], settings)
    if settings.get("fold_tags") and "tag" in TABLE_KINDS[kind].required:
        frame, row_count = fold_tags(frame), counts.pop("rows kept")
        counts |= {MERGED_ROWS_LABEL: row_count - len(frame), "rows kept": len(frame)}
    return frame, counts


def read_taggings(spec: TableSpec) -> tuple[pd.DataFrame, Counts]:
    """Return taggings (user, item, tag and perhaps time) and their counts, as `read_table`."""
    return read_table(spec, "taggings")


def inherit_table_settings(train: TableSettings, test: TableSpec) -> dict[str, Any]:
    """Return the settings of `test`, plus those of `train` that its file name allows."""
    test, excluded = _to_settings(test), {"path"}
    train_path, test_path = (Path(str(settings["path"]).lower()) for settings in (train, test))
    known_suffixes = (*FILE_TYPES, *CODEC_SUFFIXES, *ARCHIVE_SUFFIXES)
    if train_path.suffix != test_path.suffix and test_path.suffix in known_suffixes:
        excluded |= {"compression", "member"}
    suffix = get_suffix(test_path)
    if get_suffix(train_path) != suffix and suffix in FILE_TYPES:
        excluded.add("file_type")
    has_names = (
        test.get("header")
        or any(not str(name).isdecimal() for name in test.get("columns", {}).values())
        or test.get("file_type", FILE_TYPES.get(suffix)) in ("jsonl", "parquet")
    )
    if has_names and not train.get("header", True):
        excluded |= {"header", "columns"}
    return {key: value for key, value in train.items() if key not in excluded} | dict(test)


def list_dropped_row_warnings(counts: Counts, file: str = "the file") -> list[str]:
    """Return a warning per cause of dropped rows, if over half of the rows were dropped."""
    row_count = counts.get("rows read", 0)
    dropped = {label: counts[label] for label in DROP_REASONS if counts.get(label)}
    return [
        f"{count:,} of the {row_count:,} rows of {file} are left out: they {DROP_REASONS[label]}."
        for label, count in dropped.items()
        if sum(dropped.values()) > row_count / 2
    ]


def _to_settings(spec: TableSpec) -> TableSettings:
    return spec if isinstance(spec, Mapping) else {"path": spec}
