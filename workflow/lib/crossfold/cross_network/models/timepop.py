"""TimePop: the same list for everyone."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from crossfold.core.ranking import RankedCells, select_shared_top_k
from crossfold.cross_network.base import CrossNetworkModel
from crossfold.cross_network.history import History


@dataclass(kw_only=True, eq=False)
class TimePop(CrossNetworkModel):
    """Items by user count in the last interval, then overall. Without times, plain popularity."""

    needs_topics = False
    needs_seed = False
    can_score_seen = True

    def learn(self, history: History) -> None:
        """Do nothing, since `fit` has set `trending`."""

    def score(self, users: np.ndarray) -> np.ndarray:
        return self.trending

    def _select_top_k(self, users: np.ndarray, excluded: sparse.csr_array, k: int) -> RankedCells:
        return select_shared_top_k(self.trending.astype(np.float32), excluded, k)
