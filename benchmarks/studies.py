"""Timing whole studies through Snakemake, as a user runs them."""

import subprocess
import sys
import time
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from crossfold.data.simulate import START_DATE
from crossfold.data.simulate_networks import NetworkSimulator
from crossfold.evaluation.paths import ResultPaths
from crossfold.study.job_records import read_job_costs
from crossfold.study.package_paths import WORKFLOW_ROOT

PAPER_MODELS = ["timepop", "tbknn", "timemf", "unified", "acnrs", "proposed"]
PAPER_SIZE = {"users": 3134, "items": 13_238, "interactions": 137_000, "posts": 3_000_000}


class Cost(NamedTuple):
    seconds: float
    jobs: dict[str, tuple[float, float]]  # each job's seconds, after imports, and megabytes

    @property
    def megabytes(self) -> float:
        return max(megabytes for _, megabytes in self.jobs.values())


def time_snakemake(directory: Path, *options: str) -> float:
    start = time.perf_counter()
    command = [sys.executable, "-m", "snakemake", *options, "--cores", "2"]
    subprocess.run(command, cwd=directory, check=True, capture_output=True)
    return time.perf_counter() - start


def run_study(directory: Path, study: dict[str, Any], *options: str) -> Cost:
    """Run an untuned study in `directory`, on two cores."""
    (directory / "study.yaml").write_text(yaml.safe_dump({"tune": False} | study))
    workflow = ["--configfile", "study.yaml", "--snakefile", str(WORKFLOW_ROOT / "Snakefile")]
    seconds = time_snakemake(directory, *options, *workflow)
    return Cost(
        seconds,
        {job: (s, mb) for job, s, mb in read_job_costs(ResultPaths(str(directory / "results")))},
    )


def write_networks(directory: Path, size: dict[str, int]) -> dict[str, Any]:
    """Write simulated raw tables, so that reading them is timed too."""
    tables = NetworkSimulator(**size, themes=60).generate_tables()
    files = {name: f"{name}.parquet" for name in ("source", "target", "items")}
    for file, table in zip(files.values(), tables, strict=True):
        table.to_parquet(directory / file)
    return {"simulated": files | {"start": START_DATE}}
