"""The variants of `proposed` that the `ablations` target runs, and their jobs."""

from dataclasses import replace
from typing import Any, NamedTuple

from crossfold.core.model_config import ModelConfig
from crossfold.cross_network.plan import TOPIC_MODELS, get_topic_model_config
from crossfold.cross_network.task import TASK
from crossfold.errors import InputError
from crossfold.evaluation.model_entries import parse_model_entry
from crossfold.evaluation.paths import ResultPaths
from crossfold.evaluation.runs import Split, TopicModelConfig, list_reseeded_splits
from crossfold.study.job import Job
from crossfold.study.jobs import JobGraph

BETAS = [0, 0.1, 0.2, 0.4, 0.8, 1.6]
GAMMAS = [0.01, 0.1, 0.3, 1, 3, 10]
TOPIC_COUNTS = [5, 10, 20, 40, 60, 80, 100]
TOPIC_LABELS = {"twitter_lda": "Twitter-LDA", "lda": "LDA"}
ABLATIONS: dict[str, tuple[str, dict[str, Any]]] = {  # the label, and the changed settings
    "full": ("proposed", {}),
    "no_decay": ("No decay in R^t", {"beta": 0}),
    "fixed_time": ("t_i not learnt", {"learn_time": False}),
    "no_time": ("Neither decay nor t_i", {"beta": 0, "learn_time": False}),
    "no_source": ("No source network", {"use_source": False}),
    "absolute": ("Absolute distributions", {"relative": False}),
}


class AblationVariant(NamedTuple):
    """An ablation is tuned like any model. The other variants keep the full model's settings."""

    question: str  # "ablation", "matched" (one that is not retuned), or the varied setting
    label: str
    settings: dict[str, Any]
    topics: TopicModelConfig

    @property
    def is_tested(self) -> bool:
        """Whether it gets a verdict, and therefore runs on every seed."""
        return self.question in ("ablation", "matched")

    def list_splits(self, split: Split, seed_count: int) -> list[Split]:
        split = replace(split, topics=self.topics)
        return [split, *list_reseeded_splits([split], seed_count if self.is_tested else 1)]


def get_variant_path(split: Split, name: str) -> str:
    return f"ablations/{split.dataset}/{split.name}/{name}"


def list_variants(config: ModelConfig, is_tuned: bool) -> dict[str, AblationVariant]:
    """Return the variants by name, given the `config` of the study's topic model."""
    main, settings = TopicModelConfig("main", config), config.settings
    variants = {name: AblationVariant("ablation", *spec, main) for name, spec in ABLATIONS.items()}
    other = next(name for name, reference in TOPIC_MODELS.items() if reference != config.reference)
    shared = {key: value for key, value in settings.items() if key in ("topics", "ratios")}
    topics = TopicModelConfig(other, ModelConfig(TOPIC_MODELS[other], shared))
    variants[other] = AblationVariant("ablation", f"Topics from {TOPIC_LABELS[other]}", {}, topics)
    for name in [name for name in variants if is_tuned and name != "full"]:
        variants[f"{name}-matched"] = variants[name]._replace(question="matched")
    for setting, values in ("beta", BETAS), ("gamma", GAMMAS):
        for value in values:
            variant = AblationVariant(setting, str(value), {setting: value}, main)
            variants[f"{setting}-{value}"] = variant
    for count in TOPIC_COUNTS:
        varied = replace(config, settings=settings | {"topics": count, "ratios": []})
        is_main = count == settings.get("topics", 60)
        topics = main if is_main else TopicModelConfig(str(count), varied)
        variant = AblationVariant("topics", str(count), {"topic_ratio": 1.0}, topics)
        variants[f"topics-{count}"] = variant
    return variants


def list_ablation_files(paths: ResultPaths) -> list[str]:
    figures = ["ablations", "sensitivity"]
    published = paths.list_published_paths([*figures, "topic_models"], figures)
    return [paths.join_path("ablations.html"), *published]


def add_ablation_jobs(jobs: JobGraph, can_fit_lda: bool = True) -> Job:
    study, paths = jobs.study, jobs.paths
    if not (section := study.sections.get(TASK.name)):
        raise InputError("The ablations need a dataset under `cross_network`.")
    if not (splits := [split for split in section.splits if split.topics]):
        raise InputError("The ablations run on the paper's experiments: add one of 1 to 4.")
    model = section.models.get("proposed") or parse_model_entry(TASK, "proposed")
    assert model.model_config
    task, runs = section.tuning_task, []
    variants = list_variants(get_topic_model_config(section.topic_config), bool(study.trial_count))
    variants = {name: v for name, v in variants.items() if can_fit_lda or v.topics.name != "lda"}
    for split in splits:
        search = jobs.add_tune_job(section, split, model)
        for name, variant in variants.items():
            seeded = variant.list_splits(split, study.seed_count)
            path = get_variant_path(split, name)
            budget = study.trial_count if variant.question == "ablation" and name != "full" else 0
            arguments = {"task": task, "splits": seeded, "name": name, "path": path}
            arguments |= {"model_config": model.model_config, "overrides": variant.settings}
            run = jobs.add_job(
                "run_variant",
                path,
                arguments | {"search": search and search.name, "budget": budget},
                [paths.get_scores_path(path), paths.get_query_scores_path(path)],
                upstream_jobs=[jobs.add_read_job(section, split.dataset), search]
                + [jobs.add_topics_job(section, each) for each in seeded],
                code=[model.model_config.reference, task.lister, task.metric.reference],
                stage="crossfold.study.ablations.variant_runs:run_variant",
            )
            runs.append(run)
    arguments = {"outline": section.build_outline(), "splits": splits, "variants": variants}
    judge = jobs.add_job(
        "judge_ablations",
        "ablations",
        arguments | {"seed_count": study.seed_count},
        [paths.get_findings_path("ablations")],
        upstream_jobs=[*runs, jobs.add_judge_job(section)],
        stage="crossfold.study.ablations.findings:evaluate_ablations",
    )
    outputs = list_ablation_files(paths)
    stage = "crossfold.study.ablations.report:publish_ablations"
    return jobs.add_job("publish_ablations", "ablations", {}, outputs, [judge], stage=stage)
