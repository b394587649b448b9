"""The base class of Unified, ACNRS and Proposed, which choose their number of topics."""

from dataclasses import dataclass

from crossfold.core.settings import Positive
from crossfold.cross_network.models.factor_model import FactorModel


@dataclass(kw_only=True, eq=False)
class TopicFactorModel(FactorModel):
    """A factor model that predicts a user's factors from their topics.

    Args:
        topic_ratio: The number of topics, as a multiple of the topic model's `topics`.
    """

    topic_ratio: Positive = 1.0

    needs_source = True
    search = {
        "topic_ratio": [0.25, 0.5, 1.0, 2.0],
        "factors": [8, 15, 30, 60, 120],
        "confidence": [1.0, 3.0, 10.0, 30.0, 100.0, 300.0],
    }
    setting_needs = {"topic_ratio": "topics"}
