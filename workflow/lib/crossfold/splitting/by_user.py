"""Splitters that hold out rows user by user. No choice depends on the text of an id."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
import pandas as pd
from annotated_types import Gt, Lt

from crossfold.core.ids import compute_membership_mask
from crossfold.data.dataset import Dataset
from crossfold.errors import InputError
from crossfold.splitting.base import Holdout, Splitter

Fraction = Annotated[float, Gt(0), Lt(1)]
TEST_STREAM, VALIDATION_STREAM = 0, 1  # of random numbers


@dataclass(kw_only=True, eq=False)
class LeaveLastOutSplitter(Splitter):
    """Test on each user's last interaction, and validate on the one before it.

    A user's first interaction always stays in training. A user's posts and source-domain rows
    from the time of their held-out interaction on are withheld.

    >>> rows = pd.DataFrame({"user": "ann", "item": ["c", "a", "d", "b"]})
    >>> [split] = LeaveLastOutSplitter().split(Dataset(rows))
    >>> split.train.interactions["item"].tolist(), split.test["item"].tolist()
    (['c', 'a'], ['b'])
    """

    protocol = "leave_last_out"
    objective = "next"
    groups = ("existing",)
    scores_repeats = True

    def select_test(self, rows: pd.DataFrame, dataset: Dataset) -> list[Holdout]:
        return [_require_rows(_hold_out_last(rows), self, "two interactions")]

    def select_validation(
        self, rows: pd.DataFrame, source_users: pd.Index, cutoff: int | None
    ) -> list[Holdout]:
        return [_hold_out_last(rows)]

    def describe_test(self, labels: list[dict[str, str]]) -> str:
        return "We tested on each user's last interaction" + self._describe_training("the others")

    def describe_validation(self) -> str:
        return "each user's second-last interaction"

    def _divide(
        self, dataset: Dataset, rows: pd.DataFrame, holdout: Holdout
    ) -> tuple[Dataset, pd.DataFrame]:
        known, held_out = super()._divide(dataset, rows, holdout)
        if dataset.has_times:
            known = known.restrict(known.interactions, held_out.set_index("user")["time"])
        return known, held_out


@dataclass(kw_only=True, eq=False)
class RandomHoldoutSplitter(Splitter):
    """Test on a random share of each user's items, and validate on that share of the rest.

    A user with two items or more gives up at least one and keeps at least one. All interactions
    of a user with one item stay together.

    Args:
        test_fraction: The share of each user's distinct items.
    """

    test_fraction: Fraction = 0.2

    protocol = "random_holdout"
    objective = "random"
    groups = ("existing",)

    def select_test(self, rows: pd.DataFrame, dataset: Dataset) -> list[Holdout]:
        holdout = hold_out_items(rows, self.test_fraction, self._create_generator(TEST_STREAM))
        return [_require_rows(holdout, self, "two items")]

    def select_validation(
        self, rows: pd.DataFrame, source_users: pd.Index, cutoff: int | None
    ) -> list[Holdout]:
        return [hold_out_items(rows, self.test_fraction, self._create_generator(VALIDATION_STREAM))]

    def describe_test(self, labels: list[dict[str, str]]) -> str:
        return f"We tested on a random {self.test_fraction:.0%} of each user's items."

    def describe_validation(self) -> str:
        return f"a random {self.test_fraction:.0%} of each user's other items"


@dataclass(kw_only=True, eq=False)
class ColdStartUserSplitter(Splitter):
    """Test on all interactions of some users, who are known only from their source data.

    Validation holds out as many other users. Source data is posts, or rows of a source domain.

    Args:
        test_fraction: The share of the users who have both interactions and source data.
    """

    test_fraction: Fraction = 0.2

    protocol = "cold_start_users"
    objective = "random"
    groups = ("new",)

    def select_test(self, rows: pd.DataFrame, dataset: Dataset) -> list[Holdout]:
        holdout = self._hold_out_users(rows, dataset.source_users, self.test_fraction, TEST_STREAM)
        requirement = "both interactions and rows in `posts` (`source`) or `source_domains`"
        return [_require_rows(holdout, self, requirement)]

    def select_validation(
        self, rows: pd.DataFrame, source_users: pd.Index, cutoff: int | None
    ) -> list[Holdout]:
        fraction = self.test_fraction / (1 - self.test_fraction)
        return [self._hold_out_users(rows, source_users, fraction, VALIDATION_STREAM)]

    def describe_test(self, labels: list[dict[str, str]]) -> str:
        return (
            f"We tested on all interactions of a random {self.test_fraction:.0%} of the users who "
            "have source data, and trained on none of them."
        )

    def describe_validation(self) -> str:
        return "all interactions of as many other users"

    def _hold_out_users(
        self, rows: pd.DataFrame, source_users: pd.Index, fraction: float, stream: int
    ) -> Holdout:
        users = rows["user"].drop_duplicates()
        eligible = users[compute_membership_mask(users, source_users)]
        count = min(max(round(fraction * len(eligible)), 1), len(users) - 1)
        order = self._create_generator(stream).permutation(len(eligible))
        is_held_out = compute_membership_mask(rows["user"], eligible.iloc[order[:count]])
        return Holdout(~is_held_out, is_held_out)


def hold_out_items(rows: pd.DataFrame, fraction: float, generator: np.random.Generator) -> Holdout:
    """Hold out `fraction` of each user's distinct items, with all of their rows."""
    pair_index = rows.groupby(["user", "item"], sort=False).ngroup()
    users = rows["user"].factorize()[0][~pair_index.duplicated()]
    draws = pd.Series(generator.random(len(users))).groupby(users)
    sizes = draws.transform("size")
    counts = (sizes * fraction).round().clip(lower=1).clip(upper=sizes - 1)
    is_held_out = (draws.rank() <= counts).to_numpy()[pair_index]
    return Holdout(~is_held_out, is_held_out)


def _hold_out_last(rows: pd.DataFrame) -> Holdout:
    users = pd.Series(rows["user"].factorize()[0])
    is_held_out = (users.duplicated() & ~users.duplicated(keep="last")).to_numpy()
    return Holdout(~is_held_out, is_held_out)


def _require_rows(holdout: Holdout, splitter: Splitter, requirement: str) -> Holdout:
    if not holdout.is_held_out.any():
        raise InputError(f"`{splitter.protocol}` needs users with {requirement}, and has none.")
    return holdout
