"""Simulated ranks of two models, for the tests of intervals and claims."""

from dataclasses import replace

import numpy as np
import pandas as pd

from crossfold.evaluation.query_results import MetricSelector, QueryResults
from crossfold.evaluation.records import RunScores
from crossfold.evaluation.runs import Run, Split

USERS, REPEATS = 150, 4
SPLIT = Split(task="t", dataset="d", name="exp1", label="Exp. 1")
A, B = MetricSelector("a", 5), MetricSelector("b", 5)


def simulate_ranks(rng, probability, users=USERS):
    """Return simulated ranks, in which a user's hit probability is constant over their posts."""
    user = np.repeat(np.arange(users), REPEATS)
    hits = rng.binomial(5, (probability * rng.uniform(0, 2, users))[user])
    rank = np.arange(1, 6) * (np.arange(5) < hits[:, None])
    query = np.repeat(np.arange(len(user)), 5)
    truth = {"user": user[query], "item": query, "tag": np.arange(len(query)) % 5}
    return pd.DataFrame(truth | {"query": query, "rank": rank.ravel()})


def build_query_results(*runs):
    """Each of `runs` is a model, its ranks and, optionally, changes to its split."""
    scored = [
        (Run(replace(SPLIT, **dict(*changes)), "all", model), RunScores(ranks))
        for model, ranks, *changes in runs
    ]
    return QueryResults(scored, ("user", "item", "tag"), 1)
