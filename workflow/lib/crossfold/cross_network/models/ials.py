"""Implicit alternating least squares (Hu, Koren and Volinsky, 2008)."""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy import sparse

from crossfold.core.matrices import limit_blas_threads
from crossfold.core.settings import Auto, Count, NonNegative, Positive
from crossfold.cross_network.history import History
from crossfold.cross_network.models.als import ImplicitFeedback, factorise_feedback
from crossfold.cross_network.models.factor_model import FactorModel

UPDATE_STEP_COUNT = 8  # of conjugate gradients
# An automatic `shrink` as a fraction of the noise level. Decayed preferences need more.
NOISE_FRACTION, DECAYED_NOISE_FRACTION = 0.2, 1.0
MAX_AUTO_SHRINK = 0.2  # on small data, the noise level is close to the critical penalty


@dataclass(kw_only=True, eq=False)
class IALS(FactorModel):
    """Matrix factorisation in which unobserved pairs are zeros of low weight.

    Args:
        factors: The length of a factor vector.
        shrink: The fraction of the critical penalty, at which the fit is zero, added to lambda.
            "auto" adds a fraction of the critical penalty of a random matrix of the same size.
        confidence: The weight of an interaction, relative to an unobserved pair. "auto" is
            1 / sqrt(density).
    """

    factors: Count = 128
    shrink: NonNegative | Auto = "auto"  # type: ignore[assignment]
    confidence: Positive | Auto = "auto"  # type: ignore[assignment]

    serves_new: ClassVar[bool] = False
    needs_topics = False
    search = {
        "shrink": [0.006, 0.0125, 0.025, 0.05, 0.1, 0.2, 0.4],
        "factors": [32, 64, 128, 256, 512],
        "confidence": [1.0, 3.0, 10.0, 30.0, 100.0, 300.0, 1000.0],
    }
    __slots__ = ("loss_parameters",)  # for `update_users`; as a slot it is not saved

    def learn(self, history: History) -> None:
        preferences = self.build_preferences(history)
        self.loss_parameters = self.choose_loss_parameters(preferences, self.is_decayed(history))
        self.user_factors, self.item_factors = self.factorise(preferences, *self.loss_parameters)

    def update_users(self, history: History) -> None:
        """Solve for the users' factors again, with the items' factors fixed."""
        super().update_users(history)
        with limit_blas_threads():
            self.solve_users(history)

    def solve_users(self, history: History) -> None:
        arguments = self.build_preferences(history), self.item_factors, *self.loss_parameters
        self.user_factors = self.fold_in(*arguments, initial=self.user_factors)

    def build_preferences(self, history: History) -> sparse.csr_array:
        return self.seen

    def is_decayed(self, history: History) -> bool:
        return False

    def choose_loss_parameters(
        self, preferences: sparse.csr_array, is_decayed: bool = False
    ) -> tuple[float, float]:
        """Return the confidence and lambda for `preferences`."""
        confidence = self.confidence
        if confidence == "auto":
            confidence = math.sqrt(max(math.prod(preferences.shape) / max(preferences.sum(), 1), 1))
        feedback = ImplicitFeedback.from_preferences(preferences, confidence)
        if self.shrink != "auto":
            return confidence, self.compute_total_penalty(feedback)
        fraction = DECAYED_NOISE_FRACTION if is_decayed else NOISE_FRACTION
        limit = MAX_AUTO_SHRINK * feedback.compute_critical_penalty()
        return confidence, self.penalty + min(fraction * feedback.estimate_noise_level(), limit)

    def factorise(
        self, preferences: sparse.csr_array, confidence: float, penalty: float
    ) -> tuple[np.ndarray, np.ndarray]:
        feedback = ImplicitFeedback.from_preferences(preferences, confidence)
        return factorise_feedback(
            feedback, self.factors, penalty, self.passes, self.seed, self.threads
        )

    def fold_in(
        self,
        preferences: sparse.csr_array,
        columns: np.ndarray,
        confidence: float,
        penalty: float,
        initial: np.ndarray | None = None,
    ) -> np.ndarray:
        """Return the factors of the rows of `preferences`, for fixed `columns`."""
        shape = preferences.shape[0], self.factors
        rows = np.zeros(shape, np.float32) if initial is None else initial
        return ImplicitFeedback.from_preferences(preferences, confidence).solve_rows(
            rows, columns, penalty, threads=self.threads, steps=UPDATE_STEP_COUNT
        )
