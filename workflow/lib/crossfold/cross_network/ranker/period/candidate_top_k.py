"""Masked top-k for candidate generation.

Results are [rows, k] item codes, best first and padded with -1. Ties go to the lower code.
"""

from typing import NamedTuple, Self

import numpy as np

from crossfold.core.compiled import compile_kernel
from crossfold.core.sparse_kernels import CsrArrays

Array = np.ndarray
EMPTY_KEY = -(2**63)  # below every key of `_make_key`; its item is -1


class ItemPrior(NamedTuple):
    """A score of each item that all users share, and the eligible items from best to worst."""

    scores: Array
    order: Array

    @classmethod
    def from_scores(cls, scores: Array) -> Self:
        scores = scores.astype(np.float32)
        return cls(scores, np.argsort(-scores, kind="stable"))

    def select_top_k(self, scores: CsrArrays | None, excluded: CsrArrays, k: int) -> Array:
        """Select by the prior plus the non-negative `scores`, outside the `excluded` cells."""
        scores = scores or (np.zeros_like(excluded[0]), *excluded[1:])
        keys = np.full((len(excluded[0]) - 1, k), EMPTY_KEY)
        _select_sparse_keys(scores, self.scores, self.order, excluded, keys)
        return ~keys.astype(np.int32)


def select_dense_top_k(scores: Array, items: Array, is_excluded: Array, k: int) -> Array:
    """Select among `items`. The float32 `scores` and `is_excluded` are [rows, items]."""
    keys = np.full((len(scores), k), EMPTY_KEY)
    _select_dense_keys(np.ascontiguousarray(scores.T), items, is_excluded, keys)
    return ~keys.astype(np.int32)


@compile_kernel()
def merge_lists(lists: Array, item_count: int) -> tuple[Array, Array, Array]:
    """Return the distinct pairs of row and item in `lists`, and each cell's pair index or -1."""
    rows, items = np.empty(lists.size, np.int64), np.empty(lists.size, np.int64)
    indices, latest, count = np.empty(lists.shape, np.int64), np.empty(item_count, np.int32), 0
    latest[:] = -1
    for row in range(len(lists)):
        start = count
        for slot, item in enumerate(lists[row]):
            if item >= 0 and latest[item] < start:
                rows[count], items[count], latest[item] = row, item, count
                count += 1
            indices[row, slot] = latest[item] if item >= 0 else -1
    return rows[:count], items[:count], indices


@compile_kernel()
def _select_sparse_keys(
    scores: CsrArrays, prior: Array, order: Array, excluded: CsrArrays, keys: Array
) -> None:
    (indptr, items, values), blocked_rows = scores, np.zeros(len(prior), np.int32)
    for row in range(len(keys)):
        top, worst, mark = keys[row], EMPTY_KEY, row + 1
        for cell in range(excluded[0][row], excluded[0][row + 1]):
            blocked_rows[excluded[1][cell]] = mark
        for cell in range(indptr[row], indptr[row + 1]):
            key = _make_key(values[cell] + prior[items[cell]], items[cell])
            if key > worst and blocked_rows[items[cell]] != mark:
                worst, blocked_rows[items[cell]] = _insert_key(top, key), mark
        for item in order:
            key = _make_key(prior[item], item)
            if key <= worst:
                break
            if blocked_rows[item] != mark:
                worst = _insert_key(top, key)


@compile_kernel()
def _select_dense_keys(scores: Array, items: Array, is_excluded: Array, keys: Array) -> None:
    """`scores` is [items, rows]."""
    worst = keys[:, -1].copy()
    for index, item in enumerate(items):
        for row in range(len(keys)):
            key = _make_key(scores[index, row], item)
            if key > worst[row] and not is_excluded[row, index]:
                worst[row] = _insert_key(keys[row], key)


@compile_kernel()
def _make_key(score: float, item: int) -> int:
    """Return the bits of `score`, in its order, above the inverted `item`: larger is better."""
    bits = np.int64(np.float32(score).view(np.int32))
    return (bits ^ bits >> 63 & 0x7FFFFFFF) << 32 | 0xFFFFFFFF - np.int64(item)  # type: ignore[return-value]


@compile_kernel()
def _insert_key(top: Array, key: int) -> int:
    """Replace the last of the descending `top` by `key`, in order. Return the new last one."""
    slot, one = np.uint64(len(top) - 1), np.uint64(1)
    while slot and top[slot - one] < key:
        top[slot] = top[slot - one]
        slot -= one
    top[slot] = key
    return top[-1]
