"""The sentences that the methods paragraph has for each protocol."""

import re

import pytest

from crossfold import Dataset
from crossfold.cross_network.data import inspect_target
from crossfold.splitting import GivenSplitter
from crossfold.splitting.experiments import Experiment
from item_splits import FEW_TOPICS, build_cut
from support import generate_domain

ROWS = generate_domain(0, timed=True)
DATASET = Dataset(ROWS, source_domains={"books": generate_domain(1)})


@pytest.mark.parametrize(
    ("entry", "pattern"),
    [
        ("leave_last_out", "last interaction, after training on the others.$"),
        (
            {"splitter": "leave_last_out", "refit": False},
            r"last interaction\. No model learnt .*second-last.* only part of a user's history",
        ),
        ({"splitter": "random_holdout", "test_fraction": 0.3}, "random 30% of each user's items.$"),
        (
            {"splitter": "global_time", "test_from": "2015-05-01"},
            "from 2015-05-01 to 2015-06-08, after training on all that came before.$",
        ),
        ({"cutoffs": 2, "refit": False}, r"2 periods of 14 days .*08\. .*period before each test"),
        ("cold_start_users", "20% of the users who have source data, and trained on none"),
        ({"repeat_items": True}, "earlier items stayed candidates"),
        ({"sampled_negatives": 99}, "against 99 sampled items that its user never chose"),
        (
            {"sampled_negatives": 99, "sampling": "with_replacement"},
            "against 99 training items, sampled with replacement.*means over test items",
        ),
        (GivenSplitter(ROWS), "given test set.$"),
        (GivenSplitter(ROWS, ROWS), "after training on the given training and validation sets.$"),
        (
            GivenSplitter(ROWS, ROWS, refit=False, validation_history=False),
            r"test set\. No model learnt .*given validation set.* no part of a user's history",
        ),
    ],
)
def test_each_protocol_is_described_by_its_settings(entry, pattern):
    target = inspect_target({"dataset": DATASET}, [Experiment.from_entry(entry, 0)])
    [description] = target["experiments"].values()
    assert re.search(pattern, description["tested"])


def test_notes_say_how_a_source_domain_and_attributes_were_read():
    rows = generate_domain(0)
    phrases = ["post of one word", "mean of those of its users", "one interval", "each attribute"]
    for attributes, expected in (None, [1, 1, 1, 0]), ({0: "jazz"}, [1, 0, 1, 1]):
        dataset = Dataset(rows, None, {"books": rows}, attributes=attributes)
        notes = " ".join(build_cut(dataset, "cold_start_users", FEW_TOPICS).facts["notes"])
        assert [phrase in notes for phrase in phrases] == expected
