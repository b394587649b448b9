"""Users' nearest neighbours, at a cost per query that does not grow with the number of users."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy import sparse

from crossfold.core.pruned_products import Postings
from crossfold.core.ranking import ScoredCells
from crossfold.core.sparse_kernels import compute_pair_dot_products, get_csr_arrays
from crossfold.core.sparse_top_k import select_product_top_k
from crossfold.cross_network.neighbours import build_matrix_from_cells

MAX_EXACT_USERS = 5000  # among so few, a search is always exact
CANDIDATES_PER_NEIGHBOUR = 2  # whose similarity is computed exactly


def is_search_exact(user_count: int, effort: int | None) -> bool:
    return effort is None or user_count <= MAX_EXACT_USERS


@dataclass
class NeighbourSearch:
    """An index of the non-negative `vectors` [users, features]."""

    vectors: sparse.csr_array

    def find_neighbours(
        self, queries: sparse.csr_array, own_rows: np.ndarray, k: int, effort: int | None
    ) -> sparse.csr_array:
        """Return each query's `k` largest positive dot products, as [queries, users].

        `own_rows` has the user that each query may not find, or -1. A query with more than `effort`
        terms takes its candidates from about that many, of each feature's strongest users.
        """
        shape, rows = (queries.shape[0], self.vectors.shape[0]), np.flatnonzero(own_rows >= 0)
        excluded = sparse.csr_array((np.ones(len(rows)), (rows, own_rows[rows])), shape)
        terms = np.r_[0, np.diff(self._by_feature.indptr)[queries.indices].cumsum()]
        limit = np.inf if is_search_exact(shape[1], effort) else effort
        is_pruned = np.diff(terms[queries.indptr]) > limit
        exact, pruned = np.flatnonzero(~is_pruned), np.flatnonzero(is_pruned)
        cells = select_product_top_k(queries[exact], self._by_feature, excluded[exact], k)
        parts = [build_matrix_from_cells(cells, (len(exact), shape[1]))]
        if len(pruned):
            parts.append(self._search_pruned(queries[pruned], excluded[pruned], k, effort))
        return sparse.vstack(parts, format="csr")[np.argsort(np.r_[exact, pruned])]

    def _search_pruned(
        self, queries: sparse.csr_array, excluded: sparse.csr_array, k: int, effort: int | None
    ) -> sparse.csr_array:
        indptr, users, estimates = self._postings.multiply(get_csr_arrays(queries), effort)
        count, parts = CANDIDATES_PER_NEIGHBOUR * k, []
        for start, stop in pairwise(indptr.tolist()):
            row = estimates[start:stop]
            floor = np.partition(row, -count)[-count] if len(row) > count else 0
            parts.append(users[start:stop][row >= floor].view(np.int32))
        rows, users = np.repeat(np.arange(len(parts)), list(map(len, parts))), np.concatenate(parts)
        scores = compute_pair_dot_products(queries, self.vectors, rows, users, self.vectors.dtype)
        candidates = build_matrix_from_cells(ScoredCells(rows, users, scores), excluded.shape)
        identity = sparse.eye_array(len(parts), format="csr")
        cells = select_product_top_k(identity, candidates, excluded, k)
        return build_matrix_from_cells(cells, excluded.shape)

    @cached_property
    def _by_feature(self) -> sparse.csr_array:
        return self.vectors.T.tocsr().astype(np.float64)

    @cached_property
    def _postings(self) -> Postings:
        return Postings.from_matrix(self._by_feature)
