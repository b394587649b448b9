"""Choosing a search's trials: a fixed initial design, and then Optuna's TPE sampler."""

import itertools
import math
import random
from collections.abc import Sequence
from numbers import Real
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import optuna

type TrialSettings = dict[str, Any]
type SearchSpace = dict[str, list[Any]]
type Point = dict[str, int]  # for each setting, an index into its values

INITIAL_FRACTION = 0.5  # of the budget. These trials are the same for all groups, which share fits.


class TrialSampler:
    """Proposes `budget` distinct settings, or all of them if there are fewer.

    `initial` settings come first, and may lie outside `space`. Call `ask` and `tell` in turn. The
    proposals depend only on the arguments and the scores, so stored scores replay a search.
    """

    def __init__(
        self, space: SearchSpace, initial: Sequence[TrialSettings], budget: int, seed: int
    ) -> None:
        self.space = {name: sorted(v) if _is_numeric(v) else v for name, v in space.items()}
        self.budget, self.seed, self.random = budget, seed, random.Random(seed)
        self.trials: list[TrialSettings] = []
        self.scores: list[float] = []
        self.study: optuna.Study | None = None
        self._extend(initial)
        point_count = math.prod(map(len, space.values()))
        if point_count <= budget:
            grid = itertools.product(*space.values())
            self._extend([dict(zip(space, values, strict=True)) for values in grid])
            self.budget = len(self.trials)
        self.is_trivial = point_count == 1 and len(self.trials) == 1
        for point in self._generate_design(int(budget * INITIAL_FRACTION) - len(self.trials)):
            if len(self.trials) < self.budget:
                self.trials.append(self._decode(self._find_untried(point)))

    def ask(self) -> range:
        """Return the indices in `trials` to score next: the initial design, then one at a time."""
        if len(self.scores) == len(self.trials) < self.budget:
            self.trials.append(self._decode(self._sample_point()))
        return range(len(self.scores), len(self.trials))

    def tell(self, scores: Sequence[float]) -> None:
        """Record the scores of the trials that `ask` returned."""
        self.scores += scores
        if self.study and scores:
            self.study.tell(self.pending, scores[0])

    def _extend(self, candidates: Sequence[TrialSettings]) -> None:
        for settings in candidates:
            if settings not in self.trials and len(self.trials) < self.budget:
                self.trials.append(settings)

    def _generate_design(self, count: int) -> list[Point]:
        """Return a Latin hypercube. A setting's column does not depend on the other settings."""
        columns: dict[str, list[int]] = {}
        for name, values in self.space.items():
            columns[name] = [int((row + 0.5) * len(values) / count) for row in range(count)]
            random.Random(f"{self.seed} {name}").shuffle(columns[name])
        return [{name: column[row] for name, column in columns.items()} for row in range(count)]

    def _sample_point(self) -> Point:
        import optuna  # 0.3 s, which a search that covers its whole space is spared
        from optuna.distributions import BaseDistribution, CategoricalDistribution, IntDistribution

        distributions: dict[str, BaseDistribution] = {
            name: IntDistribution(0, len(values) - 1)
            if _is_numeric(values)
            else CategoricalDistribution(range(len(values)))
            for name, values in self.space.items()
        }
        if not self.study:
            self.study = _create_study(self.seed)
            for settings, score in zip(self.trials, self.scores, strict=True):
                self.study.enqueue_trial(self._encode(settings))
                self.study.tell(self.study.ask(distributions), score)
        self.pending = self.study.ask(distributions)
        if (point := self._find_untried(self.pending.params)) != self.pending.params:
            self.study.tell(self.pending, state=optuna.trial.TrialState.FAIL)  # TPE ignores it
            self.study.enqueue_trial(point)
            self.pending = self.study.ask(distributions)
        return point

    def _find_untried(self, point: Point) -> Point:
        """Return `point`, or the first untried point of a random walk from it."""
        while self._decode(point) in self.trials:
            name = self.random.choice(list(self.space))
            indices = range(len(self.space[name]))
            if _is_numeric(self.space[name]):
                indices = indices[max(point[name] - 1, 0) : point[name] + 2]
            point = point | {name: self.random.choice(indices)}
        return point

    def _decode(self, point: Point) -> TrialSettings:
        return {name: values[point[name]] for name, values in self.space.items()}

    def _encode(self, settings: TrialSettings) -> Point:
        """Map a number outside `space` to the nearest one, and None (no limit) to the last."""
        point = {}
        for name, values in self.space.items():
            if (value := settings[name]) == "auto" and value not in values:
                value = values[len(values) // 2]
            elif value not in values:
                value = values[-1] if value is None else min(values, key=lambda v: abs(v - value))
            point[name] = values.index(value)
        return point


def _is_numeric(values: Sequence[Any]) -> bool:
    return all(isinstance(value, Real) for value in values)


def _create_study(seed: int) -> optuna.Study:
    """Create an in-memory study without logging, and restore the caller's verbosity."""
    import optuna

    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    sampler = optuna.samplers.TPESampler(n_startup_trials=0, seed=seed % 2**32)
    study = optuna.create_study(direction="maximize", sampler=sampler)
    optuna.logging.set_verbosity(verbosity)
    return study
