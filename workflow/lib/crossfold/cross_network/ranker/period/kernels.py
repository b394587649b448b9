"""Kernels over pairs of a user's row and an item. They are fastest if the rows are sorted."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import config, types
from numba.extending import intrinsic
from scipy import sparse

from crossfold.core.compiled import compile_kernel
from crossfold.core.prefetch import PREFETCH_DISTANCE, prefetch_row, prefetch_sparse_row
from crossfold.core.sparse_kernels import CsrArrays
from crossfold.core.sparse_products import multiply_sparse_dense

Array = np.ndarray
LANES = 16  # float32 values in the vector of `add_scaled`


@intrinsic
def _add_vector(typing_context: Any, sums: Any, i: Any, table: Any, j: Any, factor: Any) -> Any:
    """Add `factor * table[j]` to `sums[i]`, as one vector.

    Both are C-contiguous float32, and read as [n, LANES]. numba does not vectorise a
    loop that is so short.
    """

    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        vector = ir.VectorType(ir.FloatType(), LANES)

        def get_pointer(position: int) -> Any:
            array = context.make_array(signature.args[position])
            data = array(context, builder, arguments[position]).data
            return builder.gep(
                builder.bitcast(data, vector.as_pointer()), [arguments[position + 1]]
            )

        factors = vector(ir.Undefined)
        for lane in range(LANES):
            factors = builder.insert_element(factors, arguments[4], ir.IntType(32)(lane))
        target, terms = get_pointer(0), builder.fmul(factors, builder.load(get_pointer(2), align=4))
        builder.store(builder.fadd(builder.load(target, align=4), terms), target, align=4)

    return types.void(sums, types.intp, table, types.intp, types.float32), generate_code


def _add_row(sums: Array, i: int, table: Array, j: int, factor: float) -> None:
    """Do the same in the interpreter, which cannot call an intrinsic."""
    sums.reshape(-1, LANES)[i] += factor * table.reshape(-1, LANES)[j]


add_scaled: Any = _add_row if config.DISABLE_JIT else _add_vector  # type: ignore[attr-defined]


def sum_weighted_votes(
    weights: Array, indptr: Array, voters: Array, votes: Array, rows: Array, items: Array
) -> Array:
    """Return [a, b, pairs]: over the item's voters v, sum weights[a, row, v] * votes[vote, b].

    There are at most LANES values of a.
    """
    indices = (np.ascontiguousarray(part, np.int64) for part in (indptr, voters, rows, items))
    values = (np.ascontiguousarray(part, np.float32) for part in (weights, votes))
    sums = np.zeros((len(weights), votes.shape[1], len(rows)), np.float32)
    _sum_weighted_votes(*values, *indices, sums)
    return sums


@compile_kernel()
def _sum_weighted_votes(
    weights: Array,
    votes: Array,
    indptr: Array,
    voters: Array,
    rows: Array,
    items: Array,
    out: Array,
) -> None:
    (a_count, _, voter_count), b_count = weights.shape, votes.shape[1]
    table, totals = (
        np.zeros((voter_count, LANES), np.float32),
        np.zeros((b_count, LANES), np.float32),
    )
    for pair, row in enumerate(rows):
        if pair == 0 or row != rows[pair - 1]:
            for a in range(a_count):
                for voter in range(voter_count):
                    table[voter, a] = weights[a, np.uint64(row), voter]
        ahead = indptr[items[min(pair + PREFETCH_DISTANCE, len(rows) - 1)]]
        prefetch_row(votes, ahead)
        first, last = np.uint64(indptr[items[pair]]), np.uint64(indptr[items[pair] + 1])
        for vote in range(first, last):
            for b in range(b_count):
                add_scaled(totals, b, table, voters[vote], votes[vote, b])
        for b in range(b_count if last > first else 0):
            for a in range(a_count):
                out[a, b, pair] = totals[b, a]
            for a in range(LANES):
                totals[b, a] = 0


@compile_kernel()
def match_texts(
    profiles: CsrArrays,
    latest: CsrArrays,
    latest_texts: CsrArrays,
    texts: CsrArrays,
    word_count: int,
    rows: Array,
    items: Array,
) -> Array:
    """Return [kinds + 3, pairs]: dot products with the row of `texts` of each pair's item.

    `profiles` has the users' rows once for each kind, and gives the first results. The others are
    max(s), max(s * w) and sum(s^3 * w) over the user's items in `latest`, with the weight w and the
    dot product s of their row of `latest_texts`. A user has at most 2 * LANES kinds and such items.
    """
    user_count = len(latest[0]) - 1
    kinds = (len(profiles[0]) - 1) // user_count
    result = np.zeros((kinds + 3, len(rows)), np.float32)
    # The current user's vectors are the columns of `table`. Its row 0 is for all other words.
    table, slots = (
        np.empty((word_count + 2, 2 * LANES), np.float32),
        np.zeros(word_count, np.uint32),
    )
    words, size, sums = np.empty(word_count + 2, np.uint32), 1, np.zeros(2 * LANES, np.float32)
    table[0] = 0
    for pair, row in enumerate(rows):
        start, count = np.int64(latest[0][row]), np.int64(latest[0][row + 1] - latest[0][row])
        if pair == 0 or row != rows[pair - 1]:
            for word in words[1:size]:
                slots[word] = 0
            size = 1
            for kind in range(kinds):
                size = _fill_lane(
                    table, kind, slots, words, size, profiles, kind * user_count + row
                )
            for n in range(count):
                item = np.int64(latest[1][start + n])
                size = _fill_lane(table, kinds + n, slots, words, size, latest_texts, item)
        prefetch_sparse_row(texts, items, pair)
        first, last = texts[0][items[pair]], texts[0][items[pair] + 1]
        if first == last:
            continue
        for lane in range(2 * LANES):
            sums[lane] = 0
        for cell in range(first, last):
            slot, value = 2 * np.int64(slots[texts[1][cell]]), texts[2][cell]
            add_scaled(sums, 0, table, slot, value)
            add_scaled(sums, 1, table, slot + 1, value)
        for kind in range(kinds):
            result[kind, pair] = sums[kind]
        maximum = weighted_maximum = cube_sum = np.float32(0)
        for n in range(count):
            s, w = sums[np.uint64(kinds + n)], latest[2][np.uint64(start + n)]
            maximum, weighted_maximum = max(maximum, s), max(weighted_maximum, s * w)
            cube_sum += s * s * s * w
        result[kinds, pair], result[kinds + 1, pair] = maximum, weighted_maximum
        result[kinds + 2, pair] = cube_sum
    return result


@compile_kernel()
def _fill_lane(
    table: Array, lane: int, slots: Array, words: Array, size: int, matrix: CsrArrays, row: int
) -> int:
    """Write a row of `matrix` to the column `lane`. Return `size`, the number of rows in use."""
    for cell in range(matrix[0][row], matrix[0][row + 1]):
        word = matrix[1][cell]
        for column in range(2 * LANES):
            table[np.uint64(size), column] = 0
        is_new, words[size] = slots[word] == 0, word
        slots[word] = size if is_new else slots[word]
        size += is_new
        table[slots[word], np.uint64(lane)] = matrix[2][cell]
    return size


@compile_kernel(fastmath={"reassoc"})
def compute_dense_dot_products(left: Array, right: Array, rows: Array, items: Array) -> Array:
    """Return `left[row] · right[item]` for each pair."""
    products = np.empty(len(rows), np.float32)
    for pair in range(len(rows)):
        prefetch_row(right, items[min(pair + PREFETCH_DISTANCE, len(rows) - 1)])
        row, item, total = np.uint64(rows[pair]), np.uint64(items[pair]), np.float32(0)
        for n in range(left.shape[1]):
            total += left[row, n] * right[item, n]
        products[pair] = total
    return products


@compile_kernel()
def gather_columns(table: Array, items: Array) -> Array:
    """Return `table[items].T`, C-contiguous."""
    columns = np.empty((table.shape[1], len(items)), table.dtype)
    for pair, item in enumerate(items):
        prefetch_row(table, items[min(pair + PREFETCH_DISTANCE, len(items) - 1)])
        for n in range(len(columns)):
            columns[n, pair] = table[np.uint64(item), n]
    return columns


@compile_kernel()
def find_entries(matrix: CsrArrays, width: int, rows: Array, items: Array) -> Array:
    """Return each pair's index among the entries of `matrix`, or -1."""
    (indptr, columns, _), entries = matrix, np.empty(len(rows), np.int64)
    positions = np.zeros(width, np.uint32)  # the index + 1 of each column's last entry so far
    for pair, row in enumerate(rows):
        if pair == 0 or row != rows[pair - 1]:
            for cell in range(indptr[row], indptr[row + 1]):
                positions[columns[cell]] = cell + np.uint32(1)
        entry = np.int64(positions[items[pair]]) - 1
        entries[pair] = entry if (indptr[row] <= entry) & (entry < indptr[row + 1]) else -1
    return entries


def get_pair_values(matrix: CsrArrays, width: int, rows: Array, items: Array) -> Array:
    """Return the value of `matrix` at each pair."""
    entries = find_entries(matrix, width, rows, items)
    return (
        matrix[2][entries] * (entries >= 0) if len(matrix[2]) else np.zeros(len(rows), np.float32)
    )


def compute_all_dot_products(queries: Array | sparse.csr_array, keys: sparse.csr_array) -> Array:
    """Return queries @ keys.T, in float32 and column-major order."""
    columns = queries.T if isinstance(queries, Array) else queries.tocoo().T.toarray("C")
    return multiply_sparse_dense(keys, np.asarray(columns, np.float32)).T
