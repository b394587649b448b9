"""The training loop of `sasrec`, `lightgcn` and the documented `TorchModel`."""

import re
import sys
from contextlib import chdir
from functools import cache, partial
from types import ModuleType

import numpy as np
import pandas as pd
import pytest

from crossfold import Dataset, InputError, TrainingOptions, evaluate_models, storage
from crossfold.core import code_digest
from crossfold.core.training_options import override_training_options
from crossfold.cross_network import LightGCN, SASRec
from crossfold.errors import DivergenceError
from crossfold.splitting import LeaveLastOutSplitter
from crossfold.study.jobs import JobGraph
from crossfold.study.plan import Study
from support import ROOT

torch = pytest.importorskip("torch")
pytestmark = pytest.mark.filterwarnings("ignore::crossfold.errors.DataWarning")

[EXAMPLE] = re.findall(r"(?s)```python\n(# mean.*?)```", (ROOT / "docs/neural.md").read_text())
exec(EXAMPLE, vars(example := sys.modules.setdefault("mean_model", ModuleType("mean_model"))))
MODELS = {
    "sasrec": partial(SASRec, factors=16, batch_size=128, learning_rate=0.01, negatives=30),
    "lightgcn": partial(LightGCN, factors=16, batch_count=2, learning_rate=0.05),
    "example": partial(example.MeanModel, learning_rate=0.05),
}


@pytest.fixture(params=MODELS)
def create_model(request):
    return partial(MODELS[request.param], epochs=6, early_stopping_epochs=2)


@cache
def get_rows():
    """Simulated users who each take 7 consecutive items of a cycle of 60."""
    items = (np.random.default_rng(0).integers(60, size=(80, 1)) + np.arange(7)) % 60
    return pd.DataFrame({"user": np.arange(80).repeat(7), "item": items.ravel()}).astype("str")


def get_split():
    return next(LeaveLastOutSplitter().split(Dataset(get_rows())))


def fit_model(model, rows, **options):
    results = []
    return model.fit(rows, TrainingOptions(epoch_callback=results.append, **options)), results


def create_interrupter(epoch_count):
    remaining = iter(range(epoch_count - 1))

    def interrupt(_):
        if next(remaining, None) is None:
            raise KeyboardInterrupt

    return {"epoch_callback": interrupt, "checkpoint_seconds": 0}


def test_models_learn_the_cycle_and_popularity_does_not():
    models = {name: create(epochs=25) for name, create in MODELS.items()} | {"timepop": "timepop"}
    splitter = LeaveLastOutSplitter(refit=False)
    board = evaluate_models(get_rows(), splitter, models, "recall@5").leaderboard
    recall = board.set_index("model")["value"]
    assert recall.pop("timepop") < 0.25 and recall.min() > 0.6 and recall["sasrec"] > 0.9


def test_validation_split_only_selects_the_epoch(create_model):
    split = get_split()
    model = create_model(epochs=100)
    _, results = fit_model(model, split.train, validation_split=split.validation)
    best = max(results, key=lambda result: result.validation_score)
    assert model.epoch_count == best.epoch == len(results) - 2
    unvalidated = create_model(epochs=best.epoch, early_stopping_epochs=None).fit(split.train)
    np.testing.assert_equal(model.weights, unvalidated.weights)
    lists = model.recommend(split.validation, k=50).merge(split.validation)
    expected = (1 / np.log2(lists["rank"] + 1)).sum() / len(split.validation)
    assert best.validation_score == pytest.approx(expected, rel=1e-3)


def test_default_validation_ends_with_training_on_all_rows(create_model):
    model, results = fit_model(create_model(), get_rows())
    validated = [result for result in results if result.validation_score is not None]
    best = max(validated, key=lambda result: result.validation_score)
    assert len(results) - len(validated) == model.epoch_count == best.epoch
    expected = create_model(epochs=best.epoch, early_stopping_epochs=None).fit(get_rows())
    np.testing.assert_equal(model.weights, expected.weights)


def test_weights_are_a_moving_average_over_epochs():
    first, second, average = (
        LightGCN(epochs=epochs, averaging=decay, early_stopping_epochs=None).fit(get_rows()).weights
        for epochs, decay in [(1, 0), (2, 0), (2, 0.7)]
    )
    expected = 0.7 * first["vectors"] + 0.3 * second["vectors"]
    np.testing.assert_allclose(average["vectors"], expected, atol=1e-6)


@pytest.mark.parametrize("name", ["sasrec", "lightgcn"])
def test_no_refit_uses_a_validation_row_for_its_own_user_only(name):
    rows, splitter = get_rows(), LeaveLastOutSplitter(refit=False)
    changed = rows.copy()
    changed.loc[5, "item"] = str((int(rows["item"][5]) + 30) % 60)  # of the user "0"
    changed.loc[13, "item"] = "a test item"
    model, results = MODELS[name](epochs=2), []
    with override_training_options(epoch_callback=results.append):
        lists = [evaluate_models(table, splitter, [model]).lists for table in (rows, changed)]
    assert [result.epoch for result in results] == [1, 2, 1, 2]  # with no second training
    others = (table[table["user"] != "0"] for table in lists)
    pd.testing.assert_frame_equal(*others, rtol=1e-4)
    own = pd.merge(*(table[table["user"] == "0"] for table in lists), on="item")
    assert not np.allclose(own["score_x"], own["score_y"])


def test_fit_resumes_from_any_epoch_with_the_same_weights(create_model, tmp_path):
    expected, results = fit_model(create_model(epochs=3), get_rows())
    for epoch_count in 1, 3, len(results) - 1:
        options = TrainingOptions(checkpoint_directory=tmp_path, **create_interrupter(epoch_count))
        with pytest.raises(KeyboardInterrupt):
            create_model(epochs=3).fit(get_rows(), options)
        model, rest = fit_model(create_model(epochs=3), get_rows(), checkpoint_directory=tmp_path)
        assert rest == results[epoch_count:] and not list(tmp_path.iterdir())
        np.testing.assert_equal(model.weights, expected.weights)


def test_checkpoint_of_other_settings_or_data_is_ignored(tmp_path):
    options = TrainingOptions(checkpoint_directory=tmp_path, **create_interrupter(1))
    with pytest.raises(KeyboardInterrupt):
        LightGCN(epochs=2).fit(get_rows(), options)
    for model, rows in (
        (LightGCN(epochs=2, seed=2), get_rows()),
        (LightGCN(epochs=2), get_rows()[1:]),
    ):
        assert fit_model(model, rows, checkpoint_directory=tmp_path)[1][0].epoch == 1


@pytest.mark.parametrize("is_edited", [False, True])
def test_study_resumes_unless_the_code_changed(is_edited, tmp_path):
    get_rows().to_csv(tmp_path / "rows.csv", index=False)
    (tmp_path / "mean_items.py").write_text(EXAMPLE)
    model = {"class": "mean_items.py:MeanModel", "settings": {"epochs": 4}}
    section = {"datasets": {"d": {"target": "rows.csv"}}, "models": [model]}
    section["experiments"] = [{"splitter": "leave_last_out", "refit": False}]
    study, results = {"results": "out", "tune": False, "cross_network": section}, []
    with override_training_options(**create_interrupter(2)), pytest.raises(KeyboardInterrupt):
        run_fit_jobs(tmp_path, study)
    (tmp_path / "mean_items.py").write_text(EXAMPLE + "EDITED = True\n" * is_edited)
    with override_training_options(epoch_callback=results.append):
        run_fit_jobs(tmp_path, study)
    assert [result.epoch for result in results] == ([1, 2, 3, 4] if is_edited else [3, 4])
    assert not list(tmp_path.glob("out/**/*.checkpoints"))


def run_fit_jobs(directory, study):
    with chdir(directory):
        code_digest.clear_caches()
        for job in JobGraph(Study(study)).values():
            if job.is_stale and job.rule in ("read", "split", "fit"):
                job.run()


def test_example_is_saved_after_scoring(tmp_path):
    model = MODELS["example"](epochs=2).fit(get_rows())
    expected = model.recommend(["0", "unknown"])
    storage.save(model, tmp_path / "model", [example.MeanModel])
    loaded = storage.load(tmp_path / "model", [example.MeanModel])
    pd.testing.assert_frame_equal(loaded.recommend(["0", "unknown"]), expected, check_exact=True)


def test_saved_model_serves_without_torch(tmp_path, monkeypatch):
    storage.save(model := SASRec(epochs=1).fit(get_rows()), tmp_path / "model")
    monkeypatch.setitem(sys.modules, "torch", None)
    assert storage.load(tmp_path / "model").recommend(["0"]).equals(model.recommend(["0"]))


@pytest.mark.parametrize(("users", "items"), [("a", "x"), ("ab", "xy"), ("aaab", "xxxy")])
def test_fit_on_too_few_rows_to_validate(create_model, users, items):
    model = create_model().fit(pd.DataFrame({"user": list(users), "item": list(items)}))
    assert model.recommend(["a"])["item"].tolist() == sorted(set(items) - {"x"})


def test_fit_restores_torch_state_and_shows_progress(capsys):
    state, thread_count = torch.get_rng_state(), torch.get_num_threads()
    LightGCN(epochs=1, torch_threads=thread_count + 1).fit(get_rows())
    assert state.equal(torch.get_rng_state()) and torch.get_num_threads() == thread_count
    assert "ndcg=" in capsys.readouterr().err
    evaluate_models(get_rows(), "leave_last_out", [LightGCN(epochs=1)], show_progress=False)
    assert not capsys.readouterr().err


def test_fit_rejects_divergence_missing_gpu_and_invalid_validation_split(monkeypatch):
    with pytest.raises(DivergenceError, match=r"`learning_rate`.*1e\+30"):
        LightGCN(learning_rate=1e30).fit(get_rows())
    with pytest.raises(InputError, match="`validation_split`"):
        fit_model(LightGCN(), get_rows(), validation_split=0.1)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.raises(InputError, match="`device` is 'cuda'"):
        fit_model(LightGCN(), get_rows(), device="cuda")


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
@pytest.mark.parametrize(("name", "settings"), [("sasrec", {"dropout": 0}), ("lightgcn", {})])
def test_gpu_agrees_with_cpu(name, settings):
    models = (MODELS[name](epochs=2, device=device, **settings) for device in ("cpu", "cuda"))
    scores = (model.fit(get_rows()).score(np.arange(80)) for model in models)
    np.testing.assert_allclose(*scores, atol=1e-3)
