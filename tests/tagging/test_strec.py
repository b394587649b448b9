import numpy as np
import pytest
from scipy import sparse

from crossfold.tagging import STRec
from crossfold.tagging.models import proximity, strec
from crossfold.tagging.models.proximity import DiceNetwork
from tagging.examples import get_tag_scores, make_taggings

COMPILED = proximity._select_strongest_edges
INTERPRETED = COMPILED.py_func  # which reads the number of bins anew


def test_score_hand_computed():
    # A chain: dice(ann, bob) = 2/3, dice(bob, cat) = 1/2 and dice(cat, dan) = 2/3.
    posts = make_taggings(
        "ann a x", "bob a x", "bob b x", "cat b x", "cat c rock pop", "dan c rock"
    )
    cat, dan = 2 / 3 * 1 / 2, 2 / 3 * 1 / 2 * 2 / 3
    model = STRec().fit(posts)
    expected = {"rock": 0.05 * 2 + 0.95 * (cat + dan), "pop": 0.05 + 0.95 * cat}
    assert get_tag_scores(model, "ann", "c") == pytest.approx(expected)
    assert get_tag_scores(model, "nobody", "c") == pytest.approx({"rock": 0.1, "pop": 0.05})
    assert get_tag_scores(model, "ann", "nothing") == {}


def test_taggers_of_a_popular_item_are_sampled_without_bias(monkeypatch):
    monkeypatch.setattr(strec, "MAX_TAGGERS", 100)
    posts = make_taggings("ann b x", *(f"u{n} {item} x" for n in range(400) for item in "ab"))
    sampled, exact = (STRec(effort=effort).fit(posts) for effort in (1000, None))
    assert np.diff(sampled.item_posts.indptr).tolist() == [100, 100]
    assert np.diff(sampled.network.item_users[0]).tolist() == [100, 100]
    assert np.diff(exact.item_posts.indptr).tolist() == [400, 401]
    expected = {"x": 400 * (0.05 + 0.95 * 2 / 3)}
    assert get_tag_scores(exact, "ann", "a") == pytest.approx(expected)
    assert get_tag_scores(sampled, "ann", "a") == pytest.approx(expected)


@pytest.mark.parametrize("stored", [1, 3, 256])
@pytest.mark.parametrize("density", [0.02, 0.06, 0.3])
@pytest.mark.parametrize("bins", [8, proximity.BIN_COUNT])
def test_compute_proximity_matches_floyd_warshall(stored, density, bins, monkeypatch):
    monkeypatch.setattr(proximity, "BLOCK_USERS", 16)
    monkeypatch.setattr(proximity, "BIN_COUNT", bins)
    monkeypatch.setattr(
        proximity, "_select_strongest_edges", INTERPRETED if bins == 8 else COMPILED
    )
    rng = np.random.default_rng(stored)
    tagged = rng.random((50, 60)) < density * rng.exponential(size=(50, 1))
    tagged[np.arange(50), rng.integers(60, size=50)] = True
    sizes = tagged.sum(axis=1)
    best = 2 * (tagged.astype(int) @ tagged.T) / (sizes + sizes[:, None])
    for via in range(50):
        best = np.maximum(best, np.outer(best[:, via], best[via]))

    network = DiceNetwork.from_user_items(*map(sparse.csr_array, (tagged, tagged.T)), stored)
    sources = np.repeat(np.arange(50, dtype=np.int32), 6)
    starts = np.append(0, np.cumsum(rng.integers(0, 9, len(sources)))).astype(np.int32)
    targets = rng.integers(50, size=starts[-1], dtype=np.int32)
    expected = best[np.repeat(sources, np.diff(starts)), targets]
    actual = network.compute_proximity(sources, starts, targets, None)
    np.testing.assert_allclose(actual, expected, rtol=1e-12)
    assert np.diff(network.stored_edges[0]).max() <= stored

    direct = 2 * (tagged.astype(int) @ tagged.T) / (sizes + sizes[:, None])
    lower_bound = direct[np.repeat(sources, np.diff(starts)), targets]
    for effort in (1, 200):  # a truncated search still finds real paths, and all direct ones
        actual = network.compute_proximity(sources, starts, targets, effort)
        assert (lower_bound <= actual + 1e-12).all() and (actual <= expected + 1e-12).all()
    assert (network.compute_proximity(sources, starts, targets, 1) < expected).any()
