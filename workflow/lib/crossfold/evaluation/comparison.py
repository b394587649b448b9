"""The comparison table: each model against the best other, by dataset and metric."""

from typing import Any

import pandas as pd

from crossfold.evaluation.leaderboard import MetricEstimates, compute_metric_interval, rank_models
from crossfold.evaluation.runs import SectionOutline
from crossfold.evaluation.verdicts import assign_verdicts, compare_estimates

COLUMNS = [
    *("dataset", "data", "protocol", "group", "metric", "model", "value", "low", "high", "best"),
    *("best_other", "p", "p_holm", "significantly"),
]
BETTER, WORSE = "better", "worse"


def compute_comparison(by_metric: MetricEstimates, outline: SectionOutline) -> pd.DataFrame:
    """Test each column's best model against every other. Holm's family is the whole table."""
    rows: list[dict[str, Any]] = []
    tests: list[dict[str, Any]] = []
    for key in by_metric[outline.metric]:
        for metric, by_key in by_metric.items():
            estimates = by_key[key]
            ranking = rank_models(estimates)
            test_indices = {model: index for index, model in enumerate(ranking[1:], len(tests))}
            tests += [compare_estimates(estimates[m], estimates[ranking[0]]) for m in ranking[1:]]
            for model, estimate in estimates.items():
                other = next((other for other in ranking if other != model), None)
                row = key._asdict() | {"data": outline.kinds[key.dataset], "model": model}
                row |= compute_metric_interval(estimate, metric)._asdict()
                row |= {"metric": str(metric), "best_other": other}
                row["best"] = estimate.value == estimates[ranking[0]].value
                rows.append(row | {"test": test_indices.get(model, test_indices.get(other or ""))})
    table = pd.DataFrame(rows, columns=[*COLUMNS, "test"]).astype({"best": bool})
    verdicts = assign_verdicts(tests).reindex(table["test"]).reset_index(drop=True)
    direction = table["best"].map({True: BETTER, False: WORSE})
    table = table.assign(p=verdicts["p"], p_holm=verdicts["p_holm"])
    return table.assign(significantly=direction.where(verdicts["verdict"] == "contradicted", ""))[
        COLUMNS
    ]
