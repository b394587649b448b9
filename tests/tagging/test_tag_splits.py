from contextlib import chdir

import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from crossfold.cli.check import iter_check_lines
from crossfold.errors import InputError
from crossfold.tagging.splits import PROTOCOLS, extract_queries, hold_out_posts, post_core
from support import write_study
from tagging.examples import TAGGINGS, make_taggings


def get_rows(frame, columns=("user", "item", "tag")):
    return set(frame[list(columns)].itertuples(index=False, name=None))


def get_posts(frame):
    return get_rows(frame, ("user", "item"))


@given(TAGGINGS, st.sampled_from(PROTOCOLS), st.integers(0, 9))
def test_hold_out_posts_one_post_per_user(frame, protocol, seed):
    assume(len(get_posts(frame)) > frame["user"].nunique())
    train, test = hold_out_posts(frame, protocol, seed)
    assert get_rows(train) | get_rows(test) == get_rows(frame)
    assert len(train) + len(test) == len(get_rows(frame))
    assert not get_posts(train) & get_posts(test)
    assert sorted(user for user, _ in get_posts(test)) == sorted(set(frame["user"]))

    other = frame.assign(tag="same").iloc[::-1]
    assert get_posts(hold_out_posts(other, protocol, seed)[1]) == get_posts(test)
    if protocol == "latest_post":
        latest = frame.groupby(["user", "item"])["time"].min().groupby("user").max()
        assert extract_queries(test)["time"].tolist() == latest.tolist()


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_hold_out_posts_breaks_ties_by_seed(protocol):
    frame = make_taggings("u a x y z", "u b x", "u c x").assign(time=5)
    chosen = [hold_out_posts(frame, protocol, seed)[1]["item"][0] for seed in range(30)]
    assert set(chosen) == {"a", "b", "c"}


def test_extract_queries_sorted_with_earliest_time():
    times = pd.to_datetime(["1970-01-03", "1970-01-02", "1970-01-04"])
    test = pd.DataFrame({"user": [7, 7, 10], "item": 1, "tag": list("abc"), "time": times})
    assert extract_queries(test).to_numpy().tolist() == [["10", "1", 259_200], ["7", "1", 86_400]]


@given(TAGGINGS, st.integers(1, 3))
def test_post_core_matches_iterative_removal(frame, level):
    remaining = get_rows(frame)

    def is_rare(triple):
        return any(len({t[:2] for t in remaining if t[n] == triple[n]}) < level for n in range(3))

    while rare := next(filter(is_rare, sorted(remaining)), None):
        remaining.remove(rare)
    assert get_rows(post_core(frame, level)) == remaining


@pytest.mark.parametrize(
    ("frame", "protocol", "message"),
    [
        (make_taggings("u a x", "u b x"), "latest_post", "latest_post.*`time`"),
        (make_taggings("u a x", "u b x"), "newest", "`protocol`.*newest"),
        (make_taggings("u a x", "v a x"), "random_post", "two posts.*`taggings`"),
        (make_taggings("u a x").drop(columns="tag"), "random_post", "no `tag` column"),
        (make_taggings("u a x y").assign(item=["a", None]), "random_post", "no `item`"),
        (make_taggings("u a x").assign(time="soon"), "random_post", "taggings.*time.*date"),
    ],
)
def test_hold_out_posts_invalid_input(frame, protocol, message):
    with pytest.raises(InputError, match=message):
        hold_out_posts(frame, protocol, 1)


def test_hold_out_posts_by_date():
    values = [("a", "x", "old", 1), ("a", "x", "added", 9), ("a", "y", "t", 5), ("b", "x", "t", 7)]
    frame = pd.DataFrame(values, columns=["user", "item", "tag", "time"])
    frame["time"] = "2020-01-0" + frame["time"].astype("str")
    train, test = hold_out_posts(frame, "by_date", 1, date="2020-01-05")
    assert (list(train["tag"]), list(test["user"] + test["item"])) == (["old"], ["ay", "bx"])
    assert list(hold_out_posts(frame, "by_date", 1)[1]["user"]) == ["b"]
    with pytest.raises(InputError, match=r"2021-01-01.*2020-01-01 to 2020-01-07.*`test_from`"):
        hold_out_posts(frame, "by_date", 1, date="2021-01-01")
    with pytest.raises(InputError, match=r"by_date.*`time`"):
        hold_out_posts(frame.drop(columns="time"), "by_date", 1)


def test_inspect_splits_reports_test_from(tmp_path):
    dataset = {"format": "simulated", "posts": 500, "test_from": "2016-01-01"}
    section = {"datasets": {"d": dataset}, "models": ["popular_user"], "protocols": ["by_date"]}
    write_study(tmp_path, {"tagging": section})
    with chdir(tmp_path):
        assert "by_date-0: test posts, 2016-01-0" in "\n".join(
            iter_check_lines(tmp_path / "study.yaml")
        )
