"""Catalog datasets in a study: what they bring, what overrides it, and the published figures."""

from pathlib import Path

import pandas as pd
import pytest

from crossfold import InputError
from crossfold.api.execution import run_pipeline
from crossfold.api.pipeline import Pipeline
from crossfold.data.catalog.fetching import fetch_source
from crossfold.study.plan import Study
from support import run_jobs, small_taggings

PUBLISHED = {"splitter": "leave_last_out", "refit": False}


def define_study(keys=None, **section):
    datasets = {"data": {"catalog": "toy"} | (keys or {})}
    return {"tune": False, "cross_network": {"datasets": datasets, "models": ["popular"]} | section}


def fetch_and_plan(config):
    study = Study(config)
    for source in study.list_pending_downloads():
        fetch_source(source)
    return study, study.sections["cross_network"]


def compute_findings(config):
    study, section = fetch_and_plan(config)
    pipeline = Pipeline(study.paths)
    pipeline.add_judge_job(section)
    return run_pipeline(pipeline, 1, False, None)[0]


def test_study_writes_published_figures_beside_measured_ones(add_sequences):
    add_sequences()
    config = define_study(models=["itemknn", {"name": "top", "class": "popular"}])
    fetch_and_plan(config)
    run_jobs(".", config)
    table = pd.read_csv("results/tables/published.csv")
    assert table[["model", "metric", "published", "source"]].to_numpy().tolist() == [
        ["top", "ndcg@10", 0.1, "A"],
        ["Rival", "ndcg@10", 0.3, "B"],
        ["top", "hit_rate@7", 0.2, "A"],
    ]
    scores = pd.read_csv("results/tables/cross_network.csv").set_index(["model", "n"]).loc["top"]
    expected = [scores["ndcg"][10], float("nan"), scores["hit_rate"][7]]
    assert table["measured"].tolist() == pytest.approx(expected, nan_ok=True, abs=1e-5)


@pytest.mark.parametrize(
    ("keys", "section", "protocols"),
    [
        ({"site": "other"}, {"metric": "f1@5"}, {"published"}),
        ({}, {"experiments": ["leave_last_out", PUBLISHED | {"name": "same"}]}, {"same"}),
        ({"experiments": [PUBLISHED | {"repeat_items": False}]}, {}, {"leave_last_out"}),
        ({"experiments": [PUBLISHED | {"sampled_negatives": 5}]}, {}, set()),
        ({"core": 2}, {}, set()),
    ],
)
def test_figures_need_the_published_protocol_and_data(add_sequences, keys, section, protocols):
    add_sequences()
    findings = compute_findings(define_study(keys, **section))
    assert set(findings.published["protocol"]) == protocols
    assert findings.catalog["data"].citations == [("Doe (2020).", "@misc{doe2020}")]


def test_entry_brings_protocol_metrics_and_site(add_sequences):
    add_sequences()
    _, section = fetch_and_plan(define_study())
    assert [str(m) for m in (section.metric, *section.metrics)] == ["ndcg@10", "hit_rate@7"]
    assert [split.protocol for split in section.splits] == ["published"]
    assert section.datasets["data"].site == "shop"


def test_own_keys_replace_those_of_the_entry(add_sequences):
    add_sequences()
    config = define_study({"site": "mine"}, metric="f1@5", experiments=["random_holdout"])
    _, section = fetch_and_plan(config)
    assert str(section.metric) == "f1@5"
    assert {split.protocol for split in section.splits} == {"random_holdout"}
    assert section.datasets["data"].site == "mine"


def test_study_refuses_changed_file(add_sequences):
    path = add_sequences().files["toy.txt"].path
    assert fetch_and_plan(define_study())[1].splits
    path.write_text("u0 1 2 3\n")
    with pytest.raises(InputError, match=r"toy\.txt.*SHA-256"):
        run_jobs(".", define_study())


@pytest.mark.parametrize("name", ["hetrec-lastfm", "bibsonomy-core5"])
def test_replaced_table_is_neither_downloaded_nor_verified(name):
    small_taggings().to_csv("mine.csv", index=False)
    keys = {"catalog": name, "path": "mine.csv", "format": "table"}
    study = Study({"tagging": {"datasets": {"data": keys}, "models": ["popular_mix"]}})
    assert not study.list_pending_downloads()
    assert study.sections["tagging"].splits and not Path("resources").exists()


def test_model_runs_only_on_its_datasets(add_sequences):
    add_sequences()
    datasets = {"a": {"catalog": "toy"}, "b": {"catalog": "toy"}}
    models = ["popular", {"name": "itemknn", "datasets": ["b"]}]
    _, section = fetch_and_plan(define_study(datasets=datasets, models=models))
    runs = {(run.split.dataset, run.model) for run in section.runs}
    assert runs == {("a", "popular"), ("b", "popular"), ("b", "itemknn")}


@pytest.mark.parametrize(
    ("config", "message"),
    [
        (define_study({"catalog": "s3rec-beuty"}), "'data'.*'s3rec-beuty'"),
        (define_study({"catalog": "hetrec-lastfm"}), "hetrec-lastfm.*`tagging`"),
        (define_study(datasets={"data": {"core": 5}}), "'target'"),
        (define_study(models=[{"name": "popular", "datasets": ["dta"]}]), "`datasets`.*'dta'"),
    ],
)
def test_study_rejects_invalid_keys(config, message):
    with pytest.raises(InputError, match=message):
        Study(config)
