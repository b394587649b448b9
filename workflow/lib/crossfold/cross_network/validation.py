"""Validation folds: training data split again, in the way that the test was split from it."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from crossfold.core.ids import compute_membership_mask
from crossfold.cross_network.experiments import EXPERIMENTS, USER_GROUPS
from crossfold.cross_network.history import History
from crossfold.cross_network.sampled_ranking import add_query_items
from crossfold.cross_network.scored_pairs import select_pairs, select_unseen_pairs
from crossfold.errors import InputError
from crossfold.evaluation.records import Fold
from crossfold.splitting.base import Holdout, Splitter
from crossfold.splitting.by_time import VALIDATION_CUTOFF_COUNT

type Options = dict[str, Any]

MIN_NEW_USERS = 30  # in all folds together; with fewer, existing users also stand for new ones


def select_paper_validation(history: History, number: int) -> list[Holdout]:
    """Return the periods before the cut-off of the paper's experiment `number`, latest first."""
    length, times = EXPERIMENTS[number].test_intervals, history.events["time"].to_numpy()
    ends = range(history.interval_count, length, -length)[:VALIDATION_CUTOFF_COUNT]
    periods = (history.edges[[end - length, end]] for end in ends)
    return [
        Holdout(times < start, (start <= times) & (times < stop), start) for start, stop in periods
    ]


def select_splitter_validation(history: History, splitter: Splitter) -> list[Holdout]:
    source_users = history.users.ids[history.has_source_data]
    return splitter.select_validation(history.interactions(), source_users, history.edges[-1])


def get_fit_options(holdouts: list[Holdout], splitter: Splitter) -> Options:
    """Return the arguments of `ItemModelAdapter` that keep validation rows from the final fit."""
    if splitter.refit or not holdouts:
        return {}
    if not holdouts[0].is_known.any():
        raise InputError(
            f"`refit` is false, but under `{splitter.protocol}` every row before the test is a "
            "validation row, so none is left to learn from. Set `refit: true`, or hold out less."
        )
    return {
        "is_fitted": holdouts[0].is_known,
        "fit_cutoff": holdouts[0].cutoff,
        "validation_history": splitter.validation_history,
    }


def build_export_tables(
    history: History, holdouts: list[Holdout], is_fitted: np.ndarray | None
) -> dict[str, pd.DataFrame]:
    """Return `train`, the rows of the final fit, and the `validation` rows with their `fold`.

    `row` is a validation row's index in `train`, or -1 if the final fit does not learn from it.
    """
    rows = history.interactions().reset_index(drop=True)
    is_fitted = np.ones(len(rows), bool) if is_fitted is None else is_fitted
    indexed = rows.assign(row=np.where(is_fitted, is_fitted.cumsum() - 1, -1), fold=0)
    parts = (indexed[each.is_held_out].assign(fold=fold) for fold, each in enumerate(holdouts))
    validation = pd.concat([indexed[:0], *parts], ignore_index=True)
    return {"train": rows[is_fitted].reset_index(drop=True), "validation": validation}


def iter_paper_folds(history: History, number: int) -> Iterator[Fold]:
    """Yield folds of existing users: as themselves, and with their history hidden as new users."""
    rows = history.interactions()
    for _, is_held_out, cutoff in select_paper_validation(history, number):
        past, later = history.truncate_at_time(cutoff or 0), rows[is_held_out]
        yield from _build_fold("existing", past, later, past.get_group_users("existing"), {})
        yield from _simulate_new_users(past, later, np.flatnonzero(~past.is_new), {})


def iter_splitter_folds(history: History, splitter: Splitter) -> Iterator[Fold]:
    """Yield each group's fold for each validation holdout of `splitter`."""
    rows, options, parts = history.interactions(), get_ranking_options(splitter), []
    for is_known, is_held_out, cutoff in select_splitter_validation(history, splitter):
        if cutoff is None:
            past = history.drop_release_times().filter_events(is_known)
        else:
            past = history.truncate_at_time(cutoff)
        if len(past.events):
            parts.append((past.reassign_groups(), rows[is_held_out]))
    new_user_count = sum(
        compute_membership_mask(past.get_group_users("new"), later["user"]).sum()
        for past, later in parts
    )
    for past, later in parts:
        for group in USER_GROUPS:
            yield from _build_fold(group, past, later, past.get_group_users(group), options)
        if new_user_count < MIN_NEW_USERS and history.is_new.any():
            users = np.flatnonzero(~past.is_new & past.has_source_data)
            yield from _simulate_new_users(past, later, users, options)


def get_ranking_options(splitter: Splitter) -> Options:
    """Return the arguments of `ItemModelAdapter` that validation shares with the test."""
    names = "sampled_negatives", "sampling", "repeat_items", "seed", "objective", "groups"
    return {name: getattr(splitter, name) for name in names}


def _simulate_new_users(
    past: History, later: pd.DataFrame, users: np.ndarray, options: Options
) -> Iterator[Fold]:
    """Hide the less active half of `users`, who are most like new ones."""
    activity = np.bincount(past.events["user"], minlength=len(past.users))[users]
    hidden = users[np.argsort(activity, kind="stable")[: (len(users) + 1) // 2]]
    yield from _build_fold(
        "new", past.hide_users(hidden), later, past.users.decode(hidden), options
    )


def _build_fold(
    group: str, past: History, later: pd.DataFrame, users: pd.Index, options: Options
) -> Iterator[Fold]:
    """Yield one fold, or none if it has no pair or no candidate."""
    rows = later[compute_membership_mask(later["user"], users)]
    pairs = select_pairs(rows) if options.get("repeat_items") else select_unseen_pairs(rows, past)
    pairs = add_query_items(pairs) if options.get("sampled_negatives") else pairs
    if len(pairs) and len(past.events) and len(past.candidate_codes):
        yield Fold(past, pairs.drop(columns="item").drop_duplicates(), pairs, group, options)
