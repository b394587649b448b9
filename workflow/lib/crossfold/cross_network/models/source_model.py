"""The base class of CMF and EMCDR, which factorise a matrix of users' source data."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy import sparse

from crossfold.core.settings import Count, NonNegative
from crossfold.cross_network.history import History, Posts
from crossfold.cross_network.models.timemf import TimeMF
from crossfold.cross_network.profiles import compute_dot_scores
from crossfold.cross_network.source_columns import SourceColumns
from crossfold.errors import InputError


@dataclass(kw_only=True, eq=False)
class SourceFactorModel(TimeMF):
    """A factor model with a binary source matrix: users × (source domains' items, keywords).

    Args:
        factors: The length of a factor vector.
        beta: The decay rate of the target's preferences per interval. The published models have 0.
    """

    factors: Count = 64
    beta: NonNegative = 0.0

    serves_new: ClassVar[bool] = True
    needs_source = True
    needs_words = True
    search = TimeMF.search | {"factors": [16, 32, 64, 128]}
    paper_settings = {}

    def encode_sources(self, source: sparse.csr_array) -> np.ndarray:
        """Return the factors of users who have only the rows of `source`."""
        raise NotImplementedError

    def score_posts(self, posts: Posts) -> np.ndarray:
        if not len(self.source_columns.keywords):
            raise InputError(
                f"{type(self).__name__} was fitted without posts in `source`, so it cannot read "
                "`posts`. Put the new users' rows in `source_domains`, and fit it again."
            )
        source = self.source_columns.encode_posts(posts, self.edges)
        scores = compute_dot_scores(self.encode_sources(source), self.item_factors)
        return np.where(is_nonempty(source)[:, None], scores, self.trending)

    def fit_source_columns(self, history: History) -> None:
        self.source_columns = SourceColumns.from_history(history)


def is_nonempty(matrix: sparse.csr_array) -> np.ndarray:
    """Return whether each row of `matrix` has a stored cell."""
    return np.diff(matrix.indptr) > 0
