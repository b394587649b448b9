"""The definition of a task. It is plain data, so planning a study imports no model."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

type Reference = str  # `module:name` or `file.py:name`, imported by the job that needs it


@dataclass(frozen=True)
class Metric:
    """A key of `measures.MEASURES` at the list length `k`, written as in `ndcg@10`."""

    measure: str
    k: int

    def __str__(self) -> str:
        return f"{self.measure}@{self.k}"

    @property
    def reference(self) -> Reference:
        return f"crossfold.evaluation.measures:{self.measure}"


class Control(NamedTuple):
    """Marks a built-in model as a control for a paper's claims, and no leaderboard baseline."""

    runs_with: tuple[str, ...] = ()  # a study that has all these models runs it automatically
    like: str = ""  # it then takes this model's settings, given and tuned, and has no search


class Builtin(NamedTuple):
    """A model that a study can list by name: its class `reference`, and its style in figures."""

    reference: Reference
    label: str
    colour: str
    marker: str
    in_paper: bool = False
    control: Control | None = None
    is_default: bool = True  # whether it runs in a study that names no models


class Variant(NamedTuple):
    """A control that fits `model` again, untuned and with `settings`."""

    name: str
    model: str
    settings: Mapping[str, float]


class Paper(NamedTuple):
    """The paper that a task reproduces."""

    name: str  # in claims.csv
    title: str
    output_names: Reference  # (section) -> the names of its tables, and of its figures
    analysis: Reference  # (PaperInputs) -> PaperFindings
    report: Reference  # a subclass of `reporting.task_report.TaskReport`
    # A tuned study with all `compared_models` also fits `refitted_models` at the paper's settings.
    compared_models: tuple[str, ...] = ()
    refitted_models: tuple[str, ...] = ()
    variants: tuple[Variant, ...] = ()  # further controls of such a study


@dataclass(frozen=True, kw_only=True)
class Task:
    """A ranking problem: for each query, a row of `keys`, list the best values of `answer`.

    A task implements `plan`, `read`, `cut` and `folds`. The engine tunes, scores and reports.
    """

    name: str  # of its section in a study file, and of its directories and tables in the results
    title: str
    keys: tuple[str, ...]
    answer: str
    metric: Metric  # tuned on and judged on, unless the study names another
    lengths: tuple[int, ...]  # at which lists are measured
    depth: int  # of the stored lists
    length: str = "k"  # what its tables call the length of a list
    models: Mapping[str, Builtin] = field(repr=False)

    plan: Reference  # (DatasetConfig, its section of the study file, seed) -> Schedule
    read: Reference  # (a dataset's keys in the study file) -> Data
    cut: Reference  # (Data.content, Split, its topics or None) -> Cut
    folds: Reference  # (Cut.training, Split) -> Folds, to tune on
    lister: Reference = "crossfold.evaluation.model_adapter:ModelAdapter"
    score: Reference = "crossfold.evaluation.scores:score_lists"  # see its signature
    topics: Reference | None = None  # (Data.content, a topic model) -> what `cut` gets
    inspect: Reference | None = None  # (Data.content, Splits) -> what `crossfold check` adds
    serving: Reference | None = None  # a `serving.TaskServing`, for `fit` and `recommend`
    # (DatasetConfig, its section) -> further models for it, if the study names none
    suited_models: Reference | None = field(default=None, repr=False)
    memory: Reference | None = field(default=None, repr=False)  # see `cross_network.memory_plan`
    guide: Reference = field(
        default="crossfold.evaluation.task_description:TaskDescription", repr=False
    )
    paper: Paper | None = field(default=None, repr=False)

    schema: str | None = field(default=None, repr=False)  # a file: the section's own keys
    inputs: tuple[str, ...] = ("path",)  # the keys of a dataset that name files
    choices: tuple[str, ...] = ()  # those that only its plan reads
    exports: tuple[str, ...] = ("train", "queries", "test")  # the tables of a split's directory
    reranked: bool = False  # its lists are re-ranked, so external ones must give their `scale`
    stand_in: bool = False  # whether its datasets are stand-ins unless they say otherwise
    growth: int = field(default=100, repr=False)  # MB per MB of a fit's input, with no estimate
