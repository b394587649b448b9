"""Co-occurrence statistics of the words of item texts and the tags of their posts."""

import numpy as np
from scipy import sparse

from crossfold.core.matrices import get_row_indices
from crossfold.tagging.folksonomy import (
    Folksonomy,
    gather_cells,
    normalise_rows,
    prune_below,
    scale_and_prune,
)
from crossfold.tagging.ranker.text_encoding import EncodedTexts, TextEncoder, WordMappings
from crossfold.tagging.text.tag_matching import compute_mention_precision

MIN_ASSOCIATION = 0.01
SMOOTHING_COUNT = 2


class MentionCounts:
    """Counts of one kind of mention over the posts."""

    def __init__(self, mentioned: sparse.csr_array, post_tags: sparse.csr_array) -> None:
        self.mentioned = mentioned  # posts × tags, as is `correct`
        self.correct = mentioned.multiply(post_tags).tocsr()
        self.precision = compute_mention_precision(mentioned, post_tags, SMOOTHING_COUNT)
        self.tag_mention_counts = mentioned.sum(axis=0)
        self.tag_recall = (self.correct.sum(axis=0) + 0.3) / (post_tags.sum(axis=0) + 1)
        # Each post's actual and expected number of correct mentions.
        self.post_totals = self.correct.sum(axis=1), mentioned @ self.precision


class TextStatistics:
    """Counts over the posts of `data`. A tag or a text without a post is unknown."""

    def __init__(self, data: Folksonomy, encoder: TextEncoder) -> None:
        items, tag_posts = encoder.encoded_items, data.post_tags.sum(axis=0)
        self.text_encoder, self.is_known_tag = encoder, tag_posts > 0
        self.item_shares = data.compute_item_shares()
        is_tagged = np.bincount(data.item, minlength=len(data.items)) > 0
        self.index = scale_and_prune(items.vectors, rows=is_tagged).T.tocsr()  # terms × items
        self.document_frequencies = np.diff(self.index.indptr)
        self.mentions = {}
        for kind, matrix in items.mentions.to_indicators().items():
            mentioned = scale_and_prune(matrix, columns=self.is_known_tag)[data.item]
            self.mentions[kind] = MentionCounts(mentioned, data.post_tags)

        # A very active user's posts count for less.
        post_weight = np.bincount(data.user)[data.user] ** -0.5
        votes = scale_and_prune(data.build_item_posts(), columns=post_weight) @ data.post_tags
        term_items = self.index.sign()
        term_weight = term_items @ np.bincount(data.item, post_weight, len(data.items))
        conditional = scale_and_prune(term_items @ votes, rows=1 / (term_weight + SMOOTHING_COUNT))
        self.associations = prune_below(conditional, MIN_ASSOCIATION)  # P(tag | term)
        self.profiles = normalise_rows(votes.T.tocsr() @ items.vectors).T.tocsr()  # terms × tags

        # Leave-one-out: each post's own text and tags do not count.
        posts = items.position_weights[data.item]
        post, tag = get_row_indices(posts), items.words.tag[posts.indices]
        is_new_tag = (gather_cells(data.post_tags, post, tag) > 0) & (tag_posts[tag] == 1)
        is_new_tag &= data.labels is None  # with labels, a word is no tag's id
        is_new_word = is_new_tag | (items.words.letters @ self.is_known_tag == 0)[posts.indices]
        frequencies = self.get_document_frequencies(items.words)
        prior = is_new_word * posts.data / (frequencies + 1)[posts.indices]
        self.post_new_tag_counts = np.bincount(post, is_new_tag, len(data))
        self.new_tag_rate = is_new_tag.sum() / (prior.sum() + 1)

    def get_document_frequencies(self, words: WordMappings) -> np.ndarray:
        """Return the number of item texts that have each word's stem."""
        return words.term @ self.document_frequencies

    def score_new_words(self, encoded: EncodedTexts) -> sparse.csr_array:
        """Estimate the probability that a word which is not a tag becomes one, as texts × words."""
        is_new_word = encoded.words.letters @ self.is_known_tag == 0
        frequencies = self.get_document_frequencies(encoded.words)
        probability = self.new_tag_rate * is_new_word / (frequencies + 2)
        return scale_and_prune(encoded.position_weights, columns=probability)
