"""The page's claims: a line for each, which opens to its verdict on every dataset."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import pandas as pd

from crossfold.evaluation.claims import (
    CONTROL,
    PRIMARY,
    SECONDARY,
    USER_CLAIM_SOURCE,
)
from crossfold.evaluation.findings import Findings
from crossfold.evaluation.runs import POOLED_LABEL
from crossfold.evaluation.verdicts import CLAIM_COLUMNS, join_notes
from crossfold.reporting.cells import (
    GAIN_FORMAT,
    build_gain_cells,
    build_verdict_cell,
    format_p_value,
)
from crossfold.reporting.html import Block, CollapsedBlock, Heading
from crossfold.reporting.labels import (
    MISSING_VALUE,
    format_bounds,
    format_count,
    format_dataset_label,
    format_number,
)
from crossfold.reporting.table import Cell, ReportTable

VERDICT_RULE = (
    "A claim is supported or contradicted when its 95% interval lies on one side of what it "
    "asserts, and p < 0.05 after Holm's correction within its family. Two models are equivalent "
    "when they clearly differ by less than a margin. A verdict depends if another fair reading "
    "clearly says the opposite. Anything else is inconclusive."
)
NOT_COMPARABLE = "not comparable"
SHARE_FORMAT = ".1%"
FAMILY_TITLES = {PRIMARY: "Primary claims", SECONDARY: "Secondary claims", CONTROL: "Controls"}


class ClaimResult(NamedTuple):
    rows: pd.DataFrame  # of claims.csv; the pooled one is first
    anchor: str
    statement: str
    family: str
    is_from_study: bool

    @property
    def deciding_rows(self) -> pd.DataFrame:
        """The pooled row, or else that of each dataset."""
        is_pooled = self.rows["dataset"] == POOLED_LABEL
        return self.rows[is_pooled] if is_pooled.any() else self.rows

    @property
    def is_testable(self) -> bool:
        """False for a paper's claim that has only simulated data."""
        return self.is_from_study or bool((self.rows["data"] != "simulated").any())

    @property
    def dataset_rows(self) -> pd.DataFrame:
        return self.rows[self.rows["dataset"] != POOLED_LABEL]

    @property
    def value_format(self) -> str:
        """The format specification of `measured`, its bounds and `published`."""
        return SHARE_FORMAT if _is_descriptive(self.rows) else GAIN_FORMAT

    def describe_scope(self) -> str:
        if len(rows := self.deciding_rows) > 1:
            return f"on {len(rows)} datasets"
        row = rows.iloc[0]
        if row["dataset"] == POOLED_LABEL:
            return f"pooled over {format_count(int(row['datasets']), 'dataset')}"
        return f"on {row['dataset']}"


def list_claim_results(findings: Findings) -> list[ClaimResult]:
    """Return the claims in the order of their families. Formats 1 to 3 have no families."""
    results = []
    for index, (_, rows) in enumerate(findings.claims.groupby("claim", sort=False)):
        rows = rows.sort_values("dataset", key=lambda name: name != POOLED_LABEL, kind="stable")
        first, anchor = rows.iloc[0], f"claim-{findings.outline.task}-{index}"
        family = first.get("family") if first.get("family") in FAMILY_TITLES else SECONDARY
        is_from_study = first["paper"] == USER_CLAIM_SOURCE
        results.append(ClaimResult(rows, anchor, first["statement"], family, is_from_study))
    return sorted(results, key=lambda result: list(FAMILY_TITLES).index(result.family))


def iter_claim_blocks(findings: Findings, paper_title: str) -> Iterator[Block]:
    """List the study's own claims and the paper's primary ones. The others are collapsed."""
    results = list_claim_results(findings)
    if own := [result for result in results if result.is_from_study]:
        yield Heading(f"{findings.outline.title}: this study's claims")
        yield from (_build_claim_block(result, findings) for result in own)
    if from_paper := [result for result in results if not result.is_from_study]:
        yield Heading(paper_title)
    for family, title in FAMILY_TITLES.items():
        members = [result for result in from_paper if result.family == family]
        blocks = [_build_claim_block(result, findings) for result in members]
        if family == PRIMARY and any(result.is_testable for result in members):
            yield from blocks
        elif members:
            counts = count_verdicts(pd.concat(result.deciding_rows for result in members))
            yield CollapsedBlock(f"{title} ({len(members)})", blocks, counts, is_printed=True)


def count_verdicts(rows: pd.DataFrame) -> list[Cell]:
    counts = rows["verdict"].value_counts().items()
    return [build_verdict_cell(str(verdict), count=count) for verdict, count in counts]


def build_gain_column(rows: pd.DataFrame, has_bars: bool = True) -> list[Cell]:
    """Return each row's gain, or its share if the claim describes the data."""
    if _is_descriptive(rows):
        shares = rows[["measured", "low", "high"]].to_numpy(float)
        return [
            Cell(format_number(share, SHARE_FORMAT), format_bounds(low, high, SHARE_FORMAT))
            for share, low, high in shares
        ]
    return build_gain_cells(rows, "measured", has_bars)


def _is_descriptive(rows: pd.DataFrame) -> bool:
    return bool(((rows["verdict"] == NOT_COMPARABLE) & rows["margin"].isna()).all())


def _build_claim_block(result: ClaimResult, findings: Findings) -> CollapsedBlock:
    rows, scope = result.deciding_rows, Cell("", result.describe_scope())
    cells = [scope, *count_verdicts(rows)]
    if len(rows) == 1:
        verdict = build_verdict_cell(rows["verdict"].iloc[0])
        cells = [scope, *build_gain_column(rows, has_bars=False), verdict]
    table = _build_claim_table(result, findings)
    return CollapsedBlock(result.statement, [table], cells, True, result.anchor)


def _build_claim_table(result: ClaimResult, findings: Findings) -> ReportTable:
    rows, outline = result.rows.reindex(columns=CLAIM_COLUMNS), findings.outline
    texts = rows.reindex(columns=["reason", "note", "remedy"]).astype("str").fillna("")
    numbers = rows.reindex(
        columns=["min_detectable", "p_holm", "p_equivalent_holm", "p_users"]
    ).astype(float)
    details = dict.fromkeys(outline.robustness_only, "robustness check")
    columns: dict[str, list[Any]] = {
        "Dataset": [
            Cell(format_dataset_label(name, outline), details.get(name, ""))
            for name in rows["dataset"]
        ],
        "Verdict": list(map(build_verdict_cell, rows["verdict"])),
        "Measured" if _is_descriptive(rows) else "Gain": build_gain_column(rows),
        "Why": [_join_reason(*row) for row in texts[["reason", "note"]].values],
        "What would settle it": [text or MISSING_VALUE for text in texts["remedy"]],
        "Detectable gain": [format_number(gain, ".0%") for gain in numbers["min_detectable"]],
        "Corrected p": list(map(format_p_value, numbers["p_holm"])),
        "p over users only": list(map(format_p_value, numbers["p_users"])),
    }
    if rows["equals"].any() or (rows["verdict"] == "equivalent").any():
        columns["p of equivalence"] = list(map(format_p_value, numbers["p_equivalent_holm"]))
    filled = {
        name: cells for name, cells in columns.items() if {*map(str, cells)} != {MISSING_VALUE}
    }
    caption = result.statement
    if pd.notna(published := rows["published"].max()):
        caption += f". The paper gives {published:{result.value_format}}."
    return ReportTable(caption, rows, pd.DataFrame(filled), f"claim-{rows['claim'].iloc[0]}")


def _join_reason(reason: str, note: str) -> str:
    """Append `note`, unless `reason` has it."""
    is_repeated = note.lower() in reason.lower()
    text = join_notes(reason.removesuffix("."), "" if is_repeated else note)
    return f"{text[:1].upper()}{text[1:]}." if text else MISSING_VALUE
