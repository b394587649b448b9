"""Pool a task's runs into its findings."""

import zipfile
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import astuple
from pathlib import Path

import pandas as pd

from crossfold.core.files import read_json
from crossfold.core.importing import import_reference
from crossfold.evaluation import leaderboard, verdicts
from crossfold.evaluation.artifact_store import ArtifactStore
from crossfold.evaluation.claims import build_user_claim
from crossfold.evaluation.comparison import compute_comparison
from crossfold.evaluation.cost_tables import collect_costs, collect_trials
from crossfold.evaluation.example_lists import sample_example_lists
from crossfold.evaluation.findings import (
    DatasetMetadata,
    Findings,
    PaperFindings,
    PaperInputs,
    save_record,
)
from crossfold.evaluation.metric_names import check_metric_lengths, check_test_size
from crossfold.evaluation.pairs import compute_pairs
from crossfold.evaluation.paths import ResultPaths
from crossfold.evaluation.published import compare_with_published, describe_entry
from crossfold.evaluation.query_results import QueryResults
from crossfold.evaluation.records import LISTED_LABEL, OK, RunScores
from crossfold.evaluation.report_metadata import ReportMetadata
from crossfold.evaluation.robustness import evaluate_robustness
from crossfold.evaluation.runs import Run, SectionOutline, SkipRecord
from crossfold.evaluation.scores import move_columns_first
from crossfold.evaluation.simulation_checks import evaluate_simulation_checks
from crossfold.evaluation.slices import evaluate_slices, iter_slices
from crossfold.evaluation.stored_estimates import pack_estimates
from crossfold.evaluation.task import Paper, Task

type ScoredRuns = list[tuple[Run, RunScores]]


def run_judge_stage(
    *,
    paths: ResultPaths,
    task: Task,
    paper: Paper | None,
    outline: SectionOutline,
    runs: list[Run],
    metadata: ReportMetadata,
) -> tuple[Findings, leaderboard.MetricEstimates]:
    store, failures = ArtifactStore(paths), _read_failures(paths, runs)
    datasets = {name: _read_metadata(paths, task, name, runs) for name in outline.kinds}
    description = import_reference(task.guide)(store, outline.metric)
    runs = [run for run in runs if (run.split.dataset, run.model) not in failures]
    all_seeds = [(run, store.load_scores(run)) for run in runs]
    _check_scores(all_seeds, outline)
    results = _pool_query_results(all_seeds, task, outline)
    # `results` pools all seeds. Tables of single runs show the first seed.
    scored = [(run, scores) for run, scores in all_seeds if not run.split.reseeds]
    runs = [run for run, _ in scored]
    analysis = PaperFindings()
    if paper and runs:
        analysis = import_reference(paper.analysis)(PaperInputs(outline, runs, results, store))
    slices = (s for r in results.values() for s in iter_slices(r, description.slice_axes, store))
    claims = [*analysis.claims, *(build_user_claim(claim, outline) for claim in outline.claims)]
    rows = verdicts.evaluate_claims(paper.name if paper else task.name, claims, results, outline)
    claim_table = verdicts.assign_verdicts([*rows, *analysis.descriptive_claims])
    robustness, claim_table = evaluate_robustness(claim_table, claims, results, outline, task.depth)
    slice_table, slice_pairs, claim_table = evaluate_slices(slices, claims, claim_table, outline)
    estimates = leaderboard.estimate_metrics(runs, results, outline)
    best_runs = leaderboard.find_best_runs(estimates[outline.metric], runs)
    origins, simulators = metadata.model_origins, metadata.simulator_settings
    findings = Findings(
        outline=outline,
        facts=datasets,
        results=_collect_results(scored, task, outline) if runs else pd.DataFrame(),
        leaderboard=leaderboard.compute_leaderboard(estimates, outline),
        claims=claim_table,
        robustness=robustness,
        skipped=[*outline.skipped, *analysis.skipped],
        failed=[SkipRecord(*run, f"It failed: {error}") for run, error in failures.items()],
        notes=list(dict.fromkeys(_iter_notes(scored))),
        paper=analysis.tables,
        comparison=compute_comparison(estimates, outline),
        slices=slice_table,
        seeds=_collect_seed_scores(all_seeds, outline),
        estimates=pack_estimates(estimates[outline.metric], results),
        costs=collect_costs([pair for pair in scored if pair[0].model in outline.labels]),
        trials=collect_trials(metadata.tuning_runs, outline.metric, store),
        tuned=metadata.tuned_models,
        planted=evaluate_simulation_checks(description, simulators, results, best_runs),
        protocols=description.describe_protocols(runs),
        introductions={name: description.describe_model(*origins[name]) for name in origins},
        catalog={name: describe_entry(entry) for name, entry in metadata.catalog_entries.items()},
        published=compare_with_published(metadata, runs, estimates),
        builtin_names={name: origin.builtin_name for name, origin in origins.items()},
        scores=leaderboard.compute_scores(estimates, results, outline),
        pairs=compute_pairs(estimates, slice_pairs),
        example_lists=sample_example_lists(scored, task, outline, description),
    )
    save_record(findings, paths.get_findings_path(task.name))
    return findings, estimates


def _pool_query_results(
    scored: ScoredRuns, task: Task, outline: SectionOutline
) -> dict[str, QueryResults]:
    by_dataset = defaultdict(list)
    for run, scores in scored:
        by_dataset[run.split.dataset].append((run, scores))
    arguments = [*task.keys, task.answer], outline.seed, outline.controls
    return {dataset: QueryResults(runs, *arguments) for dataset, runs in by_dataset.items()}


def _check_scores(scored: ScoredRuns, outline: SectionOutline) -> None:
    """Raise InputError for a dataset with no test rows, or lists too short for a metric."""
    test_sizes: Counter[str] = Counter()
    for run, scores in scored:
        test_sizes[run.split.dataset] += len(scores.ranks)
        claimed = (c.metric for c in outline.claims if run.model in (c.model, c.rival))
        origin = f"The lists of '{run.model}' on {run.split.path}"
        check_metric_lengths(scores.max_k, [outline.metric, *outline.metrics, *claimed], origin)
    for dataset, size in test_sizes.items():
        check_test_size(dataset, size)


def _collect_results(scored: ScoredRuns, task: Task, outline: SectionOutline) -> pd.DataFrame:
    table = pd.concat((s.means.assign(**run.columns) for run, s in scored), ignore_index=True)
    names = max((list(run.columns) for run, _ in scored), key=len)
    table = move_columns_first(table, names).rename(columns={"k": task.length})
    mixed = dict.fromkeys(table.select_dtypes(object, exclude="str"), "str")  # as 2 and "rolling"
    return table.astype(mixed).assign(data=table["dataset"].map(outline.kinds))


def _collect_seed_scores(scored: ScoredRuns, outline: SectionOutline) -> pd.DataFrame:
    """Tabulate the study's metric for each run that has several seeds."""
    reseeded = {(r.split.dataset, r.split.reseeds, r.model) for r, _ in scored}
    rows = []
    for run, scores in scored:
        split, (measure, k) = run.split, astuple(outline.metric)
        if (key := (split.dataset, split.reseeds or split.name, run.model)) in reseeded:
            # A model's own lists come before any re-ranking of them.
            value = scores.means.drop_duplicates("k").set_index("k")[measure].get(k)
            seed_number = split.further + 1
            rows.append((outline.task, *key, run.group, seed_number, str(outline.metric), value))
    columns = ["task", "dataset", "split", "model", "group", "seed", "metric", "value"]
    return pd.DataFrame(rows, columns=columns).sort_values(columns[:6], ignore_index=True)


def _read_metadata(
    paths: ResultPaths, task: Task, dataset: str, runs: list[Run]
) -> DatasetMetadata:
    """Return the metadata of `dataset`, with the counts and warnings of its first-seed splits."""
    metadata = DatasetMetadata(**read_json(paths.get_metadata_path(f"{task.name}/{dataset}")))
    for split in {run.split.path: run.split for run in runs}.values():
        if split.dataset == dataset and not split.reseeds:
            stored = read_json(paths.get_split_metadata_path(split.path))
            label = split.label or split.name
            metadata.counts.update({f"{label}: {name}": n for name, n in stored["counts"].items()})
            metadata.warnings.extend(w for w in stored["warnings"] if w not in metadata.warnings)
    return metadata


def _read_failures(paths: ResultPaths, runs: list[Run]) -> dict[tuple[str, str], str]:
    """Return errors by dataset and model. One failure drops all runs, to keep means paired."""
    errors: dict[tuple[str, str], str] = {}
    for run in runs:
        if not zipfile.is_zipfile(path := Path(paths.get_scores_path(run.path))):
            errors.setdefault((run.split.dataset, run.model), path.read_text(encoding="utf-8"))
    return dict(sorted(errors.items()))


def _iter_notes(scored: ScoredRuns) -> Iterable[str]:
    rows: dict[str, Counter[str]] = defaultdict(Counter)
    for run, scores in scored:
        subject = f"{run.model} on {run.split.dataset}"
        if scores.status == OK and len(scores.ranks) and not scores.row_counts.get(LISTED_LABEL):
            yield f"{subject} recommended nothing at all in a run."
        yield from (f"{subject}: {note}" for note in scores.notes)
        rows[subject].update(scores.row_counts)
    for subject, counts in rows.items():
        total = counts.pop(LISTED_LABEL, 0)
        if causes := [f"{count:,} {cause}" for cause, count in counts.items() if count]:
            yield f"{subject}: of {total:,} listed answers, {'; '.join(causes)}."
