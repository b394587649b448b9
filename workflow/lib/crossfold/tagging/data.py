"""Loading one of a study's tag datasets, read or simulated."""

from typing import Any, NamedTuple

import pandas as pd

from crossfold.core.ids import compute_membership_mask
from crossfold.data import datasets
from crossfold.data.dataset import Dataset
from crossfold.data.id_overlap import check_id_overlap, describe_spelling_variant
from crossfold.data.simulate_tags import TagSimulator
from crossfold.data.sorting import deduplicate_rows
from crossfold.data.time_overlap import describe_time_overlap
from crossfold.data.times import NANOSECOND_COLUMN, drop_unused_fractions
from crossfold.errors import InputError
from crossfold.evaluation.records import Data
from crossfold.tagging.folksonomy import TRIPLE_COLUMNS, collect_texts
from crossfold.tagging.splits import post_core

NON_READER_KEYS = ("test", "core", "triples")


class TagData(NamedTuple):
    taggings: pd.DataFrame
    test: pd.DataFrame | None  # under the protocol `given`
    labels: dict[str, str]  # the text of each tag, where a tag is an id
    counts: dict[str, int]
    warnings: list[str]
    items: pd.DataFrame | None = None  # item and text, one row for each item that has some


def load_tags(spec: dict[str, Any]) -> TagData:
    table = {key: value for key, value in spec.items() if key not in NON_READER_KEYS}
    counts: dict[str, int] = {}
    if table.get("format") == "simulated":
        taggings, items = create_simulator(spec).generate_taggings(), None
    elif "dataset" in spec:
        taggings, items = _select_taggings(spec["dataset"]), spec.get("items")
    else:
        items = table.pop("items", None)
        taggings, counts = datasets.read_taggings(table)
    row_count = len(taggings) + counts.get(datasets.MERGED_ROWS_LABEL, 0)
    if row_count != spec.get("triples", row_count):
        raise InputError(
            f"{spec['path']} has {row_count:,} triples, and the study expects "
            f"{spec['triples']:,}. Get the file again, or change `triples`."
        )
    warnings = datasets.list_dropped_row_warnings(counts, spec.get("path", ""))
    data = _extract_labels(TagData(taggings, None, {}, counts, warnings))
    if level := spec.get("core"):
        data = _apply_post_core(data, level)
    data.counts.update({f"{name}s": data.taggings[name].nunique() for name in TRIPLE_COLUMNS})
    data.counts.update(posts=_index_posts(data.taggings).nunique(), triples=len(data.taggings))
    data = _attach_test(data, table, spec) if "test" in spec else _warn_about_rare_tags(data)
    return data if items is None else _attach_items(data, items)


def _select_taggings(data: Dataset | pd.DataFrame) -> pd.DataFrame:
    """Return what `read_taggings` would: each triple once, with its earliest time."""
    rows = (data if isinstance(data, Dataset) else Dataset(data)).interactions
    others = [column for column in ("time", NANOSECOND_COLUMN, "label") if column in rows]
    rows = rows[[*TRIPLE_COLUMNS, *others]].fillna({"label": ""})
    return drop_unused_fractions(deduplicate_rows(rows, TRIPLE_COLUMNS, others))


def _extract_labels(data: TagData) -> TagData:
    if "label" not in data.taggings:
        return data
    pairs = data.taggings.loc[data.taggings["label"] != "", ["tag", "label"]].drop_duplicates()
    data = data._replace(taggings=data.taggings.drop(columns="label"))
    if len(ambiguous := pairs["tag"][pairs["tag"].duplicated()]):
        data.warnings.append(
            f"The column `label` is not used as the tags' spellings: the tag {ambiguous.iloc[0]!r} "
            "has several labels."
        )
        return data
    return data._replace(labels=dict(pairs.values))


def _attach_items(data: TagData, table: datasets.TableSpec | pd.DataFrame) -> TagData:
    rows, counts = (
        (table, {}) if isinstance(table, pd.DataFrame) else datasets.read_table(table, "items")
    )
    items = collect_texts(rows, "items", ["item"]).sort_index().reset_index()
    item_ids = pd.concat([data.taggings, data.test])["item"].drop_duplicates()
    has_text = compute_membership_mask(item_ids, items["item"])
    hint = describe_spelling_variant(items["item"], item_ids)
    if not compute_membership_mask(data.taggings["item"], items["item"]).any():
        raise InputError(
            f"`items` has no text for any tagged item, such as {item_ids.iloc[0]!r}. "
            + (hint or "Give it the same item ids as the taggings, and check `columns`.")
        )
    if has_text.mean() < 0.5:
        subject = f"{(~has_text).sum():,} of the {len(item_ids):,} tagged items"
        data.warnings.append(f"{subject} have no text in `items`. {hint}".strip())
    data.counts.update({f"items {label}": count for label, count in counts.items()})
    data.counts["items with text"] = int(has_text.sum())
    is_tagged = compute_membership_mask(items["item"], item_ids)
    return data._replace(items=items[is_tagged].reset_index(drop=True))


def create_simulator(spec: dict[str, Any]) -> TagSimulator:
    return TagSimulator(**{key: spec[key] for key in spec if key not in ("format", "core")})


def _apply_post_core(data: TagData, level: int) -> TagData:
    core = post_core(data.taggings, level)
    if core.empty:
        raise InputError(f"Post-core {level} of this dataset is empty: lower `core`.")
    cause = f"`core: {level}` keeps only users, items and tags with {level} posts or more"
    return _replace_taggings(data, core, f"rows outside post-core {level}", cause)


def _attach_test(data: TagData, table: dict[str, Any], spec: dict[str, Any]) -> TagData:
    counts: dict[str, int]
    if "dataset" in spec:
        test, counts, name = _select_taggings(spec["test"]), {}, "`test`"
    else:
        test_table = datasets.inherit_table_settings(table, spec["test"])
        (test, counts), name = datasets.read_taggings(test_table), str(test_table["path"])
    test = test.drop(columns="label", errors="ignore")
    data.counts.update({f"test {label}": count for label, count in counts.items()})
    # A post in both files would put its own answers in training.
    train = data.taggings[~_index_posts(data.taggings).isin(_index_posts(test))]
    if train.empty:
        raise InputError(f"Every training post is in {name} too: none is left to train.")
    cause = f"their posts are in {name} too, and a test post is never trained on"
    data = _replace_taggings(data, train, "training rows of test posts (dropped)", cause)
    data.warnings.extend(datasets.list_dropped_row_warnings(counts, name))
    data.warnings.extend(check_id_overlap(train, test, name, "items" in spec))
    data.warnings.extend(describe_time_overlap(train, test))
    return data._replace(test=test)


def _replace_taggings(data: TagData, kept: pd.DataFrame, label: str, cause: str) -> TagData:
    dropped = len(data.taggings) - len(kept)
    if dropped > len(kept):
        total = len(data.taggings)
        data.warnings.append(f"{dropped:,} of {total:,} taggings are left out: {cause}.")
    return data._replace(taggings=kept, counts=data.counts | {label: dropped})


def _warn_about_rare_tags(data: TagData) -> TagData:
    """Whichever posts are held out, a tag that is used once is then unknown in training."""
    count = int((data.taggings["tag"].value_counts() == 1).sum())
    if count > len(data.taggings) / 2:
        data.warnings.append(
            f"{count:,} of {len(data.taggings):,} taggings have a tag that no other post has, so "
            "most test answers are unknown in training. Check `columns` and `tag_separator`."
        )
    return data


def _index_posts(taggings: pd.DataFrame) -> pd.MultiIndex:
    return pd.MultiIndex.from_frame(taggings[["user", "item"]])


def read_dataset(spec: dict[str, Any]) -> Data:
    data = load_tags(spec)
    return Data(data._asdict() | {"core": spec.get("core")}, data.counts, warnings=data.warnings)


def has_times(spec: dict[str, Any]) -> bool:
    return "time" in load_tags(spec).taggings
