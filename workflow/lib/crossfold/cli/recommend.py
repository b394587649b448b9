"""`crossfold recommend` and `crossfold similar`: lists from a saved model."""

from pathlib import Path
from typing import Any

import pandas as pd

from crossfold import storage
from crossfold.api.tasks import BUILTIN_TASKS, load_tasks
from crossfold.core.importing import import_reference
from crossfold.data.datasets import read_table
from crossfold.errors import InputError
from crossfold.evaluation.serving import (
    RecommendRequest,
    create_serving,
    print_data_warnings,
    print_warning,
)
from crossfold.evaluation.task import Task


def recommend_from_file(
    path: Path, request: RecommendRequest, k: int, study: Path | None, explain: bool = False
) -> pd.DataFrame:
    task, saved = _load_model_file(path, study)
    if explain and not hasattr(saved["model"], "explain"):
        name = type(saved["model"]).__name__
        raise InputError(f"This {name} cannot explain its lists: leave out --explain.")
    return create_serving(task, explain).handle_request(saved, request, k)


def find_similar_from_file(
    path: Path, items: list[str] | None, queries: dict[str, Any] | None, k: int, study: Path | None
) -> pd.DataFrame:
    if bool(items) == bool(queries):
        raise InputError("Give either --item or --queries.")
    model = _load_model_file(path, study)[1]["model"]
    if not hasattr(model, "find_similar_items"):
        raise InputError(f"This {type(model).__name__} has no method `find_similar_items`.")
    ids = read_table(queries, "item_ids")[0]["item"] if queries else items
    with print_data_warnings():
        return model.find_similar_items(ids, k)


def _load_model_file(path: Path, study: Path | None) -> tuple[Task, dict[str, Any]]:
    tasks, classes = _load_declared_classes(study) if study else (BUILTIN_TASKS, [])
    saved = storage.load(path, classes)
    if not isinstance(saved, dict) or saved.get("task") not in tasks:
        raise InputError(f"{path} is not a model that `crossfold fit` saved.")
    if reference := getattr(saved["model"], "crossfold_reference", None):
        import_reference(reference)  # so that its deferred imports resolve in its own directory
    if saved["data"] == "simulated":
        print_warning("this model was trained on simulated data")
    return tasks[saved["task"]], saved


def _load_declared_classes(path: Path) -> tuple[dict[str, Task], list[type]]:
    """Import the tasks and classes of the study at `path`. A saved file never names code."""
    from crossfold.evaluation.model_entries import parse_model_entries
    from crossfold.study.validation import read_study_file, validate_study

    config = validate_study(read_study_file(path))
    tasks = load_tasks(config)
    configs = [
        model.model_config
        for name, task in tasks.items()
        if name in config
        for model in parse_model_entries(task, config[name].get("models")).values()
    ]
    return tasks, [each.model_class for each in configs if each and not each.is_builtin]
