from typing import get_args

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from benchmarks.tagging import compute_f1
from crossfold import storage
from crossfold.core import listwise
from crossfold.tagging import PITF, Folksonomy, PopularMix, Ranker
from crossfold.tagging.ranker import statistics
from crossfold.tagging.ranker.candidates import CandidateSet
from crossfold.tagging.ranker.features import FEATURE_GROUPS, compute_features
from crossfold.tagging.ranker.kernels import QueryGroups, pool_rows
from crossfold.tagging.ranker.model import FeatureGroup
from crossfold.tagging.ranker.statistics import TaggingStatistics
from crossfold.tagging.ranker.timeline import Timeline
from crossfold.tagging.ranker.training_data import iter_holdouts
from crossfold.tagging.splits import extract_queries, hold_out_posts
from tagging.examples import TAGGINGS, get_tag_scores, make_taggings


@pytest.fixture(scope="module")
def split(simulated):
    return hold_out_posts(simulated, "random_post", 0)


@pytest.fixture(scope="module")
def ranker(split):
    return Ranker().fit(split[0])


def test_pool_rows_and_compute_dots_match_dense():
    rng = np.random.default_rng(0)
    left, right = (rng.random((n, 9)) * (rng.random((n, 9)) < 0.4) for n in (5, 7))
    rows, columns = (
        QueryGroups.from_pairs(*(rng.random((5, n)) < 0.5).nonzero(), 5) for n in (7, 9)
    )
    weights = rng.random((2, len(rows.members)))
    actual = rows.compute_dots(sparse.csr_array(left), sparse.csr_array(right))
    np.testing.assert_allclose(actual, (left @ right.T)[rows.query, rows.members], rtol=1e-5)

    same_query = rows.query[:, None] == columns.query
    terms = weights[..., None] * right[np.ix_(rows.members, columns.members)] * same_query
    for use_max, expected in ((False, terms.sum(axis=1)), (True, terms.max(axis=1))):
        actual = pool_rows(sparse.csr_array(right), rows, list(weights), columns, use_max)
        np.testing.assert_allclose(actual, expected, rtol=1e-5)


@given(
    st.lists(st.tuples(st.integers(0, 2), st.integers(-5, 5)), min_size=1, max_size=25),
    st.integers(-1, 3),
    st.integers(-7, 7),
    st.integers(1, 30),
)
def test_find_nearby_posts_matches_definition(posts, query_owner, query_time, limit):
    owner, time = np.array(posts).T
    actual, age, steps = Timeline.from_posts(owner, time).find_nearby_posts(
        np.array([query_owner]), np.array([query_time]), limit
    )
    assert len(set(actual.members)) == min(limit, (owner == query_owner).sum())
    assert (owner[actual.members] == query_owner).all()
    times = sorted({query_time, *time[owner == query_owner]})
    assert steps.tolist() == [
        times.index(t) - times.index(query_time) for t in time[actual.members]
    ]
    assert age.tolist() == np.abs(time[actual.members] - query_time).tolist()
    assert len(steps) == 0 or np.abs(steps).min() <= 1


def test_compute_features_hand_computed():
    posts = make_taggings("u a x y", "u b x", "v a y z", "v b z", "v c x z", "w c z", "u c x")
    times = posts["item"].map({"a": 0, "b": 90, "c": 100})
    data = Folksonomy.from_taggings(posts.assign(time=times))
    stats = TaggingStatistics(data.take_posts(np.array([0, 1, 3, 4, 5, 6])))
    candidates = CandidateSet(stats, data.get_queries([2]), 9)
    actual = pd.DataFrame(compute_features(candidates), index=candidates.get_tag_ids())
    expected = {
        "user_share": [1, 1 / 2, 0],
        "item_share": [1 / 2, 0, 1],
        "user_near": [1, (1 / 3) / (1 / 2 + 1 / 3), 0],
        "user_declined": [0, 0, 2],
        "user_invented": [2, 0, 0],
        "taggers_withheld": [0, 1, 0],
    }
    for name, values in expected.items():
        np.testing.assert_allclose(actual.loc[["x", "y", "z"], name], values, atol=1e-6)


def test_compute_context_gradients_matches_finite_differences():
    rng = np.random.default_rng(0)
    weights = listwise.ContextWeights(
        *(rng.normal(0, 0.2, w.shape) for w in listwise.initialise_context_weights(3, rng))
    )
    prior = rng.random((4, 5)) * [1, 1, 1, 1, 0]
    lists = listwise.PaddedLists(rng.normal(size=(4, 5, 3)), prior, (prior > 0.5) * 0.8)

    def compute_loss():
        log_shares = listwise.run_context_forward(weights, lists.features, prior).log_shares
        return -(lists.gain[:, :4] * log_shares[:, :4]).sum()

    for weight, gradient in zip(
        weights, listwise.compute_context_gradients(weights, lists), strict=True
    ):
        delta, before = 1e-8 * rng.normal(size=weight.shape), compute_loss()
        weight += delta
        assert compute_loss() - before == pytest.approx((gradient * delta).sum(), rel=1e-4, abs=0)


@given(TAGGINGS)
def test_iter_holdouts_disjoint_posts(frame):
    for training_posts, query_posts in iter_holdouts(
        Folksonomy.from_taggings(frame), 100, np.random.default_rng(0)
    ):
        assert len(training_posts) and len(query_posts)
        assert not set(training_posts) & set(query_posts)


@pytest.mark.parametrize("columns", [["user", "item", "tag", "time"], ["user", "item", "tag"]])
def test_recommend_outperforms_components(simulated, columns):
    is_test = simulated.groupby(["user", "item"]).ngroup() % 4 == 0
    train, test = simulated.loc[~is_test, columns], simulated[is_test]
    f1, *others = (
        compute_f1(model.fit(train).recommend(test), test, 5)
        for model in (Ranker(), PopularMix(), PITF())
    )
    assert f1 > max(others)


def test_recommend_independent_of_batch_threads_and_saving(split, ranker, tmp_path):
    train, test = split
    lists = ranker.recommend(test)
    individual = [ranker.recommend(extract_queries(test).iloc[[n]]) for n in range(25)]
    individual = pd.concat(individual, ignore_index=True)
    pd.testing.assert_frame_equal(individual, lists.head(len(individual)), check_exact=True)
    storage.save(Ranker(threads=3).fit(train.iloc[::-1]), tmp_path / "model")
    reloaded = storage.load(tmp_path / "model").recommend(test)
    pd.testing.assert_frame_equal(reloaded, lists, check_exact=True)


def test_recommend_ignores_features_added_after_fit(split, ranker, monkeypatch):
    before = ranker.recommend(split[1])
    monkeypatch.setitem(FEATURE_GROUPS, "later", lambda candidates: [("later", candidates.rank)])
    pd.testing.assert_frame_equal(ranker.recommend(split[1]), before, check_exact=True)
    assert Ranker(epochs=1).fit(split[0]).features == [*ranker.features, "later"]


def test_recommend_unknown_user_and_item(split, ranker):
    user, item = split[0].loc[0, ["user", "item"]]
    for query in ((user, "new"), ("new", item), ("new", "new")):
        assert len(get_tag_scores(ranker, *query)) >= 10


@settings(max_examples=12)
@given(TAGGINGS, st.booleans())
def test_recommend_tiny_data(frame, timed):
    model = Ranker().fit(frame if timed else frame.drop(columns="time"))
    lists = model.recommend(frame)
    assert np.isfinite(lists["score"]).all()
    assert (lists["rank"] == 1).sum() == len(extract_queries(frame))
    assert model.recommend(frame.head(0)).empty


def test_recommend_constant_features():
    posts = make_taggings(*(f"u{number // 2} i{number} same" for number in range(60)))
    assert list(get_tag_scores(Ranker().fit(posts), "u0", "new")) == ["same"]


@pytest.mark.parametrize("post_count", [1, 2000])
def test_compute_associations_linear_size(post_count, monkeypatch):
    monkeypatch.setattr(statistics, "MIN_PAIR_BUDGET", 0)
    large = pd.DataFrame(
        {"user": np.arange(2000) % post_count, "item": "large", "tag": range(2000)}
    )
    small = pd.DataFrame({"user": "ann", "item": "song", "tag": ["jazz", "sax"]})
    data = Folksonomy.from_taggings(pd.concat([large.astype(str), small]))
    jazz, sax = data.tags.encode(["jazz", "sax"])
    for matrix in TaggingStatistics(data).to_saved():
        assert matrix.nnz <= statistics.PAIRS_PER_TAGGING * data.post_tags.nnz
        assert matrix[jazz, sax] == 1 / (1 + 3)


def test_compute_associations_exact_within_budget(split):
    stats = TaggingStatistics(Folksonomy.from_taggings(split[0]))
    sets = stats.item_tag_mask.toarray()
    expected = sets.T @ sets / (sets.sum(axis=0) + 3)[:, None]
    np.fill_diagonal(expected, 0)
    expected[expected < statistics.MIN_ASSOCIATION] = 0
    np.testing.assert_allclose(stats.item_associations.toarray(), expected, rtol=1e-6)


def test_feature_groups_stable_keys():
    assert get_args(FeatureGroup) == (
        *("counts", "time", "similar_items", "similar_users", "adoption", "association", "tag"),
        *("spelling", "variants", "similar_texts", "words", "new_word"),
        *("similar_embeddings", "tag_embeddings"),
    )
