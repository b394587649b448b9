"""The tables of each model's CPU time and memory, and of its tuning trials."""

import json

import pandas as pd

from crossfold.evaluation.artifact_store import ArtifactStore
from crossfold.evaluation.records import RunScores
from crossfold.evaluation.runs import Run
from crossfold.evaluation.task import Metric

MODEL_COLUMNS = ["task", "dataset", "model"]
SECONDS_COLUMNS = ["fit_seconds", "recommend_seconds"]
TRIAL_COLUMNS = [
    *("task", "dataset", "split", "model", "group", "trial", "settings", "f1", "chosen"),
    *("metric", "score", "lengths"),
]


def collect_costs(scored_runs: list[tuple[Run, RunScores]]) -> pd.DataFrame:
    """Return the mean seconds per split and the peak memory. External lists have neither."""
    rows = [_get_run_keys(run) | dict(scores.cost) for run, scores in scored_runs]
    table = pd.DataFrame(rows, columns=[*MODEL_COLUMNS, "split", *SECONDS_COLUMNS, "peak_mb"])
    splits = table.groupby([*MODEL_COLUMNS, "split"], sort=False)[SECONDS_COLUMNS].sum(min_count=1)
    seconds = splits.groupby(MODEL_COLUMNS, sort=False).mean().round(4)
    return seconds.join(table.groupby(MODEL_COLUMNS)["peak_mb"].max().round()).reset_index()


def collect_trials(tuning_runs: list[Run], metric: Metric, store: ArtifactStore) -> pd.DataFrame:
    """Return all trials as a table. `tuning_runs` has one run of each tuning job."""
    rows = [
        _get_run_keys(run) | trial._asdict()
        for run in tuning_runs
        for trial in store.load_trials(run.fit_path)
    ]
    table = pd.DataFrame(rows, columns=TRIAL_COLUMNS).astype({"chosen": bool, "score": float})
    table["settings"] = [json.dumps(settings, sort_keys=True) for settings in table["settings"]]
    f1 = table["score"] if metric.measure == "f1" else float("nan")
    return table.astype({"settings": "str"}).assign(metric=str(metric), f1=f1)


def _get_run_keys(run: Run) -> dict[str, str]:
    split = run.split
    return {"task": split.task, "dataset": split.dataset, "split": split.name, "model": run.model}
