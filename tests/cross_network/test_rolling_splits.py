"""Rolling cut-offs: their periods, histories and validation folds."""

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from crossfold.cross_network import (
    whole_history,
)
from crossfold.cross_network.intervals import MAX_INTERVALS
from crossfold.cross_network.splits import build_split
from crossfold.cross_network.validation import iter_splitter_folds
from crossfold.data.simulate import START_SECONDS
from crossfold.data.times import DAY_SECONDS, format_date
from crossfold.errors import InputError
from crossfold.splitting import RollingSplitter
from crossfold.topics import NoTopics
from support import open_networks
from timelines import COLUMNS, build_rolling_split, create_dataset, daily, pairs, table


def list_period_warnings(dataset, splitter):
    warnings = build_split(dataset, splitter, NoTopics()).warnings
    return [warning for warning in warnings if "can be found by any model" not in warning]


@pytest.mark.parametrize(
    ("plan", "end", "cutoffs"),
    [
        (RollingSplitter(cutoffs=2), None, ["2015-09-03", "2015-09-17", "2015-10-01"]),
        (
            RollingSplitter(interval=7, test=2, cutoffs=1),
            "2015-06-15",
            ["2015-06-01", "2015-06-15"],
        ),
        (
            RollingSplitter(interval="month", cutoffs=2),
            None,
            ["2015-08-01", "2015-09-01", "2015-10-01"],
        ),
        (RollingSplitter(interval=70), None, ["2015-05-14", "2015-07-23", "2015-10-01"]),
    ],
)
def test_periods_follow_each_other_up_to_the_end(plan, end, cutoffs):
    found = plan.find_periods(create_dataset(None, daily(214), end=end))
    assert [format_date(cutoff) for cutoff, _ in found] == cutoffs[:-1]
    assert [format_date(end) for _, end in found] == cutoffs[1:]


def test_short_or_idle_data_gets_a_sentence():
    assert list_period_warnings(create_dataset(None, daily(98)), RollingSplitter()) == []
    assert (
        "has 3 of its 6 cut-offs"
        in list_period_warnings(create_dataset(None, daily(60)), RollingSplitter())[0]
    )
    idle = create_dataset(None, daily(98), end="2015-07-10")
    assert "2 of the 6 test periods" in list_period_warnings(idle, RollingSplitter())[0]
    assert build_rolling_split(idle, RollingSplitter(), 5, NoTopics()).test.empty
    with pytest.raises(InputError, match="needs 28 days of data"):
        RollingSplitter().find_periods(create_dataset(None, daily(20)))
    with pytest.raises(InputError, match="needs times"):
        RollingSplitter().find_periods(create_dataset(None, daily(60).drop(columns="time")))


def test_a_cutoff_hides_nobody_and_lists_every_item_that_exists():
    posts = [("a", 1, "red"), ("poster", 2, "blue"), ("late", 14, "green")]
    rows = [("a", "x", 0), ("a", "x", 15), ("a", "dated", 16), ("a", "future", 27)]
    rows += [("poster", "x", 14), ("late", "x", 20)]
    items = table([("dated", "blue moon", 13), ("future", "green", 14)], "item", "text", "time")
    items = pd.concat([items, table([("undated", "grey")], "item", "text")])
    records = create_dataset(
        table(posts, "user", "time", "text"), table(rows, "user", "item", "time"), items
    )
    history, _ = whole_history(None, table(rows, "user", "item", "time"), items, None, NoTopics())
    assert list(history.items.ids) == ["dated", "future", "x"]

    split = build_rolling_split(records, RollingSplitter(), 0, topics := NoTopics())
    history = split.history
    assert dict(zip(history.users.ids, history.is_new, strict=True)) == {"a": False, "poster": True}
    assert dict(zip(history.items.ids, history.item_users, strict=True)) == {"dated": 0, "x": 1}
    assert list(topics.lexicon.words) == ["blue", "moon", "red"]
    assert history.words.items.toarray().tolist() == [[1, 1, 0], [0, 0, 0]]
    assert split.test.to_numpy().tolist() == [
        ["existing", "a", "dated"], ["existing", "a", "future"], ["new", "poster", "x"]
    ]  # fmt: skip
    assert list(split.counts.values()) == [1, 1, 1]
    assert list(history.truncate_at_time(START_SECONDS + 13 * DAY_SECONDS).items.ids) == ["x"]


def test_years_of_data_fit_in_a_bounded_history():
    posts = daily(1200).assign(text="hello world")
    history = build_rolling_split(
        create_dataset(posts, daily(1200)), RollingSplitter(interval=7), 5, NoTopics()
    )[0]
    assert history.interval_count == MAX_INTERVALS and history.edges[0] == START_SECONDS
    assert len(history.events) == history.source_counts.sum() == 1193


def test_repeats_are_counted_over_all_cutoffs():
    rows = [("a", "x", 0), ("a", "x", 15), ("a", "x", 16), ("a", "y", 17), ("a", "y", 41)]
    (warning,) = list_period_warnings(
        create_dataset(None, table(rows, *COLUMNS)), RollingSplitter(cutoffs=2)
    )
    assert warning.startswith("2 of 3 test pairs (67%)")


def test_validation_precedes_the_first_cutoff_and_has_real_new_users():
    records = create_dataset(*open_networks(users=900, arrival_day=260))
    history = build_rolling_split(records, RollingSplitter(), 0, NoTopics()).history
    folds, rows = list(iter_splitter_folds(history, RollingSplitter())), history.interactions()
    assert [
        (group, (history.edges[-1] - past.edges[-1]) // DAY_SECONDS)
        for past, _, _, group, _ in folds
    ] == [(group, days) for days in (14, 28, 42) for group in ("new", "existing")]
    for past, _, held, group, _ in folds:
        before = rows[rows["time"] < past.edges[-1]].reset_index(drop=True)
        assert_frame_equal(past.interactions(), before)
        assert pairs(held) <= pairs(rows) - pairs(before)
        assert held["user"].isin(before["user"]).eq(group == "existing").all()
        assert (
            past.has_posts[past.is_new].all() and (past.release_times >= past.edges[-1]).sum() == 0
        )


def test_existing_users_play_new_ones_where_those_are_few():
    history = build_rolling_split(
        create_dataset(*open_networks()), RollingSplitter(), 0, NoTopics()
    ).history
    played = [
        fold for fold in iter_splitter_folds(history, RollingSplitter()) if fold.group == "new"
    ]
    assert sum(held["user"].nunique() for _, _, held, *_ in played) > 30
    assert not any(
        held["user"].isin(past.interactions()["user"]).any() for past, _, held, *_ in played
    )
