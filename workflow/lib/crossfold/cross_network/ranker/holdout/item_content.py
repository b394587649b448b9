"""The candidates' texts and attributes, in the forms that the signals read."""

from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from crossfold.core.ranking import select_top_k
from crossfold.cross_network.history import History
from crossfold.cross_network.neighbours import normalise_rows
from crossfold.cross_network.ranker.text_encoding import encode_catalogue
from crossfold.cross_network.word_vectors import compute_idf, compute_tf_idf

KEYWORD_COUNT = 16  # of an item


class ItemContent(NamedTuple):
    """A field is None if the data or the settings lack it."""

    words: sparse.csr_array | None = None  # TF-IDF [items, words]
    keywords: sparse.csr_array | None = None  # the strongest of those that several items have
    vectors: np.ndarray | None = None  # of a sentence encoder

    @classmethod
    def from_history(cls, history: History, encoder: str | None, threads: int) -> Self:
        assert history.words is not None
        counts = history.words.items[history.candidate_codes]
        if not counts.nnz:
            return cls()
        words = compute_tf_idf(counts, compute_idf(counts)).astype(np.float32)
        shared = words[:, np.bincount(words.indices, minlength=words.shape[1]) > 1]
        row, _, column, weight = select_top_k(shared, KEYWORD_COUNT)
        used, column = np.unique(column, return_inverse=True)
        keywords = sparse.csr_array((weight, (row, column)), (words.shape[0], len(used)))
        if (vectors := encode_catalogue(history, encoder, threads)) is not None:
            vectors = vectors[history.candidate_codes]
        return cls(words, normalise_rows(keywords).astype(np.float32), vectors)
