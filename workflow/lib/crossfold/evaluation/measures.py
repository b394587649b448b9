"""The measures of accuracy. Each becomes a column of every task's table.

A search depends on its own measure's definition alone, so editing another refits nothing.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from crossfold.evaluation.top_k_hits import Top

QueryMetric = Callable[[Top], np.ndarray]  # a value for each query


class Measure(NamedTuple):
    """A metric: `combine_means` applied to the mean of each of `parts` over the queries."""

    label: str
    parts: tuple[QueryMetric, ...]
    combine_means: Callable[..., np.ndarray] = np.asarray
    maximum: float = 1  # limits the upper bound of its intervals

    def compute_value(self, top: Top) -> float:
        return float(self.combine_means(*(part(top).mean() for part in self.parts)))


def measure(label: str) -> Callable[[QueryMetric], Measure]:
    """Return a decorator that turns a function of this module into a metric.

    The function takes a `Top` and returns a value for each query. Its name is the metric's key in
    study files and tables, and `label` is its name in the report.
    """
    return lambda part: Measure(label, (part,), maximum=np.inf)


def compute_precision(top: Top) -> np.ndarray:
    return top.hits / len(top.ranks)


def compute_recall(top: Top) -> np.ndarray:
    return top.hits / top.relevant


def compute_harmonic_mean(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    total = first + second
    return 2 * (first * second) / np.where(total == 0, 1, total)


def compute_ndcg(top: Top) -> np.ndarray:
    """Return nDCG with binary gains and log2 discounts."""
    discounts = 1 / np.log2(top.ranks + 1)
    best = discounts.cumsum()[np.minimum(top.relevant, len(discounts)) - 1]
    return (top.hit * discounts).sum(axis=1) / best


def compute_average_precision(top: Top) -> np.ndarray:
    """Divide by the number of true answers, as trec_eval's `map_cut` does."""
    return (top.hit * top.hit.cumsum(axis=1) / top.ranks).sum(axis=1) / top.relevant


def compute_reciprocal_rank(top: Top) -> np.ndarray:
    """Return 1 / the rank of the first hit, or 0."""
    return (top.hit / top.ranks).max(axis=1)


def compute_hit_rate(top: Top) -> np.ndarray:
    return (top.hits > 0).astype(float)


# The names on the left are the public keys: study files, table columns and `Metric.reference`
# use them. Each is a module attribute, so that a job's code digest can cover one metric alone.
precision = Measure("Precision", (compute_precision,))
recall = Measure("Recall", (compute_recall,))
f1 = Measure("F1", (compute_precision, compute_recall), compute_harmonic_mean)  # Eq. 11
ndcg = Measure("nDCG", (compute_ndcg,))
map = Measure("MAP", (compute_average_precision,))
mrr = Measure("MRR", (compute_reciprocal_rank,))
hit_rate = Measure("Hit rate", (compute_hit_rate,))

MEASURES = {key: value for key, value in dict(globals()).items() if isinstance(value, Measure)}
