"""Short summaries of a study, for the first screen of its report and the end of its run."""

from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd

from crossfold.evaluation.claims import PRIMARY
from crossfold.evaluation.findings import Findings
from crossfold.evaluation.runs import ALL_USERS_GROUP
from crossfold.evaluation.slices import REVERSAL_PHRASE
from crossfold.reporting.cells import GAIN_FORMAT, build_verdict_cell
from crossfold.reporting.claims import (
    ClaimResult,
    build_gain_column,
    count_verdicts,
    list_claim_results,
)
from crossfold.reporting.html import Block, Heading
from crossfold.reporting.labels import (
    MISSING_VALUE,
    format_count,
    format_dataset_label,
    format_interval,
    format_number,
    format_primary_metric,
    join_key_parts,
    select_primary_metric,
)
from crossfold.reporting.leaderboards import Leaderboard
from crossfold.reporting.table import Cell, ReportTable
from crossfold.reporting.tables import select_user_claims

MAX_LEADER_ROWS = 6  # beyond it, a task's summary has only each dataset's first protocol


def describe_scope(findings: list[Findings]) -> str:
    kinds = [kind for each in findings for kind in each.outline.kinds.values()]
    models = sum(len(each.outline.labels) for each in findings)
    tuned = sum(each.reported_trials["model"].nunique() for each in findings)
    noun = "simulated dataset" if set(kinds) == {"simulated"} else "dataset"
    data = format_count(len(kinds), noun)
    return f"{format_count(models, 'model')}, {tuned or 'none'} of them tuned, on {data}."


def build_leader_table(findings: Findings, boards: Sequence[Leaderboard]) -> ReportTable:
    """Return a row for each dataset and a column for each group of users."""
    outline = findings.outline
    caption = f"{outline.title}, by {format_primary_metric(outline)}."
    if len({board.key[:2] for board in boards}) > MAX_LEADER_ROWS:
        protocols = {board.key.dataset: board.key.protocol for board in reversed(boards)}
        shown = [board for board in boards if protocols[board.key.dataset] == board.key.protocol]
        caption += " The leaderboards have further protocols." * (len(shown) < len(boards))
        boards = shown
    rows: dict[str, dict[str, Cell]] = {}
    for board in boards:
        dataset, protocol, group = board.key
        # The title has the protocol unless it goes without saying.
        protocol *= protocol in board.title.split(", ")[1:]
        row = rows.setdefault(join_key_parts(format_dataset_label(dataset, outline), protocol), {})
        heading = "Leader" if group == ALL_USERS_GROUP else f"Leader for {group} users"
        row[heading] = _build_leader_cell(board)
    formatted = pd.DataFrame({"Dataset": name} | row for name, row in rows.items())
    data = pd.concat(board.ranking.head(1) for board in boards).drop(columns="best")
    return ReportTable(caption, data, formatted.fillna(MISSING_VALUE), f"leaders_{outline.task}")


def _build_leader_cell(board: Leaderboard) -> Cell:
    leader = board.ranking.iloc[0]
    certainty = "likely" if leader["low"] > 0 and pd.notna(leader["p"]) else "unclear"
    certainty = "clear" if leader["significantly"] else certainty
    gain = f"{leader['gain']:+.{int(leader['gain'] < 0.1)}%}"
    detail = f"{certainty}: {gain} over {leader['rival']}"
    if len(board.ranking) == 1:
        detail = "the only model"
    elif board.ranking["best"].iloc[1]:
        detail = f"tied with {leader['rival']}"
    elif not board.ranking["value"].iloc[1]:
        detail = "no other model has a hit"
    return Cell(leader["model"], detail, f"lead {certainty}", anchor=board.anchor)


def iter_claim_summary_blocks(findings: list[Findings]) -> Iterator[Block]:
    """Summarise the primary claims, and all of the study's own if none of those is primary."""
    results = [result for each in findings for result in list_claim_results(each)]
    has_own_primary = any(each.is_from_study and each.family == PRIMARY for each in results)
    shown = [
        each
        for each in results
        if each.is_testable
        and (each.family == PRIMARY or (each.is_from_study and not has_own_primary))
    ]
    if shown:
        shown.sort(key=lambda result: not result.is_from_study)
        yield from (Heading("What became of the claims?"), _build_claim_summary(shown))
    if any(len(each.planted) for each in findings):
        yield Heading("Which planted patterns were found?")
        yield _build_simulation_table(pd.concat(each.planted for each in findings))
    if not all(result.is_testable for result in results):
        yield "Simulated data is no evidence on a paper's claims."


def _build_claim_summary(results: list[ClaimResult]) -> ReportTable:
    lines = []
    for result in results:
        rows = result.deciding_rows
        verdicts, scope = rows["verdict"].unique(), result.describe_scope()
        scope += ", but reverses in a slice" * any(REVERSAL_PHRASE in note for note in rows["note"])
        verdict = Cell(", ".join(map(str, count_verdicts(rows))), scope)
        verdict = build_verdict_cell(verdicts[0], scope) if len(verdicts) == 1 else verdict
        extremes = (format_number(g, GAIN_FORMAT) for g in rows["measured"].agg(["min", "max"]))
        gain = Cell(" to ".join(dict.fromkeys(extremes)))
        if len(rows) == 1:
            (gain,) = build_gain_column(rows, has_bars=False)
        claim = Cell(result.statement, style="claim", anchor=result.anchor)
        lines.append({"Claim": claim, "Gain": gain, "Verdict": verdict})
    kind = "Primary claims" if all(each.family == PRIMARY for each in results) else "Claims"
    data = pd.concat(result.deciding_rows for result in results)
    caption = f"{kind}, with 95% intervals. Each links to its reasons."
    return ReportTable(caption, data, pd.DataFrame(lines), "main_claims")


def _build_simulation_table(checks: pd.DataFrame) -> ReportTable:
    formatted = pd.DataFrame(
        {
            "Planted": Cell(row.pattern, f"on {row.dataset}. {row.test}", "claim"),
            "Result": build_verdict_cell(
                "found" if row.found else "missed", f"{row.value:.3f} to {row.blind:.3f}"
            ),
        }
        for row in checks.itertuples()
    )
    caption = (
        f"The simulator planted {format_count(len(checks), 'pattern')}, and the models found "
        f"{checks['found'].sum()}. One is found if a model significantly beats one that is blind "
        "to it."
    )
    return ReportTable(caption, checks, formatted, "planted_patterns")


def summarise_task(findings: Findings) -> dict[str, Any]:
    """Return each test's best model and the verdicts on the study's claims."""
    measure = format_primary_metric(findings.outline)
    cells = select_primary_metric(findings.comparison, findings).groupby("cell", sort=False)
    return {
        "title": findings.outline.title,
        "leaders": [f"{cell}: {_describe_best_model(rows, measure)}" for cell, rows in cells],
        "claims": list(iter_claim_lines(findings)),
    }


def iter_claim_lines(findings: Findings) -> Iterator[str]:
    for claim in select_user_claims(findings).itertuples():
        gain = format_interval(claim.measured, claim.low, claim.high, "+.1%")
        details = [f"{claim.verdict}, {gain}" if pd.notna(claim.measured) else claim.verdict]
        details += [claim.note] * bool(claim.note)
        yield f"{claim.statement} on {claim.dataset}: {'; '.join(details)}"


def _describe_best_model(rows: pd.DataFrame, measure: str) -> str:
    """Compare the two best models in `rows`, which are of one dataset, protocol and group."""
    best, *others = rows.sort_values("value", ascending=False, kind="stable").itertuples()
    line = f"{best.model} {'leads with' if others else 'has'} {measure} {best.value:.4f}"
    if not others:
        return f"{line}."
    significance = "significantly" if best.significantly else "not significantly"
    return f"{line}, {significance} ahead of {others[0].model} ({others[0].value:.4f})."
