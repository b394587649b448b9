"""Item features. Each distinct (item, user) pair is a vote, with several weightings."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from crossfold.core.sparse_kernels import CsrArrays, get_csr_arrays
from crossfold.cross_network.history import MIN_ITEM_USERS, History
from crossfold.cross_network.neighbours import compute_event_ages
from crossfold.cross_network.profiles import divide_or_zero
from crossfold.cross_network.ranker.period.kernels import find_entries, gather_columns
from crossfold.cross_network.ranker.strategy import Features
from crossfold.data.times import DAY_SECONDS

LOG_OFFSET = 0.15  # added to a vote count before its logarithm
AVERAGED_FEATURES = ("age", "activity", "recent activity", "mainstream")  # the others are summed


def compute_days_since_first(history: History, column: str) -> np.ndarray:
    """Return each event's days since the first event with the same `column`: user or item."""
    age, codes = compute_event_ages(history), history.events[column].to_numpy()
    max_ages = np.zeros(codes.max(initial=0) + 1)
    np.maximum.at(max_ages, codes, age)
    return max_ages[codes] - age


def compute_user_statistics(history: History) -> Features:
    """Return each user's activity, and the popularity and age of their items."""
    user, item = history.events["user"].to_numpy(), history.events["item"].to_numpy()
    age, delay = compute_event_ages(history), compute_days_since_first(history, "item")

    def sum_by_user(weights: np.ndarray | None) -> np.ndarray:
        return np.bincount(user, weights, len(history.users))

    decay, log_popularity = 0.5 ** (age / 60), np.log(np.bincount(item)[item])
    idle_days = np.full(len(history.users), (history.edges[-1] - history.edges[0]) / DAY_SECONDS)
    np.minimum.at(idle_days, user, age)
    return {
        "idleness": np.log1p(idle_days),
        "novelty": divide_or_zero(sum_by_user(decay * np.log1p(delay)), sum_by_user(decay)),
        "activity": np.log1p(sum_by_user(None)),
        "recent activity": np.log1p(sum_by_user(0.5 ** (age / 21))),
        "mainstream": divide_or_zero(sum_by_user(decay * log_popularity), sum_by_user(decay)),
        "lateness": divide_or_zero(sum_by_user(delay >= 1), sum_by_user(None)),
    }


def compute_event_weights(history: History, user_statistics: Features) -> Features:
    """Return the weightings of the events. A number in a name is a half-life in days.

    A burst on one day, such as an item's launch, predicts less than a steady rate does. So "late"
    omits the item's first day, and "days" counts each day once. "first" counts only each user's
    first day, which is what a new user is about to have.
    """
    user, item = history.events["user"].to_numpy(), history.events["item"].to_numpy()
    age, delay = compute_event_ages(history), compute_days_since_first(history, "item")
    is_late, is_first = delay >= 1, compute_days_since_first(history, "user") < 1
    activity = user_statistics["activity"][user]
    inverse_activity = np.exp(0.7 * (activity.mean() - activity))

    def compute_daily_weights(codes: np.ndarray) -> np.ndarray:
        days = age.astype(np.int64) << 32 | codes
        _, group, sizes = np.unique(days, return_inverse=True, return_counts=True)
        return 1 / sizes[group]

    decay = {days: np.exp2(-age / days) for days in (1, 3, 7, 14, 30, 60)}
    daily = compute_daily_weights(item)
    return {
        "all": np.ones(len(age)),
        "first": is_first,
        **{f"first {days}": is_first * decay[days] for days in (7, 30)},
        **{f"votes {days}": decay[days] for days in (1, 3, 7, 14, 60)},
        "launch": ~is_late,
        "late": is_late,
        **{f"late {days}": is_late * decay[days] for days in (3, 7, 30)},
        "very late 30": (delay >= 14) * decay[30],
        **{f"days {days}": daily * decay[days] for days in (7, 30)},
        "single 14": is_late * compute_daily_weights(user) * decay[14],
        "light 14": inverse_activity * decay[14],
        "light late 30": inverse_activity * is_late * decay[30],
        "age": np.log1p(age),
    } | {name: user_statistics[name][user] for name in AVERAGED_FEATURES[1:]}


@dataclass
class ItemFeatures:
    """The votes, sorted by candidate and user, each with the weights of its latest event."""

    names: list[str]
    items: np.ndarray
    users: np.ndarray
    values: np.ndarray  # [votes, names]
    totals: np.ndarray  # [candidates, names]
    item_ages: np.ndarray  # [candidates], in days

    @classmethod
    def from_history(cls, history: History, user_statistics: Features) -> Self:
        weights, codes = compute_event_weights(history, user_statistics), history.candidate_codes
        user, item = history.events["user"].to_numpy(), history.events["item"].to_numpy()
        pairs = item.astype(np.int64) << 32 | user
        events = len(pairs) - 1 - np.unique(pairs[::-1], return_index=True)[1]  # each pair's last
        events = events[np.isin(item[events], codes)]
        items = np.searchsorted(codes, item[events])
        values = np.stack([part[events] for part in weights.values()], axis=1, dtype=np.float32)
        values[values < 1e-12] = 0  # denormal floats are slow
        voted, starts = np.unique(items, return_index=True)
        totals, item_ages = np.zeros((len(codes), len(weights))), np.zeros(len(codes))
        if history.release_times is not None:  # the age of an item without votes
            item_ages = (history.edges[-1] - history.release_times) / DAY_SECONDS
        launch_ages = compute_event_ages(history) + compute_days_since_first(history, "item")
        item_ages[voted] = launch_ages[events[starts]]
        totals[voted] = np.add.reduceat(values, starts, dtype=np.float64)
        return cls(list(weights), items, user[events], values, totals, item_ages)

    def get_total(self, name: str) -> np.ndarray:
        return self.totals[:, self.names.index(name)]

    @cached_property
    def popularity_weights(self) -> np.ndarray:
        """The factor on a text match that favours recently popular items."""
        return np.sqrt(self.get_total("votes 14") + LOG_OFFSET).astype(np.float32)

    def build_matrix(self, name: str, user_count: int) -> sparse.csr_array:
        """Return the weighting `name` as [users, candidates]."""
        values = self.values[:, self.names.index(name)]
        return sparse.csr_array((values, (self.users, self.items)), (user_count, len(self.totals)))

    def find_votes(self, users: np.ndarray, items: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return a mask of the pairs that are votes, and the indices of those votes."""
        rows = np.where(users < 0, self._vote_numbers.shape[0], users.astype(np.int64))
        rows = rows.clip(max=self._vote_numbers.shape[0] - 1)
        entries = find_entries(self._vote_arrays, len(self.totals), rows, items)
        return entries >= 0, self._vote_numbers.data[entries[entries >= 0]]

    def compute_features(self, users: np.ndarray, items: np.ndarray) -> Features:
        """Return each pair's item features, without the vote of the pair's user."""
        is_vote, votes = self.find_votes(users, items)
        table = gather_columns(self._transformed_totals, items)
        if len(votes):
            totals = self.totals[items[is_vote]] - self.values[votes]
            table[:, is_vote] = self._transform_totals(totals).T
        features = {f"item: {name}": row for name, row in zip(self.names, table, strict=True)}
        return features | {"item: since launch": np.log1p(self.item_ages[items])}

    def _transform_totals(self, totals: np.ndarray) -> np.ndarray:
        """Convert `totals` to means or logarithms."""
        means = totals / np.maximum(totals[:, :1], MIN_ITEM_USERS)
        logarithms = np.log(totals.clip(0) + LOG_OFFSET)
        table = np.where(np.isin(self.names, AVERAGED_FEATURES), means, logarithms)
        return np.ascontiguousarray(table, np.float32)

    @cached_property
    def _transformed_totals(self) -> np.ndarray:
        return self._transform_totals(self.totals)

    @cached_property
    def _vote_numbers(self) -> sparse.csr_array:
        """[users, candidates]: each vote's index. An empty last row serves all other users."""
        shape = self.users.max(initial=0) + 2, len(self.totals)
        return sparse.csr_array((np.arange(len(self.users)), (self.users, self.items)), shape)

    @cached_property
    def _vote_arrays(self) -> CsrArrays:
        return get_csr_arrays(self._vote_numbers)
