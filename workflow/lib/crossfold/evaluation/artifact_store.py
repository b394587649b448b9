"""Loading the outputs of earlier jobs."""

from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from crossfold import storage
from crossfold.core.files import read_json
from crossfold.evaluation.paths import ResultPaths
from crossfold.evaluation.records import FitResult, Known, RunScores, Trial
from crossfold.evaluation.runs import Run, Split


@dataclass(frozen=True)
class ArtifactStore:
    paths: ResultPaths

    def load_data(self, split: Split) -> Any:
        return storage.load(self.paths.get_data_path(split.data_path))

    def load_topics(self, split: Split) -> Any:
        name = split.topics and f"{split.data_path}/{split.topics.name}"
        return storage.load(self.paths.get_topics_path(name)) if name else None

    def load_known(self, split: Split, with_words: bool = False) -> Known:
        known = Known(**storage.load(self.paths.get_known_path(split.path)))
        words = storage.load(self.paths.get_words_path(split.path)) if with_words else None
        return known._replace(training=replace(known.training, words=words)) if words else known

    def load_table(self, split: Split, name: str) -> pd.DataFrame:
        return pd.read_parquet(self.paths.get_export_path(split.path, name))

    def load_trials(self, fit_path: str | None) -> list[Trial]:
        rows = read_json(self.paths.get_trials_path(fit_path)) if fit_path else []
        return [Trial(**row) for row in rows]

    def load_fit(self, run: Run) -> FitResult:
        return FitResult(**storage.load(self.paths.get_fits_path(run.fit_path))[run.group])

    def load_scores(self, run: Run) -> RunScores:
        return RunScores(**storage.load(self.paths.get_scores_path(run.path)))
