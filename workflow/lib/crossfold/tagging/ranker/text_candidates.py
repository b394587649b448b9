"""The candidates of a ranker that uses item texts."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import sparse

from crossfold.core.ids import UNKNOWN, Vocabulary
from crossfold.core.ranking import select_top_k
from crossfold.tagging.folksonomy import Folksonomy, Queries, count_pairs, scale_and_prune
from crossfold.tagging.ranker.candidates import CandidateSet, associate_tags, prune_weak_entries
from crossfold.tagging.ranker.kernels import QueryGroups
from crossfold.tagging.ranker.statistics import TaggingStatistics
from crossfold.tagging.ranker.text_encoding import EncodedTexts
from crossfold.tagging.text.tag_matching import Mentions
from crossfold.tagging.text.tf_idf import find_nearest_rows

NEIGHBOUR_COUNT = 50


def add_placeholder_tags(data: Folksonomy, placeholder_count: int) -> Folksonomy:
    """Return `data` with `placeholder_count` more tags, which have no post and no spelling."""
    placeholders = pd.Index(["\n" * (n + 1) for n in range(placeholder_count)], dtype="str")
    post_tags = data.post_tags.copy()
    post_tags.resize(len(data), len(data.tags) + placeholder_count)
    labels = None if data.labels is None else data.labels.append(placeholders)
    tags = Vocabulary(data.tags.ids.append(placeholders))
    return replace(data, tags=tags, labels=labels, post_tags=post_tags)


class TextCandidateSet(CandidateSet):
    """Adds the tags that each query's text suggests.

    The last `placeholder_count` tag codes are placeholders. For each query they stand for the
    words of its text that are most likely to become new tags.
    """

    def __init__(
        self,
        stats: TaggingStatistics,
        queries: Queries,
        size: int,
        encoded: EncodedTexts,
        placeholder_count: int,
    ) -> None:
        self.text_statistics = texts = stats.text_statistics
        self.encoded_texts = encoded
        known = (scale_and_prune(m, columns=texts.is_known_tag) for m in encoded.mentions)
        self.mentions = Mentions(*known)
        self.tag_similarity = scale_and_prune(encoded.tag_similarity, columns=texts.is_known_tag)
        nearest = find_nearest_rows(encoded.vectors, texts.index, NEIGHBOUR_COUNT)
        self.neighbours, self.neighbour_similarity = QueryGroups.from_matrix(nearest), nearest.data

        best = select_top_k(texts.score_new_words(encoded), placeholder_count)
        shape = self.tag_similarity.shape
        cells = best.row, shape[1] - placeholder_count - 1 + best.rank
        self.new_word_scores = count_pairs(*cells, shape, best.score)
        super().__init__(stats, queries, size)
        words = count_pairs(*cells, shape, best.column + 1)
        self.word = self.gather_scores(words).astype(int) + UNKNOWN  # of each placeholder candidate

    def _compute_prior_scores(self) -> sparse.csr_array:
        # The more posts an item has, the less its text adds.
        weight = 2 / (1 + self.item_posts.posts.count_members())
        suggested = scale_and_prune(self._compute_suggestions(), rows=weight)
        return super()._compute_prior_scores() + suggested

    def _compute_suggestions(self) -> sparse.csr_array:
        """Score the tags, as queries × tags, by the text."""
        stats, texts, vectors = self.stats, self.text_statistics, self.encoded_texts.vectors
        item_vectors = texts.text_encoder.encoded_items.vectors
        self.user_text_similarity = self.user_items.compute_dots(vectors, item_vectors)
        own = self.user_posts.posts.normalise_by_sum(self.user_text_similarity**2, 0.05)
        votes = self.neighbours.normalise_by_sum(self.neighbour_similarity**3, 0.02)
        indicators = self.mentions.to_indicators().items()
        self.mention_scores = sum(
            scale_and_prune(m, columns=texts.mentions[kind].precision) for kind, m in indicators
        )
        self.word_association_scores = vectors @ texts.associations
        by_text = (
            0.5 * self.mention_scores
            + self.neighbours.to_matrix(votes, len(stats.data.items)) @ texts.item_shares
            + 0.5 * self.user_posts.posts.to_matrix(own, len(stats.data)) @ stats.data.post_tags
            + 0.2 * self.word_association_scores
            + scale_and_prune(self.tag_similarity, columns=0.02 * np.log1p(stats.tag_post_counts))
        )
        self.text_scores = prune_weak_entries(by_text, min_fraction=0.015)
        self.text_associated_tags = associate_tags(self.text_scores, stats.post_associations)
        return self.text_scores + 0.1 * self.text_associated_tags + self.new_word_scores

    def get_tag_codes(self) -> np.ndarray:
        word_tags = np.append(self.encoded_texts.words.tag, UNKNOWN)
        return np.where(self.word == UNKNOWN, super().get_tag_codes(), word_tags[self.word])

    def get_tag_ids(self) -> pd.Index:
        ids = self.stats.data.tags.ids.append(self.encoded_texts.words.spellings)
        word = len(self.stats.data.tags) + self.word
        return ids.take(np.where(self.word == UNKNOWN, self.tags.members, word))
