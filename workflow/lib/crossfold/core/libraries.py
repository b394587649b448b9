"""The installed libraries that Python would import, known without importing them."""

import importlib.util
import re
import sys
from collections.abc import Iterable
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import NamedTuple

from crossfold.core.planning_cache import compute_digest, get_cached_value


class Library(NamedTuple):
    name: str
    version: str
    content_digest: str  # of its files' checksums, which distinguishes builds of a version
    packages: list[str]
    requires: list[str]


@cache
def find_package_root(package: str) -> Path | None:
    """Return the directory that contains `package`, or None for the standard library."""
    if not package.isidentifier() or package in {*sys.stdlib_module_names, "__main__"}:
        return None
    spec = importlib.util.find_spec(package)
    if spec and spec.submodule_search_locations:
        return Path(next(iter(spec.submodule_search_locations))).parent
    return Path(spec.origin).parent if spec and spec.origin else None


def is_installed(package: str) -> bool:
    """Whether a distribution provides the `package` that Python would import."""
    return bool(find_providers(package))


@cache
def find_providers(package: str) -> list[Library]:
    root = find_package_root(package)
    return [each for each in _list_libraries(root) if package in each.packages] if root else []


def list_required_libraries(packages: Iterable[str]) -> list[Library]:
    """Return the distributions of `packages` and their transitive requirements."""
    required = {each.name: each for name in packages for each in _list_requirements(name)}
    return sorted(required.values())


def get_package_version(package: str) -> str:
    if library := find_providers(package):
        return library[0].version
    return str(getattr(importlib.import_module(package), "__version__", "unknown"))


@cache
def _list_requirements(package: str) -> list[Library]:
    known = {each.name: each for root in sys.path[::-1] for each in _list_libraries(Path(root))}
    required = list(find_providers(package))
    for library in required:
        required += [known.pop(name) for name in library.requires if name in known]
    return required


@cache
def _list_libraries(root: Path) -> list[Library]:
    listing = [(str(path), path.stat().st_mtime_ns) for path in sorted(root.glob("*.*-info"))]
    if not listing:
        return []
    descriptions = map(_describe_distribution, metadata.distributions(path=[str(root)]))
    return [Library(*row) for row in get_cached_value(listing, lambda: list(descriptions))]


def _describe_distribution(library: metadata.Distribution) -> Library:
    lines = (library.read_text("RECORD") or "").splitlines()
    files = [line for line in lines if not re.match(r"\.\.|[^/]*\.dist-info/|.*\.pyc,", line)]
    packages = {re.split(r"[/.,]", line)[0] for line in files}
    requires = [_normalise_name(line) for line in library.requires or [] if "extra ==" not in line]
    name, digest = _normalise_name(library.name or ""), compute_digest(sorted(files))
    return Library(name, library.version, digest, sorted(packages), requires)


def _normalise_name(requirement: str) -> str:
    return re.sub(r"[-_.]+", "-", re.split(r"[^\w.-]", requirement)[0]).lower()
