import io
import re
import sys
from pathlib import Path

import pandas as pd
import pytest
from typer.testing import CliRunner

from crossfold import storage
from crossfold.cli.launch import split_arguments
from crossfold.cli.main import app
from crossfold.core.model_config import find_class
from crossfold.errors import InputError
from crossfold.study.runner import build_snakemake_arguments
from crossfold.tagging import FoldCons, STRec
from support import run, small_networks, small_taggings, write_small_study, write_study


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(write_small_study(tmp_path))


def run_command(line, *options):
    result = CliRunner().invoke(app, [*line.split(), *options], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def read_output_table(line, *options):
    return pd.read_csv(io.StringIO(run_command(line, *options)))


def test_help_imports_no_heavy_library():
    output = run([sys.executable, "-X", "importtime", "-m", "crossfold", "--help"], ".").stdout
    assert "recommend" in output
    assert not any(library in output for library in ("numpy", "pandas", "jsonschema"))


def test_run_prints_one_line_for_a_missing_study():
    result = run([sys.executable, "-m", "crossfold", "run", "absent.yaml"], ".", check=False)
    assert result.returncode == 1
    assert result.stdout.count("\n") == 1
    assert "absent.yaml" in result.stdout


def test_run_forwards_options_to_snakemake():
    arguments = build_snakemake_arguments(
        *split_arguments(["study.yaml", "splits", "--profile", "slurm"])
    )
    assert "--cores" not in arguments
    assert arguments[-3] == "splits"
    assert Path(arguments[-1], "config.yaml").exists()
    late = build_snakemake_arguments(*split_arguments(["--cores", "1", "study.yaml"]))
    assert late.index("study.yaml") == late.index("--configfile") + 1
    assert "--configfile" not in build_snakemake_arguments(*split_arguments(["--dry-run"]))


def test_init_writes_a_valid_study_and_overwrites_none():
    run_command("init new.yaml")
    assert "new.yaml is valid" in run_command("check new.yaml")
    with pytest.raises(InputError, match=r"^study\.yaml exists"):
        run_command("init")


def test_check_counts_rows_and_finds_an_empty_test_period():
    summary = run_command("check study.yaml")
    assert f"triples: {len(small_taggings()):,}" in summary
    assert "target rows outside the window: 0" in summary
    target = pd.read_csv("target.csv")
    target[target["time"] < target["time"].quantile(0.7)].to_csv("target.csv", index=False)
    with pytest.raises(InputError, match="'nets': Experiment 2 is tested from"):
        run_command("check study.yaml")


def test_check_rejects_a_dataset_without_test_rows():
    times = range(10**9, 10**9 + 60 * 10**6, 10**6)
    rows = pd.DataFrame({"user": "u", "item": ["a", "b", "c"] * 20, "time": times})  # only repeats
    rows.to_csv("one.csv", index=False)
    section = {"datasets": {"one": {"target": "one.csv"}}, "models": ["timepop"]}
    write_study(Path(), {"cross_network": section})
    with pytest.raises(InputError, match="'one' has 0 test rows"):
        run_command("check study.yaml")


def test_recommend_matches_the_python_model():
    run_command("fit study.yaml -d tags -m strec -o model --no-tune")
    queries = pd.DataFrame({"user": ["u1", "u2"], "item": ["i3", "i4"]})
    queries.rename(columns={"user": "who"}).to_csv("queries.csv", index=False)
    expected = STRec().fit(small_taggings()).recommend(queries, k=10)
    run_command("recommend model --queries queries.csv --read columns.user=who -o lists.parquet")
    pd.testing.assert_frame_equal(pd.read_parquet("lists.parquet"), expected)
    assert read_output_table("recommend model --user u1 --item i3 -k 2")["tag"].tolist() == [
        *expected["tag"][:2]
    ]
    with pytest.raises(InputError, match="--force"):
        run_command("recommend model --user u1 --item i3 -o tags.csv")
    with pytest.raises(InputError, match="give --user and --item"):
        run_command("recommend model --user u1")


def test_recommend_requires_the_study_of_a_user_class():
    run_command("fit study.yaml -d tags -m habits -o model")
    assert (
        len(read_output_table("recommend model --user u1 --item i3 -k 3 --study study.yaml")) == 3
    )
    with pytest.raises(InputError, match="--study"):
        run_command("recommend model --user u1 --item i3")


def test_recommend_from_posts_matches_their_theme():
    run_command("fit study.yaml -d nets -m ranker -o model --no-tune")
    assert len(read_output_table("recommend model --user u1")) == 10
    source, target, _ = small_networks()
    source.assign(user="new " + source["user"])[["user", "text"]].to_csv("posts.csv", index=False)
    lists = read_output_table("recommend model --posts posts.csv -k 5")

    def get_themes(rows):
        return rows["item"].str[1:].astype(int) % 6

    theme_shares = pd.crosstab(
        "new " + target["user"], get_themes(target), normalize="index"
    ).stack()
    assert theme_shares[list(zip(lists["user"], get_themes(lists), strict=True))].mean() > 1.4 / 6
    assert set(read_output_table("recommend model --text", source["text"][0])["user"]) == {"new"}


def test_rerank_matches_foldcons():
    taggings = small_taggings()
    lists = STRec().fit(taggings).recommend(taggings.head(200), k=20)
    lists.to_parquet("lists.parquet")
    expected = FoldCons().fit(taggings).rerank(lists, k=5)
    actual = read_output_table("rerank lists.parquet --train tags.csv --scale linear")
    pd.testing.assert_frame_equal(actual, expected)


def test_version():
    assert re.fullmatch(r"crossfold \d+\.\d+\S*\n", run_command("--version"))


def test_check_prints_the_outcome_and_duration_first():
    outcome, time, *_ = run_command("check study.yaml").splitlines()
    assert outcome == "study.yaml is valid. Results will go to out."
    assert re.match(r"Its \d+ jobs will take roughly \d+ (s|min) on", time)


def test_fit_tunes_when_the_study_does_and_saves_what_it_chose():
    def fit_model(*options):
        arguments = [
            "fit",
            "study.yaml",
            "-d",
            "tags",
            "-m",
            "habits",
            "-o",
            "m",
            "--force",
            *options,
        ]
        stderr = CliRunner().invoke(app, arguments, catch_exceptions=False).stderr
        return stderr, storage.load("m", [find_class("habits.py:Habits")])["model"].item_weight

    stderr, weight = fit_model()
    assert weight in (0.2, 0.8)
    assert f"Chose item_weight = {weight}: " in stderr
    stderr, weight = fit_model("--no-tune")
    assert (weight, "Chose" in stderr) == (0.5, False)
