"""Write a task's tables and figures."""

from pathlib import Path

from crossfold.core.files import write_text
from crossfold.evaluation.findings import Findings, load_record
from crossfold.evaluation.paths import FIGURE_FORMATS, ResultPaths
from crossfold.evaluation.task import Paper
from crossfold.reporting.comparison import describe_methods
from crossfold.reporting.formats import write_csv, write_tables
from crossfold.reporting.latex import escape_latex
from crossfold.reporting.style import create_figure, write_figures
from crossfold.reporting.task_report import create_task_report

NO_RESULTS = "No results: every model failed here. See report.html."


def run_publish_stage(
    *, paths: ResultPaths, task: str, paper: Paper | None, files: list[str]
) -> None:
    findings = load_record(Findings, paths.get_findings_path(task))
    report = create_task_report(findings, paper)
    outputs = [Path(paths.join_path(file)) for file in files]
    for path in outputs:
        path.unlink(missing_ok=True)
    if report.has_results:
        write_csv(findings.results, paths.join_path("tables", f"{task}.csv"))
        write_tables(report.tables, paths.join_path("tables"))
        text_file, latex_file = (paths.join_path("tables", f) for f in report.names.methods_files)
        methods = describe_methods(findings)
        write_text(methods + "\n", text_file)
        write_text(escape_latex(methods) + "\n", latex_file)
        write_figures(report.iter_figures(), paths.join_path("figures"))
    for path in outputs:
        if findings.failed and not path.exists():
            _write_placeholder(path)


def _write_placeholder(path: Path) -> None:
    """Replace a table or figure whose models have all failed."""
    if path.suffix in FIGURE_FORMATS:
        write_figures([(path.stem, create_figure(NO_RESULTS, 0)[0])], path.parent)
    else:
        write_text(f"{NO_RESULTS}\n", path)
