"""Parsing of tag, id and time cells, and errors that name the row."""

import json
import re
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
import yaml

from crossfold.data.column_spec import TABLE_KINDS
from crossfold.data.datasets import read_taggings
from crossfold.errors import InputError

POSTS = {"1": ["tea", "milk"], "2": ["tea", "cake", "milk"], "3": ["cake"], "4": ["cake", "tea"]}
TRIPLES = sorted(["u", item, tag] for item, tags in POSTS.items() for tag in tags)
JOINS = {
    "angle": lambda tags: "".join(f"<{tag}>" for tag in tags),
    "python": str,
    "json": json.dumps,
    "numpy": lambda tags: str(np.array(tags)),
    "bare": lambda tags: f"[{', '.join(tags)}]",
    "comma": ",".join,
    "comma and space": ", ".join,
    "semicolon": ";".join,
    "bars around": lambda tags: f"|{'|'.join(tags)}|",
    "space": " ".join,
    "slash": "/".join,
}


def make_posts(join=list):
    return pd.DataFrame({"user": "u", "item": list(POSTS), "tag": map(join, POSTS.values())})


def serialise_frame(frame, suffix):
    if suffix == "parquet":
        return frame.to_parquet()
    if suffix == "csv":
        return frame.to_csv(index=False)
    return "".join(json.dumps(record) + "\n" for record in frame.to_dict("records"))


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet"])
@pytest.mark.parametrize("variant", JOINS)
def test_read_table_joined_tags_need_tag_separator(read, read_rows, variant, suffix):
    file = serialise_frame(make_posts(JOINS[variant]), suffix), f"t.{suffix}"
    with pytest.raises(InputError, match=r"row [12], column `tag`.*several tags") as caught:
        read(*file)
    advice = yaml.safe_load(re.search("`(tag_separator: .*?)`", str(caught.value))[1])
    assert read_rows(*file, **advice) == TRIPLES
    assert len(read_rows(*file, tag_separator="none")) == len(POSTS)


@pytest.mark.parametrize("suffix", ["jsonl", "parquet"])
def test_read_table_list_cells_are_exploded_once(read, read_rows, suffix):
    assert read_rows(serialise_frame(make_posts(), suffix), f"t.{suffix}") == TRIPLES
    frame = make_posts().assign(tag=[["iced tea", " ", None], [], ["a", "b"], None])
    with pytest.raises(InputError, match=r"row 4, column `tag`.*is empty"):
        read(serialise_frame(frame, suffix), f"t.{suffix}")
    frame, counts = read(serialise_frame(frame[:3], suffix), f"t.{suffix}", tag_separator=" ")
    assert list(frame["tag"]) == ["iced tea", "a", "b"]
    assert (counts["rows with no tag"], counts["rows added by splitting tags"]) == (1, 1)


def test_read_table_printed_list_keeps_quotes_and_escapes(read_rows):
    tags = ["a, b", "it's", 'say "x"', "é😀", "back\\slash", "[x]"]
    for printed in str(tags), json.dumps(tags):
        text = serialise_frame(make_posts()[:1].assign(tag=printed), "csv")
        assert [tag for *_, tag in read_rows(text, tag_separator="list")] == sorted(tags)


@pytest.mark.parametrize(("separator", "good"), [("angle", "<a>"), ("list", "[a]")])
@pytest.mark.parametrize("bad", ["a", "<a>b", "['a]", r"['\x']"])
def test_read_table_cell_not_matching_tag_separator_is_rejected(read_rows, separator, good, bad):
    with pytest.raises(InputError, match=r"row 3, column `tag`.*`tag_separator`"):
        read_rows(f"user,item,tag\nu,1,{good}\nu,2,{bad}\n", tag_separator=separator)


@pytest.mark.parametrize("per_post", [1, 3])
def test_read_table_multiword_tags_need_no_setting(read_rows, per_post):
    tags = ["hard rock", "rock", "classic rock", "hip hop", "rock", "seen live", "<3", "r&b/soul"]
    lines = [f"u,{n // per_post},{tag}\n" for n, tag in enumerate(tags * 5)]
    assert {tag for *_, tag in read_rows("user,item,tag\n" + "".join(lines))} == set(tags)


def test_read_table_split_tag_list_keeps_order(read_rows):
    text = "user,item,tag,score\nu,i,<z><a>,0.5\n"
    with pytest.raises(InputError, match="`tag_separator: angle`"):
        read_rows(text, kind="tag_lists")
    assert read_rows(text, kind="tag_lists", tag_separator="angle") == [
        ["u", "i", "a", 0.5, 2],
        ["u", "i", "z", 0.5, 1],
    ]


def test_read_table_fold_tags_keeps_letters_and_digits(read, read_rows):
    tags = ["Web2.0", "web_20", "ＷＥＢ20", "Straße", "!!!", "हिंदी"]
    lines = "".join(f"u,i,{tag},{10**9 - n}\n" for n, tag in enumerate(tags))
    frame, counts = read("user,item,tag,time\n" + lines, fold_tags=True)
    assert dict(zip(frame["tag"], 10**9 - frame["time"], strict=True)) == {
        "!!!": 4,
        "strasse": 3,
        "web20": 2,
        "हिंदी": 5,
    }
    assert (counts["rows merged by fold_tags"], counts["rows kept"]) == (2, 4)
    lists = "user,item,tag,score\nu,i,Tea,1\nu,i,tea!,3\n"
    assert read_rows(lists, kind="tag_lists", fold_tags=True) == [["u", "i", "tea", 3]]


def test_read_table_fold_tags_uses_hetrec_labels(write, tmp_path):
    write("userID\tartistID\ttagID\n1\t1\t1\n2\t1\t2\n", "user_taggedartists.dat")
    write("tagID\ttagValue\n1\tHip-Hop\n2\thip hop\n", "tags.dat")
    frame, _ = read_taggings({"path": tmp_path, "format": "hetrec", "fold_tags": True})
    assert frame.to_numpy().tolist() == [["1", "1", "hiphop"], ["2", "1", "hiphop"]]


def make_table(kind, column, values):
    cells = {name: ["1", "2"] for name in TABLE_KINDS[kind].required} | {
        "time": [10**9] * 2,
        "rank": 1,
    }
    return pd.DataFrame(cells | {column: values})


ID_COLUMNS = [
    (kind, name)
    for kind in TABLE_KINDS
    for name in TABLE_KINDS[kind].required
    if name in ("user", "item", "tag")
]


@pytest.mark.parametrize(("kind", "column"), ID_COLUMNS)
def test_read_table_float_ids_are_whole_or_rejected(read, kind, column):
    for suffix in "jsonl", "parquet":
        frame, _ = read(
            serialise_frame(make_table(kind, column, [7.0, 7.5]), suffix), f"t.{suffix}", kind
        )
        assert list(frame[column]) == ["7", "7.5"]
    for suffix, row in ("csv", 3), ("jsonl", 2), ("parquet", 2):
        with pytest.raises(InputError, match=f"row {row}, column `{column}`.*rounded"):
            read(
                serialise_frame(make_table(kind, column, [7.0, 2.0**53]), suffix),
                f"t.{suffix}",
                kind,
            )


@pytest.mark.parametrize(
    "rounded", ["1.23457E+17", "1,23457E+17", "1E+18", "1.2345678901234568E17"]
)
def test_read_table_rounded_id_needs_literal_ids(read_rows, rounded):
    text = f"user;x\n7;\n{rounded};\n"
    with pytest.raises(InputError, match=r"row 3, column `user`.*rounded.*`literal_ids: true`"):
        read_rows(text, kind="users")
    assert read_rows(text, kind="users", literal_ids=True) == [[rounded], ["7"]]


@pytest.mark.parametrize("corrupted", ["#NAME?", "#N/A", "250,000", "250\u00a0000", "1E+02"])
def test_read_table_spreadsheet_corruption_needs_literal_ids(read_rows, corrupted):
    text = f"user;item\nu;#ok\nu;{corrupted}\n"
    with pytest.raises(InputError, match=r"row 3, column `item`.*`literal_ids: true`"):
        read_rows(text, kind="interactions")
    assert ["u", corrupted] in read_rows(text, kind="interactions", literal_ids=True)


def test_read_table_float_like_ids_are_unchanged(read_rows):
    ids = sorted(["12e45", "1e+05", "7.0", "1501.00001", "c++11", "123456789012345678901"])
    assert read_rows("\n".join(["user", *ids]), kind="users") == [[name] for name in ids]


def test_read_table_typed_numeric_ids(read_rows):
    def read_users(values):
        return read_rows(pd.DataFrame({"user": values}).to_parquet(), "t.parquet", "users")

    assert read_users([2.0**53 - 1]) == [[str(2**53 - 1)]]
    assert read_users(np.float32([2**24 - 1])) == [[str(2**24 - 1)]]
    assert read_users([Decimal("70.00")]) == read_users(pd.Categorical([70.0])) == [["70"]]
    with pytest.raises(InputError, match=r"row 2, column `user`.*rounded"):
        read_users(np.float32([1, 2**24 + 1]))


@pytest.mark.parametrize("suffix", ["jsonl", "parquet"])
def test_read_table_floats_in_tag_list(read_rows, suffix):
    assert read_rows(
        serialise_frame(make_posts()[:1].assign(tag=[[7.0]]), suffix), f"t.{suffix}"
    ) == [["u", "1", "7"]]
    with pytest.raises(InputError, match=r"row 2, column `tag`.*rounded"):
        read_rows(
            serialise_frame(make_posts()[:2].assign(tag=[[1.0, 2.0], [1.0, 1e21]]), suffix),
            f"t.{suffix}",
        )


def test_read_table_float32_time_is_rejected(read_rows):
    frame = make_table("target", "time", np.float32([1425463201, 1425463202]))
    with pytest.raises(InputError, match=r"row 1, column `time`.*rounded"):
        read_rows(frame.to_parquet(), "t.parquet", "target")
