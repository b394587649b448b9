"""Several tags in one cell, and tags that differ only in spelling."""

import ast
import json
import re
from collections import Counter

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from crossfold.data.raw_table import ELEMENT, PADDING, TEXT, Counts, RawTable, contains_text
from crossfold.data.times import NANOSECOND_COLUMN, drop_unused_fractions

LIST_ELEMENT = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|[^\s,'"\[\]][^,\[\]]*+"""
BRACKETS = {  # for each bracket style, the pattern of a whole cell and an example
    "angle": (r"(?:<[^<>]*>\s*)+", "<a><b>"),
    "list": (rf"\[\s*+(?:(?:{LIST_ELEMENT})[\s,]*+)*+\]", "['a', 'b']"),
}
PUNCTUATION = ",;|\t"  # seldom part of a tag
PHRASE_SEPARATORS = " /+"  # often part of one


def split_tags(raw: RawTable, separator: str | None, counts: Counts) -> RawTable:
    """Return a row per tag: lists are exploded, and other cells are split at `separator`."""
    has_lists = contains_text(raw.get_values("tag"), ELEMENT)
    if separator is None and not has_lists:
        _reject_joined_tags(raw)
    if separator in (None, "none") and not has_lists:
        return raw
    raw = split_cells(raw, "tag", separator, counts)
    if "score" in raw.columns and "rank" not in raw.columns:
        ranks = np.arange(len(raw)) - np.searchsorted(raw.row_numbers, raw.row_numbers) + 1
        raw.columns["rank"] = pa.array(ranks).cast(TEXT)
    return raw


def split_cells(raw: RawTable, column: str, separator: str | None, counts: Counts) -> RawTable:
    """Return a row per part of each cell of `column`."""
    raw.columns[column] = raw.columns[column].cast(TEXT).dictionary_encode()  # without dropped rows
    parts = []
    for cell in raw.get_values(column).to_pylist():
        try:
            parts.append(_split_cell(cell, separator or "none"))
        except (ValueError, SyntaxError) as error:
            problem = f"is not like {BRACKETS[str(separator)][1]}, as `tag_separator` says."
            index = raw.columns[column].indices.index(len(parts)).as_py()
            raise raw.make_error(column, index, problem) from error
    return raw.split_column(column, parts, counts)


def _split_cell(cell: str, separator: str) -> list[str]:
    if not cell:
        return []
    if cell.startswith(ELEMENT):
        tags = cell.split(ELEMENT)
    elif separator in BRACKETS and not re.fullmatch(BRACKETS[separator][0], cell):
        raise ValueError(cell)
    elif separator == "angle":
        tags = re.findall("<([^<>]*)>", cell)
    elif separator == "list":
        tags = [_parse_element(tag) for tag in re.findall(LIST_ELEMENT, cell)]
    elif separator == "none":
        tags = [cell]
    else:
        tags = cell.split(None if separator in (" ", "whitespace") else separator)
    return [tag for padded in tags if (tag := padded.strip(PADDING))]


def _parse_element(tag: str) -> str:
    """Return the value of a list element that JSON or Python printed."""
    if tag[0] not in "'\"":
        return tag
    if "\\" not in tag:
        return tag[1:-1]
    text = json.loads(tag) if tag[0] == '"' else ast.literal_eval(tag)
    return text.encode(errors="replace").decode()  # replaces lone surrogates


def _reject_joined_tags(raw: RawTable) -> None:
    """Each combination of tags would pass for one tag, so `tag_separator` must be explicit."""
    candidates = f"<[{PUNCTUATION}{PHRASE_SEPARATORS}"
    if not len(raw) or not any(contains_text(raw.get_values("tag"), text) for text in candidates):
        return
    ids = {name: raw.columns[name].indices for name in ("user", "item")}
    rows = pa.table(ids | {"tag": raw.columns["tag"].cast(TEXT)}).to_pandas(use_threads=False)
    if found := _detect_separator(rows, are_lists=bool(raw.select_names(["score", "rank"]))):
        separator, cell = found
        problem = (
            f"looks like several tags. Set `tag_separator: {separator}` to split such cells, "
            "or `tag_separator: none` if each is one tag."
        )
        raw.reject_rows("tag", lambda tags: pc.equal(tags, cell), problem)


def _detect_separator(rows: pd.DataFrame, are_lists: bool) -> tuple[str, str] | None:
    """Return the separator that seems to join tags, and a cell that contains it."""
    cell_counts = rows["tag"].value_counts(sort=False)
    bracketed = cell_counts[cell_counts.index.str.contains(r"^[<\[].*[>\]]$")]
    for name, (pattern, _) in BRACKETS.items():
        matching = bracketed[[bool(re.fullmatch(pattern, cell)) for cell in bracketed.index]]
        if matching.sum() > len(rows) / 2:
            return name, matching.index[0]
    tags_per_post = rows.groupby(["user", "item"], sort=False)["tag"].nunique()
    has_one_cell_per_post = float((tags_per_post == 1).mean()) >= 0.9
    for separator in PUNCTUATION + PHRASE_SEPARATORS:
        containing = cell_counts[cell_counts.index.str.contains(separator, regex=False)]
        share = containing.sum() / len(rows)
        if separator in PHRASE_SEPARATORS:
            is_suspect = has_one_cell_per_post and not are_lists and share > 0.1
            total = np.dot(containing, containing.index.str.count(re.escape(separator)))
            too_many = len(containing) > 4 and total > 1.5 * len(rows)  # phrases are shorter
        else:
            is_suspect = share > (0 if has_one_cell_per_post else 0.5)
            too_many = has_one_cell_per_post and share > (0.1 if len(containing) > 1 else 0.5)
        if is_suspect and (too_many or _has_independent_parts(cell_counts, separator)):
            return json.dumps(separator), containing.index[0]
    return None


def _has_independent_parts(cell_counts: pd.Series, separator: str) -> bool:
    """Return whether the parts of cells mostly occur in other cells too, unlike a phrase's."""
    cells = [({*_split_cell(cell, separator)}, count) for cell, count in cell_counts.items()]
    part_counts: Counter[str] = Counter()
    for parts, count in cells:
        part_counts.update(dict.fromkeys(parts, count))
    independent_count = sum(
        count for parts, count in cells if sum(part_counts[part] >= 2 * count for part in parts) > 1
    )
    return independent_count > sum(count for parts, count in cells if len(parts) > 1) / 2


def fold_tags(frame: pd.DataFrame) -> pd.DataFrame:
    """Reduce each tag to its letters and digits in lower case, if it has any.

    Of the rows that then agree, the earliest or the best scored is kept.
    """
    codes, spellings = frame.get("label", frame["tag"]).factorize()
    folded = pa.array(spellings.str.normalize("NFKC").str.casefold(), TEXT)
    folded = pc.replace_substring_regex(folded, r"[^\pL\pM\pN]", "").to_pandas()
    tags = folded.where(folded != "", spellings.array).array.take(codes)
    frame = frame.drop(columns="label", errors="ignore").assign(tag=tags)
    keys = [*frame.filter(["user", "item", "tag", "time", NANOSECOND_COLUMN, "score", "rank"])]
    frame = frame.sort_values(keys, ascending=[name != "score" for name in keys])
    return drop_unused_fractions(frame.drop_duplicates(["user", "item", "tag"], ignore_index=True))
