import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crossfold.topics import text
from crossfold.topics.text import Lexicon, split_sentences, tokenise

PIECES = ["a", "Bé", " ", "\n", "-", "東京", "@x", "http://x.y", "&amp;", "'s", "7", "ि", "."]
TEXTS = st.lists(st.lists(st.sampled_from(PIECES)).map("".join) | st.text(), max_size=8)


@pytest.mark.parametrize(
    ("written", "words"),
    [
        ("Hello, WORLD!  hello", "hello world hello"),
        ("see https://t.co/Ab1 (www.example.org/x) or HTTP://EXAMPLE.ORG", "see or"),
        ("@ann: mail bob@example.org #OpenData", "mail opendata"),
        ("fish &amp; chips &amp;lt;3 caf&eacute; <b>bold</b> R&D", "fish chips 3 café bold r d"),
        ("Don’t take Ann's 'word'", "dont take ann word"),
        ("cafe\u0301 ＣＡＦÉ ﬁne STRASSE Straße İzmir", "café café fine strasse strasse izmir"),
        ("ΟΔΟΣ οδος Привет", "οδοσ οδοσ привет"),
        ("हिन्दी भाषा", "हिन्दी भाषा"),
        ("مَرْحَبًا،بك", "مَرْحَبًا بك"),
        ("東京タワー。猫 iPhone手机", "東京 京タ タワ ワー 猫 iphone 手机"),
        ("https://t.co/x東京", "東京"),
        ("น้ำดี", "น้ํา าดี"),
        ("한국어 문장", "한국어 문장"),
        ("love❤️it\u00a0so soft\u00adware 👩\u200d🔧", "love it so software"),
        ("", ""),
        (None, ""),
    ],
)
def test_tokenise_examples(written, words):
    assert tokenise([written]).to_lists() == [words.split()]


@given(TEXTS)
def test_tokenise_independent_of_block_size(texts):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(text, "BLOCK_SIZE", 3)
        tokens = tokenise(texts, threads=2)
    assert tokens.to_lists() == [tokenise([one]).to_lists()[0] for one in texts]
    assert tokens.words.is_unique
    assert (tokens.ids.dtype, tokens.offsets.dtype) == (np.int32, np.int64)


def test_take_rows_indices_mask_and_slice():
    tokens = tokenise(["one two", "", "three"])
    assert tokens.take_rows([2, 0, 2]).to_lists() == [["three"], ["one", "two"], ["three"]]
    assert tokens.take_rows(np.array([False, True, True])).to_lists() == [[], ["three"]]
    assert tokens.take_rows(slice(1, None)).to_lists() == [[], ["three"]]
    assert len(tokens.take_rows([])) == 0


def test_split_sentences_text_indices():
    sentences, text_indices = split_sentences(
        ['It is the U.S. Senate. "Why?" Pay 2.5 now', None, " ", "一。二\nend"]
    )
    assert list(sentences) == [
        "It is the U.S. Senate.",
        '"Why?"',
        "Pay 2.5 now",
        "一。",
        "二",
        "end",
    ]
    assert list(text_indices) == [0, 0, 0, 3, 3, 3]


def test_count_words_known_words_only():
    lexicon = Lexicon.from_tokens(tokenise(["the zebra and the ant", "ant"]))
    assert list(lexicon.words) == ["ant", "zebra"]
    tokens = tokenise(pd.Series(["zebra unseen ant zebra", "unseen"], index=[7, 3]))
    assert lexicon.encode(tokens).to_lists() == [["zebra", "ant", "zebra"], []]
    counts = lexicon.count_words(tokens)
    assert counts.dtype == np.float32
    assert counts.toarray().tolist() == [[1, 2], [0, 0]]


def test_from_tokens_ignores_other_rows():
    assert list(Lexicon.from_tokens(tokenise(["training", "testing"]).take_rows([0])).words) == [
        "training"
    ]


def test_from_tokens_min_count_by_corpus_size():
    assert list(Lexicon.from_tokens(tokenise(["often"] * 10_000 + ["once"])).words) == ["often"]
    assert list(Lexicon.from_tokens(tokenise(["often"] * 10 + ["once"])).words) == ["often", "once"]
    assert list(Lexicon.from_tokens(tokenise(["a b"])).words) == ["a", "b"]


def test_from_tokens_max_words_ties():
    assert list(Lexicon.from_tokens(tokenise(["zz zz yy xx"]), max_words=2).words) == ["xx", "zz"]
