"""Matching of tags in texts: exact, joined, split, inflected or approximate."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from crossfold.core.ids import UNKNOWN, Vocabulary
from crossfold.tagging.folksonomy import (
    count_pairs,
    encode_one_hot,
    normalise_row_sums,
    normalise_rows,
    prune_below,
    scale_and_prune,
)
from crossfold.tagging.text.tokenised_texts import TokenisedTexts, compute_pair_maxima, stem_words
from crossfold.topics.text import tokenise

PairAggregator = Callable[..., sparse.csr_array]
NGRAM_LENGTH = 4  # characters
MIN_SIMILARITY = 0.35


class Mentions(NamedTuple):
    """Texts × tags. All fields but the first two allow any suffix of a tag's last word."""

    exact: sparse.csr_array  # the position weight of the first mention with the tag's exact letters
    alone: sparse.csr_array  # 1 if such a mention is not part of a longer tag's
    inflected: sparse.csr_array  # the position weight of the first mention
    repeats: sparse.csr_array  # the number of mentions
    in_title: sparse.csr_array
    words: sparse.csr_array  # the length of the longest mention

    def to_indicators(self) -> dict[str, sparse.csr_array]:
        """Return indicator matrices of the three kinds of mention whose precision is counted."""
        return {kind: getattr(self, kind).sign() for kind in ("exact", "inflected", "in_title")}


class Phrases(NamedTuple):
    """Runs of words within a sentence, and the code of each run's letters."""

    start: np.ndarray
    length: np.ndarray
    code: np.ndarray


@dataclass(eq=False)
class TagMatcher:
    """Matches tags by letters and digits only, so `Ray-Tracing` equals `raytracing`."""

    labels: pd.Index

    def __post_init__(self) -> None:
        words = [label or [""] for label in tokenise(self.labels).to_lists()]
        letters = ["".join(label) for label in words]
        last_stems = stem_words([label[-1] for label in words])
        stems = ["".join([*label[:-1], end]) for label, end in zip(words, last_stems, strict=True)]
        self.letters, self.stems = Vocabulary.from_ids(letters), Vocabulary.from_ids(stems)
        prefixes = {tag[:end] for tag in letters for end in range(1, len(tag))}
        self.prefixes = Vocabulary.from_ids(list(prefixes))
        self.tag_letters = encode_one_hot(self.letters.encode(letters), len(self.letters))
        self.tag_stems = encode_one_hot(self.stems.encode(stems), len(self.stems))
        self.lengths = np.array([len(tag) for tag in letters])

        word_index, ngrams = _extract_ngrams(letters)
        self.ngrams = Vocabulary.from_ids(ngrams)
        shape = len(letters), len(self.ngrams)
        has_ngram = count_pairs(word_index, self.ngrams.encode(ngrams), shape).sign()
        self.ngram_idf = np.log((len(letters) + 1) / has_ngram.sum(axis=0))
        weights = scale_and_prune(has_ngram, columns=self.ngram_idf)
        self.tag_ngrams = normalise_row_sums(weights)
        self.ngram_tags = normalise_rows(weights).T.tocsr()

    def to_saved(self) -> None:
        """Save nothing but `labels`, from which the rest is rebuilt."""

    def from_saved(self, state: None) -> None:
        self.__post_init__()

    def find_mentions(self, tokens: TokenisedTexts) -> Mentions:
        exact, inflected = self._find_phrases(tokens)
        covered = np.zeros(len(tokens.word), bool)
        for offset in range(exact.length.max(initial=0)):
            covered[exact.start[exact.length > max(offset, 1)] + offset] = True

        def build_matrix(
            phrases: Phrases, value: np.ndarray, aggregate: PairAggregator = compute_pair_maxima
        ) -> sparse.csr_array:
            tags = self.tag_letters if phrases is exact else self.tag_stems
            shape = tokens.text_count, tags.shape[1]
            by_code = aggregate(tokens.text[phrases.start], phrases.code, shape, value)
            return (by_code @ tags.T).tocsr()

        return Mentions(
            build_matrix(exact, tokens.position_weight[exact.start]),
            build_matrix(exact, (exact.length > 1) | ~covered[exact.start]),
            build_matrix(inflected, tokens.position_weight[inflected.start]),
            build_matrix(inflected, np.ones_like(inflected.start), count_pairs),
            build_matrix(inflected, tokens.in_title[inflected.start]),
            build_matrix(inflected, inflected.length),
        )

    def compute_ngram_similarity(
        self, tokens: TokenisedTexts
    ) -> tuple[sparse.csr_array, sparse.csr_array]:
        """Return the n-gram similarity as texts × tags, and the texts × n-grams indicators."""
        word_index, ngrams = _extract_ngrams(tokens.words.tolist())
        codes, shape = self.ngrams.encode(ngrams), (len(tokens.words), len(self.ngrams))
        weight, known = np.append(self.ngram_idf, np.log(len(self.labels) + 1))[codes], codes >= 0
        weight /= np.sqrt(np.bincount(word_index, weight**2))[word_index]
        word_ngrams = count_pairs(word_index[known], codes[known], shape, weight[known])
        similarity = prune_below(word_ngrams @ self.ngram_tags, MIN_SIMILARITY)
        words = tokens.compute_position_weights()
        return words @ similarity.power(3), (words @ word_ngrams).sign()

    def _find_phrases(self, tokens: TokenisedTexts) -> tuple[Phrases, Phrases]:
        """Find the runs of words that match a tag, and those that match a tag's stem.

        A run is extended for as long as it is a prefix of some tag.
        """
        exact: list[Phrases] = []
        inflected: list[Phrases] = []
        sentence, width = np.append(tokens.sentence, -1), max(len(tokens.words), 1)
        start, length = np.arange(len(tokens.word)), 1
        heads, head = pd.Index([""], dtype="str"), np.zeros_like(start)
        while len(start) or length == 1:
            head, runs = pd.factorize(head * width + tokens.word[start + length - 1])
            before, last = heads.take(runs // width), runs % width
            heads = before + tokens.words.take(last)
            for phrases, codes in (
                (exact, self.letters.encode(heads)[head]),
                (inflected, self.stems.encode(before + tokens.stems.take(last))[head]),
            ):
                is_match = codes != UNKNOWN
                lengths = np.full(is_match.sum(), length)
                phrases.append(Phrases(start[is_match], lengths, codes[is_match]))
            is_prefix = self.prefixes.encode(heads)[head] != UNKNOWN
            is_prefix &= sentence[start + length] == sentence[start]
            start, head, length = start[is_prefix], head[is_prefix], length + 1
        return _concatenate_phrases(exact), _concatenate_phrases(inflected)


def compute_mention_precision(
    mentioned: sparse.csr_array, post_tags: sparse.csr_array, slack: float
) -> np.ndarray:
    """Compute P(a post has the tag | its text mentions it), smoothed by `slack` mean posts."""
    correct, total = mentioned.multiply(post_tags).sum(axis=0), mentioned.sum(axis=0)
    return (correct + slack * correct.sum() / (total.sum() + 1)) / (total + slack)


def _concatenate_phrases(parts: list[Phrases]) -> Phrases:
    return Phrases(*map(np.concatenate, zip(*parts, strict=True)))


def _extract_ngrams(words: list[str]) -> tuple[np.ndarray, list[str]]:
    """Return the word index of each character n-gram of the padded `words`, and the n-grams."""
    padded = [f"<{word}>" for word in words]
    counts = [max(len(word) - NGRAM_LENGTH + 1, 1) for word in padded]
    pairs = zip(padded, counts, strict=True)
    ngrams = [word[n : n + NGRAM_LENGTH] for word, count in pairs for n in range(count)]
    return np.repeat(np.arange(len(words)), np.array(counts, int)), ngrams
