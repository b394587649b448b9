"""The measured peak memory of item models' jobs against its estimate, on simulated data."""

import multiprocessing
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.table import Row
from crossfold.core.resource_usage import get_cpu_seconds, get_peak_megabytes
from crossfold.cross_network.memory import estimate_job_megabytes
from crossfold.cross_network.memory_plan import get_data_shape
from crossfold.data.simulate_networks import NetworkSimulator
from crossfold.evaluation.artifact_store import ArtifactStore
from crossfold.evaluation.fitting import fit_groups
from crossfold.study.job import Job
from crossfold.study.jobs import JobGraph
from crossfold.study.plan import DEFAULT_MEMORY_LIMIT, Study

LARGE = {"users": 200_000, "items": 100_000, "interactions": 10_000_000, "posts": 200_000}
QUERY_COUNT = 1000  # the lists of all users are measured once, since they cost any model the same
ONE_PASS = {"passes": 1}  # which reaches the peak
TABLES = ["source", "target", "items"]
ID_MODELS = {"popular": {}, "ials": ONE_PASS, "bpr": {"epochs": 1}, "timemf": ONE_PASS}
ID_MODELS |= {name: {} for name in ("itemknn", "tbknn", "rp3beta", "gfcf", "slist", "ease")}
ID_MODELS |= {"ranker": {}}
TEXT_MODELS = {"timepop": {}, "content": {}, "text_knn": {}, "cmf": ONE_PASS, "emcdr": ONE_PASS}
TOPIC_MODELS = dict.fromkeys(["unified", "acnrs", "proposed", "proposed_as_printed"], ONE_PASS)
# By label: the tables and the models. Topics are fitted only if one of the models reads them.
STUDIES: dict[str, tuple[list[str], dict[str, Any]]] = {
    "ids and times": (["target"], ID_MODELS),
    "texts": (TABLES, TEXT_MODELS),
    "topics": (TABLES, TOPIC_MODELS),
}


def run_benchmark(data: Path | None) -> Iterator[Row]:
    with TemporaryDirectory() as directory, chdir(directory):
        call_in_child(write_tables, LARGE)
        for label, (tables, models) in STUDIES.items():
            yield from measure_study(label, tables, models)


def measure_study(label: str, tables: list[str], models: dict[str, Any]) -> Iterator[Row]:
    config = {
        "datasets": {"d": {name: f"{name}.parquet" for name in tables}},
        "experiments": ["leave_last_out"],
        "topics": {"settings": {"sweeps": 2}},
        "models": [{"name": name, "settings": settings} for name, settings in models.items()],
    }
    study = {"tune": False, "memory_limit": 100, "cross_network": config}
    jobs, shape = call_in_child(plan_jobs, study)[0]
    for job in jobs:
        if job.rule != "fit":
            _, megabytes, seconds = call_in_child(job.run)
            yield Row(f"The job `{job.rule}`, {label}", f"{megabytes:,.0f} MB, {seconds:.0f} s")
            continue
        query_count = shape["queries"] if job.model == "popular" else QUERY_COUNT
        arguments = job.arguments["model_config"], shape | {"queries": query_count}
        estimate = estimate_job_megabytes(*arguments, False, job.arguments["task"].depth)[0]
        if estimate > DEFAULT_MEMORY_LIMIT * 1000:
            yield Row(f"`{job.model}`, {label}", "refused", f"estimate {estimate:,.0f} MB")
            continue
        _, megabytes, seconds = call_in_child(fit_model, job, query_count)
        yield Row(
            f"`{job.model}`, {label}, {query_count:,} lists",
            f"{megabytes:,.0f} MB, {seconds:.0f} s",
            f"estimate {estimate:,.0f} MB",
            estimate / megabytes,
        )


def write_tables(size: dict[str, int]) -> None:
    tables = NetworkSimulator(**size, themes=60).generate_tables()
    for name, table in zip(TABLES, tables, strict=True):
        table.to_parquet(f"{name}.parquet")


def plan_jobs(config: dict[str, Any]) -> tuple[list[Job], dict[str, int]]:
    graph = JobGraph(Study(config))
    [section] = graph.study.sections.values()
    shape = get_data_shape(section.datasets["d"], section.topic_config, section.splits)
    fits = [job for job in graph.list_jobs("fit") if job.model in section.requested_models]
    return [*graph.list_jobs("read"), *graph.list_jobs("split"), *fits], shape


def fit_model(job: Job, query_count: int) -> None:
    task, runs, config, with_words = map(
        job.arguments.get, ("task", "runs", "model_config", "with_words")
    )
    known = ArtifactStore(job.paths).load_known(runs[0].split, with_words)
    known = known._replace(queries=known.queries.head(query_count))
    fit_groups(task, config, known, ["existing"], [], seed=1)


def call_in_child(function: Callable[..., Any], *arguments: Any) -> tuple[Any, float, float]:
    """Return the result, and the peak MB and CPU seconds of the new process that computed it."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(measure_call, function, *arguments).result()


def measure_call(function: Callable[..., Any], *arguments: Any) -> tuple[Any, float, float]:
    start, result = get_cpu_seconds(), function(*arguments)
    return result, get_peak_megabytes() * 2**20 / 1e6, get_cpu_seconds() - start
