"""Settings: dataclass fields whose types carry constraints, which pydantic validates."""

from annotationlib import Format, ForwardRef
from collections.abc import Collection
from dataclasses import dataclass, fields
from functools import cache
from typing import Annotated, Any, Literal, get_args, get_origin, get_type_hints

import numpy as np
from annotated_types import Ge, Gt, Le

from crossfold.errors import InputError

Seed = Annotated[int, Ge(0)]
Count = Annotated[int, Ge(1)]
Positive = Annotated[float, Gt(0)]
NonNegative = Annotated[float, Ge(0)]
Proportion = Annotated[float, Ge(0), Le(1)]
Flag = Literal[True, False]
Auto = Literal["auto"]  # the model chooses a value from its training data
BOUND_PHRASES = {
    "minimum": "of at least",
    "exclusiveMinimum": "above",
    "maximum": "at most",
    "exclusiveMaximum": "below",
}


@dataclass(kw_only=True, eq=False)
class ValidatedSettings:
    """Validates fields with constrained types. A redeclared field inherits its constraints."""

    def __post_init__(self) -> None:
        self.check_settings()

    def check_settings(self) -> None:
        for name, hint in _get_constrained_types(type(self)).items():  # type: ignore[arg-type]
            check_value(f"{type(self).__name__}'s `{name}`", getattr(self, name), hint)


def check_value(name: str, value: object, hint: Any) -> None:
    """Raise InputError, naming the setting `name`, unless `value` has the type `hint`."""
    adapter = _get_type_adapter(hint)
    scalar = value.item() if isinstance(value, np.generic) else value
    if not adapter.validator.isinstance_python(scalar, strict=True):
        expected = _describe_schema(adapter.json_schema())
        raise InputError(f"{name} must be {expected}, not {value!r}.")


def check_list_length(k: object) -> None:
    check_value("`k`", k, Count)


def check_choice(name: str, value: object, choices: Collection[object]) -> None:
    check_value(name, value, Literal[*choices])


@cache
def _get_constrained_types(cls: Any) -> dict[str, Any]:
    types: dict[str, Any] = {}
    for base in reversed(cls.__mro__):
        hints = get_type_hints(base, include_extras=True, format=Format.FORWARDREF).items()
        types |= {n: hint for n, hint in hints if _has_constraints(hint) and _is_resolved(hint)}
    return {each.name: types[each.name] for each in fields(cls) if each.name in types}


def _has_constraints(hint: Any) -> bool:
    return get_origin(hint) in (Annotated, Literal) or any(map(_has_constraints, get_args(hint)))


def _is_resolved(hint: Any) -> bool:
    """Return False if `hint` uses a name that is imported only under `TYPE_CHECKING`."""
    return not isinstance(hint, ForwardRef) and all(map(_is_resolved, get_args(hint)))


@cache
def _get_type_adapter(hint: Any) -> Any:
    from pydantic import TypeAdapter  # takes 0.1 s, and most jobs build no model

    return TypeAdapter(hint, config={"allow_inf_nan": False, "arbitrary_types_allowed": True})


def _describe_schema(schema: dict[str, Any]) -> str:
    """Describe the values that the JSON `schema` allows, apart from None."""
    number = "an integer" if schema.get("type") == "integer" else "a number"
    match schema:
        case {"anyOf": options}:
            return " or ".join(_describe_schema(o) for o in options if o.get("type") != "null")
        case {"const": value}:
            return repr(value)
        case {"enum": choices}:
            return f"one of {', '.join(map(str, choices))}"
        case {"type": "string", "minLength": 1}:
            return "a non-empty string"
        case {"items": items}:
            return f"a list in which each entry is {_describe_schema(items)}"
        case {"minimum": minimum, "maximum": maximum}:
            return f"{number} from {minimum:g} to {maximum:g}"
        case {"type": "integer" | "number"}:
            bounds = (f"{text} {schema[b]:g}" for b, text in BOUND_PHRASES.items() if b in schema)
            return f"{number} {' and '.join(bounds)}".strip()
    return str(schema)
