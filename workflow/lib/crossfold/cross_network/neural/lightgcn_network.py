"""LightGCN's propagation and loss. The nodes are the users, and then the items."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn
from torch.nn import functional

from crossfold.core.matrices import get_row_indices, scale_matrix

INITIAL_DEVIATION = 0.01
ADAM_BETAS, ADAM_EPSILON = (0.9, 0.9), 1e-12


class SparseMatrix(nn.Module):
    """A constant matrix, which moves to its module's device."""

    def __init__(self, matrix: sparse.csr_array) -> None:
        super().__init__()
        self.columns = _create_buffer(matrix.indices.astype(np.int64))
        self.offsets = _create_buffer(matrix.indptr[:-1].astype(np.int64))
        self.values = _create_buffer(matrix.data.astype(np.float32))

    def forward(self, vectors: Tensor) -> Tensor:
        return _multiply_sparse(self.columns, self.offsets, self.values, vectors)


class Propagation(torch.autograd.Function):
    """The mean of A^0 x to A^L x (Eq. 4). A is symmetric, so the gradient is the same map."""

    @staticmethod
    def forward(context: Any, vectors: Tensor, network: LightGCNNetwork) -> Tensor:
        context.network = network
        return network.sum_layers(vectors, network.layer_count)

    @staticmethod
    def backward(context: Any, gradients: Tensor) -> tuple[Tensor, None]:  # type: ignore[override]
        return context.network.sum_layers(gradients, context.network.layer_count), None


class Margins(torch.autograd.Function):
    """Each triple's negative score minus its positive score.

    The gradient is one sparse product. That of `embedding` takes several times as long on a CPU.
    """

    @staticmethod
    def forward(context: Any, vectors: Tensor, triples: Tensor) -> Tensor:
        context.save_for_backward(vectors, triples)
        users, positives, negatives = (vectors.index_select(0, nodes) for nodes in triples)
        return negatives.sub_(positives).mul_(users).sum(1)

    @staticmethod
    def backward(context: Any, gradients: Tensor) -> tuple[Tensor, None]:  # type: ignore[override]
        vectors, (users, positives, negatives) = context.saved_tensors
        rows, order = torch.cat([users, users, negatives, positives]).sort(stable=True)
        columns = torch.cat([negatives, positives, users, users])[order]
        values = torch.cat([gradients, -gradients] * 2)[order]
        offsets = torch.searchsorted(rows, torch.arange(len(vectors), device=rows.device))
        return _multiply_sparse(columns, offsets, values, vectors), None


class LightGCNNetwork(nn.Module):
    def __init__(self, matrix: sparse.csr_array, width: int, layer_count: int) -> None:
        super().__init__()
        (self.user_count, self.item_count), self.layer_count = matrix.shape, layer_count
        self.vectors = nn.Parameter(torch.randn(sum(matrix.shape), width) * INITIAL_DEVIATION)
        self.item_scales = matrix.sum(axis=0).clip(1) ** -0.5
        edges = self._normalise_edges(matrix)
        self.adjacency = SparseMatrix(sparse.block_array([[None, edges], [edges.T, None]]).tocsr())
        users, offsets = get_row_indices(matrix).astype(np.int64), matrix.indptr.astype(np.int64)
        self.pair_users, self.offsets = _create_buffer(users), _create_buffer(offsets)
        self.pair_items = _create_buffer(matrix.indices.astype(np.int64))
        # Sorted keys: a pair's user, and that user's number of unseen items below its item.
        unseen_counts = matrix.indices - (np.arange(matrix.nnz) - offsets[users])
        self.pair_keys = _create_buffer(users * (self.item_count + 1) + unseen_counts)

    def create_optimiser(self, learning_rate: float) -> torch.optim.Adam:
        """Return Adam for few large batches.

        Its default second moment would span a hundred epochs, while the gradients shrink tenfold.
        Its default epsilon is near a rare node's gradient, which is a mean over the batch.
        """
        parameters = self.parameters()
        return torch.optim.Adam(parameters, learning_rate, ADAM_BETAS, ADAM_EPSILON, fused=True)

    def sum_layers(self, vectors: Tensor, last_layer: int) -> Tensor:
        """Return the layers 0 to `last_layer`, each with the weight 1 / (L + 1)."""
        total = vectors = vectors / (self.layer_count + 1)
        for _ in range(last_layer):
            total = self.adjacency(total).add_(vectors)
        return total

    def iter_losses(self, batch_count: int, penalty: float) -> Iterator[Tensor]:
        users, items = self.pair_users, self.pair_items
        negatives = self.sample_negatives(users)  # before the shuffle: sorted keys search faster
        triples = torch.stack([users, items + self.user_count, negatives + self.user_count])
        order = torch.randperm(len(users)).to(users.device)
        for batch in order.tensor_split(batch_count)[: len(users)]:
            yield self.compute_loss(triples[:, batch], penalty)

    def sample_negatives(self, users: Tensor) -> Tensor:
        """Draw one unseen item for each of `users`, or the last item for a user who has all."""
        unseen_counts = self.item_count - self.offsets.diff()[users]
        draws = torch.rand(len(users), dtype=torch.float64).to(users.device)
        ranks = (draws * unseen_counts).long()
        keys = users * (self.item_count + 1) + ranks
        seen_counts = torch.searchsorted(self.pair_keys, keys, right=True) - self.offsets[users]
        return (ranks + seen_counts).clamp(max=self.item_count - 1)

    def compute_loss(self, triples: Tensor, penalty: float) -> Tensor:
        """Return Eq. 15, as a mean over the columns of nodes (user, positive, negative)."""
        margins = Margins.apply(Propagation.apply(self.vectors, self), triples)
        counts = torch.bincount(triples.flatten(), minlength=len(self.vectors))
        squared_norm = (counts * self.vectors.square().sum(1)).sum()
        return functional.softplus(margins).mean() + penalty / 2 * squared_norm / len(margins)

    def compute_factors(self, matrix: sparse.csr_array) -> tuple[Tensor, Tensor]:
        """The users aggregate their items in `matrix`, and the items keep the training graph."""
        inner = self.sum_layers(self.vectors, self.layer_count - 1)
        own = self.sum_layers(self.vectors, 0)
        edges = SparseMatrix(self._normalise_edges(matrix)).to(self.vectors.device)
        users = own[: self.user_count] + edges(inner[self.user_count :])
        return users, (own + self.adjacency(inner))[self.user_count :]

    def _normalise_edges(self, matrix: sparse.csr_array) -> sparse.csr_array:
        user_scales = np.diff(matrix.indptr).clip(1) ** -0.5
        return scale_matrix(matrix, rows=user_scales, columns=self.item_scales)


def _multiply_sparse(columns: Tensor, offsets: Tensor, values: Tensor, vectors: Tensor) -> Tensor:
    """Return a CSR matrix times `vectors`. This is faster than `torch.sparse` on a CPU."""
    return functional.embedding_bag(
        columns, vectors.detach(), offsets, mode="sum", per_sample_weights=values
    )


def _create_buffer(array: np.ndarray) -> Tensor:
    """Return a tensor that moves with its module, and is not saved with the weights."""
    return nn.Buffer(torch.from_numpy(array), persistent=False)
