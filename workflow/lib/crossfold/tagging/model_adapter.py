"""The training data of tag models, and their adapter to the evaluation."""

from typing import Any, TypedDict

import pandas as pd

from crossfold.core.ids import compute_membership_mask
from crossfold.core.model_config import get_parameters
from crossfold.evaluation.model_adapter import ModelAdapter
from crossfold.evaluation.records import Known
from crossfold.tagging.base import TagModel
from crossfold.tagging.folksonomy import Folksonomy


class TagTrainingData(TypedDict):
    taggings: pd.DataFrame  # user, item, tag and optionally time and label
    items: pd.DataFrame | None  # item and text, only for the items in `taggings`


def build_training_data(
    taggings: pd.DataFrame, labels: dict[str, str], items: pd.DataFrame | None
) -> TagTrainingData:
    if labels:
        taggings = taggings.assign(label=taggings["tag"].map(labels).fillna(taggings["tag"]))
    if items is not None:
        is_tagged = compute_membership_mask(items["item"], taggings["item"])
        items = items[is_tagged].reset_index(drop=True)
    return {"taggings": taggings, "items": None if items is None or items.empty else items}


def has_items_parameter(model: Any) -> bool:
    return "items" in get_parameters(model.fit)


class TagModelAdapter(ModelAdapter):
    cached_folksonomy: tuple[TagTrainingData, Folksonomy] | None = None  # reused by the next fit

    def find_unmet_needs(self, training: TagTrainingData, group: str) -> set[str]:
        is_met = {"time": "time" in training["taggings"], "text": training["items"] is not None}
        return {need for need, met in is_met.items() if not met}

    def count_ids(self, column: str, known: Known) -> pd.Series:
        counts = known.training["taggings"][column].value_counts()
        return counts.add(super().count_ids(column, known), fill_value=0)

    def fit(self, model: Any, training: TagTrainingData) -> None:
        """Fit `model`. If its `fit` takes `items`, pass them, or None if there is no text."""
        if type(model).fit is not TagModel.fit:
            keywords = {"items": training["items"]} if has_items_parameter(model) else {}
            model.fit(training["taggings"], **keywords)
            return
        if self.cached_folksonomy is None or self.cached_folksonomy[0] is not training:
            data = Folksonomy.from_taggings(training["taggings"], training["items"])
            self.cached_folksonomy = training, data
        model.fit_codes(self.cached_folksonomy[1])
