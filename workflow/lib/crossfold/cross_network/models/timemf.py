"""TimeMF: matrix factorisation of the time-aware preferences."""

from dataclasses import dataclass

from scipy import sparse

from crossfold.core.settings import Count, NonNegative
from crossfold.cross_network.history import History
from crossfold.cross_network.models.ials import IALS
from crossfold.cross_network.profiles import compute_preferences


@dataclass(kw_only=True, eq=False)
class TimeMF(IALS):
    """Eq. 3 on R^t, with unobserved pairs as zeros of low weight.

    Args:
        factors: The length of a factor vector.
        beta: The decay rate of R^t per interval. 0 disables decay.
    """

    factors: Count = 60
    beta: NonNegative = 0.4

    search = {
        "beta": [0.0, 0.1, 0.2, 0.4, 0.8, 1.6, 3.2],
        "shrink": [0.0125, 0.025, 0.05, 0.1, 0.2, 0.4, 0.8],
        "factors": [30, 60, 120, 200, 380],
        "confidence": [3.0, 10.0, 25.0, 50.0, 100.0, 300.0],
    }
    setting_needs = {"beta": "time"}
    paper_settings = {"beta": 0.8, "shrink": 0.0, "confidence": 10.0}

    def build_preferences(self, history: History) -> sparse.csr_array:
        return compute_preferences(history, self.beta)

    def is_decayed(self, history: History) -> bool:
        return history.timed and self.beta > 0
