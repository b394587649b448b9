"""Time-biased k nearest neighbours (Campos et al., 2010)."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from crossfold.core.settings import Count
from crossfold.cross_network.history import History
from crossfold.cross_network.models.neighbourhood_model import NeighbourhoodModel
from crossfold.cross_network.neighbour_search import NeighbourSearch
from crossfold.cross_network.neighbours import normalise_rows


@dataclass(kw_only=True, eq=False)
class TBKNN(NeighbourhoodModel):
    """User neighbours by cosine on the whole history, scoring their last interval's items.

    Args:
        neighbours: The number of neighbours per user.
        effort: Among over 5,000 users, about how many postings the search for a user's neighbours
            may read. None is exact, at a cost that grows with the number of users.
    """

    neighbours: Count = 50
    effort: Count | None = 5000

    serves_new = False
    needs_topics = False
    needs_seed = False
    search = {"neighbours": [*range(2, 10, 2), *range(10, 60, 5), *range(60, 260, 20)]}
    inference_settings = ("neighbours",)
    __slots__ = ("_search",)  # a cache; as a slot, no subclass saves it

    def learn(self, history: History) -> None:
        self.profiles = normalise_rows(self.seen)
        is_latest = history.get_event_intervals() == history.interval_count - 1
        self.latest = history.matrix(is_latest).sign()
        self.latest.eliminate_zeros()
        self._search: NeighbourSearch | None = None

    def compute_neighbour_weights(self, users: np.ndarray) -> sparse.csr_array:
        self._search = getattr(self, "_search", None) or NeighbourSearch(self.profiles)
        queries = normalise_rows(self.seen[users])
        weights = self._search.find_neighbours(queries, users, self.neighbours, self.effort)
        return weights.astype(float).sorted_indices()

    def get_block_width(self) -> int:
        return 200 + self.neighbours + (self.effort or 0)  # list, neighbours and candidates

    def get_neighbour_items(self) -> sparse.csr_array:
        return self.latest
