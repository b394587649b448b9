"""Recipes for tag datasets."""

import json
from pathlib import Path

import pandas as pd

from crossfold.data.datasets import read_taggings
from crossfold.data.recipes.repository import Repository
from crossfold.data.times import parse_date


def select_earlier_taggings(paths: dict[str, Path], end: str) -> dict[str, pd.DataFrame]:
    """Return the taggings of a TagRec file before the date `end`."""
    rows, _ = read_taggings({"path": paths["posts"], "format": "tagrec"})
    return {"taggings": rows[rows["time"] < parse_date(end, "end")]}


def convert_shadertoy(shaders: Repository) -> dict[str, pd.DataFrame]:
    """Return each shader's tags, which its author gave, and its title and description."""
    files = shaders.read_files(r"shaders/\w+\.json")
    records = (json.loads(content).get("Shader") for _, content in files)
    rows = pd.DataFrame(record["info"] for record in records if record and record["info"]["tags"])
    rows = rows.assign(
        user=rows["username"].factorize(sort=True)[0].astype(str),
        item=rows["id"],
        tag=rows["tags"],
        time=rows["date"].astype(int),
        text=rows["name"] + ". " + rows["description"],
    )
    taggings = rows[["user", "item", "tag", "time"]].explode("tag").drop_duplicates()
    return {"taggings": taggings[taggings["tag"] != ""], "items": rows[["item", "text"]]}
