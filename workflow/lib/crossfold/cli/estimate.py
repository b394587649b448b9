"""An estimate of a study's CPU time, scaled from timings on reference data."""

from crossfold.core.importing import import_reference
from crossfold.evaluation.model_entries import find_builtin_name
from crossfold.study.job import Job
from crossfold.study.jobs import JobGraph

JOB_OVERHEAD_SECONDS = 0.05  # CPU seconds for each job, in Snakemake
REFERENCE_TRIAL_COUNT = 24


def estimate_cpu_seconds(jobs: JobGraph, counts: dict[str, dict[str, int]]) -> list[float]:
    """Return an estimate for each stale job. `counts` is keyed by `task/dataset`."""
    stale = [job for job in jobs.values() if job.is_stale]
    return [JOB_OVERHEAD_SECONDS + _estimate_job_seconds(job, jobs, counts) for job in stale]


def _estimate_job_seconds(job: Job, jobs: JobGraph, counts: dict[str, dict[str, int]]) -> float:
    task, *path_parts = job.name.split("/")
    if not (section := jobs.study.sections.get(task)):
        return 0
    description, rule = import_reference(section.task.guide), job.rule
    if not path_parts:  # `judge` and `publish` take about as long for any dataset
        return len(section.datasets) * description.stage_seconds.get(rule, 0)
    if rule == "split" and job.arguments["split"].references:  # it fits topics of its own
        rule = "fit_topics"
    size = description.estimate_size(data_counts := counts[f"{task}/{path_parts[0]}"], rule)
    size = max(size, size**0.5)  # on small data, fixed costs weigh more
    if rule not in ("fit", "tune"):
        return size * description.stage_seconds.get(rule, 0)
    model = section.models[path_parts[-1]]
    if not model.model_config:
        return 0
    name, timings = find_builtin_name(section.task, model.model_config), description.model_seconds
    fit_seconds, tune_seconds = timings.get(name, timings.get("", (0, 0)))
    tune_seconds *= jobs.study.trial_count / REFERENCE_TRIAL_COUNT
    inversion_seconds = description.estimate_inversion_seconds(name, data_counts)
    if rule == "fit":
        return size * fit_seconds + inversion_seconds
    return size * tune_seconds + jobs.study.trial_count * inversion_seconds
