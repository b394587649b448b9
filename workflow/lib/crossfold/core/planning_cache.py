"""A disk cache, beside Snakemake's metadata, of values that are slow to compute in planning."""

import hashlib
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from crossfold.core.checksum import compute_checksum
from crossfold.core.files import read_json, write_json

CACHE_DIRECTORY = Path(".snakemake/crossfold")
IS_ENABLED = ContextVar("is_planning_cache_enabled", default=True)
MIN_AGE_SECONDS = 2  # file timestamps may be too coarse to distinguish more recent writes


def compute_digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:16]


def disable_planning_cache() -> AbstractContextManager[object]:
    """Within this context no file is read or written, and each value is computed."""
    return IS_ENABLED.set(False)


def get_cached_value(key: object, compute: Callable[[], Any]) -> Any:
    """`key` must hold all that `compute` depends on, and the value must be JSON-serialisable."""
    if not IS_ENABLED.get():
        return compute()
    path = CACHE_DIRECTORY / compute_digest(key)
    if not path.exists():
        value = compute()
        try:
            write_json(value, path, shared=True)
        except OSError:  # `crossfold check` also works in a read-only directory
            return value
    return read_json(path)


def get_cached_checksum(path: str) -> str:
    """Return a file's or directory's checksum. Any write changes a file's `ctime`."""
    files = [Path(path), *sorted(Path(path).rglob("*"))]
    states = [(str(file.absolute()), file.stat()) for file in files if file.exists()]
    key = [(name, s.st_ino, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for name, s in states]
    if any(time.time() - state.st_ctime < MIN_AGE_SECONDS for _, state in states):
        return compute_checksum(path)
    return get_cached_value(key, lambda: compute_checksum(path))
