"""`crossfold fit` and `crossfold recommend` for items."""

from collections.abc import Callable, Iterator
from typing import Any

import pandas as pd

from crossfold.core.model_config import get_parameters
from crossfold.cross_network.cold_start import recommend_from_posts
from crossfold.cross_network.data import load_files
from crossfold.cross_network.full_history import build_full_history
from crossfold.cross_network.plan import ExperimentSelection, get_topic_model_config
from crossfold.cross_network.validation import iter_splitter_folds
from crossfold.data.datasets import read_table
from crossfold.data.languages import ALL_LANGUAGES, ENGLISH
from crossfold.errors import InputError
from crossfold.evaluation.dataset_config import DatasetConfig
from crossfold.evaluation.model_adapter import normalise_list_columns, rank_lists
from crossfold.evaluation.records import Fold
from crossfold.evaluation.runs import ALL_USERS_GROUP
from crossfold.evaluation.serving import (
    RecommendRequest,
    TaskServing,
    print_data_warnings,
    print_warning,
    warn_about_unknown_ids,
)
from crossfold.splitting.given import GivenSplitter

FILTER_KINDS = {"candidates": "item_ids", "exclude": "pairs"}  # by option


class ItemServing(TaskServing):
    def configure_fit(self, data: DatasetConfig, section: dict[str, Any]) -> None:
        """Take `repeat_items` and the objective from the dataset's first experiment."""
        if (selection := ExperimentSelection(data, section)).paper:
            return
        experiment = selection.others[0]
        self.adapter.objective = experiment.create_splitter().objective
        if experiment.settings.get("repeat_items"):
            self.adapter.repeat_items, name = True, experiment.name
            print_warning(f"lists may hold a user's own items, as `{name}` sets `repeat_items`")

    def load_training_data(
        self, spec: dict[str, Any], section: dict[str, Any], seed: int, threads: int
    ) -> tuple[Any, dict[str, Any]]:
        """Include the held-out tables in the training data."""
        files = load_files(spec)
        tables = [files.tables["interactions"], *files.held_out.values()]
        dropped = [] if all("time" in table for table in tables) else ["time"]
        rows = pd.concat(tables, ignore_index=True).drop(columns=dropped, errors="ignore")
        dataset = files.create_dataset(interactions=rows)
        for message in files.notes + dataset.warnings:
            print_warning(message)
        if not dataset.has_times and self.adapter.objective != "next":
            print_warning(
                "the target has no `time` column, so old and new interactions count alike"
            )
        topics = get_topic_model_config(section).build_model(seed, threads=threads)
        history, topics = build_full_history(dataset, topics)
        return history, {"topics": topics, "languages": spec.get("languages", ALL_LANGUAGES)}

    def iter_folds(
        self, training: Any, seed: int, can_serve: Callable[[str], bool]
    ) -> Iterator[Fold]:
        splitter = GivenSplitter(pd.DataFrame(), seed=seed, repeat_items=self.adapter.repeat_items)
        folds = iter_splitter_folds(training, splitter)
        options = {"objective": self.adapter.objective}
        return (
            fold._replace(group=ALL_USERS_GROUP, options={**fold.options, **options})
            for fold in folds
            if can_serve(fold.group)
        )

    def handle_request(
        self, saved: dict[str, Any], request: RecommendRequest, k: int
    ) -> pd.DataFrame:
        options, model = request.get_given_options(), saved["model"]
        if options - FILTER_KINDS.keys() in ({"user"}, {"queries"}):
            users = pd.DataFrame({"user": [request.user]})
            if request.queries:
                users, _ = read_table(request.queries, "users")
            warn_about_unknown_ids(model, users, "user")
            lists = self._request_filtered_lists(model, users, request, k)
            lists = normalise_list_columns(lists, ["user", "item"], "The lists")
            return self.add_explanations(rank_lists(lists, ["user"], "item", k), model, users, k)
        if options & FILTER_KINDS.keys():
            raise InputError("--candidates and --exclude need --user or --queries, and no posts.")
        if options == {"posts"}:
            posts, _ = read_table(request.posts, "posts")
        elif options - {"user"} == {"text"}:
            posts = pd.DataFrame({"user": request.user or "new", "text": request.text})
        else:
            raise InputError(
                "This model recommends items: give --user or --queries, or for new users --text "
                "or --posts."
            )
        if not hasattr(model, "score_posts"):
            raise InputError("Only a subclass of CrossNetworkModel can recommend from posts alone.")
        languages = saved.get("languages", ENGLISH)
        with print_data_warnings():
            return recommend_from_posts(model, saved["topics"], posts, k, languages, self.explain)

    def _request_filtered_lists(
        self, model: Any, users: pd.DataFrame, request: RecommendRequest, k: int
    ) -> pd.DataFrame:
        specs = {name: spec for name in FILTER_KINDS if (spec := getattr(request, name))}
        if not specs:
            return self.adapter.request_lists(model, users, k)
        if self.explain:
            raise InputError("--explain cannot be combined with --candidates or --exclude.")
        for name in sorted(specs.keys() - get_parameters(model.recommend).keys()):
            raise InputError(f"{type(model).__name__}.recommend has no parameter `{name}`.")
        filters = {name: read_table(spec, FILTER_KINDS[name])[0] for name, spec in specs.items()}
        with print_data_warnings():
            return model.recommend(pd.Index(users["user"]), k=k, **filters)
