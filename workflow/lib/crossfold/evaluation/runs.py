"""The plan of a study as plain records: its splits, runs and claims."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from crossfold.core.model_config import ModelConfig
from crossfold.core.seeds import derive_seed
from crossfold.evaluation.task import Metric

ALL_USERS_GROUP = "all"  # the group of a task that does not divide its users
POOLED_LABEL = "pooled"  # in place of a dataset's name, in a verdict over all datasets
PAPER_SETTINGS_TEMPLATE = "{}_paper_settings"  # the name of a model that is fitted again, untuned
MAX_TOPIC_SEEDS = 5  # further seeds reuse these topic models, which cost more than the fits


@dataclass(frozen=True)
class TopicModelConfig:
    """A topic model that several splits share."""

    name: str
    model_config: ModelConfig


@dataclass(frozen=True, kw_only=True)
class Split:
    """One division of a dataset into training and test data, which `Task.cut` carries out."""

    task: str
    dataset: str
    name: str  # of its directories
    label: str = ""  # in sentences, if not its name
    protocol: str = ""  # the splits of one protocol are pooled for verdicts
    draw: int = 0  # which of its protocol's cut-offs or seeds: intervals cover other such draws
    columns: Mapping[str, Any] = field(default_factory=dict)  # that name it in the tables
    groups: tuple[str, ...] = (ALL_USERS_GROUP,)  # each is tuned for and scored apart
    tuned_on: str = ""  # another split, whose search it shares
    repeats: str = ""  # another split, of which it is a repeat with other seeds
    reseeds: str = ""  # the same, but only for the models that need a seed
    further: int = 0  # which of the further seeds it then has, from 1
    topics: TopicModelConfig | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)  # for the task's `cut` and `folds`
    seed: int = 1  # for `cut`
    tuning_seed: int = 1
    model_seed: int = 1

    def derive_reseeded_split(self, further: int, draws: int) -> Split:
        """Return this split with other model and topic seeds. Its protocol has `draws` draws.

        Seeds that share a cut-off or a topic model are not independent, so they are one draw.
        """
        split = replace(
            self,
            name=f"{self.name}/seed{further + 1}",
            label=self.label or self.name,
            tuned_on=self.tuned_on or self.repeats or self.name,
            reseeds=self.name,
            further=further,
            model_seed=_derive_further_seed(self.model_seed, further),
        )
        index = further % MAX_TOPIC_SEEDS if self.topics else further
        if self.topics and index:
            name = f"{self.topics.name}-seed{index + 1}"
            split = replace(split, topics=replace(self.topics, name=name))
        return split if draws > 1 else replace(split, draw=index)

    def derive_repeat_seed(self, seed: int) -> int:
        """Return `seed`, or one derived from it if this split has a further seed."""
        return _derive_further_seed(seed, self.further)

    def derive_topic_seed(self, seed: int) -> int:
        """Return `seed`, or one derived from it if `topics` is a further topic model."""
        return _derive_further_seed(seed, self.further % MAX_TOPIC_SEEDS)

    @property
    def is_first(self) -> bool:
        """Whether it is no repeat of another split's test."""
        return not (self.reseeds or (self.repeats and self.repeats != self.name))

    @property
    def references(self) -> list[str]:
        """The code that its settings name."""
        return [part.reference for part in self.settings.values() if isinstance(part, ModelConfig)]

    @property
    def data_path(self) -> str:
        return f"{self.task}/{self.dataset}"

    @property
    def path(self) -> str:
        return f"{self.data_path}/{self.name}"

    @property
    def training_path(self) -> str:
        return f"{self.data_path}/{self.repeats or self.name}"


def _derive_further_seed(seed: int, further: int) -> int:
    return derive_seed(seed, "further", further) if further else seed


def list_reseeded_splits(splits: Sequence[Split], seeds: int, first_seeds: int = 0) -> list[Split]:
    """Return the splits to add to a dataset's `splits` for each protocol to have `seeds` seeds.

    The first protocol, on which verdicts rest, gets at least `first_seeds` if it has one draw.
    """
    reseeded = []
    for split in splits:
        draws = len({other.draw for other in splits if other.protocol == split.protocol})
        is_first = split.protocol == splits[0].protocol and draws == 1
        indices = range(1, max(math.ceil(seeds / draws), first_seeds * is_first))
        reseeded += [split.derive_reseeded_split(index, draws) for index in indices]
    return reseeded


@dataclass(frozen=True)
class Run:
    """One model's lists for one group of a split."""

    split: Split
    group: str
    model: str

    @property
    def fit_path(self) -> str:
        return f"{self.split.path}/{self.model}"

    @property
    def path(self) -> str:
        is_ungrouped = self.group == ALL_USERS_GROUP
        return self.fit_path if is_ungrouped else f"{self.split.path}/{self.group}/{self.model}"

    @property
    def columns(self) -> dict[str, Any]:
        group = {} if self.group == ALL_USERS_GROUP else {"group": self.group}
        return {"dataset": self.split.dataset, **self.split.columns, **group, "model": self.model}


@dataclass(frozen=True)
class SkipRecord:
    dataset: str
    what: str
    why: str


@dataclass(frozen=True)
class MemoryEstimate:
    """The peak of a job that tunes or fits one model on one dataset."""

    megabytes: float
    includes_model: bool  # False if the model's class gives no estimate of its own arrays


@dataclass(frozen=True)
class Schedule:
    """The `splits` of one dataset, as `Task.plan` returns them, and what was `skipped`."""

    splits: list[Split]
    skipped: list[SkipRecord] = field(default_factory=list)
    # Why the models with a trait, such as `needs_time`, cannot run.
    lacks: Mapping[str, str] = field(default_factory=dict)
    reading: Mapping[str, Any] = field(default_factory=dict)  # added to the keys that `read` gets
    title: str = ""  # replaces the task's, if all datasets of the section have the same


@dataclass(frozen=True)
class UserClaim:
    """An entry of a study's `claims`."""

    model: str
    beats: str = ""
    by: float = 0
    group: str | None = None
    protocol: str | None = None
    metric: Metric | None = None  # if not the study's
    equals: str = ""  # in place of `beats`
    within: float | None = None
    primary: bool = False

    @property
    def rival(self) -> str:
        return self.beats or self.equals


@dataclass(frozen=True, kw_only=True)
class SectionOutline:
    """What judging and reporting need to know of a study's section."""

    task: str
    title: str
    metric: Metric
    metrics: tuple[Metric, ...] = ()  # reported beside it
    seed: int
    kinds: dict[str, str]  # by dataset: real, stand-in or simulated
    labels: dict[str, str]  # by model
    roles: dict[str, str]  # by model: paper, peer, control or user
    # The labels of the controls that the study did not ask for. Only claims speak of them.
    controls: dict[str, str] = field(default_factory=dict)
    looks: dict[str, tuple[str, str]] = field(default_factory=dict)  # a colour and a marker
    claims: list[UserClaim] = field(default_factory=list)
    skipped: list[SkipRecord] = field(default_factory=list)
    sites: dict[str, str] = field(default_factory=dict)  # by dataset
    robustness_only: tuple[str, ...] = ()  # the datasets that no pooled row includes


def is_kind_in_name(name: str, kind: str) -> bool:
    """Return whether `name` has the word `kind`, as `dc09-standin` does and `outstanding` not."""
    word = kind.replace("-", "[-_]?")
    return bool(re.search(rf"(?<!un){word}s?(?![a-z])", name, re.IGNORECASE))
