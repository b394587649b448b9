"""Texts as TF-IDF vectors."""

import numpy as np
from scipy import sparse

from crossfold.cross_network.neighbours import normalise_rows
from crossfold.data.times import DAY_SECONDS

MIN_INTERVAL_WEIGHT = 0.02  # an interval of less weight is left out


def sum_decayed_words(
    words: list[sparse.csr_array], edges: np.ndarray, half_life: float
) -> sparse.csr_array:
    """Sum the intervals' `words`, halved per `half_life` days of age, as users × words."""
    weights = 0.5 ** ((edges[-1] - edges[1:]) / DAY_SECONDS / half_life)
    first = int(np.argmax(weights >= MIN_INTERVAL_WEIGHT))
    identity = sparse.eye_array(words[0].shape[0], dtype=np.float32)
    summation = sparse.kron(weights[None, first:].astype(np.float32), identity, format="csr")
    return summation @ sparse.vstack(words[first:], format="csr")


def compute_idf(counts: sparse.csr_array) -> np.ndarray:
    """Compute each word's inverse document frequency, or 0 if no row of `counts` has it."""
    frequencies = np.bincount(counts.indices, minlength=counts.shape[1])
    idf = np.log1p(counts.shape[0] / np.maximum(frequencies, 1))
    return np.where(frequencies > 0, idf, 0).astype(np.float32)


def compute_tf_idf(counts: sparse.csr_array, idf: np.ndarray) -> sparse.csr_array:
    """Return rows of unit length, in which a word's weight is ln(1 + count) * idf."""
    weights = np.log1p(counts.data) * idf[counts.indices]
    return normalise_rows(sparse.csr_array((weights, counts.indices, counts.indptr), counts.shape))
