"""The paper's model, with the repairs that it needs to converge."""

from dataclasses import dataclass

from crossfold.core.settings import Flag, NonNegative, Positive
from crossfold.cross_network.history import History
from crossfold.cross_network.models.transfer import TopicTransfer
from crossfold.cross_network.profiles import compute_preferences


@dataclass(kw_only=True, eq=False)
class Proposed(TopicTransfer):
    """Eqs. 9 and 10, with t_i, M_S, M_T and V learnt on R^t.

    Args:
        shrink: The fraction of the critical penalty, at which the fit is zero, added to lambda.
        beta: The decay rate of R^t per interval. 0 disables decay.
        learn_time: Whether to learn t_i, or fix it at 1.
        time_penalty: The penalty on each t_i's distance from the users' mean.
    """

    shrink: NonNegative = 0.05
    beta: NonNegative = 0.8
    learn_time: Flag = True
    time_penalty: Positive = 1.0

    search = TopicTransfer.search | {
        "beta": [0.1, 0.2, 0.4, 0.8, 1.6, 3.2],
        "shrink": [0.005, 0.01, 0.025, 0.05, 0.1, 0.2],
        "gamma": [0.1, 0.3, 1.0, 3.0, 10.0],
    }
    setting_needs = TopicTransfer.setting_needs | {"beta": "time"}
    paper_settings = {"beta": 0.8, "gamma": 0.3, "shrink": 0.0}

    def learn(self, history: History) -> None:
        time_penalty = self.time_penalty if self.learn_time else None
        self.learn_transfer(history, compute_preferences(history, self.beta), time_penalty)
