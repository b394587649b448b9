"""The cross-network paper's part of the results."""

from collections.abc import Iterable, Iterator
from itertools import filterfalse, islice
from pathlib import Path

from matplotlib.figure import Figure

from crossfold.cross_network.breakdown_report import build_item_category_table, iter_cutoff_figures
from crossfold.cross_network.paper.figures import iter_paper_figures
from crossfold.cross_network.paper.glossary import TERMS
from crossfold.cross_network.paper.tables import build_paper_tables
from crossfold.cross_network.plan import (
    ITEM_TABLE,
    SECTION_3_FIGURES,
    get_cutoff_figure_name,
    get_result_figure_number,
)
from crossfold.evaluation.paths import ResultPaths
from crossfold.reporting.html import Block, CollapsedBlock, build_selector
from crossfold.reporting.labels import format_dataset_label, format_number
from crossfold.reporting.table import ReportTable
from crossfold.reporting.tables import build_text_table
from crossfold.reporting.task_report import TaskReport


class CrossNetworkReport(TaskReport):
    task_terms = TERMS

    def build_tables(self) -> dict[str, ReportTable]:
        item_table = {ITEM_TABLE: build_item_category_table(self.findings)}
        return super().build_tables() | build_paper_tables(self.findings) | item_table

    def iter_figures(self) -> Iterator[tuple[str, Figure]]:
        yield from super().iter_figures()
        yield from iter_paper_figures(self.findings)
        yield from iter_cutoff_figures(self.findings)

    def iter_detail_blocks(self) -> Iterator[Block]:
        panels: dict[str, list[Block]] = {}
        for dataset, experiments in self._list_experiments().items():
            blocks = panels[format_dataset_label(dataset, self.outline)] = []
            if not experiments[-1].isdigit() and len(experiments) > 1:
                first = "the paper's experiments" if experiments[0].isdigit() else experiments[0]
                blocks.append(f"Verdicts rest on {first}, unless a claim names a protocol.")
            blocks += self._iter_figure_paths(dataset, filterfalse(str.isdigit, experiments))
            blocks.append(build_item_category_table(self.findings, dataset))
        title = "The experiments: periods, and items that no model can list"
        yield CollapsedBlock(title, [self.tables["table1"], build_selector("Dataset", panels)])

    def iter_paper_blocks(self) -> Iterator[Block]:
        panels = {
            format_dataset_label(dataset, self.outline): list(
                self._iter_dataset_blocks(dataset, names)
            )
            for dataset, names in self._list_experiments().items()
        }
        yield CollapsedBlock("The paper's figures and tables", [build_selector("Dataset", panels)])

    def _iter_dataset_blocks(self, dataset: str, experiments: list[str]) -> Iterator[Block]:
        yield from self._iter_figure_paths(dataset, filter(str.isdigit, experiments))
        yield self.tables[f"{dataset}-table2"]
        if experiments[0].isdigit():
            topics = self.findings.paper["topics"].query("dataset == @dataset")
            coherence = format_number(topics["coherence"].iloc[0], ".2f")
            caption = f"The topics' top words (UMass coherence {coherence})"
            words = topics.loc[topics["words"] != "", ["topic", "words"]].values
            figures = (Path(f"{dataset}-figure{number}.png") for number in SECTION_3_FIGURES)
            table = build_text_table(caption, words, ["Topic", "Words"])
            yield CollapsedBlock("The topics of the two networks", [*figures, table])

    def iter_summary_blocks(self, paths: ResultPaths) -> Iterator[Block]:
        yield from super().iter_summary_blocks(paths)
        for dataset, experiments in self._list_experiments().items():
            yield from islice(self._iter_figure_paths(dataset, experiments), 1)

    def _list_experiments(self) -> dict[str, list[str]]:
        calendar = self.findings.paper["calendar"].groupby("dataset", sort=False)
        return calendar["experiment"].agg(list).to_dict()

    def _iter_figure_paths(self, dataset: str, experiments: Iterable[str]) -> Iterator[Path]:
        rolling = set(self.findings.paper.get("over_time", {"experiment": ()})["experiment"])
        for name in experiments:
            if name.isdigit():
                yield Path(f"{dataset}-figure{get_result_figure_number(int(name))}.png")
            elif name in rolling:
                yield Path(f"{get_cutoff_figure_name(dataset, name)}.png")
