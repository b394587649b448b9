"""The entries of `models`: built-in names, users' classes and instances, and external lists."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from crossfold.core.code_digest import cache_by_code
from crossfold.core.extras import require_torch
from crossfold.core.model_config import ModelConfig, get_parameters
from crossfold.errors import InputError, suggest_choice
from crossfold.evaluation.dataset_config import normalise_table_spec
from crossfold.evaluation.runs import Run
from crossfold.evaluation.task import Task

PLACEHOLDER = re.compile(r"\{(\w+)\}")


@dataclass(frozen=True)
class ModelEntry:
    name: str
    label: str
    role: str = "user"  # or "paper", "peer" or "control"
    model_config: ModelConfig | None = None
    lists: dict[str, Any] | None = None  # a table whose path has placeholders
    scale: str | None = None
    traits: dict[str, bool] = field(default_factory=dict)  # needs_*, serves_* and has_search
    description: str = "Lists made by another tool."
    is_requested: bool = True  # False for a control that the study added
    is_named: bool = True  # False if the study names no models, and so gets the default ones
    settings_from: str = ""  # another model, whose tuned settings it takes
    datasets: tuple[str, ...] = ()  # the only ones that it runs on; by default all
    topic_ratios: Sequence[float] = ()  # its `topic_ratio`, and then those of its search

    @property
    def is_cheap(self) -> bool:
        """Whether it runs on more seeds: a paper's model, or a class that sets `is_cheap`."""
        return self.is_requested and self.traits.get("is_cheap", self.role == "paper")

    def can_serve(self, group: str) -> bool:
        return self.traits.get(f"serves_{group}", True)

    def get_lists_spec(self, run: Run) -> dict[str, Any] | None:
        """Return the table of the external lists for `run`, or None for a class."""
        if self.lists is None:
            return None
        path, values = self.lists["path"], run.columns | {"split": run.split.name}
        for name in set(PLACEHOLDER.findall(path)) - set(values):
            advice = suggest_choice(name, values)
            raise InputError(f"{path} has the unknown placeholder {{{name}}}. {advice}")
        return self.lists | {"path": PLACEHOLDER.sub(lambda match: str(values[match[1]]), path)}


def parse_model_entries(task: Task, models: list[Any] | None) -> dict[str, ModelEntry]:
    entries: dict[str, ModelEntry] = {}
    defaults = [name for name, m in task.models.items() if m.is_default and not m.control]
    for model in models or defaults:
        entry = parse_model_entry(task, model)
        if entry.role == "user" and entry.name.lower() in task.models:
            raise InputError(
                f"'{entry.name}' is the name of a built-in model, which the papers' claims and the "
                "figures' labels refer to. Give yours another `name`."
            )
        if entry.name.lower() in map(str.lower, entries):
            raise InputError(f"Two models are named '{entry.name}': give one another `name`.")
        datasets = model.get("datasets", ()) if isinstance(model, dict) else ()
        entries[entry.name] = replace(entry, datasets=tuple(datasets), is_named=bool(models))
    return entries


def parse_model_entry(task: Task, model: str | dict[str, Any]) -> ModelEntry:
    """`class` is a built-in name or a reference or, from Python, a class or an instance."""
    entry: dict[str, Any] = {"class": model} if isinstance(model, str) else model
    if "lists" in entry:
        return _parse_lists_entry(task, entry)
    config = _create_config(task, entry.get("class", entry.get("name", "")))
    settings = dict(sorted((config.settings | entry.get("settings", {})).items()))
    config = replace(config, settings=settings, search=entry.get("search"))
    builtin_name = find_builtin_name(task, config)
    name = entry.get("name", builtin_name or re.split("[:.]", config.reference)[-1].lower())
    label, role = name, "user"
    if name == builtin_name:
        builtin = task.models[name]
        label = builtin.label
        role = "control" if builtin.control else "paper" if builtin.in_paper else "peer"
    inspected = inspect_model(config)
    if inspected["traits"].get("needs_torch"):
        require_torch(name)
    return ModelEntry(name, label, role, config, scale=entry.get("scale"), **inspected)


def find_builtin_name(task: Task, config: ModelConfig | None) -> str:
    """Return the name of the built-in model that has the class of `config`, or else ""."""
    names = {builtin.reference: name for name, builtin in task.models.items()}
    return names.get(config.reference, "") if config else ""


def inspect_model(config: ModelConfig) -> dict[str, Any]:
    """Return fields of a ModelEntry. Building the model refuses a bad setting early."""

    def inspect() -> dict[str, Any]:
        model, cls = config.build_checked_model(), config.model_class
        for method in ("fit", "recommend") if not config.is_builtin else ():
            if not callable(getattr(model, method, None)):
                raise InputError(f"The model {config.reference} has no method `{method}`.")
        traits = {"needs_seed": "seed" in get_parameters(cls)}
        prefixes = "needs_", "serves_", "is_cheap", "can_use_gpu"
        names = [name for name in dir(model) if name.startswith(prefixes)]
        traits |= {name: bool(getattr(model, name)) for name in names}
        traits["has_search"] = bool(config.get_search_space())
        summary = (cls.__doc__ or "").strip().partition("\n")[0]
        if not summary or summary.startswith(f"{cls.__name__}("):  # a dataclass's signature
            summary = f"The class {config.reference}."
        searched = config.get_search_space().get("topic_ratio", [])
        ratios = [getattr(model, "topic_ratio", 1), *searched]
        return {"traits": traits, "description": summary, "topic_ratios": ratios}

    if not config.is_builtin:
        return inspect()
    return cache_by_code(config, [config.reference, f"{__name__}:inspect_model"], inspect)


def add_topic_ratios(
    section: dict[str, Any], models: Iterable[ModelEntry], is_tuned: bool
) -> dict[str, Any]:
    """Return `section` with the topic model's `ratios` extended by those that `models` need."""
    ratios = {ratio for model in models for ratio in model.topic_ratios[: None if is_tuned else 1]}
    if not (ratios := ratios - {1}):
        return section
    topics = section.get("topics", {})
    settings = topics.get("settings", {})
    settings = settings | {"ratios": sorted(ratios.union(settings.get("ratios", ())))}
    return section | {"topics": topics | {"settings": settings}}


def _create_config(task: Task, model: Any) -> ModelConfig:
    if not isinstance(model, str):
        return ModelConfig.from_model(model)
    if model in task.models:
        return ModelConfig(task.models[model].reference)
    if ":" in model or ("." in model and not model.endswith(".py")):
        return ModelConfig(model if ":" in model else ":".join(model.rsplit(".", 1)))
    raise InputError(
        f"There is no {task.name} model '{model}'. {suggest_choice(model, task.models)} "
        "A class of your own is written file.py:Class or module:Class."
    )


def _parse_lists_entry(task: Task, entry: dict[str, Any]) -> ModelEntry:
    if "name" not in entry or {"class", "settings", "search"} & set(entry):
        raise InputError("A model with `lists` takes a `name`, and no class, settings or search.")
    name, lists = entry["name"], normalise_table_spec(entry["lists"])
    if task.reranked and "scale" not in entry:
        raise InputError(
            f"The lists '{name}' need a `scale` for re-ranking: linear for scores that are never "
            "negative, log for log-odds and the like."
        )
    return ModelEntry(name, name, lists=lists, scale=entry.get("scale"))
