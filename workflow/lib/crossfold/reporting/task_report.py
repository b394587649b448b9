"""A task's tables, figures and parts of the report. A paper's subclass adds its own."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

from matplotlib.figure import Figure

from crossfold.core.importing import import_reference
from crossfold.evaluation.findings import Findings
from crossfold.evaluation.paths import ResultPaths
from crossfold.evaluation.task import Paper
from crossfold.reporting.claims import iter_claim_blocks
from crossfold.reporting.comparison import build_comparison_table, describe_methods
from crossfold.reporting.costs import build_cost_table, plot_costs
from crossfold.reporting.figures import plot_leaderboard
from crossfold.reporting.glossary import Term, build_terms
from crossfold.reporting.html import (
    Block,
    CollapsedBlock,
    CopyBlock,
    Heading,
    TermScope,
    build_selector,
)
from crossfold.reporting.labels import format_dataset_label
from crossfold.reporting.leaderboards import Leaderboard, iter_leaderboard_blocks, list_leaderboards
from crossfold.reporting.output_names import OutputNames
from crossfold.reporting.robustness import ROBUSTNESS_INTRODUCTION, plot_robustness
from crossfold.reporting.slices import (
    SLICES_INTRODUCTION,
    describe_slice_reversals,
    iter_slice_tables,
    plot_slices,
)
from crossfold.reporting.table import ReportTable
from crossfold.reporting.tables import build_leaderboard_table
from crossfold.reporting.tuning_curves import build_chosen_settings_table, plot_tuning_curves


class TaskReport:
    """A `Path` among the blocks is a figure's file name under figures/."""

    # Its terms, besides its models and the general ones. The paper's apply if its models ran.
    task_terms: Sequence[Term] = ()
    paper_terms: Sequence[Term] = ()

    def __init__(self, findings: Findings, title: str, paper_name: str = "") -> None:
        self.findings, self.outline = findings, findings.outline
        self.title, self.paper_name = title, paper_name
        self.has_results = not findings.results.empty  # or every model failed
        self.names = OutputNames(findings.outline.task)

    @property
    def has_paper(self) -> bool:
        """Whether any of the paper's models ran."""
        ran = self.findings.results["model"] if self.has_results else ()
        return any(self.outline.roles.get(model) == "paper" for model in ran)

    @cached_property
    def leaderboards(self) -> list[Leaderboard]:
        return list_leaderboards(self.findings) if len(self.findings.comparison) else []

    @cached_property
    def terms(self) -> list[Term]:
        labels, roles = self.outline.labels, self.outline.roles
        models = {
            model: text + f" In the paper: {labels[model]}." * (roles.get(model) == "paper")
            for model, text in self.findings.introductions.items()
            if text
        }
        return [
            *build_terms(models),
            *self.task_terms,
            *(self.paper_terms if self.has_paper else ()),
        ]

    def build_tables(self) -> dict[str, ReportTable]:
        return {
            self.names.leaderboard: build_leaderboard_table(self.findings),
            self.names.comparison: build_comparison_table(self.findings),
        }

    @cached_property
    def tables(self) -> dict[str, ReportTable]:
        """The tables under tables/. Their downloads from the page have the same names."""
        return {name: table._replace(name=name) for name, table in self.build_tables().items()}

    def iter_figures(self) -> Iterator[tuple[str, Figure]]:
        findings, names = self.findings, self.names
        yield names.leaderboard, plot_leaderboard(findings)
        yield names.robustness, plot_robustness(findings)
        yield names.cost, plot_costs(findings)
        for dataset in findings.facts:
            yield names.get_slices_name(dataset), plot_slices(findings, dataset)
        for model in findings.tuned:
            yield names.get_tuning_name(model), plot_tuning_curves(findings, model)

    def list_leaderboard_panels(self) -> list[CollapsedBlock]:
        return [
            CollapsedBlock(
                board.title,
                [TermScope(self.terms, list(iter_leaderboard_blocks(self.findings, board)))],
                is_printed=True,
                anchor=board.anchor,
            )
            for board in self.leaderboards
        ]

    def list_claim_blocks(self) -> list[Block]:
        blocks = list(iter_claim_blocks(self.findings, self.title))
        if robustness := self._list_robustness_blocks():
            blocks.append(CollapsedBlock("The claims under other readings", robustness))
        return blocks

    def iter_task_blocks(self) -> Iterator[Block]:
        findings, names = self.findings, self.names
        yield Heading(self.outline.title)
        if len(findings.slices):
            panels: dict[str, list[Block]] = {
                format_dataset_label(dataset, self.outline): [
                    *iter_slice_tables(findings, dataset),
                    Path(f"{names.get_slices_name(dataset)}.png"),
                ]
                for dataset in findings.slices["dataset"].unique()
            }
            text = f"{SLICES_INTRODUCTION} {describe_slice_reversals(findings)}"
            blocks = text, build_selector("Dataset", panels)
            yield CollapsedBlock("Slices: whom each model serves", blocks)
        costs = Path(f"{names.cost}.png"), build_cost_table(findings)
        yield CollapsedBlock("Cost: CPU time and memory", costs)
        if len(trials := findings.reported_trials):
            panels = {
                model: [
                    Path(f"{names.get_tuning_name(model)}.png"),
                    build_chosen_settings_table(findings, model),
                ]
                for model in trials["model"].unique()
            }
            title = "Tuning: the trials and the chosen settings"
            yield CollapsedBlock(title, [build_selector("Model", panels)])
        yield from self.iter_detail_blocks()
        if self.has_paper:
            yield from self.iter_paper_blocks()

    def iter_export_blocks(self) -> Iterator[Block]:
        names = self.names
        methods = CopyBlock(describe_methods(self.findings), names.methods_files[0], is_prose=True)
        scores = self.tables[names.comparison], Path(f"{names.leaderboard}.png")
        yield Heading(self.outline.title)
        yield CollapsedBlock("The methods paragraph", [methods], is_printed=True)
        yield CollapsedBlock("All scores in one table and one figure", scores)

    def iter_detail_blocks(self) -> Iterator[Block]:
        """Yield the task's own collapsed blocks for the section of details."""
        yield from ()

    def iter_paper_blocks(self) -> Iterator[Block]:
        """Yield the collapsed blocks that follow those, if any of the paper's models ran."""
        yield from ()

    def iter_summary_blocks(self, paths: ResultPaths) -> Iterator[Block]:
        """Yield the task's part of `crossfold summarise`."""
        yield from (Heading(self.outline.title), Path(f"{self.names.leaderboard}.png"))
        yield build_leaderboard_table(self.findings)
        if robustness := self._list_robustness_blocks():
            yield from (Heading("The claims under other readings"), *robustness)

    def _list_robustness_blocks(self) -> list[Block]:
        figure = Path(f"{self.names.robustness}.png")
        return [ROBUSTNESS_INTRODUCTION, figure] if len(self.findings.robustness) else []


def create_task_report(findings: Findings, paper: Paper | None) -> TaskReport:
    if paper is None:
        return TaskReport(findings, findings.outline.title)
    return import_reference(paper.report)(findings, paper.title, paper.name)
