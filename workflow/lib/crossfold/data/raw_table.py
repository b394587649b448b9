"""A file's columns before validation, with the row numbers that error messages cite."""

import unicodedata
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from crossfold.errors import InputError

type TableSettings = Mapping[str, Any]
type Counts = dict[str, int]

TEXT = pa.large_string()
ID_COLUMNS = ("user", "item", "tag")
LINE = "line"  # the column of lines that are not yet split into fields
MAX_FIELD_SIZE = 8 * 2**20
SIZE_PROBLEM = f"is over the limit of {MAX_FIELD_SIZE >> 20} MiB."
PADDING = " \t\n\r\0\u00a0\u3000"

# Readers mark a cell's content with Unicode non-characters, to split or reject it later by row.
UNDECODABLE = "\ufdd0"  # replaces bytes that are invalid in the encoding
ELEMENT = "\ufdd2"  # precedes each element of a list
NESTED = "\ufdd3"  # precedes an object, or a list within a list
ROUNDED = "\ufdd4"  # precedes a float that is too large to be exact
ROUNDING_PROBLEM = "has been rounded, so distinct values may have merged. Export it again, as text."
MARKER_PROBLEMS = {
    UNDECODABLE: "has bytes that are not UTF-8. Set `encoding`, for example to cp1252.",
    NESTED: "holds nested values. Name one key, as `columns: {{{column}: {header}.KEY}}`.",
    ELEMENT: "holds a list. Give each value its own row.",
    ROUNDED: f"is a float that {ROUNDING_PROBLEM}",
}
PRINTABLE_MARKERS = str.maketrans({UNDECODABLE: "?", ELEMENT: " ", NESTED: "", ROUNDED: ""})


@dataclass
class RawTable:
    """`clean_column` dictionary-encodes ids, so that their checks run once per distinct value."""

    file_name: str
    columns: dict[str, pa.Array]
    row_numbers: np.ndarray
    headers: dict[str, str] = field(default_factory=dict)  # the file's name of each column
    part_names: dict[int, str] = field(default_factory=dict)  # Parquet parts, by row offset

    @classmethod
    def from_tables(
        cls, file_name: str, tables: list[pa.Table], required: list[str], headers: dict[str, str]
    ) -> RawTable:
        """Concatenate `tables`, with row numbers from 1. Without any, `required` are empty."""
        empty = pa.table({name: pa.array([], TEXT) for name in required})
        table = pa.concat_tables(tables or [empty], promote_options="permissive")
        columns = {name: table[name].combine_chunks() for name in table.column_names}
        return cls(file_name, columns, np.arange(len(table)) + 1, headers)

    def __len__(self) -> int:
        return len(self.row_numbers)

    def take_rows(self, indices: np.ndarray) -> RawTable:
        columns = {name: values.take(indices) for name, values in self.columns.items()}
        return replace(self, columns=columns, row_numbers=self.row_numbers[indices])

    def drop_rows(self, mask: np.ndarray) -> RawTable:
        return self.take_rows(np.flatnonzero(~mask)) if mask.any() else self

    def explode_column(self, column: str, lists: pa.Array) -> RawTable:
        """Return a row per element of `lists`, with the element in `column`."""
        exploded = self.take_rows(pc.list_parent_indices(lists).to_numpy())
        exploded.columns[column] = lists.flatten()
        return exploded

    def split_column(self, column: str, parts: list[list[str]], counts: Counts) -> RawTable:
        """Explode an id column, given the `parts` of each dictionary value, and update `counts`."""
        lists = pa.array(parts, pa.large_list(TEXT)).take(self.columns[column].indices)
        exploded = self.explode_column(column, lists)
        exploded.clean_column(column)
        nonempty_count = int(np.count_nonzero(pc.list_value_length(lists)))
        counts[f"rows with no {column}"] = len(self) - nonempty_count
        counts[f"rows added by splitting {column}s"] = len(exploded) - nonempty_count
        return exploded

    def select_names(self, names: Iterable[str]) -> list[str]:
        """Return those of `names` that are columns."""
        return [name for name in names if name in self.columns]

    def get_values(self, column: str) -> pa.Array:
        """Return the values of `column`, or their dictionary if it has one."""
        return getattr(self.columns[column], "dictionary", self.columns[column])

    def compute_mask(self, column: str, predicate: Callable[[pa.Array], Any] | str) -> np.ndarray:
        """Return which rows satisfy `predicate`, a vectorised function or a regular expression."""
        values = self.get_values(column)
        if isinstance(predicate, str):
            predicate = partial(pc.match_substring_regex, pattern=predicate)
        mask = np.asarray(predicate(values))
        if not pa.types.is_dictionary(self.columns[column].type):
            return mask
        return mask[self.columns[column].indices] if mask.any() else np.zeros(len(self), bool)

    def find_empty(self, column: str) -> np.ndarray:
        if self.get_values(column).type != TEXT:
            return np.asarray(self.columns[column].is_null(nan_is_null=True))
        return self.compute_mask(column, lambda values: count_bytes(values) == 0)

    def make_error(self, column: str, index: int, problem: str) -> InputError:
        value, row = self.columns[column][index].as_py(), self.row_numbers[index]
        offset = max((offset for offset in self.part_names if offset < row), default=0)
        location = "" if column == LINE else f", column `{self.headers.get(column, column)}`"
        return InputError(
            f"{self.part_names.get(offset, self.file_name)}, row {row - offset}{location}: "
            f"{'the value' if value in (None, '') else format_excerpt(str(value))} {problem}"
        )

    def reject_rows(self, column: str, invalid: Any, problem: str) -> None:
        """Raise for the first row that `invalid` selects: a mask, or as in `compute_mask`."""
        mask = invalid if isinstance(invalid, np.ndarray) else self.compute_mask(column, invalid)
        if mask.any():
            raise self.make_error(column, int(mask.argmax()), problem)

    def clean_column(self, column: str, allow_lists: bool = False) -> pa.Array:
        """Validate and normalise a text column in place, with "" for null, and return it."""
        if self.columns[column].type != TEXT:
            return self.columns[column]
        self.columns[column] = self.columns[column].fill_null("")
        if column in ID_COLUMNS:
            self.columns[column] = self.columns[column].dictionary_encode()
        texts = original = self.get_values(column)
        self.reject_rows(column, lambda values: count_bytes(values) > MAX_FIELD_SIZE, SIZE_PROBLEM)
        for marker, problem in MARKER_PROBLEMS.items():
            if contains_text(texts, marker) and not (marker == ELEMENT and allow_lists):
                header = self.headers.get(column, column)
                self.reject_rows(column, marker, problem.format(column=column, header=header))
        replacements = {"\r\n": "\n", "\r": "\n", "\ufeff": ""}
        for old, new in (replacements | ({ELEMENT: "\n"} if column == "text" else {})).items():
            if contains_text(texts, old):
                texts = pc.replace_substring(texts, old, new)
        texts = pc.utf8_trim(texts, PADDING)
        if column not in ID_COLUMNS:
            self.columns[column] = texts
            return texts
        if not pc.all(pc.string_is_ascii(texts), min_count=0).as_py():
            texts = pa.array([unicodedata.normalize("NFC", id) for id in texts.to_pylist()], TEXT)
        if not texts.equals(original):
            self.columns[column] = texts.dictionary_encode().take(self.columns[column].indices)
        return self.columns[column]


def count_bytes(values: pa.Array) -> np.ndarray:
    return np.asarray(pc.binary_length(values))


def contains_text(values: pa.Array, text: str) -> bool:
    """Return whether the concatenated `values` contain `text`: faster than a search of each."""
    if not len(values):
        return False
    _, offsets, data = values.buffers()
    start, stop = np.frombuffer(offsets, np.int64)[[values.offset, values.offset + len(values)]]
    return match_bytes(data[start:stop], "".join(f"\\x{byte:02x}" for byte in text.encode()))


def match_bytes(data: bytes | pa.Buffer, pattern: str) -> bool:
    """Search `data` with Arrow's linear-time regular expressions, without copying it."""
    buffers = [None, pa.py_buffer(np.array([0, len(data)], np.int64)), pa.py_buffer(data)]
    array = pa.Array.from_buffers(pa.large_binary(), 1, buffers)
    return pc.match_substring_regex(array, pattern)[0].as_py()


def format_excerpt(text: str) -> str:
    """Return the first 80 characters of `text`, quoted and safe to print."""
    text = text.removeprefix(ELEMENT)
    return repr((text if len(text) <= 80 else text[:80] + "…").translate(PRINTABLE_MARKERS))
