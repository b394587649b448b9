"""`crossfold fit`: one model on all of a dataset."""

import sys
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

from crossfold import storage
from crossfold.api.section import TaskSection
from crossfold.cli.best_model import BEST_MODEL, find_best_model
from crossfold.cli.options import reject_existing_file
from crossfold.errors import InputError, suggest_choice
from crossfold.evaluation.dataset_config import DatasetConfig
from crossfold.evaluation.fitting import get_chosen_settings
from crossfold.evaluation.model_entries import add_topic_ratios, parse_model_entry
from crossfold.evaluation.records import Trial
from crossfold.evaluation.runs import ALL_USERS_GROUP
from crossfold.evaluation.serving import create_serving
from crossfold.evaluation.tuning import tune_settings
from crossfold.study.plan import Study
from crossfold.study.validation import read_study_file


def fit_and_save(
    path: Path,
    dataset: str | None,
    model: str,
    output: Path,
    threads: int,
    force: bool,
    may_tune: bool = True,
) -> None:
    if not force:
        reject_existing_file(output)
    study = Study(read_study_file(path), [path])
    section, data = _find_dataset(study, dataset)
    settings: dict[str, Any] = {}
    if model == BEST_MODEL and model not in section.models:
        (model, settings), may_tune = find_best_model(study, section, data), False
        _print_progress(f"The study chose {model}, with {_format_settings(settings)}")
    serving = create_serving(section.task)
    entry = section.models.get(model) or parse_model_entry(section.task, model)
    if not (model_config := entry.model_config):
        raise InputError(f"'{model}' is a set of external lists, which cannot be fitted.")

    start_time = time.perf_counter()
    for source in data.pending_downloads:
        from crossfold.data.catalog.fetching import fetch_source

        fetch_source(source)
    data.verify_files()
    _print_progress(f"Reading {data.name} ({data.kind})")
    if "topic_ratio" in settings:
        entry = replace(entry, topic_ratios=[settings["topic_ratio"]])
    config = add_topic_ratios(section.config, [entry], may_tune and bool(study.trial_count))
    serving.configure_fit(data, section.config)
    training, saved = serving.load_training_data(data.spec, config, study.seed, threads)
    model_config = model_config.restrict_to_search() if settings else model_config
    if may_tune and study.trial_count and model_config.get_search_space():
        _print_progress(f"Tuning {model} on {section.metric}")
        model_config, task = model_config.restrict_to_search(), section.tuning_task
        folds = serving.iter_folds(training, study.seed, entry.can_serve)
        trials = tune_settings(task, model_config, folds, study.trial_count, study.seed, threads)
        settings = get_chosen_settings(trials, ALL_USERS_GROUP)
        _print_progress(_describe_chosen_trial(trials))
    _print_progress(f"Fitting {model}")
    fitted = model_config.build_model(study.seed, settings, threads)
    serving.adapter.fit(fitted, training)
    if getattr(fitted, "diverged", False):
        raise InputError(f"{model} diverged on {data.name}, so there is no model to save.")
    saved |= {"task": data.task, "model": fitted, "data": data.kind}
    storage.save(saved, output, [] if model_config.is_builtin else [model_config.model_class])
    _print_progress(f"Saved {output} after {time.perf_counter() - start_time:.0f} s")


def _find_dataset(study: Study, name: str | None) -> tuple[TaskSection, DatasetConfig]:
    datasets = {f"{data.task}.{data.name}": data for data in study.datasets}
    matches = [key for key, data in datasets.items() if name in (None, key, data.name)]
    if not matches:
        names = [data.name for data in study.datasets]
        raise InputError(f"The study has no dataset '{name}'. {suggest_choice(name, names)}")
    if len(matches) > 1:
        raise InputError(f"Choose a dataset with --dataset: {', '.join(matches)}.")
    return study.sections[datasets[matches[0]].task], datasets[matches[0]]


def _describe_chosen_trial(trials: list[Trial]) -> str:
    if not trials:
        return "No trial ran, for lack of search space or validation data, so the defaults are kept"
    best = next(trial for trial in trials if trial.chosen)
    settings = _format_settings(best.settings)
    return (
        f"Chose {settings}: {best.score:.4f} on validation data, against {trials[0].score:.4f} in "
        f"the first of {len(trials)} trials"
    )


def _format_settings(settings: dict[str, Any]) -> str:
    return ", ".join(f"{name} = {value}" for name, value in settings.items()) or "no tuned setting"


def _print_progress(message: str) -> None:
    print(message, file=sys.stderr)
