"""An item dataset's split and a model's lists, without the pipeline around them."""

from dataclasses import replace

from crossfold.core.model_config import ModelConfig
from crossfold.cross_network.stages import split_dataset
from crossfold.cross_network.task import TASK
from crossfold.evaluation.fitting import fit_groups
from crossfold.evaluation.runs import Split
from crossfold.splitting.experiments import Experiment

FEW_TOPICS = ModelConfig(
    "crossfold.topics.twitter_lda:TwitterLDA", {"topics": 8, "sweeps": 20, "ratios": [0.5]}
)


def build_cut(dataset, splitter, topics=None):
    options = {"experiment": Experiment.from_entry(splitter, 0), "topics": topics}
    split = Split(task="", dataset="", name="", settings=options, columns={"cutoff": 0}, groups=())
    cut = split_dataset({"dataset": dataset, "held_out": {}}, split, None)
    training = replace(cut.known.training, words=cut.words)
    return cut._replace(known=cut.known._replace(training=training))


def build_lists(cut, name, group="existing", **model_settings):
    config = ModelConfig(TASK.models[name].reference, model_settings)
    return fit_groups(TASK, config, cut.known, [group], [], 0)[group].lists


def compute_recall(cut, name, group="existing", k=10, **model_settings):
    lists = build_lists(cut, name, group, **model_settings)
    test = cut.test[cut.test["group"] == group]
    return len(test.merge(lists[lists["rank"] <= k])) / len(test)
