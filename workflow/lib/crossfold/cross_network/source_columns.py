"""Users' source data as one binary matrix: users × (source domains' items, keywords of posts)."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from crossfold.core.ids import UNKNOWN, Vocabulary
from crossfold.core.ranking import select_top_k
from crossfold.cross_network.history import History, Posts, cache_on_history
from crossfold.cross_network.word_vectors import compute_idf, compute_tf_idf, sum_decayed_words

KEYWORD_COUNT = 200  # per user: the words of highest TF-IDF


@dataclass
class SourceColumns:
    domain_items: dict[str, Vocabulary]
    idf: np.ndarray
    keywords: np.ndarray  # word codes

    @classmethod
    def from_history(cls, history: History) -> Self:
        domain_items = {
            name: Vocabulary.from_ids(table["item"])
            for name, table in sorted(history.source_domains.items())
        }
        idf, keywords = _fit_keywords(history)
        return cls(domain_items, idf, np.unique(keywords.indices))

    def encode_history(self, history: History) -> sparse.csr_array:
        """Return [users, columns], without the columns that the fit did not see."""
        parts = []
        for name, items in self.domain_items.items():
            table = history.source_domains[name]
            cells = np.array([history.users.encode(table["user"]), items.encode(table["item"])])
            cells = cells[:, (cells != UNKNOWN).all(axis=0)]
            shape = len(history.users), len(items)
            parts.append(sparse.csr_array((np.ones(cells.shape[1]), tuple(cells)), shape).sign())
        idf, keywords = _fit_keywords(history)
        if not np.array_equal(idf, self.idf):  # `history` has later posts than the fit had
            keywords = _select_keywords(_count_words(history), self.idf)
        return sparse.hstack([*parts, keywords[:, self.keywords]], "csr")

    def encode_posts(self, posts: Posts, edges: np.ndarray) -> sparse.csr_array:
        """Return [users, columns] for users who have only `posts`."""
        domains = sparse.csr_array((len(posts), sum(map(len, self.domain_items.values()))))
        if not len(self.keywords):
            return domains
        keywords = _select_keywords(sum_decayed_words(posts.words, edges, np.inf), self.idf)
        return sparse.hstack([domains, keywords[:, self.keywords]], "csr")


@cache_on_history
def _fit_keywords(history: History) -> tuple[np.ndarray, sparse.csr_array]:
    """Return the IDF, which is 0 for a word of one user, and each user's keywords."""
    counts = _count_words(history)
    idf = compute_idf(counts) * (np.bincount(counts.indices, minlength=counts.shape[1]) > 1)
    return idf, _select_keywords(counts, idf)


def _count_words(history: History) -> sparse.csr_array:
    if history.posts_from_domains:
        return sparse.csr_array((len(history.users), 0))
    return sum_decayed_words(history.posts.words, history.edges, np.inf)


def _select_keywords(counts: sparse.csr_array, idf: np.ndarray) -> sparse.csr_array:
    weights = compute_tf_idf(counts.sorted_indices(), idf)
    weights.eliminate_zeros()
    row, _, column, _ = select_top_k(weights, KEYWORD_COUNT)
    return sparse.csr_array((np.ones(len(row)), (row, column)), counts.shape)
