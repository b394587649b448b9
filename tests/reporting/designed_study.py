"""A tuned study of files whose leaders and verdicts are known by construction."""

import random

import pandas as pd

from support import small_networks

MODEL_SOURCE = '''
import random

import pandas as pd


class Oracle:
    """Lists the true tag for a fixed share of the users, at <a fixed> rank."""

    needs_seed = False

    def __init__(self, shares=(), salt="", rank=1):
        self.shares, self.salt, self.rank = shares, salt, rank

    def fit(self, taggings):
        self.tags = sorted(set(taggings["tag"]))

    def recommend(self, queries, k):
        rows = []
        for user, item in zip(queries["user"], queries["item"]):
            dataset, number = map(int, item.split("-"))
            is_hit = random.Random(user + self.salt).random() * 100 < self.shares[dataset]
            first = number - self.rank + 1 if is_hit else number + 1
            rows += [(user, item, self.tags[(first + n) % len(self.tags)], 9 - n) for n in range(6)]
        return pd.DataFrame(rows, columns=["user", "item", "tag", "score"])
'''
TITLE = "<script>document.title = 'run'</script> & 100%"
TAGS = sorted(
    ["=1+1", "=sum(a1)", "@x", "+x", "-2+3", "<img src=x onerror=alert(1)>", r"$\nope{_%"]
)
DATASETS = ["books", "films", "songs"]
USER_COUNT = 300
# The percentage of users with a hit on each of DATASETS. Models with one salt hit the same users.
MODELS = {
    "alpha": {"settings": {"shares": [70, 72, 50], "salt": "a"}, "search": {"rank": [4, 1, 5]}},
    "twin": {"settings": {"shares": [35, 71, 48], "salt": "a"}},
    "beta": {"settings": {"shares": [45, 50, 80], "salt": "b"}},
    "clone": {"settings": {"shares": [43, 48, 76], "salt": "b"}},
    "weak": {"settings": {"shares": [20, 20, 15], "salt": "a"}},
    "late": {"settings": {"shares": [100, 100, 100], "rank": 3}},
}
STUDY = {
    "title": TITLE,
    "trials": 3,
    "seeds": 1,
    "tagging": {
        "metric": "mrr@3",
        "metrics": ["hit_rate@1"],
        "datasets": {
            name: {"path": f"{name}.csv", "test": f"{name}-test.csv"} for name in DATASETS
        },
        "models": [{"name": n, "class": "oracle.py:Oracle"} | m for n, m in MODELS.items()],
        "repeats": 1,
        "claims": [
            {"model": "alpha", "beats": "weak", "primary": True},
            {"model": "weak", "beats": "alpha", "primary": True},
            {"model": "clone", "equals": "beta", "primary": True},
            {"model": "alpha", "beats": "beta", "primary": True},
            {"model": "alpha", "beats": "late"},
        ],
    },
    "cross_network": {
        "datasets": {
            "nets": {"source": "source.csv", "target": "target.csv", "items": "items.csv"}
        },
        "models": ["timepop", "proposed"],
        "experiments": [2],
        "topics": {"settings": {"topics": 8, "sweeps": 10}},
    },
}


def count_hits(model, dataset):
    settings = MODELS[model]["settings"]
    share = settings["shares"][DATASETS.index(dataset)]
    seeds = (f"{dataset}{user}{settings['salt']}" for user in range(USER_COUNT))
    return sum(random.Random(seed).random() * 100 < share for seed in seeds)


def write_study_files(directory):
    (directory / "oracle.py").write_text(MODEL_SOURCE)
    for index, name in enumerate(DATASETS):
        for suffix, offsets in ("", (1, 2, 3)), ("-test", (0,)):
            rows = [
                (f"{name}{user}", f"{index}-{user + offset}", TAGS[(user + offset) % len(TAGS)])
                for user in range(USER_COUNT)
                for offset in offsets[: 1 + user % 3]
            ]
            table = pd.DataFrame(rows, columns=["user", "item", "tag"])
            table.to_csv(directory / f"{name}{suffix}.csv", index=False)
    for name, table in zip(("source", "target", "items"), small_networks(), strict=True):
        table.to_csv(directory / f"{name}.csv", index=False)
