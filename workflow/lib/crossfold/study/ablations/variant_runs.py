"""Running one variant of `proposed` on one experiment: tuning, fitting and scoring."""

from dataclasses import replace

import pandas as pd

from crossfold import storage
from crossfold.core.files import write_parquet
from crossfold.core.model_config import ModelConfig
from crossfold.cross_network.stages import iter_folds, split_dataset
from crossfold.evaluation.artifact_store import ArtifactStore
from crossfold.evaluation.fitting import fit_groups
from crossfold.evaluation.paths import ResultPaths
from crossfold.evaluation.records import select_group
from crossfold.evaluation.runs import Run, Split
from crossfold.evaluation.scores import score_lists
from crossfold.evaluation.task import Task
from crossfold.evaluation.tuning import tune_settings


def run_variant(
    *,
    paths: ResultPaths,
    task: Task,
    splits: list[Split],
    name: str,
    path: str,
    model_config: ModelConfig,
    overrides: dict[str, object],
    search: str | None,
    budget: int,
) -> None:
    """`splits` is one experiment on each seed, and `path` names the outputs.

    With a trial `budget` the variant is retuned. Otherwise it uses the full model's `search`.
    """
    store, first, settings = ArtifactStore(paths), splits[0], model_config.settings | overrides
    space = {k: v for k, v in model_config.get_search_space().items() if k not in overrides}
    model_config = replace(model_config, settings=settings, search=model_config.search and space)
    data, trials, scores = store.load_data(first), store.load_trials(search), {}
    for split in splits:
        known, test, *_ = split_dataset(data, split, store.load_topics(split))
        if budget and split is first:
            folds = iter_folds(known.training, split)
            trials = tune_settings(task, model_config, folds, budget, split.tuning_seed)
        trials = [trial._replace(settings=trial.settings | overrides) for trial in trials]
        fits = fit_groups(task, model_config, known, split.groups, trials, split.model_seed)
        scores[split.name] = {
            group: score_lists(task, fit, known, select_group(test, group))
            for group, fit in fits.items()
        }
    saved = {
        split: {group: {"ranks": s.ranks, "exposures": s.exposures} for group, s in each.items()}
        for split, each in scores.items()
    }
    storage.save(saved, paths.get_scores_path(path))
    users = pd.concat(
        each.queries.query("k == 10").assign(**Run(first, group, name).columns)
        for group, each in scores[first.name].items()
    )
    write_parquet(users.rename(columns={"model": "variant"}), paths.get_query_scores_path(path))
