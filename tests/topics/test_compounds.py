import pytest

from crossfold.topics.text import Lexicon, tokenise

CORPUS = ["tensor product group ring car haus katze story"] * 5 + ["carpet groups pet"] * 3


def count_words(text, lexicon=None):
    lexicon = lexicon or Lexicon.from_tokens(tokenise(CORPUS))
    row = lexicon.count_words_with_parts(tokenise([text]))
    return dict(zip(lexicon.words[row.indices], row.data, strict=True))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("TensorProduct", "tensor product"),
        ("#RingOfGroups", "ring groups"),
        ("tensor_product.ring", "tensor product ring"),
        ("Hauskatze", "haus katze"),
        ("groups stories", "groups group story"),
        ("carpet", "carpet"),
        ("tensorflow the", ""),
    ],
)
def test_count_words_with_parts_stems_and_compounds(text, words):
    assert count_words(text) == dict.fromkeys(words.split(), 1)


def test_count_words_with_parts_adds_to_whole_words():
    assert count_words("tensor TensorProduct tensor") == {"tensor": 3, "product": 1}


def test_count_words_with_parts_without_frequencies():
    lexicon = Lexicon(Lexicon.from_tokens(tokenise(CORPUS)).words)
    assert count_words("TensorProduct groups", lexicon) == {"groups": 1}
