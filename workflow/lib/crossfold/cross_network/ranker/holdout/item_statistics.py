"""What the counts, positions and times of its events say about an item."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from crossfold.cross_network.ranker.holdout.queries import Queries
from crossfold.cross_network.ranker.holdout.timelines import Timelines
from crossfold.cross_network.ranker.strategy import Features

Array = np.ndarray
PRECEDENCE_LAGS = {"precedence": [1], "distant precedence": list(range(3, 11))}
PRECEDENCE_ITERATIONS = 40
TIME_RADII = (1, 14, 120)  # in days


@dataclass
class ItemStatistics:
    counts: Array  # of events
    values: Features  # [items]
    event_keys: Array  # sorted: item + the event's fraction of `period`; empty if untimed
    period: Array  # in days: from before the first event to after the last

    @classmethod
    def from_timelines(cls, data: Timelines, ordered: bool, timed: bool) -> Self:
        def sum_by_item(weights: Array | None) -> Array:
            return np.bincount(data.items, weights, data.item_count)

        counts, lags, lengths = sum_by_item(None), data.lags, data.lengths[data.rows]
        activity = np.log(lengths) - np.log(lengths).sum() / max(len(lengths), 1)
        values = {"count": np.log1p(counts), "activity": sum_by_item(activity) / (counts + 2)}
        if ordered:
            weights = {"last": lags == 0, "late": 0.6**lags, "first": lags == lengths - 1}
            values |= {name: np.log(sum_by_item(each) + 0.5) for name, each in weights.items()}
            values["position"] = sum_by_item(0.5 - (lags + 0.5) / lengths) / (counts + 3)
            values |= {name: fit_precedence(data, each) for name, each in PRECEDENCE_LAGS.items()}
        period = np.array([data.days.min() - 1, data.days.max() + 1] if len(lags) else [0.0, 1.0])
        keys = np.sort(data.items + np.interp(data.days, period, [0, 1])) if timed else np.empty(0)
        values = {name: each.astype(np.float32) for name, each in values.items()}
        return cls(counts, values, keys, period)

    def compute_features(self, candidates: Array) -> Features:
        return {f"popularity: {name}": each[candidates] for name, each in self.values.items()}

    def compare_to_queries(self, queries: Queries, candidates: Array) -> Features:
        """Return the same statistics of each query's items, and the popularity at its time."""
        features = {"user: length": np.log(queries.full_lengths)[:, None]}
        last, previous = queries.get_items(0)[:, None], queries.get_items(1)[:, None]
        for name in "count", "activity", "position":
            if (values := self.values.get(name)) is not None:
                features[f"user: {name}"] = (queries.matrices["all"] @ values)[:, None]
                if "last" in queries.weights:
                    features[f"user: last {name}"] = values[last]
        for name in [name for name in PRECEDENCE_LAGS if name in self.values]:
            values = self.values[name]
            features[f"order: {name}"] = step = values[candidates] - values[last]
            features[f"order: {name} distance"] = np.abs(step)
            features[f"user: {name}"] = values[last] - values[previous]
        if queries.timed:
            features |= self._count_near_query_time(queries, candidates)
        return features

    def _count_near_query_time(self, queries: Queries, candidates: Array) -> Features:
        """A query's time is that of its last event or, if order is ignored, of its median one."""
        days, starts = queries.data.days, queries.data.starts
        if "last" in queries.weights:
            now, before = (days[queries.get_event_indices(lag), None] for lag in (0, 1))
        else:
            now, before = days[(starts[:-1] + starts[1:]) // 2, None], days[starts[:-1], None]

        def count_until(offset: float) -> Array:
            fractions = np.interp(now + offset, self.period, [0, 1])
            return np.searchsorted(self.event_keys, candidates + fractions)

        age = np.log1p((self.period[1] - now).clip(0))
        features, present = {"user: age": age, "user: gap": np.log1p(now - before)}, count_until(0)
        for radius in TIME_RADII:
            features[f"time: {radius} before"] = np.log1p(present - count_until(-radius))
            features[f"time: {radius} after"] = np.log1p(count_until(radius) - present)
        return features


def fit_precedence(data: Timelines, lags: list[int]) -> Array:
    """Return item scores that rise from each event to those `lags` later, by ridge regression.

    This is HodgeRank (Jiang et al., 2011). It orders items that no user has both of.
    """
    from scipy.sparse import linalg  # a slow import that inference does not need

    transitions = data.count_transitions(dict.fromkeys(lags, 1.0))
    transitions.data = transitions.data.astype(float)
    outflow, inflow = transitions.sum(axis=1), transitions.sum(axis=0)
    degrees = outflow + inflow + 1

    def multiply_laplacian(scores: Array) -> Array:
        """As a matrix, it would take several times the memory of `transitions`."""
        return degrees * scores - transitions @ scores - scores @ transitions

    system = linalg.LinearOperator(transitions.shape, multiply_laplacian, dtype=float)
    preconditioner = sparse.diags_array(1 / degrees)
    return linalg.cg(system, inflow - outflow, maxiter=PRECEDENCE_ITERATIONS, M=preconditioner)[0]
