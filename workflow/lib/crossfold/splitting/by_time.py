"""Splitters with one cut-off for all users: a model knows all that precedes it, and no more."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import numpy as np
import pandas as pd

from crossfold.core.settings import Count
from crossfold.data.dataset import Dataset
from crossfold.data.intervals import MONTH, add_intervals, truncate_to_day
from crossfold.data.times import DAY_SECONDS, format_date, format_date_range, parse_date
from crossfold.errors import InputError
from crossfold.splitting.base import Holdout, Splitter

LATEST_FRACTION = 0.2  # of the rows, held out where no cut-off is given
VALIDATION_CUTOFF_COUNT = 3


@dataclass(kw_only=True, eq=False)
class GlobalTimeSplitter(Splitter):
    """Test on all interactions from a time on, and validate on the latest fifth of the rest.

    Args:
        test_from: A date, such as "2024-06-01". By default the test is the latest fifth.
    """

    test_from: str | None = None

    protocol = "global_time"

    def select_test(self, rows: pd.DataFrame, dataset: Dataset) -> list[Holdout]:
        _require_times(dataset, self)
        times, cutoff = rows["time"], parse_date(self.test_from, "test_from")
        cutoff = _find_latest_cutoff(rows) if cutoff is None else cutoff
        if not times.min() < cutoff <= times.max():
            raise InputError(
                f"`global_time` needs interactions before and from {format_date(cutoff)}, and they "
                f"run from {format_date_range(times)}. Set `test_from` between the two."
            )
        return [hold_out_period(rows, cutoff)]

    def select_validation(
        self, rows: pd.DataFrame, source_users: pd.Index, cutoff: int | None
    ) -> list[Holdout]:
        return [hold_out_latest(rows)]

    def label_splits(self, dataset: Dataset) -> list[dict[str, str]]:
        _, test, cutoff = self.hold_out_test(dataset)
        assert cutoff is not None
        return [{"test_from": format_date(cutoff), "last_day": format_date(test["time"].max())}]

    def describe_test(self, labels: list[dict[str, str]]) -> str:
        test = "We tested on all interactions from {test_from} to {last_day}".format(**labels[0])
        return test + self._describe_training("all that came before")

    def describe_validation(self) -> str:
        return "the latest fifth of the training data"


@dataclass(kw_only=True, eq=False)
class RollingSplitter(Splitter):
    """Test on consecutive periods, each after training on all that precedes it.

    The last period ends at the dataset's `end`, or with the day of its last interaction. A cut-off
    needs one interval of data before it, so short data gets fewer splits. A split's `validation`
    is the period before its cut-off. Tuning uses the three periods before the first cut-off.

    Args:
        interval: Days, or "month".
        test: The length of a test period, in intervals.
        cutoffs: The number of test periods.
    """

    interval: Count | Literal["month"] = 14
    test: Count = 1
    cutoffs: Count = 6

    protocol = "rolling"

    def select_test(self, rows: pd.DataFrame, dataset: Dataset) -> list[Holdout]:
        return [hold_out_period(rows, *period) for period in self.find_periods(dataset)]

    def select_validation(
        self, rows: pd.DataFrame, source_users: pd.Index, cutoff: int | None
    ) -> list[Holdout]:
        assert cutoff is not None
        periods = self._count_back(cutoff, VALIDATION_CUTOFF_COUNT)
        return [hold_out_period(rows, *period) for period in reversed(periods)]

    def label_splits(self, dataset: Dataset) -> list[dict[str, str]]:
        periods = self.find_periods(dataset)
        return [
            {"first_day": format_date(cutoff), "last_day": format_date(end - 1)}
            for cutoff, end in periods
        ]

    def find_periods(self, dataset: Dataset) -> list[tuple[int, int]]:
        """Return the cut-off and the end of each test period, in Unix seconds."""
        _require_times(dataset, self)
        first, last = map(truncate_to_day, dataset.interactions["time"].agg(["min", "max"]))
        end = last + DAY_SECONDS if dataset.end is None else dataset.end
        periods = [
            period
            for period in self._count_back(end, self.cutoffs)
            if add_intervals(period[0], self.interval, [-1])[0] >= first
        ]
        if not periods:
            raise InputError(
                f"`rolling` needs {self.format_duration(self.test + 1)} of data, and the target "
                f"runs from {format_date(first)} to {format_date(end - 1)}: "
                "choose a shorter `interval`."
            )
        return periods

    def describe_test(self, labels: list[dict[str, str]]) -> str:
        return (
            f"We tested on {len(labels)} period{'s' * (len(labels) > 1)} of "
            f"{self.format_duration(self.test)} from {labels[0]['first_day']} to "
            f"{labels[-1]['last_day']}{self._describe_training('all that came before each')}"
        )

    def describe_validation(self) -> str:
        return "the three periods before the first test period"

    def find_warnings(self, dataset: Dataset) -> list[str]:
        """Return the ends of sentences on missing cut-offs and empty test periods."""
        periods, times, warnings = self.find_periods(dataset), dataset.interactions["time"], []
        if len(periods) < self.cutoffs:
            warnings.append(
                f"has {len(periods)} of its {self.cutoffs} cut-offs, as the target starts on "
                f"{format_date(times.min())} and each needs {self.format_duration(1)} before it."
            )
        if empty := [p for p in periods if not times.between(*p, inclusive="left").any()]:
            warnings.append(
                f"has no interaction in {len(empty)} of the {len(periods)} test periods, such as "
                f"that from {format_date(empty[0][0])}: check `end`, or lengthen `interval`."
            )
        return warnings

    def _describe_withheld_rows(self) -> str:
        return "the period before each test period"

    def _count_back(self, end: int, period_count: int) -> list[tuple[int, int]]:
        steps = range(-period_count * self.test, 1, self.test)
        return list(pairwise(add_intervals(end, self.interval, steps).tolist()))

    def format_duration(self, interval_count: int) -> str:
        is_monthly = self.interval == MONTH
        count = interval_count if is_monthly else interval_count * int(self.interval)
        return f"{count} {MONTH if is_monthly else 'day'}{'s' * (count != 1)}"


def hold_out_period(rows: pd.DataFrame, cutoff: int, end: float = np.inf) -> Holdout:
    """Hold out the rows from `cutoff` up to `end`. Later rows are in neither part."""
    times = rows["time"].to_numpy()
    return Holdout(times < cutoff, (times >= cutoff) & (times < end), cutoff)


def hold_out_latest(rows: pd.DataFrame) -> Holdout:
    return hold_out_period(rows, _find_latest_cutoff(rows))


def _find_latest_cutoff(rows: pd.DataFrame) -> int:
    return int(np.quantile(rows["time"], 1 - LATEST_FRACTION, method="higher"))


def _require_times(dataset: Dataset, splitter: Splitter) -> None:
    if not dataset.has_times:
        raise InputError(
            f"`{splitter.protocol}` needs times, and the target has none: add a `time` column or "
            "name it in `columns`, or use `leave_last_out`, `random_holdout` or a `test` table."
        )
