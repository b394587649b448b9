"""ACNRS: the paper's model without time."""

from dataclasses import dataclass

from crossfold.core.settings import NonNegative
from crossfold.cross_network.history import History
from crossfold.cross_network.models.transfer import TopicTransfer


@dataclass(kw_only=True, eq=False)
class ACNRS(TopicTransfer):
    """Eqs. 9 and 10 on the binary matrix R, with every t_i fixed at 1.

    Args:
        shrink: The fraction of the critical penalty, at which the fit is zero, added to lambda.
    """

    shrink: NonNegative = 0.025

    search = TopicTransfer.search | {
        "shrink": [0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.2],
        "gamma": [0.1, 0.3, 1.0, 3.0, 10.0],
    }
    paper_settings = {"gamma": 0.3, "shrink": 0.0}

    def learn(self, history: History) -> None:
        self.learn_transfer(history, self.seen, time_penalty=None)
