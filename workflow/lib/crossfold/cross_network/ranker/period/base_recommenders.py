"""Recommenders that reach the whole catalogue. The ranker blends them, or falls back on one."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from crossfold.core.matrices import scale_matrix
from crossfold.core.pruned_products import Postings
from crossfold.core.ranking import rank_entries
from crossfold.core.sparse_kernels import CsrArrays, get_csr_arrays
from crossfold.cross_network.history import History
from crossfold.cross_network.neighbours import compute_event_ages, normalise_rows
from crossfold.cross_network.profiles import divide_or_zero
from crossfold.cross_network.ranker.period.user_features import TargetEncoder, UserFeatures
from crossfold.cross_network.word_vectors import compute_idf

type QueryVectors = dict[str, sparse.csr_array]  # by recommender

OWN_ITEMS = "own"  # the recommender of a user's earlier items, under `repeat_items`
LATEST_ITEM_COUNT = 20  # per user: the items whose texts are compared with each candidate's
FIRST_STEP_DIVISOR = 3  # of the budget, for the step of a walk from items to groups
MIN_BUDGET_TEXTS = 100  # a text match reads at least as many words as so many average items have
MIN_RECENT_WEIGHT = 1e-3  # of `recent_interactions`; dropping the rest saves most of their walk


@dataclass
class BaseRecommenders:
    candidate_codes: np.ndarray  # in the catalogue
    sessions: sparse.csr_array  # [(user, day), catalogue]
    latest_items: sparse.csr_array  # [users, catalogue], weighted by recency
    recent_interactions: sparse.csr_array  # [users, catalogue]; small for inactive users
    idf_ratios: np.ndarray  # a word's IDF among items over its IDF among users

    @classmethod
    def from_history(cls, history: History, post_idf: np.ndarray) -> Self:
        assert history.words is not None
        user, item = history.events["user"].to_numpy(), history.events["item"].to_numpy()
        age = compute_event_ages(history)
        days, day = np.unique(age.astype(np.int64) << 32 | user, return_inverse=True)
        shape = len(days), len(history.catalogue)
        sessions = sparse.csr_array((np.ones(len(day), np.float32), (day, item)), shape).sign()
        decay = np.exp2(-(days >> 32) / 240).astype(np.float32)
        sessions = scale_matrix(normalise_rows(sessions), rows=decay)

        recency = history.build_catalogue_matrix(1 / (1 + age / 30)).minimum(1).tocoo()
        top, _ = rank_entries(recency.row, recency.col, recency.data, LATEST_ITEM_COUNT)
        cells = recency.row[top], recency.col[top]
        latest = sparse.csr_array((recency.data[top], cells), recency.shape)

        recent = history.build_catalogue_matrix(np.exp2(-age / 14))
        recent = scale_matrix(recent, rows=(1 + (recent**2).sum(axis=1)) ** -0.5).astype(np.float32)
        recent.data[recent.data < MIN_RECENT_WEIGHT] = 0
        recent.eliminate_zeros()
        idf_ratios = divide_or_zero(compute_idf(history.words.items), post_idf).astype(np.float32)
        return cls(history.candidate_codes, sessions, latest, recent, idf_ratios)

    def build_queries(self, batch: UserFeatures, target: TargetEncoder) -> QueryVectors:
        """A user's own votes reach only their own items."""
        queries, words = {}, batch.words
        if "posts" in words:
            posts = words["posts"] + words["recent posts"]
            queries["posts"] = normalise_rows(scale_matrix(posts, columns=self.idf_ratios))
        if "history" in words:
            queries["items"] = normalise_rows(words["history"] + words["recent history"])
            queries["together"] = target.long_profiles[batch.users]
            queries["together lately"] = target.recent_profiles[batch.users]
            queries["same day"] = self.latest_items[batch.users]
        return queries

    def compute_scores(
        self, name: str, queries: sparse.csr_array, target: TargetEncoder, budget: int | None
    ) -> CsrArrays:
        """Return [queries, candidates] of the recommender `name`: a graph walk, or a text match.

        `budget` bounds the terms of each product, as in `Postings.multiply`.
        """
        if name == OWN_ITEMS:
            return get_csr_arrays(queries[:, self.candidate_codes])
        groups = {
            "together": target.long_profiles,
            "together lately": self.recent_interactions,
            "same day": self.sessions,
        }.get(name)
        key, vectors = "text" if groups is None else name, get_csr_arrays(queries)
        if key not in self._postings:
            if groups is None:
                steps = [target.item_words[self.candidate_codes].T.tocsr()]
            else:
                steps = [groups.T.tocsr(), groups[:, self.candidate_codes]]
            self._postings[key] = list(map(Postings.from_matrix, steps))
        if budget and groups is None:
            mean_length = target.item_words.nnz / target.item_words.shape[0]
            budget = max(budget, int(MIN_BUDGET_TEXTS * mean_length))
        *first_steps, last_step = self._postings[key]
        for step in first_steps:
            vectors = step.multiply(vectors, budget and budget // FIRST_STEP_DIVISOR)
        return last_step.multiply(vectors, budget)

    @cached_property
    def _postings(self) -> dict[str, list[Postings]]:
        """A cache of each recommender's matrices: from words, or from items through groups."""
        return {}
