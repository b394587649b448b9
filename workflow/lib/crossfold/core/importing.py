"""Import of the references in a study: `module:name` or `file.py:name`."""

import importlib
import sys
import sysconfig
from functools import cache
from importlib.machinery import SourceFileLoader
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from crossfold.errors import InputError, suggest_choice

PACKAGE_DIRECTORY = Path(__file__).resolve().parents[1]
STDLIB_DIRECTORY = Path(sysconfig.get_path("stdlib")).resolve()
SEARCH_PATH = str(PACKAGE_DIRECTORY / "core/search_path")  # holds the package `user_models`
_added_entries: list[str] = []  # the end of `sys.path`, most recently used first
_get_cached_code = SourceFileLoader.get_code


def import_reference(reference: str) -> Any:
    location, _, name = reference.rpartition(":")
    try:
        if location.startswith("crossfold."):
            module = importlib.import_module(location)
        elif location.endswith(".py"):
            path = Path(location).resolve()
            _extend_search_path(path.parent, Path.cwd(), path, SEARCH_PATH)
            module = sys.modules[get_module_name(path)] = _import_file(path)
        else:
            _extend_search_path(Path.cwd())
            module = importlib.import_module(location)
    except Exception as error:  # a user's module can raise anything
        cause = f"{type(error).__name__}: {error}"
        raise InputError(f"{reference} cannot be imported: {cause}") from error
    if not hasattr(module, name):
        public = [key for key in vars(module) if not key.startswith("_")]
        raise InputError(f"{location} has no '{name}'. {suggest_choice(name, public)}")
    return getattr(module, name)


def get_module_name(path: Path) -> str:
    return f"user_models.{path.stem.replace('.', '_')}"


def is_user_file(file: str | Path) -> bool:
    """Whether `file` is outside crossfold, the standard library and the installed packages."""
    path = Path(file).resolve()
    if {"site-packages", "dist-packages"} & set(path.parts):
        return False
    return not any(map(path.is_relative_to, [PACKAGE_DIRECTORY, STDLIB_DIRECTORY]))


def bypass_bytecode_cache() -> None:
    """Compile user files from source. The cache misses an edit that keeps size and mtime."""

    def get_code(loader: SourceFileLoader, name: str) -> CodeType | None:
        if is_user_file(loader.path):
            return loader.source_to_code(loader.get_data(loader.path), loader.path)
        return _get_cached_code(loader, name)

    SourceFileLoader.get_code = get_code  # type: ignore[assignment]


def _extend_search_path(*entries: str | Path) -> None:
    """Let a user file import its siblings, even if another model's have the same names."""
    bypass_bytecode_cache()
    others = [entry for entry in sys.path if entry not in _added_entries]
    new = [entry for entry in dict.fromkeys(map(str, entries)) if entry not in others]
    if _added_entries[: len(new)] == new:
        return
    previous = [entry for entry in _added_entries if entry != new[0]]
    for name, module in list(sys.modules.items()):
        file, top = getattr(module, "__dict__", {}).get("__file__") or "", name.partition(".")[0]
        prefixes = tuple(f"{entry}/{top}{end}" for entry in previous for end in "./")
        if file.startswith(prefixes) and any(Path(new[0], top + e).exists() for e in ("", ".py")):
            del sys.modules[name]
    _added_entries[:] = dict.fromkeys([*new, *_added_entries])
    sys.path[:] = [*others, *_added_entries]


@cache
def _import_file(path: Path) -> ModuleType:
    spec: Any = spec_from_file_location(get_module_name(path), path)
    module = sys.modules[spec.name] = module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
