"""The papers' declared claims, and their rows in a small tuned study."""

from contextlib import chdir

import pandas as pd
import pytest

from crossfold.cross_network.paper import claims as network_claims
from crossfold.evaluation.claims import PRIMARY
from crossfold.evaluation.findings import Findings, load_record
from crossfold.study.jobs import JobGraph
from crossfold.study.plan import Study
from crossfold.tagging.paper import claims as tag_claims
from support import ROOT, SMALL_STUDY, write_small_study

pytestmark = pytest.mark.xdist_group("paper_claims")  # so that their study runs once
CLAIMS = [*network_claims.list_paper_claims(), *tag_claims.list_paper_claims({})]
TEXTBOOK_PITF = {"name": "pitf_textbook", "settings": {"epochs": 20}}


@pytest.fixture(scope="module")
def rows(tmp_path_factory):
    models = ["timepop", "tbknn", "timemf", "unified", "acnrs", "proposed"]
    study = SMALL_STUDY | {
        "tagging": SMALL_STUDY["tagging"] | {"models": ["strec", TEXTBOOK_PITF], "claims": []},
        "cross_network": SMALL_STUDY["cross_network"] | {"models": models},
    }
    with chdir(write_small_study(tmp_path_factory.mktemp("claims"))):
        for job in (jobs := JobGraph(Study(study))).values():
            if job.rule not in ("publish", "report"):
                job.run()
        paths = map(jobs.paths.get_findings_path, ("tagging", "cross_network"))
        return pd.concat(load_record(Findings, path).claims for path in paths).set_index("claim")


def test_docs_declare_exactly_the_primary_claims():
    section = (ROOT / "docs/claims.md").read_text().split("\n## ")[1]
    documented = [line.split("`")[1] for line in section.splitlines() if line.startswith("| `")]
    assert documented == [claim.name for claim in CLAIMS if claim.family == PRIMARY]


def test_claim_names_are_unique():
    assert len({claim.name for claim in CLAIMS}) == len(CLAIMS)


def test_claims_have_rows_only_if_their_models_and_experiments_ran(rows):
    measured = set(rows.index[rows["measured"].notna()])
    assert measured >= {
        *network_claims.PRIMARY_CLAIMS,
        *("beats_acnrs_exp2", "diversity_over_all_new", "novelty_over_all_existing"),
        *("stable_near_60_topics", "plain_lowers_strec", "adapted_beats_plain"),
    }
    assert not {"beats_acnrs_exp1", "beats_cmf_new", "improves_pitf"} & set(rows.index)


def test_overlap_has_both_readings(rows):
    low, high = rows.loc[["overlap_20th_percentile", "overlap_80th_percentile"], "measured"]
    assert low < rows.loc["overlap", "measured"] < high


def test_bias_range_covers_every_number_of_topics(rows):
    row = rows.loc["topics_70_biased_across_counts"]
    assert "2, 4, 7, 8, 9, 16 topics" in row["note"]
    assert row["low"] <= rows.loc["topics_70_biased", "measured"] <= row["high"]


def test_textbook_note_gives_its_share_of_the_steps(rows):
    assert "steps: 0.01%" in rows.loc["improves_pitf_textbook", "note"]
    claim = tag_claims.list_paper_claims({"small": 1, "large": 0.056})[2]
    assert claim.caveat.endswith("100% on small, 5.6% on large")
