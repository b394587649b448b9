"""The training loop: early stopping, progress and checkpoints."""

import hashlib
import math
import sys
import threading
import time
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

import torch
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn
from tqdm import tqdm

from crossfold import storage
from crossfold.core.seeds import derive_seed
from crossfold.core.training_options import EpochResult, TrainingOptions
from crossfold.cross_network.neural import runtime
from crossfold.cross_network.neural.sequences import Sequences
from crossfold.cross_network.neural.validation import Validator, encode_validation_split
from crossfold.errors import DivergenceError

if TYPE_CHECKING:
    from crossfold.cross_network.neural.base import Network, TorchModel

type Weights = dict[str, Any]
LOG_INTERVAL_SECONDS = 30  # of the progress bar, if standard error is a file


class ProgressBar(tqdm):
    _lock = threading.RLock()  # tqdm's default is a semaphore, which a forked job would leak


@dataclass
class TrainingState:
    """With the weights, their average and the optimiser's state, the content of a checkpoint."""

    epoch_limit: int
    is_validated: bool
    epoch: int = 0
    best_epoch: int = 0
    best_score: float = -math.inf
    best_weights: Weights = field(default_factory=dict)


class Trainer:
    """Trains the network of `model` on its `training_data`."""

    def __init__(self, model: TorchModel, options: TrainingOptions) -> None:
        self.model, self.options, self.data = model, options, model.training_data
        self.device = runtime.select_device(model)
        self.validator = self._create_validator() if model.early_stopping_epochs else None
        self.checkpoint_path = self._get_checkpoint_path()
        self.checkpoint_time = time.monotonic()

    def train_network(self) -> tuple[Weights, int]:
        """Return the final weights, and the number of epochs that they were trained for."""
        state, tensors = TrainingState(self.model.epochs, self.validator is not None), None
        if (path := self.checkpoint_path) and path.exists():
            saved_state, tensors = storage.load(path)
            state = TrainingState(**saved_state)
        with runtime.configure_torch(self.model), torch.enable_grad():
            if state.is_validated and self.validator:
                self._run_epochs(state, self.validator.known, tensors)
                if self.validator.known is not self.data:
                    state, tensors = TrainingState(state.best_epoch, is_validated=False), None
            if not state.is_validated:
                self._run_epochs(state, self.data, tensors)
        if path:
            path.unlink(missing_ok=True)
        return state.best_weights, state.best_epoch

    def _create_validator(self) -> Validator | None:
        """Return None if the data is too small to validate on."""
        model, data, options = self.model, self.data, self.options
        if options.validation_split is not None:
            held_out = encode_validation_split(model, options.validation_split)
            validator = Validator(data, held_out, options.repeat_items, model.seed)
            if len(validator.users):
                return validator
        is_held_out = model.select_validation(data)
        parts = data.select_rows(~is_held_out), data.select_rows(is_held_out)
        validator = Validator(*parts, options.repeat_items, model.seed)
        return validator if len(validator.users) else None

    def _run_epochs(self, state: TrainingState, data: Sequences, tensors: Any) -> None:
        """Train until `state` is finished, from the checkpoint's `tensors` if there are any."""
        network = runtime.create_network(self.model, data)
        optimiser = self.model.create_optimiser(network)
        average = AveragedModel(network, multi_avg_fn=get_ema_multi_avg_fn(self.model.averaging))
        parts: list[Any] = [network, optimiser, average]
        if tensors:
            for part, saved in zip(parts, tensors, strict=True):
                part.load_state_dict(runtime.convert_to_tensors(saved))
        stop_after = self.model.early_stopping_epochs if state.is_validated else None
        with self._create_progress_bar(state) as bar:
            while state.epoch < min(state.epoch_limit, state.best_epoch + (stop_after or math.inf)):
                state.epoch += 1
                loss = self._train_epoch(network, optimiser, data, state.epoch)
                average.update_parameters(network)
                score = self._compute_score(average.module) if state.is_validated else None
                if score is not None and score > state.best_score:
                    state.best_epoch, state.best_score = state.epoch, score
                    state.best_weights = runtime.convert_to_arrays(average.module.state_dict())
                self._save_checkpoint(state, parts)
                scores = {} if score is None else {"ndcg": score, "best": state.best_score}
                bar.set_postfix({"loss": loss} | scores, refresh=False)
                bar.update()
                if self.options.epoch_callback:
                    self.options.epoch_callback(EpochResult(state.epoch, loss, score))
        if not state.is_validated:
            state.best_epoch = state.epoch
            state.best_weights = runtime.convert_to_arrays(average.module.state_dict())

    def _train_epoch(self, network: Network, optimiser: Any, data: Sequences, epoch: int) -> float:
        """Each epoch has its own seed, so a checkpoint needs no generator state."""
        runtime.set_seed(derive_seed(self.model.seed, "epoch", epoch), self.device)
        network.train()
        losses = []
        for loss in self.model.iter_losses(network, data):
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            losses.append(loss.detach())
        if not math.isfinite(mean := float(sum(losses) / max(len(losses), 1))):
            raise DivergenceError(
                f"{type(self.model).__name__}'s loss is {mean} in epoch {epoch}. Lower its "
                f"`learning_rate`, which is {self.model.learning_rate:g}."
            )
        return mean

    def _compute_score(self, network: Network) -> float:
        assert self.validator
        with torch.no_grad():
            scorer = self.model.create_scorer(network.eval(), self.validator.known)
            return self.validator.compute_score(scorer)

    def _create_progress_bar(self, state: TrainingState) -> tqdm:
        is_interactive = sys.stderr.isatty() or "ipykernel" in sys.modules
        phase = "with validation" if state.is_validated else "on all rows"
        return ProgressBar(
            desc=f"{type(self.model).__name__} {phase} ({self.device})",
            initial=state.epoch,
            total=state.epoch_limit,
            unit="epoch",
            leave=not is_interactive,
            mininterval=0.1 if is_interactive else LOG_INTERVAL_SECONDS,
            disable=not self.options.show_progress,
        )

    def _get_checkpoint_path(self) -> Path | None:
        """The name is a digest of the class, settings, device and data of the fit."""
        if not self.options.checkpoint_directory:
            return None
        model, data = self.model, self.data
        settings = {each.name: getattr(model, each.name) for each in fields(model)}
        settings |= {"threads": None, "device": self.device, "repeats": self.options.repeat_items}
        digest = hashlib.sha256(repr((type(model), settings, model.seen.shape)).encode())
        arrays = [data.users, data.items]
        if validator := self.validator:
            arrays += [validator.known.items, validator.users, *validator.truth.nonzero()]
        for array in arrays:
            digest.update(array.tobytes())
        return Path(self.options.checkpoint_directory, f"{digest.hexdigest()[:16]}.zip")

    def _save_checkpoint(self, state: TrainingState, parts: list[Any]) -> None:
        is_due = time.monotonic() - self.checkpoint_time >= self.options.checkpoint_seconds
        if self.checkpoint_path and is_due:
            tensors = [runtime.convert_to_arrays(part.state_dict()) for part in parts]
            storage.save((vars(state), tensors), self.checkpoint_path)
            self.checkpoint_time = time.monotonic()
