"""One task's part of an evaluation: its datasets and models, and the runs that follow from them."""

import math
from dataclasses import dataclass, field, replace
from typing import Any

from crossfold.core.importing import import_reference
from crossfold.errors import InputError
from crossfold.evaluation.dataset_config import DatasetConfig
from crossfold.evaluation.metric_names import parse_metric
from crossfold.evaluation.model_entries import ModelEntry, add_topic_ratios, find_builtin_name
from crossfold.evaluation.paths import ResultPaths
from crossfold.evaluation.report_metadata import ModelOrigin, ReportMetadata
from crossfold.evaluation.runs import (
    MemoryEstimate,
    Run,
    Schedule,
    SectionOutline,
    SkipRecord,
    Split,
    UserClaim,
    list_reseeded_splits,
)
from crossfold.evaluation.task import Task
from crossfold.reporting.output_names import OutputNames

TUNED_SEED_COUNT, CHEAP_SEED_COUNT = 3, 10


def get_seed_count(seeds: int | None, trial_count: int, is_cheap: bool = False) -> int:
    """Return `seeds`, or else the default: more if the fits cost little beside the search."""
    if is_cheap and trial_count >= CHEAP_SEED_COUNT:
        return seeds or CHEAP_SEED_COUNT
    return seeds or (TUNED_SEED_COUNT if trial_count else 1)


@dataclass
class TaskSection:
    task: Task
    config: dict[str, Any]
    seed: int
    trial_count: int
    seed_count: int | None  # if the study sets it
    models: dict[str, ModelEntry]
    datasets: dict[str, DatasetConfig] = field(default_factory=dict)
    memory_limit: float | None = None  # in GB, for one job. With None, nothing is estimated.

    def __post_init__(self) -> None:
        task, config = self.task, self.config
        self.topic_config = add_topic_ratios(config, self.models.values(), bool(self.trial_count))
        entries = [data.catalog_entry for data in self.datasets.values() if data.catalog_entry]
        published = [text for entry in entries for text in entry.metrics]
        main_metric = config.get("metric", next(iter(published), None))
        self.metric = parse_metric(main_metric, task) if main_metric else task.metric
        texts = [*config.get("metrics", []), *published]
        metrics = dict.fromkeys(parse_metric(text, task) for text in texts)
        self.metrics = tuple(metric for metric in metrics if metric != self.metric)
        self.claims = [
            UserClaim(
                **claim | {"metric": claim.get("metric") and parse_metric(claim["metric"], task)}
            )
            for claim in config.get("claims", [])
        ]
        named = [self.metric, *self.metrics, *(claim.metric for claim in self.claims)]
        lengths = sorted({*task.lengths, *(metric.k for metric in named if metric)})
        self.task = replace(task, depth=max(task.depth, *lengths))
        # Each stage gets only what it reads, so that another metric refits no untuned model.
        self.tuning_task = replace(self.task, metric=self.metric)
        self.scoring_task = replace(self.task, lengths=tuple(lengths))
        self._schedules: dict[str, Schedule] = {}
        self._memory: dict[str, dict[str, MemoryEstimate]] = {}  # by dataset and model

    @property
    def splits(self) -> list[Split]:
        return [s for data in self.datasets.values() for s in self.get_schedule(data).splits]

    @property
    def runs(self) -> list[Run]:
        return [run for data in self.datasets.values() for run in self.list_runs(data)]

    @property
    def requested_models(self) -> dict[str, ModelEntry]:
        return {name: model for name, model in self.models.items() if model.is_requested}

    @property
    def tuned_models(self) -> list[str]:
        models = self.requested_models.items() if self.trial_count else ()
        return [name for name, model in models if model.traits.get("has_search")]

    def get_schedule(self, data: DatasetConfig) -> Schedule:
        """Plan on first use, which follows any download, since the plan may read the data."""
        if data.name not in self._schedules:
            data.verify_files()
            self._plan_dataset(data, self.topic_config, list(self.models.values()))
            if oversized := self._find_oversized(data):
                # Plan again without their topics, which take memory in every model's job.
                kept = [
                    model
                    for model in self.requested_models.values()
                    if not (model in oversized and model.traits.get("needs_topics", True))
                ]
                if "models" not in self.config and kept:
                    config = self.topic_config | {"models": [model.name for model in kept]}
                    self._plan_dataset(data, config, kept)
        return self._schedules[data.name]

    def get_memory_estimates(self, data: DatasetConfig) -> dict[str, MemoryEstimate]:
        """Return the estimates by model name, if the task has any."""
        self.get_schedule(data)
        return self._memory[data.name]

    def get_read_spec(self, data: DatasetConfig) -> dict[str, Any]:
        return {**data.spec, **self.get_schedule(data).reading}

    def list_runs(self, data: DatasetConfig) -> list[Run]:
        splits = self.get_schedule(data).splits
        models = [m for m in self.models.values() if not self._find_skip_reason(data, m)]
        seed_count, cheap_seed_count = (
            get_seed_count(self.seed_count, self.trial_count, cheap) for cheap in (False, True)
        )
        common = {split.name for split in list_reseeded_splits(splits, seed_count)}
        return [
            Run(split, group, model.name)
            for split in [*splits, *list_reseeded_splits(splits, seed_count, cheap_seed_count)]
            for model in models
            for group in split.groups
            if model.can_serve(group) and (model.traits.get("needs_seed") or not split.reseeds)
            if model.is_cheap or not split.reseeds or split.name in common
        ]

    def list_skips(self, data: DatasetConfig) -> list[SkipRecord]:
        return self.get_schedule(data).skipped + [
            SkipRecord(data.name, name, reason)
            for name, model in self.requested_models.items()
            if (reason := self._find_skip_reason(data, model))
        ]

    def list_published_files(self, paths: ResultPaths) -> list[str]:
        task, names, tables, figures = self.task, OutputNames(self.task.name), [], []
        if task.paper:
            list_outputs = import_reference(task.paper.output_names)
            tables, figures = list_outputs(self.config, list(self.datasets.values()))
        tables += [names.leaderboard, names.comparison]
        figures += names.list_figure_names(self.datasets, self.tuned_models)
        files = [paths.join_path("tables", f) for f in (f"{task.name}.csv", *names.methods_files)]
        return [*files, *paths.list_published_paths(tables, figures)]

    def build_report_metadata(self, tuning_runs: list[Run]) -> ReportMetadata:
        origins = {
            name: ModelOrigin(
                find_builtin_name(self.task, model.model_config),
                model.description,
                model.model_config.settings if model.model_config else {},
            )
            for name, model in self.requested_models.items()
        }
        simulated = {name: d.spec for name, d in self.datasets.items() if d.kind == "simulated"}
        entries = {name: d.catalog_entry for name, d in self.datasets.items() if d.catalog_entry}
        return ReportMetadata(origins, self.tuned_models, tuning_runs, simulated, entries)

    def build_outline(self) -> SectionOutline:
        title, *other_titles = {self.get_schedule(data).title for data in self.datasets.values()}
        return SectionOutline(
            task=self.task.name,
            title=title if title and not other_titles else self.task.title,
            metric=self.metric,
            metrics=self.metrics,
            seed=self.seed,
            kinds={name: data.kind for name, data in self.datasets.items()},
            labels={name: model.label for name, model in self.requested_models.items()},
            controls={name: m.label for name, m in self.models.items() if not m.is_requested},
            roles={name: model.role for name, model in self.requested_models.items()},
            looks={name: (m.colour, m.marker) for name, m in self.task.models.items()},
            claims=[self._limit_to_shared_group(claim) for claim in self.claims],
            skipped=[skip for data in self.datasets.values() for skip in self.list_skips(data)],
            sites={name: data.site or name for name, data in self.datasets.items()},
            robustness_only=tuple(n for n, data in self.datasets.items() if data.robustness_only),
        )

    def check_runs(self) -> None:
        """Refuse a named model above `memory_limit`, no runs, and one list file for many splits."""
        for data in self.datasets.values():
            for model in self._find_oversized(data):
                if model.is_named and model.is_requested:
                    reason = self._find_skip_reason(data, model)
                    raise InputError(f"'{model.name}' cannot run on '{data.name}'. {reason}")
        if not (runs := self.runs):
            skips = self.build_outline().skipped
            reasons = [f"{skip.dataset} cannot run {skip.what}: {skip.why}" for skip in skips]
            raise InputError(" ".join([f"No {self.task.name} run is left.", *reasons]))
        first_runs: dict[tuple[str, str], Run] = {}
        for run in runs:
            if table := self.models[run.model].get_lists_spec(run):
                first = first_runs.setdefault((run.model, table["path"]), run)
                if first.split.training_path != run.split.training_path:
                    column = next(k for k, v in run.columns.items() if first.columns.get(k) != v)
                    raise InputError(
                        f"The path of the lists '{run.model}' needs {{{column}}} or {{split}}: "
                        "each split has its own training data, so one file cannot serve them all."
                    )

    def _plan_dataset(
        self, data: DatasetConfig, config: dict[str, Any], models: list[ModelEntry]
    ) -> None:
        schedule = import_reference(self.task.plan)(data, config, self.seed)
        self._schedules[data.name], estimates = schedule, self._memory.setdefault(data.name, {})
        if self.memory_limit and self.task.memory:
            models = [model for model in models if not self._find_unmet_need(data, model)]
            arguments = schedule.splits, models, bool(self.trial_count), self.task.depth
            estimates |= import_reference(self.task.memory)(data, config, *arguments)

    def _find_oversized(self, data: DatasetConfig) -> list[ModelEntry]:
        return [model for model in self.models.values() if self._describe_excess(data, model)]

    def _describe_excess(self, data: DatasetConfig, model: ModelEntry) -> str | None:
        estimate, limit = self.get_memory_estimates(data).get(model.name), self.memory_limit
        if not (estimate and limit and estimate.megabytes > 1000 * limit):
            return None
        gigabytes = math.ceil(estimate.megabytes / 100) / 10
        return (
            f"It would need {gigabytes:g} GB, and `memory_limit` is {limit:.3g}. With that much "
            f"memory, set `memory_limit: {gigabytes:g}`; or else fix smaller `settings`."
        )

    def _find_skip_reason(self, data: DatasetConfig, model: ModelEntry) -> str | None:
        return self._find_unmet_need(data, model) or self._describe_excess(data, model)

    def _find_unmet_need(self, data: DatasetConfig, model: ModelEntry) -> str | None:
        if model.datasets and data.name not in model.datasets:
            unsuited = "It is no default for this dataset's experiments: name it in `models`."
            return "The model's `datasets` leave this one out." if model.is_named else unsuited
        schedule = self.get_schedule(data)
        groups = dict.fromkeys(group for split in schedule.splits for group in split.groups)
        if groups and not any(map(model.can_serve, groups)):
            return f"It does not serve {' or '.join(groups)} users, and no others are tested."
        return next((why for trait, why in schedule.lacks.items() if model.traits.get(trait)), None)

    def _limit_to_shared_group(self, claim: UserClaim) -> UserClaim:
        """Two models are compared only on the users whom both serve."""
        groups = {group for split in self.splits for group in split.groups}
        pair = self.models[claim.model], self.models[claim.rival]
        shared = [group for group in groups if all(model.can_serve(group) for model in pair)]
        is_limited = 0 < len(shared) < len(groups)
        return replace(claim, group=claim.group or shared[0]) if is_limited else claim
