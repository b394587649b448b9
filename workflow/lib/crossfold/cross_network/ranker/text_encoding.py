"""The items' texts as vectors of a pretrained sentence encoder."""

import numpy as np

from crossfold.core.matrices import normalise_dense_rows
from crossfold.core.sentence_encoder import SentenceEncoder
from crossfold.cross_network.history import History

VECTOR_SIZE = 128  # principal components


def encode_catalogue(history: History, encoder: str | None, threads: int) -> np.ndarray | None:
    """Return centred unit vectors [catalogue, size], or None without `encoder` or texts."""
    assert history.words is not None
    if encoder is None or history.words.item_texts is None:
        return None
    vectors = SentenceEncoder.from_name(encoder).encode_texts(history.words.item_texts, threads)
    if not (has_text := vectors.any(axis=1)).any():
        return None
    vectors = (vectors - vectors[has_text].mean(axis=0)) * has_text[:, None]
    axes = np.linalg.eigh(vectors.T @ vectors).eigenvectors[:, -VECTOR_SIZE:]
    return normalise_dense_rows(vectors @ axes)
