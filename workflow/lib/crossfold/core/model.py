"""The base class of all models, and a thread pool."""

import os
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, fields
from functools import lru_cache
from typing import Any, ClassVar

from crossfold.core.settings import Count, Seed, ValidatedSettings


@dataclass(kw_only=True, eq=False)
class Model(ValidatedSettings):
    """A model, whose settings are its dataclass fields and whose `fit` sets further attributes.

    Args:
        seed: The random seed.
        threads: The number of worker threads. It does not change results.
    """

    seed: Seed = 1
    threads: Count = 1

    # Tuning tries the defaults, then `paper_settings`, then combinations of the values in `search`.
    search: ClassVar[dict[str, list[Any]]] = {}
    paper_settings: ClassVar[dict[str, Any]] = {}
    # The data that a setting requires, such as {"half_life": "time"}. Without it, it is not tuned.
    setting_needs: ClassVar[dict[str, str | tuple[str, ...]]] = {}
    # Settings that only `recommend` reads: tuning changes them without fitting again.
    inference_settings: ClassVar[tuple[str, ...]] = ()
    # Whether its lists depend on `seed`, or on the topics. If not, a study runs it on one seed.
    needs_seed: ClassVar[bool] = True
    # The attributes to save: those that `fit` sets, besides those of the base classes.
    saves: ClassVar[list[str]] = []
    __slots__ = ("__cache",)  # of `compute_shared`; as a slot, no subclass saves it

    def enable_shared_cache(self, enabled: bool = True) -> None:
        """Cache the results of `compute_shared` until the next fit. A search enables this."""
        self.__cache: dict[Any, Any] | None = {} if enabled else None

    def compute_shared[Batch, Result](
        self, compute: Callable[[Batch], Result], batch: Batch, *ignored: str
    ) -> Result:
        """Return `compute(batch)`, cached for all trials that differ only in `ignored` settings.

        `batch` is an array, or a tuple of arrays.
        """
        if (cache := getattr(self, "_Model__cache", None)) is None:
            return compute(batch)
        settings = [getattr(self, each.name) for each in fields(self) if each.name not in ignored]
        arrays: tuple[Any, ...] = batch if isinstance(batch, tuple) else (batch,)
        key = compute.__name__, repr(settings), *(a is None or tuple(a.tolist()) for a in arrays)
        if key not in cache:
            cache[key] = compute(batch)
        return cache[key]


def map_in_threads[Batch, Result](
    function: Callable[[Batch], Result], batches: Iterable[Batch], threads: int
) -> list[Result]:
    """Map `function` over `batches`, which must not depend on `threads`, or results would."""
    if threads == 1:
        return [function(batch) for batch in batches]
    return list(
        _get_thread_pool(threads, os.getpid(), threading.get_ident()).map(function, batches)
    )


@lru_cache(maxsize=16)
def _get_thread_pool(threads: int, process_id: int, thread_id: int) -> ThreadPoolExecutor:
    """Return a reused pool, since new threads are slow to spread over the cores.

    There is one per `process_id` and `thread_id`, so that forks and nested calls cannot deadlock.
    """
    return ThreadPoolExecutor(threads)
