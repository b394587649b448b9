"""Under every splitter and setting, neither test rows nor the text of ids reach a model."""

import numpy as np
import pandas as pd
import pytest

from crossfold import Dataset, splitting
from crossfold.cross_network.validation import iter_splitter_folds
from item_splits import FEW_TOPICS, build_cut, build_lists
from support import generate_domain

pytestmark = pytest.mark.filterwarnings("ignore::crossfold.errors.DataWarning")

ROWS, BOOKS = (generate_domain(seed, timed=True).astype({"item": "str"}) for seed in (0, 1))
SPLITTERS = {
    "leave_last_out": lambda test, **options: splitting.LeaveLastOutSplitter(**options),
    "random_holdout": lambda test, **options: splitting.RandomHoldoutSplitter(**options),
    "global_time": lambda test, **options: splitting.GlobalTimeSplitter(**options),
    "rolling": lambda test, **options: splitting.RollingSplitter(cutoffs=1, **options),
    "cold_start_users": lambda test, **options: splitting.ColdStartUserSplitter(**options),
    "given": lambda test, **options: splitting.GivenSplitter(test, ROWS[1::10], **options),
}
SETTINGS = {
    "defaults": {},
    "no refit, repeats": {"refit": False, "repeat_items": True},
    "sampled": {"sampled_negatives": 30},
    "published cold start": {
        "refit": False,
        "validation_history": False,
        "sampled_negatives": 30,
        "sampling": "with_replacement",
    },
}


def create_protocol(protocol, rows, options):
    splitter = SPLITTERS[protocol](rows[::10], **options)
    return Dataset(
        rows[rows.index % 10 > 1] if protocol == "given" else rows, None, {"books": BOOKS}
    ), splitter


@pytest.mark.parametrize("options", SETTINGS.values(), ids=SETTINGS)
@pytest.mark.parametrize("protocol", SPLITTERS)
def test_test_rows_change_no_score_and_no_validation_fold(protocol, options):
    dataset, splitter = create_protocol(protocol, ROWS, options)
    test_times = next(splitter.split(dataset)).test["time"]
    is_changed = ROWS["time"].isin(test_times[1:])
    changed = ROWS.assign(item=ROWS["item"].mask(is_changed, "new" + ROWS["item"]))
    cuts = [
        build_cut(*create_protocol(protocol, rows, options), FEW_TOPICS) for rows in (ROWS, changed)
    ]
    assert not cuts[0].test.equals(cuts[1].test)

    before, after = (build_lists(cut, "proposed", splitter.groups[-1]) for cut in cuts)
    shared = before.merge(after, on=["user", "item"])
    assert len(shared) > len(before) / 4 and shared["score_x"].equals(shared["score_y"])
    assert "sampled_negatives" in options or before.equals(after)
    first, second = (next(iter_splitter_folds(cut.known.training, splitter)) for cut in cuts)
    assert first.truth.equals(second.truth) and first.training.events.equals(second.training.events)


def create_rare_item_protocol(protocol, test_columns=("user", "item", "time"), **options):
    """Every third row has an item of its own, and `items` dates all items before any row."""
    rows = ROWS.assign(item=ROWS["item"].mask(ROWS.index % 3 == 0, "rare" + ROWS.index.astype(str)))
    items = rows[["item"]].drop_duplicates().assign(text="green tea", time=rows["time"].min() - 1)
    attributes = items[["item"]].assign(attribute="drink")
    splitter = SPLITTERS[protocol](None, **options)
    if protocol == "given":
        is_last = rows["time"] == rows.groupby("user")["time"].transform("max")
        splitter = splitting.GivenSplitter(rows[is_last][list(test_columns)], **options)
        rows = rows[~is_last]
    return Dataset(rows, items, {"books": BOOKS}, attributes=attributes), splitter


@pytest.mark.parametrize("refit", [True, False])
@pytest.mark.parametrize(
    "arguments",
    [
        ["leave_last_out"],
        ["random_holdout"],
        ["cold_start_users"],
        ["given"],
        ["given", ["user", "item"]],
    ],
    ids=str,
)
def test_without_a_shared_cutoff_only_visible_rows_make_candidates(arguments, refit):
    dataset, splitter = create_rare_item_protocol(*arguments, refit=refit)
    [split], cut = splitter.split(dataset), build_cut(dataset, splitter)
    visible = set(split.known.interactions["item"])
    assert set(split.test["item"]) - visible
    assert set(cut.known.candidates) == visible
    assert set(split.known.items["item"]) == set(split.known.attributes["item"]) == visible
    assert np.isnan(cut.known.training.release_times).all()
    folds = list(iter_splitter_folds(cut.known.training, splitter))
    assert folds and all(fold.training.item_users.all() for fold in folds)


def test_with_a_shared_cutoff_dated_items_are_candidates_but_not_in_a_given_validation():
    dataset, by_time = create_rare_item_protocol("global_time")
    [split] = by_time.split(dataset)
    rows = split.known.interactions
    given = splitting.GivenSplitter(split.test, rows[::2])
    histories = [
        build_cut(dataset, by_time).known.training,
        build_cut(dataset.restrict(rows[1::2]), given).known.training,
    ]
    assert all(set(history.items.ids) == set(dataset.items["item"]) for history in histories)
    assert not next(iter_splitter_folds(histories[0], by_time)).training.item_users.all()
    assert next(iter_splitter_folds(histories[1], given)).training.item_users.all()


@pytest.mark.parametrize("protocol", sorted(SPLITTERS.keys() - {"given"}))
def test_renamed_ids_give_the_same_split_and_scores(protocol):
    def rename_ids(table):
        rng = np.random.default_rng(0)
        names = {column: rng.permutation(80) for column in ("user", "item")}
        return table.assign(
            **{c: new[table[c].astype(int)].astype(str) for c, new in names.items()}
        )

    splitter = SPLITTERS[protocol](None)
    before, after = (
        build_cut(Dataset(rename(ROWS), None, {"books": rename(BOOKS)}), splitter)
        for rename in (pd.DataFrame.copy, rename_ids)
    )
    for expected, actual in (
        (before.test, after.test),
        (before.tables["validation"], after.tables["validation"]),
    ):
        assert len(rename_ids(expected).merge(actual)) == len(actual) == len(expected)
    name, group = ("text_knn", "new") if protocol == "cold_start_users" else ("itemknn", "existing")
    expected, actual = (build_lists(cut, name, group) for cut in (before, after))
    shared = rename_ids(expected).merge(actual, on=["user", "item"])
    assert len(shared) > 0.8 * len(actual)
    np.testing.assert_allclose(shared["score_x"], shared["score_y"], rtol=1e-4)
