"""The return value of `run_study`."""

from dataclasses import dataclass
from functools import cached_property
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING

from crossfold.core.files import read_json

if TYPE_CHECKING:
    import pandas as pd

NAME_COLUMNS = ("dataset", "model", "beats")


@dataclass(frozen=True)
class StudyResult:
    """The results of a study. Each table is read from `results_directory` on first access."""

    results_directory: Path
    warnings: list[str]
    has_run: bool  # False after a dry run
    has_report: bool  # False if the targets excluded the report

    @property
    def report_path(self) -> Path:
        return self.results_directory / "report.html"

    @cached_property
    def leaderboards(self) -> dict[str, pd.DataFrame]:
        """The tables `leaderboard_<task>.csv`, by task."""
        tasks = read_json(self.results_directory / "work/tasks.json")
        return {task: self._read_table(f"leaderboard_{task}") for task in tasks}

    @cached_property
    def claims(self) -> pd.DataFrame:
        """The table `claims.csv`."""
        return self._read_table("claims")

    def _read_table(self, name: str) -> pd.DataFrame:
        import pandas as pd

        path = self.results_directory / "tables" / f"{name}.csv"
        types = dict.fromkeys(NAME_COLUMNS, "str")
        return pd.read_csv(path, dtype=types, keep_default_na=False, na_values=[""])

    def _repr_html_(self) -> str | None:
        if not self.has_report:
            return None
        tables = {f"Leaderboard: {task}": table for task, table in self.leaderboards.items()}
        parts = [f"<p>Report: <code>{escape(str(self.report_path))}</code></p>"]
        parts += [f"<p>Warning: {escape(warning)}</p>" for warning in self.warnings]
        for title, table in (tables | {"Claims": self.claims}).items():
            if len(table):
                parts += [f"<h4>{escape(title)}</h4>", table.to_html(index=False, na_rep="")]
        return "\n".join(parts)
