"""Names and settings in a study file mean what was typed."""

import json
from pathlib import Path

import pytest

from crossfold.cli.launch import split_arguments
from crossfold.core.model_config import ModelConfig
from crossfold.errors import InputError
from crossfold.reporting.labels import format_dataset_label
from crossfold.study.plan import Study
from crossfold.study.runner import build_snakemake_arguments
from crossfold.study.validation import read_study, read_study_file
from support import MODELS, outline, small_taggings

DATA = "datasets: {d: {format: simulated}}"
PITF = MODELS["tagging"]["pitf"].reference


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    small_taggings().to_csv("2015.10", index=False)


def load_study(text):
    Path("study.yaml").write_text(text)
    return Study(read_study_file("study.yaml"))


def test_read_study_file_keeps_names_as_strings():
    study = load_study(
        "results: 1.50\n"
        "tagging:\n"
        "  datasets: {2015_03: 2015.10, 1.10: 2015.10, no: 2015.10, 007: 2015.10}\n"
        "  models: [{name: 1.10, class: popular_mix}, {name: off, class: popular_user}]\n"
        "  claims: [{model: 1.10, beats: off}]\n"
    )
    section = study.sections["tagging"]
    assert list(section.datasets) == ["2015_03", "1.10", "no", "007"]
    assert list(section.models) == ["1.10", "off"]
    assert study.config["results"] == "1.50"


def test_study_rejects_non_string_names():
    with pytest.raises(InputError, match=r"name .* False"):
        Study({"tagging": {"datasets": {False: "2015.10"}}})


def test_read_study_file_resolves_anchors_and_merges():
    text = "tagging: {datasets: {a: &a {format: simulated, users: 9}, b: {<<: *a, items: 7}}}"
    assert load_study(text).datasets[1].spec.items() >= {"users": 9, "items": 7}.items()


@pytest.mark.parametrize(
    "entry",
    [
        "'mine.py:PITF'",
        "{name: Strec, class: 'mine.py:PITF'}",
        "{name: pitf, class: popular_mix}",
        "{name: ranker, lists: x.csv, scale: log}",
    ],
)
def test_study_rejects_a_reserved_model_name(entry):
    Path("mine.py").write_text("class PITF:\n    fit = recommend = print\n")
    with pytest.raises(InputError, match=r"(?i)(pitf|strec|ranker).* built-in"):
        load_study(f"tagging: {{{DATA}, models: [{entry}]}}")


def test_dataset_kind_matches_the_whole_word_stand_in():
    names = ["outstanding", "standings", "dc09-standin", "Stand_In-2"]
    study = load_study(f"tagging: {{datasets: {{{', '.join(f'{n}: 2015.10' for n in names)}}}}}")
    assert [data.kind for data in study.datasets] == ["real", "real", "stand-in", "stand-in"]
    label = format_dataset_label("outstanding", outline({"outstanding": "stand-in"}))
    assert label == "outstanding (stand-in)"


def test_restrict_to_search_uses_only_listed_values():
    assert (
        ModelConfig(PITF, search={"factors": [8]}).restrict_to_search().build_model(1).factors == 8
    )


@pytest.mark.parametrize(
    "command_line", ["a.json --configfile b.yaml", "--configfile=b.yaml -n a.json", "a.json b.yaml"]
)
def test_split_arguments_keeps_every_study_file(command_line):
    data = {"seed": 1, "tagging": {"datasets": {"d": "2015.10"}}}
    Path("a.json").write_text(json.dumps(data, indent="\t"))
    Path("b.yaml").write_text("seed: 2\ntagging: {repeats: 1}")
    arguments = build_snakemake_arguments(
        *split_arguments([*command_line.split(), "out/split.json"])
    )
    assert "--configfile a.json b.yaml --" in " ".join(arguments)
    assert (arguments.count("--configfile"), arguments[-1]) == (1, "out/split.json")
    merged = {"seed": 2, "tagging": data["tagging"] | {"repeats": 1}}
    assert read_study(["a.json", "b.yaml"]) == merged


def test_build_snakemake_arguments_prefers_the_users_slurm_profile(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "home"))
    assert build_snakemake_arguments(*split_arguments(["--profile=slurm"]))[-1].endswith(
        "workflow/profiles/slurm"
    )
    (tmp_path / "home/snakemake/slurm").mkdir(parents=True)
    (tmp_path / "home/snakemake/slurm/config.yaml").touch()
    assert build_snakemake_arguments(*split_arguments(["--profile", "slurm"]))[-1] == "slurm"
