"""Errors and warnings about user input."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


class InputError(ValueError):
    """Invalid data or settings. The command line shows its message without a traceback."""


class DivergenceError(InputError):
    """Training failed numerically at these settings. In a search, the trial scores 0."""


class DataWarning(UserWarning):
    """A non-fatal problem in the input data."""


def suggest_choice(word: object, choices: Iterable[str]) -> str:
    """Return a sentence that suggests the closest of `choices` to `word`, or lists them all."""
    known = {choice.lower(): choice for choice in choices}
    if matches := get_close_matches(str(word).lower(), known, n=1):
        return f"Did you mean '{known[matches[0]]}'?"
    return f"Choose from: {', '.join(known.values())}." if known else "There are no valid choices."


@contextmanager
def prefix_errors(subject: str) -> Iterator[None]:
    """Prefix the message of an InputError from the block with `subject`."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{subject}: {error}") from error


@contextmanager
def exit_on_input_error() -> Iterator[None]:
    """Exit without a traceback on an InputError, OSError or MemoryError."""
    try:
        yield
    except (InputError, OSError) as error:
        raise SystemExit(f"crossfold: {error}") from None
    except MemoryError as error:
        remedy = str(error) or "Give it more memory, or less data."
        raise SystemExit(f"crossfold: out of memory. {remedy}") from None
