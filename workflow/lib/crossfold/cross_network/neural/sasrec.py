"""SASRec (Kang and McAuley, 2018), with the sampled softmax loss."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from crossfold.core.settings import Count, Positive
from crossfold.cross_network.neural.base import BelowOne, EmbeddingModel, Network
from crossfold.cross_network.neural.sequences import Sequences
from crossfold.errors import InputError

if TYPE_CHECKING:
    from torch import Tensor
    from torch.optim import Optimizer

MIN_VALIDATED_LENGTH = 3  # so that the user keeps one transition to train on


@dataclass(kw_only=True, eq=False)
class SASRec(EmbeddingModel):
    """A causal transformer that predicts each user's next item, trained with a softmax loss.

    Args:
        factors: The length of an item's vector, which is the transformer's width.
        layers: The number of transformer blocks.
        heads: The number of attention heads. It must divide `factors`.
        dropout: The probability of dropping a unit.
        max_length: The number of latest items that a prediction reads. Longer sequences are cut
            into windows, and all are trained on.
        negatives: The number of random items in each batch's softmax, at most the catalogue.
        batch_size: The approximate number of interactions in a batch.
        learning_rate: Of Adam, for the item vectors. The transformer's matrices get a twentieth.
    """

    factors: Count = 64
    layers: Count = 1
    heads: Count = 1
    dropout: BelowOne = 0.5
    max_length: Count = 50
    negatives: Count = 512
    batch_size: Count = 1024
    learning_rate: Positive = 0.003
    averaging: BelowOne = 0.7

    search = {
        "dropout": [0.1, 0.2, 0.3, 0.5, 0.7],
        "learning_rate": [0.001, 0.002, 0.003, 0.005],
        "factors": [32, 64, 128],
        "layers": [1, 2],
        "max_length": [10, 20, 50, 100],
    }

    def check_settings(self) -> None:
        super().check_settings()
        if self.factors % self.heads:
            raise InputError(
                f"SASRec's `heads` must divide `factors`, {self.factors}, and is {self.heads}."
            )

    def build_network(self, data: Sequences) -> Network:
        from crossfold.cross_network.neural.sasrec_network import SASRecNetwork

        shape = self.factors, self.layers, self.heads, self.max_length
        return SASRecNetwork(data.item_count, *shape, self.dropout)

    def create_optimiser(self, network: Network) -> Optimizer:
        return network.create_optimiser(self.learning_rate)

    def iter_losses(self, network: Network, data: Sequences) -> Iterator[Tensor]:
        return network.iter_losses(data, self.batch_size, self.negatives)

    def compute_factors(self, network: Network, data: Sequences) -> tuple[Tensor, Tensor]:
        return network.compute_factors(data)

    def select_validation(self, data: Sequences) -> np.ndarray:
        """Return a mask of each user's last interaction."""
        is_held_out, offsets = np.zeros(len(data.users), bool), data.offsets
        is_held_out[offsets[1:][np.diff(offsets) >= MIN_VALIDATED_LENGTH] - 1] = True
        return is_held_out
