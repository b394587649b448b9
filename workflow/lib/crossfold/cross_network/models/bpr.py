"""Matrix factorisation by Bayesian personalised ranking (Rendle et al., 2009)."""

import math
from dataclasses import dataclass

import numpy as np

from crossfold.core.alignment import copy_aligned
from crossfold.core.matrices import get_row_indices
from crossfold.core.settings import Auto, Count, NonNegative, Positive
from crossfold.core.sparse_kernels import get_csr_arrays
from crossfold.cross_network.history import History
from crossfold.cross_network.models.als import initialise_factors, pad_factors
from crossfold.cross_network.models.bpr_kernels import run_epoch
from crossfold.cross_network.models.factor_model import DotProductModel
from crossfold.errors import DivergenceError

MAX_AUTO_NEGATIVES, MAX_SEEN_PER_SAMPLE = 16, 0.15


@dataclass(kw_only=True, eq=False)
class BPR(DotProductModel):
    """Stochastic gradient ascent on ln sigmoid(x_u · (y_i - y_j)), for u's item i and another j.

    Args:
        factors: The length of a factor vector.
        epochs: The number of steps per interaction.
        rate: The initial learning rate, which falls linearly to 0.
        penalty: The L2 penalty on the three vectors of a step.
        negatives: j is the highest-scored of this many random items. The paper has 1. "auto" is
            16, or fewer on dense data, where j would often be an item that u chooses later.
    """

    factors: Count = 64
    epochs: Count = 40
    rate: Positive = 0.15
    penalty: NonNegative = 0.03
    negatives: Count | Auto = "auto"

    serves_new = False
    needs_topics = False
    search = {
        "penalty": [0.005, 0.01, 0.02, 0.03, 0.05, 0.08],
        "negatives": [1, 4, 8, 16, 32],
        "rate": [0.05, 0.1, 0.15, 0.2, 0.3],
        "factors": [32, 64, 128, 256],
    }

    def learn(self, history: History) -> None:
        rng = np.random.default_rng(self.seed)
        self.user_factors, self.item_factors = (
            initialise_factors(count, self.factors, rng) for count in self.seen.shape
        )
        limit = MAX_SEEN_PER_SAMPLE * math.prod(self.seen.shape) / max(self.seen.nnz, 1)
        automatic = min(math.ceil(limit), MAX_AUTO_NEGATIVES)
        self.window = automatic if self.negatives == "auto" else self.negatives
        self._run_epochs(self.epochs, rng, trains_items=True)

    def update_users(self, history: History) -> None:
        """Train the users' factors for a quarter of `epochs` more, with the items' fixed."""
        super().update_users(history)
        self._run_epochs(-(-self.epochs // 4), np.random.default_rng(self.seed), trains_items=False)

    def _run_epochs(self, epochs: int, rng: np.random.Generator, trains_items: bool) -> None:
        pairs = np.c_[get_row_indices(self.seen), self.seen.indices].astype(np.uint32)
        pairs = pairs[rng.permutation(len(pairs))]
        factors = [copy_aligned(pad_factors(m)) for m in (self.user_factors, self.item_factors)]
        seen, sample_size = get_csr_arrays(self.seen.sorted_indices()), len(pairs) + self.window
        for epoch in range(epochs if len(pairs) else 0):
            sample = rng.integers(len(self.items), size=sample_size, dtype=np.uint32)
            rate = np.float32(self.rate * (1 - epoch / epochs))
            run_epoch(pairs, sample, seen, *factors, rate, np.float32(self.penalty), trains_items)
        if not all(np.isfinite(matrix).all() for matrix in factors):
            raise DivergenceError(f"BPR diverged at `rate` {self.rate:g}: lower it.")
        self.user_factors, self.item_factors = (m[:, : self.factors].copy() for m in factors)
