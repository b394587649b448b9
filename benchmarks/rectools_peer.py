"""A rolling evaluation by RecTools, in its own environment: from events.csv to rectools.csv."""

import json
import sys
from datetime import timedelta
from typing import Self

import pandas as pd
from implicit.cpu.als import AlternatingLeastSquares
from implicit.nearest_neighbours import CosineRecommender
from rectools import metrics, models
from rectools.dataset import Dataset
from rectools.model_selection import TimeRangeSplitter, cross_validate
from threadpoolctl import threadpool_limits


class ALS(models.ImplicitALSWrapperModel):
    def fit(self, dataset: Dataset) -> Self:
        with threadpool_limits(1, "blas"):  # as implicit advises, since it has threads of its own
            return super().fit(dataset)


def main(days: int, cutoffs: int, k: int, **settings: float) -> None:
    events = pd.read_csv("events.csv").rename(columns={"user": "user_id", "item": "item_id"})
    events = events.assign(datetime=pd.to_datetime(events.pop("time"), unit="s"), weight=1.0)
    factors = AlternatingLeastSquares(
        settings["factors"],
        settings["penalty"],
        settings["weight"],
        iterations=settings["passes"],
        random_state=1,
    )
    results = cross_validate(
        Dataset.construct(events),
        TimeRangeSplitter(f"{days}D", cutoffs, filter_cold_items=False),
        {"recall": metrics.Recall(k), "precision": metrics.Precision(k), "ndcg": metrics.NDCG(k)},
        {
            "timepop": models.PopularModel(period=timedelta(days)),
            "itemknn": models.ImplicitItemKNNWrapperModel(
                CosineRecommender(settings["neighbours"])
            ),
            "ease": models.EASEModel(settings["ridge"]),
            "timemf": ALS(factors),
        },
        k=k,
        filter_viewed=True,
    )
    sizes = pd.DataFrame(results["splits"])[["i_split", "test_users"]]
    pd.DataFrame(results["metrics"]).merge(sizes).to_csv("rectools.csv", index=False)


if __name__ == "__main__":
    main(**json.loads(sys.argv[1]))
