import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import sparse

from crossfold.core.pruned_products import Postings
from crossfold.core.ranking import select_top_k
from crossfold.core.sparse_kernels import get_csr_arrays
from crossfold.cross_network.neighbours import normalise_rows
from crossfold.cross_network.ranker.period.candidate_top_k import (
    ItemPrior,
    merge_lists,
    select_dense_top_k,
)
from crossfold.cross_network.ranker.period.kernels import get_pair_values, match_texts


def build_random_matrix(rows, columns, density=0.3, seed=0):
    return sparse.random_array((rows, columns), density=density, format="csr", rng=rows + seed)


def multiply_pruned(queries, matrix, budget):
    indptr, indices, values = Postings.from_matrix(matrix).multiply(get_csr_arrays(queries), budget)
    return sparse.csr_array((values, indices, indptr), (queries.shape[0], matrix.shape[1]))


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.integers(0, 99), st.sampled_from([0, 0.05, 0.5, 1]), st.integers(1, 300))
def test_multiply_stays_in_budget_and_is_exact_within_it(seed, density, budget):
    queries = build_random_matrix(9, 12, seed=seed)
    matrix = build_random_matrix(12, 200, density, seed)
    expected = (normalise_rows(queries) @ matrix).toarray()
    assert_allclose(multiply_pruned(queries, matrix, None).toarray(), expected, rtol=1e-5)
    actual = multiply_pruned(queries, matrix, budget).toarray()
    is_exact = queries.sign() @ np.diff(matrix.indptr) <= budget
    assert_allclose(actual[is_exact], expected[is_exact], rtol=1e-5)
    assert (actual <= expected + 1e-5).all()
    assert (np.count_nonzero(actual, axis=1) <= budget + np.diff(queries.indptr) / 2).all()


def test_multiply_reads_largest_entries_of_strongest_rows():
    matrix = sparse.csr_array([[1, 3, 2, 0, 0, 0], [0, 0, 0, 1, 3, 2]])
    product = multiply_pruned(sparse.csr_array([[0.1, 1]]), matrix, budget=2)
    assert product.indices.tolist() == [4, 5]


@pytest.mark.parametrize("width", [1, 9, 700])
@pytest.mark.parametrize("values", [4, 10**6])
def test_candidate_top_k_matches_select_top_k(width, values):
    rng = np.random.default_rng(width)
    scores = np.asarray(rng.integers(-2, values, size=(8, width)), np.float32)
    prior, items = ItemPrior.from_scores(rng.integers(2, size=width) / 2), rng.permutation(width)
    is_excluded = rng.random((8, width)) < np.linspace(0, 1, 8)[:, None]
    positive, excluded = (
        get_csr_arrays(sparse.csr_array(m)) for m in (scores.clip(0), is_excluded)
    )
    for top, expected in [
        (prior.select_top_k(positive, excluded, 6), scores.clip(0) + prior.scores),
        (prior.select_top_k(None, excluded, 6), prior.scores),
        (select_dense_top_k(scores[:, items], items, is_excluded[:, items], 6), scores),
    ]:
        cells = select_top_k(np.where(is_excluded, -np.inf, expected), 6)
        assert top[top >= 0].tolist() == cells.column.tolist()


def test_merge_lists_numbers_distinct_pairs():
    rows, items, indices = merge_lists(np.array([[2, 0, 2], [-1, -1, -1], [0, -1, 1]], np.int32), 3)
    assert (rows.tolist(), items.tolist()) == ([0, 0, 2, 2], [2, 0, 0, 1])
    assert indices.tolist() == [[0, 1, 0], [-1, -1, -1], [2, -1, 3]]


def test_pair_kernels_match_dense_formulas():
    latest, texts = build_random_matrix(9, 20, density=0.9), build_random_matrix(20, 15)
    profiles = build_random_matrix(4 * 9, 15)
    rows, items = np.repeat([3, 0, 8, 3, 1], 20), np.tile(np.arange(20), 5)
    weights = latest.toarray()[rows]
    s = (texts @ texts.T).toarray()[items] * (weights > 0)
    matches = (profiles @ texts.T).toarray().reshape(4, 9, 20)[:, rows, items]
    expected = *matches, s.max(axis=1), (s * weights).max(axis=1), (s**3 * weights).sum(axis=1)
    matrices = map(get_csr_arrays, [profiles, latest, texts, texts])
    assert_allclose(match_texts(*matrices, 15, rows, items), expected, rtol=1e-5)
    values = get_pair_values(get_csr_arrays(latest), 20, rows, items)
    assert_allclose(values, latest.toarray()[rows, items], rtol=1e-6)
