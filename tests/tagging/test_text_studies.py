"""Item texts and tag labels in studies and on the command line."""

import io

import pandas as pd
import pytest
from typer.testing import CliRunner

from crossfold.cli.main import app
from crossfold.errors import InputError
from crossfold.study.plan import Study
from crossfold.tagging.data import load_tags
from support import read_csv, run_jobs, small_taggings, small_texts, write_study

SPY = """
class Spy:
    needs_text = True

    def fit(self, taggings, items):
        assert (taggings["label"] == "T" + taggings["tag"]).all()
        assert set(items["item"]) == set(taggings["item"])
        self.tag = taggings["tag"].min()

    def recommend(self, queries, k):
        assert queries["text"].str.len().all()
        return queries.assign(tag=self.tag, score=1)


class Blind(Spy):
    needs_text = False

    def fit(self, taggings):
        self.tag = taggings["tag"].min()

    def recommend(self, queries, k):
        return queries.assign(tag=self.tag, score=1)
"""
STUDY = {
    "results": "out",
    "trials": 2,
    "tagging": {
        "datasets": {"read": {"path": "tags.csv", "items": "items.csv"}, "plain": "tags.csv"},
        "models": ["text_match", "spy.py:Spy", "spy.py:Blind"],
        "protocols": ["random_post"],
        "repeats": 1,
    },
}


@pytest.fixture(autouse=True)
def study_directory(tmp_path, monkeypatch):
    """Write a study whose tags are numbers with labels, and whose items have one post each."""
    monkeypatch.chdir(tmp_path)
    posts = small_taggings().merge(small_texts()).head(400)
    posts = posts.assign(item=posts["item"] + posts["user"], tag=posts["tag"].str[1:])
    posts.assign(label="T" + posts["tag"]).drop(columns="text").to_csv("tags.csv", index=False)
    posts[["item", "text"]].to_csv("items.csv", index=False)
    (tmp_path / "spy.py").write_text(SPY)
    write_study(tmp_path, STUDY)
    return tmp_path


def run_command(line, *arguments):
    result = CliRunner().invoke(app, [*line.split(), *arguments], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stderr, result.stdout and pd.read_csv(io.StringIO(result.stdout), dtype="str")


def test_run_jobs_passes_text_and_labels(study_directory):
    run_jobs(study_directory, STUDY)
    results = read_csv("out/tables/tagging.csv").query("k == 5 and rerank == 'none'")
    assert results.groupby("dataset")["model"].agg(set).to_dict() == {
        "plain": {"blind"},
        "read": {"text_match", "spy", "blind"},
    }
    assert results.set_index("model")["f1"]["text_match"] > 0.1
    assert "It has no `items` with text." in next(study_directory.glob("out/report.*")).read_text()
    train, items, queries = (
        pd.read_parquet(f"out/splits/tagging/read/random_post-0/{name}.parquet")
        for name in ("train", "items", "queries")
    )
    assert "label" in train and "text" in queries
    assert set(items["item"]) == set(train["item"])
    assert not queries["item"].isin(items["item"]).any()


def test_checksums_include_items_file():
    assert list(Study(STUDY).datasets[0].checksums) == ["tags.csv", "items.csv"]


def test_load_tags_items_without_text():
    spec, items = STUDY["tagging"]["datasets"]["read"], pd.read_csv("items.csv").drop_duplicates()
    items.head(3).to_csv("items.csv", index=False)
    assert f"{len(items) - 3} of the {len(items)} tagged items" in load_tags(spec).warnings[-1]
    items.assign(item="other").to_csv("items.csv", index=False)
    with pytest.raises(InputError, match=r"`items`.*tagged item"):
        load_tags(spec)


def test_load_tags_ambiguous_labels():
    posts = pd.read_csv("tags.csv")
    posts.assign(label=posts["user"]).to_csv("tags.csv", index=False)
    data = load_tags({"path": "tags.csv"})
    assert not data.labels
    assert "has several labels" in data.warnings[0]


def test_load_tags_simulated_item_count():
    assert load_tags({"format": "simulated", "items": 24}).counts["items"] == 24


def test_recommend_command_text_and_explain():
    run_command("fit study.yaml -d read -m ranker -o model")
    stderr, lists = run_command("recommend model -k 3 --explain --text", "t5 w1")
    assert not stderr
    assert list(lists) == ["user", "item", "rank", "tag", "score", "label", "why"]
    assert "the text has it" in lists.set_index("label")["why"]["T5"]
    assert "no word seen in training" in run_command("recommend model --text", "the zebra")[0]
    with pytest.raises(InputError, match="--text is empty"):
        run_command("recommend model --text", " ")


def test_recommend_command_unsupported_options():
    run_command("fit study.yaml -d read -m popular_mix -o model")
    assert "PopularMix does not read text" in run_command("recommend model --text t5")[0]
    with pytest.raises(InputError, match=r"PopularMix.*explain"):
        run_command("recommend model --user u1 --item i1 --explain")
    with pytest.raises(InputError, match=r"TextKNN.*`items`"):
        run_command("fit study.yaml -d plain -m text_knn -o other")
