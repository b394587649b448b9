"""The splitter for a dataset that comes with its own test table."""

from dataclasses import dataclass, field

import pandas as pd

from crossfold.data.dataset import Dataset
from crossfold.data.time_outliers import find_first_time
from crossfold.errors import InputError
from crossfold.splitting.base import Holdout, Splitter
from crossfold.splitting.by_time import LATEST_FRACTION, hold_out_latest
from crossfold.splitting.by_user import VALIDATION_STREAM, hold_out_items

VALIDATION_COLUMN = "is_validation"  # marks the rows of a given validation table


@dataclass(eq=False)
class GivenSplitter(Splitter):
    """Train on the whole dataset, and test on a table that comes with it.

    Source data and dated texts count only before the first test row or, if only the dataset has
    times, up to its end. An item with no row is a candidate only if times show that the whole test
    follows training.

    Args:
        test: Interactions. A DataFrame is filtered by the dataset's `min_rating` and `events`.
        validation: Interactions to tune on, which the final fit learns from if `refit`. By
            default the latest fifth of the dataset or, with no times, a random fifth of each
            user's items.
    """

    test: pd.DataFrame | Dataset = field(repr=False)
    validation: pd.DataFrame | Dataset | None = field(default=None, repr=False)

    protocol = "given"

    def hold_out_test(
        self, dataset: Dataset, index: int = 0
    ) -> tuple[Dataset, pd.DataFrame, int | None]:
        rows, cutoff = self._get_rows(dataset).sort_index(), None
        test = dataset.prepare_rows(self.test, "test")
        if self.validation is not None:
            validation = dataset.prepare_rows(self.validation, "validation")
            if ("time" in validation) != dataset.has_times:
                raise InputError("`validation` and the target need `time` both, or neither.")
            parts = rows.assign(is_validation=False), validation.assign(is_validation=True)
            rows = pd.concat(parts, ignore_index=True)
        if "time" in test:
            cutoff = find_first_time(test["time"])
        elif dataset.has_times:
            cutoff = int(rows["time"].max()) + 1
        known = dataset.restrict(rows, cutoff)
        is_test_later = "time" in test and dataset.has_times and rows["time"].max() <= cutoff
        return known if is_test_later else known.restrict_items(), test, cutoff

    def label_splits(self, dataset: Dataset) -> list[dict[str, str]]:
        return [{}]

    def select_validation(
        self, rows: pd.DataFrame, source_users: pd.Index, cutoff: int | None
    ) -> list[Holdout]:
        if VALIDATION_COLUMN in rows:
            is_held_out = rows[VALIDATION_COLUMN].to_numpy(bool)
            return [Holdout(~is_held_out, is_held_out)]
        if "time" in rows:
            return [hold_out_latest(rows)]
        return [hold_out_items(rows, LATEST_FRACTION, self._create_generator(VALIDATION_STREAM))]

    def describe_test(self, labels: list[dict[str, str]]) -> str:
        has_validation = self.validation is not None
        training = self._describe_training("the given training and validation sets")
        return "We tested on the given test set" + (training if has_validation else ".")

    def describe_validation(self) -> str:
        is_given = self.validation is not None
        return "the given validation set" if is_given else "a fifth of the training data"
