"""Twitter-LDA (Zhao et al., ECIR 2011)."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

import numpy as np
from annotated_types import Ge, Le
from tqdm import tqdm

from crossfold.topics.base import Prior, TopicModel
from crossfold.topics.text import Tokens

if TYPE_CHECKING:
    from crossfold.topics.gibbs import GibbsSampler


@dataclass(kw_only=True, eq=False)
class TwitterLDA(TopicModel):
    """One topic for each post; each word comes from that topic or from a background.

    Args:
        sweeps: The number of Gibbs sweeps.
        background_beta: The Dirichlet prior on the background's words.
        gamma: The prior on the choice between background and topic.
        shards: The number of shards sampled in parallel. 1 is exact; None sets it by corpus size.

    >>> import pandas as pd
    >>> posts = pd.DataFrame({"user": [1, 2] * 20, "text": ["green tea", "jazz sax"] * 20})
    >>> model = TwitterLDA(topics=2).fit(posts)
    >>> tea, green, jazz = model.distributions(["tea", "green", "jazz sax"]).argmax(axis=1)
    >>> print(tea == green, tea == jazz)
    True False
    """

    sweeps: Annotated[int, Ge(1), Le(10**6)] = 100
    background_beta: Prior = 0.01
    gamma: Prior = 20.0
    shards: Annotated[int, Ge(1), Le(64)] | None = None

    def learn(self, posts: Tokens, authors: np.ndarray) -> None:
        sampler = self.create_sampler(posts, authors)
        name = type(self).__name__
        for _ in tqdm(range(self.sweeps), name, unit="sweep", disable=None, delay=2, leave=False):
            sampler.run_sweep(self.threads)
        self.word_topics, self.author_topics = sampler.word_topics, sampler.author_topics
        # P(word | topic) with the word's origin, topic or background, summed out.
        topical = self.word_topics + self.beta
        background = sampler.background[:, None] + self.background_beta
        origins = np.array([self.word_topics.sum(), sampler.background.sum()]) + self.gamma
        mixture = origins[0] * topical / topical.sum(axis=0)
        mixture += origins[1] * background / background.sum()
        self.log_likelihoods = np.log(mixture / origins.sum()).astype(np.float32)

    def create_sampler(self, posts: Tokens, authors: np.ndarray) -> GibbsSampler:
        """Create a randomly initialised sampler for the result of `prepare_corpus`."""
        from crossfold.topics.gibbs import GibbsSampler  # only fitting imports numba
        from crossfold.topics.kernels import Priors

        priors = Priors(*map(float, (self.alpha, self.beta, self.background_beta, self.gamma)))
        return GibbsSampler(
            posts, authors, len(self.authors), int(self.topics), priors, self.seed, self.shards
        )
