"""The paper's experiments: a cohort's History and test pairs on the calendar of Table 1."""

import numpy as np
import pandas as pd

from crossfold.core.ids import Vocabulary
from crossfold.cross_network.content import EncodedContent, aggregate_posts
from crossfold.cross_network.experiments import EXPERIMENTS, PaperExperiment
from crossfold.cross_network.history import MIN_ITEM_USERS, History, TopicVariant, WordCounts
from crossfold.cross_network.intervals import compute_window_edges
from crossfold.cross_network.scored_pairs import (
    REPEAT_COUNT_LABEL,
    HistorySplit,
    assign_groups,
    count_repeats,
    describe_repeats,
    select_unseen_pairs,
)
from crossfold.cross_network.user_selection import ROLLING_ADVICE, Cohort
from crossfold.data.times import format_date
from crossfold.errors import InputError
from crossfold.splitting.by_time import hold_out_period


def build_paper_split(
    cohort: Cohort, rows: pd.DataFrame, content: EncodedContent, number: int
) -> HistorySplit:
    """Return experiment `number`. `rows` are all of the cohort's target rows."""
    history = build_experiment_history(cohort, content, number)
    pairs = select_unseen_pairs(select_test_rows(cohort, rows, number), history)
    test = assign_groups(pairs, history)
    if (test["group"] == "new").all():
        raise InputError(
            f"In the test period of experiment {number}, existing users only return to their own "
            "items, which are never recommended: leave it out of `experiments`."
        )
    return HistorySplit(history, test, int(history.edges[-1]), *count_paper_repeats(cohort, number))


def build_experiment_history(cohort: Cohort, content: EncodedContent, number: int) -> History:
    """Return the training data of experiment `number` of Table 1."""
    granularity, training, _ = get_paper_experiment(number)
    edges = compute_window_edges(cohort.start, granularity)[: training + 1]
    history = build_history(cohort, content, edges, content.posts["time"].to_numpy() < edges[-1])
    return history.truncate_sources(edges[-1])


def build_history(
    cohort: Cohort, content: EncodedContent, edges: np.ndarray, known_posts: np.ndarray
) -> History:
    """Build a History of the rows before `edges[-1]` and the posts in the mask `known_posts`."""
    rows, catalogue = cohort.visible_interactions, Vocabulary(cohort.item_texts.index.rename(None))
    sizes = edges, len(cohort.users), cohort.network_count
    topic_count = content.item_topics.shape[1]
    posts = aggregate_posts(content.posts[known_posts], content.post_words, *sizes, topic_count)
    variants = []
    for ratio, each in zip(content.topic_model.ratios, content.iter_variants(), strict=True):
        counts = aggregate_posts(each.posts[known_posts], None, *sizes, each.topic_model.topics)
        compact = counts.topics.astype(np.min_scalar_type(int(counts.topics.max(initial=0))))
        variants.append(TopicVariant(ratio, compact, each.item_topics))
    dates, user_codes = cohort.release_times, cohort.users.encode(rows["user"])
    history = History(
        users=cohort.users,
        is_new=cohort.is_new,
        edges=edges,
        catalogue=catalogue,
        catalogue_topics=content.item_topics,
        events=rows.assign(user=user_codes, item=catalogue.encode(rows["item"])),
        source_topics=posts.topics,
        source_counts=posts.counts,
        words=WordCounts(posts.words, content.item_words, cohort.item_texts),
        release_times=None if dates is None else dates.reindex(catalogue.ids).to_numpy(np.float64),
        timed=cohort.timed,
        has_text=cohort.has_text,
        source_domains=cohort.source_domains,
        attributes=cohort.attributes,
        posts_from_domains=cohort.posts_from_domains,
        topic_variants=variants,
    ).filter_events(rows["time"].to_numpy() < edges[-1])
    if len(history.candidate_codes) == 0:
        raise InputError(
            f"No item has {MIN_ITEM_USERS} existing users before {format_date(edges[-1])}, so "
            "there is nothing to recommend: under `experiments: [rolling]` every item is a "
            "candidate."
        )
    return history


def get_test_period(cohort: Cohort, number: int) -> tuple[int, int]:
    """Return the cut-off of experiment `number`, and the end of its test period."""
    granularity, training, test = get_paper_experiment(number)
    edges = compute_window_edges(cohort.start, granularity)
    return edges[training], edges[training + test]


def select_test_rows(cohort: Cohort, target_rows: pd.DataFrame, number: int) -> pd.DataFrame:
    """Return the `target_rows` in the test period of experiment `number`."""
    start, end = get_test_period(cohort, number)
    rows = target_rows[target_rows["time"].between(start, end, inclusive="left")]
    for group, is_new in ("new", True), ("existing", False):
        if is_new not in cohort.is_new[cohort.users.encode(rows["user"])]:
            raise InputError(
                f"Experiment {number} is tested from {format_date(start)} to {format_date(end)}, "
                f"when the {group} users have no target interaction. The paper's calendar needs "
                f"12 months from `start`; {ROLLING_ADVICE}."
            )
    return rows


def count_paper_repeats(cohort: Cohort, number: int) -> tuple[dict[str, int], list[str]]:
    """Count the existing users' repeats in experiment `number`, and warn of a majority."""
    rows = cohort.visible_interactions
    holdout = hold_out_period(rows, *get_test_period(cohort, number))
    repeat_count, pair_count = count_repeats(rows, [holdout])
    warnings = describe_repeats(number, repeat_count, pair_count)
    return {REPEAT_COUNT_LABEL: repeat_count}, warnings if repeat_count > pair_count / 2 else []


def get_paper_experiment(number: int) -> PaperExperiment:
    if number not in EXPERIMENTS:
        raise InputError(f"There is no experiment {number!r}: choose from {list(EXPERIMENTS)}.")
    return EXPERIMENTS[number]
