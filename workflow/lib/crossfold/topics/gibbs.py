"""The collapsed Gibbs sampler of Twitter-LDA: its state, its shards and its threads."""

import numpy as np

from crossfold.core.alignment import copy_aligned
from crossfold.core.model import map_in_threads
from crossfold.topics.kernels import LINE_LENGTH, Chain, Priors, count_all, sweep_posts
from crossfold.topics.text import Tokens

MAX_SHARDS = 8
MIN_SHARD_TOKENS = 250_000
MIN_SHARD_TOKENS_PER_WORD = 50  # of the lexicon, to amortise merging the counts
MERGE_BLOCK_SIZE = 2**16  # counts merged at a time, so that they stay in the cache


class GibbsSampler:
    """Sweeps each shard of authors against its own copy of the word counts, then merges them.

    `counts` is n_kw as [words × topics], then a column for the background, then padding.
    The shards depend on the corpus only, never on the threads.
    """

    def __init__(
        self,
        posts: Tokens,
        authors: np.ndarray,
        author_count: int,
        topics: int,
        priors: Priors,
        seed: int,
        shards: int | None = None,
    ) -> None:
        self.topics = topics
        self.priors = priors
        self.rng = np.random.default_rng(seed)
        self.bounds = _compute_shard_bounds(posts, authors, shards)
        width = (topics // LINE_LENGTH + 1) * LINE_LENGTH
        self.chain = Chain(
            posts.ids.view(np.uint32),
            posts.offsets.astype(np.uint64),
            authors.astype(np.uint32),
            post_topics=self.rng.integers(topics, size=len(posts), dtype=np.uint32),
            topical=self.rng.integers(2, size=len(posts.ids), dtype=np.uint8),
            author_topics=np.zeros((author_count, width), np.int32),
        )
        self.counts = np.zeros((len(posts.words), width), np.int32)
        count_all(self.chain, topics, self.counts)
        self.totals = self.counts.sum(axis=0, dtype=np.int64)
        shape = len(self.bounds) - 1, *self.counts.shape
        self.copies = copy_aligned(np.broadcast_to(self.counts, shape))
        self.max_post_length = int(posts.lengths.max())

    @property
    def word_topics(self) -> np.ndarray:
        return self.counts[:, : self.topics].copy()

    @property
    def background(self) -> np.ndarray:
        return self.counts[:, self.topics].copy()

    @property
    def author_topics(self) -> np.ndarray:
        return self.chain.author_topics[:, : self.topics].copy()

    def run_sweep(self, threads: int = 1) -> None:
        """Resample every post's topic and every word's origin."""
        seed = self.rng.integers(2**64, dtype=np.uint64)
        settings = self.topics, self.priors, self.max_post_length, seed

        def sweep_shard(shard: int) -> np.ndarray:
            start, stop = self.bounds[shard : shard + 2]
            counts, totals = self.copies[shard], self.totals.copy()
            sweep_posts(self.chain, start, stop, counts, totals, *settings)
            return totals - self.totals

        threads = min(threads, len(self.copies))
        self.totals += sum(map_in_threads(sweep_shard, range(len(self.copies)), threads))
        step = MERGE_BLOCK_SIZE // self.counts.shape[1]
        word_slices = [slice(start, start + step) for start in range(0, len(self.counts), step)]
        map_in_threads(self._merge_counts, word_slices, threads)

    def _merge_counts(self, words: slice) -> None:
        """Add every copy's changes to some words' counts, and synchronise the copies."""
        counts, copies = self.counts[words], self.copies[:, words]
        counts *= 1 - len(copies)
        for copy in copies:
            counts += copy
        copies[:] = counts


def _compute_shard_bounds(posts: Tokens, authors: np.ndarray, shards: int | None) -> np.ndarray:
    """Return each shard's first post, then the end: whole authors, of about equal tokens."""
    tokens = len(posts.ids)
    if shards is None:
        min_tokens = max(MIN_SHARD_TOKENS, MIN_SHARD_TOKENS_PER_WORD * len(posts.words))
        shards = 2 ** int(np.log2(np.clip(tokens / min_tokens, 1, MAX_SHARDS)))
    first_tokens = np.arange(shards) * tokens // shards
    first_posts = np.searchsorted(posts.offsets, first_tokens, side="right") - 1
    return np.unique([*np.searchsorted(authors, authors[first_posts]), len(authors)])
