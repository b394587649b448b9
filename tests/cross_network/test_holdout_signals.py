"""The parts of the holdout ranker, against slow references of their formulas."""

import tracemalloc
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from crossfold.cross_network.ranker.holdout import embeddings, folds
from crossfold.cross_network.ranker.holdout.cooccurrence import Cooccurrence
from crossfold.cross_network.ranker.holdout.item_statistics import fit_precedence
from crossfold.cross_network.ranker.holdout.scorer import choose_network_weight
from crossfold.cross_network.ranker.holdout.target_signals import CHANNELS, ORDER_CHANNELS
from crossfold.cross_network.ranker.holdout.timelines import Timelines

ITEM_COUNT = 6
ROWS = st.lists(st.lists(st.integers(0, ITEM_COUNT - 1), max_size=7), min_size=1, max_size=6)


def build_timelines(rows):
    starts, items = (
        np.cumsum([0, *map(len, rows)]),
        np.array([item for row in rows for item in row], np.int32),
    )
    return Timelines(starts, items, np.zeros(len(items)), ITEM_COUNT)


def list_rows(data):
    return [part.tolist() for part in np.split(data.items, data.starts[1:-1])][: len(data)]


def test_add_gradients_matches_finite_differences():
    rng, temperature = np.random.default_rng(0), 0.5
    parameters = [rng.normal(size=shape).astype(np.float32) / 2 for shape in ((5, 4), (3, 4))]
    items, weights = rng.integers(5, size=(4, 3), dtype=np.int32), rng.random((4, 3), np.float32)
    positives, negatives = np.int32([0, 1, 1, 4]), np.array([2, 3, 3])

    def compute_loss(vectors, filters):
        as_complex = [part[:, :2] + 1j * part[:, 2:] for part in (vectors, filters)]
        sums = np.sum(weights[..., None] * as_complex[1] * as_complex[0][items], axis=1)
        queries = np.hstack([sums.real, sums.imag]) / np.linalg.norm(sums, axis=1)[:, None]
        logits = np.c_[np.vecdot(queries, vectors[positives]), queries @ vectors[negatives].T]
        return np.sum(
            np.logaddexp.reduce(logits / temperature, axis=1) - logits[:, 0] / temperature
        )

    actual = embeddings.Embedding(*map(np.zeros_like, parameters))
    examples = embeddings.Contexts(items, weights), positives, negatives
    embeddings.add_gradients(embeddings.Embedding(*parameters), *examples, temperature, actual)
    exact = [part.astype(float) for part in parameters]
    for part, gradient in zip(exact, actual, strict=True):
        for index in np.ndindex(part.shape):
            before = compute_loss(*exact)
            part[index] += 1e-7
            expected = temperature * (compute_loss(*exact) - before) / 1e-7
            assert gradient[index] == pytest.approx(expected, abs=1e-4)


@given(ROWS)
@settings(max_examples=25)
def test_cooccurrence_matches_a_loop_over_pairs(rows):
    data, expected = build_timelines(rows), np.zeros((3, ITEM_COUNT, ITEM_COUNT))
    for row in rows:
        for (m, key), (n, item) in product(enumerate(row), repeat=2):
            expected[:, key, item] += (
                (m != n) / len(row),
                n == m + 1,
                (n < m - 1) * 0.7 ** (m - n - 2),
            )
    expected *= (np.bincount(data.items, minlength=ITEM_COUNT)[:, None] + 2) ** -0.6
    keys = sparse.csr_array(data.items == np.arange(ITEM_COUNT)[:, None])
    counts, codes = Cooccurrence.count(data, keys, CHANNELS | ORDER_CHANNELS), np.arange(ITEM_COUNT)
    ones, candidates = np.ones((ITEM_COUNT, 1), np.float32), np.tile(codes, (ITEM_COUNT, 1))
    [sums] = counts.pool_values(np.arange(ITEM_COUNT + 1), codes, ones, candidates)
    actual = sums[[counts.names.index(name) for name in ("walk", "next", "earlier")]]
    np.testing.assert_allclose(actual, expected, rtol=1e-5)


@given(ROWS)
@settings(max_examples=25)
def test_folds_hide_their_answers(rows):
    data, rng = build_timelines(rows), np.random.default_rng(0)
    for known, users, histories, answers in folds.iter_next_folds(data, rng):
        for user, history, answer in zip(users, list_rows(histories), answers.indices, strict=True):
            assert rows[user][: len(history) + 1] == [*history, answer]
            assert 0 < known.lengths[user] <= len(history)
    has_source = np.ones(len(rows), bool)
    for fold in *folds.iter_random_folds(data, rng), *folds.iter_user_folds(data, has_source, rng):
        for user, answers in zip(fold.users, fold.answers.toarray(), strict=True):
            known_items, held_out = set(list_rows(fold.known)[user]), set(answers.nonzero()[0])
            assert held_out and held_out == set(rows[user]) - known_items


def test_fit_precedence_orders_items_that_never_meet():
    scores = fit_precedence(build_timelines([[3, 1], [1, 4], [4, 0]] * 20), [1])
    assert np.argsort(scores[[3, 1, 4, 0]]).tolist() == [0, 1, 2, 3]


@given(ROWS)
def test_fit_precedence_equals_ridge_regression(rows):
    lags, unit = [1, 3], np.eye(ITEM_COUNT)
    steps = [
        unit[row[n]] - unit[row[n - lag]]
        for row in rows
        for lag in lags
        for n in range(lag, len(row))
    ]
    design = np.reshape(steps, (-1, ITEM_COUNT))
    expected = np.linalg.solve(design.T @ design + unit, design.sum(axis=0))
    np.testing.assert_allclose(fit_precedence(build_timelines(rows), lags), expected, atol=1e-3)


def test_fit_precedence_needs_few_bytes_per_transition():
    items, lags = np.random.default_rng(0).integers(5000, size=50_000, dtype=np.int32), [1, 2, 3, 4]
    data = Timelines(np.array([0, len(items)]), items, np.zeros(len(items)), 5000)
    fit_precedence(data, lags)  # imports its solver
    tracemalloc.start()
    fit_precedence(data, lags)
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak_bytes < 40 * len(lags) * len(items)


@pytest.mark.parametrize(("signal", "low", "high"), [(0, 0, 0.1), (1, 0.7, 1)])
def test_choose_network_weight_follows_the_evidence(signal, low, high):
    rng = np.random.default_rng(0)
    priors, extra, noise = (
        rng.normal(size=(300, 20)),
        rng.normal(size=(300, 20)),
        rng.gumbel(size=(300, 20)),
    )
    gains = np.eye(20)[np.argmax(priors + signal * extra + noise, axis=1)]
    assert (
        low
        <= choose_network_weight(priors + extra, priors, np.ones((300, 20), bool), gains)
        <= high
    )
