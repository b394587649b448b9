import shutil

import pytest

from support import ROOT, snakemake, write_small_study


@pytest.fixture(scope="session")
def finished(tmp_path_factory):
    """A copy of the project, in which the small study has run on one core."""
    root = write_small_study(tmp_path_factory.mktemp("first") / "project")
    shutil.copy2(ROOT / "Snakefile", root)
    for name in "workflow", "config", "envs", "profiles":
        shutil.copytree(ROOT / name, root / name)
    snakemake(root, "--cores", "1", home=root)
    return root


@pytest.fixture
def project(finished, tmp_path):
    """The finished project, moved elsewhere to be changed."""
    return shutil.copytree(finished, tmp_path / "moved")
