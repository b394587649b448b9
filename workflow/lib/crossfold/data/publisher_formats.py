"""Taggings in the layouts of HetRec, BibSonomy and TagRec."""

import csv
import io
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from crossfold.data.cleaning import clean_table
from crossfold.data.column_spec import TABLE_KINDS, ColumnSpec
from crossfold.data.file_types import read_text_file
from crossfold.data.files import Archive, open_archive
from crossfold.data.line_formats import parse_lines
from crossfold.data.raw_table import MAX_FIELD_SIZE, TEXT, Counts, RawTable, TableSettings
from crossfold.errors import InputError

TAGGINGS = TABLE_KINDS["taggings"]
HETREC_STEM = "user_tagged(artist|bookmark|movie)s"
HETREC_LABELS = ColumnSpec(
    {"tag": "id", "label": "value"}, ["tag", "label"], {"tag": ["tagID"], "label": ["tagValue"]}
)
TAS_FIELDS = {"user": 0, "tag": 1, "post": 2, "type": 3, "time": 4}
# For each content_type, the file of its posts and the index of their item field.
BIBSONOMY_ITEMS = {"1": ("bookmark", 1), "2": ("bibtex", 28)}
MYSQL_NULL = re.compile(r"\t\\N(?=[\t\n]|$)")
TAGREC_FIELDS = (rf'\s*(?P<{name}>".*?"|[^";]*)\s*' for name in ("user", "item", "time", "tag"))
TAGREC_LINE = f"^{';'.join(TAGREC_FIELDS)}(?:;|$)"


def read_hetrec(settings: TableSettings) -> tuple[pd.DataFrame, Counts]:
    """A tag is its id. The column `label` has its text, or the id again if tags.dat lacks it."""
    with open_archive(Path(settings["path"])) as archive:
        file = archive.find_file(rf"{HETREC_STEM}-timestamps\.dat")
        file = file or archive.find_file(rf"{HETREC_STEM}\.dat")
        if file is None:
            raise InputError(f"{archive.path} is not a HetRec dataset: it has no user_tagged….dat.")
        item = re.findall(HETREC_STEM, file.name.lower())[-1]
        headers = {"user": "userID", "item": f"{item}ID", "tag": "tagID", "time": "timestamp"}
        headers |= {name: str(header) for name, header in settings.get("columns", {}).items()}
        spec = ColumnSpec(headers, [*TAGGINGS.required], {"time": ["unixTimeStamp"]})
        frame, counts = clean_table(read_text_file(file, spec, settings), TAGGINGS, settings)
        labels = pd.Series(dtype="str")
        if file := archive.find_file(r"tags\.dat"):
            defaults = {"encoding": "latin-1", "quoted": False}
            raw = read_text_file(file, HETREC_LABELS, {**defaults, **settings})
            texts, tags = (raw.clean_column(name).to_pylist() for name in ("label", "tag"))
            labels = pd.Series(texts, tags, dtype="str")
    labels = labels[labels != ""].groupby(level=0).min()
    return frame.assign(label=frame["tag"].map(labels).astype("str").fillna(frame["tag"])), counts


def read_bibsonomy(settings: TableSettings) -> tuple[pd.DataFrame, Counts]:
    """Read `tas`, with each post's item from `bookmark` or `bibtex`."""
    with open_archive(Path(settings["path"])) as archive:
        tas = _read_mysql(archive, "tas", TAS_FIELDS, encoding := settings.get("encoding"))
        posts, types = tas.clean_column("post"), tas.clean_column("type")
        problem = "is neither 1 (bookmark) nor 2 (publication)."
        tas.reject_rows("type", ~tas.compute_mask("type", "^[12]$"), problem)
        items = pa.nulls(len(posts), TEXT)
        for content_type in sorted(types.unique().to_pylist()):
            name, index = BIBSONOMY_ITEMS[content_type]
            contents = _read_mysql(archive, name, {"post": 0, "item": index}, encoding)
            indices = pc.index_in(posts, contents.clean_column("post"))
            found = contents.clean_column("item").cast(TEXT).take(indices)
            items = pc.if_else(pc.equal(types, content_type), found, items)
    tas.columns["item"] = items
    return _clean_nonempty_rows(tas, "item", settings)


def read_tagrec(settings: TableSettings) -> tuple[pd.DataFrame, Counts]:
    """One post per line: "user";"item";"Unix seconds";"tag,tag". Later fields are ignored."""
    problem = 'is not a TagRec post: "user";"item";"time";"tag,tag".'
    raw = parse_lines(settings, r"^[\s;]*$", TAGREC_LINE, problem)
    for name, values in raw.columns.items():
        unquoted = pc.replace_substring_regex(values, '^"|"$', "")
        raw.columns[name] = pc.replace_substring(unquoted, '""', '"')
    raw = raw.explode_column("tag", pc.split_pattern(raw.columns["tag"], ","))
    return _clean_nonempty_rows(raw, "tag", settings)


def _clean_nonempty_rows(
    raw: RawTable, column: str, settings: TableSettings
) -> tuple[pd.DataFrame, Counts]:
    """As `clean_table`, for a layout that allows rows with an empty `column`."""
    raw.clean_column(column)
    empty = raw.find_empty(column)
    frame, counts = clean_table(raw.drop_rows(empty), TAGGINGS, settings)
    del counts["rows read"]
    return frame, {"rows read": len(raw), f"rows with no {column}": int(empty.sum()), **counts}


def _read_mysql(
    archive: Archive, name: str, indices: dict[str, int], encoding: str | None
) -> RawTable:
    """Read the fields at `indices` of a MySQL export, which escapes tabs and LF but not CR."""
    file = archive.find_file(rf"{name}(\.txt|\.tsv)?")
    if file is None:
        raise InputError(f"{archive.path} has no file `{name}`: it needs tas, bookmark and bibtex.")
    chunks = (chunk.replace("\r", "") for chunk in file.iter_chunks(encoding, "\n"))
    lines = (line for chunk in chunks for line in io.StringIO(MYSQL_NULL.sub("\t", chunk)))
    csv.field_size_limit(MAX_FIELD_SIZE)
    reader = csv.reader(lines, delimiter="\t", escapechar="\\", quoting=csv.QUOTE_NONE)
    width = max(indices.values()) + 1
    columns: dict[str, list[str]] = {column: [] for column in indices}
    row_numbers = []
    try:
        for fields in reader:
            if len(fields) >= width and fields[0]:
                row_numbers.append(reader.line_num)
                for column, index in indices.items():
                    columns[column].append(fields[index])
            elif "".join(fields).strip():
                raise csv.Error(f"it needs {width} tab-separated fields, the first one filled")
    except csv.Error as error:
        location = f"{file.name}, row {reader.line_num}"
        raise InputError(f"{location} is not a BibSonomy row: {error}.") from error
    arrays = {column: pa.array(values, TEXT) for column, values in columns.items()}
    return RawTable(file.name, arrays, np.array(row_numbers, np.int64))
