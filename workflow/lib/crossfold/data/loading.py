"""Reading a dataset's files, as a study file or `load_dataset` names them."""

import re
import warnings
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from crossfold.core.importing import import_reference
from crossfold.data.dataset import Dataset
from crossfold.data.datasets import (
    PUBLISHERS,
    TableSpec,
    inherit_table_settings,
    list_dropped_row_warnings,
    read_table,
)
from crossfold.data.feedback import check_feedback, describe_feedback, filter_feedback
from crossfold.data.k_core import describe_core
from crossfold.data.table_settings import TABLE_SETTINGS
from crossfold.errors import DataWarning, InputError, suggest_choice

CATALOG_NAME = re.compile(r"[\w-]+")  # with no directory and no suffix
HELD_OUT_TABLES = ("test", "validation")
FILTER_SETTINGS = ("core", "start", "end", "languages")
ITEM_TABLES = ("items", "attributes")
DATASET_SETTINGS = (
    *ITEM_TABLES,
    "source",
    "source_domains",
    "shared_users_below",
    "min_rating",
    "events",
    *FILTER_SETTINGS,
)


@dataclass
class DatasetFiles:
    """The tables of a dataset's files, and what reading them counted and noticed."""

    tables: dict[str, Any] = field(default_factory=dict)  # the arguments of `Dataset`
    held_out: dict[str, pd.DataFrame] = field(default_factory=dict)  # by HELD_OUT_TABLES
    counts: Counter[str] = field(default_factory=Counter)
    warnings: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # sentences for the methods paragraph

    def read_table(self, name: str, table: TableSpec, kind: str) -> pd.DataFrame:
        rows, counts = read_table(
            table, kind, keep_extra_columns=kind not in ("source", "attributes")
        )
        self.counts.update({f"{name} file: {label}": count for label, count in counts.items()})
        self.warnings += list_dropped_row_warnings(counts, f"the {name} file")
        return rows

    def create_dataset(self, **changes: Any) -> Dataset:
        """Return the dataset, with its warnings in `warnings` only."""
        with warnings.catch_warnings(action="ignore", category=DataWarning):
            return Dataset(**self.tables | changes)


def load_dataset(name_or_path: str | Path, **table_settings: Any) -> Dataset:
    """Read a catalog dataset, or a file of interactions or taggings, as a study would.

    Args:
        name_or_path: A table in any format that a study reads, or else a name that `crossfold
            datasets` lists. That dataset is downloaded and verified. Its test and validation
            tables are left out: `load_benchmark` reads them too.
        **table_settings: The file's settings, such as `columns`, `format` and `encoding`. Also a
            dataset's keys `items`, `attributes`, `source`, `source_domains`, `shared_users_below`,
            `min_rating`, `events`, `core`, `start`, `end` and `languages`, as in a study file.
    """
    known = [*TABLE_SETTINGS, "format", *DATASET_SETTINGS]
    for name in sorted(table_settings.keys() - known):
        raise InputError(f"`load_dataset` has no setting `{name}`. {suggest_choice(name, known)}")
    spec = {name: table_settings.pop(name) for name in DATASET_SETTINGS if name in table_settings}
    defaults: dict[str, Any] = {"target": {"path": (path := Path(name_or_path).expanduser())}}
    if CATALOG_NAME.fullmatch(str(name_or_path)) and not path.exists():
        # By reference, so that a job that reads files does not depend on the catalog's code.
        defaults = import_reference("crossfold.data.catalog.loading:fetch_dataset_spec")(str(path))
    spec = {name: value for name, value in defaults.items() if name in DATASET_SETTINGS} | spec
    spec["target"] = target = defaults["target"] | table_settings
    has_tags = target.get("format") in PUBLISHERS or "tag" in target.get("columns", {})
    files = read_dataset_files(spec, "taggings" if has_tags else "interactions")
    if not has_tags and "tag" in map(str.lower, files.tables["interactions"]):
        files = read_dataset_files(spec, "taggings")
    for message in files.warnings:
        warnings.warn(message, DataWarning, stacklevel=2)
    dataset = Dataset(**files.tables)
    dataset.counts = {**files.counts, **dataset.counts}
    return dataset


def read_dataset_files(spec: Mapping[str, Any], kind: str = "interactions") -> DatasetFiles:
    """Read the files that `spec`, a dataset of a study file, names. `kind` is the target's."""
    files = DatasetFiles()
    tables = {"target": files.read_table("target", spec["target"], kind)}
    for name in filter(spec.__contains__, HELD_OUT_TABLES):
        settings = inherit_table_settings(spec["target"], spec[name])
        tables[name] = files.read_table(name, settings, "interactions")
    domains = {
        name: files.read_table(name, table, "interactions")
        for name, table in spec.get("source_domains", {}).items()
    }
    if (limit := spec.get("shared_users_below")) is not None:
        domains = _separate_users(domains, limit)
    feedback = {"min_rating": spec.get("min_rating"), "events": spec.get("events")}
    files.notes = describe_feedback([*tables.values(), *domains.values()], **feedback)
    files.notes += describe_core(spec.get("core"))
    if len(tables) > 1:  # a setting may then apply to a held-out table alone
        check_feedback([*tables.values(), *domains.values()], **feedback)
        for name, rows in tables.items():
            tables[name] = filter_feedback(rows, **feedback, name=name)
            if dropped_count := len(rows) - len(tables[name]):
                files.counts[f"{name} rows left out by `min_rating` and `events`"] = dropped_count
        for name, rows in domains.items():
            domains[name] = filter_feedback(rows, feedback["min_rating"], "all", name)
        feedback = {"min_rating": "none", "events": "all"}

    sources = spec.get("source", [])
    sources = sources if isinstance(sources, list) else [sources]
    files.tables = {name: spec[name] for name in FILTER_SETTINGS if name in spec} | feedback
    files.tables |= {
        "interactions": tables.pop("target"),
        "posts": [files.read_table("source", table, "source") for table in sources],
        **{name: files.read_table(name, spec[name], name) for name in ITEM_TABLES if name in spec},
        "source_domains": domains,
    }
    files.held_out = tables
    return files


def _separate_users(domains: dict[str, pd.DataFrame], limit: int) -> dict[str, pd.DataFrame]:
    """Prefix user ids from `limit` on with their domain's name, as they are local to it."""
    if not domains:
        raise InputError(f"`shared_users_below` is {limit}, but there are no `source_domains`.")
    separated = {}
    for name, rows in domains.items():
        users = rows["user"]
        for user in users[~users.str.fullmatch("[0-9]+")][:1]:
            raise InputError(f"`shared_users_below` needs integer ids, and `{name}` has {user!r}.")
        is_shared = users.astype(float) < limit
        separated[name] = rows.assign(user=users.where(is_shared, f"{name}:" + users))
    return separated
