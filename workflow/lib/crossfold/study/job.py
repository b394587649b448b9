"""One job of a study: whether it is stale, and its execution in the current process."""

import shutil
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from crossfold.api.pipeline import StageCall
from crossfold.core.code_digest import compute_import_digest
from crossfold.core.files import write_parquet, write_text
from crossfold.core.importing import import_reference
from crossfold.core.planning_cache import compute_digest
from crossfold.core.resource_usage import get_peak_megabytes
from crossfold.core.training_options import override_training_options
from crossfold.errors import InputError
from crossfold.study.import_log import merge_imports, record_imports
from crossfold.study.job_records import JobRecord
from crossfold.study.results_ownership import ResultsOwner


@dataclass(frozen=True, kw_only=True)
class Job(StageCall):
    """A stage call, with the digests that decide whether it is stale."""

    inputs: list[str]
    stamp: dict[str, str]  # digests of the dependencies that are known before it runs
    owner: ResultsOwner
    model: str = ""  # set if the study can continue after this job fails
    upstream_records: Sequence[str] = ()  # those of the jobs that write `inputs`

    @property
    def record_path(self) -> str:
        return self.paths.get_record_path(self.rule, self.name)

    @property
    def record(self) -> JobRecord:
        return JobRecord.read(self.record_path)

    @property
    def log(self) -> str:
        return self.paths.get_log_path(self.rule, self.name)

    @property
    def files(self) -> list[str]:
        """All files that are written for the job, relative to the results."""
        files = [*self.outputs, self.log, self.paths.get_benchmark_path(self.rule, self.name)]
        return [file.removeprefix(self.paths.join_path("")) for file in files]

    @property
    def changed_dependencies(self) -> list[str]:
        """The keys of `stamp` that differ from the record, or else "code" for a changed import."""
        record = self.record
        if changed := [key for key, value in self.stamp.items() if record.stamp.get(key) != value]:
            return changed
        is_current = all(compute_import_digest(name) == d for name, d in record.imports.items())
        return [] if is_current else ["code"]

    @property
    def is_stale(self) -> bool:
        return bool(self.changed_dependencies)

    def reject_foreign_files(self) -> None:
        """Raise InputError if the job would overwrite a file that crossfold did not write."""
        for file in sorted(set(self.files) - set(self.record.files)):
            path = Path(self.paths.join_path(file))
            is_empty_log = file.startswith("logs/") and path.is_file() and not path.stat().st_size
            if path.exists() and not is_empty_log:
                raise InputError(
                    f"{path} would be overwritten, and crossfold has no record of writing it. "
                    "Move it, or change `results`."
                )

    def run(self, stage: Callable[..., object] | None = None, **options: Any) -> None:
        """Call `stage`, by default the job's own, and record the outcome. Errors are re-raised."""
        self.write_record()
        start_time = time.perf_counter()
        upstream = [JobRecord.read(path) for path in self.upstream_records]
        inherited = merge_imports(record.imports for record in upstream)
        imports: dict[str, str] = {}
        import_log = Path(self.record_path).with_suffix(".imports").absolute()
        checkpoints = import_log.with_suffix(".checkpoints")
        try:
            if self.model and (errors := [record.error for record in upstream if record.error]):
                raise InputError(errors[0])
            arguments = self._extend_arguments(inherited) | options
            with record_imports(self.references, import_log) as (log_id, imports):
                resume_key = self.stamp | inherited | {"import_log": log_id}
                if self.rule == "tune":
                    arguments["stamp"] = resume_key
                directory = checkpoints / compute_digest(resume_key)
                with override_training_options(checkpoint_directory=directory):
                    (stage or import_reference(self.stage))(paths=self.paths, **arguments)
        except (Exception, SystemExit) as error:
            self.write_record(error=self._describe_error(error), imports=inherited | imports)
            raise
        shutil.rmtree(checkpoints, ignore_errors=True)
        self.write_record(
            stamp=self.stamp,
            imports=merge_imports([inherited, imports]),
            seconds=round(time.perf_counter() - start_time, 2),
            megabytes=round(get_peak_megabytes()),
        )

    def write_record(self, **outcome: Any) -> None:
        self.owner.write(self.paths)
        JobRecord(sorted({*self.record.files, *self.files}), **outcome).write(self.record_path)

    def write_empty_outputs(self) -> None:
        """For a failed model: an archive holds the error. The next run retries the job."""
        import pandas as pd

        for path in self.outputs:
            if path.endswith(".parquet"):
                write_parquet(pd.DataFrame(), path)
            else:
                write_text(self.record.error if path.endswith(".zip") else "[]", path)

    def _extend_arguments(self, imports: dict[str, str]) -> dict[str, Any]:
        """Add `imports` to the argument `archive`, and its new files to the record."""
        if "archive" not in self.arguments:
            return self.arguments
        archive = self.arguments["archive"].add_imports(imports)
        extended = replace(self, outputs=archive.list_files(self.paths))
        extended.reject_foreign_files()
        extended.write_record()
        return self.arguments | {"archive": archive}

    def _describe_error(self, error: BaseException) -> str:
        if isinstance(error, InputError) or (isinstance(error, OSError) and error.filename):
            return str(error)
        return f"{type(error).__name__}: {error} (the traceback is in {self.log})"
