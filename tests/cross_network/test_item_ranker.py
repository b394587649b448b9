from copy import deepcopy
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

from crossfold import storage
from crossfold.cli.recommend import recommend_from_file
from crossfold.core.listwise import ListNet, run_forward
from crossfold.core.sentence_encoder import SentenceEncoder
from crossfold.cross_network import Ranker, TimePop, recommend_from_posts, whole_history
from crossfold.cross_network.experiments import USER_GROUPS
from crossfold.cross_network.model_adapter import ItemModelAdapter
from crossfold.cross_network.ranker.period.candidate_generation import CandidateGenerator
from crossfold.cross_network.ranker.period.pre_ranking import KEPT_CANDIDATES
from crossfold.cross_network.ranker.period.training_data import TrainingLists, collect_group_lists
from crossfold.cross_network.task import TASK
from crossfold.data.simulate import START_SECONDS
from crossfold.data.simulate_networks import NetworkSimulator
from crossfold.data.times import DAY_SECONDS
from crossfold.errors import InputError
from crossfold.evaluation.serving import RecommendRequest
from crossfold.topics import NoTopics

LIKE_POSTS, LIKE_ITEMS = "like the user's posts", "like that of the user's items"


@pytest.fixture(scope="module")
def sparse_tables():
    """Simulated tables with one or two users per item, and the last month as the test."""
    simulator = NetworkSimulator(users=150, items=900, posts=4000, interactions=2500, overlap=1)
    source, target, items = simulator.generate_tables()
    cutoff = START_SECONDS + 330 * DAY_SECONDS
    past = source[source["time"] < cutoff], target[target["time"] < cutoff]
    return *past, items, target.loc[target["time"] >= cutoff, ["user", "item"]]


def fit_ranker(source, target, items):
    history, topics = whole_history(source, target, items, topics=NoTopics())
    return Ranker(cutoffs=4, updates=60).fit(history), topics


@pytest.fixture(scope="module")
def fitted(sparse_tables):
    return fit_ranker(*sparse_tables[:3])


def test_fit_gains_nothing_from_shuffled_texts(sparse_tables, fitted):
    source, target, items, test = sparse_tables

    def count_hits(model):
        return len(model.recommend(test, k=20).merge(test))

    shuffled = items.assign(text=np.random.default_rng(1).permutation(items["text"]))
    real_hits = count_hits(fitted[0])
    shuffled_hits = count_hits(fit_ranker(source, target, shuffled)[0])
    no_text_hits = count_hits(fit_ranker(source, target, None)[0])
    assert real_hits > 1.4 * no_text_hits
    assert abs(shuffled_hits - no_text_hits) < (real_hits - no_text_hits) / 3


@pytest.fixture(scope="module")
def tiny_tables():
    texts = {"a": "green tea", "b": "black tea", "c": "jazz sax", "d": "JazzPiano", "e": "piano"}
    items = pd.DataFrame({"item": list(texts), "text": list(texts.values()), "time": "2024-01-01"})
    target = pd.DataFrame({"user": ["ann", "bo"], "item": ["a", "c"], "time": "2024-01-02"})
    source = pd.DataFrame({"user": ["cy", "bo"], "text": ["piano", "jazz"], "time": "2024-01-02"})
    return source, target, items


def test_explain_without_training_lists_finds_cold_items_by_text(tiny_tables):
    model, _ = fit_ranker(*tiny_tables)
    lists = model.explain(["ann", "bo"], k=1)
    assert not any(model.strategy.scorers.values())
    assert lists["item"].tolist() == ["b", "d"]
    assert lists["why"].str.contains(LIKE_ITEMS).all()


def test_fit_without_source_has_no_post_features_and_beats_popularity(sparse_tables):
    _, target, items, test = sparse_tables
    history, _ = whole_history(None, target, items, topics=NoTopics())
    model = Ranker(cutoffs=4, updates=60).fit(history)
    hits = len(model.recommend(test, 20).merge(test))
    popularity_hits = len(TimePop().fit(history).recommend(test, 20).merge(test))
    assert not [name for name in model.strategy.features["existing"] if "posts" in name]
    assert hits > 1.3 * popularity_hits


def test_select_fallback_feature_prefers_text_on_sparse_data(fitted):
    name, weight = next(iter(fitted[0].strategy.fallbacks["existing"].items()))
    assert name.removeprefix("place: ") in ("text", "posts", "text and trend")
    assert 0 < weight < 0.3


def test_pre_ranker_keeps_most_top_items(fitted):
    model, users = deepcopy(fitted[0]), fitted[0].users.ids
    actual = model.recommend(users, 10)
    assert (model.score(np.arange(len(users))) > 0).sum(axis=1).max() <= KEPT_CANDIDATES + 1
    model.strategy.pre_rankers = {}
    assert len(actual.merge(model.recommend(users, 10), on=["user", "item"])) > 0.95 * len(actual)


@pytest.mark.parametrize(
    ("real_count", "is_hidden", "weight"), [(0, False, 1), (300, False, 0.25), (300, True, 1)]
)
def test_collect_group_lists_downweights_simulated_users(real_count, is_hidden, weight):
    parts = [
        TrainingLists(group, ["x"], np.zeros((size, 1)), np.ones(size), np.ones(size, int))
        for group, size in {"new": real_count, "simulated": 2, "existing": 5}.items()
    ]
    _, lists = collect_group_lists("new", parts, is_hidden)
    assert lists.gains.tolist() == [1] * real_count + [weight] * 2


def test_explain_matches_recommend_and_user_counts(sparse_tables, fitted):
    model, users = fitted[0], [*fitted[0].users.ids[:30], "nobody"]
    lists = model.explain(users, k=10)
    assert_frame_equal(lists.drop(columns="why"), model.recommend(users, k=10))
    assert lists["why"].str.contains(LIKE_POSTS).mean() > 0.3
    assert lists.query("user == 'nobody'")["why"].str.endswith("by popularity").all()
    assert_frame_equal(
        model.explain(users[3], k=10), lists[lists["user"] == users[3]].reset_index(drop=True)
    )
    stated = lists["why"].str.extract(r"by (\d+) of")[0].dropna().astype(int)
    expected = lists["item"].map(sparse_tables[1].groupby("item")["user"].nunique())
    assert stated.tolist() == expected[stated.index].tolist()


def test_explain_is_independent_of_batch_size(fitted, monkeypatch):
    model, users = fitted[0], ["nobody", *fitted[0].users.ids[:12]]
    expected = model.explain(users, k=3)
    monkeypatch.setattr("crossfold.cross_network.ranker.model.EXPLAIN_BATCH_SIZE", 5)
    assert_frame_equal(model.explain(users, k=3), expected)


def test_recommend_from_file_explains_known_and_cold_start_users(sparse_tables, fitted, tmp_path):
    (model, topics), path = fitted, tmp_path / "model"
    storage.save({"task": "cross_network", "model": model, "topics": topics, "data": "real"}, path)
    request = RecommendRequest("u1", None, None, None, None)
    lists = recommend_from_file(path, request, 3, None, explain=True)
    assert lists["why"].tolist() == model.explain("u1", k=3)["why"].tolist()
    request = RecommendRequest(None, None, sparse_tables[2]["text"][:1].tolist(), None, None)
    lists = recommend_from_file(path, request, 3, None, explain=True)
    assert_frame_equal(lists.drop(columns="why"), recommend_from_file(path, request, 3, None))
    assert LIKE_POSTS in lists["why"][0]


def test_recommend_from_posts_rejects_explain_for_other_models(tiny_tables):
    history, topics = whole_history(*tiny_tables, topics=NoTopics())
    with pytest.raises(InputError, match=r"TimePop.*explain"):
        recommend_from_posts(TimePop().fit(history), topics, tiny_tables[0], explain=True)


def test_recommend_reuses_cached_scores_across_caution_values(fitted):
    cached, users = deepcopy(fitted[0]), fitted[0].users.ids
    cached.enable_shared_cache()
    first = cached.recommend(users, 20)
    cached.strategy.snapshot.compute_pair_features = None  # recomputing the features would fail
    uncached = deepcopy(fitted[0])
    cached.caution = uncached.caution = 1.0
    assert_frame_equal(cached.recommend(users, 20), uncached.recommend(users, 20))
    assert not first.equals(cached.recommend(users, 20))


@pytest.mark.parametrize(
    ("requested", "expected"),
    [("new", ["new"]), ("existing", ["existing"]), ("all", list(USER_GROUPS))],
)
def test_fit_trains_only_requested_groups(sparse_tables, requested, expected):
    model = Ranker(cutoffs=2, updates=5)
    ItemModelAdapter(TASK).limit_to_groups(model, {requested})
    model.fit(whole_history(*sparse_tables[:3], topics=NoTopics())[0])
    assert [group for group, nets in model.strategy.scorers.items() if nets] == expected
    assert set(model.recommend(model.users.ids, 5)["user"]) == set(model.users.ids)


def test_score_rows_of_ensemble_matches_forward_passes(fitted):
    nets, rows = fitted[0].strategy.scorers["existing"], np.arange(1200) // 70
    table = np.random.default_rng(0).normal(size=(1200, len(nets[0].centre)))
    expected = [run_forward(net.layers, net.standardise_features(table))[0] for net in nets]
    assert_allclose(ListNet.from_ensemble(nets).score_rows(table, rows).T, expected, atol=1e-4)
    assert_allclose(nets[0].scale_scores(2).score_rows(table, rows), 2 * expected[0], atol=1e-4)


def test_recommend_finds_items_outside_pool_by_text(tiny_tables, monkeypatch):
    monkeypatch.setattr(CandidateGenerator, "_pool", np.array([0]))
    monkeypatch.setattr(
        "crossfold.cross_network.ranker.period.candidate_generation.POPULAR_QUOTAS", {}
    )
    monkeypatch.setattr("crossfold.cross_network.ranker.period.candidate_generation.LIST_DEPTH", 1)
    assert fit_ranker(*tiny_tables)[0].recommend("bo", k=1)["item"].tolist() == ["d"]


def test_filter_events_keeps_only_texts_of_catalogue_items(tiny_tables):
    source, target, items = tiny_tables
    history, _ = whole_history(source, target, items.drop(columns="time"), topics=NoTopics())
    assert history.words.item_texts.to_dict() == {"a": "green tea", "c": "jazz sax"}
    filtered = history.filter_events(np.array([False, True]))
    assert filtered.words.item_texts.to_dict() == {"c": "jazz sax"}


def test_encoder_finds_items_that_share_no_word(sparse_tables, monkeypatch, tmp_path):
    """A stand-in encoder knows each simulated item's theme. The texts are only distinct numbers."""
    _, target, items, test = sparse_tables
    encoder = SimpleNamespace(
        encode_texts=lambda texts, threads: np.eye(20, dtype=np.float32)[texts.astype(int) % 20]
    )
    monkeypatch.setattr(SentenceEncoder, "from_name", lambda name: encoder)
    history, _ = whole_history(
        None, target, items.assign(text=items.index.astype(str)), topics=NoTopics()
    )
    plain, model = (Ranker(cutoffs=3, updates=40, encoder=e).fit(history) for e in (None, "themes"))
    lists = model.recommend(test, 20)
    assert len(lists.merge(test)) > 1.2 * len(plain.recommend(test, 20).merge(test))
    monkeypatch.undo()
    storage.save(model, tmp_path / "model")
    assert_frame_equal(storage.load(tmp_path / "model").recommend(test, 20), lists)
