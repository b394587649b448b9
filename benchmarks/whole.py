"""The wall time of the default study, and of one query by the command."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from shutil import rmtree
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

import yaml

from benchmarks.table import Row, format_seconds
from crossfold import storage

QUERY_COUNT = 9


def run_benchmark(data: Path | None) -> Iterator[Row]:
    with TemporaryDirectory() as name:
        directory = Path(name)
        yield Row("The default study, first run", format_seconds(_time_command(directory, "run")))
        rmtree(directory / "results")
        for case in "… with compiled kernels", "… with nothing to do":
            yield Row(case, format_seconds(_time_command(directory, "run")))
        yield from _time_queries(directory, _create_study(data))


def _time_queries(directory: Path, study: dict[str, Any]) -> Iterator[Row]:
    (directory / "study.yaml").write_text(yaml.safe_dump(study))
    for task, model in ("tagging", "ranker"), ("tagging", "pitf"), ("cross_network", "ranker"):
        path, is_tagging = f"{task}-{model}.model", task == "tagging"
        options = "--dataset", task, "--model", model, "--output", path, "--no-tune"
        _time_command(directory, "fit", "study.yaml", *options)
        fitted = storage.load(directory / path)["model"]
        query = ["recommend", path, "--user", fitted.users.ids[0]]
        query += ["--item", fitted.items.ids[0]] * is_tagging
        seconds = median(_time_command(directory, *query) for _ in range(QUERY_COUNT))
        case = f"One query by the command: `{model}` for {'tags' if is_tagging else 'items'}"
        yield Row(case, format_seconds(seconds))


def _create_study(data: Path | None) -> dict[str, Any]:
    """Each task has one dataset, which has the task's name."""
    tags = networks = {"format": "simulated"}
    if data:
        tags = {"format": "hetrec", "path": f"{data}/hetrec2011-lastfm-2k"}
        files = {"source": "source.parquet", "target": "target.csv.gz", "items": "items.csv.gz"}
        networks = {name: f"{data}/congress/{file}" for name, file in files.items()}
        networks["start"] = "2021-03-01"
    datasets = {"tagging": tags, "cross_network": networks}
    return {task: {"datasets": {task: dataset}} for task, dataset in datasets.items()}


def _time_command(directory: Path, *arguments: str) -> float:
    """Run crossfold in `directory`, with a kernel cache there that starts empty."""
    environment = os.environ | {"NUMBA_CACHE_DIR": str(directory / "kernels")}
    command = [sys.executable, "-m", "crossfold", *arguments]
    start = time.perf_counter()
    subprocess.run(command, cwd=directory, env=environment, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start
