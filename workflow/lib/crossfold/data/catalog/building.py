"""Running an entry's recipe."""

from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from crossfold.core.files import write_parquet
from crossfold.core.importing import import_reference
from crossfold.data.catalog.entry import CatalogEntry, Recipe, RemoteRepository
from crossfold.data.recipes.repository import Repository, fetch_repository
from crossfold.data.recipes.tables import Period, Selection, create_tables
from crossfold.errors import InputError


def build_tables(entry: CatalogEntry, recipe: Recipe) -> None:
    """Create `entry.build_directory` atomically, with a Parquet file for each table."""
    tables = _run_recipe(entry, recipe)
    entry.build_directory.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=entry.build_directory.parent) as temporary:
        directory = Path(temporary, entry.name)
        for name, table in tables.items():
            write_parquet(table, directory / f"{name}.parquet")
        if not entry.build_directory.exists():  # another process may have built it meanwhile
            directory.rename(entry.build_directory)


def _run_recipe(entry: CatalogEntry, recipe: Recipe) -> dict[str, pd.DataFrame]:
    function = import_reference(recipe.function)
    if not recipe.repositories:
        return function({name: file.path for name, file in entry.files.items()}, **recipe.settings)
    repositories = {}
    for name, remote in recipe.repositories.items():
        fetch_repository(remote.url, remote.commit, remote.path, remote.history)
        repositories[name] = Repository(remote.path, remote.commit)
    period = [Period.from_start(entry.dataset["start"])] if "start" in entry.dataset else []
    records = function(*period, **repositories, **recipe.settings)
    for name, remote in recipe.repositories.items():
        _verify_digest(entry, remote, repositories[name].digest.hexdigest())
    return create_tables(records, period[0], Selection(**recipe.selection)) if period else records


def _verify_digest(entry: CatalogEntry, remote: RemoteRepository, actual: str) -> None:
    if actual != remote.sha256:
        raise InputError(
            f"The content read from {remote.path} has the SHA-256 {actual}, but '{entry.name}' "
            f"expects {remote.sha256}. Delete the directory to fetch {remote.url} again."
        )
