"""Parsing of times into whole Unix seconds, the unit everywhere in the library."""

import re
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import ArrayLike

from crossfold.core.floats import is_rounded
from crossfold.errors import InputError

UNITS_PER_SECOND = {"seconds": 1, "milliseconds": 10**3, "microseconds": 10**6}
SPREADSHEET_EPOCH = 25_569  # a spreadsheet's day number of 1 January 1970
MIN_MILLISECONDS = 1e11  # 1973 in milliseconds; in seconds, the year 5138
NUMBER = r"[+-]?[0-9]{1,20}(?:\.[0-9]*)?"
YEAR_FIRST = r"[0-9]{4}(?:[-/.][0-9]|[0-9]{4}T)"
COMPACT_FORMATS = {8: "%Y%m%d", 10: "%Y%m%d%H", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}


class TimeError(InputError):
    """The time at `index` is invalid. `problem` is the predicate of a sentence about it."""

    def __init__(self, value: object, index: int, problem: str) -> None:
        super().__init__(f"The time {value!r} {problem}")
        self.index = index
        self.problem = problem


class Timestamps(NamedTuple):
    seconds: np.ndarray
    nanoseconds: np.ndarray  # the remainders


def parse_times(times: pd.Series, time_format: str | None = None) -> Timestamps:
    """Parse datetimes, periods, ISO text, or Unix seconds or milliseconds. The default zone is UTC.

    `time_format` is a key of `UNITS_PER_SECOND`, "spreadsheet" or a strptime pattern.
    """
    reject_times(times, times.isna(), "is missing.")
    if isinstance(times.dtype, pd.PeriodDtype):
        times = times.dt.start_time
    if pd.api.types.is_datetime64_any_dtype(times):
        return _convert_datetimes(pd.DatetimeIndex(times))
    if time_format and "%" in time_format:
        return _parse_texts(times, time_format)
    if (numbers := parse_numbers(times)) is not None:
        return convert_numbers(times, numbers, time_format)
    texts = times.astype("str")
    if time_format or re.fullmatch(NUMBER, texts.iloc[0]):
        problem = "is not a plain number, as the column needs."
        reject_times(times, ~texts.str.fullmatch(NUMBER), problem)
    return _parse_texts(times, None)


def parse_numbers(times: pd.Series) -> np.ndarray | None:
    """Return `times` as integers or floats, or None unless all are numbers."""
    if pd.api.types.is_float_dtype(times) and times.dtype.itemsize < 8:
        reject_times(times, is_rounded(times.to_numpy()), "has been rounded to single precision.")
    if pd.api.types.is_numeric_dtype(times):
        return times.to_numpy(np.float64)
    if not times.iloc[:1].astype("str").str.fullmatch(NUMBER).all():
        return None
    texts = times.astype("str")
    with suppress(pa.ArrowInvalid):
        if not texts.hasnans and "." not in "".join(texts.iloc[:100]):
            return np.asarray(pa.array(texts).cast(pa.int64()))
    is_numeric = texts.str.fullmatch(NUMBER).all()
    return texts.astype("float64[pyarrow]").to_numpy(np.float64) if is_numeric else None


def convert_numbers(times: pd.Series, numbers: np.ndarray, unit: str | None) -> Timestamps:
    """Convert `numbers`, the values of `times`, from `unit`. By default their size gives it."""
    magnitude = max(float(numbers.max(initial=0)), -float(numbers.min(initial=0)))
    if not magnitude < 2.0**63:
        reject_times(times, ~(np.abs(numbers * 1.0) < 2.0**63), "is out of range.")
    if unit == "spreadsheet":
        numbers, unit = np.round((numbers - SPREADSHEET_EPOCH) * 86_400), "seconds"
    if unit is None:
        if pattern := find_compact_format(numbers):
            advice = f'Set `time_format: "{pattern}"`, or `time_format: seconds`.'
            reject_times(times, [True], f"may be a date without separators. {advice}")
        unit = "milliseconds" if magnitude > MIN_MILLISECONDS else "seconds"
    if unit not in UNITS_PER_SECOND:
        raise InputError(
            f"`time_format` must be {', '.join(UNITS_PER_SECOND)}, spreadsheet or a pattern such "
            f'as "%d/%m/%Y", not {unit!r}.'
        )
    return _split_seconds(numbers, UNITS_PER_SECOND[unit])


def reject_times(times: pd.Series, invalid: ArrayLike, problem: str) -> None:
    """Raise a `TimeError` for the first of `times` that the mask `invalid` selects."""
    if np.any(invalid):
        index = int(np.argmax(invalid))
        raise TimeError(str(times.iloc[index]), index, problem)


def find_compact_format(numbers: np.ndarray) -> str | None:
    """Return the strptime pattern of numbers that are dates of 1900-2100 without separators."""
    sample = numbers[:: len(numbers) // 1000 + 1]
    for length, pattern in COMPACT_FORMATS.items():
        years = sample // 10 ** (length - 4)
        if len(sample) and ((years >= 1900) & (years <= 2100) & (sample % 1 == 0)).all():
            texts = pd.Index(sample.astype(np.int64)).astype("str")
            dates = pd.to_datetime(texts, format=pattern, errors="coerce")
            return pattern if (dates.strftime(pattern) == texts).mean() >= 0.9 else None
    return None


def _split_seconds(numbers: np.ndarray, units_per_second: int) -> Timestamps:
    seconds = numbers // units_per_second
    nanoseconds = (numbers - seconds * units_per_second) * (10**9 // units_per_second)
    return Timestamps(np.asarray(seconds, np.int64), np.asarray(nanoseconds, np.int64))


def _convert_datetimes(times: pd.DatetimeIndex) -> Timestamps:
    return _split_seconds(times.asi8, int(np.timedelta64(1, "s") // np.timedelta64(1, times.unit)))


def _parse_texts(times: pd.Series, pattern: str | None) -> Timestamps:
    texts = times.astype("str")
    for zone in () if pattern else (None, "UTC"):  # Arrow is faster, but needs one uniform style
        with suppress(pa.ArrowInvalid):
            pa.array(texts.iloc[:100]).cast(data_type := pa.timestamp("us", zone))
            return _split_seconds(np.asarray(pa.array(texts).cast(data_type)).view(np.int64), 10**6)
    codes, distinct = texts.factorize()
    if pattern:
        problem = f'does not match `time_format: "{pattern}"`.'
        distinct = distinct.where(~distinct.isin(["now", "today"]))  # pandas would read the clock
    else:
        examples = '"%d/%m/%Y" or "%m/%d/%Y %H:%M"'
        problem = f"is not an ISO 8601 date. Set `time_format`, for example to {examples}."
        distinct = distinct.where(distinct.str.match(YEAR_FIRST)).str.removesuffix(" UTC")
    try:
        parsed = pd.to_datetime(distinct, format=pattern or "ISO8601", utc=True, errors="coerce")
    except (ValueError, re.error) as error:
        raise InputError(f"`time_format` is not a strptime pattern: {error}.") from error
    reject_times(times, parsed.isna()[codes], problem)
    return _convert_datetimes(parsed[codes])
