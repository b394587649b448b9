"""The training loop of `bpr`."""

import numpy as np
from numba import njit

from crossfold.core.compiled import compile_kernel
from crossfold.core.prefetch import prefetch_element, prefetch_row
from crossfold.core.sparse_kernels import CsrArrays

FAST_MATH = {"reassoc", "contract", "afn"}  # keeps NaN and infinity, which show divergence
BATCH_SIZE = 16  # steps


@compile_kernel(fastmath=FAST_MATH, error_model="numpy")
def run_epoch(
    pairs: np.ndarray,
    sample: np.ndarray,
    seen: CsrArrays,
    users: np.ndarray,
    items: np.ndarray,
    rate: np.float32,
    penalty: np.float32,
    trains_items: bool,
) -> None:
    """Take a step for each of `pairs` in place, unless its negative is among the user's `seen`.

    The negative of pair n is the best of a window of `sample` that starts at n. Windows overlap,
    so that a step reads only one of them from memory. Each phase runs over a batch of steps, whose
    work the CPU can then overlap: negatives and margins come from the factors before the batch.
    """
    (indptr, indices, _), window = seen, len(sample) - len(pairs)
    decay, gradient = np.float32(1) - rate * penalty, np.empty(users.shape[1], np.float32)
    margins, steps = np.empty(BATCH_SIZE, np.float32), np.empty(BATCH_SIZE, np.float32)
    negatives, unseen = np.empty(BATCH_SIZE, np.uint32), np.empty(BATCH_SIZE, np.uint32)
    lows, sizes = np.empty(BATCH_SIZE, np.uint32), np.empty(BATCH_SIZE, np.uint32)  # in `indices`
    for start in range(0, len(pairs), BATCH_SIZE):
        count, max_size = min(BATCH_SIZE, len(pairs) - start), 0
        for k in range(count):
            n = start + k
            ahead = np.uint64(min(n + BATCH_SIZE, len(pairs) - 1))
            prefetch_row(users, pairs[ahead, 0])
            prefetch_row(items, pairs[ahead, 1])
            prefetch_row(items, sample[ahead + np.uint64(window - 1)])
            prefetch_element(indices, indptr[pairs[ahead, 0]])
            user, positive = pairs[np.uint64(n), 0], pairs[np.uint64(n), 1]
            negatives[k], score = _select_negative(users, user, items, sample, n, n + window)
            margins[k] = _compute_score(users, user, items, positive) - score
            lows[k], sizes[k] = indptr[user], indptr[user + 1] - indptr[user]
            max_size = max(max_size, sizes[k])

        while max_size > 1:  # a binary search for each negative, with no branch to mispredict
            max_size -= max_size >> 1
            for k in range(count):
                half = sizes[k] >> 1
                lows[k] += half * (indices[np.uint64(lows[k] + half)] <= negatives[k])
                sizes[k] -= half
        unseen_count = 0
        for k in range(count):
            steps[k] = rate / (np.float32(1) + np.exp(margins[k]))
            unseen[unseen_count] = k
            unseen_count += indices[lows[k]] != negatives[k]

        for j in range(unseen_count):
            negative, step = negatives[unseen[j]], steps[unseen[j]]
            row = np.uint64(start + unseen[j])
            user, positive = pairs[row, 0], pairs[row, 1]
            # Each loop writes one row of `items`, or the compiler would not vectorise it.
            for f in range(users.shape[1]):
                gradient[f] = step * users[user, f]
                users[user, f] = decay * users[user, f] + step * (
                    items[positive, f] - items[negative, f]
                )
            if trains_items:
                for f in range(users.shape[1]):
                    items[positive, f] = decay * items[positive, f] + gradient[f]
                for f in range(users.shape[1]):
                    items[negative, f] = decay * items[negative, f] - gradient[f]


@njit(inline="always", fastmath=FAST_MATH)
def _select_negative(
    users: np.ndarray, user: int, items: np.ndarray, sample: np.ndarray, start: int, stop: int
) -> tuple[int, np.float32]:
    """Return the best item of `sample[start:stop]` and its score. One pass scores four items."""
    negative, best_score = sample[np.uint64(start)], np.float32(-np.inf)
    for n in range(start, stop - 3, 4):
        a, b = sample[np.uint64(n)], sample[np.uint64(n + 1)]
        c, d = sample[np.uint64(n + 2)], sample[np.uint64(n + 3)]
        score_a = score_b = score_c = score_d = np.float32(0)
        for f in range(users.shape[1]):
            score_a += users[user, f] * items[a, f]
            score_b += users[user, f] * items[b, f]
            score_c += users[user, f] * items[c, f]
            score_d += users[user, f] * items[d, f]
        for other, score in (a, score_a), (b, score_b), (c, score_c), (d, score_d):
            negative, best_score = other if score > best_score else negative, max(score, best_score)
    for n in range(stop - (stop - start) % 4, stop):
        other = sample[np.uint64(n)]
        score = _compute_score(users, user, items, other)
        negative, best_score = other if score > best_score else negative, max(score, best_score)
    return negative, best_score


@njit(inline="always", fastmath=FAST_MATH)
def _compute_score(users: np.ndarray, user: int, items: np.ndarray, item: int) -> np.float32:
    total = np.float32(0)
    for f in range(users.shape[1]):
        total += users[user, f] * items[item, f]
    return total
