import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crossfold.errors import InputError
from crossfold.tagging import FoldCons, PopularMix
from crossfold.tagging.foldcons import ADAPT_SIDES, PCM_SIDES, ListEntries
from crossfold.tagging.paper.variants import (
    CONTROL_VARIANTS,
    ONE_SIDED_VARIANTS,
    RAW_VARIANTS,
    VARIANTS,
    count_inexact_lists,
    iter_variant_rankings,
)
from tagging.examples import TAGGINGS, id_strategy, make_taggings

# U(rock) = {ann, bob}, I(rock) = {a, b, c, d}. Live has both users and one item; pop, one user.
TRAIN = make_taggings("ann a rock live", "ann b rock", "bob c rock", "bob d rock", "bob e live pop")
COLUMNS = ["user", "item", "tag", "score"]

EXTERNAL_LISTS = st.lists(
    st.tuples(id_strategy("u", 2), id_strategy("i", 1), id_strategy("t", 9), st.integers(0, 12)),
    max_size=50,
).map(lambda rows: pd.DataFrame(rows, columns=COLUMNS))


def make_list(user="ann", item="e", **scores):
    return pd.DataFrame([(user, item, *entry) for entry in scores.items()], columns=COLUMNS)


def rerank_list(lists, k=5, **settings):
    top = FoldCons(**settings).fit(TRAIN).rerank(lists, k)
    return dict(zip(top["tag"], top["score"], strict=True))


@pytest.mark.parametrize(
    ("pcm", "live", "pop"), [("both", 5 / 8, 1 / 4), ("users", 1, 1 / 2), ("items", 1 / 4, 0)]
)
def test_rerank_hand_computed_pcm(pcm, live, pop):
    actual = rerank_list(make_list(rock=10, unseen=9, pop=8, live=7, nothing=0), pcm=pcm)
    assert actual == {"rock": 20, "live": 7 * (1 + live), "pop": 8 * (1 + pop), "unseen": 9}
    assert list(actual.values()) == sorted(actual.values(), reverse=True)


def test_rerank_ignores_log_score_offset():
    expected = pytest.approx({"rock": 2, "live": 1.625 * np.exp(-0.3), "unseen": np.exp(-0.1)})
    for best in (-900, 0, 900):
        lists = make_list(rock=best, unseen=best - 0.1, live=best - 0.3)
        assert rerank_list(lists, scale="log") == expected


def test_rerank_unknown_top_tag():
    assert rerank_list(make_list(unseen=3, pop=2, rock=1)) == {"unseen": 3, "pop": 2, "rock": 1}


def test_rerank_breaks_ties_by_rank():
    assert next(iter(rerank_list(make_list(rock=1, live=1)))) == "live"
    assert next(iter(rerank_list(make_list(rock=1, live=1).assign(rank=[1, 2])))) == "rock"


@pytest.mark.parametrize(
    ("user", "item", "adapt", "second"),
    [
        ("ann", "b", "user", "live"),
        ("bob", "a", "user", "pop"),  # bob has used both: no strict gain
        ("bob", "a", "item", "live"),
        ("ann", "b", "item", "pop"),
        ("ann", "a", "both", "live"),
        ("ann", "b", "both", "pop"),
    ],
)
def test_rerank_adapt_requires_strict_gain(user, item, adapt, second):
    lists = make_list(user, item, rock=10, pop=8, live=7)
    assert list(rerank_list(lists, k=2, adapt=adapt)) == ["rock", second]


@given(
    TAGGINGS,
    EXTERNAL_LISTS,
    st.integers(1, 5),
    *(st.sampled_from(list(options)) for options in (["linear", "log"], PCM_SIDES, ADAPT_SIDES)),
)
def test_rerank_prune_is_exact_and_keeps_top_tag(train, lists, k, scale, pcm, adapt):
    pruned, unpruned = (
        FoldCons(scale=scale, pcm=pcm, adapt=adapt, prune=prune).fit(train).rerank(lists, k)
        for prune in (True, False)
    )
    pd.testing.assert_frame_equal(pruned, unpruned)
    usable = lists if scale == "log" else lists[lists["score"] > 0]
    best = usable.sort_values(["user", "item", "score", "tag"], ascending=[True, True, False, True])
    best = best.drop_duplicates(["user", "item"])
    assert pruned["tag"][pruned["rank"] == 1].tolist() == best["tag"].tolist()


def test_rerank_matches_set_intersections(simulated, monkeypatch):
    monkeypatch.setattr("crossfold.tagging.foldcons.MAX_BLOCK_CELLS", 20)
    lists = PopularMix().fit(simulated).recommend(simulated.iloc[::50], k=8)
    sides = [simulated.groupby("tag")[side].agg(set) for side in ("user", "item")]
    best = lists.groupby(["user", "item"])["tag"].transform("first")
    pcm = [
        np.mean([len(sets[a] & sets[t]) / len(sets[a]) for sets in sides])
        for a, t in zip(best, lists["tag"], strict=True)
    ]
    actual = lists[COLUMNS[:3]].merge(FoldCons().fit(simulated).rerank(lists, k=8))
    np.testing.assert_allclose(actual["score"], lists["score"] * (1 + np.array(pcm)))


@pytest.mark.parametrize("scale", ["linear", "log"])
def test_iter_variant_rankings_matches_rerank(simulated, scale):
    lists = PopularMix().fit(simulated).recommend(simulated.iloc[::30], k=20)
    actual = {
        (name, k): rows
        for name, k, rows in iter_variant_rankings(simulated, lists, scale, [1, 3, 25])
    }
    variants = VARIANTS | ONE_SIDED_VARIANTS | (RAW_VARIANTS if scale == "log" else {})
    assert {name for name, _ in actual} == {*variants, *CONTROL_VARIANTS}
    for name, k in (key for key in actual if key[0] in variants):
        rows, (pcm, adapt) = actual[name, k], variants[name]
        settings = {"scale": "linear"} if name in RAW_VARIANTS else {"scale": scale, "pcm": pcm}
        model = FoldCons(adapt=adapt, **settings)
        expected = model.fit(simulated).rerank(lists, k)
        assert lists["tag"][rows[rows >= 0]].tolist() == expected["tag"].tolist()


def test_iter_variant_rankings_raw_negative_scores():
    lists = make_list(rock=-1, live=-1.1, unseen=-1.2)
    tops = {
        name: rows.tolist() for name, _, rows in iter_variant_rankings(TRAIN, lists, "log", [3])
    }
    assert tops["raw"] == [[0, 2, 1]]


def test_count_inexact_lists_truncated_at_candidate():
    lists = pd.concat(
        [make_list("a", x=9, y=8, z=4), make_list("b", x=9, y=8, z=3.9), make_list("c", x=9, y=8)]
    )
    entries = ListEntries.from_lists(lists, "linear")
    assert [count_inexact_lists(entries, k, depth=3) for k in (1, 2, 3)] == [0, 1, 2]


@pytest.mark.parametrize(
    ("lists", "message"),
    [
        (make_list(rock=1, pop=-1), "`score`.*negative.*`log`"),
        (make_list(rock=np.inf), "`score`.*finite"),
        (make_list(rock="high"), "`score`"),
        (make_list(rock=1, pop=2).assign(rank=[1, 2]), "`score`.*`rank`"),
        (make_list(rock=1).drop(columns="score"), "no `score` column"),
    ],
)
def test_rerank_invalid_lists(lists, message):
    with pytest.raises(InputError, match=message):
        rerank_list(lists)


def test_rerank_empty_lists_and_large_k():
    assert rerank_list(make_list()) == {}
    assert rerank_list(make_list(rock=1), k=10**12) == {"rock": 2}
    rankings = iter_variant_rankings(TRAIN, make_list(), "log", [2])
    assert {rows.shape for *_, rows in rankings} == {(0, 2)}
    assert count_inexact_lists(ListEntries.from_lists(make_list(), "log"), 2, depth=50) == 0
