"""Resuming an interrupted search."""

import pytest

from crossfold.evaluation.trial_store import TrialStore
from support import run_jobs, small_taggings
from tuning_examples import Peak, tune_on_synthetic_fold


@pytest.mark.parametrize("finished_count", [1, 5, 12, 17])
def test_tune_settings_resumes_with_identical_trials(tmp_path, finished_count):
    fits = []

    class Counted(Peak):
        def fit(self, taggings):
            fits.append(self.width)
            super().fit(taggings)

    def interrupt(trial, trial_count):
        if len(fits) == finished_count:
            raise KeyboardInterrupt

    path = tmp_path / "trials"
    with pytest.raises(KeyboardInterrupt):
        tune_on_synthetic_fold(Counted, store=TrialStore(path, "key"), callback=interrupt)
    assert not TrialStore(path, "another key").results
    resumed = tune_on_synthetic_fold(Counted, store=TrialStore(path, "key"))
    assert resumed == tune_on_synthetic_fold(Peak)
    assert len(fits) == 24


INTERRUPTED = """
from pathlib import Path
from crossfold.tagging import PopularMix

class Interrupted(PopularMix):
    inference_settings = ()

    def learn(self, data):
        with Path("fits").open("a") as file:
            file.write(f"{self.user_weight}\\n")
        if Path("interrupt").exists() and self.user_weight == 0.9:
            raise KeyboardInterrupt
        super().learn(data)
"""


@pytest.mark.parametrize(("seed", "is_resumed"), [(1, True), (2, False)])
def test_tune_job_resumes_only_with_the_same_stamp(tmp_path, seed, is_resumed):
    (tmp_path / "interrupted.py").write_text(INTERRUPTED)
    (tmp_path / "interrupt").touch()
    small_taggings().to_csv(tmp_path / "tags.csv", index=False)
    model = {"class": f"{tmp_path}/interrupted.py:Interrupted"}
    model["search"] = {"user_weight": [0.01, 0.9]}
    section = {"datasets": {"tags": "tags.csv"}, "models": [model], "protocols": ["random_post"]}
    study = {"results": "out", "seeds": 1, "tagging": section | {"repeats": 1}}
    with pytest.raises(KeyboardInterrupt):
        run_jobs(tmp_path, study | {"seed": 1})
    assert len(list(tmp_path.glob("out/work/**/*.checkpoint"))) == 1
    (tmp_path / "fits").unlink()
    with pytest.raises(KeyboardInterrupt):
        run_jobs(tmp_path, study | {"seed": seed})
    assert ("0.01" not in (tmp_path / "fits").read_text()) == is_resumed
