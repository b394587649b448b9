"""LightGCN (He et al., 2020)."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from crossfold.core.settings import Count, NonNegative, Positive
from crossfold.cross_network.neural.base import BelowOne, EmbeddingModel, Network
from crossfold.cross_network.neural.sequences import Sequences

if TYPE_CHECKING:
    from torch import Tensor
    from torch.optim import Optimizer


@dataclass(kw_only=True, eq=False)
class LightGCN(EmbeddingModel):
    """User and item vectors that are smoothed over the interaction graph, with the BPR loss.

    Args:
        factors: The length of a vector.
        layers: The number of propagation steps.
        penalty: Lambda, the L2 penalty on the vectors of a batch before propagation.
        batch_count: The number of batches in an epoch. Each propagates over the whole graph, so a
            fixed batch size would make an epoch quadratic in the interactions.
    """

    factors: Count = 64
    layers: Count = 3
    penalty: NonNegative = 1e-4
    batch_count: Count = 8
    learning_rate: Positive = 0.03
    averaging: BelowOne = 0.9
    epochs: Count = 500
    early_stopping_epochs: Count | None = 20

    search = {
        "penalty": [1e-5, 3e-5, 1e-4, 3e-4, 1e-3, 3e-3, 1e-2],
        "layers": [1, 2, 3, 4],
        "learning_rate": [0.01, 0.03, 0.1],
        "factors": [32, 64, 128],
    }

    def build_network(self, data: Sequences) -> Network:
        from crossfold.cross_network.neural.lightgcn_network import LightGCNNetwork

        return LightGCNNetwork(data.matrix, self.factors, self.layers)

    def create_optimiser(self, network: Network) -> Optimizer:
        return network.create_optimiser(self.learning_rate)

    def iter_losses(self, network: Network, data: Sequences) -> Iterator[Tensor]:
        return network.iter_losses(self.batch_count, self.penalty)

    def compute_factors(self, network: Network, data: Sequences) -> tuple[Tensor, Tensor]:
        return network.compute_factors(data.matrix)
