"""The typed record of a catalog entry. It imports no reader, so that planning stays fast."""

from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field

from crossfold.core.checksum import compute_checksum
from crossfold.core.code_digest import find_code
from crossfold.core.importing import PACKAGE_DIRECTORY
from crossfold.core.planning_cache import compute_digest
from crossfold.data.download_cache import get_cache_directory, get_download_path

DATA_PACKAGE = PACKAGE_DIRECTORY / "data"

type CountName = Literal["rows", "users", "items", "tags"]


class Record(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


class RemoteFile(Record):
    url: Annotated[str, Field(pattern=r"^https?://")]
    sha256: Annotated[str, Field(pattern=r"^[0-9a-f]{64}$")] | None = None  # None: unconfirmed

    @property
    def path(self) -> Path:
        return get_download_path(self.url)


class Citation(Record):
    text: str
    bibtex: str


class RemoteRepository(Record):
    url: str
    commit: Annotated[str, Field(pattern=r"^[0-9a-f]{40}$")]
    sha256: str = Field(repr=False)  # of all that the recipe reads from it
    history: bool = False  # whether the recipe reads the commit's ancestors too

    @property
    def path(self) -> Path:
        name = f"{Path(self.url).name}-{self.commit[:8]}{'-history' * self.history}"
        return get_cache_directory() / "repositories" / name


class Recipe(Record):
    """`function(paths, **settings)` returns DataFrames by name. `paths` has the keys of `files`.

    With `repositories` it gets those by name in place of `paths`. If the dataset also has a
    `start`, it is `function(period, **repositories, **settings)`, and returns the `Records` of
    `recipes.tables`, to which `selection` applies.
    """

    function: str  # `module:name`
    settings: dict[str, Any] = {}
    repositories: dict[str, RemoteRepository] = {}
    selection: dict[str, Any] = {}


class PublishedResult(Record):
    model: str  # crossfold's name where it has the model, and else the publication's
    source: str
    scores: dict[str, float]  # by metric


class CatalogEntry(Record):
    name: str
    title: str
    task: Literal["cross_network", "tagging"] = "cross_network"
    site: str
    terms: str
    citations: list[Citation]
    notes: str = ""
    untested: bool = False  # it has checksums, but has never been run on those files
    files: dict[str, RemoteFile] = {}
    recipe: Recipe | None = None
    # A dataset of a study file. Each table is a mapping, whose `path` is a key of `files`,
    # `<name>.parquet` for a table of the recipe, or else the path of the user's own copy.
    dataset: dict[str, Any]
    counts: dict[str, dict[CountName, int]] = {}  # by table's key, or source domain
    experiment: dict[str, Any] | None = None  # the published protocol, as in `experiments`
    metrics: list[str] = []  # the published ones; the first is the main one
    published: list[PublishedResult] = []

    @property
    def sources(self) -> list[RemoteFile | RemoteRepository]:
        return [*self.files.values(), *(self.recipe.repositories.values() if self.recipe else ())]

    @property
    def has_checksums(self) -> bool:
        return bool(self.sources) and all(source.sha256 for source in self.sources)

    @property
    def is_tested(self) -> bool:
        return self.has_checksums and not self.untested

    @property
    def build_directory(self) -> Path:
        """The directory of the recipe's tables, named by a digest of their sources and code."""
        modules = find_code(self.recipe.function).files if self.recipe else ()
        code = sorted(compute_checksum(path) for path in modules if DATA_PACKAGE in path.parents)
        digest = compute_digest((self.files, self.recipe, self.dataset.get("start"), code))[:8]
        return get_cache_directory() / "built" / f"{self.name}-{digest}"

    @property
    def is_available(self) -> bool:
        """Whether nothing is left to download or build."""
        if self.recipe:
            return self.build_directory.exists()
        return all(file.path.exists() for file in self.files.values())

    def list_scores(self) -> list[tuple[str, str, float, str]]:
        """Return the model, metric, score and source of each published figure."""
        return [
            (result.model, metric, result.scores[metric], result.source)
            for metric in self.metrics
            for result in self.published
            if metric in result.scores
        ]

    def drop_tables(self, keys: Collection[str]) -> Self:
        """Return a copy that neither downloads nor verifies the tables of these dataset keys."""
        dataset = {key: value for key, value in self.dataset.items() if key not in keys}
        tables, paths = {*dataset, *dataset.get("source_domains", ())}, {*_iter_paths(dataset)}
        counts = {table: counts for table, counts in self.counts.items() if table in tables}
        files = {key: file for key, file in self.files.items() if self.recipe or key in paths}
        return self.model_copy(update={"dataset": dataset, "counts": counts, "files": files})

    def resolve_dataset(self) -> dict[str, Any]:
        """Return `dataset` with local paths."""
        return self._resolve_paths(self.dataset)

    def list_table_paths(self) -> list[str]:
        return [*dict.fromkeys(_iter_paths(self.resolve_dataset()))]

    def _resolve_paths(self, value: Any) -> Any:
        if isinstance(value, list):
            return [*map(self._resolve_paths, value)]
        if not isinstance(value, dict):
            return value
        return {
            key: self._resolve_path(part) if key == "path" else self._resolve_paths(part)
            for key, part in value.items()
        }

    def _resolve_path(self, path: str) -> str:
        if path in self.files:
            return str(self.files[path].path)
        return str(self.build_directory / path) if self.recipe else path


def _iter_paths(value: Any) -> Iterator[str]:
    if isinstance(value, dict) and "path" in value:
        yield value["path"]
    if isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _iter_paths(part)
