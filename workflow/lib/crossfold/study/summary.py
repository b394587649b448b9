"""A finished study's verdicts and main figures as a Markdown page."""

import shutil
from collections.abc import Iterator
from html import escape
from itertools import chain
from pathlib import Path

import pandas as pd

from crossfold.api.tasks import BUILTIN_TASKS
from crossfold.core.checksum import compute_checksum
from crossfold.core.files import read_json, write_text
from crossfold.errors import InputError
from crossfold.evaluation.claims import PRIMARY
from crossfold.evaluation.findings import Findings, load_record
from crossfold.evaluation.paths import ResultPaths
from crossfold.reporting.claims import list_claim_results
from crossfold.reporting.formats import escape_markdown, format_markdown
from crossfold.reporting.html import Block, Heading, WarningBlock
from crossfold.reporting.report import VERDICT_RULE, iter_caveat_blocks, iter_warning_blocks
from crossfold.reporting.table import ReportTable
from crossfold.reporting.task_report import TaskReport, create_task_report
from crossfold.study.ablations.findings import AblationFindings
from crossfold.study.ablations.report import build_ablation_tables
from crossfold.study.summary_tables import (
    build_dataset_table,
    build_other_claims_table,
    build_primary_table,
)

INTRODUCTION = (
    "Written by `crossfold summarise` from a finished study, whose `report.html` has every figure "
    "and table, the settings and the provenance."
)


def write_summary(results: Path, page: Path) -> None:
    """Write `page`, and copy the figures that it shows into `figures` beside it."""
    if not (results / "work/tasks.json").exists():
        raise InputError(f"{results} holds no finished study: give a study's `results` directory.")
    if page.exists() and INTRODUCTION.encode() not in page.read_bytes():
        raise InputError(f"{page} exists, and this command did not write it. Give another name.")
    paths = ResultPaths(str(results))
    papers = {name: task.paper for name, task in BUILTIN_TASKS.items()}
    tasks = read_json(results / "work/tasks.json")
    findings = {task: load_record(Findings, paths.get_findings_path(task)) for task in tasks}
    reports = [create_task_report(findings[task], papers.get(task)) for task in tasks]
    skipped = pd.read_csv(results / "tables/skipped.csv", dtype="str", keep_default_na=False)
    warnings = iter_warning_blocks(list(findings.values()), skipped)
    details: dict[str, list[Block]] = {"Warnings, and what was not run": list(warnings)}
    for report in (each for each in reports if each.has_results):
        details[report.outline.title] = list(report.iter_summary_blocks(paths))
    details["Ablations"] = list(_iter_ablation_blocks(paths))
    for block in chain(*details.values()):
        if isinstance(block, Path):
            _reject_foreign_figure(results / "figures" / block, page)
    lines = ["# Results", INTRODUCTION]
    for title, blocks in _build_verdict_sections(reports).items():
        lines += [f"## {title}", *(_format_block(block, results, page) for block in blocks)]
    lines.append("## Details")
    for title, blocks in details.items():
        if parts := [_format_block(b, results, page) for b in blocks if b != Heading(title)]:
            lines += [f"<details><summary>{escape(title)}</summary>", *parts, "</details>"]
    write_text("\n\n".join(lines) + "\n", page)


def _build_verdict_sections(reports: list[TaskReport]) -> dict[str, list[Block]]:
    """Return the sections that have claims. The first ends with the caveats and the rule."""
    by_dataset: list[Block] = []
    others: list[Block] = []
    for report in reports:
        results = list_claim_results(report.findings)
        if claims := [result for result in results if result.family == PRIMARY]:
            by_dataset += [Heading(report.title), build_dataset_table(claims, report.outline)]
        if claims := [result for result in results if result.family != PRIMARY]:
            others += [Heading(report.title), build_other_claims_table(claims, report.outline)]
    notes = [*iter_caveat_blocks(*(report.outline for report in reports)), VERDICT_RULE]
    if not by_dataset:
        return {"Verdicts": [*notes, *others]}
    primary = build_primary_table([report.findings for report in reports])
    sections = {"Primary claims": [primary, *notes], "On each dataset": by_dataset}
    return sections | ({"Other claims": others} if others else {})


def _iter_ablation_blocks(paths: ResultPaths) -> Iterator[Block]:
    if Path(paths.get_findings_path("ablations")).exists():
        ablations = load_record(AblationFindings, paths.get_findings_path("ablations"))
        if ablations.main != compute_checksum(paths.get_findings_path("cross_network")):
            raise InputError("The ablations are older than the study: run `ablations` again.")
        tables = build_ablation_tables(ablations)
        yield from (Path("ablations.png"), tables["ablations"])
        yield from (Path("sensitivity.png"), tables["topic_models"])


def _reject_foreign_figure(figure: Path, page: Path) -> None:
    """Raise InputError if copying `figure` would replace a file that `page` does not show."""
    copy = page.parent / "figures" / figure.name
    was_shown = page.exists() and f"](figures/{figure.name})".encode() in page.read_bytes()
    if copy.exists() and not was_shown and copy.read_bytes() != figure.read_bytes():
        raise InputError(f"{copy} exists, and is not in {page}. Put the page in another directory.")


def _format_block(block: Block, results: Path, page: Path) -> str:
    match block:
        case Heading(title):
            return f"### {escape_markdown(title)}"
        case WarningBlock(message):
            return f"> {escape_markdown(message)}"
        case ReportTable():
            return format_markdown(block).strip()
        case Path():
            source, copy = results / "figures" / block, page.parent / "figures" / block
            if source.resolve() != copy.resolve():
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(source, copy)
            return f"![{block.stem}](figures/{block})"
    return escape_markdown(block)
