"""`sampled_negatives`: the samples, the ranks among them, and other tools' lists."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import binom

from crossfold import Dataset, evaluate_models
from crossfold.cross_network import ItemKNN
from crossfold.cross_network.task import TASK
from crossfold.evaluation.fitting import read_external_lists
from crossfold.evaluation.model_adapter import create_adapter
from crossfold.splitting import GivenSplitter, LeaveLastOutSplitter, RandomHoldoutSplitter
from item_splits import build_cut, build_lists
from support import generate_domain

pytestmark = pytest.mark.filterwarnings("ignore::crossfold.errors.DataWarning")

ROWS = generate_domain(0).astype("str")


class ByNumber:
    """Prefers the items with low numbers."""

    def fit(self, interactions):
        self.items = pd.DataFrame({"item": interactions["item"].unique()})

    def recommend(self, users, k):
        best = self.items.assign(score=-self.items["item"].astype(int)).nlargest(k, "score")
        return pd.DataFrame({"user": users}).merge(best, how="cross")


def request_lists(cut, model, k=1000):
    adapter, known = create_adapter(TASK, cut.known.options), cut.known
    adapter.fit(model, known.training)
    return adapter.build_lists(model, known.training, known.queries, k)


@pytest.mark.parametrize("repeat_items", [False, True])
def test_a_repeated_test_item_is_ranked_only_under_repeat_items(repeat_items):
    rows = pd.concat([ROWS, ROWS.drop_duplicates("user")])
    splitter = LeaveLastOutSplitter(sampled_negatives=3, repeat_items=repeat_items)
    lists = request_lists(build_cut(Dataset(rows), splitter), ByNumber())
    assert (lists["item"] == lists["test_item"]).sum() == 80 * repeat_items


@settings(max_examples=6, derandomize=True, deadline=None)
@given(st.integers(1, 60), st.integers(0, 9))
def test_samples_are_distinct_unchosen_items_and_the_test_item(count, seed):
    cut = build_cut(Dataset(ROWS), RandomHoldoutSplitter(sampled_negatives=count, seed=seed))
    lists = request_lists(cut, ByNumber())
    negatives = lists[lists["item"] != lists["test_item"]]
    assert len(lists) - len(negatives) == len(cut.test)
    assert negatives.merge(ROWS).empty
    assert set(negatives.groupby(["user", "test_item"])["item"].nunique()) == {min(count, 50)}


def test_sampling_with_replacement_gives_binomial_ranks_among_training_items():
    """Each user has 1 of 20 training items. The 3 best others rank above the test item, 3."""
    users = pd.DataFrame({"user": range(2000)})
    train = pd.concat([users.assign(item=19), pd.DataFrame({"user": "x", "item": range(19)})])
    validation = pd.DataFrame({"user": "x", "item": range(20, 60)})
    options = {"sampled_negatives": 50, "sampling": "with_replacement", "refit": False}
    cut = build_cut(Dataset(train), GivenSplitter(users.assign(item=3), validation, **options))
    lists = request_lists(cut, ByNumber())
    ranks = lists["rank"][lists["item"] == "3"]
    assert len(ranks) == 2000
    for k in 5, 10:
        assert (ranks <= k).mean() == pytest.approx(binom.cdf(k - 1, 50, 3 / 19), abs=0.03)


def test_sampling_every_item_gives_the_full_ranking():
    sampled, full = (
        evaluate_models(
            ROWS, LeaveLastOutSplitter(sampled_negatives=n), ["ease", ByNumber], "ndcg@10", 2
        )
        for n in (10_000, None)
    )
    pd.testing.assert_frame_equal(
        sampled.leaderboard[["model", "value"]], full.leaderboard[["model", "value"]]
    )
    pd.testing.assert_frame_equal(sampled.trials[["score"]], full.trials[["score"]])


def test_a_fit_that_modifies_its_history_gets_the_same_samples():
    class Destructive(ByNumber):
        def fit(self, history):
            super().fit(history.interactions())
            history.events["user"] = 0
            history.users.ids = history.users.ids[::-1]

    splitter = LeaveLastOutSplitter(sampled_negatives=5)
    cuts = (build_cut(Dataset(ROWS), splitter) for _ in range(2))
    pd.testing.assert_frame_equal(
        *map(request_lists, cuts, [ByNumber(), Destructive()], strict=True)
    )


@pytest.mark.parametrize("sampling", ["without_replacement", "with_replacement"])
@pytest.mark.parametrize("length", [5, 35, 60])
def test_external_lists_give_the_ranks_of_their_model_up_to_max_k(tmp_path, sampling, length):
    rows = generate_domain(0).assign(item=np.random.default_rng(0).integers(60, size=len(ROWS)))
    cut = build_cut(Dataset(rows), LeaveLastOutSplitter(sampled_negatives=20, sampling=sampling))
    history, path = cut.known.training, tmp_path / "lists.parquet"
    ItemKNN().fit(history).recommend(history.users.ids, length).to_parquet(path)
    fit = read_external_lists(TASK, {"path": path}, cut.known, "existing")
    k = 50 if fit.max_k is None else fit.max_k
    assert {5: k < 5, 35: 5 < k < 21, 60: k == 50}[length]
    actual, expected = (
        lists.query(f"item == test_item and rank <= {k}")[["user", "rank"]].values.tolist()
        for lists in (fit.lists, build_lists(cut, "itemknn"))
    )
    assert actual == expected
