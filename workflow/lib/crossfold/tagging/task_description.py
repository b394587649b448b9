"""Tag recommendation, for a reader of the report."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from crossfold.data.time_overlap import describe_time_overlap
from crossfold.data.times import format_date_range
from crossfold.evaluation.list_matching import ListMatcher
from crossfold.evaluation.query_results import MetricSelector, QueryResults
from crossfold.evaluation.records import RunScores
from crossfold.evaluation.runs import Split
from crossfold.evaluation.task_description import (
    SimulationCheck,
    SliceAxis,
    TaskDescription,
    get_item_titles,
)
from crossfold.tagging.data import create_simulator
from crossfold.tagging.folksonomy import POST_COLUMNS, TRIPLE_COLUMNS


class TagTaskDescription(TaskDescription):
    model_descriptions = {
        "strec": "The item's tags, with more weight if people who tag like the user gave them.",
        "pitf": "Learnt vectors for users, items and tags. The paper calls it Tagrec.",
        "pitf_textbook": "PITF against uniform wrong tags; by default 1% of the paper's steps.",
        "popular_user": "The user's commonest tags.",
        "popular_item": "The item's commonest tags.",
        "popular_mix": "A mix of the user's and the item's commonest tags.",
        "folkrank": "A random walk over users, items and tags, from the user and the item.",
        "bll_mp": "The tags that the user gave often and lately, mixed with the item's commonest.",
        "text_knn": "The tags of the items whose text is most alike.",
        "text_match": "The tags that are spelt in the item's text.",
        "ranker": "A small neural network of crossfold's, which weighs many signs at once.",
    }
    slice_axes = (
        SliceAxis("user", "unknown users", "post"),
        SliceAxis("item", "new items", "post"),
    )
    stage_seconds = {"read": 0.4, "split": 0.35, "score": 0.25, "judge": 4, "publish": 1.5}
    model_seconds = {
        "": (0.2, 0.4),
        "pitf": (0.7, 4.0),
        "pitf_textbook": (5.0, 0),
        "folkrank": (0.4, 2.4),
        "ranker": (6.0, 6.0),
    }

    @staticmethod
    def estimate_size(counts: Mapping[str, int], rule: str) -> float:
        return counts["triples"] / 100_000

    def describe_protocol(self, splits: list[Split]) -> str:
        """Describe the test, the time overlap and any post-core: the last two favour the models."""
        train, test = (self.store.load_table(splits[0], name) for name in ("train", "test"))
        sentences = [self._describe_test(splits), *describe_time_overlap(train, test)]
        if level := self.store.load_data(splits[0])["core"]:
            sentences.append(f"The data was reduced to its post-core {level} before any split.")
        return " ".join(sentences)

    def _describe_test(self, splits: list[Split]) -> str:
        repeats = len(splits)
        match splits[0].protocol:
            case "random_post":
                pooled = f", and pooled {repeats} such splits" * (repeats > 1)
                return f"We held out one random post of each user{pooled}."
            case "latest_post":
                return "We held out each user's latest post."
            case "by_date":
                days = format_date_range(self.store.load_table(splits[0], "queries")["time"])
                return f"We held out every post of {days}, and trained on what came before."
        pooled = f", and pooled {repeats} runs with other seeds" * (repeats > 1)
        return f"We tested on the given test set{pooled}."

    def describe_validation(self, splits: list[Split]) -> str:
        if splits[0].protocol == "given":
            return "one post of each user, held out from training"
        return "posts held out from training as the test posts were"

    def iter_simulation_checks(
        self, spec: dict[str, Any], results: QueryResults, leader: str
    ) -> Iterator[SimulationCheck]:
        """Check the recall of personal tags: those that a simulation with `personal=0` lacks."""
        simulator = create_simulator(spec)
        impersonal = replace(simulator, personal=0).generate_taggings()
        impersonal_triples = pd.MultiIndex.from_frame(impersonal[TRIPLE_COLUMNS])
        k, baseline = self.metric.k, f"{leader} blind"
        scored = [each for each in results.reported_runs if each.run.model == leader]
        baselines = [(replace(run, model=baseline), run.split) for run, *_ in scored]
        scored += [results.encode_run(run, self._score_popular_baseline(s)) for run, s in baselines]
        triples = (pd.MultiIndex.from_frame(each.scores.ranks[TRIPLE_COLUMNS]) for each in scored)
        is_personal = [~index.isin(impersonal_triples) for index in triples]
        personal = results.select_subset(scored, is_personal)
        selectors = (MetricSelector(model, k, "recall") for model in (leader, baseline))
        yield SimulationCheck(
            f"{simulator.personal:.0%} of tags are the user's habits",
            f"Recall@{k} of those tags: {leader} against the item's commonest tags",
            *map(personal.estimate_metric, selectors),
        )

    def replace_ids(self, split: Split, rows: pd.DataFrame) -> pd.DataFrame:
        data = self.store.load_data(split)
        tags = rows["tag"].map(lambda tag: data["labels"].get(tag, tag))
        return add_item_titles(rows.assign(tag=tags), data)

    def _score_popular_baseline(self, split: Split) -> RunScores:
        train, test = (self.store.load_table(split, name) for name in ("train", "test"))
        counts = train[["item", "tag"]].value_counts().reset_index()
        counts["rank"] = counts.groupby("item").cumcount() + 1
        lists = test[POST_COLUMNS].drop_duplicates().merge(counts)
        matcher = ListMatcher(lists, test, POST_COLUMNS, "tag")
        ranks = matcher.compute_ranks(matcher.find_top_rows(self.metric.k))
        return RunScores(matcher.truth.assign(rank=ranks))


def join_tag_labels(rows: pd.DataFrame, labels: dict[str, str]) -> pd.Series:
    """Join the labels of each post's tags in `rows` into one string."""
    text = rows["tag"].map(lambda tag: labels.get(tag, tag)).astype("str")
    return text.groupby([rows[column] for column in POST_COLUMNS]).agg(", ".join)


def add_item_titles(table: pd.DataFrame, data: dict[str, Any]) -> pd.DataFrame:
    if (items := data.get("items")) is None:
        return table
    return table.assign(item=get_item_titles(table["item"], items.set_index("item")["text"]))
