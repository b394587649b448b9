"""Digests of the code that a job may run, from the import statements of its references.

`import_log` adds what a job imports in other ways.
"""

import ast
import hashlib
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple

from crossfold.core import libraries
from crossfold.core.importing import PACKAGE_DIRECTORY
from crossfold.core.planning_cache import IS_ENABLED, compute_digest, get_cached_value

MEASURES = "crossfold.evaluation.measures"  # a job may depend on one of its definitions alone


class CodeDependencies(NamedTuple):
    files: frozenset[Path]  # crossfold's and the user's
    packages: frozenset[str]  # the installed ones that they import


@cache
def compute_code_digest(*references: str) -> str:
    """Digest the modules of `module:name` or `file.py:name`, and their transitive imports."""
    measures = {name for name in references if name.startswith(f"{MEASURES}:")}
    measures -= {f"{MEASURES}:"}  # the whole module
    files = find_code(*sorted(set(references) - measures)).files
    return compute_digest(sorted([*map(_digest_file, files), *map(_dump_definition, measures)]))


@cache
def compute_library_digest(*references: str) -> str:
    """Digest Python's version and the installed libraries that `references` import."""
    used = libraries.list_required_libraries(find_code(*references).packages)
    return compute_digest([sys.version_info[:2], *(library[:3] for library in used)])


def cache_by_code(key: object, references: Sequence[str], compute: Callable[[], Any]) -> Any:
    """Return `compute()`, cached until `key` or the code of `references` changes."""
    if not IS_ENABLED.get():
        return compute()
    digests = compute_code_digest(*references), compute_library_digest(*references)
    return get_cached_value((key, references, digests), compute)


def compute_import_digest(name: str) -> str:
    """Digest a key of `JobRecord.imports`: a file's path, or a reference that ends in a colon."""
    if name.endswith(":"):
        return compute_code_digest(name) + compute_library_digest(name)
    return _digest_file(Path(name)) if os.path.isfile(name) else "missing"


def digest_bytes(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


@cache
def find_code(*references: str) -> CodeDependencies:
    """Follow import statements through crossfold and the user's modules."""
    files: set[Path] = set()
    packages: set[str] = set()
    for reference in references:
        start, root = _locate_reference(reference)
        pending = list(start.files)
        packages |= start.packages
        while pending:
            if (path := pending.pop()) not in files:
                files.add(path)
                imported = find_direct_imports(path, root)
                pending += imported.files
                packages |= imported.packages
    return CodeDependencies(frozenset(files), frozenset(packages))


@cache
def find_direct_imports(path: Path, root: Path) -> CodeDependencies:
    """`root` is the directory that is searched for modules that are not on `sys.path`."""
    files, packages = [], set()
    is_builtin, source_root = path.is_relative_to(PACKAGE_DIRECTORY), PACKAGE_DIRECTORY.parent
    if is_builtin:
        templates = path.parent.glob("templates/*")
        files += [file for file in templates if file.name.encode() in path.read_bytes()]
    for name, level in set(_list_imported_modules(path)) if path.suffix == ".py" else ():
        package = name.partition(".")[0]
        if level:
            files += _find_module_files(name, path.parents[min(level, len(path.parents)) - 1])
        elif package == "crossfold":
            files += _find_module_files(name, source_root)
        elif libraries.is_installed(package):
            packages.add(package)
        else:
            roots = [libraries.find_package_root(package)] + [root, Path.cwd()] * (not is_builtin)
            files += [file for each in roots if each for file in _find_module_files(name, each)]
    return CodeDependencies(frozenset(files), frozenset(packages))


def clear_caches() -> None:
    for function in [*globals().values(), *vars(libraries).values()]:
        if hasattr(function, "cache_clear"):
            function.cache_clear()


@cache
def _dump_definition(reference: str) -> str:
    """Serialise one definition of a module, and the module's other definitions that it uses."""
    module, _, name = reference.rpartition(":")
    source = _find_module_files(module, PACKAGE_DIRECTORY.parent)[-1].read_bytes()
    definitions = {
        node.targets[0].id if isinstance(node, ast.Assign) else node.name: node  # type: ignore
        for node in ast.parse(source).body
        if isinstance(node, ast.Assign | ast.FunctionDef | ast.ClassDef)
    }
    used = [definitions.pop(name)]
    for node in used:
        names = [part.id for part in ast.walk(node) if isinstance(part, ast.Name)]
        used += [definitions.pop(name) for name in names if name in definitions]
    return "".join(map(ast.dump, used))


def _locate_reference(reference: str) -> tuple[CodeDependencies, Path]:
    """Return the code that `reference` names, and the directory of its sibling modules."""
    location = reference.rpartition(":")[0]
    if location.endswith(".py"):
        path = Path(location).resolve()
        return CodeDependencies(frozenset([path] * path.is_file()), frozenset()), path.parent
    package = location.partition(".")[0]
    is_builtin = package == "crossfold"
    root = PACKAGE_DIRECTORY.parent if is_builtin else libraries.find_package_root(package)
    root = root or Path.cwd()
    packages = [package] if not is_builtin and libraries.is_installed(package) else []
    modules = [location, *_list_lazy_modules(location)] if reference.endswith(":") else [location]
    files = (file for module in modules for file in _find_module_files(module, root))
    return CodeDependencies(frozenset(files), frozenset(packages)), root


def _list_imported_modules(path: Path) -> Iterator[tuple[str, int]]:
    """Yield each module that `path` may import, with the level of a relative import."""
    for module, level, name in _read_imports(path):
        member = f"{module}.{name}".strip(".")
        yield from ((each, level) for each in (module, member))
        lazy = [*_list_lazy_modules(module, name or "*"), *_list_lazy_modules(member)]
        yield from ((each, 0) for each in lazy)


def _list_lazy_modules(package: str, name: str = "*") -> Iterator[str]:
    """Yield the modules behind `name`, or all names, of a package with an `__init__.pyi`."""
    if package.partition(".")[0] != "crossfold":
        return
    directory = package.removeprefix("crossfold").replace(".", "/")
    stub = _find_file(f"{PACKAGE_DIRECTORY}{directory}/__init__.pyi")
    for module, _, export in _read_imports(stub) if stub else ():
        if name in ("*", export):
            source = f"{package}.{module or export}"
            yield from (source, *_list_lazy_modules(source, export if module else "*"))


@cache
def _read_imports(path: Path) -> list[tuple[str, int, str]]:
    """Return the module, level and imported name of each import statement in `path`."""

    def parse() -> list[tuple[str, int, str]]:
        try:
            nodes: list[ast.AST] = [ast.parse(path.read_bytes())]
        except SyntaxError:  # reported when a job imports the file
            return []
        imports = []
        for node in nodes:
            if isinstance(node, ast.Import):
                imports += [(alias.name, 0, "") for alias in node.names]
            elif isinstance(node, ast.ImportFrom):
                imports += [(node.module or "", node.level, alias.name) for alias in node.names]
            nodes += [part for part in ast.iter_child_nodes(node) if not isinstance(part, ast.expr)]
        return imports

    return get_cached_value(("imports", sys.version_info[:2], _digest_file(path)), parse)


@cache
def _find_module_files(name: str, root: Path) -> list[Path]:
    """Return the files that importing `name` from `root` executes."""
    prefixes = list(accumulate([str(root), *filter(None, name.split("."))], "{}/{}".format))
    paths = [*(f"{prefix}/__init__.py" for prefix in prefixes[1:]), f"{prefixes[-1]}.py"]
    return list(filter(None, map(_find_file, paths)))


@cache
def _find_file(path: str) -> Path | None:
    """Take a string, since building a Path for each candidate would slow planning."""
    return Path(path) if os.path.isfile(path) else None


@cache
def _digest_file(path: Path) -> str:
    return digest_bytes(path.read_bytes())
