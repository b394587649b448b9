"""User groups, data requirements and the paper's experiments, without heavy imports."""

from typing import NamedTuple

USER_GROUPS = ("new", "existing")
INTERVAL_COUNTS = {"biweekly": 24, "monthly": 12}  # in the whole window
COHORT_DAYS = 280  # the earliest cut-off: users and topics are settled on what precedes it
GIVEN = "given"  # the experiment of a dataset that brings its own test
# What a model may need of a dataset: the trait on its class, and what it stands for.
DATA_REQUIREMENTS = {
    "needs_source": "a source network",
    "needs_time": "times on the target",
    "needs_text": "texts or attributes of items",
}


class PaperExperiment(NamedTuple):
    """One of Table 1's: the length of an interval, and how many are for training and the test."""

    granularity: str
    training_intervals: int
    test_intervals: int


EXPERIMENTS = {
    1: PaperExperiment("biweekly", 20, 4),
    2: PaperExperiment("biweekly", 22, 2),
    3: PaperExperiment("monthly", 10, 2),
    4: PaperExperiment("monthly", 11, 1),
}
