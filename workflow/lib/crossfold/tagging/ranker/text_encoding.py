"""Encodings of texts that do not depend on the posts."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from crossfold.tagging.folksonomy import Folksonomy, Queries, encode_one_hot
from crossfold.tagging.text.tag_matching import Mentions, TagMatcher
from crossfold.tagging.text.tf_idf import TfIdfVectoriser
from crossfold.tagging.text.tokenised_texts import TokenisedTexts


class WordMappings(NamedTuple):
    """The distinct words of some texts, mapped to tags and terms."""

    spellings: pd.Index
    tag: np.ndarray  # the tag whose id it is, or UNKNOWN
    letters: sparse.csr_array  # × the tags with its letters
    stem: sparse.csr_array  # × the tags with its stem
    term: sparse.csr_array  # × its term


class EncodedTexts(NamedTuple):
    """All fields but `words` have one row per text."""

    words: WordMappings
    mentions: Mentions
    position_weights: sparse.csr_array  # × words
    vectors: sparse.csr_array  # × terms
    tag_similarity: sparse.csr_array  # × tags
    ngrams: sparse.csr_array  # × the tags' character n-grams
    length: np.ndarray
    title_length: np.ndarray

    def take_rows(self, texts: np.ndarray) -> EncodedTexts:
        mentions = Mentions(*(table[texts] for table in self.mentions))
        return EncodedTexts(self.words, mentions, *(table[texts] for table in self[2:]))


@dataclass(eq=False)
class TextEncoder:
    """Encodes texts by the training items' words and the tags' spellings."""

    data: Folksonomy

    def __post_init__(self) -> None:
        tokens = TokenisedTexts.from_texts(self.data.item_texts())
        self.vectoriser = TfIdfVectoriser.from_texts(tokens)
        self.tag_matcher = TagMatcher(self.data.spellings())
        self.encoded_items = self._encode_texts(tokens)

    def encode_queries(self, queries: Queries) -> EncodedTexts:
        return self._encode_texts(TokenisedTexts.from_texts(queries.texts(self.data.item_texts())))

    def _encode_texts(self, tokens: TokenisedTexts) -> EncodedTexts:
        return EncodedTexts(
            self._map_words(tokens),
            self.tag_matcher.find_mentions(tokens),
            tokens.compute_position_weights(),
            self.vectoriser.transform_texts(tokens),
            *self.tag_matcher.compute_ngram_similarity(tokens),
            np.bincount(tokens.text, minlength=tokens.text_count),
            np.bincount(tokens.text, tokens.in_title, tokens.text_count),
        )

    def _map_words(self, tokens: TokenisedTexts) -> WordMappings:
        words, stems = tokens.words, tokens.stems
        tags, terms = self.tag_matcher, self.vectoriser.stems
        by_letters = encode_one_hot(tags.letters.encode(words), len(tags.letters))
        by_stem = encode_one_hot(tags.stems.encode(stems), len(tags.stems))
        return WordMappings(
            words,
            self.data.tags.encode(words),
            by_letters @ tags.tag_letters.T.tocsr(),
            by_stem @ tags.tag_stems.T.tocsr(),
            encode_one_hot(terms.encode(stems), len(terms)),
        )
