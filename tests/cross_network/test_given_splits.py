"""A given test: what training may hold, and its validation."""

import pytest

from crossfold.cross_network import (
    TimePop,
    whole_history,
)
from crossfold.cross_network.splits import build_split
from crossfold.cross_network.validation import iter_splitter_folds
from crossfold.data.simulate import START_SECONDS
from crossfold.data.times import DAY_SECONDS
from crossfold.errors import InputError
from crossfold.splitting import GivenSplitter
from crossfold.topics import NoTopics
from timelines import COLUMNS, create_dataset, few_topics, pairs, table


def build_given_split(dataset, test, topics):
    return build_split(dataset, GivenSplitter(test), topics)


def test_a_given_test_keeps_training_whole_and_needs_no_times():
    train = table(["ax", "ay", "by", "bz", "cy"], "pair").pair.str.extract("(?P<user>.)(?P<item>.)")
    test = table([("a", "y"), ("a", "z"), ("nobody", "x")], "user", "item")
    split = build_given_split(create_dataset(None, train), test, few_topics())
    assert pairs(split.history.interactions()) == pairs(train)
    assert list(split.history.interactions()) == ["user", "item"] and split.cutoff is None
    assert pairs(split.test) == {("a", "z")}
    assert split.warnings[0].startswith("1 of 3 test pairs (33%)")
    assert list(TimePop().fit(split.history).recommend(["a"])["item"]) == ["z"]
    for column in "user", "item":
        with pytest.raises(InputError, match=rf"no {column} with training.*\.0', and .* like '.'"):
            build_given_split(
                create_dataset(None, train), test.assign(**{column: "7.0"}), NoTopics()
            )
    shouted = test.assign(item=["y", "Z", "x"])
    warnings = build_given_split(create_dataset(None, train), shouted, NoTopics()).warnings
    assert "'Z' where training has 'z'" in " ".join(warnings)
    with pytest.raises(InputError, match="All 5 pairs of `test` are in `target`"):
        build_given_split(create_dataset(None, train), train, NoTopics())


def test_posts_from_the_start_of_a_given_test_are_not_seen(tables):
    source, target, _ = tables
    cutoff = START_SECONDS + 100 * DAY_SECONDS
    train, test = target[target["time"] < cutoff], target[target["time"] >= cutoff]
    split = build_given_split(create_dataset(source, train), test, NoTopics())
    assert split.history.counts["training posts"] == (source["time"] < test["time"].min()).sum()
    assert "later posts could give it away" in split.warnings[-1] and not split.notes


def test_given_split_reports_later_training_rows_and_uses_no_later_post():
    train = table([("a", "x", 0), *(("b", f"v{n}", 10 + n) for n in range(9))], *COLUMNS)
    test = table([("a", "v0", 5), ("b", "x", 30)], *COLUMNS)
    posts = table([("a", 1, "early"), ("a", 6, "late")], "user", "time", "text")
    split = build_given_split(create_dataset(posts, train), test, topics := NoTopics())
    assert split.notes[0].startswith("9 of 10 training rows (90.0%)")
    assert split.notes[0] in split.warnings
    assert list(topics.lexicon.words) == ["early"]


def test_given_split_names_later_posts_as_the_cause_of_an_empty_test():
    posts = table([("poster", 9, "hello")], "user", "time", "text")
    records = create_dataset(posts, table([("a", "x", 0)], *COLUMNS))
    with pytest.raises(InputError, match=r"1 test user.*`source` precedes.*2015-03-06"):
        build_given_split(records, table([("poster", "x", 5)], *COLUMNS), NoTopics())


@pytest.mark.parametrize("timed", [True, False])
def test_given_validates_on_a_fifth_of_training(tables, timed):
    target = tables[1].drop_duplicates(["user", "item"])
    history, _ = whole_history(None, target if timed else target.drop(columns="time"))
    [(past, _, held, group, _)] = iter_splitter_folds(history, GivenSplitter(None))
    assert group == "existing" and not pairs(held) & pairs(past.interactions())
    assert len(held) / len(target) == pytest.approx(0.2, abs=0.01)
    assert not timed or past.events["time"].max() < held.merge(target)["time"].min()
