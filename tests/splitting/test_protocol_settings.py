"""`refit`, `validation_history`, `repeat_items` and `core`."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crossfold import Dataset, InputError, evaluate_models
from crossfold.cross_network import EASE, ItemKNN, Proposed, TextKNN, TimeMF, Unified
from crossfold.cross_network.full_history import build_full_history, convert_to_history
from crossfold.cross_network.task import TASK
from crossfold.splitting import (
    GivenSplitter,
    GlobalTimeSplitter,
    LeaveLastOutSplitter,
    RollingSplitter,
)
from item_splits import FEW_TOPICS, build_cut, build_lists, compute_recall
from support import (
    MODELS,
    TORCH_MODELS,
    generate_domain,
    open_networks,
    read_csv,
    run_jobs,
    small_networks,
)

pytestmark = pytest.mark.filterwarnings("ignore::crossfold.errors.DataWarning")


class Popular:
    fitted = []

    def fit(self, interactions):
        self.fitted.append(interactions)
        self.counts = interactions["item"].value_counts().sort_index().reset_index(name="score")

    def recommend(self, users, k):
        best = self.counts.sort_values("score", ascending=False, kind="stable").head(k)
        return pd.DataFrame({"user": users}).merge(best, how="cross")


@cache
def get_rows():
    rows = small_networks()[1].drop_duplicates(["user", "item"]).sort_values("time")
    return rows[["user", "item"]].reset_index(drop=True)


def build_history(rows):
    return convert_to_history(rows, needs_topics=False, seed=0, threads=1)


def test_no_refit_withholds_validation_rows_from_fit_and_from_the_lists():
    dataset, splitter = Dataset(get_rows()), LeaveLastOutSplitter(refit=False)
    [split] = splitter.split(dataset)
    lists = evaluate_models(dataset, splitter, [Popular], "recall@50").lists
    assert sorted(Popular.fitted[-1].itertuples(index=False)) == sorted(
        split.train.interactions.itertuples(index=False)
    )
    assert lists.merge(split.validation).empty


@pytest.mark.parametrize(
    "name", ["timepop", "itemknn", "ease", "timemf", "tbknn", "proposed", "acnrs", "unified"]
)
def test_no_refit_uses_a_validation_row_for_its_own_user_only(name):
    rows, splitter = generate_domain(0).astype("str"), LeaveLastOutSplitter(refit=False)
    [split] = splitter.split(Dataset(rows))
    common = split.train.interactions["item"].value_counts().index
    index, (user, _) = next(split.validation[split.validation["item"].isin(common)].iterrows())
    changed = rows.copy()
    changed.loc[index, "item"] = next(
        i for i in common if i not in set(rows["item"][rows["user"] == user])
    )
    datasets = (Dataset(each, None, {"books": generate_domain(1)}) for each in (rows, changed))
    cuts = (build_cut(each, splitter, FEW_TOPICS) for each in datasets)
    options = {"topic_ratio": 0.5} if name in ("proposed", "unified") else {}
    before, after = (build_lists(cut, name, **options) for cut in cuts)
    others = [lists[lists["user"] != user].reset_index(drop=True) for lists in (before, after)]
    pd.testing.assert_frame_equal(*others, rtol=1e-4)
    own = before[before["user"] == user].merge(after, on=["user", "item"])
    assert np.allclose(own["score_x"], own["score_y"]) == (name == "timepop")


@pytest.mark.parametrize(
    "name", [name for name in MODELS[TASK.name] if "printed" not in name and "scaled" not in name]
)
def test_every_model_runs_under_all_protocol_settings(name):
    posts, rows, items = open_networks()
    dataset = Dataset(rows, items, posts=posts)
    splitter = GlobalTimeSplitter(refit=False, sampled_negatives=20, repeat_items=True)
    quick = {"updates": 5, "cutoffs": 2} if name == "ranker" else {}
    quick |= {"epochs": 2} if name in TORCH_MODELS else {}
    lists = build_lists(cut := build_cut(dataset, splitter), name, **quick)
    sizes = lists.groupby(["user", "test_item"]).size()
    assert len(sizes) == (cut.test["group"] == "existing").sum() and set(sizes) <= {20, 21}


def test_updating_with_the_training_history_changes_no_score():
    posts, rows, items = open_networks()
    history, _ = build_full_history(Dataset(rows, items, posts=posts), FEW_TOPICS.build_model(0))
    users = np.arange(len(history.users))
    for model in EASE(), ItemKNN(), TimeMF(passes=40), Proposed(), Unified(passes=150), TextKNN():
        before = model.fit(history).score(users)
        model.update_users(history)
        np.testing.assert_allclose(model.score(users), before, atol=0.01 * before.max())


def test_no_refit_is_refused_if_no_training_row_is_left():
    rows = pd.DataFrame(
        {"user": "u", "item": list("abc"), "time": ["2024-01-01", "2024-01-02", "2024-01-02"]}
    )
    with pytest.raises(InputError, match=r"`refit` is false.*`rolling`"):
        build_cut(Dataset(rows), RollingSplitter(interval=1, cutoffs=1, refit=False))


@pytest.mark.parametrize("splitter", [LeaveLastOutSplitter, RollingSplitter])
def test_no_refit_exports_the_rows_of_the_final_fit(splitter):
    dataset, splitter = Dataset(generate_domain(0, timed=True)), splitter(refit=False)
    splitter = replace(splitter, cutoffs=1) if hasattr(splitter, "cutoffs") else splitter
    [split], tables = splitter.split(dataset), build_cut(dataset, splitter).tables
    train, validation = tables["train"], tables["validation"]
    assert len(train) == len(train.merge(split.train.interactions)) == len(split.train)
    is_withheld = validation["row"] == -1
    assert is_withheld.sum() == (validation["fold"] == 0).sum() == len(split.validation)
    earlier = validation[~is_withheld]
    assert train["time"][earlier["row"]].tolist() == earlier["time"].tolist()


def test_no_validation_history_keeps_cold_start_users_new():
    rows = generate_domain(0)
    cold = rows[rows["user"] >= 60]
    dataset = Dataset(rows.drop(cold.index), source_domains={"books": generate_domain(1)})
    options = {"refit": False, "validation_history": False}
    cut = build_cut(dataset, GivenSplitter(cold[::2], cold[1::2], **options), FEW_TOPICS)
    expected = build_cut(dataset, GivenSplitter(cold[::2]), FEW_TOPICS)
    assert set(cut.test["group"]) == {"new"}
    pd.testing.assert_frame_equal(
        *(build_lists(each, "proposed", "new") for each in (cut, expected))
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"validation_history": False}, "`validation_history` is false.*`refit: false`"),
        ({"sampling": "with_replacement"}, "`sampling` is with_replacement.*`sampled_negatives`"),
    ],
)
def test_a_setting_that_needs_another_is_refused_alone(options, message):
    with pytest.raises(InputError, match=message):
        LeaveLastOutSplitter(**options)


def test_ranker_learns_returns_under_repeat_items():
    rng, rows = np.random.default_rng(0), generate_domain(0, timed=True)
    rows["item"] = rng.integers(200, size=(80, 2))[rows["user"], rng.integers(2, size=len(rows))]
    cut = build_cut(Dataset(rows), GlobalTimeSplitter(repeat_items=True))
    assert compute_recall(cut, "ranker", k=2, updates=20, cutoffs=2) > 0.8


def test_ease_scores_own_items_alike_in_both_forms():
    history = build_history(get_rows())
    model, x = EASE(ridge=5).fit(history), history.matrix().toarray()
    inverse = np.linalg.inv(x.T @ x + 5 * np.eye(x.shape[1]))
    weights = np.eye(x.shape[1]) - inverse / inverse.diagonal()
    assert model.inverse.size
    np.testing.assert_allclose(model.score(np.arange(len(x))), x @ weights, atol=1e-4)


def test_repeat_items_makes_a_return_a_hit():
    rows = pd.DataFrame({"user": np.repeat(list("abcde"), 4), "item": list("xxyx") * 5})
    values = [
        evaluate_models(
            rows, LeaveLastOutSplitter(repeat_items=flag), ["timepop", Popular], "recall@1"
        )
        .leaderboard["value"]
        .tolist()
        for flag in (False, True)
    ]
    assert values == [[0, 0], [1, 1]]


def test_a_study_describes_its_protocol_and_exports_the_validation_rows(tmp_path):
    get_rows().to_csv(tmp_path / "rows.csv", index=False)
    experiment = {"splitter": "random_holdout", "refit": False, "sampled_negatives": 9}
    section = {
        "datasets": {"d": {"target": "rows.csv", "core": 2}},
        "experiments": [experiment],
        "models": ["timepop", "itemknn"],
        "metric": "hit_rate@10",
    }
    run_jobs(tmp_path, {"results": "out", "trials": 2, "cross_network": section})
    tables, split = (
        tmp_path / "out/tables",
        tmp_path / "out/splits/cross_network/d/random_holdout_sampled-0",
    )
    methods = (tables / "methods_cross_network.txt").read_text()
    assert all(text in methods for text in ("against 9 sampled", "No model learnt", "2-core"))
    for name in "leaderboard_cross_network.md", "comparison_cross_network.md", "slices.csv":
        assert "sampled" in (tables / name).read_text()
    train, validation, test = (
        pd.read_parquet(split / f"{n}.parquet") for n in ("train", "validation", "test")
    )
    assert train.merge(validation, on=["user", "item"]).empty
    assert 0.15 < len(validation) / len(train) < 0.35
    # A list of 10 holds the whole sample, so each test item that is a candidate is a hit.
    board = read_csv(tables / "leaderboard_cross_network.csv")
    assert board["hit_rate"][:2].tolist() == pytest.approx(
        [test["item"].isin([*train["item"], *validation["item"]]).mean()] * 2, abs=1e-4
    )


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 5)), min_size=1), st.integers(1, 3))
def test_core_matches_repeated_filtering(pairs, core):
    expected = rows = pd.DataFrame(pairs, columns=["user", "item"]).astype("str")
    for column in ["user", "item"] * len(pairs):
        expected = expected[expected[column].map(expected[column].value_counts()) >= core]
    if expected.empty:
        with pytest.raises(InputError, match=f"`core` is {core}"):
            Dataset(rows, core=core)
    else:
        assert Dataset(rows, core=core).interactions.values.tolist() == expected.values.tolist()
