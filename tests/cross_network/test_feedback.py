"""`min_rating` and `events`: which rows count as interactions."""

from contextlib import chdir

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crossfold import Dataset, storage
from crossfold.cli.check import iter_check_lines
from crossfold.cli.fit import fit_and_save
from crossfold.cross_network import whole_history
from crossfold.data.feedback import describe_feedback, filter_feedback
from crossfold.errors import InputError
from support import run_jobs, write_study

PAIRS = pd.DataFrame({"user": list("aabb"), "item": list("wxyz")})
EVENTS = ["buy", "dislike", "view", "buy"]


@pytest.mark.parametrize(
    ("columns", "options", "expected"),
    [
        ({"rating": [1, 2, 4, 5]}, {}, "wxyz"),
        ({"rating": [None, 2, 4, 5]}, {"min_rating": 3.5}, "yz"),
        ({"label": [0, 1, -1, 1]}, {"min_rating": "none"}, "wxyz"),
        ({"Clicked": [True, False, False, True]}, {"min_rating": 1}, "wz"),
        ({"label": list("pqrs")}, {}, "wxyz"),
        ({"rating": [5, 5, 5, 1], "label": [0, 1, None, 1]}, {"min_rating": 4}, "xy"),
        ({"rating": 5, "clicked": ["no", "Yes", "FALSE", ""]}, {"min_rating": 4}, "xz"),
        ({"rating": 5, "label": 0}, {"min_rating": "none"}, "wxyz"),
        ({"event": "buy"}, {}, "wxyz"),
        ({"event": EVENTS}, {"events": "all"}, "wxyz"),
        ({"action": [1, 2, 3, 1]}, {"events": [1, 3]}, "wyz"),
        ({"event": EVENTS, "rating": [1, 5, 5, 5]}, {"events": ["buy"], "min_rating": 2}, "z"),
    ],
)
def test_whole_history_keeps_positive_rows(columns, options, expected):
    history, _ = whole_history(None, PAIRS.assign(**columns), **options)
    assert "".join(history.interactions()["item"]) == expected


def test_min_rating_applies_to_source_domains():
    domains = {"books": PAIRS.assign(label=[0, 1, 1, 0])}
    assert list(Dataset(PAIRS, None, domains, min_rating=1).source_domains["books"]["item"]) == [
        "x",
        "y",
    ]
    with pytest.raises(InputError, match=r"2 rows of `books`.*`min_rating`"):
        Dataset(PAIRS, None, domains)


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ({"label": [0, 1, 1, 1]}, {}, "1 rows of `target`.*`min_rating`"),
        ({"click": [True, False, False, True]}, {}, "2 rows of `target`.*`min_rating`"),
        ({"event": EVENTS}, {}, "'dislike'.*`events`"),
        ({"event": ["buy", None, "buy", "buy"]}, {}, "`events`"),
        ({"event": EVENTS}, {"events": ["view", "buys"]}, "`events` has 'buys'.*'buy'"),
        ({}, {"events": ["buy"]}, "`events` has 'buy'.*`event`"),
        ({}, {"min_rating": 4}, "`min_rating` is 4"),
        ({"rating": 3}, {"min_rating": "high"}, "`min_rating`.*'high'"),
        ({"rating": 3}, {"min_rating": 4}, "`target`.*at least 4"),
        ({"rating": 3, "label": 0}, {}, "4 rows of `target` have a `label` of 0"),
    ],
)
def test_whole_history_refuses_ambiguous_feedback(columns, options, message):
    with pytest.raises(InputError, match=message):
        whole_history(None, PAIRS.assign(**columns), **options)


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.lists(st.integers(-2, 5)), st.integers(-2, 5))
def test_filter_feedback_keeps_order(ratings, min_rating):
    table = pd.DataFrame({"rating": [*ratings, 5]}, index=[0] * (len(ratings) + 1))
    expected = [rating for rating in table["rating"] if rating >= min_rating]
    assert filter_feedback(table, min_rating)["rating"].tolist() == expected


def test_describe_feedback_says_that_all_ratings_count():
    assert describe_feedback([PAIRS], None, None) == []
    (sentence,) = describe_feedback([PAIRS.assign(rating=3)], None, None)
    assert sentence.startswith("Every rating counted")


def test_study_and_fit_filter_target_and_test(tmp_path):
    train = {"user": list("aabcde"), "item": list("wxyzuv"), "event": [*EVENTS, "buy", "buy"]}
    test = {"user": list("abcdee"), "item": list("zwyvut"), "label": [1, 1, 1, 1, 1, 0]}
    for name, columns in ("train", train), ("test", test):
        pd.DataFrame(columns).to_csv(tmp_path / f"{name}.csv", index=False)
    dataset = {"target": "train.csv", "test": "test.csv", "events": ["buy", "view"]}
    section = {"datasets": {"d": dataset}, "models": ["timepop"]}
    study = {"results": "out", "tune": False, "cross_network": section}
    write_study(tmp_path, study)
    with chdir(tmp_path), pytest.raises(InputError, match=r"`test`.*`min_rating`"):
        list(iter_check_lines(tmp_path / "study.yaml"))

    dataset["min_rating"] = 1
    write_study(tmp_path, study)
    run_jobs(tmp_path, study)
    for name, expected in ("train", "wyzuv"), ("test", "zwyvu"):
        rows = pd.read_parquet(tmp_path / f"out/splits/cross_network/d/given-0/{name}.parquet")
        assert "".join(rows["item"]) == expected
    methods = (tmp_path / "out/tables/methods_cross_network.txt").read_text()
    assert "a rating of at least 1 and the event buy or view" in methods
    with chdir(tmp_path):
        fit_and_save(tmp_path / "study.yaml", "d", "timepop", tmp_path / "model", 1, True)
    assert list(storage.load(tmp_path / "model")["model"].items.ids) == list("uvwyz")
