"""Atomic file writes."""

import json
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd


@contextmanager
def write_atomically(path: str | Path, shared: bool = False) -> Iterator[Path]:
    """Yield a temporary path, which replaces `path` if the block succeeds.

    With `shared`, several processes may write the same `path` concurrently.
    """
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{path.name}{f'.{uuid.uuid4().hex}' * shared}.partial")
    try:
        yield temporary
        os.replace(temporary, path)
    except OSError as error:
        if error.errno and not error.filename:  # a failed write (ENOSPC) has no file name
            raise OSError(error.errno, os.strerror(error.errno), str(path)) from error
        raise
    finally:
        temporary.unlink(missing_ok=True)


def write_text(text: str, path: str | Path, shared: bool = False) -> None:
    with write_atomically(path, shared) as temporary:
        temporary.write_text(text, encoding="utf-8", newline="\n")


def write_json(value: Any, path: str | Path, shared: bool = False) -> None:
    write_text(json.dumps(value, indent=1, ensure_ascii=False) + "\n", path, shared)


def read_json(path: str | Path) -> Any:
    return json.loads(Path(path).read_text(encoding="utf-8"))


def write_parquet(table: pd.DataFrame, path: str | Path) -> None:
    with write_atomically(path) as temporary:
        table.to_parquet(temporary, index=False)
