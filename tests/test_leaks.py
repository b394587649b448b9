"""Held-out data changes no list and no tuning trial, for any model."""

from dataclasses import replace
from functools import cache
from itertools import product

import numpy as np
import pandas as pd
import pytest

from crossfold import Dataset
from crossfold.api.tasks import BUILTIN_TASKS
from crossfold.core.importing import import_reference
from crossfold.core.model_config import ModelConfig
from crossfold.cross_network import learn_content, select_cohort
from crossfold.cross_network.splits import build_split
from crossfold.data.simulate import START_DATE, START_SECONDS
from crossfold.data.simulate_tags import TagSimulator
from crossfold.data.times import DAY_SECONDS
from crossfold.evaluation.fitting import fit_groups
from crossfold.evaluation.runs import Split
from crossfold.evaluation.tuning import tune_settings
from crossfold.splitting import RollingSplitter
from crossfold.splitting.experiments import Experiment
from crossfold.tagging.splits import hold_out_posts
from crossfold.topics import TwitterLDA
from support import MODELS, open_networks, run_jobs, small_networks, small_taggings, small_texts

EXPERIMENT, CUTOFF = 2, START_SECONDS + 308 * DAY_SECONDS


# With the paper's constants the printed model overflows, and gives no lists to compare.
SETTINGS = {
    ("cross_network", "proposed_as_printed"): {"rate": 1e-5, "beta": 0.01},
    ("cross_network", "ranker"): {"updates": 10, "cutoffs": 3},  # for speed
    ("cross_network", "cmf"): {"factors": 8},
    ("cross_network", "emcdr"): {"factors": 8},
    ("cross_network", "sasrec"): {"epochs": 2},
    ("cross_network", "lightgcn"): {"epochs": 2},
}


def tuned_lists(task, name, data, topics=None, **split):
    """A model's trials and lists, as a study makes them."""
    task, split = BUILTIN_TASKS[task], Split(task=task, dataset="d", name="s", **split)
    model_config = ModelConfig(task.models[name].reference, SETTINGS.get((task.name, name), {}))
    cut = import_reference(task.cut)(data, split, topics)
    known = (
        cut.known._replace(training=replace(cut.known.training, words=cut.words))
        if cut.words
        else cut.known
    )
    groups = [
        group
        for group in split.groups
        if getattr(model_config.model_class, f"serves_{group}", True)
    ]
    folds = (
        fold for fold in import_reference(task.folds)(known.training, split) if fold.group in groups
    )
    trials = tune_settings(task, model_config, folds, budget=2, seed=3)
    lists = pd.concat(
        fit.lists for fit in fit_groups(task, model_config, known, groups, trials, 4).values()
    )
    assert len(lists)
    unmet_needs = () if getattr(known.training, "timed", True) else ["period"]
    assert trials or not model_config.get_search_space(unmet_needs)
    return trials, lists


def tag_study(taggings, name, protocol, items=None):
    if import_reference(MODELS["tagging"][name].reference).needs_text and items is None:
        items = small_texts()
    data = {"taggings": taggings, "test": None, "labels": {}, "items": items}
    return tuned_lists("tagging", name, data, protocol=protocol, seed=1, tuning_seed=2)


@pytest.mark.parametrize("protocol", ["random_post", "latest_post", "by_date"])
@pytest.mark.parametrize("name", MODELS["tagging"])
def test_held_out_tags(name, protocol):
    taggings = small_taggings()
    train, test = hold_out_posts(taggings, protocol, seed=1)
    other_tags = np.random.default_rng(0).choice(["t0", "t1", "brand new"], len(test))
    trials, lists = tag_study(taggings, name, protocol)
    trials_after, lists_after = tag_study(
        pd.concat([test.assign(tag=other_tags), train]), name, protocol
    )
    assert trials == trials_after
    pd.testing.assert_frame_equal(lists, lists_after, check_exact=True)


@pytest.mark.parametrize("name", ["text_knn", "text_match", "ranker"])
def test_a_held_out_items_text_and_tags_reach_no_other_query(name):
    taggings = small_taggings().head(900)
    taggings["item"] += taggings["user"]  # every test item is new
    items = TagSimulator().generate_item_texts(taggings)
    train, test = hold_out_posts(taggings, "random_post", seed=1)
    changed = test["item"].unique()[::2]
    other_items = items.assign(text=items["text"].mask(items["item"].isin(changed), "t0 secret w1"))
    other_taggings = pd.concat([test.assign(tag="w1"), train])
    trials, lists = tag_study(taggings, name, "random_post", items)
    trials_after, after = tag_study(other_taggings, name, "random_post", other_items)
    assert trials == trials_after
    assert not lists.equals(after)
    kept = (rows[~rows["item"].isin(changed)].reset_index(drop=True) for rows in (lists, after))
    pd.testing.assert_frame_equal(*kept, check_exact=True)


@cache
def history(altered, with_items):
    source, target, items = small_networks()
    if not with_items:
        target, items = target.merge(items), None
    if altered:
        cohort = select_cohort(Dataset(target, items, posts=source, start=START_DATE))[0]
        hidden = target["user"].isin(cohort.users.ids[cohort.is_new]) | (target["time"] >= CUTOFF)
        others = np.random.default_rng(0).choice(["v1", "v2", "unheard of"], hidden.sum())
        target.loc[hidden, "item"] = others
        if not with_items:
            target.loc[hidden, "text"] = "secret words"
        source.loc[source["time"] >= CUTOFF, "text"] = "words from the future"
    cohort, posts, held = select_cohort(Dataset(target, items, posts=source, start=START_DATE))
    content = learn_content(cohort, posts, TwitterLDA(topics=6, sweeps=10))
    return {"cohort": cohort, "held": held}, content


def network_study(prepared, name):
    split = {"columns": {"experiment": EXPERIMENT}, "groups": ("new", "existing")}
    return tuned_lists("cross_network", name, *prepared, **split)


@pytest.mark.parametrize(
    ("name", "with_items"),
    [*((name, True) for name in MODELS["cross_network"]), ("text_knn", False)],
)
def test_test_items_later_posts_and_hidden_histories(name, with_items):
    trials, lists = network_study(history(False, with_items), name)
    trials_after, lists_after = network_study(history(True, with_items), name)
    assert trials == trials_after
    pd.testing.assert_frame_equal(lists, lists_after, check_exact=True)


END, ROLLING_CUTOFF = "2016-03-01", START_SECONDS + 324 * DAY_SECONDS
FEW_TOPICS = ModelConfig("crossfold.topics.twitter_lda:TwitterLDA", {"topics": 4, "sweeps": 5})


def with_another_future(source, target, items, cutoff):
    """From the cut-off on, half of the rows go. The rest get other users, items and texts."""
    random = np.random.default_rng(0)

    def changed(table, **choices):
        later = table[table["time"] >= cutoff].sample(frac=0.5, random_state=0)
        others = {column: random.choice(values, len(later)) for column, values in choices.items()}
        return pd.concat([table[~(table["time"] >= cutoff)], later.assign(**others)])

    users, texts = ["u1", "u5", "a stranger"], ["secret words", source["text"].iloc[0]]
    known = [*target["item"][:3], "unheard of"]
    row_texts = {"text": texts} if "text" in target else {}
    return (
        changed(source, user=users, text=texts),
        changed(target, user=users, item=known, **row_texts),
        None if items is None else changed(items, item=known, text=texts),
    )


@cache
def open_data(shape, altered):
    source, target, items = open_networks()
    if shape == "texts on rows":
        target, items = target.merge(items[["item", "text"]]), None
    if altered:
        source, target, items = with_another_future(source, target, items, ROLLING_CUTOFF)
    if not shape.startswith("given"):
        return {"dataset": Dataset(target, items, posts=source, end=END), "held_out": {}}
    train = target[target["time"] < ROLLING_CUTOFF]
    test = target[target["time"] >= ROLLING_CUTOFF].assign(time=ROLLING_CUTOFF)
    if shape == "given, no times":
        source, _, items = open_networks()
        train, test = train.drop(columns="time"), test.drop(columns="time")
    return {"dataset": Dataset(train, items, posts=source), "held_out": {"test": test}}


@pytest.mark.parametrize(
    ("name", "shape"),
    [
        *product(MODELS["cross_network"], ["rolling", "given", "given, no times"]),
        ("ranker", "texts on rows"),
    ],
)
def test_nothing_after_a_cutoff_or_in_a_given_test(name, shape):
    if (
        shape == "given, no times"
        and import_reference(MODELS["cross_network"][name].reference).needs_time
    ):
        pytest.skip("it needs times")
    experiment = Experiment.from_entry("given" if "given" in shape else {"cutoffs": 3}, seed=1)
    split = {
        "protocol": experiment.name,
        "columns": {"cutoff": 0},
        "groups": ("new", "existing"),
        "settings": {"experiment": experiment, "topics": FEW_TOPICS},
    }
    trials, lists = tuned_lists("cross_network", name, open_data(shape, False), **split)
    trials_after, lists_after = tuned_lists("cross_network", name, open_data(shape, True), **split)
    assert trials == trials_after
    pd.testing.assert_frame_equal(lists, lists_after, check_exact=True)


def test_a_text_dated_after_the_cutoff_is_not_read_in_the_papers_experiments():
    source, target, items = small_networks()
    revisions = items.assign(text="a later revision", time=START_SECONDS + 400 * DAY_SECONDS)
    expected, actual = (
        select_cohort(Dataset(target, table, posts=source, start=START_DATE))[0].item_texts
        for table in (items, pd.concat([revisions, items]))
    )
    pd.testing.assert_series_equal(actual, expected)


@pytest.mark.parametrize(
    ("task", "name"),
    [
        (t, n)
        for t in MODELS
        for n, m in MODELS[t].items()
        if not import_reference(m.reference).needs_seed
    ],
)
def test_a_model_that_runs_on_one_seed_needs_no_other(task, name):
    found = []
    for seed in 1, 2:
        model = import_reference(MODELS[task][name].reference)(seed=seed)
        if task == "tagging":
            model.fit(small_taggings(), small_texts())
            found.append(model.recommend(small_taggings()[["user", "item"]].drop_duplicates()))
        else:
            topics = FEW_TOPICS.build_model(seed)
            past = build_split(
                open_data("rolling", False)["dataset"], RollingSplitter(cutoffs=3), topics
            ).history
            found.append(model.fit(past).recommend(past.users.ids))
    pd.testing.assert_frame_equal(*found, check_exact=True)


def test_a_studys_lists_change_only_at_later_cutoffs(tmp_path):
    """The search that all cut-offs share must precede the first of them."""
    files = {name: f"{name}.csv" for name in ("source", "target", "items")}
    section = {
        "datasets": {"d": files | {"end": END}},
        "experiments": [{"cutoffs": 2}],
        "models": ["text_knn"],
    }
    found = []
    for tables in (
        open_networks(),
        with_another_future(*open_networks(), ROLLING_CUTOFF + 14 * DAY_SECONDS),
    ):
        for file, table in zip(files.values(), tables, strict=True):
            table.to_csv(tmp_path / file, index=False)
        run_jobs(tmp_path, {"results": "out", "cross_network": section})
        lists = sorted(tmp_path.glob("out/lists/*/d/*/existing/*"))
        found.append(
            [*map(pd.read_parquet, lists), pd.read_csv(tmp_path / "out/tables/tuning.csv")]
        )
    assert [before.equals(after) for before, after in zip(*found, strict=True)] == [
        True,
        False,
        True,
    ]
    assert all(map(len, found[0]))
