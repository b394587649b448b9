"""An item dataset's topics, splits and validation folds, as the engine takes them."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from crossfold.core.ids import compute_membership_mask
from crossfold.cross_network.content import EncodedContent, learn_content
from crossfold.cross_network.history import History
from crossfold.cross_network.paper_splits import (
    build_paper_split,
    count_paper_repeats,
    select_test_rows,
)
from crossfold.cross_network.sampled_ranking import add_query_items
from crossfold.cross_network.scored_pairs import REPEAT_COUNT_LABEL, HistorySplit
from crossfold.cross_network.splits import build_split
from crossfold.cross_network.validation import (
    build_export_tables,
    get_fit_options,
    get_ranking_options,
    iter_paper_folds,
    iter_splitter_folds,
    select_paper_validation,
    select_splitter_validation,
)
from crossfold.data.times import format_date_range
from crossfold.evaluation.records import Cut, Fold, Known
from crossfold.evaluation.runs import Split
from crossfold.topics.base import TopicModel
from crossfold.topics.no_topics import NoTopics


def fit_topics(data: dict[str, Any], model: TopicModel) -> EncodedContent:
    return learn_content(data["cohort"], data["posts"], model)


def split_dataset(data: dict[str, Any], split: Split, content: EncodedContent | None) -> Cut:
    """Only the paper's experiments share their `content`."""
    if content:
        parts = build_paper_split(
            data["cohort"], data["held"], content, split.columns["experiment"]
        )
    else:
        config, seed = split.settings["topics"], split.derive_repeat_seed(split.seed)
        parts = _build_split(data, split, config.build_model(seed) if config else NoTopics())
    history, test, cutoff = parts[:3]
    if experiment := split.settings.get("experiment"):
        holdouts = select_splitter_validation(history, splitter := experiment.create_splitter())
        options = get_ranking_options(splitter) | get_fit_options(holdouts, splitter)
    else:
        holdouts, options = select_paper_validation(history, split.columns["experiment"]), {}
    groups = np.where(history.is_new, "new", "existing")
    users, items = pd.DataFrame({"user": history.users.ids, "group": groups}), history.items.ids
    counts = history.counts | {"test pairs": len(test)} | parts.counts
    is_candidate = compute_membership_mask(test["item"], items)
    counts["test pairs on candidate items"] = int(is_candidate.sum())
    for group in split.groups:
        is_tested = compute_membership_mask(users["user"][users["group"] == group], test["user"])
        counts[f"{group} users with no test interaction (left out)"] = int((~is_tested).sum())
    tables = build_export_tables(history, holdouts, options.get("is_fitted"))
    tables |= {"users": users, "candidates": pd.DataFrame({"item": items})}
    facts = {
        # Another tool may read the source network up to here.
        "cutoff": cutoff and pd.Timestamp(cutoff, unit="s", tz="UTC").isoformat(),
        "notes": [*data.get("notes", ()), *parts.notes],
    }
    is_sampled = options.get("sampled_negatives")
    queries = add_query_items(test).drop(columns="item") if is_sampled else users
    known = Known(replace(history, words=None), queries, items, options)
    return Cut(known, test, tables, history.words, counts, facts, parts.warnings)


def iter_folds(history: History, split: Split) -> Iterator[Fold]:
    if experiment := split.settings.get("experiment"):
        return iter_splitter_folds(history, experiment.create_splitter())
    return iter_paper_folds(history, split.columns["experiment"])


def inspect_splits(data: dict[str, Any], splits: list[Split]) -> dict[str, object]:
    facts: dict[str, object] = {}
    warnings = []
    test_sizes: Counter[str] = Counter()
    if (dataset := data.get("dataset")) and dataset.posts is not None:
        dataset.posts = dataset.posts.assign(text="")  # which changes no count, and is quicker
    for split in splits:
        if split.protocol:
            parts = _build_split(data, split, NoTopics())
            days = " from {first_day} to {last_day}" if "first_day" in split.columns else ""
            facts[f"{split.name}: test pairs{days.format(**split.columns)}"] = len(parts.test)
            test_sizes.update(parts.test["group"].value_counts().to_dict())
            counts, split_warnings = parts.counts, parts.warnings
        else:
            number = split.columns["experiment"]
            rows = select_test_rows(data["cohort"], data["held"], number)
            facts[f"{split.label}: test interactions"] = len(rows)
            test_sizes.update(split.groups)  # `select_test_rows` requires a row of each
            counts, split_warnings = count_paper_repeats(data["cohort"], number)
        facts[f"{split.label or split.name}: {REPEAT_COUNT_LABEL}"] = counts[REPEAT_COUNT_LABEL]
        warnings += split_warnings
    rows = dataset.interactions if dataset else data["held"]
    facts["test rows by group"] = test_sizes
    facts["target times"] = format_date_range(rows["time"]) if "time" in rows else "none"
    return facts | ({"Warning": " ".join(dict.fromkeys(warnings))} if warnings else {})


def _build_split(data: dict[str, Any], split: Split, topics: TopicModel) -> HistorySplit:
    splitter = split.settings["experiment"].create_splitter(data["held_out"])
    return build_split(data["dataset"], splitter, topics, split.columns["cutoff"], split.protocol)
