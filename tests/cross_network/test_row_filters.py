"""Rows that are left out: for their time, their language, or the paper's filters."""

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crossfold import cross_network
from crossfold.cross_network import (
    recommend_from_posts,
    select_cohort,
    whole_history,
)
from crossfold.data.simulate import START_SECONDS
from crossfold.data.time_outliers import is_time_outlier
from crossfold.data.times import DAY_SECONDS, format_date
from crossfold.errors import DataWarning, InputError
from crossfold.splitting import RollingSplitter
from crossfold.topics import NoTopics
from timelines import COLUMNS, create_dataset, daily, few_topics, table

YEAR_2099 = 4_070_908_800


@pytest.mark.parametrize("time", [0, -400_000_000, 2**31 - 1, YEAR_2099])
@pytest.mark.parametrize("name", ["source", "target"])
def test_a_stray_time_is_counted_and_moves_no_calendar(tables, name, time):
    source, target, items = tables
    clean = {"source": source, "target": target}
    dirty = clean | {name: pd.concat([clean[name], clean[name][:1].assign(time=time)])}
    records = create_dataset(**dirty)
    assert records.counts[f"{name} rows with a stray time"] == 1
    assert RollingSplitter().find_periods(records) == RollingSplitter().find_periods(
        create_dataset(**clean)
    )
    with pytest.warns(DataWarning, match=format_date(time)):
        history, _ = whole_history(**dirty, topics=NoTopics())
    assert (history.edges == whole_history(**clean, topics=NoTopics())[0].edges).all()
    assert (
        select_cohort(create_dataset(dirty["source"], dirty["target"], items))[0].start
        == START_SECONDS
    )
    assert not create_dataset(**dirty, start="1970-01-01", end="2100-01-01").warnings


@settings(max_examples=50, derandomize=True)
@given(st.lists(st.integers(631_152_000, 2_145_916_799), min_size=1, max_size=20))
def test_times_from_1990_to_2037_are_never_outliers(times):
    assert is_time_outlier([0, *times, YEAR_2099]).tolist() == [True, *[False] * len(times), True]


@settings(max_examples=50, derandomize=True)
@given(st.lists(st.integers(-(2**31), 2**32), max_size=9), st.lists(st.integers(0, 2**32)))
def test_later_rows_do_not_decide_which_earlier_rows_are_outliers(times, delays):
    training = [*times, START_SECONDS]
    with_test = [*training, *(max(training) + delay for delay in delays)]
    assert (is_time_outlier(with_test)[: len(training)] == is_time_outlier(training)).all()


@pytest.mark.parametrize("times", [range(100), range(-(2 * 10**9), 10**9, 10**8)])
def test_offsets_and_historical_times_are_not_outliers(times):
    assert not is_time_outlier(times).any()


@pytest.mark.filterwarnings("error")
def test_the_newest_rows_stay_after_a_long_gap():
    target = pd.concat([daily(100), table([("u1", "newest", 220)], *COLUMNS)])
    assert len(whole_history(None, target)[0].events) == 101


def test_languages_are_a_setting(tables):
    source, target, items = tables
    japanese = source.assign(lang="ja-JP")
    with pytest.raises(InputError, match=r"for their `lang`, most often 'ja-JP'"):
        create_dataset([japanese], target, languages=["en"])
    assert len(create_dataset(japanese, target).posts) == len(source)
    assert len(create_dataset(japanese, target, languages="all").posts) == len(source)
    history, topics = whole_history(japanese, target, items, topics=few_topics(), languages=["ja"])
    model = cross_network.TextKNN().fit(history)
    own = recommend_from_posts(model, topics, japanese[:1])
    with pytest.warns(DataWarning) as notices:
        other = recommend_from_posts(model, topics, japanese[:1], languages="en")
    assert "`lang`" in str(notices[0].message) and "no word" in str(notices[1].message)
    assert list(own["item"]) != list(other["item"])


def test_the_papers_filters_say_what_they_take_and_name_rolling(tables):
    source, target, _ = tables
    light = table([(f"w{n}", "v1", 9) for n in range(200)], "user", "item", "time")
    (warning,) = select_cohort(create_dataset(source, pd.concat([target, light])))[0].warnings
    assert "of 280 users" in warning and "rolling" in warning
    years = pd.concat(target.assign(time=target["time"] + n * 366 * DAY_SECONDS) for n in range(3))
    assert "outside their 12 months" in select_cohort(create_dataset(source, years))[0].warnings[0]
    with pytest.raises(InputError, match="rolling"):
        select_cohort(create_dataset(source, light))
