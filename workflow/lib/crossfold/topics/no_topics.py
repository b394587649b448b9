"""A lexicon with no topics, for when no model reads them or there is no text."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np

from crossfold.core.ids import Vocabulary
from crossfold.topics.base import TopicModel
from crossfold.topics.text import Lexicon, Tokens


@dataclass(kw_only=True, eq=False)
class NoTopics(TopicModel):
    """Learns the same words as any topic model, and gives every text the same single topic."""

    topics: int = 1

    def fit_tokens(self, tokens: Tokens, authors: Iterable[object]) -> Self:
        self.lexicon, self.authors = Lexicon.from_tokens(tokens), Vocabulary.from_ids([])
        self.word_topics = self.log_likelihoods = np.zeros((len(self.lexicon), 1), np.float32)
        self.author_topics = np.zeros((0, 1))
        self.variants = [type(self)().fit_tokens(tokens, authors) for _ in self.ratios]
        return self

    def distributions(self, texts: Iterable[str]) -> np.ndarray:
        return np.ones((len(list(texts)), 1))
