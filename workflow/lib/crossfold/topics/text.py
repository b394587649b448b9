"""Texts as sequences of word codes."""

import html
import re
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from crossfold.core.model import map_in_threads
from crossfold.topics.compounds import build_parts_matrix
from crossfold.topics.stop_words import STOP_WORDS

BLOCK_SIZE = 50_000  # texts handled at a time, which bounds the temporary arrays

# Patterns for Arrow (RE2), on text that is already in lower case.
NON_WORDS = r"(https?://|\bwww\.)[!-~]*|[\w.+-]+@[\w-]+\.[\w.-]+|@\w+|</?[a-z]+/?>|['’]s\b"
IGNORED_CHARACTERS = r"['’\x{ad}\x{200c}\x{200d}\x{2060}\x{fe00}-\x{fe0f}]"
SEPARATORS = r"^[^\pL\pN]+|[^\pL\pN\pM][^\pL\pN]*"
SENTENCE_END = r"""([^\s.]{2}[.!?…]+["”’')\]]*)\s+|([。！？।؟]+)"""  # not the periods of "U.S."
# Thai, Lao, Myanmar, Khmer, kana and Han, which put no spaces between words.
UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005\u3040-\u30ff\u3400-\u9fff\U00020000-\U000323af"
)


@dataclass
class Tokens:
    """Text t is the words `words[ids[offsets[t]:offsets[t + 1]]]`."""

    words: pd.Index
    ids: np.ndarray
    offsets: np.ndarray

    @classmethod
    def from_parts(cls, parts: list[Tokens]) -> Self:
        """Concatenate `parts`, which share their `words`."""
        lengths = np.concatenate([[0], *(part.lengths for part in parts)])
        ids = np.concatenate([part.ids for part in parts])
        return cls(parts[0].words, ids, np.cumsum(lengths))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def lengths(self) -> np.ndarray:
        return np.diff(self.offsets)

    def take_rows(self, rows: np.ndarray | slice | list[int]) -> Tokens:
        """Return the texts at `rows`: indices, a mask or a slice."""
        lists = pa.LargeListArray.from_arrays(self.offsets, self.ids)
        if isinstance(rows, slice):
            return Tokens(self.words, *_unpack_lists(lists[rows]))
        rows = np.asarray(rows)
        positions = np.flatnonzero(rows) if rows.dtype == bool else rows.astype(np.int64)
        return Tokens(self.words, *_unpack_lists(lists.take(positions)))

    def to_matrix(self) -> sparse.csr_array:
        """Return texts × words, with a separate 1 for each token, in reading order."""
        offsets = self.offsets.astype(sparse.get_index_dtype(maxval=len(self.ids)))
        ones = np.ones(len(self.ids), np.float32)
        return sparse.csr_array((ones, self.ids.copy(), offsets), (len(self), len(self.words)))

    def to_lists(self) -> list[list[str]]:
        """Return each text as a list of words."""
        words = self.words.to_numpy(object)[self.ids].tolist()
        return [words[a:b] for a, b in zip(self.offsets[:-1], self.offsets[1:], strict=True)]


@dataclass
class Lexicon:
    """The words that a model knows, in lexical order."""

    words: pd.Index
    uses: np.ndarray | None = None  # corpus frequencies; if None, no compound is split

    @classmethod
    def from_tokens(
        cls, tokens: Tokens, min_count: int | None = None, max_words: int = 100_000
    ) -> Self:
        """Select the most frequent words, without stop words and rare words if any others remain.

        By default `min_count` grows with the corpus: 1 below 10,000 tokens, and one more for
        each further power of ten, up to 5.
        """
        counts = np.zeros(len(tokens.words), np.int64)
        np.add.at(counts, tokens.ids, 1)
        if min_count is None:
            min_count = int(np.clip(np.log10(max(len(tokens.ids), 1)) - 2, 1, 5))
        eligible = (counts >= max(min_count, 1)) & ~tokens.words.isin(STOP_WORDS)
        eligible = eligible if eligible.any() else counts > 0
        kept = pd.Series(counts, tokens.words)[eligible].sort_index()
        kept = kept.nlargest(max_words, keep="first").sort_index()
        return cls(kept.index, kept.to_numpy())

    def __len__(self) -> int:
        return len(self.words)

    def encode(self, tokens: Tokens) -> Tokens:
        """Return `tokens` in this lexicon's codes, without unknown words."""
        if tokens.words.equals(self.words):
            return tokens
        codes = self.words.get_indexer(tokens.words).astype(np.int32)

        def encode_block(rows: slice) -> Tokens:
            block = tokens.take_rows(rows)
            ids = codes.take(block.ids)
            known = np.flatnonzero(ids >= 0)
            return Tokens(self.words, ids.take(known), np.searchsorted(known, block.offsets))

        return Tokens.from_parts([encode_block(rows) for rows in split_blocks(len(tokens))])

    def count_words(self, tokens: Tokens) -> sparse.csr_array:
        """Count the words of `tokens`, as float32 texts × words."""
        counts = self.encode(tokens).to_matrix()
        counts.sum_duplicates()
        return counts

    def count_words_with_parts(self, tokens: Tokens) -> sparse.csr_array:
        """Count as `count_words` does, and count each compound word for its parts too."""
        if self.uses is None:
            return self.count_words(tokens)
        parts = build_parts_matrix(tokens.words.tolist(), self.words, self.uses)
        return (tokens.to_matrix() @ parts).sorted_indices()


def split_blocks(text_count: int) -> list[slice]:
    """Return slices that cover `text_count` rows; one even if it is 0."""
    return [slice(start, start + BLOCK_SIZE) for start in range(0, max(text_count, 1), BLOCK_SIZE)]


def tokenise(texts: Iterable[str], threads: int = 1) -> Tokens:
    """Split each of `texts` into words. A missing text has none.

    Texts are first split at whitespace, so that the slow rules run once per distinct chunk.

    Args:
        texts: The texts.
        threads: The number of threads, which never changes the result.
    """
    column = _convert_to_arrow(texts)
    blocks = split_blocks(len(column))
    parts = dict(enumerate(map_in_threads(_split_whitespace, [column[b] for b in blocks], threads)))
    starts = np.cumsum([0] + [len(part.chunks) for part in parts.values()])
    chunks = pa.concat_arrays([part.chunks for part in parts.values()]).dictionary_encode()
    words, words_of_chunk = _extract_words(chunks.dictionary)

    def expand_block(index: int) -> Tokens:
        part = parts.pop(index)  # frees its memory for the next
        local = words_of_chunk.take(chunks.indices[starts[index] : starts[index + 1]])
        ids, chunk_offsets = _unpack_lists(local.take(part.codes))
        return Tokens(words, ids, chunk_offsets[part.offsets])

    tokens = Tokens.from_parts(map_in_threads(expand_block, range(len(parts)), threads))
    pa.default_memory_pool().release_unused()
    return tokens


def split_sentences(texts: Iterable[str]) -> tuple[pd.Series, np.ndarray]:
    """Return the sentences of all `texts`, and the index of each sentence's text."""
    column = _convert_to_arrow(texts).combine_chunks()
    lines = pc.replace_substring_regex(column, SENTENCE_END, "\\1\\2\n")
    lists = pc.split_pattern(lines, "\n")
    stripped = pc.utf8_trim_whitespace(lists.flatten())
    non_empty = pc.not_equal(stripped, "")
    text_indices = pc.list_parent_indices(lists).filter(non_empty)
    return pd.Series(stripped.filter(non_empty), dtype="str"), text_indices.to_numpy()


def _convert_to_arrow(texts: Iterable[str]) -> pa.ChunkedArray:
    column = pa.array(pd.Series(texts, dtype="str"), pa.large_string())
    return column if isinstance(column, pa.ChunkedArray) else pa.chunked_array([column])


class _SplitTexts(NamedTuple):
    """Texts split at whitespace: the distinct chunks, each chunk's code, each text's offset."""

    chunks: pa.Array
    codes: pa.Array
    offsets: np.ndarray


def _split_whitespace(texts: pa.ChunkedArray) -> _SplitTexts:
    lists = pc.ascii_split_whitespace(texts.fill_null("").combine_chunks())
    encoded = lists.values.dictionary_encode()
    chunks = encoded.dictionary
    # In tweets most distinct chunks are URLs, and emptying them skips the slow rules.
    links = pc.or_(pc.starts_with(chunks, "https://"), pc.starts_with(chunks, "http://"))
    chunks = pc.if_else(pc.and_(links, pc.string_is_ascii(chunks)), "", chunks)
    return _SplitTexts(chunks, encoded.indices, lists.offsets.to_numpy())


def _extract_words(chunks: pa.Array) -> tuple[pd.Index, pa.LargeListArray]:
    """Return the distinct words in `chunks`, and each chunk as a list of their codes."""
    chunks = _rewrite_matches(pc.ascii_lower(chunks), r"&|[^[:ascii:]]", _normalise_chunk)
    for pattern, replacement in (NON_WORDS, " "), (IGNORED_CHARACTERS, ""), (SEPARATORS, " "):
        chunks = pc.replace_substring_regex(chunks, pattern, replacement)
    lists = pc.ascii_split_whitespace(_rewrite_matches(chunks, f"[{UNSPACED}]", _split_bigrams))
    non_empty = pc.indices_nonzero(pc.not_equal(lists.values, "")).to_numpy().astype(np.int64)
    encoded = lists.values.take(non_empty).dictionary_encode()
    offsets = np.searchsorted(non_empty, lists.offsets.to_numpy())
    words = pd.Index(pd.Series(encoded.dictionary, dtype="str"))
    return words, pa.LargeListArray.from_arrays(offsets, encoded.indices)


def _rewrite_matches(chunks: pa.Array, pattern: str, transform: Callable[[str], str]) -> pa.Array:
    """Apply `transform` to the chunks that match `pattern`."""
    matches = pc.match_substring_regex(chunks, pattern)
    rewritten = pa.array(map(transform, chunks.filter(matches).to_pylist()), chunks.type)
    return pc.replace_with_mask(chunks, matches, rewritten)


def _normalise_chunk(chunk: str) -> str:
    chunk = html.unescape(html.unescape(chunk)) if ";" in chunk else chunk  # often escaped twice
    folded = unicodedata.normalize("NFKC", chunk).casefold().replace("i\u0307", "i")
    return unicodedata.normalize("NFKC", folded)


def _split_bigrams(chunk: str) -> str:
    """Replace each run of a script without spaces by its character bigrams."""

    def join_pairs(run: re.Match[str]) -> str:
        letters = re.findall(r"\w\W*", run[0])  # only combining marks are left to match \W
        return f" {' '.join(map(str.__add__, letters, letters[1:], strict=False)) or run[0]} "

    return re.sub(f"[{UNSPACED}]+", join_pairs, chunk)


def _unpack_lists(lists: pa.LargeListArray) -> tuple[np.ndarray, np.ndarray]:
    offsets = lists.offsets.to_numpy()
    return lists.flatten().to_numpy(), offsets - offsets[0]
