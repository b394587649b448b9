"""Rows with equal times, or with none, reach models in input order."""

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

from crossfold.cross_network import EASE, ItemKNN, TimePop, whole_history
from crossfold.cross_network.validation import iter_splitter_folds
from crossfold.splitting import GivenSplitter
from crossfold.topics import NoTopics
from support import run_jobs

ROWS = st.lists(
    st.tuples(st.sampled_from("abc"), st.sampled_from("uvwxyz"), st.integers(1, 3)),
    min_size=1,
    max_size=20,
)


def build_history(target):
    return whole_history(None, target, topics=NoTopics())[0]


def list_rows(table):
    return list(table.itertuples(index=False, name=None))


@settings(max_examples=15, derandomize=True, deadline=None)
@given(ROWS)
def test_interactions_are_stably_sorted_by_time(rows):
    target = pd.DataFrame(rows, columns=["user", "item", "time"])
    expected = sorted(dict.fromkeys(rows), key=lambda row: row[2])
    assert list_rows(build_history(target).interactions()) == expected
    untimed = target.drop(columns="time")
    assert list_rows(build_history(untimed).interactions()) == list_rows(untimed)


def test_untimed_fold_holds_out_whole_pairs_whatever_the_ids(tables):
    target = tables[1][["user", "item"]]
    [(past, _, held, *_)] = iter_splitter_folds(build_history(target), GivenSplitter(None))
    is_held = pd.MultiIndex.from_frame(target).isin(pd.MultiIndex.from_frame(held))
    assert list_rows(past.interactions()) == list_rows(target[~is_held])

    def reverse_ids(table):
        return table.map(lambda text: text[::-1])

    [(renamed_past, *_)] = iter_splitter_folds(
        build_history(reverse_ids(target)), GivenSplitter(None)
    )
    assert list_rows(reverse_ids(renamed_past.interactions())) == list_rows(past.interactions())


@pytest.mark.parametrize("model_class", [TimePop, EASE, ItemKNN])
def test_untimed_repeats_count_once(model_class, tables):
    target = tables[1][["user", "item"]]
    expected, actual = (
        model_class().fit(build_history(rows)).recommend(target["user"], k=5)
        for rows in (target.drop_duplicates(), target)
    )
    assert_frame_equal(actual.drop(columns="item"), expected.drop(columns="item"), rtol=1e-3)


def test_exported_training_rows_are_those_of_the_file(tmp_path):
    train = pd.DataFrame({"user": list("babedcb"), "item": list("zyxwvuz")})
    train.to_csv(tmp_path / "train.csv", index=False)
    test = pd.DataFrame({"user": list("abbcde"), "item": list("zyxwuv")})
    test.to_csv(tmp_path / "test.csv", index=False)
    dataset = {"target": "train.csv", "test": "test.csv"}
    section = {"datasets": {"d": dataset}, "models": ["timepop"]}
    run_jobs(tmp_path, {"results": "out", "tune": False, "cross_network": section})
    exported = pd.read_parquet(tmp_path / "out/splits/cross_network/d/given-0/train.parquet")
    assert list_rows(exported) == list_rows(train)
