"""The options of models that train by epoch. A study sets them around each `fit`."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple

from crossfold.core.settings import Flag, NonNegative, ValidatedSettings

Device = Literal["auto", "cpu", "cuda"]
Objective = Literal["period", "next", "random"]


class EpochResult(NamedTuple):
    """What `epoch_callback` receives."""

    epoch: int  # from 1; it restarts when the model is trained again on all rows
    loss: float  # the mean over batches
    validation_score: float | None  # None while the model is trained on all rows


@dataclass(kw_only=True, eq=False)
class TrainingOptions(ValidatedSettings):
    """The second argument of a `TorchModel`'s `fit`.

    Args:
        device: Overrides the model's setting `device`.
        validation_split: A DataFrame of `user` and `item`, which only decides when training stops.
            By default rows are held out from the training data, and the model is then trained
            again on all rows for the best number of epochs.
        epoch_callback: Called after each epoch with its `epoch`, `loss` and `validation_score`.
        repeat_items: Whether a user's earlier items stay candidates, in validation and in lists.
        objective: What the test holds, if the protocol says: each user's `next` item, or `random`
            ones. The ranker trains for it.
        checkpoint_directory: Where an unfinished fit is stored. A fit with the same class, settings
            and data resumes from it.
        checkpoint_seconds: The minimum time between checkpoints.
        show_progress: Whether to show a progress bar on standard error.
    """

    device: Device | None = None
    validation_split: Any = None
    epoch_callback: Callable[[EpochResult], object] | None = None
    repeat_items: Flag = False
    objective: Objective | None = None
    checkpoint_directory: str | Path | None = None
    checkpoint_seconds: NonNegative = 30
    show_progress: Flag = True


_OVERRIDES: ContextVar[dict[str, Any]] = ContextVar("training_options")


def get_training_options() -> TrainingOptions:
    """Return the defaults, with the overrides of the enclosing contexts."""
    return TrainingOptions(**_OVERRIDES.get({}))


def override_training_options(**overrides: Any) -> AbstractContextManager[object]:
    """Within this context, `overrides` apply to each `fit` that is not given options."""
    return _OVERRIDES.set(_OVERRIDES.get({}) | overrides)
