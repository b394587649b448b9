"""The arithmetic of `embeddings`. A vector is complex: its real parts, then its imaginary parts.

A context is `items` and `weights` [examples, slots]. Its query is the sum of weight × the slot's
row of `filters` × the item's vector, with elementwise complex products, scaled to length 1.
"""

import numpy as np

from crossfold.core.compiled import compile_kernel

Array = np.ndarray


@compile_kernel(fastmath=True, error_model="numpy")
def pool_contexts(
    vectors: Array, filters: Array, items: Array, weights: Array
) -> tuple[Array, Array]:
    """Return the queries, and their lengths before scaling."""
    queries = np.zeros((len(items), vectors.shape[1]), np.float32)
    norms, half = np.empty(len(items), np.float32), np.uint64(vectors.shape[1] // 2)
    for row in range(len(items)):
        for slot in range(items.shape[1]):
            weight, item = weights[row, slot], np.uint64(items[row, slot])
            for j in range(half if weight != 0 else np.uint64(0)):
                a, b = filters[slot, j], filters[slot, half + j]
                x, y = weight * vectors[item, j], weight * vectors[item, half + j]
                queries[row, j] += a * x - b * y
                queries[row, half + j] += a * y + b * x
        square = np.float32(1e-12)
        for j in range(vectors.shape[1]):
            square += queries[row, j] * queries[row, j]
        norms[row] = np.sqrt(square)
        scale = np.float32(1) / norms[row]
        for j in range(vectors.shape[1]):
            queries[row, j] *= scale
    return queries, norms


@compile_kernel(fastmath=True)
def add_context_gradients(
    vectors: Array,
    filters: Array,
    items: Array,
    weights: Array,
    sum_gradients: Array,
    gradient: Array,
    filter_gradient: Array,
) -> None:
    """Backpropagate `sum_gradients`, those of the queries before scaling."""
    for row in range(len(items)):
        for slot in range(items.shape[1]):
            weight, item = weights[row, slot], np.uint64(items[row, slot])
            if weight != 0:
                _add_conjugate_product(gradient, item, filters, slot, sum_gradients, row, weight)
            if weight != 0 and len(filter_gradient):
                _add_conjugate_product(
                    filter_gradient, slot, vectors, item, sum_gradients, row, weight
                )


@compile_kernel(fastmath=True, inline="always")
def _add_conjugate_product(
    target: Array, t: int, left: Array, m: int, right: Array, n: int, weight: np.float32
) -> None:
    """Add `weight` × the conjugate of `left[m]` × `right[n]` to `target[t]`."""
    half = np.uint64(target.shape[1] // 2)
    for j in range(half):
        a, b = weight * left[m, j], weight * left[m, half + j]
        x, y = right[n, j], right[n, half + j]
        target[t, j] += a * x + b * y
        target[t, half + j] += a * y - b * x


@compile_kernel()
def add_rows(target: Array, rows: Array, values: Array) -> None:
    for index, row in enumerate(rows):
        for j in range(target.shape[1]):
            target[np.uint64(row), j] += values[index, j]


@compile_kernel(fastmath=True, error_model="numpy")
def update_on_sphere(weights: Array, gradient: Array, moments: Array, rate: np.float32) -> None:
    """Take a step of RMSprop, with one moment for each row, and keep each row's length at 1."""
    for row in range(len(weights)):
        radial = square = np.float32(0)
        for j in range(weights.shape[1]):
            radial += weights[row, j] * gradient[row, j]
            square += gradient[row, j] * gradient[row, j]
        tangential = max(square - radial * radial, np.float32(0))
        moments[row] += np.float32(0.02) * (tangential + np.float32(1e-12) - moments[row])
        if square:
            step, square = rate / np.sqrt(moments[row]), np.float32(0)
            for j in range(weights.shape[1]):
                weights[row, j] -= step * (gradient[row, j] - radial * weights[row, j])
                square += weights[row, j] * weights[row, j]
            scale = np.float32(1) / np.sqrt(square)
            for j in range(weights.shape[1]):
                weights[row, j] *= scale
