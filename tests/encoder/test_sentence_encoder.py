"""The sentence encoder, on a real model from the hub and from a directory."""

import copy
import json
import shutil
import sys
import tomllib

import numpy as np
import pytest

from crossfold import InputError
from crossfold.core import extras, sentence_encoder
from crossfold.core.sentence_encoder import OnnxModel, SentenceEncoder
from crossfold.storage import load, save
from support import ROOT

TEXTS = ["A kitten sleeps.", "The cat takes a nap", "Interest rates rose", "ß 猫 \0", "word " * 900]


@pytest.fixture
def model_directory(hub_encoder, tmp_path):
    snapshot = sentence_encoder._download_model(hub_encoder.name, hub_encoder.revision)
    (directory := tmp_path / "my model").mkdir()
    for name in "tokenizer.json", "onnx/model_quantized.onnx":
        shutil.copy(snapshot / name, directory)
    return directory


def write_pooling(directory, config):
    (directory / "1_Pooling").mkdir(exist_ok=True)
    (directory / "1_Pooling/config.json").write_text(json.dumps(config))


def test_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(InputError, match=r"`encoder`.*pip install .*'onnxruntime>="):
        SentenceEncoder.from_name("owner/model")
    with pytest.raises(InputError, match=r"`encoder`.*pip install"):
        SentenceEncoder("owner/model", None, "digest").encode_texts(["text"])


def test_install_command_matches_the_extra_and_its_pins():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert project["optional-dependencies"]["encoder"] == extras.ENCODER_REQUIREMENTS
    pins = "".join((ROOT / f"envs/requirements{end}.txt").read_text() for end in ("", "-encoder"))
    assert all(each.replace(">=", "==") in pins for each in extras.ENCODER_REQUIREMENTS)


def test_vectors_have_unit_length_and_follow_meaning(hub_encoder):
    vectors = hub_encoder.encode_texts([*TEXTS, "", " \n"])
    assert (vectors.dtype, vectors.shape) == (np.float32, (7, 384))
    assert np.linalg.norm(vectors, axis=1) == pytest.approx([1] * 5 + [0] * 2, abs=1e-5)
    assert vectors[0] @ vectors[1] > 0.5 > 0.15 > vectors[0] @ vectors[2]
    assert hub_encoder.encode_texts([]).shape == (0, 384)


def test_vector_depends_on_no_batch_thread_count_or_cache(hub_encoder, vector_cache, monkeypatch):
    expected = np.vstack([hub_encoder.encode_texts([text]) for text in TEXTS])
    shutil.rmtree(vector_cache)
    assert np.array_equal(hub_encoder.encode_texts(TEXTS * 2, threads=2)[5:], expected)
    monkeypatch.setattr(OnnxModel, "encode_text", None)  # so only the cache can answer
    assert np.array_equal(hub_encoder.encode_texts(TEXTS), expected)


def test_unusable_cache_changes_no_vector(hub_encoder, vector_cache):
    expected = hub_encoder.encode_texts(TEXTS[:2])
    next(vector_cache.iterdir()).write_bytes(b"corrupt" * 100)
    assert np.array_equal(hub_encoder.encode_texts(TEXTS[:2]), expected)
    shutil.rmtree(vector_cache)
    vector_cache.touch()
    assert np.array_equal(hub_encoder.encode_texts(TEXTS[:2]), expected)


def test_saved_and_copied_encoders_find_their_revision(hub_encoder, tmp_path):
    expected = hub_encoder.encode_texts(TEXTS[:1])
    save(hub_encoder, tmp_path / "encoder.zip")
    pinned = SentenceEncoder.from_name(f"{hub_encoder.name}@{hub_encoder.revision}")
    for encoder in load(tmp_path / "encoder.zip"), copy.deepcopy(hub_encoder), pinned:
        assert len(encoder.revision) == 40
        assert np.array_equal(encoder.encode_texts(TEXTS[:1]), expected)


def test_directory_equals_hub_until_its_pooling_changes(hub_encoder, model_directory):
    encoder = SentenceEncoder.from_name(str(model_directory))
    assert (encoder.digest, encoder.revision) == (hub_encoder.digest, None)
    write_pooling(model_directory, {"pooling_mode_cls_token": True, "pooling_mode_max_tokens": 0})
    with pytest.raises(InputError, match=r"`encoder` '.*my model' has other files"):
        encoder.encode_texts(TEXTS[:1])
    first_token = SentenceEncoder.from_name(str(model_directory)).encode_texts(TEXTS[:1])
    assert 0.1 < first_token[0] @ hub_encoder.encode_texts(TEXTS[:1])[0] < 0.99


def test_unusable_directory_is_named(model_directory):
    write_pooling(model_directory, {"pooling_mode": "weightedmean"})
    with pytest.raises(InputError, match=r"`encoder`.*my model.*'weightedmean'"):
        SentenceEncoder.from_name(str(model_directory))
    write_pooling(model_directory, {})
    (model_directory / "model_quantized.onnx").write_text("version 1\noid sha256:0\n")
    with pytest.raises(InputError, match=r"`encoder`.*my model.*model_quantized.onnx"):
        SentenceEncoder.from_name(str(model_directory))
    (model_directory / "model_quantized.onnx").unlink()
    with pytest.raises(InputError, match=r"`encoder`.*model.onnx.*my model"):
        SentenceEncoder.from_name(str(model_directory))
    with pytest.raises(InputError, match=r"`encoder` '.*absent' is not a directory"):
        SentenceEncoder.from_name(str(model_directory / "absent"))
