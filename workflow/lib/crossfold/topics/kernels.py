"""The compiled loops of Twitter-LDA's sampler. Unsigned indices skip numba's wraparound check."""
# mypy: disable-error-code="arg-type, assignment, call-arg, return-value"

from typing import NamedTuple

import numpy as np
from numba import njit

from crossfold.core.compiled import compile_kernel
from crossfold.core.prefetch import prefetch_address

LINE_LENGTH = 16  # counts in a cache line; rows are whole lines, so vector loops have no remainder
PREFETCH_DISTANCE = 32  # tokens

inlined = njit(nogil=True, forceinline=True, error_model="numpy")  # a part of `sweep_posts`


class Priors(NamedTuple):
    alpha: float
    beta: float
    background_beta: float
    gamma: float


class Chain(NamedTuple):
    """The posts, sorted by author and each by word, and what is drawn for them."""

    ids: np.ndarray
    offsets: np.ndarray
    authors: np.ndarray
    post_topics: np.ndarray  # z
    topical: np.ndarray  # for each token: 1 if it is from its post's topic, 0 if background
    author_topics: np.ndarray  # n_uk


@compile_kernel()
def count_all(chain: Chain, background: int, counts: np.ndarray) -> None:
    """Add the whole chain to empty counts."""
    for post in range(len(chain.authors)):
        topic = np.int64(chain.post_topics[post])
        chain.author_topics[chain.authors[post], topic] += 1
        for token in range(chain.offsets[post], chain.offsets[post + 1]):
            counts[chain.ids[token], background + (topic - background) * chain.topical[token]] += 1


@compile_kernel()
def sweep_posts(
    chain: Chain,
    start: int,
    stop: int,
    counts: np.ndarray,
    totals: np.ndarray,
    topics: int,
    priors: Priors,
    max_post_length: int,
    seed: np.uint64,
) -> None:
    """Posts `start` to `stop`: remove each from the counts, draw its topic, then its origins."""
    width, smoothing = counts.shape[1], len(counts) * priors.beta
    alphas, weights = np.zeros(width), np.zeros(width)
    sizes, ratios = np.zeros(width, np.float32), np.zeros(width, np.float32)
    words = np.zeros(max_post_length + 3, np.uint32)
    pseudocounts = np.zeros(max_post_length + 3, np.float32)
    token_count = 0
    for k in range(width):
        alphas[k] = priors.alpha * (k < topics)
        sizes[k] = totals[k] + smoothing
        token_count += totals[k]
    for post in range(np.uint64(start), np.uint64(stop)):
        first, last = chain.offsets[post], chain.offsets[post + np.uint64(1)]
        author, topic = chain.authors[post], chain.post_topics[post]
        length = _remove_topical_words(
            chain, first, last, topic, counts, priors.beta, words, pseudocounts
        )
        chain.author_topics[author, topic] -= 1
        totals[topic] -= length
        sizes[topic] = totals[topic] + smoothing

        for k in range(width):
            weights[k] = chain.author_topics[author, k] + alphas[k]
        _multiply_likelihoods(weights, words, pseudocounts, length, counts, sizes, ratios)
        topic = _draw_topic(weights, topic, _draw_uniform(~seed, first))

        chain.post_topics[post] = topic
        chain.author_topics[author, topic] += 1
        totals[topic] += length
        for index in range(length):
            counts[words[index], topic] += 1
        _draw_origins(
            chain, first, last, topic, np.uint32(topics), counts, totals, token_count, priors, seed
        )
        sizes[topic] = totals[topic] + smoothing


@inlined
def _remove_topical_words(
    chain: Chain,
    first: int,
    last: int,
    topic: int,
    counts: np.ndarray,
    beta: float,
    words: np.ndarray,
    pseudocounts: np.ndarray,
) -> int:
    """Move a post's C topical words from `counts` to `words`, each with its beta + j. Return C."""
    length, repeats, previous = np.uint64(0), 0, chain.ids[first]
    for token in range(first, last):
        word, topical = chain.ids[token], chain.topical[token]
        counts[word, topic] -= topical
        repeats *= word == previous
        words[length], pseudocounts[length] = word, beta + repeats
        repeats += topical
        length += topical  # a background word is overwritten: no branch to mispredict
        previous = word
    for padding in range(3):
        pseudocounts[length + np.uint64(padding)] = 1
    return np.int64(length)


@inlined
def _multiply_likelihoods(
    weights: np.ndarray,
    words: np.ndarray,
    pseudocounts: np.ndarray,
    length: int,
    counts: np.ndarray,
    sizes: np.ndarray,
    ratios: np.ndarray,
) -> None:
    """Multiply each topic's weight by Π (n_kw + beta + j) / Π (n_k + V beta + m).

    Four words share a division; an index past the last word is masked, and gives 1 / 1.
    Their ratio lies in [1e-62, 1], which the factor 1e30 moves into the range of float32.
    """
    f = np.float32
    for m in range(0, length, 4):
        a, b, c, d = words[m], words[m + 1], words[m + 2], words[m + 3]
        add_a, add_b = pseudocounts[m], pseudocounts[m + 1]
        add_c, add_d = pseudocounts[m + 2], pseudocounts[m + 3]
        mask_b, mask_c, mask_d = f(m + 1 < length), f(m + 2 < length), f(m + 3 < length)
        m_a, m_b = f(m), f(mask_b * m + 1)
        m_c, m_d = f(mask_c * (m + 1) + 1), f(mask_d * (m + 2) + 1)
        for k in range(len(weights)):
            numerator = (f(counts[a, k]) + add_a) * (f(counts[b, k]) * mask_b + add_b)
            numerator *= (f(counts[c, k]) * mask_c + add_c) * (f(counts[d, k]) * mask_d + add_d)
            denominator = (sizes[k] + m_a) * (sizes[k] * mask_b + m_b)
            denominator *= (sizes[k] * mask_c + m_c) * (sizes[k] * mask_d + m_d)
            ratios[k] = numerator / (denominator * f(1e-30))
        for k in range(len(weights)):
            weights[k] *= ratios[k]
        if m % 32 == 28:  # rescale before float64 overflows or underflows
            scale = 1 / _sum_weights(weights)
            for k in range(len(weights)):
                weights[k] *= scale


@inlined
def _draw_topic(weights: np.ndarray, current_topic: int, uniform: float) -> int:
    """Sample in proportion to `weights`. Testing `current_topic` first usually avoids a scan."""
    remainder = _sum_weights(weights) * uniform - weights[current_topic]
    if remainder >= 0:
        weights[current_topic] = 0
        for k in range(len(weights)):
            remainder -= weights[k]
            if remainder < 0:
                return np.uint32(k)
    return current_topic


@inlined
def _draw_origins(
    chain: Chain,
    first: int,
    last: int,
    topic: int,
    background: int,
    counts: np.ndarray,
    totals: np.ndarray,
    token_count: int,
    priors: Priors,
    seed: np.uint64,
) -> None:
    """For each word of a post, background or topic.

    The totals change little within a post, so their factor of the odds is computed once. It is
    recomputed only for a draw within `error_bound` of the threshold, which keeps the result exact.
    """
    background_count, combined_count = totals[background], totals[background] + totals[topic]
    approximate_odds = _compute_background_odds(
        background_count - 1, combined_count, token_count, len(counts), priors
    )
    length = np.int64(last - first)
    error_bound = 4 * length / max(min(background_count, totals[topic]) - length - 1, 1)
    for token in range(first, last):
        ahead = min(token + np.uint64(PREFETCH_DISTANCE), np.uint64(len(chain.ids) - 1))
        row = counts.ctypes.data + chain.ids[ahead] * np.uint64(counts.strides[0])
        for line in range(4):
            prefetch_address(row + np.uint64(4 * LINE_LENGTH * line))

        word, was_topical = chain.ids[token], np.int64(chain.topical[token])
        in_topic = counts[word, topic] - was_topical
        in_background = counts[word, background] - (1 - was_topical)
        background_count -= 1 - was_topical
        uniform = _draw_uniform(seed, token)
        background_weight = (in_background + priors.background_beta) * uniform
        topic_weight = (in_topic + priors.beta) * (1 - uniform)
        estimate = background_weight * approximate_odds
        is_topical = np.int64(estimate < topic_weight)
        if not abs(estimate - topic_weight) > error_bound * (estimate + topic_weight):
            odds = _compute_background_odds(
                background_count, combined_count, token_count, len(counts), priors
            )
            is_topical = np.int64(background_weight * odds < topic_weight)
        chain.topical[token] = is_topical
        counts[word, topic] = in_topic + is_topical
        counts[word, background] = in_background + (1 - is_topical)
        background_count += 1 - is_topical
    totals[background], totals[topic] = background_count, combined_count - background_count


@inlined
def _compute_background_odds(
    background_count: int, combined_count: int, token_count: int, word_count: int, priors: Priors
) -> float:
    """(N_0 + gamma) (n_z + V beta) / ((N_1 + gamma) (N_0 + V beta_B)), without one token."""
    topic_size = combined_count - 1 - background_count + word_count * priors.beta
    background_size = background_count + word_count * priors.background_beta
    topical_weight = token_count - 1 - background_count + priors.gamma
    return (background_count + priors.gamma) * topic_size / (topical_weight * background_size)


@inlined
def _sum_weights(weights: np.ndarray) -> float:
    """Four accumulators: faster than one, and summed in the same order on every processor."""
    a = b = c = d = 0.0
    for k in range(len(weights) // 4):
        a, b = a + weights[4 * k], b + weights[4 * k + 1]
        c, d = c + weights[4 * k + 2], d + weights[4 * k + 3]
    return a + b + c + d


@inlined
def _draw_uniform(seed: np.uint64, counter: int) -> float:
    """Number `counter` of the SplitMix64 stream `seed`, in [0, 1)."""
    bits = seed + np.uint64(counter) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64(bits >> np.uint64(11)) * 2.0**-53
