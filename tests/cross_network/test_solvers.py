"""The optimised solvers, compared with dense reference implementations."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from crossfold.core import matrices, ranking, sparse_products, sparse_top_k
from crossfold.core.listwise import RaggedLists, compute_gradients, run_forward
from crossfold.core.matrices import scale_matrix
from crossfold.core.sparse_kernels import compute_pair_dot_products
from crossfold.core.sparse_products import compute_gram_matrix
from crossfold.core.top_k_pruning import TopKPruner
from crossfold.cross_network import EASE, ItemKNN, whole_history
from crossfold.cross_network.models import ease
from crossfold.cross_network.models.als import ImplicitFeedback, factorise_feedback, fit_transfer
from crossfold.cross_network.models.interval_rows import IntervalRows
from crossfold.cross_network.models.transfer import fit_time_weights
from crossfold.cross_network.neighbours import build_decayed_matrix
from crossfold.cross_network.ranker.period.kernels import sum_weighted_votes
from crossfold.cross_network.ranker.period.user_features import (
    compute_ridge_weights,
    invert_regularised_kernel,
)
from crossfold.data.simulate import START_SECONDS
from crossfold.data.times import DAY_SECONDS
from crossfold.topics import NoTopics


def sample_sparse(rows, columns, density=0.3, seed=0):
    return sparse.random_array((rows, columns), density=density, rng=seed, format="csr")


def sample_normal(*shape):
    return np.random.default_rng(shape).normal(size=shape).astype(np.float32)


PREFERENCES = sample_sparse(12, 9)
FEEDBACK = ImplicitFeedback.from_preferences(PREFERENCES, confidence=4)
WEIGHTED_TARGETS = 4 * PREFERENCES.toarray()  # weight * target
WEIGHTS = 1 + WEIGHTED_TARGETS


def solve_ridge(design, weights, weighted_targets, penalty, prior=0):
    left = design.T * weights @ design + penalty * np.eye(design.shape[1])
    return np.linalg.solve(left, design.T @ weighted_targets + penalty * prior)


def test_solve_rows_matches_exact_solution():
    columns, prior, penalties = sample_normal(9, 4), sample_normal(12, 4), np.linspace(0.5, 3, 12)
    solved = FEEDBACK.solve_rows(0 * prior, columns, penalties, prior, steps=8)
    expected = [
        solve_ridge(columns, *row)
        for row in zip(WEIGHTS, WEIGHTED_TARGETS, penalties, prior, strict=True)
    ]
    assert_allclose(solved, expected, atol=1e-4)


def test_solve_rows_transposed_matches_exact_solution():
    rows = sample_normal(12, 4)
    solved = FEEDBACK.transpose_cells().solve_rows(sample_normal(9, 4), rows, 0.5, steps=8)
    expected = [
        solve_ridge(rows, *column, 0.5)
        for column in zip(WEIGHTS.T, WEIGHTED_TARGETS.T, strict=True)
    ]
    assert_allclose(solved, expected, atol=1e-4)


def test_fit_transfer_matches_exact_solution():
    features, columns, transfer = sample_normal(12, 3), sample_normal(9, 4), sample_normal(3, 4)
    for _ in range(8):
        transfer = fit_transfer(FEEDBACK, features, transfer, columns, 0.5)
    expected = solve_ridge(
        np.kron(features, columns), WEIGHTS.ravel(), WEIGHTED_TARGETS.ravel(), 0.5
    )
    assert_allclose(transfer.ravel(), expected, atol=1e-4)


def test_fit_time_weights_matches_exact_solution():
    active = sample_normal(12, 3) > 0
    active[:2] = [[True], [False]]
    layout = IntervalRows.from_active_mask(active)
    items, times = sample_normal(9, 4), sample_normal(12, 3)
    layout = layout.replace_rows(sample_normal(len(layout.rows), 4))
    row_counts = np.minimum(active.sum(1) + 1, 3)
    assert [len(set(indices)) for indices in layout.row_indices] == row_counts.tolist()
    expected = [
        solve_ridge(items @ rows.T, weights, weighted_targets, 2.0, times.mean(axis=0))
        for rows, weights, weighted_targets in zip(
            layout.rows[layout.row_indices], WEIGHTS, WEIGHTED_TARGETS, strict=True
        )
    ]
    assert_allclose(fit_time_weights(FEEDBACK, times, layout, items, 2.0), expected, atol=1e-4)
    mixed = np.einsum("ut,utf->uf", times, layout.rows[layout.row_indices])
    assert_allclose(
        layout.take_users(np.arange(1, 12, 2)).combine_rows(times[1::2]), mixed[1::2], atol=1e-6
    )


def test_compute_critical_penalty_is_threshold_of_zero_fit():
    assert FEEDBACK.compute_critical_penalty() == pytest.approx(
        np.linalg.norm(WEIGHTED_TARGETS, 2), rel=1e-3
    )
    for multiple, vanishes in (1.2, True), (0.8, False):
        rows, columns = factorise_feedback(
            FEEDBACK, 3, multiple * FEEDBACK.compute_critical_penalty(), 60, 1, 1
        )
        assert (np.abs(rows @ columns.T).max() < 1e-4) == vanishes


def test_factorise_feedback_independent_of_threads():
    feedback = ImplicitFeedback.from_preferences(sample_sparse(2000, 1500, 0.05), 3)
    one, three = (factorise_feedback(feedback, 8, 1.0, 2, 1, threads) for threads in (1, 3))
    assert_array_equal(np.vstack(one), np.vstack(three))


@given(st.sampled_from([1, 5, 70]), st.sampled_from([0.0, 0.03, 0.6]), st.integers(0, 99))
def test_compute_gram_matrix_matches_scipy(rows, density, seed):
    left, right = sample_sparse(rows, 40, density, seed), sample_sparse(30, 40, 0.1, seed)
    for other in left, right:
        assert_allclose(compute_gram_matrix(left, other), (left @ other.T).toarray(), atol=1e-12)


@given(st.sampled_from([0.0, 0.05, 0.6]), st.sampled_from([1, 3, 500]), st.integers(0, 99))
def test_select_product_top_k_matches_full_sort(density, k, seed):
    left, right = sample_sparse(6, 9, 0.5, seed).sign(), sample_sparse(9, 200, density).sign()
    excluded = sample_sparse(6, 200, 0.1, seed)
    cells = sparse_top_k.select_product_top_k(left, right, excluded, k)
    product = (left @ right).toarray() * (excluded.toarray() == 0)
    best = np.argsort(-product, axis=1, kind="stable")[:, :k]
    expected = {(i, j, product[i, j]) for i in range(6) for j in best[i] if product[i, j]}
    assert set(zip(*cells, strict=True)) == expected and len(cells.row) == len(expected)


@given(st.sampled_from([0, 3, 40]), st.sampled_from([1, 4, 60]), st.integers(0, 99))
def test_top_k_pruner_is_exact(halvings, k, seed):
    """With no halvings, most scores tie."""
    rng = np.random.default_rng(seed)
    left, right = sample_sparse(40, 60, 0.4, seed).sign(), sample_sparse(60, 900, 0.1).sign()
    left = scale_matrix(left, rows=rng.choice([0, 1e-42, 1, 1, 1, 1e20], 40))
    right.data = 0.5 ** rng.integers(halvings + 1, size=right.nnz)
    excluded, pruner = sample_sparse(40, 900, 0.1, seed), TopKPruner(right, k)
    actual = ranking.rank_cells(pruner.select_top_k(left, excluded), k)
    assert hasattr(pruner, "_pruned_arrays") or k == 60
    expected = ranking.rank_cells(sparse_top_k.select_product_top_k(left, right, excluded, k), k)
    assert_array_equal(actual, expected)


@pytest.mark.parametrize("rows", [1, 50])
def test_multiply_sparse_dense_matches_scipy(rows):
    left, right = sample_sparse(rows, 20), sample_normal(20, 150)
    assert_allclose(sparse_products.multiply_sparse_dense(left, right), left @ right, atol=1e-5)


def build_history(users, items):
    user, item = sample_sparse(users, items).nonzero()
    time = np.random.default_rng(0).integers(100, size=len(user)) * DAY_SECONDS + START_SECONDS
    target = pd.DataFrame({"user": user, "item": item, "time": time})
    catalogue = pd.DataFrame({"item": range(items + 1), "text": "", "time": START_SECONDS})
    return whole_history(None, target, catalogue, topics=NoTopics())[0]


@pytest.mark.parametrize("shape", [(15, 40), (40, 15)], ids=["by users", "by items"])
@pytest.mark.parametrize(
    "settings", [{}, {"memory": 1, "ridge": 2}, {"anchors": 12}, {"ridge": 1e-4}]
)
def test_ease_matches_ridge_regression_per_item(shape, settings, monkeypatch):
    monkeypatch.setattr(matrices, "BLOCK_ROWS", 4)
    history = build_history(*shape)
    model = EASE(**settings).fit(history)
    profiles = build_decayed_matrix(history, model.half_life * model.memory).toarray()
    anchors = np.argsort(-profiles.sum(axis=1))[: model.anchors]
    x, y = profiles[anchors], build_decayed_matrix(history, model.half_life).toarray()[anchors]
    ridge, scores = model.ridge or 3 * (x**2).sum() / len(x), model.score(np.arange(len(profiles)))
    for item, others in enumerate(~np.eye(x.shape[1], dtype=bool)):
        weights, unseen = solve_ridge(x * others, 1, y[:, item], ridge), profiles[:, item] == 0
        assert_allclose(scores[unseen, item], profiles[unseen] @ weights, atol=1e-6)
    assert bool(model.caveat) == ("anchors" in settings)


def test_ease_caveat_when_neither_form_fits_in_memory(monkeypatch):
    monkeypatch.setattr(ease, "MAX_BYTES", 4 * 20**2)
    caveats = [EASE().fit(build_history(*shape)).caveat for shape in [(20, 40), (40, 20), (30, 30)]]
    assert caveats == ["", "", "It is not exact: it learns from the 20 most active of 30 users."]


@pytest.mark.parametrize(
    "settings",
    [
        {"weighting": "none", "discount": 1},
        {"weighting": "none", "discount": 1, "neighbours": 3},
        {"normalise": 0, "neighbours": 5},
        {"discount": 0.5, "shrink": 4},
        {"weighting": "bm25"},
    ],
)
def test_itemknn_without_decay_matches_textbook_similarities(settings):
    history = build_history(30, 20)
    model, seen = ItemKNN(half_life=1e15, **settings).fit(history), history.matrix().toarray()
    idf, users = np.log(1 + 20 / (1 + seen.sum(axis=1, keepdims=True))), seen.sum(axis=0)
    saturation = 2.2 / (1 + 1.2 * (0.25 + 0.75 * users / (users.sum() / 20)))
    x = seen * {"none": 1, "tfidf": idf, "bm25": idf * saturation}[model.weighting]
    lengths = np.linalg.norm(x, axis=0).clip(1e-9)
    similarity = (
        x.T @ x / (np.outer(lengths**model.normalise, lengths**model.discount) + model.shrink)
    )
    np.fill_diagonal(similarity, 0)
    ranks = np.argsort(-similarity.astype(np.float32), axis=0, kind="stable").argsort(axis=0)
    expected = seen @ (similarity * (ranks < settings.get("neighbours", 99)))
    scores = model.score(np.arange(len(x))).clip(0)
    assert_allclose(scores[seen == 0], expected[seen == 0], rtol=1e-5)


def test_compute_ridge_weights_is_exact_leave_one_out():
    points = sample_normal(6, 4).astype(float)
    kernel = points @ points.T
    weights = compute_ridge_weights(
        kernel, invert_regularised_kernel(kernel), np.eye(6, dtype=bool)
    )
    assert weights[0, 0] == 0
    assert_allclose(weights[0, 1:], kernel[0, 1:] @ invert_regularised_kernel(kernel[1:, 1:]))


def test_pair_kernels_match_matrix_products():
    users, items = sample_sparse(4, 20), sample_sparse(7, 20, seed=1)
    rows, columns = np.array([0, 0, 1, 3, 3]), np.array([1, 6, 1, 0, 2])
    dots = (users @ items.T).toarray()[rows, columns]
    assert_allclose(compute_pair_dot_products(users, items, rows, columns), dots, atol=1e-6)
    weights = np.multiply.outer([1, 2, 3], users.toarray())
    votes = items.data[:, None] * [1, 10]
    sums = sum_weighted_votes(weights, items.indptr, items.indices, votes, rows, columns)
    assert_allclose(sums, np.outer([1, 2, 3], [1, 10])[..., None] * dots, rtol=1e-5)


def test_compute_gradients_matches_finite_differences():
    rng = np.random.default_rng(0)
    layers = [rng.normal(size=shape) for shape in ((3, 4), 4, 4, 3)]
    lists = RaggedLists(
        rng.normal(size=(7, 3)), np.array([1, 0, 0.5, 0, 0, 2, 0]), np.array([0, 3, 7])
    )

    def compute_loss():
        parts = np.split(run_forward(layers, lists.features)[0], [3])
        logs = np.concatenate([part - np.logaddexp.reduce(part) for part in parts])
        return -np.average(logs, weights=lists.gains)

    for layer, gradient in zip(layers, compute_gradients(layers, lists), strict=True):
        for cell in np.ndindex(layer.shape):
            before = compute_loss()
            layer[cell] += 1e-7
            assert gradient[cell] == pytest.approx((compute_loss() - before) / 1e-7, abs=1e-4)
