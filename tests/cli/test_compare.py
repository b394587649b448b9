"""`crossfold compare` pairs two studies of the same test, and studies check their claims."""

import shutil
from contextlib import chdir

import pandas as pd
import pytest

from crossfold.cli.compare import iter_differences
from crossfold.errors import InputError
from crossfold.study.plan import Study
from support import read_csv, run_jobs

USER_COUNT = 200


def write_study(directory, hit_count, **section):
    """Each user has one test item. `mine` lists it for `hit_count` users, and `rival` for 100."""
    users = [f"u{n}" for n in range(USER_COUNT)]
    table = pd.DataFrame({"user": users, "item": [f"i{n}" for n in range(USER_COUNT)]})
    table.to_csv(directory / "test.csv", index=False)
    table.assign(user=users[::-1]).to_csv(directory / "train.csv", index=False)
    for name, count in ("mine", hit_count), ("rival", 100):
        table.head(count).assign(rank=1).to_csv(directory / f"{name}.csv", index=False)
    defaults = {
        "datasets": {"shop": {"target": "train.csv", "test": "test.csv"}},
        "metric": "recall@1",
        "models": [{"name": name, "lists": f"{name}.csv"} for name in ("mine", "rival")],
        "claims": [{"model": "mine", "equals": "rival", "within": 0.1, "primary": True}],
    }
    return {"results": f"out{hit_count}", "tune": False, "cross_network": defaults | section}


def test_compare_pairs_scores_and_explains_verdicts(tmp_path):
    for hit_count in 100, 150:
        run_jobs(tmp_path, write_study(tmp_path, hit_count))
    first, second = tmp_path / "out100", tmp_path / "out150"
    (claim,) = read_csv(first / "tables/claims.csv").query("paper == 'study'").itertuples()
    assert (claim.verdict, claim.family, claim.within) == ("equivalent", "primary", 0.1)

    actual = "\n".join(iter_differences(first, second))
    assert "mine, recall@1: 0.5000 -> 0.7500, higher (+50.0% [" in actual
    assert "equivalent -> contradicted (+50.0% [" in actual
    assert "clearly outside ±10%" in actual
    shutil.rmtree(first / "work")
    assert "0.5000 -> 0.7500 (+50.00%" in "\n".join(iter_differences(first, second))


@pytest.mark.parametrize(
    ("section", "message"),
    [
        ({"claims": [{"model": "mine"}]}, "`beats`.*`equals`"),
        ({"claims": [{"model": "mine", "beats": "rival", "equals": "rival"}]}, "`beats`.*`equals`"),
        ({"claims": [{"model": "mine", "equals": "rival", "by": 0.1}]}, "`by`.*`within`"),
        ({"claims": [{"model": "mine", "equals": "rival", "within": 20}]}, "within.*20"),
        ({"datasets": {"pooled": {"target": "train.csv"}}}, "'pooled'"),
    ],
)
def test_study_refuses_bad_claim_or_reserved_name(tmp_path, section, message):
    with chdir(tmp_path), pytest.raises(InputError, match=message):
        Study(write_study(tmp_path, 100, **section))
