"""The most popular tags of the user, of the item, and of both."""

from dataclasses import dataclass

from scipy import sparse

from crossfold.core.settings import Proportion
from crossfold.tagging.base import TagModel
from crossfold.tagging.folksonomy import Folksonomy, Queries, normalise_row_sums, rows_of


@dataclass(kw_only=True, eq=False)
class PopularUser(TagModel):
    """Scores a tag by its share of the user's taggings."""

    needs_seed = False

    def learn(self, data: Folksonomy) -> None:
        self.user_shares = normalise_row_sums(data.user_tags())

    def score(self, queries: Queries) -> sparse.csr_array:
        return rows_of(self.user_shares, queries.user)


@dataclass(kw_only=True, eq=False)
class PopularItem(TagModel):
    """Scores a tag by its share of the item's taggings."""

    needs_seed = False

    def learn(self, data: Folksonomy) -> None:
        self.item_shares = normalise_row_sums(data.item_tags())

    def score(self, queries: Queries) -> sparse.csr_array:
        return rows_of(self.item_shares, queries.item)


@dataclass(kw_only=True, eq=False)
class PopularMix(TagModel):
    """Scores a tag by a weighted mean of its shares of the user's and the item's taggings.

    Args:
        user_weight: The weight of the user's share; the item's gets the rest.
    """

    user_weight: Proportion = 0.4

    search = {"user_weight": [step / 25 for step in range(1, 25)]}
    inference_settings = ("user_weight",)
    needs_seed = False

    def learn(self, data: Folksonomy) -> None:
        self.user_shares = normalise_row_sums(data.user_tags())
        self.item_shares = normalise_row_sums(data.item_tags())

    def score(self, queries: Queries) -> sparse.csr_array:
        by_user = rows_of(self.user_shares, queries.user)
        by_item = rows_of(self.item_shares, queries.item)
        return self.user_weight * by_user + (1 - self.user_weight) * by_item
