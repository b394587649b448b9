"""A tuned study runs its stochastic models, and its topics, on several seeds."""

from contextlib import chdir

import pandas as pd
import pytest

from crossfold import storage
from crossfold.study.jobs import JobGraph
from crossfold.study.plan import Study
from support import SMALL_STUDY, read_csv, run_jobs, write_small_study

SECTION = SMALL_STUDY["cross_network"] | {
    "models": ["timepop", "timemf"],
    "claims": [{"model": "timemf", "beats": "timepop"}],
}
STUDY = {"results": "out", "trials": 2, "cross_network": SECTION}


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    return write_small_study(tmp_path_factory.mktemp("seeds"))


def get_model_seeds(directory, study, model):
    with chdir(directory):
        fits = JobGraph(Study(study | {"results": "planned"})).list_jobs("fit")
    runs = [job.arguments["runs"][0] for job in fits]
    return {run.split.name: run.split.model_seed for run in runs if run.model == model}


def test_leaderboard_pools_seeds_and_results_keep_the_first(directory):
    assert sum(job.startswith("tune/") for job in run_jobs(directory, STUDY)) == 1
    seeds, table, leaderboard = (
        read_csv(directory / f"out/tables/{name}.csv")
        for name in ("seeds", "cross_network", "leaderboard_cross_network")
    )
    assert seeds[["model", "seed"]].values.tolist() == [["timemf", n] for n in (1, 2, 3)]
    assert seeds["value"].nunique() > 1
    first = table.query("n == 10 and group == 'existing'").set_index("model")["f1"]
    pooled = leaderboard.query("dataset == 'nets' and group == 'existing'").set_index("model")["f1"]
    assert first["timemf"] == pytest.approx(seeds["value"][0], abs=1e-5)
    assert pooled["timemf"] == pytest.approx(seeds["value"].mean(), abs=1e-3)
    assert pooled["timepop"] == pytest.approx(first["timepop"], abs=1e-5)
    topics = [
        storage.load(path).posts["topic"] for path in directory.glob("out/work/*/*/*.topics.zip")
    ]
    assert len(pd.DataFrame(topics).drop_duplicates()) == 3


def test_single_split_protocol_is_reseeded(directory):
    section = {"datasets": SMALL_STUDY["tagging"]["datasets"], "protocols": ["latest_post"]}
    section["models"] = ["pitf"]
    run_jobs(directory, {"results": "tags", "trials": 2, "tagging": section})
    seeds, table = (
        read_csv(directory / f"tags/tables/{name}.csv") for name in ("seeds", "tagging")
    )
    assert seeds["seed"].tolist() == [1, 2, 3]
    assert table.query("k == 5 and rerank == 'none'")["f1"].tolist() == [seeds["value"][0]]


@pytest.mark.parametrize(
    ("keys", "experiment", "splits"),
    [
        ({"tune": False}, 2, ["exp2"]),
        ({"tune": False, "seeds": 2}, 2, ["exp2", "exp2/seed2"]),
        ({}, {"cutoffs": 3}, ["rolling-0", "rolling-1", "rolling-2"]),
        ({}, {"cutoffs": 2}, ["rolling-0", "rolling-1", "rolling-0/seed2", "rolling-1/seed2"]),
    ],
)
def test_job_graph_counts_cutoffs_as_seeds(directory, keys, experiment, splits):
    study = STUDY | keys | {"cross_network": SECTION | {"experiments": [experiment]}}
    seeds = get_model_seeds(directory, study, "timemf")
    assert list(seeds) == splits
    assert len(set(seeds.values())) == len(splits)
    assert list(get_model_seeds(directory, study, "timepop")) == [s for s in splits if "/" not in s]


@pytest.mark.parametrize(
    ("keys", "experiment", "model", "expected"),
    [
        ({"trials": 10}, 2, "timemf", 10),
        ({"trials": 10}, 2, "ranker", 3),
        ({"trials": 9}, 2, "timemf", 3),
        ({"trials": 10, "seeds": 4}, 2, "timemf", 4),
        ({"trials": 10, "seeds": 4}, 2, "ranker", 4),
        ({"trials": 10}, {"cutoffs": 3}, "timemf", 3),
    ],
)
def test_job_graph_gives_cheap_models_ten_seeds(directory, keys, experiment, model, expected):
    section = SECTION | {"experiments": [experiment], "models": ["timepop", "timemf", "ranker"]}
    seeds = get_model_seeds(directory, STUDY | keys | {"cross_network": section}, model)
    assert len(set(seeds.values())) == expected


def test_job_graph_seeds_that_share_topics_are_one_draw(directory):
    with chdir(directory):
        jobs = JobGraph(Study(STUDY | {"results": "planned", "trials": 10}))
    splits = [job.arguments["split"] for job in jobs.list_jobs("split")]
    assert len({job.arguments["seed"] for job in jobs.list_jobs("fit_topics")}) == 5
    assert len({split.draw for split in splits}) == 5
    assert len({(split.draw, split.topics.name) for split in splits}) == 5
