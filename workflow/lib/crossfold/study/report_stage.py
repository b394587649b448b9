"""Write the verdicts of all tasks, and the whole study on one page."""

from dataclasses import astuple
from pathlib import Path
from typing import Any

import pandas as pd

from crossfold.core.files import write_json, write_text
from crossfold.evaluation.findings import Findings, load_record
from crossfold.evaluation.paths import ResultPaths
from crossfold.evaluation.runs import SkipRecord
from crossfold.evaluation.task import Paper
from crossfold.evaluation.verdicts import CLAIM_COLUMNS
from crossfold.reporting.formats import write_csv
from crossfold.reporting.overview import summarise_task
from crossfold.reporting.report import render_report
from crossfold.reporting.task_report import create_task_report
from crossfold.study.archive import StudyArchive
from crossfold.study.provenance import build_job_cost_tables, build_software_table
from crossfold.study.rerun import write_archive

FIELDS_BY_TABLE = {name: name for name in ("robustness", "slices", "seeds", "published")}
FIELDS_BY_TABLE |= {"tuning": "trials", "cost": "costs"}


def run_report_stage(
    *,
    paths: ResultPaths,
    papers: dict[str, Paper | None],
    missing: list[SkipRecord],
    config: dict[str, Any],
    archive: StudyArchive,
) -> None:
    """`papers` is keyed by task, and `missing` lists the datasets that were skipped."""
    findings = [load_record(Findings, paths.get_findings_path(task)) for task in papers]
    skips = [*missing, *(skip for each in findings for skip in each.skipped)]
    failures = [failure for each in findings for failure in each.failed]
    skipped = pd.DataFrame(map(astuple, skips + failures), columns=["dataset", "what", "why"])
    tables = {
        "skipped": skipped,
        "claims": pd.concat(f.claims.reindex(columns=CLAIM_COLUMNS) for f in findings),
    }
    for name, field in FIELDS_BY_TABLE.items():
        tables[name] = pd.concat(getattr(each, field) for each in findings)
    for name, table in tables.items():
        write_csv(table, paths.join_path("tables", f"{name}.csv"))
    write_json(list(papers), paths.join_path("work/tasks.json"))
    write_json([w for each in findings for w in each.warnings], paths.get_warnings_path())
    write_json([summarise_task(each) for each in findings], paths.get_leaders_path())
    write_archive(archive, findings, paths)
    reports = [create_task_report(each, papers[each.outline.task]) for each in findings]
    provenance = [build_software_table(archive.packages), *build_job_cost_tables(paths)]
    figure_directory = Path(paths.join_path("figures"))
    page = render_report(reports, skipped[: len(skips)], config, provenance, figure_directory)
    write_text(page, paths.join_path("report.html"))
