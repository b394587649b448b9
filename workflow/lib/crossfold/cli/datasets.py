"""`crossfold datasets`: the catalog's entries, and their files in the download cache."""

from collections.abc import Iterator
from textwrap import fill

from crossfold.data.catalog import amazon
from crossfold.data.catalog.entry import CatalogEntry
from crossfold.data.catalog.lookup import get_entry, list_entries
from crossfold.data.download_cache import CACHE_VARIABLE, get_cache_directory
from crossfold.errors import InputError

LINE_WIDTH = 100


def iter_dataset_lines(names: list[str], download: bool) -> Iterator[str]:
    if not names and download:
        raise InputError("`--download` needs the names of datasets. `crossfold datasets` has them.")
    if not names:
        yield from _iter_catalog_lines()
    for entry in [*map(get_entry, names)]:
        if download:
            from crossfold.data.catalog.loading import fetch_dataset_spec

            fetch_dataset_spec(entry.name)
            yield f"{entry.name} is verified: {', '.join(entry.list_table_paths())}"
        else:
            yield from _iter_entry_lines(entry)


def _iter_catalog_lines() -> Iterator[str]:
    rows = [("NAME", "TASK", "FILES", "DESCRIPTION")]
    for entry in list_entries():
        title = entry.title + " (untested)" * (not entry.is_tested)
        rows.append((entry.name, entry.task, _describe_files(entry), title))
    for pattern, title in ("TARGET", "A category"), ("SOURCE-TARGET", "Two categories"):
        title += " of Amazon's 2014 reviews (untested)"
        rows.append((amazon.PREFIX + pattern, "cross_network", "", title))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    yield from ("  ".join(map(str.ljust, row, widths, strict=True)).rstrip() for row in rows)
    yield ""
    yield fill(f"Amazon's categories: {', '.join(amazon.CATEGORIES)}.", LINE_WIDTH)
    yield f"Downloads go to {get_cache_directory()}. Set {CACHE_VARIABLE} to change that."
    yield "`crossfold datasets NAME` shows the details of one."


def _iter_entry_lines(entry: CatalogEntry) -> Iterator[str]:
    yield f"{entry.name}: {entry.title}"
    facts = {
        "In a study": f"under `{entry.task}`, as {{catalog: {entry.name}}}",
        "Site": entry.site,
        "Terms": entry.terms,
        "Notes": entry.notes,
        "Untested": "" if entry.is_tested else "it has not been run on the publisher's own files.",
        "Protocol": ", ".join(f"{k}: {v}".lower() for k, v in (entry.experiment or {}).items()),
        "Metrics": ", ".join(entry.metrics),
    }
    for table, counts in entry.counts.items():
        label = "Counts" if table == "path" else f"Counts of {table}"
        facts[label] = ", ".join(f"{count:,} {name}" for name, count in counts.items())
    yield from (fill(f"{label}: {text}", LINE_WIDTH) for label, text in facts.items() if text)
    yield f"\nFiles ({_describe_files(entry)}):"
    for file in entry.files.values():
        yield f"  {file.url}"
        yield f"    {'is at' if file.path.exists() else 'for offline use, save it as'} {file.path}"
        yield f"    SHA-256: {file.sha256 or 'unconfirmed, so the counts are checked'}"
    if entry.recipe:
        for repository in entry.recipe.repositories.values():
            yield f"  {repository.url} at {repository.commit}"
            state = "is at" if repository.path.exists() else "for offline use, clone it --bare to"
            yield f"    {state} {repository.path}"
        yield f"  The tables are built in {entry.build_directory}"
    if not entry.sources:
        yield f"  {', '.join(entry.list_table_paths())}: {entry.dataset['if_missing']}"
    if entry.published:
        yield "\nPublished figures:"
    for result in entry.published:
        scores = ", ".join(f"{metric} {score:.4f}" for metric, score in result.scores.items())
        yield f"  {result.model}: {scores} ({result.source})"
    for citation in entry.citations:
        yield f"\n{fill(citation.text, LINE_WIDTH)}\n{citation.bibtex.strip()}"


def _describe_files(entry: CatalogEntry) -> str:
    if not entry.sources:
        return "your copy"
    if entry.is_available:
        return "in the cache"
    return "to build" if all(source.path.exists() for source in entry.sources) else "to download"
