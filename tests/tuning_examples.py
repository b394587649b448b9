"""Models and a fold with known optima, for the tests of tuning."""

from dataclasses import dataclass

import pandas as pd

from crossfold.core.model import Model
from crossfold.core.model_config import ModelConfig
from crossfold.evaluation.records import Fold
from crossfold.evaluation.tuning import tune_settings
from crossfold.tagging.task import TASK
from support import MODELS

QUERIES = pd.DataFrame({"user": ["7"], "item": ["i"]})


BUILT_IN = {
    f"{task}.{name}": ModelConfig(model.reference)
    for task, models in MODELS.items()
    for name, model in models.items()
}


@dataclass(kw_only=True, eq=False)
class Peak(Model):
    """Its hit count rises as `width` nears 30 and `height` nears 7."""

    width: int = 0
    height: int = 0
    search = {"width": list(range(40)), "height": list(range(10))}

    def fit(self, taggings):
        self.truth = taggings

    def recommend(self, queries, k):
        hit_count = len(queries) - abs(self.width - 30) - abs(self.height - 7)
        return self.truth.head(hit_count).assign(rank=1, score=1.0)


def tune_on_synthetic_fold(model, search=None, budget=24, user_count=100, **options):
    truth = pd.DataFrame({"user": map(str, range(user_count)), "item": "i", "tag": "t"})
    fold = Fold({"taggings": truth, "items": None}, truth[["user", "item"]], truth)
    return tune_settings(
        TASK, ModelConfig.from_model(model, search), [fold], budget, seed=1, **options
    )
