"""SASRec's transformer, on packed sequences.

Rows are gathered with `embedding`, whose gradient, unlike that of indexing, is deterministic.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from crossfold.cross_network.neural.packing import (
    PackedBatch,
    cut_windows,
    iter_batches,
    pack_windows,
)
from crossfold.cross_network.neural.sequences import Sequences

INITIAL_DEVIATION = 0.02
FEED_FORWARD_MULTIPLE = 2
SHARED_RATE_FACTOR = 0.05
INFERENCE_BATCH_SIZE = 8192  # tokens


class Dropout(nn.Module):
    """As `nn.Dropout`, from 16 random bits a unit, which is several times faster on a CPU."""

    def __init__(self, probability: float) -> None:
        super().__init__()
        self.probability = probability

    def forward(self, values: Tensor) -> Tensor:
        if not (self.training and self.probability):
            return values
        count = values.numel()
        bits = values.new_empty(-(-count // 4), dtype=torch.int64).random_(-(2**63), None)
        draws = bits.view(torch.int16)[:count].view(values.shape)
        is_kept = draws >= int(self.probability * 2**16) - 2**15
        return values * is_kept.to(values.dtype).div_(1 - self.probability)


class TransformerBlock(nn.Module):
    """Causal self-attention and a feed-forward layer, each normalised after its residual."""

    def __init__(self, width: int, head_count: int, dropout: float) -> None:
        super().__init__()
        self.head_count, self.dropout = head_count, Dropout(dropout)
        self.projection, self.output = nn.Linear(width, 3 * width), nn.Linear(width, width)
        inner = FEED_FORWARD_MULTIPLE * width
        self.feed_forward = nn.Sequential(
            nn.Linear(width, inner), nn.GELU(), nn.Linear(inner, width)
        )
        self.attention_norm, self.feed_forward_norm = nn.LayerNorm(width), nn.LayerNorm(width)

    def forward(self, states: Tensor, grid: Tensor, cells: Tensor, bias: Tensor) -> Tensor:
        projected = functional.embedding(grid, self.projection(states))
        query, key, value = projected.unflatten(2, (3, self.head_count, -1)).permute(2, 0, 3, 1, 4)
        weights = bias.add(query @ key.mT, alpha=key.shape[-1] ** -0.5).softmax(-1)
        attended = (self.dropout(weights) @ value).transpose(1, 2).reshape(grid.numel(), -1)
        attended = self.output(attended.index_select(0, cells))
        states = self.attention_norm(states + self.dropout(attended))
        return self.feed_forward_norm(states + self.dropout(self.feed_forward(states)))


class SASRecNetwork(nn.Module):
    def __init__(
        self,
        item_count: int,
        width: int,
        layer_count: int,
        head_count: int,
        max_length: int,
        dropout: float,
    ) -> None:
        super().__init__()
        self.items, self.positions = (nn.Embedding(n, width) for n in (item_count, max_length))
        self.norm, self.dropout, self.max_length = nn.LayerNorm(width), Dropout(dropout), max_length
        blocks = [TransformerBlock(width, head_count, dropout) for _ in range(layer_count)]
        self.blocks = nn.ModuleList(blocks)
        for module in self.modules():
            if isinstance(module, nn.Linear | nn.Embedding):
                nn.init.normal_(module.weight, std=INITIAL_DEVIATION)
            if isinstance(module, nn.Linear):
                nn.init.zeros_(module.bias)
        for block in blocks:  # attention starts as the mean of the earlier states
            nn.init.eye_(block.projection.weight[-width:])
            nn.init.eye_(block.output.weight)

    def create_optimiser(self, learning_rate: float) -> torch.optim.Adam:
        """Return Adam, with a lower rate for the matrices that all items share.

        They have a gradient from every token, and an item's vector from only a few.
        """
        shared = [self.positions.weight, *(p for p in self.blocks.parameters() if p.ndim > 1)]
        others = [self.items.weight, *(p for p in self.parameters() if p.ndim == 1)]
        shared_rate = learning_rate * SHARED_RATE_FACTOR
        groups: list[dict[str, Any]] = [{"params": others}, {"params": shared, "lr": shared_rate}]
        return torch.optim.Adam(groups, learning_rate, fused=True)

    def forward(self, inputs: Tensor, batch: PackedBatch) -> Tensor:
        """Return the state after each token of `batch`, from the tokens' item vectors `inputs`."""
        positions, cells, grid, windows = map(self._convert_array, batch[1:])
        is_visible = (windows[:, None, :, None] == windows[:, None, None, :]).tril()
        bias = torch.where(is_visible, 0.0, -torch.inf)
        states = self.dropout(self.norm(inputs + self.positions(positions)))
        for block in self.blocks:
            states = block(states, grid, cells, bias)
        return states

    def iter_losses(self, data: Sequences, batch_size: int, sample_size: int) -> Iterator[Tensor]:
        ends, lengths = cut_windows(data.offsets, self.max_length)
        order = torch.randperm(len(ends)).numpy()
        for windows in iter_batches(lengths[order], batch_size):
            batch = pack_windows(ends[order[windows]], lengths[order[windows]])
            yield self.compute_loss(data, batch, sample_size)

    def compute_loss(self, data: Sequences, batch: PackedBatch, sample_size: int) -> Tensor:
        """Return the cross-entropy of each next item, among negatives that the batch shares."""
        inputs, targets = data.items[batch.rows], data.items[batch.rows + 1]
        if sample_size >= data.item_count:
            states = self(self.items(self._convert_array(inputs)), batch)
            logits = states @ self.items.weight.T
            return functional.cross_entropy(logits, self._convert_array(targets))
        parts = inputs, targets, torch.randint(data.item_count, [sample_size]).numpy()
        vectors = self.items(self._convert_array(np.concatenate(parts)))  # one dense gradient
        input_vectors, target_vectors, negatives = vectors.split(list(map(len, parts)))
        states = self(input_vectors, batch)
        positive_logits = (states * target_vectors).sum(1, keepdim=True)
        logits = torch.cat([positive_logits, states @ negatives.T], dim=1)
        return -logits.log_softmax(1)[:, 0].mean()

    def compute_factors(self, data: Sequences) -> tuple[Tensor, Tensor]:
        """Return each user's state after their last item, and the item vectors."""
        offsets = data.offsets
        lengths = np.diff(offsets).clip(max=self.max_length)
        order = np.argsort(lengths, kind="stable")[np.count_nonzero(lengths == 0) :]
        factors = self.items.weight.new_zeros(data.user_count, self.items.embedding_dim)
        for windows in iter_batches(lengths[order], INFERENCE_BATCH_SIZE):
            users = order[windows]
            batch = pack_windows(offsets[users + 1], lengths[users])
            states = self(self.items(self._convert_array(data.items[batch.rows])), batch)
            factors[users] = states[lengths[users].cumsum() - 1]
        return factors, self.items.weight

    def _convert_array(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(self.items.weight.device, non_blocking=True)
