"""A tuned leave-last-out study by RecBole, in its own environment: rows.csv to recbole.json."""

import json
import sys
from itertools import product
from pathlib import Path

import pandas as pd
import torch
from recbole.config import Config
from recbole.data import create_dataset, data_preparation
from recbole.utils import get_model, get_trainer, init_seed

CONFIG = {
    "data_path": ".",
    "load_col": {"inter": ["user_id", "item_id", "timestamp"]},
    "eval_args": {"split": {"LS": "valid_and_test"}, "order": "TO", "mode": "full"},
    "metrics": ["NDCG"],
    "topk": 10,
    "valid_metric": "NDCG@10",
    "eval_batch_size": 4_000_000,  # by default it scores one user at a time
    "learning_rate": 0.005,
    "use_gpu": False,
}


def main(grids: dict[str, dict[str, list]], epochs: int) -> None:
    """The data is prepared once for each model, and a trial is validated once, at its end."""
    torch.set_num_threads(1)
    rows = pd.read_csv("rows.csv").set_axis(["user_id:token", "item_id:token"], axis=1)
    Path("rows").mkdir()
    rows.assign(**{"timestamp:float": rows.index}).to_csv("rows/rows.inter", sep="\t", index=False)
    scores = {}
    for name, grid in grids.items():
        config = Config(name, "rows", config_dict=CONFIG | {"epochs": epochs})
        train, validation, test = data_preparation(config, create_dataset(config))
        best_score, best_trainer = -1.0, None
        for values in product(*grid.values()):
            for setting, value in zip(grid, values, strict=True):
                config[setting] = value
            init_seed(1, True)
            model = get_model(name)(config, train.dataset)
            trainer = get_trainer(config["MODEL_TYPE"], name)(config, model)
            trainer.fit(train, verbose=False, saved=False)
            score = trainer.evaluate(validation, load_best_model=False)["ndcg@10"]
            if score > best_score:
                best_score, best_trainer = score, trainer
        scores[name] = best_trainer.evaluate(test, load_best_model=False)["ndcg@10"]
    Path("recbole.json").write_text(json.dumps(scores))


if __name__ == "__main__":
    main(**json.loads(sys.argv.pop()))
