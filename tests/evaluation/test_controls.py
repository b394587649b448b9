"""The models and re-rankings that check the papers' claims."""

import numpy as np
import pandas as pd
import pytest

from crossfold.cross_network import (
    ProposedScaledTime,
    TimePop,
    Unified,
    UnifiedDecay,
    whole_history,
)
from crossfold.cross_network.paper.controls import permute_authors
from crossfold.cross_network.scores import build_novelty_function
from crossfold.study.jobs import JobGraph
from crossfold.study.plan import Study
from crossfold.tagging.paper.variants import iter_variant_rankings
from crossfold.topics import TwitterLDA
from support import small_networks


@pytest.fixture(scope="module")
def history():
    return whole_history(*small_networks(), topics=TwitterLDA(topics=6, sweeps=5))[0]


@pytest.fixture
def build_study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def build(models, **overrides):
        section = {"datasets": {"d": {"format": "simulated"}}, "experiments": [2]}
        return Study({"cross_network": section | models} | overrides)

    return build


def test_study_adds_controls_only_with_proposed_and_unified(build_study):
    def list_controls(*models, **overrides):
        study = build_study({"models": list(models)}, **overrides)
        return set(study.sections["cross_network"].build_outline().controls)

    assert not list_controls("proposed", "timepop", "ranker")
    untuned = {"unified_decay", "proposed_shuffled"}
    assert list_controls("proposed", "unified", tune=False) == untuned
    variants = {"proposed_paper_settings", "proposed_fewer_topics", "proposed_more_topics"}
    assert list_controls("proposed", "unified") == untuned | variants
    controls = list_controls("proposed", "unified", "unified_decay", tune=False)
    assert controls == {"proposed_shuffled"}


def test_job_graph_does_not_tune_shuffled_or_paper_settings(build_study):
    study = build_study({"models": [{"name": "proposed", "settings": {"factors": 4}}, "unified"]})
    jobs, models = JobGraph(study), study.sections["cross_network"].models
    tuned = {job.name.rpartition("/")[2] for job in jobs.list_jobs("tune")}
    assert tuned == {"proposed", "unified", "unified_decay"}
    assert models["proposed_shuffled"].model_config.settings == {"factors": 4}
    paper_model = models["proposed_paper_settings"].model_config.build_model(1)
    assert (paper_model.factors, paper_model.beta, paper_model.gamma) == (4, 0.8, 0.3)


def test_permute_authors_deranges_within_groups(history):
    history = history.hide_users(np.arange(20))
    author, own = permute_authors(history, 1), np.arange(len(history.users))
    assert sorted(author) == list(own)
    assert ((author != own) == history.has_posts).all()
    assert (history.is_new[author] == history.is_new).all()


def test_unified_decay_equals_unified_at_beta_zero(history):
    history = history.filter_events(~history.events.duplicated(["user", "item"]).to_numpy())
    plain, flat, decayed = (
        model.fit(history).item_factors
        for model in (Unified(), UnifiedDecay(beta=0), UnifiedDecay())
    )
    np.testing.assert_allclose(flat, plain, atol=1e-5)
    assert not np.allclose(decayed, plain, atol=1e-3)


def test_proposed_scaled_time_does_not_diverge(history):
    assert not ProposedScaledTime().fit(history).diverged


def test_recommend_unmasked_keeps_seen_items(history):
    model, users = TimePop().fit(history), history.users.ids
    unmasked = model.recommend_unmasked(users, 500)[["user", "item"]]
    unseen = unmasked.merge(history.interactions()[["user", "item"]], how="left_anti")
    assert len(unseen) < len(unmasked)
    assert unseen.values.tolist() == model.recommend(users, 500)[["user", "item"]].values.tolist()


def test_build_novelty_function_subtracts_training_recall():
    lists = pd.DataFrame({"user": list("aabb"), "rank": [1, 2, 1, 2], "item": list("xyxy")})
    train = pd.DataFrame({"user": list("aaaac"), "item": list("xpqrx")})
    test = pd.DataFrame({"user": list("aab"), "item": list("yzy")})
    novelty = build_novelty_function(lists, train, test)
    assert novelty(1).tolist() == [-1 / 4, 0]
    assert novelty(2).tolist() == [1 / 2 - 1 / 4, 1]


def test_iter_variant_rankings_controls_ignore_confidence():
    """`near` co-occurs with `best`, and `mine` is the user's own tag."""
    train = pd.DataFrame(
        {"user": list("uvv"), "item": list("ijj"), "tag": ["mine", "best", "near"]}
    )
    ranking = pd.DataFrame({"tag": ["best", "other", "near", "mine"], "score": [9, 5, 4.9, 4.8]})
    lists = pd.concat([ranking.assign(user="u", item=f"q{n:03}") for n in range(200)])
    second = {
        name: set(lists["tag"].to_numpy()[rows[:, 1]])
        for name, _, rows in iter_variant_rankings(train, lists, "linear", [2])
    }
    assert second["foldcons"] == {"near"}
    assert second["own_tags"] == {"mine"}
    assert second["noise_adapted"] == {"other", "mine"}  # the gate admits no other tag
