"""The tables do not depend on the core count, the directory or interruptions."""

import os
import shlex
import signal
import subprocess

import pytest

from support import (
    SMALL_STUDY,
    contents,
    run,
    snakemake,
    snakemake_command,
    tables_in,
    write_small_study,
    write_study,
)

pytestmark = pytest.mark.xdist_group("finished")
INTERRUPTED_FILES = [
    "work/*/data.zip",
    "record/split/*.json",
    "work/*.fits.zip",
    "lists/*.parquet",
    "tables/claims.csv",
]
KILL_DURING_WRITE = """
import fnmatch, os, signal, sys

def kill_before_rename(event, arguments):
    if event == "os.rename":
        partial, target = map(os.fspath, arguments[:2])
        is_match = fnmatch.fnmatch(target, os.environ.get("KILL_PATTERN", ""))
        if is_match and not os.path.exists(target):
            os.truncate(partial, os.path.getsize(partial) // 2)
            with open("killed.txt", "w") as file:
                print(partial, target, file=file)
            os.killpg(0, signal.SIGKILL)

sys.addaudithook(kill_before_rename)
"""


def test_concurrent_studies_match_one_core_and_keep_inputs(finished, tmp_path):
    directory = write_small_study(tmp_path / "else where")
    other = {"results": "other", "seed": 2, "tune": False, "tagging": SMALL_STUDY["tagging"]}
    write_study(directory, other, "other.yaml")
    inputs = contents(directory)
    with subprocess.Popen(snakemake_command(study="other.yaml"), cwd=directory) as second:
        snakemake(directory, "--cores", "8")
    assert second.returncode == 0
    assert tables_in(directory / "out") == tables_in(finished / "out")
    assert inputs.items() <= contents(directory).items()
    assert not (directory / "other/tables/cross_network.csv").exists()
    for study in "study.yaml", "other.yaml":
        assert "Nothing to be done" in snakemake(directory, study=study).stdout


def test_run_resumes_after_a_kill_during_each_write(finished, tmp_path, monkeypatch):
    directory = write_small_study(tmp_path / "study")
    (tmp_path / "sitecustomize.py").write_text(KILL_DURING_WRITE)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    for pattern in INTERRUPTED_FILES:
        process = subprocess.run(
            snakemake_command(),
            cwd=directory,
            env=os.environ | {"KILL_PATTERN": f"out/{pattern}"},
            start_new_session=True,
            capture_output=True,
            text=True,
        )
        assert process.returncode == -signal.SIGKILL, process.stderr[-4000:]
        partial, target = (directory / "killed.txt").read_text().split()
        assert (directory / partial).stat().st_size > 0
        assert not (directory / target).exists()
    snakemake(directory)
    assert tables_in(directory / "out") == tables_in(finished / "out")


def test_run_resumes_after_a_full_disk(finished, tmp_path):
    if run(["sh", "-c", "unshare --map-root-user --mount true"], tmp_path, check=False).returncode:
        pytest.skip("needs a private mount, for a small disk")
    write_small_study(tmp_path / "study")
    command = shlex.join(snakemake_command())
    script = f"""
        mkdir disk && mount -t tmpfs -o size=1800k tmpfs disk && cp study/* disk && cd disk
        if {command}; then exit 1; fi
        mount -o remount,size=100m . && {command} && cp -r out/tables ..
    """
    process = run(["unshare", "--map-root-user", "--mount", "sh", "-ec", script], tmp_path)
    assert "No space left" in process.stdout
    assert tables_in(tmp_path) == tables_in(finished / "out")
