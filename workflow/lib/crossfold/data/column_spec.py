"""The columns of each kind of table, and how they are found among a file's headers."""

import unicodedata
from dataclasses import dataclass, field
from typing import NamedTuple

from crossfold.data.raw_table import ID_COLUMNS, TableSettings, format_excerpt
from crossfold.errors import InputError

EXTRA_PREFIX = "extra:"  # separates a file's other columns from the known ones while reading


class TableKind(NamedTuple):
    required: tuple[str, ...]
    optional: tuple[str, ...] = ()
    key: tuple[str, ...] | None = None  # the columns that identify a row; by default all
    keeps_order: bool = False  # keep the file's order and untimed repeats, instead of sorting
    allows_no_rows: bool = False
    nullable: tuple[str, ...] = ("text", "lang", "rating", "event", "label")

    @property
    def names(self) -> tuple[str, ...]:
        return self.required + self.optional


PAIR = ("user", "item")
TABLE_KINDS = {
    "taggings": TableKind(ID_COLUMNS, ("time", "label"), key=ID_COLUMNS),
    "source": TableKind(("user", "time", "text"), ("lang",), keeps_order=True),
    "posts": TableKind(("user", "text"), ("time", "lang", "network"), keeps_order=True),
    "target": TableKind((*PAIR, "time"), ("text", "rating", "event"), keeps_order=True),
    "interactions": TableKind(PAIR, ("time", "text", "rating", "event"), keeps_order=True),
    "items": TableKind(("item", "text"), ("time",), nullable=("text", "time")),
    "attributes": TableKind(("item", "attribute"), nullable=("attribute",)),
    "tag_queries": TableKind(PAIR, ("time", "text"), key=PAIR, allows_no_rows=True),
    "users": TableKind(("user",), allows_no_rows=True),
    "item_ids": TableKind(("item",)),
    "pairs": TableKind(PAIR, allows_no_rows=True),
    "tag_lists": TableKind(ID_COLUMNS, ("score", "rank"), key=ID_COLUMNS),
    "item_lists": TableKind(PAIR, ("score", "rank"), key=PAIR),
}


@dataclass
class ColumnSpec:
    """The columns to read from a file."""

    headers: dict[str, str]  # the file's name of each column
    required: list[str]
    aliases: dict[str, list[str]] = field(default_factory=dict)  # fallback headers, best first
    keeps_extra: bool = False

    @classmethod
    def from_settings(
        cls, kind: TableKind, settings: TableSettings, aliases: dict[str, list[str]]
    ) -> ColumnSpec:
        given, known = settings.get("columns", {}), kind.names
        for name in sorted(given.keys() - known):
            raise InputError(
                f"`columns` of {settings['path']} names `{name}`, which is not one of "
                f"{', '.join(known)}. Write each pair as our name, then the file's."
            )
        if settings.get("header", True) and any(isinstance(value, int) for value in given.values()):
            raise InputError(
                f"`columns` of {settings['path']} gives positions. Set `header: false` if the "
                "file's first line is data, or else give the names in its header."
            )
        renamed = {name: str(header) for name, header in given.items()}
        taken = {*map(normalise_header, renamed.values())}  # these headers mean something else
        headers = {name: name for name in known if name in kind.required or name not in taken}
        aliases = {
            name: [alias for alias in aliases[name] if alias not in taken]
            for name in aliases.keys() - renamed.keys()
        }
        required = [*dict.fromkeys([*kind.required, *renamed])]
        return cls(headers | renamed, required, aliases, bool(settings.get("keep_extra_columns")))

    @property
    def allows_sequences(self) -> bool:
        """Whether `format: sequences` would give all required columns."""
        return self.required == [*PAIR] and "rating" in self.headers

    def match_headers(self, names: list[str]) -> dict[str, int]:
        """Return the index in `names` of each column that is there, by its best header."""
        keys = [*map(normalise_header, names)]
        return {
            column: keys.index(key)
            for column, header in self.headers.items()
            for key in map(normalise_header, reversed([header, *self.aliases.get(column, [])]))
            if key in keys
        }

    def find_missing(self, names: list[str]) -> list[str]:
        found = self.match_headers(names)
        return [column for column in self.required if column not in found]

    def find_indices(self, file_name: str, names: list[str]) -> dict[str, int]:
        """As `match_headers`, with any extra columns. A missing or repeated column is an error."""
        if self.find_missing(names):
            raise self.make_missing_error(file_name, names)
        indices, keys = self.match_headers(names), [*map(normalise_header, names)]
        for index in indices.values():
            if keys.count(keys[index]) > 1:
                raise InputError(f"{file_name} has two columns `{names[index]}`. Rename one.")
        return indices | self.find_extra(names, indices)

    def find_extra(self, names: list[str], indices: dict[str, int]) -> dict[str, int]:
        return {
            EXTRA_PREFIX + name.strip(): index
            for index, name in enumerate(names)
            if self.keeps_extra and name.strip() and index not in indices.values()
        }

    def make_missing_error(self, file_name: str, names: list[str], advice: str = "") -> InputError:
        column = self.find_missing(names)[0]
        advice = advice or f"Name it with `columns: {{{column}: ITS_NAME}}`."
        header, found = self.headers[column], format_excerpt(", ".join(names))
        return InputError(f"{file_name} has no column `{header}`, only {found}. {advice}")

    def format_example(self, placeholder: str) -> str:
        """Return a `columns` setting with `placeholder` for each required column."""
        return f"`columns: {{{', '.join(f'{name}: {placeholder}' for name in self.required)}}}`"


def normalise_header(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).lower().split())
