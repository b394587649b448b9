"""Kernel compilation, with a disk cache that concurrent jobs and machines can share."""

import fcntl
import hashlib
import pickle
from collections.abc import Callable, Iterable
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from typing import Any

from numba import config, njit
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.compiler_lock import global_compiler_lock
from numba.core.runtime import rtsys

DEFAULT_OPTIONS: dict[str, Any] = {"nogil": True, "no_cfunc_wrapper": True}  # never called from C
KERNELS: dict[str, Any] = {}  # the imported kernels of this package, by "module:name"
_inherited_kernels: set[tuple[str, Any]] = set()


def compile_kernel(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """Return `njit(**options)` without the GIL, cached on disk if a directory is writable."""

    def decorate(function: Callable[..., Any]) -> Any:
        if config.DISABLE_JIT:  # type: ignore[attr-defined]
            return function
        kernel = njit(**DEFAULT_OPTIONS, **options)(function)
        with suppress(RuntimeError):  # no writable cache directory
            kernel._cache = SharedCache(function)
            kernel.compile = partial(_compile_once, kernel.compile, kernel._cache)
        if function.__module__.startswith("crossfold."):
            KERNELS[f"{function.__module__}:{function.__qualname__}"] = kernel
        return kernel

    return decorate


def list_loaded_kernels() -> list[tuple[str, Any]]:
    """Return the name and signature of each kernel that this process has called."""
    loaded = ((name, types) for name, kernel in KERNELS.items() for types in kernel.signatures)
    return [kernel for kernel in loaded if kernel not in _inherited_kernels]


def load_kernels(kernels: Iterable[tuple[str, Any]]) -> None:
    """Load `kernels`, from `list_loaded_kernels`, so that child processes inherit them."""
    for name, types in kernels:
        if name in KERNELS:
            KERNELS[name].compile(types)
            _inherited_kernels.add((name, types))


def _compile_once(compile_or_load: Callable[[Any], Any], cache: SharedCache, types: Any) -> Any:
    """Call `compile_or_load` under a file lock, if available, so only one process compiles."""
    name = f"{cache._impl.filename_base}.{_compute_digest(types)}.lock"
    with global_compiler_lock, ExitStack() as stack:
        with suppress(OSError):
            fcntl.lockf(stack.enter_context(Path(cache.cache_path, name).open("a")), fcntl.LOCK_EX)
        return compile_or_load(types)


def _compute_digest(value: Any) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:20]


class SharedCache(FunctionCache):
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        stamp = self._impl.locator.get_source_stamp()
        self._cache_file = KeyedCacheFile(self.cache_path, self._impl.filename_base, stamp)

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Load without initialising numba's compiler, which takes longer than a short query."""
        import numba.cpython.hashing  # noqa: F401  Compiled code links to this and the runtime.

        rtsys.initialize(context)
        return self._load_overload(signature, context)

    def save_overload(self, signature: Any, code: Any) -> None:
        with suppress(OSError):  # a full disk costs only the next compilation
            super().save_overload(signature, code)


class KeyedCacheFile(IndexDataCacheFile):
    """One atomically replaced file per signature and CPU, named by their digest.

    numba's own numbered files and index have no lock, so concurrent jobs can load the wrong code.
    """

    def save(self, key: Any, code: Any) -> None:
        self._save_data(self._get_file_name(key), (self._source_stamp, code))

    def load(self, key: Any) -> Any:
        with suppress(OSError, EOFError, pickle.UnpicklingError):  # missing or truncated
            stamp, code = self._load_data(self._get_file_name(key))
            return code if stamp == self._source_stamp else None

    def _get_file_name(self, key: Any) -> str:
        return self._index_name.replace(".nbi", f".{_compute_digest((self._version, key))}.nbc")
