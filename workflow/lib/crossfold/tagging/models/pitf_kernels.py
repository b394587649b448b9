"""PITF's kernels. They take the factors of users, items and tags from `to_row_records`.

A user's row is U_u and an item's I_i. A tag's is TU_t followed by TI_t.
"""

import numpy as np

from crossfold.core.compiled import compile_kernel
from crossfold.core.prefetch import CACHE_LINE_BYTES, prefetch_address, prefetch_element

VECTORISE_OPTIONS = {"fastmath": {"reassoc", "contract"}, "error_model": "numpy"}
NEW_NEGATIVES_PER_POST = 4  # a post shares the rest, still in cache, with the previous one
EXCLUDED_KEY = -(2**63)  # the key of a drawn tag that the post has
PREFETCH_STEPS = 4  # how far ahead `train_uniform_steps` prefetches factors
Row = np.ndarray


def to_row_records(matrix: np.ndarray) -> np.ndarray:
    """View row r of `matrix` as `view[r].row`, whose static length lets loops be unrolled.

    >>> to_row_records(np.eye(2, dtype=np.float32))[1]["row"].tolist()
    [0.0, 1.0]
    """
    return matrix.view(np.dtype((np.record, [("row", np.float32, matrix.shape[1:])])))[:, 0]


@compile_kernel(inline="always")
def _prefetch_row(rows: np.ndarray, row: int) -> None:
    for offset in range(0, 4 * len(rows[row].row), CACHE_LINE_BYTES):
        address = rows.ctypes.data + np.uint64(4 * row * len(rows[row].row) + offset)
        prefetch_address(address)  # type: ignore[call-arg]


@compile_kernel(**VECTORISE_OPTIONS, inline="always")
def _compute_score(user: Row, item: Row, tag: Row) -> np.float32:
    """Compute y(u, i, t)."""
    by_user = by_item = np.float32(0)
    for f in range(len(user)):
        by_user += user[f] * tag[f]
        by_item += item[f] * tag[len(user) + f]
    return by_user + by_item


@compile_kernel(**VECTORISE_OPTIONS, inline="always")
def compute_margin(user: Row, item: Row, positive: Row, negative: Row) -> np.float32:
    """Compute y(u, i, positive) - y(u, i, negative)."""
    margin, size = np.float32(0), len(user)
    for f in range(size):
        by_user = user[f] * (positive[f] - negative[f])
        margin += by_user + item[f] * (positive[size + f] - negative[size + f])
    return margin


@compile_kernel(**VECTORISE_OPTIONS, inline="always")
def _update_factors(
    owner: Row, positive: Row, negative: Row, first: int, step: float, decay: float
) -> None:
    for f in range(len(owner)):
        o, a, b = owner[f], positive[first + f], negative[first + f]
        owner[f] = decay * o + step * (a - b)
        positive[first + f] = decay * a + step * o
        negative[first + f] = decay * b - step * o


@compile_kernel(**VECTORISE_OPTIONS, inline="always")
def apply_bpr_step(
    user: Row, item: Row, positive: Row, negative: Row, margin: float, rate: float, penalty: float
) -> None:
    """Take a gradient step on ln sigmoid(`margin`) - `penalty` / 2 * |parameters|²."""
    one = np.float32(1)
    step = rate / (one + np.exp(margin))
    decay = one - rate * penalty
    _update_factors(user, positive, negative, 0, step, decay)
    _update_factors(item, positive, negative, len(user), step, decay)


@compile_kernel(inline="always")
def _pack_sort_key(score: float, index: int) -> np.int64:
    """Pack `score` above `index` in an integer, whose maximum is a branch-free argmax."""
    bits = np.int64(np.float32(score).view(np.int32))
    return (bits ^ (bits >> 31 & 0x7FFFFFFF)) << 32 | index


@compile_kernel(**VECTORISE_OPTIONS)
def train_hard_negative_epoch(
    users: np.ndarray,
    items: np.ndarray,
    tags: np.ndarray,
    tag_codes: np.ndarray,
    posts: np.ndarray,
    draws: np.ndarray,
    rate: float,
    penalty: float,
) -> None:
    """For each post, score a window of `draws`, and update its tags against the best scored.

    A row of `posts` is user, item, and the span of the post's tags in `tag_codes`.
    """
    negatives, last = len(draws) - NEW_NEGATIVES_PER_POST * len(posts), len(posts) - 1
    keys, owner = np.empty(negatives, np.int64), np.full(len(tags), -1, np.int32)
    for post in range(len(posts)):
        ahead, window = min(post + 1, last), NEW_NEGATIVES_PER_POST * post
        _prefetch_row(users, posts[ahead, 0])
        _prefetch_row(items, posts[ahead, 1])
        for index in range(posts[ahead, 2], posts[ahead, 3]):
            _prefetch_row(tags, tag_codes[index])
        for step in range(NEW_NEGATIVES_PER_POST):
            _prefetch_row(tags, draws[window + negatives + step])
        prefetch_element(tag_codes, posts[min(ahead + 1, last), 2])

        user, item = users[posts[post, 0]].row, items[posts[post, 1]].row
        first, end = np.int64(posts[post, 2]), np.int64(posts[post, 3])
        for n in range(first, end):
            owner[tag_codes[n]] = post
        for step in range(negatives):
            slot = np.uint32(negatives - 1 - step if post % 2 else step)  # newest first
            tag = draws[np.uint64(window + slot)]
            key = _pack_sort_key(_compute_score(user, item, tags[tag].row), slot)
            keys[slot] = EXCLUDED_KEY if owner[tag] == post else key
        for update in range(post, post + end - first):  # so that no tag always goes first
            max_key = EXCLUDED_KEY
            for step in range(negatives):
                max_key = max(max_key, keys[step])
            if max_key > EXCLUDED_KEY:
                hardest = max_key & 0xFFFFFFFF
                positive = tags[tag_codes[first + update % (end - first)]].row
                negative = tags[draws[window + hardest]].row
                margin = compute_margin(user, item, positive, negative)
                apply_bpr_step(user, item, positive, negative, margin, rate, penalty)
                keys[hardest] = _pack_sort_key(_compute_score(user, item, negative), hardest)


@compile_kernel(**VECTORISE_OPTIONS)
def train_uniform_steps(
    users: np.ndarray,
    items: np.ndarray,
    tags: np.ndarray,
    tag_codes: np.ndarray,
    triples: np.ndarray,
    draws: np.ndarray,
    rate: float,
    penalty: float,
    max_margin: float,
) -> None:
    """Take a step per row of `draws`, whose random 32-bit numbers pick a triple and a negative.

    A row of `triples` is user, item, the span of the post's tags in `tag_codes`, and tag. A step
    whose margin is at least `max_margin` is skipped.
    """
    steps = np.empty((len(draws) + PREFETCH_STEPS, 6), np.uint32)  # a triple, and the negative
    steps[len(draws) :] = 0
    for n in range(len(draws)):
        triple = np.uint32(np.int64(draws[n, 0]) * len(triples) >> 32)
        for column in range(5):
            steps[n, column] = triples[triple, column]
        steps[n, 5] = np.int64(draws[n, 1]) * len(tags) >> 32
    for n in range(len(draws)):
        _prefetch_row(users, steps[n + PREFETCH_STEPS, 0])
        _prefetch_row(items, steps[n + PREFETCH_STEPS, 1])
        _prefetch_row(tags, steps[n + PREFETCH_STEPS, 4])
        _prefetch_row(tags, steps[n + PREFETCH_STEPS, 5])
        user, item = users[steps[n, 0]].row, items[steps[n, 1]].row
        positive, negative = tags[steps[n, 4]].row, tags[steps[n, 5]].row
        margin = compute_margin(user, item, positive, negative)
        if margin < max_margin:
            is_negative = True
            for index in range(steps[n, 2], steps[n, 3]):
                is_negative &= tag_codes[index] != steps[n, 5]
            if is_negative:
                apply_bpr_step(user, item, positive, negative, margin, rate, penalty)
