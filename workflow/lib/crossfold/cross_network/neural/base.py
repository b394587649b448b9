"""The base classes of PyTorch models."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any, Self

import numpy as np
import pandas as pd
from annotated_types import Ge, Lt

from crossfold.core.extras import require_torch
from crossfold.core.settings import Count, Positive
from crossfold.core.training_options import (
    Device,
    TrainingOptions,
    get_training_options,
    override_training_options,
)
from crossfold.cross_network.base import CrossNetworkModel
from crossfold.cross_network.history import History
from crossfold.cross_network.models.factor_model import DotProductModel
from crossfold.cross_network.neural.sequences import Sequences
from crossfold.splitting.by_user import hold_out_items

if TYPE_CHECKING:
    from torch import Tensor
    from torch.optim import Optimizer

    from crossfold.data.dataset import Dataset

type Network = Any  # the `torch.nn.Module` that `build_network` returns
type Scorer = Callable[[np.ndarray], Tensor]  # from user codes to scores [users, items]

BelowOne = Annotated[float, Ge(0), Lt(1)]
VALIDATION_FRACTION = 0.1  # of each user's items


@dataclass(kw_only=True, eq=False)
class TorchModel(CrossNetworkModel):
    """A PyTorch model. A subclass implements `build_network`, `iter_losses` and `score_batch`.

    The base class seeds, optimises, stops early, checkpoints and saves the network.

    Args:
        epochs: The maximum number of epochs.
        early_stopping_epochs: Stop after so many epochs without a better validation score. With
            None there is no validation, and training takes exactly `epochs`.
        learning_rate: Of Adam.
        averaging: The decay per epoch of a moving average of the weights, which is what is
            validated and kept. With 0 it is the latest weights.
        device: "cpu", "cuda", or "auto" for a CUDA GPU if there is one.
        torch_threads: PyTorch's CPU threads. Unlike `threads`, it can change the rounding.
    """

    epochs: Count = 200
    early_stopping_epochs: Count | None = 10
    learning_rate: Positive = 0.001
    averaging: BelowOne = 0
    device: Device = "auto"
    torch_threads: Count = 1

    serves_new = False
    needs_topics = False
    needs_torch = True
    can_score_seen = True
    __slots__ = ("__scorer",)  # as a slot, no subclass saves it

    def build_network(self, data: Sequences) -> Network:
        """Return a new `torch.nn.Module` for `data`. It is then moved to `network.device`."""
        raise NotImplementedError

    def iter_losses(self, network: Network, data: Sequences) -> Iterator[Tensor]:
        """Yield the loss of each batch of one epoch. Draw random numbers from PyTorch."""
        raise NotImplementedError

    def score_batch(self, network: Network, data: Sequences, users: np.ndarray) -> Tensor:
        """Return scores [users, items] for the user codes `users`, from their rows in `data`."""
        raise NotImplementedError

    def create_scorer(self, network: Network, data: Sequences) -> Scorer:
        """Override this instead of `score_batch` if all batches share a computation."""
        return partial(self.score_batch, network, data)

    def create_optimiser(self, network: Network) -> Optimizer:
        """Return the optimiser: by default Adam."""
        import torch

        return torch.optim.Adam(network.parameters(), self.learning_rate, fused=True)

    def select_validation(self, data: Sequences) -> np.ndarray:
        """Return a mask of the rows to stop early on: by default a tenth of each user's items."""
        rows = pd.DataFrame({"user": data.users, "item": data.items})
        generator = np.random.default_rng(self.seed)
        return hold_out_items(rows, VALIDATION_FRACTION, generator).is_held_out

    @property
    def needs_gpu(self) -> bool:
        return self.device == "cuda"

    @property
    def can_use_gpu(self) -> bool:
        return self.device != "cpu"

    def fit(
        self, history: History | Dataset | pd.DataFrame, options: TrainingOptions | None = None
    ) -> Self:
        """Train on `history`. Afterwards `epoch_count` is the number of epochs in the weights."""
        require_torch(type(self).__name__)
        with override_training_options(**vars(options) if options else {}):
            return super().fit(history)

    def learn(self, history: History) -> None:
        from crossfold.cross_network.neural.trainer import Trainer

        self.training_data = self.user_data = Sequences.from_history(history)
        self.weights, self.epoch_count = Trainer(self, get_training_options()).train_network()
        self._refresh_scores()

    def update_users(self, history: History) -> None:
        super().update_users(history)
        self.user_data = Sequences.from_history(history)
        self._refresh_scores()

    def score(self, users: np.ndarray) -> np.ndarray:
        require_torch(type(self).__name__)
        from crossfold.cross_network.neural.runtime import configure_inference, restore_network

        with configure_inference(self):
            if getattr(self, "_TorchModel__scorer", None) is None:
                self.__scorer: Any = self.create_scorer(restore_network(self), self.user_data)
            return self.__scorer(users).numpy(force=True)

    def _refresh_scores(self) -> None:
        """Discard or recompute what depends on `weights` and `user_data`."""
        self.__scorer = None


@dataclass(kw_only=True, eq=False)
class EmbeddingModel(DotProductModel, TorchModel):
    """A PyTorch model whose scores are dot products. Once fitted, it serves without PyTorch."""

    def compute_factors(self, network: Network, data: Sequences) -> tuple[Tensor, Tensor]:
        """Return the vectors of all users, from their rows in `data`, and of all items."""
        raise NotImplementedError

    def create_scorer(self, network: Network, data: Sequences) -> Scorer:
        user_factors, item_factors = self.compute_factors(network, data)
        return lambda users: user_factors[users] @ item_factors.T

    def _refresh_scores(self) -> None:
        from crossfold.cross_network.neural.runtime import configure_inference, restore_network

        with configure_inference(self):
            factors = self.compute_factors(restore_network(self), self.user_data)
        self.user_factors, self.item_factors = (part.numpy(force=True) for part in factors)
