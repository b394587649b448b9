"""How often an item occurs with another item, or with a column of the source data."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from crossfold.core.compiled import compile_kernel
from crossfold.core.sparse_kernels import get_csr_arrays
from crossfold.cross_network.ranker.holdout.timelines import Timelines

Array = np.ndarray
RADIUS = 100  # events of one user that are further apart do not co-occur
NEIGHBOUR_COUNT = 256  # the items kept for each key
KEY_POWER, ITEM_POWER = 0.6, 0.25  # of the counts that divide a sum


class Channel(NamedTuple):
    """A weighting of co-occurrences."""

    by_offset: Array  # [2 * RADIUS + 1]: by the item's position minus the key's
    length_power: float = 0  # the weight is divided by this power of the user's number of events
    decays_in_time: bool = False  # if so, it is divided by 1 + the days between the events
    strength: float = 0  # its weight in the choice of neighbours and candidates


@dataclass
class Cooccurrence:
    """The strongest neighbours of key n are `items[starts[n]:starts[n + 1]]`."""

    names: list[str]  # of the channels
    starts: Array
    items: Array
    values: Array  # [neighbours, names]; the first is the strength, from 0 to 1
    item_count: int

    @classmethod
    def count(cls, data: Timelines, keys: sparse.csr_array, channels: dict[str, Channel]) -> Self:
        """`keys` is [keys, events]: where each key occurs. `channels` starts with a plain count."""
        by_offset, powers, decays, strengths = map(np.array, zip(*channels.values(), strict=True))
        item_counts = np.bincount(data.items, minlength=data.item_count).astype(np.float32) + 2
        by_user = data.lengths.clip(1)[:, None] ** -powers.astype(float)
        starts, items, values = _count_neighbours(
            get_csr_arrays(keys)[:2],
            (data.starts, data.rows, data.items, data.days),
            tuple(np.ascontiguousarray(part, np.float32) for part in (by_offset.T, by_user)),
            decays.astype(bool),
            strengths.astype(np.float32),
            item_counts**-ITEM_POWER,
        )
        key_counts = np.repeat(np.diff(keys.indptr).astype(np.float32) + 2, np.diff(starts))
        counts = values[:, 3]
        values[:, 1] = counts**2 / (key_counts * item_counts[items])
        values[:, 2] = (counts / key_counts) ** 3
        values[:, 3:] *= key_counts[:, None] ** -KEY_POWER
        return cls(
            ["strength", "cosine", "confidence", *channels], starts, items, values, data.item_count
        )

    @cached_property
    def strengths(self) -> sparse.csr_array:
        """[keys, items]."""
        shape = len(self.starts) - 1, self.item_count
        return sparse.csr_array((self.values[:, 0].copy(), self.items, self.starts), shape)

    def pool_values(self, starts: Array, keys: Array, weights: Array, candidates: Array) -> Array:
        """Return [weightings, names, queries, candidates]: weighted sums over a query's keys.

        Query n has `keys[starts[n]:starts[n + 1]]`, and `weights` is [keys, weightings].
        """
        table = self.starts, self.items, self.values
        query = starts.astype(np.int64), keys.astype(np.int32), np.ascontiguousarray(weights)
        return _pool_values(table, query, candidates, self.item_count).transpose(2, 3, 0, 1)


@compile_kernel(error_model="numpy")
def _count_neighbours(
    keys: tuple[Array, Array],
    data: tuple[Array, Array, Array, Array],
    weights: tuple[Array, Array],
    decays_in_time: Array,
    channel_strengths: Array,
    item_scales: Array,
) -> tuple[Array, Array, Array]:
    """Return `starts`, `items` and `values`, whose columns 1 and 2 are left for the caller."""
    (key_starts, occurrences), (user_starts, users, items, days) = keys, data
    (by_offset, by_user), width, key_count = weights, len(decays_in_time), len(keys[0]) - 1
    capacity = key_count * min(NEIGHBOUR_COUNT, len(item_scales))  # unused pages take no memory
    starts, neighbours = np.zeros(key_count + 1, np.int64), np.empty(capacity, np.int32)
    values = np.empty((capacity, width + 3), np.float32)
    sums = np.zeros((len(item_scales), width), np.float32)
    touched, strengths = np.empty(len(sums) + 1, np.int32), np.empty(len(sums), np.float32)
    for key in range(key_count):
        count = 0
        for occurrence in occurrences[key_starts[key] : key_starts[key + 1]]:
            event = np.int64(occurrence)
            user = users[event]
            stop = min(user_starts[user + 1], event + RADIUS + 1)
            for other in range(max(user_starts[user], event - RADIUS), stop):
                offset, item = np.uint64(other - event + RADIUS), np.uint64(items[other])
                if by_offset[offset, 0] == 0:
                    continue
                touched[count] = item
                count += sums[item, 0] == 0
                decay = np.float32(1 / (1 + abs(days[other] - days[event])))
                for c in range(width):
                    weight = by_offset[offset, c] * by_user[user, c]
                    sums[item, c] += weight * decay if decays_in_time[c] else weight
        for index in range(count):
            item, total = touched[index], np.float32(0)
            for c in range(width):
                total += channel_strengths[c] * sums[item, c]
            strengths[index] = total * item_scales[item]
        # Ties at the limit are all dropped, so that the result does not depend on item codes.
        limit = count - NEIGHBOUR_COUNT - 1
        floor = np.partition(strengths[:count], limit)[limit] if limit >= 0 else 0
        cell, strongest = starts[key], strengths[:count].max() if count else 1
        for index in range(count):
            item = touched[index]
            if strengths[index] > floor:
                neighbours[cell], values[cell, 0] = item, np.sqrt(strengths[index] / strongest)
                for c in range(width):
                    values[cell, 3 + c] = sums[item, c]
                cell += 1
            for c in range(width):
                sums[item, c] = 0
        starts[key + 1] = cell
    return starts, neighbours[: starts[-1]], values[: starts[-1]]


@compile_kernel()
def _pool_values(
    table: tuple[Array, Array, Array],
    query: tuple[Array, Array, Array],
    candidates: Array,
    item_count: int,
) -> Array:
    (starts, items, values), (query_starts, keys, weights) = table, query
    sums = np.zeros((*candidates.shape, weights.shape[1], values.shape[1]), np.float32)
    slots = np.full(item_count, -1, np.int16)
    for row in range(len(candidates)):
        for slot in range(candidates.shape[1]):
            slots[candidates[row, slot]] = slot
        for entry in range(query_starts[row], query_starts[row + 1]):
            for cell in range(starts[keys[entry]], starts[keys[entry] + 1]):
                slot = slots[np.uint64(items[cell])]
                if slot >= 0:
                    for w in range(weights.shape[1]):
                        weight = weights[entry, w]
                        if weight != 0:
                            for c in range(values.shape[1]):
                                sums[row, slot, w, c] += weight * values[cell, c]
        for item in candidates[row]:
            slots[item] = -1
    return sums
