import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

from crossfold import Dataset, InputError
from crossfold.cross_network.splits import build_split
from crossfold.cross_network.validation import iter_splitter_folds
from crossfold.splitting import (
    ColdStartUserSplitter,
    GivenSplitter,
    GlobalTimeSplitter,
    LeaveLastOutSplitter,
    RandomHoldoutSplitter,
    RollingSplitter,
)
from crossfold.topics import NoTopics

START, DAY = 1_700_006_400, 86_400  # 2023-11-15
SPLITTERS = [
    LeaveLastOutSplitter(),
    RandomHoldoutSplitter(),
    GlobalTimeSplitter(),
    RollingSplitter(cutoffs=1),
    ColdStartUserSplitter(),
]
by_splitter = pytest.mark.parametrize("splitter", SPLITTERS, ids=lambda each: each.protocol)


def generate_rows(seed=0, row_count=600):
    generator = np.random.default_rng(seed)
    columns = {"user": 30, "item": 200, "time": 90}
    rows = pd.DataFrame(
        {name: generator.integers(n, size=row_count) for name, n in columns.items()}
    )
    rows = rows.drop_duplicates(["user", "item"], ignore_index=True)
    return rows.assign(time=START + rows["time"] * DAY, row=rows.index)


def create_dataset(rows):
    return Dataset(rows, source_domains={"books": rows[["user"]].assign(item="book")})


def list_items(rows):
    return "".join(getattr(rows, "interactions", rows)["item"])


@by_splitter
@given(seed=st.integers(0, 10**6))
def test_split_partitions_the_rows_and_keeps_their_order(splitter, seed):
    rows = generate_rows(seed)
    [split] = splitter.split(create_dataset(rows))
    parts = [part["row"] for part in (split.train.interactions, split.validation, split.test)]
    assert all(len(part) and part.is_monotonic_increasing for part in parts)
    assert sorted(pd.concat(parts)) == rows["row"].tolist()
    assert split.known.interactions["row"].tolist() == sorted(pd.concat(parts[:2]))


@by_splitter
def test_split_does_not_depend_on_the_text_of_ids(splitter):
    rows = generate_rows()
    renamed = rows.assign(user=999 - 7 * rows["user"], item=-rows["item"])
    [first], [second] = (splitter.split(create_dataset(each)) for each in (rows, renamed))
    assert first.test["row"].equals(second.test["row"])
    assert first.validation["row"].equals(second.validation["row"])


@by_splitter
def test_first_tuning_fold_is_the_validation_table(splitter):
    dataset = create_dataset(generate_rows())
    [split] = splitter.split(dataset)
    history = build_split(dataset, splitter, NoTopics()).history
    assert sorted(history.interactions()["row"]) == split.known.interactions["row"].tolist()
    folds = (f for f in iter_splitter_folds(history, splitter) if f.group == splitter.groups[-1])
    fold = next(folds)
    assert sorted(fold.training.interactions()["row"]) == split.train.interactions["row"].tolist()
    assert len(fold.truth.merge(split.validation)) == len(fold.truth) > 0


def test_leave_last_out_orders_by_time_and_then_by_row():
    rows = pd.DataFrame({"user": list("uuuuvvw"), "item": list("dcbaxyz")})
    [split] = LeaveLastOutSplitter().split(Dataset(rows))
    assert [list_items(part) for part in split[:3]] == ["dcxz", "b", "ay"]
    times = START + np.array([5, 5, 2.75, 2.25, 1.5, 1.25, 0])
    [split] = LeaveLastOutSplitter().split(Dataset(rows.assign(time=times)))
    assert [list_items(part) for part in split[:3]] == ["bayz", "d", "cx"]


def test_leave_last_out_scores_a_repeat_and_withholds_later_posts():
    rows = pd.DataFrame({"user": "u", "item": list("aba"), "time": START + np.arange(3)})
    posts = pd.DataFrame({"user": list("uuv"), "time": START + np.array([1, 2, 9]), "text": "xyz"})
    dataset, splitter = Dataset(rows, posts=posts), LeaveLastOutSplitter()
    assert (next(splitter.split(dataset)).known.posts["time"] - START).tolist() == [1, 9]
    assert list_items(build_split(dataset, splitter, NoTopics()).test) == "a"


def test_random_holdout_takes_its_fraction_of_each_user_and_follows_its_seed():
    rows = pd.DataFrame({"user": np.repeat([1, 2, 3], [20, 2, 1]), "item": range(23)})
    dataset = Dataset(pd.concat([rows, rows[:20]]))
    tests = [next(RandomHoldoutSplitter(seed=seed).split(dataset)).test for seed in (0, None, 1)]
    assert tests[0]["user"].value_counts().to_dict() == {"1": 8, "2": 1}  # with 4 repeats
    assert tests[0].equals(tests[1]) and not tests[0].equals(tests[2])


def test_global_time_withholds_everything_from_the_cutoff():
    rows = generate_rows()
    items = pd.DataFrame({"item": ["early", "late"], "time": ["2023-12-31", "2024-01-01"]})
    items = pd.concat([items, rows[["item"]][:1]])
    dataset = Dataset(rows, items, {"books": rows}, rows.assign(text="words"))
    [split] = GlobalTimeSplitter(test_from="2024-01-01").split(dataset)
    known = split.known
    for table in known.interactions, known.posts, known.source_domains["books"], known.items:
        assert table["time"].max() == split.cutoff - DAY
    assert split.test["time"].min() == split.cutoff == START + 47 * DAY


def test_cold_start_users_hides_whole_users_who_have_source_data():
    rows = generate_rows()
    dataset = Dataset(rows, source_domains={"books": rows[rows["user"] < 20]})
    [split] = ColdStartUserSplitter(test_fraction=0.25).split(dataset)
    train, validation, test = (
        set(part["user"]) for part in (split.train.interactions, split.validation, split.test)
    )
    assert (len(train), len(validation), len(test)) == (20, 5, 5)
    assert max(map(int, validation | test)) < 20
    assert_frame_equal(split.train.source_domains["books"], dataset.source_domains["books"])


def test_given_splitter_tunes_on_a_given_validation_table():
    train, validation, test = (generate_rows()[n::3].drop(columns="time") for n in range(3))
    splitter, dataset = GivenSplitter(test, validation), Dataset(train)
    [split] = splitter.split(dataset)
    assert split.test["row"].tolist() == test["row"].tolist()
    assert split.validation["row"].tolist() == validation["row"].tolist()
    [fold] = iter_splitter_folds(build_split(dataset, splitter, NoTopics()).history, splitter)
    assert fold.training.interactions()["row"].tolist() == train["row"].tolist()


@pytest.mark.parametrize(
    ("create_splitter", "message"),
    [
        (lambda: RandomHoldoutSplitter(test_fraction=1), "`test_fraction`.* not 1"),
        (lambda: RollingSplitter(interval="week"), "`interval`.*'week'"),
        (GlobalTimeSplitter, "`global_time` needs times"),
        (LeaveLastOutSplitter, "`leave_last_out`.*two interactions"),
        (ColdStartUserSplitter, "`source_domains`"),
        (lambda: GivenSplitter(pd.DataFrame({"user": [1], "item": 1, "label": 0})), "`min_rating`"),
    ],
)
def test_split_names_what_is_missing(create_splitter, message):
    with pytest.raises(InputError, match=message):
        list(create_splitter().split(Dataset(pd.DataFrame({"user": [1, 2], "item": "a"}))))
