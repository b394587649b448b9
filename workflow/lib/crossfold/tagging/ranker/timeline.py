"""Lookup of a user's or an item's posts around a query's time."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from crossfold.tagging.ranker.kernels import QueryGroups


class NearbyPosts(NamedTuple):
    """Each query's posts, and their distance from it in time."""

    posts: QueryGroups
    age: np.ndarray  # in seconds, before or after
    steps: np.ndarray  # the signed distance in distinct times of the owner; 0 at the query's


@dataclass
class Timeline:
    """Posts sorted by owner, such as the user, and then by time."""

    posts: np.ndarray
    keys: np.ndarray  # owner and time as one sorted number
    key_ranks: np.ndarray  # of each post: the position of its key among the distinct ones
    times: np.ndarray  # distinct and sorted

    @classmethod
    def from_posts(cls, owner: np.ndarray, time: np.ndarray) -> Self:
        times, position = np.unique(time, return_inverse=True)
        keys = owner.astype(np.int64) * 2 * (len(times) + 1) + 2 * position + 1
        posts = np.argsort(keys, kind="stable")
        return cls(posts, keys[posts], np.cumsum(np.diff(keys[posts], prepend=-1) > 0), times)

    def find_nearby_posts(self, owner: np.ndarray, time: np.ndarray, limit: int) -> NearbyPosts:
        """Find up to `limit` posts of each `owner`, on both sides of `time`."""
        span = 2 * (len(self.times) + 1)
        base = owner.astype(np.int64) * span
        key = base + self.times.searchsorted(time) + self.times.searchsorted(time, "right")
        first, end = self.keys.searchsorted(base), self.keys.searchsorted(base + span)
        earlier, later = self.keys.searchsorted(key), self.keys.searchsorted(key, "right")
        size = np.minimum(end - first, limit)
        first = np.clip((earlier + later - size) // 2, first, end - size)
        query = np.repeat(np.arange(len(owner)), size)
        index = np.arange(len(query)) + (first - np.cumsum(size) + size)[query]
        rank = self.key_ranks[index]
        before = np.minimum(rank - self.key_ranks[earlier - 1][query] - 1, 0)
        after = rank - self.key_ranks[later - 1][query] * (later > 0)[query]
        steps = before * (index < earlier[query]) + after * (index >= later[query])
        age = np.abs(self.times[self.keys[index] % span // 2] - time[query])
        posts = QueryGroups.from_pairs(query, self.posts[index], len(owner))
        return NearbyPosts(posts, age.astype(np.float32), steps.astype(np.float32))
