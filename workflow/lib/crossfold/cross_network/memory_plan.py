"""Memory estimates for planning, cached so that the Snakefile imports no data library."""

from typing import Any

from crossfold.core.code_digest import cache_by_code
from crossfold.core.importing import import_reference
from crossfold.cross_network.experiments import INTERVAL_COUNTS
from crossfold.cross_network.plan import get_topic_model_config
from crossfold.evaluation.dataset_config import DatasetConfig
from crossfold.evaluation.model_entries import ModelEntry
from crossfold.evaluation.runs import MemoryEstimate, Split

ESTIMATE = "crossfold.cross_network.memory:estimate_job_megabytes"
DEFAULT_TOPIC_COUNT = 60


def estimate_memory(
    data: DatasetConfig,
    section: dict[str, Any],
    splits: list[Split],
    models: list[ModelEntry],
    is_tuned: bool,
    depth: int,
) -> dict[str, MemoryEstimate]:
    """Return the estimate of each of `models` that has a class, by name."""
    shape = get_data_shape(data, section, splits)

    def estimate_model(model: ModelEntry) -> MemoryEstimate:
        assert model.model_config
        arguments = model.model_config, shape, is_tuned, depth

        def compute() -> tuple[float, bool]:
            return import_reference(ESTIMATE)(*arguments)

        if not model.model_config.is_builtin:
            return MemoryEstimate(*compute())
        references = [ESTIMATE, model.model_config.reference]
        return MemoryEstimate(*cache_by_code(arguments, references, compute))

    return {model.name: estimate_model(model) for model in models if model.model_config}


def get_data_shape(
    data: DatasetConfig, section: dict[str, Any], splits: list[Split]
) -> dict[str, int]:
    """Return the fields of `memory.DataShape`."""
    shape = data.call_cached("crossfold.cross_network.data_shape:measure_shape")
    experiments = [split.settings["experiment"] for split in splits if split.protocol]
    sampled = {each.protocol for each in experiments if each.settings.get("sampled_negatives")}
    test_rows = shape["interactions"] // 4 if sampled - {"leave_last_out"} else 0  # a list for each
    shape |= {"queries": max(shape["users"], test_rows)}
    if not experiments:  # only the paper's year counts
        shape |= {"intervals": max(INTERVAL_COUNTS.values())}
    if shape["words"] and any(split.topics or split.settings.get("topics") for split in splits):
        settings = get_topic_model_config(section).settings
        count = settings.get("topics", DEFAULT_TOPIC_COUNT)
        stored_count = round(count * (1 + sum(settings.get("ratios", ()))))
        shape |= {"topics": count, "stored_topics": stored_count}
    return shape
