"""Candidate generation: the few hundred items that the ranker scores for a user."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from scipy import sparse

from crossfold.core.matrices import scale_matrix
from crossfold.core.pruned_products import Postings
from crossfold.core.sparse_kernels import CsrArrays, get_csr_arrays
from crossfold.cross_network.profiles import divide_or_zero
from crossfold.cross_network.ranker.period.base_recommenders import (
    OWN_ITEMS,
    BaseRecommenders,
    QueryVectors,
)
from crossfold.cross_network.ranker.period.candidate_top_k import (
    ItemPrior,
    merge_lists,
    select_dense_top_k,
)
from crossfold.cross_network.ranker.period.item_features import ItemFeatures
from crossfold.cross_network.ranker.period.kernels import compute_all_dot_products, get_pair_values
from crossfold.cross_network.ranker.period.text_vectors import VectorMatcher
from crossfold.cross_network.ranker.period.user_features import TargetEncoder, UserFeatures
from crossfold.cross_network.ranker.strategy import Features

POPULARITY_WEIGHTINGS = {"trending": "votes 7", "popular": "votes 60", "newcomers": "first 30"}
# A quota is the number of candidates from one source.
POPULAR_QUOTAS = {"votes 7": 30, "days 7": 25, "late 30": 25}
NEW_USER_QUOTAS = {"all": 25, "first": 25}
NEIGHBOUR_QUOTAS = {  # by similarity: the vote weighting, and the quota
    "text ridge": ("votes 60", 15),
    "taste from text": ("late 30", 25),
    "history ridge": ("votes 60", 35),
    "taste": ("late 30", 30),
    "recent history": ("votes 7", 20),
}
KEYWORD_QUOTAS = {"posts": 10, "history": 15}
COMBINED_RECOMMENDERS = ("text", "text and trend")  # only their ranks are features
SOURCE_PREFIX = "source: "  # of the ranks on other lists, which only the pre-ranker reads
LIST_DEPTH = 25  # the quota of each base recommender
TIE_BREAK_WEIGHT = 1e-9  # of popularity, in the base recommenders' scores


class CandidateSet(NamedTuple):
    """Pairs of a user's row and an item, sorted by row."""

    rows: np.ndarray
    items: np.ndarray
    features: Features

    def take(self, pairs: slice | np.ndarray) -> CandidateSet:
        features = {name: values[pairs] for name, values in self.features.items()}
        return CandidateSet(self.rows[pairs], self.items[pairs], features)


@dataclass
class CandidateGenerator:
    """Its fields are attributes of `RankerSnapshot`."""

    item_features: ItemFeatures
    target: TargetEncoder
    base_recommenders: BaseRecommenders | None
    anchor_matrices: dict[str, sparse.csr_array]
    keywords: sparse.csr_array
    keyword_codes: np.ndarray
    pool_size: int | None
    new_user_multiplier: int
    new_user_quotas: dict[str, int]
    term_budget: int | None
    item_vectors: np.ndarray | None

    def __call__(
        self, batch: UserFeatures, excluded: sparse.csr_array, ranks_own_items: bool
    ) -> CandidateSet:
        """Return candidates outside `excluded`, with the base recommenders' scores and ranks."""
        multiplier = 1 if "history" in batch.words else self.new_user_multiplier
        mask, depth, width = get_csr_arrays(excluded), multiplier * LIST_DEPTH, excluded.shape[1]
        base = self.base_recommenders
        queries = base.build_queries(batch, self.target) if base else {}
        cosines = self._vector_matcher.compute_scores(queries) if self._vector_matcher else {}
        if ranks_own_items and "history" in batch.words:
            queries[OWN_ITEMS] = queries["together"] + queries["together lately"]
        scores = dict(self._iter_base_scores(base, queries)) if base else {}
        popular = POPULARITY_WEIGHTINGS if base else {}
        ranked = {name: self._priors[name].select_top_k(None, mask, depth) for name in popular}
        for name, matrix in scores.items():
            ranked[name] = self._priors["tie break"].select_top_k(matrix, mask, depth)
        for name, dense in cosines.items():
            is_excluded = excluded.astype(bool).toarray()
            ranked[name] = select_dense_top_k(dense, np.arange(width), is_excluded, depth)
        lists = {f"place: {name}": top for name, top in ranked.items()}
        for name, top in self._iter_other_lists(batch, excluded, multiplier):
            lists[SOURCE_PREFIX + name] = top
        rows, items, pairs = merge_lists(np.hstack([*lists.values()]), width)

        features = {f"{name}: score": dense[rows, items] for name, dense in cosines.items()}
        for name in [name for name in scores if name not in COMBINED_RECOMMENDERS]:
            score = get_pair_values(scores[name], width, rows, items)
            maxima = _compute_row_maxima(scores[name])
            features[f"{name}: score"] = np.sqrt(score)
            features[f"{name}: share"] = np.sqrt(divide_or_zero(score, maxima[rows]))
        ends = np.cumsum([top.shape[1] for top in lists.values()])
        for name, indices in zip(lists, np.hsplit(pairs, ends[:-1]), strict=True):
            ranks = np.arange(1, indices.shape[1] + 1, dtype=np.float32)
            values = np.full(len(rows) + 1, -np.log(2 * ranks[-1] + 2))
            values[indices] = -np.log(ranks + 2)
            features[name] = values[:-1]  # the last entry absorbs the padding
        return CandidateSet(rows, items, features)

    def _iter_base_scores(
        self, base: BaseRecommenders, queries: QueryVectors
    ) -> Iterator[tuple[str, CsrArrays]]:
        """Yield each personal base recommender's name and its scores [users, candidates]."""
        compute_scores = partial(base.compute_scores, target=self.target, budget=self.term_budget)
        scores = {name: compute_scores(name, vectors) for name, vectors in queries.items()}
        yield from scores.items()
        text = scores.get("posts") or scores.get("items")
        if {"posts", "items"} <= queries.keys():
            text = compute_scores("text", queries["posts"] + queries["items"])
        if text:
            indptr, items, values = text
            popularity = self.item_features.popularity_weights.take(items.view(np.int32))
            yield "text", text
            yield "text and trend", (indptr, items, values * popularity)

    def _iter_other_lists(
        self, batch: UserFeatures, excluded: sparse.csr_array, multiplier: int
    ) -> Iterator[tuple[str, np.ndarray]]:
        """Yield the name and the list [users, quota], padded with -1, of each further source."""
        mask, pool_mask = get_csr_arrays(excluded), excluded[:, self._pool].astype(bool).toarray()
        extra_quotas = {} if "history" in batch.words else self.new_user_quotas
        for name, quota in (POPULAR_QUOTAS | extra_quotas).items():
            yield name, self._priors[name].select_top_k(None, mask, multiplier * quota)
        for kind, (name, quota) in NEIGHBOUR_QUOTAS.items():
            if kind in batch.weights:
                scores = compute_all_dot_products(batch.weights[kind], self._pool_votes[name])
                yield kind, select_dense_top_k(scores, self._pool, pool_mask, multiplier * quota)
        for kind, quota in KEYWORD_QUOTAS.items():
            if kind in batch.words:
                words = get_csr_arrays(batch.words[kind])
                matches = self._pool_keywords.multiply(words, self.term_budget)
                yield kind, self._priors["pool"].select_top_k(matches, mask, quota)

    @cached_property
    def _vector_matcher(self) -> VectorMatcher | None:
        if self.item_vectors is None or self.base_recommenders is None:
            return None
        codes = self.base_recommenders.candidate_codes
        return VectorMatcher(self.item_vectors, self.target.item_words, codes)

    @cached_property
    def _priors(self) -> dict[str, ItemPrior]:
        """The popularity lists, and the orders in which the other lists break ties."""
        get_total = self.item_features.get_total
        tie_break = (TIE_BREAK_WEIGHT * np.log1p(get_total("votes 14"))).astype(np.float32)
        scores = {name: get_total(name) for name in POPULAR_QUOTAS | self.new_user_quotas}
        scores["tie break"] = tie_break
        for name, weighting in POPULARITY_WEIGHTINGS.items() if self.base_recommenders else ():
            scores[name] = get_total(weighting).astype(np.float32) + tie_break
        priors = {name: ItemPrior.from_scores(values) for name, values in scores.items()}
        return priors | {"pool": ItemPrior(np.zeros_like(tie_break), np.sort(self._pool))}

    @cached_property
    def _pool(self) -> np.ndarray:
        """The most popular items first, so that few later ones enter a top k."""
        order = np.argsort(-self.item_features.get_total("votes 60"), kind="stable")
        return order[: self.pool_size]

    @cached_property
    def _pool_votes(self) -> dict[str, sparse.csr_array]:
        return {name: matrix.T.tocsr()[self._pool] for name, matrix in self.anchor_matrices.items()}

    @cached_property
    def _pool_keywords(self) -> Postings:
        """[words, candidates], with entries for the pool alone."""
        weights = self.item_features.popularity_weights
        entries = scale_matrix(self.keywords, rows=weights)[self._pool].tocoo()
        cells = self.keyword_codes[entries.col], self._pool[entries.row]
        shape = self.target.item_words.shape[1], len(weights)
        return Postings.from_matrix(sparse.csr_array((entries.data, cells), shape))


def _compute_row_maxima(matrix: CsrArrays) -> np.ndarray:
    """Return each row's largest value, or 0 for an empty row."""
    indptr, _, values = matrix
    maxima, has_entries = np.zeros(len(indptr) - 1, np.float32), indptr[1:] > indptr[:-1]
    maxima[has_entries] = np.maximum.reduceat(values, indptr[:-1][has_entries].astype(np.intp))
    return maxima
