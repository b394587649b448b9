"""The base classes of the models that learn a vector for each user and item."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from crossfold.core.dense_top_k import select_top_k_dot_products
from crossfold.core.ranking import RankedCells
from crossfold.core.settings import Count, NonNegative, Positive
from crossfold.cross_network.base import CrossNetworkModel
from crossfold.cross_network.models.als import ImplicitFeedback
from crossfold.cross_network.profiles import compute_dot_scores, divide_or_zero

NULL_PENALTY_MULTIPLIER = 15  # so a `shrink` of 1/15 suppresses what chance would explain


@dataclass(kw_only=True, eq=False)
class DotProductModel(CrossNetworkModel):
    """A model whose scores are dot products of `user_factors` and `item_factors`."""

    can_score_seen = True

    def score(self, users: np.ndarray) -> np.ndarray:
        self.user_factors: np.ndarray
        self.item_factors: np.ndarray
        return compute_dot_scores(self.user_factors[users], self.item_factors)

    def score_similar_items(self, items: np.ndarray) -> np.ndarray:
        """Return the cosines of the items' factors."""
        factors = self.item_factors
        factors = divide_or_zero(factors, np.linalg.norm(factors, axis=1, keepdims=True))
        return compute_dot_scores(factors[items], factors)

    def _select_top_k(self, users: np.ndarray, excluded: sparse.csr_array, k: int) -> RankedCells:
        return select_top_k_dot_products(self.user_factors[users], self.item_factors, excluded, k)


@dataclass(kw_only=True, eq=False)
class FactorModel(DotProductModel):
    """A factor model that is fitted by alternating least squares.

    Args:
        factors: The length of a factor vector.
        penalty: The constant part of lambda, the L2 penalty.
        shrink: The fraction of the critical penalty, at which the fit is zero, added to lambda.
        confidence: The weight of an interaction, relative to an unobserved pair.
        passes: The number of passes of alternating least squares.
    """

    factors: Count = 60
    penalty: Positive = 0.5
    shrink: NonNegative = 0.1
    confidence: Positive = 10
    passes: Count = 4

    def compute_total_penalty(
        self, feedback: ImplicitFeedback, features: np.ndarray | None = None
    ) -> float:
        """Return lambda, scaled to `feedback`: no constant suits both dense and sparse data."""
        null = 0 if features is None else feedback.compute_null_penalty(features)
        critical = feedback.compute_critical_penalty(features)
        return self.penalty + self.shrink * max(critical, NULL_PENALTY_MULTIPLIER * null)
