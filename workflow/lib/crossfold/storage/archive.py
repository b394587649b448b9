"""Saving objects without pickle: a zip of `contents.json`, NumPy arrays and Parquet tables."""

import json
import os
import zipfile
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from scipy import sparse

from crossfold.core.files import write_atomically
from crossfold.errors import InputError, prefix_errors
from crossfold.storage.format1 import derive_class_id
from crossfold.storage.migrations import RETIRED_CLASS_IDS, get_added_keys, migrate_object
from crossfold.storage.registry import get_class, get_class_id
from crossfold.storage.state import State, check_keys, get_argument_names, get_state

FORMAT_VERSION = 4
CONTENTS = "contents.json"
SPARSE = {"csr": sparse.csr_array, "csc": sparse.csc_array}
COLLECTIONS = {"list": list, "tuple": tuple, "set": set}


def save(value: Any, path: str | Path, trusted: Iterable[type] = ()) -> None:
    """Write `value` atomically. `trusted` names classes from outside crossfold.

    >>> save({"weights": np.arange(3)}, "example.zip")
    >>> load("example.zip")
    {'weights': array([0, 1, 2])}
    """
    with write_atomically(path) as temporary_path, zipfile.ZipFile(temporary_path, "w") as archive:
        contents = {"format": FORMAT_VERSION, "value": _Codec(archive, trusted).encode(value)}
        archive.writestr(zipfile.ZipInfo(CONTENTS), json.dumps(contents))


def load(path: str | Path, trusted: Iterable[type] = ()) -> Any:
    """Read what `save` wrote. Only crossfold's classes and `trusted` ones are built."""
    error_prefix = f"{path} is damaged, or was not saved by crossfold"
    with open(path, "rb") as file:
        try:
            archive = zipfile.ZipFile(file)
            contents = json.loads(archive.read(CONTENTS))
            version, value = int(contents["format"]), contents["value"]
        except Exception as error:  # zipfile raises half a dozen kinds on a broken header
            raise InputError(f"{error_prefix}: {error}") from error
        if version > FORMAT_VERSION:
            raise InputError(
                f"{path} has format version {version}, and this crossfold reads "
                f"up to {FORMAT_VERSION}. Upgrade crossfold."
            )
        try:
            with prefix_errors(str(path)):
                return _Codec(archive, trusted, version).decode(value)
        except (KeyError, zipfile.BadZipFile) as error:
            raise InputError(f"{error_prefix}: {error}") from error


class _Codec:
    """Turns a value into JSON, as `[kind, ...]` lists, with its bulk in the archive's members."""

    def __init__(
        self, archive: zipfile.ZipFile, trusted: Iterable[type], version: int = FORMAT_VERSION
    ) -> None:
        self.archive, self.version = archive, version
        self.trusted = set(trusted)

    def encode(self, value: Any) -> Any:
        kind = type(value)
        if isinstance(value, np.generic):
            return ["scalar", self.encode(np.asarray(value))]
        if value is None or isinstance(value, bool | int | float | str):
            return value
        if kind in COLLECTIONS.values():
            return [kind.__name__, [self.encode(part) for part in value]]
        if kind is dict:
            return ["dict", [[self.encode(key), self.encode(part)] for key, part in value.items()]]
        if kind is bytes:
            return ["bytes", self.encode(np.frombuffer(value, np.uint8))]
        if isinstance(value, pd.Timestamp):
            return ["time", value.isoformat()]
        if isinstance(value, np.ndarray) and not value.dtype.hasobject:
            with self.open_new_member() as member:
                np.save(member, value, allow_pickle=False)
            return ["array", self.archive.namelist()[-1]]
        if sparse.issparse(value) and kind in SPARSE.values():
            parts = (value.data, value.indices, value.indptr)
            return ["sparse", value.format, self.encode(parts), [int(n) for n in value.shape]]
        if isinstance(value, pd.Series):
            return ["series", self.encode(value.to_frame("values")), self.encode(value.name)]
        if isinstance(value, pd.Index):
            return ["index", self.encode(pd.DataFrame({"values": 0}, index=value))]
        if isinstance(value, pd.DataFrame):
            with self.open_new_member() as member:
                try:
                    member.write(value.to_parquet())
                except (ValueError, TypeError, NotImplementedError) as error:
                    raise InputError(f"This table cannot be saved: {error}") from error
            return ["table", self.archive.namelist()[-1]]
        if class_id := get_class_id(kind):
            return ["record", class_id, self.encode_state(value)]
        if kind in self.trusted:
            header = kind.__name__, _get_origin(kind), get_argument_names(kind)
            return ["own", *header, self.encode_state(value)]
        raise InputError(
            f"A {kind.__name__} cannot be saved. A model may hold numbers, text, bytes, lists, "
            "dicts, NumPy arrays, SciPy CSR or CSC arrays and pandas tables. For anything else, "
            "give its class `to_saved` and `from_saved`."
        )

    def encode_state(self, value: Any) -> Any:
        pairs = []
        for name, part in get_state(value).items():
            with prefix_errors(f"{type(value).__name__}'s `{name}`"):
                pairs.append([name, self.encode(part)])
        return ["dict", pairs]

    def decode(self, value: Any) -> Any:
        match value:
            case ["scalar", array]:
                return self.decode(array)[()]
            case ["list" | "tuple" | "set" as kind, parts]:
                return COLLECTIONS[kind](map(self.decode, parts))
            case ["dict", pairs]:
                return {self.decode(key): self.decode(part) for key, part in pairs}
            case ["bytes", array]:
                return self.decode(array).tobytes()
            case ["time", text]:
                return pd.Timestamp(text)
            case ["array", name]:
                return self.read_member(name, partial(np.lib.format.read_array, allow_pickle=False))
            case ["sparse", layout, parts, shape]:
                return SPARSE[layout](self.decode(parts), shape=tuple(shape))
            case ["series", table, name]:
                return self.decode(table)["values"].rename(self.decode(name))
            case ["index", table]:
                return self.decode(table).index
            case ["table", name]:
                return _read_parquet(self.read_member(name, lambda member: member.read()))
            case ["record", class_id, state] if class_id in RETIRED_CLASS_IDS:
                return self.decode(state)
            case ["record", class_id, state]:
                cls = _get_builtin_class(class_id)
                return migrate_object(cls, self.decode(state), self.version)
            case ["own", name, origin, arguments, state]:
                cls = self.find_trusted_class(name, origin)
                expected, added = set(get_argument_names(cls)), get_added_keys(cls, self.version)
                check_keys(cls, set(arguments) | expected & set(added), expected)
                return migrate_object(cls, self.decode(state), self.version)
            case ["object", module, name, state]:
                builtin = module and _get_builtin_class(derive_class_id(module, name))
                cls = builtin or self.find_trusted_class(name, {})
                return migrate_object(cls, self.decode(state), 1)
        return value

    def read_member(self, name: str, reader: Callable[[Any], Any]) -> Any:
        try:
            with self.archive.open(name) as member:
                content = reader(member)
                member.read()  # its checksum is tested at its end
                return content
        except MemoryError:
            raise
        except Exception as error:
            raise zipfile.BadZipFile(f"its member {name} is corrupt ({error})") from error

    def open_new_member(self) -> Any:
        name = zipfile.ZipInfo(str(len(self.archive.filelist)))  # a fixed date: equal bytes
        return self.archive.open(name, "w", force_zip64=True)

    def find_trusted_class(self, name: str, origin: State) -> type:
        """Match by the reference in the study file if both sides have one, else by name."""
        matches = [
            cls
            for cls in self.trusted
            if cls.__name__ == name
            and len({origin.get("reference"), _get_origin(cls)["reference"]} - {None}) < 2
        ]
        matches = [cls for cls in matches if cls.__module__ == origin.get("module")] or matches
        if len(matches) > 1:
            raise InputError(
                f"It does not say which of {len(matches)} classes named {name} saved it. "
                "Name a study file that declares only that one, with --study."
            )
        if not matches:
            raise InputError(
                f"It holds a {origin.get('reference') or name}, which is not part of crossfold. "
                "Name the study file that declares it, with --study."
            )
        return matches[0]


def _get_builtin_class(class_id: str) -> type:
    if cls := get_class(class_id):
        return cls
    raise InputError(f"It holds a {class_id}, which is not part of this crossfold.")


def _read_parquet(content: bytes) -> pd.DataFrame:
    """As `pd.read_parquet`, which takes twice as long on a small table."""
    table = pq.ParquetFile(pa.BufferReader(content)).read(use_threads=False)
    frame = table.to_pandas(use_threads=False)
    frame.attrs = json.loads(table.schema.metadata.get(b"PANDAS_ATTRS", "{}"))
    return frame


def _get_origin(cls: type) -> State:
    reference = vars(cls).get("crossfold_reference")
    return {"reference": reference and os.path.normpath(reference), "module": cls.__module__}
