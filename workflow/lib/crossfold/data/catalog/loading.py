"""A catalog entry as the readers take it, for use outside a study."""

from typing import Any

from crossfold.data.catalog.fetching import fetch_entry
from crossfold.data.catalog.lookup import get_entry
from crossfold.data.catalog.verification import verify_entry
from crossfold.data.table_settings import TABLE_SETTINGS


def fetch_dataset_spec(name: str) -> dict[str, Any]:
    """Download and verify the entry `name`, and return its keys with the main table as `target`."""
    fetch_entry(entry := get_entry(name))
    verify_entry(entry)
    spec = entry.resolve_dataset()
    if entry.task == "tagging":
        target = {key: spec.pop(key) for key in ("path", *TABLE_SETTINGS) if key in spec}
        return spec | {"target": target}
    return spec
