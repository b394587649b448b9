from collections import Counter
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from scipy import sparse

from crossfold.core.ranking import select_top_k
from crossfold.data.simulate_tags import TagSimulator
from crossfold.errors import InputError
from crossfold.tagging import (
    BLLMP,
    FolkRank,
    PopularItem,
    PopularMix,
    PopularUser,
    Ranker,
    STRec,
    TagModel,
    TextKNN,
    TextMatch,
)
from crossfold.tagging.folksonomy import prune_below_kth
from crossfold.tagging.model_adapter import TagModelAdapter
from crossfold.tagging.models import pagerank
from crossfold.tagging.splits import hold_out_posts
from crossfold.tagging.task import TASK
from tagging.examples import TAGGINGS, get_tag_scores, id_strategy, make_taggings


def compute_shares(tags, weights=1.0):
    totals = pd.Series(weights, index=tags, dtype=float).groupby(level=0).sum()
    return totals / totals.sum()


@given(TAGGINGS, id_strategy("u", 6), id_strategy("i", 7))
def test_score_popular_and_bll_match_formulas(frame, user, item):
    earliest = frame.groupby(["user", "item"])["time"].transform("min")
    triples = frame.assign(time=earliest).drop_duplicates()
    own = triples[triples["user"] == user]
    by_user, by_item = (
        compute_shares(own["tag"]),
        compute_shares(triples["tag"][triples["item"] == item]),
    )

    def mix_shares(user_shares):
        return pytest.approx((0.3 * user_shares).add(0.7 * by_item, fill_value=0).to_dict())

    def compute_activations(now):
        return compute_shares(own["tag"], (np.abs(own["time"].to_numpy() - now) + 1.0) ** -0.5)

    assert get_tag_scores(PopularUser().fit(frame), user, item) == pytest.approx(by_user.to_dict())
    assert get_tag_scores(PopularItem().fit(frame), user, item) == pytest.approx(by_item.to_dict())
    assert get_tag_scores(PopularMix(user_weight=0.3).fit(frame), user, item) == mix_shares(by_user)
    bll = BLLMP(user_weight=0.3).fit(frame)
    assert get_tag_scores(bll, user, item, time=2) == mix_shares(compute_activations(2))
    assert get_tag_scores(bll, user, item) == mix_shares(compute_activations(earliest.max()))


@given(TAGGINGS, id_strategy("u", 6), id_strategy("i", 7))
def test_score_folkrank_matches_pagerank_difference(frame, user, item):
    triples = frame[["user", "item", "tag"]].drop_duplicates().to_numpy()
    nodes = sorted(set(triples.ravel()))
    edges = Counter((a, b) for triple in triples for a in triple for b in triple if a != b)
    weights = np.array([[edges[a, b] for b in nodes] for a in nodes])

    def compute_pagerank(preference):
        walk = np.eye(len(nodes)) - 0.7 * weights / weights.sum(axis=0)
        return np.linalg.solve(walk, 0.3 * preference / preference.sum())

    users, items = frame["user"].nunique(), frame["item"].nunique()
    extra = np.array([users * (node == user) + items * (node == item) for node in nodes])
    gains = (compute_pagerank(1 + extra) - compute_pagerank(np.ones(len(nodes)))) * (
        1 + extra
    ).sum()
    actual = get_tag_scores(FolkRank(tolerance=0, **FolkRank.paper_settings).fit(frame), user, item)
    for node, gain in zip(nodes, gains / (users + items), strict=True):
        if node.startswith("t"):
            assert actual.get(node, 0) == pytest.approx(max(gain, 0), abs=1e-5)


def test_compute_local_ranks_approximates_exact(simulated, monkeypatch):
    monkeypatch.setattr(pagerank, "HUB_COUNT", 20)
    queries = pd.concat([simulated.head(300), make_taggings("nobody nothing x")])
    exact, local = (
        FolkRank(exact_edges=edges).fit(simulated).recommend(queries, 5) for edges in (None, 1)
    )
    both = exact.merge(local, on=["user", "item", "tag"])
    assert len(both) > 0.99 * len(exact) and len(local) == len(exact)
    assert 0 < (both["score_x"] - both["score_y"]).abs().max() < 2e-4


def test_local_walk_scores_only_hubs_and_reachable_tags(monkeypatch):
    monkeypatch.setattr(pagerank, "HUB_COUNT", 2)
    posts = make_taggings(*(f"u{n} i{n} a{n} b{n}" for n in range(200)))
    model = FolkRank(exact_edges=1).fit(posts)
    preferences = sparse.eye_array(5, model.transitions.shape[0], format="csr")
    walk = model._get_pagerank()
    ranks = walk.compute_local_ranks(preferences)
    assert np.diff(ranks.indptr).max() <= 4
    assert ranks.toarray() == pytest.approx(walk.compute_exact_ranks(preferences), abs=1e-4)


@pytest.mark.parametrize("cls", [STRec, FolkRank, TextKNN, TextMatch, partial(Ranker, posts=200)])
def test_compute_shared_preserves_lists(cls):
    simulator = TagSimulator(users=30, items=40, tags=50, posts=300)
    train, test = hold_out_posts(simulator.generate_taggings(), "random_post", 0)
    training = {"taggings": train, "items": simulator.generate_item_texts(train)}
    adapter, cached, uncached = TagModelAdapter(TASK), cls(), cls().fit(train, training["items"])
    adapter.fit(cached, {**training, "taggings": train.head(200)})
    adapter.request_lists(cached, test, 5)
    adapter.fit(cached, training)
    for name in set(uncached.inference_settings) & set(uncached.search):
        for value in uncached.search[name][:2]:
            setattr(cached, name, value)
            setattr(uncached, name, value)
            for queries in (test, test.assign(text="t1 t2"), test.assign(item=test["item"][0])):
                expected = uncached.recommend(queries, 5)
                assert adapter.request_lists(cached, queries, 5).equals(expected)


@pytest.mark.parametrize("k", [1, 5, 300])
def test_prune_below_kth_preserves_top_k(k):
    scores = np.random.default_rng(k).integers(-3, 30, (20, 200)).astype(float)
    scores[scores == 7], scores[0, 3:] = np.nan, np.nan
    scores = sparse.csr_array(scores)
    np.testing.assert_array_equal(
        select_top_k(prune_below_kth(scores, k), k), select_top_k(scores, k)
    )


def test_recommend_user_subclass():
    @dataclass(kw_only=True, eq=False)
    class Overall(TagModel):
        def learn(self, data):
            self.uses = data.post_tags.sum(axis=0)

        def score(self, queries):
            return np.tile(self.uses, (len(queries.user), 1))

    model = Overall().fit(make_taggings("u a z y x", "u a y", "v a z"))
    queries = pd.DataFrame({"user": [7, 7], "item": "a", "time": [np.nan, 4], "note": "ignored"})
    assert model.recommend(queries, k=2).to_numpy().tolist() == [
        ["7", "a", 1, "z", 2.0],
        ["7", "a", 2, "x", 1.0],
    ]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: BLLMP().fit(make_taggings("u a x")), "BLLMP.*`time`"),
        (lambda: STRec().fit(make_taggings()), "`taggings` is empty"),
        (lambda: STRec().recommend(make_taggings("u a x")), "STRec.*`fit`"),
        (
            lambda: STRec().fit(make_taggings("u a x")).recommend(make_taggings("u a x"), k=0),
            "`k`.*0",
        ),
    ],
)
def test_fit_and_recommend_invalid_input(call, message):
    with pytest.raises(InputError, match=message):
        call()
