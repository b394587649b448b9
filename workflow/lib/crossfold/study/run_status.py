"""The messages of a run, and the notice that marks the previous report as outdated."""

import os
from collections import Counter
from pathlib import Path

from crossfold.core.files import read_json, write_text
from crossfold.study.jobs import JobGraph

OUTDATED = (
    '<p class="notice">This report is out of date: the study, its data or its code has changed, '
    "and the run since has not finished.</p>"
)


def mark_report_outdated(jobs: JobGraph) -> None:
    report, page = jobs["report", "report"], Path(jobs.paths.join_path("report.html"))
    if page.exists() and report.is_stale:
        report.reject_foreign_files()
        if OUTDATED not in (text := page.read_text(encoding="utf-8")):
            report.write_record()
            write_text(text.replace("<body>", f"<body>\n{OUTDATED}", 1), page)


def list_failures(jobs: JobGraph) -> list[str]:
    """Return the distinct error messages in the jobs' records."""
    errors = [(job.model, error) for job in jobs.values() if (error := job.record.error)]
    return list(dict.fromkeys(f"{model} failed: {e}" if model else e for model, e in errors))


def list_warnings(jobs: JobGraph) -> list[str]:
    """Return the report's warnings, if it is up to date."""
    path = jobs.paths.get_warnings_path()
    return read_json(path) if os.path.exists(path) and not jobs["report", "report"].is_stale else []


def list_changes(jobs: JobGraph) -> list[str]:
    """Return why finished jobs must rerun. Snakemake reports only that they are forced."""
    counts: Counter[tuple[str, str]] = Counter()
    for job in jobs.values():
        if job.record.stamp and "inputs" not in (changed := job.changed_dependencies):
            counts.update((job.rule, part) for part in changed)
    return [f"the {part} changed for {n} `{rule}` job(s)" for (rule, part), n in counts.items()]
