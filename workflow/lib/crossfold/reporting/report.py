"""The sections of report.html, in order."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd
import yaml

from crossfold.evaluation.findings import Findings
from crossfold.evaluation.records import DIVERGED
from crossfold.evaluation.runs import SectionOutline
from crossfold.reporting import overview, tables
from crossfold.reporting.citations import format_bibliography
from crossfold.reporting.claims import VERDICT_RULE
from crossfold.reporting.glossary import GENERAL_TERMS
from crossfold.reporting.html import (
    Block,
    CollapsedBlock,
    Columns,
    CopyBlock,
    Heading,
    Selector,
    TermScope,
    WarningBlock,
    collapse_table,
    render_page,
)
from crossfold.reporting.labels import format_count, format_dataset_label, join_words
from crossfold.reporting.pairs import build_pair_explorer
from crossfold.reporting.table import ReportTable
from crossfold.reporting.task_report import TaskReport

CAVEATS = {
    "simulated": "Simulated data, which is no evidence on a paper's claim",
    "stand-in": "Stand-ins, which are not the paper's own data",
}
MAX_OPEN_WARNINGS = 2


def render_report(
    pages: list[TaskReport],
    skipped: pd.DataFrame,
    config: dict[str, Any],
    provenance: list[ReportTable],
    figure_directory: Path,
) -> str:
    """Return the HTML page. `provenance` follows the study's `config` and its data tables."""
    findings = [page.findings for page in pages]
    scored = [page for page in pages if page.leaderboards]
    explorer = build_pair_explorer([(page.findings, page.leaderboards) for page in scored])
    panels = {page.outline.title: page.list_leaderboard_panels() for page in scored}
    claims = [TermScope(p.terms, blocks) for p in pages if (blocks := p.list_claim_blocks())]
    sections: dict[str, list[Block]] = {
        "Summary": list(_iter_summary_blocks(pages, skipped)),
        "Leaderboards": [Selector("Dataset", panels)] if panels else [],
        "Compare": [explorer] if explorer else [],
        "Claims": [VERDICT_RULE, *claims] if claims else [],
        "Details": [TermScope(page.terms, list(page.iter_task_blocks())) for page in scored],
        "For a paper": list(_iter_export_blocks(scored)),
        "Provenance": list(_iter_provenance_blocks(findings, config, provenance)),
        "Terms": list(_iter_glossary_blocks(scored)),
    }
    title = config.get("title") or " and ".join(page.outline.title for page in pages).capitalize()
    filled = {name: blocks for name, blocks in sections.items() if blocks}
    return render_page(title, filled, figure_directory, overview.describe_scope(findings))


def _iter_summary_blocks(pages: list[TaskReport], skipped: pd.DataFrame) -> Iterator[Block]:
    findings = [page.findings for page in pages]
    warnings = list(iter_warning_blocks(findings, skipped))
    if len(warnings) <= MAX_OPEN_WARNINGS:
        yield from warnings
    else:
        failed = dict.fromkeys(failure.what for each in findings for failure in each.failed)
        title = format_count(len(warnings), "warning")
        title += f", and no results for {join_words(failed)} on some data" if failed else ""
        yield CollapsedBlock(title, warnings, is_printed=True)
    leaders: list[Block] = [
        TermScope(page.terms, [overview.build_leader_table(page.findings, page.leaderboards)])
        for page in pages
        if page.leaderboards
    ]
    terms = {term.name: term for page in pages for term in page.terms}
    claims = list(overview.iter_claim_summary_blocks(findings))
    columns = [[Heading("Which model leads, and how surely?"), *leaders]] if leaders else []
    yield Columns(columns + [[TermScope(list(terms.values()), claims)]] * bool(claims))


def _iter_export_blocks(pages: list[TaskReport]) -> Iterator[Block]:
    for page in pages:
        yield TermScope(page.terms, list(page.iter_export_blocks()))
    papers = [page.paper_name for page in pages if page.has_paper]
    if bibtex := format_bibliography([page.findings for page in pages], papers):
        yield Heading("References")
        title = "BibTeX for the datasets and models"
        yield CollapsedBlock(title, [CopyBlock(bibtex + "\n", "references.bib")])


def _iter_provenance_blocks(
    findings: list[Findings], config: dict[str, Any], provenance: list[ReportTable]
) -> Iterator[Block]:
    """`crossfold compare` reads these blocks back by their titles."""
    study = yaml.safe_dump(config, sort_keys=False, allow_unicode=True)
    yield CollapsedBlock("The study", [CopyBlock(study)])
    panels = {each.outline.title: list(_iter_data_panels(each)) for each in findings}
    yield CollapsedBlock("The data's checksums and counts", [Selector("Dataset", panels)])
    yield from map(collapse_table, provenance)


def _iter_data_panels(findings: Findings) -> Iterator[CollapsedBlock]:
    for name, metadata in findings.facts.items():
        rows = [(f"SHA-256 of {file}", digest) for file, digest in metadata.checksums.items()]
        rows += [(label, f"{count:,}") for label, count in metadata.counts.items()]
        caption = f"Data: {format_dataset_label(name, findings.outline)}"
        blocks: list[Block] = [tables.build_text_table(caption, rows, ["What", "Value"])]
        if entry := findings.catalog.get(name):
            check = "pinned checksums" if entry.is_verified else "counts alone"
            blocks.append(
                {
                    "Catalog entry": f"{entry.name}: {entry.title} (verified by {check})",
                    "Terms of use": entry.terms,
                    "Cite": " ".join(text for text, _ in entry.citations),
                }
            )
        yield CollapsedBlock(caption, blocks)


def _iter_glossary_blocks(pages: list[TaskReport]) -> Iterator[Block]:
    """On paper these replace the terms under each table."""
    groups = {"Verdicts, metrics and marks": GENERAL_TERMS}
    groups |= {f"{page.outline.title}: models and variants": page.terms for page in pages}
    for title, terms in groups.items():
        yield CollapsedBlock(title, [{term.name: term.meaning for term in terms}], is_printed=True)


def iter_warning_blocks(findings: list[Findings], skipped: pd.DataFrame) -> Iterator[WarningBlock]:
    yield from (WarningBlock(text) for each in findings for text in each.failures_and_warnings)
    for each in (each for each in findings if "status" in each.results):
        rows = each.results[each.results["model"].isin(each.outline.labels)]
        diverged = rows[rows["status"] == DIVERGED].groupby("model", sort=False)["dataset"]
        for model, datasets in diverged.unique().items():
            names = join_words(datasets)
            yield WarningBlock(f"{model} diverged on {names}: its numbers overflowed.")
    skip_groups = defaultdict(list)
    for (dataset, reason), rows in skipped.groupby(["dataset", "why"], sort=False):
        skip_groups[", ".join(rows["what"]), reason].append(dataset)
    for (subject, reason), datasets in skip_groups.items():
        yield WarningBlock(f"Not run on {join_words(datasets)}: {subject}. {reason}")


def iter_caveat_blocks(*outlines: SectionOutline) -> Iterator[Block]:
    kinds = [pair for outline in outlines for pair in outline.kinds.items()]
    for kind, caveat in CAVEATS.items():
        if names := [name for name, dataset_kind in kinds if dataset_kind == kind]:
            yield WarningBlock(f"{caveat}: {', '.join(names)}.")
