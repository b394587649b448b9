"""The report's provenance: software versions and job costs."""

import platform
import subprocess

import pandas as pd

from crossfold.core.libraries import get_package_version
from crossfold.evaluation.paths import ResultPaths
from crossfold.reporting.table import ReportTable
from crossfold.reporting.tables import build_text_table
from crossfold.study.job_records import read_job_costs
from crossfold.study.package_paths import WORKFLOW_ROOT, get_version
from crossfold.topics.optional import has_gensim

LIBRARIES = ["snakemake", "numpy", "scipy", "pandas", "pyarrow", "numba", "matplotlib"]
SLOWEST_JOB_COUNT = 20


def build_software_table(packages: list[str]) -> ReportTable:
    """Tabulate the versions of crossfold's libraries, and of the `packages` of user models."""
    names = [*LIBRARIES, *["gensim"] * has_gensim(), *packages]
    rows = {"commit": get_commit(), "python": platform.python_version(), "crossfold": get_version()}
    rows |= {name: get_package_version(name) for name in names}
    return build_text_table("Software", list(rows.items()), ["Name", "Version"])


def build_job_cost_tables(paths: ResultPaths) -> list[ReportTable]:
    jobs = pd.DataFrame(list(read_job_costs(paths)), columns=["Job", "Seconds", "Peak MB"])
    jobs = jobs.astype({"Seconds": float})
    rules = jobs.groupby(jobs["Job"].str.replace(r"/.*", "", regex=True).rename("Rule"))
    totals = rules.agg(Jobs=("Job", "size"), Seconds=("Seconds", "sum"), MB=("Peak MB", "max"))
    totals = totals.round(1).rename(columns={"MB": "Peak MB"}).reset_index()
    caption = "Time by rule, without imports"
    slowest = jobs.nlargest(SLOWEST_JOB_COUNT, "Seconds")
    return [ReportTable(caption, totals, totals), ReportTable("The slowest jobs", slowest, slowest)]


def get_commit() -> str:
    if not (WORKFLOW_ROOT / ".git").exists():
        return "unknown: not run from a git checkout"
    command = ["git", "-C", str(WORKFLOW_ROOT), "describe", "--always", "--dirty", "--abbrev=12"]
    try:
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()
    except OSError, subprocess.CalledProcessError:
        return "unknown: git describe failed"
