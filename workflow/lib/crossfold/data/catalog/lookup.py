"""The entries of `entries/*.yaml`, by name."""

from functools import cache
from pathlib import Path
from typing import Any

import yaml

from crossfold.data.catalog import amazon
from crossfold.data.catalog.entry import CatalogEntry
from crossfold.errors import InputError, suggest_choice

ENTRY_DIRECTORY = Path(__file__).with_name("entries")


@cache
def read_definitions() -> dict[str, Any]:
    """Return the fields of each entry. A key that starts with a dot holds shared fields."""
    paths = sorted(ENTRY_DIRECTORY.glob("*.yaml"))
    documents = (yaml.load(path.read_bytes(), yaml.CSafeLoader) for path in paths)
    return {name: fields for document in documents for name, fields in document.items()}


def list_entry_names() -> list[str]:
    """Return the names of all entries but Amazon's categories."""
    return sorted(name for name in read_definitions() if not name.startswith("."))


def list_entries() -> list[CatalogEntry]:
    return [*map(get_entry, list_entry_names())]


def get_entry(name: str) -> CatalogEntry:
    definitions, names = read_definitions(), list_entry_names()
    if name in names:
        return CatalogEntry(name=name, **definitions[name])
    if name.startswith(amazon.PREFIX):
        fields = definitions[".amazon2014"] | amazon.define_amazon_entry(name)
        return CatalogEntry(name=name, **fields)
    raise InputError(f"The catalog has no '{name}'. {suggest_choice(name, names)}")
