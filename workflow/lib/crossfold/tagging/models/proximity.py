"""STRec's social network: Dice weights between users, and the best paths through them."""

import heapq
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from crossfold.core.compiled import compile_kernel

CsrIndices = tuple[np.ndarray, np.ndarray]  # a CSR array's indptr and indices
Edges = tuple[np.ndarray, np.ndarray, np.ndarray]  # the same, and its data
BLOCK_USERS = 4096  # users whose edges are sorted at a time
BIN_COUNT = 4096  # of the histogram that selects the strongest edges without a sort
VISIT_COST = 20  # of a heap pop, in edge reads
RECOUNT_BUDGET_DIVISOR = 10  # a recount may cost the remaining effort divided by this


@dataclass
class DiceNetwork:
    """dice(u, v) = 2 |I(u) ∩ I(v)| / (|I(u)| + |I(v)|).

    Popular items make this graph dense, so only each user's strongest edges are stored. A search
    counts the others again when they could matter.
    """

    user_items: CsrIndices
    item_users: CsrIndices
    stored_edges: Edges  # per user, in descending order
    max_unstored_weights: np.ndarray  # per user, or 0 if all edges are stored
    component: np.ndarray

    @classmethod
    def from_user_items(
        cls, matrix: sparse.csr_array, taggers: sparse.csr_array, stored: int = 512
    ) -> Self:
        """Link each user to the `taggers` of their items: `matrix.T`, or a sample of each row."""
        user_items, item_users = ((each.indptr, each.indices) for each in (matrix, taggers))
        links = sparse.block_array([[None, matrix], [matrix.T, None]])
        component = connected_components(links, directed=False)[1][: matrix.shape[0]]
        users = range(len(component))
        ranges = (users[first : first + BLOCK_USERS] for first in users[::BLOCK_USERS])
        blocks = (_compute_sorted_edges(user_items, item_users, each, stored) for each in ranges)
        counts, ends, weights, unstored = map(np.concatenate, zip(*blocks, strict=True))
        strongest = np.append(0, counts.cumsum()), ends, weights
        return cls(user_items, item_users, strongest, unstored, component)

    def compute_proximity(
        self, sources: np.ndarray, starts: np.ndarray, targets: np.ndarray, effort: int | None
    ) -> np.ndarray:
        """Compute the largest product of weights on a path from source q to each of its targets,
        `targets[starts[q] : starts[q + 1]]`. It is 0 for an UNKNOWN source.

        A search that has read `effort` edges beyond the source's own keeps the best paths so far.
        """
        graph = self.user_items, self.item_users, self.stored_edges, self.max_unstored_weights
        search = sources, starts, targets, float(effort or np.inf)
        return _find_best_paths(*graph, self.component, *self._bounds, *search)

    @cached_property
    def _bounds(self) -> tuple[np.ndarray, np.ndarray]:
        """Each user's largest edge weight, and the cost of recounting the user's edges."""
        (item_starts, items), (edge_starts, _, weights) = self.user_items, self.stored_edges
        pairs = np.append(0, np.cumsum(np.diff(self.item_users[0])[items]))[item_starts]
        strongest = np.zeros(len(self.max_unstored_weights))
        linked = np.flatnonzero(np.diff(edge_starts))
        strongest[linked] = weights[edge_starts[linked]]
        return np.maximum(strongest, self.max_unstored_weights), np.diff(pairs)


@compile_kernel(error_model="numpy")
def _compute_edges(
    user: int,
    user_items: CsrIndices,
    item_users: CsrIndices,
    overlap: np.ndarray,
    neighbours: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Return `user`'s neighbours and weights. `overlap` (zeros) and `neighbours` are buffers."""
    (item_starts, items), (user_starts, users) = user_items, item_users
    count = 0
    for item in items[item_starts[user] : item_starts[user + 1]]:
        for other in users[user_starts[item] : user_starts[item + 1]]:
            neighbours[np.uint32(count)] = other
            count += (overlap[np.uint32(other)] == 0) & (other != user)
            overlap[np.uint32(other)] += 1
    size, weights = item_starts[user + 1] - item_starts[user], np.empty(count)
    for n in range(count):
        other = np.uint32(neighbours[n])
        weights[n] = 2 * overlap[other] / (size + item_starts[other + 1] - item_starts[other])
        overlap[other] = 0
    overlap[user] = 0
    return neighbours[:count], weights


def _compute_sorted_edges(
    user_items: CsrIndices, item_users: CsrIndices, users: range, stored: int
) -> tuple[np.ndarray, ...]:
    """Return each user's stored edge count, ends and weights, and largest unstored weight."""
    ends, weights = np.zeros((len(users), stored), np.int32), np.zeros((len(users), stored))
    unstored = np.zeros(len(users))
    _select_strongest_edges(user_items, item_users, users.start, ends, weights, unstored)
    order = np.argsort(-weights)
    is_stored = np.take_along_axis(weights, order, 1) > 0
    cells = np.nonzero(is_stored)[0], order[is_stored]
    return is_stored.sum(axis=1), ends[cells], weights[cells], unstored


@compile_kernel()
def _select_strongest_edges(
    user_items: CsrIndices,
    item_users: CsrIndices,
    first: int,
    ends: np.ndarray,
    weights: np.ndarray,
    unstored: np.ndarray,
) -> None:
    """Fill each user's row, unordered. Within a histogram bin, the first edges are taken."""
    users, stored = len(user_items[0]) - 1, ends.shape[1]
    overlap, neighbours = np.zeros(users, np.int32), np.zeros(users + 1, np.int32)
    counts = np.zeros(BIN_COUNT + 1, np.int32)
    for row in range(len(ends)):
        others, dice = _compute_edges(first + row, user_items, item_users, overlap, neighbours)
        counts[:] = 0
        for weight in dice:
            counts[np.uint32(weight * BIN_COUNT)] += 1
        min_bin, capacity, filled = BIN_COUNT, stored, 0
        while min_bin and counts[min_bin] <= capacity:
            min_bin, capacity = min_bin - 1, capacity - counts[min_bin]
        for n, weight in enumerate(dice):
            bin_index = np.uint32(weight * BIN_COUNT)
            if bin_index > min_bin or (bin_index == min_bin and capacity):
                ends[row, filled], weights[row, filled] = others[n], weight
                filled, capacity = filled + 1, capacity - (bin_index == min_bin)
            elif weight > unstored[row]:
                unstored[row] = weight


@compile_kernel()
def _find_best_paths(
    user_items: CsrIndices,
    item_users: CsrIndices,
    strongest: Edges,
    unstored: np.ndarray,
    component: np.ndarray,
    max_weight: np.ndarray,
    recount: np.ndarray,
    sources: np.ndarray,
    starts: np.ndarray,
    targets: np.ndarray,
    effort: float,
) -> np.ndarray:
    """Run Dijkstra's search on products, pruning the paths that cannot improve a target."""
    edge_starts, ends, weights = strongest
    overlap, neighbours = np.zeros(len(unstored), np.int32), np.zeros(len(unstored), np.int32)
    best, result = np.zeros(len(unstored)), np.zeros(len(targets))
    for query, source in enumerate(sources):
        if source < 0:
            continue
        query_targets = targets[starts[query] : starts[query + 1]]
        root = component[source]
        open_targets = [v for v in query_targets if v != source and component[v] == root]
        best[source] = 1.0
        frontier, reached = [(-1.0, source)], [source]
        # A path must exceed `end_bound` to improve a target, and `pass_bound` to lead to one. Both
        # only rise, so they are updated only when that costs less than the search since then.
        end_bound, pass_bound, cost, next_update = 0.0, 0.0, 0, 0
        while frontier and open_targets and cost < effort:
            negated, user = heapq.heappop(frontier)
            proximity = -negated
            if proximity < best[user]:
                continue
            if cost >= next_update:
                end_bound, pass_bound, open_count = 1.0, 1.0, 0
                for target in open_targets:
                    if proximity * max_weight[target] > best[target]:
                        end_bound = min(end_bound, best[target])
                        pass_bound = min(pass_bound, best[target] / max_weight[target])
                        open_targets[open_count] = target
                        open_count += 1
                del open_targets[open_count:]
                next_update = cost + open_count * (user != source)
            affordable = user == source or recount[user] * RECOUNT_BUDGET_DIVISOR < effort - cost
            if proximity * unstored[user] > end_bound and affordable:
                others, dice = _compute_edges(
                    np.int64(user), user_items, item_users, overlap, neighbours
                )
                cost += recount[user] * (user != source)
            else:
                first = last = edge_starts[user]
                while last < edge_starts[user + 1] and proximity * weights[last] > end_bound:
                    last += 1
                others, dice = ends[first:last], weights[first:last]
                cost += len(others) + VISIT_COST
            for n, other in enumerate(others):
                product = proximity * dice[n]
                if product > best[other]:
                    if best[other] == 0:
                        reached.append(other)
                    best[other] = product
                    if product >= pass_bound:
                        heapq.heappush(frontier, (-product, other))
        for n, target in enumerate(query_targets):
            result[starts[query] + n] = best[target]
        for user in reached:
            best[user] = 0.0
    return result
