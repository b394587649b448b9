"""The interface to item models, and the filters on their lists."""

import re
from collections.abc import Sequence
from copy import copy
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from crossfold.core.ids import UNKNOWN, compute_membership_mask
from crossfold.core.model_config import get_parameters
from crossfold.core.training_options import Objective, override_training_options
from crossfold.cross_network.base import CrossNetworkModel
from crossfold.cross_network.experiments import USER_GROUPS
from crossfold.cross_network.history import History
from crossfold.cross_network.sampled_ranking import QUERY_ITEM, NegativeSampler, find_exact_length
from crossfold.data.id_overlap import describe_spelling_variant
from crossfold.errors import InputError
from crossfold.evaluation.model_adapter import (
    ModelAdapter,
    describe_origin,
    normalise_list_columns,
    rank_lists,
)
from crossfold.evaluation.records import LISTED_LABEL, FitResult, Known, select_group
from crossfold.evaluation.task import Task


class ItemModelAdapter(ModelAdapter):
    passes_dataframe = False  # to a `fit` whose parameter does not say what it takes

    def __init__(
        self,
        task: Task,
        sampled_negatives: int | None = None,
        sampling: str = "without_replacement",
        repeat_items: bool = False,
        seed: int | None = None,
        objective: Objective | None = None,
        groups: Sequence[str] = USER_GROUPS,
        is_fitted: np.ndarray | None = None,
        fit_cutoff: int | None = None,
        validation_history: bool = True,
    ) -> None:
        """Under `refit: false`, `is_fitted` masks the events that `fit` gets."""
        super().__init__(task)
        self.keys += [QUERY_ITEM] if sampled_negatives else []
        self.sampled_negatives, self.sampling, self.seed = sampled_negatives, sampling, seed or 0
        self.repeat_items, self.validation_history = repeat_items, validation_history
        self.objective, self.groups = objective, groups
        self.is_fitted, self.fit_cutoff = is_fitted, fit_cutoff
        self.sampler: NegativeSampler | None = None
        self.max_validation_count = 0  # of a user's rows that are history and not fitted

    def fit(self, model: Any, training: History) -> None:
        """The name or the annotation of `fit`'s parameter chooses a History or a DataFrame."""
        parameter = next(iter(get_parameters(model.fit).values()), None)
        tokens = set(re.findall(r"\w+", str(parameter)))
        takes_history = isinstance(model, CrossNetworkModel) or tokens & {"history", "History"}
        takes_dataframe = self.passes_dataframe or tokens & {"interactions", "DataFrame"}

        def convert_history(history: History) -> History | pd.DataFrame:
            return history.interactions() if takes_dataframe and not takes_history else history

        # A user's `fit` may modify its History, so all that ranking needs is taken before it.
        fitted = self._select_fitted(training)
        self.sampler = self._create_sampler(training, fitted)
        validation = None if self.is_fitted is None else training.interactions()[~self.is_fitted]
        needs_update = validation is not None and self.validation_history
        if validation is not None and needs_update:
            self.max_validation_count = max(validation["user"].value_counts(), default=0)
        self.limit_to_groups(model, set(self.groups))
        options = {"repeat_items": self.repeat_items, "objective": self.objective}
        with override_training_options(validation_split=validation, **options):
            model.fit(convert_history(fitted))
        if needs_update and hasattr(model, "update_users"):
            model.update_users(convert_history(training))

    def limit_to_groups(self, model: Any, groups: set[str]) -> None:
        if hasattr(model, "trained_groups") and groups <= set(USER_GROUPS):
            model.trained_groups = [group for group in model.trained_groups if group in groups]

    def find_unmet_needs(self, training: History, group: str) -> set[str]:
        is_met = {"time": training.timed, "source": training.has_source, "text": training.has_text}
        is_met |= {"topics": bool(training.topic_variants)}
        is_met |= {"period": training.timed and self.objective is None}
        is_met |= {name: name == group or group not in USER_GROUPS for name in USER_GROUPS}
        return {need for need, met in is_met.items() if not met}

    def request_lists(self, model: Any, queries: pd.DataFrame, k: int) -> pd.DataFrame:
        users = pd.Index(queries["user"]).rename(None)
        if self.sampler:
            return self.sampler.rank_samples(partial(self._score_users, model), queries, k)
        if not hasattr(model, "update_users"):
            k += self.max_validation_count  # it may list those items, which are then dropped
        return model.recommend(users, k=k)

    def request_extra_lists(
        self, model: Any, queries: pd.DataFrame, k: int
    ) -> dict[str, pd.DataFrame]:
        if self.sampled_negatives or not getattr(model, "can_score_seen", False):
            return {}
        return {"unmasked": model.recommend_unmasked(queries["user"], k)}

    def read_lists(self, table: dict[str, Any], known: Known, group: str, k: int) -> FitResult:
        """Under `sampled_negatives`, order each sample as the file orders all items."""
        if not self.sampled_negatives:
            return super().read_lists(table, known, group, k)
        sampler = self._create_sampler(known.training, self._select_fitted(known.training))
        assert sampler is not None
        adapter, queries = copy(self), select_group(known.queries, group)
        adapter.keys, adapter.sampled_negatives = ["user"], None
        users = known._replace(queries=known.queries.drop(columns=QUERY_ITEM).drop_duplicates())
        fit = adapter.read_lists(table, users, group, len(known.candidates))
        lists = sampler.rank_samples(
            partial(sampler.convert_lists_to_scores, fit.lists), queries, k
        )
        is_open = queries["user"].isin(fit.lists["user"]) & sampler.find_reachable(queries)
        length = k if fit.max_k is None else find_exact_length(lists, queries[is_open], k)
        return fit._replace(lists=lists, max_k=length if length < k else None)

    def normalise_lists(
        self, lists: pd.DataFrame, training: History, queries: pd.DataFrame, origin: str, k: int
    ) -> pd.DataFrame:
        """Sampled lists are final: ranking them again would close the gaps of repeated draws."""
        if self.sampled_negatives and len(lists):
            return lists
        return super().normalise_lists(lists, training, queries, origin, k)

    def validate_lists(
        self, lists: pd.DataFrame, known: Known, group: str, origin: str, k: int
    ) -> FitResult:
        if self.sampled_negatives:
            return FitResult(lists, row_counts={LISTED_LABEL: len(lists)})
        return super().validate_lists(lists, known, group, origin, k)

    def filter_by_queries(
        self, lists: pd.DataFrame, training: History, queries: pd.DataFrame, origin: str
    ) -> pd.DataFrame:
        """One file may serve both groups, and users whom the experiment left out."""
        users = training.users.ids
        unknown = lists["user"][~compute_membership_mask(lists["user"], users)]
        variant = describe_spelling_variant(unknown, users.to_series()) if len(unknown) else ""
        if len(unknown) == len(lists) > 0 or (variant and len(unknown) > len(lists) / 2):
            examples = f"Their ids are like {unknown.iloc[0]!r}, and its like {users[0]!r}."
            raise InputError(f"{origin} are not for this experiment's users. {variant or examples}")
        return lists[compute_membership_mask(lists["user"], queries["user"])]

    def find_excluded_rows(self, lists: pd.DataFrame, training: History) -> dict[str, np.ndarray]:
        user, item = training.users.encode(lists["user"]), training.items.encode(lists["item"])
        is_in_catalogue = training.catalogue.encode(lists["item"]) != UNKNOWN
        is_rare, is_seen = is_in_catalogue & (item == UNKNOWN), item != UNKNOWN
        is_seen &= not self.repeat_items
        if is_seen.any():
            is_seen[is_seen] = (
                self._select_history(training).matrix()[user[is_seen], item[is_seen]] > 0
            )
        return {
            "are no candidates, as too few users show in training": is_rare,
            "are no candidates, as training does not show them": ~is_in_catalogue,
            "are items that their user already had": is_seen,
        }

    def count_candidates(self, queries: pd.DataFrame, known: Known) -> np.ndarray:
        history = self._select_history(known.training)
        seen_counts = np.append(np.diff(history.matrix().indptr), 0)  # the last is for UNKNOWN
        seen_counts *= not self.repeat_items
        return len(known.candidates) - seen_counts[history.users.encode(queries["user"])]

    def count_ids(self, column: str, known: Known) -> pd.Series:
        history, column = known.training, "user" if column == "user" else "item"
        ids = (history.users if column == "user" else history.catalogue).ids
        return pd.Series(np.bincount(history.events[column], minlength=len(ids)), ids)

    def is_in_training(self, answers: pd.Series, known: Known) -> np.ndarray:
        return compute_membership_mask(answers, known.training.catalogue.ids)

    def _select_fitted(self, training: History) -> History:
        if self.is_fitted is None:
            return training
        return training.withhold_events(self.is_fitted, self.fit_cutoff)

    def _select_history(self, training: History) -> History:
        """Return the rows that count as the users' history at prediction."""
        return training if self.validation_history else self._select_fitted(training)

    def _create_sampler(self, training: History, fitted: History) -> NegativeSampler | None:
        if not self.sampled_negatives:
            return None
        pool = np.flatnonzero(fitted.item_users) if self.sampling == "with_replacement" else None
        history = training if self.validation_history else fitted
        return NegativeSampler(history, self.sampled_negatives, self.seed, self.repeat_items, pool)

    def _score_users(self, model: Any, users: pd.Index) -> np.ndarray:
        """Return [users, candidates], with -inf for an item that the model does not list."""
        if isinstance(model, CrossNetworkModel):
            return model.score_user_ids(users)
        assert self.sampler is not None
        item_count, origin = len(self.sampler.items), describe_origin(model)
        lists = normalise_list_columns(
            model.recommend(users, k=item_count), ["user", "item"], origin
        )
        lists = rank_lists(lists, ["user"], "item", len(lists) + 1)
        return self.sampler.convert_lists_to_scores(lists, users)


class DataFrameModelAdapter(ItemModelAdapter):
    """For `evaluate_models` and `tune_model`, where a plain class works on DataFrames."""

    passes_dataframe = True
