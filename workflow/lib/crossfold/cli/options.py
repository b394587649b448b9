"""The options that several commands share: how to read a file, and where to write."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from crossfold.core.files import write_parquet, write_text
from crossfold.data.table_settings import TABLE_SETTINGS
from crossfold.errors import InputError, suggest_choice

if TYPE_CHECKING:
    import pandas as pd

FLAGS = {"true": True, "false": False}


def parse_table_spec(path: Path | str, settings: list[str] | None) -> dict[str, Any]:
    """Return the table spec of `path`, with `settings` given as KEY=VALUE."""
    spec: dict[str, Any] = {"path": str(path)}
    for setting in settings or []:
        key, equals, value = setting.partition("=")
        key, _, column = key.partition(".")
        if key not in TABLE_SETTINGS:
            advice = suggest_choice(key, TABLE_SETTINGS)
            raise InputError(f"There is no table setting '{key}'. {advice}")
        if not equals or bool(column) != (key == "columns"):
            raise InputError(f"Write '{setting}' as KEY=VALUE, such as columns.user=userId.")
        if column:
            spec.setdefault(key, {})[column] = value
        elif TABLE_SETTINGS[key].get("type") == "boolean":
            spec[key] = FLAGS.get(value.lower(), value)
        else:
            spec[key] = value
    if settings:
        _check_values(spec)
    return spec


def _check_values(spec: dict[str, Any]) -> None:
    from jsonschema import Draft202012Validator

    for key, schema in TABLE_SETTINGS.items():
        if key in spec and not Draft202012Validator(schema).is_valid(spec[key]):
            choices = list(FLAGS) if schema.get("type") == "boolean" else schema.get("enum")
            advice = suggest_choice(spec[key], choices) if choices else schema["description"]
            raise InputError(f"The table setting '{key}' cannot be {spec[key]!r}. {advice}")


def reject_existing_file(path: Path, remedy: str = "Add --force to replace it.") -> None:
    if path.exists():
        raise InputError(f"{path} exists already. {remedy}")


def create_table_writer(output: Path | None, force: bool) -> Callable[[pd.DataFrame], object]:
    """Validate `output` before any work, and return a function that writes a table to it."""
    from crossfold.reporting.formats import format_csv, write_csv

    if output is None:
        return lambda table: sys.stdout.write(format_csv(table))
    if not force:
        reject_existing_file(output)
    writers = {".csv": write_csv, ".parquet": write_parquet, ".jsonl": _write_json_lines}
    if output.suffix.lower() not in writers:
        raise InputError(f"{output} must end in {', '.join(writers)}.")
    return lambda table: writers[output.suffix.lower()](table, output)


def _write_json_lines(table: pd.DataFrame, path: str | Path) -> None:
    lines = table.to_json(orient="records", lines=True, force_ascii=False, double_precision=15)
    write_text(lines, path)
