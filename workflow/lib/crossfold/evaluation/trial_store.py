"""The scores of finished trials, from which an interrupted search resumes."""

from pathlib import Path

from crossfold.core.files import read_json, write_json

type TrialResult = tuple[float, list[int]]  # a score, and the list lengths that it is a mean over


class TrialStore:
    """Results by trial id, written to `path` after every trial, or kept in memory without one.

    `key` must identify the code, data and settings of the search. A file with another is ignored.
    """

    def __init__(self, path: str | Path | None = None, key: str = "") -> None:
        self.path, self.key = path, key
        stored = read_json(path) if path and Path(path).exists() else {}
        self.results: dict[str, TrialResult] = stored["results"] if stored.get("key") == key else {}

    def add_result(self, trial_id: str, result: TrialResult) -> None:
        self.results[trial_id] = result
        if self.path:
            write_json({"key": self.key, "results": self.results}, self.path)
