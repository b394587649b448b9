"""What the report needs of a study's section besides its runs."""

from typing import Any, NamedTuple

from crossfold.data.catalog.entry import CatalogEntry
from crossfold.evaluation.runs import Run


class ModelOrigin(NamedTuple):
    builtin_name: str  # the name of its class, if that is one of the task's
    description: str  # from its docstring
    settings: dict[str, Any]  # that the study fixes


class ReportMetadata(NamedTuple):
    model_origins: dict[str, ModelOrigin]  # by model
    tuned_models: list[str]  # the models that have settings to search
    tuning_runs: list[Run]  # one run of each tuning job
    simulator_settings: dict[str, dict[str, Any]]  # the settings of each simulated dataset
    catalog_entries: dict[str, CatalogEntry]  # by dataset
