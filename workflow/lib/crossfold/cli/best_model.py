"""The model and settings that lead a finished study on one dataset."""

from typing import Any

from crossfold.api.section import TaskSection
from crossfold.errors import InputError
from crossfold.evaluation.artifact_store import ArtifactStore
from crossfold.evaluation.dataset_config import DatasetConfig
from crossfold.evaluation.findings import Findings, load_record
from crossfold.evaluation.fitting import get_chosen_settings
from crossfold.study.jobs import JobGraph
from crossfold.study.plan import Study

BEST_MODEL = "best"


def find_best_model(
    study: Study, section: TaskSection, data: DatasetConfig
) -> tuple[str, dict[str, Any]]:
    """Return the leader's name and tuned settings: on the first protocol, and its last group.

    The last group is that of existing users, if there are any. External lists are passed over.
    """
    if any(job.is_stale for job in JobGraph(study).values() if job.rule == "judge"):
        raise InputError(
            f"`--model best` needs current results in {study.paths.results}. Run the study first."
        )
    findings = load_record(Findings, study.paths.get_findings_path(data.task))
    names = [name for name, model in section.requested_models.items() if model.model_config]
    board = findings.leaderboard
    board = board[(board["dataset"] == data.name) & board["model"].isin(names)]
    if board.empty:
        raise InputError(f"No model that can be saved has a result on '{data.name}'.")
    board = board[board["protocol"] == board["protocol"].iloc[0]]
    best = board[board["group"] == board["group"].iloc[-1]].iloc[0]
    if best["model"] not in findings.tuned:
        return best["model"], {}
    split = next(s for s in section.get_schedule(data).splits if s.protocol == best["protocol"])
    trials = ArtifactStore(study.paths).load_trials(f"{split.path}/{best['model']}")
    return best["model"], get_chosen_settings(trials, best["group"])
