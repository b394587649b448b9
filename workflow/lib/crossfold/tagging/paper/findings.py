"""The effect of FoldCons on each model, under the paper's protocol: random_post, or given."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from crossfold.evaluation.artifact_store import ArtifactStore
from crossfold.evaluation.effects import compute_relative_gain
from crossfold.evaluation.findings import PaperFindings, PaperInputs
from crossfold.evaluation.jackknife import compute_interval
from crossfold.evaluation.query_results import MetricSelector, QueryResults
from crossfold.evaluation.runs import Run
from crossfold.tagging.paper.claims import PAPER_K, TEXTBOOK_MODEL, list_paper_claims
from crossfold.tagging.paper.examples import find_reranking_examples
from crossfold.tagging.paper.variants import CONTROL_VARIANTS, VARIANTS
from crossfold.tagging.task_description import add_item_titles

RUN_COLUMNS = ["dataset", "protocol", "model", "rerank"]


def compute_paper_findings(inputs: PaperInputs) -> PaperFindings:
    curves, variants = [], []
    for dataset, results in inputs.query_results.items():
        for model in inputs.outline.labels:
            run = dataset, results.protocols[0], model
            curves += [run + row for row in _iter_curve_rows(results, model)]
            variants += [run + row for row in _iter_variant_rows(results, model)]
    runs = reversed(inputs.runs)
    first_runs = {run.split.dataset: run for run in runs if run.model in inputs.outline.labels}
    tables = {
        "curves": pd.DataFrame(curves, columns=[*RUN_COLUMNS, "k", "f1", "low", "high"]),
        "variants": pd.DataFrame(variants, columns=[*RUN_COLUMNS, "f1", "gain", "low", "high"]),
        "examples": pd.concat(_collect_examples(inputs.store, run) for run in first_runs.values()),
    }
    return PaperFindings(list_paper_claims(_find_step_fractions(inputs)), tables)


def _find_step_fractions(inputs: PaperInputs) -> dict[str, float]:
    """Return the smallest share of the paper's steps among each dataset's textbook fits."""
    fractions: dict[str, float] = {}
    for dataset, results in inputs.query_results.items():
        costs = [scores.cost for run, scores, *_ in results.all_runs if run.model == TEXTBOOK_MODEL]
        if shares := [
            cost["paper_step_fraction"] for cost in costs if "paper_step_fraction" in cost
        ]:
            fractions[dataset] = min(shares)
    return fractions


def _iter_curve_rows(results: QueryResults, model: str) -> Iterator[tuple[Any, ...]]:
    """Yield F1@1 to F1@10, before and after the re-ranking that the paper marks ++."""
    for rerank in "none", "adapted" if model == "strec" else "foldcons":
        for k in range(1, 11):
            if estimate := results.estimate_metric(MetricSelector(model, k, rerank=rerank)):
                yield rerank, k, *compute_interval(estimate.values)


def _iter_variant_rows(results: QueryResults, model: str) -> Iterator[tuple[Any, ...]]:
    """Yield F1@5 and its relative gain under each FoldCons variant."""
    before = results.estimate_metric(MetricSelector(model, PAPER_K))
    for rerank in [*VARIANTS, "raw", *CONTROL_VARIANTS]:
        selector = MetricSelector(model, PAPER_K, rerank=rerank)
        if before and (after := results.estimate_metric(selector)):
            yield rerank, after.value, *compute_relative_gain(after, before)


def _collect_examples(store: ArtifactStore, run: Run) -> pd.DataFrame:
    train, test = (store.load_table(run.split, name) for name in ("train", "test"))
    data = store.load_data(run.split)
    examples = find_reranking_examples(store.load_fit(run), train, test, data["labels"])
    return add_item_titles(examples, data).assign(dataset=run.split.dataset, model=run.model)
