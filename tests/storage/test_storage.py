import io
import json
import zipfile
from dataclasses import dataclass, make_dataclass

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from crossfold import storage
from crossfold.core.ids import Vocabulary
from crossfold.errors import InputError
from crossfold.storage.archive import CONTENTS
from crossfold.storage.registry import SAVED_CLASSES, get_class, get_class_id, get_state_keys
from crossfold.storage.state import get_field_names
from crossfold.tagging import PopularMix, PopularUser, TagModel
from support import small_taggings


class Own:
    def __init__(self):
        self.weights = {("a", 1): [1.5, None]}


@dataclass(kw_only=True, eq=False)
class Wrapping(PopularUser):
    def learn(self, data):
        super().learn(data)
        self.handle = io.BytesIO(b"weights")


class Wrapped(Wrapping):
    def to_saved(self):
        return self.handle.getvalue()

    def from_saved(self, state):
        self.handle = io.BytesIO(state)


def create_class(reference):
    return type("Model", (), {"crossfold_reference": reference})


def edit_contents(path, change):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    members[CONTENTS] = change(members[CONTENTS].decode())
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)


def test_save_and_load_round_trip(tmp_path):
    series = pd.Series([1.0, 2.0], pd.MultiIndex.from_tuples([("a", "007"), ("b", "NA")]), name="x")
    value = [
        Vocabulary.from_ids(["007", "NA"]),
        sparse.csc_array(np.eye(2)),
        series,
        np.float32(2),
        {3},
    ]
    storage.save(value, tmp_path / "saved")
    ids, matrix, loaded, scalar, numbers = storage.load(tmp_path / "saved")
    assert list(ids.ids) == ["007", "NA"]
    assert (matrix.format, matrix.toarray().tolist()) == ("csc", [[1, 0], [0, 1]])
    pd.testing.assert_series_equal(loaded, series)
    assert (type(scalar), scalar, numbers) == (np.float32, 2, {3})


def test_load_builds_only_trusted_classes(tmp_path):
    storage.save(Own(), tmp_path / "saved", trusted=[Own])
    assert storage.load(tmp_path / "saved", trusted=[Own]).weights == Own().weights
    with pytest.raises(InputError, match="holds a Own"):
        storage.load(tmp_path / "saved")


def test_save_failure_keeps_the_old_file(tmp_path):
    storage.save(1, tmp_path / "saved")
    with pytest.raises(InputError, match="function cannot be saved"):
        storage.save([np.ones(3), lambda: 0], tmp_path / "saved")
    assert storage.load(tmp_path / "saved") == 1
    assert [path.name for path in tmp_path.iterdir()] == ["saved"]


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        ({"format": 99, "value": 1}, "Upgrade crossfold"),
        (
            {"format": 1, "value": ["object", "pathlib", "Path", ["dict", []]]},
            "not part of this crossfold",
        ),
        (
            {"format": 1, "value": ["object", "crossfold.core.files", "Path", ["dict", []]]},
            "not part of this crossfold",
        ),
        (
            {"format": 1, "value": ["object", "crossfold.absent", "X", ["dict", []]]},
            "not part of this crossfold",
        ),
        ({"format": 2, "value": ["record", "topics.tokenise", ["dict", []]]}, "not part of this"),
        ({"format": 1, "value": ["array", "absent"]}, "damaged"),
    ],
)
def test_load_rejects_foreign_files(tmp_path, contents, message):
    with zipfile.ZipFile(tmp_path / "saved", "w") as archive:
        archive.writestr(CONTENTS, json.dumps(contents))
    with pytest.raises(InputError, match=message):
        storage.load(tmp_path / "saved")


def test_get_class_id_inverts_get_class():
    for class_id in SAVED_CLASSES:
        cls = get_class(class_id)
        assert get_class_id(cls) == class_id
        assert set(get_field_names(cls)) <= set(get_state_keys(cls)), class_id
    assert get_class_id(type("PITF", (TagModel,), {"__module__": "tagging.mine"})) is None


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"user_weight"', '"weight"', "lacks `user_weight` and has the unknown `weight`"),
        ('["seed", 1], ', "", "lacks `seed`"),
        ('["seed", 1]', '["seed", 1], ["depth", 2]', "has the unknown `depth`"),
        ('"item_shares"', '"user_shares"', "lacks `item_shares`"),
    ],
)
def test_load_rejects_missing_and_unknown_keys(tmp_path, old, new, message):
    storage.save(PopularMix().fit(small_taggings()), tmp_path / "saved")
    edit_contents(tmp_path / "saved", lambda contents: contents.replace(old, new))
    with pytest.raises(InputError, match=f"PopularMix does not match its class: it {message}"):
        storage.load(tmp_path / "saved")


@pytest.mark.parametrize("is_plain", [False, True])
def test_load_rejects_a_renamed_setting(tmp_path, is_plain):
    before, after = (make_dataclass("Mine", [(name, int, 1)]) for name in ("depth", "levels"))
    if is_plain:
        before, after = (type("Mine", (), {"__init__": cls.__init__}) for cls in (before, after))
    storage.save(before(5), tmp_path / "saved", [before])
    with pytest.raises(InputError, match="lacks `levels` and has the unknown `depth`"):
        storage.load(tmp_path / "saved", [after])


def test_save_names_an_unsupported_attribute(tmp_path):
    model = Wrapping().fit(small_taggings())
    with pytest.raises(InputError, match="Wrapping's `handle`: A BytesIO cannot be saved"):
        storage.save(model, tmp_path / "saved", [Wrapping])
    model.handle = pd.DataFrame({"mixed": [1, "a"]})
    with pytest.raises(InputError, match="Wrapping's `handle`: This table cannot be saved"):
        storage.save(model, tmp_path / "saved", [Wrapping])


def test_save_and_load_call_the_hooks(tmp_path):
    taggings = small_taggings()
    model = Wrapped(seed=7).fit(taggings)
    storage.save(model, tmp_path / "saved", [Wrapped])
    loaded = storage.load(tmp_path / "saved", [Wrapped])
    assert (loaded.seed, loaded.handle.getvalue()) == (7, b"weights")
    pd.testing.assert_frame_equal(loaded.recommend(taggings), model.recommend(taggings))


def test_save_omits_attributes_outside_saves(tmp_path):
    lean = type("Lean", (Wrapping,), {"saves": []})
    storage.save(lean().fit(small_taggings()), tmp_path / "saved", [lean])
    attributes = vars(storage.load(tmp_path / "saved", [lean]))
    assert "user_shares" in attributes and "handle" not in attributes


def test_load_matches_same_named_classes_by_reference(tmp_path):
    classes = [create_class(f"{stem}.py:Model") for stem in ("v1", "v2", "old/v1")]
    for cls in classes:
        storage.save(cls(), tmp_path / "saved", [cls])
        assert type(storage.load(tmp_path / "saved", classes)) is cls
    with pytest.raises(InputError, match=r"holds a old/v1\.py:Model"):
        storage.load(tmp_path / "saved", classes[:2])
    for same in create_class("./old/v1.py:Model"), create_class(None):
        assert type(storage.load(tmp_path / "saved", [same])) is same


def test_load_detects_a_flipped_byte(tmp_path):
    path = tmp_path / "saved"
    storage.save({"weights": np.arange(3)}, path)
    original, error_count = path.read_bytes(), 0
    for index, byte in enumerate(original):
        for bits in 1, 255:
            path.write_bytes(original[:index] + bytes([byte ^ bits]) + original[index + 1 :])
            try:
                assert storage.load(path)["weights"].tolist() == [0, 1, 2]
            except InputError as error:
                error_count += "is damaged" in str(error)
    assert error_count > len(original)
