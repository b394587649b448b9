"""Downloading and building catalog entries."""

from crossfold.data.catalog.building import build_tables
from crossfold.data.catalog.entry import CatalogEntry
from crossfold.data.catalog.lookup import get_entry
from crossfold.data.catalog.verification import verify_checksums
from crossfold.data.download import download_file
from crossfold.data.download_cache import get_download_path, is_url


def fetch_source(source: str) -> None:
    """Put `source`, a URL or the name of an entry, into the download cache."""
    if is_url(source):
        download_file(source, get_download_path(source))
    else:
        fetch_entry(get_entry(source))


def fetch_entry(entry: CatalogEntry) -> None:
    """Download the files that the cache lacks, and run the entry's recipe on them."""
    if entry.is_available:
        return
    for file in entry.files.values():
        download_file(file.url, file.path)
    if entry.recipe:
        verify_checksums(entry)
        build_tables(entry, entry.recipe)
