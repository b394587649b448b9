"""Memory estimates, `memory_limit`, the local budget, and the models that join by default."""

import re
from contextlib import chdir

import pytest

from crossfold.cli.check import iter_check_lines
from crossfold.core import machine_memory
from crossfold.core.model_config import ModelConfig
from crossfold.cross_network import EASE, IALS
from crossfold.cross_network.memory import estimate_job_megabytes
from crossfold.errors import InputError
from crossfold.study.jobs import JobGraph
from crossfold.study.plan import Study
from support import MODELS, generate_domain, run, snakemake_command, write_study

SHAPE = {"users": 200_000, "items": 100_000, "interactions": 10**7, "item_pairs": 10**9}
SHAPE |= {"queries": 200_000}
STATIC_MODELS = {"popular", "ials", "bpr", "rp3beta", "gfcf"}


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("memory")
    generate_domain(0, timed=True).to_csv(directory / "rows.csv", index=False)
    return directory


def build_study(size, **section):
    """Planning does not generate simulated data under the paper's calendar, so any size is fast."""
    datasets = {"d": {"format": "simulated", **size}}
    return {"tune": False, "cross_network": {"datasets": datasets, "experiments": [1], **section}}


def estimate(model, is_tuned=False, **shape):
    return estimate_job_megabytes(ModelConfig.from_model(model), SHAPE | shape, is_tuned, 50)


@pytest.mark.parametrize("name", sorted(MODELS["cross_network"].keys() - {"sasrec", "lightgcn"}))
def test_every_model_has_an_estimate_that_grows_with_the_data(name):
    config = ModelConfig(MODELS["cross_network"][name].reference)
    small, large = (
        estimate_job_megabytes(config, {key: n // divisor for key, n in SHAPE.items()}, True, 50)
        for divisor in (1000, 1)
    )
    assert small[1] and small[0] < 1000 < large[0]


def test_estimate_follows_settings_and_search_space():
    assert estimate(EASE())[0] - estimate(EASE(anchors=100))[0] > 4 * 32_000**2 / 1e6
    assert estimate(IALS, is_tuned=True) == estimate(IALS(factors=512), is_tuned=True)
    assert estimate(IALS, is_tuned=True) > estimate(IALS(factors=256), is_tuned=True)


def test_user_class_may_define_its_estimate():
    class Unknown:
        pass

    class Dense:
        def estimate_memory(self, shape):
            return shape.items**2

    megabytes, includes_model = estimate(Unknown)
    assert not includes_model
    assert estimate(Dense) == (pytest.approx(megabytes + 10_000), True)


def test_named_model_above_the_limit_is_refused_and_the_remedy_works(directory):
    study = build_study({"users": 100_000, "interactions": 10**7}, models=["timepop", "proposed"])
    with chdir(directory):
        with pytest.raises(InputError, match=r"'proposed'.*'d'.*`memory_limit` is 8") as error:
            JobGraph(Study(study | {"memory_limit": 8}))
        limit = float(re.search(r"memory_limit: ([\d.]+)", str(error.value))[1])
        jobs = JobGraph(Study(study | {"memory_limit": limit}))
    assert {job.model for job in jobs.list_jobs("fit")} == {"timepop", "proposed"}


def test_default_model_above_the_limit_is_left_out_and_named(directory):
    study = build_study({"users": 40_000, "items": 40_000}) | {"memory_limit": 4}
    with chdir(directory):
        section = JobGraph(Study(study)).study.sections["cross_network"]
        skips = {skip.what: skip.why for skip in section.build_outline().skipped}
    assert "`memory_limit` is 4" in skips["ease"]
    assert {run.model for run in section.runs} & {"ease", "itemknn"} == {"itemknn"}


@pytest.mark.parametrize(
    ("experiment", "has_source", "expected"),
    [
        (1, True, set()),
        ("rolling", False, set()),
        ("rolling", True, {"cmf", "emcdr"}),
        ("random_holdout", False, STATIC_MODELS),
        ("leave_last_out", False, STATIC_MODELS | {"slist"}),
        ("cold_start_users", True, {"popular", "cmf", "emcdr"}),
    ],
)
def test_default_models_suit_the_experiment(directory, experiment, has_source, expected):
    dataset = {"target": "rows.csv"} | ({"source": "rows.csv"} if has_source else {})
    with chdir(directory):
        study = Study({"cross_network": {"datasets": {"d": dataset}, "experiments": [experiment]}})
    optional = {name for name, model in MODELS["cross_network"].items() if not model.is_default}
    assert study.sections["cross_network"].models.keys() & optional == expected


def test_budget_respects_a_containers_limit(tmp_path, monkeypatch):
    (tmp_path / "unlimited").write_text("max\n")
    (tmp_path / "limited").write_text("100000000\n")
    files = [tmp_path / name for name in ("unlimited", "limited", "missing")]
    monkeypatch.setattr(machine_memory, "CGROUP_LIMIT_FILES", files)
    assert machine_memory.get_memory_budget() == 90


def test_check_shows_the_estimates_that_jobs_declare_within_a_budget(directory):
    section = {"datasets": {"d": {"target": "rows.csv"}}, "experiments": ["leave_last_out"]}
    write_study(directory, {"tune": False, "cross_network": section | {"models": ["ease"]}})
    with chdir(directory):
        text = "\n".join(iter_check_lines(directory / "study.yaml"))
    assert re.search(r"share [\d.]+ GB", text)
    gigabytes = float(re.search(r"GB for each job: ease ([\d.]+)", text)[1])
    output = run(snakemake_command("--dry-run"), directory).stdout
    declared = int(re.search(r"rule fit:.*?mem_mb=(\d+)", output, re.DOTALL)[1])
    assert declared / 1000 == pytest.approx(gigabytes, abs=0.05)
    output = run(snakemake_command("splits"), directory).stdout
    assert re.search(r"Provided resources: mem_mb=\D*\d+", output)
