import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from crossfold import Dataset, InputError, load_dataset, storage
from crossfold.cross_network import ItemKNN, Proposed, whole_history
from crossfold.errors import DataWarning
from crossfold.tagging import PopularMix
from crossfold.topics import TwitterLDA
from support import small_networks, small_taggings

ROWS = pd.DataFrame(
    {
        "user": [7, 3, 7, 7],
        "item": list("cbac"),
        "rating": [5.0, 0.0, 4.0, 2.0],
        "event": ["buy", "buy", "view", "buy"],
        "note": ["x", 1, "y", "z"],
    },
    index=[9, 9, 1, 0],
)


def test_dataset_keeps_row_order_extra_columns_and_untimed_repeats(tmp_path):
    dataset = Dataset(ROWS)
    expected = ROWS.astype({"user": "str", "note": "str"}).reset_index(drop=True)
    assert_frame_equal(dataset.interactions, expected)
    storage.save(dataset, tmp_path / "dataset")
    assert_frame_equal(storage.load(tmp_path / "dataset").interactions, expected)
    assert repr(dataset) == "Dataset(4 interactions, 2 users, 3 items)"


def test_dataset_with_possible_dislikes_is_refused_on_use():
    with pytest.raises(InputError, match="`min_rating`"):
        ItemKNN().fit(Dataset(ROWS))
    with pytest.raises(InputError, match="`events`"):
        ItemKNN().fit(Dataset(ROWS, min_rating=1))
    dataset = Dataset(ROWS, min_rating=1, events=["buy"])
    assert ItemKNN().fit(dataset).items.ids.tolist() == ["c"]


def test_dataset_drops_and_counts_duplicates_and_implausible_times():
    times = ["2024-01-02", "1970-01-01", "2024-01-01", "2024-01-02"]
    with pytest.warns(DataWarning, match="1970-01-01"):
        dataset = Dataset(ROWS[["user", "item"]].assign(time=times))
    assert dataset.interactions["item"].tolist() == ["c", "a"]
    assert dataset.counts["duplicate target rows"] == 1


def test_load_dataset_takes_table_and_dataset_settings(tmp_path):
    ROWS.rename(columns={"rating": "stars"}).to_csv(path := tmp_path / "rows.txt", sep=";")
    dataset = load_dataset(path, columns={"rating": "stars"}, min_rating=4, events="all")
    assert dataset.interactions[["item", "note"]].values.tolist() == [["c", "x"], ["a", "y"]]
    with pytest.raises(InputError, match=r"`colums`.*'columns'"):
        load_dataset(path, colums={})


def test_load_dataset_reads_taggings_for_tag_models(tmp_path):
    taggings = small_taggings()
    taggings.to_csv(tmp_path / "tags.csv", index=False)
    models = (PopularMix().fit(data) for data in (load_dataset(tmp_path / "tags.csv"), taggings))
    assert_frame_equal(*(model.recommend(taggings[:9]) for model in models))


def test_fit_on_a_dataset_equals_fit_on_its_history():
    posts, target, items = small_networks()
    history, _ = whole_history(posts, target, items, topics=TwitterLDA())
    dataset = Dataset(target.assign(score=1.5, rank="x"), items, posts=posts)
    models = (Proposed(factors=4).fit(data) for data in (history, dataset))
    assert_frame_equal(*(model.recommend(history.users.ids) for model in models))


def test_html_of_a_dataset_escapes_its_text():
    domains = {"<b>": ROWS[["user", "item"]]}
    assert "<b>" not in Dataset(ROWS.assign(note="<b>"), source_domains=domains)._repr_html_()
