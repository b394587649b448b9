"""Users' interactions as ragged rows, in order."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from crossfold.core.matrices import get_row_indices
from crossfold.cross_network.history import History
from crossfold.data.times import DAY_SECONDS


@dataclass
class Timelines:
    """The events of row n are `starts[n]:starts[n + 1]`, oldest first."""

    starts: np.ndarray
    items: np.ndarray  # candidate codes
    days: np.ndarray  # since 1970; 0 if the data has no times
    item_count: int

    @classmethod
    def from_history(cls, history: History, keeps_order: bool) -> Self:
        """Return a row for each user. Unless it `keeps_order`, its events are shuffled."""
        events = history.events[np.isin(history.events["item"], history.candidate_codes)]
        if not keeps_order:  # a file that has no order may be sorted by id
            events = events.iloc[np.random.default_rng(0).permutation(len(events))]
        events = events.sort_values("user", kind="stable")
        return cls(
            np.searchsorted(events["user"], np.arange(len(history.users) + 1)),
            np.searchsorted(history.candidate_codes, events["item"]).astype(np.int32),
            events["time"].to_numpy() / DAY_SECONDS,
            len(history.items),
        )

    @classmethod
    def from_matrix(cls, matrix: sparse.csr_array, rng: np.random.Generator) -> Self:
        """Return each row's columns in random order."""
        order = np.argsort(get_row_indices(matrix) + rng.random(matrix.nnz))
        items, days = matrix.indices[order].astype(np.int32), np.zeros(matrix.nnz)
        return cls(matrix.indptr.astype(np.int64), items, days, matrix.shape[1])

    def __len__(self) -> int:
        return len(self.starts) - 1

    @cached_property
    def lengths(self) -> np.ndarray:
        return np.diff(self.starts)

    @cached_property
    def rows(self) -> np.ndarray:
        """The row of each event."""
        return np.repeat(np.arange(len(self)), self.lengths)

    @property
    def lags(self) -> np.ndarray:
        """The number of later events in each event's row."""
        return self.starts[1:][self.rows] - 1 - np.arange(len(self.items))

    def select_events(self, is_kept: np.ndarray) -> Self:
        starts = np.r_[0, is_kept.cumsum()][self.starts]
        return replace(self, starts=starts, items=self.items[is_kept], days=self.days[is_kept])

    def take_ranges(self, starts: np.ndarray, stops: np.ndarray) -> Self:
        """Return a row for each range of events."""
        offsets = np.r_[0, (stops - starts).cumsum()]
        events = np.repeat(starts - offsets[:-1], stops - starts) + np.arange(offsets[-1])
        return replace(self, starts=offsets, items=self.items[events], days=self.days[events])

    def take_rows(self, rows: np.ndarray) -> Self:
        return self.take_ranges(self.starts[rows], self.starts[rows + 1])

    def truncate_rows(self, length: int) -> Self:
        """Keep the last `length` events of each row."""
        return self.select_events(self.lags < length)

    def build_matrix(self, weights: np.ndarray | None = None) -> sparse.csr_array:
        """Return [rows, items], with a cell for each event: a repeated item has several."""
        values = np.ones(len(self.items)) if weights is None else weights
        arrays = values.astype(np.float32), self.items.copy(), self.starts.copy()
        return sparse.csr_array(arrays, (len(self), self.item_count))

    def index_events(self) -> sparse.csr_array:
        """Return [items, events], with a cell where an item occurs."""
        cells = self.items, np.arange(len(self.items))
        return sparse.csr_array(
            (np.ones(len(self.items)), cells), (self.item_count, len(self.items))
        )

    def count_transitions(self, weights: dict[int, float]) -> sparse.csr_array:
        """Return [items, later items]: the sum of `weights`, which are by distance in a row."""
        total, lags = sparse.csr_array((self.item_count,) * 2, dtype=np.float32), self.lags
        for distance, weight in weights.items():
            events = np.flatnonzero(lags >= distance)
            cells = self.items[events], self.items[events + distance]
            total += sparse.csr_array(
                (np.full(len(events), weight, np.float32), cells), total.shape
            )
        return total
