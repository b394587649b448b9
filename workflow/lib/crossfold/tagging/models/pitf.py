"""PITF (Rendle and Schmidt-Thieme 2010), which the FoldCons paper calls Tagrec."""

from dataclasses import dataclass

import numpy as np

from crossfold.core.alignment import copy_aligned
from crossfold.core.ids import UNKNOWN
from crossfold.core.settings import Count, NonNegative
from crossfold.errors import DivergenceError
from crossfold.tagging.base import TagModel
from crossfold.tagging.folksonomy import Folksonomy, Queries

INITIAL_STD = 0.01
Factors = list[np.ndarray]  # of users, items and tags, as rows


@dataclass(kw_only=True, eq=False)
class PITF(TagModel):
    """y(u, i, t) = <U_u, TU_t> + <I_i, TI_t>, trained on BPR's loss against hard negatives.

    A row of `tag_factors` is TU_t followed by TI_t, so that y is one dot product.

    Args:
        factors: The length of U_u and of I_i.
        epochs: The number of passes over the posts.
        rate: The learning rate in the first half of the epochs; then it falls towards 0.
        penalty: The L2 regularisation weight.
        negatives: The number of negative tags drawn per post. Updates use the best scored.
    """

    factors: Count = 64
    epochs: Count = 20
    rate: NonNegative = 0.15
    penalty: NonNegative = 0.01
    negatives: Count = 64

    scale = "log"
    search = {
        "rate": [0.04, 0.075, 0.15, 0.25, 0.5],
        "penalty": [0.001, 0.002, 0.004, 0.01, 0.02, 0.04],
    }
    paper_settings = {"rate": 0.1, "penalty": 0.0}  # the defaults of Rendle's tool

    def learn(self, data: Folksonomy) -> None:
        from crossfold.tagging.models.pitf_kernels import to_row_records  # a query needs no numba

        rng = np.random.default_rng(self.seed)

        def initialise_factors(rows: int, columns: int) -> np.ndarray:
            return copy_aligned(INITIAL_STD * rng.standard_normal((rows, columns), np.float32))

        self.user_factors = initialise_factors(len(data.users), self.factors)
        self.item_factors = initialise_factors(len(data.items), self.factors)
        self.tag_factors = initialise_factors(len(data.tags), 2 * self.factors)
        factors = self.user_factors, self.item_factors, self.tag_factors
        self._train_factors([to_row_records(matrix) for matrix in factors], data, rng)
        if not all(np.isfinite(matrix).all() for matrix in factors):
            raise DivergenceError(f"PITF diverged at `rate` {self.rate}: lower it.")

    def _train_factors(self, factors: Factors, data: Folksonomy, rng: np.random.Generator) -> None:
        from crossfold.tagging.models import pitf_kernels as kernels

        posts, tag_codes = build_post_table(data), data.post_tags.indices.astype(np.uint32)
        for epoch in range(self.epochs):
            shuffled = posts.take(rng.permutation(len(data)), axis=0)
            draw_count = kernels.NEW_NEGATIVES_PER_POST * len(data) + self.negatives
            draws = rng.integers(len(data.tags), size=draw_count).astype(np.uint32)
            rate = self.rate * min(1, 2 * (1 - epoch / self.epochs))
            step = np.float32(rate), np.float32(self.penalty)
            kernels.train_hard_negative_epoch(*factors, tag_codes, shuffled, draws, *step)

    def get_post_factors(self, queries: Queries) -> np.ndarray:
        """Return U_u followed by I_i for each query, with zeros for an unknown user or item."""
        user = self.user_factors[queries.user] * (queries.user != UNKNOWN)[:, None]
        item = self.item_factors[queries.item] * (queries.item != UNKNOWN)[:, None]
        return np.hstack([user, item])

    def score(self, queries: Queries) -> np.ndarray:
        """Compute y in float64 and round it, since BLAS's last bits depend on the other queries."""
        scores = self.get_post_factors(queries).astype(float) @ self.tag_factors.astype(float).T
        scores = scores.astype(np.float32)
        scores[(queries.user == UNKNOWN) & (queries.item == UNKNOWN)] = -np.inf
        return scores


def build_post_table(data: Folksonomy) -> np.ndarray:
    """Return each post's user, item, and span in `post_tags.indices`."""
    starts = data.post_tags.indptr
    return np.column_stack([data.user, data.item, starts[:-1], starts[1:]]).astype(np.uint32)
