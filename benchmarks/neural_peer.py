"""Train a peer on train.csv, in its own environment, and write its learning curve to curve.json.

A point of the curve is the CPU time of training so far, and NDCG on validation.csv. Reading the
data, building the model and scoring are not timed.
"""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch


class LearningCurve:
    def __init__(self, k: int, target: float, max_seconds: float, stop_after: int) -> None:
        self.k, self.target, self.max_seconds, self.stop_after = k, target, max_seconds, stop_after
        self.validation, self.points = pd.read_csv("validation.csv"), []
        self.seconds = self.start_time = 0.0

    def start_epoch(self) -> None:
        self.start_time = time.process_time()

    def finish_epoch(self, build_lists: Callable[[Any, int], pd.DataFrame]) -> bool:
        """Add a point, and return whether to stop."""
        self.seconds += time.process_time() - self.start_time
        hits = build_lists(self.validation["user"].to_numpy(), self.k).merge(self.validation)
        score = (1 / np.log2(hits["rank"] + 1)).sum() / len(self.validation)
        self.points.append((self.seconds, score))
        Path("curve.json").write_text(json.dumps(self.points))
        is_stalled = np.argmax([s for _, s in self.points]) < len(self.points) - self.stop_after
        return bool(score >= self.target or self.seconds > self.max_seconds or is_stalled)


def train_rectools(rows: pd.DataFrame, curve: LearningCurve, settings: dict[str, Any]) -> None:
    from pytorch_lightning import Callback, Trainer
    from rectools.dataset import Dataset
    from rectools.models import SASRecModel

    rows = rows.assign(datetime=pd.to_datetime(rows.index, unit="s"), weight=1.0)
    dataset = Dataset.construct(rows.rename(columns={"user": "user_id", "item": "item_id"}))

    def build_lists(users: np.ndarray, k: int) -> pd.DataFrame:
        model.is_fitted = True
        lists = model.recommend(users, dataset, k, True, on_unsupported_targets="ignore")
        return lists.rename(columns={"user_id": "user", "item_id": "item"})

    class Recorder(Callback):
        def on_train_epoch_start(self, trainer: Trainer, module: Any) -> None:
            module.train().requires_grad_()
            curve.start_epoch()

        def on_train_epoch_end(self, trainer: Trainer, module: Any) -> None:
            trainer.should_stop = curve.finish_epoch(build_lists)

    def create_trainer() -> Trainer:
        options = {"logger": False, "enable_checkpointing": False, "enable_progress_bar": False}
        return Trainer(accelerator="cpu", max_epochs=1000, callbacks=Recorder(), **options)

    model = SASRecModel(get_trainer_func=create_trainer, **settings)
    model.fit(dataset)


def train_recbole(rows: pd.DataFrame, curve: LearningCurve, settings: dict[str, Any]) -> None:
    from recbole.config import Config
    from recbole.data import create_dataset, data_preparation
    from recbole.data.interaction import Interaction
    from recbole.trainer import Trainer
    from recbole.utils import get_model
    from scipy.sparse import dok_matrix

    dok_matrix._update = lambda matrix, cells: matrix._dict.update(cells)  # gone in SciPy 1.13
    Path("rows").mkdir(exist_ok=True)
    header = ["user_id:token", "item_id:token", "timestamp:float"]
    rows.assign(time=rows.index).to_csv("rows/rows.inter", sep="\t", header=header, index=False)
    name = settings.pop("model")
    settings |= {"data_path": ".", "use_gpu": False, "load_col": None}
    settings["eval_args"] = {"split": {"RS": [1, 0, 0]}, "order": "TO", "mode": "full"}
    config = Config(name, "rows", config_dict=settings)
    dataset = create_dataset(config)
    loader = data_preparation(config, dataset)[0]
    model = get_model(name)(config, loader.dataset)
    trainer = Trainer(config, model)
    items = rows["item"].astype(str).map(dataset.field2token_id["item_id"])
    histories = items.groupby(rows["user"]).agg(list)

    @torch.no_grad()
    def build_lists(users: np.ndarray, k: int) -> pd.DataFrame:
        length = config["MAX_ITEM_LIST_LENGTH"]
        latest = [torch.tensor(history[-length:]) for history in histories[users]]
        batch = {
            "user_id": dataset.token2id("user_id", users.astype(str)),
            "item_id_list": torch.nn.utils.rnn.pad_sequence(latest, batch_first=True),
            "item_length": list(map(len, latest)),
        }
        scores = model.eval().full_sort_predict(Interaction(batch)).view(len(users), -1)
        for row, history in zip(scores, histories[users], strict=True):
            row[[0, *history]] = -torch.inf
        top_k = dataset.id2token("item_id", scores.topk(k).indices).astype(int)
        ranks = np.tile(np.arange(1, k + 1), len(users))
        return pd.DataFrame({"user": users.repeat(k), "item": top_k.ravel(), "rank": ranks})

    while True:
        curve.start_epoch()
        trainer._train_epoch(loader, len(curve.points))
        if curve.finish_epoch(build_lists):
            return


def main(peer: str, settings: dict[str, Any], seed: int, **limits: Any) -> None:
    torch.set_num_threads(1)
    torch.manual_seed(seed)
    np.random.seed(seed)
    train = {"RecTools": train_rectools, "RecBole": train_recbole}[peer]
    train(pd.read_csv("train.csv"), LearningCurve(**limits), settings)


if __name__ == "__main__":
    main(**json.loads(sys.argv.pop()))  # RecBole would parse the argument as its own
