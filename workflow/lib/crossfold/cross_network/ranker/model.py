"""A two-stage recommender: candidate generation, then a learned ranking of the candidates."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from crossfold.core.ids import UNKNOWN
from crossfold.core.matrices import limit_blas_threads
from crossfold.core.ranking import RankedCells, ScoredCells, rank_in_blocks, rank_with_fallback
from crossfold.core.settings import Auto, Count, NonNegative, Positive, Proportion
from crossfold.core.training_options import Objective, get_training_options
from crossfold.cross_network.base import CrossNetworkModel
from crossfold.cross_network.experiments import USER_GROUPS
from crossfold.cross_network.history import History, Posts
from crossfold.cross_network.ranker.holdout.strategy import HoldoutStrategy
from crossfold.cross_network.ranker.holdout.training import HoldoutSettings
from crossfold.cross_network.ranker.period.strategy import PeriodSettings, PeriodStrategy
from crossfold.cross_network.ranker.strategy import FALLBACK_EXPLANATION, Strategy
from crossfold.errors import InputError

BLOCK_WIDTH = 30_000  # cells per user in a block: the features of a candidate set
EXPLAIN_BATCH_SIZE = 200  # users


@dataclass(kw_only=True, eq=False)
class Ranker(CrossNetworkModel):
    """Ranks candidate items with networks that are trained on rows held out from its training data.

    It uses whatever the data has: order, times, attributes, text, posts and source domains.
    docs/cross-network-ranker.md describes the method. The settings from `cutoffs` on apply only
    to the objective "period".

    Args:
        objective: What to predict: a user's items in the next "period", their "next" item, or
            "random" ones of their items. "auto" follows the experiment. Without one it is
            "period" if the data has times, and otherwise "random".
        encoder: A pretrained sentence encoder for the items' texts: see docs/encoder.md.
        cutoffs: The maximum number of training cut-offs.
        step: Days between cut-offs; at most an eighth of the history.
        penalty: L2 penalty on the networks' weights, against a loss weight of 1 per positive item.
        updates: Adam steps for each network.
        anchors: How many of the most active users can be neighbours.
        caution: From 0 to 1: the weight of the networks that are trained with input noise.
    """

    objective: Objective | Auto = "auto"
    encoder: str | None = None
    cutoffs: Count = 12
    step: Positive = 14.0
    penalty: NonNegative = 50.0
    updates: Count = 200
    anchors: Count = 500
    caution: Proportion = 0.5

    needs_words = True
    search = {"caution": [step / 40 for step in range(41)]}
    setting_needs = {"caution": "period"}
    inference_settings = ("caution",)
    trained_groups = USER_GROUPS  # a fit omits a group that its experiment does not evaluate

    def learn(self, history: History) -> None:
        objective = get_training_options().objective if self.objective == "auto" else self.objective
        objective = objective or ("period" if history.timed else "random")
        if objective == "period" and not history.timed:
            raise InputError("Ranker's `objective` is period, which needs times on the target.")
        options = self.allows_repeats, self.trained_groups, self.encoder, self.seed, self.threads
        self.strategy: Strategy
        if objective == "period":
            values = self.cutoffs, self.step, self.penalty, self.updates, self.anchors
            self.strategy = PeriodStrategy.fit(history, PeriodSettings(*values, *options))
        else:
            settings = HoldoutSettings(objective == "next", *options)
            self.strategy = HoldoutStrategy.fit(history, settings)

    def update_users(self, history: History) -> None:
        super().update_users(history)
        self.strategy.update_users(history)

    def score(self, users: np.ndarray) -> np.ndarray:
        return self._compute_dense_scores(self._score_users(users), len(users), users)

    def score_posts(self, posts: Posts) -> np.ndarray:
        return self._compute_dense_scores(self.strategy.score_posts(posts), len(posts))

    def explain(self, queries: Iterable[object] | pd.DataFrame, k: int = 50) -> pd.DataFrame:
        """Return the lists of `recommend` with a column `why`: each item's strongest signals.

        Args:
            queries: User ids, or a table with the column `user`.
            k: The length of each list.
        """
        lists = self.recommend(queries, k)
        users, items = self.users.encode(lists["user"]), self.items.encode(lists["item"])
        known = np.unique(users[users != UNKNOWN])
        rows = np.where(users == UNKNOWN, UNKNOWN, np.searchsorted(known, users))

        def explain_block(block: slice, pairs: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
            excluded = self._get_excluded_items(known[block])
            return self.strategy.explain_users(known[block], excluded, pairs, self.caution)

        return lists.assign(why=pd.array(_explain_in_blocks(explain_block, rows, items), "str"))

    def explain_posts(self, posts: Posts, rows: np.ndarray, items: np.ndarray) -> np.ndarray:
        """Return `why` for each pair of a user's index in `posts`, `rows`, and an item code."""

        def explain_block(block: slice, pairs: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
            return self.strategy.explain_posts(posts.take_users(block), pairs, self.caution)

        return _explain_in_blocks(explain_block, rows, items)

    def _select_top_k(
        self, users: np.ndarray, excluded_items: sparse.csr_array, k: int
    ) -> RankedCells:
        """`excluded_items` are a subset of those that candidate generation omits."""
        if k > self.strategy.max_list_length:
            return super()._select_top_k(users, excluded_items, k)
        fallback_scores = self.strategy.compute_fallback_scores()

        def rank_block(block: slice) -> RankedCells:
            cells = self.compute_shared(self._score_users, users[block], "caution")
            return rank_with_fallback(
                self._apply_softmax(cells), fallback_scores, excluded_items[block], k
            )

        return rank_in_blocks(rank_block, len(users), BLOCK_WIDTH)

    def _get_excluded_items(self, users: np.ndarray) -> sparse.csr_array:
        seen = self.seen[users]
        return sparse.csr_array(seen.shape) if self.allows_repeats else seen

    def _score_users(self, users: np.ndarray) -> ScoredCells:
        return self.strategy.score_users(users, self._get_excluded_items(users))

    def _apply_softmax(self, cells: ScoredCells) -> ScoredCells:
        """Convert raw scores to probabilities within each user's candidates."""
        odds = np.exp(self.strategy.blend_scores(cells.score, self.caution).clip(-40, 40))
        probabilities = odds / np.bincount(cells.row, odds)[cells.row]
        return cells._replace(score=probabilities.astype(np.float32))

    def _compute_dense_scores(
        self, cells: ScoredCells, user_count: int, users: np.ndarray | None = None
    ) -> np.ndarray:
        scores = np.empty((user_count, len(self.items)), np.float32)
        scores[:] = self.strategy.compute_fallback_scores(users)
        rows, items, probabilities = self._apply_softmax(cells)
        scores[rows, items] = probabilities
        return scores


def _explain_in_blocks(
    explain: Callable[[slice, tuple[np.ndarray, np.ndarray]], np.ndarray],
    rows: np.ndarray,
    items: np.ndarray,
) -> np.ndarray:
    """Explain each pair. `explain` gets a range of `rows`, and its pairs with rows from 0."""
    why = np.full(len(rows), FALLBACK_EXPLANATION, object)
    with limit_blas_threads():
        for start in range(0, rows.max(initial=-1) + 1, EXPLAIN_BATCH_SIZE):
            stop = start + EXPLAIN_BATCH_SIZE
            in_block = (start <= rows) & (rows < stop)
            why[in_block] = explain(slice(start, stop), (rows[in_block] - start, items[in_block]))
    return why
