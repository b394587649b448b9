"""Detection of cells that parse as ids but are not: placeholders, joined or corrupted values."""

import re
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from crossfold.data import raw_table
from crossfold.data.raw_table import ELEMENT, ID_COLUMNS, ROUNDING_PROBLEM, Counts, RawTable

LITERAL_ADVICE = "If it is an id, set `literal_ids: true`."
MISSING_MARKER = r"(?i)^(na|n/a|nan|null|none|<na>|\\n|\?|-)$"
MIN_MARKER_ROWS = 5
TOTAL_LABEL = r"(?i)^(grand |sub)?(totals?|sum):?$"
MIN_NUMERIC_ROWS = 10  # to infer that a column is numeric
ITEM_SEPARATOR = r"""[\s,;|\[\]'"]+"""
THOUSANDS = "^[0-9]{1,3}([,\u00a0\u202f][0-9]{3})+$"
CORRUPTIONS = {
    # How spreadsheets and programs print a float that has lost digits. R's 1e+05 has lost none.
    r"^[+-]?([0-9][.,][0-9]+[eE]\+?[0-9]{1,3}|[0-9](E\+[0-9]{2}|e\+(1[1-9]|[2-9][0-9]))"
    r"|(9[0-9]{15}|[0-9]{17,})\.0+)$": ROUNDING_PROBLEM,
    r"^#(NAME\?|N/A|REF!|VALUE!|DIV/0!|NUM!)$": "is a spreadsheet's error. Restore it.",
}
USER_AND_ITEM_CORRUPTIONS = {
    THOUSANDS: "has thousands separators, so other tables will not match it. Export it as text.",
    "^[0-9]*[０-９][0-9０-９]*$": "has full-width digits, so it will not match 0-9. Replace them.",
}


def find_placeholder_ids(
    raw: RawTable, ignored: np.ndarray
) -> Iterator[tuple[str, np.ndarray, str]]:
    """Yield a column, a row mask and a problem for rows that seem to have no real id."""
    names = raw.select_names(["user", "item"])
    advice = f"Set `skip_incomplete: true` to drop such rows. {LITERAL_ADVICE}"
    for name in names:
        mask = raw.compute_mask(name, MISSING_MARKER)
        if (count := np.count_nonzero(mask)) >= MIN_MARKER_ROWS:
            other_codes = raw.columns[name].indices.to_numpy()[~mask & ~ignored]
            if count > np.bincount(other_codes, minlength=1).max():
                problem = f"may mark a missing value, in {count:,} of {len(raw):,} rows."
                yield name, mask, f"{problem} {advice}"
    if len(names) < 2 or len(raw) - np.count_nonzero(ignored) < 2:
        return
    first, last = int(ignored.argmin()), len(raw) - 1 - int(ignored[::-1].argmin())
    for name in names:
        if re.match(TOTAL_LABEL, raw.columns[name][last].as_py()):
            mask = raw.compute_mask(name, TOTAL_LABEL)
            if mask.sum() == 1:
                yield name, mask, f"seems to label a row of totals. {advice}"
    if not any(re.search(r"\d", raw.columns[name][first].as_py()) for name in names):
        masks = [~raw.compute_mask(name, "[0-9]") & ~ignored for name in names]
        if len(raw) > MIN_NUMERIC_ROWS and all(mask.sum() == 1 for mask in masks):
            yield "user", masks[0], f"seems to be in a row of units or a second header. {advice}"


def reject_multiline_ids(raw: RawTable) -> None:
    """Two stray quotes turn the rows between them into one field."""
    problem = "spans several rows. If the file quotes no fields, set `quoted: false`."
    for name in raw.select_names(ID_COLUMNS):
        if raw_table.contains_text(raw.get_values(name), "\n"):
            raw.reject_rows(name, r"\n.*[,;|\t]", problem)


def reject_corrupted_ids(raw: RawTable, are_interactions: bool) -> None:
    if are_interactions and (cell := _find_joined_items(raw.get_values("item"))):
        problem = "looks like several item ids. Set `format: sequences` to split such cells."
        raw.reject_rows("item", lambda ids: pc.equal(ids, cell), f"{problem} {LITERAL_ADVICE}")
    for name in raw.select_names(ID_COLUMNS):
        corruptions = CORRUPTIONS | ({} if name == "tag" else USER_AND_ITEM_CORRUPTIONS)
        if raw.compute_mask(name, "|".join(corruptions)).any():
            for pattern, problem in corruptions.items():
                raw.reject_rows(name, pattern, f"{problem} {LITERAL_ADVICE}")


def _find_joined_items(ids: pa.Array) -> str | None:
    """Return a cell of several ids, if nearly all cells with a separator seem to be such.

    Their parts are either ids of other rows, or contain digits and vary in number or position.
    The words of titles and the parts of composite keys are neither.
    """
    cells = ids.filter(pc.match_substring_regex(ids, r"\S[\s,;|]+\S"))[:1000].to_pylist()
    if len(cells) < 3 or all(re.match(THOUSANDS, cell) for cell in cells):
        return None
    lists = [[*filter(None, re.split(ITEM_SEPARATOR, cell))] or [cell] for cell in cells]
    parts = pa.array({part for parts in lists for part in parts}, ids.type)
    is_id = pc.is_in(parts, ids)
    firsts, lasts = ({parts[end] for parts in lists} for end in (0, -1))
    if firsts & lasts or len({*map(len, lists)}) > 1:
        is_id = pc.or_(is_id, pc.match_substring_regex(parts, "[0-9]"))
    id_parts = {*parts.filter(is_id).to_pylist()}
    joined = [cell for cell, parts in zip(cells, lists, strict=True) if id_parts >= {*parts}]
    return joined[0] if len(joined) >= 0.9 * len(cells) else None


def split_items(raw: RawTable, counts: Counts) -> RawTable:
    """Return a row per id in each `item` cell: a list, or text with separators."""
    cells = raw.get_values("item").to_pylist()
    lists = [re.split(ELEMENT if ELEMENT in cell else ITEM_SEPARATOR, cell) for cell in cells]
    return raw.split_column("item", [[*filter(None, ids)] for ids in lists], counts)
