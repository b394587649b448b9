"""Taking an object's state, and building an object from it.

A built-in class saves the keys in `registry`. A user's class adds its dataclass fields, the
attributes that it lists in `saves`, and the value of `to_saved()`, which `from_saved(state)` gets
back. A user's class with neither `saves` nor `to_saved` saves all of its attributes.
"""

import dataclasses
from typing import Any

from crossfold.core.model_config import get_parameters
from crossfold.errors import InputError
from crossfold.storage.registry import get_class_id, get_state_keys

type State = dict[str, Any]
HOOK_KEY = "to_saved"


def get_field_names(cls: type) -> list[str]:
    """Return the dataclass fields of `cls` that its constructor takes."""
    fields = dataclasses.fields(cls) if dataclasses.is_dataclass(cls) else ()
    return [field.name for field in fields if field.init]


def get_argument_names(cls: type) -> list[str]:
    return list(get_parameters(cls))


def get_fitted_keys(cls: type) -> set[str]:
    """Return the declared state keys that `fit` sets."""
    declared = {name for base in cls.__mro__ for name in vars(base).get("saves", ())}
    return declared | set(get_state_keys(cls)) - set(get_field_names(cls))


def get_state(instance: Any) -> State:
    cls = type(instance)
    fields = get_state_keys(cls) if get_class_id(cls) else get_field_names(cls)
    saved_keys = get_fitted_keys(cls) if _declares_state(cls) else vars(instance)
    state = {
        name: getattr(instance, name)
        for name in get_field_names(cls)
        if name in fields and hasattr(instance, name)
    }
    state |= {name: value for name, value in vars(instance).items() if name in saved_keys}
    if hasattr(cls, HOOK_KEY):
        state[HOOK_KEY] = instance.to_saved()
    _check_state(cls, state)
    return state


def restore_object(cls: type, state: State) -> Any:
    """Build an instance of `cls` from `state`, without calling its constructor."""
    _check_state(cls, state)
    instance: Any = object.__new__(cls)
    for name in [name for name in state if name != HOOK_KEY]:
        object.__setattr__(instance, name, state[name])
    if HOOK_KEY in state:
        instance.from_saved(state[HOOK_KEY])
    return instance


def check_keys(cls: type, actual: set[str], expected: set[str]) -> None:
    mismatches = [f"lacks `{name}`" for name in sorted(expected - actual)]
    mismatches += [f"has the unknown `{name}`" for name in sorted(actual - expected)]
    if mismatches:
        raise InputError(
            f"The saved {cls.__name__} does not match its class: it {' and '.join(mismatches)}. "
            "Use the code that saved it, or fit it again."
        )


def _check_state(cls: type, state: State) -> None:
    """No key is defaulted. A model has all of its fitted keys or, before `fit`, none."""
    actual, expected = set(state), set(get_field_names(cls))
    if not _declares_state(cls):
        expected = expected & set(get_argument_names(cls)) | actual - {HOOK_KEY}
    elif actual & get_fitted_keys(cls):
        expected |= get_fitted_keys(cls)
    check_keys(cls, actual, expected | {HOOK_KEY} if hasattr(cls, HOOK_KEY) else expected)


def _declares_state(cls: type) -> bool:
    return "saves" in vars(cls) or hasattr(cls, HOOK_KEY) or get_class_id(cls) is not None
