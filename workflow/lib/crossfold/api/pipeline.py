"""The stages of an evaluation, in order: read → topics → split → tune → fit → score → judge.

`evaluate_models` runs them in one process. A study makes a Snakemake job of each.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from crossfold.api.section import TaskSection
from crossfold.core.seeds import derive_seed
from crossfold.data.table_settings import ID_SETTINGS
from crossfold.evaluation.model_entries import ModelEntry
from crossfold.evaluation.paths import ResultPaths
from crossfold.evaluation.runs import Run, Split


@dataclass(frozen=True, kw_only=True)
class StageCall:
    """A stage function and its arguments."""

    rule: str
    name: str
    stage: str  # a reference to the function
    references: Sequence[str]  # `stage`, and all other code that it imports by reference
    arguments: dict[str, Any]
    paths: ResultPaths
    outputs: list[str]


class Pipeline[Job: StageCall](dict[tuple[str, str], Job]):
    """Jobs by rule and name, in dependency order. A method adds a job and all that it needs."""

    def __init__(self, paths: ResultPaths) -> None:
        self.paths = paths

    def create_job(self, call: StageCall, upstream: list[Job], files: Iterable[str]) -> Any:
        """Return what is stored for `call`, which reads the outputs of `upstream` and `files`."""
        return call

    def add_job(
        self,
        rule: str,
        name: str,
        arguments: dict[str, Any],
        outputs: list[str],
        upstream_jobs: Iterable[Job | None] = (),
        code: Iterable[str | None] = (),
        files: Iterable[str] = (),
        stage: str = "",
    ) -> Job:
        """`code` is what the job imports by reference, and `files` what else it reads."""
        if (rule, name) not in self:
            stage = stage or f"crossfold.api.stages.{rule}:run_{rule}_stage"
            call = StageCall(
                rule=rule,
                name=name,
                stage=stage,
                references=[stage, *filter(None, code)],
                arguments=arguments,
                paths=self.paths,
                outputs=outputs,
            )
            upstream = {(job.rule, job.name): job for job in upstream_jobs if job}
            self[rule, name] = self.create_job(call, list(upstream.values()), files)
        return self[rule, name]

    def add_read_job(self, section: TaskSection, dataset: str) -> Job:
        task, data, name = section.task, section.datasets[dataset], f"{section.task.name}/{dataset}"
        arguments = {"task": task, "dataset": dataset, "spec": section.get_read_spec(data)}
        arguments |= {"checksums": data.checksums}
        outputs = [self.paths.get_data_path(name), self.paths.get_metadata_path(name)]
        return self.add_job("read", name, arguments, outputs, code=[task.read])

    def add_topics_job(self, section: TaskSection, split: Split) -> Job | None:
        if not split.topics:
            return None
        name = f"{split.data_path}/{split.topics.name}"
        seed = split.derive_topic_seed(derive_seed(section.seed, "topics"))
        return self.add_job(
            "fit_topics",
            name,
            {"task": section.task, "data": split.data_path, "topics": split.topics, "seed": seed},
            [self.paths.get_topics_path(name)],
            upstream_jobs=[self.add_read_job(section, split.dataset)],
            code=[section.task.topics, split.topics.model_config.reference],
        )

    def add_split_job(self, section: TaskSection, split: Split) -> Job:
        return self.get(("split", split.path)) or self.add_job(
            "split",
            split.path,
            {"task": section.task, "split": split},
            self.paths.list_split_paths(split.path, section.task.exports),
            [self.add_read_job(section, split.dataset), self.add_topics_job(section, split)],
            code=[section.task.cut, *split.references],
        )

    def add_tune_job(self, section: TaskSection, split: Split, model: ModelEntry) -> Job | None:
        model = section.models[model.settings_from] if model.settings_from else model
        if not (section.trial_count and model.model_config and model.traits["has_search"]):
            return None
        task, name = section.tuning_task, split.tuned_on or split.repeats or split.name
        splits = section.get_schedule(section.datasets[split.dataset]).splits
        split = next(other for other in splits if other.name == name)
        return self.add_job(
            "tune",
            f"{split.path}/{model.name}",
            {"task": task, "budget": section.trial_count} | _build_fit_arguments(split, model),
            [self.paths.get_trials_path(f"{split.path}/{model.name}")],
            upstream_jobs=[self.add_split_job(section, split)],
            code=[model.model_config.reference, task.folds, task.lister, task.metric.reference],
        )

    def add_fit_job(self, section: TaskSection, split: Split, model: ModelEntry) -> Job:
        split_job = self.add_split_job(section, split)
        search = self.add_tune_job(section, split, model)
        arguments: dict[str, Any] = {"task": section.task} | _build_fit_arguments(split, model)
        spec = section.datasets[split.dataset].spec
        external_lists = {
            run.group: {key: spec[key] for key in ID_SETTINGS if key in spec} | table
            for run in arguments["runs"]
            if (table := model.get_lists_spec(run))
        }
        arguments |= {"search": search and search.name, "external_lists": external_lists}
        return self.add_job(
            "fit",
            f"{split.path}/{model.name}",
            arguments | {"scale": model.scale},
            [self.paths.get_fits_path(f"{split.path}/{model.name}")],
            upstream_jobs=[split_job, search],
            code=[
                model.model_config.reference if model.model_config else None,
                section.task.lister,
            ],
            files=[table["path"] for table in external_lists.values()],
        )

    def add_score_job(self, section: TaskSection, run: Run) -> Job:
        split, model, paths = run.split, section.models[run.model], self.paths
        getters = paths.get_scores_path, paths.get_lists_path, paths.get_query_scores_path
        return self.get(("score", run.path)) or self.add_job(
            "score",
            run.path,
            {"task": section.scoring_task, "run": run},
            [get_path(run.path) for get_path in getters],
            [self.add_split_job(section, split), self.add_fit_job(section, split, model)],
            code=[section.task.score],
        )

    def add_judge_job(self, section: TaskSection) -> Job:
        task, runs = section.task, section.runs
        section.check_runs()
        upstream: list[Job | None] = [self.add_read_job(section, name) for name in section.datasets]
        for run in runs:
            fit = self.add_fit_job(section, run.split, section.models[run.model])
            upstream += [self.add_split_job(section, run.split), fit]
            upstream += [self.add_score_job(section, run), self.add_topics_job(section, run.split)]
        searches = [job for job in self.list_jobs("tune") if job.name.startswith(f"{task.name}/")]
        metadata = section.build_report_metadata([job.arguments["runs"][0] for job in searches])
        arguments = {"task": task, "paper": task.paper, "outline": section.build_outline()}
        return self.add_job(
            "judge",
            task.name,
            arguments | {"runs": runs, "metadata": metadata},
            [self.paths.get_findings_path(task.name)],
            upstream_jobs=[*upstream, *searches],
            code=[task.paper and task.paper.analysis, task.guide],
        )

    def list_jobs(self, rule: str) -> list[Job]:
        return [job for job in self.values() if job.rule == rule]


def _build_fit_arguments(split: Split, model: ModelEntry) -> dict[str, Any]:
    runs = [Run(split, group, model.name) for group in split.groups if model.can_serve(group)]
    with_words = model.traits.get("needs_words", False)
    return {"runs": runs, "model_config": model.model_config, "with_words": with_words}
