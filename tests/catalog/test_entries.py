"""The shipped entries, on invented files in their layouts and on any real ones in the cache."""

import gzip
import json
import os
import zipfile
from unittest.mock import Mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crossfold import InputError
from crossfold.api.tasks import BUILTIN_TASKS
from crossfold.data.catalog.amazon import CATEGORIES
from crossfold.data.catalog.conversions import convert_citeulike
from crossfold.data.catalog.fetching import fetch_entry
from crossfold.data.catalog.lookup import get_entry, list_entry_names
from crossfold.data.catalog.tag_conversions import convert_shadertoy, select_earlier_taggings
from crossfold.data.catalog.verification import verify_checksums, verify_counts
from crossfold.data.download_cache import get_download_path
from crossfold.data.loading import read_dataset_files
from crossfold.evaluation.metric_names import parse_metric
from crossfold.splitting.experiments import Experiment
from crossfold.study.plan import Study
from crossfold.study.validation import read_study_file, validate_study
from support import ROOT

NAMES = [*list_entry_names(), "amazon2014-food", "amazon2014-kitchen-food"]
DAT_FILES = {
    "ratings.dat": "1::10::5::978300760\n2::20::3::978300761\n",
    "movies.dat": '10::Café: "One" (1995)::Drama|War\n20::Two, The (1996)::Drama\n',
}
CSV_FILES = {
    "ratings.csv": "userId,movieId,rating,timestamp\n1,10,5.0,978300760\n2,20,0.5,978300761\n",
    "movies.csv": 'movieId,title,genres\n10,"Café: ""One"" (1995)",War\n20,"Two, The (1996)",War\n',
}
FILES_100K = {
    "u.data": "1\t10\t5\t978300760\n2\t20\t3\t978300761\n",
    "u.item": '10|Café: "One" (1995)|01-Jan-1995||x|0\n20|Two, The (1996)|01-Jan-1996||y|1\n',
}


@pytest.mark.parametrize("name", NAMES)
def test_entry_is_a_valid_dataset_of_a_study(name):
    entry = get_entry(name)
    dataset = entry.resolve_dataset()
    if entry.experiment:
        dataset["experiments"] = [entry.experiment]
        Experiment.from_entry(entry.experiment, 0).create_splitter()
    validate_study({entry.task: {"datasets": {"data": dataset}}})
    task = BUILTIN_TASKS[entry.task]
    assert [str(parse_metric(text, task)) for text in entry.metrics] == entry.metrics
    assert len(entry.list_scores()) == sum(len(result.scores) for result in entry.published)
    assert entry.counts and entry.citations
    assert entry.drop_tables([]) == entry  # so each file and each count belongs to a table


@pytest.mark.parametrize("name", NAMES)
def test_real_files_have_the_published_counts(name, monkeypatch):
    monkeypatch.setenv("CROSSFOLD_CACHE", os.environ.get("CROSSFOLD_REAL_CACHE", "absent"))
    entry = get_entry(name)
    if not (entry.sources and all(source.path.exists() for source in entry.sources)):
        pytest.skip("CROSSFOLD_CACHE names no directory that has the files.")
    fetch_entry(entry)
    verify_checksums(entry)
    verify_counts(entry)


@pytest.mark.parametrize(
    ("size", "files", "encoding"),
    [
        ("100k", FILES_100K, "latin-1"),
        ("1m", DAT_FILES, "latin-1"),
        ("10m", DAT_FILES, "utf-8"),
        *((size, CSV_FILES, "utf-8") for size in ("20m", "25m", "32m")),
    ],
)
def test_movielens_layout_gives_ratings_and_titles(size, files, encoding):
    entry = get_entry(f"movielens-{size}")
    (path := entry.files["archive"].path).parent.mkdir(parents=True)
    with zipfile.ZipFile(path, "w") as archive:
        for name, text in (files | {"README": "Text."}).items():
            archive.writestr(f"ml-{size}/{name}", text.encode(encoding))
    dataset = read_dataset_files(entry.resolve_dataset()).create_dataset(min_rating=4)
    assert dataset.interactions.to_numpy().tolist() == [["1", "10", 978300760, 5]]
    assert dataset.items["text"].tolist() == ['Café: "One" (1995)', "Two, The (1996)"]


def test_amazon_pair_reads_the_source_as_posts_and_as_a_domain():
    entry = get_entry("amazon2014-kitchen-food")
    for key, file in entry.files.items():
        review = {"reviewerID": "A1", "asin": f"0{key}", "helpful": [0, 0], "overall": 5.0}
        review |= {"reviewText": f"Good {key}", "unixReviewTime": 1370044800}
        file.path.parent.mkdir(parents=True)
        file.path.write_bytes(gzip.compress(f"{json.dumps(review)}\n".encode()))
    dataset = read_dataset_files(entry.resolve_dataset()).create_dataset()
    assert dataset.interactions[["item", "text"]].to_numpy().tolist() == [["0food", "Good food"]]
    assert dataset.posts["text"].tolist() == ["Good kitchen"]
    assert dataset.source_domains["kitchen"]["item"].tolist() == ["0kitchen"]


@given(st.lists(st.sampled_from([*CATEGORIES]), min_size=2, max_size=2, unique=True))
def test_amazon_pair_shares_its_files_with_its_categories(keys):
    source, target = (get_entry(f"amazon2014-{key}") for key in keys)
    pair = get_entry("amazon2014-" + "-".join(keys))
    assert pair.files == source.files | target.files
    assert pair.resolve_dataset()["target"] == target.resolve_dataset()["target"]
    assert pair.counts == target.counts | {keys[0]: source.counts["target"]}


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("s3rec-beuty", "'s3rec-beuty'.*'s3rec-beauty'"),
        ("amazon2014-kitchn-food", "'kitchn'.*'kitchen'"),
        ("amazon2014-food-food", "'amazon2014-food-food'"),
        (".amazon2014", "'.amazon2014'"),
    ],
)
def test_get_entry_rejects_unknown_name(name, message):
    with pytest.raises(InputError, match=message):
        get_entry(name)


def test_convert_citeulike_numbers_users_by_line(tmp_path):
    (path := tmp_path / "users.dat").write_text("2 7 0\n0\n1 7\n")
    table = convert_citeulike({"test": path})["test"]
    assert table.to_numpy().tolist() == [["0", "7"], ["0", "0"], ["2", "7"]]


def test_select_earlier_taggings_excludes_the_end(tmp_path):
    (path := tmp_path / "posts.txt").write_text(
        '"a";"x";"1177977599";"p,q";""\n"a";"y";"1177977600";"p";""\n'
    )
    rows = select_earlier_taggings({"posts": path}, "2007-05-01")["taggings"]
    assert rows[["item", "tag"]].to_numpy().tolist() == [["x", "p"], ["x", "q"]]


def test_convert_shadertoy_keeps_tagged_shaders():
    info = {"username": "zoe", "date": "1548616184", "name": "Sea", "description": "Waves"}
    shaders = [
        {"Shader": {"info": info | {"id": "s1", "tags": ["3d", "", "sea", "3d"]}}},
        {"Shader": {"info": info | {"id": "s2", "tags": []}}},
        {"Error": "Shader not found"},
    ]
    repository = Mock(read_files=lambda _: [("", json.dumps(shader)) for shader in shaders])
    tables = convert_shadertoy(repository)
    expected = [["0", "s1", tag, 1548616184] for tag in ("3d", "sea")]
    assert tables["taggings"].to_numpy().tolist() == expected
    assert tables["items"].to_numpy().tolist() == [["s1", "Sea. Waves"]]


def test_download_path_is_that_of_the_released_version():
    url = get_entry("hetrec-lastfm").files["archive"].url
    assert (
        get_download_path(url).as_posix() == "resources/downloads/a6c0188a/hetrec2011-lastfm-2k.zip"
    )


@pytest.mark.parametrize("file", ["paper.yaml", "studies/benchmarks.yaml"])
def test_shipped_study_names_only_catalog_datasets(file):
    study = Study(read_study_file(ROOT / "config" / file))
    sections = [study.config[task] for task in study.sections]
    assert all("catalog" in keys for each in sections for keys in each["datasets"].values())
