"""Checks on the tables that callers pass in."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype, is_float_dtype, is_list_like

from crossfold.core.ids import convert_ids_to_text
from crossfold.core.times import TimeError, Timestamps, parse_times
from crossfold.errors import InputError


def check_columns(table: pd.DataFrame, name: str, columns: Sequence[str]) -> None:
    """Raise unless `table` has all `columns`, with no missing value except in `text`."""
    if not isinstance(table, pd.DataFrame):
        raise InputError(f"The {name} table is a {type(table).__name__}: pass a pandas DataFrame.")
    for column in columns:
        if column not in table:
            expected = ", ".join(columns)
            raise InputError(f"The {name} table has no `{column}` column: give {expected}.")
        if column != "text" and table[column].isna().any():
            raise InputError(f"The {name} table has rows with no `{column}`: fill or drop them.")


def normalise_table(table: pd.DataFrame, name: str, columns: Sequence[str]) -> pd.DataFrame:
    """Return `columns` of `table`: `time` as Unix seconds, and the others as text."""
    check_columns(table, name, columns)
    return pd.DataFrame({key: _convert_column(table[key], f"The {name} table") for key in columns})


def get_unix_times(table: pd.DataFrame, name: str) -> np.ndarray | None:
    """Return the table's times in Unix seconds, or None if it has none."""
    times = get_timestamps(table, name)
    return None if times is None else times.seconds


def get_timestamps(table: pd.DataFrame, name: str) -> Timestamps | None:
    if "time" not in table or table["time"].isna().all():
        return None
    check_columns(table, name, ["time"])
    return _parse_column_times(table["time"], f"The {name} table's time")


def to_unix_seconds(times: pd.Series, description: str) -> np.ndarray:
    return _parse_column_times(times, description).seconds


def _convert_column(values: pd.Series, table: str) -> np.ndarray | pd.Index:
    if values.name == "time":
        return to_unix_seconds(values, f"{table}'s time")
    if values.name != "text":
        return convert_ids_to_text(values, table)
    if infer_dtype(values) != "string":
        values = values.astype(object).map(_join_paragraphs)
    return pd.Index(values).astype("str").fillna("")


def _join_paragraphs(text: Any) -> Any:
    return "\n".join(str(part) for part in text if part) if is_list_like(text) else text


def _parse_column_times(times: pd.Series, description: str) -> Timestamps:
    try:
        return parse_times(times)
    except (ValueError, TypeError) as error:
        location = ""
        if isinstance(error, TimeError) and len(times) > 1:
            location = f" in row {times.index[error.index]} ({times.iloc[error.index]})"
        advice = "use ISO 8601 text or Unix seconds"
        if pattern := re.search('without separators.*?(".*?")', str(error)):
            advice = f'convert it with `pd.to_datetime`, and format={pattern[1]} or unit="s"'
        elif is_float_dtype(times):
            advice += ", as integers or doubles"
        raise InputError(f"{description} is not a date{location}: {advice}.") from error
