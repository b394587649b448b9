from datetime import UTC, datetime, timedelta, timezone

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crossfold.core.times import TimeError, parse_times
from crossfold.data.times import parse_file_times
from crossfold.errors import InputError

TIMESTAMP = 1425463200  # 2015-03-04 10:00 UTC


def parse_seconds(*arguments):
    return parse_times(*arguments).seconds


def parse_file_seconds(*arguments):
    return parse_file_times(*arguments).seconds


@given(st.lists(st.tuples(st.integers(2 * 10**8, 4 * 10**9), st.integers(-12, 12)), min_size=1))
def test_parse_file_times_representations_agree(pairs):
    seconds = [second for second, _ in pairs]
    representations = [
        seconds,
        [str(second) for second in seconds],
        [second * 1000 + 999 for second in seconds],
        [f"{second}.75" for second in seconds],
        [datetime.fromtimestamp(second, UTC) for second in seconds],
        [  # some with an offset, some without
            datetime.fromtimestamp(second, timezone(timedelta(hours=hours)))
            .isoformat()
            .removesuffix("+00:00")
            for second, hours in pairs
        ],
    ]
    for representation in representations:
        assert list(parse_file_seconds(pd.Series(representation))) == seconds


@pytest.mark.parametrize(
    ("written", "time_format", "seconds"),
    [
        ("42067.4166666667", "spreadsheet", TIMESTAMP),
        ("20150304", "%Y%m%d", TIMESTAMP - 36_000),
        ("20150304100000", "%Y%m%d%H%M%S", TIMESTAMP),
        ("2015", "%Y", 1420070400),
        ("42067", "seconds", 42067),
        ("1425463200000000", "microseconds", TIMESTAMP),
        ("03/04/2015", "%m/%d/%Y", TIMESTAMP - 36_000),
        ("Wed Mar 04 11:00:00 +0100 2015", "%a %b %d %H:%M:%S %z %Y", TIMESTAMP),
    ],
)
def test_parse_file_times_ambiguous_time_needs_time_format(written, time_format, seconds):
    with pytest.raises(TimeError, match="time_format"):
        parse_file_seconds(pd.Series([written]))
    assert list(parse_file_seconds(pd.Series([written]), time_format)) == [seconds]


@pytest.mark.parametrize(
    "column",
    [
        ["2015-03-04", "now"],
        ["2015-03-04", "2015-02-30"],
        ["2015-03-04", "2015"],
        ["2015-03-04", None],
        ["1425463200", "1.42546E+12"],
        ["1425463200", "n/a"],
        ["1425463200000", "1425463200"],
    ],
)
def test_parse_file_times_error_has_index_of_invalid_value(column):
    with pytest.raises(TimeError) as caught:
        parse_file_seconds(pd.Series(column))
    assert caught.value.index == 1


@pytest.mark.parametrize("time_format", ["%Q", "%d%d", "days"])
def test_parse_times_rejects_invalid_time_format(time_format):
    with pytest.raises(InputError, match="`time_format`"):
        parse_seconds(pd.Series(["1"]), time_format)


def test_parse_times_accepts_small_numbers():
    assert list(parse_seconds(pd.Series([43_200, -5]))) == [43_200, -5]
    assert list(parse_seconds(pd.Series([43_200]))) == [43_200]
    assert len(parse_seconds(pd.Series([], dtype="str"))) == 0
