"""A crashing model, `--rerun-triggers` and use as a module, through Snakemake."""

import shutil

from support import (
    ROOT,
    contents,
    read_csv,
    run,
    small_taggings,
    snakemake,
    snakemake_command,
    write_study,
)

TAGGING = {"models": ["popular_mix"], "protocols": ["random_post"], "repeats": 1}
CRASHING_MODEL = """
import os, signal
class Crashes:
    def fit(self, taggings): os.kill(os.getpid(), signal.SIGKILL)
    def recommend(self, queries, k): pass
"""


def write_tag_study(directory, **changes):
    small_taggings().to_csv(directory / "a{1}.csv", index=False)
    tagging = TAGGING | {"datasets": {"1.10": "a{1}.csv"}} | changes
    write_study(directory, {"results": ".", "tune": False, "tagging": tagging})
    text = (directory / "study.yaml").read_text()
    (directory / "study.yaml").write_text(text.replace("'1.10'", "1.10"))


def test_workflow_keeps_user_files_and_detects_stale_results(tmp_path):
    directory = tmp_path / "here"
    for name in "work/origin.txt", "logs/mine.message", "report.html":
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text("mine")
    (directory / "crashes.py").write_text(CRASHING_MODEL)
    write_tag_study(directory, models=["popular_mix", "crashes.py:Crashes"])
    user_files = contents(directory)
    assert "report.html would be overwritten" in snakemake(directory, check=False).stdout
    assert user_files.items() <= contents(directory).items()

    (directory / "report.html").unlink()
    process = snakemake(directory, check=False)
    assert process.returncode == 1
    assert "crossfold: crashes failed: Its process ended (Killed)" in process.stdout
    assert "No results for crashes on 1.10" in (directory / "report.html").read_text()
    assert set(read_csv(directory / "tables/tagging.csv")["model"]) == {"popular_mix"}
    assert (directory / "logs/mine.message").exists()

    def is_read_planned(*options):
        return "rule read:" in snakemake(directory, *options, "--dry-run").stdout

    assert not is_read_planned()
    shutil.copytree(directory, tmp_path / "backup", ignore=shutil.ignore_patterns(".snakemake"))
    (directory / "a{1}.csv").write_text("user,item,tag\n1,1,1\n")
    assert is_read_planned("--rerun-triggers", "mtime")
    assert "No user has two posts" in snakemake(directory, check=False).stdout
    assert "This report is out of date" in (directory / "report.html").read_text()
    shutil.copytree(
        tmp_path / "backup", directory, dirs_exist_ok=True, ignore=lambda *_: ["a{1}.csv"]
    )
    assert is_read_planned("--rerun-triggers", "mtime")


def test_workflow_runs_as_a_module(tmp_path):
    small_taggings().to_csv(tmp_path / "tags.csv", index=False)
    study = {"tune": False, "tagging": TAGGING | {"datasets": {"d": "tags.csv"}}}
    (tmp_path / "Snakefile").write_text(
        f"module study:\n    snakefile: {str(ROOT / 'Snakefile')!r}\n    config: {study!r}\n"
        "    prefix: 'inner'\n\nuse rule * from study as crossfold_*\n"
    )
    command = snakemake_command(home=tmp_path)
    run([word for word in command if word not in ("--configfile", "study.yaml")], tmp_path)
    assert set(read_csv(tmp_path / "inner/results/tables/tagging.csv")["dataset"]) == {"d"}
