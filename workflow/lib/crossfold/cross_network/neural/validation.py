"""The validation score on which training stops."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import torch
from scipy import sparse

from crossfold.core.ids import UNKNOWN
from crossfold.core.ranking import MAX_BLOCK_CELLS
from crossfold.cross_network.neural.sequences import Sequences
from crossfold.errors import InputError
from crossfold.evaluation.measures import ndcg
from crossfold.evaluation.top_k_hits import Top

if TYPE_CHECKING:
    from crossfold.cross_network.neural.base import Scorer, TorchModel

LIST_LENGTH = 50  # long, since few hits make a noisy score
MAX_USER_COUNT = 5000


class Validator:
    """Computes NDCG on the pairs of `held_out`, for a sample of the users who are in `known`."""

    def __init__(self, known: Sequences, held_out: Sequences, repeat_items: bool, seed: int):
        self.known, seen = known, known.matrix
        excluded = sparse.csr_array(seen.shape) if repeat_items else seen
        truth = held_out.matrix > excluded
        users = np.flatnonzero((np.diff(truth.indptr) > 0) & (np.diff(seen.indptr) > 0))
        self.users = np.sort(np.random.default_rng(seed).permutation(users)[:MAX_USER_COUNT])
        self.truth, self.excluded = truth[self.users], excluded[self.users]

    def compute_score(self, score_users: Scorer) -> float:
        step, item_count = max(1, MAX_BLOCK_CELLS // self.known.item_count), self.known.item_count
        blocks = []
        for start in range(0, len(self.users), step):
            scores = score_users(self.users[start : start + step]).clone()
            cells = np.array(self.excluded[start : start + step].nonzero(), np.int64)
            scores[*torch.as_tensor(cells, device=scores.device)] = -torch.inf
            blocks.append(scores.topk(min(LIST_LENGTH, item_count)).indices.numpy(force=True))
        hit = self.truth[np.arange(len(self.users))[:, None], np.concatenate(blocks)].toarray()
        return ndcg.compute_value(Top(hit, np.diff(self.truth.indptr)))


def encode_validation_split(model: TorchModel, table: pd.DataFrame) -> Sequences:
    """Return the rows of `table` whose user and item the model knows."""
    if not isinstance(table, pd.DataFrame) or not {"user", "item"} <= set(table):
        raise InputError("`validation_split` must be a DataFrame with the columns user and item.")
    users, items = model.users.encode(table["user"]), model.items.encode(table["item"])
    rows = np.flatnonzero((users != UNKNOWN) & (items != UNKNOWN))
    data = Sequences(users, items, len(model.users), len(model.items))
    return data.select_rows(rows[np.argsort(users[rows], kind="stable")])
