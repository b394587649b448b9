"""Behaviour specific to cross-network models: cold start, source networks and ablations."""

import re
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from crossfold import cross_network, storage
from crossfold.cross_network import (
    ACNRS,
    EASE,
    TBKNN,
    ContentMatch,
    CrossNetworkModel,
    ItemKNN,
    Proposed,
    ProposedAsPrinted,
    Ranker,
    TextKNN,
    TimeMF,
    TimePop,
    Unified,
    recommend_from_posts,
    whole_history,
)
from crossfold.cross_network.ranker.period.snapshot import RankerSnapshot
from crossfold.data.simulate_networks import NetworkSimulator
from crossfold.errors import InputError
from crossfold.topics import NoTopics, TwitterLDA

SOURCE_MODELS = [Unified, ACNRS, Proposed, ProposedAsPrinted, TextKNN]
COLD_START_MODELS = [TimePop, *SOURCE_MODELS, ContentMatch, Ranker]
MODELS = [*COLD_START_MODELS, TBKNN, TimeMF, EASE, ItemKNN]
FAST_SETTINGS = {
    Ranker: {"cutoffs": 2, "updates": 20},
    ProposedAsPrinted: {"beta": 0.1, "passes": 1},
}


def build_model(model, **settings):
    return model(**FAST_SETTINGS.get(model, {}) | settings)


@pytest.fixture(scope="module")
def two_sources(tables, study_of):
    source, target, items = tables
    return study_of([source[::2], source[1::2]], target, items)


@pytest.mark.parametrize("model", COLD_START_MODELS)
def test_recommend_from_posts_after_load_matches_new_user(model, two_sources, tmp_path):
    history, posts = two_sources.history, two_sources.posts
    fitted, users = build_model(model).fit(history), history.get_group_users("new")[:5]
    storage.save((fitted, two_sources.content.topic_model), tmp_path / "model")
    posts = posts[posts["user"].isin(users) & (posts["time"] < history.edges[-1])]
    lists = recommend_from_posts(*storage.load(tmp_path / "model"), posts, k=5)
    assert len(lists) == 25
    assert_frame_equal(lists, fitted.recommend(users, k=5), rtol=1e-3)


def test_recommend_from_posts_undated_and_late_posts_use_last_interval(study):
    model, end = Proposed().fit(study.history), study.history.edges[-1]
    posts = study.posts[["text"]][:4].assign(user=7)

    def recommend_posts(posts):
        return recommend_from_posts(model, study.content.topic_model, posts)

    undated = recommend_posts(posts)
    for time in end - 1, "2030-01-01", None, [end + 5, np.nan, end - 1, np.nan]:
        assert_frame_equal(recommend_posts(posts.assign(time=time)), undated)
    assert not recommend_posts(posts.assign(time=end - 200 * 86_400)).equals(undated)
    assert_frame_equal(recommend_posts(posts.assign(text="?")), model.recommend([7]))
    assert recommend_posts(posts[:0]).empty
    with pytest.raises(InputError, match=r"`network`.*0 to 0"):
        recommend_posts(posts.assign(network=1))
    with pytest.raises(InputError, match=r"TBKNN.*`serves_new`"):
        recommend_from_posts(TBKNN().fit(study.history), study.content.topic_model, posts)


@pytest.mark.parametrize("model", MODELS)
def test_recommend_independent_of_threads_and_batch(model, study):
    users = study.history.users.ids
    batched = build_model(model).fit(study.history).recommend(users, k=200)
    fitted = build_model(model, threads=2).fit(study.history)
    individual = pd.concat(
        [fitted.recommend([user], k=200) for user in users[:6]], ignore_index=True
    )
    assert_frame_equal(individual, batched[: len(individual)], check_exact=True)
    assert batched.merge(study.history.interactions()).empty
    assert len(batched) == np.prod(fitted.seen.shape) - fitted.seen.nnz


@pytest.mark.parametrize(
    "model",
    [
        TimePop(),
        TimeMF(),
        Unified(),
        TBKNN(),
        TextKNN(),
        ItemKNN(neighbours=2),
        ItemKNN(),
        Ranker(cutoffs=2, updates=20),
    ],
    ids=lambda model: type(model).__name__,
)
def test_select_top_k_override_matches_scores(model, study, monkeypatch):
    monkeypatch.setattr("crossfold.core.dense_top_k.INITIAL_COLUMN_COUNT", 8)
    fitted, users = model.fit(study.history), study.history.users.ids
    fast_lists = [fitted.recommend(users, k) for k in (2, 40)]
    monkeypatch.setattr(type(model), "_select_top_k", CrossNetworkModel._select_top_k)
    for k, lists in zip((2, 40), fast_lists, strict=True):
        assert_frame_equal(lists, fitted.recommend(users, k), check_exact=True)


def test_recommend_uses_overridden_score(study):
    class NegatedTimePop(TimePop):
        def score(self, users):
            return -super().score(users)

    assert NegatedTimePop().fit(study.history).recommend(study.history.users.ids)["score"].max() < 0


@pytest.mark.parametrize("model", [Proposed, Unified, TextKNN])
def test_fit_unaffected_by_history_cache(model, study):
    for other in Proposed(gamma=3), TextKNN(text_half_life=3), Unified(), Proposed(relative=False):
        other.fit(study.history)
    users, fresh = study.history.users.ids, deepcopy(study.history)
    cached, uncached = (model().fit(each).recommend(users) for each in (study.history, fresh))
    assert_frame_equal(cached, uncached, check_exact=True)


@pytest.mark.parametrize("model", MODELS)
def test_recommend_on_minimal_history(model):
    source = pd.DataFrame({"user": [3], "time": [5], "text": ["tea"]})
    target = pd.DataFrame({"user": [1, 2], "item": ["x", "x"], "time": [5, 5], "text": "tea"})
    history, _ = whole_history(source, target, topics=TwitterLDA(topics=2, sweeps=1))
    lists = model().fit(history).recommend([1, 2, 3, 4])
    assert lists[["user", "item"]].to_numpy().tolist() == [["3", "x"], ["4", "x"]]


@pytest.mark.parametrize("model", [EASE, TextKNN, Ranker])
def test_recommend_serves_non_anchor_users(model, study):
    lists = build_model(model, anchors=7).fit(study.history).recommend(study.history.users.ids, k=3)
    assert len(lists) == 3 * len(study.history.users)
    assert lists.groupby("user")["item"].sum().nunique() > 7


def test_text_knn_caveat_reports_sampling(study):
    assert TextKNN().fit(study.history).caveat == ""
    assert "the 7 most active of 38 users" in TextKNN(anchors=7).fit(study.history).caveat


def test_content_match_scores_items_without_interactions():
    texts = {"green": "green tea", "black": "black tea", "sax": "jazz sax", "piano": "jazz piano"}
    items = pd.DataFrame({"item": list(texts), "text": list(texts.values()), "time": "2024-01-01"})
    target = pd.DataFrame({"user": ["ann", "bo"], "item": ["green", "sax"], "time": "2024-01-02"})
    source = pd.DataFrame({"user": ["ann", "cy"], "text": "piano", "time": "2024-01-02"})

    def get_top_item(source, user, **settings):
        history, _ = whole_history(source, target, items, topics=NoTopics())
        lists = ContentMatch(popularity=0, **settings).fit(history).recommend(user)
        return tuple(lists.loc[0, ["item", "score"]])

    shared, own = np.log(1 + 4 / 2) ** 2, np.log(1 + 4 / 1) ** 2  # squared weights of two words
    assert get_top_item(None, "ann") == ("black", pytest.approx(shared / (shared + own) / 2))
    assert get_top_item(source, "cy") == ("piano", pytest.approx((own / (shared + own)) ** 0.5 / 2))
    assert [get_top_item(source, "ann", post_weight=w)[0] for w in (0.1, 0.9)] == ["black", "piano"]


def test_proposed_as_printed_sets_diverged(study):
    model = ProposedAsPrinted().fit(study.history)
    assert model.diverged and model.recommend(study.history.users.ids).empty


def test_proposed_ablations_change_lists(study):
    new = study.history.get_group_users("new")
    full = Proposed().fit(study.history).recommend(new)
    for change in {"beta": 0}, {"gamma": 0}, {"learn_time": False}, {"relative": False}:
        assert not Proposed(**change).fit(study.history).recommend(new).equals(full)
    target_only = Proposed(use_source=False).fit(study.history).recommend(new, k=5)
    assert target_only["item"].nunique() == 5


def test_ranker_popularity_excludes_query_user(study):
    history, user = study.history, int(np.flatnonzero(~study.history.is_new)[0])
    seen = history.matrix().toarray()
    votes = RankerSnapshot.from_history(history, 100, 1).item_features
    items = np.arange(seen.shape[1])
    counts = np.exp(votes.compute_features(np.full(len(items), user), items)["item: all"])
    assert counts.round().tolist() == (seen.sum(axis=0) - seen[user]).tolist()


def test_ranker_reads_only_trained_features(study, monkeypatch):
    model, users = build_model(Ranker).fit(study.history), study.history.users.ids
    before, features = model.recommend(users), RankerSnapshot.compute_pair_features
    monkeypatch.setattr(
        RankerSnapshot, "compute_pair_features", lambda *a: {"later": a[-1]} | features(*a)
    )
    assert_frame_equal(model.recommend(users), before, check_exact=True)
    refitted = build_model(Ranker).fit(study.history)
    assert refitted.strategy.features["new"] == ["later", *model.strategy.features["new"]]


@pytest.mark.parametrize("overlap", [0.0, 1.0])
def test_posts_help_new_users_only_with_overlap(overlap, study_of):
    simulator = NetworkSimulator(users=500, posts=12_000, interactions=16_000, overlap=overlap)
    study = study_of(*simulator.generate_tables(), number=1, topics=20)
    test = study.get_test(1).query("group == 'new'")

    def count_hits(model):
        return len(model.fit(study.history).recommend(test, k=20).merge(test))

    popularity = max(count_hits(TimePop()), count_hits(Proposed(use_source=False)))
    for model in Proposed(), TextKNN(neighbours=30), Ranker(cutoffs=4, updates=100):
        gain = count_hits(model) / popularity
        assert gain > 1.3 if overlap else gain < 1.2, f"{model} gains {gain:.2f}"


def test_defaults_stay_near_popularity_with_uninformative_texts():
    rng, item_weights = np.random.default_rng(0), 1 / np.arange(2, 1002)

    def generate_rows(count, **columns):
        times = 1_700_000_000 + rng.integers(280 * 86_400, size=count)
        return pd.DataFrame({"user": rng.integers(3000, size=count), "time": times, **columns})

    def generate_texts(count):
        return [f"word{number} " * 3 for number in rng.integers(200, size=count)]

    target = generate_rows(5000, item=rng.choice(1000, 5000, p=item_weights / item_weights.sum()))
    items = pd.DataFrame({"item": range(1000), "text": generate_texts(1000)})
    topics = TwitterLDA(topics=30, sweeps=5)
    history, _ = whole_history(
        generate_rows(4000, text=generate_texts(4000)), target, items, topics=topics
    )

    def compute_expected_hits(model):
        lists = (
            model.fit(history).recommend(history.get_group_users(g), 10)
            for g in ("existing", "new")
        )
        return np.array([item_weights[each["item"].astype(int)].sum() for each in lists])

    popularity = compute_expected_hits(TimePop())
    for model in Proposed(), ACNRS(), Unified():
        assert (compute_expected_hits(model) > [0.55, 0.85] * popularity).all(), model
    assert (compute_expected_hits(Proposed(shrink=0)) < 0.5 * popularity).all()


@pytest.mark.parametrize("model", MODELS[:-1])  # ItemKNN's default has no number of neighbours
def test_search_is_sorted_and_contains_default(model):
    for name, values in model.search.items():
        assert values == sorted(set(values)) and getattr(model(), name) in [*values, "auto"]


def test_recommend_rejects_wrong_score_shape(study):
    @dataclass(kw_only=True, eq=False)
    class WrongShape(CrossNetworkModel):
        def learn(self, history):
            self.size = len(history.catalogue) + 1

        def score(self, users):
            return np.ones((len(users), self.size))

    with pytest.raises(InputError, match=r"WrongShape.score.*shape \(\d+, \d+\)"):
        WrongShape().fit(study.history).recommend(study.history.users.ids)


def test_docs_examples_run(tables):
    manual = (Path(__file__).parents[2] / "docs" / "cross-network.md").read_text()
    names = dict(zip(["source", "target", "items"], tables, strict=True), __name__=__name__)
    names["posts"] = tables[0][:3].assign(user="someone")
    for example in re.findall(r"```python\n(.*?)```", manual, re.DOTALL):
        exec(example, names)
    assert [len(names[name]) for name in ("lists", "welcome")] == [20, 10]
    assert isinstance(names["model"], cross_network.Ranker)
