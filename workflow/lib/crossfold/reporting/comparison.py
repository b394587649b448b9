"""The table of models by datasets and metrics, and its methods paragraph."""

import platform
from collections.abc import Iterator
from importlib.metadata import distributions

import pandas as pd

from crossfold.evaluation.comparison import BETTER, WORSE
from crossfold.evaluation.findings import Findings
from crossfold.evaluation.jackknife import CONFIDENCE_LEVEL
from crossfold.evaluation.runs import POOLED_LABEL
from crossfold.reporting.labels import (
    MISSING_VALUE,
    format_count,
    format_metric_label,
    format_primary_metric,
    format_result_labels,
    join_words,
)
from crossfold.reporting.table import MarkedValue, ReportTable

REPORTED_PACKAGES = ("crossfold", "numpy", "scipy", "pandas", "numba", "optuna")
DIGEST_LENGTH = 12
SIGNIFICANCE_MARKS = {BETTER: "*", WORSE: "†", "": ""}
TABLE_LEGEND = (
    "The best is in bold. * is significantly better than the best other model, and † worse"
)


def build_comparison_table(findings: Findings) -> ReportTable:
    caption = (
        f"{findings.outline.title}. {TABLE_LEGEND} (paired test over users and items, "
        f"p < {1 - CONFIDENCE_LEVEL:.2f} after Holm's correction over the table)."
    )
    return ReportTable(caption, findings.comparison, _build_grid(findings))


def describe_methods(findings: Findings) -> str:
    """Describe the splits, tuning and tests that ran, for a paper's methods section."""
    protocols, sentences = findings.protocols, []
    by_protocol = protocols.groupby(["protocol", "tested", "validated"], sort=False)
    for (name, tested, validated), rows in by_protocol:
        suffix = f" ({name})" * (bool(name) and protocols["protocol"].nunique() > 1)
        sentences.append(f"On {join_words(rows['dataset'])}{suffix}, w{tested[1:]}")
        if findings.trials["dataset"].isin(rows["dataset"]).any():
            sentences.append(f"Settings were chosen on {validated}.")
    test_count = findings.comparison.query("not best")["p"].count()
    sentences += [
        _describe_tuning(findings),
        f"Intervals are {CONFIDENCE_LEVEL:.0%} t intervals on a jackknife standard error over "
        "users, items and any cut-offs, repeats or seeds. Where it leaves out a recommended item, "
        "each list is credited with the expected hits of its next one.",
    ]
    if test_count:
        sentences.append(
            "We compared the best model with each other one by a two-sided paired t test of "
            f"their log ratio, at the level {1 - CONFIDENCE_LEVEL:.2f} after Holm's correction "
            f"for {format_count(test_count, 'comparison')}."
        )
    sentences += [*_describe_claim_tests(findings.claims), _describe_provenance(findings)]
    return " ".join(filter(None, sentences))


def _describe_claim_tests(claims: pd.DataFrame) -> Iterator[str]:
    if claims["p"].count():
        yield (
            "We tested each claim two-sided, and equivalence by two one-sided tests, each at the "
            f"level {1 - CONFIDENCE_LEVEL:.2f} after Holm's correction within its family of claims."
        )
    if (claims["dataset"] == POOLED_LABEL).any():
        yield (
            "Pooled effects are random-effects means over the datasets' sites, with capped weights "
            "and a leverage-corrected variance."
        )


def _describe_provenance(findings: Findings) -> str:
    installed = {name: next(iter(distributions(name=name)), None) for name in REPORTED_PACKAGES}
    versions = [f"{name} {package.version}" for name, package in installed.items() if package]
    software = join_words([*versions, f"Python {platform.python_version()}"])
    sentence = f"We used {software}, and derived all seeds from the seed {findings.outline.seed}."
    checksums = [
        f"{dataset}: {', '.join(digest[:DIGEST_LENGTH] for digest in metadata.checksums.values())}"
        for dataset, metadata in findings.facts.items()
        if metadata.checksums
    ]
    suffix = f" The SHA-256 checksums of the data files start with {'; '.join(checksums)}."
    return sentence + suffix * bool(checksums)


def _describe_tuning(findings: Findings) -> str:
    budgets = findings.reported_trials.groupby("model", sort=False)["trial"].nunique()
    is_external = findings.costs.groupby("model", sort=False)["fit_seconds"].count() == 0
    external = is_external.index[is_external]
    untuned = [model for model in is_external.index if model not in [*budgets.index, *external]]
    sentences = []
    if clauses := [
        f"{budget} settings of {'each of ' * (len(models) > 1)}{join_words(models)}"
        for budget, models in reversed(budgets.groupby(budgets).groups.items())
    ]:
        measure = format_primary_metric(findings.outline)
        sentences = [f"We tried {', and '.join(clauses)}, and kept the best by {measure}."]
        if findings.reported_trials.get("lengths", pd.Series([""])).str.contains(" ").any():
            sentences += ["Where validation hits were few, we averaged it over longer lists too."]
    if len(findings.seeds):
        seeds = findings.seeds["seed"].max()
        sentences.append(f"Models that draw random numbers ran on up to {seeds} seeds per split.")
    if untuned:
        sentences.append(f"We did not tune {join_words(untuned)}.")
    if len(external):
        sentences.append(f"The lists of {join_words(external)} were made with another tool.")
    return " ".join(sentences)


def _build_grid(findings: Findings) -> pd.DataFrame:
    rows, models = findings.comparison, list(findings.outline.labels)
    metrics = findings.outline.metric, *findings.outline.metrics
    labels = {str(metric): format_metric_label(metric) for metric in metrics}
    grid: dict[tuple[str, str], list[object]] = {("", "Model"): list(models)}
    result_labels = format_result_labels(rows, findings)
    for (label, metric), column in rows.groupby([result_labels, "metric"], sort=False):
        digits = 3 if column["value"].max() >= 0.1 else 4
        cells = dict.fromkeys(models, MarkedValue(MISSING_VALUE))
        for row in column.itertuples():
            mark = SIGNIFICANCE_MARKS[row.significantly]
            cells[row.model] = MarkedValue(f"{row.value:.{digits}f}", row.best, mark)
        grid[label, labels[metric]] = [cells[model] for model in models]
    return pd.DataFrame(grid)
