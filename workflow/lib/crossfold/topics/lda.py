"""Latent Dirichlet allocation, by gensim."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from annotated_types import Ge, Le
from threadpoolctl import threadpool_limits

from crossfold.topics.base import TopicModel
from crossfold.topics.optional import require_gensim
from crossfold.topics.text import Tokens

MIN_UPDATES = 10  # online learning needs this many, so a small corpus gets smaller batches
MAX_BATCH_SIZE = 2000
MAIN_TOPIC_WEIGHT = 0.5  # in fold-in, the share of a post's words that its main topic explains


@dataclass(kw_only=True, eq=False)
class LDA(TopicModel):
    """gensim's online variational LDA, with each post as a document. It uses one thread.

    Args:
        passes: The number of passes over the posts.
    """

    passes: Annotated[int, Ge(1), Le(10**6)] = 1

    def learn(self, posts: Tokens, authors: np.ndarray) -> None:
        require_gensim()
        from gensim.matutils import Sparse2Corpus
        from gensim.models import LdaModel

        rng = np.random.default_rng(self.seed)
        counts = self.lexicon.count_words(posts)
        batch_size = int(np.clip(len(posts) // MIN_UPDATES, 1, MAX_BATCH_SIZE))
        model = LdaModel(
            num_topics=self.topics,
            id2word=dict(enumerate(self.lexicon.words)),
            eta=self.beta,
            chunksize=batch_size,
            eval_every=None,
            passes=self.passes,
            random_state=int(rng.integers(2**32)),
        )
        shuffled = counts[rng.permutation(len(posts))]  # or each batch would be one author's
        with threadpool_limits(1):
            model.update(Sparse2Corpus(shuffled, documents_columns=False))
        self.word_topics = np.ascontiguousarray(model.get_topics().T)
        # An LDA post mixes topics, so one word of another topic must not exclude its main topic.
        frequencies = counts.sum(axis=0)[:, None] / counts.sum()
        mixture = MAIN_TOPIC_WEIGHT * self.word_topics + (1 - MAIN_TOPIC_WEIGHT) * frequencies
        self.log_likelihoods = np.log(mixture)
        self.author_topics = np.zeros((len(self.authors), self.topics), np.int32)
        np.add.at(self.author_topics, (authors, self.assign_encoded(posts, authors)), 1)
