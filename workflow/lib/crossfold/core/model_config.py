"""Building a model from its entry in a study, whether the class is ours or a user's."""

import inspect
from annotationlib import Format
from collections.abc import Callable, Collection, Mapping
from copy import deepcopy
from dataclasses import dataclass, field, replace
from typing import Any, Self

from crossfold.core.importing import import_reference
from crossfold.errors import InputError, suggest_choice

RUN_SETTINGS = ("seed", "threads")
SETTING_NEEDS = ("time", "period", "source", "text", "topics", "new", "existing")


@dataclass(frozen=True)
class ModelConfig:
    """A class, as `module:Class` or `file.py:Class`, with a user's settings and search space."""

    reference: str
    settings: dict[str, Any] = field(default_factory=dict)
    search: dict[str, list[Any]] | None = None
    # From `from_model`: the class itself, or an instance that is copied for each fit.
    prototype: Any = field(default=None, repr=False, hash=False)

    @classmethod
    def from_model(cls, model: Any, search: dict[str, list[Any]] | None = None) -> Self:
        """Create a config from a class or an instance, which need not be importable.

        An instance's constructor arguments are fixed where they differ from the defaults. If they
        cannot be recovered from its attributes, each fit gets a deep copy of it.
        """
        model_class = model if isinstance(model, type) else type(model)
        settings = {} if model is model_class else _recover_settings(model)
        reference = f"{model_class.__module__}:{model_class.__qualname__}"
        return cls(reference, settings or {}, search, model if settings is None else model_class)

    @property
    def model_class(self) -> Any:
        if self.prototype is None:
            return find_class(self.reference)
        return self.prototype if isinstance(self.prototype, type) else type(self.prototype)

    @property
    def is_builtin(self) -> bool:
        return self.reference.startswith("crossfold.")

    def isolate_training_data(self, training: Any) -> Any:
        """Return `training` for one fit. A user's class gets a copy, which it may modify."""
        return training if self.is_builtin else deepcopy(training)

    def get_default_settings(self) -> dict[str, Any]:
        """Return the untuned settings. A searched one without a default takes its first value."""
        parameters = get_parameters(self.model_class)
        declared = {name: p.default for name, p in parameters.items() if p.default is not p.empty}
        first_values = {name: values[0] for name, values in self.get_search_space().items()}
        return first_values | declared | self.settings

    def get_search_space(self, unmet_needs: Collection[str] = ()) -> dict[str, list[Any]]:
        """Return the values that tuning may try, without fixed settings and `unmet_needs`."""
        search = self.search
        if search is None:
            declared = getattr(self.model_class, "search", None) or {}
            search = {name: v for name, v in declared.items() if name not in self.settings}
        space = {name: _remove_duplicates(name, list(values)) for name, values in search.items()}
        return {n: v for n, v in space.items() if self._get_needs(n).isdisjoint(unmet_needs)}

    def restrict_to_search(self) -> Self:
        """Replace each default that a user's `search` does not list by its first listed value."""
        if self._has_builtin_search:
            return self
        defaults, space = self.get_default_settings(), self.get_search_space()
        first = {name: values[0] for name, values in space.items() if defaults[name] not in values}
        return replace(self, settings=self.settings | first, search=space)

    def get_initial_settings(self, space: dict[str, list[Any]]) -> list[dict[str, Any]]:
        """Return the defaults and the paper's values. A user's `search` admits only its own."""
        defaults = self.restrict_to_search().get_default_settings()
        first = {name: defaults[name] for name in space}
        paper = {
            name: value
            for name, value in getattr(self.model_class, "paper_settings", {}).items()
            if name in space and (self._has_builtin_search or value in space[name])
        }
        return [first, first | paper]

    def build_model(self, seed: int, chosen: dict[str, Any] | None = None, threads: int = 1) -> Any:
        """Return a new model with the `chosen` settings, and any `seed` and `threads` it takes."""
        if self.prototype is not None and self.prototype is not self.model_class:
            if chosen:
                raise InputError(
                    f"This {self.model_class.__name__} cannot be tuned, since its constructor "
                    "arguments are not stored as attributes of the same names. Store them, or "
                    "pass the class."
                )
            return deepcopy(self.prototype)
        parameters = get_parameters(self.model_class)
        run = zip(RUN_SETTINGS, (seed, threads), strict=True)
        settings = {name: value for name, value in run if name in parameters}
        defaults = self.get_default_settings()
        settings |= {name: defaults[name] for name in self.get_search_space()}
        settings |= self.settings | (chosen or {})
        if not any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values()):
            for name in set(settings) - set(parameters):
                hint = suggest_choice(name, parameters)
                raise InputError(f"{self.model_class.__name__} has no setting '{name}'. {hint}")
        try:
            return self.model_class(**deepcopy(settings))
        except TypeError as error:
            raise InputError(f"The model {self.reference} cannot be built: {error}") from error

    def build_checked_model(self) -> Any:
        """Return a model, after validating each value of `search` by building one with it."""
        for name, values in (self.search or {}).items():
            for value in values:
                self.build_model(0, {name: value})
        return self.build_model(0)

    @property
    def _has_builtin_search(self) -> bool:
        owner = next((base for base in self.model_class.__mro__ if "search" in vars(base)), object)
        return self.search is None and owner.__module__.startswith("crossfold.")

    def _get_needs(self, setting: str) -> set[str]:
        needs = getattr(self.model_class, "setting_needs", {}).get(setting, ())
        needs = {needs} if isinstance(needs, str) else set(needs)
        for need in needs.difference(SETTING_NEEDS):
            raise InputError(
                f"{self.model_class.__name__}'s `setting_needs` has the unknown value {need!r} for "
                f"`{setting}`. {suggest_choice(need, SETTING_NEEDS)}"
            )
        return needs


def _remove_duplicates(name: str, values: list[Any]) -> list[Any]:
    if not values:
        raise InputError(f"`search` has no values for `{name}`: list some, or remove it.")
    return [value for index, value in enumerate(values) if value not in values[:index]]


def _recover_settings(model: Any) -> dict[str, Any] | None:
    """Return the non-default constructor arguments, or None if attributes do not hold them."""
    parameters = get_parameters(type(model))
    try:
        arguments = {name: getattr(model, name) for name in parameters}
        rebuilt = type(model)(**arguments)
    except AttributeError, TypeError, ValueError:
        return None
    # Compared by repr, since == is elementwise for arrays.
    if any(repr(getattr(rebuilt, name)) != repr(value) for name, value in arguments.items()):
        return None
    return {n: v for n, v in arguments.items() if repr(v) != repr(parameters[n].default)}


def get_parameters(function: Callable[..., Any]) -> Mapping[str, inspect.Parameter]:
    """Return the parameters by name. Their annotations may use `TYPE_CHECKING` imports."""
    return inspect.signature(function, annotation_format=Format.FORWARDREF).parameters


def find_class(reference: str) -> type:
    if not isinstance(model_class := import_reference(reference), type):
        raise InputError(f"The model {reference} is not a class.")
    if not reference.startswith("crossfold."):
        model_class.crossfold_reference = reference  # type: ignore[attr-defined]
    return model_class
