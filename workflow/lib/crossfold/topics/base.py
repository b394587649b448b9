"""The base class of topic models: the lexicon, a canonical post order, and fold-in."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Self

import numpy as np
import pandas as pd
from annotated_types import Ge, Le
from scipy import sparse

from crossfold.core.ids import UNKNOWN, Vocabulary
from crossfold.core.model import Model, map_in_threads
from crossfold.core.settings import Positive
from crossfold.core.tables import check_columns
from crossfold.errors import InputError
from crossfold.topics.text import Lexicon, Tokens, split_blocks, split_sentences, tokenise

MAX_TOPICS = 1000
Prior = Annotated[float, Ge(1e-6), Le(1e6)]


@dataclass(kw_only=True, eq=False)
class TopicModel(Model):
    """A topic model. A subclass's `learn` sets three arrays, from which all results follow.

    - `word_topics` [words × topics]: the weight of each word in each topic;
    - `log_likelihoods` [words × topics]: ln P(word | the post's topic);
    - `author_topics` [authors × topics]: how many of an author's posts have each topic.

    Args:
        topics: The number of topics.
        alpha: The Dirichlet prior on an author's topics.
        beta: The Dirichlet prior on a topic's words.
        ratios: Multiples of `topics`. For each, `fit` also fits one of `variants`, which an item
            model selects with its `topic_ratio`.
    """

    topics: Annotated[int, Ge(1), Le(MAX_TOPICS)] = 60
    alpha: Prior = 0.5
    beta: Annotated[float, Ge(1e-6), Le(100)] = 0.01
    ratios: Sequence[Positive] = ()

    def fit(self, posts: pd.DataFrame) -> Self:
        """Learn topics from `posts`, a table with the columns user and text."""
        check_columns(posts, "posts", ["user", "text"])
        return self.fit_tokens(tokenise(posts["text"], self.threads), posts["user"])

    def fit_tokens(self, tokens: Tokens, authors: Iterable[object]) -> Self:
        """Learn topics from tokenised posts, and `authors`, the id of each post's author."""
        corpus = self.prepare_corpus(tokens, authors)
        self.learn(*corpus)
        self.variants: list[Self] = []
        for ratio in self.ratios:
            count = int(np.clip(round(ratio * self.topics), 1, MAX_TOPICS))
            self.variants.append(variant := replace(self, topics=count, ratios=()))
            variant.lexicon, variant.authors, variant.variants = self.lexicon, self.authors, []
            variant.learn(*corpus)
        return self

    def get_variant(self, ratio: float) -> Self:
        """Return the model with `ratio` times as many topics: itself, or one of `variants`."""
        return self if ratio == 1 else self.variants[find_ratio_index(self.ratios, ratio)]

    def prepare_corpus(
        self, tokens: Tokens, authors: Iterable[object]
    ) -> tuple[Tokens, np.ndarray]:
        """Learn the lexicon and the authors, and return what `learn` takes."""
        self.check_settings()
        self.lexicon = Lexicon.from_tokens(tokens)
        if not len(self.lexicon):
            raise InputError("`posts` has no words to learn topics from: check its `text` column.")
        ids = pd.Index(authors)
        if ids.hasnans:
            raise InputError("`authors` has missing values: set `user`, or drop those rows.")
        self.authors = Vocabulary.from_ids(ids)
        posts, codes = self.lexicon.encode(tokens), self._encode_authors(tokens, ids)
        order = _compute_canonical_order(posts, codes)
        blocks = [order[rows] for rows in split_blocks(len(order))]
        parts = map_in_threads(lambda b: _sort_words(posts.take_rows(b)), blocks, self.threads)
        return Tokens.from_parts(parts), codes[order]

    def learn(self, posts: Tokens, authors: np.ndarray) -> None:
        """Fit non-empty posts in the lexicon's codes, sorted by author and each by word."""
        self.word_topics: np.ndarray
        self.log_likelihoods: np.ndarray
        self.author_topics: np.ndarray
        raise NotImplementedError

    def assign(self, tokens: Tokens, authors: Iterable[object]) -> np.ndarray:
        """Return each post's most probable topic given its author, or -1 with no known word."""
        codes = self._encode_authors(tokens, authors)
        return self.assign_encoded(self.lexicon.encode(tokens), codes)

    def assign_encoded(self, posts: Tokens, authors: np.ndarray) -> np.ndarray:
        """Apply `assign` to `posts` and `authors` that are already encoded."""
        log_priors = self._compute_log_priors()

        def assign_block(rows: slice) -> np.ndarray:
            scores = posts.take_rows(rows).to_matrix() @ self.log_likelihoods
            scores += log_priors[authors[rows]]
            return scores.argmax(axis=1)

        best = np.concatenate(map_in_threads(assign_block, split_blocks(len(posts)), self.threads))
        return np.where(posts.lengths > 0, best, UNKNOWN).astype(np.int32)

    def distributions(self, texts: Iterable[str]) -> np.ndarray:
        """Return texts × topics: the mean P(topic | words) of each text's sentences, for Eq. 13.

        Sentences with no known word are left out. A text that has no other is uniform.
        """
        column = pd.Series(texts, dtype="str")
        parts, text_indices = split_sentences(column)
        tokens = self.lexicon.encode(tokenise(parts, self.threads))
        known = np.flatnonzero(tokens.lengths)
        log_weights = tokens.take_rows(known).to_matrix() @ self.log_likelihoods
        probabilities, _ = _compute_softmax(log_weights)
        members = (np.ones(len(known)), (text_indices[known], np.arange(len(known))))
        sums = sparse.csr_array(members, (len(column), len(known))) @ probabilities
        sums[~sums.any(axis=1)] = 1
        return sums / sums.sum(axis=1, keepdims=True)

    def perplexity(self, tokens: Tokens, authors: Iterable[object]) -> float:
        """Compute the perplexity per known word of `tokens`, with each post's topic summed out."""
        posts = self.lexicon.encode(tokens)
        log_priors = self._compute_log_priors()[self._encode_authors(tokens, authors)]
        _, log_totals = _compute_softmax(posts.to_matrix() @ self.log_likelihoods + log_priors)
        return float(np.exp(-log_totals.sum() / max(len(posts.ids), 1)))

    def top_words(self, n: int = 10) -> list[list[str]]:
        """Return up to `n` words per topic, by descending weight and then in lexical order."""
        return [
            [self.lexicon.words[word] for word in np.argsort(-row, kind="stable")[:n] if row[word]]
            for row in self.word_topics.T
        ]

    def _encode_authors(self, tokens: Tokens, authors: Iterable[object]) -> np.ndarray:
        codes = self.authors.encode(authors)
        if len(codes) != len(tokens):
            raise InputError(f"Give one of `authors` per text, not {len(codes)} for {len(tokens)}.")
        return codes

    def _compute_log_priors(self) -> np.ndarray:
        """Compute ln P(topic | author), with a last, uniform row that UNKNOWN selects."""
        weights = np.pad(self.author_topics, ((0, 1), (0, 0))) + self.alpha
        return np.log(weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)


def find_ratio_index(ratios: Sequence[float], ratio: float) -> int:
    if ratio not in ratios:
        raise InputError(
            f"`topic_ratio` is {ratio}, but the topic model's `ratios` are {list(ratios)}: add it."
        )
    return ratios.index(ratio)


def _compute_softmax(log_weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each row's softmax and log-sum-exp. Importing SciPy's would slow a query."""
    maxima = log_weights.max(axis=1, keepdims=True).astype(np.float64)
    weights = np.exp(log_weights - maxima)
    totals = weights.sum(axis=1, keepdims=True)
    return weights / totals, np.log(totals) + maxima


def _compute_canonical_order(posts: Tokens, authors: np.ndarray) -> np.ndarray:
    """Order the non-empty `posts` by author and word hash, independently of the row order."""
    salts = np.random.default_rng(0).integers(2**64, size=len(posts.words), dtype=np.uint64)

    def hash_block(rows: slice) -> np.ndarray:
        block = posts.take_rows(rows)
        return np.add.reduceat(salts.take(block.ids), block.offsets[:-1][block.lengths > 0])

    hashes = np.concatenate([hash_block(rows) for rows in split_blocks(len(posts))])
    by_hash = np.flatnonzero(posts.lengths)[np.argsort(hashes)]
    keys = np.sort(authors[by_hash].astype(np.int64) << 32 | np.arange(len(by_hash)))
    return by_hash[keys & 0xFFFFFFFF]


def _sort_words(posts: Tokens) -> Tokens:
    bags = posts.to_matrix()
    bags.sort_indices()
    return Tokens(posts.words, bags.indices.astype(np.int32, copy=False), posts.offsets)
