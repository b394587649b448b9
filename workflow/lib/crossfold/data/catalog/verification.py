"""Checks that the files in the cache are those that an entry describes."""

from pathlib import Path

from crossfold.core.checksum import compute_checksum
from crossfold.data.catalog.entry import CatalogEntry
from crossfold.data.datasets import MERGED_ROWS_LABEL, read_table
from crossfold.data.raw_table import ID_COLUMNS
from crossfold.errors import InputError

MERGED_LABELS = ("duplicates dropped", MERGED_ROWS_LABEL)
TABLE_KINDS = {"path": "taggings", "source": "source", "items": "items"}


def verify_entry(entry: CatalogEntry) -> None:
    """Check the checksums of an available entry, and its counts unless those settle them."""
    for path in (path for path in entry.list_table_paths() if not Path(path).exists()):
        advice = entry.dataset.get("if_missing") or f"Delete {Path(path).parent}, and run again."
        raise InputError(f"'{entry.name}' needs {path}, which does not exist. {advice}")
    if not entry.recipe:  # whose files are checked before it runs
        verify_checksums(entry)
    if entry.recipe or not entry.has_checksums:
        verify_counts(entry)


def verify_checksums(entry: CatalogEntry) -> None:
    for file in entry.files.values():
        if file.sha256 and (actual := compute_checksum(file.path)) != file.sha256:
            raise InputError(
                f"{file.path} has the SHA-256 {actual}, but '{entry.name}' expects {file.sha256}. "
                f"Delete it, and it is downloaded again from {file.url}"
            )


def verify_counts(entry: CatalogEntry) -> None:
    dataset = entry.resolve_dataset()
    for table, expected_counts in entry.counts.items():
        # A tag dataset is itself a table, which `counts` calls `path`.
        spec = dataset if table == "path" else dataset.get("source_domains", {}).get(table)
        spec = spec or dataset[table]
        rows, read_counts = read_table(spec, _get_table_kind(entry, table))
        counts = {f"{name}s": rows[name].nunique() for name in rows.filter(ID_COLUMNS)}
        counts["rows"] = len(rows) + sum(read_counts.get(label, 0) for label in MERGED_LABELS)
        for name, expected in expected_counts.items():
            if counts[name] != expected:
                raise InputError(
                    f"{spec['path']} has {counts[name]:,} {name}, but '{entry.name}' expects "
                    f"{expected:,}. Get it again or, to use it as it is, give the table's path "
                    "in the study."
                )


def _get_table_kind(entry: CatalogEntry, name: str) -> str:
    return TABLE_KINDS.get(name, "taggings" if entry.task == "tagging" else "interactions")
