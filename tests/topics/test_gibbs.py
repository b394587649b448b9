import itertools
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from scipy.special import gammaln, softmax

from crossfold.topics import kernels
from crossfold.topics.gibbs import GibbsSampler
from crossfold.topics.kernels import Priors
from crossfold.topics.text import Tokens

PRIORS = Priors(alpha=0.7, beta=0.3, background_beta=0.6, gamma=1.5)


def create_sampler(posts, authors, words, topics, priors=PRIORS, shards=1):
    tokens = Tokens(
        pd.Index([f"w{n}" for n in range(words)]),
        np.concatenate([sorted(post) for post in posts]).astype(np.int32),
        np.cumsum([0, *map(len, posts)]),
    )
    return GibbsSampler(tokens, np.array(authors), max(authors) + 1, topics, priors, 1, shards)


def count_assignments(chain, post_topics, topical, words, topics):
    """Count words, with the background as the last column, and the authors' topics."""
    counts = np.zeros((words, topics + 1), int)
    token_topics = np.repeat(post_topics, np.diff(chain.offsets).astype(int))
    np.add.at(counts, (chain.ids, np.where(topical, token_topics, topics)), 1)
    by_author = np.zeros((chain.authors.max() + 1, topics), int)
    np.add.at(by_author, (chain.authors, post_topics), 1)
    return counts, by_author


def compute_log_joint(counts, by_author):
    def compute_log_evidence(observed, prior):
        return gammaln(observed + prior).sum() - gammaln((observed + prior).sum())

    return (
        sum(compute_log_evidence(row, PRIORS.alpha) for row in by_author)
        + sum(compute_log_evidence(column, PRIORS.beta) for column in counts.T[:-1])
        + compute_log_evidence(counts[:, -1], PRIORS.background_beta)
        + compute_log_evidence(np.array([counts[:, -1].sum(), counts[:, :-1].sum()]), PRIORS.gamma)
    )


def test_run_sweep_matches_exact_posterior():
    sampler = create_sampler([[0, 0, 1], [1], [0, 2]], [0, 0, 1], words=3, topics=2)
    chain = sampler.chain
    states = list(itertools.product([0, 1], repeat=3 + 6))
    exact = softmax(
        [compute_log_joint(*count_assignments(chain, s[:3], s[3:], 3, 2)) for s in states]
    )
    sweeps, visits = 60_000, Counter()
    for _ in range(sweeps):
        sampler.run_sweep()
        visits[(*chain.post_topics.tolist(), *chain.topical.tolist())] += 1
    observed_shares = np.array([visits[state] for state in states]) / sweeps
    # Sampling noise alone gives about 0.033.
    assert np.abs(observed_shares - exact).sum() / 2 < 0.045


def sweep_by_formulas(chain, post_topics, topical, words, topics, priors, seed):
    """Apply the formulas with full recounts, on the kernel's random numbers."""
    alpha, beta, background_beta, gamma = priors
    for post, author in enumerate(chain.authors):
        span = range(chain.offsets[post], chain.offsets[post + 1])
        counts, by_author = count_assignments(chain, post_topics, topical, words, topics)
        topical_counts = Counter(chain.ids[t] for t in span if topical[t])
        previous_topic = post_topics[post]
        by_author[author, previous_topic] -= 1
        for word, count in topical_counts.items():
            counts[word, previous_topic] -= count
        logs = np.log(by_author[author] + alpha)
        for word, count in topical_counts.items():
            logs += sum(np.log(counts[word, :-1] + beta + j) for j in range(count))
        logs -= sum(
            np.log(counts.sum(0)[:-1] + words * beta + m) for m in range(topical_counts.total())
        )
        order = [previous_topic, *(k for k in range(topics) if k != previous_topic)]
        uniform = kernels._draw_uniform(~seed, np.uint64(span[0]))
        topic = post_topics[post] = order[np.searchsorted(softmax(logs)[order].cumsum(), uniform)]

        counts, _ = count_assignments(chain, post_topics, topical, words, topics)
        for token in span:
            word = chain.ids[token]
            counts[word, topic if topical[token] else -1] -= 1
            n_0, n_1, n_z = counts[:, -1].sum(), counts[:, :-1].sum(), counts[:, topic].sum()
            background_weight = (
                (n_0 + gamma)
                * (counts[word, -1] + background_beta)
                / (n_0 + words * background_beta)
            )
            topic_weight = (n_1 + gamma) * (counts[word, topic] + beta) / (n_z + words * beta)
            topical[token] = kernels._draw_uniform(seed, np.uint64(token)) < topic_weight / (
                topic_weight + background_weight
            )
            counts[word, topic if topical[token] else -1] += 1


@pytest.mark.parametrize(
    ("topics", "priors"),
    [(3, PRIORS), (16, Priors(0.5, 0.01, 0.01, 20.0)), (20, Priors(1e-6, 1e-6, 1e-6, 1e-6))],
)
def test_run_sweep_matches_reference(topics, priors):
    rng = np.random.default_rng(topics)
    posts = [rng.zipf(1.3, length) % 50 for length in [*rng.integers(1, 12, 300), 70, 900]]
    sampler = create_sampler(posts, np.sort(rng.integers(9, size=302)), 50, topics, priors)
    chain = sampler.chain
    post_topics, topical = chain.post_topics.copy(), chain.topical.copy()
    for sweep in range(3):
        sampler.rng = np.random.default_rng(sweep)
        sampler.run_sweep()
        seed = np.random.default_rng(sweep).integers(2**64, dtype=np.uint64)
        sweep_by_formulas(chain, post_topics, topical, 50, topics, priors, seed)
        assert np.array_equal(chain.post_topics, post_topics)
        assert np.array_equal(chain.topical, topical)


@pytest.mark.parametrize("shards", [1, 3, 64])
def test_merge_counts_matches_assignments(shards):
    rng = np.random.default_rng(0)
    posts = [rng.integers(5000, size=length) for length in rng.integers(1, 20, 500)]
    sampler = create_sampler(posts, np.sort(rng.integers(12, size=500)), 5000, 5, shards=shards)
    for _ in range(3):
        sampler.run_sweep(threads=2)
    counts, by_author = count_assignments(
        sampler.chain, sampler.chain.post_topics, sampler.chain.topical, 5000, 5
    )
    assert len(sampler.copies) == min(shards, 12)
    assert np.array_equal(np.column_stack([sampler.word_topics, sampler.background]), counts)
    assert np.array_equal(sampler.author_topics, by_author)
    assert np.array_equal(sampler.totals[:6], counts.sum(axis=0))
