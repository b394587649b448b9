"""Popularity, with no time decay."""

from dataclasses import dataclass

import numpy as np

from crossfold.cross_network.history import History
from crossfold.cross_network.models.timepop import TimePop


@dataclass(kw_only=True, eq=False)
class Popular(TimePop):
    """Items by their number of users in all of training."""

    def learn(self, history: History) -> None:
        self.trending = history.item_users.astype(np.float64)
