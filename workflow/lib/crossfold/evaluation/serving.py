"""What a task supplies to `crossfold fit` and `crossfold recommend`."""

import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import pandas as pd

from crossfold.core.ids import compute_membership_mask
from crossfold.core.importing import import_reference
from crossfold.errors import DataWarning, InputError
from crossfold.evaluation.dataset_config import DatasetConfig
from crossfold.evaluation.model_adapter import create_adapter
from crossfold.evaluation.records import Fold
from crossfold.evaluation.task import Task


class RecommendRequest(NamedTuple):
    user: str | None
    item: str | None
    text: list[str] | None
    queries: Any  # a table, as a study file would give it
    posts: Any
    candidates: Any = None
    exclude: Any = None

    def get_given_options(self) -> set[str]:
        return {name for name, value in self._asdict().items() if value is not None}


class TaskServing:
    def __init__(self, task: Task, explain: bool = False) -> None:
        self.adapter, self.explain = create_adapter(task), explain

    def configure_fit(self, data: DatasetConfig, section: dict[str, Any]) -> None:
        """Adopt the settings of the study's protocol that also apply to a fit on all of `data`."""

    def load_training_data(
        self, spec: dict[str, Any], section: dict[str, Any], seed: int, threads: int
    ) -> tuple[Any, dict[str, Any]]:
        """Return the whole dataset as the argument of `fit`, and what is saved with the model."""
        raise NotImplementedError

    def iter_folds(
        self, training: Any, seed: int, can_serve: Callable[[str], bool]
    ) -> Iterator[Fold]:
        """Yield validation folds that pool all groups for which `can_serve` is true."""
        yield from ()

    def handle_request(
        self, saved: dict[str, Any], request: RecommendRequest, k: int
    ) -> pd.DataFrame:
        raise NotImplementedError

    def add_explanations(
        self, lists: pd.DataFrame, model: Any, queries: pd.DataFrame, k: int
    ) -> pd.DataFrame:
        """If `explain` is set, add the column `why` from `model.explain` to `lists`."""
        if not self.explain:
            return lists
        ids = [*self.adapter.keys, self.adapter.answer]
        explanations = model.explain(queries.copy(), k=k)[[*ids, "why"]]
        return lists.merge(explanations.astype("str"), how="left")


def create_serving(task: Task, explain: bool = False) -> TaskServing:
    if not task.serving:
        raise InputError(f"The task {task.name} has no `serving`, so its models cannot be saved.")
    return import_reference(task.serving)(task, explain)


def warn_about_unknown_ids(model: Any, queries: pd.DataFrame, *columns: str) -> None:
    for column in columns:
        known = getattr(getattr(model, f"{column}s", None), "ids", queries[column])
        ids = queries[column][~compute_membership_mask(queries[column], known)].unique()
        if len(ids):
            print_warning(f"{len(ids)} {column} id(s) were not in training, such as {ids[0]!r}")


@contextmanager
def print_data_warnings() -> Iterator[None]:
    """Print each DataWarning of the block as one line."""
    with warnings.catch_warnings(record=True, action="always", category=DataWarning) as caught:
        yield
    for warning in caught or ():
        print_warning(str(warning.message))


def print_warning(message: str) -> None:
    print(f"crossfold: {message}", file=sys.stderr)
