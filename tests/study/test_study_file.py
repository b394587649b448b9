import re

import pytest
import yaml

from crossfold.errors import InputError
from crossfold.study.jobs import JobGraph
from crossfold.study.plan import Study
from crossfold.study.validation import read_study_file
from crossfold.tagging.data import load_tags
from support import ROOT, small_taggings, write_documented_models

DATA = "datasets: {d: {format: simulated}}"


@pytest.fixture
def load_study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_documented_models(tmp_path)
    small_taggings().to_csv("timed.csv", index=False)
    small_taggings().drop(columns="time").to_csv("untimed.csv", index=False)

    def load(text):
        (tmp_path / "study.yaml").write_text(text, encoding="utf-8")
        return Study(read_study_file("study.yaml"))

    return load


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no data to run on"),
        ("taging: {}", "no key 'taging'. Did you mean 'tagging'?"),
        ("tagging: {dataset: {}}", "at tagging: there is no key 'dataset'"),
        ("tagging:", "found nothing, but expected keys and values"),
        ("tagging: {datasets: {d: {paht: x}}}", "Did you mean 'path'?"),
        ("tagging: {datasets: {d: absent.csv}}", "needs absent.csv, which does not exist"),
        ("tagging: {datasets: {../d: timed.csv}}", "used in file names"),
        (
            "tagging: {datasets: {d: timed.csv, d: untimed.csv}}",
            "line 1: the key 'd' is given twice",
        ),
        (
            f"tagging: {{{DATA}, models: [{{name: x, lists: results/lists/x.csv, scale: log}}]}}",
            "could be overwritten",
        ),
        ("seed: 010", "octal"),
        ("seed: [", "not valid YAML"),
        ("tune: maybe", "expected true or false"),
        (f"tagging: {{{DATA}, models: [PTIF]}}", "Did you mean 'pitf'?"),
        (f"tagging: {{{DATA}, models: [pitf, pitf]}}", "Two models are named 'pitf'"),
        (f"tagging: {{{DATA}, models: [{{name: pitf, settings: {{factor: 2}}}}]}}", "'factors'?"),
        (f"tagging: {{{DATA}, models: ['habits.py:Habit']}}", "Did you mean 'Habits'?"),
        (f"tagging: {{{DATA}, models: ['absent.py:X']}}", "cannot be imported"),
        (f"tagging: {{{DATA}, models: [{{name: x, lists: x.csv}}]}}", "need a `scale`"),
        (f"tagging: {{{DATA}, protocols: [random]}}", "Did you mean 'random_post'?"),
        (f"tagging: {{{DATA}, claims: [{{model: pitf, beats: x}}]}}", "A claim names 'x'"),
        (f"cross_network: {{{DATA}, models: [{{name: x, lists: x.csv}}]}}", "needs {experiment}"),
        (f"tagging: {{{DATA}, models: [{{name: pitf, search: {{factors: [8, 0]}}}}]}}", "not 0"),
        (f"cross_network: {{{DATA}, experiments: [5]}}", "Choose from: 1, 2, 3, 4"),
    ],
)
def test_study_reports_the_invalid_key_or_value(load_study, text, message):
    with pytest.raises(InputError, match=re.escape(message)):
        JobGraph(load_study(text))


def list_split_names(study):
    return [split.name for split in study.sections["tagging"].splits]


def test_study_requires_only_datasets(load_study):
    study = load_study("\ufefftagging:\r\n  datasets: {2021: timed.csv}\r\n")
    assert list(study.sections) == ["tagging"]
    assert list_split_names(study) == [*(f"random_post-{n}" for n in range(5)), "latest_post-0"]
    outline = study.sections["tagging"].build_outline()
    assert list(outline.controls) == ["pitf_textbook", "strec_paper_settings"]
    further_seeds = 2 * len(["pitf", "ranker", "pitf_textbook"])  # of `latest_post`
    assert len(study.sections["tagging"].runs) == 6 * (8 + 2) + further_seeds


def test_study_skips_timed_runs_without_times(load_study):
    runs = load_study("tagging: {datasets: {d: untimed.csv}, repeats: 1}").sections["tagging"].runs
    assert {run.split.protocol for run in runs} == {"random_post"}
    assert "bll_mp" not in {run.model for run in runs}


def test_study_with_a_test_file_uses_given_and_excludes_it_from_training(load_study):
    small_taggings().head(1).to_csv("test.csv", index=False)
    study = load_study("tagging: {datasets: {d: {path: timed.csv, test: test.csv}}, repeats: 2}")
    assert list_split_names(study) == ["given-0", "given-1"]
    data = load_tags(study.sections["tagging"].datasets["d"].spec)
    assert data.taggings.merge(data.test, on=["user", "item"]).empty
    assert data.counts["training rows of test posts (dropped)"] > 0


def test_validate_study_normalises_dates_and_exponents(load_study):
    study = load_study(
        "cross_network:\n"
        "  datasets: {d: {source: timed.csv, target: timed.csv, start: 2015-03-01}}\n"
        "  models: [{name: slow, class: proposed, settings: {gamma: 1e-3}}, proposed]"
    )
    assert study.sections["cross_network"].datasets["d"].spec["start"] == "2015-03-01"
    assert study.sections["cross_network"].models["slow"].model_config.settings == {"gamma": 0.001}


def test_paper_study_lists_missing_datasets(load_study):
    study = load_study((ROOT / "config/paper.yaml").read_text())
    assert [row.dataset for row in study.missing_datasets] == ["bibson5", "dc09"]
    assert list(study.sections["tagging"].datasets) == ["lastfm", "delicious", "movielens"]
    assert study.list_pending_downloads() == [data.catalog_entry.name for data in study.datasets]


def test_environment_pins_match_pyproject():
    pins = set((ROOT / "envs/requirements.txt").read_text().splitlines())
    *packages, pip = yaml.safe_load((ROOT / "envs/crossfold.yaml").read_text())["dependencies"]
    conda = sorted(pin for pin in [*packages, *pip["pip"]] if re.match(r"(?!gensim).*==", pin))
    required = re.findall(r'^    "([\w-]+)>=', (ROOT / "pyproject.toml").read_text(), re.MULTILINE)
    test_pins = set((ROOT / "envs/requirements-test.txt").read_text().splitlines())
    assert not pins & test_pins
    assert not [pin for pin in pins if pin.startswith(("pytest", "pytrec", "ruff", "mypy"))]
    assert set(conda) <= pins
    assert set(required) <= {pin.partition("==")[0] for pin in pins}
    assert [pin.partition("==")[0] for pin in conda] == [
        n for n in required if "snakemake" not in n
    ]


def test_build_outline_limits_a_claim_to_shared_groups(load_study):
    claims = "[{model: ease, beats: timepop}, {model: ranker, beats: timepop}]"
    outline = (
        load_study(f"cross_network: {{{DATA}, claims: {claims}}}")
        .sections["cross_network"]
        .build_outline()
    )
    assert [claim.group for claim in outline.claims] == ["existing", None]
