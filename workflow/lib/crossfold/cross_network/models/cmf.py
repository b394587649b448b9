"""Collective matrix factorisation (Singh and Gordon, 2008), for implicit feedback."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from crossfold.core.matrices import scale_matrix
from crossfold.core.settings import Positive
from crossfold.cross_network.history import History
from crossfold.cross_network.models.als import CG_STEPS, ImplicitFeedback, initialise_factors
from crossfold.cross_network.models.ials import UPDATE_STEP_COUNT
from crossfold.cross_network.models.source_model import SourceFactorModel, is_nonempty


class Relation(NamedTuple):
    """One matrix's part of the loss. Its columns' factors are scaled by sqrt(`weight`)."""

    preferences: sparse.csr_array
    weight: float
    confidence: float
    penalty: float

    def build_feedback(self, users: np.ndarray) -> ImplicitFeedback:
        feedback = ImplicitFeedback.from_preferences(self.preferences[users], self.confidence)
        return ImplicitFeedback(feedback.targets * self.weight**0.5, feedback.weights)


class UserGroup(NamedTuple):
    """The users who have rows in the same relations."""

    users: np.ndarray
    relation_indices: list[int]
    feedback: ImplicitFeedback
    penalty: float


@dataclass(kw_only=True, eq=False)
class CMF(SourceFactorModel):
    """The iALS losses of the target and of the source, with one factor vector per user.

    A user's empty row is missing, not zero. A user with no rows gets the target's mean vector.

    Args:
        source_weight: The weight of the source's loss, relative to the target's.
    """

    source_weight: Positive = 1.0

    search = SourceFactorModel.search | {"source_weight": [0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0]}

    def learn(self, history: History) -> None:
        self.fit_source_columns(history)
        target, source = (
            self.build_preferences(history),
            self.source_columns.encode_history(history),
        )
        self.loss_parameters = self.choose_loss_parameters(target, self.is_decayed(history))
        self.source_parameters = self.choose_loss_parameters(source[is_nonempty(source)])
        relations = self._build_relations(target, source)
        groups = list(iter_user_groups(relations))
        members = [np.flatnonzero(is_nonempty(each.preferences)) for each in relations]
        by_column = [
            each.build_feedback(users).transpose_cells()
            for each, users in zip(relations, members, strict=True)
        ]
        rng = np.random.default_rng(self.seed)
        columns = [initialise_factors(m.shape[1], self.factors, rng) for m in (target, source)]
        rows = np.zeros((len(self.users), self.factors), np.float32)
        for _ in range(self.passes):
            self._solve_groups(groups, rows, columns, CG_STEPS)
            for index, relation in enumerate(relations):
                columns[index] = by_column[index].solve_rows(
                    columns[index], rows[members[index]], relation.penalty, threads=self.threads
                )
        self.item_factors, self.source_factors = columns
        mean = rows[members[0]].sum(axis=0) / max(len(members[0]), 1)
        rows[~(is_nonempty(target) | is_nonempty(source))] = mean
        self._solve_groups(groups, rows, columns, UPDATE_STEP_COUNT)
        self.user_factors = rows

    def solve_users(self, history: History) -> None:
        matrices = self.build_preferences(history), self.source_columns.encode_history(history)
        groups = list(iter_user_groups(self._build_relations(*matrices)))
        columns = [self.item_factors, self.source_factors]
        self._solve_groups(groups, self.user_factors, columns, UPDATE_STEP_COUNT)

    def encode_sources(self, source: sparse.csr_array) -> np.ndarray:
        columns = self.source_factors / np.float32(self.source_weight**0.5)
        return self.fold_in(source, columns, *self.source_parameters)

    def _build_relations(
        self, target: sparse.csr_array, source: sparse.csr_array
    ) -> list[Relation]:
        return [
            Relation(target, 1.0, *self.loss_parameters),
            Relation(source, self.source_weight, *self.source_parameters),
        ]

    def _solve_groups(
        self, groups: list[UserGroup], rows: np.ndarray, columns: list[np.ndarray], steps: int
    ) -> None:
        for users, indices, feedback, penalty in groups:
            stacked = np.vstack([columns[index] for index in indices])
            rows[users] = feedback.solve_rows(
                rows[users], stacked, penalty, None, self.threads, steps
            )


def iter_user_groups(relations: list[Relation]) -> Iterator[UserGroup]:
    has_rows = np.array([is_nonempty(relation.preferences) for relation in relations])
    for pattern in [True, True], [True, False], [False, True]:
        users, indices = (
            np.flatnonzero(np.equal(has_rows.T, pattern).all(axis=1)),
            np.flatnonzero(pattern),
        )
        if len(users):
            parts = [relations[index] for index in indices]
            evidence = sparse.hstack([p.preferences[users] * p.confidence for p in parts], "csr")
            scales = np.concatenate([np.full(p.preferences.shape[1], p.weight**0.5) for p in parts])
            feedback = ImplicitFeedback.from_preferences(evidence, 1.0)
            targets = scale_matrix(feedback.targets, columns=scales)
            penalty = sum(part.weight * part.penalty for part in parts)
            yield UserGroup(
                users, list(indices), ImplicitFeedback(targets, feedback.weights), penalty
            )
