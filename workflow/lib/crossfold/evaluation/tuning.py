"""One search for every model: the same budget of trials, scored on validation data only."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from crossfold.core.importing import import_reference
from crossfold.core.model import Model
from crossfold.core.model_config import ModelConfig
from crossfold.errors import DivergenceError
from crossfold.evaluation.fitting import set_inference_settings
from crossfold.evaluation.model_adapter import create_adapter
from crossfold.evaluation.records import Fold, Trial
from crossfold.evaluation.search import SearchSpace, TrialSampler, TrialSettings
from crossfold.evaluation.task import Task
from crossfold.evaluation.top_k_hits import Top
from crossfold.evaluation.trial_store import TrialStore

MIN_HIT_COUNT = 1000  # with fewer, noise decides among close settings, so longer lists count too
LENGTH_MULTIPLES = (1, 2, 4)  # of k
CACHED_FIT_COUNT = 4  # for each training set, if an inference setting is searched


def tune_settings(
    task: Task,
    model_config: ModelConfig,
    folds: Iterable[Fold],
    budget: int,
    seed: int,
    threads: int = 1,
    callback: Callable[[Trial, int], object] | None = None,
    store: TrialStore | None = None,
) -> list[Trial]:
    """Run `budget` trials for each group of `folds`, and return them with the best ones `chosen`.

    A tie goes to the earlier trial, and a group with nothing to choose from has no trials.
    `callback` gets each finished trial and the total trial count. Trials in `store` are not rerun.
    """
    if not model_config.get_search_space():
        return []
    validator = TrialValidator(task, model_config, folds, seed, threads, store or TrialStore())
    samplers = {
        group: TrialSampler(space, model_config.get_initial_settings(space), budget, seed)
        for group, space in validator.spaces.items()
    }
    samplers = {group: sampler for group, sampler in samplers.items() if not sampler.is_trivial}
    # A setting that only another group searches is recorded at its default.
    searched = {name for sampler in samplers.values() for name in sampler.space}
    defaults = model_config.get_initial_settings(model_config.get_search_space())[0]
    defaults = {name: value for name, value in defaults.items() if name in searched}
    trial_count = sum(sampler.budget for sampler in samplers.values())
    finished: dict[str, dict[int, Trial]] = {group: {} for group in samplers}
    while pending := [
        Trial(group, index, defaults | sampler.trials[index], 0.0, False)
        for group, sampler in samplers.items()
        for index in sampler.ask()
    ]:
        for trial in validator.score_trials(pending):
            finished[trial.group][trial.trial] = trial
            if callback:
                callback(trial, trial_count)
        for group, sampler in samplers.items():
            sampler.tell([finished[group][t.trial].score for t in pending if t.group == group])
    return [
        trial._replace(chosen=index == int(np.argmax(samplers[group].scores)))
        for group, trials in finished.items()
        for index, trial in sorted(trials.items())
    ]


class TrialValidator:
    """Scores trials on validation folds, with as few fits as their settings allow."""

    def __init__(
        self,
        task: Task,
        model_config: ModelConfig,
        folds: Iterable[Fold],
        seed: int,
        threads: int,
        store: TrialStore,
    ) -> None:
        self.task, self.model_config, self.seed, self.threads = task, model_config, seed, threads
        self.store, self.measure = store, import_reference(task.metric.reference)
        self.folds: dict[int, list[Fold]] = {}  # by the id of their training data
        self.adapters: dict[int, Any] = {}  # likewise, since an adapter may cache its last one
        for fold in folds:
            self.adapters.setdefault(id(fold.training), create_adapter(task, fold.options))
            self.folds.setdefault(id(fold.training), []).append(self._index_queries(fold))
        self.spaces = self._get_spaces()
        self.all_lengths = sorted({min(task.metric.k * n, task.depth) for n in LENGTH_MULTIPLES})
        self.lengths: dict[str, list[int]] = {}  # by group; its first trial determines them
        inference_names = set(getattr(model_config.model_class, "inference_settings", ()))
        self.inference_settings = inference_names & set(model_config.get_search_space())
        self.fitted_settings: list[TrialSettings] = []  # without inference settings
        cache_size = CACHED_FIT_COUNT * len(self.folds) if self.inference_settings else 0
        self.get_model = lru_cache(cache_size)(self._fit_model)

    def score_trials(self, trials: Sequence[Trial]) -> Iterator[Trial]:
        """Yield each trial with its score, as soon as that is stored."""
        by_fit: dict[int, list[Trial]] = {}
        for trial in sorted(trials, key=lambda trial: -len(self.spaces[trial.group])):
            by_fit.setdefault(self._assign_fit(trial), []).append(trial)
        for fit_index, members in by_fit.items():
            # Without a cache, a fit scores all of its trials before it is released.
            for batch in [[trial] for trial in members] if self.inference_settings else [members]:
                missing = [t for t in batch if _get_trial_id(t) not in self.store.results]
                tops = self._compute_tops(fit_index, missing)
                for trial in batch:
                    if (trial_id := _get_trial_id(trial)) in tops:
                        self.store.add_result(trial_id, self._pool_folds(trial, tops[trial_id]))
                    score, self.lengths[trial.group] = self.store.results[trial_id]
                    lengths = " ".join(map(str, self.lengths[trial.group]))
                    yield trial._replace(score=score, lengths=lengths)

    def _get_spaces(self) -> dict[str, SearchSpace]:
        """Return each group's space, without the settings that affect none of its folds."""
        unmet: dict[str, set[str]] = {}
        for training_id, folds in self.folds.items():
            for fold in folds:
                needs = self.adapters[training_id].find_unmet_needs(fold.training, fold.group)
                unmet[fold.group] = unmet.get(fold.group, needs) & needs
        return {group: self.model_config.get_search_space(needs) for group, needs in unmet.items()}

    def _assign_fit(self, trial: Trial) -> int:
        """Return the index of the first fit that has the settings that the trial depends on."""
        candidate = {n: v for n, v in trial.settings.items() if n not in self.inference_settings}
        required = {n: v for n, v in candidate.items() if n in self.spaces[trial.group]}
        for index, settings in enumerate(self.fitted_settings):
            if settings | required == settings:
                return index
        self.fitted_settings.append(candidate)
        return len(self.fitted_settings) - 1

    def _fit_model(self, fit_index: int, training_id: int) -> Any:
        """Return the fitted model, or None if it diverged."""
        adapter, folds = self.adapters[training_id], self.folds[training_id]
        model_config = self.model_config.restrict_to_search()
        model = model_config.build_model(self.seed, self.fitted_settings[fit_index], self.threads)
        adapter.limit_to_groups(model, {fold.group for fold in folds})
        try:
            adapter.fit(model, self.model_config.isolate_training_data(folds[0].training))
        except DivergenceError:
            return None
        if isinstance(model, Model) and self.inference_settings:
            model.enable_shared_cache()
        return None if getattr(model, "diverged", False) else model

    def _compute_tops(self, fit_index: int, trials: Sequence[Trial]) -> dict[str, list[Top]]:
        """Return each trial's hits in each fold of its group, by trial id."""
        tops: dict[str, list[Top]] = {}
        for training_id, folds in self.folds.items():
            if pairs := [(f, trial) for f in folds for trial in trials if trial.group == f.group]:
                model = self.get_model(fit_index, training_id)
                for fold, trial in pairs:
                    top = self._compute_top(model, fold, trial.settings)
                    tops.setdefault(_get_trial_id(trial), []).append(top)
                del model  # before the next one is fitted
        return tops

    def _compute_top(self, model: Any, fold: Fold, settings: TrialSettings) -> Top:
        k, adapter = self.all_lengths[-1], self.adapters[id(fold.training)]
        if model is None:
            return Top.from_ranks(fold.truth["query"].to_numpy(), np.zeros(len(fold.truth), int), k)
        set_inference_settings(model, settings)
        ids = [*adapter.keys, adapter.answer]
        if self.model_config.is_builtin:  # its lists are already normalised
            lists = adapter.request_lists(model, fold.queries, k)
        else:
            lists = adapter.build_lists(model, fold.training, fold.queries, k)
        matched = fold.truth.merge(lists[[*ids, "rank"]], on=ids, how="left")
        ranks = matched["rank"].fillna(0).to_numpy(np.int64)
        return Top.from_ranks(matched["query"].to_numpy(), ranks, k)

    def _pool_folds(self, trial: Trial, tops: Sequence[Top]) -> tuple[float, list[int]]:
        """Return the measure on all folds together, as a mean over list lengths, and those."""
        hit, relevant = map(np.concatenate, zip(*tops, strict=True))
        sparse_count = sum(hit[:, :k].sum() < MIN_HIT_COUNT for k in self.all_lengths)
        lengths = self.lengths.get(trial.group, self.all_lengths[: sparse_count + 1])
        scores = [self.measure.compute_value(Top(hit[:, :k], relevant)) for k in lengths]
        return float(np.mean(scores)), lengths

    def _index_queries(self, fold: Fold) -> Fold:
        keys = self.adapters[id(fold.training)].keys
        truth = fold.truth[[*keys, self.task.answer]].drop_duplicates()
        return fold._replace(truth=truth.assign(query=truth.groupby(keys).ngroup()))


def _get_trial_id(trial: Trial) -> str:
    return f"{trial.group} {trial.trial} {trial.settings!r}"
