"""GF-CF (Shen et al., 2021): two graph filters in closed form."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from crossfold.core.matrices import scale_matrix
from crossfold.core.settings import Count, NonNegative
from crossfold.core.sparse_kernels import get_csr_arrays
from crossfold.core.sparse_products import add_product, multiply_sparse_dense, multiply_to_dense
from crossfold.cross_network.base import CrossNetworkModel
from crossfold.cross_network.history import History, cache_on_history
from crossfold.cross_network.profiles import divide_or_zero

ITERATION_COUNT = 8  # of subspace iteration, with two products each
SHIFT = 0.003  # added to N'N, whose largest eigenvalue is 1, so that float32 loses no direction
MAX_STORED_CELLS = 64_000_000  # of N'N, so that a popular item's cost does not grow with users
MIN_EIGENVALUE = 1e-6  # of N'N; a smaller one is rounding error


@dataclass(kw_only=True, eq=False)
class GFCF(CrossNetworkModel):
    """A user's row r scores r (N'N + alpha D^-1/2 V V' D^1/2).

    N is the interaction matrix, divided by the square roots of its row and column sums. D holds the
    column sums, and V the leading right singular vectors of N.

    Args:
        factors: The number of singular vectors.
        alpha: The weight of the low-pass filter.
    """

    factors: Count = 256
    alpha: NonNegative = 0.3

    serves_new = False
    needs_topics = False
    needs_seed = False
    can_score_seen = True
    search = {"alpha": [0.0, 0.1, 0.3, 0.6, 1.0, 2.0], "factors": [16, 64, 256, 512]}
    inference_settings = ("alpha",)
    __slots__ = ("stored_rows",)  # computed by the first list; as a slot it is not saved

    def learn(self, history: History) -> None:
        self.normalised, self.item_scales = normalise_graph(self.seen)
        self.by_item = self.normalised.T.tocsr()
        self.stored_rows: tuple[np.ndarray, np.ndarray] | None = None
        self.vectors = _get_singular_vectors(history, self.factors)

    def score(self, users: np.ndarray) -> np.ndarray:
        return self._filter_rows(self.seen[users])

    def score_similar_items(self, items: np.ndarray) -> np.ndarray:
        """Return the scores of a user who has only that item."""
        return self._filter_rows(sparse.eye_array(len(self.items), format="csr")[items])

    def _filter_rows(self, rows: sparse.csr_array) -> np.ndarray:
        weighted = scale_matrix(rows, columns=self.alpha * divide_or_zero(1, self.item_scales))
        scores = multiply_sparse_dense(weighted, self.vectors) @ self.vectors.T
        scores *= self.item_scales
        self.stored_rows = getattr(self, "stored_rows", None) or self._compute_stored_rows()
        is_stored, gram_rows = self.stored_rows
        scores += multiply_sparse_dense(rows[:, is_stored], gram_rows)
        others = scale_matrix(rows, columns=~is_stored).copy()
        others.eliminate_zeros()
        overlaps = get_csr_arrays(others @ self.by_item, np.float64)
        add_product(overlaps, get_csr_arrays(self.normalised, np.float64), scores)
        return scores

    def _compute_stored_rows(self) -> tuple[np.ndarray, np.ndarray]:
        """Return a mask of the items whose walk costs more than a row of N'N, and those rows."""
        costs = self.by_item.sign() @ np.diff(self.normalised.indptr)
        items = np.argsort(-costs, kind="stable")[: MAX_STORED_CELLS // max(len(costs), 1)]
        is_stored = np.isin(np.arange(len(costs)), items) & (costs > len(costs))
        return is_stored, multiply_to_dense(self.by_item[is_stored], self.normalised)


def normalise_graph(matrix: sparse.csr_array) -> tuple[sparse.csr_array, np.ndarray]:
    """Return N, and the square roots of the column sums."""
    rows, columns = (np.sqrt(matrix.sum(axis=axis)) for axis in (1, 0))
    return scale_matrix(matrix, divide_or_zero(1, rows), divide_or_zero(1, columns)), columns


@cache_on_history
def _get_singular_vectors(history: History, count: int) -> np.ndarray:
    return compute_singular_vectors(normalise_graph(history.matrix())[0], count)


def compute_singular_vectors(matrix: sparse.csr_array, count: int) -> np.ndarray:
    """Approximate at most `count` leading right singular vectors, by subspace iteration.

    Unlike Lanczos's method, its time does not grow where many singular values are equal, as they
    are in a graph of many components.
    """
    transposed, width = matrix.T.tocsr(), min(count + count // 4 + 16, matrix.shape[1])

    def apply_gram(block: np.ndarray) -> np.ndarray:
        product = multiply_sparse_dense(transposed, multiply_sparse_dense(matrix, block))
        return product + SHIFT * block

    basis = np.random.default_rng(0).standard_normal((matrix.shape[1], width), np.float32)
    for _ in range(ITERATION_COUNT):
        basis = _orthonormalise_columns(apply_gram(apply_gram(basis)))
    basis = _orthonormalise_columns(basis)
    spectrum, rotation = np.linalg.eigh((basis.T @ apply_gram(basis)).astype(np.float64))
    return basis @ rotation[:, spectrum > SHIFT + MIN_EIGENVALUE][:, -count:]


def _orthonormalise_columns(block: np.ndarray) -> np.ndarray:
    """Return an orthonormal basis of the span of `block`, several times faster than QR."""
    precise = block.astype(np.float64)
    spectrum, rotation = np.linalg.eigh(precise.T @ precise)
    floor = np.finfo(np.float64).eps * spectrum.max(initial=0)
    return block @ (rotation / np.sqrt(spectrum.clip(floor))).astype(np.float32)
