"""A validated study: its sections, and its results directory."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import IO, Any

from crossfold.api.section import TaskSection, get_seed_count
from crossfold.api.tasks import load_tasks
from crossfold.core import code_digest
from crossfold.core.importing import import_reference
from crossfold.core.machine_memory import get_physical_megabytes
from crossfold.errors import InputError, suggest_choice
from crossfold.evaluation.dataset_config import DatasetConfig, parse_dataset_config
from crossfold.evaluation.model_entries import ModelEntry, parse_model_entries, parse_model_entry
from crossfold.evaluation.paths import ResultPaths
from crossfold.evaluation.runs import POOLED_LABEL, SkipRecord
from crossfold.evaluation.task import Task
from crossfold.study.archive import StudyArchive, plan_archive
from crossfold.study.controls import add_control_models
from crossfold.study.results_ownership import ResultsOwner, lock_results, resolve_results
from crossfold.study.validation import validate_study

DEFAULT_CONFIG: dict[str, Any] = {"seed": 1, "tune": True, "trials": 24}
DEFAULT_MEMORY_LIMIT = 8  # GB for one job. A constant, so that most machines run the same models.
OUTPUT_DIRECTORIES = ("figures", "lists", "scores", "splits", "tables", "work", "record")


class Study:
    def __init__(self, config: Any, files: Sequence[str | Path] = ()) -> None:
        """`files` are the sources of `config`, and identify the owner of the results."""
        code_digest.clear_caches()
        self.files = list(files)
        self._lock: IO[str] | None = None
        self.config: dict[str, Any] = DEFAULT_CONFIG | validate_study(config)
        self.seed: int = self.config["seed"]
        self.trial_count: int = self.config["trials"] if self.config["tune"] else 0
        self.seed_count = get_seed_count(self.config.get("seeds"), self.trial_count)
        default_limit = min(DEFAULT_MEMORY_LIMIT, get_physical_megabytes() / 1000)
        self.memory_limit: float = self.config.get("memory_limit", default_limit)
        self.missing_datasets: list[SkipRecord] = []  # datasets that are left out
        tasks = [task for name, task in load_tasks(self.config).items() if name in self.config]
        self.sections = {s.task.name: s for s in map(self._build_section, tasks) if s.datasets}
        self.datasets = [data for s in self.sections.values() for data in s.datasets.values()]
        self.models = [model for s in self.sections.values() for model in s.models.values()]
        if not self.sections:
            reasons = [f"{skip.dataset}: {skip.why}" for skip in self.missing_datasets]
            reasons = reasons or ["Give `datasets` under `tagging` or `cross_network`."]
            raise InputError(" ".join(["The study has no data to run on.", *reasons]))

    @cached_property
    def _results(self) -> tuple[ResultPaths, ResultsOwner]:
        """Resolved lazily, since it refuses a directory that another study owns."""
        paths, owner = resolve_results(self.config, self.files)
        inputs = [file for data in self.datasets for file in data.files]
        inputs += [model.lists["path"] for model in self.models if model.lists]
        directories = [Path(paths.join_path(name)).resolve() for name in OUTPUT_DIRECTORIES]
        for path in inputs:
            if any(map(Path(path).resolve().is_relative_to, directories)):
                raise InputError(
                    f"The input {path} is in an output directory of this study, and could be "
                    "overwritten. Move it, or change `results`."
                )
        return paths, owner

    @property
    def paths(self) -> ResultPaths:
        return self._results[0]

    @property
    def owner(self) -> ResultsOwner:
        return self._results[1]

    @cached_property
    def archive(self) -> StudyArchive:
        configs = [model.model_config for model in self.models if model.model_config]
        return plan_archive(self.config, [c.reference for c in configs if not c.is_builtin])

    def lock_results(self) -> None:
        """Hold the lock until this object is deleted. Refuses an owner that arrived meanwhile."""
        if not self._lock:
            self._lock = lock_results(self.paths)
            resolve_results(self.config | {"results": self.paths.results}, self.files)
            self.owner.write(self.paths)

    def list_report_files(self) -> list[str]:
        return [*self.paths.list_report_paths(), *self.archive.list_files(self.paths)]

    def list_pending_downloads(self) -> list[str]:
        return [*dict.fromkeys(name for data in self.datasets for name in data.pending_downloads)]

    def _build_section(self, task: Task) -> TaskSection:
        config = self.config[task.name]
        models = parse_model_entries(task, config.get("models"))
        for model in models.values():
            for name in sorted({*model.datasets} - {*config["datasets"]}):
                advice = suggest_choice(name, config["datasets"])
                raise InputError(f"`datasets` of '{model.name}' has the unknown '{name}'. {advice}")
        datasets: dict[str, DatasetConfig] = {}
        for name, spec in config["datasets"].items():
            if name.lower() in map(str.lower, datasets):
                raise InputError(f"Two datasets are named '{name}', and some disks ignore case.")
            if name == POOLED_LABEL:
                raise InputError(f"'{name}' names the verdicts over all datasets: rename this one.")
            data = parse_dataset_config(task, name, spec, self.seed, config)
            if not data.missing_files:
                datasets[name] = data
            elif data.if_missing:
                reason = f"{', '.join(data.missing_files)} not found. {data.if_missing}"
                self.missing_datasets.append(SkipRecord(name, "everything", reason))
            else:
                raise InputError(
                    f"The dataset '{name}' needs {data.missing_files[0]}, which does not exist. "
                    "Paths are relative to the working directory."
                )
        if "models" not in config:
            models = _add_suited_models(task, config, models, datasets.values())
        models = add_control_models(task, models, is_tuned=self.trial_count > 0)
        seeds = self.config.get("seeds")
        section = TaskSection(task, config, self.seed, self.trial_count, seeds, models, datasets)
        section.memory_limit = self.memory_limit
        for claim in section.claims:
            if bool(claim.beats) == bool(claim.equals) or (claim.equals and claim.by):
                raise InputError(
                    f"A claim on '{claim.model}' takes either `beats`, with an optional `by`, or "
                    "`equals`, with an optional `within`."
                )
            for name in {claim.model, claim.rival} - set(section.models):
                raise InputError(
                    f"A claim names '{name}', which is not among the study's {task.name} models. "
                    + suggest_choice(name, section.models)
                )
        return section


def _add_suited_models(
    task: Task,
    config: dict[str, Any],
    models: dict[str, ModelEntry],
    datasets: Iterable[DatasetConfig],
) -> dict[str, ModelEntry]:
    """Add to the default `models` those that suit some of `datasets`, on those alone."""
    if not task.suited_models:
        return models
    suited = {data.name: import_reference(task.suited_models)(data, config) for data in datasets}
    for name in task.models:
        if names := tuple(dataset for dataset in suited if name in suited[dataset]):
            models[name] = replace(parse_model_entry(task, name), datasets=names, is_named=False)
    return {name: models[name] for name in task.models if name in models}
