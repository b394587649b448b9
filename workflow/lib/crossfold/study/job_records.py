"""The record of a job under `record/`: its dependencies, the files that it wrote, and its cost."""

import os
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any

from crossfold.core.files import read_json, write_json
from crossfold.errors import InputError
from crossfold.evaluation.paths import ResultPaths


@dataclass(frozen=True)
class JobRecord:
    files: list[str] = field(default_factory=list)  # that it ever wrote, relative to the results
    stamp: dict[str, str] = field(default_factory=dict)  # empty unless it succeeded
    imports: dict[str, str] = field(default_factory=dict)  # its own and all upstream jobs'
    seconds: float = 0
    megabytes: float = 0
    error: str = ""

    @classmethod
    def read(cls, path: str | Path) -> JobRecord:
        return read_record(cls, path) or cls()

    def write(self, path: str | Path) -> None:
        write_json(asdict(self), path)


def read_record(cls: Any, path: str | Path) -> Any:
    """Read the dataclass `cls` from JSON, ignoring unknown keys. None if `path` is missing."""
    if not os.path.exists(path):
        return None
    try:
        stored = read_json(path)
        known = {each.name: stored[each.name] for each in fields(cls) if each.name in stored}
        if not known:
            raise ValueError("it has no known key")
        return cls(**known)
    except (ValueError, TypeError) as error:
        raise InputError(
            f"Cannot parse the record {path}: {error}. Move it, or change `results`."
        ) from error


def read_job_costs(paths: ResultPaths) -> Iterator[tuple[str, float, float]]:
    """Yield the name, seconds and megabytes of each job that has succeeded."""
    directory = Path(paths.join_path("record"))
    for path in sorted(directory.glob("*/**/*.json")):
        if (record := JobRecord.read(path)).stamp:
            yield str(path.relative_to(directory).with_suffix("")), record.seconds, record.megabytes
