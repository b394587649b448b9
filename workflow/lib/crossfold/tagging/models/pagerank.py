"""Random walks on FolkRank's graph, whose nodes are the users, the items and then the tags."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from crossfold.core.compiled import compile_kernel
from crossfold.core.matrices import get_row_indices
from crossfold.core.sparse_kernels import CsrArrays, get_csr_arrays

VECTOR_LANES = 64  # walks that are computed together, as one SIMD vector
HUB_COUNT = 256  # the tags whose ranks a local walk gives exactly
MIN_PUSHED_RANK = 3e-5  # a local walk pushes no smaller rank, before damping, along an edge


@dataclass(eq=False)
class PageRank:
    """The tags' PageRank after `steps` of power iteration, started from the preference.

    A preference is a row of a sparse array, with a column for each node.
    """

    transitions: sparse.csr_array  # [a, b] is the probability of a step from b to a
    tag_count: int
    damping: float
    steps: int

    @cached_property
    def baseline_ranks(self) -> np.ndarray:
        """The ranks under a uniform preference."""
        nodes = self.transitions.shape[0]
        return self.compute_exact_ranks(sparse.csr_array(np.full((1, nodes), 1 / nodes)))[0]

    def compute_exact_ranks(self, preferences: sparse.csr_array) -> np.ndarray:
        """Return the ranks, as preferences × tags."""
        tags = range(self.transitions.shape[0] - self.tag_count, self.transitions.shape[0])
        return self._run_power_iteration(self.transitions, preferences, tags)

    def compute_local_ranks(self, preferences: sparse.csr_array) -> sparse.csr_array:
        """Approximate the ranks of the hubs and of nearby tags, in bounded time per preference.

        Rank that travels far concentrates on the hubs, whose exact ranks are known from one reverse
        walk. The local walk's error on the hubs estimates its error on the other tags.
        """
        walk = np.float32(self.damping), self.steps, np.float32(self.damping * MIN_PUSHED_RANK)
        edges = get_csr_arrays(self._sorted_outgoing_edges)
        hub_ranks = preferences.astype(np.float32) @ self._hub_ranks
        tags = self._hubs, hub_ranks, self._relative_degrees
        arrays = _compute_local_ranks(edges, get_csr_arrays(preferences), *tags, *walk)
        return sparse.csr_array(arrays, (len(hub_ranks), self.tag_count))

    @cached_property
    def _outgoing_edges(self) -> sparse.csr_array:
        return self.transitions.T.tocsr()

    @cached_property
    def _sorted_outgoing_edges(self) -> sparse.csr_array:
        edges = self._outgoing_edges
        order = np.lexsort((-edges.data, get_row_indices(edges)))
        arrays = edges.data[order], edges.indices[order], edges.indptr
        return sparse.csr_array(arrays, edges.shape)

    @property
    def _tag_degrees(self) -> np.ndarray:
        return np.diff(self.transitions.indptr)[-self.tag_count :]

    @cached_property
    def _hubs(self) -> np.ndarray:
        return np.argsort(-self._tag_degrees, kind="stable")[:HUB_COUNT]

    @cached_property
    def _relative_degrees(self) -> np.ndarray:
        return (self._tag_degrees / self._tag_degrees[self._hubs].sum()).astype(np.float32)

    @cached_property
    def _hub_ranks(self) -> np.ndarray:
        """Nodes × hubs: the hub's rank when that node alone is preferred."""
        nodes = self.transitions.shape[0]
        ends = sparse.eye_array(nodes, format="csr")[nodes - self.tag_count + self._hubs]
        ranks = self._run_power_iteration(self._outgoing_edges, ends, range(nodes))
        return ranks.T.copy()

    def _run_power_iteration(
        self, edges: sparse.csr_array, starts: sparse.csr_array, ends: range
    ) -> np.ndarray:
        """Iterate ranks = damping * edges @ ranks + (1 - damping) * start; return `ends`."""
        reverse = self._outgoing_edges if edges is self.transitions else self.transitions
        arrays, damping = get_csr_arrays(edges), np.float32(self.damping)
        result = np.empty((starts.shape[0], len(ends)), np.float32)
        ranks, buffer = np.empty((2, edges.shape[0], VECTOR_LANES), np.float32)
        for first in range(0, len(result), VECTOR_LANES):
            start = starts[first : first + VECTOR_LANES].astype(np.float32).tocoo()
            moved = (start @ reverse).tocoo()  # the first step reaches few nodes
            ranks[:] = 0
            ranks[moved.col, moved.row] = self.damping * moved.data
            for step in range(1, self.steps + 1):
                if step > 1:
                    first_row = ends.start if step == self.steps else 0
                    _propagate_ranks(arrays, damping, ranks, buffer, first_row)
                    ranks, buffer = buffer, ranks
                ranks[start.col, start.row] += (1 - self.damping) * start.data
            result[first : first + VECTOR_LANES] = ranks[ends.start :, : start.shape[0]].T
        return result


@compile_kernel(fastmath={"contract"})
def _propagate_ranks(
    edges: CsrArrays, damping: np.float32, ranks: np.ndarray, out: np.ndarray, first_row: int
) -> None:
    """Set out = damping * edges @ ranks from `first_row` on, adding four edges at a time."""
    starts, sources, probabilities = edges
    for node in range(np.uint32(first_row), np.uint32(len(ranks))):
        for lane in range(ranks.shape[1]):
            out[node, lane] = 0
        end = np.int64(starts[node + 1])
        for edge in range(np.int64(starts[node]), end, 4):
            a, p_a = _get_edge(sources, probabilities, edge, end)
            b, p_b = _get_edge(sources, probabilities, edge + 1, end)
            c, p_c = _get_edge(sources, probabilities, edge + 2, end)
            d, p_d = _get_edge(sources, probabilities, edge + 3, end)
            for lane in range(ranks.shape[1]):
                partial = p_a * ranks[a, lane] + p_b * ranks[b, lane]
                out[node, lane] += damping * (partial + p_c * ranks[c, lane] + p_d * ranks[d, lane])


@compile_kernel(inline="always")
def _get_edge(
    sources: np.ndarray, probabilities: np.ndarray, edge: int, end: int
) -> tuple[int, np.float32]:
    """Return the source and the weight of `edge`; the weight is 0 from `end` on."""
    index = np.uint64(min(edge, end - 1))
    return sources[index], probabilities[index] * np.float32(edge < end)


@compile_kernel()
def _compute_local_ranks(
    edges: CsrArrays,
    preferences: CsrArrays,
    hubs: np.ndarray,
    hub_ranks: np.ndarray,
    relative_degrees: np.ndarray,
    damping: np.float32,
    steps: int,
    cutoff: np.float32,
) -> CsrArrays:
    """Return the data, indices and indptr of preferences × tags. Flows up to `cutoff` are lost."""
    (starts, ends, probabilities), (query_starts, nodes, weights) = edges, preferences
    size, tag_count = len(starts) - 1, len(relative_degrees)
    ranks, inflow = np.zeros(tag_count, np.float32), np.zeros(size, np.float32)
    reached, frontier = np.empty(size + 1, np.uint32), np.empty(size + 1, np.uint32)
    frontier_ranks, is_reached = np.empty(size + 1, np.float32), np.zeros(size, np.bool_)
    # The capacity of a dense block, of which only the stored cells are touched.
    tags = np.empty(len(hub_ranks) * tag_count, np.int32)
    values, row_ends = np.empty(len(tags), np.float32), np.zeros(len(hub_ranks) + 1, np.int32)
    is_stored, cell_count = np.zeros(tag_count, np.bool_), 0
    for query in range(len(hub_ranks)):
        first_cell, cell_count = cell_count, cell_count + len(hubs)
        tags[first_cell:cell_count], is_stored[hubs] = hubs, True
        count = len(nodes[query_starts[query] : query_starts[query + 1]])
        for n in range(count):
            frontier[n] = nodes[query_starts[query] + n]
            frontier_ranks[n] = weights[query_starts[query] + n]
        for step in range(steps):
            reached_count = 0
            for n in range(count):
                outflow = damping * frontier_ranks[n]
                for edge in range(starts[frontier[n]], starts[frontier[n] + 1]):
                    flow, end = outflow * probabilities[edge], ends[edge]
                    if flow <= cutoff:
                        break
                    reached[np.uint32(reached_count)] = end
                    reached_count += not is_reached[end]
                    is_reached[end] = True
                    inflow[end] += flow
            retention, count = np.float32(1 if step == steps - 1 else 1 - damping), 0
            for node in reached[:reached_count]:
                tag = np.int64(node) - (size - tag_count)
                if tag >= 0:
                    ranks[tag] += retention * inflow[node]
                    if not is_stored[tag]:
                        tags[cell_count], is_stored[tag] = tag, True
                        cell_count += 1
                frontier[count], frontier_ranks[count] = node, inflow[node]
                count += damping * inflow[node] > cutoff
                inflow[node], is_reached[node] = 0, False
        error = (hub_ranks[query] - ranks[hubs]).sum()
        for cell in range(first_cell, cell_count):
            values[cell] = ranks[tags[cell]] + error * relative_degrees[tags[cell]]
            ranks[tags[cell]], is_stored[tags[cell]] = 0, False
        values[first_cell : first_cell + len(hubs)] = hub_ranks[query]
        row_ends[query + 1] = cell_count
    return values[:cell_count], tags[:cell_count], row_ends
