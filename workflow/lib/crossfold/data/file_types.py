"""Selection of the files and the parser for a table's path: a file, an archive or a directory."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from crossfold.data.column_spec import ColumnSpec
from crossfold.data.delimited import DelimitedReader
from crossfold.data.files import ARCHIVE_SUFFIXES, Archive, InputFile, get_suffix, open_archive
from crossfold.data.json_lines import read_json, read_json_mapping
from crossfold.data.parquet import read_parquet
from crossfold.data.raw_table import RawTable, TableSettings, format_excerpt
from crossfold.errors import InputError

FILE_TYPES = {".csv": "csv", ".tsv": "csv", ".parquet": "parquet", ".pq": "parquet"}
FILE_TYPES |= dict.fromkeys([".json", ".jsonl", ".ndjson"], "jsonl")
UNSUPPORTED_SUFFIXES = {".xlsx", ".xls", ".ods", ".numbers", ".7z", ".rar", *ARCHIVE_SUFFIXES}
# Hidden and metadata files of file managers, Spark and similar programs.
IGNORED_NAME = re.compile(r"(^|/)(\.|_[^/=]*/|_(SUCCESS|committed|started|(common_)?metadata))")


@contextmanager
def open_table_files(settings: TableSettings) -> Iterator[tuple[list[InputFile], int]]:
    """Yield the table's one file or its Parquet parts, and the limit of their unpacked size."""
    path, codec = Path(settings["path"]), settings.get("compression")
    is_archive = codec in ("zip", "tar") if codec else get_suffix(path) in ARCHIVE_SUFFIXES
    if is_archive or path.is_dir():
        with open_archive(path) as archive:
            yield _select_members(archive, settings), archive.max_size
    else:
        file = InputFile.from_path(path, codec)
        yield [file], file.max_size


def read_path(spec: ColumnSpec, settings: TableSettings) -> RawTable:
    with open_table_files(settings) as (files, max_size):
        if get_file_type(files[0], settings) == "parquet":
            return read_parquet(str(Path(settings["path"])), files, spec, max_size)
        return read_text_file(files[0], spec, settings)


def read_mapping(spec: ColumnSpec, settings: TableSettings) -> RawTable:
    with open_table_files(settings) as (files, _):
        return read_json_mapping(files[0], settings.get("encoding"))


def read_text_file(file: InputFile, spec: ColumnSpec, settings: TableSettings) -> RawTable:
    is_declared = {"file_type", "compression"} & settings.keys()
    if get_suffix(file.name) in UNSUPPORTED_SUFFIXES and not is_declared:
        raise InputError(f"{file.name} is not CSV, TSV, JSON Lines or Parquet. Save it as one.")
    if get_file_type(file, settings) == "jsonl":
        return read_json(file, spec, settings.get("encoding"))
    return DelimitedReader(file, spec, settings).read()


def get_file_type(file: InputFile, settings: TableSettings) -> str:
    return settings.get("file_type") or FILE_TYPES.get(get_suffix(file.name), "csv")


def _select_members(archive: Archive, settings: TableSettings) -> list[InputFile]:
    prefix = f"{archive.path}/"
    files = {file.name.removeprefix(prefix).removeprefix("./"): file for file in archive.files}
    if any(name.startswith("_delta_log/") for name in files):
        raise InputError(f"{archive.path} is a Delta table, which keeps deleted rows. Export it.")
    names = [name for name in files if not IGNORED_NAME.search(name)]
    listing = format_excerpt(", ".join(names))
    if member := settings.get("member"):
        names = [name for name in names if f"/{member.strip('/')}/" in f"/{name}/"]
    if not names:
        missing = f"`member` {member!r}, only {listing}" if member else "table"
        raise InputError(f"{archive.path} holds no {missing}.")
    words = set(re.findall("[a-z]+", " ".join(names).lower()))
    are_parts = all(get_file_type(files[name], settings) == "parquet" for name in names)
    if len(names) > 1 and (not are_parts or {"train", "test"} <= words):
        raise InputError(
            f"{archive.path} holds several files that are not Parquet parts of one table: "
            f"{listing}. Name the table with `member`, or set `format` for a publisher's layout."
        )
    return [files[name] for name in names]
