"""Whole studies with rolling cut-offs and given tests."""

import re
from contextlib import chdir

import pandas as pd
import pytest

from crossfold.cli.check import iter_check_lines
from crossfold.cli.fit import fit_and_save
from crossfold.cli.recommend import RecommendRequest, recommend_from_file
from crossfold.core.files import read_json
from crossfold.cross_network.scored_pairs import REPEAT_COUNT_LABEL
from crossfold.data.simulate import START_SECONDS
from crossfold.data.times import DAY_SECONDS
from crossfold.errors import InputError
from crossfold.evaluation.paths import ResultPaths
from crossfold.study.ablations.plan import add_ablation_jobs
from crossfold.study.jobs import JobGraph
from crossfold.study.plan import Study
from support import open_networks, read_csv, run_jobs, write_study

pytestmark = pytest.mark.xdist_group("timelines")  # so that their study runs once
WHOLE = {"source": "source.csv", "target": "target.csv", "items": "items.csv"}
MONTHLY = {"name": "monthly", "interval": "month", "cutoffs": 2}
DATASETS = {
    "both": WHOLE | {"experiments": [2, MONTHLY]},
    "short": {"target": "short.csv"},
    "fixed": {"target": "train.csv", "test": "test.csv"},
    # Nobody is new in it, and its second test period is empty.
    "idle": WHOLE
    | {
        "source": "regulars.csv",
        "target": "gap.csv",
        "experiments": [{"cutoffs": 2}],
        "end": "2015-12-01",
    },
}


def study_of(datasets, models=("timepop", "itemknn", "acnrs"), **more):
    section = {"datasets": datasets, "models": list(models), **more}
    section["topics"] = {"settings": {"topics": 4, "sweeps": 3}}
    return {"results": "out", "trials": 2, "cross_network": section}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("timelines")
    source, target, items = open_networks(users=100)
    pairs, days = (
        target[["user", "item"]].drop_duplicates(),
        (target["time"] - START_SECONDS) / DAY_SECONDS,
    )
    tables = {
        "source": source,
        "target": target,
        "items": items,
        "train": pairs.drop(pairs.index[::3]),
        "test": pairs[::3],
    }
    tables |= {"short": target[days < 60], "gap": target[days < 255]}
    tables["regulars"] = source[source["user"].isin(tables["short"]["user"])]
    for name, table in tables.items():
        table.to_csv(folder / f"{name}.csv", index=False)
    return folder


@pytest.fixture(scope="module")
def results(folder):
    claims = [{"model": "itemknn", "beats": "timepop", "protocol": "monthly"}]
    run_jobs(folder, study_of(DATASETS, claims=claims), renders_figures=True)
    return folder / "out"


def test_each_cutoff_has_its_rows_folders_and_figure(results):
    rows = read_csv(results / "tables/cross_network.csv").query("n == 10 and model == 'timepop'")
    cutoffs = rows.groupby(["dataset", "experiment"])["cutoff"].nunique().to_dict()
    assert cutoffs == {
        ("both", "2"): 0, ("both", "monthly"): 2, ("fixed", "given"): 1,
        ("idle", "rolling"): 2, ("short", "rolling"): 3,
    }  # fmt: skip
    assert rows.query("dataset == 'idle'")["users"].gt(0).tolist() == [False, True, False, False]
    assert rows.query("users == 0")["f1"].isna().all()
    split = read_json(results / "splits/cross_network/both/monthly-1/split.json")
    assert split["cutoff"].startswith("2016-02-01T00:00:00")
    assert len(
        pd.read_parquet(results / "lists/cross_network/fixed/given-0/existing/itemknn.parquet")
    )
    assert (results / "figures/both-monthly-over-time.png").exists()
    assert "2 × 1 month, 2016-01-01 to 2016-02-29" in (results / "tables/table1.md").read_text()
    assert set(read_csv(results / "tables/tuning.csv")["split"]) <= {
        "exp2", "monthly-0", "rolling-0", "given-0"
    }  # fmt: skip


def test_experiments_are_pooled_apart(results):
    rows = read_csv(results / "tables/cross_network.csv").query("n == 10 and dataset == 'both'")
    hits = rows.groupby(["experiment", "group", "model"])["hits"].sum()
    board = read_csv(results / "tables/leaderboard_cross_network.csv").query("dataset == 'both'")
    board = board.fillna({"protocol": "2"}).groupby(["protocol", "group", "model"])["hits"].sum()
    assert board.tolist() == hits.tolist()
    claims = read_csv(results / "tables/claims.csv").query("dataset == 'both'").set_index("claim")
    own = claims["hits"]["itemknn_beats_timepop_existing_monthly"]
    assert own == hits["monthly", "existing", "itemknn"]


def test_results_by_kind_of_item_add_up(results):
    rows = read_csv(results / "tables/cross_network_items.csv")
    rows = rows.query("experiment == 'monthly' and group == 'existing' and model == 'itemknn'")
    means = read_csv(results / "tables/cross_network.csv").query("n == 10 and model == 'itemknn'")
    assert {"no user", "one user"} <= set(rows["items"]) and rows["share"].sum() == pytest.approx(1)
    hits = means.query("experiment == 'monthly'")["hits"].sum()
    assert (rows["value"] * rows["pairs"]).sum() == pytest.approx(hits)


def test_what_was_cut_short_or_skipped_is_said(folder, results):
    skipped = read_csv(results / "tables/skipped.csv").query("what == 'acnrs'")
    assert list(skipped["dataset"]) == ["short", "fixed"]
    write_study(folder, study_of(DATASETS) | {"results": "checked"})
    with chdir(folder):
        checked = "\n".join(iter_check_lines(folder / "study.yaml"))
    for text in checked, (results / "report.html").read_text():
        assert "has 3 of its 6 cut-offs" in text and "It lacks a source network" in text
        assert "1 of the 2 test periods" in text


def test_outside_lists_are_read_for_each_cutoff(folder, results):
    outside = {"name": "copy", "lists": "copies/{experiment}-{cutoff}.parquet"}
    (folder / "copies").mkdir()
    for path in results.glob("lists/cross_network/short/*/existing/itemknn.parquet"):
        (folder / f"copies/{path.parts[-3]}.parquet").write_bytes(path.read_bytes())
    run_jobs(folder, study_of({"short": DATASETS["short"]}, [outside]) | {"results": "copy"})
    ours = read_csv(results / "tables/cross_network.csv").query("dataset == 'short'")
    theirs = read_csv(folder / "copy/tables/cross_network.csv")
    assert theirs["f1"].tolist() == ours.query("model == 'itemknn'")["f1"].tolist()


def test_topics_are_fitted_only_for_a_model_that_reads_them(folder):
    def topics(*models):
        with chdir(folder):
            study = Study(study_of({"d": WHOLE}, models, experiments=["rolling"]))
            return {bool(s.settings["topics"]) for s in study.sections["cross_network"].splits}

    assert (topics("ease", "text_knn"), topics("ease", "unified")) == ({False}, {True})


@pytest.mark.parametrize(
    ("dataset", "experiments", "message"),
    [
        (DATASETS["short"], [1, 2], "has no `source`, which only the paper"),
        (DATASETS["short"], ["given"], "has no `test` table"),
        (DATASETS["fixed"], ["rolling"], "needs times"),
        (WHOLE, ["rolling", {"interval": 7}], "one name"),
        (WHOLE, [{"interval": "monthly"}], "Did you mean 'month'"),
        (WHOLE, ["rolling"], "ablations run on the paper's experiments"),
    ],
)
def test_experiments_that_cannot_run_are_refused(folder, dataset, experiments, message):
    with chdir(folder), pytest.raises(InputError, match=message):
        add_ablation_jobs(JobGraph(Study(study_of({"d": dataset}, experiments=experiments))))


def test_fit_needs_no_source_and_recommend_notices_unknown_words(folder, capsys):
    write_study(folder, study_of(DATASETS))
    with chdir(folder):
        for dataset in "fixed", "both":
            fit_and_save(folder / "study.yaml", dataset, "timepop", folder / dataset, 1, True)
        with pytest.raises(InputError, match="ACNRS needs a source network"):
            fit_and_save(folder / "study.yaml", "fixed", "acnrs", folder / "no", 1, True)
    pairs = read_csv(folder / "target.csv").drop_duplicates(["user", "item"])
    best = recommend_from_file(
        folder / "fixed", RecommendRequest("nobody", None, None, None, None), 1, None
    )
    assert best["item"].item() == pairs["item"].mode().item()
    assert (
        len(
            recommend_from_file(
                folder / "both", RecommendRequest(None, None, ["qqq"], None, None), 3, None
            )
        )
        == 3
    )
    assert "no word that the model knows" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("dataset", "first_split", "kind", "title"),
    [
        (WHOLE, "rolling-0", "real", "Cross-network recommendation"),
        (WHOLE | {"start": "2015-03-01"}, "exp1", "real", "Cross-network recommendation"),
        (WHOLE | {"stand_in": True}, "rolling-0", "stand-in", "Cross-network recommendation"),
        ({"format": "simulated"}, "exp1", "simulated", "Cross-network recommendation"),
        (DATASETS["short"] | {"start": "2015-03-01"}, "rolling-0", "real", "Item recommendation"),
    ],
)
def test_defaults_follow_the_dataset(folder, dataset, first_split, kind, title):
    with chdir(folder):
        section = Study(study_of({"d": dataset})).sections["cross_network"]
        outline = section.build_outline()
    assert (section.splits[0].name, outline.kinds["d"], outline.title) == (first_split, kind, title)


def test_repeats_are_counted_in_check_and_in_the_run(folder, results):
    write_study(folder, study_of({"both": DATASETS["both"]}) | {"results": "checked"})
    with chdir(folder):
        checked = "\n".join(iter_check_lines(folder / "study.yaml"))
    counts = [
        read_json(results / f"splits/cross_network/both/{name}/split.json")["counts"][
            REPEAT_COUNT_LABEL
        ]
        for name in ("exp2", "monthly-0", "monthly-1")
    ]
    assert all(counts) and f"Exp. 2: {REPEAT_COUNT_LABEL}: {counts[0]}\n" in checked
    for text in checked, "\n".join(read_json(ResultPaths(str(results)).get_warnings_path())):
        assert re.search(rf"both: .*\b{sum(counts[1:])} of \d+ test pairs.*`monthly`", text)
