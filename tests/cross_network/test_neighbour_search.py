import numpy as np
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from scipy import sparse

from crossfold.core.ranking import select_top_k
from crossfold.cross_network import TBKNN, TextKNN, whole_history
from crossfold.cross_network.neighbour_search import NeighbourSearch
from crossfold.data.simulate_networks import NetworkSimulator
from crossfold.topics import NoTopics

MAX_EXACT_USERS = "crossfold.cross_network.neighbour_search.MAX_EXACT_USERS"


@pytest.mark.parametrize(("effort", "min_recall"), [(None, 1), (10**6, 1), (300, 0.9), (1, 0)])
def test_find_neighbours_gives_exact_scores_without_own_row(effort, min_recall, monkeypatch):
    monkeypatch.setattr(MAX_EXACT_USERS, 0)
    vectors = sparse.random_array((400, 60), density=0.12, format="csr", rng=0).power(3)
    similarity = (vectors @ vectors.T).toarray() * ~np.eye(400, dtype=bool)
    found = NeighbourSearch(vectors).find_neighbours(vectors, np.arange(400), 5, effort).toarray()
    assert_allclose(found[found > 0], similarity[found > 0], rtol=1e-6)
    assert np.count_nonzero(found, axis=1).max() <= 5
    row, _, column, _ = select_top_k(np.where(similarity > 0, similarity, -np.inf), 5)
    assert (found[row, column] > 0).mean() >= min_recall


@pytest.mark.parametrize("model", [TextKNN, TBKNN])
def test_effort_changes_lists_only_among_many_users(model, monkeypatch):
    tables = NetworkSimulator(users=80, items=100, posts=400, interactions=1500).generate_tables()
    history, _ = whole_history(*tables[:2], topics=NoTopics())

    def recommend(effort, users=history.users.ids):
        return model(neighbours=5, effort=effort).fit(history).recommend(users, 5)

    expected = recommend(None)
    assert_frame_equal(recommend(20), expected)
    monkeypatch.setattr(MAX_EXACT_USERS, 0)
    assert_frame_equal(recommend(10**6), expected)
    pruned = recommend(20)
    assert not pruned.equals(expected)
    assert_frame_equal(recommend(20, history.users.ids[:1]), pruned[:5])
