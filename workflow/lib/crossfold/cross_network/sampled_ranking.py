"""Ranking each test item against sampled negatives, as a query of its own."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy import sparse

from crossfold.core.ids import UNKNOWN, Vocabulary
from crossfold.core.ranking import RankedCells, ScoredCells, rank_cells, rank_in_blocks
from crossfold.cross_network.history import History

QUERY_ITEM = "test_item"  # with `user`, the key of a query. No model is given it.
QUERY_KEYS = ["user", QUERY_ITEM]


def add_query_items(pairs: pd.DataFrame) -> pd.DataFrame:
    return pairs.assign(**{QUERY_ITEM: pairs["item"]})


class NegativeSampler:
    """Draws the same `count` negatives for every model. It copies what it needs of `history`.

    By default they are distinct candidates that the user has in neither `history` nor the queries.
    Given a `pool` of item codes, they are drawn from it with replacement, outside of the user's
    history alone.
    """

    def __init__(
        self,
        history: History,
        count: int,
        seed: int,
        repeat_items: bool,
        pool: np.ndarray | None = None,
    ) -> None:
        self.users, self.items = Vocabulary(history.users.ids), Vocabulary(history.items.ids)
        self.seen, self.count, self.seed = history.matrix(), count, seed
        self.repeat_items, self.with_replacement = repeat_items, pool is not None
        self.pool = np.arange(len(self.items)) if pool is None else pool

    def rank_samples(
        self, score_users: Callable[[pd.Index], np.ndarray], queries: pd.DataFrame, k: int
    ) -> pd.DataFrame:
        """Return the top `k` of each query's test item and negatives.

        `score_users` returns [users, items]. An item that is drawn n times takes n ranks, and is
        listed at the first.
        """
        queries = queries.sort_values(QUERY_KEYS, ignore_index=True)
        users, items = self.users.encode(queries["user"]), self.items.encode(queries[QUERY_ITEM])
        is_candidate, excluded = self.find_reachable(queries), self.seen
        if not self.with_replacement:
            cells = np.ones(is_candidate.sum()), (users[is_candidate], items[is_candidate])
            excluded = excluded + sparse.csr_array(cells, excluded.shape)
        excluded, generator = excluded[:, self.pool], np.random.default_rng(self.seed)

        def draw_items(row: int) -> np.ndarray:
            own = excluded.indices[excluded.indptr[users[row]] : excluded.indptr[users[row] + 1]]
            draws = self._draw_negatives(own, generator)
            return np.append(draws[draws != items[row]], items[row]) if is_candidate[row] else draws

        def rank_block(block: slice) -> RankedCells:
            samples = list(map(draw_items, range(block.start, block.stop)))
            row = np.repeat(np.arange(len(samples)), list(map(len, samples)))
            column, ids = np.concatenate(samples), Vocabulary.from_ids(queries["user"][block])
            scores = score_users(ids.ids)[ids.encode(queries["user"][block])[row], column]
            return rank_cells(ScoredCells(row, column, scores), k)

        row, rank, column, score = rank_in_blocks(rank_block, len(queries), max(self.seen.shape))
        lists = queries[QUERY_KEYS].take(row).reset_index(drop=True)
        lists = lists.assign(rank=rank, item=self.items.decode(column), score=score)
        is_first = (np.diff(row, prepend=-1) != 0) | (np.diff(column, prepend=-1) != 0)
        return lists[is_first].reset_index(drop=True)

    def find_reachable(self, queries: pd.DataFrame) -> np.ndarray:
        """Return whether each query's test item may be in its user's list."""
        users, items = self.users.encode(queries["user"]), self.items.encode(queries[QUERY_ITEM])
        is_reachable = items != UNKNOWN
        if not self.repeat_items and is_reachable.any():
            is_reachable[is_reachable] = self.seen[users[is_reachable], items[is_reachable]] == 0
        return is_reachable

    def convert_lists_to_scores(self, lists: pd.DataFrame, users: pd.Index) -> np.ndarray:
        """Return [users, items] from the ranks in `lists`, with -inf for an item not listed."""
        row, column = users.get_indexer(lists["user"]), self.items.encode(lists["item"])
        scores = np.full((len(users), len(self.items)), -np.inf)
        is_valid = (row >= 0) & (column >= 0)
        scores[row[is_valid], column[is_valid]] = -lists["rank"][is_valid]
        return scores

    def _draw_negatives(self, own: np.ndarray, generator: np.random.Generator) -> np.ndarray:
        """Return item codes. `own` has the indices in `pool` that may not be drawn."""
        free_count = len(self.pool) - len(own)
        size = self.count if self.with_replacement and free_count else min(self.count, free_count)
        draws = generator.choice(free_count, size, replace=self.with_replacement, shuffle=False)
        # Draw n stands for the n-th item that is not in `own`.
        return self.pool[
            draws + np.searchsorted(np.sort(own) - np.arange(len(own)), draws, "right")
        ]


def find_exact_length(lists: pd.DataFrame, queries: pd.DataFrame, k: int) -> int:
    """Return the length up to which `lists`, sampled from truncated ones, decide all `queries`.

    A test item that is not listed ranks somewhere below all listed negatives.
    """
    lengths = lists["rank"].where(lists["item"] != lists[QUERY_ITEM], k)
    lengths = lengths.groupby([lists[key] for key in QUERY_KEYS]).max()
    expected = pd.MultiIndex.from_frame(queries[QUERY_KEYS])
    return int(lengths.reindex(expected, fill_value=0).to_numpy().min(initial=k))
