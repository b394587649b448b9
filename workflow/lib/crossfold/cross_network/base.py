"""The base class of item models: input checks, id encoding and top-k lists."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
import pandas as pd
from scipy import sparse

from crossfold.core import ranking
from crossfold.core.ids import UNKNOWN, Vocabulary
from crossfold.core.matrices import compute_row_norms, limit_blas_threads, scale_matrix
from crossfold.core.model import Model
from crossfold.core.ranking import RankedCells
from crossfold.core.settings import check_list_length
from crossfold.core.training_options import get_training_options
from crossfold.cross_network.experiments import DATA_REQUIREMENTS
from crossfold.cross_network.history import History, Posts
from crossfold.cross_network.list_filters import (
    Ids,
    build_candidate_mask,
    build_exclusion_matrix,
    collect_ids,
)
from crossfold.errors import InputError

if TYPE_CHECKING:
    from crossfold.data.dataset import Dataset


@dataclass(kw_only=True, eq=False)
class CrossNetworkModel(Model):
    """An item model. A subclass implements `learn`, `score` and optionally `score_posts`.

    Unknown users get the `trending` items (TimePop's list). Unless the model sets `serves_new`, so
    do users without a visible interaction with a candidate.

    >>> from crossfold.cross_network import ItemKNN, whole_history
    >>> likes = pd.DataFrame({"user": list("aabbc"), "item": list("xyxyx"), "time": "2024-01-01"})
    >>> history, topics = whole_history(likes.assign(text="green tea"), likes)
    >>> ItemKNN().fit(history).recommend(["c"])["item"].tolist()
    ['y']
    """

    serves_new: ClassVar[bool] = True
    needs_source: ClassVar[bool] = False
    needs_time: ClassVar[bool] = False
    needs_text: ClassVar[bool] = False  # of items
    needs_words: ClassVar[bool] = False
    needs_topics: ClassVar[bool] = True  # if no model of a study does, none are fitted
    can_score_seen: ClassVar[bool] = False  # whether `score` is valid for a user's own items
    topic_ratio = 1.0  # a subclass may make it a setting: see `History.select_topics`
    allows_repeats = False  # whether lists may hold a user's own items; `fit` sets it

    def learn(self, history: History) -> None:
        """Fit on `history`. `users`, `items`, `seen` and `trending` are already set."""
        raise NotImplementedError

    def score(self, users: np.ndarray) -> np.ndarray:
        """Return scores [users, items] for the user codes `users`. -inf is never listed."""
        raise NotImplementedError

    def score_posts(self, posts: Posts) -> np.ndarray:
        """Return scores [users, items] for users outside the history, from their `posts` alone."""
        return np.tile(self.trending, (len(posts), 1))

    def _select_top_k(self, users: np.ndarray, excluded: sparse.csr_array, k: int) -> RankedCells:
        """Return the top `k` of `score` without `excluded` cells. Override it to be faster."""

        def score_block(block: slice) -> np.ndarray:
            return ranking.mask_scores(self.__compute_scores(users[block]), excluded[block])

        # A model may also hold a block's similarities to all users, hence the larger dimension.
        return ranking.select_top_k_in_blocks(score_block, len(users), max(self.seen.shape), k)

    def __init_subclass__(cls, **options: Any) -> None:
        """Reset `_select_top_k` if the subclass overrides the `score` that it was written for."""
        super().__init_subclass__(**options)
        owner = next(base for base in cls.__mro__ if {"_select_top_k", "score"} & set(vars(base)))
        if "_select_top_k" not in vars(owner):
            cls._select_top_k = CrossNetworkModel._select_top_k  # type: ignore[method-assign]

    def fit(self, history: History | Dataset | pd.DataFrame) -> Self:
        """Learn from a `Dataset`, a table of interactions, or a `History`."""
        if not isinstance(history, History):
            from crossfold.cross_network.full_history import convert_to_history  # slow to import

            arguments = self.needs_topics, self.seed, self.threads, self.topic_ratio
            history = convert_to_history(history, *arguments)
        name = type(self).__name__
        if self.needs_words and history.words is None:
            raise InputError(f"{name} sets `needs_words`, but `history.words` is None.")
        available = history.has_source, history.timed, history.has_text
        for (flag, data), is_available in zip(DATA_REQUIREMENTS.items(), available, strict=True):
            if getattr(self, flag) and not is_available:
                raise InputError(f"{name} needs {data}, which this data lacks.")
        self.check_settings()
        self.enable_shared_cache(False)
        history = history.select_topics(self.topic_ratio)
        self.users, self.items, self.seen = history.users, history.items, history.matrix()
        self.edges, self.network_count = history.edges, history.source_counts.shape[2]
        latest = history.matrix(history.get_event_intervals() == history.interval_count - 1).sign()
        self.trending = latest.sum(axis=0) + history.item_shares / 2  # the share breaks ties
        self.diverged, self.allows_repeats = False, get_training_options().repeat_items
        with limit_blas_threads():
            self.learn(history)
        return self

    def update_users(self, history: History) -> None:
        """Take the users' interactions from `history`, after `fit` on a part of them.

        `history` has the same user and item codes. An override may update what describes one user,
        and nothing that users share.
        """
        self.seen = history.matrix()

    def recommend(
        self,
        users: Ids,
        k: int = 50,
        candidates: Ids | None = None,
        exclude: pd.DataFrame | None = None,
    ) -> pd.DataFrame:
        """Return each distinct user's best items, as columns user, rank, item and score.

        A user's own items are left out, unless the attribute `allows_repeats` is true.

        Args:
            users: User ids, or a DataFrame with the column `user`.
            k: The maximum list length.
            candidates: The only items that may be listed. By default all.
            exclude: Further pairs of `user` and `item` that may not be listed.
        """
        self.require_fitted()
        vocabulary = collect_ids(users, "user", "users")
        seen = sparse.csr_array(self.seen.shape) if self.allows_repeats else self.seen
        if candidates is None and exclude is None:
            return self.__build_lists(vocabulary.ids, seen, k)
        codes = self.users.encode(vocabulary.ids)
        seen = scale_matrix(seen[codes], rows=codes != UNKNOWN)
        excluded = seen + build_exclusion_matrix(exclude, vocabulary, self.items)  # drops zeros
        is_allowed = build_candidate_mask(candidates, self.items)

        def score_block(block: slice) -> np.ndarray:
            scores = self.score_user_ids(vocabulary.ids[block])
            return np.where(is_allowed, ranking.mask_scores(scores, excluded[block]), -np.inf)

        return self.recommend_from_scores(vocabulary, score_block, k)

    def find_similar_items(self, items: Ids, k: int = 10) -> pd.DataFrame:
        """Return the most similar other items, as columns item, rank, similar_item and score.

        Args:
            items: Item ids, or a DataFrame with the column `item`.
            k: The maximum list length. Only items of positive similarity are listed.
        """
        self.require_fitted()
        vocabulary = collect_ids(items, "item", "items")
        codes = np.flatnonzero(build_candidate_mask(vocabulary.ids, self.items, "items"))

        def score_block(block: slice) -> np.ndarray:
            scores = np.array(self.score_similar_items(codes[block]))
            scores[np.arange(len(scores)), codes[block]] = 0
            return np.where(scores > 0, scores, -np.inf)

        lists = self.recommend_from_scores(Vocabulary(self.items.decode(codes)), score_block, k)
        return lists.set_axis(["item", "rank", "similar_item", "score"], axis=1)

    def score_similar_items(self, items: np.ndarray) -> np.ndarray:
        """Return similarities [items, all items]. By default, the cosine of the items' users."""
        vectors = self.seen.T.tocsr()
        vectors = scale_matrix(vectors, rows=1 / compute_row_norms(vectors).clip(1))
        return (vectors[items] @ vectors.T).toarray()

    def score_user_ids(self, users: Iterable[object]) -> np.ndarray:
        """Return scores [users, items] by id, with `trending` for users who are not served."""
        codes = self.users.encode(users)
        if self.diverged:
            return np.full((len(codes), len(self.items)), -np.inf, np.float32)
        scores = np.tile(self.trending.astype(np.float32), (len(codes), 1))
        if (is_served := self.__find_served(codes)).any():
            with limit_blas_threads():
                scores[is_served] = self.__compute_scores(codes[is_served])
        return scores

    def recommend_unmasked(self, users: Iterable[object], k: int) -> pd.DataFrame:
        """Return lists that may include each user's own items, as the paper's Eq. 14 assumes."""
        return self.__build_lists(users, sparse.csr_array(self.seen.shape), k)

    def recommend_from_scores(
        self, users: Vocabulary, score: Callable[[slice], np.ndarray], k: int
    ) -> pd.DataFrame:
        """Return the top `k` of `score`, rounded to float32 so that batching cannot change it."""
        check_list_length(k)
        self.check_settings()
        row_count, width = 0 if self.diverged else len(users), max(self.seen.shape)
        with limit_blas_threads():
            top_k = ranking.select_top_k_in_blocks(
                lambda block: score(block).astype(np.float32), row_count, width, k
            )
        return self.__build_table(users, top_k)

    def require_fitted(self) -> None:
        if not hasattr(self, "seen"):
            raise InputError(f"This {type(self).__name__} is not fitted: call `fit` first.")

    def __build_lists(self, ids: Iterable[object], mask: sparse.csr_array, k: int) -> pd.DataFrame:
        check_list_length(k)
        self.check_settings()
        users = Vocabulary.from_ids(ids)
        codes = self.users.encode(users.ids)[: 0 if self.diverged else None]
        is_served = self.__find_served(codes)
        served, others = np.flatnonzero(is_served), np.flatnonzero(~is_served)
        empty = sparse.csr_array((len(others), len(self.items)))
        parts = [(others, ranking.select_shared_top_k(self.trending.astype(np.float32), empty, k))]
        if len(served):
            with limit_blas_threads():
                parts.append((served, self._select_top_k(codes[served], mask[codes[served]], k)))
        return self.__build_table(users, ranking.merge_rankings(parts))

    def __find_served(self, users: np.ndarray) -> np.ndarray:
        return (users != UNKNOWN) & (self.serves_new | (np.diff(self.seen.indptr)[users] > 0))

    def __build_table(self, users: Vocabulary, top_k: RankedCells) -> pd.DataFrame:
        user, item = users.decode(top_k.row), self.items.decode(top_k.column)
        return pd.DataFrame({"user": user, "rank": top_k.rank, "item": item, "score": top_k.score})

    def __compute_scores(self, users: np.ndarray) -> np.ndarray:
        scores, method = self.score(users), f"{type(self).__name__}.score"
        scores = scores.toarray() if hasattr(scores, "toarray") else np.asarray(scores)
        scores = scores if scores.dtype.kind == "f" else scores.astype(np.float64)
        if np.isnan(np.max(scores, initial=0.0)):
            raise InputError(f"{method} gave NaN. Use -inf to exclude an item.")
        if scores.shape not in (shape := (len(users), len(self.items)), shape[1:]):
            raise InputError(f"{method} gave shape {scores.shape}, not (users, items) = {shape}.")
        return scores
