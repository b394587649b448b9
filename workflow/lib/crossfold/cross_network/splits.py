"""A splitter's split as a History and its test pairs, with warnings on what was left out."""

from collections.abc import Iterator

import pandas as pd

from crossfold.core.ids import compute_membership_mask
from crossfold.cross_network.full_history import build_full_history
from crossfold.cross_network.history import History
from crossfold.cross_network.scored_pairs import (
    REPEAT_COUNT_LABEL,
    HistorySplit,
    assign_groups,
    count_repeats,
    describe_repeats,
    select_pairs,
    select_unseen_pairs,
)
from crossfold.cross_network.validation import get_fit_options, select_splitter_validation
from crossfold.data.dataset import Dataset
from crossfold.data.id_overlap import describe_id_mismatch
from crossfold.data.time_overlap import describe_time_overlap
from crossfold.data.times import format_date
from crossfold.errors import InputError
from crossfold.splitting.base import Splitter
from crossfold.splitting.by_time import RollingSplitter
from crossfold.splitting.given import GivenSplitter
from crossfold.topics.base import TopicModel
from crossfold.topics.no_topics import NoTopics

MIN_REACHABLE_FRACTION = 0.1  # of the test pairs; a smaller one gets a warning


def build_split(
    dataset: Dataset, splitter: Splitter, topics: TopicModel, index: int = 0, name: str = ""
) -> HistorySplit:
    """Return split `index` of the experiment `name`. Users whom training lacks are left out."""
    name, is_given = name or splitter.protocol, isinstance(splitter, GivenSplitter)
    known, rows, cutoff = splitter.hold_out_test(dataset, index)
    id_warnings = list(_compare_ids(dataset, rows)) if is_given else []
    interval, end = getattr(splitter, "interval", 14), None if is_given else cutoff
    history, _ = build_full_history(known, topics, interval, cutoff, end)

    if not splitter.refit:
        options = get_fit_options(select_splitter_validation(history, splitter), splitter)
        if options and not splitter.validation_history:  # validation rows make no user existing
            history.is_new = history.withhold_events(options["is_fitted"], None).is_new

    all_pairs = select_pairs(rows)
    keeps_repeats = splitter.scores_repeats or splitter.repeat_items
    pairs = all_pairs if keeps_repeats else select_unseen_pairs(all_pairs, history)
    is_known = compute_membership_mask(pairs["user"], history.users.ids)
    unknown_users = pairs["user"][~is_known].drop_duplicates()
    counts = {
        REPEAT_COUNT_LABEL: len(all_pairs) - len(pairs),
        "test users with no post and no interaction (left out)": len(unknown_users),
        "test pairs of those users (left out)": int((~is_known).sum()),
    }
    test, warnings = assign_groups(pairs[is_known], history), []
    if not isinstance(splitter, RollingSplitter):
        warnings += describe_repeats(name, counts[REPEAT_COUNT_LABEL], len(all_pairs))
    elif index == 0:  # once, for all cut-offs
        ordered = dataset.sort_interactions()
        warnings += [f"The experiment `{name}` {text}" for text in splitter.find_warnings(dataset)]
        repeats = count_repeats(ordered, splitter.select_test(ordered, dataset))
        warnings += [] if keeps_repeats else describe_repeats(name, *repeats)
    notes = describe_time_overlap(known.interactions, rows) if len(rows) else []
    if is_given:
        if pairs.empty:
            raise InputError(
                f"All {len(all_pairs):,} pairs of `test` are in `target` too, and a user's own "
                "items are never recommended. Remove the test rows from `target`."
            )
        warnings += _describe_withheld_posts(dataset, known, unknown_users, cutoff)
        if test.empty:
            cause = "No pair of `test` is both new and of a user with training data."
            raise InputError(" ".join([cause, *warnings]))
        warnings += id_warnings + notes
    reachable_count = compute_membership_mask(test["item"], history.items.ids).sum()
    if reachable_count < MIN_REACHABLE_FRACTION * len(pairs):
        warnings.append(
            f"Only {reachable_count:,} of {len(pairs):,} test pairs can be found by any model: in "
            "the others the user or the item is unknown to training. Check that ids are spelt "
            "alike. New items are candidates only if `items` has a `time`, and all test rows have "
            "a `time` that follows training."
        )
    notes += _describe_inputs(history, topics)
    return HistorySplit(history, test, cutoff, counts, warnings, notes)


def _describe_inputs(history: History, topics: TopicModel) -> Iterator[str]:
    """Yield sentences for the methods paragraph on how models of text read data that is none."""
    if history.attributes is not None:
        yield "Models of item text read each attribute of an item as a word."
    if isinstance(topics, NoTopics):
        return
    if history.posts_from_domains:
        yield "The topic model read each source-domain row as a post of one word, its item."
        if not history.has_text:
            yield "An item's topics were the mean of those of its users in training."
    if history.has_source and not history.timed:
        yield "With no times there was one interval, so no model had a decay."


def _compare_ids(dataset: Dataset, test: pd.DataFrame) -> Iterator[str]:
    """Refuse a `test` that shares no user or no item, and warn of ids that are spelt otherwise."""
    rows, items = dataset.interactions, dataset.items
    dated_items = [] if items is None else [items["item"][items["time"].notna()]]
    training_ids = {
        "user": pd.concat([rows["user"], dataset.source_users.to_series()]),
        "item": pd.concat([rows["item"], *dated_items]),
    }
    for column, ids in training_ids.items():
        if problem := describe_id_mismatch(test[column], ids):
            if not compute_membership_mask(test[column], ids).any():
                raise InputError(f"The test {problem}")
            yield f"The test {problem}"


def _describe_withheld_posts(
    dataset: Dataset, known: Dataset, unknown_users: pd.Series, cutoff: int | None
) -> Iterator[str]:
    if cutoff is None or dataset.posts is None or known.posts is None:
        return
    if late_count := compute_membership_mask(unknown_users, dataset.posts["user"]).sum():
        yield (
            f"{late_count:,} test user(s) are left out, as they have no row in `target` and none "
            f"of their posts in `source` precedes the start of the test, {format_date(cutoff)}. "
            "Add earlier posts, or start `test` later."
        )
    if len(known.posts) < len(dataset.posts) / 2:
        yield (
            f"Only {len(known.posts):,} of {len(dataset.posts):,} posts are used, as the test "
            f"starts on {format_date(cutoff)} and later posts could give it away."
        )
