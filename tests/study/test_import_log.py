"""A job records the user files that it executes, and reruns when one changes."""

import os
import runpy
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crossfold.core.code_digest import clear_caches, compute_import_digest
from crossfold.errors import InputError
from crossfold.study.import_log import merge_imports, record_imports
from crossfold.study.jobs import JobGraph
from crossfold.study.plan import Study
from support import run_jobs

DATASET = {"format": "simulated", "users": 30, "items": 30, "tags": 30, "posts": 200}
TAGGING = {"datasets": {"d": DATASET}, "protocols": ["random_post"], "repeats": 1}
STUDY = {"tune": False, "tagging": TAGGING | {"models": ["popular_mix", "model.py:Model"]}}
MODEL = """
import runpy
class Model:
    def fit(self, taggings):
        self.tag = runpy.run_path("lib/helper.py")["TAG"]
    def recommend(self, queries, k):
        return queries.assign(tag=self.tag, score=1)
"""
ROUTES = [
    "sys.path.insert(0, 'lib'); import logged_helper",
    "sys.path.insert(0, 'lib'); importlib.import_module('logged_' + 'helper')",
    "sys.path.insert(0, 'lib'); __import__('logged_helper')",
    "s = util.spec_from_file_location('h', FILE); s.loader.exec_module(util.module_from_spec(s))",
    "runpy.run_path(FILE)",
    "exec(compile(open(FILE).read(), FILE, 'exec'))",
]


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    sys.path_importer_cache.clear()
    Path("lib").mkdir()
    clear_caches()
    yield
    sys.modules.pop("logged_helper", None)


def execute_source(source):
    Path("main.py").write_text(source)
    with record_imports(["main.py:Model"], Path("log")) as (_, imports):
        exec(compile(source, "main.py", "exec"), {"FILE": "lib/logged_helper.py"})
    return imports


def list_stale_rules():
    return [job.rule for job in JobGraph(Study(STUDY)).values() if job.is_stale]


@pytest.mark.parametrize("route", ROUTES)
def test_record_imports_logs_a_file_on_any_route(route):
    Path("lib/logged_helper.py").write_text("import yaml")
    imports = execute_source(f"import importlib, runpy, sys\nfrom importlib import util\n{route}")
    assert set(imports) == {"main.py", "lib/logged_helper.py", "yaml:"}
    assert imports == {name: compute_import_digest(name) for name in imports}


def test_record_imports_logs_preloaded_modules():
    names = ["crossfold.evaluation.measures", "numpy.linalg", "json"]
    imports = execute_source(f"import importlib\nfor n in {names}: importlib.import_module(n)")
    assert set(imports) == {"main.py", "crossfold.evaluation.measures:", "numpy:"}


def test_record_imports_ignores_generated_temporary_files():
    source = """if True:
    import runpy, tempfile
    with tempfile.NamedTemporaryFile(suffix=".py") as file:
        runpy.run_path(file.name)"""
    assert set(execute_source(source)) == {"main.py"}


def test_record_imports_keeps_the_log_id_until_a_file_changes():
    log_ids = []
    for source in "x = 1", "x = 1", "x = 2":
        Path("lib/helper.py").write_text(source)
        clear_caches()
        with suppress(KeyboardInterrupt), record_imports(["a:b"], Path("log")) as (log_id, _):
            log_ids.append(log_id)
            runpy.run_path("lib/helper.py")
            raise KeyboardInterrupt
    assert log_ids[0] == log_ids[1] != log_ids[2]


@given(st.lists(st.dictionaries(st.sampled_from("abc"), st.sampled_from("12")), max_size=4))
def test_merge_imports_keeps_only_digests_that_agree(mappings):
    for name, digest in merge_imports(mappings).items():
        seen = {mapping[name] for mapping in mappings if name in mapping}
        assert (digest in seen) == (len(seen) == 1)


def test_is_stale_propagates_an_edit_downstream_even_if_undone():
    downstream = ["fit", "score", "judge", "publish", "report"]
    Path("model.py").write_text(MODEL)
    helper = Path("lib/helper.py")
    helper.write_text("TAG = 't1'")
    run_jobs(".", STUDY)
    assert Path("results/study/lib/helper.py").read_text() == "TAG = 't1'"
    assert list_stale_rules() == []

    jobs = JobGraph(Study(STUDY))
    helper.write_text("TAG = 't2'")
    assert list_stale_rules() == downstream
    jobs.list_jobs("fit")[1].run()
    assert list_stale_rules() == downstream[1:]
    helper.write_text("TAG = 't1'")
    assert list_stale_rules() == ["fit"]
    jobs.list_jobs("score")[1].run()
    assert list_stale_rules() == ["fit", "score"]


def test_report_job_rejects_a_foreign_archive_file():
    Path("model.py").write_text(MODEL)
    Path("lib/helper.py").write_text("TAG = 't1'")
    Path("results/study/lib").mkdir(parents=True)
    Path("results/study/lib/helper.py").write_text("mine")
    with pytest.raises(InputError, match=r"results/study/lib/helper\.py"):
        run_jobs(".", STUDY)


def test_standard_library_behind_a_symlink_is_no_user_file(tmp_path):
    (prefix := tmp_path / "python").symlink_to(sys.base_prefix)
    code = "import json, crossfold.core.importing as m; print(m.is_user_file(json.__file__))"
    environment = os.environ | {"PYTHONHOME": str(prefix)}
    assert subprocess.check_output([sys.executable, "-c", code], env=environment) == b"False\n"
