"""Tokenised texts, as arrays of each token's word code, text index and sentence index."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse

from crossfold.tagging.folksonomy import count_pairs
from crossfold.topics.stop_words import STOP_WORDS
from crossfold.topics.text import split_sentences, tokenise

SUFFIX_PATTERN = r"^(.{3,}?)(?:ation|ing|ion|er|ed|ie|e|y|al|ic)?s?$"
DOUBLED_LETTER_PATTERN = r"(?<=..)([a-z])\1$"
HALF_WEIGHT_POSITION = 8  # the position whose weight is half that of the first word


@dataclass
class TokenisedTexts:
    """The tokens of some texts in reading order. The arrays have one element per token."""

    text_count: int
    words: pd.Index  # distinct and sorted, so that no sum depends on the other texts
    stems: pd.Index  # of `words`
    word: np.ndarray
    text: np.ndarray
    sentence: np.ndarray
    in_title: np.ndarray  # a text's first sentence, or line, counts as its title
    position_weight: np.ndarray
    is_content_word: np.ndarray  # not a stop word

    @classmethod
    def from_texts(cls, texts: pd.Index) -> Self:
        sentences, text_of_sentence = split_sentences(texts)
        tokens = tokenise(sentences)
        codes, words = tokens.words.factorize(sort=True)
        word, sentence = codes[tokens.ids], np.repeat(np.arange(len(tokens)), tokens.lengths)
        text = text_of_sentence[sentence]
        first = np.searchsorted(text, text)
        weight = 1 / (1 + (np.arange(len(text)) - first) / HALF_WEIGHT_POSITION)
        in_title, is_content = sentence == sentence[first], ~words.isin(STOP_WORDS)[word]
        stems = stem_words(words)
        return cls(len(texts), words, stems, word, text, sentence, in_title, weight, is_content)

    def count_words(self) -> sparse.csr_array:
        """Count the content words, as texts × words. A word in the title counts twice."""
        kept, shape = self.is_content_word, (self.text_count, len(self.words))
        return count_pairs(self.text[kept], self.word[kept], shape, 1 + self.in_title[kept])

    def compute_position_weights(self) -> sparse.csr_array:
        """Return the position weight of each content word's first use, as texts × words."""
        kept, shape = self.is_content_word, (self.text_count, len(self.words))
        weight = self.position_weight[kept]
        return compute_pair_maxima(self.text[kept], self.word[kept], shape, weight)


def stem_words(words: Iterable[str]) -> pd.Index:
    """Remove a common English suffix from each of `words`.

    >>> stem_words(["mapping", "mapped", "maps", "bus", "2011"]).tolist()
    ['map', 'map', 'map', 'bus', '2011']
    """
    stripped = pd.Index(words, dtype="str").str.replace(SUFFIX_PATTERN, r"\1", regex=True)
    return stripped.str.replace(DOUBLED_LETTER_PATTERN, r"\1", regex=True)


def compute_pair_maxima(
    row: np.ndarray, column: np.ndarray, shape: tuple[int, int], value: np.ndarray
) -> sparse.csr_array:
    """Compute the maximum `value` of each (`row`, `column`) pair."""
    cells, cell = np.unique(row.astype(np.int64) * shape[1] + column, return_inverse=True)
    maxima = np.zeros(len(cells))
    np.maximum.at(maxima, cell, value.astype(float))
    return count_pairs(*np.divmod(cells, max(shape[1], 1)), shape, maxima)
