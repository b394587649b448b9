"""Sentence embeddings of item texts and tags, and the candidates and features that use them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from crossfold.core.dense_top_k import multiply_row_pairs, select_top_k_dot_products
from crossfold.core.sentence_encoder import SentenceEncoder
from crossfold.tagging.folksonomy import Folksonomy, Queries, count_pairs, scale_and_prune
from crossfold.tagging.ranker.candidates import NamedFeatures
from crossfold.tagging.ranker.kernels import EPSILON, QueryGroups
from crossfold.tagging.ranker.statistics import TaggingStatistics
from crossfold.tagging.ranker.text_candidates import NEIGHBOUR_COUNT, TextCandidateSet
from crossfold.tagging.ranker.text_encoding import EncodedTexts
from crossfold.tagging.ranker.text_features import iter_neighbour_votes

RIDGE_PENALTY = 0.001  # per unit of post weight
RIDGE_CANDIDATE_COUNT = 30
SPELLING_WEIGHT = 2  # in posts, of the embedding of a tag's spelling in its smoothed centroid


@dataclass(eq=False)
class Embeddings:
    """Centred unit vectors. They are float16, to halve a saved model. A blank text's is zero."""

    encoder: SentenceEncoder
    centre: np.ndarray  # of the items' vectors
    items: np.ndarray
    tags: np.ndarray  # of their spellings

    @classmethod
    def from_folksonomy(cls, data: Folksonomy, encoder: SentenceEncoder, threads: int) -> Self:
        items = encoder.encode_texts(data.item_texts(), threads)
        tags = encoder.encode_texts(data.spellings(), threads)
        centre, tag_centre = _compute_centre(items), _compute_centre(tags)
        return cls(encoder, centre, _centre_rows(items, centre), _centre_rows(tags, tag_centre))

    def encode_queries(self, queries: Queries, data: Folksonomy) -> np.ndarray:
        vectors = self.encoder.encode_texts(queries.texts(data.item_texts()))
        return _centre_rows(vectors, self.centre)

    def compute_statistics(self, data: Folksonomy) -> EmbeddingStatistics:
        return EmbeddingStatistics(data, self)


class EmbeddingStatistics:
    """Vectors of the items and tags in the posts of `data`. Those without a post are unknown."""

    def __init__(self, data: Folksonomy, embeddings: Embeddings) -> None:
        # A very active user's posts count for less.
        post_weight = np.bincount(data.user)[data.user] ** -0.5
        item_posts = scale_and_prune(data.build_item_posts(), columns=post_weight)
        self.tagged_items = np.unique(data.item)
        self.items = embeddings.items[self.tagged_items].astype(np.float32)
        item_posts = item_posts[self.tagged_items]
        self.tag_sums = (item_posts @ data.post_tags).T @ self.items
        self.spellings = embeddings.tags.astype(np.float32)
        self.spellings[data.post_tags.sum(axis=0) == 0] = 0

        scaled = self.items * np.sqrt(item_posts.sum(axis=1))[:, None]
        penalty = RIDGE_PENALTY * post_weight.sum() * np.eye(scaled.shape[1])
        inverse = np.linalg.inv(scaled.T @ scaled + penalty).astype(np.float32)
        self.ridge_weights = self.tag_sums @ inverse  # tags × dimensions

    @cached_property
    def tag_vectors(self) -> dict[str, np.ndarray]:
        """By feature name: a vector for each tag, to multiply with a text's."""
        return {
            "embedding_spelling": self.spellings,
            "embedding_centroid": _normalise_rows(self.tag_sums),
            "embedding_blend": _normalise_rows(self.tag_sums + SPELLING_WEIGHT * self.spellings),
            "embedding_ridge": self.ridge_weights,
        }


class EmbeddingCandidateSet(TextCandidateSet):
    """Adds the tags of the nearest items by embedding, and those that ridge regression predicts."""

    def __init__(
        self,
        stats: TaggingStatistics,
        queries: Queries,
        size: int,
        encoded: EncodedTexts,
        placeholder_count: int,
        embedding_statistics: EmbeddingStatistics,
        vectors: np.ndarray,
    ) -> None:
        self.embedding_statistics, self.vectors = embedding_statistics, vectors.astype(np.float32)
        nearest = self._select_largest_products(embedding_statistics.items, NEIGHBOUR_COUNT)
        neighbours = QueryGroups.from_matrix(nearest).map_members(embedding_statistics.tagged_items)
        self.embedding_neighbours, self.embedding_similarity = neighbours, nearest.data
        super().__init__(stats, queries, size, encoded, placeholder_count)

    def _select_largest_products(self, columns: np.ndarray, k: int) -> sparse.csr_array:
        """Return each query's `k` largest positive dot products with the rows of `columns`."""
        shape = len(self.vectors), len(columns)
        best = select_top_k_dot_products(self.vectors, columns, sparse.csr_array(shape), k)
        return scale_and_prune(count_pairs(best.row, best.column, shape, best.score.clip(0)))

    def _compute_suggestions(self) -> sparse.csr_array:
        items, item_shares = self.embedding_neighbours, self.text_statistics.item_shares
        weights = items.normalise_by_sum(self.embedding_similarity**4, 0.01)
        votes = items.to_matrix(weights, item_shares.shape[0]) @ item_shares
        ridge_weights = self.embedding_statistics.ridge_weights
        predicted = self._select_largest_products(ridge_weights, RIDGE_CANDIDATE_COUNT)
        return super()._compute_suggestions() + 0.5 * votes + 0.75 * predicted


def iter_similar_embedding_features(batch: EmbeddingCandidateSet) -> NamedFeatures:
    """Yield the tag's frequency on the items with the nearest embeddings."""
    items, cosine = batch.embedding_neighbours, batch.embedding_similarity
    return iter_neighbour_votes(batch, "like_embedding", items, cosine, sharpness=8)


def iter_tag_embedding_features(batch: EmbeddingCandidateSet) -> NamedFeatures:
    """Yield the dot products of the text's embedding with each of the tag's vectors."""
    for name, vectors in batch.embedding_statistics.tag_vectors.items():
        yield name, multiply_row_pairs(batch.vectors, vectors, batch.tags.query, batch.tags.members)


EMBEDDING_FEATURE_GROUPS: dict[str, Callable[[EmbeddingCandidateSet], NamedFeatures]] = {
    "similar_embeddings": iter_similar_embedding_features,
    "tag_embeddings": iter_tag_embedding_features,
}


def _compute_centre(vectors: np.ndarray) -> np.ndarray:
    """Return the mean of the non-zero rows, shrunk so that a single row does not cancel itself."""
    return vectors.sum(axis=0) / (int(vectors.any(axis=1).sum()) + 1)


def _centre_rows(vectors: np.ndarray, centre: np.ndarray) -> np.ndarray:
    centred = (vectors - centre) * vectors.any(axis=1, keepdims=True)
    return _normalise_rows(centred).astype(np.float16)


def _normalise_rows(vectors: np.ndarray) -> np.ndarray:
    return vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + EPSILON)
