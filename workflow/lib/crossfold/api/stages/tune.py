"""Search a model's settings on validation data, which is split from training."""

from collections.abc import Callable, Sequence
from pathlib import Path

from crossfold.core.files import write_json
from crossfold.core.importing import import_reference
from crossfold.core.model_config import ModelConfig
from crossfold.evaluation.artifact_store import ArtifactStore
from crossfold.evaluation.paths import ResultPaths
from crossfold.evaluation.records import Trial
from crossfold.evaluation.runs import Run
from crossfold.evaluation.task import Task
from crossfold.evaluation.trial_store import TrialStore
from crossfold.evaluation.tuning import tune_settings


def run_tune_stage(
    *,
    paths: ResultPaths,
    task: Task,
    runs: Sequence[Run],
    model_config: ModelConfig,
    with_words: bool,
    budget: int,
    threads: int = 1,
    stamp: dict[str, str] | None = None,
    checkpoint: Path | None = None,
    callback: Callable[[Trial, int], object] | None = None,
) -> list[Trial]:
    """An interrupted search resumes from `checkpoint`, if the job's `stamp` is unchanged."""
    split, groups = runs[0].split, [run.group for run in runs]
    training = ArtifactStore(paths).load_known(split, with_words).training
    folds = (fold for fold in import_reference(task.folds)(training, split) if fold.group in groups)
    output = Path(paths.get_trials_path(runs[0].fit_path))
    store = TrialStore(checkpoint or output.with_suffix(".checkpoint"), repr(stamp))
    seed = split.tuning_seed
    trials = tune_settings(task, model_config, folds, budget, seed, threads, callback, store)
    write_json([trial._asdict() for trial in trials], output)
    output.with_suffix(".checkpoint").unlink(missing_ok=True)
    return trials
