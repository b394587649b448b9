"""Testing whether the models detect the patterns that a simulator generates."""

from typing import Any

import pandas as pd

from crossfold.evaluation.query_results import QueryResults
from crossfold.evaluation.runs import Run
from crossfold.evaluation.task_description import TaskDescription
from crossfold.evaluation.verdicts import assign_verdicts, compare_estimates

COLUMNS = ["dataset", "pattern", "test", "value", "blind", "found"]


def evaluate_simulation_checks(
    description: TaskDescription,
    simulator_settings: dict[str, dict[str, Any]],
    query_results: dict[str, QueryResults],
    best_runs: dict[str, Run],
) -> pd.DataFrame:
    """Test each pattern by the rule for claims. The patterns are a Holm family of their own."""
    rows = [
        {"dataset": name, "pattern": pattern, "test": test}
        | {"value": subject.value, "blind": baseline.value}
        | compare_estimates(baseline, subject)  # reversed, so that a baseline of 0 can be tested
        for name, spec in simulator_settings.items()
        if name in best_runs
        for pattern, test, subject, baseline in description.iter_simulation_checks(
            spec, query_results[name], best_runs[name].model
        )
        if subject and baseline
    ]
    table = assign_verdicts(rows)
    return table.assign(found=table["verdict"] == "contradicted").reindex(columns=COLUMNS)
