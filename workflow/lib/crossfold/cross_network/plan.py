"""Which splits an item dataset gets, and which files the paper adds."""

from dataclasses import replace
from typing import Any

from crossfold.core.model_config import ModelConfig
from crossfold.core.seeds import derive_seed
from crossfold.cross_network.experiments import DATA_REQUIREMENTS, EXPERIMENTS, GIVEN, USER_GROUPS
from crossfold.cross_network.task import TASK
from crossfold.errors import InputError
from crossfold.evaluation.dataset_config import DatasetConfig
from crossfold.evaluation.model_entries import inspect_model, parse_model_entries
from crossfold.evaluation.runs import Schedule, SkipRecord, Split, TopicModelConfig
from crossfold.splitting.experiments import Experiment
from crossfold.topics.optional import require_gensim

TOPIC_MODELS = {
    "twitter_lda": "crossfold.topics.twitter_lda:TwitterLDA",
    "lda": "crossfold.topics.lda:LDA",
}
STATIC_MODELS = ("popular", "ials", "bpr", "rp3beta", "gfcf")  # which ignore time and order
SUITED_MODELS = {  # by splitter
    "leave_last_out": (*STATIC_MODELS, "slist"),
    "random_holdout": STATIC_MODELS,
    "global_time": STATIC_MODELS,
    GIVEN: STATIC_MODELS,
    "cold_start_users": ("popular",),
}
SECTION_3_FIGURES = (1, 2, 3, 4)
ITEM_TABLE = "cross_network_items"


class ExperimentSelection:
    """A dataset's experiments, as far as the study file decides them."""

    def __init__(self, data: DatasetConfig, section: dict[str, Any], seed: int = 0) -> None:
        has_test, is_simulated = "test" in data.spec, data.kind == "simulated"
        self.has_source = "source" in data.spec or is_simulated
        follows_paper = is_simulated or (self.has_source and "start" in data.spec)
        default = [GIVEN] if has_test else list(EXPERIMENTS) if follows_paper else ["rolling"]
        entries = data.plan_settings.get("experiments", section.get("experiments", default))
        self.paper = sorted(entry for entry in entries if isinstance(entry, int))
        others = [Experiment.from_entry(e, seed) for e in entries if not isinstance(e, int)]
        # Verdicts rest on the first kind: the paper's, `given`, then the others as listed.
        self.others = sorted(others, key=lambda experiment: experiment.protocol != GIVEN)

        self.skipped = []
        if self.paper and not self.has_source:
            reason = "It has no `source`, which only the paper's experiments need."
            self.skipped += [SkipRecord(data.name, f"Exp. {n}", reason) for n in self.paper]
            self.paper = []
        if any(experiment.protocol == GIVEN for experiment in others) != has_test:
            reason = "`experiments` leaves it out." if has_test else "It has no `test` table."
            self.skipped.append(SkipRecord(data.name, GIVEN, reason))
            self.others = [experiment for experiment in others if experiment.protocol != GIVEN]
        if not (self.paper or self.others):
            raise InputError(
                f"The dataset '{data.name}' allows none of its `experiments`. {reason}"
            )
        names = {experiment.name.lower() for experiment in others}
        if len(names) < len(others):
            raise InputError("Two `experiments` have one name: give each a `name` of its own.")


def plan_splits(data: DatasetConfig, section: dict[str, Any], seed: int) -> Schedule:
    selection = ExperimentSelection(data, section, seed)
    has_items = "items" in data.spec or "attributes" in data.spec or data.kind == "simulated"
    target: dict[str, Any] = {"timed": True, "has_text": True}
    if selection.others or not has_items:
        target = data.call_cached("crossfold.cross_network.data:inspect_target", selection.others)
    has_new_users = selection.has_source or "source_domains" in data.spec
    is_met = has_new_users, target["timed"], has_items or target["has_text"]
    lacks = {
        trait: f"It lacks {requirement}."
        for (trait, requirement), met in zip(DATA_REQUIREMENTS.items(), is_met, strict=True)
        if not met
    }
    topics, model_seed = get_topic_model_config(section), derive_seed(seed, "model")
    inspect_model(topics)  # refuses a bad setting
    base = Split(
        task=data.task,
        dataset=data.name,
        name="",
        groups=USER_GROUPS if has_new_users else ("existing",),
        tuning_seed=model_seed,
        model_seed=model_seed,
    )
    shared_topics = TopicModelConfig("main", topics)
    splits = [
        replace(
            base, name=f"exp{n}", label=f"Exp. {n}", columns={"experiment": n}, topics=shared_topics
        )
        for n in selection.paper
    ]
    # Outside the paper's experiments each split fits its own topics, if a model reads them.
    settings = {"topics": topics if _needs_topics(section, lacks) else None}
    base = replace(base, settings=settings, seed=derive_seed(seed, "topics"))
    for experiment in selection.others:
        splits += _list_splits(base, experiment, **target["experiments"][experiment.name])
    protocols = ["paper"] * bool(selection.paper) + ["open"] * bool(selection.others)
    title = "" if has_new_users else "Item recommendation"
    return Schedule(splits, selection.skipped, lacks, {"protocols": protocols}, title)


def list_suited_models(data: DatasetConfig, section: dict[str, Any]) -> list[str]:
    """Return the baselines that join `data` if a study names no models."""
    selection = ExperimentSelection(data, section)
    names = [name for each in selection.others for name in SUITED_MODELS.get(each.protocol, ())]
    has_source = selection.has_source or "source_domains" in data.spec
    return names + ["cmf", "emcdr"] * bool(selection.others and has_source)


def get_topic_model_config(section: dict[str, Any]) -> ModelConfig:
    topics = section.get("topics", {})
    settings = dict(sorted(topics.get("settings", {}).items()))
    return ModelConfig(TOPIC_MODELS[topics.get("model", "twitter_lda")], settings)


def check_topic_library(config: dict[str, Any]) -> None:
    """Refuse a study whose topic model this environment cannot fit."""
    if get_topic_model_config(config.get(TASK.name, {})).reference == TOPIC_MODELS["lda"]:
        require_gensim()


def list_paper_outputs(
    section: dict[str, Any], datasets: list[DatasetConfig]
) -> tuple[list[str], list[str]]:
    tables, figures = ["table1", ITEM_TABLE], []
    for data in datasets:
        selection = ExperimentSelection(data, section)
        if selection.paper:
            numbers = [*SECTION_3_FIGURES, *map(get_result_figure_number, selection.paper)]
            figures += [f"{data.name}-figure{number}" for number in numbers]
        rolling = [each.name for each in selection.others if each.protocol == "rolling"]
        figures += [get_cutoff_figure_name(data.name, name) for name in rolling]
        tables.append(f"{data.name}-table2")
    return tables, figures


def get_result_figure_number(experiment: int) -> int:
    """Figures 6 to 9 show Experiments 1 to 4."""
    return experiment + 5


def get_cutoff_figure_name(dataset: str, experiment: str) -> str:
    return f"{dataset}-{experiment}-over-time"


def _list_splits(
    base: Split, experiment: Experiment, labels: list[dict], groups: list[str], **descriptions: str
) -> list[Split]:
    """All splits of an experiment share the search of the first. Each has seeds of its own."""
    return [
        replace(
            base,
            name=f"{experiment.name}-{index}",
            protocol=experiment.name,
            draw=index,
            groups=tuple(group for group in base.groups if group in groups),
            settings={**base.settings, "experiment": experiment, **descriptions},
            seed=derive_seed(base.seed, index) if index else base.seed,
            model_seed=derive_seed(base.model_seed, index) if index else base.model_seed,
            columns={"experiment": experiment.name, "cutoff": index, **columns},
            tuned_on=f"{experiment.name}-0",
        )
        for index, columns in enumerate(labels)
    ]


def _needs_topics(section: dict[str, Any], lacks: dict[str, str]) -> bool:
    """Whether a model that will run does. A class without `needs_topics` is taken to."""
    return any(
        model.traits.get("needs_topics", True) and not any(map(model.traits.get, lacks))
        for model in parse_model_entries(TASK, section.get("models")).values()
        if model.model_config
    )
