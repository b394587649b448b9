import math
import subprocess
import sys
from functools import partial

import numpy as np
import pandas as pd
import pytest

from crossfold import storage
from crossfold.errors import InputError
from crossfold.topics import LDA, TwitterLDA, tokenise
from crossfold.topics.coherence import coherence

THEMES = ["sport", "food", "music"]
MODELS = {"twitter_lda": partial(TwitterLDA, sweeps=40, shards=4), "lda": partial(LDA, passes=4)}


@pytest.fixture(scope="module")
def posts():
    """Each post has six words of one theme and three common ones; each user favours a theme."""
    rng = np.random.default_rng(0)
    users = rng.integers(12, size=600)
    themes = np.where(rng.random(600) < 0.8, users % 3, rng.integers(3, size=600))
    texts = [
        " ".join(
            [f"{THEMES[theme]}{n}" for n in rng.integers(12, size=6)]
            + [f"common{n}" for n in rng.integers(15, size=3)]
        )
        for theme in themes
    ]
    return pd.DataFrame({"user": [f"u{user}" for user in users], "text": texts, "theme": themes})


@pytest.fixture(
    scope="module", params=["twitter_lda", pytest.param("lda", marks=pytest.mark.gensim)]
)
def create_model(request):
    return partial(MODELS[request.param], topics=3)


@pytest.fixture(scope="module")
def model(create_model, posts):
    return create_model().fit(posts)


def test_fit_recovers_simulated_topics(model, posts):
    assigned = model.assign(tokenise(posts["text"]), posts["user"])
    assert assigned.dtype == np.int32
    assert pd.crosstab(assigned, posts["theme"]).max(axis=1).sum() > 0.98 * len(posts)
    stems = [{word.rstrip("0123456789") for word in words} for words in model.top_words(8)]
    assert sorted(map(sorted, stems)) == [[theme] for theme in sorted(THEMES)]


def test_fit_independent_of_threads_and_row_order(create_model, model, posts):
    other = create_model(threads=3).fit(posts.sample(frac=1, random_state=1))
    assert np.array_equal(other.log_likelihoods, model.log_likelihoods)
    assert np.array_equal(other.author_topics, model.author_topics)
    assert not np.array_equal(
        create_model(seed=2).fit(posts).log_likelihoods, model.log_likelihoods
    )


def test_assign_independent_of_batch(model, posts):
    texts, users = [*posts["text"][:20], "unheard of", ""], [*posts["user"][:19], "new", "u1", "u1"]
    assigned_in_batch = model.assign(tokenise(texts), users)
    assert list(assigned_in_batch) == [
        model.assign(tokenise([t]), [u])[0] for t, u in zip(texts, users, strict=True)
    ]
    assert list(assigned_in_batch[-2:]) == [-1, -1]
    assert len(model.assign(tokenise([]), [])) == 0


def test_assign_uses_author_prior(posts):
    model = MODELS["twitter_lda"](topics=3).fit(posts)
    favourites = model.assign(tokenise([f"{theme}1" for theme in THEMES]), ["new"] * 3)
    assert list(model.assign(tokenise(["common1"] * 3), ["u0", "u1", "u2"])) == list(favourites)


def test_distributions_mean_over_sentences(model):
    first, second, both, unknown, missing = model.distributions(
        ["sport1 common2", "food3", "sport1 common2. Unheard of! food3", "unheard", None]
    )
    odds = np.exp(
        model.log_likelihoods[model.lexicon.words.get_indexer(["sport1", "common2"])].astype(float)
    ).prod(axis=0)
    assert first == pytest.approx(odds / odds.sum(), abs=1e-6)
    assert both == pytest.approx((first + second) / 2)
    assert list(unknown) == list(missing) == [1 / 3] * 3
    assert model.distributions([]).shape == (0, 3)


def test_perplexity_below_single_topic(create_model, model, posts):
    assert np.exp(model.log_likelihoods).sum(axis=0) == pytest.approx(1, abs=1e-5)
    corpus = tokenise(posts["text"]), posts["user"]
    assert model.perplexity(*corpus) < 0.9 * create_model(topics=1).fit(posts).perplexity(*corpus)


def test_distributions_after_load_without_numba_or_gensim(model, tmp_path):
    storage.save(model, tmp_path / "model")
    script = (
        "import sys; from crossfold.storage import load;"
        "print(load(sys.argv[1]).distributions(['food1']).tolist(),"
        "{'numba', 'gensim'} & {*sys.modules})"
    )
    output = subprocess.check_output([sys.executable, "-c", script, tmp_path / "model"], text=True)
    assert output.strip() == f"{model.distributions(['food1']).tolist()} set()"


def test_coherence_hand_computed():
    model = TwitterLDA(topics=1, sweeps=1).fit(
        pd.DataFrame({"user": ["u"], "text": ["ant bee cat"]})
    )
    model.word_topics = np.array([[3], [2], [1]])
    # `cat` is absent, and `bee` is in one of the three texts with `ant`.
    assert coherence(model, tokenise(["ant bee", "ant", "ant", "bee"])) == pytest.approx(
        math.log(1 / 3)
    )
    assert math.isnan(coherence(model, tokenise(["dog"])))


@pytest.mark.gensim
def test_coherence_matches_gensim():
    from gensim.corpora import Dictionary
    from gensim.models import CoherenceModel

    rng = np.random.default_rng(0)
    texts = [[f"w{n}" for n in rng.zipf(1.5, 5) % 40] for _ in range(200)]
    posts = pd.DataFrame({"user": np.arange(200) % 9, "text": map(" ".join, texts)})
    model, words = TwitterLDA(topics=3, sweeps=5).fit(posts), Dictionary(texts)
    corpus = [words.doc2bow(text) for text in texts]
    peer = CoherenceModel(None, model.top_words(10), None, corpus, words, coherence="u_mass")
    assert coherence(model, tokenise(posts["text"])) == pytest.approx(peer.get_coherence())


def test_fit_single_word(create_model):
    model = create_model(topics=5).fit(pd.DataFrame({"user": [7, 8], "text": ["word", ""]}))
    assert model.distributions(["word"])[0] == pytest.approx([0.2] * 5)


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"user": ["u"]}, "no `text` column"),
        ({"user": [], "text": []}, "`posts` has no words"),
        ({"user": ["u"], "text": ["?! @ann"]}, "`posts` has no words"),
        ({"user": ["u", None], "text": ["word", "word"]}, "rows with no `user`"),
    ],
)
def test_fit_invalid_posts(create_model, columns, message):
    with pytest.raises(InputError, match=message):
        create_model().fit(pd.DataFrame(columns))


@pytest.mark.parametrize(
    "settings",
    [{"topics": 0}, {"topics": 2.5}, {"beta": "1e-3"}, {"sweeps": True}, {"alpha": math.nan}],
)
def test_init_invalid_settings(settings):
    with pytest.raises(InputError, match=f"`{next(iter(settings))}` must be"):
        TwitterLDA(**settings)
