"""The data behind the cross-network paper's figures, tables and claims."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from crossfold.cross_network.breakdown import compute_cutoff_results, compute_item_category_results
from crossfold.cross_network.experiment_table import describe_experiments
from crossfold.cross_network.paper.claims import PAPER_LIST_LENGTHS, list_paper_claims
from crossfold.cross_network.paper.dataset_statistics import (
    compute_dataset_statistics,
    iter_bias_ranges,
    iter_descriptive_claims,
)
from crossfold.cross_network.paper.shared_test_periods import score_shared_test_periods
from crossfold.evaluation.findings import PaperFindings, PaperInputs
from crossfold.evaluation.jackknife import compute_interval
from crossfold.evaluation.query_results import MetricSelector, QueryResults
from crossfold.evaluation.runs import SkipRecord

NO_TEXT = "No item has a text, so Figures 1 to 3 show no topics of the target network either."
NO_TOPICS = "It is measured on topics, which need item texts and a model that reads topics."


def compute_paper_findings(inputs: PaperInputs) -> PaperFindings:
    outline, store = inputs.outline, inputs.store
    parts, descriptive, skipped = defaultdict(list), [], []
    for dataset, results in inputs.query_results.items():
        splits = list({run.split.name: run.split for run, *_ in results.reported_runs}.values())
        tables = {
            "calendar": describe_experiments(splits, store),
            "over_time": compute_cutoff_results(results, outline.metric),
            "by_item": compute_item_category_results(results, outline.metric.k),
            "table2": _compute_table2(results, list(outline.labels)),
        }
        if content := store.load_topics(splits[0]):  # the paper's experiments come first
            data = store.load_data(splits[0])
            tables |= compute_dataset_statistics(data, content)
            tables["curves"] = pd.DataFrame(_iter_curve_rows(results))
            if content.item_words.nnz:
                keys = {"paper": outline.task, "dataset": dataset, "data": outline.kinds[dataset]}
                rows = iter_descriptive_claims(tables, results.seed)
                descriptive += [row | keys for row in (*rows, *iter_bias_ranges(data, content))]
            else:
                skipped.append(SkipRecord(dataset, "diversity and Section 3", NO_TEXT))
            runs = [run for run, *_ in results.all_runs if run.model == "proposed"]
            for run, scores in score_shared_test_periods(runs, store):
                results.add_run(run, scores)
        elif tables["table2"].query("measure == 'diversity'")["value"].isna().all():
            skipped.append(SkipRecord(dataset, "diversity", NO_TOPICS))
        for name, table in tables.items():
            parts[name].append(table.assign(dataset=dataset)[["dataset", *table]])
    tables = {
        name: pd.concat([table for table in part if len(table)] or part, ignore_index=True)
        for name, part in parts.items()
    }
    split_names = {None, *(run.split.name for run in inputs.runs)}
    claims = [claim for claim in list_paper_claims() if claim.subject.split in split_names]
    if "curves" not in tables:  # the claims on set-ups need the paper's experiments
        claims = [claim for claim in claims if claim.subject.protocol is None]
    return PaperFindings(claims, tables, descriptive, skipped)


def _iter_curve_rows(results: QueryResults) -> Iterator[dict[str, Any]]:
    for run, scores, *_ in results.reported_runs:
        row = {name: value for name, value in run.columns.items() if name != "dataset"}
        for n in scores.means["k"] if not run.split.protocol else ():
            selector = MetricSelector(run.model, n, group=run.group, split=run.split.name)
            estimate = results.estimate_metric(selector)
            f1, low, high = compute_interval(estimate.values) if estimate else (np.nan,) * 3
            yield row | {"n": n, "status": scores.status, "f1": f1, "low": low, "high": high}


def _compute_table2(results: QueryResults, models: list[str]) -> pd.DataFrame:
    """Average over the experiments, the groups that a model serves, and the paper's lengths."""
    maxima = {"diversity": 1, "novelty": 1, "novelty_unmasked": 1, "self_information": np.inf}
    rows = [
        (model, measure, *compute_interval(estimate.values, maximum))
        for model in models
        for measure, maximum in maxima.items()
        if (estimate := results.estimate_metric(MetricSelector(model, PAPER_LIST_LENGTHS, measure)))
    ]
    return pd.DataFrame(rows, columns=["model", "measure", "value", "low", "high"])
