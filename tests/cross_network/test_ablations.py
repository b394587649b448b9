"""The `ablations` target, on a small study with few variants."""

import pandas as pd

from crossfold.study.ablations import plan
from crossfold.study.jobs import JobGraph
from crossfold.study.plan import Study
from support import SMALL_STUDY, small_networks


def test_add_ablation_jobs_publishes_every_variant(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, table in zip(("source", "target", "items"), small_networks(), strict=True):
        table.to_csv(f"{name}.csv", index=False)
    ablations = {name: plan.ABLATIONS[name] for name in ("full", "no_decay")}
    monkeypatch.setattr(plan, "ABLATIONS", ablations)
    for name, values in {"BETAS": [0], "GAMMAS": [], "TOPIC_COUNTS": [4, 8]}.items():
        monkeypatch.setattr(plan, name, values)
    jobs = JobGraph(Study({key: value for key, value in SMALL_STUDY.items() if key != "tagging"}))
    plan.add_ablation_jobs(jobs, can_fit_lda=False)
    for job in jobs.values():
        if job.rule not in ("publish", "report"):
            job.run()

    effects = pd.read_csv("out/tables/ablations.csv").set_index(["variant", "group"])
    sensitivity = pd.read_csv("out/tables/sensitivity.csv").set_index(["variant", "group"])
    full = effects.loc["proposed", "f1"]
    assert list(full.index) == ["existing", "new"] and (full > 0).all()
    assert sensitivity.loc[8, "f1"].equals(full)  # the study's own number of topics
    # `no_decay` at matched settings is the sensitivity run with beta = 0.
    gains = effects.loc["No decay in R^t", "matched_gain"]
    expected = sensitivity.loc[0, "f1"] / full - 1
    pd.testing.assert_series_equal(gains, expected, check_names=False, atol=1e-6)
    assert (tmp_path / "out/ablations.html").exists()
