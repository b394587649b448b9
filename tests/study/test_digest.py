"""A job's digests change with the code and libraries that it runs, and with nothing else."""

import os
import py_compile
import sys

import pytest

from crossfold.core import code_digest as digest
from crossfold.core.libraries import get_package_version
from support import run


@pytest.fixture
def write_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for directory in "lab", "site-packages":
        (tmp_path / directory).mkdir()
        monkeypatch.syspath_prepend(tmp_path / directory)

    def write_file(name, text):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
        sys.path_importer_cache.clear()
        digest.clear_caches()

    return write_file


def install_package(write_file, name, version, requires=""):
    write_file(f"site-packages/{name}.py", "")
    write_file(f"site-packages/{name}.dist-info/RECORD", f"{name}.py,sha256={version},0\n")
    metadata = f"Name: {name}\nVersion: {version}\n" + f"Requires-Dist: {requires}\n" * bool(
        requires
    )
    write_file(f"site-packages/{name}.dist-info/METADATA", metadata)
    os.utime(f"site-packages/{name}.dist-info", (version, version))


def test_compute_code_digest_depends_only_on_imported_files(write_file):
    def compute_digests():
        return {
            digest.compute_code_digest(name) for name in ("mine/model.py:Model", "mine.model:Model")
        }

    write_file("mine/model.py", "import numpy, elsewhere\nfrom . import (\n  helper,\n)\n")
    write_file("mine/helper.py", "def f(): from .deep import x; import late\n")
    for name in "mine/deep", "mine/unused", "lab/elsewhere", "late":
        write_file(f"{name}.py", "x = 1\n")
    before = compute_digests()
    write_file("mine/unused.py", "x = 2\n")
    assert compute_digests() == before
    for name in "mine/deep", "lab/elsewhere", "late":
        write_file(f"{name}.py", "x = 2\n")
        assert not before & (before := compute_digests())


@pytest.mark.parametrize(
    "line",
    [
        "from crossfold import tagging",
        "import crossfold.tagging as tagging",
        "from crossfold.tagging import *",
        "from crossfold.tagging import PITF",
    ],
)
def test_find_code_follows_lazy_exports(write_file, line):
    write_file("model.py", line)
    assert "pitf.py" in {path.name for path in digest.find_code("model.py:Model").files}


@pytest.mark.parametrize(
    "source",
    [
        "\ufeffimport helper",
        "import os, \\\n    helper",
        "from\thelper \\\n    import x",
        "try:\n    pass\nexcept OSError:\n    import helper",
        pytest.param(
            "lazy import helper",
            marks=pytest.mark.skipif(sys.version_info < (3, 15), reason="needs lazy imports"),
        ),
    ],
)
def test_find_code_follows_every_form_of_import_statement(write_file, source):
    write_file("model.py", source + "\n# import unused")
    for name in "helper.py", "unused.py":
        write_file(name, "x = 1")
    files = digest.find_code("model.py:Model").files
    assert {path.name for path in files} == {"model.py", "helper.py"}


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("from crossfold import Dataset", {"dataset"}),
        ("from crossfold import PITF", {"pitf"}),
        ("import crossfold", {"dataset", "pitf", "strec"}),
    ],
)
def test_find_code_follows_the_root_stub(write_file, monkeypatch, tmp_path, line, expected):
    monkeypatch.setattr(digest, "PACKAGE_DIRECTORY", tmp_path / "crossfold")
    stub = "from . import tagging\nfrom .dataset import Dataset\nfrom .tagging import PITF"
    write_file("crossfold/__init__.pyi", stub)
    write_file("crossfold/tagging/__init__.pyi", "from .pitf import PITF\nfrom .strec import STRec")
    for name in "dataset", "tagging/pitf", "tagging/strec":
        write_file(f"crossfold/{name}.py", "")
    write_file("model.py", line)
    files = digest.find_code("model.py:Model").files
    assert {path.stem for path in files} == {"model", *expected}


def test_find_code_includes_templates():
    files = digest.find_code("crossfold.study.report_stage:run_report_stage").files
    assert "page.html" in {path.name for path in files}


def test_compute_library_digest_changes_with_a_transitive_upgrade(write_file):
    write_file("model.py", "import outer")
    for name, requires in ("outer", "inner>=1"), ("inner", ""), ("unrelated", ""):
        install_package(write_file, name, 1, requires)
    digests = [digest.compute_library_digest("model.py:Model")]
    for name, requires in ("unrelated", ""), ("inner", ""), ("outer", "inner>=1"):
        install_package(write_file, name, 2, requires)
        digests.append(digest.compute_library_digest("model.py:Model"))
    assert digests[0] == digests[1] != digests[2] != digests[3]
    names = {library.name for library in digest.libraries.list_required_libraries(["pandas"])}
    assert {"pandas", "numpy"} <= names


def test_get_package_version_of_a_shadowed_library(write_file):
    install_package(write_file, "shadowed", 1)
    assert get_package_version("shadowed") == "1"
    sys.path.insert(0, os.path.abspath("lab"))
    write_file("lab/shadowed.py", "__version__ = '9.9'")
    assert get_package_version("shadowed") == "9.9"


def test_import_reference_loads_each_models_current_sibling(write_file, tmp_path):
    for version in "v1", "v2":
        write_file(f"{version}/model.py", "import helper\nclass Model:\n    x = helper.x")
        write_file(f"{version}/helper.py", "x = 'old'")
        py_compile.compile(f"{version}/helper.py")
        stat = os.stat(f"{version}/helper.py")
        write_file(f"{version}/helper.py", f"x = '{version}!'")
        os.utime(f"{version}/helper.py", ns=(stat.st_atime_ns, stat.st_mtime_ns))
    program = "from crossfold.core.importing import import_reference\n"
    program += "for v in '12': print(import_reference(f'v{v}/model.py:Model').x)"
    assert run([sys.executable, "-c", program], tmp_path).stdout.split() == ["v1!", "v2!"]
