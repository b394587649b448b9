"""The leaderboard's estimates as findings store them, so that two studies can be paired."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from crossfold.evaluation.jackknife import Estimate
from crossfold.evaluation.leaderboard import ResultKey
from crossfold.evaluation.query_results import QueryResults
from crossfold.evaluation.verdicts import assign_verdicts, compare_estimates

type StoredEstimate = dict[str, Any]


def pack_estimates(
    by_key: dict[ResultKey, dict[str, Estimate]], results: dict[str, QueryResults]
) -> list[StoredEstimate]:
    stored = []
    for key, by_model in by_key.items():
        test = _compute_test_digest(results[key.dataset], key)
        stored += [
            key._asdict()
            | {"model": model, "test": test, "value": each.value, "hit_count": each.hit_count}
            | {
                "shifts": np.float32(each.values - each.value),
                "users": np.float32(each.user_scores),
            }
            for model, each in by_model.items()
        ]
    return stored


def compare_stored_estimates(
    before: Mapping[str, StoredEstimate], after: Mapping[str, StoredEstimate]
) -> pd.DataFrame:
    """Judge `after` against `before`, as one family, where a score changed on the same test."""
    names = [
        name
        for name, old in before.items()
        if (new := after.get(name)) and new["test"] == old["test"] and new["value"] != old["value"]
    ]
    rows = [compare_estimates(_unpack(after[name]), _unpack(before[name])) for name in names]
    return assign_verdicts(rows).set_axis(names)


def _unpack(stored: StoredEstimate) -> Estimate:
    values = stored["shifts"].astype(float) + stored["value"]
    return Estimate(values, stored["users"].astype(float), stored["hit_count"])


def _compute_test_digest(results: QueryResults, key: ResultKey) -> str:
    """Identify the true answers of each split, and the codes of their users."""
    digests = {
        (run.split.name, int(units.answer_ids.sum()), int(user.sum()))
        for run, _, user, units in results.reported_runs
        if (run.split.protocol, run.group) == (key.protocol, key.group)
    }
    return repr((len(results.users), sorted(digests)))
