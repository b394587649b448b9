"""From tables to histories and tests: the filters, the cut-offs, and what must not leak."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

from crossfold import Dataset, storage
from crossfold.cross_network import (
    EXPERIMENTS,
    build_experiment_history,
    iter_paper_folds,
    select_cohort,
    whole_history,
)
from crossfold.data.sorting import deduplicate_rows
from crossfold.data.times import DAY_SECONDS
from crossfold.errors import InputError
from crossfold.topics import TwitterLDA


@pytest.fixture
def saved(tmp_path):
    def as_bytes(value):
        storage.save(value, tmp_path / "value")
        return (tmp_path / "value").read_bytes()

    return as_bytes


def pairs(table):
    return set(zip(table["user"], table["item"], strict=True))


def with_row_texts(target, items):
    return target.merge(items, how="left")


def test_users_are_filtered_and_grouped_on_the_first_280_days():
    def rows(days):
        table = [(user, f"2015-03-{day + 1:02}") for user in days for day in range(days[user])]
        return pd.DataFrame(table, columns=["user", "time"])

    source = rows(dict.fromkeys([1, 2, 3, 4, 5, 6], 5)).assign(text="hello", lang="en-GB")
    source.loc[len(source) - 1, "lang"] = "fr"
    target = rows({1: 7, 2: 6, 3: 6, 4: 5, 5: 4, 6: 9})
    later = pd.DataFrame({"user": [4, 4, 4, 5, 1], "time": ["2016-01-01"] * 4 + ["2016-03-01"]})
    target = pd.concat([target, later]).assign(item=lambda table: np.arange(len(table)) % 7)
    cohort, posts, held = select_cohort(
        Dataset(pd.concat([target, target[:1]]), posts=source, languages=["en"])
    )
    assert dict(zip(cohort.users.ids, cohort.is_new, strict=True)) == {
        "1": False, "2": True, "3": False, "4": True
    }  # fmt: skip
    assert (len(posts), len(held), len(cohort.visible_interactions)) == (20, 27, 13)
    for dropped in "source rows not in English", "duplicate target rows":
        assert cohort.counts[dropped] == 1
    assert cohort.counts["target rows outside the window"] == 1


@pytest.mark.parametrize("number, days", [(1, 280), (2, 308), (3, 306), (4, 337)])
def test_an_experiment_splits_at_its_cutoff(study, number, days):
    history = build_experiment_history(study.cohort, study.content, number)
    cutoff, rows = study.cohort.start + days * DAY_SECONDS, history.interactions()
    assert (history.edges[-1], history.interval_count) == (
        cutoff,
        EXPERIMENTS[number].training_intervals,
    )
    assert_frame_equal(
        rows, study.cohort.visible_interactions.query("time < @cutoff").reset_index(drop=True)
    )
    users = rows.groupby("item")["user"].nunique()
    assert list(history.items.ids) == list(users.index[users >= 2])
    assert history.item_shares == pytest.approx(
        users[users >= 2].to_numpy() / rows["user"].nunique()
    )
    assert history.counts["training posts"] == (study.posts["time"] < cutoff).sum()

    test = study.get_test(number)
    end = study.cohort.start + (336 if number < 3 else 366) * DAY_SECONDS
    period = study.held[study.held["time"].between(cutoff, end - 1)]
    assert pairs(test) == pairs(period) - pairs(rows) and len(test) == len(pairs(test))
    assert (test["user"].isin(history.get_group_users("new")) == (test["group"] == "new")).all()


@pytest.mark.parametrize("items_table", [True, False])
@pytest.mark.parametrize("change", ["test rows", "later posts", "hidden histories", "row order"])
def test_the_history_is_blind_to(change, items_table, tables, study_of, saved):
    source, target, items = tables
    if not items_table:
        target, items = with_row_texts(target, items), None
    before = study_of(source, target, items)
    cutoff, target, source = before.history.edges[-1], target.copy(), source.copy()
    if change == "later posts":
        source.loc[source["time"] >= cutoff, "text"] = "something else entirely"
    elif change == "row order":
        source, target = (
            pd.concat([t, t[:9]]).sample(frac=1, random_state=0) for t in (source, target)
        )
    else:
        hidden = target["user"].isin(before.history.get_group_users("new"))
        rows = target["time"] >= cutoff if change == "test rows" else hidden
        target.loc[rows, "item"] = "a" + target.loc[rows, "item"]
        if not items_table:
            target.loc[rows, "text"] = "something else entirely"
    assert saved(study_of(source, target, items).history) == saved(before.history)


def test_validation_stays_inside_training_and_hides_the_less_active_half(study):
    history, folds = study.history, list(iter_paper_folds(study.history, 2))
    assert [(group, fold.interval_count) for fold, _, _, group, _ in folds] == [
        (group, cut) for cut in (20, 18, 16) for group in ("existing", "new")
    ]
    for fold, _, test, group, _ in folds:
        rows = fold.interactions()
        assert rows["time"].max() < fold.edges[-1] and len(fold.words.posts) == fold.interval_count
        assert set(fold.catalogue.ids) == set(rows["item"])
        assert pairs(test) <= pairs(history.interactions()) - pairs(rows)
        assert set(test["user"]) <= set(fold.get_group_users(group))
        assert not set(rows["user"]) & set(fold.get_group_users("new"))
    activity = folds[0].training.interactions()["user"].value_counts()
    is_kept = activity.index.isin(folds[1].training.get_group_users("existing"))
    assert is_kept.sum() == len(activity) // 2
    assert activity[~is_kept].max() <= activity[is_kept].min()


def test_every_step_survives_storage(study, saved, tmp_path):
    original = saved(study.history)
    saved((study.cohort, study.content))
    assert saved(build_experiment_history(*storage.load(tmp_path / "value"), 2)) == original


@pytest.mark.parametrize("granularity", ["biweekly", "monthly"])
def test_the_whole_history_drops_nothing(tables, granularity):
    source, target, items = tables
    old = pd.DataFrame({"user": ["poster"], "time": [0], "text": ["hello"]})
    target = target.assign(time=pd.to_datetime(target["time"], unit="s"))
    topics = TwitterLDA(topics=4, sweeps=2)
    history, _ = whole_history([source, old], target, items, None, topics, granularity)
    assert history.source_counts.sum(axis=(0, 1)).tolist() == [len(source), 1]
    assert len(history.events) == len(target.drop_duplicates())
    assert history.edges[-1] == history.events["time"].max() + 1
    assert "poster" in history.get_group_users("new")


@pytest.mark.filterwarnings("ignore::crossfold.errors.DataWarning")
def test_bad_tables_get_plain_messages(tables, study_of):
    source, target, items = tables
    for message, arguments in {
        "source table has no `text` column": ([source.drop(columns="text")], target),
        "no rows": ([source], target[:0]),
        "target table has rows with no `user`": ([source], target.assign(user=None)),
        "time is not a date": ([source], target.assign(time="03/04/2015")),
        "start .* is not a date": ([source], target, items, "spring"),
        "0 both": ([source.assign(user="x" + source["user"])], target),
        "no post to learn from": ([source[:0]], target),
        "need a source": ([], target),
    }.items():
        with pytest.raises(InputError, match=message):
            settings = dict(
                zip(("posts", "interactions", "items", "start"), arguments, strict=False)
            )
            select_cohort(Dataset(**settings))
    with pytest.raises(InputError, match="nothing to recommend"):
        study_of(source, target.assign(item=range(len(target))), items)
    short = study_of(
        source, target[target["time"] < target["time"].min() + 290 * DAY_SECONDS], items
    )
    with pytest.raises(InputError, match="Experiment 2 is tested from 2016-01-03"):
        short.get_test(2)


@settings(max_examples=25)
@given(st.lists(st.tuples(st.sampled_from(["007", "7", "é", ""]), st.integers(0, 2))))
def test_distinct_is_the_sorted_set(rows):
    table = pd.DataFrame(rows, columns=["id", "n"]).astype({"id": "str", "n": int})
    assert list(deduplicate_rows(table, ["id", "n"]).itertuples(index=False)) == sorted(set(rows))
