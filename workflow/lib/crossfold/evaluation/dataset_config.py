"""A study's datasets: their files, their settings, and whether they are real."""

import os
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from crossfold.core.code_digest import cache_by_code
from crossfold.core.importing import import_reference
from crossfold.core.planning_cache import get_cached_checksum
from crossfold.core.seeds import derive_seed
from crossfold.data.catalog.entry import CatalogEntry
from crossfold.data.catalog.lookup import get_entry
from crossfold.data.download_cache import get_cache_directory, get_download_path, is_url
from crossfold.errors import InputError, prefix_errors
from crossfold.evaluation.runs import is_kind_in_name
from crossfold.evaluation.task import Task

PUBLISHED_EXPERIMENT = "published"
VERIFY_ENTRY = "crossfold.data.catalog.verification:verify_entry"
# The keys that describe a dataset and do not change it.
DESCRIPTIVE_KEYS = ("stand_in", "if_missing", "site", "robustness_only", "catalog")


@dataclass
class DatasetConfig:
    task: str
    name: str
    kind: str  # "real", "stand-in" or "simulated"
    spec: dict[str, Any]  # what the readers need, with local paths only
    if_missing: str | None = None
    plan_settings: dict[str, Any] = field(default_factory=dict)  # for the plan alone
    files: list[str] = field(default_factory=list)
    urls: dict[str, str] = field(default_factory=dict)  # by local path
    site: str | None = None  # pooled verdicts treat the datasets of one site as related
    robustness_only: bool = False  # if so, no pooled verdict includes it
    catalog_entry: CatalogEntry | None = None

    @property
    def missing_files(self) -> list[str]:
        """The files that do not exist, and that no download or recipe creates."""
        absent = [file for file in self.files if not Path(file).exists()]
        cache = get_cache_directory()
        is_pending = bool(self.pending_downloads)
        return [file for file in absent if not (is_pending and Path(file).is_relative_to(cache))]

    @property
    def pending_downloads(self) -> list[str]:
        """The URLs, and the name of the catalog entry, that the download cache lacks."""
        entry, urls = self.catalog_entry, self.urls.items()
        names = [entry.name] if entry and not entry.is_available else []
        return names + [url for file, url in urls if not Path(file).exists()]

    @cached_property
    def checksums(self) -> dict[str, str]:
        return {file: get_cached_checksum(file) for file in self.files}

    @property
    def megabytes(self) -> float:
        paths = [path for file in self.files for path in (Path(file), *Path(file).rglob("*"))]
        return sum(path.stat().st_size for path in paths if path.is_file()) / 1e6

    def verify_files(self) -> None:
        """Refuse files that differ from those of the catalog entry, if there is one."""
        if entry := self.catalog_entry:
            key = entry, self.checksums
            cache_by_code(key, [VERIFY_ENTRY], lambda: import_reference(VERIFY_ENTRY)(entry))

    def call_cached(self, reference: str, *arguments: Any) -> Any:
        """Return the result of the function `reference` on `spec`, for a plan that reads data."""
        key = self.spec, arguments, self.checksums
        with prefix_errors(f"The dataset '{self.name}'"):
            return cache_by_code(
                key, [reference], lambda: import_reference(reference)(self.spec, *arguments)
            )

    def add_table(self, table: str | dict[str, Any]) -> dict[str, Any]:
        spec = normalise_table_spec(table)
        if is_url(url := spec["path"]):
            spec["path"] = str(get_download_path(url))
            self.urls[spec["path"]] = url
        self.files.append(spec["path"])
        return spec


def normalise_table_spec(table: str | dict[str, Any]) -> dict[str, Any]:
    spec = {"path": table} if isinstance(table, str) else dict(sorted(table.items()))
    return spec | {"path": os.path.expanduser(spec["path"])}


def parse_dataset_config(
    task: Task, name: str, entry: str | dict[str, Any], seed: int, section: dict[str, Any]
) -> DatasetConfig:
    entry, catalog_entry = {"path": entry} if isinstance(entry, str) else entry, None
    if "catalog" in entry:
        with prefix_errors(f"The dataset '{name}'"):
            entry, catalog_entry = _add_catalog_keys(task, entry, section)
    spec = {key: value for key, value in sorted(entry.items()) if key not in DESCRIPTIVE_KEYS}
    plan_settings = {key: spec.pop(key) for key in task.choices if key in spec}
    if spec.get("format") == "simulated":
        spec = {"seed": derive_seed(seed, name)} | spec
        return DatasetConfig(task.name, name, "simulated", spec, plan_settings=plan_settings)

    is_stand_in = task.stand_in or is_kind_in_name(name, "stand-in")
    kind = "stand-in" if entry.get("stand_in", is_stand_in) else "real"
    data = DatasetConfig(task.name, name, kind, spec, entry.get("if_missing"), plan_settings)
    data.site, data.robustness_only = entry.get("site"), entry.get("robustness_only", False)
    data.catalog_entry = catalog_entry
    for key in (key for key in task.inputs if key in spec):
        if key == "path":  # the dataset is itself a table
            spec |= data.add_table(spec["path"])
        elif key == "source_domains":
            spec[key] = {domain: data.add_table(table) for domain, table in spec[key].items()}
        elif isinstance(spec[key], list):
            spec[key] = [data.add_table(table) for table in spec[key]]
        else:
            spec[key] = data.add_table(spec[key])
    return data


def _add_catalog_keys(
    task: Task, keys: dict[str, Any], section: dict[str, Any]
) -> tuple[dict[str, Any], CatalogEntry]:
    """Return `keys` over those of their entry, which loses its figures if they change the data."""
    entry = get_entry(keys["catalog"])
    if entry.task != task.name:
        raise InputError(f"`catalog: {entry.name}` belongs under `{entry.task}`, not here.")
    if changed := keys.keys() - {*DESCRIPTIVE_KEYS, *task.choices}:
        entry = entry.drop_tables(changed & {*task.inputs}).model_copy(update={"published": []})
    defaults = {"site": entry.site} | entry.resolve_dataset()
    if entry.experiment:
        defaults["experiments"] = [{"name": PUBLISHED_EXPERIMENT} | entry.experiment]
    if "experiments" in section:
        defaults.pop("experiments", None)
    return defaults | keys, entry
