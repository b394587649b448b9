import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import sparse

from crossfold.core import ranking
from crossfold.core.dense_top_k import select_top_k_dot_products
from crossfold.core.ids import UNKNOWN, Vocabulary

SCORES = arrays(
    float,
    st.tuples(st.integers(0, 40), st.integers(1, 30)),
    elements=st.sampled_from([-np.inf, np.nan, -1, 0, 0.5, 2]),
)


def compute_reference_top_k(scores, k):
    cells = []
    for row, values in enumerate(scores):
        ordered = sorted((-score, column) for column, score in enumerate(values) if score > -np.inf)
        cells += [(row, rank, column, -key) for rank, (key, column) in enumerate(ordered[:k], 1)]
    return cells


@given(SCORES, st.integers(1, 8))
def test_select_top_k_in_blocks_matches_full_sort(scores, k):
    actual = ranking.select_top_k_in_blocks(lambda rows: scores[rows], len(scores), 10**9, k)
    assert list(zip(*actual, strict=True)) == compute_reference_top_k(scores, k)


@given(SCORES, st.integers(1, 8))
def test_select_top_k_breaks_ties_by_precedence(scores, k):
    last = scores.shape[1] - 1
    row, rank, column, score = ranking.select_top_k(scores, k, np.arange(last, -1, -1))
    assert list(zip(row, rank, last - column, score, strict=True)) == compute_reference_top_k(
        scores[:, ::-1], k
    )


@given(st.integers(0, 99), st.sampled_from([1, 3, 700]), st.sampled_from([2, 50, 10**6]))
def test_top_k_variants_match_full_sort_on_wide_rows(seed, k, levels):
    rng = np.random.default_rng(seed)
    excluded = sparse.random_array((4, 600), density=rng.random() ** 3, rng=seed, format="csr")
    rows, columns = rng.integers(-1, 3, (4, 2)), rng.integers(levels, size=(600, 2))
    columns = columns // rng.integers(1, 9, (600, 1))
    scores = ranking.mask_scores(rows @ columns.T, excluded)
    for actual in (
        ranking.select_top_k(scores, k),
        select_top_k_dot_products(rows, columns, excluded, k),
    ):
        assert list(zip(*actual, strict=True)) == compute_reference_top_k(scores, k)
    actual, scores = ranking.select_shared_top_k(columns[:, 0], excluded, k), columns[:, 0]
    assert list(zip(*actual, strict=True)) == compute_reference_top_k(
        ranking.mask_scores(scores, excluded), k
    )


@given(st.integers(0, 99), st.sampled_from([1, 10]), st.sampled_from([0, 1, 4]))
def test_select_top_k_dot_products_pruning_is_exact(seed, k, spread):
    rng = np.random.default_rng(seed)
    rows = rng.integers(-2, 3, (40, 3)) * rng.choice([1e-43, 1, 1], (40, 1))
    columns = rng.integers(-3, 4, (3000, 3)) * 0.5 ** rng.integers(0, 1 + spread, (3000, 1))
    excluded = sparse.random_array((40, 3000), density=rng.random() ** 3, rng=seed, format="csr")
    expected = ranking.select_top_k(ranking.mask_scores(rows @ columns.T, excluded), k)
    np.testing.assert_array_equal(select_top_k_dot_products(rows, columns, excluded, k), expected)


def test_select_top_k_omits_unstored_sparse_cells():
    actual = ranking.select_top_k(sparse.csr_array([[0, 2, -1, 2], [0, 0, 0, 0]]), 4)
    assert actual.column.tolist() == [1, 3, 2]


def test_vocabulary_keeps_ids_as_text():
    ids = Vocabulary.from_ids(["7", "NA", "007", "null", "7"])
    assert list(ids.ids) == ["007", "7", "NA", "null"]
    assert ids.encode([7, "007", "07"]).tolist() == [1, 0, UNKNOWN]
