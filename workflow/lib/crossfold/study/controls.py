"""The control models that are added to a study to check a paper's claims."""

from collections.abc import Iterator
from dataclasses import replace

from crossfold.core.code_digest import compute_code_digest
from crossfold.core.model_config import ModelConfig
from crossfold.core.planning_cache import get_cached_value
from crossfold.evaluation.model_entries import ModelEntry, inspect_model, parse_model_entry
from crossfold.evaluation.runs import PAPER_SETTINGS_TEMPLATE
from crossfold.evaluation.task import Task, Variant


def add_control_models(
    task: Task, models: dict[str, ModelEntry], is_tuned: bool
) -> dict[str, ModelEntry]:
    paper_configs = {
        name: model.model_config
        for name, model in models.items()
        if model.role == "paper" and model.model_config
    }
    controls = list(_iter_controls(task, models, paper_configs))
    if is_tuned and task.paper and set(task.paper.compared_models) <= set(paper_configs):
        refitted = filter(paper_configs.__contains__, task.paper.refitted_models)
        variants = [_build_paper_variant(name, paper_configs[name]) for name in refitted]
        for variant in *variants, *task.paper.variants:
            entry = _build_variant_entry(variant, paper_configs[variant.model])
            controls.append(replace(entry, datasets=models[variant.model].datasets))
    return models | {
        control.name: replace(control, role="control", is_requested=False)
        for control in controls
        if control.name not in models
    }


def _iter_controls(
    task: Task, models: dict[str, ModelEntry], paper_configs: dict[str, ModelConfig]
) -> Iterator[ModelEntry]:
    for name, builtin in task.models.items():
        required, source = builtin.control or ((), "")
        if required and set(required) <= set(paper_configs):
            entry = {"name": name, "settings": paper_configs[source].settings if source else {}}
            datasets = models[source or required[0]].datasets
            yield replace(parse_model_entry(task, entry), settings_from=source, datasets=datasets)


def _build_paper_variant(name: str, config: ModelConfig) -> Variant:
    key = "paper", config.reference, compute_code_digest(config.reference)  # saves the import
    settings = get_cached_value(key, lambda: config.model_class.paper_settings)
    return Variant(PAPER_SETTINGS_TEMPLATE.format(name), name, settings)


def _build_variant_entry(variant: Variant, config: ModelConfig) -> ModelEntry:
    settings = dict(sorted((config.settings | dict(variant.settings)).items()))
    config = ModelConfig(config.reference, settings, search={})
    return ModelEntry(variant.name, variant.name, model_config=config, **inspect_model(config))
