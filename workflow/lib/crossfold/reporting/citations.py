"""BibTeX for the models and datasets of a study."""

from collections.abc import Iterator, Sequence
from importlib import resources
from typing import Any

import yaml

from crossfold.evaluation.findings import Findings

REFERENCE_FILE = "references.yaml"


def format_bibliography(findings: Sequence[Findings], papers: Sequence[str]) -> str:
    """Return the entries of `papers`, and of the datasets and built-in models that ran."""
    names = {name for each in findings for name in each.builtin_names.values()} | {*papers}
    entries = [
        "\n".join(_iter_entry_lines(key, reference))
        for key, reference in read_references().items()
        if names & {*reference["cited_for"]}
    ]
    catalog_entries = (entry for each in findings for entry in each.catalog.values())
    entries += [bibtex.strip() for entry in catalog_entries for _, bibtex in entry.citations]
    return "\n\n".join(dict.fromkeys(entries))


def read_references() -> dict[str, dict[str, Any]]:
    path = resources.files("crossfold.reporting") / "templates" / REFERENCE_FILE
    return yaml.safe_load(path.read_text(encoding="utf-8"))


def _iter_entry_lines(key: str, reference: dict[str, Any]) -> Iterator[str]:
    yield f"@{reference.get('type', 'inproceedings')}{{{key},"
    for name, value in reference.items():
        if name not in ("type", "cited_for"):
            yield f"  {name} = {{{value}}},"
    yield "}"
