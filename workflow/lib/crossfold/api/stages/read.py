"""Read or simulate a dataset, and record its counts."""

from typing import Any

from crossfold import storage
from crossfold.core.files import write_json
from crossfold.core.importing import import_reference
from crossfold.errors import prefix_errors
from crossfold.evaluation.paths import ResultPaths
from crossfold.evaluation.task import Task


def run_read_stage(
    *, paths: ResultPaths, task: Task, dataset: str, spec: dict[str, Any], checksums: dict[str, str]
) -> None:
    with prefix_errors(f"The dataset '{dataset}'"):
        data = import_reference(task.read)(spec)
    storage.save(data.content, paths.get_data_path(f"{task.name}/{dataset}"))
    metadata = {"counts": data.counts, "checksums": checksums, "warnings": data.warnings}
    write_json(metadata, paths.get_metadata_path(f"{task.name}/{dataset}"))
