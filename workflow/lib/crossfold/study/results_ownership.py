"""Which study owns a results directory, and the lock that admits one run at a time."""

import fcntl
import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import IO, Any, Self

from crossfold.core.files import write_json
from crossfold.core.planning_cache import compute_digest
from crossfold.errors import InputError
from crossfold.evaluation.paths import ResultPaths
from crossfold.study.job_records import read_record
from crossfold.study.package_paths import DEFAULT_STUDY, slugify_path

OWNER_RECORD, LOCK_FILE = "record/study.json", "record/lock"


@dataclass(frozen=True)
class ResultsOwner:
    files: list[str]  # the study files, relative to the results, so that both can move together
    content: str  # a digest, which identifies a renamed study

    @classmethod
    def read(cls, paths: ResultPaths) -> Self | None:
        return read_record(cls, paths.join_path(OWNER_RECORD))

    def write(self, paths: ResultPaths) -> None:
        if self != self.read(paths):
            write_json(asdict(self), paths.join_path(OWNER_RECORD), shared=True)


def resolve_results(
    config: dict[str, Any], files: Sequence[str | Path]
) -> tuple[ResultPaths, ResultsOwner]:
    """Without the key `results`, use `results/`, or `results-<study>/` if another study owns it."""
    names = [config.get("results", "results")]
    if "results" not in config and files:
        slug = "default" if Path(files[-1]) == DEFAULT_STUDY else slugify_path(Path(files[-1]))
        names.insert(0 if Path(f"results-{slug}", OWNER_RECORD).exists() else 1, f"results-{slug}")
    content = compute_digest(config | {"results": ""})
    for name in names:
        paths = ResultPaths(Path(name).expanduser().as_posix())
        if set(paths.results) & set("{}<>"):
            raise InputError(f"`results` is {name}, but Snakemake reads {{ }} < > as placeholders.")
        relative_files = [
            "default" if Path(file) == DEFAULT_STUDY else os.path.relpath(file, paths.results)
            for file in files
        ]
        candidate = ResultsOwner(relative_files, content)
        owner = ResultsOwner.read(paths) or candidate
        if owner.files == relative_files:
            return paths, candidate
        if owner.content == content:
            is_renamed = not any(os.path.exists(paths.join_path(file)) for file in owner.files)
            return paths, candidate if is_renamed else owner
    others = [f if f == "default" else os.path.relpath(paths.join_path(f)) for f in owner.files]
    raise InputError(
        f"{paths.results} holds the results of another study ({', '.join(others) or 'unnamed'}). "
        "Give this one its own `results`, or move that directory."
    )


def lock_results(paths: ResultPaths) -> IO[str]:
    """Return the locked file. The lock ends when it is closed or the process dies."""
    os.makedirs(paths.join_path("record"), exist_ok=True)
    file = open(paths.join_path(LOCK_FILE), "a")  # noqa: SIM115
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        file.close()
        raise InputError(
            f"Another run is writing to {paths.results}. Wait for it to end, or change `results`."
        ) from None
    except OSError:  # a file system without locks
        pass
    return file
