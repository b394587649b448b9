"""Fitting models, and validating and normalising their lists or another tool's."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from crossfold.core.ids import compute_membership_mask, convert_ids_to_text
from crossfold.core.importing import import_reference
from crossfold.core.list_scores import check_score_column, parse_rank_and_score
from crossfold.core.ranking import rank_entries
from crossfold.data.id_overlap import describe_spelling_variant
from crossfold.errors import InputError
from crossfold.evaluation.internal_indices import check_not_indices
from crossfold.evaluation.records import LISTED_LABEL, FitResult, Known, select_group
from crossfold.evaluation.task import Task

MIN_TRUNCATED_SHARE = 0.1  # of a file's lists that have its maximum length, if a top k cut them


class ModelAdapter:
    """Calls a task's models, and applies the task's rules to their lists."""

    def __init__(self, task: Task) -> None:
        self.keys, self.answer = list(task.keys), task.answer

    def limit_to_groups(self, model: Any, groups: set[str]) -> None:
        """Declare before a trial's fit that only `groups` will be queried."""

    def find_unmet_needs(self, training: Any, group: str) -> set[str]:
        """Return the values of a model's `setting_needs` that this data and group lack."""
        return set()

    def fit(self, model: Any, training: Any) -> None:
        model.fit(training)

    def request_lists(self, model: Any, queries: pd.DataFrame, k: int) -> pd.DataFrame:
        return model.recommend(queries.copy(), k=k)

    def request_extra_lists(
        self, model: Any, queries: pd.DataFrame, k: int
    ) -> dict[str, pd.DataFrame]:
        """Return, by name, any further lists that the task's measures need."""
        return {}

    def read_lists(self, table: dict[str, Any], known: Known, group: str, k: int) -> FitResult:
        """Read and check another tool's lists, and set `max_k` if the tool truncated them."""
        from crossfold.data.datasets import read_table

        lists = read_table(table, f"{self.answer}_lists")[0]
        check_score_column(lists, self.keys, table)
        fit = self.validate_lists(lists, known, group, f"The lists in {table['path']}", k)
        lengths = lists.groupby(self.keys)[self.answer].nunique().reset_index(name="length")
        longest = lengths[lengths["length"] == lengths["length"].max()]
        if len(longest) < max(2, MIN_TRUNCATED_SHARE * len(lengths)):
            return fit
        length = int(longest["length"].iloc[0])
        is_complete = length >= k or np.all(length >= self.count_candidates(longest, known))
        return fit if is_complete else fit._replace(max_k=length)

    def count_candidates(self, queries: pd.DataFrame, known: Known) -> np.ndarray:
        """Return the number of answers that each query's list could hold."""
        return np.full(len(queries), len(known.candidates))

    def count_ids(self, column: str, known: Known) -> pd.Series:
        """Return each valid id of a key or answer column, with its row count in training, or 0."""
        ids = known.candidates if column == self.answer else known.queries[column].unique()
        return pd.Series(0, ids)

    def filter_by_queries(
        self, lists: pd.DataFrame, training: Any, queries: pd.DataFrame, origin: str
    ) -> pd.DataFrame:
        """Return the rows of `lists` for `queries`. Raise InputError for any other query."""
        unexpected = lists[self.keys].drop_duplicates().merge(queries[self.keys], how="left_anti")
        if len(unexpected):
            example = " and ".join(f"{key} {value!r}" for key, value in unexpected.iloc[0].items())
            hints = [describe_spelling_variant(unexpected[key], queries[key]) for key in self.keys]
            raise InputError(
                f"{origin} answer {len(unexpected)} queries that were not asked for, such as "
                f"{example}. {next(filter(None, hints), 'Answer the queries of this split.')}"
            )
        return lists

    def find_excluded_rows(self, lists: pd.DataFrame, training: Any) -> dict[str, np.ndarray]:
        """Return disjoint masks of the rows to drop, keyed by a cause that starts with "are"."""
        return {}

    def is_in_training(self, answers: pd.Series, known: Known) -> np.ndarray:
        return compute_membership_mask(answers, known.candidates)

    def normalise_lists(
        self, lists: pd.DataFrame, training: Any, queries: pd.DataFrame, origin: str, k: int
    ) -> pd.DataFrame:
        lists = normalise_list_columns(lists, [*self.keys, self.answer], origin)
        lists = self.filter_by_queries(lists, training, queries, origin)
        return self._select_top_k(lists, training, k)[0]

    def build_lists(self, model: Any, training: Any, queries: pd.DataFrame, k: int) -> pd.DataFrame:
        lists = self.request_lists(model, queries, k)
        return self.normalise_lists(lists, training, queries, describe_origin(model), k)

    def validate_lists(
        self, lists: pd.DataFrame, known: Known, group: str, origin: str, k: int
    ) -> FitResult:
        """Normalise `lists` and count the dropped rows. Raise InputError for mismatched ids."""
        lists = normalise_list_columns(lists, [*self.keys, self.answer], origin)
        for column in *self.keys, self.answer:
            count_ids = partial(self.count_ids, column, known)
            check_not_indices(lists[column], count_ids, origin, column == self.answer)
        queries = select_group(known.queries, group)
        lists = self.filter_by_queries(lists, known.training, queries, origin)
        answers, noun = lists[self.answer], self.answer
        is_known = self.is_in_training(answers, known)
        if not is_known.all():
            _reject_reformatted_numbers(answers, is_known, known, f"{origin} spell their {noun}s")
        if len(answers) and not is_known.any():
            example = f"They have {answers.iloc[0]!r}, and training has {known.candidates[0]!r}."
            raise InputError(
                f"{origin} have {len(answers):,} {noun}s, and training shows none of them. "
                f"{describe_spelling_variant(answers, known.candidates.to_series()) or example}"
            )
        top_k, rows = self._select_top_k(lists, known.training, k)
        unknown = (~compute_membership_mask(top_k[noun], known.candidates)).sum()
        if unknown > len(top_k) / 2:
            rows[f"are {noun}s that training does not have"] = int(unknown)
        return FitResult(top_k, row_counts={LISTED_LABEL: len(lists), **rows})

    def _select_top_k(
        self, lists: pd.DataFrame, training: Any, k: int
    ) -> tuple[pd.DataFrame, dict[str, int]]:
        excluded = self.find_excluded_rows(lists, training)
        kept = lists[~np.any([*excluded.values(), np.zeros(len(lists), bool)], axis=0)]
        counts = {f"{cause}, and were dropped": int(rows.sum()) for cause, rows in excluded.items()}
        return rank_lists(kept, self.keys, self.answer, k), counts


def create_adapter(task: Task, options: Mapping[str, Any] | None = None) -> Any:
    return import_reference(task.lister)(task, **options or {})


def _reject_reformatted_numbers(
    answers: pd.Series, is_known: np.ndarray, known: Known, subject: str
) -> None:
    """Raise InputError if numeric ids were reformatted, as 7 to 7.0. Others may differ in case."""
    is_number = answers.str.fullmatch(r"\d+(\.0+)?")
    numbers = answers[~is_known & is_number]
    variant = describe_spelling_variant(numbers, known.candidates.to_series())
    if variant and len(numbers) > max((is_known & is_number).sum(), len(answers) / 10):
        raise InputError(f"{subject} otherwise than training. {variant}")


def describe_origin(model: Any) -> str:
    return f"The lists of {type(model).__name__}"


def normalise_list_columns(lists: pd.DataFrame, ids: list[str], origin: str) -> pd.DataFrame:
    """Return the `ids` columns as text, with `score` and `rank`, of which `lists` needs one."""
    if not isinstance(lists, pd.DataFrame):
        raise InputError(f"{origin} must be a table, not a {type(lists).__name__}.")
    if lists.empty:
        lists = pd.DataFrame(columns=[*ids, "score"])
    if not set(ids) <= set(lists) or not {"score", "rank"} & set(lists):
        raise InputError(
            f"{origin} need the columns {', '.join(ids)} and score or rank, "
            f"but have {', '.join(map(str, lists))}."
        )
    table = pd.DataFrame({column: convert_ids_to_text(lists[column], origin) for column in ids})
    table = table.join(parse_rank_and_score(lists, table[ids[:-1]], origin))
    for score in table["score"][~(table["score"] < np.inf)]:
        raise InputError(f"{origin} have the `score` {score}, which is not a finite number.")
    return table[np.isfinite(table["score"])]


def rank_lists(lists: pd.DataFrame, keys: list[str], answer: str, k: int) -> pd.DataFrame:
    """Return each query's `k` best distinct answers: by score, then rank, then id as text."""
    query = lists.groupby(keys).ngroup().to_numpy()
    codes, answers = lists[answer].factorize(sort=True)
    if not np.diff(np.sort(query * len(answers) + codes)).all():
        lists = lists.sort_values(["score", "rank"], ascending=[False, True])
        return rank_lists(lists.drop_duplicates([*keys, answer]), keys, answer, k)
    tie_break = lists["rank"].to_numpy() * len(answers) + codes
    kept, rank = rank_entries(query, tie_break, lists["score"].to_numpy(), k)
    top_k = lists.take(kept).reset_index(drop=True).assign(rank=rank)
    return top_k[[*keys, "rank", answer, "score"]]
