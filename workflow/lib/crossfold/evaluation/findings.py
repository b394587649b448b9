"""The results of a task's runs: means, intervals, verdicts and the leaderboard."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
from pydantic import ConfigDict, TypeAdapter, with_config

from crossfold import storage
from crossfold.evaluation.artifact_store import ArtifactStore
from crossfold.evaluation.claims import Claim
from crossfold.evaluation.format1 import upgrade_findings
from crossfold.evaluation.query_results import QueryResults
from crossfold.evaluation.runs import Run, SectionOutline, SkipRecord

allow_dataframe_fields = with_config(ConfigDict(arbitrary_types_allowed=True))


@dataclass(frozen=True)
class DatasetMetadata:
    counts: dict[str, int]
    checksums: dict[str, str]
    warnings: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class CatalogMetadata:
    name: str  # in the catalog
    title: str
    terms: str
    citations: list[tuple[str, str]]  # each as text and as BibTeX
    is_verified: bool  # by pinned checksums, and otherwise by counts alone


@allow_dataframe_fields
@dataclass(frozen=True, kw_only=True)
class Findings:
    outline: SectionOutline
    facts: dict[str, DatasetMetadata]
    results: pd.DataFrame  # the task's table
    leaderboard: pd.DataFrame
    claims: pd.DataFrame
    skipped: list[SkipRecord]
    failed: list[SkipRecord] = field(default_factory=list)  # models
    robustness: pd.DataFrame = field(default_factory=pd.DataFrame)  # the robustness checks
    notes: list[str] = field(default_factory=list)  # messages from the runs
    paper: dict[str, pd.DataFrame] = field(default_factory=dict)  # the paper's own tables
    comparison: pd.DataFrame = field(default_factory=pd.DataFrame)
    slices: pd.DataFrame = field(default_factory=pd.DataFrame)
    seeds: pd.DataFrame = field(default_factory=pd.DataFrame)
    estimates: list[dict[str, Any]] = field(default_factory=list)  # for `crossfold compare`
    costs: pd.DataFrame = field(default_factory=pd.DataFrame)
    trials: pd.DataFrame = field(default_factory=pd.DataFrame)
    tuned: list[str] = field(default_factory=list)  # the models that were to be tuned
    planted: pd.DataFrame = field(default_factory=pd.DataFrame)
    protocols: pd.DataFrame = field(default_factory=pd.DataFrame)  # how each was tested, in words
    introductions: dict[str, str] = field(default_factory=dict)  # by model
    catalog: dict[str, CatalogMetadata] = field(default_factory=dict)  # by dataset
    published: pd.DataFrame = field(default_factory=pd.DataFrame)  # figures, beside the study's
    builtin_names: dict[str, str] = field(default_factory=dict)  # by model
    scores: pd.DataFrame = field(default_factory=pd.DataFrame)  # every measure, with intervals
    pairs: pd.DataFrame = field(default_factory=pd.DataFrame)
    example_lists: pd.DataFrame = field(default_factory=pd.DataFrame)

    @property
    def reported_trials(self) -> pd.DataFrame:
        """The trials of the models that the study lists."""
        return self.trials[self.trials["model"].isin(self.tuned)]

    @property
    def failures_and_warnings(self) -> list[str]:

        datasets: dict[tuple[str, str], list[str]] = {}
        for skip in self.failed:
            datasets.setdefault((skip.what, skip.why), []).append(skip.dataset)
        return [
            f"No results for {model} on {', '.join(names)}. {reason}"
            for (model, reason), names in datasets.items()
        ] + self.warnings

    @property
    def warnings(self) -> list[str]:
        pairs = ((name, text) for name, facts in self.facts.items() for text in facts.warnings)
        return [*self.notes, *(f"{name}: {text}" for name, text in pairs)]


class PaperInputs(NamedTuple):
    """The argument of `Paper.analysis`."""

    outline: SectionOutline
    runs: list[Run]
    query_results: dict[str, QueryResults]  # by dataset
    store: ArtifactStore


class PaperFindings(NamedTuple):
    claims: Sequence[Claim] = ()
    tables: dict[str, pd.DataFrame] = {}
    descriptive_claims: Sequence[dict[str, Any]] = ()  # rows of claims.csv that no test decides
    skipped: Sequence[SkipRecord] = ()


def save_record(record: Any, path: str | Path) -> None:
    storage.save(asdict(record), path)


def load_record[Record](record_class: type[Record], path: str | Path) -> Record:
    return TypeAdapter(record_class).validate_python(upgrade_findings(storage.load(path)))
