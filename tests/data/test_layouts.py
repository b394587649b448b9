"""Files with no header, odd delimiters, nested values, any compression, and in parts."""

import bz2
import gzip
import io
import json
import lzma
import tarfile
import zipfile

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crossfold.cli.options import parse_table_spec
from crossfold.data import files
from crossfold.data.datasets import inherit_table_settings, read_table
from crossfold.errors import InputError

ROWS = [["ann", "i1", "folk"], ["ann", "i1", "jazz"], ["bob", "i2", "folk"]]
FRAME = pd.DataFrame(ROWS, columns=["user", "item", "tag"])
CSV = FRAME.to_csv(index=False).encode()
BY_POSITION = {"header": False, "columns": {"user": 1, "item": 2, "tag": 3}}


def to_json_lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def build_zip(members):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name, member in members.items():
            archive.writestr(name, member)
    return content.getvalue()


def build_tar(member):
    with tarfile.open(fileobj=(content := io.BytesIO()), mode="w:gz") as archive:
        entry = tarfile.TarInfo("./tags.csv")
        entry.size = len(member)
        archive.addfile(entry, io.BytesIO(member))
    return content.getvalue()


def to_parquet(table, **options):
    pq.write_table(table, content := io.BytesIO(), **options)
    return content.getvalue()


def test_read_table_headerless_ratings(read_rows):
    ratings = "3\t50\t5\t880000000\n3\t51\t1\t880000060\n4\t50\t2\t880000120\n"
    with pytest.raises(InputError, match=r"header seems to be missing.*`header: false`") as caught:
        read_rows(ratings, "u.data", "target")
    assert "ITS_NAME" not in str(caught.value)  # naming the first row's values would lose it
    assert read_rows(
        ratings, "u.data", "target", header=False, columns={"user": 1, "item": 2, "time": 4}
    ) == [
        ["3", "50", 880000000],
        ["3", "51", 880000060],
        ["4", "50", 880000120],
    ]


@pytest.mark.parametrize("delimiter", [",", "\t", ";", "|", "::", " ", "<SEP>", "§", " | "])
def test_read_table_missing_header_advice_keeps_first_row(read_rows, delimiter):
    text = "".join(delimiter.join(row) + "\n" for row in ROWS)
    with pytest.raises(InputError, match=r"header seems to be missing.*`header: false`"):
        read_rows(text)
    settings = BY_POSITION
    if delimiter not in list(",\t;|"):
        if delimiter != " | ":
            with pytest.raises(InputError, match="`delimiter`"):
                read_rows(text, **settings)
        settings = BY_POSITION | {"delimiter": delimiter}
    assert read_rows(text, **settings) == ROWS
    assert read_rows(delimiter.join(FRAME) + "\n" + text, delimiter=delimiter) == ROWS


@pytest.mark.parametrize(
    ("text", "settings", "message"),
    [
        ("a,b,c\n", {"columns": BY_POSITION["columns"]}, "gives positions.*`header: false`"),
        ("a,b,c\n", {"header": False}, "count its columns from 1"),
        (
            "7,8,9\n1,2,3\n4,5,6\n",
            {"columns": {"user": "1", "item": "2", "tag": "3"}},
            "row 2.*like data",
        ),
        ("a,b\n", BY_POSITION, "row 1.*too few fields"),
        ("a,b,c\nd,e\n", BY_POSITION, "row 2.*fewer fields than the first row"),
        ("a;b;c,d,e\n", BY_POSITION, "two ways.*`delimiter`"),
        ("User,Item,Tag\na,b,c\n", BY_POSITION, "row 1 names the columns"),
    ],
)
def test_read_table_invalid_positions_are_rejected(read_rows, text, settings, message):
    with pytest.raises(InputError, match=message):
        read_rows(text, **settings)


def test_read_table_numeric_header(read_rows):
    numbered = FRAME.set_axis(range(3), axis=1).to_csv()
    assert read_rows(numbered, columns={"user": "0", "item": "1", "tag": "2"}) == ROWS
    assert read_rows(CSV.replace(b"tag", b"2015"), columns={"tag": "2015"}, header=True) == ROWS


def test_read_table_row_equal_to_positions_is_data(read_rows):
    assert read_rows("1,2,3\n1,2,4\n", **BY_POSITION) == [["1", "2", "3"], ["1", "2", "4"]]


def test_read_table_multicharacter_delimiter_disables_quoting(read_rows):
    settings = BY_POSITION | {"delimiter": "::"}
    assert read_rows('1::2::"so" bad: yes\n', **settings) == [["1", "2", '"so" bad: yes']]
    assert read_rows('1::2::"std::map"\n', quoted=True, **settings) == [["1", "2", "std::map"]]


def test_parse_table_spec_whitespace_file(write):
    run = write('  q1 Q0  d7\t1 0.9 run\nq1 Q0 d2 2 0.4 run \n\nq2 Q0 "d  2" 1 3 run\n', "run.txt")
    positions = [f"columns.{pair}" for pair in ("user=1", "item=3", "rank=4", "score=5")]
    spec = parse_table_spec(run, ["header=false", "delimiter=whitespace", *positions])
    assert read_table(spec, "item_lists")[0].to_numpy().tolist() == [
        ["q1", "d2", 0.4, 2],
        ["q1", "d7", 0.9, 1],
        ["q2", "d  2", 3.0, 1],
    ]


def test_parse_table_spec_validates_settings():
    spec = parse_table_spec("t", ["columns.user=user.id_str", "tag_separator==", "member=true"])
    assert spec == {
        "path": "t",
        "columns": {"user": "user.id_str"},
        "tag_separator": "=",
        "member": "true",
    }
    for setting in "header=no", "compression=gz", "file_type=xls", "delimiter=":
        with pytest.raises(InputError, match=f"'{setting.partition('=')[0]}' cannot be"):
            parse_table_spec("t", [setting])


TWEETS = [
    {"at": "Mon Jan 05 10:00:00 +0000 2015", "text": "hello", "user": {"id": 2**60 + 1}},
    {"at": "Tue Jan 06 10:00:00 +0000 2015", "text": "again", "user": {"id": 2**60 + 2}},
]


@pytest.mark.parametrize(
    ("content", "name"),
    [
        (to_json_lines(*TWEETS), "t.jsonl"),
        (json.dumps(TWEETS, indent=2), "t.json"),
        (pd.json_normalize(TWEETS).to_json(orient="records", lines=True), "flat.jsonl"),
        (to_parquet(pa.Table.from_pylist(TWEETS)), "t.parquet"),
        (pd.json_normalize(TWEETS).to_parquet(), "flat.parquet"),
    ],
    ids=["lines", "array", "dotted key", "struct", "dotted column"],
)
def test_read_table_nested_keys(read_rows, content, name):
    settings = {"time_format": "%a %b %d %H:%M:%S %z %Y"}
    if "flat" not in name:
        with pytest.raises(InputError, match=r"row 1, column `user`.*`columns: {user: user.KEY}`"):
            read_rows(content, name, "source", columns={"time": "at"}, **settings)
    assert read_rows(
        content, name, "source", columns={"user": "user.id", "time": "at"}, **settings
    ) == [
        [str(2**60 + 1), 1420452000, "hello"],
        [str(2**60 + 2), 1420538400, "again"],
    ]


def test_read_table_key_in_list_of_objects(read_rows):
    posts = [
        {
            "user": "u",
            "item": "i",
            "in": {"tags": [{"text": "a", "at": 1}, {"text": "b", "at": 2}]},
        },
        {"user": "u", "item": "j", "in": {"tags": []}},
    ]
    for file in (
        (to_json_lines(*posts), "t.jsonl"),
        (to_parquet(pa.Table.from_pylist(posts)), "t.parquet"),
    ):
        with pytest.raises(InputError, match=r"row 1.*text.*`columns: {tag: in.tags.KEY}`"):
            read_rows(*file, columns={"tag": "in.tags"})
        assert read_rows(*file, columns={"tag": "in.tags.text"}) == [
            ["u", "i", "a"],
            ["u", "i", "b"],
        ]


def test_read_table_paragraph_list_is_joined(read_rows):
    texts = {"a": ["One.", "Two."], "b": [], "c": None}
    records = [{"item": item, "text": text} for item, text in texts.items()]
    expected = [["a", "One.\nTwo."], ["b", ""], ["c", ""]]
    assert read_rows(to_json_lines(*records), "t.jsonl", "items") == expected
    assert read_rows(to_parquet(pa.Table.from_pylist(records)), "t.parquet", "items") == expected


def test_read_table_lone_surrogate_is_replaced(read_rows):
    texts = ["cut \ud83d", "\ude00 cut", "whole 😀", "a path\\ud83d"]
    content = to_json_lines(*({"item": item, "text": text} for item, text in enumerate(texts)))
    read = [text for _, text in read_rows(content, "t.jsonl", "items")]
    assert read == ["cut \ufffd", "\ufffd cut", *texts[2:]]


@pytest.mark.parametrize("bad", ['{"user": oops}', '{"user": 1,', "[1]"])
@pytest.mark.parametrize(("before", "after"), [(1, 0), (2, 2), (3000, 1)])
def test_read_table_json_error_reports_line(read_rows, bad, before, after):
    good = '{"user": "u"}\n'
    with pytest.raises(InputError, match=f"line {before + 2}:"):
        read_rows(f"{good * before}\n{bad}\n{good * after}", "t.jsonl", "users")


CODECS = {
    "gzip": (".gz", gzip.compress),
    "bz2": (".bz2", lambda content: bz2.compress(content[:9]) + bz2.compress(content[9:])),
    "xz": (".xz", lzma.compress),
    "zstd": (".zst", lambda content: pa.compress(content, "zstd", asbytes=True)),
    "lz4": (".lz4", lambda content: pa.compress(content, "lz4", asbytes=True)),
    "zip": (".zip", lambda content: build_zip({"x/": "", "x/t.csv": content, "__MACOSX/._t": "?"})),
    "tar": (".tar.gz", build_tar),
}


@pytest.mark.parametrize("compression", CODECS)
def test_read_table_compression_from_suffix_or_setting(read_rows, compression, monkeypatch):
    suffix, pack = CODECS[compression]
    assert read_rows(pack(CSV), f"tags.csv{suffix}") == ROWS
    with pytest.raises(InputError, match="`compression`"):
        read_rows(pack(CSV * 20), "download")
    assert read_rows(pack(CSV), "download", compression=compression) == ROWS
    with pytest.raises(InputError, match=r"damaged|not a directory or a whole"):
        read_rows(pack(CSV)[:-30], f"tags.csv{suffix}")
    monkeypatch.setattr(files, "_compute_size_limit", lambda size: len(CSV))
    with pytest.raises(InputError, match="unpacks to more than"):
        read_rows(pack(CSV * 2), f"tags.csv{suffix}")


def test_read_table_compression_overrides_suffix(read_rows):
    with pytest.raises(InputError, match="`compression`"):
        read_rows(CSV, "tags.csv.gz")
    assert read_rows(CSV, "tags.csv.gz", compression="none") == ROWS


def test_read_table_archive_with_several_files_needs_member(read_rows):
    archive = build_zip({"set/README": "Hello", "set/tags.parquet": FRAME.to_parquet()})
    with pytest.raises(InputError, match=r"set/README, set/tags\.parquet.*`member`"):
        read_rows(archive, "set.zip")
    with pytest.raises(InputError, match=r"no `member` 'ags\.parquet'"):
        read_rows(archive, "set.zip", member="ags.parquet")
    assert read_rows(archive, "set.zip", member="tags.parquet") == ROWS


def test_read_table_parquet_directory(write, tmp_path):
    for number, part in enumerate([FRAME[:2], FRAME[:0], FRAME[2:]]):
        write(part.to_parquet(), f"tags/part-{number}.snappy.parquet")
    for ignored_name in "_SUCCESS", ".part-0.crc", "_temporary/part-9.parquet":
        write("", f"tags/{ignored_name}")
    assert read_table(tmp_path / "tags", "taggings")[0].to_numpy().tolist() == ROWS
    write(FRAME.assign(item=["i", None, "i"]).to_parquet(), "tags/part-3.parquet")
    with pytest.raises(InputError, match=r"part-3\.parquet, row 2, column `item`"):
        read_table(tmp_path / "tags", "taggings")


def test_read_table_partition_directory_becomes_column(tmp_path):
    FRAME.replace("bob", "b/b").to_parquet(tmp_path / "k=v", partition_cols=["user"])
    assert list(read_table(tmp_path / "k=v", "taggings")[0]["user"]) == ["ann", "ann", "b/b"]


@pytest.mark.parametrize("other", ["test.parquet", "notes.csv", "_delta_log/0.json"])
def test_read_table_directory_of_several_tables_is_rejected(write, tmp_path, other):
    for name in "train.parquet", other:
        write(FRAME.to_parquet(), name)
    with pytest.raises(InputError, match=r"several files|Delta"):
        read_table(tmp_path, "taggings")


@pytest.mark.parametrize("variant", ["dictionary", "shared prefixes", "list", "many rows"])
def test_read_table_parquet_size_limit(read_rows, monkeypatch, variant):
    monkeypatch.setattr(files, "MIN_SIZE_LIMIT", files.MIB)
    count, text = (200_000, "") if variant == "many rows" else (400, "x" * 10_000)
    table = pa.table(
        {"item": ["i"] * count, "text": [[text] if variant == "list" else text] * count}
    )
    options = {"use_dictionary": False, "column_encoding": "DELTA_BYTE_ARRAY"}
    content = to_parquet(
        table, compression="zstd", **options if variant == "shared prefixes" else {}
    )
    with pytest.raises(InputError, match="unpacks to more than"):
        read_rows(content, "t.parquet", "items")


@pytest.mark.parametrize("name", ["a{1}", "a[1]", "*", "it's", 'say "a"', "a?", "%s", "x=1/a"])
def test_read_table_special_characters_in_names(read_rows, write, name):
    write("user,item,tag\nnot,this,one\n", "a1.csv")
    renamed, columns = FRAME.rename(columns={"tag": name}), {"tag": name}
    assert read_rows(renamed.to_csv(), f"{name}.csv", columns=columns) == ROWS
    assert read_rows(renamed.to_parquet(), f"{name}.parquet", columns=columns) == ROWS
    nested = to_json_lines(
        *({"user": user, "item": item, name: {name: tag}} for user, item, tag in ROWS)
    )
    assert read_rows(nested, f"{name}.jsonl", columns={"tag": f"{name}.{name}"}) == ROWS


@pytest.mark.parametrize(
    ("test", "excluded"),
    [
        ({"path": "test.dat"}, set()),
        ({"path": "test.csv"}, {"compression", "file_type"}),
        ({"path": "test.dat", "header": True}, {"columns"}),
        ({"path": "test.parquet"}, {"compression", "file_type", "header", "columns"}),
    ],
)
def test_inherit_table_settings_excludes_inapplicable(test, excluded):
    train = BY_POSITION | {"path": "train.dat", "compression": "xz", "file_type": "csv"}
    assert (
        inherit_table_settings(train, test)
        == {key: train[key] for key in train.keys() - excluded} | test
    )


FIELDS = st.text("ab1é:,'", min_size=1, max_size=4).filter(
    lambda text: ":" not in text[0] + text[-1] and "::" not in text
)


@given(
    st.lists(st.tuples(FIELDS, FIELDS), min_size=1), st.sampled_from(["\t", "::", "<-->", " \t "])
)
def test_read_table_positions_read_every_row(tmp_path_factory, pairs, delimiter):
    path = tmp_path_factory.mktemp("pairs") / "pairs.txt"
    path.write_text(
        "".join(f"{item}{delimiter}0{delimiter}{user}\n" for user, item in pairs), "utf-8"
    )
    spec = {"path": path, "header": False, "columns": {"user": 3, "item": 1}}
    frame, counts = read_table(
        spec | {"delimiter": delimiter.strip() or "whitespace"}, "interactions"
    )
    assert list(frame.itertuples(index=False, name=None)) == pairs
    assert counts["rows read"] == len(pairs)
