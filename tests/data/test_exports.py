"""Placeholders, types and dialects that exporting programs write."""

import io
import json
import tarfile
import uuid

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crossfold.core.tables import get_unix_times
from crossfold.data.datasets import read_table
from crossfold.errors import InputError

PAIRS = "user,item\n" + "".join(f"{index % 4},{index}\n" for index in range(12))


@pytest.mark.parametrize("marker", ["NA", "null", "\\N", "nan"])
def test_read_table_frequent_missing_marker_needs_setting(read_rows, marker):
    content = PAIRS + "".join(f"{marker},{index}\n" for index in range(6))
    with pytest.raises(InputError, match=r"row 14, column `user`.*skip_incomplete.*literal_ids"):
        read_rows(content, kind="interactions")
    assert len(read_rows(content, kind="interactions", skip_incomplete=True)) == 12
    assert len(read_rows(content, kind="interactions", literal_ids=True)) == 18
    assert len(read_rows(f"{PAIRS}{marker},1\n", kind="interactions", skip_incomplete=True)) == 13


@pytest.mark.parametrize("content", [PAIRS + "Total,12\n", PAIRS.replace("\n", "\n(id),(id)\n", 1)])
def test_read_table_total_or_units_row_needs_setting(read_rows, content):
    with pytest.raises(InputError, match=r"column `user`.*`skip_incomplete: true`"):
        read_rows(content, kind="interactions")
    expected = read_rows(PAIRS, kind="interactions")
    assert read_rows(content, kind="interactions", skip_incomplete=True) == expected
    assert len(read_rows(content, kind="interactions", literal_ids=True)) == 13


def test_read_table_full_width_digits_are_rejected(read_rows):
    with pytest.raises(InputError, match=r"row 14, column `item`: '１２'"):
        read_rows(PAIRS + "1,１２\n", kind="interactions")


@pytest.mark.parametrize("pattern", ["%Y%m%d", "%Y%m%d%H", "%Y%m%d%H%M", "%Y%m%d%H%M%S"])
def test_read_table_compact_datetime_needs_time_format(read_rows, pattern):
    dates = pd.to_datetime(["2021-01-08", "2022-11-30"])
    frame = pd.DataFrame({"user": "u", "item": "i", "time": dates.strftime(pattern).astype(int)})
    for file in (frame.to_csv(), "t.csv"), (frame.to_parquet(), "t.parquet"):
        with pytest.raises(InputError, match=f'`time_format: "{pattern}"`'):
            read_rows(*file, "target")
        times = [time for *_, time in read_rows(*file, "target", time_format=pattern)]
        assert times == [date.timestamp() for date in dates]
    with pytest.raises(InputError, match=f'format="{pattern}"'):
        get_unix_times(frame, "target")


@pytest.mark.parametrize("frequency", ["D", "M", "W-TUE", "h"])
def test_read_table_period_is_its_start(read_rows, frequency):
    frame = pd.DataFrame({"user": "u", "item": "i", "time": [pd.Period("2020-01-01", frequency)]})
    assert read_rows(frame.to_parquet(), "t.parquet", "target") == [["u", "i", 1577836800]]
    assert list(get_unix_times(frame, "target")) == [1577836800]


def test_read_table_parquet_uuid(read_rows):
    user = uuid.UUID(int=2**100)
    table = pa.table({"user": pa.array([user.bytes], pa.uuid())})
    pq.write_table(table, content := io.BytesIO(), store_schema=False)
    assert read_rows(content.getvalue(), "t.parquet", "users") == [[str(user)]]


@pytest.mark.parametrize("index", [pd.RangeIndex(5, 7), pd.Index(["5", "6"])])
def test_read_table_parquet_pandas_index(read_rows, index):
    content = pd.DataFrame({"text": ["a", "b"]}, index.rename("item")).to_parquet()
    assert read_rows(content, "t.parquet", "items") == [["5", "a"], ["6", "b"]]


def test_read_table_json_array_on_one_long_line(read_rows):
    content = json.dumps([{"item": item, "text": "x" * 2**20} for item in range(9)])
    assert len(read_rows(content, "t.json", "items")) == 9


def test_read_table_nested_json_keys_in_any_case(read_rows):
    content = '{"User": {"ID": 1}}\n{"user": {"Id": 2}}\n'
    assert read_rows(content, "t.jsonl", "users", columns={"user": "user.id"}) == [["1"], ["2"]]


def test_read_table_tar_zst(read_rows):
    with tarfile.open(fileobj=(content := io.BytesIO()), mode="w:zst") as archive:
        member = tarfile.TarInfo("pairs.csv")
        member.size = len(PAIRS)
        archive.addfile(member, io.BytesIO(PAIRS.encode()))
    assert len(read_rows(content.getvalue(), "t.tar.zst", "interactions")) == 12


def test_read_table_backslash_escapes(read_rows):
    content = '"item";"text"\n"1";"a \\"b\\"; c"\n'
    with pytest.raises(InputError, match=r"row 2, column `text`.*`backslash_escapes: true`"):
        read_rows(content, kind="items")
    assert read_rows(content, kind="items", backslash_escapes=True) == [["1", 'a "b"; c']]


def test_read_table_spaces_around_quoted_fields(read_rows):
    assert read_rows('item, text\n "1" , "a, ""b"""\n', kind="items") == [["1", 'a, "b"']]


@pytest.mark.parametrize(
    ("content", "name", "settings"),
    [
        ("{'user': 1, 'item': 2}\n", "t.json", {}),
        ("5:\n1,2\n", "t.txt", {"header": False, "columns": {"user": 2, "item": 1}}),
    ],
)
def test_read_table_error_advises_no_useless_setting(read_rows, content, name, settings):
    with pytest.raises(InputError, match=r"(row|line) 1") as caught:
        read_rows(content, name, "interactions", **settings)
    assert "set `" not in str(caught.value).lower()


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet"])
def test_read_table_keep_extra_columns(write, suffix):
    frame = pd.DataFrame({"Price": [5, 5, 7], "user": "x", "id": "u", "item": [*"bba"], "time": 9})
    frame = frame.assign(tag="a,b", label="indie")
    content = {
        "csv": frame.to_csv(index=False),
        "jsonl": frame.to_json(orient="records", lines=True),
        "parquet": frame.to_parquet(),
    }[suffix]
    spec = {"path": write(content, f"t.{suffix}"), "columns": {"user": "id"}}
    assert list(read_table(spec, "target")[0]) == ["user", "item", "time"]
    assert read_table(spec, "target", keep_extra_columns=True)[0].to_dict("list") == {
        "user": ["u", "u"],
        "item": ["b", "a"],
        "time": [9, 9],
        "Price": [5, 7] if suffix == "parquet" else ["5", "7"],
        "user_extra": ["x", "x"],
        "tag": ["a,b", "a,b"],
        "label": ["indie", "indie"],
    }


SCALARS = st.sampled_from(
    ["a", "007", "2015-03-04", "\udc00", 7, 7.0, 2**53 + 1, 2**64, True, None]
)
CELLS = SCALARS | st.lists(SCALARS, max_size=2)
RECORDS = st.fixed_dictionaries({"user": SCALARS, "item": st.just("i"), "tag": CELLS}) | (
    st.fixed_dictionaries({"User": SCALARS, "item": SCALARS, "tag": st.just("t"), "note": CELLS})
)


@given(st.lists(RECORDS, min_size=1, max_size=3), st.booleans())
def test_read_table_json_lines_equal_json_array(tmp_path_factory, records, keep_extra_columns):
    """Only the lines can be parsed by Arrow."""
    path, results = tmp_path_factory.mktemp("json") / "t.json", []
    for content in "\n".join(map(json.dumps, records)), json.dumps(records):
        path.write_text(content)
        try:
            frame, counts = read_table(path, "taggings", keep_extra_columns=keep_extra_columns)
            results.append((frame.to_csv(), counts))
        except InputError as error:
            results.append(str(error))
    assert results[0] == results[1]


@pytest.mark.parametrize("time", [1425463200.25, 1425463200250.0, 1425463200250.5])
def test_read_table_json_float_times(read_rows, time):
    content = json.dumps({"user": "u", "item": "i", "time": time})
    assert read_rows(content, "t.jsonl", "target") == [["u", "i", 1425463200]]
