"""Times in files, settings and messages. `core.times` has the parser."""

import numpy as np
import pandas as pd

from crossfold.core import times as parser
from crossfold.core.times import TimeError, Timestamps, parse_times, reject_times
from crossfold.errors import InputError

DAY_SECONDS = 86_400
NANOSECOND_COLUMN = "nanosecond"  # the column that orders a user's rows within one second
MAX_SECONDS = 7.3e9  # from 1970 to 2201
# Numbers that all fall in one of these ranges are likelier dates than seconds of 1970.
AMBIGUOUS_RANGES = {
    "a year": (1900, 2100, '"%Y"'),
    "a spreadsheet's day number": (parser.SPREADSHEET_EPOCH, 73_050, "spreadsheet"),
    "a year and month": (1900_01, 2100_12, '"%Y%m"'),
    "a date without separators": (1900_01_01, 2100_12_31, '"%Y%m%d"'),
}


def parse_file_times(times: pd.Series, time_format: str | None = None) -> Timestamps:
    """As `parse_times`, but also reject numbers whose unit is ambiguous."""
    numbers = None if time_format or times.empty else parser.parse_numbers(times)
    if numbers is None:
        return parse_times(times, time_format)
    smallest, largest = float(numbers.min()), float(numbers.max())
    for name, (low, high, setting) in AMBIGUOUS_RANGES.items():
        problem = f"may be {name}. Set `time_format: {setting}`, or `time_format: seconds`."
        reject_times(times, [low <= smallest and largest <= high], problem)
    timestamps = parser.convert_numbers(times, numbers, None)
    if max(largest, -smallest) > parser.MIN_MILLISECONDS:
        are_seconds = (np.abs(numbers) > MAX_SECONDS / 100) & (np.abs(numbers) < MAX_SECONDS)
        problem = "looks like seconds among milliseconds. Use one unit, or set `time_format`."
        reject_times(times, are_seconds, problem)
    if max(largest, -smallest) > MAX_SECONDS:
        problem = "is centuries away. Set `time_format`, for example to microseconds."
        reject_times(times, np.abs(timestamps.seconds) > MAX_SECONDS, problem)
    return timestamps


def drop_unused_fractions(taggings: pd.DataFrame) -> pd.DataFrame:
    """Drop `NANOSECOND_COLUMN`, unless it orders two posts of one user within a second."""
    if NANOSECOND_COLUMN in taggings:
        rows = taggings[taggings["time"].isin(taggings["time"][taggings[NANOSECOND_COLUMN] > 0])]
        posts = rows.sort_values(["time", NANOSECOND_COLUMN]).drop_duplicates(["user", "item"])
        distinct = posts.drop_duplicates(["user", "time", NANOSECOND_COLUMN])
        if distinct.duplicated(["user", "time"]).any():
            return taggings
    return taggings.drop(columns=NANOSECOND_COLUMN, errors="ignore")


def parse_date(date: object, name: str) -> int | None:
    """Return the setting `name`, such as `start`, in Unix seconds, or None if `date` is None."""
    try:
        return None if date is None else int(parse_times(pd.Series([str(date)])).seconds[0])
    except TimeError as error:
        raise InputError(f"{name} ({date}) is not a date: write it as 2024-06-01.") from error


def format_date_range(times: pd.Series) -> str:
    return f"{format_date(times.min())} to {format_date(times.max())}"


def format_date(time: int) -> str:
    return str(np.datetime64(int(time), "s").astype("M8[D]"))
