"""`tune_model`: one model's best settings, on validation data alone."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from crossfold.api.execution import create_pipeline, run_pipeline
from crossfold.api.planning import plan_section
from crossfold.api.results import TuningResult
from crossfold.core.settings import Count, check_value
from crossfold.data.dataset import Dataset
from crossfold.errors import InputError, suggest_choice
from crossfold.splitting.base import Splitter


def tune_model(
    dataset: Dataset | pd.DataFrame,
    splitter: Splitter | str | int,
    model: Any,
    metric: str = "ndcg@10",
    trial_count: int = 24,
    seed: int = 0,
    *,
    search: Mapping[str, Sequence[Any]] | None = None,
    group: str | None = None,
    threads: int = 1,
    checkpoint_directory: str | Path | None = None,
    show_progress: bool = True,
) -> TuningResult:
    """Search a model's settings with Optuna, as `evaluate_models` does. No test row is read.

    Args:
        dataset: Interactions or taggings.
        splitter: The validation data of its first split scores the trials.
        model: A built-in name, a class, or an instance, whose non-default settings stay fixed.
        metric: What is maximised.
        trial_count: The number of distinct settings to try.
        seed: Of the search and the model.
        search: The values that each setting may take. By default the class's own `search`.
        group: Whose best settings are returned: "existing" users if there are any, or "new".
        threads: For models that have this setting. Results do not depend on it.
        checkpoint_directory: Where trials are stored, so that an interrupted search resumes.
        show_progress: Whether to show a progress bar on standard error.
    """
    check_value("`trial_count`", trial_count, Count)
    entry = {"class": model} | ({} if search is None else {"search": dict(search)})
    with create_pipeline() as pipeline:
        section = plan_section(dataset, splitter, [entry], metric, trial_count, seed, 1)
        [(name, model_entry)], split = section.models.items(), section.splits[0]
        trials = []
        if pipeline.add_tune_job(section, split, model_entry):
            trials = run_pipeline(pipeline, threads, show_progress, checkpoint_directory)
    if not (best := {trial.group: trial for trial in trials if trial.chosen}):
        raise InputError(
            f"The model {name} has no setting to tune on this data, or `splitter` leaves no "
            "validation rows. Pass `search`, or more interactions for each user."
        )
    if (group := group or list(best)[-1]) not in best:
        raise InputError(
            f"`group` is {group!r}, which has no trials. {suggest_choice(group, best)}"
        )
    assert model_entry.model_config
    config = model_entry.model_config.restrict_to_search()
    rows = ({"group": t.group, "trial": t.trial, **t.settings, metric: t.score} for t in trials)
    return TuningResult(
        best_settings=best[group].settings,
        best_score=best[group].score,
        trials=pd.DataFrame(rows),
        model=config.build_model(split.model_seed, best[group].settings, threads),
    )
