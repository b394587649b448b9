"""The optional settings of a table in a study file, as JSON-schema properties."""

from typing import Any

# These say what a dataset's ids mean, so they hold for other tools' lists too.
ID_SETTINGS = ("fold_tags", "literal_ids")

DESCRIPTIONS = {
    "format": "The file's layout, if it is not a table with one value per cell.",
    "columns": "The file's name for each column, as {ours: theirs}, or its position.",
    "header": "false if no line names the columns; `columns` then gives their positions.",
    "encoding": "The text's encoding if it is not UTF-8, such as cp1252 or utf-16.",
    "time_format": "seconds, milliseconds, microseconds, spreadsheet, or a strptime pattern.",
    "delimiter": "What separates fields: any text without a quote, or whitespace.",
    "quoted": "false if a quotation mark is an ordinary character in this file.",
    "backslash_escapes": "true if a backslash escapes the next character, such as a quote.",
    "tag_separator": "What separates a cell's tags or attributes: any text, angle, list or none.",
    "fold_tags": "true if tags match by their letters and digits, in any case.",
    "literal_ids": "true if an id such as 6.02E+23 or #N/A is meant as it is written.",
    "skip_incomplete": "true to drop and count rows that lack an id, time or score.",
    "file_type": "The file's type, if its suffix does not give it.",
    "compression": "The file's compression, if its suffix does not give it.",
    "member": "The table's name inside an archive that holds several files.",
}
HEADER_SCHEMA = {"type": ["string", "integer"], "minLength": 1, "minimum": 1}
TIME_FORMAT_PATTERN = "^(seconds|milliseconds|microseconds|spreadsheet)$|%"
SCHEMAS: dict[str, dict[str, Any]] = {  # every other setting is a boolean
    "format": {"enum": ["table", "sequences", "mapping", "trec", "hetrec", "bibsonomy", "tagrec"]},
    "columns": {"type": "object", "additionalProperties": HEADER_SCHEMA},
    "encoding": {"type": "string"},
    "time_format": {"type": "string", "pattern": TIME_FORMAT_PATTERN},
    "delimiter": {"type": "string", "pattern": '^[^"\\r\\n]+$'},
    "tag_separator": {"type": "string", "minLength": 1},
    "file_type": {"enum": ["csv", "jsonl", "parquet"]},
    "compression": {"enum": ["none", "gzip", "bz2", "xz", "zstd", "lz4", "zip", "tar"]},
    "member": {"type": "string", "minLength": 1},
}
TABLE_SETTINGS: dict[str, dict[str, Any]] = {
    name: {"description": description} | SCHEMAS.get(name, {"type": "boolean"})
    for name, description in DESCRIPTIONS.items()
}
