"""Statistics of the training posts, from which the ranker computes its features."""

from bisect import bisect_right
from dataclasses import InitVar, dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from crossfold.core.matrices import get_row_indices
from crossfold.tagging.folksonomy import Folksonomy, count_pairs, gather_cells, normalise_row_sums
from crossfold.tagging.ranker.text_encoding import TextEncoder
from crossfold.tagging.ranker.text_statistics import TextStatistics
from crossfold.tagging.ranker.timeline import Timeline

MIN_ASSOCIATION = 0.02
POPULAR_TAG_COUNT = 20
# Associations count at most this many tag pairs per tagging, or the minimum on small data.
PAIRS_PER_TAGGING, MIN_PAIR_BUDGET = 32, 2**23


@dataclass(eq=False)
class TaggingStatistics:
    """Counts and profiles. A "vector" is a row of unit length, weighted by IDF.

    A tagging is "agreed" if another user gave the item that tag, and "reused" if its user gave
    the tag to another item.
    """

    data: Folksonomy
    shared_encoder: InitVar[TextEncoder | None] = None  # of the same items

    def __post_init__(self, shared_encoder: TextEncoder | None) -> None:
        data, tags = self.data, self.data.post_tags
        self.text_encoder = None if data.texts is None else shared_encoder or TextEncoder(data)
        self.user_timeline = Timeline.from_posts(data.user, data.time)
        self.item_timeline = Timeline.from_posts(data.item, data.time)
        self.global_timeline = Timeline.from_posts(np.zeros(len(data)), data.time)

        self.user_tags, self.item_tags = data.user_tags(), data.item_tags()
        self.user_tag_mask, self.item_tag_mask = self.user_tags.sign(), self.item_tags.sign()
        self.user_items = data.build_user_items()
        self.user_post_counts = self.user_items.sum(axis=1)
        self.item_post_counts = self.user_items.sum(axis=0)
        self.post_lengths, self.tag_post_counts = tags.sum(axis=1), tags.sum(axis=0)
        self.tag_user_counts = self.user_tag_mask.sum(axis=0)
        self.tag_item_counts = self.item_tag_mask.sum(axis=0)
        self.popular_tags = np.argsort(-self.tag_user_counts, kind="stable")[:POPULAR_TAG_COUNT]

        idf = np.log1p(len(data) / (1 + self.tag_post_counts))
        self.post_vectors = _compute_unit_vectors(tags, idf)
        self.item_vectors = _compute_unit_vectors(self.item_tags, idf)
        self.user_vectors = _compute_unit_vectors(self.user_tags, idf)
        item_users = self.user_items.T.tocsr()
        self.item_user_vectors = _compute_unit_vectors(item_users, np.ones(len(data.users)))

        post = get_row_indices(tags)
        user, item = data.user[post], data.item[post]
        cell_indices = _replace_values(self.item_tags, np.arange(self.item_tags.nnz), np.int32)
        cell = gather_cells(cell_indices, item, tags.indices).astype(int)
        # Users × (item, tag) pairs. Two rows' product sums the cosines of their posts on an item.
        shape, weight = (len(data.users), cell_indices.nnz), self.post_lengths[post] ** -0.5
        self.user_item_tag_vectors = count_pairs(user, cell, shape, weight)
        use_counts = gather_cells(self.user_tags, user, tags.indices)
        self.agreed_tags = _replace_values(tags, self.item_tags.data[cell] > 1)
        self.reused_tags = _replace_values(tags, use_counts > 1)
        self.post_agreement_counts = self.agreed_tags.sum(axis=1)
        self.post_reuse_counts = self.reused_tags.sum(axis=1)
        self.has_other_taggers = self.item_post_counts[data.item] > 1
        shared_counts = self.has_other_taggers @ tags
        self.tag_agreement_rates = (self.agreed_tags.sum(axis=0) + 0.3) / (shared_counts + 1)
        self.tag_reuse_rates = (self.reused_tags.sum(axis=0) + 0.5) / (self.tag_post_counts + 1)
        self.tag_mean_post_lengths = (self.post_lengths @ tags + 1) / (self.tag_post_counts + 1)
        self.tag_weight = (1 / self.user_post_counts[data.user]) @ tags  # each user has one vote

    @cached_property
    def text_statistics(self) -> TextStatistics:
        assert self.text_encoder is not None
        return TextStatistics(self.data, self.text_encoder)

    @cached_property
    def post_associations(self) -> sparse.csr_array:
        return _compute_associations(self.data.post_tags)

    @cached_property
    def item_associations(self) -> sparse.csr_array:
        return _compute_associations(self.item_tag_mask)

    def to_saved(self) -> tuple[sparse.csr_array, sparse.csr_array]:
        """Return what is slow to recompute from `data`."""
        return self.post_associations, self.item_associations

    def from_saved(self, state: tuple[sparse.csr_array, sparse.csr_array] | None) -> None:
        self.__post_init__(None)
        if state:
            self.post_associations, self.item_associations = state


def _replace_values(
    matrix: sparse.csr_array, values: np.ndarray, dtype: type = np.float32
) -> sparse.csr_array:
    return sparse.csr_array((values.astype(dtype), matrix.indices, matrix.indptr), matrix.shape)


def _compute_unit_vectors(counts: sparse.csr_array, weights: np.ndarray) -> sparse.csr_array:
    weighted = _replace_values(counts, counts.data * weights[counts.indices] ** 2)
    return _replace_values(counts, np.sqrt(normalise_row_sums(weighted).data))


def _compute_associations(sets: sparse.csr_array) -> sparse.csr_array:
    """Compute smoothed P(a set has t | it has s) for s ≠ t, if at least MIN_ASSOCIATION."""
    truncated = _truncate_sets(sets, max(PAIRS_PER_TAGGING * sets.nnz, MIN_PAIR_BUDGET))
    cooccurrences = truncated.T.tocsr() @ truncated
    source = get_row_indices(cooccurrences)
    cooccurrences.data /= (sets.sum(axis=0) + 3)[source]
    cooccurrences.data[
        (cooccurrences.data < MIN_ASSOCIATION) | (cooccurrences.indices == source)
    ] = 0
    cooccurrences.eliminate_zeros()
    return cooccurrences


def _truncate_sets(sets: sparse.csr_array, pair_budget: int) -> sparse.csr_array:
    """Cut the largest rows to their most frequent tags, so that Σ size² <= `pair_budget`."""
    sizes = np.diff(sets.indptr).astype(np.int64)
    if sizes @ sizes <= pair_budget:
        return sets
    max_size = bisect_right(
        range(1, sizes.max()), pair_budget, key=lambda size: np.square(sizes.clip(max=size)).sum()
    )
    rows = get_row_indices(sets)
    order = np.lexsort((sets.indices, -sets.sum(axis=0)[sets.indices], rows))
    kept = order[np.arange(sets.nnz) - sets.indptr[rows] < max_size]
    return count_pairs(rows[kept], sets.indices[kept], sets.shape)
