"""Item vectors, trained so that a context of items predicts another item.

The loss is a softmax over the cosines of that item and of negatives, which are sampled by
popularity. So the logit of an item is cosine / temperature + `compute_bias` of its count.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import sparse

from crossfold.core.listwise import Adam
from crossfold.core.matrices import normalise_dense_rows
from crossfold.core.sparse_products import multiply_sparse_dense
from crossfold.cross_network.ranker.holdout import embedding_kernels as kernels
from crossfold.cross_network.ranker.holdout.timelines import Timelines

Array = np.ndarray
VECTOR_SIZE, LEARNING_RATE, FILTER_RATE = 128, 0.3, 0.01
POPULARITY_POWER = 0.75  # of the distribution of negatives
CHUNK_SIZE, NEGATIVE_COUNT = 256, 256  # a chunk of examples shares its negatives
STEPS_PER_EPOCH, MAX_CHUNKS_PER_STEP = 64, 64
MAX_EPOCH_COUNT, EXAMPLE_BUDGET = 5, 4_000_000  # large data gets fewer epochs, but at least one
RECENT_SIZE, RECENCY_POWER, DROPOUT, MAX_ANGLE = 16, 1.1, 0.1, 1.0
SAMPLE_SIZE, SAMPLE_RADIUS = 8, 25


class Contexts(NamedTuple):
    """Arrays of [examples, slots]."""

    items: Array
    weights: Array


class Embedding(NamedTuple):
    vectors: Array  # [items, VECTOR_SIZE], of length 1
    filters: Array  # [slots, VECTOR_SIZE]: see `embedding_kernels`


def fit_next_embedding(
    data: Timelines, temperature: float, words: sparse.csr_array | None, rng: np.random.Generator
) -> Embedding:
    """Predict each event from those before it. A slot is a lag, and its filter is learnt.

    A filter's phases rotate an item's vector toward those of its successors, so A then B can be
    likely where B then A is not.
    """

    def sample_contexts(events: Array) -> Contexts:
        items, weights = get_recent_contexts(data, data.rows[events], events)
        is_kept = rng.random(weights.shape, np.float32) > DROPOUT
        return Contexts(items, weights * np.maximum(is_kept, np.float32(0.01)))

    angles = np.linspace(-MAX_ANGLE, MAX_ANGLE, VECTOR_SIZE // 2).clip(0)
    filters = np.tile(np.r_[np.cos(angles), np.sin(angles)].astype(np.float32), (RECENT_SIZE, 1))
    events = np.flatnonzero(data.lags < data.lengths[data.rows] - 1)
    return _train(data, events, sample_contexts, filters, True, temperature, words, rng)


def fit_nearby_embedding(
    data: Timelines, temperature: float, words: sparse.csr_array | None, rng: np.random.Generator
) -> Embedding:
    """Predict each event from the mean of random others of its row, on either side."""

    def sample_contexts(events: Array) -> Contexts:
        rows, centres = data.rows[events, None], events[:, None]
        low = np.maximum(data.starts[rows], centres - SAMPLE_RADIUS)
        count = np.minimum(data.starts[rows + 1] - 1, centres + SAMPLE_RADIUS) - low
        others = low + (rng.random((len(events), SAMPLE_SIZE)) * count).astype(np.int64)
        return Contexts(data.items[others + (others >= centres)], np.ones(others.shape, np.float32))

    filters = np.tile(np.repeat(np.array([1, 0], np.float32), VECTOR_SIZE // 2), (SAMPLE_SIZE, 1))
    events = np.flatnonzero(data.lengths[data.rows] > 1)
    return _train(data, events, sample_contexts, filters, False, temperature, words, rng)


def get_recent_contexts(data: Timelines, rows: Array, stops: Array) -> Contexts:
    """Return the events of `rows` before the indices `stops`, latest first."""
    lags = np.arange(RECENT_SIZE, dtype=np.int32)
    events = stops[:, None] - 1 - lags
    weights = np.float32(1 + lags) ** -RECENCY_POWER * (events >= data.starts[rows, None])
    return Contexts(data.items[events.clip(0)], weights)


def compute_bias(counts: Array) -> Array:
    return (POPULARITY_POWER * np.log1p(counts)).astype(np.float32)


def add_gradients(
    embedding: Embedding,
    contexts: Contexts,
    positives: Array,
    negatives: Array,
    temperature: float,
    gradients: Embedding,
) -> None:
    """Add `temperature` times the derivatives of the summed loss to `gradients`."""
    queries, norms = kernels.pool_contexts(*embedding, *contexts)
    positive, negative = embedding.vectors[positives], embedding.vectors[negatives]
    scale = np.float32(1 / temperature)
    odds, positive_odds = (
        queries @ (scale * negative).T,
        np.exp(scale * np.vecdot(queries, positive)),
    )
    np.exp(odds, out=odds)
    totals = odds.sum(axis=1) + positive_odds
    odds /= totals[:, None]
    errors = (positive_odds / totals - 1)[:, None]
    by_query = odds @ negative + errors * positive
    by_query -= queries * np.vecdot(queries, by_query)[:, None]
    weights = contexts.weights / norms[:, None]
    kernels.add_context_gradients(*embedding, contexts.items, weights, by_query, *gradients)
    kernels.add_rows(gradients.vectors, positives, errors * queries)
    kernels.add_rows(gradients.vectors, negatives.astype(np.int32), odds.T @ queries)


def _train(
    data: Timelines,
    events: Array,
    sample_contexts: Callable[[Array], Contexts],
    filters: Array,
    learns_filters: bool,
    temperature: float,
    words: sparse.csr_array | None,
    rng: np.random.Generator,
) -> Embedding:
    """With `words` [items, words], an item's vector adds those of its words to its own."""
    mixing = sparse.eye_array(data.item_count, dtype=np.float32, format="csr")
    mixing = mixing if words is None else sparse.hstack([mixing, words], "csr")
    weights = normalise_dense_rows(rng.standard_normal((mixing.shape[1], VECTOR_SIZE), np.float32))
    unmixing, moments, adam = mixing.T.tocsr(), np.zeros(len(weights), np.float32), Adam([filters])
    odds = np.exp(compute_bias(np.bincount(data.items, minlength=data.item_count)), dtype=float)
    quantiles = odds.cumsum()[:-1] / odds.sum()

    def build_embedding() -> Embedding:
        if words is None:
            return Embedding(weights, filters)
        return Embedding(normalise_dense_rows(multiply_sparse_dense(mixing, weights)), filters)

    batches = _list_batches(events, rng)
    gradient = np.zeros((data.item_count, VECTOR_SIZE), np.float32)
    for step, batch in enumerate(batches, start=1):
        embedding, contexts = build_embedding(), sample_contexts(batch)
        gradients = Embedding(gradient, np.zeros_like(filters[: None if learns_filters else 0]))
        for start in range(0, len(batch), CHUNK_SIZE):
            chunk = slice(start, start + CHUNK_SIZE)
            negatives = np.searchsorted(quantiles, rng.random(NEGATIVE_COUNT))
            examples = Contexts(*(part[chunk] for part in contexts)), data.items[batch[chunk]]
            add_gradients(embedding, *examples, negatives, temperature, gradients)
        total, decay = gradient, 1.05 - step / len(batches)
        if words is not None:
            gradient -= embedding.vectors * np.vecdot(embedding.vectors, gradient)[:, None]
            total = multiply_sparse_dense(unmixing, gradient)
        rate = LEARNING_RATE * decay * (1 - 0.98**step) ** 0.5
        kernels.update_on_sphere(weights, total, moments, np.float32(rate))
        if learns_filters:
            adam.step([gradients.filters], FILTER_RATE * decay)
        gradient[:] = 0
    return build_embedding()


def _list_batches(events: Array, rng: np.random.Generator) -> list[Array]:
    if not len(events):
        return []
    epoch_count = int(np.clip(EXAMPLE_BUDGET // len(events), 1, MAX_EPOCH_COUNT))
    chunk_count = np.clip(len(events) // (STEPS_PER_EPOCH * CHUNK_SIZE), 1, MAX_CHUNKS_PER_STEP)
    order = np.concatenate([rng.permutation(events) for _ in range(epoch_count)])
    return np.split(order, np.arange(0, len(order), chunk_count * CHUNK_SIZE)[1:])
