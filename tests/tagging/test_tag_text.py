"""Tagging from item texts: tag matching, the two text baselines and the ranker."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from crossfold import storage
from crossfold.data.simulate_tags import TagSimulator
from crossfold.errors import InputError
from crossfold.tagging import Folksonomy, Ranker, TextKNN, TextMatch
from crossfold.tagging.splits import extract_queries, hold_out_posts
from crossfold.tagging.text.tag_matching import TagMatcher
from crossfold.tagging.text.tf_idf import find_nearest_rows
from crossfold.tagging.text.tokenised_texts import TokenisedTexts
from tagging.examples import TAGGINGS, make_taggings

SIMULATOR = TagSimulator(users=150, items=900, tags=100, posts=900, seed=3)


def make_items(**texts):
    return pd.DataFrame({"item": list(texts), "text": list(texts.values())})


def recommend_for_text(model, text, k=5):
    query = pd.DataFrame({"user": ["new"], "item": "new", "text": text})
    return model.recommend(query, k)["tag"].tolist()


@pytest.fixture(scope="module")
def new_items():
    """Return training and test posts, each on its own item, and the item texts."""
    posts = SIMULATOR.generate_taggings()
    posts["item"] += posts["user"]
    return *hold_out_posts(posts, "random_post", 0), SIMULATOR.generate_item_texts(posts)


@pytest.fixture(scope="module")
def ranker(new_items):
    train, _, items = new_items
    return Ranker(posts=900).fit(train, items=items)


@pytest.mark.parametrize(
    ("label", "text", "exact", "inflected"),
    [
        ("raytracing", "A Ray-Tracing demo", True, True),
        ("Ray Tracing", "raytracing", True, True),
        ("ray_tracing", "ray traced spheres", False, True),
        ("fractals", "One fractal", False, True),
        ("ruby-on-rails", "Ruby on Rails 7", True, True),
        ("Café", "CAFÉ noir", True, True),
        ("机器学习", "关于机器学习的书", True, True),
        ("raytracing", "A stray ray. Tracing paper", False, False),
        ("art", "A party starts", False, False),
        ("!!!", "!!! wow", False, False),
    ],
)
def test_find_mentions_spelling_variants(label, text, exact, inflected):
    actual = TagMatcher(pd.Index([label, "other"])).find_mentions(
        TokenisedTexts.from_texts(pd.Index(["", text]))
    )
    assert actual.exact.sign().toarray().tolist() == [[0, 0], [exact, 0]]
    assert actual.inflected.sign().toarray().tolist() == [[0, 0], [inflected, 0]]


def test_find_mentions_positions_and_counts():
    matcher = TagMatcher(pd.Index(["sea", "red", "redsea", "fish"]))
    actual = matcher.find_mentions(
        TokenisedTexts.from_texts(pd.Index(["Red Sea\nFish and more fishes, all red"]))
    )
    rows = {name: matrix.toarray()[0].tolist() for name, matrix in actual._asdict().items()}
    assert rows["exact"] == pytest.approx([8 / 9, 1, 1, 8 / 10])
    assert rows["alone"] == [0, 1, 1, 1]
    assert rows["repeats"] == [1, 2, 1, 2]
    assert rows["in_title"] == [1, 1, 1, 0]
    assert rows["words"] == [1, 1, 2, 1]


WORDS = st.lists(st.text("kq", min_size=1, max_size=2), min_size=1, max_size=5).map(" ".join)


@given(st.lists(WORDS, min_size=1, max_size=4), st.lists(WORDS, max_size=3))
def test_find_mentions_matches_exhaustive_search(labels, texts):
    tokens = TokenisedTexts.from_texts(pd.Index(texts))
    actual = TagMatcher(pd.Index(labels)).find_mentions(tokens).exact.toarray()
    for row, words in zip(actual, map(str.split, texts), strict=True):
        runs = {"".join(words[first:end]) for end in range(6) for first in range(end)}
        assert (row > 0).tolist() == [label.replace(" ", "") in runs for label in labels]


@given(st.integers(0, 1000), st.integers(1, 9))
def test_find_nearest_rows_matches_dense(seed, k):
    rng = np.random.default_rng(seed)
    left, right = rng.integers(3, size=(4, 3)), rng.integers(3, size=(3, 7))
    expected = left @ right
    np.put_along_axis(expected, np.argsort(-expected, kind="stable")[:, k:], 0, axis=1)
    actual = find_nearest_rows(sparse.csr_array(left), sparse.csr_array(right), k)
    np.testing.assert_array_equal(actual.toarray(), expected)


def test_score_text_knn_cosine_power():
    items = make_items(a="red fox", b="blue fox", c="green tea")
    model = TextKNN().fit(make_taggings("u a x", "u b y", "u c z"), items)
    lists = model.recommend(pd.DataFrame({"user": ["u"], "item": "new", "text": "Red foxes"}))
    common, rare = 0.1 + np.log(4 / 3), 0.1 + np.log(4 / 2)
    assert lists["tag"].tolist() == ["x", "y"]
    assert lists["score"].tolist() == pytest.approx([1, (common**2 / (common**2 + rare**2)) ** 2])


def test_score_text_match_labels_and_precision():
    posts = make_taggings("u a 1", "u b 1", "u c 2", "u d 3")
    posts["label"] = posts["tag"].map({"1": "jazz", "2": "live", "3": "folk"})
    model = TextMatch().fit(posts, make_items(a="live jazz", b="jazz live", c="live"))
    assert recommend_for_text(model, "Live jazz, 3 hours") == ["1", "2"]


def test_recommend_query_text_overrides_item_text():
    model = TextMatch().fit(make_taggings("u a jazz", "u b folk"), make_items(a="jazz", b="folk"))
    queries = pd.DataFrame({"user": list("vwx"), "item": "a", "text": [None, " ", "folk"]})
    assert model.recommend(queries)["tag"].tolist() == ["jazz", "jazz", "folk"]


def test_from_taggings_duplicate_and_missing_texts():
    items = pd.DataFrame({"item": [1, 1, 1, 2, 9], "text": ["b", "a", "a", None, "untagged"]})
    assert Folksonomy.from_taggings(make_taggings("u 1 x", "u 2 x"), items).texts.tolist() == [
        "a\nb",
        "",
    ]
    with pytest.raises(InputError, match=r"`items`.*'a'"):
        Ranker().fit(make_taggings("u a x"), items)
    with pytest.raises(InputError, match=r"TextKNN.*`items`"):
        TextKNN().fit(make_taggings("u a x"))


def test_fit_shuffled_texts_give_no_gain(new_items, ranker):
    train, test, items = new_items

    def count_hits(model, texts):
        return len(model.recommend(extract_queries(test).merge(texts, how="left"), 5).merge(test))

    shuffled = items.assign(text=np.random.default_rng(0).permutation(items["text"]))
    baseline = count_hits(Ranker(posts=900).fit(train), items)
    gain = count_hits(ranker, items) - baseline
    assert gain > baseline
    assert abs(count_hits(Ranker(posts=900).fit(train, shuffled), shuffled) - baseline) < 0.1 * gain


def test_recommend_text_independent_of_batch_and_saving(new_items, ranker, tmp_path):
    queries = extract_queries(new_items[1]).merge(new_items[2])
    lists = ranker.recommend(queries)
    storage.save(ranker, tmp_path / "model")
    reloaded = storage.load(tmp_path / "model")
    individual = pd.concat(
        [reloaded.recommend(queries.iloc[[n]]) for n in range(5)], ignore_index=True
    )
    pd.testing.assert_frame_equal(individual, lists.head(len(individual)), check_exact=True)


def test_recommend_new_words_only_in_open_vocabulary(ranker):
    names = [f"name{n}x" for n in range(120)]
    posts = make_taggings(*(f"u{n % 30} i{n} common {name}" for n, name in enumerate(names)))
    items = make_items(**{f"i{n}": f"{name}. A note on remark{n}x" for n, name in enumerate(names)})
    text, options = "Okapi. A note on giraffes", {"posts": 120, "epochs": 30}
    assert set(recommend_for_text(Ranker(**options).fit(posts, items), text, 2)) == {
        "common",
        "okapi",
    }
    for closed_vocabulary in (
        Ranker(**options, new_words=0).fit(posts, items),
        Ranker(**options).fit(posts.assign(label=posts["tag"].str.upper()), items),
        ranker,
    ):
        assert set(recommend_for_text(closed_vocabulary, text, 50)) <= set(
            closed_vocabulary.tags.ids
        )


def test_explain_is_true_and_preserves_lists(new_items, ranker):
    train, test, items = new_items
    queries = extract_queries(test).merge(items).head(40)
    lists = ranker.explain(queries, k=5)
    pd.testing.assert_frame_equal(lists.drop(columns="why"), ranker.recommend(queries, k=5))
    assert lists["why"].str.split("; ").map(len).between(1, 3).all()
    assert (lists["why"] != "").all()

    lists = lists.merge(items).join(train.value_counts(["user", "tag"]), on=["user", "tag"])
    is_mentioned = np.array([row.tag in row.text.split() for row in lists.itertuples()])
    is_explained = lists["why"].str.contains("the text has it")
    assert not is_explained[~is_mentioned].any() and is_explained[is_mentioned].mean() > 0.8
    uses = lists["why"].str.extract(r"on (\d+) of the user's posts")[0].dropna().astype(int)
    assert len(uses) and (uses == lists["count"][uses.index]).all()


@settings(max_examples=6)
@given(TAGGINGS, st.lists(st.sampled_from(["the", "?", "a b x y", "日本語", "fox"]), min_size=1))
def test_recommend_tiny_data_and_unusual_texts(frame, texts):
    item_ids = frame["item"].unique()
    items = pd.DataFrame({"item": item_ids, "text": np.resize(texts, len(item_ids))})
    for model in (Ranker(posts=10), TextKNN(), TextMatch()):
        model.fit(frame, items)
        for text in ("", texts[0], "unheard of"):
            assert np.isfinite(model.recommend(frame.assign(text=text))["score"]).all()
        assert model.recommend(frame.head(0)).empty
