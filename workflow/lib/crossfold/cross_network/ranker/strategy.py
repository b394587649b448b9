"""The interface between `Ranker` and the ways in which it can be trained."""

from typing import ClassVar, Protocol

import numpy as np
from scipy import sparse

from crossfold.core.ranking import ScoredCells
from crossfold.cross_network.history import History, Posts

type Features = dict[str, np.ndarray]  # by name, which is "family: detail"

FALLBACK_EXPLANATION = "nothing speaks for it in particular; listed by popularity"


class Strategy(Protocol):
    """A fitted candidate generator and scorer.

    `users` are user codes, and `excluded` [users, items] has the cells that may not be candidates.
    A row of a result is an index into `users` or `posts`.
    """

    # Up to this length, a list is its candidates and then the shared fallback.
    max_list_length: ClassVar[float]

    def update_users(self, history: History) -> None:
        """See `CrossNetworkModel.update_users`."""

    def score_users(self, users: np.ndarray, excluded: sparse.csr_array) -> ScoredCells:
        """Return the candidates, with raw scores of any shape that `blend_scores` accepts."""

    def score_posts(self, posts: Posts) -> ScoredCells:
        """Return the candidates of users outside the history, as `score_users` does."""

    def blend_scores(self, scores: np.ndarray, caution: float) -> np.ndarray:
        """Convert raw `scores`, which tuning caches across values of `caution`, to logits."""

    def compute_fallback_scores(self, users: np.ndarray | None = None) -> np.ndarray:
        """Return negative float32 scores for the items outside a user's candidates.

        They are [users, items], or [items] if all users share them.
        """

    def explain_users(
        self,
        users: np.ndarray,
        excluded: sparse.csr_array,
        pairs: tuple[np.ndarray, np.ndarray],
        caution: float,
    ) -> np.ndarray:
        """Return a sentence for each of `pairs`: rows and item codes."""

    def explain_posts(
        self, posts: Posts, pairs: tuple[np.ndarray, np.ndarray], caution: float
    ) -> np.ndarray:
        """Return a sentence for each of `pairs`: rows and item codes."""
