"""Topic coherence (Mimno et al., 2011)."""

import numpy as np

from crossfold.topics.base import TopicModel
from crossfold.topics.text import Tokens

MAX_TEXTS = 50_000
TOP_WORDS = 10
EPSILON = 1e-12  # smooths a co-occurrence frequency of zero, as in gensim


def coherence(model: TopicModel, tokens: Tokens) -> float:
    """Compute the mean UMass coherence of `model`'s top words in a seeded sample of `tokens`.

    Higher is better. Words that the sample lacks are left out, and so are topics with fewer
    than two words left. If no topic is left, the result is NaN.
    """
    rows = np.random.default_rng(model.seed).permutation(len(tokens))[:MAX_TEXTS]
    occurrences = tokens.take_rows(rows).to_matrix().tocsc()
    occurrences.sum_duplicates()
    is_seen, scores = np.append(np.diff(occurrences.indptr) > 0, False), []
    for words in model.top_words(TOP_WORDS):
        codes = tokens.words.get_indexer(words)
        if len(codes := codes[is_seen[codes]]) > 1:
            texts = occurrences[:, codes].sign().astype(float)
            cooccurrences = (texts.T @ texts).toarray() / len(rows)
            conditionals = (cooccurrences + EPSILON) / cooccurrences.diagonal()
            scores.append(np.log(conditionals[np.tril_indices(len(codes), -1)]).mean())
    return float(np.mean(scores)) if scores else float("nan")
