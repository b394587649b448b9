"""The splits and validation folds of a tag dataset."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from crossfold.data.times import format_date_range
from crossfold.errors import InputError
from crossfold.evaluation.records import Cut, Fold, Known
from crossfold.evaluation.runs import Split
from crossfold.tagging.model_adapter import TagTrainingData, build_training_data
from crossfold.tagging.splits import BY_DATE, extract_queries, hold_out_posts

NO_ITEMS = pd.DataFrame(columns=["item", "text"], dtype="str")
TARGET_VALIDATION_POSTS, MAX_FOLDS = 500, 3  # for validation


def split_dataset(data: dict[str, Any], split: Split, topics: None = None) -> Cut:
    train, test = data["taggings"], data["test"]
    if test is None:
        train, test = hold_out_posts(train, split.protocol, split.seed, **split.settings)
    training = build_training_data(train, data["labels"], data["items"])
    known = Known(training, _build_queries(test, data["items"]), pd.Index(train["tag"].unique()))
    items = NO_ITEMS if training["items"] is None else training["items"]
    tables = {"train": training["taggings"], "items": items}
    if split.protocol == BY_DATE:
        counts = {f"test posts, {format_date_range(test['time'])}": len(known.queries)}
        return Cut(known, test, tables, counts=counts)
    return Cut(known, test, tables)


def iter_folds(training: TagTrainingData, split: Split) -> Iterator[Fold]:
    """Yield folds held out like the test posts, up to TARGET_VALIDATION_POSTS posts in all."""
    protocol, train, items = split.protocol, training["taggings"], training["items"]
    if protocol == "given":
        protocol = "latest_post" if "time" in train else "random_post"
    labels = dict(train[["tag", "label"]].drop_duplicates().values) if "label" in train else {}
    post_count = 0
    for fold_index in range(MAX_FOLDS):
        try:
            remaining, validation = hold_out_posts(train, protocol, split.tuning_seed + fold_index)
        except InputError:
            return  # too few posts to validate on; with no fold, the defaults are used
        queries = _build_queries(validation, items)
        yield Fold(build_training_data(remaining, labels, items), queries, validation)
        if (post_count := post_count + len(queries)) >= TARGET_VALIDATION_POSTS:
            return
        train = train if protocol == "random_post" else remaining


def inspect_splits(data: dict[str, Any], splits: list[Split]) -> dict[str, object]:
    facts: dict[str, object] = {}
    for split in {split.protocol: split for split in splits}.values():
        counts = split_dataset(data, split).counts  # raises if there are too few posts
        facts |= {f"{split.name}: {label}": count for label, count in counts.items()}
    times = format_date_range(data["taggings"]["time"]) if "time" in data["taggings"] else "none"
    return facts | {"times": times}


def _build_queries(test: pd.DataFrame, items: pd.DataFrame | None) -> pd.DataFrame:
    queries = extract_queries(test)
    return queries if items is None else queries.merge(items, how="left").fillna({"text": ""})
