"""A user's data, models and mistakes, through Snakemake."""

import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pandas as pd
import pytest

from support import (
    SMALL_STUDY,
    contents,
    read_csv,
    run,
    small_taggings,
    snakemake,
    write_small_study,
    write_study,
)

with_finished = pytest.mark.xdist_group("finished")


def get_error_messages(process):
    assert process.returncode
    assert "Traceback" not in process.stdout
    return [line for line in process.stdout.splitlines() if line.startswith("crossfold: ")]


@with_finished
def test_user_model_is_tuned_and_compared(finished):
    tables = finished / "out/tables"
    for name in "tagging", "leaderboard_tagging", "tags-foldcons", "foldcons_variants", "tuning":
        assert "habits" in set(read_csv(tables / f"{name}.csv")["model"])
    claims = read_csv(tables / "claims.csv").set_index("claim")
    f1 = read_csv(tables / "leaderboard_tagging.csv").groupby("model")["f1"].first()
    gain = f1["habits"] / f1["strec"] - 1
    assert claims.loc["habits_beats_strec", "measured"] == pytest.approx(gain)
    assert "habits beats strec" in (finished / "out/report.html").read_text()


@with_finished
def test_jobs_write_logs_and_benchmarks(finished):
    logs, benchmarks = (contents(finished / "out" / name) for name in ("logs", "benchmarks"))
    fits = {name.replace(".log", ".tsv") for name in logs if name.startswith("fit")}
    assert len(fits) == 4
    assert fits <= set(benchmarks)


@with_finished
def test_snakemake_report_and_summarise_succeed(project):
    snakemake(project, "--report", "snakemake.html", home=project)
    assert "nets-figure7.png" in (project / "snakemake.html").read_text()
    run([sys.executable, "-m", "crossfold", "summarise", "out", "docs/results.md"], project)
    assert "habits beats strec" in (project / "docs/results.md").read_text()
    assert (project / "docs/figures/leaderboard_tagging.png").exists()
    process = run(
        [sys.executable, "-m", "crossfold", "summarise", "out", "tags.csv"], project, False
    )
    assert "did not write it" in process.stdout


@with_finished
def test_held_out_rows_change_no_list(project):
    splits, before = project / "out/splits", contents(project / "out/lists")
    taggings, target = (pd.read_csv(project / name) for name in ("tags.csv", "target.csv"))
    queries = pd.read_parquet(splits / "tagging/tags/random_post-0/queries.parquet")
    posts = pd.MultiIndex.from_frame(taggings[["user", "item"]])
    taggings.loc[posts.isin(pd.MultiIndex.from_frame(queries[["user", "item"]])), "tag"] = "t0"
    users = pd.read_parquet(splits / "cross_network/nets/exp2/users.parquet")
    train = pd.read_parquet(splits / "cross_network/nets/exp2/train.parquet")
    is_new = target["user"].isin(users["user"][users["group"] == "new"])
    target.loc[is_new | (target["time"] > train["time"].max()), "item"] = "v1"
    taggings.to_csv(project / "tags.csv", index=False)
    target.to_csv(project / "target.csv", index=False)
    assert (
        "fit_topics"
        in snakemake(project, *(f"out/lists/{name}" for name in before), home=project).stdout
    )
    assert contents(project / "out/lists") == before


@with_finished
def test_external_lists_score_as_their_source_model(project):
    lists = project / "out/lists"
    pd.read_parquet(lists / "tagging/tags/random_post-0/strec.parquet").sample(
        frac=1, random_state=0
    ).to_csv(project / "tags-random_post-0.csv", index=False)
    pd.concat(map(pd.read_parquet, lists.rglob("proposed.parquet"))).to_csv(project / "exp2.csv")
    external_models = {
        "tagging": [
            {"name": "tool", "lists": "{dataset}-{split}.csv", "scale": "linear"},
            "shared_tags.py:SharedTags",
        ],
        "cross_network": [
            {"name": "tool", "lists": "exp{experiment}.csv"},
            "topic_match.py:TopicMatch",
        ],
    }
    sections = {
        t: SMALL_STUDY[t] | {"models": SMALL_STUDY[t]["models"] + external_models[t]}
        for t in external_models
    }
    write_study(project, SMALL_STUDY | sections)
    snakemake(project, home=project)
    for task, source in ("tagging", "strec"), ("cross_network", "proposed"):
        table = read_csv(project / f"out/tables/{task}.csv").set_index("model")
        table = table.drop(columns="novelty_unmasked", errors="ignore")  # which needs the model
        assert table.loc["tool"].to_csv(index=False) == table.loc[source].to_csv(index=False)
    assert table.loc["topicmatch", "hits"].min() > 0


def test_study_downloads_untimed_data_and_skips_a_missing_file(tmp_path):
    (tmp_path / "served").mkdir()
    small_taggings().drop(columns="time").to_csv(tmp_path / "served/tags.csv.gz", index=False)
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "served")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        datasets = {
            "public": f"http://127.0.0.1:{server.server_port}/tags.csv.gz",
            "licensed": {"path": "resources/absent", "if_missing": "Ask the publisher."},
        }
        tagging = {"datasets": datasets, "models": ["popular_mix", "bll_mp"], "repeats": 1}
        write_study(tmp_path, {"tune": False, "tagging": tagging})
        output = snakemake(tmp_path).stdout
        server.shutdown()
    assert output.index("leaving out licensed") < output.index("Job stats")
    skipped = read_csv(tmp_path / "results/tables/skipped.csv")
    assert skipped["what"].tolist() == ["everything", "latest_post", "bll_mp"]
    assert "Ask the publisher." in (tmp_path / "results/report.html").read_text()
    assert "Nothing to be done" in snakemake(tmp_path).stdout


def test_invalid_study_or_data_gives_one_message(tmp_path):
    write_small_study(tmp_path)
    write_study(tmp_path, {"tagging": {"datasets": {"d": "tags.csv"}, "model": []}})
    (message,) = get_error_messages(snakemake(tmp_path, check=False))
    assert "Did you mean 'models'?" in message

    section = {"datasets": {"d": {"target": "target.csv"}}, "experiments": ["given"]}
    write_study(tmp_path, {"cross_network": section})
    (message,) = get_error_messages(snakemake(tmp_path, "-n", check=False))
    assert "'d' allows none of its `experiments`" in message

    late = SMALL_STUDY["cross_network"]["datasets"]["nets"] | {"start": "2020-01-01"}
    write_study(tmp_path, {"cross_network": {"datasets": {"late": late}}})
    (message,) = get_error_messages(process := snakemake(tmp_path, check=False))
    assert "The dataset 'late': `start` and `end` keep none of" in message
    assert "Traceback" not in process.stdout
