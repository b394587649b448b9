"""Downloading, verifying and loading entries, from a local server."""

import shutil
from pathlib import Path

import pytest
from typer.testing import CliRunner

from crossfold import InputError, evaluate_models, load_benchmark, load_dataset
from crossfold.cli.main import app

PAIRS = "user,item\na,x\na,y\nb,x\n"


def run_datasets_command(*arguments):
    return CliRunner().invoke(app, ["datasets", *arguments], catch_exceptions=False).output


def test_load_dataset_downloads_once(add_sequences, server):
    add_sequences()
    assert len(load_dataset("toy")) == 240
    assert len(load_dataset("toy", core=2)) == 240
    assert server.requests == ["/toy.txt"]


def test_load_dataset_prefers_existing_file(add_sequences, server):
    add_sequences()
    Path("toy").write_text(PAIRS)
    assert len(load_dataset("toy")) == 3
    assert not server.requests


def test_load_dataset_reads_tag_entry(add_entry):
    dataset = {"path": "tags.csv", "fold_tags": True}
    texts, counts = {"tags.csv": "user,item,tag\na,x,Rock\na,x,rock\n"}, {"path": {"rows": 2}}
    add_entry("tags", texts, False, task="tagging", dataset=dataset, counts=counts)
    assert load_dataset("tags").interactions["tag"].tolist() == ["rock"]


def test_load_dataset_says_how_to_get_own_copy():
    with pytest.raises(InputError, match=r"resources/dc09/train.*uni-kassel"):
        load_dataset("bibsonomy-dc09")


def test_file_saved_by_hand_works_offline(add_sequences, server, monkeypatch, tmp_path):
    monkeypatch.setenv("CROSSFOLD_CACHE", str(tmp_path / "cache"))
    add_sequences()
    line = next(x for x in run_datasets_command("toy").splitlines() if "offline" in x)
    (path := Path(line.split()[-1])).parent.mkdir(parents=True)
    shutil.copy(server.directory / "toy.txt", path)
    assert len(load_dataset("toy")) == 240
    assert path.is_relative_to(tmp_path / "cache") and not server.requests


@pytest.mark.parametrize(
    ("has_checksums", "message"), [(True, r"toy\.txt.*SHA-256"), (False, "241 rows.*240")]
)
def test_changed_file_is_refused_until_deleted(add_sequences, has_checksums, message):
    path = add_sequences(has_checksums).files["toy.txt"].path
    load_dataset("toy")
    path.write_text(path.read_text() + "u0 1\n")
    with pytest.raises(InputError, match=message):
        load_dataset("toy")
    path.unlink()
    assert len(load_dataset("toy")) == 240


def test_recipe_runs_only_on_verified_files(add_entry, server):
    entry = add_entry(
        "built",
        {"target": "2 7 8\n1 7\n"},
        recipe={"function": "crossfold.data.catalog.conversions:convert_citeulike"},
        dataset={"target": {"path": "target.parquet"}},
    )
    (path := entry.files["target"].path).parent.mkdir(parents=True)
    path.write_text("1 9\n")
    with pytest.raises(InputError, match="SHA-256"):
        load_dataset("built")
    path.unlink()
    assert load_dataset("built").interactions["item"].tolist() == ["7", "8", "7"]


def test_load_benchmark_brings_test_protocol_and_figures(add_entry):
    add_entry(
        "fixed",
        {"train.csv": PAIRS, "test.csv": "user,item\nb,y\n"},
        dataset={"target": {"path": "train.csv"}, "test": {"path": "test.csv"}},
        experiment={"splitter": "given"},
        metrics=["recall@1"],
        published=[{"model": "popular", "source": "A", "scores": {"recall@1": 0.5}}],
    )
    dataset, splitter, metrics, published = load_benchmark("fixed")
    result = evaluate_models(dataset, splitter, ["popular"], metrics, show_progress=False)
    assert result.leaderboard[["metric", "value"]].to_numpy().tolist() == [["recall@1", 1]]
    assert published.to_numpy().tolist() == [["popular", "recall@1", 0.5, "A"]]


def test_load_benchmark_needs_published_protocol(add_sequences, server):
    add_sequences(experiment=None)
    with pytest.raises(InputError, match=r"'toy'.*`load_dataset`"):
        load_benchmark("toy")
    assert not server.requests


def test_datasets_command_lists_shows_and_downloads(add_sequences):
    path = add_sequences(False).files["toy.txt"].path

    def get_listed_line():
        return next(x for x in run_datasets_command().splitlines() if x.startswith("toy "))

    assert "to download" in get_listed_line() and "untested" in get_listed_line()
    assert str(path) in run_datasets_command("toy", "--download")
    assert "in the cache" in get_listed_line()
    details = run_datasets_command("toy", "bibsonomy-core5")
    for text in "240 rows", "Rival: ndcg@10 0.3000 (B)", "@misc{doe2020}", "resources/bibsonomy":
        assert text in details
