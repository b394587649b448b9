"""The item ranker under the objectives `next` and `random`, on simulated data."""

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from crossfold import Dataset, storage
from crossfold.core.sentence_encoder import SentenceEncoder
from crossfold.core.training_options import override_training_options
from crossfold.cross_network import (
    CrossNetworkModel,
    Popular,
    Ranker,
    recommend_from_posts,
    whole_history,
)
from crossfold.cross_network.full_history import convert_to_history
from crossfold.cross_network.model_adapter import ItemModelAdapter
from crossfold.cross_network.task import TASK
from crossfold.cross_network.validation import get_ranking_options
from crossfold.errors import InputError
from crossfold.splitting import ColdStartUserSplitter, LeaveLastOutSplitter, RandomHoldoutSplitter
from crossfold.topics import NoTopics

ITEM_COUNT = 120


def simulate_walks(user_count=150, length=5):
    """Each user takes consecutive items of a ring, so only the direction tells the next one."""
    rng = np.random.default_rng(0)
    items = (rng.integers(ITEM_COUNT, size=(user_count, 1)) + np.arange(length)) % ITEM_COUNT
    users = np.repeat(np.arange(user_count), length)
    return pd.DataFrame({"user": users, "item": rng.permutation(ITEM_COUNT)[items.ravel()]})


def simulate_tastes(seed, user_count=120, length=3):
    """User u takes items that equal u modulo 4, of skewed popularity."""
    rng, users = np.random.default_rng(seed), np.repeat(np.arange(user_count), length)
    ranks = rng.geometric(0.3, len(users)).clip(max=15) - 1
    return pd.DataFrame({"user": users, "item": 4 * ranks + users % 4}).drop_duplicates()


def fit_ranker(dataset, groups=("existing",), **settings):
    model = Ranker(**settings)
    model.trained_groups = groups
    return model.fit(dataset)


def compute_hit_rate(model, truth, k):
    return len(model.recommend(truth, k).merge(truth[["user", "item"]])) / len(truth)


@pytest.fixture(scope="module")
def walks():
    [split] = LeaveLastOutSplitter().split(Dataset(simulate_walks()))
    return split, fit_ranker(split.known, objective="next")


def test_next_objective_learns_the_direction_and_random_ignores_it(walks):
    split, model = walks
    assert compute_hit_rate(model, split.test, 1) > 0.85
    assert compute_hit_rate(fit_ranker(split.known), split.test, 1) < 0.65


def test_lists_are_independent_of_threads_batch_and_saving(walks, tmp_path):
    split, model = walks
    users = model.users.ids
    expected = model.recommend(users, 20)
    storage.save(fit_ranker(split.known, objective="next", threads=2), tmp_path / "model")
    single = [storage.load(tmp_path / "model").recommend([user], 20) for user in users[:3]]
    assert_frame_equal(pd.concat(single, ignore_index=True), expected[:60], check_exact=True)


def test_long_lists_extend_short_ones_with_every_unseen_item(walks, monkeypatch):
    _, model = walks
    users = model.users.ids[:9]
    short, long = model.recommend(users, 100), model.recommend(users, 500)
    assert len(long) == 9 * len(model.items) - model.seen[:9].nnz
    assert_frame_equal(long.query("rank <= 100").reset_index(drop=True), short, check_exact=True)
    monkeypatch.setattr(Ranker, "_select_top_k", CrossNetworkModel._select_top_k)
    assert_frame_equal(model.recommend(users, 100), short, check_exact=True)


def test_explain_names_the_order(walks):
    _, model = walks
    lists = model.explain([*model.users.ids[:20], "stranger"], 1).set_index("user")
    assert lists["why"].drop("stranger").str.contains("often follows").mean() > 0.8
    assert "popularity" in lists["why"]["stranger"]


def test_update_users_reads_validation_rows_and_fits_nothing():
    [split] = LeaveLastOutSplitter().split(Dataset(simulate_walks(length=6)))
    history = convert_to_history(split.known, False, 1, 1)
    is_fitted = history.events["user"].duplicated(keep="last").to_numpy()
    model = fit_ranker(history.withhold_events(is_fitted, None), objective="next")
    vectors = model.strategy.signals.target.main_space.vectors.copy()
    assert compute_hit_rate(model, split.test, 1) < 0.1
    model.update_users(history)
    assert compute_hit_rate(model, split.test, 1) > 0.85
    assert np.array_equal(model.strategy.signals.target.main_space.vectors, vectors)


def test_repeat_items_lists_own_items():
    rows = simulate_tastes(0, length=1).assign(item=lambda table: table["user"] % 60)
    with override_training_options(repeat_items=True):
        model = fit_ranker(
            Dataset(pd.concat([rows.assign(time=n) for n in (1, 2, 3)])), objective="next"
        )
    assert compute_hit_rate(model, rows.astype(str), 1) == 1


@pytest.mark.parametrize("content", ["attributes", "encoder"])
def test_content_finds_items_that_share_no_user(content, monkeypatch):
    """A user's items have one of 30 themes, and most pairs of items never occur together."""
    rng, users = np.random.default_rng(0), np.repeat(np.arange(150), 3)
    rows = pd.DataFrame({"user": users, "item": 30 * rng.integers(8, size=450) + users % 30})
    items, settings = pd.DataFrame({"item": rows["item"].unique()}), {}
    tables = {"attributes": items.assign(attribute=items["item"] % 30)}
    if content == "encoder":  # the texts share no word
        tables, settings = (
            {"items": items.assign(text="w" + items["item"].astype(str))},
            {"encoder": "x"},
        )
        stub = SentenceEncoder("x", None, "")
        stub.encode_texts = lambda texts, _: np.eye(30)[[int(t[1:]) % 30 for t in texts]]
        monkeypatch.setattr(SentenceEncoder, "from_name", lambda name: stub)
    [plain], [split] = (
        RandomHoldoutSplitter().split(Dataset(rows.drop_duplicates(), **each))
        for each in ({}, tables)
    )
    baseline = compute_hit_rate(fit_ranker(plain.known), plain.test, 6)
    assert compute_hit_rate(fit_ranker(split.known, **settings), split.test, 6) > 1.5 * baseline


@pytest.mark.parametrize("is_placebo", [False, True])
def test_new_users_gain_from_a_source_and_otherwise_get_popular_items(is_placebo):
    source = simulate_tastes(1)
    if is_placebo:
        source["user"] = np.random.default_rng(0).permutation(120)[source["user"]]
    dataset = Dataset(simulate_tastes(0), source_domains={"other": source})
    [split] = ColdStartUserSplitter(test_fraction=0.3).split(dataset)
    model, popular = fit_ranker(split.known, ["new"]), Popular().fit(split.known)
    if is_placebo:
        shared = model.recommend(split.test, 4).merge(
            popular.recommend(split.test, 6), on=["user", "item"]
        )
        assert len(shared) > 0.9 * 4 * split.test["user"].nunique()
    else:
        assert compute_hit_rate(model, split.test, 4) > 2 * compute_hit_rate(popular, split.test, 4)


def test_recommend_from_posts_matches_the_new_user():
    target = simulate_tastes(0)
    posts = pd.DataFrame(
        {"user": range(121), "text": [f"theme{n % 4}" for n in range(121)], "time": 5}
    )
    items = pd.DataFrame({"item": range(60), "text": [f"theme{n % 4}" for n in range(60)]})
    history, topics = whole_history(posts, target.assign(time=9), items, topics=NoTopics())
    model = fit_ranker(history, ["new"], objective="random")
    lists = recommend_from_posts(model, topics, posts[-1:], 3, explain=True)
    assert (lists["item"].astype(int) % 4 == 0).all()
    assert_frame_equal(lists, model.explain(["120"], 3))


@pytest.mark.parametrize("objective", ["next", "random"])
@pytest.mark.parametrize("items", [["x", "x"], ["x", "y"], ["x", "y", "x"]])
def test_fit_on_minimal_data(objective, items):
    rows = pd.DataFrame({"user": ["a", "b", "b"][: len(items)], "item": items})
    source = pd.DataFrame({"user": ["a", "c"], "item": "z"})
    model = Ranker(objective=objective).fit(Dataset(rows, source_domains={"other": source}))
    lists = model.recommend(["a", "b", "c"])
    assert len(lists) == 3 * len(set(items)) - len(rows) and np.isfinite(lists["score"]).all()


@pytest.mark.parametrize(
    ("splitter", "ordered", "groups"),
    [
        (LeaveLastOutSplitter(), True, ["existing"]),
        (RandomHoldoutSplitter(), False, ["existing"]),
        (ColdStartUserSplitter(), False, ["new"]),
    ],
)
def test_objective_follows_the_splitter_on_timed_data(splitter, ordered, groups):
    history = convert_to_history(simulate_walks(3).assign(time=range(15)), False, 1, 1)
    adapter, model = ItemModelAdapter(TASK, **get_ranking_options(splitter)), Ranker()
    adapter.fit(model, history)
    assert (model.strategy.signals.target.ordered, model.trained_groups) == (ordered, groups)
    assert "period" in adapter.find_unmet_needs(history, groups[0])  # so `caution` is not tuned


def test_period_objective_requires_times():
    with pytest.raises(InputError, match=r"`objective` is period.*times"):
        Ranker(objective="period").fit(simulate_walks(3))
