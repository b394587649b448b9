"""Results at each cut-off, and by the test items' number of training users."""

from collections import defaultdict

import numpy as np
import pandas as pd

from crossfold.evaluation.jackknife import ResamplingUnits, compute_interval, compute_means
from crossfold.evaluation.query_results import MetricSelector, QueryResults
from crossfold.evaluation.records import OK
from crossfold.evaluation.task import Metric

# By an item's number of users at the cut-off, which is -1 if it was no candidate.
ITEM_CATEGORIES = {-1: "no candidate", 0: "no user", 1: "one user", 2: "two or more users"}
RESULT_COLUMNS = ["model", "value", "low", "high"]
CUTOFF_COLUMNS = ["experiment", "cutoff", "first_day", "last_day", "group", *RESULT_COLUMNS]
ITEM_COLUMNS = ["experiment", "group", "items", "pairs", "share", *RESULT_COLUMNS]
PAPER_LABEL = "paper"  # the `experiment` of the paper's experiments, pooled


def compute_cutoff_results(results: QueryResults, metric: Metric) -> pd.DataFrame:
    rows = []
    for run, *_ in results.reported_runs:
        if "first_day" in run.split.columns:  # a rolling split
            scope = run.split.protocol, run.group, run.split.name
            selector = MetricSelector(run.model, metric.k, metric.measure, *scope)
            estimate = results.estimate_metric(selector)
            value, low, high = compute_interval(estimate.values) if estimate else (np.nan,) * 3
            users = estimate.user_count if estimate else 0
            rows.append(run.columns | {"value": value, "low": low, "high": high, "users": users})
    return pd.DataFrame(rows, columns=[*CUTOFF_COLUMNS, "users"])


def compute_item_category_results(results: QueryResults, k: int) -> pd.DataFrame:
    """Return each item category's share of the test pairs, and their hit rate in the top `k`."""
    pools, rows = defaultdict(list), []
    for scored in results.reported_runs:
        run = scored.run
        pools[run.split.protocol or PAPER_LABEL, run.group, run.model].append(scored)
    for (experiment, group, model), pool in pools.items():
        pairs = pd.concat(scored.scores.ranks for scored in pool)
        categories = pairs["item_users"].clip(upper=2).to_numpy()
        hits = pairs["rank"].between(1, k).to_numpy(float)[None]
        units = ResamplingUnits.from_parts(scored.units for scored in pool)
        is_ok = all(scored.scores.status == OK for scored in pool)
        for category, size in zip(*np.unique(categories, return_counts=True), strict=True):
            mask = categories == category
            selected = units.take_rows(mask)
            (rates,) = compute_means(selected, hits[:, mask], np.ones(size))
            interval = compute_interval(rates) if is_ok else (np.nan,) * 3
            label = ITEM_CATEGORIES[category]
            rows.append((experiment, group, label, size, size / len(pairs), model, *interval))
    return pd.DataFrame(rows, columns=ITEM_COLUMNS)
