"""The content of `study/` in the results: all that a rerun needs except the data."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from crossfold.core.code_digest import find_code
from crossfold.core.importing import is_user_file
from crossfold.evaluation.paths import ResultPaths

ARCHIVE_DIRECTORY = "study"
STUDY_FILE, REQUIREMENTS_FILE, CHECKSUMS_FILE = "study.yaml", "requirements.txt", "data.sha256"


class StudyArchive(NamedTuple):
    config: dict[str, Any]  # the study, with references to the copies
    copies: dict[str, str]  # the path of each user file, by its path in the archive
    packages: list[str]  # the installed packages that user code imports
    roots: dict[str, str]  # the archive's subdirectory for each directory of user files

    def list_files(self, paths: ResultPaths) -> list[str]:
        names = STUDY_FILE, REQUIREMENTS_FILE, CHECKSUMS_FILE, *self.copies
        return [paths.join_path(ARCHIVE_DIRECTORY, name) for name in names]

    def add_imports(self, imports: Iterable[str]) -> StudyArchive:
        """Return a copy that includes the keys of `JobRecord.imports`."""
        modules = {name.removesuffix(":") for name in imports if name.endswith(":")}
        packages = {name for name in modules if name.partition(".")[0] != "crossfold"}
        packages.update(self.packages)
        extended = self._replace(copies=dict(self.copies), packages=sorted(packages))
        for file in filter(is_user_file, filter(os.path.isfile, imports)):
            extended.add_file(file)
        return extended

    def add_file(self, file: str | Path) -> str:
        """Add `file` to `copies`, and return its path in the archive."""
        file = Path(os.path.abspath(file))
        if root := next(filter(file.is_relative_to, map(os.path.abspath, self.roots)), None):
            name = Path(self.roots[os.path.relpath(root)], file.relative_to(root)).as_posix()
        else:  # found on `sys.path`
            parent = next(each for each in file.parents if not (each / "__init__.py").exists())
            name = file.relative_to(parent).as_posix()
        source = os.path.relpath(file) if file.is_relative_to(Path.cwd()) else str(file)
        if self.copies.get(name, source) != source:
            name = f"outside{file.as_posix()}"
        self.copies[name] = source
        return name


def plan_archive(config: dict[str, Any], references: Iterable[str]) -> StudyArchive:
    """A file under the working directory keeps its relative path. Others go to `outside-<n>/`."""
    references = list(dict.fromkeys([*references, *config.get("tasks", [])]))
    archive, renamed = StudyArchive({}, {}, sorted(find_code(*references).packages), {".": ""}), {}
    for reference in references:
        location, _, name = reference.rpartition(":")
        path = Path(location).resolve()
        if location.endswith(".py") and not path.is_relative_to(Path.cwd()):
            archive.roots.setdefault(os.path.relpath(path.parent), f"outside-{len(archive.roots)}")
        for file in sorted(filter(is_user_file, find_code(reference).files)):
            copy = archive.add_file(file)
            if file == path:
                renamed[reference] = f"{copy}:{name}"
    return archive._replace(config=_replace_strings(config, renamed) | {"results": "results"})


def _replace_strings(value: Any, replacements: dict[str, str]) -> Any:
    if isinstance(value, dict):
        return {key: _replace_strings(part, replacements) for key, part in value.items()}
    if isinstance(value, list):
        return [_replace_strings(part, replacements) for part in value]
    return replacements.get(value, value) if isinstance(value, str) else value
