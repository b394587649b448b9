"""The parent package of `file.py:Class` modules, which a worker process imports to unpickle them.

A spawned process inherits `sys.path` but not `sys.modules`, so `core.importing` puts this
directory and each such file on `sys.path`.
"""

import sys
from importlib.machinery import ModuleSpec
from importlib.util import spec_from_file_location
from pathlib import Path

from crossfold.core.importing import bypass_bytecode_cache, get_module_name

__path__: list[str] = []


class UserFileFinder:
    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        for entry in sys.path if name.startswith(f"{__name__}.") else ():
            if entry.endswith(".py") and get_module_name(Path(entry)) == name:
                return spec_from_file_location(name, entry)
        return None


bypass_bytecode_cache()
sys.meta_path.append(UserFileFinder())
