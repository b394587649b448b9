"""A model's `topic_ratio`: from the topic model's variants to tuning, studies and saved models."""

from contextlib import chdir

import numpy as np
import pandas as pd
import pytest

from crossfold import storage
from crossfold.cli.fit import fit_and_save
from crossfold.cross_network import ACNRS, Proposed, Unified, recommend_from_posts, whole_history
from crossfold.cross_network.validation import iter_paper_folds
from crossfold.errors import InputError
from crossfold.evaluation.artifact_store import ArtifactStore
from crossfold.evaluation.fitting import get_chosen_settings
from crossfold.study.jobs import JobGraph
from crossfold.study.plan import Study
from crossfold.topics import TwitterLDA
from support import SMALL_STUDY, small_networks, write_small_study, write_study


@pytest.fixture(scope="module")
def histories():
    """Return a history of 4 topics with a variant of 8, and one of 8, each with its topic model."""
    models = TwitterLDA(topics=4, ratios=[2], sweeps=5), TwitterLDA(topics=8, sweeps=5)
    return [whole_history(*small_networks(), topics=model) for model in models]


@pytest.mark.parametrize("model_class", [Proposed, ACNRS, Unified])
def test_topic_ratio_equals_fitting_that_many_topics(model_class, histories):
    posts, lists = small_networks()[0].head(30), []
    for (history, topic_model), ratio in zip(histories, (2, 1), strict=True):
        model = model_class(topic_ratio=ratio).fit(history)
        known = model.recommend(history.users.ids, 5)
        lists.append(pd.concat([known, recommend_from_posts(model, topic_model, posts, 5)]))
    pd.testing.assert_frame_equal(*lists)


def test_select_topics_in_validation_folds_has_only_their_training_data(histories):
    folds = (iter_paper_folds(history, 2) for history, _ in histories)
    for fold, expected in zip(*folds, strict=True):
        selected = fold.training.reassign_groups().select_topics(2)
        for name in "source_topics", "catalogue_topics":
            expected_array = getattr(expected.training.reassign_groups(), name)
            np.testing.assert_array_equal(getattr(selected, name), expected_array)


def test_fit_rejects_a_ratio_that_was_not_fitted(histories):
    with pytest.raises(InputError, match=r"`topic_ratio` is 0.5.*`ratios` are \[2\]"):
        Proposed(topic_ratio=0.5).fit(histories[0][0])


@pytest.mark.parametrize(
    ("is_tuned", "models", "expected"),
    [
        (False, ["proposed"], None),
        (True, ["timemf"], None),
        (True, ["acnrs"], [0.25, 0.5, 2]),
        (True, ["proposed", "unified"], [0.25, 0.5, 55 / 60, 65 / 60, 2]),
        (False, [{"name": "proposed", "settings": {"topic_ratio": 3}}], [3]),
    ],
)
def test_study_fits_only_the_ratios_that_its_models_need(is_tuned, models, expected):
    section = {"datasets": {"nets": {"format": "simulated"}}, "models": models}
    study = Study({"tune": is_tuned, "cross_network": section})
    topics = study.sections["cross_network"].splits[0].topics
    assert topics.model_config.settings.get("ratios") == expected


def test_chosen_ratio_reaches_further_seeds_and_the_best_model(tmp_path):
    models = [{"name": "proposed", "search": {"topic_ratio": [0.5, 2]}}]
    section = SMALL_STUDY["cross_network"] | {"models": models}
    study = {"results": "out", "trials": 2, "seeds": 2, "cross_network": section}
    write_study(write_small_study(tmp_path), study)
    with chdir(tmp_path):
        for job in (jobs := JobGraph(Study(study))).values():
            if job.rule not in ("publish", "report"):
                job.run()
        trials = ArtifactStore(jobs.paths).load_trials(jobs.list_jobs("tune")[0].name)
        ratio = get_chosen_settings(trials, "existing")["topic_ratio"]
        fit_and_save(tmp_path / "study.yaml", None, "best", tmp_path / "model", 1, force=False)
    saved = storage.load(tmp_path / "model")
    assert saved["topics"].ratios == [ratio]
    assert saved["model"].topic_totals.shape[-1] == 8 * ratio
