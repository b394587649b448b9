"""BLL+MP (Kowald, Lex and Trattner): the user's recent tags, mixed with the item's popular ones."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from annotated_types import Ge, Le
from scipy import sparse

from crossfold.core.matrices import get_row_indices
from crossfold.core.settings import Proportion
from crossfold.tagging.base import TagModel
from crossfold.tagging.folksonomy import Folksonomy, Queries, normalise_row_sums, rows_of


@dataclass(kw_only=True, eq=False)
class BLLMP(TagModel):
    """Base-level learning: a tag's activation is ln of the sum of age^-decay over its uses.

    The softmax that normalises activations undoes the ln, and leaves shares of those sums.

    Args:
        decay: The exponent of the age.
        user_weight: The weight of the user's activations; the item's tag shares get the rest.
    """

    decay: Annotated[float, Ge(0), Le(10)] = 0.5
    user_weight: Proportion = 0.4

    needs_time = True
    search = {
        "decay": [0.05, 0.1, 0.2, 0.35, 0.5, 1.0, 2.0],
        "user_weight": [0.1, 0.2, 0.3, 0.4, 0.5, 0.65, 0.8, 0.9],
    }
    paper_settings = {"user_weight": 0.5}
    inference_settings = ("decay", "user_weight")
    needs_seed = False

    def learn(self, data: Folksonomy) -> None:
        self.user_posts = data.build_user_posts()
        self.post_tags = data.post_tags
        self.time = data.time
        self.item_shares = normalise_row_sums(data.item_tags())

    def score(self, queries: Queries) -> sparse.csr_array:
        posts = rows_of(self.user_posts, queries.user)
        age = np.abs(queries.time[get_row_indices(posts)] - self.time[posts.indices]) + 1.0
        posts.data = age**-self.decay
        by_user = normalise_row_sums(posts @ self.post_tags)
        by_item = rows_of(self.item_shares, queries.item)
        return self.user_weight * by_user + (1 - self.user_weight) * by_item
