"""Fit a model and build its lists, or read external lists."""

from collections.abc import Sequence
from typing import Any

from crossfold import storage
from crossfold.core.model_config import ModelConfig
from crossfold.evaluation.artifact_store import ArtifactStore
from crossfold.evaluation.fitting import fit_groups, read_external_lists
from crossfold.evaluation.paths import ResultPaths
from crossfold.evaluation.runs import Run
from crossfold.evaluation.task import Task


def run_fit_stage(
    *,
    paths: ResultPaths,
    task: Task,
    runs: Sequence[Run],
    model_config: ModelConfig | None,
    with_words: bool,
    search: str | None,
    external_lists: dict[str, Any],
    scale: str | None,
    threads: int = 1,
) -> None:
    """`search` names the tuning job, and `scale` overrides the model's own score scale."""
    split, groups, store = runs[0].split, [run.group for run in runs], ArtifactStore(paths)
    known = store.load_known(split, with_words)
    if model_config:
        model_config = model_config.restrict_to_search() if search else model_config
        trials = store.load_trials(search)
        fits = fit_groups(task, model_config, known, groups, trials, split.model_seed, threads)
    else:
        fits = {g: read_external_lists(task, external_lists[g], known, g) for g in groups}
    saved = {group: fit._asdict() | {"scale": scale or fit.scale} for group, fit in fits.items()}
    storage.save(saved, paths.get_fits_path(runs[0].fit_path))
