"""The tag ranker with a sentence encoder: a real one, and a stand-in that needs no extra."""

import sys
import zlib

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from crossfold import InputError, storage
from crossfold.core import extras
from crossfold.core.sentence_encoder import SentenceEncoder
from crossfold.tagging import Folksonomy, Ranker
from crossfold.tagging.ranker import embeddings
from tagging.examples import TAGGINGS, make_taggings

WORDS = {
    "animal": "zebra rabbit horse goat tiger otter donkey wolf",
    "music": "violin piano trumpet guitar flute cello drums saxophone",
    "fruit": "banana mango cherry peach grape apricot melon pear",
    "weather": "thunder drizzle blizzard rain fog hurricane snow storm",
}


@pytest.fixture
def stand_in_encoder(monkeypatch):
    """Encode each text as a random vector that its checksum seeds."""

    def encode_texts(self, texts, threads=1):
        rows = [np.random.default_rng(zlib.crc32(text.encode())).normal(size=8) for text in texts]
        is_blank = np.array([not text.strip() for text in texts], bool)
        return np.array(rows, np.float32).reshape(-1, 8) * ~is_blank[:, None]

    monkeypatch.setattr(extras, "has_encoder_extra", lambda: True)
    monkeypatch.setattr(SentenceEncoder, "from_name", lambda name: SentenceEncoder(name, None, ""))
    monkeypatch.setattr(SentenceEncoder, "encode_texts", encode_texts)


def make_word_posts(words):
    """Return posts on the slice `words` of each tag's words, whose text is that word alone."""
    rows = [(tag, text) for tag, texts in WORDS.items() for text in texts.split()[words]]
    posts = pd.DataFrame(rows, columns=["tag", "text"])
    return posts.assign(user=posts.index, item=posts["text"])


def test_encoder_tags_unseen_words_by_meaning(hub_encoder, tmp_path):
    train, test = make_word_posts(slice(6)), make_word_posts(slice(6, None))
    queries = test.assign(user="new").drop(columns="tag")
    plain, ranker = (
        Ranker(encoder=name, epochs=40).fit(train, train) for name in (None, hub_encoder.name)
    )
    assert len(plain.recommend(queries, 1).merge(test, on=["item", "tag"])) <= 4
    lists = ranker.explain(queries, 1)
    assert len(lists.merge(test, on=["item", "tag"])) == len(test) == 8
    assert lists["why"].str.contains("meaning").all()
    storage.save(ranker, tmp_path / "model")
    pd.testing.assert_frame_equal(storage.load(tmp_path / "model").explain(queries, 1), lists)


def test_encoder_setting_is_checked(monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(InputError, match=r"`encoder`.*pip install"):
        Ranker(encoder="owner/model")
    for value in "", True:
        with pytest.raises(InputError, match=f"`encoder`.*string, not {value!r}"):
            Ranker(encoder=value)


def test_statistics_match_weighted_ridge_and_hide_held_out_posts(stand_in_encoder):
    posts = make_taggings("u a x y", "u b x", "v a y", "v c y", "w c x", "z d secret")
    data = Folksonomy.from_taggings(posts, posts.assign(text=posts["item"]))
    vectors = embeddings.Embeddings.from_folksonomy(data, SentenceEncoder.from_name("stand-in"), 1)
    training = data.take_posts(np.arange(5))
    statistics = vectors.compute_statistics(training)
    inputs, weights = vectors.items[training.item].astype(float), np.array([2, 2, 2, 2, 1]) ** -0.5
    gram = inputs.T * weights @ inputs + embeddings.RIDGE_PENALTY * weights.sum() * np.eye(8)
    expected = np.linalg.solve(gram, inputs.T * weights @ training.post_tags.toarray())
    assert statistics.ridge_weights == pytest.approx(expected.T, abs=1e-3)
    assert data.items.decode(statistics.tagged_items).tolist() == ["a", "b", "c"]
    [secret] = data.tags.encode(["secret"])
    assert not any(table[secret].any() for table in statistics.tag_vectors.values())


def test_lists_depend_on_no_batch_thread_count_or_saving(stand_in_encoder, tmp_path):
    posts = make_taggings(*(f"u{n % 40} i{n} t{n % 7} s{n % 11}" for n in range(120)))
    posts["text"] = "note " + posts["item"]
    ranker = Ranker(encoder="stand-in", posts=60).fit(posts, posts)
    assert {"embedding_ridge", "like_embedding"} < set(ranker.features)
    storage.save(Ranker(encoder="stand-in", posts=60, threads=2).fit(posts, posts), tmp_path / "m")
    queries = pd.DataFrame({"user": "u1", "item": ["i1", "x", "y"], "text": ["", "", "note i7"]})
    loaded = storage.load(tmp_path / "m")
    individual = pd.concat([loaded.recommend(queries[n : n + 1]) for n in range(3)])
    expected = ranker.recommend(queries)
    pd.testing.assert_frame_equal(individual.reset_index(drop=True), expected, check_exact=True)


@settings(max_examples=5, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(TAGGINGS, st.lists(st.sampled_from(["", "the", "日本語"])))
def test_tiny_data_and_blank_texts(stand_in_encoder, frame, texts):
    item_ids = frame["item"].unique()
    items = pd.DataFrame({"item": item_ids, "text": np.resize(["fox", *texts], len(item_ids))})
    ranker = Ranker(encoder="stand-in", posts=10).fit(frame, items)
    assert np.isfinite(ranker.recommend(frame.assign(item="new"))["score"]).all()
    assert ranker.recommend(frame.head(0)).empty


def test_encoder_is_unused_without_texts(stand_in_encoder):
    assert Ranker(encoder="stand-in").fit(make_taggings("u a x")).embeddings is None
