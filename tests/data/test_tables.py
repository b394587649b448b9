import csv
import gzip
import io
import json
import unicodedata

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crossfold.data import files
from crossfold.data.datasets import read_table, read_taggings
from crossfold.data.raw_table import MAX_FIELD_SIZE
from crossfold.errors import InputError

HEADER = "user,item,tag,time\n"
ROWS = [
    '007,i1,"café, bar",1425463200\n',
    '7,i1,"12"" single",1425463260\n',
    "NA,i2,null,1425549600\n",
]
CLEAN = HEADER + "".join(ROWS)
EXPECTED = pd.DataFrame(
    {
        "user": ["007", "7", "NA"],
        "item": ["i1", "i1", "i2"],
        "tag": ["café, bar", '12" single', "null"],
        "time": [1425463200, 1425463260, 1425549600],
    }
)
FILLER_ROWS = "".join(f"u{n},i,t,1425463200\n" for n in range(60_000))  # more than one chunk


CSV_VARIANTS = {
    "clean": CLEAN,
    "bom": "\ufeff" + CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 2),
    "no last line end": CLEAN.rstrip(),
    "semicolons": EXPECTED.to_csv(sep=";", index=False),
    "tabs": EXPECTED.to_csv(sep="\t", index=False),
    "all quoted": EXPECTED.to_csv(quoting=csv.QUOTE_ALL, index=False),
    "other columns": EXPECTED.iloc[:, ::-1].assign(note="two\nlines").to_csv(),
    "header case and spaces": " User,ITEM , Tag,Time\n" + "".join(ROWS),
    "blank rows": HEADER + "\n" + "  \n,,,\n".join(ROWS) + ",\n\n",
    "title": "Tags, by user, item, day, 2015\n\n" + CLEAN,
    "padded title": "Export,,,\n,,,\n" + CLEAN,
    "excel's sep line": "sep=;\n" + EXPECTED.to_csv(sep=";", index=False),
    "other order": HEADER + "".join(ROWS[::-1]),
    "joined files": CLEAN + "\ufeff" + CLEAN,
    "padded values": CLEAN.replace(",i", ", i").replace("NA", " NA "),
    "trailing delimiter": HEADER + "".join(ROWS).replace("\n", ",\n"),
    "decomposed accent": unicodedata.normalize("NFD", CLEAN),
    "milliseconds": HEADER + "".join(ROWS).replace("\n", "999\n"),
    "iso": EXPECTED.assign(
        time=["2015-03-04T11:00:00+01:00", "2015-03-04 10:01", "2015-03-05T10:00:00.5Z"]
    ).to_csv(index=False),
}


@pytest.mark.parametrize("variant", CSV_VARIANTS)
def test_read_table_csv_variants_read_identically(read, variant):
    pd.testing.assert_frame_equal(read(CSV_VARIANTS[variant])[0], EXPECTED)


@pytest.mark.parametrize(
    ("content", "settings", "message"),
    [
        (CLEAN.encode("cp1252"), {"encoding": "cp1252"}, "row 2, column `tag`.*`encoding`"),
        (CLEAN.encode("utf-16"), {"encoding": "utf-16"}, "row 1.*`encoding`"),
        (CLEAN.replace("user", "Who"), {"columns": {"user": "who"}}, "no column `user`.*Who"),
        (EXPECTED.to_csv(sep="^", index=False), {"delimiter": "^"}, "no column `user`"),
        (EXPECTED.to_parquet(), {"file_type": "parquet"}, "`file_type`"),
        (CLEAN + "u,,t,1425463200\n", {"skip_incomplete": True}, "row 5, column `item`.*`skip_inc"),
        (
            "Title\n"
            + EXPECTED.assign(
                time=["04/03/2015 10:00", "04/03/2015 10:01", "05/03/2015 10:00"]
            ).to_csv(index=False),
            {"time_format": "%d/%m/%Y %H:%M"},
            "row 3, column `time`: '04/03/2015 10:00'.*`time_format`",
        ),
    ],
    ids=lambda value: next(iter(value)) if isinstance(value, dict) else "",
)
def test_read_table_ambiguous_file_needs_setting(read, content, settings, message):
    with pytest.raises(InputError, match=f"table.csv.*{message}"):
        read(content)
    pd.testing.assert_frame_equal(read(content, **settings)[0], EXPECTED)


@pytest.mark.parametrize("before", ["", FILLER_ROWS], ids=["early", "late"])
@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("u,i,rock,pop,1425463200", "more fields"),
        ("u,i,1425463200", "fewer fields"),
        ('u,i,"rock,1425463200', "`quoted: false`"),
        ('u,i,"rock" star,1425463200', "`tag`.*`quoted: false`"),
        ('u,i,"rock,1425463200\nu,i,star",1425463200', "`tag`.*`quoted: false`"),
    ],
)
def test_read_table_malformed_row_is_reported(read, before, row, message):
    with pytest.raises(InputError, match=rf"row {before.count(',i,') + 2}\b.*{message}"):
        read(f"{HEADER}{before}{row}\nu,i,last,1425463200\n")


def test_read_table_quoted_false_keeps_quotes(read):
    frame, _ = read('user\titem\ttag\nu\ti\t"rock\nu\ti\tstar"\n', quoted=False)
    assert list(frame["tag"]) == ['"rock', 'star"']


@pytest.mark.parametrize(
    ("content", "name", "settings", "message"),
    [
        ("", "t.csv", {}, "is empty"),
        (HEADER, "t.csv", {}, "no complete row"),
        ("user,item,tag,Tag\nu,i,a,b\n", "t.csv", {}, "two columns `tag`"),
        (CLEAN, "t.csv", {"columns": {"time": "when"}}, "no column `when`"),
        (CLEAN, "t.csv", {"columns": {"userId": "user"}}, "names `userId`"),
        (CLEAN, "t.csv", {"encoding": "utf-9"}, "`encoding`"),
        (CLEAN, "t.xlsx", {}, "Save it as"),
        (CLEAN, "t.parquet", {}, "not a whole Parquet file"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-9], "t.csv.gz", {}, "damaged"),
        ('{"user": [1], "item": 2, "tag": "a"}', "t.jsonl", {}, "row 1.*`user`.*holds a list"),
        ('{"user": NaN, "item": 2, "tag": "NaN"}', "t.jsonl", {}, "key `user`"),
        ('{"user": 1, "item": 2, "tags": "a"}', "t.jsonl", {}, "key `tag`"),
        ('{"user": 1, "item": 2, "tag": "a"}\n{"user": 1,', "t.jsonl", {}, "Malformed JSON"),
        (EXPECTED.assign(item=[["a"]] * 3).to_parquet(), "t.parquet", {}, "`item`.*a list"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 25 else "",
)
def test_read_table_invalid_file_error_names_cause(read, content, name, settings, message):
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        read(content, name, **settings)


def test_read_table_missing_file_and_unknown_format(tmp_path):
    with pytest.raises(InputError, match="does not exist"):
        read_taggings(tmp_path / "absent.csv")
    with pytest.raises(InputError, match="'hetrek'"):
        read_taggings({"path": tmp_path, "format": "hetrek"})


def test_read_table_path_is_not_a_glob(read):
    read(HEADER + "other,file,entirely,1425463200\n", "tags1.csv")
    pd.testing.assert_frame_equal(read(CLEAN, "tags[1].csv")[0], EXPECTED)


def test_read_table_size_limits(read, monkeypatch):
    long = "x" * (MAX_FIELD_SIZE - 100)
    assert read(f"item,text\ni,{long}\n", kind="items")[0]["text"][0] == long
    for field in long * 2, '"' + "word\n" * (MAX_FIELD_SIZE // 4) + '"':
        with pytest.raises(InputError, match="8 MiB"):
            read(f"item,text\ni,{field}\n", kind="items")
    monkeypatch.setattr(files, "MIN_SIZE_LIMIT", files.MIB)
    with pytest.raises(InputError, match="unpacks to more than"):
        read(gzip.compress(CLEAN.encode() + b"\n" * 5 * files.MIB), "t.csv.gz")


def test_read_table_counts_cover_every_row(read):
    extra = ",,,\nNA,i2,null,1525549600\nNA,,null,1525549600\n"
    frame, counts = read(HEADER + extra + "".join(ROWS), skip_incomplete=True)
    pd.testing.assert_frame_equal(frame, EXPECTED)
    assert counts == {
        "rows read": 6,
        "blank rows": 1,
        "incomplete rows dropped": 1,
        "duplicates dropped": 1,
        "rows kept": 3,
    }


def test_read_table_json_integer_ids_and_renamed_keys(read):
    lines = '{"By": 12345678901234567890123, "asin": "007", "t": 1425463200}\n\n'
    lines += '{"By": "a", "asin": 7, "t": "1425463201"}\n'
    names = {"user": "by", "item": "asin", "time": "t"}
    frame, _ = read(gzip.compress(lines.encode()), "reviews.json.gz", "target", columns=names)
    assert frame.to_numpy().tolist() == [
        ["12345678901234567890123", "007", 1425463200],
        ["a", "7", 1425463201],
    ]


def test_read_table_typed_parquet_columns(read):
    datetimes = pd.to_datetime(EXPECTED["time"], unit="s", utc=True)
    for time in (
        datetimes.dt.tz_convert("Asia/Tokyo"),
        datetimes.dt.tz_localize(None),
        EXPECTED["time"] * 1000.0,
    ):
        typed = EXPECTED.assign(time=time, tag=EXPECTED["tag"].astype("category"))
        pd.testing.assert_frame_equal(read(typed.to_parquet(), "t.parquet")[0], EXPECTED)
    numbered = pd.DataFrame({"user": [1e15], "item": [7], "time": datetimes.dt.date[:1]})
    frame, _ = read(numbered.to_parquet(), "t.parquet", "target")
    assert frame.to_numpy().tolist() == [["1000000000000000", "7", 1425427200]]


def test_read_table_list_scores_and_ranks(read):
    header = "user,item,score,rank\n"
    frame, _ = read(header + "u,b,-1e-3,2\nu,a,.5,1.0\nu,a,0.5,1\n", kind="item_lists")
    assert frame.to_numpy().tolist() == [["u", "a", 0.5, 1], ["u", "b", -0.001, 2]]
    assert list(frame.dtypes) == ["str", "str", "float64", "int64"]
    for row in "u,a,nan,1", 'u,a,"0,5",1', "u,a,1e999,1", "u,a,1,1.5", "u,z,2,1":
        with pytest.raises(InputError, match=r"row 3, column `(score|rank)`"):
            read(f"{header}u,z,1,1\n{row}\n", kind="item_lists")


def test_read_table_single_column_and_empty_queries(read):
    assert list(read("user\nb\n\n007\nx;y\n", kind="users")[0]["user"]) == ["007", "b", "x;y"]
    frame, _ = read("user,item,time\n", kind="tag_queries")
    assert (list(frame), len(frame)) == (["user", "item"], 0)


IDS = st.text("07aNé,;|\t\"'\\#東 ", min_size=1, max_size=5).filter(str.strip)
TEXTS = st.text('ab,;\t"\\\n😀 ', max_size=12)
POSTS = st.lists(st.tuples(IDS, st.integers(10**9, 2 * 10**9), TEXTS), min_size=1, max_size=12)


@given(
    POSTS, st.sampled_from([",", ";", "\t", "|", "jsonl", "parquet"]), st.booleans(), st.randoms()
)
def test_read_table_round_trip_in_any_file_type(tmp_path_factory, posts, variant, packed, random):
    names = ["user", "time", "text"]
    written = random.sample(posts * 2, 2 * len(posts))
    if variant == "parquet":
        content = pd.DataFrame(written, columns=names).to_parquet()
    elif variant == "jsonl":
        content = "\n".join(
            json.dumps(dict(zip(names, row, strict=True))) for row in written
        ).encode()
    else:
        text = io.StringIO()
        csv.writer(text, delimiter=variant).writerows([names, *written])
        content = text.getvalue().encode()
    path = (
        tmp_path_factory.mktemp("posts")
        / f"posts.{variant if variant.isalpha() else 'csv'}{'.gz' * packed}"
    )
    path.write_bytes(gzip.compress(content) if packed else content)

    frame, counts = read_table(path, "source")
    expected = [*dict.fromkeys((user.strip(), time, text.strip()) for user, time, text in written)]
    pd.testing.assert_frame_equal(frame, pd.DataFrame(expected, columns=names))
    assert counts["rows read"] == len(written) == counts["duplicates dropped"] + counts["rows kept"]


def test_read_table_unquoted_tsv_with_stray_quotes(tmp_path):
    path = tmp_path / "tweets.tsv"
    path.write_text('user\ttime\ttext\nu\t2015-03-01\t"so\nv\t2015-03-02\ttrue"\n')
    with pytest.raises(InputError, match=r"row 2, column `text`.*`quoted: false`"):
        read_table({"path": path}, "source")
    frame, _ = read_table({"path": path, "quoted": False}, "source")
    assert frame["text"].tolist() == ['"so', 'true"']


def test_read_table_optional_times(read):
    frame, _ = read("item,text,time\nb,y,\na,x,2015-03-04\nb,y,\n", kind="items")
    assert frame["time"].fillna(-1).tolist() == [1425427200, -1]
    assert list(read("user,item\nu,a\n", kind="interactions")[0]) == ["user", "item"]


def test_read_table_interactions_keep_file_order_and_untimed_repeats(read_rows):
    assert read_rows("user,item\nu,b\nu,a\nu,b\n", kind="interactions") == [
        [*"ub"],
        [*"ua"],
        [*"ub"],
    ]
    timed = read_rows("user,item,time\nu,b,5\nu,a,5\nu,b,5\n", kind="interactions")
    assert timed == [["u", "b", 5], ["u", "a", 5]]


def test_read_table_rating_and_event_are_found_under_aliases(read):
    frame, _ = read("user,item,Clicked,action\nu,a,true,buy\nu,b,0,view\n", kind="interactions")
    assert frame[["rating", "event"]].to_numpy().tolist() == [[1.0, "buy"], [0.0, "view"]]
    assert "rating" not in read("user,item,label\nu,a,Motown\n", kind="interactions")[0]


def test_read_table_lists_need_rank_or_score(read_rows):
    assert read_rows("user,item,rank\nu,a,1\n", kind="item_lists") == [["u", "a", 1]]
    with pytest.raises(InputError, match="`score` or `rank`"):
        read_rows("user,item\nu,a\n", kind="item_lists")


@pytest.mark.parametrize("kind", ["target", "interactions"])
def test_read_table_keeps_nanoseconds_that_reorder_rows(read_rows, kind):
    content = "user,item,time\nu,a,1425463200500\n{},b,1425463200{}\n"
    assert read_rows(content.format("u", 250), kind=kind) == [
        ["u", "a", 1425463200, 500_000_000],
        ["u", "b", 1425463200, 250_000_000],
    ]
    for user, milliseconds in ("u", 750), ("u", 500), ("v", 250):
        assert read_rows(content.format(user, milliseconds), kind=kind)[1] == [
            user,
            "b",
            1425463200,
        ]
