"""Delimited text, such as CSV and TSV."""

import csv
import io
import re
from contextlib import suppress
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from crossfold.data import raw_table
from crossfold.data.column_spec import ColumnSpec
from crossfold.data.files import InputFile
from crossfold.data.raw_table import MAX_FIELD_SIZE, TEXT, UNDECODABLE, RawTable, TableSettings
from crossfold.errors import InputError

DELIMITERS = ",\t;|"
SUBSTITUTE = "\x1f"  # replaces a delimiter of several bytes, since the parsers take one
MAX_TITLE_LINES = 50
MAX_HEADER_LENGTH = 100_000
NUMBER_OR_DATE = r"\s*[-+]?[0-9][-0-9.:/ TZ+]*"
SEQUENCES_ADVICE = "If each line is a user and then several items, set `format: sequences`."

SPANNING_TEXT_PROBLEM = (
    "is a quoted text that seems to span several rows. Set `quoted: false` if the file quotes no "
    "fields, or `quoted: true` if this is one text."
)


class Layout(NamedTuple):
    header_row: int  # the number of lines before the data
    delimiter: str
    names: list[str]  # of all the file's columns
    indices: dict[str, int]  # of the columns to read


class DelimitedReader:
    """Reads one file. The header, or else the first row, determines the delimiter."""

    def __init__(self, file: InputFile, spec: ColumnSpec, settings: TableSettings) -> None:
        self.file_name, self.spec, self.settings = file.name, spec, settings
        self.given_delimiter = given = settings.get("delimiter", "").replace(r"\t", "\t")
        is_usual = len(given.strip()) <= 1 or given == "whitespace"  # `::` files quote nothing
        self.is_quoted = settings.get("quoted", is_usual)
        self.escape = "\\" if settings.get("backslash_escapes") else None
        self.delimiters = SUBSTITUTE if len(given.encode()) > 1 else given or DELIMITERS
        chunks = file.iter_chunks(settings.get("encoding"))
        buffer = io.BytesIO()  # unlike `bytes.join`, it holds the text only once
        buffer.writelines(self._replace_delimiter(chunk).encode() for chunk in chunks)
        self.data = buffer.getvalue()

    def read(self) -> RawTable:
        if not re.search(rb"\S", self.data):
            raise InputError(f"{self.file_name} is empty.")
        has_header = self.settings.get("header", True)
        with io.BytesIO(self.data) as stream:
            layout = self._find_header(stream) if has_header else self._find_positions(stream)
            start = stream.tell() if has_header else 0
        if self.is_quoted and self.data.find(b'"', start) >= 0:
            self._check_quotes(layout, start)
        may_be_sequences = self.spec.allows_sequences and layout.indices == {"user": 0, "item": 1}
        may_be_sequences &= not has_header
        indices = range(len(layout.names)) if may_be_sequences else layout.indices.values()
        fields = self._parse_rows(layout, start, sorted({*indices}), may_be_sequences)
        for index in fields if layout.delimiter == SUBSTITUTE else ():
            fields[index] = pc.replace_substring(fields[index], SUBSTITUTE, self.given_delimiter)
        if may_be_sequences and not self.settings.get("literal_ids") and _is_adjacency_list(fields):
            raise InputError(
                f"{self.file_name} has one row per user, and unused fields that look like items. "
                f"{SEQUENCES_ADVICE} If only field 2 is an item, set `literal_ids: true`."
            )
        columns = {name: fields[index] for name, index in layout.indices.items()}
        headers = {name: layout.names[index] for name, index in layout.indices.items()}
        row_numbers = layout.header_row + 1 + np.arange(len(fields[min(fields)]))
        raw = RawTable(self.file_name, columns, row_numbers, headers)
        if layout.delimiter == "\t" and "quoted" not in self.settings and "text" in columns:
            tab_counts = pc.count_substring(columns["text"], "\t").to_numpy()
            suspects = raw.drop_rows(tab_counts < max(len(layout.names) - 1, 1))
            suspects.reject_rows("text", "\n", SPANNING_TEXT_PROBLEM)
        return raw

    def _replace_delimiter(self, lines: str) -> str:
        if self.given_delimiter == "whitespace":
            self.delimiters, quoted = " ", r'"[^"\n]*"' if self.is_quoted else "(?!)"
            lines = re.sub(rf"({quoted})|[ \t]{{2,}}|\t", lambda match: match[1] or " ", lines)
            return lines.replace(" \n", "\n").replace("\n ", "\n").removeprefix(" ")
        is_substituted = self.delimiters == SUBSTITUTE
        return lines.replace(self.given_delimiter, SUBSTITUTE) if is_substituted else lines

    def _get_dialect(self, delimiter: str) -> dict[str, Any]:
        quoting = csv.QUOTE_MINIMAL if self.is_quoted else csv.QUOTE_NONE
        return {"delimiter": delimiter, "quoting": quoting, "escapechar": self.escape}

    def _split_line(self, line: str, delimiter: str) -> list[str]:
        lines, dialect = [line[:MAX_HEADER_LENGTH]], self._get_dialect(delimiter)
        return next(csv.reader(lines, skipinitialspace=delimiter != " ", **dialect))

    def _make_error(self, row: int, line: str, problem: str, column: str = "") -> InputError:
        self._reject_binary(row, line.replace(UNDECODABLE, ""))
        excerpt = raw_table.format_excerpt(line.strip().replace(SUBSTITUTE, self.given_delimiter))
        location = f"row {row}, column `{column}`" if column else f"row {row}"
        return InputError(f"{self.file_name}, {location}: {excerpt} {problem}")

    def _reject_binary(self, row: int, line: str) -> None:
        if re.search(f"[\0{UNDECODABLE}]", line):
            raise InputError(
                f"{self.file_name}, row {row} is not text in the expected encoding. Set "
                "`encoding`, for example to utf-16 or cp1252, or else `file_type` or `compression`."
            )

    def _find_header(self, stream: io.BytesIO) -> Layout:
        """The header is the first line that names the required columns."""
        spec, candidates = self.spec, []
        by_position = (
            "the header seems to be missing: set `header: false`, and count the columns from 1 "
            f"in {spec.format_example('N')}."
        )
        for row, line in enumerate(map(bytes.decode, islice(stream, MAX_TITLE_LINES + 1)), 1):
            for delimiter in self.delimiters if line.strip() else "":
                names = self._split_line(line, delimiter)
                if missing := spec.find_missing(names):
                    candidates.append((len(missing), row, -len(names), names))
                    continue
                indices = spec.find_indices(self.file_name, names)
                matched = [names[index] for index in spec.match_headers(names).values()]
                if "header" not in self.settings and _is_data(matched, names):
                    problem = f"looks like data, so {by_position} Or else set `header: true`."
                    raise self._make_error(row, line, problem)
                return Layout(row, delimiter, names, indices)
        _, row, _, names = min(candidates, default=(0, 1, 0, [""]))
        self._reject_binary(row, "".join(names))
        if spec.match_headers(names):
            raise spec.make_missing_error(self.file_name, names)
        advice = f"If that line is data, {by_position}"
        if len(names) == 1 < len(spec.required):
            advice = f'Set `delimiter`, for example to "::" or whitespace. {advice}'
        elif not _is_data(names, names):  # naming a data row's values would lose that row
            advice = f"If it is the header, set {spec.format_example('ITS_NAME')}. {advice}"
        advice += f" {SEQUENCES_ADVICE}" * spec.allows_sequences
        raise spec.make_missing_error(self.file_name, names, advice)

    def _find_positions(self, stream: io.BytesIO) -> Layout:
        """Without a header, the delimiter is the one that gives the first row enough fields."""
        positions = {name: self.spec.headers[name] for name in self.spec.required}
        if not all(re.fullmatch("[1-9][0-9]*", position) for position in positions.values()):
            raise InputError(
                f"{self.file_name} has `header: false`, so count its columns from 1 in "
                f"{self.spec.format_example('N')}."
            )
        indices = {name: int(position) - 1 for name, position in positions.items()}
        lines = enumerate(map(bytes.decode, stream), 1)
        blank = f"{self.delimiters} \n"
        row, line = next((pair for pair in lines if pair[1].strip(blank)), (1, ""))
        self._reject_binary(row, line.replace(UNDECODABLE, ""))
        splits = {delimiter: self._split_line(line, delimiter) for delimiter in self.delimiters}
        present = [key for key in splits if len(splits[key]) > 1] or [self.delimiters[0]]
        fitting = [key for key in present if len(splits[key]) > max(indices.values())]
        if len(fitting) != 1 and "\t" not in fitting:
            problem = "can be split in two ways" if fitting else "has too few fields for `columns`"
            advice = 'Set `delimiter` to what separates them, such as ";", "::" or whitespace.'
            if not fitting and len(re.split(r"\W+", line.strip(": \n"))) <= max(indices.values()):
                advice = "Every line must be one whole row: check `columns`, or convert the file."
            raise self._make_error(row, line, f"{problem}. {advice}")
        delimiter = "\t" if "\t" in fitting else fitting[0]
        fields = [field.strip().lower() for field in splits[delimiter]]
        if len(indices) > 1 and all(fields[index] == name for name, index in indices.items()):
            raise InputError(f"{self.file_name}, row {row} names the columns. Set `header: true`.")
        names = [str(index + 1) for index in range(len(fields))]
        return Layout(0, delimiter, names, indices | self.spec.find_extra(names, indices))

    def _check_quotes(self, layout: Layout, start: int) -> None:
        """Reject stray quotes, which Arrow accepts, and remove spaces around quoted fields."""
        delimiter = f"\\x{ord(layout.delimiter):02x}"
        end, space = f"[{delimiter}\\n]", "" if layout.delimiter == " " else " "
        quoted = r'"(?:[^"\\]|""|\\[\s\S])*"' if self.escape else '"[^"]*(?:""[^"]*)*"'
        padding = space and " *"
        field = f'(?:{quoted}|{padding}(?:[^"{space}{delimiter}\\n][^{delimiter}\\n]*)?)'
        if raw_table.match_bytes(pa.py_buffer(self.data)[start:], f"^(?:{field}{end})*$"):
            return
        padded = f"(?<![^{delimiter}\\n]){padding}({quoted}){padding}(?={end})"
        self.data = self.data[:start] + re.sub(padded.encode(), rb"\1", self.data[start:])
        rows = re.compile(f"(?:(?:{field}{delimiter})*+{field}\\n)*+".encode())
        offset = rows.match(self.data, start).end()  # type: ignore[union-attr]
        if offset < len(self.data):
            line = self.data[offset : self.data.find(b"\n", offset)].decode()
            valid = re.match(f"(?:{field}{delimiter})*+", line)[0]  # type: ignore[index]
            index = len(re.findall(field + delimiter, valid))
            advice = "Correct it or, if the file quotes no fields, set `quoted: false`."
            if '\\"' in line and not self.escape:
                advice = 'If \\" stands for a quote, set `backslash_escapes: true`.'
            row, column = self.data.count(b"\n", 0, offset) + 1, layout.names[index : index + 1]
            raise self._make_error(row, line, f"has a stray quote. {advice}", *column)

    def _parse_rows(
        self, layout: Layout, start: int, indices: list[int], may_be_sequences: bool
    ) -> dict[int, pa.Array]:
        """Return the fields at `indices`. Arrow parses regular files, and `csv` all others."""
        names = [str(index) for index in range(len(layout.names))]
        with suppress(pa.ArrowInvalid):
            table = arrow_csv.read_csv(
                pa.BufferReader(pa.py_buffer(self.data)[start:]),
                arrow_csv.ReadOptions(use_threads=False, column_names=names),
                arrow_csv.ParseOptions(
                    delimiter=layout.delimiter,
                    quote_char=self.is_quoted and '"',
                    escape_char=self.escape or False,
                    newlines_in_values=self.data.find(b'"', start) >= 0 or bool(self.escape),
                ),
                arrow_csv.ConvertOptions(
                    check_utf8=False,
                    column_types=dict.fromkeys(names, TEXT),
                    include_columns=[names[index] for index in indices],
                ),
            )
            self.data = b""
            chunked = dict(zip(indices, table.columns, strict=True))
            del table  # so that each column's chunks are freed once combined
            return {index: chunked.pop(index).combine_chunks() for index in indices}
        csv.field_size_limit(MAX_FIELD_SIZE)
        lines = map(bytes.decode, io.BytesIO(self.data[start:]))
        reader = csv.reader(lines, **self._get_dialect(layout.delimiter))
        columns: dict[int, list[str]] = {index: [] for index in indices}
        reference = "header" if layout.header_row else "first row"
        too_few = f"has fewer fields than the {reference}. Complete it or remove it."
        too_many = f"has more fields than the {reference}. Quote fields with delimiters."
        try:
            for fields in filter(None, reader):
                if not "".join(fields).strip():
                    fields = [""] * len(names)
                elif len(fields) < len(names) or "".join(fields[len(names) :]).strip():
                    problem = too_few if len(fields) < len(names) else too_many
                    problem += f" {SEQUENCES_ADVICE}" * may_be_sequences
                    row = layout.header_row + reader.line_num
                    raise self._make_error(row, layout.delimiter.join(fields), problem)
                for index, values in columns.items():
                    values.append(fields[index])
        except csv.Error as error:
            location = f"{self.file_name}, row {layout.header_row + reader.line_num}"
            raise InputError(f"{location} has a field that {raw_table.SIZE_PROBLEM}") from error
        return {index: pa.array(values, TEXT) for index, values in columns.items()}


def _is_data(names: list[str], line: list[str]) -> bool:
    """Return whether `names`, from the fields `line`, look like values rather than headers."""
    nonempty = [*filter(None, line)]
    is_pandas_default = nonempty == [str(index) for index in range(len(nonempty))]
    return not is_pandas_default and any(re.fullmatch(NUMBER_OR_DATE, name) for name in names)


def _is_adjacency_list(fields: dict[int, pa.Array]) -> bool:
    """Return whether users are distinct, and later fields match the items in length and variety."""
    users, items, *others = (values[:1000] for values in fields.values())
    if not others or not 1 < len(users) == len(users.unique()):
        return False
    item_length, *lengths = (np.median(pc.binary_length(ids)) for ids in (items, *others))
    return all(
        abs(length - item_length) <= 1
        and len(values.unique()) > len(items.unique()) / 2
        and not pc.any(pc.match_substring(values, ".")).as_py()
        for values, length in zip(others, lengths, strict=True)
    )
