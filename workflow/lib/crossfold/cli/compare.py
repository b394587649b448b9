"""`crossfold compare`: what differs between two results directories.

It needs only what a study publishes, so the directories may come from any release. If both also
hold their findings, a score that changed on the same test gets a paired verdict.
"""

import html
import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd
import yaml

from crossfold.api.tasks import BUILTIN_TASKS
from crossfold.core.checksum import compute_checksum
from crossfold.errors import InputError
from crossfold.evaluation.findings import Findings, load_record
from crossfold.evaluation.leaderboard import OVERALL_LABEL, get_interval_columns
from crossfold.evaluation.measures import MEASURES
from crossfold.evaluation.paths import ResultPaths
from crossfold.evaluation.stored_estimates import StoredEstimate, compare_stored_estimates
from crossfold.evaluation.verdicts import format_gain
from crossfold.reporting.labels import join_key_parts
from crossfold.study.archive import ARCHIVE_DIRECTORY, REQUIREMENTS_FILE

Properties = dict[str, Any]
ABSENT = "(absent)"
DIGEST_LENGTH = 12
CHANGES = {"supported": "higher", "contradicted": "lower"}
EVIDENCE_TEMPLATES = {"min_detectable": "detectable {:.1%}", "p_users": "p over users only {:.2g}"}


@dataclass(frozen=True)
class ScoreInterval:
    value: float
    low: float = field(compare=False)
    high: float = field(compare=False)

    def __str__(self) -> str:
        return f"{self.value:.4f}"


@dataclass(frozen=True)
class Verdict:
    verdict: str
    details: str = field(compare=False)

    def __str__(self) -> str:
        return self.verdict


def iter_differences(first: Path, second: Path) -> Iterator[str]:
    for directory in first, second:
        if not all((directory / name).is_file() for name in ("report.html", "tables/claims.csv")):
            raise InputError(f"{directory} holds no finished study: pass its `results` directory.")
    yield f"{first} -> {second}"
    paired = compare_stored_estimates(_read_estimates(first), _read_estimates(second))
    for subject, read in PROPERTY_READERS.items():
        before, after = read(first), read(second)
        if before is None or after is None:
            yield f"{subject}: not recorded in {first if before is None else second}"
            continue
        names = [name for name in before | after if before.get(name) != after.get(name)]
        summary = f"{len(names)} of {len(before | after)} differ" if names else "the same"
        yield f"{subject}: {summary}"
        for directory, own, other in (first, before, after), (second, after, before):
            if unmatched := sorted(_list_datasets(own) - _list_datasets(other)):
                yield f"  only in {directory}: {', '.join(unmatched)}"
                names = [name for name in names if name.partition(", ")[0] not in unmatched]
        for name in names:
            old, new = before.get(name, ABSENT), after.get(name, ABSENT)
            if name in paired.index:
                row = paired.loc[name].to_dict()
                verdict = CHANGES.get(row["verdict"], row["verdict"])
                yield f"  {name}: {old} -> {new}, {verdict} {_describe_evidence(row)}"
            else:
                yield f"  {name}: {_describe_change(old, new)}"


def _list_datasets(properties: Properties) -> set[str]:
    """Return the datasets of `properties`, whose keys start with a dataset's name."""
    return {name.partition(", ")[0] for name in properties if ", " in name}


def _describe_evidence(row: dict[Any, Any]) -> str:
    """Describe a row of `assign_verdicts`, whose columns an earlier release may lack."""
    parts = [format_gain(row)] if pd.notna(row["measured"]) else []
    for column, template in EVIDENCE_TEMPLATES.items():
        parts += [template.format(row[column])] if pd.notna(row.get(column)) else []
    sentences = [text for text in map(row.get, ("reason", "remedy")) if pd.notna(text) and text]
    return " ".join([f"({'; '.join(parts)})."] * bool(parts) + sentences)


def _describe_change(before: Any, after: Any) -> str:
    if isinstance(after, Verdict):
        return f"{before} -> {after} {after.details}".strip()
    if not (isinstance(before, ScoreInterval) and isinstance(after, ScoreInterval)):
        return f"{before} -> {after}"
    gain = f"{after.value / before.value - 1:+.2%}" if before.value else "from 0"
    is_disjoint = after.low > before.high or after.high < before.low
    return f"{before} -> {after} ({gain}{', and the intervals do not overlap' * is_disjoint})"


def _read_study(results: Path) -> Properties:
    """Parse the study file that the report embeds."""
    pattern = r"<summary>The study</summary>.*?<pre>(.*?)</pre>"
    match = re.search(pattern, _read_report(results), re.S)
    return yaml.safe_load(html.unescape(match[1])) if match else {}


def _read_settings(results: Path) -> Properties:
    return {key: value for key, value in _flatten_config(_read_study(results)) if key != "results"}


def _flatten_config(value: Any, name: str = "") -> Iterator[tuple[str, Any]]:
    if name.endswith(".models") and isinstance(value, list):
        value = dict(map(_normalise_model_entry, value))
    if isinstance(value, dict) and value:
        for key, part in value.items():
            yield from _flatten_config(part, f"{name}.{key}".lstrip("."))
    else:
        yield name, value if isinstance(value, str) else json.dumps(value, sort_keys=True)


def _normalise_model_entry(model: Any) -> tuple[str, Any]:
    entry = {"class": model} if isinstance(model, str) else dict(model)
    name = entry.pop("name", None) or entry["class"]
    return name, entry if "lists" in entry else {"class": name} | entry


def _read_data_properties(results: Path) -> Properties:
    """Read each dataset's checksums and counts from the report's provenance."""
    properties: Properties = {}
    for dataset, rows in _iter_report_tables(results, r"Data: (\S+?)(?: \(.*?\))?"):
        files = [digest[:DIGEST_LENGTH] for label, digest in rows if label.startswith("SHA-256")]
        properties |= {f"{dataset}, checksums": ", ".join(files)} if files else {}
        properties |= {
            f"{dataset}, {label}": n for label, n in rows if not label.startswith("SHA-256")
        }
    return properties


def _read_software(results: Path) -> Properties:
    return dict(row for _, rows in _iter_report_tables(results, "(Software)") for row in rows)


def _read_model_checksums(results: Path) -> Properties | None:
    if not (directory := results / ARCHIVE_DIRECTORY).joinpath(REQUIREMENTS_FILE).exists():
        return None
    checksums = {path: compute_checksum(str(path)) for path in sorted(directory.rglob("*.py"))}
    return {
        str(p.relative_to(directory)): digest[:DIGEST_LENGTH] for p, digest in checksums.items()
    }


def _read_chosen_settings(results: Path) -> Properties:
    rows = _read_table(results / "tables/tuning.csv").query("chosen == 'True'").to_dict("records")
    return {_format_row_key(row, "split", "group", "model"): row["settings"] for row in rows}


def _read_scores(results: Path) -> Properties:
    scores, study = {}, _read_study(results)
    for path in sorted(results.glob("tables/leaderboard_*.csv")):
        task, leaderboard = path.stem.removeprefix("leaderboard_"), _read_table(path)
        if task not in study or "model" not in leaderboard:
            continue
        default = BUILTIN_TASKS[task].metric if task in BUILTIN_TASKS else None
        primary = study[task].get("metric", default)
        for column in (name for name in leaderboard if re.sub(r"@\d+$", "", name) in MEASURES):
            metric = column if "@" in column else str(primary or column).lower().replace(" ", "")
            for row in leaderboard[leaderboard["dataset"] != OVERALL_LABEL].to_dict("records"):
                interval = (float(row[name] or "nan") for name in get_interval_columns(column))
                key = _format_row_key(row, "protocol", "group", "model")
                scores[f"{key}, {metric}"] = ScoreInterval(*interval)
    return scores


def _read_verdicts(results: Path) -> Properties:
    path = results / "tables/claims.csv"
    numbers = pd.read_csv(path).to_dict("records")
    return {
        _format_row_key(texts, "claim"): Verdict(texts["verdict"], _describe_evidence(row))
        for texts, row in zip(_read_table(path).to_dict("records"), numbers, strict=True)
    }


def _read_estimates(results: Path) -> dict[str, StoredEstimate]:
    """Return the estimates of each task's `metric`, under the keys of `_read_scores`."""
    paths = ResultPaths(str(results))
    files = [Path(paths.get_findings_path(task)) for task in _read_study(results)]
    return {
        f"{_format_row_key(each, 'protocol', 'group', 'model')}, {findings.outline.metric}": each
        for findings in (load_record(Findings, file) for file in files if file.is_file())
        for each in findings.estimates
    }


def _format_row_key(row: dict[str, str], *columns: str) -> str:
    return join_key_parts(row["dataset"], *(row.get(column, "") for column in columns))


def _read_table(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, dtype="str", keep_default_na=False)


def _read_report(results: Path) -> str:
    return (results / "report.html").read_text(encoding="utf-8")


def _iter_report_tables(results: Path, title: str) -> Iterator[tuple[str, list[list[str]]]]:
    """Yield the group that the pattern `title` captures, and the rows, of each collapsed table."""
    pattern = rf"<summary>{title}</summary>(.*?)</details>"
    for name, table in re.findall(pattern, _read_report(results), re.S):
        pairs = re.findall(r"<t[dh][^>]*>([^<]*)</t[dh]>\s*<td[^>]*>(.*?)</td>", table, re.S)
        yield html.unescape(name), [list(map(html.unescape, pair)) for pair in pairs]


PROPERTY_READERS: dict[str, Callable[[Path], Properties | None]] = {
    "Settings": _read_settings,
    "Data": _read_data_properties,
    "Your model files": _read_model_checksums,
    "Software": _read_software,
    "Settings chosen by tuning": _read_chosen_settings,
    "Scores": _read_scores,
    "Verdicts": _read_verdicts,
}
