"""Writing `study/`, from which a study can be run again."""

import platform
import re
import shutil
from importlib import metadata

import yaml

from crossfold.core.files import write_atomically, write_text
from crossfold.core.libraries import list_required_libraries
from crossfold.evaluation.findings import Findings
from crossfold.evaluation.paths import ResultPaths
from crossfold.study.archive import ARCHIVE_DIRECTORY, StudyArchive
from crossfold.study.package_paths import WORKFLOW_ROOT, get_version
from crossfold.study.provenance import get_commit

HEADER = """\
# The study as it ran. To rerun it, copy this directory, put the files that data.sha256 lists at
# their paths, install requirements.txt and the crossfold that it names, and run this file.
"""


def write_archive(archive: StudyArchive, findings: list[Findings], paths: ResultPaths) -> None:
    study = yaml.safe_dump(archive.config, sort_keys=False, allow_unicode=True)
    datasets = [dataset for each in findings for dataset in each.facts.values()]
    checksums = {file: digest for each in datasets for file, digest in each.checksums.items()}
    checksum_list = "".join(f"{digest}  {file}\n" for file, digest in checksums.items())
    study_path, requirements_path, checksums_path, *_ = archive.list_files(paths)
    write_text(HEADER + study, study_path)
    write_text(_format_requirements(archive.packages), requirements_path)
    write_text(checksum_list, checksums_path)
    for name, file in archive.copies.items():
        with write_atomically(paths.join_path(ARCHIVE_DIRECTORY, name)) as partial:
            shutil.copyfile(file, partial)


def _format_requirements(packages: list[str]) -> str:
    """Pin the installed versions of crossfold's dependencies and of `packages`."""
    requirements = (WORKFLOW_ROOT / "envs/requirements.txt").read_text()
    names = re.findall(r"^([\w.-]+)==", requirements, re.MULTILINE)
    versions = {name: each.version for name in names for each in metadata.distributions(name=name)}
    versions |= {library.name: library.version for library in list_required_libraries(packages)}
    python_version = platform.python_version()
    lines = [f"# crossfold {get_version()} (commit {get_commit()}), on Python {python_version}"]
    lines += [f"{name}=={pin}" for name, pin in sorted(versions.items()) if name != "crossfold"]
    return "\n".join([*lines, ""])
