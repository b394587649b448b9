"""Two baselines that tag an item from its text."""

from dataclasses import dataclass

from scipy import sparse

from crossfold.core.settings import Count, NonNegative, Positive
from crossfold.tagging.base import TagModel
from crossfold.tagging.folksonomy import Folksonomy, Queries, scale_and_prune
from crossfold.tagging.text.tag_matching import TagMatcher, compute_mention_precision
from crossfold.tagging.text.tf_idf import TfIdfVectoriser, find_nearest_rows
from crossfold.tagging.text.tokenised_texts import TokenisedTexts


@dataclass(kw_only=True, eq=False)
class TextKNN(TagModel):
    """The items with the most similar TF-IDF vectors vote for their tags.

    Args:
        neighbours: The number of items that vote.
        power: A vote's weight is cosine^power.
    """

    neighbours: Count = 200
    power: Positive = 2.0

    needs_text = True
    search = {
        "neighbours": [10, 20, 60, 120, 200, 500, 1000],
        "power": [0.5, 1.0, 2.0, 3.0, 4.0, 6.0],
    }
    inference_settings = ("neighbours", "power")
    needs_seed = False

    def learn(self, data: Folksonomy) -> None:
        tokens = TokenisedTexts.from_texts(data.item_texts())
        self.texts, self.vectoriser = data.item_texts(), TfIdfVectoriser.from_texts(tokens)
        self.index = self.vectoriser.transform_texts(tokens).T.tocsr()
        self.item_shares = data.compute_item_shares()

    def score(self, queries: Queries) -> sparse.csr_array:
        similarity = self.compute_shared(self._find_neighbours, queries, "power")
        return similarity.power(self.power) @ self.item_shares

    def _find_neighbours(self, queries: Queries) -> sparse.csr_array:
        vectors = self.compute_shared(self._compute_query_vectors, queries, "neighbours", "power")
        return find_nearest_rows(vectors, self.index, self.neighbours)

    def _compute_query_vectors(self, queries: Queries) -> sparse.csr_array:
        return self.vectoriser.transform_texts(TokenisedTexts.from_texts(queries.texts(self.texts)))


@dataclass(kw_only=True, eq=False)
class TextMatch(TagModel):
    """Scores the tags that the text mentions by the training precision of such mentions.

    Three precisions are added: of exact mentions, inflected ones, and inflected ones in the title.

    Args:
        slack: The number of pseudo-posts at the mean precision that smooth each tag's.
        title_weight: The weight of the precision of mentions in the title.
    """

    slack: Positive = 4.0
    title_weight: NonNegative = 1.0

    needs_text = True
    search = {
        "slack": [0.25, 1.0, 4.0, 16.0, 64.0],
        "title_weight": [0.0, 0.25, 0.5, 1.0, 2.0, 4.0, 8.0],
    }
    inference_settings = ("title_weight",)
    needs_seed = False

    def learn(self, data: Folksonomy) -> None:
        self.texts = data.item_texts()
        self.tag_matcher, mentions = data.compute_cached(_find_item_mentions)
        self.rates = {
            kind: compute_mention_precision(matrix[data.item], data.post_tags, self.slack)
            for kind, matrix in mentions.items()
        }

    def score(self, queries: Queries) -> sparse.csr_array:
        mentions = self.compute_shared(self._find_query_mentions, queries, "title_weight")
        scores = {key: scale_and_prune(m, columns=self.rates[key]) for key, m in mentions.items()}
        return scores["exact"] + scores["inflected"] + self.title_weight * scores["in_title"]

    def _find_query_mentions(self, queries: Queries) -> dict[str, sparse.csr_array]:
        tokens = TokenisedTexts.from_texts(queries.texts(self.texts))
        return self.tag_matcher.find_mentions(tokens).to_indicators()


def _find_item_mentions(data: Folksonomy) -> tuple[TagMatcher, dict[str, sparse.csr_array]]:
    matcher, tokens = TagMatcher(data.spellings()), TokenisedTexts.from_texts(data.item_texts())
    return matcher, matcher.find_mentions(tokens).to_indicators()
