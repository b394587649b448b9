"""TF-IDF vectors of texts' stems, and nearest-neighbour search among them."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from crossfold.core.compiled import compile_kernel
from crossfold.core.ids import Vocabulary
from crossfold.core.sparse_kernels import CsrArrays, get_csr_arrays
from crossfold.tagging.folksonomy import encode_one_hot, normalise_rows, scale_and_prune
from crossfold.tagging.text.tokenised_texts import TokenisedTexts


@dataclass
class TfIdfVectoriser:
    """The stems of the training texts, and their document frequencies."""

    stems: Vocabulary
    document_frequencies: np.ndarray
    text_count: int

    @classmethod
    def from_texts(cls, tokens: TokenisedTexts) -> Self:
        stems = Vocabulary.from_ids(tokens.stems)
        counts = tokens.count_words() @ encode_one_hot(stems.encode(tokens.stems), len(stems))
        return cls(stems, np.bincount(counts.indices, minlength=len(stems)), tokens.text_count)

    def transform_texts(self, tokens: TokenisedTexts) -> sparse.csr_array:
        """Return texts × stems. An unknown stem has no column, but counts in the row's norm."""
        stem_codes, stems = tokens.stems.factorize(sort=True)
        counts = tokens.count_words() @ encode_one_hot(stem_codes, len(stems))
        counts = counts.sorted_indices().log1p()
        codes = self.stems.encode(stems)
        frequencies = np.append(self.document_frequencies, 1)[codes]
        idf = 0.1 + np.log((self.text_count + 1) / (frequencies + 1))
        weights = normalise_rows(scale_and_prune(counts, columns=idf))
        return (weights @ encode_one_hot(codes, len(self.stems))).sorted_indices()


def find_nearest_rows(
    vectors: sparse.csr_array, index: sparse.csr_array, k: int
) -> sparse.csr_array:
    """Keep the `k` largest entries per row of `vectors @ index`; ties go to the first column."""
    k = min(k, index.shape[1])
    parts = _find_nearest_rows(get_csr_arrays(vectors), get_csr_arrays(index), index.shape[1], k)
    return sparse.csr_array(parts, shape=(vectors.shape[0], index.shape[1]))


@compile_kernel()
def _find_nearest_rows(left: CsrArrays, right: CsrArrays, width: int, k: int) -> CsrArrays:
    """Return the data, indices and indptr of the result."""
    (left_starts, terms, weights), (starts, columns, values) = left, right
    rows = len(left_starts) - 1
    top_columns = np.empty((rows + 2) * k, np.int32)
    top_values = np.empty((rows + 2) * k, np.float32)
    sums, ends = np.zeros(width, np.float32), np.zeros(rows + 1, np.int32)
    for row in range(rows):
        sums[:] = 0
        for term in range(left_starts[row], left_starts[row + 1]):
            weight = weights[term]
            for cell in range(starts[terms[term]], starts[terms[term] + 1]):
                sums[columns[cell]] += weight * values[cell]
        best, chosen = top_values[ends[row] :], top_columns[ends[row] :]
        size, threshold = 0, np.float32(0)
        for column in range(width):
            if sums[column] > threshold:
                best[size], chosen[size] = sums[column], column
                size += 1
                if size == 3 * k:
                    size, threshold = k, _keep_best(best[:size], chosen, k)
        if size > k:
            _keep_best(best[:size], chosen, k)
        ends[row + 1] = ends[row] + min(size, k)
    return top_values[: ends[rows]], top_columns[: ends[rows]], ends


@compile_kernel()
def _keep_best(values: np.ndarray, columns: np.ndarray, k: int) -> np.float32:
    """Move the `k` largest `values` to the front, in their order, and return their minimum."""
    threshold = np.partition(values, len(values) - k)[len(values) - k]
    size, ties = 0, k - (values > threshold).sum()
    for n in range(len(values)):
        ties -= values[n] == threshold
        kept = (values[n] > threshold) | ((values[n] == threshold) & (ties >= 0))
        values[size], columns[size] = values[n], columns[n]
        size += kept
    return threshold
