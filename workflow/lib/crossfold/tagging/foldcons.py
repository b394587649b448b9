"""FoldCons (Gueye, Abdessalem and Naacke 2013): boost tags that co-occur with the top tag."""

from dataclasses import dataclass
from typing import Literal, NamedTuple, Self

import numpy as np
import pandas as pd
from scipy import sparse

from crossfold.core.ids import UNKNOWN
from crossfold.core.list_scores import parse_rank_and_score
from crossfold.core.ranking import MAX_BLOCK_CELLS, rank_entries
from crossfold.core.settings import Flag, ValidatedSettings, check_list_length, check_value
from crossfold.core.tables import check_columns, normalise_table
from crossfold.errors import InputError
from crossfold.tagging.folksonomy import POST_COLUMNS, TRIPLE_COLUMNS, Folksonomy, gather_cells

Scale = Literal["linear", "log"]
PCM_SIDES = {"both": ("user", "item"), "users": ("user",), "items": ("item",)}
ADAPT_SIDES = {"none": (), "user": ("user",), "item": ("item",), "both": ("user", "item")}
NO_ROW = -1


@dataclass(kw_only=True, eq=False)
class FoldCons(ValidatedSettings):
    """Re-ranks any model's list D by score'(t) = (1 + PCM(D[1] → t)) * score(t).

    Args:
        scale: The scale of the lists' scores. "log" re-ranks exp(score - top score).
        pcm: Whose co-occurrences the pairwise confidence measure (PCM) counts.
        adapt: Keep a new top k only if it has more tags of this training profile.
        prune: Skip the tags that cannot reach the top k. The result is the same.

    >>> post = pd.DataFrame({"user": "ann", "item": "song", "tag": ["jazz", "sax"]})
    >>> lists = pd.DataFrame({"tag": ["jazz", "pop", "sax"], "score": [9, 5, 3]})
    >>> FoldCons().fit(post).rerank(lists.assign(user="bo", item="tune"))["tag"].tolist()
    ['jazz', 'sax', 'pop']
    """

    scale: Scale = "linear"
    pcm: Literal["both", "users", "items"] = "both"
    adapt: Literal["none", "user", "item", "both"] = "none"
    prune: Flag = True

    def fit(self, taggings: pd.DataFrame) -> Self:
        """Index the tags of each user and item in `taggings`, and return the re-ranker."""
        self.check_settings()
        data = Folksonomy.from_taggings(taggings)
        self.ids = {"user": data.users, "item": data.items, "tag": data.tags}
        self.profiles = {"user": data.user_tags().sign(), "item": data.item_tags().sign()}
        return self

    def rerank(self, lists: pd.DataFrame, k: int = 5) -> pd.DataFrame:
        """Return the new top `k` of `lists`: columns user, item, tag, and score, rank or both."""
        self.check_settings()
        check_list_length(k)
        lists = _sort_lists(lists)
        entries = ListEntries.from_lists(lists, self.scale)
        k = min(k, entries.rank.max(initial=1))
        rows = entries.find_candidate_rows(k) if self.prune else np.flatnonzero(entries.is_usable)
        support = self.compute_support(lists, entries, rows)
        boosted = entries.weight * support.compute_boost(self.pcm)
        new = entries.select_top_rows(boosted, rows, k)
        old = entries.select_top_rows(entries.weight, rows, k)
        improved = support.is_improvement(new, old, self.adapt)
        table = np.where(improved[:, None], new, old)
        query, position = np.nonzero(table != NO_ROW)
        rows = table[query, position]
        score = np.where(improved[query], boosted[rows], entries.weight[rows])
        top = lists.take(rows).reset_index(drop=True).assign(rank=position + 1, score=score)
        return top[[*POST_COLUMNS, "rank", "tag", "score"]]

    def compute_support(
        self, lists: pd.DataFrame, entries: ListEntries, rows: np.ndarray
    ) -> TrainingSupport:
        """Compute the training statistics of `rows` of the sorted `lists`."""
        if not hasattr(self, "profiles"):
            raise InputError("This FoldCons is not trained: call `fit` first.")
        tag = self.ids["tag"].encode(lists["tag"])
        top_tag = tag[entries.starts[entries.query[rows]]]
        support = TrainingSupport({}, {})
        for side, profiles in self.profiles.items():
            owner = self.ids[side].encode(lists[side])[rows]
            confidence, in_profile = np.zeros(len(lists)), np.zeros(len(lists))
            confidence[rows] = _compute_confidence(profiles, top_tag, tag[rows])
            in_profile[rows] = gather_cells(profiles, owner, tag[rows])
            support.confidence[side], support.in_profile[side] = confidence, in_profile
        return support


class ListEntries(NamedTuple):
    """Sorted lists, as arrays with one element per row."""

    starts: np.ndarray  # each query's first row
    query: np.ndarray
    rank: np.ndarray
    weight: np.ndarray  # the score, on a scale that can be multiplied
    is_usable: np.ndarray  # all but the zeros of a linear scale

    @classmethod
    def from_lists(cls, lists: pd.DataFrame, scale: str) -> ListEntries:
        check_value("`scale`", scale, Scale)
        first = (lists[POST_COLUMNS] != lists[POST_COLUMNS].shift()).any(axis=1).to_numpy()
        starts, query = np.flatnonzero(first), np.cumsum(first) - 1
        rank = np.arange(1, len(lists) + 1) - starts[query]
        score = lists["score"].to_numpy(np.float64)
        if not np.isfinite(score).all():
            raise InputError("`score` of `lists` is not finite in some rows: drop them.")
        if scale == "log":
            weight = np.exp(score - score[starts[query]])
            return cls(starts, query, rank, weight, np.ones(len(lists), bool))
        if (score < 0).any():
            raise InputError("`score` is negative: use the scale `log` for logarithmic scores.")
        return cls(starts, query, rank, score, score > 0)

    def find_candidate_rows(self, k: int) -> np.ndarray:
        """Find the rows with at least half their list's `k`-th score: a PCM at most doubles one."""
        kth = np.zeros(len(self.starts))
        kth[self.query[self.rank == k]] = self.weight[self.rank == k]
        return np.flatnonzero(self.is_usable & (self.weight >= kth[self.query] / 2))

    def select_top_rows(self, score: np.ndarray, rows: np.ndarray, k: int) -> np.ndarray:
        """Select the best of `rows`, as queries × `k`. D[1] stays first; ties keep their order."""
        pinned = np.where(self.rank[rows] == 1, np.inf, score[rows])
        chosen, rank = rank_entries(self.query[rows], rows, pinned, k)
        table = np.full((len(self.starts), k), NO_ROW)
        table[self.query[rows[chosen]], rank - 1] = rows[chosen]
        return table


class TrainingSupport(NamedTuple):
    """A value per row of the lists, by side: user or item."""

    confidence: dict[str, np.ndarray]
    in_profile: dict[str, np.ndarray]

    def compute_boost(self, pcm: str) -> np.ndarray:
        """Return 1 + PCM(D[1] → t)."""
        return 1 + np.mean([self.confidence[side] for side in PCM_SIDES[pcm]], axis=0)

    def is_improvement(self, new: np.ndarray, old: np.ndarray, adapt: str) -> np.ndarray:
        """Test per query if `new` has more tags of each `adapt` profile than `old`."""
        is_improved = np.ones(len(new), bool)
        for side in ADAPT_SIDES[adapt]:
            shared = self.in_profile[side]
            is_improved &= (shared[new] - shared[old]).sum(axis=1) > 0  # padding cancels
        return is_improved


def _compute_confidence(
    profiles: sparse.csr_array, top_tag: np.ndarray, tag: np.ndarray
) -> np.ndarray:
    """Compute one side of the PCM: the fraction of `profiles` with `top_tag` that have `tag`."""
    tag_profiles = profiles.T.tocsr()
    confidence = np.zeros(len(tag))
    distinct = np.unique(top_tag[top_tag != UNKNOWN])
    step = max(1, MAX_BLOCK_CELLS // profiles.shape[1])
    for first in range(0, len(distinct), step):
        block = distinct[first : first + step]
        rows = np.flatnonzero((top_tag >= block[0]) & (top_tag <= block[-1]) & (tag != UNKNOWN))
        cooccurrences = (tag_profiles[block] @ profiles).toarray()
        confidence[rows] = cooccurrences[np.searchsorted(block, top_tag[rows]), tag[rows]]
    return confidence / np.diff(tag_profiles.indptr)[top_tag]


def _sort_lists(lists: pd.DataFrame) -> pd.DataFrame:
    """Sort each list by rank, and keep only the first occurrence of a tag."""
    order_column = "rank" if "rank" in getattr(lists, "columns", ()) else "score"
    check_columns(lists, "lists", [*TRIPLE_COLUMNS, order_column])
    table = normalise_table(lists, "lists", TRIPLE_COLUMNS)
    ranking = parse_rank_and_score(lists, table[POST_COLUMNS], "The lists")
    table[["rank", "score"]] = ranking.to_numpy()
    keys = [*POST_COLUMNS, "rank", "score", "tag"]
    table = table.sort_values(keys, ascending=[key != "score" for key in keys])
    return table.drop_duplicates(TRIPLE_COLUMNS, ignore_index=True)
