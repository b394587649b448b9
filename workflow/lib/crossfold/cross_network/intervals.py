"""The edges of intervals, in Unix seconds. An interval holds its first edge and not its last."""

import numpy as np

from crossfold.cross_network.experiments import INTERVAL_COUNTS
from crossfold.data.intervals import Interval, add_intervals

MAX_INTERVALS = 52  # of a history, whose topic counts are dense in users × intervals × topics


def compute_window_edges(start: int, granularity: str) -> np.ndarray:
    return add_intervals(start, granularity, range(INTERVAL_COUNTS[granularity] + 1))


def compute_edges_between(first: int, end: int, interval: Interval) -> np.ndarray:
    """Count intervals back from `end`. Beyond MAX_INTERVALS, the first one extends to `first`."""
    edges = add_intervals(end, interval, range(-MAX_INTERVALS, 1))
    edges = edges[np.searchsorted(edges[1:-1], first, side="right") :]
    edges[0] = min(edges[0], first)
    return edges


def find_interval_indices(times: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """Return each time's interval index, clipped to the intervals of `edges`."""
    return np.searchsorted(edges[1:-1], times, side="right")
