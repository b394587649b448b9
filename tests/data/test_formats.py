"""`format: sequences` and `format: trec`, and the errors that point to them."""

import json

import numpy as np
import pandas as pd
import pytest
import pytrec_eval
from hypothesis import given
from hypothesis import strategies as st

from crossfold.data.datasets import inherit_table_settings, read_table
from crossfold.errors import InputError

POSITIONS = {"header": False, "delimiter": " ", "columns": {"user": 1, "item": 2}}
PAIRS = [["7", "30"], ["7", "10"], ["7", "30"], ["2", "20"]]


@pytest.mark.parametrize(
    ("content", "name"),
    [
        ("7 30 10 30\n2 20\n3\n", "t.txt"),
        ("\n7\t30  10 30 \r\n\r\n2\t20", "t.txt"),
        ("7,30,10,30\n2,20,,\n", "t.csv"),
        ('user,item\n7,"[30, 10, 30]"\n2,20\n', "t.csv"),
        ('{"user": 7, "item": [30, 10, 30]}\n{"user": 2, "item": [20]}', "t.jsonl"),
    ],
)
def test_read_table_sequences_keep_order_and_repeats(read_rows, content, name):
    assert read_rows(content, name, "interactions", format="sequences") == PAIRS


def test_read_table_sequences_count_users_without_items(read):
    _, counts = read("7 30 10\n3\n", kind="interactions", format="sequences")
    assert (counts["rows with no item"], counts["rows kept"]) == (1, 2)


def test_inherit_table_settings_keeps_format(write):
    spec = inherit_table_settings(
        {"path": "train.txt.xz", "format": "sequences"}, write("7 30 10", "test.txt")
    )
    assert read_table(spec, "interactions")[0].to_numpy().tolist() == PAIRS[:2]


@pytest.mark.parametrize("settings", [{}, POSITIONS])
@pytest.mark.parametrize("content", ["1 11 12 13\n2 14 15 16\n", "1 11\n2 12 13 14 15 16\n"])
def test_read_table_adjacency_list_is_rejected_until_format_is_set(read_rows, content, settings):
    with pytest.raises(InputError, match="`format: sequences`"):
        read_rows(content, kind="interactions", **settings)
    assert len(read_rows(content, kind="interactions", format="sequences", **settings)) == 6


def test_read_table_one_rating_per_user_is_not_a_sequence(read_rows):
    content = "".join(f"{user} {user + 20} {user % 5} {10**9 + user}\n" for user in range(20))
    assert len(read_rows(content, kind="interactions", **POSITIONS)) == 20


@pytest.mark.parametrize("separator", [" ", ",", "|", "; "])
def test_read_table_joined_items_are_rejected_until_format_is_set(read_rows, separator):
    baskets = [["a1", "a2"], ["a2", "a3", "a4"], ["a4", "a1"], ["a5"]]
    frame = pd.DataFrame({"user": "u", "basket": map(separator.join, baskets), "time": range(4)})
    arguments = frame.to_csv(), "t.csv", "target"
    with pytest.raises(InputError, match=r"row 2, column `basket`.*`format: sequences`"):
        read_rows(*arguments, columns={"item": "basket"})
    expected = [["u", item, time] for time, basket in enumerate(baskets) for item in basket]
    assert read_rows(*arguments, columns={"item": "basket"}, format="sequences") == expected
    assert len(read_rows(*arguments, columns={"item": "basket"}, literal_ids=True)) == 4


@pytest.mark.parametrize(
    "items",
    [
        ["Night Train", "Night Train 2", "Night", "Last Train, The", "2"],
        ["Product 1", "Product 2", "Product 3"],
        ["s1|p1", "s1|p2", "s2|p1"],
    ],
)
def test_read_table_titles_and_composite_keys_are_ids(read_rows, items):
    content = pd.DataFrame({"user": "u", "item": items}).to_csv()
    assert [item for _, item in read_rows(content, kind="interactions")] == items


@pytest.mark.parametrize(
    ("kind", "content", "table_format", "message"),
    [
        ("target", "1 2 3", "sequences", "`format: sequences`.*no times"),
        ("items", "1 2 3", "sequences", "`format`.*'sequences'"),
        ("item_lists", "q Q0 d 1 0.5", "trec", "row 1: 'q Q0 d 1 0.5'"),
        ("item_lists", "q Q0 d 1 high run", "trec", "row 1, column `score`"),
    ],
)
def test_read_table_unsuitable_format_is_rejected(read, kind, content, table_format, message):
    with pytest.raises(InputError, match=message):
        read(content, kind=kind, format=table_format)


DOCUMENTS = st.text('ab"19Z#é', min_size=1, max_size=3)
SCORES = st.sampled_from([-1.0, 0.0, 0.5, 1.0, 1.0 + 1e-9, 2.0])


@given(st.dictionaries(DOCUMENTS, SCORES, min_size=1, max_size=8))
def test_read_table_trec_rank_matches_trec_eval(tmp_path_factory, scores):
    path = tmp_path_factory.mktemp("trec") / "run"
    lines = [f"q Q0\t{item}  0 {json.dumps(score)} name\n" for item, score in scores.items()]
    path.write_text("# comment\n\n" + "".join(lines), "utf-8")
    frame, _ = read_table({"path": path, "format": "trec"}, "item_lists")
    assert sorted(frame["item"]) == sorted(scores)
    for item, rank in zip(frame["item"], frame["rank"], strict=True):
        evaluator = pytrec_eval.RelevanceEvaluator({"q": {item: 1}}, {"recip_rank"})
        assert evaluator.evaluate({"q": scores})["q"]["recip_rank"] == pytest.approx(1 / rank)
    assert (np.diff(frame.sort_values("rank")["score"]) <= 0).all()
