"""`evaluate_models`: from a dataset to a leaderboard with intervals."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from crossfold.api.execution import create_pipeline, run_pipeline
from crossfold.api.planning import plan_section
from crossfold.api.results import EvaluationResult
from crossfold.api.section import get_seed_count
from crossfold.data.dataset import Dataset
from crossfold.errors import DataWarning
from crossfold.splitting.base import Splitter


def evaluate_models(
    dataset: Dataset | pd.DataFrame,
    splitter: Splitter | str | int,
    models: Any,
    metrics: str | Sequence[str] = ("ndcg@10", "recall@10"),
    trial_count: int = 0,
    seed: int = 0,
    *,
    seed_count: int | None = None,
    threads: int = 1,
    checkpoint_directory: str | Path | None = None,
    show_progress: bool = True,
) -> EvaluationResult:
    """Tune, fit and score each model on each split. A study with the same `seed` gives the same.

    Args:
        dataset: Interactions or taggings.
        splitter: A splitter, or the name of an experiment or tag protocol as in a study file.
        models: A list of built-in names, instances, classes, or entries as in a study file; or a
            dict of them by name. A class of your own needs `fit(interactions)` and
            `recommend(users, k)`. No instance that you pass is changed.
        metrics: Names such as "ndcg@10". Tuning maximises the first.
        trial_count: The number of settings tried for each model, or 0 for its defaults.
        seed: All other seeds derive from it.
        seed_count: The number of seeds for models that need one: by default 1, or 3 if tuned, or
            10 for a cheap model with at least 10 trials.
        threads: For models that have this setting. Results do not depend on it.
        checkpoint_directory: Where trials are stored, so that an interrupted search resumes.
        show_progress: Whether to show a progress bar on standard error.
    """
    with create_pipeline() as pipeline:
        section = plan_section(dataset, splitter, models, metrics, trial_count, seed, seed_count)
        pipeline.add_judge_job(section)
        findings, estimates = run_pipeline(pipeline, threads, show_progress, checkpoint_directory)
        runs = [run for run in section.runs if not run.split.reseeds]
        lists = pd.concat(
            pd.read_parquet(pipeline.paths.get_lists_path(run.path)).assign(
                model=run.model, split=run.split.name
            )
            for run in runs
        )
    for message in findings.warnings:
        warnings.warn(message, DataWarning, stacklevel=2)
    seed_count = get_seed_count(seed_count, trial_count)
    config = {"seed": seed, "trials": trial_count, "seeds": seed_count, "splitter": repr(splitter)}
    return EvaluationResult(findings, estimates, lists.reset_index(drop=True), config)
