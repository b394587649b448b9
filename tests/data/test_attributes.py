"""Reading item attributes from tables, JSON maps and Python objects."""

import json

import pandas as pd
import pytest

from crossfold import Dataset, InputError
from crossfold.data.datasets import read_table

PAIRS = [["1", "7"], ["1", "folk rock"], ["2", "7"]]
MAPPING = {"1": [7, "folk rock", 7], "2": 7, "3": [], "4": None}


@pytest.mark.parametrize(
    ("name", "content", "settings"),
    [
        ("a.json", json.dumps(MAPPING), {}),
        ("a.json", "\ufeff" + json.dumps(MAPPING, indent=2), {}),
        ("a.txt", json.dumps(MAPPING), {"format": "mapping"}),
        ("a.csv", "item,attribute\n2,7\n1,folk rock\n1,7\n3,\n", {}),
        (
            "a.csv",
            "id,genres\n1,7| folk rock\n2,7\n3,\n",
            {"columns": {"item": "id", "attribute": "genres"}, "tag_separator": "|"},
        ),
        ("a.jsonl", '{"item":1,"attribute":["7","folk rock"]}\n{"item":2,"attribute":["7"]}', {}),
    ],
)
def test_read_table_gives_a_row_per_attribute(tmp_path, name, content, settings):
    (tmp_path / name).write_text(content)
    table, _ = read_table({"path": tmp_path / name, **settings}, "attributes")
    assert table.values.tolist() == PAIRS


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "item,attribute\n1,a|b\n2,a\n", "'a|b'.*`tag_separator`"),
        ("a.json", '[{"item": 1}, {"item": 2}]', "`format: table`"),
        ("a.json", '{"1": {"brand": "x"}}', "`attribute`"),
        ("a.json", '{"1": [2,', "a.json, line"),
    ],
)
def test_read_table_names_the_fault_of_an_attribute_file(tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=message):
        read_table(tmp_path / name, "attributes")


@pytest.mark.parametrize(
    "attributes", [MAPPING, pd.DataFrame(MAPPING.items(), columns=["item", "attribute"])]
)
def test_dataset_takes_attributes_as_a_mapping_or_a_table(attributes):
    dataset = Dataset(pd.DataFrame({"user": "u", "item": [1, 2]}), attributes=attributes)
    assert dataset.attributes.values.tolist() == PAIRS
