"""A reconstruction of Unified (Yan et al., ICMR 2015), which ignores time."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from crossfold.core.dense_top_k import select_top_k_dot_products
from crossfold.core.matrices import limit_blas_threads
from crossfold.core.ranking import RankedCells, merge_rankings
from crossfold.core.settings import NonNegative, Positive
from crossfold.cross_network.experiments import USER_GROUPS
from crossfold.cross_network.history import History, Posts, cache_on_history
from crossfold.cross_network.models.als import ImplicitFeedback, fit_transfer, initialise_factors
from crossfold.cross_network.models.topic_factor_model import TopicFactorModel
from crossfold.cross_network.profiles import compute_dot_scores, divide_or_zero


@dataclass(kw_only=True, eq=False)
class Unified(TopicFactorModel):
    """Stage 1 fits R ≈ X W V' for new users. Stage 2 fits R ≈ U V' near it, for existing ones.

    Args:
        shrink: The fraction of the critical penalty, at which the fit is zero, added to lambda.
        confidence: The weight of an interaction, relative to an unobserved pair.
        smoothness: The weight of tr(V' L V), as a multiple of lambda.
        pull: The penalty on stage 2's distance from stage 1, as a multiple of plain MF's lambda.
    """

    shrink: NonNegative = 0.05
    confidence: Positive = 3
    smoothness: NonNegative = 1.0
    pull: Positive = 2.0

    search = TopicFactorModel.search | {
        "shrink": [0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.2],
        "pull": [0.25, 0.5, 1.0, 2.0, 5.0, 10.0, 20.0],
    }
    setting_needs = TopicFactorModel.setting_needs | {"pull": "existing"}
    trained_groups = USER_GROUPS  # a tuning trial omits the group that it does not evaluate
    __slots__ = ("mean_activity", "total_pull")  # for `update_users`; slots are not saved

    def learn(self, history: History) -> None:
        self.is_trained = np.diff(self.seen.indptr) > 0
        topics = _get_training_features(history)
        preferences = self._get_preferences(history)[self.is_trained]
        feedback = ImplicitFeedback.from_preferences(preferences, self.confidence)
        by_item = feedback.transpose_cells()
        self._fit_transfer_stage(feedback, by_item, topics[self.is_trained], history.item_topics)
        self.user_factors = topics @ self.transfer
        self.item_factors = self.stage1_item_factors
        if "existing" in self.trained_groups:
            self._fit_refinement_stage(feedback, by_item)

    def update_users(self, history: History) -> None:
        """Solve for the users' factors of both stages again, with W and the items' fixed."""
        super().update_users(history)
        self.is_trained = np.diff(self.seen.indptr) > 0
        preferences = self._get_preferences(history)[self.is_trained]
        feedback = ImplicitFeedback.from_preferences(preferences, self.confidence)
        posts = history.select_topics(self.topic_ratio).posts
        self.user_factors = compute_source_features(posts) @ self.transfer
        users = stage1_users = self.user_factors[self.is_trained]
        pull, items = self._compute_user_pull(feedback), self.item_factors
        with limit_blas_threads():
            for _ in range(self.passes):
                users = feedback.solve_rows(users, items, pull, stage1_users, self.threads)
        self.user_factors[self.is_trained] = users

    def score(self, users: np.ndarray) -> np.ndarray:
        scores = np.empty((len(users), len(self.items)))
        for rows, items in self._split_by_stage(users):
            scores[rows] = compute_dot_scores(self.user_factors[users[rows]], items)
        return scores

    def _select_top_k(self, users: np.ndarray, excluded: sparse.csr_array, k: int) -> RankedCells:
        factors = self.user_factors[users]
        return merge_rankings(
            (rows, select_top_k_dot_products(factors[rows], items, excluded[rows], k))
            for rows, items in self._split_by_stage(users)
        )

    def _split_by_stage(self, users: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield the indices in `users` that each stage serves, with its item factors."""
        yield np.flatnonzero(self.is_trained[users]), self.item_factors
        yield np.flatnonzero(~self.is_trained[users]), self.stage1_item_factors

    def score_posts(self, posts: Posts) -> np.ndarray:
        users = compute_source_features(posts).astype(np.float64) @ self.transfer
        return compute_dot_scores(users, self.stage1_item_factors)

    def _get_preferences(self, history: History) -> sparse.csr_array:
        return self.seen

    def _fit_transfer_stage(
        self,
        feedback: ImplicitFeedback,
        by_item: ImplicitFeedback,
        topics: np.ndarray,
        item_topics: np.ndarray,
    ) -> None:
        """Fit stage 1, with L = I - S for the transition matrix S of item -> topic -> item."""
        penalty = self.compute_total_penalty(feedback, topics[:, :-1])
        topic_items = divide_or_zero(item_topics, item_topics.sum(axis=0)).T
        rng = np.random.default_rng(self.seed)
        transfer = 10 * initialise_factors(topics.shape[1], self.factors, rng)
        items = np.zeros((len(self.items), self.factors), np.float32)
        scale = 1 + self.smoothness
        for iteration in range(self.passes + 1):
            if iteration:
                transfer = fit_transfer(feedback, topics, transfer, items, penalty)
            prior = item_topics @ (topic_items @ items) * (self.smoothness / scale)
            users = topics @ transfer
            items = by_item.solve_rows(items, users, penalty * scale, prior, self.threads)
        self.transfer, self.stage1_item_factors = transfer, items

    def _fit_refinement_stage(self, feedback: ImplicitFeedback, by_item: ImplicitFeedback) -> None:
        """Fit stage 2."""
        self.total_pull = pull = self.pull * self.compute_total_penalty(feedback)
        self.mean_activity = np.diff(feedback.indptr).mean()
        stage1_users = self.user_factors[self.is_trained]
        user_pull = self._compute_user_pull(feedback)
        users, items = stage1_users, self.stage1_item_factors
        for _ in range(self.passes):
            users = feedback.solve_rows(users, items, user_pull, stage1_users, self.threads)
            items = by_item.solve_rows(items, users, pull, self.stage1_item_factors, self.threads)
        self.user_factors[self.is_trained], self.item_factors = users, items

    def _compute_user_pull(self, feedback: ImplicitFeedback) -> np.ndarray:
        """Return each user's penalty towards X W, which is proportional to 1 / sqrt(activity)."""
        return self.total_pull * np.sqrt(self.mean_activity / np.diff(feedback.indptr))


@cache_on_history
def _get_training_features(history: History) -> np.ndarray:
    return compute_source_features(history.posts)


def compute_source_features(posts: Posts) -> np.ndarray:
    """Return X: each network's total topic counts, scaled to norm 1, and a constant column."""
    totals = posts.topics.sum(axis=1)
    unit = divide_or_zero(totals, np.linalg.norm(totals, axis=2, keepdims=True))
    return np.hstack([unit.reshape(len(posts), -1), np.ones((len(posts), 1))], dtype=np.float32)
