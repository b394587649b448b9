"""The tables of `crossfold summarise`, on rows of claims.csv that are written by hand."""

from dataclasses import replace
from types import SimpleNamespace

import pandas as pd

from crossfold.reporting.claims import list_claim_results
from crossfold.study.summary_tables import (
    build_dataset_table,
    build_other_claims_table,
    build_primary_table,
)
from support import outline

OUTLINE = replace(outline({"a": "real", "b": "stand-in", "c": "real"}), robustness_only=("c",))


def build_findings(*rows):
    """Each row is a claim, its family, a dataset, a gain and a verdict."""
    table = pd.DataFrame(rows, columns=["claim", "family", "dataset", "measured", "verdict"])
    table = table.assign(paper="p", statement=table["claim"], published=float("nan"), within=0.2)
    table = table.assign(low=table["measured"] - 0.1, high=table["measured"] + 0.1)
    table["margin"] = [float("nan") if v == "not comparable" else 0 for v in table["verdict"]]
    table["data"] = table["dataset"].map(OUTLINE.kinds | {"pooled": "stand-in"})
    return SimpleNamespace(claims=table.assign(datasets=2, sites=1, note=""), outline=OUTLINE)


FINDINGS = build_findings(
    ("first", "primary", "a", 0.5, "supported"),
    ("first", "primary", "b", 0.1, "inconclusive"),
    ("first", "primary", "c", -0.5, "contradicted"),
    ("first", "primary", "pooled", 0.3, "supported"),
    ("second", "primary", "a", 0.0, "equivalent"),
    ("second", "primary", "c", 0.9, "supported"),
    ("share", "secondary", "a", 0.2, "not comparable"),
    ("share", "secondary", "b", 0.4, "not comparable"),
    ("share", "secondary", "c", 0.9, "not comparable"),
)


def test_primary_table_has_the_pooled_row_or_the_only_dataset_that_counts():
    table = build_primary_table([FINDINGS]).formatted.set_index("Claim")
    assert table[["Rests on", "Measured", "Verdict"]].T.to_dict("list") == {
        "first": ["2 datasets of 1 site, with stand-ins", "+30.0% [+20.0%, +40.0%]", "supported"],
        "second": ["a", "+0.0% [-10.0%, +10.0%]", "equivalent"],
    }


def test_dataset_table_marks_stand_ins_and_robustness_only_datasets():
    table = build_dataset_table(list_claim_results(FINDINGS)[:2], OUTLINE).formatted
    assert list(table["Dataset"]) == ["a", "b (stand-in)", "c, robustness only"]
    assert table["first"].iloc[-1] == "-50.0% [-60.0%, -40.0%]: contradicted"


def test_other_claims_table_leaves_out_robustness_only_datasets():
    assert build_other_claims_table(list_claim_results(FINDINGS)[2:], OUTLINE).rows == [
        ["share", "20.0% to 40.0%", "not comparable", "2 not comparable"]
    ]
