"""The cross-network task's texts, slices and timings, for the report and `crossfold check`."""

from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from crossfold.core.files import read_json
from crossfold.cross_network.experiments import EXPERIMENTS
from crossfold.data.simulate_networks import NetworkSimulator
from crossfold.evaluation.jackknife import Estimate
from crossfold.evaluation.query_results import MetricSelector, QueryResults
from crossfold.evaluation.runs import Split
from crossfold.evaluation.task_description import (
    SimulationCheck,
    SliceAxis,
    TaskDescription,
    get_item_titles,
)


class ItemTaskDescription(TaskDescription):
    model_descriptions = {
        "timepop": "The items that were most popular lately, for everyone.",
        "tbknn": "What the most similar users chose lately.",
        "timemf": "Learnt vectors for users and items, in which recent choices weigh most.",
        "unified": "Learnt vectors, with a user's guessed from their posts. It ignores time.",
        "unified_decay": "Unified, with recent choices weighing most: a control.",
        "acnrs": "Maps a user's topics on both networks to items. It ignores time.",
        "proposed": "The paper's model, repaired: maps a user's topics over time to items.",
        "proposed_as_printed": "The paper's model, with its equations exactly as printed.",
        "proposed_shuffled": "The paper's model with the posts permuted among users: a control.",
        "ease": "A linear model that predicts each item from the user's other items.",
        "itemknn": "The items that are chosen together with the user's own.",
        "text_knn": "What the users with the most similar posts chose lately.",
        "content": "The items whose text is most like the user's recent posts and items.",
        "popular": "The items with the most users, for everyone.",
        "ials": "Learnt vectors for users and items, fitted by least squares. It ignores time.",
        "bpr": "Learnt vectors that rank a user's items above random ones. It ignores time.",
        "rp3beta": "Where a short random walk from the user ends, with popularity discounted.",
        "gfcf": "The user's items, smoothed over the graph of users and items.",
        "slist": "A linear model that predicts the next items from the user's latest ones.",
        "cmf": "One learnt vector for each user, which fits both their source and target data.",
        "emcdr": "Learnt vectors in each domain, with a new user's mapped from the source.",
        "sasrec": "A transformer that predicts the next item from the user's latest items.",
        "lightgcn": "Learnt vectors for users and items, smoothed over the interaction graph.",
        "ranker": "A small neural network of crossfold's, which weighs many signals at once.",
    }
    slice_axes = SliceAxis("user", "unknown users", "item"), SliceAxis("item", "new items", "user")
    stage_seconds = {
        "read": 0.7,
        "fit_topics": 1.6,
        "split": 0.2,
        "score": 0.15,
        "judge": 10,
        "publish": 5,
    }
    model_seconds = {
        "": (0.4, 9.0),
        "timepop": (0.15, 0),
        "tbknn": (0.15, 0.5),
        "popular": (0.15, 0),
        "timemf": (0.6, 20.0),
        "ials": (5.0, 100.0),
        "bpr": (2.5, 55.0),
        "rp3beta": (0.3, 8.0),
        "gfcf": (5.0, 100.0),
        "slist": (0.6, 15.0),
        "cmf": (1.0, 25.0),
        "emcdr": (1.2, 30.0),
        "proposed": (0.4, 13.0),
        "proposed_scaled_time": (1.8, 0),
        "ease": (0.3, 5.0),
        "sasrec": (120.0, 3000.0),
        "lightgcn": (60.0, 1500.0),
        "ranker": (5.0, 17.0),
    }

    @staticmethod
    def estimate_size(counts: Mapping[str, int], rule: str) -> float:
        """Return the size in 100,000 rows: of both networks up to `split`, then of the target."""
        networks = ("source", "target") if rule in ("read", "fit_topics", "split") else ("target",)
        rows = (counts.get(f"{name} rows kept", counts.get(f"{name} rows", 0)) for name in networks)
        return sum(rows) / 100_000

    @staticmethod
    def estimate_inversion_seconds(name: str, counts: Mapping[str, int]) -> float:
        users, items = counts.get("users", 0), counts.get("items", 0)
        size = {"ease": min(users, items, 32_000), "slist": min(items, 20_000)}.get(name, 0)
        return size**3 / 7e10

    def describe_protocol(self, splits: list[Split]) -> str:
        notes = read_json(self.store.paths.get_split_metadata_path(splits[0].path))["notes"]
        return " ".join([self._describe_test(splits), *notes])

    def _describe_test(self, splits: list[Split]) -> str:
        if tested := splits[0].settings.get("tested"):
            return tested
        template = "{1} {0} intervals for training and {2} for the test"
        divisions = [template.format(*EXPERIMENTS[split.columns["experiment"]]) for split in splits]
        pooled = ", and pooled the results" * (len(splits) > 1)
        return f"We divided a year into {'; into '.join(divisions)}{pooled}."

    def describe_validation(self, splits: list[Split]) -> str:
        paper_default = "the last three periods of training that are as long as the test"
        return splits[0].settings.get("validated", paper_default)

    def iter_simulation_checks(
        self, spec: dict[str, Any], results: QueryResults, leader: str
    ) -> Iterator[SimulationCheck]:
        overlap, drift = (spec.get(k, getattr(NetworkSimulator, k)) for k in ("overlap", "drift"))
        k = self.metric.k

        def estimate_recall(model: str, group: str) -> Estimate | None:
            return results.estimate_metric(MetricSelector(model, k, "recall", group=group))

        shuffled = estimate_recall("proposed_shuffled", "new")
        if overlap:
            yield SimulationCheck(
                f"{overlap:.0%} of likes follow the user's posts",
                f"Recall@{k} for new users: proposed against "
                + ("itself on other users' posts" if shuffled else "timepop, which reads no post"),
                estimate_recall("proposed", "new"),
                shuffled or estimate_recall("timepop", "new"),
            )
        if drift:
            yield SimulationCheck(
                "Interests drift, and items age",
                f"Recall@{k} for existing users: proposed against acnrs, which ignores time",
                *(estimate_recall(model, "existing") for model in ("proposed", "acnrs")),
            )

    def replace_ids(self, split: Split, rows: pd.DataFrame) -> pd.DataFrame:
        texts = _collect_item_texts(self.store.load_data(split))
        return rows.assign(item=get_item_titles(rows["item"], texts))


def _collect_item_texts(data: dict[str, Any]) -> pd.Series:
    if "dataset" not in data:
        return data["cohort"].item_texts
    tables = [data["dataset"].items, data["dataset"].interactions]
    texts = [t.set_index("item")["text"] for t in tables if t is not None and "text" in t]
    return pd.concat([*texts, pd.Series(dtype="str")])
