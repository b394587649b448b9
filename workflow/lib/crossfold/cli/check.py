"""`crossfold check`: a study's validity, planned runs and data counts."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby
from pathlib import Path
from typing import Any

from snakemake.utils import available_cpu_count

from crossfold.api.section import TaskSection
from crossfold.cli.estimate import estimate_cpu_seconds
from crossfold.core.importing import import_reference
from crossfold.core.machine_memory import get_memory_budget
from crossfold.cross_network.plan import check_topic_library
from crossfold.errors import InputError, prefix_errors
from crossfold.evaluation.artifact_store import ArtifactStore
from crossfold.evaluation.dataset_config import DatasetConfig
from crossfold.evaluation.fitting import read_external_lists
from crossfold.evaluation.metric_names import check_metric_lengths, check_test_size
from crossfold.evaluation.records import LISTED_LABEL
from crossfold.evaluation.runs import ALL_USERS_GROUP
from crossfold.study.jobs import JobGraph
from crossfold.study.plan import Study
from crossfold.study.progress import format_duration
from crossfold.study.validation import read_study_file


def iter_check_lines(path: Path) -> Iterator[str]:
    """Yield the outcome, the estimated duration, the warnings, the plan and the counts."""
    study = Study(read_study_file(path), [path])
    check_topic_library(study.config)
    warnings = [f"Leaving out {skip.dataset}: {skip.why}" for skip in study.missing_datasets]
    plans, details, counts = [], [], {}
    for name, section in study.sections.items():
        tuned = f", tuned in up to {study.trial_count} trials" * bool(section.tuned_models)
        plans.append(f"{name}, on {section.metric}{tuned}: {', '.join(section.models)}")
        for data in section.datasets.values():
            if pending := ", ".join(data.pending_downloads):
                plans.append(f"  {data.name}: not checked, as the download cache lacks {pending}")
                continue
            dataset_warnings, dataset_counts = _inspect_dataset(section, data)
            counts[f"{name}/{data.name}"] = dataset_counts
            warnings += dataset_warnings
            splits = ", ".join(split.name for split in section.get_schedule(data).splits)
            plans.append(f"  {data.name} ({data.kind}), splits: {splits}")
            plans += _describe_memory(section, data)
            details.append(f"{name}, {data.name}:")
            for label, value in dataset_counts.items():
                details.append(f"  {label}: {value:{',' if isinstance(value, int) else ''}}")
            _require_list_files(section, data, path)
    duration = []
    if not study.list_pending_downloads():
        jobs = JobGraph(study)
        for job in jobs.values():
            job.reject_foreign_files()
        warnings += _check_external_lists(jobs)
        duration = [_describe_duration(estimate_cpu_seconds(jobs, counts))]
    plans.append(
        f"Local jobs will share {get_memory_budget() / 1000:.1f} GB of memory, unless "
        "`--resources mem_mb=N` sets another budget."
    )
    yield f"{path} is valid. Results will go to {study.paths.results}."
    yield from (*duration, *warnings, "", *plans, "", *details)


def _inspect_dataset(section: TaskSection, data: DatasetConfig) -> tuple[list[str], dict[str, Any]]:
    """Read `data`, and return its warnings and counts."""
    task, splits, skips = section.task, section.get_schedule(data).splits, section.list_skips(data)
    with prefix_errors(f"The dataset '{data.name}'"):
        if not splits:
            raise InputError(" ".join(f"No {skip.what}: {skip.why}" for skip in skips))
        loaded = import_reference(task.read)(section.get_read_spec(data))
        counts = import_reference(task.inspect)(loaded.content, splits) if task.inspect else {}
    test_sizes = counts.pop("test rows by group", None)
    if test_sizes is not None and (groups := {run.group for run in section.list_runs(data)}):
        served = (n for group, n in test_sizes.items() if groups & {group, ALL_USERS_GROUP})
        check_test_size(data.name, sum(served))
    warnings = filter(None, [*loaded.warnings, counts.pop("Warning", "")])
    lines = [f"Warning: {data.name}: {warning}" for warning in warnings]
    lines += [f"{data.name} skipped: {skip.what}. {skip.why}" for skip in skips]
    return lines, {**loaded.counts, **counts}


def _describe_memory(section: TaskSection, data: DatasetConfig) -> list[str]:
    estimates, names = section.get_memory_estimates(data), section.requested_models
    sizes = [
        f"{name} {'' if each.includes_model else 'at least '}{each.megabytes / 1000:.1f}"
        for name, each in estimates.items()
        if name in names
    ]
    return [f"    estimated GB for each job: {', '.join(sizes)}"] * bool(sizes)


def _describe_duration(seconds: list[float]) -> str:
    if not seconds:
        return "Its results are up to date."
    cores = available_cpu_count()
    duration = format_duration(max(sum(seconds) / cores, *seconds))
    return (
        f"Its {len(seconds)} jobs will take roughly {duration} on {cores} core{'s' * (cores > 1)}. "
        "The estimate assumes that your own models are fast."
    )


def _require_list_files(section: TaskSection, data: DatasetConfig, path: Path) -> None:
    for run in section.list_runs(data):
        table = section.models[run.model].get_lists_spec(run)
        if table and not Path(table["path"]).exists():
            raise InputError(
                f"{table['path']} does not exist. Export the splits with `crossfold run {path} "
                "splits`, and make the outside lists from them."
            )


def _check_external_lists(jobs: JobGraph) -> Iterator[str]:
    """Validate external lists against their splits as a run would, and yield warnings."""

    @lru_cache(maxsize=1)  # a dataset's splits follow each other
    def read_content(dataset: str) -> Any:
        arguments = jobs["read", dataset].arguments
        return import_reference(arguments["task"].read)(arguments["spec"]).content

    for split, split_jobs in groupby(jobs.list_jobs("fit"), lambda j: j.arguments["runs"][0].split):
        if not (fits := [job for job in split_jobs if job.arguments["external_lists"]]):
            continue
        task = fits[0].arguments["task"]
        if not jobs["split", split.path].is_stale:
            known = ArtifactStore(jobs.paths).load_known(split)
        elif not split.topics:
            known = import_reference(task.cut)(read_content(split.data_path), split, None).known
        else:
            for job in fits:
                yield f"The lists of {job.name} are not checked: export the splits first."
            continue
        section = jobs.study.sections[task.name]
        for group, table in (p for job in fits for p in job.arguments["external_lists"].items()):
            fit = read_external_lists(task, table, known, group)
            metrics = section.metric, *section.metrics
            check_metric_lengths(fit.max_k, metrics, f"The lists in {table['path']}")
            row_counts = dict(fit.row_counts)
            total = row_counts.pop(LISTED_LABEL)
            for reason, count in row_counts.items():
                if count:
                    yield f"Warning: in {table['path']}, {count:,} of {total:,} rows {reason}."
