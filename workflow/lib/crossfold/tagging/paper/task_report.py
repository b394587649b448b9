"""The FoldCons paper's part of the results."""

from collections.abc import Iterator
from pathlib import Path

from matplotlib.figure import Figure

from crossfold.evaluation.paths import ResultPaths
from crossfold.reporting.html import Block, CollapsedBlock, Heading, build_selector
from crossfold.reporting.labels import format_dataset_label
from crossfold.reporting.table import ReportTable
from crossfold.reporting.task_report import TaskReport
from crossfold.tagging.paper.figures import iter_paper_figures
from crossfold.tagging.paper.glossary import PCM_TERM, VARIANT_TERMS
from crossfold.tagging.paper.tables import build_paper_tables

RECONSTRUCTION_NOTE = (
    "The confidence measure (PCM) is reconstructed from the paper's prose, and multiplying scores "
    "depends on their scale. These are the gains of each variant."
)


class FoldConsReport(TaskReport):
    paper_terms = (PCM_TERM, *VARIANT_TERMS.values())

    def build_tables(self) -> dict[str, ReportTable]:
        return super().build_tables() | build_paper_tables(self.findings)

    def iter_figures(self) -> Iterator[tuple[str, Figure]]:
        yield from super().iter_figures()
        yield from iter_paper_figures(self.findings)

    def iter_paper_blocks(self) -> Iterator[Block]:
        meanings = {term.name: term.meaning for term in self.paper_terms}
        variants = RECONSTRUCTION_NOTE, meanings, Path("foldcons_variants.png")
        title = "FoldCons: the gain of each variant"
        yield CollapsedBlock(title, [*variants, self.tables["foldcons_variants"]])
        panels = {
            format_dataset_label(dataset, self.outline): list(self._iter_dataset_blocks(dataset))
            for dataset in self.findings.facts
        }
        title = "FoldCons: the paper's figures and tables"
        yield CollapsedBlock(
            title, [build_selector("Dataset", panels), self.tables["tagging_datasets"]]
        )

    def _iter_dataset_blocks(self, dataset: str) -> Iterator[Block]:
        yield from (Path(f"{dataset}-foldcons.png"), self.tables[f"{dataset}-foldcons"])
        examples = self.findings.paper["examples"]
        if len(lists := examples[examples["dataset"] == dataset]):
            caption = f"The first lists of {lists['model'].iloc[0]} that plain FoldCons changes."
            formatted = lists.drop(columns=["dataset", "model"]).rename(columns=str.capitalize)
            yield ReportTable(caption, lists, formatted)

    def iter_summary_blocks(self, paths: ResultPaths) -> Iterator[Block]:
        yield from super().iter_summary_blocks(paths)
        yield Heading("The variants of FoldCons")
        yield from (RECONSTRUCTION_NOTE, Path("foldcons_variants.png"))
