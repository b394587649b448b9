"""Errors and warnings for tag datasets with little usable data."""

import pandas as pd
import pytest

from crossfold.cross_network import data as networks
from crossfold.errors import InputError
from crossfold.tagging.data import load_tags
from crossfold.tagging.splits import extract_queries, hold_out_posts
from support import run_jobs

TRAIN = "1,10,5 1,11,6 2,10,5 2,12,6 3,11,5"


@pytest.fixture
def load(write):
    def load(train=TRAIN, test=None, **settings):
        def write_table(rows, name):
            return {"path": write("\n".join(["user,item,tag", *rows.split()]), name)}

        given = {"test": write_table(test, "test.csv")} if test else {}
        return load_tags(write_table(train, "train.csv") | given | settings)

    return load


def test_load_tags_valid_data_has_no_warning(load):
    assert load().warnings == load(test="1,12,5 3,10,6").warnings == []


@pytest.mark.parametrize(
    ("test", "message"),
    [
        ("1,12,null 3,10,null", "shares no tag.*'null'.*file of true tags"),
        ("8,18,5 9,19,6", "shares no user and no item"),
        ("1,12,5.0 3,10,6.0 3,10,8.0", r"tag.*'5\.0' where training has '5'"),
        ("1.0,12,5 3.0,10,6", r"user.*'1\.0' where training has '1'"),
        ("1,012,5 3,010,6", "item.*'012' where training has '12'"),
    ],
)
def test_load_tags_disjoint_test_set_is_rejected(load, test, message):
    with pytest.raises(InputError, match=rf"test\.csv.*{message}"):
        load(test=test)


def test_load_tags_fold_tags_applies_to_test_after_triples_check(load):
    train, test = "1,10,tea 1,10,Tea 2,11,tea", "1,11,TEA"
    with pytest.raises(InputError, match=r"'TEA' where training has 'tea'.*`fold_tags: true`"):
        load(train, test)
    data = load(train, test, fold_tags=True, triples=3)
    assert [*data.taggings["tag"], *data.test["tag"]] == ["tea"] * 3


@pytest.mark.parametrize(
    ("arguments", "sentence"),
    [
        ({"test": "1,12,5 1,12,7 1,12,8"}, "2 of the 3 test answers"),
        ({"test": "8,10,5 9,10,6"}, "No user of"),
        ({"test": "1,12,5 3,10,5 2.0,11,5"}, "'2.0' where training has '2'"),
        ({"train": f"{TRAIN} 1,10,6 1,10,7 1,10,8 1,10,9", "test": "1,10,5"}, "5 of 9 taggings"),
        ({"train": "1,1,a 1,1,b 2,2,c"}, "3 of 3 taggings have a tag that no other"),
        ({"train": "1,1,a 1,2,a 2,,a 3,,a 4,,a", "skip_incomplete": True}, "3 of the 5 rows"),
        (
            {"train": "1,1,a 1,2,a 2,1,a 2,2,a 3,3,a 4,4,a 5,5,a 6,6,a 7,7,a", "core": 2},
            "5 of 9 taggings are left out: `core: 2`",
        ),
    ],
)
def test_load_tags_heavy_loss_warning_names_cause(load, arguments, sentence):
    assert sum(sentence in warning for warning in load(**arguments).warnings) == 1


def test_load_tags_item_texts_allow_new_users_and_items(load, write):
    texts = write("item,text\n10,jazz\n11,folk\n18,sax\n19,banjo", "texts.csv")
    assert len(load(test="8,18,5 9,19,6", items={"path": texts}).warnings) == 2


def test_load_tags_bibsonomy_missing_posts_warning(write, tmp_path):
    write("".join(f"u\tt\t{post}\t1\t2009-01-01 00:00:00\n" for post in range(5)), "tas")
    write("0\turl0\n1\turl1\n", "bookmark")
    (warning,) = load_tags({"path": str(tmp_path), "format": "bibsonomy"}).warnings
    assert warning.startswith("3 of the 5 rows") and "`bookmark`" in warning


START = pd.Timestamp("2017-07-14", tz="UTC")
TIME_GENERATORS = {
    "milliseconds": lambda step: 1_500_000_000_000 + 200 * step,
    "fractions": lambda step: 1_500_000_000 + step / 8,
    "iso": lambda step: (START + pd.Timedelta(microseconds=step)).isoformat(),
    "timestamps": lambda step: START + pd.Timedelta(nanoseconds=step),
}


@pytest.mark.parametrize("variant", ["csv", "parquet", "frame"])
@pytest.mark.parametrize("time_style", TIME_GENERATORS)
def test_hold_out_posts_latest_post_uses_nanoseconds(write, time_style, variant):
    rows = [
        (user, item, "t", TIME_GENERATORS[time_style](n))
        for user in range(20)
        for n, item in enumerate("bdac")
    ]
    taggings = pd.DataFrame(rows, columns=["user", "item", "tag", "time"])
    if variant != "frame":
        content = taggings.to_csv() if variant == "csv" else taggings.to_parquet()
        taggings = load_tags({"path": write(content, f"t.{variant}")}).taggings
    train, test = hold_out_posts(taggings, "latest_post", 0)
    exported = pd.read_parquet(write(train.to_parquet(), "train.parquet"))
    _, validation = hold_out_posts(exported, "latest_post", 0)
    assert (list(test["item"]), list(validation["item"])) == (["c"] * 20, ["a"] * 20)
    assert exported["time"].dtype == "int64" and exported["time"].nunique() == 1
    assert list(extract_queries(test)) == ["user", "item", "time"]


def test_run_jobs_folds_list_tags_and_reports_warnings(write, tmp_path):
    write(
        "user,item,tag\n1,a,Tea\n2,a,tea\n2,b,milk\n3,,tea\n4,,tea\n5,,tea\n6,,tea\n", "train.csv"
    )
    write("user,item,tag\n1,b,TEA\n", "test.csv")
    write("user,item,tag,score\n1,b,T.E.A.,1\n", "lists.csv")
    dataset = {"path": "train.csv", "test": "test.csv", "fold_tags": True, "skip_incomplete": True}
    models = [{"name": "other", "lists": "lists.csv", "scale": "linear"}]
    section = {"datasets": {"d": dataset}, "models": models, "repeats": 1}
    run_jobs(tmp_path, {"results": "out", "tune": False, "tagging": section})
    (lists,) = tmp_path.glob("out/lists/**/other.parquet")
    assert list(pd.read_parquet(lists)["tag"]) == ["tea"]
    assert "4 of the 7 rows" in (tmp_path / "out/report.html").read_text()


def test_load_networks_warns_of_incomplete_rows(write):
    target = {"path": write("user,item\nu,a\nu,\nv,\n"), "skip_incomplete": True}
    data = networks.read_dataset({"target": target, "protocols": ["open"]})
    assert data.warnings[0].startswith("2 of the 3 rows of the target file")
