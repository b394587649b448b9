"""Ids and times in a DataFrame are parsed as they are in a file."""

import numpy as np
import pandas as pd
import pytest

from crossfold.core.ids import UNKNOWN, Vocabulary, convert_ids_to_text
from crossfold.core.tables import normalise_table
from crossfold.errors import InputError
from crossfold.storage.migrations import FloatVocabulary
from crossfold.tagging import PopularUser


@pytest.mark.parametrize(
    "dtype", ["float64", "float32", "Float32", "double[pyarrow]", "category", "object"]
)
def test_convert_ids_to_text_integral_float(dtype):
    assert list(convert_ids_to_text(pd.Series([7.0, 7.5, 1e7], dtype=dtype))) == [
        "7",
        "7.5",
        "10000000",
    ]


def test_convert_ids_to_text_keeps_other_ids():
    assert list(convert_ids_to_text(["7.0", 7.0, 2**70, "007"])) == ["7.0", "7", str(2**70), "007"]
    assert convert_ids_to_text([7.0, np.nan]).isna().tolist() == [False, True]


@pytest.mark.parametrize(
    ("column", "values", "pattern"),
    [
        ("user", [1.0, 2.0**53], "`user`.*9007199254740992"),
        ("user", ["a", 1e18], r"`user`.*1e\+18"),
        ("item", np.float32([1, 2**24]), "`item`.*16777216"),
        ("item", pd.array([1, 2**24], "Float32"), "`item`.*16777216"),
        ("tag", ["a", ["b", "c"]], "`tag`.*list"),
        ("tag", ["a", np.array(["b"])], "`tag`.*list"),
        ("time", np.float32([1, 1425463201]), "doubles"),
        ("time", ["2015-03-04", "soon"], "soon"),
    ],
)
def test_fit_invalid_cell_names_row_and_value(column, values, pattern):
    frame = pd.DataFrame({"user": "u", "item": "i", "tag": "t", column: values}, index=[10, 20])
    with pytest.raises(InputError, match=f"taggings table.*row 20.*{pattern}"):
        PopularUser().fit(frame)


def test_recommend_accepts_integer_float_or_text_id():
    model = PopularUser().fit(pd.DataFrame({"user": [7.0, 8.0], "item": "i", "tag": [1.0, 2.0]}))
    for user in 8, 8.0, "8":
        lists = model.recommend(pd.DataFrame({"user": [user], "item": "i"}), k=1)
        assert lists[["user", "tag"]].to_numpy().tolist() == [["8", "2"]]


def test_encode_matches_float_ids_only_in_float_vocabulary():
    assert list(FloatVocabulary(pd.Index(["7.0", "8.0"])).encode([8.0, 9.0])) == [1, UNKNOWN]
    assert list(Vocabulary(pd.Index(["2.0", "web"])).encode(["2"])) == [UNKNOWN]


def test_normalise_table_joins_list_of_paragraphs():
    items = pd.DataFrame({"text": [["One.", "Two."], [], None, "Three."]})
    assert list(normalise_table(items, "items", ["text"])["text"]) == [
        "One.\nTwo.",
        "",
        "",
        "Three.",
    ]
