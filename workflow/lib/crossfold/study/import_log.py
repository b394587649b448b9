"""The user files that a job executes by any route, with digests of the bytes that it compiled.

The job's process and its worker processes append to one log file.
"""

import importlib
import json
import os
import sys
import tempfile
import time
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

from crossfold.core import libraries
from crossfold.core.code_digest import (
    CodeDependencies,
    compute_import_digest,
    digest_bytes,
    find_code,
    find_direct_imports,
)
from crossfold.core.files import write_text
from crossfold.core.importing import PACKAGE_DIRECTORY, bypass_bytecode_cache, is_user_file

LOG_VARIABLE = "CROSSFOLD_IMPORT_LOG"
MTIME_RESOLUTION = 0.02  # seconds
_import_module = importlib.import_module


@contextmanager
def record_imports(references: Iterable[str], log: Path) -> Iterator[tuple[str, dict[str, str]]]:
    """Yield the id of `log`, and a dict that maps each import to its digest after the block.

    The keys are user files, and the crossfold modules and installed packages that those import
    and `find_code(*references)` lacks. An interrupted job leaves `log`, and the next attempt gets
    the same id only if no logged file has changed.
    """
    imports: dict[str, str] = {}
    if all(reference.startswith("crossfold.") for reference in references):
        yield "", imports
        return
    declared = find_code(*references)  # before the job can change `sys.path`
    install_hooks()
    log_id, entries = _read_log(log)
    if not log_id or any(d and d != compute_import_digest(name) for name, d in entries):
        log_id = uuid.uuid4().hex
        write_text(f"{log_id}\n", log)
    os.environ[LOG_VARIABLE], start_time = str(log), time.time() - MTIME_RESOLUTION
    try:
        yield log_id, imports
    finally:
        del os.environ[LOG_VARIABLE]
        entries = _read_log(log)[1]
        files = merge_imports(
            {os.path.relpath(name): digest}
            for name, digest in entries
            if digest and not _is_generated(Path(name), start_time)
        )
        modules = [name for name, digest in entries if not digest]
        for name in _find_undeclared_modules(files, modules, declared):
            imports[f"{name}:"] = compute_import_digest(f"{name}:")
        imports |= files
    log.unlink()


def merge_imports(mappings: Iterable[dict[str, str]]) -> dict[str, str]:
    """A file that ran in two versions gets a digest that matches no version."""
    merged: dict[str, str] = {}
    for mapping in mappings:
        for name, digest in mapping.items():
            merged[name] = digest if merged.get(name, digest) == digest else "inconsistent"
    return dict(sorted(merged.items()))


@cache
def install_hooks() -> None:
    bypass_bytecode_cache()
    sys.addaudithook(_log_file)
    importlib.import_module = _log_module


def _log_file(event: str, arguments: tuple[Any, ...]) -> None:
    """The `import` event has a file name only for an extension module."""
    if event in ("compile", "import") and LOG_VARIABLE in os.environ:
        source, file = arguments[:2]
        if isinstance(file, str) and os.path.isfile(file) and is_user_file(file):
            content = source if isinstance(source, bytes) else Path(file).read_bytes()
            _append_entry(os.path.abspath(file), digest_bytes(content))


def _log_module(name: str, package: str | None = None) -> ModuleType:
    """`import_module` raises no audit event, and the fork server may have loaded the module."""
    module = _import_module(name, package)
    if LOG_VARIABLE in os.environ:
        caller = sys._getframe(1).f_code.co_filename
        if os.path.isfile(caller) and is_user_file(caller):
            _append_entry(module.__name__, "")
    return module


def _read_log(log: Path) -> tuple[str, list[list[str]]]:
    """Return the id and the entries. A line without a newline was cut by a crash."""
    text = log.read_text() if log.exists() else ""
    log_id, *lines = text.splitlines() if text.endswith("\n") else [""]
    return log_id, [json.loads(line) for line in lines]


def _append_entry(name: str, digest: str) -> None:
    with open(os.environ[LOG_VARIABLE], "a") as log:
        log.write(json.dumps([name, digest]) + "\n")


def _is_generated(file: Path, start_time: float) -> bool:
    """Whether a library wrote `file` to a temporary directory during the job."""
    if file.is_relative_to(Path.cwd()) or not file.is_relative_to(tempfile.gettempdir()):
        return False
    return not file.exists() or file.stat().st_mtime >= start_time


def _find_undeclared_modules(
    files: Iterable[str], modules: list[str], declared: CodeDependencies
) -> set[str]:
    names = {name if name.startswith("crossfold") else name.partition(".")[0] for name in modules}
    names = {name for name in names if name.startswith("crossfold") or libraries.is_installed(name)}
    for path in {Path(file).resolve() for file in files} - declared.files:
        code = find_direct_imports(path, path.parent)
        names |= code.packages
        for file in code.files - declared.files:
            if file.is_relative_to(PACKAGE_DIRECTORY) and file.name != "__init__.py":
                module_path = file.relative_to(PACKAGE_DIRECTORY.parent).with_suffix("")
                names.add(".".join(module_path.parts))
    return names - declared.packages


if LOG_VARIABLE in os.environ:  # a spawned worker, which imports the job's script
    install_hooks()
