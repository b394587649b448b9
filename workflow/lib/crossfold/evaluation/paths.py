"""The paths of a study's outputs. Getters take a dataset, split or run path, or a wildcard."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partialmethod

FIGURE_FORMATS = (".png", ".pdf")
TABLE_FORMATS = (".csv", ".md", ".tex")
REPORT_TABLES = (
    "claims",
    "robustness",
    "tuning",
    "skipped",
    "slices",
    "seeds",
    "cost",
    "published",
)


@dataclass(frozen=True)
class ResultPaths:
    results: str

    def join_path(self, *parts: str) -> str:
        return "/".join([self.results, *parts])

    def _format_path(self, template: str, *names: str) -> str:
        return self.join_path(template.format(*names))

    get_data_path = partialmethod(_format_path, "work/{}/data.zip")
    get_metadata_path = partialmethod(_format_path, "work/{}/facts.json")
    get_topics_path = partialmethod(_format_path, "work/{}.topics.zip")
    get_known_path = partialmethod(_format_path, "work/{}/known.zip")
    get_words_path = partialmethod(_format_path, "work/{}/words.zip")
    get_export_path = partialmethod(_format_path, "splits/{}/{}.parquet")  # split, table
    get_split_metadata_path = partialmethod(_format_path, "splits/{}/split.json")
    get_trials_path = partialmethod(_format_path, "work/{}.trials.json")
    get_fits_path = partialmethod(_format_path, "work/{}.fits.zip")
    get_scores_path = partialmethod(_format_path, "work/{}.scores.zip")
    get_lists_path = partialmethod(_format_path, "lists/{}.parquet")
    get_query_scores_path = partialmethod(_format_path, "scores/{}.parquet")
    get_findings_path = partialmethod(_format_path, "work/{}.findings")
    get_warnings_path = partialmethod(_format_path, "work/notices.json")
    get_leaders_path = partialmethod(_format_path, "work/leaders.json")
    # These take a rule's name, and then a job's.
    get_log_path = partialmethod(_format_path, "logs/{}/{}.log")
    get_benchmark_path = partialmethod(_format_path, "benchmarks/{}/{}.tsv")
    get_record_path = partialmethod(_format_path, "record/{}/{}.json")

    def list_split_paths(self, name: str, exports: Iterable[str]) -> list[str]:
        paths = self.get_known_path(name), self.get_words_path(name)
        tables = [self.get_export_path(name, table) for table in exports]
        return [*paths, self.get_split_metadata_path(name), *tables]

    def list_published_paths(self, tables: Iterable[str], figures: Iterable[str]) -> list[str]:
        paths = [f"tables/{name}{suffix}" for name in tables for suffix in TABLE_FORMATS]
        paths += [f"figures/{name}{suffix}" for name in figures for suffix in FIGURE_FORMATS]
        return list(map(self.join_path, paths))

    def list_report_paths(self) -> list[str]:
        paths = ["report.html", *(f"tables/{n}.csv" for n in REPORT_TABLES), "work/tasks.json"]
        return [*map(self.join_path, paths), self.get_warnings_path(), self.get_leaders_path()]
