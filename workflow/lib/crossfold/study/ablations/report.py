"""The tables and the page of the ablations."""

from pathlib import Path
from typing import Any

import pandas as pd

from crossfold.core.files import write_text
from crossfold.evaluation.findings import load_record
from crossfold.evaluation.leaderboard import get_interval_columns
from crossfold.evaluation.paths import ResultPaths
from crossfold.reporting.formats import write_tables
from crossfold.reporting.html import Block, collapse_table, render_page
from crossfold.reporting.labels import format_dataset_label, format_number
from crossfold.reporting.report import iter_caveat_blocks
from crossfold.reporting.style import write_figures
from crossfold.reporting.table import ReportTable
from crossfold.reporting.tables import format_intervals
from crossfold.study.ablations.figures import plot_ablations, plot_sensitivity
from crossfold.study.ablations.findings import AblationFindings


def publish_ablations(*, paths: ResultPaths) -> None:
    findings = load_record(AblationFindings, paths.get_findings_path("ablations"))
    tables, directory = build_ablation_tables(findings), Path(paths.join_path("figures"))
    write_tables(tables, paths.join_path("tables"))
    figures = {"ablations": plot_ablations(findings), "sensitivity": plot_sensitivity(findings)}
    write_figures(figures.items(), directory)
    caveats = iter_caveat_blocks(findings.outline)
    sections: dict[str, list[Block]] = {
        "Ablations": [*caveats, Path("ablations.png"), tables["ablations"]],
        "Sensitivity": [Path("sensitivity.png"), collapse_table(tables["sensitivity"])],
        "Topic models": [tables["topic_models"]],
    }
    page = render_page("Why the cross-network model works, or does not", sections, directory)
    write_text(page, paths.join_path("ablations.html"))


def build_ablation_tables(findings: AblationFindings) -> dict[str, ReportTable]:
    def build_table(caption: str, rows: pd.DataFrame, extra: dict[str, Any]) -> ReportTable:
        datasets = [format_dataset_label(name, findings.outline) for name in rows["dataset"]]
        variants = (rows["question"] + " = ").replace("ablation = ", "") + rows["variant"]
        columns = {"Dataset": datasets, "Variant": variants}
        if "f1" in rows:
            scores = format_intervals(rows, get_interval_columns("f1"))
            columns |= {"Group": rows["group"], "F1@10": scores, "Hits": rows["hits"]}
        return ReportTable(caption, rows, pd.DataFrame(columns | extra))

    ablations, topics = findings.ablations, findings.topics
    gains = format_intervals(ablations, ("gain", "low", "high"), "+.1%")
    effects = {"Change": gains, "Effect": ablations["effect"]}
    if "matched_gain" in ablations:
        matched = "matched_gain", "matched_low", "matched_high"
        effects["At matched settings"] = format_intervals(ablations, matched, "+.1%")
        effects["Effect there"] = ablations["matched_effect"].fillna("")
    shares = {f"{n}% biased": topics[f"topics_{n}_biased"].map("{:.0%}".format) for n in (80, 70)}
    caption = "proposed with {}; the experiments are pooled.".format
    return {
        "ablations": build_table(caption("parts taken out"), ablations, effects),
        "sensitivity": build_table(caption("one setting changed"), findings.sensitivity, {}),
        "topic_models": build_table(
            "Non-empty topics biased to one network (published: 21% and 43%), and UMass coherence.",
            topics,
            shares | {"Coherence": [format_number(x, ".2f") for x in topics["coherence"]]},
        ),
    }
