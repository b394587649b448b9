"""From the arguments of `evaluate_models` and `tune_model` to a section, as a study would give."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from crossfold.api.section import TaskSection
from crossfold.api.tasks import get_task
from crossfold.core.settings import Count, Seed, check_value
from crossfold.data.dataset import Dataset
from crossfold.errors import InputError, suggest_choice
from crossfold.evaluation.dataset_config import DatasetConfig
from crossfold.evaluation.model_entries import parse_model_entries, parse_model_entry
from crossfold.evaluation.task import Task
from crossfold.splitting.base import Splitter
from crossfold.splitting.experiments import SPLITTERS
from crossfold.splitting.given import GivenSplitter

DATASET_NAME = "dataset"
DATAFRAME_ADAPTER = "crossfold.cross_network.model_adapter:DataFrameModelAdapter"
TAG_PROTOCOLS = {"leave_last_out": "latest_post", "global_time": "by_date", "given": "given"}


def plan_section(
    dataset: Dataset | pd.DataFrame,
    splitter: Splitter | str | int,
    models: Any,
    metrics: str | Sequence[str],
    trial_count: int,
    seed: int,
    seed_count: int | None,
) -> TaskSection:
    check_value("`trial_count`", trial_count, Seed)
    check_value("`seed`", seed, Seed)
    check_value("`seed_count`", 1 if seed_count is None else seed_count, Count)
    dataset = dataset if isinstance(dataset, Dataset) else Dataset(dataset)
    if isinstance(splitter, type):
        raise InputError(f"`splitter` is a class: pass an instance, {splitter.__name__}().")
    if not (names := [metrics] if isinstance(metrics, str) else list(metrics)):
        raise InputError('`metrics` is empty: name one at least, such as "ndcg@10".')

    task = replace(get_task(dataset.has_tags), paper=None)
    config: dict[str, Any] = {
        "metric": names[0],
        "metrics": names[1:],
        "models": _name_models(task, models),
    }
    tables = {"source": dataset.posts, "source_domains": dataset.source_domains or None}
    if dataset.items is not None and "text" in dataset.items:
        tables["items"] = dataset.items
    spec = {key: table for key, table in tables.items() if table is not None}
    data = DatasetConfig(task.name, DATASET_NAME, "real", spec | {"dataset": dataset})
    if isinstance(splitter, GivenSplitter):
        data.spec["test"] = splitter.test
    if dataset.has_tags:
        config["protocols"] = [_get_tag_protocol(splitter)]
        data.plan_settings["test_from"] = getattr(splitter, "test_from", None)
    else:
        task, config["experiments"] = replace(task, lister=DATAFRAME_ADAPTER), [splitter]
        _check_item_splitter(splitter)
    entries = parse_model_entries(task, config["models"])
    section = TaskSection(task, config, seed, trial_count, seed_count, entries, {data.name: data})
    for skip in section.list_skips(data):
        raise InputError(f"`dataset` cannot run {skip.what}. {skip.why}")
    return section


def _name_models(task: Task, models: Any) -> list[dict[str, Any]]:
    """Return entries as in a study file. A model that repeats another's name gets a number."""
    if isinstance(models, Mapping):
        return [_as_entry(model) | {"name": name} for name, model in models.items()]
    is_one = isinstance(models, str) or not isinstance(models, Iterable)
    entries: dict[str, dict[str, Any]] = {}
    for entry in map(_as_entry, [models] if is_one else models):
        parsed = parse_model_entry(task, entry)
        taken = {*entries, *(task.models if parsed.role == "user" else ())}
        names = [parsed.name, *(f"{parsed.name}-{n}" for n in range(2, len(taken) + 3))]
        name = next(name for name in names if name not in taken)
        entries[name] = {"class": parsed.name} | entry | {"name": name}
    if not entries:
        raise InputError('`models` is empty: name one at least, such as "itemknn".')
    return list(entries.values())


def _as_entry(model: Any) -> dict[str, Any]:
    return model if isinstance(model, dict) else {"class": model}


def _check_item_splitter(splitter: Any) -> None:
    names = [*SPLITTERS.keys() - {"given"}, 1, 2, 3, 4]
    if not isinstance(splitter, Splitter) and splitter not in names:
        advice = suggest_choice(splitter, sorted(map(str, names)))
        raise InputError(f"`splitter` is {splitter!r}, which is no Splitter or protocol. {advice}")


def _get_tag_protocol(splitter: Any) -> str:
    name = getattr(splitter, "protocol", splitter)
    if (protocol := TAG_PROTOCOLS.get(name, name)) not in ("random_post", *TAG_PROTOCOLS.values()):
        raise InputError(
            f"`splitter` is {name!r}, but taggings are split by post: pass "
            '"random_post", "latest_post", "by_date" or a GivenSplitter.'
        )
    return protocol
