"""A task's text, slices and examples for the report. `Task.guide` names a subclass."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import pandas as pd

from crossfold.evaluation.artifact_store import ArtifactStore
from crossfold.evaluation.jackknife import Estimate
from crossfold.evaluation.query_results import QueryResults
from crossfold.evaluation.runs import Run, Split
from crossfold.evaluation.task import Metric

MAX_TITLE_LENGTH = 60


class SliceAxis(NamedTuple):
    """A column by whose count in training the results are sliced."""

    column: str
    unseen_label: str  # the slice with a count of 0
    unit: str  # what is counted: the distinct rows of all the axes' columns


class SimulationCheck(NamedTuple):
    """A pattern in simulated data. It is detected if `subject` beats `baseline`."""

    pattern: str
    test: str
    subject: Estimate | None
    baseline: Estimate | None


class TaskDescription:
    model_descriptions: dict[str, str] = {}  # of the built-in models; others have their docstrings
    slice_axes: tuple[SliceAxis, ...] = ()
    # CPU seconds at a size of 1, as measured: by stage, and for a model's fit and its search.
    stage_seconds: dict[str, float] = {}
    model_seconds: dict[str, tuple[float, float]] = {}  # "" is the key of any other model

    @staticmethod
    def estimate_size(counts: Mapping[str, int], rule: str) -> float:
        """Return a dataset's size for a job of `rule`, from the `counts` of its reader."""
        return 0

    @staticmethod
    def estimate_inversion_seconds(name: str, counts: Mapping[str, int]) -> float:
        """Return the CPU time of one fit's dense matrix inversion, which is cubic in its size."""
        return 0

    def __init__(self, store: ArtifactStore, metric: Metric) -> None:
        self.store, self.metric = store, metric

    def describe_model(self, builtin: str, first_line: str, settings: dict[str, Any]) -> str:
        fixed = ", ".join(f"{name} = {value}" for name, value in settings.items())
        return self.model_descriptions.get(builtin, first_line) + f" Set here: {fixed}." * bool(
            fixed
        )

    def describe_protocols(self, runs: list[Run]) -> pd.DataFrame:
        rows, splits = [], {run.split.path: run.split for run in runs}.values()
        for key in dict.fromkeys((split.dataset, split.protocol) for split in splits):
            pooled = [split for split in splits if (split.dataset, split.protocol) == key]
            rows.append((*key, self.describe_protocol(pooled), self.describe_validation(pooled)))
        return pd.DataFrame(rows, columns=["dataset", "protocol", "tested", "validated"])

    def describe_protocol(self, splits: list[Split]) -> str:
        """Describe the test of one protocol's `splits`, in a sentence that starts with "We"."""
        return f"We tested on {', '.join(split.name for split in splits)}."

    def describe_validation(self, splits: list[Split]) -> str:
        """Name the data on which the settings for `splits` were chosen."""
        return "validation data cut from training"

    def iter_simulation_checks(
        self, spec: dict[str, Any], results: QueryResults, best_model: str
    ) -> Iterable[SimulationCheck]:
        """Yield the checks of the simulated dataset `spec`, on which `best_model` ranks first."""
        return ()

    def replace_ids(self, split: Split, rows: pd.DataFrame) -> pd.DataFrame:
        """Return `rows`, which have the task's keys and answer, with titles in place of ids."""
        return rows


def get_item_titles(ids: pd.Series, texts: pd.Series) -> pd.Series:
    """Return the start of each item's text, or else its id. `texts` is indexed by id."""
    text = ids.map(texts[~texts.index.duplicated()]).astype("str").fillna("")
    line = text.str.strip().str.replace(r"(?s)\n.*", "", regex=True)
    line = line.where(line.str.len() <= MAX_TITLE_LENGTH, line.str[: MAX_TITLE_LENGTH - 3] + "...")
    return line.where(line != "", ids)
