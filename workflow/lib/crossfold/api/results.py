"""What `evaluate_models` and `tune_model` return."""

import json
from dataclasses import dataclass
from html import escape
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any

import pandas as pd
from pydantic import Field

from crossfold.core.files import write_text
from crossfold.core.settings import check_value
from crossfold.errors import InputError, suggest_choice
from crossfold.evaluation.claims import EQUIVALENCE_MARGIN
from crossfold.evaluation.findings import Findings
from crossfold.evaluation.leaderboard import MetricEstimates
from crossfold.evaluation.verdicts import assign_verdicts, compare_estimates

COMPARISON_COLUMNS = [
    *("value", "rival_value", "gain", "low", "high", "p", "p_holm", "verdict", "note"),
    *("p_equivalent_holm", "p_users", "min_detectable", "data_needed", "reason", "remedy"),
]


class EvaluationResult:
    """The scores of several models on one dataset.

    Attributes:
        leaderboard: `model, metric, value, low, high`, best first within each metric. The bounds
            are a 95% interval. If new and existing users were tested, it has `group` too.
        trials: Each trial of tuning, with its validation `score` and whether it was `chosen`.
        lists: Each model's lists on each `split`, on the first seed.
    """

    def __init__(
        self,
        findings: Findings,
        estimates: MetricEstimates,
        lists: pd.DataFrame,
        config: dict[str, Any],
    ) -> None:
        self._findings, self._estimates, self._config = findings, estimates, config
        self.lists = lists
        scores = findings.comparison
        self._group_columns = ["group"] * (scores["group"].nunique() > 1)
        section = scores.groupby(["group", "metric"], sort=False).ngroup()
        scores = scores.assign(section=section)
        scores = scores.sort_values(["section", "value"], ascending=[True, False], kind="stable")
        columns = ["model", "metric", "value", "low", "high", *self._group_columns]
        self.leaderboard = scores[columns].reset_index(drop=True)
        trials = findings.trials[["model", "split", "group", "trial", "score", "chosen"]]
        self.trials = trials.assign(settings=findings.trials["settings"].map(json.loads))

    def compare_models(
        self, model: str, rival: str, *, by: float = 0, within: float = EQUIVALENCE_MARGIN
    ) -> pd.DataFrame:
        """Test, for each metric, whether `model` beats `rival` on the same users.

        `gain` is relative, so 0.1 is 10% higher, and `low` and `high` are its paired 95% interval.
        `p_holm` is corrected over the rows. `verdict` is that of a study's claim: supported,
        contradicted, equivalent or inconclusive, with its `reason`. `min_detectable` is the gain
        that the data could show, and `data_needed` how many times as much would settle the row.
        `p_users` is the usual paired t test over users, which takes the items and seeds as fixed.

        Args:
            model: The name of one model.
            rival: The name of another.
            by: The gain that `model` must exceed, such as 0.1.
            within: The largest gain or loss that is `equivalent`.
        """
        check_value("`by`", by, Annotated[float, Field(gt=-1, allow_inf_nan=False)])
        check_value("`within`", within, Annotated[float, Field(gt=0, lt=1)])
        names = self._findings.outline.labels
        for name in {model, rival} - names.keys():
            raise InputError(f"There is no model {name!r}. {suggest_choice(name, names)}")
        rows = [
            {"model": model, "rival": rival, "metric": str(metric), "group": key.group}
            | {"value": estimates[model].value, "rival_value": estimates[rival].value}
            | compare_estimates(estimates[model], estimates[rival], by, within=within)
            for metric, by_key in self._estimates.items()
            for key, estimates in by_key.items()
            if {model, rival} <= estimates.keys()
        ]
        if not rows:
            raise InputError(f"{model} and {rival} have no scores for the same group of users.")
        table = assign_verdicts(rows).rename(columns={"measured": "gain"})
        return table[["model", "rival", "metric", *self._group_columns, *COMPARISON_COLUMNS]]

    def write_report(self, path: str | Path) -> None:
        """Write a self-contained HTML page with the scores, slices, costs and tuning curves."""
        from crossfold.reporting.report import render_report  # imports matplotlib
        from crossfold.reporting.style import write_figures
        from crossfold.reporting.task_report import create_task_report

        report = create_task_report(self._findings, None)
        skipped = pd.DataFrame(columns=["dataset", "what", "why"])
        with TemporaryDirectory() as directory:
            write_figures(report.iter_figures(), directory)
            write_text(render_report([report], skipped, self._config, [], Path(directory)), path)

    def __repr__(self) -> str:
        return self.leaderboard.to_string(index=False, float_format="{:.4f}".format)

    def _repr_html_(self) -> str:
        return self.leaderboard.to_html(index=False, na_rep="", float_format="{:.4f}".format)


@dataclass(frozen=True, eq=False, repr=False)
class TuningResult:
    """The outcome of one search.

    Attributes:
        best_settings: The searched settings of the best trial.
        best_score: Its score on validation data.
        trials: A row for each trial, with a column for each setting and one for the score.
        model: A new, unfitted model with the best settings.
    """

    best_settings: dict[str, Any]
    best_score: float
    trials: pd.DataFrame
    model: Any

    def __repr__(self) -> str:
        return f"Best of {len(self.trials)} trials: {self.best_score:.4f} with {self.best_settings}"

    def _repr_html_(self) -> str:
        return f"<p>{escape(repr(self))}</p>{self.trials.to_html(index=False)}"
