"""The base class of splitters, and the splits that they yield."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar, Literal, NamedTuple

import numpy as np
import pandas as pd

from crossfold.core.settings import Count, Flag, Seed, ValidatedSettings
from crossfold.core.training_options import Objective
from crossfold.data.dataset import Dataset
from crossfold.errors import InputError


class Holdout(NamedTuple):
    """One division of a table of interactions, as two masks over its rows."""

    is_known: np.ndarray
    is_held_out: np.ndarray
    cutoff: int | None = None  # Unix seconds; source data from then on is withheld too


class DataSplit(NamedTuple):
    """Three disjoint parts of a dataset, each in the dataset's row order."""

    train: Dataset
    validation: pd.DataFrame
    test: pd.DataFrame
    known: Dataset  # `train` and `validation` together: what the final fit learns from
    cutoff: int | None  # the start of the test in Unix seconds, if all users share one

    def __repr__(self) -> str:
        sizes = (f"{part}={len(getattr(self, part)):,} rows" for part in self._fields[:3])
        return f"DataSplit({', '.join(sizes)})"


@dataclass(kw_only=True, eq=False)
class Splitter(ValidatedSettings):
    """An evaluation protocol. A subclass writes `select_test` and `select_validation`.

    Both get `rows` in time order, and in input order where times are equal or absent. Every
    splitter takes these arguments. All but `seed` apply to `evaluate_models` and `tune_model`.

    Args:
        seed: Of random choices. By default the evaluation's, or 0 in a direct call of `split`.
        refit: Whether the final fit learns from the validation rows. If not, they are only part
            of a user's history at prediction.
        validation_history: If False, as `refit` must then be, they serve tuning alone.
        sampled_negatives: Rank each test item against so many random items, instead of all.
        sampling: Whether those are distinct items that the user never chose, or are drawn with
            replacement from the training items outside of the user's history.
        repeat_items: Whether a user's earlier items stay candidates, as for music or groceries.
    """

    seed: Seed | None = None
    refit: Flag = True
    validation_history: Flag = True
    sampled_negatives: Count | None = None
    sampling: Literal["without_replacement", "with_replacement"] = "without_replacement"
    repeat_items: Flag = False

    protocol: ClassVar[str] = "custom"  # its name in a study file
    groups: ClassVar[tuple[str, ...]] = ("new", "existing")  # of users, which its test can hold
    objective: ClassVar[Objective | None] = None  # see `TrainingOptions`
    scores_repeats: ClassVar[bool] = False  # if so, a repeated item is a miss, and not left out

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.refit and not self.validation_history:
            raise InputError("`validation_history` is false, which needs `refit: false` too.")
        if self.sampling == "with_replacement" and not self.sampled_negatives:
            raise InputError("`sampling` is with_replacement, which needs `sampled_negatives` too.")

    def split(self, dataset: Dataset) -> Iterator[DataSplit]:
        """Yield each split of `dataset`: several under `RollingSplitter`, and otherwise one."""
        for index in range(len(self.label_splits(dataset))):
            known, test, cutoff = self.hold_out_test(dataset, index)
            rows = known.sort_interactions()
            holdout = next(iter(self.select_validation(rows, known.source_users, cutoff)), None)
            train, validation = self._divide(known, rows, holdout) if holdout else (known, rows[:0])
            yield DataSplit(train, validation, test, known, cutoff)

    def hold_out_test(
        self, dataset: Dataset, index: int = 0
    ) -> tuple[Dataset, pd.DataFrame, int | None]:
        """Return the known data, the test rows and the cut-off of split `index`."""
        rows = self._get_rows(dataset)
        holdout = self.select_test(rows, dataset)[index]
        return *self._divide(dataset, rows, holdout), holdout.cutoff

    def label_splits(self, dataset: Dataset) -> list[dict[str, str]]:
        """Return, for each split, the further columns that identify it in result tables."""
        return [{} for _ in self.select_test(self._get_rows(dataset), dataset)]

    def select_test(self, rows: pd.DataFrame, dataset: Dataset) -> list[Holdout]:
        """Return a holdout of `rows` for each split."""
        raise NotImplementedError

    def select_validation(
        self, rows: pd.DataFrame, source_users: pd.Index, cutoff: int | None
    ) -> list[Holdout]:
        """Return the folds to tune on, latest first. `rows` are the known ones of a split."""
        raise NotImplementedError

    def describe_test(self, labels: list[dict[str, str]]) -> str:
        """Return a sentence for the methods paragraph, given the result of `label_splits`."""
        return f"We tested on the rows that {type(self).__name__} held out."

    def describe_ranking(self) -> list[str]:
        """Return sentences for the methods paragraph on the settings that are not the defaults."""
        use = "were only part of a user's history at prediction"
        use = use if self.validation_history else "were no part of a user's history either"
        sample = "sampled items that its user never chose"
        if self.sampling == "with_replacement":
            sample = "training items, sampled with replacement outside of its user's history"
        sentences = {
            f"No model learnt from the validation rows ({self._describe_withheld_rows()}), which "
            f"{use}.": not self.refit,
            f"Each test item was ranked against {self.sampled_negatives} {sample}, and metrics are "
            "means over test items.": self.sampled_negatives,
            "A user's earlier items stayed candidates.": self.repeat_items,
        }
        return [sentence for sentence, applies in sentences.items() if applies]

    def describe_validation(self) -> str:
        """Return the noun phrase that completes "settings were chosen on"."""
        return "validation data held out from training"

    def _describe_withheld_rows(self) -> str:
        return self.describe_validation()

    def _describe_training(self, rows: str) -> str:
        """Return the end of a sentence on the test. Without `refit` it would be untrue."""
        return f", after training on {rows}." if self.refit else "."

    def _get_rows(self, dataset: Dataset) -> pd.DataFrame:
        if not isinstance(dataset, Dataset):
            raise InputError(f"`dataset` is a {type(dataset).__name__}: pass Dataset(dataset).")
        if dataset.has_tags:
            raise InputError(
                "`dataset` has a column `tag`, and tags are split by post: pass a tag protocol, "
                'such as "latest_post", to `evaluate_models`. Otherwise rename the column.'
            )
        return dataset.sort_interactions()

    def _divide(
        self, dataset: Dataset, rows: pd.DataFrame, holdout: Holdout
    ) -> tuple[Dataset, pd.DataFrame]:
        known, held_out = (rows[mask].sort_index() for mask in holdout[:2])
        dataset = dataset.restrict(known, holdout.cutoff)
        return dataset.restrict_items() if holdout.cutoff is None else dataset, held_out

    def _create_generator(self, stream: int) -> np.random.Generator:
        return np.random.default_rng([self.seed or 0, stream])
