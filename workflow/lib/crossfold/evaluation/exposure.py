"""Exposure: how often a model lists each item.

A list that loses an item takes its next one instead, so the jackknife over items credits the freed
slots with the hits of their replacements. Without that credit, two models' differences in exposure
would count as independent noise, although they sum to zero.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

BUCKET_COUNT = 2048  # the jackknife leaves out one bucket of users or items at a time


def hash_to_buckets(ids: pd.Series) -> np.ndarray:
    hashes = pd.util.hash_pandas_object(ids, index=False).to_numpy()
    return (hashes % BUCKET_COUNT).astype(np.int16)


def count_exposures(items: pd.Series, rows: np.ndarray) -> np.ndarray:
    """Return [3, n]: item buckets, ranks, and the number of lists with that bucket at that rank.

    `rows` is [queries, depth]: each list's indices into `items`, padded with -1.
    """
    is_listed = rows >= 0
    keys = np.nonzero(is_listed)[1] * BUCKET_COUNT + hash_to_buckets(items)[rows[is_listed]]
    counts = np.bincount(keys)
    rank_index, bucket = np.divmod(np.flatnonzero(counts), BUCKET_COUNT)
    return np.array([bucket, rank_index + 1, counts[counts > 0]], np.int32)


def compute_refill_shares(
    exposures: Sequence[np.ndarray], answer_ranks: np.ndarray, k: int
) -> np.ndarray:
    """Return [runs, buckets]: the share of the score that replacing a bucket's items would earn.

    A replacement hits at the rate of the ranks around the cut-off, `k` / 2 to 3 `k` / 2, measured
    on `answer_ranks`: the rank of each true answer in all the runs, or 0.
    """

    def is_marginal(rank: np.ndarray) -> np.ndarray:
        return abs(rank - (k + 0.5)) <= k / 2

    slots, marginal_slot_count = np.zeros((len(exposures), BUCKET_COUNT)), 0
    for run_slots, (bucket, rank, count) in zip(slots, exposures, strict=True):
        run_slots += np.bincount(bucket, count * (rank <= k), BUCKET_COUNT)
        marginal_slot_count += count[is_marginal(rank)].sum()
    ranks = answer_ranks[answer_ranks > 0]
    hit_count, marginal_hit_count = int((ranks <= k).sum()), is_marginal(ranks).sum()
    # Replacements are never taken to hit more often than the top k.
    share = marginal_hit_count / max(marginal_slot_count * hit_count, 1)
    return slots * min(share, 1 / max(slots.sum(), 1))
