"""The training data of a PyTorch model."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np
from scipy import sparse

if TYPE_CHECKING:
    from crossfold.cross_network.history import History


@dataclass
class Sequences:
    """Interactions with candidate items, as codes: sorted by user, and each user's oldest first.

    Args:
        users: The user code of each interaction.
        items: The item code of each interaction.
        user_count: The number of user codes, some of which may have no interaction.
        item_count: The number of item codes.
    """

    users: np.ndarray
    items: np.ndarray
    user_count: int
    item_count: int

    @classmethod
    def from_history(cls, history: History) -> Self:
        codes = np.full(len(history.catalogue), -1)
        codes[history.candidate_codes] = np.arange(len(history.items))
        users, items = history.events["user"].to_numpy(np.int64), codes[history.events["item"]]
        order = np.argsort(users, kind="stable")
        data = cls(users, items, len(history.users), len(history.items))
        return data.select_rows(order[items[order] >= 0])

    @property
    def offsets(self) -> np.ndarray:
        """The rows of the user `u` are `offsets[u]` to `offsets[u + 1]`."""
        return np.searchsorted(self.users, np.arange(self.user_count + 1))

    def select_rows(self, rows: np.ndarray) -> Self:
        """Return the interactions in `rows`: a mask, or indices."""
        return type(self)(self.users[rows], self.items[rows], self.user_count, self.item_count)

    @cached_property
    def matrix(self) -> sparse.csr_array:
        """[users, items] in float32, with 1 for each distinct pair."""
        values, shape = np.ones(len(self.users), np.float32), (self.user_count, self.item_count)
        return sparse.csr_array((values, (self.users, self.items)), shape).sign()
